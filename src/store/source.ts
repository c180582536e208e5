import { createHash, type Hash } from "node:crypto";
import type { DialectSigns } from "../document/format.js";
import type { Trashed } from "../document/lifecycle.js";
import type { Held } from "../formats/choose-format.js";
import type { Intent, SaveOutcome, State } from "../state/state.js";

/** A document's bytes, and the version that a save must name. */
export interface Stored extends Held {
  version: string | null;
  /** Identifies the file or row itself: it survives a rename, and differs for a new file with the same name. */
  origin?: string;
  /** When the file was last written or renamed. */
  changedAt?: number;
}

export interface Save {
  bytes: Buffer;
  /** The bytes are Markdown text, and not JSON. */
  markdown?: boolean;
  /** What the bytes were made from; null for a new document. */
  base: Stored | null;
  /**
   * Durably records the intent to save. Call it once, just before the irreversible step, with the `proof` that `settle`
   * needs to tell whether that step happened. False means that another save came first.
   */
  intend(proof: string): Promise<boolean>;
  /**
   * Whether `intend` may run while the proof is still being flushed. A power cut may then leave the outcome unknown,
   * which is harmless unless an idempotency key or a room's journal depends on it.
   */
  early?: boolean;
  /**
   * Records that an intended save will not happen. Call it before removing the proof, or after a crash `settle` could
   * take the missing proof for a finished save.
   */
  withdraw?(): Promise<void>;
}

/** `stale` means that the document has changed since it was read, and `exists` that the new id is taken. */
export type MoveOutcome = "done" | "stale" | "exists";

/** Where deleted documents wait. */
export interface Trash {
  list(): Promise<Trashed[]>;
  load(item: Trashed): Promise<Stored | null>;
  /** Takes the document out of the source, unless it has changed since `base`. */
  put(item: Trashed, base: Stored): Promise<MoveOutcome>;
  /** Puts it back under the id `to`, unless that is taken. */
  restore(item: Trashed, to: string): Promise<MoveOutcome>;
  /** Whether a `put` that was cut off has happened. */
  wasPut(item: Trashed): Promise<boolean>;
  /** Whether a `restore` that was cut off has happened. If so, the trash no longer has the document afterwards. */
  wasRestored(item: Trashed, to: string): Promise<boolean>;
  /** Deletes it for good. */
  drop(item: Trashed): Promise<void>;
}

/** Files that hold comment threads beside their documents. A `key` is a document's id, or its retired key. */
export interface ThreadFiles {
  /** The ids that have thread files. */
  documents(): string[];
  /** By thread id, a value that changes whenever the thread's file does. */
  stamps(key: string): Map<string, string>;
  read(key: string, id: string): string;
  /** Resolves once the files are durable. */
  write(key: string, put: { id: string; body: string }[], remove: string[]): Promise<void>;
  /** Does nothing if the file is not there. */
  move(from: string, to: string, id: string): void;
}

export interface ListRequest {
  /** Part of an id or a title. */
  query?: string;
  /** The `nextCursor` of the previous page. */
  cursor?: string;
  /** The most documents to return. */
  limit: number;
}

export interface Listing {
  /** With a `version`, search loads a document only when that has changed. */
  documents: { id: string; title?: string | null; version?: string | number | null }[];
  nextCursor?: string | null;
  skipped?: { id: string; reason: string }[];
}

/** One document's entry in `survey`, which lists a whole source without loading it. */
export interface DocumentStat {
  id: string;
  /** Changes whenever the document does. Empty when the document must be loaded to tell. */
  stamp: string;
  title?: string | null;
  /** Why it cannot be loaded. */
  problem?: string;
}

/** A sample is enough for a majority, and keeps opening a document cheap however many there are. */
export const SAMPLE = 1000;

