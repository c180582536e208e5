import type { Pins } from "../document/format.js";
import type { Block, Dialect } from "../document/model.js";

/** The process that holds a room. `started` tells it from an earlier process with the same pid. */
export interface RoomOwner {
  token: string;
  host: string;
  pid: number;
  started: number;
  /** When it last renewed its ownership. */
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
  /** A Hocuspocus node is due to write it back. Those nodes share a room, so it has no lasting `owner`. */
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
  /** `bytes` includes the snapshot, every update up to this sequence, and all outside updates. */
  sequence: number;
  /** Blocks that left the document lately, oldest first. */
  removed: Block[];
  pins?: Pins;
}

export interface JournalUpdate {
  sequence: number;
  bytes: Uint8Array;
  /** It merges an outside change, so the stored document has it already. */
  outside: boolean;
  actor?: string;
}

/** The acknowledgement given for an operation, kept so that a resend gets the same answer. */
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
  /** The new base, when the updates merge an outside change. */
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
   * Durably starts a new lineage, replacing any other. Call it under the document's lock. Hocuspocus nodes append
   * without that lock, so Postgres throws if the old journal no longer ends at `after`.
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
   * Stores the base that a write-back is about to produce. `State.endSave` makes it current as it closes the save with
   * this digest, so that no crash can separate the two.
   */
  announce(lease: Lease, base: RoomBase, digest: string): Promise<boolean>;
  /** Moves the base up to `sequence` when those updates left nothing to write. */
  advance(lease: Lease, sequence: number): Promise<boolean>;
  /** Replaces the updates up to `sequence`, which must be written back, with `snapshot`, and drops old receipts. */
  compact(lease: Lease, snapshot: Uint8Array, sequence: number): Promise<boolean>;
}
