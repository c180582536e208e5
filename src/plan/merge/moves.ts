import type { BlockChange, Changes } from "../../document/changes.js";
import { keptWords, wordsOf } from "../../document/merge/moved-words.js";
import type { Evidence } from "../../document/merge/texts.js";
import { type Block, parentOf, sameContent } from "../../document/model.js";
import { outOfOrder } from "../../document/out-of-order.js";
import { Draft } from "../draft.js";

/** Merges changes into a draft, and returns whether every part was applied. */
type Merge = (draft: Draft, changes: Changes, evidence: Evidence) => boolean;

/**
 * A change that splits, joins or moves text inserts that text as it was then, which would lose others' later edits to
 * it. This merges those edits into the change and returns the result, or `changes` itself if any does not fit.
 */
export function withTheirEdits(draft: Draft, changes: Changes, earlier: Evidence["earlier"], merge: Merge): Changes {
  const isEdited = ({ id, before }: BlockChange): boolean => {
    const now = draft.get(id);
    return !!before && !!now && !sameContent(now, before.block);
  };
  const moves = changes.blocks.some(isEdited) ? movingWords(draft, changes) : [];
  if (!moves.some(isEdited) || !moves.every((change) => isPlain(draft, change))) return changes;
  if (lostWordsToOthers(draft, moves, earlier)) return changes;

  const made = new Draft(draft, draft.catalog);
  for (const { id, before, after } of moves) {
    if (!after) made.remove(id);
    else if (before) made.update(id, contentOf(after.block));
    else made.add(after.block, null);
  }
  const theirs = moves.flatMap(({ id, before }): BlockChange[] => {
    const [from, to] = [before?.block, draft.get(id)];
    return from && to && !sameContent(from, to) ? [{ id, before: { block: from }, after: { block: to } }] : [];
  });
  const merged = new Draft(made, draft.catalog);
  const then = new Map(moves.map(({ id, before }) => [id, before?.block ?? null]));
  if (!merge(merged, { blocks: theirs, page: [] }, { earlier: () => then })) return changes;
  const isEmptied = ({ id, after }: BlockChange): boolean =>
    wordsOf(draft.catalog, after?.block).length > 0 && wordsOf(draft.catalog, merged.get(id)).length === 0;
  if (moves.some(isEmptied)) return changes;

  const rebased = (change: BlockChange): BlockChange => {
    const { id, before, after } = change;
    if (!then.has(id)) return change;
    const from = before && { block: { ...before.block, ...contentOf(draft.block(id)) }, place: before.place };
    const to = after && { ...after, block: { ...after.block, ...contentOf(merged.block(id)) }, chars: undefined };
    return { ...change, before: from, after: to };
  };
  return { ...changes, blocks: changes.blocks.map(rebased) };
}

function contentOf({ type, data, tunes }: Block): Pick<Block, "type" | "data" | "tunes"> {
  return { type, data, tunes };
}

/** The changes that move words from one block to another, or reorder the words within one. */
function movingWords({ catalog }: Draft, changes: Changes): BlockChange[] {
  const kept = keptWords(catalog, changes);
  const handed = new Map<string, number>();
  for (const ids of kept.values())
    for (const id of ids[0] === ids[1] ? [] : ids) handed.set(id, (handed.get(id) ?? 0) + 1);
  const reorders = ({ before, after }: BlockChange): boolean => {
    if (!before || !after || catalog.fields(before.block).length !== 1) return false;
    const places = new Map(wordsOf(catalog, before.block).map((word, index) => [word, index]));
    const order = wordsOf(catalog, after.block).flatMap((word) => (kept.has(word) ? (places.get(word) ?? []) : []));
    return outOfOrder(order).size > 1;
  };
  // A single word removed from one edited block and added to another is more often a coincidence than a move.
  const moves = changes.blocks.some(({ id, before, after }) => (handed.get(id) ?? 0) > (before && after ? 1 : 0));
  return changes.blocks.filter((change) => (moves && handed.has(change.id)) || reorders(change));
}

/**
 * Whether `withTheirEdits` can replay this change: the block exists now exactly if it did then, is not a table or in
 * one, has no children if it is removed, and has its parent if it is added.
 */
function isPlain(draft: Draft, { id, before, after }: BlockChange): boolean {
  const [now, block] = [draft.get(id), (before ?? after)?.block as Block];
  if (!!now !== !!before || block.type === "table" || parentOf(draft, block)?.type === "table") return false;
  return now ? !!after || draft.children(id).length === 0 : block.parent === null || !!draft.get(block.parent);
}

/** Whether others may have moved words of these blocks into another block, which a replay would take for a deletion. */
function lostWordsToOthers(draft: Draft, moves: BlockChange[], earlier: Evidence["earlier"]): boolean {
  const words = (block: Block | undefined): string[] => wordsOf(draft.catalog, block);
  const lost = new Set(moves.flatMap(({ before }) => words(before?.block)));
  for (const word of moves.flatMap(({ id }) => words(draft.get(id)))) lost.delete(word);
  const changed = lost.size === 0 ? new Map() : earlier();
  const own = new Set(moves.map(({ id }) => id));
  return (
    !changed || [...changed.keys()].some((id) => !own.has(id) && words(draft.get(id)).some((word) => lost.has(word)))
  );
}
