import { columnsOf, covers, mergesOf, rowsOf } from "../../../src/document/grid.js";
import { getAt, type Json, type JsonObject, objectsIn } from "../../../src/document/json.js";
import { fromHtml } from "../../../src/document/rich/html-read.js";
import { isRich } from "../../../src/document/rich/text.js";
import { inOrder, valueText } from "../../../src/markdown/render-tables.js";
import { isLocked } from "../../../src/plan/locks.js";
import { enterCell } from "../cells.js";
import { command } from "../commands.js";
import { button, type Child, el, str } from "./dom.js";
import type { Drawer, Drawing } from "./drawing.js";
import { lines, tint } from "./inline.js";

function grid(rows: Child[][]): HTMLElement {
  const table = el("table", {}, el("tbody", {}, ...rows.map((cells) => el("tr", {}, ...cells))));
  return el("div", { className: "ed-table", tabIndex: 0, role: "group", ariaLabel: "Table" }, table);
}

function cellTag({ block }: Drawing, row: number, col: number): "th" | "td" {
  return (row === 0 && block.data.withHeadings) || (col === 0 && block.data.withHeadingColumn) ? "th" : "td";
}

function editorJsTable(d: Drawing): Child[] {
  const cell = (row: number, col: number): Child =>
    el(cellTag(d, row, col), {}, d.field(`content.${row}.${col}`, "Cell"));
  return [grid(rowsOf(d.block.data.content).map((cells, row) => cells.map((_, col) => cell(row, col))))];
}

function blokTable(d: Drawing): Child[] {
  const stored = rowsOf(d.block.data.content);
  const columns = columnsOf(stored);
  const width = columns.reduce((most, row) => Math.max(most, (row.at(-1) ?? -1) + 1, row.length), 0);
  const rows = stored.map((cells, row) =>
    Array.from({ length: width }, (_, col): JsonObject => cells[columns[row]?.indexOf(col) ?? -1] ?? {}),
  );
  const merges = mergesOf(rows);
  const left = new Set<Json>(d.room.children(d.block.id));
  const draw = (cell: JsonObject, row: number, col: number): Child => {
    const merge = merges.find((candidate) => covers(candidate, row, col));
    if (merge && (merge.start[0] !== row || merge.start[1] !== col)) return undefined;
    const ids = (Array.isArray(cell.blocks) ? cell.blocks : []).filter((id) => left.delete(id)) as string[];
    const content = ids.length > 0 ? d.blocks(ids) : lines(isRich(cell.text) ? cell.text : fromHtml(str(cell.text)));
    const element = el(
      cellTag(d, row, col),
      merge ? { rowSpan: merge.size[0], colSpan: merge.size[1] } : {},
      ...content,
    );
    if (ids.length === 0 && !d.readOnly)
      element.onclick = (): void => d.run((draft) => enterCell(draft, { id: d.block.id, row, col }));
    element.style.textAlign = /center|right/.exec(str(cell.placement))?.[0] ?? "";
    tint(element, cell.textColor, cell.color);
    return element;
  };
  const table = grid(rows.map((cells, row) => cells.map((cell, col) => draw(cell, row, col))));
  return [table, ...d.blocks([...left] as string[])];
}

function value(stored: Json | undefined, property: JsonObject): Child[] {
  if (property.type === "checkbox") return [stored === true ? "✓" : ""];
  const options = objectsIn(getAt(property, ["config", "options"]));
  if (options.length === 0) return [valueText(stored, property)];
  return [stored ?? []].flat().map((id) => {
    const tag = el("span", "ed-tag", valueText(id, property));
    tint(tag, undefined, options.find((option) => option.id === id)?.color ?? "gray");
    return tag;
  });
}

function database(d: Drawing): Child[] {
  const { id, data } = d.block;
  const properties = inOrder(objectsIn(data.schema), ({ position }) => position);
  const rows = d.room
    .children(id)
    .flatMap((child) => d.room.get(child) ?? [])
    .filter((row) => row.type === "database-row" && !row.data.template);
  const cells = inOrder(rows, (row) => row.data.position).map((row) =>
    properties.map((property) => {
      const stored = getAt(row.data, ["properties", String(property.id)]);
      return el("td", {}, ...value(stored ?? (property.type === "title" ? row.data.title : null), property));
    }),
  );
  const locked = isLocked(d.block);
  // The click is the person's approval, which an agent would have to ask for.
  const toggle = (): void => d.run((draft) => void command(draft, "database.setLock", { id, locked: !locked }, true));
  const lock = button("ed-action", locked ? "Unlock database" : "Lock database", locked ? "Unlock" : "Lock", toggle);
  const state = `${rows.length} ${rows.length === 1 ? "row" : "rows"}${locked ? " · Locked" : ""}`;
  const title = d.field("title", "Database title", "ed-h4 ed-bold", "Untitled database");
  return [
    el("div", "ed-database", title, el("span", "ed-label", state), !d.readOnly && lock),
    grid([properties.map(({ name }) => el("th", {}, str(name))), ...cells]),
  ];
}

export const tableDrawers: Record<string, Drawer> = {
  table: (d) => (d.room.catalog.rulesOf(d.block).cells === "text" ? editorJsTable(d) : blokTable(d)),
  database,
};
