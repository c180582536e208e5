import { createHash } from "node:crypto";
import type { Dialect } from "../document/model.js";
import type { Intent, SaveOutcome, State } from "../state/state.js";

/** A document's bytes, and the version that a save must name. */
export interface Stored {
  bytes: Buffer;
  version: string | null;
  /** Tells the file or row from another of the same name, and stays the same through a rename. */
  origin?: string;
  /** When the file was last written or renamed. */
  changedAt?: number;
}

export interface Save {
  bytes: Buffer;
  /** What the bytes were made from; null for a new document. */
  base: Stored | null;
  /**
   * Records the save, durably. Call it once, just before the step that cannot be taken back, with whatever `settle`
   * would need to tell whether that step happened. False means that another save came first.
   */
  intend(proof: string): Promise<boolean>;
  /**
   * Whether `intend` may run while the proof is still being flushed. A power cut may then leave the outcome unknown,
   * which harms nothing unless a retry key or a room's journal waits for it.
   */
  early?: boolean;
  /** Records that an intended save will not happen. Call it before removing the proof, which a crash would misread. */
  withdraw?(): Promise<void>;
}

export interface ListRequest {
  query?: string;
  cursor?: string;
  limit: number;
}

export interface Listing {
  /** With a `version`, search loads a document only when that has changed. */
  documents: { id: string; title?: string | null; version?: string | number | null }[];
  nextCursor?: string | null;
  skipped?: { id: string; reason: string }[];
}

/** A document as a survey of the whole source finds it. */
export interface DocumentStat {
  id: string;
  /** Changes whenever the document does. Empty when only its content can tell. */
  stamp: string;
  title?: string | null;
  /** Why it cannot be loaded. */
  problem?: string;
}

/** Where stored documents live. */
export interface Source {
  /** Names the place, so that every process that uses it finds the same state. */
  readonly key: string;
  /** How often an open room should look for outside changes, where looking is not cheap. */
  readonly pollMs?: number;
  /**
   * Null when there is no such document. Returns `known` itself when nothing has changed since, which a
   * source may judge by time stamps unless the answer must be `certain`.
   */
  load(id: string, known?: Stored, certain?: boolean): Promise<Stored | null>;
  /** Changes whenever the document does, at next to no cost. Null when there is no such document. */
  stamp?(id: string): string | null;
  /** The ids under which a document that has gone may be stored now, the likeliest first. */
  findMoved?(origin: string | undefined, size: number): Promise<string[]>;
  /** Calls `listener` when the document may have changed. Returns the function that stops that. */
  watch?(id: string, listener: () => void): (() => void) | undefined;
  /** Keeps other writers out while `work` runs. Without it, the state's lock is used. */
  lock?<T>(id: string, work: () => Promise<T>): Promise<T>;
  /** An error after `intend` leaves the outcome to `settle`. */
  save(id: string, save: Save): Promise<Stored | "stale">;
  /** Decides an intent that was left open and makes sure that it can no longer happen, then calls `record`. */
  settle(
    id: string,
    intent: Intent,
    record: (outcome: SaveOutcome, version?: string | null) => Promise<void>,
  ): Promise<void>;
  list?(request: ListRequest, state: State): Promise<Listing>;
  /** Whether two ids are one document, as through a link. */
  isSame?(a: string, b: string): boolean;
  /** Every id, where that is cheaper than listing. */
  ids?(): Promise<string[]>;
  /** Every document, where that is cheaper than listing. May return its last array when nothing has changed since. */
  stamps?(): Promise<readonly DocumentStat[]>;
  /** The dialect that most documents here have, if any does. */
  usualDialect?(state: State, ambiguous: Dialect): Promise<Dialect | undefined>;
  close?(): Promise<void>;
}

const digests = new WeakMap<Buffer, string>();

/** SHA-256, computed once for each buffer. */
export function digestOf(bytes: Buffer): string {
  const digest = digests.get(bytes) ?? createHash("sha256").update(bytes).digest("hex");
  digests.set(bytes, digest);
  return digest;
}
