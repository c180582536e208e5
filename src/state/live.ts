import type { Entry, Retry } from "./records.js";

/** A live batch that its room has not confirmed. It is kept so that a retry sends the same bytes, never a new plan. */
export interface Outgoing {
  id: string;
  update: Uint8Array;
  documentId: string;
  actor: string;
  lineage: string;
  batchId: string;
}

/** A live batch of any process. It is `pending` while its room has not confirmed it. */
export interface Sent {
  position: number;
  live: Entry["live"];
  pending: boolean;
}

/** How a live batch ended. `delivery` replaces the one in the result that its retry key holds. */
export type Settlement = { delivery: object } | "rejected" | "reset";

/** The block hashes of a live revision: all of them, or those that differ from `parent`'s. Null marks a removal. */
export interface RevisionRecord {
  parent: string | null;
  hashes: [string, number | null][];
}

/** The agent's side of live rooms. */
export interface LiveState {
  /**
   * Records a batch before it is sent: its update, its history entry and its retry key. False, with nothing recorded,
   * when the key is taken, the batch that it takes back is taken back already, or its proposal is decided.
   */
  claim(outgoing: Outgoing, entry: Entry, retry?: Retry): Promise<boolean>;
  /** Oldest first. */
  outbox(documentId: string, actor: string): Promise<Outgoing[]>;
  /** A batch that did not land leaves the history, and its proposal is pending again. A rejected one frees its key too. */
  settle(operationId: string, settlement: Settlement): Promise<void>;
  /** The batches after a position and a time, oldest first. Only a state that several machines share needs to tell. */
  sentAfter?(documentId: string, position: number, time: number): Promise<Sent[]>;
  hasRevision(documentId: string, revision: string): Promise<boolean>;
  revision(documentId: string, revision: string): Promise<RevisionRecord | undefined>;
  /** Keeps the first record of a revision. */
  putRevision(documentId: string, revision: string, record: RevisionRecord): Promise<void>;
}

/**
 * Trimming reads a document's whole history, so it is done about every 64 batches or megabyte. By chance, because a
 * count would start again in every short-lived process.
 */
export function isTrimDue(bytes: number): boolean {
  return Math.random() < 1 / 64 + bytes / (1024 * 1024);
}
