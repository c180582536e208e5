import { mergesOf, rowsOf, withSpans } from "../document/grid.js";
import type { Json, JsonObject } from "../document/json.js";
import type { Block } from "../document/model.js";
import { objectOr, otherAttrs, shellWith, tunesOf } from "./attrs.js";
import { type Built, formOf } from "./mapping.js";
import { attrsOf, childrenOf, filled, type PmNode } from "./node.js";
import type { EditorSchema } from "./schema.js";

/** A table whose spans would make more cells than this is read as a custom node. */
const MAX_CELLS = 1_000_000;

export function spanOf(cell: PmNode, key: "colspan" | "rowspan"): number {
  return Math.max(1, Math.trunc(Number(attrsOf(cell)[key])) || 1);
}

/** Whether a node holds only rows of cells that hold blocks. */
export function isGrid(schema: EditorSchema, table: PmNode): boolean {
  const rows = childrenOf(table);
  const isCell = (cell: PmNode): boolean =>
    /^table(Cell|Header)$/.test(schema.roleOf(cell) ?? "") && schema.shapeOf(cell.type)?.content !== "inline";
  let area = 0;
  for (const cell of rows.flatMap(childrenOf))
    area += spanOf(cell, "colspan") * Math.min(spanOf(cell, "rowspan"), rows.length);
  return area <= MAX_CELLS && rows.every((row) => schema.roleOf(row) === "tableRow" && childrenOf(row).every(isCell));
}

/** For each row and column, the cell that covers it and where that cell starts. A short row has gaps. */
export function gridOf(table: PmNode): ({ cell: PmNode; start: [number, number] } | undefined)[][] {
  const rows = childrenOf(table);
  const grid: ReturnType<typeof gridOf> = rows.map(() => []);
  rows.forEach((node, row) => {
    let col = 0;
    for (const cell of childrenOf(node)) {
      while (grid[row]?.[col]) col++;
      const slot = { cell, start: [row, col] as [number, number] };
      const end = col + spanOf(cell, "colspan");
      for (const line of grid.slice(row, row + spanOf(cell, "rowspan")))
        for (let at = col; at < end; at++) line[at] ??= slot;
      col = end;
    }
  });
  return grid.map((line) => Array.from(line));
}

export function widest<Cell>(rows: Cell[][]): Cell[] {
  return rows.reduce((most, row) => (row.length > most.length ? row : most), []);
}

function alignAttr({ dialect }: EditorSchema): string {
  return dialect === "blocknote" ? "textAlignment" : "align";
}

/** A table's data in Blok's shape. `ids` are its blocks in reading order, and `countIn` says how many a cell holds. */
export function readTable(
  schema: EditorSchema,
  table: PmNode,
  ids: readonly string[],
  countIn: (cell: PmNode) => number,
): JsonObject {
  let taken = 0;
  const blocksIn = (cell: PmNode): string[] => {
    const from = taken;
    taken += countIn(cell);
    return ids.slice(from, taken);
  };
  const grid = gridOf(table);
  const isHeader = (slot: (typeof grid)[0][0]): boolean => schema.roleOf(slot?.cell) === "tableHeader";
  const [top = []] = grid;
  const withHeadings = top.length > 0 && top.every(isHeader);
  const withHeadingColumn = grid.length > Number(withHeadings) && grid.every(([first]) => isHeader(first));
  const mapped = ["colspan", "rowspan", "backgroundColor", "textColor", alignAttr(schema)];
  const content = grid.map((line, row) => {
    const rowAttrs = otherAttrs(schema, childrenOf(table)[row] as PmNode);
    return line.map((slot, col): JsonObject => {
      if (!slot) return { blocks: [] };
      const { cell, start } = slot;
      if (start[0] !== row || start[1] !== col) return { blocks: [], mergedInto: start };
      const { backgroundColor, textColor, [alignAttr(schema)]: align } = otherAttrs(schema, cell) ?? {};
      const [across, down] = [spanOf(cell, "colspan"), Math.min(spanOf(cell, "rowspan"), grid.length - row)];
      const isImplied = (withHeadings && row === 0) || (withHeadingColumn && col === 0);
      return {
        blocks: blocksIn(cell),
        ...tunesOf({
          colspan: across > 1 ? across : undefined,
          rowspan: down > 1 ? down : undefined,
          header: (isHeader(slot) && !isImplied) || undefined,
          color: backgroundColor,
          textColor,
          placement: align && `top-${align}`,
          attrs: otherAttrs(schema, cell, mapped),
          rowAttrs,
        }),
      };
    });
  });
  return { withHeadings, withHeadingColumn, content };
}

