import { RETENTION } from "../state.js";
import type { Postgres } from "./connection.js";
import { leaseName } from "./leases.js";

/** How far a node has read a room's journal. */
export interface Position {
  documentId: string;
  lineage: string;
  sequence: number;
}

export interface Tail {
  lineage: string;
  epoch: number;
  format: number;
  sequence: number;
  /** If the reader's position has been compacted away, the first is the room's snapshot. */
  updates: Uint8Array[];
}

export interface Appended {
  sequence: number;
  /** Why the room's edits are not being saved to its document. */
  paused: string | null;
}

/** A write-back that one node has taken on. */
export interface WriteBackJob {
  documentId: string;
  sequence: number;
  backlog: number;
  until: number;
}

// The database's clock, since the nodes' clocks may disagree.
export const NOW = "(extract(epoch FROM clock_timestamp()) * 1000)::bigint";
/** A claimed write-back that is not finished within this time, because it failed or its node died, is due again. */
export const RETRY_MS = 30_000;

/** The rooms' journals as many nodes share them: any may append, and none owns a room. */
export class SharedJournal {
  readonly #db: Postgres;

  constructor(db: Postgres) {
    this.#db = db;
  }

  /**
   * Commits an update and returns its sequence number. The room's row lock orders the appends of all nodes. With
   * `checkedAt`, it answers `behind` instead if an outside change has been merged after that sequence.
   */
  async append(
    { documentId, lineage }: Omit<Position, "sequence">,
    update: Uint8Array,
    actor: string | undefined,
    writeBackMs: number,
    checkedAt = Number.MAX_SAFE_INTEGER,
  ): Promise<Appended | "gone" | "full" | "behind"> {
    const sql = `WITH gate AS (SELECT pg_advisory_xact_lock_shared(hashtextextended($7, 0))), moved AS (
        UPDATE rooms SET sequence = sequence + 1, backlog = backlog + length($3::bytea), used_at = ${NOW},
          due_at = coalesce(due_at, ${NOW} + $5)
        FROM gate WHERE document = $1 AND lineage = $2 AND backlog <= $6 AND merged <= $9
          AND NOT EXISTS (SELECT FROM settings WHERE name = $8) RETURNING sequence, paused
      ), kept AS (INSERT INTO room_updates SELECT $1, sequence, false, $4, $3 FROM moved) TABLE moved`;
    const [limit, lock] = [RETENTION.unwrittenBytesPerRoom, `${this.#db.schema} ${appendLockOf(documentId)}`];
    const row = await this.#db.get<Appended>(
      sql,
      documentId,
      lineage,
      update,
      actor,
      writeBackMs,
      limit,
      lock,
      leaseName(lock),
      checkedAt,
    );
    if (row) return row;
    const causes = "SELECT backlog, merged FROM rooms WHERE document = $1 AND lineage = $2";
    const room = await this.#db.get<{ backlog: number; merged: number }>(causes, documentId, lineage);
    if (!room) return "gone";
    if (room.backlog > limit) return "full";
    if (room.merged > checkedAt) return "behind";
    // A node behind a pooler holds the append lock as a lease, which SQL cannot wait for. Wait here, then try again.
    await this.holding(documentId, async () => {});
    return this.append({ documentId, lineage }, update, actor, writeBackMs, checkedAt);
  }

  /** Makes `append` wait while `work` runs. */
  holding<T>(documentId: string, work: () => Promise<T>): Promise<T> {
    return this.#db.lock(appendLockOf(documentId), work);
  }

  /**
   * The journal after `sequence`. One statement, so that no compaction comes between the snapshot and its updates; one
   * row each, since the driver reads a value as a string and all of them together may be too long.
   */
  async after(documentId: string, sequence: number): Promise<Tail | undefined> {
    const sql = `SELECT lineage, epoch, format, rooms.sequence, parts.bytes FROM rooms LEFT JOIN LATERAL (
        SELECT 0 AS place, snapshot AS bytes WHERE rooms.sequence > $2
          AND NOT EXISTS (SELECT FROM room_updates WHERE document = $1 AND sequence = $2 + 1)
        UNION ALL SELECT sequence, bytes FROM room_updates WHERE document = $1 AND sequence > $2
      ) parts ON true WHERE document = $1 ORDER BY place`;
    const rows = await this.#db.all<Omit<Tail, "updates"> & { bytes: Buffer | null }>(sql, documentId, sequence);
    if (!rows[0]) return undefined;
    const { bytes: _first, ...head } = rows[0];
    return { ...head, updates: rows.flatMap(({ bytes }) => (bytes ? [bytes] : [])) };
  }

  /** The documents whose journals no longer end at these positions. */
  async moved(positions: Position[]): Promise<string[]> {
    const sql = `SELECT id FROM unnest($1::text[], $2::text[], $3::bigint[]) AS known (id, lineage, sequence)
      WHERE (known.lineage, known.sequence) IS DISTINCT FROM (SELECT (lineage, sequence) FROM rooms WHERE document = id)`;
    const columns = (["documentId", "lineage", "sequence"] as const).map((key) => positions.map((at) => `${at[key]}`));
    return (await this.#db.all<{ id: string }>(sql, ...columns)).map(({ id }) => id);
  }

  /** Whether the room's base has this SHA-256. A null `digest` asks whether the base is a missing document. */
  async restsOn(documentId: string, digest: string | null): Promise<boolean> {
    const sql = `SELECT 1 FROM room_bases
      WHERE document = $1 AND awaits = '' AND encode(sha256(bytes), 'hex') IS NOT DISTINCT FROM $2`;
    return (await this.#db.run(sql, documentId, digest)) > 0;
  }

  /**
   * Marks the room as used. Returns one Yjs client id from each earlier lineage, by which old replicas are recognized.
   */
  async enter({ documentId, lineage }: Position): Promise<number[]> {
    const sql = `WITH used AS (UPDATE rooms SET used_at = ${NOW} WHERE document = $1)
      SELECT client FROM room_founders WHERE document = $1 AND lineage <> $2`;
    return (await this.#db.all<{ client: number }>(sql, documentId, lineage)).map(({ client }) => client);
  }

  /** Records the lineage's founder: a Yjs client that every replica of it has. Does nothing if one is recorded. */
  async found({ documentId, lineage }: Position, client: number): Promise<void> {
    await this.#db.run(
      "INSERT INTO room_founders VALUES ($1, $2, $3) ON CONFLICT DO NOTHING",
      documentId,
      lineage,
      client,
    );
  }

  /** Records why the room cannot be written back, for a failure that came before any node took ownership of it. */
  async pause(documentId: string, reason: string): Promise<void> {
    await this.#db.run("UPDATE rooms SET paused = $2 WHERE document = $1 AND token IS NULL", documentId, reason);
  }

  /** Makes the room's scheduled write-back due now. With `always`, schedules one even if none was. */
  async hurry(documentId: string, always: boolean): Promise<void> {
    await this.#db.run(
      `UPDATE rooms SET due_at = ${NOW} WHERE document = $1 AND ($2 OR due_at IS NOT NULL)`,
      documentId,
      always,
    );
  }

  /**
   * Claims up to `count` due write-backs, whichever node took their edits. One scheduled impossibly far ahead counts as
   * due too, since the database's clock must have stepped back.
   */
  claim(count: number, writeBackMs: number): Promise<WriteBackJob[]> {
    const sql = `WITH due AS MATERIALIZED (
        SELECT document FROM rooms WHERE due_at <= (SELECT ${NOW}) OR due_at > (SELECT ${NOW} + $3)
        ORDER BY due_at LIMIT $1 FOR NO KEY UPDATE SKIP LOCKED
      ) UPDATE rooms SET due_at = ${NOW} + $2 FROM due WHERE rooms.document = due.document
      RETURNING rooms.document AS "documentId", sequence, backlog, due_at AS until`;
    return this.#db.all(sql, count, RETRY_MS, 2 * Math.max(RETRY_MS, writeBackMs));
  }

  /** Ends a claimed write-back. If the room was edited or hurried since the claim, another one is scheduled. */
  async finish({ documentId, sequence, backlog, until }: WriteBackJob, writeBackMs: number): Promise<void> {
    const sql = `UPDATE rooms SET backlog = greatest(0, backlog - $3),
      due_at = CASE WHEN due_at <> $4 THEN due_at WHEN sequence <> $2 THEN ${NOW} + $5 END WHERE document = $1`;
    await this.#db.run(sql, documentId, sequence, backlog, until, writeBackMs);
  }
}

function appendLockOf(documentId: string): string {
  return `\\appends ${documentId}`;
}
