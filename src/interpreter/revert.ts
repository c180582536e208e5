import { type BlockChange, type BlockState, type Changes, type Place, placeFinder } from "../document/changes.js";
import type { BlockChars } from "../document/chars.js";
import { CoscribeError } from "../document/errors.js";
import { equal, type JsonObject, keysOf, own } from "../document/json.js";
import { mergeBlock } from "../document/merge/block.js";
import { ancestors, type Block, sameContent } from "../document/model.js";
import type { Draft } from "./draft.js";
import { faultsOf } from "./integrity.js";

/** A batch to take back. `chars` gives today's character identities, where the changes carry comparable ones. */
export interface Revertible {
  changes: Changes;
  chars?(id: string): BlockChars;
}

/**
 * Takes back a batch by a three-way merge of its before, its after and the document now. A rollback would
 * erase whatever others did since; this leaves all of that, or throws `CONFLICT`.
 */
export function revert(draft: Draft, { changes, chars }: Revertible, since = "that batch"): void {
  const conflicts = new Map<string, string>();
  const nowOf = (block: Block): BlockState => ({ block, chars: chars?.(block.id) });
  const untouched = ({ id, after }: BlockChange): boolean => {
    const block = draft.base.get(id);
    return !!block && !!after && sameContent(block, after.block) && (!chars || equal(chars(id), after.chars));
  };
  const failOnConflicts = (): void => {
    if (conflicts.size > 0) throw conflict(conflicts, since);
  };

  checkStructure(draft, changes, untouched, conflicts);
  failOnConflicts();

  const placed = changes.blocks.flatMap(({ before, after }) =>
    before?.place && (!after || draft.get(before.block.id))
      ? [{ ...before, place: before.place, removed: !after }]
      : [],
  );
  // Parents before children and left before right, so that each finds its old neighbour in place.
  for (const { block, place, removed } of placed.sort(
    (a, b) => a.place.depth - b.place.depth || a.place.index - b.place.index,
  )) {
    const holders = block.parent === null ? [] : [block.parent, ...ancestors(draft, block.parent).map(({ id }) => id)];
    if (block.parent !== null && !draft.get(block.parent)) conflicts.set(block.id, "has lost its parent");
    else if (holders.includes(block.id)) conflicts.set(block.id, "now holds its old parent");
    else if (!removed) draft.move(block.id, block.parent, oldNeighbour(draft, block, place));
    else {
      draft.add(block, oldNeighbour(draft, block, place));
      draft.keepRecord(block);
    }
  }

  for (const change of changes.blocks) {
    const { id, before, after } = change;
    const block = draft.get(id);
    if (!before || !after || !block) continue;
    const { edits, clash } = mergeBlock(draft.catalog, { from: after, to: before, now: nowOf(block) });
    if (clash) conflicts.set(id, "was rewritten in the same place");
    for (const edit of edits) draft.edit(id, edit);
    if (untouched(change)) draft.keepRecord({ ...before.block, meta: revertedMeta(before.block, after.block, block) });
  }
  failOnConflicts();

  for (const { id, before } of changes.blocks.toReversed()) if (!before && draft.get(id)) draft.remove(id);
  checkIntegrity(draft, changes, untouched, conflicts);
  failOnConflicts();
  for (const { key, before, after } of changes.page) if (equal(draft.page()[key], after)) draft.setPage(key, before);
}

/** The stamps and unknown keys from before a batch, except those that others have set since. */
function revertedMeta(before: Block, after: Block, now: Block): JsonObject {
  const keys = keysOf({ ...before.meta, ...after.meta, ...now.meta });
  const holder = (key: string): Block => (equal(own(now.meta, key), own(after.meta, key)) ? before : now);
  return Object.fromEntries(keys.map((key) => [key, own(holder(key).meta, key)]));
}

/** Each merge is right for its own block, yet others may have built on what goes: a row on an option, a cell on a row. */
function checkIntegrity(
  draft: Draft,
  { blocks }: Changes,
  untouched: (change: BlockChange) => boolean,
  conflicts: Map<string, string>,
): void {
  const holders = blocks.flatMap(({ id, before, after }) => [id, before?.block.parent, after?.block.parent]);
  // A table that nobody has changed goes back to just what it was, whatever that was.
  const exact = new Set(
    blocks.filter((change) => change.before?.block.type === "table" && untouched(change)).map(({ id }) => id),
  );
  for (const id of new Set(holders)) {
    const faults = id && !exact.has(id) ? faultsOf(draft, id) : [];
    const old = new Set(id && faults.length > 0 ? faultsOf(draft.base, id) : []);
    const fault = faults.find((found) => !old.has(found));
    if (id && fault) conflicts.set(id, `has changed, and would be left with ${fault}`);
  }
}

function checkStructure(
  draft: Draft,
  changes: Changes,
  untouched: (change: BlockChange) => boolean,
  conflicts: Map<string, string>,
): void {
  const placeOf = placeFinder(draft.base);
  const ours = new Set(changes.blocks.filter((change) => change.after?.place).map((change) => change.id));
  const movedAgain = (block: Block, { block: { parent }, place }: BlockState): boolean => {
    if (block.parent !== parent || !place) return block.parent !== parent;
    const now = placeOf(block);
    if (now.prev === place.prev || now.next === place.next) return false;
    // Others may add and remove neighbours. Only having passed one shows that this block moved.
    const side = (id: string | null): number => {
      const neighbour = id === null ? undefined : draft.get(id);
      return neighbour?.parent === parent ? placeOf(neighbour).index - now.index : 0;
    };
    return side(place.prev) > 0 || side(place.next) < 0;
  };
  for (const change of changes.blocks) {
    const { id, before, after } = change;
    const block = draft.get(id);
    if (!block) continue;
    if (!after) conflicts.set(id, "exists again");
    else if (after.place && movedAgain(block, after)) conflicts.set(id, "was moved again");
    else if (!before && !untouched(change)) conflicts.set(id, "was changed");
    else if (!before && draft.children(id).some((child) => !ours.has(child))) conflicts.set(id, "was given children");
  }
}

/** The sibling that a block should follow to be where it was. */
function oldNeighbour(draft: Draft, { id, parent }: Block, { prev, next, index }: Place): string | null {
  if (prev === null || draft.get(prev)?.parent === parent) return prev;
  const follower = next === null ? undefined : draft.get(next);
  if (follower?.parent === parent) return draft.previous(follower);
  const siblings = draft.children(parent).filter((sibling) => sibling !== id);
  return siblings[(next === null ? siblings.length : Math.min(index, siblings.length)) - 1] ?? null;
}

export function conflict(conflicts: Map<string, string>, since: string): CoscribeError {
  const reasons = [...conflicts].slice(0, 5).map(([id, reason]) => `block "${id}" ${reason}`);
  return new CoscribeError("CONFLICT", `Nothing was changed, because since ${since} ${reasons.join(", ")}.`, {
    hint: "Read those blocks and edit them directly.",
    details: { blockIds: [...conflicts.keys()].slice(0, 50) },
  });
}
