import type { BlockChange, Changes } from "../../document/changes.js";
import { compare } from "../../document/compare.js";
import type { Block, Reader } from "../../document/model.js";
import type { Draft } from "../draft.js";

/**
 * Edits the draft to match `version`, by the smallest edits. `original` supplies each block's stamps and `source`.
 * Database comments belong to their authors, so they stay as they are unless their row is restored or removed.
 */
export function restore(draft: Draft, version: Reader, original: Reader): void {
  const { blocks, page, spellings } = compare(draft.base, version);
  const returned = new Set<string | null>();
  const isLeftAlone = ({ before, after }: BlockChange): boolean =>
    (after ?? before)?.block.type === "database-comment" && (!!before || !returned.has(after?.block.parent ?? null));
  const neighbour = ({ id, parent }: Block, prev: string | null): string | null => {
    const stands = (sibling: string): boolean => draft.get(sibling)?.parent === parent;
    if (prev === null || stands(prev)) return prev;
    const siblings = version.children(parent);
    return siblings.slice(0, siblings.indexOf(id)).findLast(stands) ?? null;
  };

  const wanted = blocks.flatMap((change): BlockChange[] => {
    const { id, before, after } = change;
    if (isLeftAlone(change)) return [];
    if (!after) return [change];
    if (!before) returned.add(id);
    const record = original.get(id) ?? after.block;
    const block = before ? { ...after.block, meta: record.meta, source: record.source } : record;
    return [{ ...change, after: { ...after, block } }];
  });
  replayChanges(draft, { blocks: wanted, page, spellings }, neighbour);
}

/**
 * Gives each block its `after` state, without merging. The changes must be in the order of `compare`, which puts a
 * block's parent and left neighbour before it, and removals last. `neighbour` may choose another sibling to follow.
 */
export function replayChanges(
  draft: Draft,
  { blocks, page, spellings = [] }: Changes,
  neighbour = (_block: Block, prev: string | null): string | null => prev,
): void {
  for (const { id, after } of blocks) {
    if (!after) {
      if (draft.get(id)) draft.remove(id);
      continue;
    }
    const { block, place } = after;
    if (draft.get(id)) {
      if (place) draft.move(id, block.parent, neighbour(block, place.prev));
      draft.update(id, { type: block.type, data: block.data, tunes: block.tunes });
    } else draft.add(block, neighbour(block, place?.prev ?? null));
    draft.keepRecord(block);
  }
  for (const { id, after } of spellings) if (draft.get(id)) draft.spell(id, after);
  for (const { key, after } of page) draft.setPage(key, after);
}
