import type { Clock, FeedStore } from "../feed.js";
import { type LoggedEntry, RETENTION } from "../state.js";
import type { Database } from "./database.js";
import { entriesWhere } from "./entries.js";

export class SqliteFeed implements FeedStore {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  async clock(documentId: string): Promise<Clock> {
    const sql = `SELECT (SELECT max(seq) FROM entries WHERE document = ?1) AS entry,
      (SELECT max(seq) FROM thread_events WHERE document = ?1) AS comment,
      max(decided) AS decision, max(seq) AS proposal FROM proposals WHERE document = ?1`;
    const row = this.#db.get<Record<keyof Clock, number | null>>(sql, documentId);
    return {
      entry: row?.entry ?? 0,
      decision: row?.decision ?? 0,
      proposal: row?.proposal ?? 0,
      comment: row?.comment ?? 0,
    };
  }

  async entriesAfter(documentId: string, entry: number, until: number): Promise<LoggedEntry[]> {
    return entriesWhere(this.#db, "document = ? AND seq > ? AND seq <= ? ORDER BY seq", documentId, entry, until);
  }

  async changedSince(time: number): Promise<string[]> {
    const sql = "SELECT DISTINCT document FROM entries WHERE time >= ?";
    return this.#db.all<{ document: string }>(sql, time).map(({ document }) => document);
  }

  async watch(_documentId: string, listener: () => void): Promise<() => void> {
    return this.#db.watch(listener);
  }

  async snapshot(documentId: string, revision: string): Promise<{ parent: string | null; body: string } | undefined> {
    const sql = "SELECT parent, body FROM sightings WHERE document = ? AND revision = ?";
    const row = this.#db.get<{ parent: string | null; body: string }>(sql, documentId, revision);
    return row && { parent: row.parent, body: row.body };
  }

  async hasSnapshot(documentId: string, revision: string): Promise<boolean> {
    const sql = "SELECT 1 FROM sightings WHERE document = ? AND revision = ?";
    return this.#db.get(sql, documentId, revision) !== undefined;
  }

  async putSnapshot(documentId: string, revision: string, parent: string | null, body: string): Promise<void> {
    this.#db.transaction(() => {
      const sql = `INSERT OR ${parent === null ? "REPLACE" : "IGNORE"} INTO sightings
        (document, revision, parent, time, size, body) VALUES (?, ?, ?, ?, ?, ?)`;
      this.#db.run(sql, documentId, revision, parent, Date.now(), body.length, body);
      // Trim only when a whole snapshot starts a new chain, which is often enough.
      if (parent === null)
        this.#db.trim("sightings", documentId, RETENTION.entriesPerDocument, RETENTION.bytesPerDocument);
    });
  }
}