/** A table's rows. `arrange` gives the nodes for the blocks of one cell. */
export function buildRows(
  schema: EditorSchema,
  { id, data }: Block,
  children: readonly Built[],
  arrange: (blocks: Built[]) => PmNode[],
): PmNode[] {
  const byId = new Map(children.map((child) => [child.id, child]));
  const rows = rowsOf(data.content);
  const merges = mergesOf(rows);
  const widths = columnWidths(rows);
  const noWidth = schema.dialect === "blocknote" ? null : 0;
  const isHeading = (row: number, col: number): boolean =>
    !!(rows[row]?.[col]?.header || (data.withHeadings && row === 0) || (data.withHeadingColumn && col === 0));
  // BlockNote saves only how many of the first rows and columns are headings.
  const covered = (row: number, col: number): boolean =>
    isHeading(row, col) || !rows[row]?.[col] || !!rows[row]?.[col]?.mergedInto;
  const headRows = [...rows.map((cells, row) => cells.every((_, col) => covered(row, col))), false].indexOf(false);
  const headCols = [...widest(rows).map((_, col) => rows.every((_, row) => covered(row, col))), false].indexOf(false);
  const ids = new Set<Json | undefined>();
  /** Blocks that were in one cell may now be in two, and only one of those may have its id. */
  const unused = (shell: PmNode | undefined): PmNode | undefined => {
    const stated = attrsOf(shell)[schema.idAttr];
    if (stated && ids.has(stated)) return undefined;
    ids.add(stated);
    return shell;
  };

  return rows.map((cells, row) => {
    const held = cells.map(({ blocks }) =>
      (Array.isArray(blocks) ? blocks : []).flatMap((child) => byId.get(String(child)) ?? []),
    );
    const forms = held.map((blocks) => blocks.map(({ block }) => formOf(block)).find((form) => form.cell));
    const nodes = cells.flatMap((given, col): PmNode[] => {
      const cell = withSpans(given, merges, row, col);
      if (cell.mergedInto) return [];
      const isHeader = isHeading(row, col) && (schema.dialect === "tiptap" || row < headRows || col < headCols);
      const role = isHeader ? "tableHeader" : "tableCell";
      const old = unused(forms[col]?.cell);
      const attrs = objectOr(cell.attrs);
      const across = Number(cell.colspan ?? 1);
      const spanned = Array.from({ length: across }, (_, offset) => widths[col + offset] ?? noWidth);
      const isSameWidth = old && spanOf(old, "colspan") === across;
      const wanted = {
        ...attrs,
        colspan: across,
        rowspan: cell.rowspan ?? 1,
        colwidth: isSameWidth ? attrs.colwidth : spanned.some(Boolean) ? spanned : undefined,
        backgroundColor: cell.color,
        textColor: cell.textColor,
        [alignAttr(schema)]: typeof cell.placement === "string" ? cell.placement.replace(/^\w+-/, "") : undefined,
      };
      const name = old && schema.roleOf(old) === role ? old.type : schema.nodeName(role);
      const shell = shellWith(schema, name, wanted, old, `${held[col]?.[0]?.id ?? `${id}-${row}-${col}`}-cell`);
      return [filled(shell, arrange(held[col] ?? []))];
    });
    const old = unused(forms.find((form) => form?.row)?.row);
    const attrs = objectOr(cells.find((cell) => cell.rowAttrs)?.rowAttrs);
    const rowId = `${held.flat()[0]?.id ?? `${id}-${row}`}-row`;
    return filled(shellWith(schema, old?.type ?? schema.nodeName("tableRow"), attrs, old, rowId), nodes);
  });
}

/** Each cell repeats the widths of its columns, so a new cell takes them from the others. */
function columnWidths(rows: JsonObject[][]): Json[] {
  const widths: Json[] = [];
  for (const cells of rows) {
    cells.forEach(({ attrs }, col) => {
      const { colwidth } = objectOr(attrs);
      for (const [offset, width] of (Array.isArray(colwidth) ? colwidth : []).entries())
        if (width) widths[col + offset] ||= width;
    });
  }
  return widths;
}
