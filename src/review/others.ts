import type { BlockChange, Changes, PageChange } from "../document/changes.js";
import { compare } from "../document/compare.js";
import { equal } from "../document/json.js";
import { type Block, PAGE_KEYS, sameContent } from "../document/model.js";
import type { LoggedEntry } from "../state/state.js";
import type { FeedSnapshot } from "./feed-snapshots.js";

/**
 * The changes from `then` to `now`, less the caller's own. `own` holds the caller's batches in between, oldest first.
 * `touched` tells whether anyone else is known to have written a block.
 */
export function byOthers(
  then: FeedSnapshot,
  now: FeedSnapshot,
  own: LoggedEntry[],
  touched: (id: string) => boolean,
): Changes {
  const all = new Map(differences(then, now).map((change) => [change.id, change]));
  const steps = new Map<string, BlockChange[]>();
  const reordered = new Set<string | null | undefined>();
  for (const step of own.flatMap(({ changes }) => changes?.blocks ?? [])) {
    steps.set(step.id, [...(steps.get(step.id) ?? []), step]);
    if (step.moved) reordered.add(step.after?.block.parent);
  }
  const blocks = [...new Set([...all.keys(), ...steps.keys()])].flatMap((id): BlockChange[] => {
    // A block that is as it was may have had the caller's edit taken back, or may not have received it yet.
    if (!all.has(id) && !touched(id)) return [];
    const [found, after] = [all.get(id), now.get(id)];
    const before = lastKnown(then.get(id), steps.get(id) ?? []);
    // Of two neighbours that change places, a comparison cannot tell which one was moved.
    const moved = found?.moved === true && !reordered.has(after?.parent);
    if (!moved && same(before, after)) return [];
    const from = before ? { block: before, place: found?.before?.place } : null;
    return [{ id, before: from, after: after ? { block: after, place: found?.after?.place } : null, moved }];
  });
  const page = PAGE_KEYS.flatMap((key): PageChange[] => {
    const set = own.flatMap(({ changes }) => changes?.page.filter((change) => change.key === key) ?? []).at(-1);
    const [before, after] = [set ? set.after : then.page()[key], now.page()[key]];
    return equal(before, after) ? [] : [{ key, before, after }];
  });
  return { blocks, page };
}

function differences(then: FeedSnapshot, now: FeedSnapshot): (Partial<BlockChange> & { id: string })[] {
  const edited = now.editedSince(then)?.filter((id) => !same(then.get(id), now.get(id)));
  return edited?.map((id) => ({ id })) ?? compare(then, now, (id) => then.get(id) === now.get(id)).blocks;
}

/** The block after as many of the caller's steps as follow from what the caller knew. */
function lastKnown(block: Block | undefined, steps: BlockChange[]): Block | undefined {
  let known = block;
  for (const { before, after } of steps) {
    if (!same(known, before?.block) && !same(known, after?.block)) break;
    known = after?.block;
  }
  return known;
}

export function same(a: Block | undefined, b: Block | undefined): boolean {
  return a && b ? a.parent === b.parent && sameContent(a, b) : a === b;
}
