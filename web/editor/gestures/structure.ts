// What keys and menus do to blocks. Each function changes a draft by the same commands as an agent's.
import { Sheet } from "../../../commands/table/sheet.js";
import { CoscribeError } from "../../../src/document/errors.js";
import { equal, type JsonObject } from "../../../src/document/json.js";
import { ancestors, type Block, parentOf } from "../../../src/document/model.js";
import { fromHtml } from "../../../src/document/rich/html-read.js";
import { isRich, type Rich, slice, toRich } from "../../../src/document/rich/text.js";
import { liftChildren } from "../../../src/plan/arrange.js";
import type { Draft } from "../../../src/plan/draft.js";
import { cellOf, enclosingCell } from "../../../src/read/cells.js";
import { FOOTNOTE_STAYS, hasMarker } from "../footnotes.js";
import {
  endOf,
  isProse,
  type Place,
  type Point,
  pointIn,
  replaceText,
  type Selected,
  TITLE,
  textAt,
  WHOLE,
} from "../place.js";
import { command } from "./commands.js";

/** Inserts a block with a text. The text is written apart, because it may hold marks that an agent could not write. */
export function addText(
  draft: Draft,
  where: object,
  text: Rich = [],
  type = "paragraph",
  data: JsonObject = {},
): Point {
  const start = pointIn({ id: command(draft, "block.insert", { type, data, ...where }), field: "text" });
  replaceText(draft, start, text);
  return start;
}

/** A new paragraph after a block. The title and an empty page have the empty id. */
export function addBelow(draft: Draft, id: string): Point {
  return addText(draft, { position: id === TITLE.id ? "start" : { after: id } });
}

/** The text of a Blok cell that has no blocks. */
export function looseText({ text }: JsonObject): Rich {
  return isRich(text) ? text : fromHtml(typeof text === "string" ? text : "");
}

/** The start of a cell's text, or of the nearest cell's. A cell that has no text yet gets one. */
export function enterCell(
  draft: Draft,
  id: string,
  wantedRow: number,
  wantedCol: number,
  sheet = new Sheet(draft, id),
): Point {
  const [row, col] = [Math.min(wantedRow, sheet.size(0) - 1), Math.min(wantedCol, sheet.size(1) - 1)];
  const cell = sheet.cells[row]?.[col] ?? { blocks: [] };
  if (sheet.isCovered(row, col)) return pointIn({ id, field: "text" });
  if (sheet.holdsText ? !cell.rich : cell.blocks.length === 0) {
    const text = looseText(cell);
    Object.assign(cell, sheet.fresh(), { text: undefined });
    sheet.save();
    replaceText(draft, pointIn({ id: cell.blocks[0] ?? "", field: "text" }), text);
  }
  return pointIn(
    sheet.holdsText ? { id, field: `content.${row}.${col}` } : { id: cell.blocks[0] ?? "", field: "text" },
  );
}

/** The same point in a text that exists: one in a `+` field gets its paragraph. */
export function realText(draft: Draft, point: Point): Point {
  const [{ id, field, offset }, where] = [point, point.field.slice(1)];
  if (field[0] !== "+") return point;
  const [row, col] = where.split(".").map(Number);
  if (col !== undefined) return pointIn(enterCell(draft, id, row ?? 0, col), offset);
  return addText(draft, where === "inside" ? { parentId: id || null } : { position: { [where]: id } });
}

/** The selected blocks, without those inside others. A selection that ends at the start of a text leaves that out. */
export function selectedIds(draft: Draft, { parts, table }: Selected, nested = false): string[] {
  const withItems = (id: string): string[] => [
    id,
    ...(draft.block(id).type === "list" ? draft.children(id).flatMap(withItems) : []),
  ];
  const ids = new Set(
    parts.flatMap((part, index) => {
      if (typeof part === "string") return withItems(part);
      return part.id === TITLE.id || (index > 0 && index === parts.length - 1 && part.end === 0) ? [] : part.id;
    }),
  );
  if (nested) return [...ids];
  // A selection that reaches into a table from outside takes all of it.
  const outer = new Set(
    [...ids].map((id) => (!table && ancestors(draft, id).find(({ type }) => type === "table")?.id) || id),
  );
  return [...outer].filter((id) => !ancestors(draft, id).some((holder) => outer.has(holder.id)));
}

/** Deletes blocks with all that they hold, and a column with its last block. */
export function deleteBlocks(draft: Draft, ids: readonly string[]): undefined {
  for (const id of ids) {
    const block = draft.get(id);
    if (!block) continue;
    if (!draft.catalog.of(block)?.deletesChildren) deleteBlocks(draft, [...draft.children(id)]);
    command(draft, "block.delete", { id });
    if (parentOf(draft, block)?.type === "column" && draft.children(block.parent).length === 0)
      deleteBlocks(draft, [block.parent ?? ""]);
  }
}

