/**
 * What became of one part of a change.
 *
 * - `applied`: the merge made it.
 * - `done`: someone else had made it already.
 * - `removed`: it removes something that someone else had removed already.
 * - `overtaken`: someone else has removed or replaced what it changes, and their work stands.
 * - `conflict`: making it would damage someone else's work, and leaving it out would leave a mixture.
 */
export type Outcome = "applied" | "done" | "removed" | "overtaken" | "conflict";

/** One phrase, mark, value, block, item, row or column that a change touches. */
export interface Part {
  /** Null for a field of the page. */
  blockId: string | null;
  field?: string;
  outcome: Outcome;
  /** The words or the value that the part was to change. */
  text: string;
  /** Why it was not made, as the end of a sentence about the block. */
  reason?: string;
}

/** The `field` of a part that moves a block which has gone. */
export const POSITION = "position";

/** Records a part of the block or field in hand. */
export type Note = (outcome: Outcome, text: string, reason?: string) => void;

export function noteInto(parts: Part[], blockId: string | null, field?: string): Note {
  return (outcome, text, reason): void => void parts.push({ blockId, field, outcome, text, reason });
}

/** Whether the document lacks what the part would have made of it. */
export function isUnmade({ outcome }: Part): boolean {
  return outcome === "overtaken" || outcome === "conflict";
}
