import { nanoid } from "nanoid";
import type { Head } from "./records.js";

/** A document that the state knows, under its id or, once retired, under its key. */
export interface Known {
  id: string;
  head: Head;
}

/**
 * Ties all that the state keeps of a document (history, proposals, retry keys, cursors and its room) to the document
 * and not to its name. Each method does nothing once the head is no longer `expected`, or while a save is under way.
 */
export interface Identities {
  /** Records which file holds the document now, or that none does. */
  note(id: string, expected: Head, seen: Pick<Head, "origin" | "gone">): Promise<void>;
  /** The documents that a file may continue: those with its bytes or its origin, then the latest that have gone. */
  candidates(digest: string, origin: string | undefined): Promise<Known[]>;
  /** Moves all of it to an id that has nothing. Its room loses its owner. False when nothing was moved. */
  move(from: string, to: string, expected: Head): Promise<boolean>;
}

/** How many candidates of each kind are looked at. */
export const MAX_CANDIDATES = 20;

const RETIRED = /^\\retired [\w-]{10} /;

/** Where a document is kept once another has taken its id. */
export function retiredKey(id: string): string {
  return `\\retired ${nanoid(10)} ${id}`;
}

export function isRetired(key: string): boolean {
  return RETIRED.test(key);
}

/** The id that a document has, or had before it was retired. */
export function idOf(key: string): string {
  return key.replace(RETIRED, "");
}
