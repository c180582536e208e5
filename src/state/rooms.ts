import type { Block, Dialect } from "../document/model.js";

/** The process that holds a room. `started` tells it from an earlier process with the same pid. */
export interface RoomOwner {
  token: string;
  host: string;
  pid: number;
  started: number;
  /** When it last showed that it runs. */
  seenAt: number;
}

export interface RoomStatus {
  documentId: string;
  /** Null once the room is closed. An owner may have died: see `isAlive`. */
  owner: RoomOwner | null;
  lineage: string;
  /** Whether the journal holds edits that the document lacks. */
  lags: boolean;
  /** Why the last write-back failed. */
  paused?: string;
  /** A node is about to write it back. Rooms that nodes share have no owner. */
  scheduled?: true;
}

/** Names a room and its owner. A write under a token that no longer owns the room does nothing, and answers false. */
export interface Lease {
  documentId: string;
  token: string;
}

/** The document as the room last wrote or merged it. */
export interface RoomBase {
  /** Null while the document has never existed. */
  bytes: Buffer | null;
  /** The bytes say what the snapshot, the updates up to this one and all outside updates say. */
  sequence: number;
  /** Blocks that left the document lately, oldest first. */
  removed: Block[];
}

export interface JournalUpdate {
  sequence: number;
  bytes: Uint8Array;
  /** Made from a change of the document itself, which therefore has it already. */
  outside: boolean;
  actor?: string;
}

/** What an operation was answered. */
export interface Receipt {
  operationId: string;
  digest: string;
  sequence: number;
}

export interface SavedRoom {
  lineage: string;
  /** Counts the lineages before this one. */
  epoch: number;
  dialect: Dialect;
  /** The latest sequence given out. */
  sequence: number;
  /** A Yjs update with all history up to the first of `updates`. */
  snapshot: Uint8Array;
  updates: JournalUpdate[];
  base: RoomBase;
}

export interface Append {
  /** The latest sequence before these updates. A journal that ends elsewhere refuses them. */
  after: number;
  updates: JournalUpdate[];
  receipt?: Receipt;
  /** The new base, with an outside update. */
  base?: RoomBase;
}

/** The Yjs history of one source's rooms. Each method is atomic, also across processes. */
export interface RoomStore {
  /** Undefined for a document that has no room history. */
  status(documentId: string): Promise<RoomStatus | undefined>;
  /** The rooms that have an owner, or edits to write back. */
  active(): Promise<RoomStatus[]>;

  /** The room with this lineage, whichever document it belongs to by now. */
  withLineage(lineage: string): Promise<RoomStatus | undefined>;
  /** Forgets a room with its unwritten edits. False when its journal no longer ends at `sequence`. */
  drop(lineage: string, sequence: number): Promise<boolean>;

  /** Takes a room over, if there is one. Call it under the document's lock. */
  claim(documentId: string, owner: RoomOwner): Promise<void>;
  /**
   * Durably starts a lineage, in place of any other. Call it under the document's lock. Where nodes append without that
   * lock, it throws if the old journal no longer ends at `after`.
   */
  create(documentId: string, owner: RoomOwner, room: SavedRoom, after?: number): Promise<void>;
  renew(lease: Lease): Promise<boolean>;
  release(lease: Lease): Promise<void>;
  /** Records why write-back has stopped, or that it has resumed. */
  pause(lease: Lease, reason: string | undefined): Promise<void>;

  load(documentId: string): Promise<SavedRoom | undefined>;
  receipt(documentId: string, operationId: string): Promise<Receipt | undefined>;
  /** Resolves once flushed, in the order of the calls. */
  append(lease: Lease, append: Append): Promise<boolean>;
  /**
   * Announces a write-back. `State.endSave` makes it the base when it closes the save of the bytes with this digest,
   * so that no crash can come between the two records.
   */
  announce(lease: Lease, base: RoomBase, digest: string): Promise<boolean>;
  /** Notes that the updates up to `sequence` left nothing to write. */
  advance(lease: Lease, sequence: number): Promise<boolean>;
  /** Replaces the updates up to `sequence`, which the base must hold, and drops receipts past the limits. */
  compact(lease: Lease, snapshot: Uint8Array, sequence: number): Promise<boolean>;
}
