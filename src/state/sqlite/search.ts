import type { IndexChange, IndexEntry, IndexQuery, Searchable, SearchIndex } from "../search.js";
import type { Database } from "./database.js";

type EntryRow = { id: string; stamp: string; digest: string; problem: string | null };

/** The search index in FTS5, with one row for each document. */
export class SqliteSearch implements SearchIndex {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  async version(): Promise<number> {
    return Number(this.#db.get<{ value: string }>("SELECT value FROM settings WHERE name = 'search'")?.value);
  }

  async entries(): Promise<Map<string, IndexEntry>> {
    const rows = this.#db.all<EntryRow>("SELECT id, stamp, digest, problem FROM search_documents");
    return new Map(rows.map(({ id, stamp, digest, problem }) => [id, { stamp, digest, ...(problem && { problem }) }]));
  }

  async apply(changes: IndexChange[]): Promise<void> {
    this.#db.transaction(() => {
      for (const change of changes) this.#apply(change);
      this.#db.run("UPDATE settings SET value = value + 1 WHERE name = 'search'");
    });
  }

  async find({ terms, prefixes = [], need }: IndexQuery, limit: number): Promise<string[]> {
    if (terms.length === 0) return [];
    const quoted = terms.map((term) => `"${term.replaceAll('"', '""')}"${prefixes.includes(term) ? "*" : ""}`);
    const sql = `SELECT id FROM (
        SELECT rowid AS seq, bm25(search_terms, 10, 5, 1) AS score FROM search_terms WHERE search_terms MATCH ?
        ORDER BY score, seq LIMIT ?
      ) JOIN search_documents USING (seq) ORDER BY score, seq`;
    return this.#db.all<{ id: string }>(sql, quoted.join(need === "all" ? " AND " : " OR "), limit).map(({ id }) => id);
  }

  async text(id: string): Promise<Searchable | undefined> {
    const sql = "SELECT body FROM search_documents JOIN search_texts USING (seq) WHERE id = ?";
    const row = this.#db.get<{ body: string }>(sql, id);
    return row && JSON.parse(row.body);
  }

  #apply(change: IndexChange): void {
    const { id } = change;
    if ("restamp" in change) {
      const { stamp, digest } = change.restamp;
      this.#db.run("UPDATE search_documents SET stamp = ? WHERE id = ? AND digest = ?", stamp, id, digest);
      return;
    }
    const old = this.#seq(id);
    if (old !== null) {
      if (this.#db.run("DELETE FROM search_texts WHERE seq = ?", old) > 0)
        this.#db.run("DELETE FROM search_terms WHERE rowid = ?", old);
      this.#db.run("DELETE FROM search_documents WHERE seq = ?", old);
    }
    if ("remove" in change) return;
    const { stamp, digest, problem = null } = change.put;
    this.#db.run("INSERT INTO search_documents VALUES (?, ?, ?, ?, ?)", old, id, stamp, digest, problem);
    if (!change.content) return;
    const [seq, { text, terms }] = [this.#seq(id), change.content];
    this.#db.run("INSERT INTO search_texts VALUES (?, ?)", seq, JSON.stringify(text));
    const columns = [terms.title, terms.headings, terms.body].map((column) => column.join(" "));
    this.#db.run("INSERT INTO search_terms (rowid, title, headings, body) VALUES (?, ?, ?, ?)", seq, ...columns);
  }

  #seq(id: string): number | null {
    return this.#db.get<{ seq: number }>("SELECT seq FROM search_documents WHERE id = ?", id)?.seq ?? null;
  }
}