/** Where stored documents live. */
export interface Source {
  /** Identifies the source, so that every process that uses it finds the same state. */
  readonly key: string;
  /** Whether Markdown counts as documents here. Where it does not, an id such as `x.md` can only name blocks. */
  readonly markdown: boolean;
  /** How often an open room polls for outside changes. Set it where `load` is costly. */
  readonly pollMs?: number;
  /** The id as it is stored, if that differs from `id` only in Unicode normalisation. Otherwise `id`. */
  storedId?(id: string): Promise<string>;
  /**
   * Null when there is no such document. Returns `known` itself if the document is unchanged, which a source may judge
   * by time stamps unless `certain` is set.
   */
  load(id: string, known?: Stored, certain?: boolean): Promise<Stored | null>;
  /** A cheap value that changes whenever the document does. Null when there is no such document. */
  stamp?(id: string): string | null;
  /** The ids that a missing document may have been moved to, by its `origin` or its size, the likeliest first. */
  findMoved?(origin: string | undefined, size: number): Promise<string[]>;
  /** Calls `listener` when the document may have changed. Returns the function that stops that. */
  watch?(id: string, listener: () => void): (() => void) | undefined;
  /** Keeps other writers out while `work` runs. Without it, the state's lock is used. */
  lock?<T>(id: string, work: () => Promise<T>): Promise<T>;
  /** Names the lock of an id, where two ids may share one. */
  lockOf?(id: string): string;
  /** Saves, unless the document has changed since `base`. If it throws after `intend`, `settle` decides the outcome. */
  save(id: string, save: Save): Promise<Stored | "stale">;
  /** Finds out whether an interrupted save happened, makes sure that it cannot happen later, then calls `record`. */
  settle(
    id: string,
    intent: Intent,
    record: (outcome: SaveOutcome, version?: string | null) => Promise<void>,
  ): Promise<void>;
  /** Gives a document an id that is free, unless the document has changed since `base`. */
  rename?(id: string, to: string, base: Stored): Promise<MoveOutcome>;
  /** Deletes a document, unless it has changed since `base`. The state keeps the copy for the trash. */
  remove?(id: string, base: Stored): Promise<MoveOutcome>;
  /** A trash of the source's own. It is used in place of `remove`. */
  readonly trash?: Trash;
  /** Without these, only the state keeps comment threads. */
  readonly threads?: ThreadFiles;
  list?(request: ListRequest, state: State): Promise<Listing>;
  /** Whether two ids are one document, as through a link. */
  isSame?(a: string, b: string): boolean;
  /** Every id, where that is cheaper than listing. */
  ids?(): Promise<string[]>;
  /** Every document, where that is cheaper than listing. May return its last array when nothing has changed since. */
  stamps?(): Promise<readonly DocumentStat[]>;
  /** `stamps` for a caller that asks often. It may trust the system's events, and be late for a write that raises none. */
  watchedStamps?(): Promise<readonly DocumentStat[]>;
  /** The signs of up to `SAMPLE` documents, from which the source's usual dialect is told. */
  sampleSigns?(state: State): Promise<DialectSigns[]>;
  close?(): Promise<void>;
}

export async function storedIdIn(source: Source, id: string): Promise<string> {
  return (await source.storedId?.(id)) ?? id;
}

const PART_BYTES = 128 * 1024;

/** For each buffer its digest, and the state of the hash after each whole part. */
const digests = new WeakMap<Buffer, { digest: string; afterPart: Hash[] }>();

/** SHA-256, computed once for each buffer. The parts at the start that equal those of `earlier` are not hashed again. */
export function digestOf(bytes: Buffer, earlier: Buffer = bytes): string {
  const known = digests.get(bytes);
  if (known) return known.digest;
  const part = (of: Buffer, at: number): Buffer => of.subarray(at * PART_BYTES, (at + 1) * PART_BYTES);
  const afterPart: Hash[] = [];
  for (const [at, state] of digests.get(earlier)?.afterPart.entries() ?? []) {
    if (!part(bytes, at).equals(part(earlier, at))) break;
    afterPart.push(state);
  }
  const hash = afterPart.at(-1)?.copy() ?? createHash("sha256");
  while ((afterPart.length + 1) * PART_BYTES <= bytes.length)
    afterPart.push(hash.update(part(bytes, afterPart.length)).copy());
  const digest = hash.update(part(bytes, afterPart.length)).digest("hex");
  digests.set(bytes, { digest, afterPart });
  return digest;
}
