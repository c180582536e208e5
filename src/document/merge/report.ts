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
  /** Why the part was not applied, worded to follow the block's name: "was rewritten in the same place". */
  reason?: string;
}

/** The `field` of a part that moves a block which no longer exists. */
export const POSITION = "position";

/** Records the outcome of one part. `noteInto` binds it to a block and field. */
export type Note = (outcome: Outcome, text: string, reason?: string) => void;

export function noteInto(parts: Part[], blockId: string | null, field?: string): Note {
  return (outcome, text, reason): void => void parts.push({ blockId, field, outcome, text, reason });
}

/** Whether the part's effect is missing from the merged document. */
export function isUnmade({ outcome }: Part): boolean {
  return outcome === "overtaken" || outcome === "conflict";
}
