import type { DialectBasis } from "../../document/format.js";
import { DOCUMENT_TABLES, type Identities, isRetired, type Known, MAX_CANDIDATES } from "../identity.js";
import type { Head } from "../state.js";
import type { Postgres } from "./connection.js";

export const HEAD = 'counter, tag, digest, dialect, snapshot_at AS "snapshotAt", origin, gone, basis, pins';
export const IDLE_AT = "id = $1 AND token IS NULL AND counter = $2 AND digest = $3";

export type HeadRow = Omit<Head, "origin" | "gone" | "basis" | "pins"> & {
  origin: string | null;
  gone: boolean;
  basis: DialectBasis | null;
  pins: string | null;
};

export function headOf({ origin, gone, basis, pins, ...head }: HeadRow): Head {
  return {
    ...head,
    ...(origin !== null && { origin }),
    ...(gone && { gone }),
    ...(basis && { basis }),
    ...(pins && { pins: JSON.parse(pins) }),
  };
}

export class PostgresIdentities implements Identities {
  readonly #db: Postgres;

  constructor(db: Postgres) {
    this.#db = db;
  }

  async note(id: string, { counter, digest }: Head, { origin, gone }: Pick<Head, "origin" | "gone">): Promise<void> {
    const sql = `UPDATE heads SET origin = $4, gone = $5, touched_at = $6 WHERE ${IDLE_AT}`;
    await this.#db.run(sql, id, counter, digest, origin, gone ?? false, Date.now());
  }

  goneSince(time: number): Promise<{ id: string; notedAt: number }[]> {
    return this.#db.all('SELECT id, touched_at AS "notedAt" FROM heads WHERE gone AND touched_at >= $1', time);
  }

  async candidates(digest: string, origin: string | undefined): Promise<Known[]> {
    const latest = (where: string, rank: number): string =>
      `(SELECT ${rank} AS rank, touched_at, id, ${HEAD} FROM heads WHERE ${where} ORDER BY touched_at DESC LIMIT ${MAX_CANDIDATES})`;
    const sql = `${["origin = $2", "digest = $1", "gone"].map(latest).join(" UNION ALL ")} ORDER BY rank, touched_at DESC`;
    const rows = await this.#db.all<HeadRow & { id: string; rank: number; touched_at: number }>(sql, digest, origin);
    return rows.map(({ id, rank: _rank, touched_at: notedAt, ...head }) => ({ id, head: headOf(head), notedAt }));
  }

  move(from: string, to: string, { counter, digest }: Head): Promise<boolean> {
    const db = this.#db;
    return db.serially(to, async () => {
      const sql = `UPDATE heads SET id = $4, gone = $5, touched_at = $6
        WHERE ${IDLE_AT} AND NOT EXISTS (SELECT FROM heads WHERE id = $4)`;
      if ((await db.run(sql, from, counter, digest, to, isRetired(to), Date.now())) === 0) return false;
      // Clear the new id first: a remote room may have left rows there without a head.
      for (const table of ["retries", "revisions", "sightings", "rooms"])
        await db.run(`DELETE FROM ${table} WHERE document = $1`, to);
      // A checkout may have brought a renamed document's thread files to the new id, where they were read first.
      const replaced = "WHERE document = $2 AND EXISTS (SELECT FROM thread_places WHERE document = $1)";
      for (const table of ["thread_places", "thread_texts"]) await db.run(`DELETE FROM ${table} ${replaced}`, from, to);
      await db.run(
        "DELETE FROM threads WHERE document = $2 AND id IN (SELECT id FROM threads WHERE document = $1)",
        from,
        to,
      );
      // A room's tables follow `rooms` by cascade, except `room_founders`, which stays so that an old replica is still
      // recognized under the old id.
      for (const table of DOCUMENT_TABLES)
        await db.run(`UPDATE ${table} SET document = $2 WHERE document = $1`, from, to);
      const room = `UPDATE rooms SET document = $2, token = NULL, owner = NULL, due_at = CASE WHEN NOT $3 THEN due_at END
        WHERE document = $1`;
      await db.run(room, from, to, isRetired(to));
      // A handle's id may hold U+0000, which Postgres refuses to read from JSON, so the text is matched.
      const named = `"documentId":${JSON.stringify(from)}`;
      await db.run(`DELETE FROM handles WHERE strpos(body, $1) > 0 AND strpos(body, '"creates":false') > 0`, named);
      await db.announce(from);
      return true;
    });
  }
}
