import { CoscribeError } from "../../document/errors.js";
import type {
  Append,
  JournalUpdate,
  Lease,
  Receipt,
  RoomBase,
  RoomOwner,
  RoomStatus,
  RoomStore,
  SavedRoom,
} from "../rooms.js";
import { RETENTION } from "../state.js";
import type { Postgres } from "./connection.js";
import { NOW, RETRY_MS } from "./journal.js";

type StatusRow = Omit<RoomStatus, "owner" | "paused" | "scheduled"> & {
  owner: string | null;
  paused: string | null;
  scheduled: boolean | null;
};

// The current base has `awaits = ''`. In an announced base, `awaits` is the digest of the bytes being saved.
const LAGS = `EXISTS (SELECT 1 FROM room_updates u JOIN room_bases b USING (document)
  WHERE u.document = rooms.document AND b.awaits = '' AND NOT u.outside AND u.sequence > b.sequence)`;
const STATUS = `SELECT document AS "documentId", owner, lineage, paused, ${LAGS} AS lags,
  due_at > ${NOW} - ${RETRY_MS} AS scheduled FROM rooms`;
const OWNED = "document = $1 AND token = $2";

/** The histories of rooms, as the process that owns one sees them. */
export class PostgresRooms implements RoomStore {
  readonly #db: Postgres;
  /** Each room's last append, which the next must follow. */
  readonly #appending = new Map<string, Promise<unknown>>();

  constructor(db: Postgres) {
    this.#db = db;
  }

  async status(documentId: string): Promise<RoomStatus | undefined> {
    return (await this.#statuses("document = $1", documentId))[0];
  }

  active(): Promise<RoomStatus[]> {
    return this.#statuses(`owner IS NOT NULL OR ${LAGS}`);
  }

  async withLineage(lineage: string): Promise<RoomStatus | undefined> {
    return (await this.#statuses("lineage = $1", lineage))[0];
  }

  async drop(lineage: string, sequence: number): Promise<boolean> {
    return (await this.#db.run("DELETE FROM rooms WHERE lineage = $1 AND sequence = $2", lineage, sequence)) > 0;
  }

  async claim(documentId: string, owner: RoomOwner): Promise<void> {
    const sql = "UPDATE rooms SET token = $2, owner = $3, used_at = $4 WHERE document = $1";
    await this.#db.run(sql, documentId, owner.token, JSON.stringify(owner), Date.now());
  }

  create(
    id: string,
    owner: RoomOwner,
    { lineage, epoch, dialect, sequence, snapshot, updates, base }: SavedRoom,
    after?: number,
  ): Promise<void> {
    return this.#db.transaction(async () => {
      const old = await this.#db.get<{ sequence: number }>(
        "DELETE FROM rooms WHERE document = $1 RETURNING sequence",
        id,
      );
      if (old && after !== undefined && old.sequence !== after) {
        throw new CoscribeError("SOURCE_UNAVAILABLE", "The room was edited while it was being seeded again.", {
          details: { reason: "room" },
        });
      }
      const values = [id, lineage, epoch, dialect, sequence, owner.token, JSON.stringify(owner), Date.now(), snapshot];
      await this.#db.run("INSERT INTO rooms VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9)", ...values);
      await this.#putUpdates(id, updates);
      await this.#putBase(id, base, "");
    });
  }