/** Deletes a block, and leaves its children in its place. */
function dissolve(draft: Draft, id: string): void {
  liftChildren(draft, draft.block(id));
  deleteBlocks(draft, [id]);
}

function hasCaption(draft: Draft, { id }: Place): boolean {
  return textAt(draft, { id, field: "caption" }).length > 0;
}

/** A join must not drop a quote's caption, or jump a table, a picture or the edge of a column. */
function canJoin(draft: Draft, to: Place, from: Place): boolean {
  if (to.id === from.id || !isProse(draft, to) || !isProse(draft, from) || hasCaption(draft, from)) return false;
  const [block, holders] = [draft.block(from.id), [draft.block(to.id), ...ancestors(draft, to.id)]];
  const passed = holders.findIndex(({ id }) => id === (draft.previous(block) ?? block.parent));
  const isClosed = (holder: Block): boolean =>
    !!draft.catalog.of(holder)?.deletesChildren && !draft.catalog.of(holder)?.convert;
  return (
    passed >= 0 &&
    !holders.slice(1, passed + 1).some(isClosed) &&
    enclosingCell(draft, to.id) === enclosingCell(draft, from.id)
  );
}

/** Makes two texts one if they can be, and returns the point between them. */
export function join(draft: Draft, to: Place, from: Place): Point | undefined {
  if (!canJoin(draft, to, from)) return undefined;
  const [seam, text] = [endOf(draft, to), textAt(draft, from)];
  // An empty line gives way, so that the text after it keeps its kind and its identity.
  const givesWay = seam.offset === 0 && text.length > 0 && !hasCaption(draft, to);
  if (!givesWay && hasMarker(draft, from.id, text)) {
    draft.warn("CORRECTED", `${FOOTNOTE_STAYS} The two were not joined.`);
    return undefined;
  }
  if (!givesWay) replaceText(draft, seam, text);
  dissolve(draft, givesWay ? to.id : from.id);
  return givesWay ? pointIn(from) : seam;
}

/** Deletes exactly what is selected, and returns where to type in its place. Cells are emptied, and stay. */
export function clear(draft: Draft, at: Selected): Point {
  const leadsCell = (block: Block, before = draft.get(draft.previous(block) ?? "")): boolean =>
    !!cellOf(draft, block) && !equal(cellOf(draft, block), before && cellOf(draft, before));
  const parts = at.parts.map((part) => {
    const text = typeof part === "string" && { id: part, field: "text" };
    return text && isProse(draft, text) && leadsCell(draft.block(text.id))
      ? { ...text, start: 0, end: endOf(draft, text).offset }
      : part;
  });
  const [texts, ids] = [
    parts.filter((part) => typeof part !== "string"),
    parts.filter((part) => typeof part === "string"),
  ];
  const [first, last] = [texts[0], texts.at(-1)];
  const fresh = !first && ids[0] ? addText(draft, { position: { before: ids[0] } }) : undefined;
  deleteBlocks(draft, ids);
  if (!first || !last) return fresh ?? realText(draft, at.head);
  const start = realText(draft, pointIn(first, first.start));
  for (const text of texts) {
    if (text.end > text.start)
      replaceText(draft, text === first ? start : realText(draft, pointIn(text, text.start)), [], text.end);
    const isBetween = text !== first && text !== last && isProse(draft, text) && !enclosingCell(draft, text.id);
    if (isBetween && !hasCaption(draft, text)) dissolve(draft, text.id);
  }
  return (first !== last && join(draft, start, last)) || start;
}

/** Backspace or Delete on a selection. Whole blocks leave no paragraph behind, unless the page would be empty. */
export function remove(draft: Draft, at: Selected): Point | undefined {
  if (at.head.field !== WHOLE) return clear(draft, at);
  deleteBlocks(draft, selectedIds(draft, at));
  return draft.children(null).length === 0 ? addBelow(draft, TITLE.id) : undefined;
}

export function convert(draft: Draft, id: string, type: string, data: JsonObject = {}): undefined {
  command(draft, "block.convert", { id, type, data });
  if (draft.catalog.of(draft.block(id))?.children === false) liftChildren(draft, draft.block(id));
}

/** Moves the text after a point to a new block, and returns that one's start. With `inside` it is the first child. */
export function split(draft: Draft, point: Point, inside = false): Point {
  const { id, type, data } = draft.block(point.id);
  const tail = slice(textAt(draft, point), point.offset);
  if (hasMarker(draft, id, tail))
    throw new CoscribeError("DATA_REJECTED", `${FOOTNOTE_STAYS} Split this one after its last marker.`);
  replaceText(draft, point, [], endOf(draft, point).offset);
  const where = inside ? { parentId: id, position: "start" } : { position: { after: id } };
  return type === "list" ? addText(draft, where, tail, type, { style: data.style }) : addText(draft, where, tail);
}

