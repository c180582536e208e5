// Places in a document, in the model's terms. `view/projection.ts` maps them to and from positions in the view.
import * as Y from "yjs";
import type { Catalog } from "../../src/document/catalog.js";
import { getAt } from "../../src/document/json.js";
import type { Reader } from "../../src/document/model.js";
import {
  applyDelta,
  type Delta,
  isRich,
  lengthOf,
  plainText,
  type Rich,
  toRich,
} from "../../src/document/rich/text.js";
import type { Draft } from "../../src/plan/draft.js";
import { writeText } from "../../src/plan/text.js";
import type { RoomDocument } from "../../src/room/layout.js";
import { deleteNotes } from "./footnotes.js";

/**
 * A block's text by its dotted path, or with the field `WHOLE` the block itself. A field that starts with `+` is where a
 * paragraph appears once someone types: `+before`, `+after` or `+inside` the block, or `+2.0` in a table's cell.
 */
export interface Place {
  id: string;
  field: string;
}
export type Point = Place & { offset: number };
export type Stretch = Place & { start: number; end: number };

/** A selection's ends. With `ofCells` they lie in the corner cells of a selected rectangle. */
export interface Span {
  anchor: Point;
  head: Point;
  ofCells?: boolean;
}

/** All that a gesture needs to know of the selection. */
export interface Selected extends Span {
  /** In reading order: the id of each block that is selected whole, and the selected stretch of each other text. */
  parts: (string | Stretch)[];
  /** The rows and columns that it is in. `bottom` and `right` are past the last. */
  table?: { id: string; top: number; left: number; bottom: number; right: number };
}

export const TITLE: Place = { id: "", field: "title" };
export const WHOLE = "";

type Doc = Reader & { catalog: Catalog };

export function pointIn({ id, field }: Place, offset = 0): Point {
  return { id, field, offset };
}

export function spanOf(at: Point | Span): Span {
  return "head" in at ? at : { anchor: at, head: at };
}

export function isSamePlace(a: Place, b: Place): boolean {
  return a.id === b.id && a.field === b.field;
}

export function pathOf({ field }: Place): (string | number)[] {
  return field.split(".").map((key) => (/^\d+$/.test(key) ? Number(key) : key));
}

export function textAt(doc: Reader, place: Place): Rich {
  const value = isSamePlace(place, TITLE) ? doc.page().title : getAt(doc.get(place.id)?.data, pathOf(place));
  return isRich(value) ? value : toRich(typeof value === "string" ? value : "");
}

export function endOf(doc: Reader, place: Place): Point {
  return pointIn(place, lengthOf(textAt(doc, place)));
}

/** Whether a text takes no marks or embeds. */
export function isPlain(doc: Doc, place: Place): boolean {
  const block = doc.get(place.id);
  return block ? !!doc.catalog.of(block)?.plain?.includes(place.field) : isSamePlace(place, TITLE);
}

/** Whether a text is all that its block says, so that the block can be split and joined. */
export function isProse(doc: Doc, { id, field }: Place): boolean {
  const block = doc.get(id);
  return !!block && field === "text" && doc.catalog.of(block)?.convert === "text";
}

export function editText(draft: Draft, place: Place, delta: Delta): void {
  const rich = textAt(draft, place);
  if (place.id === TITLE.id) return void draft.setPage("title", plainText(applyDelta(rich, delta)) || undefined);
  const [block, path, kind] = [draft.block(place.id), pathOf(place), isPlain(draft, place) ? "plain" : "rich"] as const;
  const stored = getAt(block.data, path);
  // The check of an agent's HTML would refuse every tag that a person has typed only half of.
  if (block.type === "raw" && typeof stored === "string")
    draft.edit(block.id, { op: "text", path: ["data", ...path], delta });
  else if (kind === "rich" && !isRich(stored))
    draft.edit(block.id, { op: "set", path: ["data", ...path], value: applyDelta(rich, delta) });
  else writeText(draft, { block, field: { name: place.field, path, kind }, rich, spans: [] }, delta);
}

/** Puts `rich` in the place of the text from a point to the offset `end`, and returns the point after it. */
export function replaceText(draft: Draft, point: Point, rich: Rich, end = point.offset): Point {
  const { offset } = point;
  const delta: Delta = [...(end > offset ? [{ delete: end - offset }] : []), ...rich.map((insert) => ({ insert }))];
  // A superscript that is typed over a marker becomes that marker.
  if (end > offset && !rich.some(({ marks }) => marks?.sup))
    deleteNotes(draft, point.id, textAt(draft, point), offset, end);
  if (delta.length > 0) editText(draft, point, offset > 0 ? [{ retain: offset }, ...delta] : delta);
  return pointIn(point, offset + lengthOf(rich));
}

/** A point that holds on to a character, where its text is shared, so that it stays put as others edit. */
export type Pinned = Point & { pin?: unknown };

/** Whether a text is a ProseMirror node's inline content, which may be several Yjs texts with elements between them. */
function isInline(room: RoomDocument, { id, field }: Place): boolean {
  return !!room.cursors && field in room.chars(id);
}

/** By default it follows the character before it, so that two people typing at one spot do not interleave. */
export function pin(room: RoomDocument, point: Point, side: -1 | 0 = -1): Pinned {
  const text = room.sharedText(point.id, pathOf(point));
  const position = isInline(room, point)
    ? room.cursors?.at(point.id, point.offset, side)
    : text &&
      Y.createRelativePositionFromTypeIndex(text, point.offset, point.offset === 0 && text.length > 0 ? 0 : side);
  return position ? { ...point, pin: Y.relativePositionToJSON(position) } : point;
}

export function unpin(room: RoomDocument, { pin: json, ...point }: Pinned): Point {
  if (json && isInline(room, point))
    return {
      ...point,
      offset: room.cursors?.offsetOf(point.id, Y.createRelativePositionFromJSON(json)) ?? point.offset,
    };
  const block = room.get(point.id);
  const found =
    !!json && Y.createAbsolutePositionFromRelativePosition(Y.createRelativePositionFromJSON(json), room.ydoc);
  if (!found || !block) return point;
  const holds = (field: string): boolean => room.sharedText(point.id, pathOf({ ...point, field })) === found.type;
  // An item or a cell gets another path when one is added before it.
  const field = holds(point.field) ? point.field : room.catalog.fields(block).find(({ name }) => holds(name))?.name;
  return field ? { id: point.id, field, offset: found.index } : point;
}
