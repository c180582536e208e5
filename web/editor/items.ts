// The items of an Editor.js list. They are not blocks, so each gesture has its own form here.
import { getAt, isObject, type Json } from "../../src/document/json.js";
import { newBlockId } from "../../src/document/model.js";
import type { Draft } from "../../src/plan/draft.js";
import { command } from "./commands.js";
import { appendText, type Caret, caretAt, cutTail, type Place, pathOf, textAt } from "./place.js";

export function isItem({ field }: Place): boolean {
  return field.startsWith("items.");
}

/** An item as the list commands name it: its holders' indexes, and its own. */
export function indexesOf(place: Place): [number[], number] {
  const indexes = pathOf(place).filter((key) => typeof key === "number");
  return [indexes.slice(0, -1), indexes.at(-1) ?? 0];
}

function itemsUnder(draft: Draft, id: string, holders: number[]): Json[] {
  const items = getAt(draft.block(id).data, ["items", ...holders.flatMap((index) => [index, "items"])]);
  return Array.isArray(items) ? items : [];
}

function placeAt(draft: Draft, id: string, holders: number[], index: number): Place {
  const item = itemsUnder(draft, id, holders)[index];
  const key = isObject(item) ? (item.content === undefined ? ".text" : ".content") : "";
  return { id, field: `items.${[...holders, index].join(".items.")}${key}` };
}

function move(draft: Draft, caret: Caret, holders: number[], index: number): Caret {
  command(draft, "list.moveItem", { id: caret.id, from: indexesOf(caret).flat(), to: [...holders, index] });
  return { ...caret, ...placeAt(draft, caret.id, holders, index) };
}

/** Removes an item. Those under it take its place. */
function remove(draft: Draft, place: Place): void {
  const [holders, index] = indexesOf(place);
  const { id } = place;
  for (let left = itemsUnder(draft, id, [...holders, index]).length; left > 0; left--) {
    command(draft, "list.moveItem", { id, from: [...holders, index, left - 1], to: [...holders, index + 1] });
  }
  command(draft, "list.deleteItems", { id, at: [...holders, index] });
}

export function enterItem(draft: Draft, caret: Caret): Caret {
  if (textAt(draft, caret).length === 0) return outdentItem(draft, caret);
  const [holders, index] = indexesOf(caret);
  const { id } = caret;
  const nests = caret.end > 0 && itemsUnder(draft, id, [...holders, index]).length > 0;
  const [under, at] = nests ? [[...holders, index], 0] : [holders, caret.end > 0 ? index + 1 : index];
  const tail = caret.end > 0 ? cutTail(draft, caret) : [];
  command(draft, "list.insertItems", { id, at: [...under, at], items: [""] });
  appendText(draft, placeAt(draft, id, under, at), tail);
  return caretAt(placeAt(draft, id, under, caret.end > 0 ? at : at + 1));
}

export function joinItem(draft: Draft, to: Place, from: Place): Caret {
  const seam = appendText(draft, to, textAt(draft, from));
  remove(draft, from);
  return seam;
}

export function indentItem(draft: Draft, caret: Caret): Caret {
  const [holders, index] = indexesOf(caret);
  const under = [...holders, index - 1];
  return index === 0 ? caret : move(draft, caret, under, itemsUnder(draft, caret.id, under).length);
}

/** Moves an item a level up. At the top it becomes a paragraph, which parts the list in two. */
export function outdentItem(draft: Draft, caret: Caret): Caret {
  const [holders, index] = indexesOf(caret);
  if (holders.length > 0) return move(draft, caret, holders.slice(0, -1), (holders.at(-1) ?? 0) + 1);
  const [{ id }, text] = [caret, textAt(draft, caret)];
  remove(draft, caret);
  const [list, items] = [draft.block(id), itemsUnder(draft, id, [])];
  const position = index === 0 ? { before: id } : { after: id };
  const paragraph = { id: command(draft, "block.insert", { type: "paragraph", position }), field: "text" };
  if (items.length === 0) command(draft, "block.delete", { id });
  else if (index > 0 && index < items.length) {
    const data = { ...list.data, items: items.slice(index) };
    draft.add(
      { id: newBlockId(draft), type: list.type, parent: list.parent, data, tunes: list.tunes, meta: {} },
      paragraph.id,
    );
    command(draft, "list.deleteItems", { id, at: index, count: items.length - index });
  }
  appendText(draft, paragraph, text);
  return { ...caret, ...paragraph };
}

export function shiftItem(draft: Draft, caret: Caret, step: 1 | -1): Caret {
  const [holders, index] = indexesOf(caret);
  return itemsUnder(draft, caret.id, holders)[index + step] === undefined
    ? caret
    : move(draft, caret, holders, index + step);
}
