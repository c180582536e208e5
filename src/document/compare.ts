import { type BlockChange, type Changes, placeFinder, type SpellingChange } from "./changes.js";
import { equal } from "./json.js";
import { PAGE_KEYS, type Reader, sameContent } from "./model.js";
import { outOfOrder } from "./out-of-order.js";

/**
 * The changes that turn `old` into `now`: blocks in the reading order of `now`, then the removed ones. A block for
 * which `unchanged` returns true is not read unless it has moved.
 */
export function compare(old: Reader, now: Reader, unchanged: (id: string) => boolean = (): boolean => false): Changes {
  const blocks: BlockChange[] = [];
  const spellings: SpellingChange[] = [];
  const [oldPlace, newPlace] = [placeFinder(old), placeFinder(now)];
  const seen = new Set<string>();

  const visit = (parent: string | null): void => {
    const children = now.children(parent);
    const oldChildren = old.children(parent);
    const moved = equal(children, oldChildren) ? undefined : movedAmong(oldChildren, children);
    for (const id of children) {
      seen.add(id);
      if (moved?.has(id) || !unchanged(id)) note(id, moved?.has(id) ?? false);
      if (now.children(id).length > 0) visit(id);
    }
  };
  const note = (id: string, moved: boolean): void => {
    const [before, after] = [old.get(id), now.get(id)];
    if (!after) return;
    if (!before) blocks.push({ id, before: null, after: { block: after, place: newPlace(after) } });
    else if (moved) {
      const [from, to] = [oldPlace(before), newPlace(after)];
      blocks.push({ id, before: { block: before, place: from }, after: { block: after, place: to }, moved });
    } else if (!sameContent(before, after)) blocks.push({ id, before: { block: before }, after: { block: after } });
    else if (before.spelling !== after.spelling) spellings.push({ id, before: before.spelling, after: after.spelling });
  };
  const findRemoved = (parent: string | null): void => {
    for (const id of old.children(parent)) {
      const block = seen.has(id) ? undefined : old.get(id);
      if (block) blocks.push({ id, before: { block, place: oldPlace(block) }, after: null });
      findRemoved(id);
    }
  };
  visit(null);
  findRemoved(null);

  const page = PAGE_KEYS.map((key) => ({ key, before: old.page()[key], after: now.page()[key] }));
  return {
    blocks,
    page: page.filter(({ before, after }) => !equal(before, after)),
    ...(spellings.length > 0 && { spellings }),
  };
}

/** The ids in `after` that count as moved: those not in `before`, and the fewest others that explain the new order. */
function movedAmong(before: readonly string[], after: readonly string[]): Set<string> {
  const oldIndex = new Map(before.map((id, index) => [id, index]));
  const stayed = after.filter((id) => oldIndex.has(id));
  const displaced = outOfOrder(stayed.map((id) => oldIndex.get(id) ?? 0));
  return new Set([...after.filter((id) => !oldIndex.has(id)), ...stayed.filter((_, index) => displaced.has(index))]);
}
