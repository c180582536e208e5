import * as z from "zod";
import { builtInType } from "../../src/document/dialect.js";
import { beyondDialect } from "../../src/document/errors.js";
import { type Cell, covers, type Merge, overlap } from "../../src/document/grid.js";
import { newId } from "../../src/document/model.js";
import { storedColor } from "../../src/document/rich/colors.js";
import { type Command, defineCommand } from "../../src/plan/command.js";
import type { Draft } from "../../src/plan/draft.js";
import { placement } from "../../src/plan/place.js";
import { blockId } from "../../src/read/refs.js";
import { cannot, checkIndex, create, index, invalid } from "../actions.js";
import { cellTexts, lineCommands } from "./lines.js";
import { MAX_CELLS, Sheet } from "./sheet.js";
import { sortTable } from "./sort.js";

const range = z.strictObject({ fromRow: index, fromCol: index, toRow: index, toCol: index });
const ranged = { id: blockId, range };
const someCells = { fromRow: 0, fromCol: 0, toRow: 1, toCol: 1 };

/** A sheet, the range in it, and the range's cells that show. The range's corners may come in either order. */
function select(
  draft: Draft,
  id: string,
  given: z.output<typeof range>,
): { sheet: Sheet; area: Merge; shown: [Cell, number, number][] } {
  const sheet = new Sheet(draft, id);
  for (const [key, value] of Object.entries(given))
    checkIndex(value, sheet.size(key.endsWith("Row") ? 0 : 1) - 1, `/range/${key}`);
  const { fromRow, fromCol, toRow, toCol } = given;
  const area: Merge = {
    start: [Math.min(fromRow, toRow), Math.min(fromCol, toCol)],
    size: [Math.abs(toRow - fromRow) + 1, Math.abs(toCol - fromCol) + 1],
  };
  const all = sheet.cells.flatMap((line, row) => line.map((cell, col): [Cell, number, number] => [cell, row, col]));
  return { sheet, area, shown: all.filter(([, row, col]) => covers(area, row, col) && !sheet.isCovered(row, col)) };
}

function saved(sheet: Sheet): object {
  sheet.save();
  return {};
}

const createTable = defineCommand({
  name: "table.create",
  summary: "Make a table. cells gives its text row by row.",
  args: z.object({
    rows: z.number().int().min(1),
    cols: z.number().int().min(1),
    withHeadings: z.boolean().optional(),
    withHeadingColumn: z.boolean().optional(),
    cells: cellTexts.optional(),
    ...placement,
  }),
  result: "{id, childIds}",
  example: {
    rows: 2,
    cols: 2,
    withHeadings: true,
    cells: [
      ["Crop", "Bed"],
      ["Peas", "North"],
    ],
  },
  creates: true,
  run(draft, { rows, cols, cells = [], parentId, position, withHeadings, withHeadingColumn }) {
    if (rows * cols > MAX_CELLS) throw invalid("A table has at most 50,000 cells.");
    if (cells.length > rows || cells.some((row) => row.length > cols))
      throw invalid(`cells must be at most ${rows} rows of ${cols} texts.`, "/cells");
    if (withHeadingColumn && !builtInType(draft.rules, "table")?.data.shape.withHeadingColumn)
      throw beyondDialect(draft.rules, "a heading column", "/withHeadingColumn");
    const { id } = create(
      draft,
      { type: "table", data: { withHeadings, withHeadingColumn: withHeadingColumn || undefined } },
      { parentId, position },
    );
    const sheet = new Sheet(draft, id);
    const columnIds = Array.from({ length: cols }, newId);
    sheet.cells = Array.from({ length: rows }, (_, row) => {
      const rowId = newId();
      return columnIds.map((columnId, col) => ({
        ...sheet.fresh(cells[row]?.[col], `/cells/${row}/${col}`),
        id: columnId,
        rowId,
      }));
    });
    return { id, ...sheet.save() };
  },
});

const clear = defineCommand({
  name: "table.clearCells",
  summary: "Empty the cells of a range. Both ends of a range are included.",
  args: z.object(ranged),
  example: { id: "beds", range: someCells },
  run(draft, { id, range: given }) {
    const { sheet, shown } = select(draft, id, given);
    for (const [cell] of shown) {
      const first = draft.get(cell.blocks[0] ?? "");
      // The cell's paragraph stays, so that a person's caret in it does too.
      if (first?.type === "paragraph" && draft.children(first.id).length === 0) {
        draft.update(first.id, { data: { ...first.data, text: [] } });
        cell.blocks = [first.id];
      } else Object.assign(cell, sheet.fresh(), { text: undefined });
    }
    return saved(sheet);
  },
});

