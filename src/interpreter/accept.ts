import type { BlockChange, Changes } from "../document/changes.js";
import { equal } from "../document/json.js";
import { mergeBlock } from "../document/merge/block.js";
import { deltaBetween } from "../document/merge/text.js";
import { type Block, sameContent } from "../document/model.js";
import { wordHunks } from "../document/rich/diff.js";
import { plainText, type Rich } from "../document/rich/text.js";
import { type Catalog, textOf } from "../document/types/catalog.js";
import type { Draft } from "./draft.js";
import { conflict, revert } from "./revert.js";

const SINCE = "it was proposed";

/**
 * Makes changes that were planned earlier, on the document as it is now. That is undoing their opposite, except that
 * an undo passes over what others have changed, and this must apply whole or answer `CONFLICT`.
 */
export function applyProposed(draft: Draft, { blocks, page }: Changes): void {
  const conflicts = new Map<string, string>();
  for (const change of blocks) {
    const problem = problemOf(draft, change);
    if (problem) conflicts.set(change.id, problem);
  }
  for (const { key, before, after } of page) {
    if (![before, after].some((value) => equal(value, draft.page()[key])))
      conflicts.set(key, "of the page was changed");
  }
  if (conflicts.size > 0) throw conflict(conflicts, SINCE);
  const opposite = <T extends { before?: unknown; after?: unknown }>(change: T): T => ({
    ...change,
    before: change.after,
    after: change.before,
  });
  revert(draft, { changes: { blocks: blocks.map(opposite), page: page.map(opposite) } }, SINCE);
}

function problemOf(draft: Draft, { id, before, after }: BlockChange): string | undefined {
  if (!before || !after) return undefined;
  const now = draft.get(id);
  if (!now) return "was deleted";
  if ([before, after].some(({ block }) => sameContent(block, now))) return undefined;
  const editsOn = (block: Block): number =>
    mergeBlock(draft.catalog, { from: before, to: after, now: { block } }).edits.length;
  const clashes = editsOn(now) < editsOn(before.block) || rewritesTheirs(draft.catalog, before.block, after.block, now);
  return clashes ? "was changed in the same place" : undefined;
}

/** Whether any text that the proposal edits has been edited by others in the same words. */
function rewritesTheirs(catalog: Catalog, before: Block, after: Block, now: Block): boolean {
  const texts = (block: Block): Map<string, Rich> =>
    new Map(catalog.fields(block).map((field) => [field.name, textOf(block, field)]));
  const [wanted, current] = [texts(after), texts(now)];
  const [kept, untouched] = [wanted, current].map((all) => new Set(Array.from(all.values(), plainText)));
  return [...texts(before)].some(([name, from]) => {
    const text = plainText(from);
    // Fields of a list change their names when items come and go, so a text is looked for among all of them.
    const shifted = plainText(wanted.get(name) ?? []) !== text && kept?.has(text);
    if (shifted || untouched?.has(text)) return false;
    const theirs = wordHunks(text, plainText(current.get(name) ?? []));
    let at = 0;
    return deltaBetween(from, wanted.get(name) ?? []).some((step) => {
      const start = at;
      at += "insert" in step ? 0 : "delete" in step ? step.delete : step.retain;
      if ("retain" in step && !step.marks) return false;
      const touches = "insert" in step ? 1 : 0;
      return theirs.some(({ aStart, aEnd }) => aStart < aEnd && aStart < at + touches && start - touches < aEnd);
    });
  });
}
