import { CoscribeError } from "../src/document/errors.js";
import type { Described, DialectSigns } from "../src/document/format.js";
import { checkSize, MAX_DOCUMENT_BYTES } from "../src/document/limits.js";
import { formatOf, markdownExtension } from "../src/formats/choose-format.js";
import { Postgres } from "../src/state/postgres/connection.js";
import { PostgresTrash } from "../src/state/postgres/trash.js";
import type { Intent, SaveOutcome } from "../src/state/state.js";
import {
  type DocumentStat,
  digestOf,
  type Listing,
  type ListRequest,
  type MoveOutcome,
  SAMPLE,
  type Save,
  type Source,
  type Stored,
  type Trash,
} from "../src/store/source.js";
import { copyingTrash } from "../src/store/trash.js";
import { messageOf } from "../src/toolkit/errors.js";
import { POLL_MS } from "./versioned.js";

/** What a listing keeps of a document. `folded` is its id and title in lower case, for matching a query. */
type Summary = Described & { problem?: string; folded: string };

const NOT_MARKDOWN = "summary::json ->> 'evidence' IS DISTINCT FROM 'markdown'";

type Written = { version: string; origin: string };

/** Documents in the table `coscribe.documents`. A trigger numbers their versions, so other programs may write it too. */
export class PostgresSource implements Source {
  readonly key: string;
  readonly markdown: boolean;
  readonly pollMs = POLL_MS;
  readonly db: Postgres;
  readonly trash: Trash;
  #survey: { mark: string; stamps: DocumentStat[] } | undefined;

  private constructor(db: Postgres, id: string, markdown: boolean) {
    this.db = db;
    this.markdown = markdown;
    this.trash = copyingTrash(this, new PostgresTrash(db));
    // Use the id stored in the database, since instances may reach it by different addresses.
    this.key = `postgres:${id}`;
  }

  static async open(url: string, markdown = false): Promise<PostgresSource> {
    const db = await Postgres.open(url, "coscribe");
    return new PostgresSource(
      db,
      (await db.get<{ value: string }>("SELECT value FROM settings WHERE name = 'id'"))?.value ?? "",
      markdown,
    );
  }

  async storedId(id: string): Promise<string> {
    const spellings = [id, id.normalize("NFC"), id.normalize("NFD")];
    if (new Set(spellings).size === 1 || idIsBad(id)) return id;
    const sql = "SELECT id FROM documents WHERE id IN ($1, $2, $3) ORDER BY id = $1 DESC LIMIT 1";
    return (await this.db.get<{ id: string }>(sql, ...spellings))?.id ?? id;
  }

  async load(id: string, known?: Stored): Promise<Stored | null> {
    checkId(id);
    const sql = `SELECT version::text, origin::text, octet_length(body) AS size,
      CASE WHEN version::text IS DISTINCT FROM $2 AND octet_length(body) <= $3 THEN body ELSE '' END AS body
      FROM documents WHERE id = $1`;
    const row = await this.db.get<Written & { size: number; body: string }>(
      sql,
      id,
      known?.version,
      MAX_DOCUMENT_BYTES,
    );
    if (!row) return null;
    checkSize(row.size);
    return known?.version === row.version
      ? known
      : { bytes: Buffer.from(row.body), version: row.version, origin: row.origin };
  }

  async findMoved(origin: string | undefined): Promise<string[]> {
    const rows = await this.db.all<{ id: string }>("SELECT id FROM documents WHERE origin = $1", origin);
    return rows.map(({ id }) => id);
  }

  async save(id: string, { bytes, base, intend }: Save): Promise<Stored | "stale"> {
    if (!(await intend(base?.version ?? ""))) return "stale";
    const [insert, update] = [
      "INSERT INTO documents (id, body) VALUES ($1, $2) ON CONFLICT DO NOTHING RETURNING version::text, origin::text",
      "UPDATE documents SET body = $2 WHERE id = $1 AND version = $3 RETURNING version::text, origin::text",
    ];
    const row = await this.db.get<Written>(base ? update : insert, id, bytes, ...(base ? [base.version] : []));
    return row ? { bytes, ...row } : "stale";
  }

  async rename(id: string, to: string, base: Stored): Promise<MoveOutcome> {
    checkId(to);
    const sql = `UPDATE documents SET id = $2 WHERE id = $1 AND version = $3
      AND NOT EXISTS (SELECT FROM documents WHERE id = $2)`;
    if ((await this.db.run(sql, id, to, base.version)) > 0) return "done";
    return (await this.db.get("SELECT 1 FROM documents WHERE id = $1", to)) ? "exists" : "stale";
  }

  async remove(id: string, base: Stored): Promise<MoveOutcome> {
    const removed = await this.db.run("DELETE FROM documents WHERE id = $1 AND version = $2", id, base.version);
    return removed > 0 ? "done" : "stale";
  }

