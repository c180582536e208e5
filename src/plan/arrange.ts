import { ancestors, type Block, parentOf } from "../document/model.js";
import { continues } from "../prosemirror/lists.js";
import { cellOf, enclosingCell } from "../read/cells.js";
import type { Draft } from "./draft.js";
import { setListDepth } from "./insert.js";
import { cellOfSpot, checkFits, editCell, joinCell, refusal, type Spot } from "./place.js";

/** Moves a block with its children. It enforces the placement rules, and keeps table cells and columns consistent. */
export function moveBlock(draft: Draft, block: Block, spot: Spot): void {
  const holders = spot.parent === null ? [] : [spot.parent, ...ancestors(draft, spot.parent).map(({ id }) => id)];
  if (holders.includes(block.id)) throw refusal("OWN_SUBTREE", `Block "${block.id}" cannot move into itself.`);
  if (enclosingCell(draft, block.id) !== cellOfSpot(draft, spot)) {
    throw refusal(
      "TABLE_CELL_BOUNDARY",
      "A block cannot move into, out of or between table cells. Insert a new one there.",
    );
  }
  const from = parentOf(draft, block);
  if (spot.parent !== block.parent) {
    if (from?.type === "database")
      throw refusal("SELF_PLACED_PARENT", "A row leaves its database with database.moveRowTo.");
    checkFits(draft, block.type, spot);
    leaveCell(draft, block, []);
  }
  if (spot.after === block.id) return;
  relocate(draft, block, spot);
  joinCell(draft, block.id, spot);
  if (from?.type === "column" && draft.children(from.id).length === 0) deleteBlock(draft, draft.block(from.id));
  else if (block.type === "column" && from) unwrapLoneColumn(draft, from.id);
}

/** Deletes a block. Its children take its place, unless its type has `deletesChildren`. */
export function deleteBlock(draft: Draft, block: Block): { removedIds: string[]; liftedIds: string[] } {
  const liftedIds = draft.catalog.of(block)?.deletesChildren ? [] : liftChildren(draft, block);
  leaveCell(draft, draft.block(block.id), []);
  const removedIds = draft.remove(block.id);
  if (block.type !== "column" || block.parent === null) return { removedIds, liftedIds };
  const unwrapped = unwrapLoneColumn(draft, block.parent);
  return { removedIds: [...removedIds, ...unwrapped.removedIds], liftedIds: unwrapped.liftedIds };
}

/**
 * `deleteBlock`, after which the rest of a numbered list counts on. It would start again from 1 where lifted children,
 * such as bullets, cut the list in two.
 */
export function deleteKeepingNumbers(draft: Draft, block: Block): ReturnType<typeof deleteBlock> {
  const next = block.type === "list" && block.data.style === "ordered" ? draft.next(block) : undefined;
  if (next?.type !== "list" || !continues(next, block)) return deleteBlock(draft, block);
  // The item may have got its `start` from an earlier deletion of this batch.
  const hasNewStart = block.data.start !== draft.base.get(block.id)?.data.start;
  if (!hasNewStart && draft.children(block.id).length === 0) return deleteBlock(draft, block);

  let number = numberOf(draft, block);
  const deleted = deleteBlock(draft, block);
  const inPlace = [...deleted.liftedIds, next.id].map((id) => draft.block(id));
  let previous: Block | undefined;
  for (const item of inPlace) {
    const isNumbered = item.type === "list" && item.data.style === "ordered";
    const restarts = previous ? !continues(item, previous) : hasNewStart;
    if (isNumbered && restarts && item.data.start === undefined && number !== 1)
      draft.update(item.id, { data: { ...item.data, start: number } });
    if (isNumbered) number = Number(item.data.start ?? number) + 1;
    previous = item;
  }
  return deleted;
}

/** The number that an item of a numbered list shows. */
function numberOf(draft: Draft, item: Block): number {
  const ids = draft.children(item.parent);
  const index = ids.indexOf(item.id);
  let [first, at] = [item, index];
  while (at > 0 && continues(first, draft.get(ids[at - 1] ?? ""))) first = draft.block(ids[--at] ?? "");
  return Number(first.data.start ?? 1) + index - at;
}

/** Moves a block's children out, to follow `beside`. */
export function liftChildren(draft: Draft, block: Block, beside = block): string[] {
  const ids = [...draft.children(block.id)];
  for (const id of ids.toReversed()) relocate(draft, draft.block(id), { parent: beside.parent, after: beside.id });
  leaveCell(draft, beside, [beside.id, ...ids]);
  return ids;
}

function relocate(draft: Draft, block: Block, { parent, after }: Spot): void {
  draft.move(block.id, parent, after);
  const nests = [block.parent, parent].some((id) => id !== null && draft.get(id)?.type === "list");
  if (nests && parent !== block.parent) setListDepth(draft, block.id);
}

/** Puts `successors` in a block's place in its table cell. */
function leaveCell(draft: Draft, block: Block, successors: string[]): void {
  const cell = cellOf(draft, block);
  if (!cell || block.parent === null) return;
  editCell(draft, block.parent, cell, (ids) => ids.flatMap((id) => (id === block.id ? successors : [id])));
}

/** If a column list has fewer than two columns left, replaces it with the remaining column's blocks. */
function unwrapLoneColumn(draft: Draft, listId: string): { removedIds: string[]; liftedIds: string[] } {
  const list = draft.block(listId);
  const [column, another] = draft.children(listId);
  if (another !== undefined) return { removedIds: [], liftedIds: [] };
  const liftedIds = column === undefined ? [] : liftChildren(draft, draft.block(column), list);
  return { removedIds: draft.remove(listId), liftedIds };
}
