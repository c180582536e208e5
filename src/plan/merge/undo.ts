import { type Changes, inverted } from "../../document/changes.js";
import { CoscribeError } from "../../document/errors.js";
import { isUnmade, type Part } from "../../document/merge/report.js";
import type { Evidence } from "../../document/merge/texts.js";
import { shorten } from "../../document/rich/text.js";
import type { Draft } from "../draft.js";
import { mergeChanges } from "./merge.js";

/** Changes that were made or planned earlier, with the evidence about what has been edited since. */
export interface EarlierChanges {
  changes: Changes;
  evidence: Evidence;
}

/** A part of a batch that an undo skipped, because others had removed or replaced it. */
export type Skipped = Pick<Part, "blockId" | "field" | "text">;

const LISTED = 50;
const TEXT_LENGTH = 200;

/**
 * Undoes a batch, or throws `CONFLICT`. Returns the parts that it skipped because others had removed or replaced them.
 */
export function takeBack(
  draft: Draft,
  { changes, evidence }: EarlierChanges,
): { skipped?: Skipped[]; moreSkipped?: number } {
  const { parts } = mergeChanges(draft, inverted(changes), "undo", evidence);
  refuse(
    parts.filter(({ outcome }) => outcome === "conflict"),
    "that batch",
  );
  const gone = parts.filter(({ outcome }) => outcome === "overtaken" || outcome === "removed");
  const skipped = gone
    .slice(0, LISTED)
    .map(({ blockId, field, text }) => ({ blockId, field, text: shorten(text, TEXT_LENGTH) }));
  for (const { blockId, field, text } of skipped) {
    const message = `${JSON.stringify(text)} was not taken back, because someone else had removed or replaced it.`;
    draft.warn("PART_SKIPPED", message, { blockId: blockId ?? undefined, field });
  }
  return { ...(gone.length > 0 && { skipped }), ...(gone.length > LISTED && { moreSkipped: gone.length - LISTED }) };
}

/** Makes every part of changes that were planned earlier, or throws `CONFLICT`. */
export function applyProposed(draft: Draft, { changes, evidence }: EarlierChanges): void {
  refuse(mergeChanges(draft, changes, "apply", evidence).parts.filter(isUnmade), "it was proposed");
}

function refuse(parts: Part[], since: string): void {
  if (parts.length === 0) return;
  const first = new Map(parts.toReversed().map((part) => [part.blockId ?? part.field ?? "", part]));
  const named = [...new Set(parts.map(({ blockId, field }) => blockId ?? field ?? ""))];
  const reasons = named.slice(0, 5).map((name) => {
    const { blockId, reason = "was changed", text } = first.get(name) as Part;
    return `${blockId === null ? `the ${name}` : `block "${name}"`} ${reason}${text && ` (${JSON.stringify(shorten(text, 60))})`}`;
  });
  throw new CoscribeError("CONFLICT", `Nothing was changed, because since ${since} ${reasons.join(", ")}.`, {
    hint: "Read those blocks and edit them directly.",
    details: { blockIds: named.slice(0, LISTED) },
  });
}
