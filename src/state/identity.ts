import { nanoid } from "nanoid";
import type { Head } from "./records.js";
import { THREAD_TABLES } from "./threads.js";

/** The tables that move with a document in every database, apart from its room's. */
export const DOCUMENT_TABLES = [
  "snapshots",
  "entries",
  "entry_bases",
  "retries",
  "outbox",
  "revisions",
  "proposals",
  "sightings",
  ...THREAD_TABLES,
];

/** A document that the state knows, under its id or, once retired, under its key. */
export interface Known {
  id: string;
  head: Head;
  /** For a candidate that has gone: when that was found. */
  notedAt?: number;
}

/**
 * Keeps a document's state (history, proposals, idempotency keys, cursors and room) with the document when its id
 * changes. `note` and `move` do nothing if the head is no longer `expected`, or while a save is under way.
 */
export interface Identities {
  /** Records which file holds the document now, or that none does. */
  note(id: string, expected: Head, seen: Pick<Head, "origin" | "gone">): Promise<void>;
  /** The documents that a new file may continue: those with its origin or its bytes, then the most recently missing. */
  candidates(digest: string, origin: string | undefined): Promise<Known[]>;
  /** The documents, retired ones too, that were found to be missing from `time` on. */
  goneSince(time: number): Promise<{ id: string; notedAt: number }[]>;
  /** Moves a document's state to an id that has none, and clears its room's owner. False if nothing was moved. */
  move(from: string, to: string, expected: Head): Promise<boolean>;
}

/** How many candidates of each kind are looked at. */
export const MAX_CANDIDATES = 20;

const RETIRED = /^\\retired ([\w-]{10}) /;

/** A new key for the state of a document whose id is being given to another. */
export function retiredKey(id: string, token = nanoid(10)): string {
  return `\\retired ${token} ${id}`;
}

export function tokenOf(retired: string): string {
  return RETIRED.exec(retired)?.[1] ?? "";
}

export function isRetired(key: string): boolean {
  return RETIRED.test(key);
}

/** The id that a document has, or had before it was retired. */
export function idOf(key: string): string {
  return key.replace(RETIRED, "");
}
