import { Sheet } from "../../commands/table/sheet.js";
import { ancestors, type Reader } from "../../src/document/model.js";
import { fromHtml } from "../../src/document/rich/html-read.js";
import { isRich } from "../../src/document/rich/text.js";
import type { Draft } from "../../src/plan/draft.js";
import { shownCell } from "../../src/read/cells.js";
import { command } from "./commands.js";
import { str } from "./drawing/dom.js";
import { type Caret, caretAt, endOf, firstCaret, type Place, pathOf, replaceText } from "./place.js";

export interface CellPlace {
  id: string;
  row: number;
  col: number;
}

/** The table cell that a text is in, in either dialect. */
export function cellAt(doc: Reader, place: Place): CellPlace | undefined {
  const block = doc.get(place.id);
  const [key, row, col] = pathOf(place);
  if (block?.type === "table" && key === "content") return { id: block.id, row: Number(row), col: Number(col) };
  for (const holder of block ? [block, ...ancestors(doc, block.id)] : []) {
    const cell = shownCell(doc, holder);
    if (cell && holder.parent) return { id: holder.parent, ...cell };
  }
  return undefined;
}

/** The caret in a cell, or in the nearest one. A Blok cell without blocks gets a paragraph for the text it has. */
export function enterCell(draft: Draft, { id, row: wantedRow, col: wantedCol }: CellPlace): Caret | undefined {
  const sheet = new Sheet(draft, id);
  const [row, col] = [Math.min(wantedRow, sheet.size(0) - 1), Math.min(wantedCol, sheet.size(1) - 1)];
  if (sheet.holdsText) return endOf(draft, { id, field: `content.${row}.${col}` });
  const cell = sheet.cells[row]?.[col];
  if (!cell || sheet.isCovered(row, col)) return undefined;
  if (cell.blocks.length === 0) {
    const text = isRich(cell.text) ? cell.text : fromHtml(str(cell.text));
    Object.assign(cell, sheet.fresh(), { text: undefined });
    sheet.save();
    replaceText(draft, caretAt({ id: cell.blocks[0] ?? "", field: "text" }), text);
  }
  const first = firstCaret(draft, cell.blocks[0] ?? "");
  return first && endOf(draft, first);
}

/** Tab's way through a table, which adds a row at its end. */
export function nextCell(draft: Draft, { id, row, col }: CellPlace, step: 1 | -1): Caret | undefined {
  const sheet = new Sheet(draft, id);
  const [height, width] = [sheet.size(0), sheet.size(1)];
  for (let at = row * width + col + step; at >= 0; at += step) {
    const cell = { id, row: Math.floor(at / width), col: at % width };
    if (cell.row === height) command(draft, "table.insertRows", { id, at: height });
    if (!sheet.isCovered(cell.row, cell.col)) return enterCell(draft, cell);
  }
  return undefined;
}
