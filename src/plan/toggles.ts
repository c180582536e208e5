import { type Catalog, textOf } from "../document/catalog.js";
import type { Block, Reader } from "../document/model.js";
import { splitWords } from "../document/rich/split.js";
import { plainText } from "../document/rich/text.js";
import { moveBlock } from "./arrange.js";
import type { Draft } from "./draft.js";
import { refusal, type Spot } from "./place.js";

// A toggle of the Editor.js plugin holds the blocks that follow it, and stores only their number, as `items`. A toggle
// among them counts as one, with all that it holds.

/** How many blocks before an edit are searched for a toggle, so that an edit does not read the whole document. */
const REACH = 500;

function countOf(catalog: Catalog, block: Block | undefined): number | undefined {
  if (!block || catalog.rules.nests || !/toggle/i.test(block.type) || catalog.of(block)) return undefined;
  const { items } = block.data;
  return typeof items === "number" && Number.isInteger(items) && items >= 0 ? items : undefined;
}

/** The ids of all that a toggle holds, going by the stored numbers. */
function heldIn(doc: Reader, catalog: Catalog, id: string): string[] {
  const ids = doc.children(null);
  const start = ids.indexOf(id);
  let end = start;
  for (let left = 1; left > 0 && end < ids.length; end++) left += (countOf(catalog, doc.get(ids[end] ?? "")) ?? 0) - 1;
  return ids.slice(start + 1, end);
}

/**
 * The ids that a toggle holds after the draft's edits: up to the last of its old blocks that still follow it. `spare`
 * are the blocks that were put right after those, and `lost` counts the old ones that were deleted from its end.
 */
function heldNow(draft: Draft, id: string): { held: string[]; spare: string[]; lost: number } {
  const old = draft.base.get(id) ? heldIn(draft.base, draft.catalog, id) : [];
  const members = new Set(old);
  const ids = draft.children(null);
  const start = ids.indexOf(id) + 1;
  let [end, last] = [start, start];
  for (let next = ids[end]; next !== undefined && (members.has(next) || draft.placed.has(next)); next = ids[++end])
    if (members.has(next)) last = end + 1;
  const lost = old.length - 1 - old.findLastIndex((member) => draft.get(member));
  return { held: ids.slice(start, last), spare: ids.slice(last, end), lost };
}

/** The blocks that belong to a plugin's toggle. None for any other block. */
export function heldBy(draft: Draft, block: Block): string[] {
  return countOf(draft.catalog, block) === undefined ? [] : heldNow(draft, block.id).held;
}

/** How many of the `fresh` blocks after a block reach to the last one that is mostly made of words taken out of it. */
function splitOff(draft: Draft, id: string | undefined, fresh: string[]): number {
  const wordsOf = (block: Block | undefined): string[] => {
    const texts = block ? draft.catalog.fields(block).map((field) => plainText(textOf(block, field))) : [];
    return splitWords(texts.join(" ").toLowerCase()).filter((word) => /[\p{L}\p{N}]/u.test(word));
  };
  if (id === undefined || fresh.length === 0) return 0;
  const taken = new Map<string, number>();
  for (const word of wordsOf(draft.base.get(id))) taken.set(word, (taken.get(word) ?? 0) + 1);
  for (const word of wordsOf(draft.get(id))) taken.set(word, (taken.get(word) ?? 0) - 1);
  const isPart = (other: string): boolean => {
    const words = wordsOf(draft.get(other));
    return words.filter((word) => (taken.get(word) ?? 0) > 0).length * 2 > words.length;
  };
  return fresh.findLastIndex(isPart) + 1;
}

/** The toggles at or before the blocks that the draft has added, moved or removed, from last to first. */
function togglesNearEdits(draft: Draft): Block[] {
  const near = new Set<string>();
  for (const ids of [draft.base.children(null), draft.children(null)]) {
    let left = 0;
    for (const id of ids.toReversed()) {
      if (draft.placed.has(id)) left = REACH + 1;
      if (left-- > 0) near.add(id);
    }
  }
  const blocks = draft.children(null).flatMap((id) => (near.has(id) ? (draft.get(id) ?? []) : []));
  return blocks.filter((block) => countOf(draft.catalog, block) !== undefined).reverse();
}

/**
 * Corrects the numbers of the toggles whose blocks the draft has added, moved or removed. A block put after a toggle's
 * last is outside it, unless it replaces that one or is split off it. A draft that `replays` recorded changes, as an undo does, brings
 * their numbers along, so there a number changes only if it cannot be right.
 */
export function recountToggles(draft: Draft, replays: boolean): void {
  if (draft.rules.nests || draft.placed.size === 0) return;
  for (const { id, data } of togglesNearEdits(draft)) {
    const stored = countOf(draft.catalog, draft.base.get(id));
    if (stored === undefined || stored !== data.items) continue;
    const { held, spare, lost } = heldNow(draft, id);
    const direct = (ids: string[]): number => {
      let [count, inner] = [0, 0];
      for (const member of ids) {
        if (inner > 0) inner--;
        else count++;
        inner += countOf(draft.catalog, draft.get(member)) ?? 0;
      }
      return count;
    };
    const [least, most] = [direct(held), direct([...held, ...spare])];
    const added = spare.findIndex((other) => draft.base.get(other));
    const fresh = added < 0 ? spare : spare.slice(0, added);
    const count = replays
      ? Math.min(Math.max(stored, least), most)
      : direct([
          ...held,
          ...fresh.slice(0, Math.max(lost, splitOff(draft, heldIn(draft.base, draft.catalog, id).at(-1), fresh))),
        ]);
    if (count !== stored) draft.edit(id, { op: "set", path: ["data", "items"], value: count });
  }
}

/** Moves a block. A plugin's toggle takes its blocks along, and after another toggle means after all that it holds. */
export function moveWithHeld(draft: Draft, block: Block, spot: Spot): void {
  const isToggle = (id: string | null): id is string => countOf(draft.catalog, draft.get(id ?? "")) !== undefined;
  if (countOf(draft.catalog, block) === undefined) {
    moveBlock(draft, block, spot);
    return;
  }
  const { held } = heldNow(draft, block.id);
  if (held.includes(spot.after ?? "") && spot.after !== held.at(-1))
    throw refusal("OWN_SUBTREE", `Block "${block.id}" cannot move into itself.`);
  if (spot.after === block.id || spot.after === held.at(-1)) return;
  const passed = isToggle(spot.after) ? heldNow(draft, spot.after).held : [];
  let after = passed.includes(block.id) ? spot.after : (passed.at(-1) ?? spot.after);
  for (const id of [block.id, ...held]) {
    moveBlock(draft, draft.block(id), { ...spot, after });
    after = id;
  }
}
