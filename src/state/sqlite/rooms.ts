import type { Dialect } from "../../document/model.js";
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
import type { Database } from "./database.js";

export type StatusRow = {
  document: string;
  owner: string | null;
  lineage: string;
  lags: number;
  paused?: string | null;
};
type RoomRow = { lineage: string; epoch: number; dialect: Dialect; sequence: number };
type BaseRow = { sequence: number; bytes: Buffer | null; removed: string; pins: string | null };
type UpdateRow = { actor: string | null; sequence: number; outside: number; bytes: ArrayBuffer };
type Waiting = { lease: Lease; append: Append; resolve(kept: boolean): void; reject(error: unknown): void };

/** The `awaits` of the current base. In an announced base, `awaits` is the digest of the bytes being saved. */
const CURRENT = "''";
export const LAGS = `EXISTS (SELECT 1 FROM room_updates u WHERE u.document = rooms.document AND NOT u.outside
  AND u.sequence > (SELECT b.sequence FROM room_bases b WHERE b.document = rooms.document AND b.awaits = ${CURRENT}))`;
const STATUS = `SELECT document, owner, lineage, paused, ${LAGS} AS lags FROM rooms`;
const OWNED = "document = ?1 AND owner ->> 'token' = ?2";
export const ROOM_PARTS = ["room_snapshots", "room_bases", "room_updates", "room_receipts"];

/** Room histories in the state's SQLite file. */
export class SqliteRooms implements RoomStore {
  readonly #db: Database;
  #waiting: Waiting[] = [];

  constructor(db: Database) {
    this.#db = db;
  }

  async status(documentId: string): Promise<RoomStatus | undefined> {
    const row = this.#db.get<StatusRow>(`${STATUS} WHERE document = ?`, documentId);
    return row && statusOf(row);
  }

  async active(): Promise<RoomStatus[]> {
    return this.#db.all<StatusRow>(`${STATUS} WHERE owner IS NOT NULL OR lags`).map(statusOf);
  }

  async withLineage(lineage: string): Promise<RoomStatus | undefined> {
    const row = this.#db.get<StatusRow>(`${STATUS} WHERE lineage = ?`, lineage);
    return row && statusOf(row);
  }

