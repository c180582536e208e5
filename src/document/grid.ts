import { isObject, type Json, type JsonObject } from "./json.js";

export type Cell = JsonObject & { blocks: string[] };

/** Cells that are merged into the one at their top left. Index 0 of each pair is the row, index 1 the column. */
export interface Merge {
  start: [number, number];
  size: [number, number];
}

export function rowsOf(content: Json | undefined): JsonObject[][] {
  return (Array.isArray(content) ? content : []).map((row) =>
    (Array.isArray(row) ? row : []).map((cell) => (isObject(cell) ? cell : {})),
  );
}

/**
 * The column index of each stored cell. If a row and a column are added concurrently, that row is one cell short. So
 * cells are placed by their `id`, which names the column, when all have one, and otherwise by position.
 */
export function columnsOf(rows: JsonObject[][]): number[][] {
  const named = rows.every(
    (row) => row.every(({ id }) => typeof id === "string") && new Set(row.map(({ id }) => id)).size === row.length,
  );
  const order: unknown[] = [];
  for (const row of named ? rows.toSorted((a, b) => b.length - a.length) : []) {
    row.forEach(({ id }, at) => {
      if (order[at] !== id && !order.includes(id)) order.splice(order.indexOf(row[at - 1]?.id) + 1, 0, id);
    });
  }
  // Trust the ids as column ids only if the rows share them. Otherwise each id names a single cell.
  const shared =
    named &&
    order.length <= 2 * rows.reduce((most, row) => Math.max(most, row.length), 0) &&
    rows.every((row) => row.length === 0 || row.some(({ id }) => rows[0]?.some((cell) => cell.id === id)));
  const columns = new Map(order.map((id, at) => [id, at]));
  return rows.map((row) => row.map(({ id }, at) => (shared ? (columns.get(id) ?? at) : at)));
}

export function covers({ start, size }: Merge, row: number, col: number): boolean {
  return row >= start[0] && row < start[0] + size[0] && col >= start[1] && col < start[1] + size[1];
}

/** The merged areas that `rowspan` and `colspan` declare, clipped to the grid. Of two that overlap, the first wins. */
export function mergesOf(cells: JsonObject[][]): Merge[] {
  const merges: Merge[] = [];
  const span = (value: Json | undefined, room: number): number =>
    Math.min(Math.max(Math.trunc(Number(value)) || 1, 1), room);
  cells.forEach((line, row) => {
    line.forEach(({ rowspan, colspan }, col) => {
      const merge: Merge = {
        start: [row, col],
        size: [span(rowspan, cells.length - row), span(colspan, line.length - col)],
      };
      if (merge.size[0] * merge.size[1] > 1 && !merges.some((other) => overlap(other, merge))) merges.push(merge);
    });
  });
  return merges;
}

export function overlap(a: Merge, b: Merge): boolean {
  return ([0, 1] as const).every(
    (axis) => a.start[axis] < b.start[axis] + b.size[axis] && b.start[axis] < a.start[axis] + a.size[axis],
  );
}

/** A copy of `cell` with `rowspan`, `colspan` and `mergedInto` set to agree with `merges`. */
export function withSpans<T extends JsonObject>(cell: T, merges: Merge[], row: number, col: number): T {
  const merge = merges.find((candidate) => covers(candidate, row, col));
  const leads = merge?.start[0] === row && merge.start[1] === col;
  const span = (axis: 0 | 1): number | undefined => (leads && merge.size[axis] > 1 ? merge.size[axis] : undefined);
  return { ...cell, rowspan: span(0), colspan: span(1), mergedInto: merge && !leads ? merge.start : undefined };
}
