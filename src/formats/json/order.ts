import type { Changes } from "../../document/changes.js";
import type { Reader } from "../../document/model.js";
import { type BlockIndex, type Entry, newEntry } from "./block-index.js";

/**
 * The order in which a save stores the blocks of `next`. Those that stay keep their order, which need not be depth
 * first. A new or moved block goes, with its children, before its next sibling, or else after all of its parent.
 */
export function storedOrder({ entries, byId }: BlockIndex, next: Reader, changes: Changes): Entry[] {
  const moved = new Set(changes.blocks.filter((change) => change.moved).map(({ id }) => id));
  const staying = new Set<Entry>();
  const [before, after] = [new Map<Entry, Entry[]>(), new Map<Entry | undefined, Entry[]>()];

  const gather = (id: string, into: Entry[]): void => {
    into.push(byId.get(id) ?? newEntry(id));
    for (const child of next.children(id)) gather(child, into);
  };
  /** Places the children of `parent`, and returns the last stored block of its family that stays. */
  const place = (parent: Entry | undefined): Entry | undefined => {
    const parentId = parent?.id ?? null;
    let [last, previous, waiting]: [Entry | undefined, number, Entry[]] = [parent, -1, []];
    for (const id of next.children(parentId)) {
      const entry = byId.get(id);
      // Top-level blocks have no `content` to order them, so the file's order must be theirs.
      if (!entry || moved.has(id) || entry.parent !== parentId || (!parent && entry.start < previous)) {
        gather(id, waiting);
        continue;
      }
      staying.add(entry);
      previous = entry.start;
      if (waiting.length > 0) {
        before.set(entry, waiting);
        waiting = [];
      }
      const end = place(entry) ?? entry;
      if (!last || end.start > last.start) last = end;
    }
    if (waiting.length > 0) after.set(last, [...(after.get(last) ?? []), ...waiting]);
    return last;
  };
  place(undefined);

  const order = after.get(undefined) ?? [];
  for (const entry of entries) {
    if (!staying.has(entry)) continue;
    for (const placed of before.get(entry) ?? []) order.push(placed);
    order.push(entry);
    for (const placed of after.get(entry) ?? []) order.push(placed);
  }
  return order;
}
