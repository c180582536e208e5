import type { Catalog } from "../catalog.js";
import type { BlockChange, BlockState, Changes } from "../changes.js";
import { equal, type Json } from "../json.js";
import type { Block, Reader } from "../model.js";
import { lookOfItem } from "./lists.js";
import { pairUp } from "./pair.js";
import type { Evidence } from "./texts.js";

/**
 * Editor.js splits a list in two when the writer leaves it in the middle. If that has happened since `changes` were
 * made, this splits the list's change at the same item, so that each half applies to its own block. `torn` lists the
 * ids of lists whose change cannot be split that way.
 */
export function acrossSplitLists(
  doc: Reader,
  catalog: Catalog,
  changes: Changes,
  earlier: Evidence["earlier"],
): { changes: Changes; torn: string[] } {
  const torn: string[] = [];
  const own = new Set(changes.blocks.map(({ id }) => id));
  const divide = (change: BlockChange): BlockChange[] => {
    const { id, before, after } = change;
    const [old, wanted] = [itemsOf(before?.block), itemsOf(after?.block)];
    if (!before || !after || !old || !wanted || !catalog.of(before.block)) return [change];
    const now = itemsOf(doc.get(id)) ?? [];
    if (equal(old, now)) return [change];
    const atHome = pair(old, now);
    const lost = old.flatMap((_, index) => (atHome[index] === -1 ? [index] : []));
    for (const [otherId, then] of (lost.length > 0 && earlier()) || []) {
      const other = own.has(otherId) ? undefined : doc.get(otherId);
      const had = new Set(itemsOf(then ?? undefined)?.map(nameOf));
      const arrived = new Set(
        itemsOf(other)
          ?.map(nameOf)
          .filter((name) => name && !had.has(name)),
      );
      const carried = lost.filter((index) => arrived.has(nameOf(old[index] as Json)));
      const [cut] = carried;
      if (!other || cut === undefined) continue;
      const inWanted = pair(old, wanted, true);
      const wantedCut = cutIn(inWanted, cut, wanted.length);
      if (then || wantedCut === undefined || atHome.subarray(cut).some((at) => at >= 0)) {
        if (reshapes(old, wanted, inWanted, carried)) torn.push(id);
        continue;
      }
      const rest = (state: BlockState, items: Json[]): BlockState => ({
        block: { ...other, data: { ...state.block.data, items } },
      });
      own.add(otherId);
      return [
        { id, before: withItems(before, old.slice(0, cut)), after: withItems(after, wanted.slice(0, wantedCut)) },
        ...divide({ id: otherId, before: rest(before, old.slice(cut)), after: rest(after, wanted.slice(wantedCut)) }),
      ];
    }
    return [change];
  };
  return { changes: { ...changes, blocks: changes.blocks.flatMap(divide) }, torn };
}

function itemsOf(block: Block | undefined): Json[] | undefined {
  return Array.isArray(block?.data.items) ? block.data.items : undefined;
}

function withItems(state: BlockState, items: Json[]): BlockState {
  return { ...state, block: { ...state.block, data: { ...state.block.data, items }, source: undefined } };
}

function nameOf(item: Json): string {
  return lookOfItem(item).words.join(" ");
}

function pair(a: Json[], b: Json[], rewrites = false): Int32Array {
  return pairUp(a.map(lookOfItem), b.map(lookOfItem), () => rewrites).map;
}

/**
 * The index in the changed list that corresponds to `cut` in the old one. New items stay with the item before them.
 * Undefined if the change moves items across the cut.
 */
function cutIn(inWanted: Int32Array, cut: number, length: number): number | undefined {
  const later = inWanted.subarray(cut).reduce((least, at) => (at < 0 ? least : Math.min(least, at)), length);
  return inWanted.subarray(0, cut).every((at) => at < later) ? later : undefined;
}

/**
 * Whether the change removes, toggles or inserts after one of the `carried` items. Mere text edits do not count, since
 * the text merge follows words into other blocks.
 */
function reshapes(old: Json[], wanted: Json[], inWanted: Int32Array, carried: number[]): boolean {
  const paired = new Set(inWanted);
  return carried.some((index) => {
    const at = inWanted[index] as number;
    const [from, to] = [old[index], wanted[at]].map((item) => item !== undefined && lookOfItem(item).ticked);
    return at < 0 || from !== to || (at + 1 < wanted.length && !paired.has(at + 1));
  });
}
