import { CoscribeError } from "../../document/errors.js";
import { canonical, equal, isObject, type Json, type JsonObject } from "../../document/json.js";
import { attrsOf, childrenOf, type PmMark, type PmNode, setAttrs } from "../../prosemirror/node.js";
import type { EditorSchema } from "../../prosemirror/schema.js";
import { gridOf, spanOf, widest } from "../../prosemirror/table.js";
import { type Codec, malformedDocument, type Value } from "./codec.js";
import { nodeDialectOf } from "./detect.js";

/**
 * A node with what its JSON has and a room does not: `json` is that JSON with its lists emptied, kept where it has other
 * keys than BlockNote writes. A cell of an older file is bare content.
 */
type Kept = PmNode & { json?: Json };

const USUAL_KEYS = /^id,type,props,(content,)?children$/;
const COLUMNS = /^column(List)?$/;

/** BlockNote's JSON, as the nodes of its rooms. The root is a list of blocks, or an object that has one under `blocks`. */
export class BlockNoteCodec implements Codec {
  readonly #schema: EditorSchema;
  /** The JSON of each block's outermost node, and the inline items that each run of inline nodes began with. */
  readonly #blocks = new WeakMap<PmNode, JsonObject>();
  readonly #items = new WeakMap<PmNode, Json[]>();

  constructor(schema: EditorSchema) {
    this.#schema = schema;
  }

  read(root: Value): PmNode {
    const blocks = Array.isArray(root) ? root : root.blocks;
    return { type: "doc", content: [{ type: "blockGroup", content: listOf(blocks).map((one) => this.nodeOf(one)) }] };
  }

  write(root: Value, [group]: readonly PmNode[]): Value {
    const blocks = childrenOf(group).map((node) => this.jsonOf(node) as JsonObject);
    // The first block nearly always tells, which spares a look at the others.
    if (blocks.length > 0 && !nodeDialectOf(blocks.slice(0, 1)) && !nodeDialectOf(blocks))
      throw new CoscribeError("DATA_REJECTED", "No block would be left that shows the file to be BlockNote's.", {
        hint: "Add a paragraph first, or save the document from BlockNote.",
      });
    return Array.isArray(root) ? blocks : { ...root, blocks };
  }

  childKey(value: JsonObject): string {
    return Array.isArray(value.blocks) && !this.#isBlock(value) ? "blocks" : "children";
  }

