import { equal, type JsonObject } from "../../src/document/json.js";
import { ancestors, type Block, parentOf } from "../../src/document/model.js";
import { type Rich, toRich } from "../../src/document/rich/text.js";
import type { Draft } from "../../src/plan/draft.js";
import { cellOf } from "../../src/read/cells.js";
import { cellAt } from "./cells.js";
import { command } from "./commands.js";
import { enterItem, indentItem, isItem, joinItem, outdentItem, shiftItem } from "./items.js";
import { appendText, type Caret, cutTail, firstCaret, type Place, replaceText, TITLE, textAt } from "./place.js";

/** Whether a text is all that its block says, so that the block can be split and joined. */
export function isProse(draft: Pick<Draft, "get" | "catalog">, { id, field }: Place): boolean {
  const block = draft.get(id);
  return !!block && field === "text" && draft.catalog.of(block)?.convert === "text";
}

/** Inserts a block with a text. The text is written apart, because it may hold marks that an agent could not write. */
export function addText(
  draft: Draft,
  where: object,
  text: Rich = [],
  type = "paragraph",
  data: JsonObject = {},
): Caret {
  return appendText(draft, { id: command(draft, "block.insert", { type, data, ...where }), field: "text" }, text);
}

/** A new paragraph after a block, or after the table that it is in. */
export function addBelow(draft: Draft, place: Place): Caret {
  if (place.id === TITLE.id) return addText(draft, { position: "start" });
  return addText(draft, { position: { after: cellAt(draft, place)?.id ?? place.id } });
}

/** Enter. `open` says whether the block's children are in sight. */
export function split(draft: Draft, caret: Caret, open: boolean): Caret | undefined {
  const block = draft.get(caret.id);
  if (!block) return addBelow(draft, caret);
  if (isItem(caret)) return enterItem(draft, caret);
  if (/^(code|table|raw)$/.test(block.type)) return replaceText(draft, caret, toRich("\n"));
  if (!isProse(draft, caret)) return addBelow(draft, caret);

  const { id, type, data } = block;
  const empty = textAt(draft, caret).length === 0;
  const leaves = empty && (type === "list" || !draft.next(block)) && canOutdent(draft, block);
  if (leaves && (type !== "list" || parentOf(draft, block)?.type === "list")) return outdent(draft, caret);
  if (empty && type !== "paragraph") return convert(draft, id, "paragraph");
  const sibling: [string, JsonObject] =
    type === "list" ? ["list", { style: data.style ?? "unordered" }] : ["paragraph", {}];
  if (caret.end === 0 && !empty) {
    // The text keeps its block, and with it the identity that others' edits and undos refer to.
    addText(draft, { position: { before: id } }, [], ...sibling);
    return caret;
  }
  const inside = open && (type === "toggle" || data.isToggleable === true || draft.children(id).length > 0);
  const where = inside ? { parentId: id, position: "start" } : { position: { after: id } };
  return addText(draft, where, cutTail(draft, caret), ...sibling);
}

export function convert(draft: Draft, id: string, type: string, data: JsonObject = {}): Caret | undefined {
  command(draft, "block.convert", { id, type, data });
  return firstCaret(draft, id);
}

/** Moves the text of `from` to the end of `to`, if the two can be one block. */
export function join(draft: Draft, to: Place, from: Place): Caret | undefined {
  if (isItem(from)) return isItem(to) && to.id === from.id ? joinItem(draft, to, from) : undefined;
  if (!isProse(draft, from) || !(isProse(draft, to) || isItem(to))) return undefined;
  // A join would drop the caption of an Editor.js quote, or jump a table, a picture or the edge of a column.
  const block = draft.block(from.id);
  const before = draft.previous(block) ?? block.parent;
  const holders = [draft.block(to.id), ...ancestors(draft, to.id)];
  const passed = holders.slice(1, holders.findIndex((holder) => holder.id === before) + 1);
  const adjoins =
    holders.some((holder) => holder.id === before) &&
    !passed.some((holder) => draft.catalog.of(holder)?.deletesChildren);
  const sameCell = equal(cellAt(draft, to), cellAt(draft, from));
  if (!adjoins || !sameCell || textAt(draft, { ...from, field: "caption" }).length > 0) return undefined;
  const seam = appendText(draft, to, textAt(draft, from));
  command(draft, "block.delete", { id: from.id });
  return seam;
}

/** Backspace at the start of a text. `previous` is the text before it on the page. */
export function backspace(draft: Draft, caret: Caret, previous: Place | undefined): Caret | undefined {
  const block = draft.get(caret.id);
  if (!block) return undefined;
  if (isItem(caret)) return (previous && join(draft, previous, caret)) ?? outdentItem(draft, caret);
  const emptyCode = block.type === "code" && textAt(draft, caret).length === 0;
  if (emptyCode || (isProse(draft, caret) && block.type !== "paragraph")) return convert(draft, block.id, "paragraph");
  if (!isProse(draft, caret)) return undefined;
  const parent = parentOf(draft, block);
  if (parent?.type === "callout" && draft.previous(block) === null) return convert(draft, parent.id, "paragraph");
  return previous && join(draft, previous, caret);
}

function canOutdent(draft: Draft, block: Block): boolean {
  const parent = parentOf(draft, block);
  const only = parent?.type === "callout" && draft.children(parent.id).length === 1;
  return !!parent && !only && !draft.catalog.of(parent)?.deletesChildren;
}

export function indent(draft: Draft, caret: Caret): Caret {
  if (isItem(caret)) return indentItem(draft, caret);
  const block = draft.block(caret.id);
  const above = draft.get(draft.previous(block) ?? "");
  if (above && draft.rules.nests && (above.type === "callout" || isProse(draft, { id: above.id, field: "text" }))) {
    command(draft, "block.move", { id: block.id, parentId: above.id, position: "end" });
  }
  return caret;
}

export function outdent(draft: Draft, caret: Caret): Caret {
  if (isItem(caret)) return outdentItem(draft, caret);
  const block = draft.block(caret.id);
  if (canOutdent(draft, block)) command(draft, "block.move", { id: block.id, position: { after: block.parent } });
  return caret;
}

/** Moves a run of siblings past their neighbour. */
export function shiftBlocks(draft: Draft, ids: string[], step: 1 | -1): undefined {
  const edge = draft.block((step > 0 ? ids.at(-1) : ids[0]) ?? "");
  const other = step > 0 ? draft.next(edge) : draft.get(draft.previous(edge) ?? "");
  if (!other || !equal(cellOf(draft, other), cellOf(draft, edge))) return;
  const position = step > 0 ? { after: other.id } : { before: other.id };
  for (const id of step > 0 ? ids.toReversed() : ids) command(draft, "block.move", { id, position });
}

export function shift(draft: Draft, caret: Caret, step: 1 | -1): Caret {
  return isItem(caret) ? shiftItem(draft, caret, step) : (shiftBlocks(draft, [caret.id], step) ?? caret);
}

/** Deletes blocks with all that is shown inside them. */
export function deleteBlocks(draft: Draft, ids: readonly string[]): undefined {
  for (const id of ids) {
    const block = draft.get(id);
    if (block && !draft.catalog.of(block)?.deletesChildren) deleteBlocks(draft, [...draft.children(id)]);
    if (block) command(draft, "block.delete", { id });
  }
}