/** Enter. `isFolded` says whether a block's children are out of sight. */
export function enter(draft: Draft, at: Selected, isFolded: (id: string) => boolean): Point {
  const point = clear(draft, at);
  const block = draft.get(point.id);
  if (at.parts.length === 0 || at.head.field === WHOLE) return point;
  if (block?.type === "code" || block?.type === "raw") return replaceText(draft, point, toRich("\n"));
  if (!block || !isProse(draft, point)) return addBelow(draft, point.id);

  const { id, type, data } = block;
  const isEmpty = endOf(draft, point).offset === 0;
  const leaves = type === "list" ? parentOf(draft, block)?.type === "list" : !draft.next(block);
  if (isEmpty && leaves && canOutdent(draft, block)) return outdentBlock(draft, id) ?? point;
  if (isEmpty && type !== "paragraph") return convert(draft, id, "paragraph") ?? point;
  if (point.offset > 0 || isEmpty) {
    const holds = type === "toggle" || data.isToggleable === true || draft.children(id).length > 0;
    return split(draft, point, holds && !isFolded(id));
  }
  // The text keeps its block, and with it the identity that others' edits and undos refer to.
  const where = { position: { before: id } };
  if (type === "list") addText(draft, where, [], type, { style: data.style, start: data.start });
  else addText(draft, where);
  if (data.start) command(draft, "block.update", { id, data: { start: null } });
  return point;
}

/** Backspace at the start of a text, as far as it concerns that block alone. Returns whether it did anything. */
export function unwrap(draft: Draft, point: Point): boolean {
  const block = draft.get(point.id);
  const [parent, isEmpty] = [parentOf(draft, block), endOf(draft, point).offset === 0];
  if (!block) return false;
  if (point.field === "+inside" && block.type !== "tab") deleteBlocks(draft, [block.id]);
  else if (block.type === "code" && isEmpty) convert(draft, block.id, "paragraph");
  else if (!isProse(draft, point)) return false;
  else if (block.type === "list" && parent?.type === "list") outdentBlock(draft, block.id);
  else if (block.type !== "paragraph") convert(draft, block.id, "paragraph");
  else if (parent?.type === "callout" && draft.previous(block) === null) dissolve(draft, parent.id);
  else if (isEmpty && draft.previous(block) === null && (parent ? parent.type === "column" : draft.next(block)))
    dissolve(draft, block.id);
  else return false;
  return true;
}

function canOutdent(draft: Draft, block: Block): boolean {
  const parent = parentOf(draft, block);
  const isBox = parent?.type === "callout" || parent?.type === "admonition";
  return isBox ? draft.children(parent.id).length > 1 : !!parent && isProse(draft, { id: parent.id, field: "text" });
}

/** Moves a block up a level. What followed it still does: as its children, if it can have any. */
function outdentBlock(draft: Draft, id: string): undefined {
  const block = draft.block(id);
  if (!canOutdent(draft, block)) return;
  const siblings = [...draft.children(block.parent)];
  const adopts = block.type === "list";
  const later = siblings.slice(siblings.indexOf(id) + 1);
  command(draft, "block.move", { id, position: { after: block.parent } });
  for (const other of adopts ? later : later.toReversed())
    command(
      draft,
      "block.move",
      adopts ? { id: other, parentId: id, position: "end" } : { id: other, position: { after: id } },
    );
}

export function outdent(draft: Draft, at: Selected): undefined {
  for (const id of selectedIds(draft, at)) outdentBlock(draft, id);
}

export function indent(draft: Draft, at: Selected): undefined {
  const ids = new Set(selectedIds(draft, at));
  for (const id of ids) {
    const above = draft.get(draft.previous(draft.block(id)) ?? "");
    const type = above && !ids.has(above.id) ? draft.catalog.of(above) : undefined;
    const holds =
      type?.children !== false && (type?.convert === "text" || /^(callout|admonition)$/.test(type?.name ?? ""));
    if (above && holds && enclosingCell(draft, id) === enclosingCell(draft, above.id))
      command(draft, "block.move", { id, parentId: above.id, position: "end" });
  }
}

export function moveBlocks(draft: Draft, ids: string[], side: "before" | "after", other: string): undefined {
  if ([other, ...ancestors(draft, other).map(({ id }) => id)].some((id) => ids.includes(id))) return;
  for (const id of side === "after" ? ids.toReversed() : ids)
    command(draft, "block.move", { id, position: { [side]: other } });
}

/** Moves the selected blocks past their neighbour, or out of the block that holds them. */
export function shift(draft: Draft, at: Selected, side: "before" | "after"): undefined {
  const ids = at.table ? [at.table.id] : selectedIds(draft, at);
  const edge = draft.get(ids.at(side === "after" ? -1 : 0) ?? "");
  const other = edge && (side === "after" ? draft.next(edge)?.id : draft.previous(edge));
  const past = other ?? (edge && canOutdent(draft, edge) ? edge.parent : null);
  if (past) moveBlocks(draft, ids, side, past);
}
