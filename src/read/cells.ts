import { columnsOf, rowsOf } from "../document/grid.js";
import { isObject, type JsonObject } from "../document/json.js";
import { ancestors, type Block, parentOf, type Reader } from "../document/model.js";

export interface CellAddress {
  row: number;
  col: number;
}

// Block data is immutable, so each table's index can be cached by its `data` object.
const indexes = new WeakMap<JsonObject, Map<unknown, CellAddress>>();

/** The cell that lists a block, when its parent is a Blok table. */
export function cellOf(doc: Reader, block: Block): CellAddress | undefined {
  const table = parentOf(doc, block);
  if (table?.type !== "table") return undefined;
  let index = indexes.get(table.data);
  if (!index) {
    index = new Map();
    for (const [row, cells] of (Array.isArray(table.data.content) ? table.data.content : []).entries()) {
      for (const [col, cell] of (Array.isArray(cells) ? cells : []).entries()) {
        for (const id of isObject(cell) && Array.isArray(cell.blocks) ? cell.blocks : []) index.set(id, { row, col });
      }
    }
    indexes.set(table.data, index);
  }
  return index.get(block.id);
}

/** The `cellName` of the cell that a block is in, at any depth. Undefined outside tables. */
export function enclosingCell(doc: Reader, id: string): string | undefined {
  const block = doc.get(id);
  for (const holder of block ? [block, ...ancestors(doc, id)] : []) {
    const cell = cellOf(doc, holder);
    if (cell) return cellName(holder.parent, cell);
  }
  return undefined;
}

const columns = new WeakMap<JsonObject, number[][]>();

/**
 * `cellOf` with the column as displayed, which differs from the stored index in a row that lacks a cell (`columnsOf`).
 */
export function shownCell(doc: Reader, block: Block): CellAddress | undefined {
  const [cell, table] = [cellOf(doc, block), parentOf(doc, block)];
  if (!cell || !table) return undefined;
  if (!columns.has(table.data)) columns.set(table.data, columnsOf(rowsOf(table.data.content)));
  return { row: cell.row, col: columns.get(table.data)?.[cell.row]?.[cell.col] ?? cell.col };
}

export function cellName(tableId: string | null, { row, col }: CellAddress): string {
  return `${row}:${col}:${tableId}`;
}
