import type { LoggedEntry } from "./records.js";

/** How far a document's history and proposals have come. Each number changes when they do. */
export interface Clock {
  entry: number;
  decision: number;
  proposal: number;
}

/** What the change feed keeps, so that a cursor works in any process. */
export interface FeedStore {
  clock(documentId: string): Promise<Clock>;
  /** The entries after one reading of the clock, up to another, oldest first. */
  entriesAfter(documentId: string, entry: number, until: number): Promise<LoggedEntry[]>;
  /** Calls `listener` after any process has moved the document's clock, and perhaps at other times. Returns its end. */
  watch(documentId: string, listener: () => void): Promise<() => void>;
  /** A revision as the feed saw it. Its body holds the whole document, or what differs from `parent`. */
  sighting(documentId: string, revision: string): Promise<{ parent: string | null; body: string } | undefined>;
  hasSighting(documentId: string, revision: string): Promise<boolean>;
  /** Replaces an earlier one only with a whole one. The oldest go once a document has too many. */
  putSighting(documentId: string, revision: string, parent: string | null, body: string): Promise<void>;
}
