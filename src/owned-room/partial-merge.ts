import type { Catalog } from "../document/catalog.js";
import { type BlockChange, type Changes, changedIds } from "../document/changes.js";
import { compare } from "../document/compare.js";
import { keptWords, wordsOf } from "../document/merge/moved-words.js";
import { isUnmade, POSITION } from "../document/merge/report.js";
import { withoutMoves } from "../document/merge/without-moves.js";
import type { Reader } from "../document/model.js";
import { evidenceOf } from "../history/evidence.js";
import { Draft } from "../plan/draft.js";
import { type MergeOptions, mergeChanges, setApart } from "../plan/merge/merge.js";
import { miscountedBlocks } from "./word-counts.js";

/** One side with as much of the other's changes as fits. */
interface PartialMerge {
  draft: Draft;
  /** The blocks with a part that was not made. Null stands for the page. */
  clashes: Set<string | null>;
  /** The changes of which nothing was made. */
  leftOut: Set<BlockChange>;
}

/**
 * Applies every part of `changes` that does not conflict. A block that the merge would break, or in which it would lose
 * or double a word, is left unchanged.
 */
export function mergeWhatFits(
  doc: Reader,
  catalog: Catalog,
  changes: Changes,
  since: Changes,
  options: MergeOptions = {},
): PartialMerge {
  const evidence = evidenceOf(() => [since]);
  for (const leftOut = new Set<string>(); ; ) {
    const draft = new Draft(doc, catalog);
    const { parts, broken } = mergeChanges(draft, changes, "apply", evidence, { ...options, leftOut });
    // A move that could not be made, as of a deleted block, loses no content, so it is not a conflict.
    const unmade = parts.filter((part) => isUnmade(part) && part.field !== POSITION);
    const clashes = new Set(unmade.map(({ blockId }) => blockId));
    const isNew = (id: string): boolean => !leftOut.has(id);
    const wrong = broken.some(isNew) ? broken : miscountedBlocks(draft, changes, since, clashes);
    if (wrong.length === 0) return { draft, clashes, leftOut: new Set(setApart(changes, { leftOut })[1]) };
    // The words are still wrong without the blocks that hold them, so nothing is merged.
    if (!wrong.some(isNew))
      return {
        draft: new Draft(doc, catalog),
        clashes: new Set(changes.blocks.map(({ id }) => id)),
        leftOut: new Set(changes.blocks),
      };
    for (const id of wrong) leftOut.add(id);
  }
}

/**
 * Completes `theirs`, the merge of the file into the room. It adds the file's edits of the blocks that were left out, as
 * far as they fit once they move no words, and the new blocks that found no place. Otherwise accepting the room's edits
 * would take away all that the file wrote there. Each draft that it returns lies over the one before.
 */
export function mergeLeftOut(
  { draft, clashes, leftOut }: PartialMerge,
  base: Reader,
  file: Reader,
  outside: Changes,
  edits: Changes,
): Draft[] {
  const isUnplaced = ({ id, before }: BlockChange): boolean => !before && clashes.has(id) && !draft.get(id);
  const missing = outside.blocks.filter((change) => leftOut.has(change) || isUnplaced(change));
  if (missing.length === 0) return [];
  const touched = changedIds([edits, draft.finish().changes]);
  const since = compare(base, draft, (id) => !touched.has(id));
  const merge = (doc: Reader, blocks: BlockChange[]): Draft =>
    mergeWhatFits(doc, draft.catalog, { blocks, page: [] }, since, { removesMoved: true }).draft;
  // New blocks are merged apart, or a "the" that one shares with a deleted phrase would pass for a move once more.
  // A new cell comes with the change to its table.
  const isNew = ({ before, after }: BlockChange): boolean =>
    !before && base.get(after?.block.parent ?? "")?.type !== "table";
  const unmoved = withoutMoves(draft.catalog, outside, missing);
  const edited = merge(
    draft,
    unmoved.filter((change) => !isNew(change)),
  );
  const completed = merge(edited, placedIn(edited, file, unmoved.filter(isNew)));
  // If such a word was moved after all, and its new block could not be added, it is now in neither.
  const ids = [...changedIds([since, outside])];
  const wordsIn = (doc: Reader): string[] => ids.flatMap((id) => wordsOf(draft.catalog, doc.get(id)));
  const [kept, found] = [keptWords(draft.catalog, outside), new Set(wordsIn(completed))];
  return wordsIn(draft).some((word) => kept.has(word) && !found.has(word)) ? [] : [edited, completed];
}

/** Makes each new block follow the nearest of its earlier siblings in `file` that `doc` has too, or is about to get. */
function placedIn(doc: Reader, file: Reader, additions: BlockChange[]): BlockChange[] {
  const added = new Set(additions.map(({ id }) => id));
  return additions.map((change) => {
    const { after } = change;
    if (!after?.place) return change;
    const { parent } = after.block;
    const siblings = file.children(parent);
    const stands = (id: string): boolean => added.has(id) || doc.get(id)?.parent === parent;
    let at = after.place.index - 1;
    while (at >= 0 && !stands(siblings[at] as string)) at--;
    return { ...change, after: { ...after, place: { ...after.place, prev: siblings[at] ?? null } } };
  });
}