  async renew({ documentId, token }: Lease): Promise<boolean> {
    const seen = "(owner::jsonb || jsonb_build_object('seenAt', $3::bigint))::text";
    return (
      (await this.#db.run(
        `UPDATE rooms SET owner = ${seen}, used_at = $3 WHERE ${OWNED}`,
        documentId,
        token,
        Date.now(),
      )) > 0
    );
  }

  async release({ documentId, token }: Lease): Promise<void> {
    await this.#db.run(`UPDATE rooms SET token = NULL, owner = NULL WHERE ${OWNED}`, documentId, token);
  }

  async pause({ documentId, token }: Lease, reason: string | undefined): Promise<void> {
    await this.#db.run(`UPDATE rooms SET paused = $3 WHERE ${OWNED}`, documentId, token, reason);
  }

  load(id: string): Promise<SavedRoom | undefined> {
    const db = this.#db;
    return db.transaction(async () => {
      const sql = "SELECT lineage, epoch, dialect, sequence, snapshot FROM rooms WHERE document = $1 FOR SHARE";
      const room = await db.get<Omit<SavedRoom, "updates" | "base">>(sql, id);
      const base = await db.get<Omit<RoomBase, "removed" | "pins"> & { removed: string; pins: string | null }>(
        "SELECT bytes, sequence, removed, pins FROM room_bases WHERE document = $1 AND awaits = ''",
        id,
      );
      if (!room || !base) return undefined;
      const rows = await db.all<Omit<JournalUpdate, "actor"> & { actor: string | null }>(
        "SELECT sequence, outside, actor, bytes FROM room_updates WHERE document = $1 ORDER BY sequence",
        id,
      );
      const updates = rows.map(({ actor, bytes, ...update }) => ({
        ...update,
        bytes: new Uint8Array(bytes),
        ...(actor !== null && { actor }),
      }));
      const { removed, pins, ...rest } = base;
      return {
        ...room,
        updates,
        base: { ...rest, removed: JSON.parse(removed), ...(pins && { pins: JSON.parse(pins) }) },
      };
    });
  }

  receipt(documentId: string, operationId: string): Promise<Receipt | undefined> {
    const sql =
      'SELECT operation AS "operationId", digest, sequence FROM room_receipts WHERE document = $1 AND operation = $2';
    return this.#db.get(sql, documentId, operationId);
  }

  append({ documentId: id, token }: Lease, { after, updates, receipt, base }: Append): Promise<boolean> {
    const db = this.#db;
    const write = async (): Promise<boolean> => {
      const move = `UPDATE rooms SET sequence = $4, merged = coalesce($5, merged) WHERE ${OWNED} AND sequence = $3`;
      const merged = updates.findLast(({ outside }) => outside)?.sequence;
      if ((await db.run(move, id, token, after, after + updates.length, merged)) === 0) return false;
      await this.#putUpdates(id, updates);
      if (receipt) {
        const sql = `INSERT INTO room_receipts VALUES ($1, $2, $3, $4, $5)
          ON CONFLICT (document, operation) DO UPDATE SET digest = $3, sequence = $4, time = $5`;
        await db.run(sql, id, receipt.operationId, receipt.digest, receipt.sequence, Date.now());
      }
      if (base) await this.#putBase(id, base, "");
      return true;
    };
    const kept = Promise.resolve(this.#appending.get(id)).then(() => db.transaction(write));
    const last: Promise<unknown> = kept
      .catch(() => {})
      .then(() => this.#appending.get(id) === last && this.#appending.delete(id));
    this.#appending.set(id, last);
    return kept;
  }

  announce(lease: Lease, base: RoomBase, digest: string): Promise<boolean> {
    return this.#asOwner(lease, (id) => this.#putBase(id, base, digest));
  }

  advance(lease: Lease, sequence: number): Promise<boolean> {
    return this.#asOwner(lease, (id) =>
      this.#db.run("UPDATE room_bases SET sequence = $2 WHERE document = $1 AND awaits = ''", id, sequence),
    );
  }

  compact(lease: Lease, snapshot: Uint8Array, sequence: number): Promise<boolean> {
    return this.#asOwner(lease, async (id) => {
      await this.#db.run("UPDATE rooms SET snapshot = $2 WHERE document = $1", id, snapshot);
      await this.#db.run("DELETE FROM room_updates WHERE document = $1 AND sequence <= $2", id, sequence);
      const sql = "DELETE FROM room_receipts WHERE document = $1 AND (time < $2 OR sequence <= $3)";
      await this.#db.run(sql, id, Date.now() - RETENTION.retryMs, sequence - RETENTION.receiptsPerRoom);
    });
  }

  /** Makes the announced base with this digest the current one. Runs in the transaction that closes its save. */
  async saved(id: string, digest: string): Promise<void> {
    const announced = "EXISTS (SELECT 1 FROM room_bases WHERE document = $1 AND awaits = $2)";
    if (
      (await this.#db.run(
        `DELETE FROM room_bases WHERE document = $1 AND awaits = '' AND ${announced}`,
        id,
        digest,
      )) === 0
    )
      return;
    await this.#db.run("UPDATE room_bases SET awaits = '' WHERE document = $1 AND awaits = $2", id, digest);
  }

  /** Forgets rooms that have long been unused, unless they hold the only copy of an edit. */
  async sweep(now: number): Promise<void> {
    await this.#db.run(`DELETE FROM rooms WHERE used_at < $1 AND NOT ${LAGS}`, now - RETENTION.historyMs);
    await this.#db.run("DELETE FROM room_receipts WHERE time < $1", now - RETENTION.retryMs);
  }

  async #statuses(where: string, ...values: string[]): Promise<RoomStatus[]> {
    const rows = await this.#db.all<StatusRow>(`${STATUS} WHERE ${where}`, ...values);
    return rows.map(({ paused, scheduled, ...row }) => ({
      ...row,
      owner: JSON.parse(row.owner ?? "null"),
      ...(paused !== null && { paused }),
      ...(scheduled && { scheduled }),
    }));
  }

  #asOwner({ documentId, token }: Lease, write: (id: string) => Promise<unknown>): Promise<boolean> {
    return this.#db.transaction(async () => {
      const owned = (await this.#db.run(`SELECT 1 FROM rooms WHERE ${OWNED} FOR NO KEY UPDATE`, documentId, token)) > 0;
      if (owned) await write(documentId);
      return owned;
    });
  }

  async #putUpdates(id: string, updates: JournalUpdate[]): Promise<void> {
    for (const { sequence, outside, actor, bytes } of updates) {
      await this.#db.run("INSERT INTO room_updates VALUES ($1, $2, $3, $4, $5)", id, sequence, outside, actor, bytes);
    }
  }

  async #putBase(id: string, { sequence, removed, bytes, pins }: RoomBase, awaits: string): Promise<void> {
    await this.#db.run("DELETE FROM room_bases WHERE document = $1 AND (awaits <> '' OR awaits = $2)", id, awaits);
    await this.#db.run(
      "INSERT INTO room_bases VALUES ($1, $2, $3, $4, $5, $6)",
      id,
      awaits,
      sequence,
      JSON.stringify(removed),
      bytes,
      pins ? JSON.stringify(pins) : null,
    );
  }
}