  nodeOf(block: Json): PmNode {
    if (!isObject(block)) throw malformedDocument("a block that is not an object");
    const { id, type = "paragraph", props, content, children } = block;
    if (typeof type !== "string") throw malformedDocument('a block whose "type" is not a name');
    if (type === "text") throw malformedDocument("text in the place of a block");
    const inner = listOf(children).map((child) => this.nodeOf(child));
    const isUsual =
      USUAL_KEYS.test(Object.keys(block).join()) && (!content || Array.isArray(content) || type === "table");
    const json = isUsual
      ? undefined
      : { ...block, ...(props && { props: {} }), content: emptied(content), children: children && [] };
    const attrs = isObject(props) ? props : {};
    let node: Kept;
    if (COLUMNS.test(type)) node = { type, attrs: { ...(id !== undefined && { id }), ...attrs }, content: inner };
    else {
      const isInline = typeof content === "string" || Array.isArray(content);
      const own = isTable(content)
        ? { type, attrs, ...this.#tableOf(content) }
        : { type, attrs, ...(isInline && { content: this.#inlineOf(content, type === "codeBlock") }) };
      const group = inner.length > 0 ? [{ type: "blockGroup", content: inner }] : [];
      node = { type: "blockContainer", ...(id !== undefined && { attrs: { id } }), content: [own, ...group] };
    }
    if (json) node.json = JSON.parse(JSON.stringify(json));
    this.#blocks.set(node, block);
    return node;
  }

  jsonOf(node: Kept): JsonObject | undefined {
    const known = this.#blocks.get(node);
    if (known || node.type === "tableParagraph") return known;
    const isColumn = node.type !== "blockContainer";
    const [own = node, group] = isColumn ? [node, node] : childrenOf(node);
    const { id, ...columnProps } = attrsOf(node);
    const props = isColumn ? columnProps : attrsOf(own);
    const children = childrenOf(group).map((child) => this.jsonOf(child) as JsonObject);
    const model = isObject(node.json) ? node.json : undefined;
    const content = isColumn ? model?.content : this.#contentOf(own, model);
    const all: JsonObject = { id, type: own.type, props, content, children };
    const isLeftOut = (key: string): boolean =>
      !!model && !model[key] && (key === "type" ? own.type === "paragraph" : Object.keys(all[key] ?? {}).length === 0);
    const written = Object.entries(all).filter(([key]) => key === "content" || !isLeftOut(key));
    const entries = Object.entries({ ...model, ...Object.fromEntries(written) });
    const json = Object.fromEntries(entries.filter(([, value]) => value !== undefined));
    this.#blocks.set(node, json);
    return json;
  }

  #isBlock(value: JsonObject): boolean {
    return typeof value.type === "string" && ("props" in value || "children" in value);
  }

  #contentOf(own: Kept, model: JsonObject | undefined): Json | undefined {
    const nodes = childrenOf(own);
    if (nodes[0]?.type === "tableRow" || isObject(own.json)) return this.#tableJson(own);
    const had = model?.content;
    const holdsText = this.#schema.shapeOf(own.type)?.content === "inline";
    if (nodes.length === 0 && (model || !(holdsText || own.content))) return had;
    return asItWas(had, this.#itemsOf(nodes));
  }

  #inlineOf(content: Json | undefined, code: boolean): PmNode[] {
    const items = typeof content === "string" ? [content] : partsOf(content, "a cell");
    const nodes = items.flatMap((item) => nodesOf(item, [], code));
    for (const node of nodes) this.#items.set(node, items);
    return nodes;
  }

  /** Inline nodes as items. One that says what an item of the same text did before is that item, with all its keys. */
  #itemsOf(nodes: readonly PmNode[]): Json[] {
    const items = itemsOf(nodes);
    const old = nodes.map((node) => this.#items.get(node)).find(Boolean) ?? [];
    const said = (item: Json): string => canonical(itemsOf(nodesOf(item, [], true)));
    if (old.length > 0 && equal(itemsOf(old.flatMap((item) => nodesOf(item, [], true))), items) && isObject(old[0]))
      return old;
    const known = new Map(old.filter(isObject).map((item) => [said(item), item]));
    const written = items.map((item) => known.get(canonical([item])) ?? item);
    for (const node of nodes) if (!this.#items.has(node)) this.#items.set(node, written);
    return written;
  }

  #tableOf(table: JsonObject): Pick<Kept, "content" | "json"> {
    const widths = listOf(table.columnWidths).map((width) => width || null);
    const rows = partsOf(table.rows, "a table").map((row) => ({
      type: "tableRow",
      content: partsOf(isObject(row) ? row.cells : row, "a row").map(
        (cell): Kept & { type: string; attrs: JsonObject } => {
          const isFull = isObject(cell) && cell.type === "tableCell";
          const content = this.#inlineOf(isFull ? cell.content : cell, false);
          const attrs = isFull && isObject(cell.props) ? { ...cell.props } : {};
          const isUsual = isFull && Object.keys(cell).join() === "type,content,props" && Array.isArray(cell.content);
          const json = isFull
            ? { ...cell, content: emptied(cell.content), ...(cell.props && { props: {} }) }
            : emptied(cell);
          return {
            type: "tableCell",
            attrs,
            content: [{ type: "tableParagraph", content }],
            ...(!isUsual && { json }),
          };
        },
      ),
      ...(isObject(row) && Object.keys(row).some((key) => key !== "cells") && { json: { ...row, cells: [] } }),
    }));
    // The JSON keeps with the table what a room keeps in each cell.
    const cells = rows.flatMap(({ content }) => content);
    const isVast = cells.reduce((area, cell) => area + spanOf(cell, "colspan") * rows.length, 0) > 1e8;
    for (const slot of isVast ? [] : new Set(gridOf({ type: "table", content: rows }).flat())) {
      if (!slot) continue;
      const [row, col] = slot.start;
      const cell = slot.cell as (typeof cells)[number];
      if (row < Number(table.headerRows) || col < Number(table.headerCols)) cell.type = "tableHeader";
      const colwidth = widths.slice(col, col + spanOf(cell, "colspan"));
      if (colwidth.some(Boolean)) cell.attrs.colwidth = colwidth;
    }
    return { content: rows, json: { ...table, rows: [] } };
  }

  #tableJson(table: Kept): JsonObject {
    const grid = gridOf(table);
    const model = isObject(table.json) ? table.json : undefined;
    const { headerRows, headerCols } = headersOf(grid, model);
    const columnWidths: Json[] = [];
    for (const line of grid)
      for (const [col, slot] of line.entries())
        columnWidths[col] ||= listOf(attrsOf(slot?.cell).colwidth)[col - (slot?.start[1] ?? 0)] || null;
    const isBare = childrenOf(table).some((row) => childrenOf(row).some((cell: Kept) => Array.isArray(cell.json)));
    const rows = childrenOf(table).map((row: Kept) => ({
      ...(isObject(row.json) && row.json),
      cells: childrenOf(row).map((cell): Json => {
        const lines = childrenOf(cell).map(childrenOf);
        const content = this.#itemsOf(lines.flatMap((line, at) => (at > 0 ? [{ type: "hardBreak" }, ...line] : line)));
        const { colwidth: _colwidth, ...props } = attrsOf(cell);
        const isPlain = Object.values(setAttrs(props)).every((value) => /^(1|default|left)$/.test(String(value)));
        const had = (cell as Kept).json;
        if (!isObject(had))
          return isPlain && (isBare || had !== undefined)
            ? asItWas(had, content)
            : { type: "tableCell", content, props };
        return { ...had, content: asItWas(had.content, content), ...((had.props || !isPlain) && { props }) };
      }),
    }));
    const count = (key: string, value: number): JsonObject =>
      value > 0 || model?.[key] ? { [key]: value || undefined } : {};
    const hasWidths = !model || columnWidths.some(Boolean) || listOf(model.columnWidths).length > 0;
    const json = {
      type: "tableContent",
      ...model,
      ...(hasWidths && { columnWidths }),
      ...count("headerRows", headerRows),
      ...count("headerCols", headerCols),
      rows,
    };
    return Object.fromEntries(Object.entries(json).filter(([, value]) => value !== undefined));
  }
}

function listOf(value: Json | undefined): Json[] {
  return Array.isArray(value) ? value : [];
}

/** A table's rows, a row's cells or a cell's items. Anything but a list would be lost when the table is next written. */
function partsOf(value: Json | undefined, holder: string): Json[] {
  if (value && !Array.isArray(value)) throw malformedDocument(`${holder} whose content is not a list`);
  return listOf(value);
}

/** How many of the first rows and columns are headings. Several counts can fit one table, so those of `model` come first. */
function headersOf(
  grid: ReturnType<typeof gridOf>,
  model: JsonObject | undefined,
): { headerRows: number; headerCols: number } {
  const columns = widest(grid);
  const [rows, cols] = [Number(model?.headerRows) || 0, Number(model?.headerCols) || 0];
  const fits = grid
    .flat()
    .every((slot) => !slot || (slot.cell.type === "tableHeader") === (slot.start[0] < rows || slot.start[1] < cols));
  if (fits) return { headerRows: Math.min(rows, grid.length), headerCols: Math.min(cols, columns.length) };
  // A cell that a short row lacks does not end the headings.
  const allows = (slot: (typeof columns)[0]): boolean => !slot || slot.cell.type === "tableHeader";
  const leading = (flags: boolean[]): number => [...flags, false].indexOf(false);
  const headerRows = leading(grid.map((line) => line.every(allows)));
  const headerCols = leading(columns.map((_, col) => grid.every((line) => allows(line[col]))));
  // Where every row is a heading, the columns only seem to be.
  return { headerRows, headerCols: headerRows === grid.length ? Math.min(headerCols, cols) : headerCols };
}

/** What is kept of a content beside its nodes: whether it was a string or a list, or all of it if it is of no known kind. */
function emptied(content: Json | undefined): Json | undefined {
  return typeof content === "string" ? "" : Array.isArray(content) || isTable(content) ? [] : content;
}

/** Inline items, or a plain string where the content was one and still can be. */
function asItWas(had: Json | undefined, items: Json[]): Json {
  const [only = { type: "text", text: "" }] = items;
  const isPlain = items.length <= 1 && isObject(only) && only.type === "text" && equal(only.styles ?? {}, {});
  return typeof had === "string" && isPlain ? String(only.text) : items;
}

function isTable(content: Json | undefined): content is JsonObject {
  return isObject(content) && content.type === "tableContent";
}

/** The nodes of one inline item. `around` has the link that it is in. */
function nodesOf(item: Json | undefined, around: PmMark[], code: boolean): PmNode[] {
  if (typeof item === "string") return nodesOf({ type: "text", text: item }, around, code);
  if (!isObject(item) || typeof item.type !== "string") throw malformedDocument("inline content without a type");
  const { type, text, styles, href, props, content } = item;
  const inner = (marks: PmMark[]): PmNode[] =>
    (typeof content === "string" ? [content] : listOf(content)).flatMap((one) => nodesOf(one, marks, code));
  if (type === "link") return inner([{ type, attrs: { href } }]);
  if (type !== "text")
    return [{ type, ...(isObject(props) && { attrs: props }), ...(content && { content: inner([]) }) }];
  const set = Object.entries(isObject(styles) ? styles : {}).filter(([, value]) => value !== false && value !== null);
  const own = set.map(([name, value]) =>
    value === true ? { type: name } : { type: name, attrs: { stringValue: value } },
  );
  const marked = around.length + own.length > 0 && { marks: [...around, ...own] };
  const parts = code ? [String(text ?? "")] : String(text ?? "").split(/(\n)/);
  return parts
    .filter(Boolean)
    .map((part) => (part === "\n" && !code ? { type: "hardBreak", ...marked } : { type, ...marked, text: part }));
}

function itemsOf(nodes: readonly PmNode[]): JsonObject[] {
  const items: JsonObject[] = [];
  for (const node of nodes) {
    const { type, attrs, content, marks = [] } = node;
    if (type !== "text" && type !== "hardBreak") {
      items.push({ type, ...(attrs && { props: attrs }), ...(content && { content: itemsOf(content) }) });
      continue;
    }
    const link = marks.find((mark) => mark.type === "link");
    const { href } = attrsOf(link);
    if (link && !(items.at(-1)?.type === "link" && items.at(-1)?.href === href))
      items.push({ type: "link", href, content: [] });
    const run = link ? (items.at(-1)?.content as JsonObject[]) : items;
    const styles = Object.fromEntries(
      marks.filter((mark) => mark !== link).map((mark) => [mark.type, attrsOf(mark).stringValue ?? true]),
    );
    const [last, text] = [run.at(-1), node.text ?? "\n"];
    if (last?.type === "text" && equal(last.styles, styles)) last.text += text;
    else run.push({ type: "text", text, styles });
  }
  return items;
}