const merge = defineCommand({
  name: "table.mergeCells",
  summary: "Merge a range into its top left cell, which gets all their content.",
  args: z.object(ranged),
  example: { id: "beds", range: someCells },
  run(draft, { id, range: given }) {
    const { sheet, area } = select(draft, id, given);
    if (sheet.holdsText) throw beyondDialect(draft.rules, "merged cells");
    if (area.size[0] * area.size[1] === 1) throw invalid("A merge needs at least two cells.", "/range");
    const touched = sheet.merges.filter((other) => overlap(other, area));
    const inside = ({ start, size }: Merge): boolean =>
      covers(area, ...start) && covers(area, start[0] + size[0] - 1, start[1] + size[1] - 1);
    if (!touched.every(inside))
      throw cannot("merged", "The range cuts through merged cells. Widen it, or split them first.", "/range");
    sheet.merges = [...sheet.merges.filter((other) => !touched.includes(other)), area];
    return saved(sheet);
  },
});

const split = defineCommand({
  name: "table.splitCell",
  summary: "Split merged cells again. The content stays in the top left one.",
  args: z.object({ id: blockId, row: index, col: index }),
  example: { id: "beds", row: 2, col: 0 },
  run(draft, { id, row, col }) {
    const sheet = new Sheet(draft, id);
    const found = sheet.merges.find((candidate) => covers(candidate, row, col));
    if (!found) throw cannot("not-merged", `The cell at row ${row}, column ${col} is not merged.`);
    sheet.merges = sheet.merges.filter((other) => other !== found);
    sheet.cells.forEach((line, r) => {
      for (const [c, cell] of line.entries())
        if (covers(found, r, c) && cell.blocks.length === 0) Object.assign(cell, sheet.fresh());
    });
    return saved(sheet);
  },
});

const PLACEMENTS = ["top", "middle", "bottom"].flatMap((down) =>
  ["left", "center", "right"].map((across) => `${down}-${across}`),
);

const style = defineCommand({
  name: "table.styleCells",
  summary: "Set the background color, textColor or placement of a range; null clears one.",
  args: z.object({
    ...ranged,
    color: z.string().nullish(),
    textColor: z.string().nullish(),
    placement: z.enum(PLACEMENTS).nullish(),
  }),
  example: { id: "beds", range: someCells, color: "green" },
  run(draft, { id, range: given, ...look }) {
    const { sheet, shown } = select(draft, id, given);
    if (sheet.holdsText) throw beyondDialect(draft.rules, "the style of a cell");
    if (Object.keys(look).length === 0) throw invalid("Give color, textColor or placement.");
    for (const [key, value] of Object.entries(look)) {
      const stored =
        value && key !== "placement" ? storedColor(value, key === "color" ? "background" : "color") : value;
      if (value && !stored) throw invalid(`${JSON.stringify(value)} is not a colour that a cell can have.`, `/${key}`);
      for (const [cell] of shown) cell[key] = stored || undefined;
    }
    return saved(sheet);
  },
});

const fill = defineCommand({
  name: "table.fillCells",
  summary: "Copy a range's first column to the right, or its first row down.",
  args: z.object({ ...ranged, direction: z.enum(["right", "down"]) }),
  example: { id: "beds", range: someCells, direction: "down" },
  run(draft, { id, range: given, direction }) {
    const { sheet, area, shown } = select(draft, id, given);
    if (sheet.merges.some((other) => overlap(other, area)))
      throw cannot("merged", "The range holds merged cells. Split them first.", "/range");
    for (const [cell, row, col] of shown) {
      const model = direction === "down" ? sheet.cells[area.start[0]]?.[col] : sheet.cells[row]?.[area.start[1]];
      if (model && model !== cell) Object.assign(cell, { blocks: sheet.copy(model).blocks, rich: model.rich });
    }
    return saved(sheet);
  },
});

export const tableCommands: Command[] = [
  createTable,
  ...lineCommands(0),
  ...lineCommands(1),
  sortTable,
  clear,
  merge,
  split,
  style,
  fill,
];