  async drop(lineage: string, sequence: number): Promise<boolean> {
    return this.#db.transaction(() => {
      const row = this.#db.get<StatusRow>(
        "SELECT document FROM rooms WHERE lineage = ? AND sequence = ?",
        lineage,
        sequence,
      );
      if (row) this.#forget(row.document);
      return row !== undefined;
    });
  }

  async claim(documentId: string, owner: RoomOwner): Promise<void> {
    const sql = "UPDATE rooms SET owner = ?, used_at = ? WHERE document = ?";
    this.#db.run(sql, JSON.stringify(owner), Date.now(), documentId);
  }

  async create(id: string, owner: RoomOwner, room: SavedRoom): Promise<void> {
    this.#db.transaction(() => {
      for (const table of ROOM_PARTS) this.#db.run(`DELETE FROM ${table} WHERE document = ?`, id);
      const values = [room.lineage, room.epoch, room.dialect, room.sequence, JSON.stringify(owner), Date.now()];
      this.#db.run("INSERT OR REPLACE INTO rooms VALUES (?, ?, ?, ?, ?, ?, ?, NULL)", id, ...values);
      this.#db.run("INSERT INTO room_snapshots VALUES (?, ?)", id, Buffer.from(room.snapshot));
      this.#putUpdates(id, room.updates);
      this.#putBase(id, room.base);
    }, true);
  }

  async renew({ documentId, token }: Lease): Promise<boolean> {
    const sql = `UPDATE rooms SET owner = json_set(owner, '$.seenAt', ?3), used_at = ?3 WHERE ${OWNED}`;
    // Outside a transaction it would be flushed like the append before it, and every room would wait for that.
    return this.#db.transaction(() => this.#db.run(sql, documentId, token, Date.now())) > 0;
  }

  async release({ documentId, token }: Lease): Promise<void> {
    this.#db.run(`UPDATE rooms SET owner = NULL WHERE ${OWNED}`, documentId, token);
  }

  async pause({ documentId, token }: Lease, reason: string | undefined): Promise<void> {
    this.#db.run(`UPDATE rooms SET paused = ?3 WHERE ${OWNED}`, documentId, token, reason ?? null);
  }

  async load(id: string): Promise<SavedRoom | undefined> {
    return this.#db.transaction(() => {
      const room = this.#db.get<RoomRow>("SELECT lineage, epoch, dialect, sequence FROM rooms WHERE document = ?", id);
      const snapshot = this.#db.get<{ bytes: Buffer }>("SELECT bytes FROM room_snapshots WHERE document = ?", id);
      const base = this.#db.get<BaseRow>(`SELECT * FROM room_bases WHERE document = ? AND awaits = ${CURRENT}`, id);
      if (!room || !snapshot || !base) return undefined;
      const rows = this.#db.all<UpdateRow>("SELECT * FROM room_updates WHERE document = ? ORDER BY sequence", id);
      return {
        ...room,
        snapshot: snapshot.bytes,
        updates: rows.map(({ sequence, outside, actor, bytes }) => ({
          sequence,
          ...(actor !== null && { actor }),
          outside: outside === 1,
          bytes: new Uint8Array(bytes),
        })),
        base: {
          bytes: base.bytes,
          sequence: base.sequence,
          removed: JSON.parse(base.removed),
          ...(base.pins && { pins: JSON.parse(base.pins) }),
        },
      };
    });
  }

  async receipt(documentId: string, operationId: string): Promise<Receipt | undefined> {
    const sql = "SELECT digest, sequence FROM room_receipts WHERE document = ? AND operation = ?";
    const row = this.#db.get<Receipt>(sql, documentId, operationId);
    return row && { operationId, digest: row.digest, sequence: row.sequence };
  }

  append(lease: Lease, append: Append): Promise<boolean> {
    return new Promise((resolve, reject) => {
      // What arrives in one turn of the event loop, for any room, shares one flush.
      if (this.#waiting.push({ lease, append, resolve, reject }) === 1) setImmediate(() => this.#flush());
    });
  }

  async announce(lease: Lease, base: RoomBase, digest: string): Promise<boolean> {
    return this.#asOwner(lease, (id) => this.#putBase(id, base, digest));
  }

  async advance(lease: Lease, sequence: number): Promise<boolean> {
    const sql = `UPDATE room_bases SET sequence = ? WHERE document = ? AND awaits = ${CURRENT}`;
    return this.#asOwner(lease, (id) => this.#db.run(sql, sequence, id));
  }

  async compact(lease: Lease, snapshot: Uint8Array, sequence: number): Promise<boolean> {
    return this.#asOwner(lease, (id) => {
      this.#db.run("UPDATE room_snapshots SET bytes = ? WHERE document = ?", Buffer.from(snapshot), id);
      this.#db.run("DELETE FROM room_updates WHERE document = ? AND sequence <= ?", id, sequence);
      const sql = "DELETE FROM room_receipts WHERE document = ? AND (time < ? OR sequence <= ?)";
      this.#db.run(sql, id, Date.now() - RETENTION.retryMs, sequence - RETENTION.receiptsPerRoom);
    });
  }

  /** Makes the announced base with this digest the current one. Runs in the transaction that closes its save. */
  saved(id: string, digest: string): void {
    const sql = `UPDATE OR REPLACE room_bases SET awaits = ${CURRENT} WHERE document = ? AND awaits = ?`;
    this.#db.run(sql, id, digest);
  }

  /** Forgets rooms that have long been unused, unless they hold the only copy of an edit. Runs in a transaction. */
  sweep(now: number): void {
    const sql = `SELECT document FROM rooms WHERE used_at < ? AND NOT ${LAGS}`;
    for (const { document } of this.#db.all<StatusRow>(sql, now - RETENTION.historyMs)) this.#forget(document);
    this.#db.run("DELETE FROM room_receipts WHERE time < ?", now - RETENTION.retryMs);
  }

  #forget(id: string): void {
    for (const table of ["rooms", ...ROOM_PARTS]) this.#db.run(`DELETE FROM ${table} WHERE document = ?`, id);
  }

  #flush(): void {
    const group = this.#waiting;
    this.#waiting = [];
    try {
      const kept = this.#db.transaction(() => group.map(({ lease, append }) => this.#append(lease, append)), true);
      for (const [index, { resolve }] of group.entries()) resolve(kept[index] === true);
    } catch (error) {
      for (const { reject } of group) reject(error);
    }
  }

  #append({ documentId: id, token }: Lease, { after, updates, receipt, base }: Append): boolean {
    const move = `UPDATE rooms SET sequence = ?4 WHERE ${OWNED} AND sequence = ?3`;
    if (this.#db.run(move, id, token, after, after + updates.length) === 0) return false;
    this.#putUpdates(id, updates);
    if (receipt) {
      const sql = "INSERT OR REPLACE INTO room_receipts VALUES (?, ?, ?, ?, ?)";
      this.#db.run(sql, id, receipt.operationId, receipt.digest, receipt.sequence, Date.now());
    }
    if (base) this.#putBase(id, base);
    return true;
  }

  #asOwner({ documentId, token }: Lease, write: (id: string) => unknown): boolean {
    return this.#db.transaction(() => {
      const owned = this.#db.get(`SELECT 1 FROM rooms WHERE ${OWNED}`, documentId, token) !== undefined;
      if (owned) write(documentId);
      return owned;
    });
  }

  #putUpdates(id: string, updates: JournalUpdate[]): void {
    for (const { sequence, outside, actor = null, bytes } of updates) {
      const sql = "INSERT INTO room_updates VALUES (?, ?, ?, ?, ?)";
      this.#db.run(sql, id, sequence, Number(outside), actor, Buffer.from(bytes));
    }
  }

  #putBase(id: string, { sequence, removed, bytes, pins }: RoomBase, awaits = ""): void {
    this.#db.run(`DELETE FROM room_bases WHERE document = ? AND awaits <> ${CURRENT}`, id);
    const sql = "INSERT OR REPLACE INTO room_bases VALUES (?, ?, ?, ?, ?, ?)";
    this.#db.run(sql, id, awaits, sequence, JSON.stringify(removed), bytes, pins ? JSON.stringify(pins) : null);
  }
}

export function statusOf({ document, owner, lineage, lags, paused }: StatusRow): RoomStatus {
  return {
    documentId: document,
    owner: owner === null ? null : JSON.parse(owner),
    lineage,
    lags: lags === 1,
    ...(typeof paused === "string" && { paused }),
  };
}
