import type { Decision } from "./proposals.js";
import type { RetryKey } from "./records.js";

/**
 * What ties batches in several documents together, or proposals in them. Each is an ordinary history entry or proposal,
 * called a part, whose id is `partId(id, index)`.
 */
export interface ChangesetRecord {
  id: string;
  /** The lock under which it is written, undone and decided. */
  claim: RetryKey;
  /** In the order of writing, under the ids that they had then. */
  documents: string[];
  /** Those that it only read, or left as they were. Its id can be undone from them too. */
  unchanged?: string[];
  /** `open` is being written, or was cut off. `abandoned` is never finished or redone, and is to be taken back. */
  status: "open" | "done" | "abandoned";
  /** Once it is done: the indexes of the parts that changed something. */
  written?: number[];
  /** For an undo or redo: the changeset that made the edit. */
  root?: string;
  /** While it is open: what is needed to plan the same parts again. */
  kept?: unknown;
  /** Its parts are proposals. */
  proposes?: true;
  /** For a proposal: the changeset that was begun to accept it, and the decision, which its parts then get. */
  accepting?: string;
  decision?: Decision;
}

export function partId(changesetId: string, index: number): string {
  return `${changesetId}.${index}`;
}

export function isPart(id: string): boolean {
  return id.includes(".");
}

/** A batch's or proposal's id as callers know it. A part's index would tell how many other documents there are. */
export function publicId(id: string): string {
  return id.split(".", 1)[0] ?? id;
}
