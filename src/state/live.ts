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
   * Records a batch before it is sent: its update, history entry and idempotency key. Returns false and records nothing
   * if the key is used, the batch that it reverts is already reverted, or its proposal is already decided.
   */
  claim(outgoing: Outgoing, entry: Entry, retry?: Retry): Promise<boolean>;
  /** The unconfirmed batches of one actor, or of all, oldest first. */
  outbox(documentId: string, actor?: string): Promise<Outgoing[]>;
  /**
   * Records a batch's outcome. A failed one leaves the history and reopens its proposal; a rejected one frees its key.
   */
  settle(operationId: string, settlement: Settlement): Promise<void>;
  /** The history entries of the live batches and the saves made after `time`, oldest first. */
  entriesAfter(documentId: string, time: number): Promise<Entry[]>;
  /** The live batches after `position` and `time`, oldest first. Only a state that several machines share has this. */
  sentAfter?(documentId: string, position: number, time: number): Promise<Sent[]>;
  hasRevision(documentId: string, revision: string): Promise<boolean>;
  revision(documentId: string, revision: string): Promise<RevisionRecord | undefined>;
  /** Does nothing if the revision is recorded already. */
  putRevision(documentId: string, revision: string, record: RevisionRecord): Promise<void>;
}

/**
 * Whether to trim the history now: about every 64 batches or megabyte, since trimming reads all of it. It is random
 * because a counter would restart in every short-lived process.
 */
export function isTrimDue(bytes: number): boolean {
  return Math.random() < 1 / 64 + bytes / (1024 * 1024);
}

/** The hashes of a live revision, by block id or page key. Undefined if the revision is unknown or has expired. */
export async function hashesAt(
  state: LiveState,
  documentId: string,
  revision: string,
): Promise<Map<string, number> | undefined> {
  const hashes = new Map<string, number | null>();
  const seen = new Set<string>();
  for (let at: string | null = revision; at !== null; ) {
    const record: RevisionRecord | undefined = seen.has(at) ? undefined : await state.revision(documentId, at);
    if (!record) return undefined;
    seen.add(at);
    for (const [key, hash] of record.hashes) if (!hashes.has(key)) hashes.set(key, hash);
    at = record.parent;
  }
  return new Map([...hashes].filter((entry): entry is [string, number] => entry[1] !== null));
}
