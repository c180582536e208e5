import { canonical } from "../../document/json.js";
import { nameOf } from "../derived-ids.js";

export interface NamedCell {
  blocks: number[];
  text: string;
  /** Whether none of its blocks was in the version before. */
  isNew: boolean;
}

/**
 * Cells are often equal or empty, so a block in one is not named after its own text. It has names from its row's texts,
 * from its column's, and from the first cell of each.
 */
export interface CellNames {
  all: string;
  /** The names that show it to be a block that has come back. A column that was there all along says nothing of a new row. */
  telling(): string[];
}

/** The row and the column that were the first are looked for among this many. */
const FIRST_LINES = [0, 1, 2, 3, 4];

export function cellNamesOf(grid: NamedCell[][]): Map<number, CellNames> {
  const lineOf = (cells: (NamedCell | undefined)[]): { name: string; isNew: boolean } => ({
    name: nameOf(canonical(cells.map((cell) => cell?.text ?? ""))),
    isNew: cells.every((cell) => cell?.isNew ?? true),
  });
  const textAt = (y: number, x: number): string => grid[y]?.[x]?.text ?? "";
  const columns: ReturnType<typeof lineOf>[] = [];
  const names = new Map<number, CellNames>();
  for (const [y, cells] of grid.entries()) {
    const row = lineOf(cells);
    for (const [x, { blocks }] of cells.entries()) {
      const column = columns[x] ?? lineOf(grid.map((line) => line[x]));
      columns[x] = column;
      for (const [rank, at] of blocks.entries()) {
        const named = (...parts: (string | number)[]): string[] =>
          parts.includes("") ? [] : [nameOf(canonical([...parts, rank]))];
        const [byRow, byColumn] = [named("row", row.name, x), named("column", column.name, y)];
        const byFirst = named(textAt(y, 0), textAt(0, x));
        // The cell in which the first row and column cross shows which they are after others have come before them.
        const byCorner = (top: number, left: number): string[] =>
          named(textAt(y, left), textAt(top, x), textAt(top, left));
        names.set(at, {
          all: [...byRow, ...byColumn, ...byFirst, ...byCorner(0, 0)].join(" "),
          telling: (): string[] => [
            ...(row.isNew ? byRow : []),
            ...(column.isNew ? byColumn : []),
            ...byFirst,
            ...FIRST_LINES.flatMap((top) => FIRST_LINES.flatMap((left) => byCorner(top, left))),
          ],
        });
      }
    }
  }
  return names;
}
