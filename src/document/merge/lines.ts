import { canonical, type Json, type Path } from "../json.js";
import { type Look, type Pairing, pairUp } from "./pair.js";

/** 0 for rows, 1 for columns. */
export type Axis = 0 | 1;

export interface Cell {
  path: Path;
  value: Json;
  /** The cell's plain text, or in Blok the ids of its blocks. */
  says: string;
  words: string[];
}

/** A table's cells by row and column, with the ids of its rows and columns where it has them. */
export interface Grid {
  cells: (Cell | undefined)[][];
  size: [number, number];
  ids: [string[] | undefined, string[] | undefined];
}

export function other(axis: Axis): Axis {
  return axis === 0 ? 1 : 0;
}

export function cellAt({ cells }: Grid, axis: Axis, line: number, across: number): Cell | undefined {
  return axis === 0 ? cells[line]?.[across] : cells[across]?.[line];
}

export function lineOf(grid: Grid, axis: Axis, line: number): (Cell | undefined)[] {
  return Array.from({ length: grid.size[other(axis)] }, (_, across) => cellAt(grid, axis, line, across));
}

/**
 * Pairs the rows and the columns of two grids. Rows are compared on the paired columns and columns on the paired rows,
 * so the two pairings are refined in turn. A line that keeps no word is an edit of the one in its place, and not another,
 * if `isEdit` accepts how many filled cells the two have.
 */
export function pairLines(
  a: Grid,
  b: Grid,
  wary = false,
  isEdit = (was: number, _is: number): boolean => was <= 1,
): [Pairing, Pairing] {
  const pair = (axis: Axis, across?: Pairing): Pairing => {
    const known = [...(across?.map ?? []).entries()].filter(([, to]) => to >= 0);
    const looks = (grid: Grid, side: 0 | 1): Look[] =>
      Array.from({ length: grid.size[axis] }, (_, index): Look => {
        const tagged = known.length > 0;
        const cells = tagged ? known.map((pair) => cellAt(grid, axis, index, pair[side])) : lineOf(grid, axis, index);
        return {
          id: grid.ids[axis]?.[index],
          keys: [canonical(cells.map((cell) => cell?.value)), canonical(cells.map((cell) => cell?.says))],
          words: cells.flatMap((cell, at) => cell?.words.map((word) => (tagged ? `${at} ${word}` : word)) ?? []),
          name: known[0]?.[0] === 0 ? cells[0]?.says : undefined,
        };
      });
    const [from, to] = [looks(a, 0), looks(b, 1)];
    const filled = (grid: Grid, index: number): number => lineOf(grid, axis, index).filter((cell) => cell?.says).length;
    const succeeds = (was: number, is: number): boolean => isEdit(filled(a, was), filled(b, is));
    return pairUp(from, to, succeeds, wary && axis === 0 && known.length > 0);
  };
  const refined = (rows: Pairing): [Pairing, Pairing] => {
    const columns = pair(1, rows);
    return [pair(0, columns), columns];
  };
  const byColumns = refined(pair(0, pair(1)));
  if (a.size[1] === b.size[1] && byColumns[1].map.every((to, from) => to === from)) return byColumns;
  // A new row can make one column look like another, and refining does not recover from a wrong start.
  const byRows = refined(pair(0));
  return keptCells(a, b, byRows) > keptCells(a, b, byColumns) ? byRows : byColumns;
}

/** How many filled cells say the same as the cells that they are paired with. */
function keptCells(a: Grid, b: Grid, [rows, columns]: [Pairing, Pairing]): number {
  return a.cells.flatMap((row, y) =>
    row.filter((cell, x) => cell?.says && cell.says === cellAt(b, 0, rows.map[y] ?? -1, columns.map[x] ?? -1)?.says),
  ).length;
}

/** For each row and for each column of a table, its index in a later version, or -1. A cell is given as its words. */
export function pairLinesByWords(a: string[][][], b: string[][][]): [Int32Array, Int32Array] {
  const gridOf = (rows: string[][][]): Grid => ({
    cells: rows.map((row) => row.map((words) => ({ path: [], value: words, says: words.join(" "), words }))),
    size: [rows.length, rows.reduce((most, { length }) => Math.max(most, length), 0)],
    ids: [undefined, undefined],
  });
  // The pairs become ids, which later versions cannot correct, so one cell is not taken to have grown into a full line.
  const [rows, columns] = pairLines(gridOf(a), gridOf(b), true, (was, is) => was === 0 || (was === 1 && is <= 1));
  return [rows.map, columns.map];
}
