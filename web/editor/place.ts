import * as Y from "yjs";
import type { Catalog } from "../../src/document/catalog.js";
import { getAt } from "../../src/document/json.js";
import type { Reader } from "../../src/document/model.js";
import { applyDelta, type Delta, isRich, plainText, type Rich, slice, toRich } from "../../src/document/rich/text.js";
import type { Draft } from "../../src/plan/draft.js";
import { writeText } from "../../src/plan/text.js";
import type { RoomDocument } from "../../src/room/layout.js";
import { str } from "./drawing/dom.js";

/** One text of the page: a block's field by its dotted path, or the title. */
export interface Place {
  id: string;
  field: string;
}

export interface Caret extends Place {
  start: number;
  end: number;
}

export const TITLE: Place = { id: "", field: "title" };

type Doc = Reader & { catalog: Catalog };

export function caretAt({ id, field }: Place, start = 0, end = start): Caret {
  return { id, field, start, end };
}

export function pathOf({ field }: Place): (string | number)[] {
  return field.split(".").map((key) => (/^\d+$/.test(key) ? Number(key) : key));
}

export function textAt(doc: Reader, place: Place): Rich {
  const value = place.id === TITLE.id ? doc.page().title : getAt(doc.get(place.id)?.data, pathOf(place));
  return isRich(value) ? value : toRich(str(value));
}

/** Whether a text takes no marks or embeds. */
export function isPlain(doc: Doc, place: Place): boolean {
  const block = doc.get(place.id);
  return !block || !!doc.catalog.of(block)?.plain?.includes(place.field);
}

export function editText(draft: Draft, place: Place, delta: Delta): void {
  const rich = textAt(draft, place);
  if (place.id === TITLE.id) {
    draft.setPage("title", plainText(applyDelta(rich, delta)) || undefined);
    return;
  }
  const [block, path, kind] = [draft.block(place.id), pathOf(place), isPlain(draft, place) ? "plain" : "rich"] as const;
  if (kind === "rich" && !isRich(getAt(block.data, path))) {
    draft.edit(block.id, { op: "set", path: ["data", ...path], value: applyDelta(rich, delta) });
  } else writeText(draft, { block, field: { name: place.field, path, kind }, rich, spans: [] }, delta);
}

/** Puts `rich` in the place of what a caret selects, and returns the caret after it. */
export function replaceText(draft: Draft, caret: Caret, rich: Rich): Caret {
  const { start, end } = caret;
  const delta: Delta = [...(end > start ? [{ delete: end - start }] : []), ...rich.map((insert) => ({ insert }))];
  if (delta.length > 0) editText(draft, caret, start > 0 ? [{ retain: start }, ...delta] : delta);
  return caretAt(caret, start + plainText(rich).length);
}

export function endOf(doc: Reader, place: Place): Caret {
  return caretAt(place, plainText(textAt(doc, place)).length);
}

/** A caret that holds on to characters, where its text is shared, so that it stays put as others edit. */
export interface Pinned extends Caret {
  pins?: unknown[];
}

export function pin(room: RoomDocument, caret: Caret): Pinned {
  const text = room.sharedText(caret.id, pathOf(caret));
  if (!text) return caret;
  // A caret follows the character before it, so two people typing at one spot do not interleave.
  const at = (index: number, assoc: number): unknown =>
    Y.relativePositionToJSON(
      Y.createRelativePositionFromTypeIndex(text, index, index === 0 && text.length > 0 ? 0 : assoc),
    );
  return { ...caret, pins: [at(caret.start, caret.end > caret.start ? 0 : -1), at(caret.end, -1)] };
}

export function unpin(room: RoomDocument, { pins, ...caret }: Pinned): Caret {
  const [start, end] = (pins ?? []).map((json) =>
    Y.createAbsolutePositionFromRelativePosition(Y.createRelativePositionFromJSON(json), room.ydoc),
  );
  const block = room.get(caret.id);
  if (!start || !end || !block) return caret;
  // An item or a cell gets another path when one is added before it.
  const field = [caret.field, ...room.catalog.fields(block).map(({ name }) => name)].find(
    (name) => room.sharedText(caret.id, pathOf({ id: caret.id, field: name })) === start.type,
  );
  return field ? { id: caret.id, field, start: start.index, end: Math.max(start.index, end.index) } : caret;
}

/** The start of the first text in a block or below it. */
export function firstCaret(doc: Doc, id: string): Caret | undefined {
  const block = doc.get(id);
  const [field] = block && doc.catalog.of(block) ? doc.catalog.fields(block) : [];
  const [child] = doc.children(id);
  return field && block?.type !== "tab"
    ? caretAt({ id, field: field.name })
    : child
      ? firstCaret(doc, child)
      : undefined;
}

/** Deletes a text from the caret on, and returns what followed the selection. */
export function cutTail(draft: Draft, caret: Caret): Rich {
  const tail = slice(textAt(draft, caret), caret.end);
  replaceText(draft, { ...caret, end: endOf(draft, caret).end }, []);
  return tail;
}

/** Adds to the end of a text, and returns the caret at the seam. */
export function appendText(draft: Draft, place: Place, rich: Rich): Caret {
  const seam = endOf(draft, place);
  replaceText(draft, seam, rich);
  return seam;
}
