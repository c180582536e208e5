import type { BlockChange } from "../../document/changes.js";
import { compare } from "../../document/compare.js";
import type { Block, Reader } from "../../document/model.js";
import type { Draft } from "../draft.js";

/**
 * Edits the draft to match `version`, by the smallest edits. `original` supplies each block's stamps and `source`.
 * Database comments belong to their authors, so they stay as they are unless their row is restored or removed.
 */
export function restore(draft: Draft, version: Reader, original: Reader): void {
  const { blocks, page } = compare(draft.base, version);
  const returned = new Set<string | null>();
  const isLeftAlone = ({ before, after }: BlockChange): boolean =>
    (after ?? before)?.block.type === "database-comment" && (!!before || !returned.has(after?.block.parent ?? null));
  const neighbour = ({ id, parent }: Block, prev: string | null): string | null => {
    const stands = (sibling: string): boolean => draft.get(sibling)?.parent === parent;
    if (prev === null || stands(prev)) return prev;
    const siblings = version.children(parent);
    return siblings.slice(0, siblings.indexOf(id)).findLast(stands) ?? null;
  };

  // They come in reading order, so each block's parent and left neighbour are in place before it. Removals come last.
  for (const change of blocks) {
    const { id, before, after } = change;
    if (isLeftAlone(change)) continue;
    if (!after) {
      if (draft.get(id)) draft.remove(id);
      continue;
    }
    const { block, place } = after;
    const record = original.get(id) ?? block;
    if (before) {
      if (place) draft.move(id, block.parent, neighbour(block, place.prev));
      draft.update(id, { type: block.type, data: block.data, tunes: block.tunes });
    } else {
      draft.add(record, neighbour(block, place?.prev ?? null));
      returned.add(id);
    }
    draft.keepRecord(record);
  }
  for (const { key, after } of page) draft.setPage(key, after);
}
