import { UsageError } from "../errors.js";
import type { DataFile } from "./file.js";
import { folded, snippetOf, textOf, wordsOf } from "./words.js";

export interface Hit {
  tool: string;
  id: string;
  snippet: string;
  synced_at: string;
  data: unknown;
}

export interface List {
  tool: string;
  records: number;
  /** When a sync last ran to its end. */
  synced_at: string | null;
}

/** One owner's copies of listed records. */
export class Records {
  readonly #file: DataFile;
  readonly #owner: string;

  constructor(file: DataFile, owner: string) {
    [this.#file, this.#owner] = [file, owner];
  }

  /** Numbers a sync, so that two at once cannot remove each other's records. */
  begin(tool: string): number {
    const sql = "INSERT INTO lists VALUES (?, ?, 1, NULL) ON CONFLICT DO UPDATE SET runs = runs + 1 RETURNING runs";
    return this.#file.all<{ runs: number }>(sql, this.#owner, tool)[0]?.runs ?? 0;
  }

  put(tool: string, run: number, records: { id: string; data: unknown }[]): void {
    const sql = `INSERT INTO copies (owner, tool, id, run, synced_at, data) VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT
      DO UPDATE SET run = max(run, excluded.run), synced_at = excluded.synced_at, data = excluded.data RETURNING seq`;
    const [file, now] = [this.#file, new Date().toISOString()];
    file.transaction(() => {
      for (const { id, data } of records) {
        const [row] = file.all<{ seq: number }>(sql, this.#owner, tool, id, run, now, JSON.stringify(data));
        file.run("INSERT OR REPLACE INTO words (rowid, text) VALUES (?, ?)", row?.seq ?? null, folded(textOf(data)));
      }
    });
  }

  /** With `mirror`, removes the records that the sync did not meet, and returns how many. */
  finish(tool: string, run: number, mirror: boolean): number {
    const [file, owner] = [this.#file, this.#owner];
    return file.transaction(() => {
      file.run("UPDATE lists SET synced_at = ? WHERE owner = ? AND tool = ?", new Date().toISOString(), owner, tool);
      return mirror ? file.run("DELETE FROM copies WHERE owner = ? AND tool = ? AND run < ?", owner, tool, run) : 0;
    });
  }

  lists(): List[] {
    const sql = `SELECT tool, (SELECT count(*) FROM copies WHERE owner = lists.owner AND tool = lists.tool) AS records,
      synced_at FROM lists WHERE owner = ? ORDER BY tool`;
    return this.#file.all<List>(sql, this.#owner);
  }

  /** The records that have every word, or a longer one that starts with it, best first. */
  search(query: string, tools: string[], limit: number): Hit[] {
    const words = wordsOf(query);
    const [first] = words;
    if (first === undefined) throw new UsageError("The query has no word to look for.");
    const sql = `SELECT tool, id, synced_at, data
      FROM words CROSS JOIN copies ON seq = words.rowid
      WHERE words MATCH ? AND owner = ? AND tool IN (SELECT value FROM json_each(?)) ORDER BY rank LIMIT ?`;
    const match = words.map((word) => `"${word}"*`).join(" ");
    return this.#file
      .all<Hit>(sql, match, this.#owner, JSON.stringify(tools), limit)
      .map(({ tool, id, synced_at, data: json }) => {
        const data: unknown = JSON.parse(String(json));
        return { tool, id, snippet: snippetOf(textOf(data), first), synced_at, data };
      });
  }

  query(sql: string): object[] {
    return this.#file.query(this.#owner, sql);
  }

  /** Deletes one list's copy or all, and returns the number of records. */
  clear(tool: string | undefined): number {
    const remove = (table: string): number =>
      this.#file.run(`DELETE FROM ${table} WHERE owner = ? AND tool = coalesce(?, tool)`, this.#owner, tool ?? null);
    return this.#file.transaction(() => {
      remove("lists");
      return remove("copies");
    });
  }
}
