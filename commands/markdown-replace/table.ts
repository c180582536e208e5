import { withArticle } from "../../src/document/article.js";
import { type Cell, rowsOf } from "../../src/document/grid.js";
import { canonical, equal, getAt, type Json, type JsonObject, setAt } from "../../src/document/json.js";
import { withAllHeld } from "../../src/document/model.js";
import type { RichInput } from "../../src/document/rich/schema.js";
import { plainText, type Rich } from "../../src/document/rich/text.js";
import type { Parsed } from "../../src/markdown/parse.js";
import { isExpressible } from "../../src/markdown/shown.js";
import type { Draft } from "../../src/plan/draft.js";
import { insertNode } from "../../src/plan/insert.js";
import { type Axis, Sheet } from "../table/sheet.js";
import { editField, editShared, placesOf } from "./fields.js";
import { pairUp } from "./pair.js";
import { beyondMarkdown, cellsIn, fitted, sidesIn } from "./parts.js";

/** Applies the agent's edits of cells, rows and columns to a table. */
export function editTable(draft: Draft, id: string, old: Parsed, now: Parsed): void {
  const [from, to] = [cellsIn(old), cellsIn(now)];
  // The parser drops an empty heading row. Put it back, so that row indexes match the stored table.
  const hidden = (draft.block(id).data.content as Json[]).length > from.length;
  if (hidden) from.unshift((from[0] ?? []).map(() => []));
  if (hidden && !now.data?.withHeadings) to.unshift((to[0] ?? []).map(() => []));
  const columns = origins(transposed(from), transposed(to), true);
  const shared = columns.flatMap((origin, col) => (origin < 0 ? [] : [[origin, col] as const]));
  const rows = origins(
    from.map((row) => shared.map(([col]) => row[col] ?? [])),
    to.map((row) => shared.map(([, col]) => row[col] ?? [])),
  );
  for (const [row, origin] of rows.entries()) {
    for (const [oldCol, col] of origin < 0 ? [] : shared) {
      const [before = [], after = []] = [from[origin]?.[oldCol], to[row]?.[col]];
      if (!equal(before, after)) editCell(draft, id, origin, oldCol, before, after);
    }
  }
  const kept = (order: number[], count: number): boolean => equal(order, [...Array(count).keys()]);
  if (!kept(rows, from.length) || !kept(columns, from[0]?.length ?? 0)) reshape(draft, id, rows, columns, to);

  let { data } = draft.block(id);
  if (old.data?.withHeadings !== now.data?.withHeadings) data = { ...data, withHeadings: now.data?.withHeadings };
  const oldSides = sidesIn(old);
  for (const [col, side] of sidesIn(now).entries()) {
    if (side === oldSides[columns[col] ?? -1]) continue;
    if (draft.catalog.rulesOf(draft.block(id)).cells === "text") {
      draft.warn("MARKDOWN_DEGRADED", "Editor.js cannot hold the alignment of a table column; it was dropped.");
      continue;
    }
    const content = (data.content as Json[][]).map((row) => (row[col] ? setAt(row, [col, "placement"], side) : row));
    data = { ...data, content } as JsonObject;
  }
  draft.update(id, { data });
}

function transposed(rows: Rich[][]): Rich[][] {
  return (rows[0] ?? []).map((_, col) => rows.map((row) => row[col] ?? []));
}

/**
 * For each edited row or column, its old index, or -1 if it is new. With `headed`, unique headings are matched first.
 */
function origins(old: Rich[][], edited: Rich[][], headed = false): number[] {
  const heading = ([first = []]: Rich[]): string => plainText(first);
  const only = (lines: Rich[][], name: string): Rich[] | undefined => {
    const [one, another] = lines.filter((line) => heading(line) === name);
    return name && !another ? one : undefined;
  };
  const pairs = new Map<Rich[], Rich[]>();
  for (const line of headed ? edited : []) {
    const origin = only(edited, heading(line)) && only(old, heading(line));
    if (origin) pairs.set(line, origin);
  }
  pairUp<Rich[]>(old, edited, { key: canonical, text: (line) => line.map(plainText).join(" ") }, pairs);
  const indexes = new Map(old.map((line, index) => [line, index]));
  return edited.map((line) => indexes.get(pairs.get(line) as Rich[]) ?? -1);
}

/** The ids of a cell's blocks and of their descendants. */
function blocksIn(draft: Draft, ids: Json | undefined): string[] {
  const own = (Array.isArray(ids) ? ids : []).flatMap((id) => draft.get(String(id)) ?? []);
  return withAllHeld(draft, own).map(({ id }) => id);
}

function editCell(draft: Draft, id: string, row: number, col: number, from: Rich, to: Rich): void {
  const table = draft.block(id);
  const path = ["content", row, col];
  const cell = getAt(table.data, path);
  if (cell === undefined) throw beyondMarkdown(id, "a cell that its row lacks", "the table commands");
  if (draft.catalog.rulesOf(table).cells === "text") {
    editField(draft, { id, field: { name: path.join("."), path, kind: "rich" } }, from, to);
    return;
  }
  const held = blocksIn(draft, getAt(cell, ["blocks"]));
  const places = held.flatMap((block) => placesOf(draft, block));
  const [only] = held.length === 1 && draft.get(held[0] ?? "")?.type === "paragraph" ? places : [];
  if (only) editField(draft, only, from, to);
  else if (held.length === 0) {
    const spot = { parent: id, after: null, cell: { row, col } };
    insertNode(draft, { type: "paragraph", data: { text: fitted(draft, to) } }, spot);
  } else if (!editShared(draft, places, from, to))
    throw beyondMarkdown(id, "that part of a cell with several blocks", "the ids of its blocks");
}

/** Rearranges a table. `rows` and `columns` give the old index of each row and column, or -1 for a new one. */
function reshape(draft: Draft, id: string, rows: number[], columns: number[], texts: Rich[][]): void {
  const sheet = new Sheet(draft, id);
  const ragged = !sheet.holdsText && rowsOf(draft.block(id).data.content).some((row) => row.length !== sheet.size(1));
  if (sheet.merges.length > 0 || ragged)
    throw beyondMarkdown(id, "the rows or columns of a table with merged or missing cells", "the table commands");
  const before = sheet.cells.flat();
  const arrange = (axis: Axis, order: number[], text: (line: number, across: number) => Rich | undefined): void => {
    sheet.checkRoom(axis, order.length - sheet.size(axis));
    const lines = sheet.lines(axis);
    const fresh = (line: number): Cell[] =>
      sheet.newLine(axis, (across) => sheet.fresh(fitted(draft, text(line, across) ?? []) as RichInput));
    sheet.setLines(
      axis,
      order.map((origin, line) => lines[origin] ?? fresh(line)),
    );
  };
  const newRow = new Map(rows.map((origin, row) => [origin, row]));
  arrange(1, columns, (col, oldRow) => texts[newRow.get(oldRow) ?? -1]?.[col]);
  arrange(0, rows, (row, col) => texts[row]?.[col]);
  const { widths } = sheet;
  if (widths) sheet.widths = columns.map((origin) => widths[origin] ?? widths[0] ?? 0);

  const left = new Set(sheet.cells.flat());
  const lost = before.flatMap((cell) => (left.has(cell) ? [] : blocksIn(draft, cell.blocks)));
  const special = lost.map((block) => draft.block(block)).find((block) => !isExpressible(block, draft.catalog));
  if (special)
    throw beyondMarkdown(special.id, `a row or column that holds ${withArticle(special.type)}`, "block.delete");
  sheet.save();
}