  /** Needed only when the state is in another database. Otherwise a save and its intent commit together. */
  async settle(
    id: string,
    intent: Intent,
    record: (outcome: SaveOutcome, version?: string | null) => Promise<void>,
  ): Promise<void> {
    // Advance the version, so that the save fails as stale if it is still on its way.
    const fence = "UPDATE documents SET version = nextval('versions') WHERE id = $1 AND version::text = $2";
    if ((await this.db.run(fence, id, intent.proof)) > 0) return record("aborted");
    const now = await this.load(id);
    if (!now) return record(intent.proof === "" ? "aborted" : "unknown");
    return digestOf(now.bytes) === intent.head.digest ? record("applied", now.version) : record("unknown");
  }

  watch(id: string, listener: () => void): () => void {
    const watching = this.db.listener.watch(id, listener);
    return (): void => void watching.then((stop) => stop());
  }

  async list({ query = "", cursor = "", limit }: ListRequest): Promise<Listing> {
    await this.#summarise();
    const sql = `SELECT id, summary FROM documents
      WHERE id > $1 AND ($2 = '' OR strpos(summary::json ->> 'folded', $2) > 0)
      AND ${this.markdown ? "true" : NOT_MARKDOWN} ORDER BY id LIMIT $3`;
    const after = Buffer.from(cursor, "base64url").toString();
    const rows = await this.db.all<{ id: string; summary: string | null }>(sql, after, fold(query), limit + 1);
    const page = rows
      .slice(0, limit)
      .map(({ id, summary }): Partial<Summary> & { id: string } => ({ id, ...JSON.parse(summary ?? "{}") }));
    return {
      documents: page.flatMap(({ id, title, problem }) => (problem ? [] : [{ id, title }])),
      skipped: page.flatMap(({ id, problem }) => (problem ? [{ id, reason: problem }] : [])),
      nextCursor: rows.length > limit ? Buffer.from(page.at(-1)?.id ?? "").toString("base64url") : null,
    };
  }

  async ids(): Promise<string[]> {
    return (await this.stamps()).map(({ id }) => id);
  }

  async stamps(): Promise<readonly DocumentStat[]> {
    // Versions only grow, so any write or deletion changes this.
    const sql = "SELECT count(*) || ' ' || coalesce(sum(version), 0) AS mark FROM documents";
    const { mark = "" } = (await this.db.get<{ mark: string }>(sql)) ?? {};
    if (this.#survey?.mark !== mark) {
      const select = (where: string): Promise<DocumentStat[]> =>
        this.db.all(`SELECT id, version::text AS stamp FROM documents WHERE ${where} ORDER BY id`);
      const all = await select("true");
      const hidesSome = !this.markdown && all.some(({ id }) => markdownExtension(id));
      this.#survey = { mark, stamps: hidesSome ? await this.#summarise().then(() => select(NOT_MARKDOWN)) : all };
    }
    return this.#survey.stamps;
  }

  async sampleSigns(): Promise<DialectSigns[]> {
    await this.#summarise();
    const sql = `SELECT summary FROM documents WHERE summary IS NOT NULL AND ${NOT_MARKDOWN} LIMIT $1`;
    return (await this.db.all<{ summary: string }>(sql, SAMPLE)).map(({ summary }) => JSON.parse(summary).evidence);
  }

  close(): Promise<void> {
    return this.db.close();
  }

  /** A write clears a document's summary, and the next listing makes it again, so that saves pay nothing for it. */
  async #summarise(): Promise<void> {
    for (const { id } of await this.db.all<{ id: string }>("SELECT id FROM documents WHERE summary IS NULL")) {
      let version: string | null | undefined;
      let described: Omit<Summary, "folded">;
      try {
        const stored = await this.load(id);
        if (!stored) continue;
        version = stored.version;
        described = formatOf(id, stored).describe(stored.bytes);
      } catch (error) {
        if (error instanceof CoscribeError && error.code === "SOURCE_UNAVAILABLE" && version === undefined) throw error;
        described = { title: null, problem: messageOf(error) };
      }
      const summary: Summary = { ...described, folded: fold(`${id}\n${described.title ?? ""}`) };
      // Postgres reads no JSON that holds U+0000.
      const json = JSON.stringify(summary, (_, value) =>
        typeof value === "string" ? value.replaceAll("\0", "").toWellFormed() : value,
      );
      await this.db.run(
        "UPDATE documents SET summary = $2 WHERE id = $1 AND ($3::bigint IS NULL OR version = $3)",
        id,
        json,
        version,
      );
    }
  }
}

function fold(text: string): string {
  return text.normalize("NFC").toLowerCase();
}

function idIsBad(id: string): boolean {
  return !id.isWellFormed() || /[\p{Cc}\\]/u.test(id);
}

function checkId(id: string): void {
  if (!idIsBad(id)) return;
  throw new CoscribeError("INVALID_ARGS", "A document's id has no control character and no backslash.", {
    path: "/documentId",
  });
}
