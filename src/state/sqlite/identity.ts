import { DOCUMENT_TABLES, type Identities, isRetired, type Known, MAX_CANDIDATES } from "../identity.js";
import type { Head } from "../state.js";
import type { Database } from "./database.js";
import { ROOM_PARTS } from "./rooms.js";

const TABLES = [...DOCUMENT_TABLES, "rooms", ...ROOM_PARTS];
const IDLE_AT = "id = ?1 AND intent IS NULL AND head ->> 'counter' = ?2 AND head ->> 'digest' = ?3";

export class SqliteIdentities implements Identities {
  readonly #db: Database;

  constructor(db: Database) {
    this.#db = db;
  }

  async note(id: string, { counter, digest }: Head, { origin, gone }: Pick<Head, "origin" | "gone">): Promise<void> {
    const patch = JSON.stringify({ origin: origin ?? null, gone: gone ?? null });
    const sql = `UPDATE documents SET head = json_patch(head, ?4), touched_at = ?5 WHERE ${IDLE_AT}`;
    this.#db.run(sql, id, counter, digest, patch, Date.now());
  }

  async goneSince(time: number): Promise<{ id: string; notedAt: number }[]> {
    return this.#db.all(
      "SELECT id, touched_at AS notedAt FROM documents WHERE head ->> 'gone' AND touched_at >= ?",
      time,
    );
  }

  async candidates(digest: string, origin: string | undefined): Promise<Known[]> {
    const latest = (where: string, value: string | number): Known[] =>
      this.#db
        .all<{ id: string; head: string; notedAt: number }>(
          `SELECT id, head, touched_at AS notedAt FROM documents WHERE ${where} ORDER BY touched_at DESC LIMIT ${MAX_CANDIDATES}`,
          value,
        )
        .map(({ id, head, notedAt }) => ({ id, head: JSON.parse(head), notedAt }));
    return [
      ...latest("head ->> 'origin' = ?", origin ?? ""),
      ...latest("head ->> 'digest' = ?", digest),
      ...latest("head ->> 'gone' AND ?", 1),
    ];
  }

  async move(from: string, to: string, expected: Head): Promise<boolean> {
    return this.#db.transaction(() => this.moveNow(from, to, expected), true);
  }

  /** Call it inside a transaction. */
  moveNow(from: string, to: string, { counter, digest }: Head): boolean {
    const db = this.#db;
    if (db.get("SELECT 1 FROM documents WHERE id = ?", to)) return false;
    const gone = JSON.stringify({ gone: isRetired(to) || null });
    const sql = `UPDATE documents SET id = ?4, head = json_patch(head, ?5), touched_at = ?6 WHERE ${IDLE_AT}`;
    if (db.run(sql, from, counter, digest, to, gone, Date.now()) === 0) return false;
    // A remote room leaves rows under an id that has no head.
    for (const table of ["retries", "revisions", "sightings"]) db.run(`DELETE FROM ${table} WHERE document = ?`, to);
    for (const table of TABLES) db.run(`UPDATE OR REPLACE ${table} SET document = ? WHERE document = ?`, to, from);
    db.run("DELETE FROM handles WHERE body ->> 'documentId' = ? AND NOT body ->> 'creates'", from);
    db.run("UPDATE rooms SET owner = NULL WHERE document = ?", to);
    db.announce();
    return true;
  }
}
