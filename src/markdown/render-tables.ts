import { getAt, isObject, type Json, type JsonObject, objectsIn } from "../document/json.js";
import type { BlockNode } from "../document/model.js";
import { fromHtml } from "../document/rich/html-read.js";
import { isRich, type Rich, toRich } from "../document/rich/text.js";
import type { NotationOption } from "./notation.js";
import { renderInline } from "./render-inline.js";

const RULES: Record<string, string> = { center: ":-:", right: "--:" };

/** `rows[0]` is the heading row. */
function grid(rows: Rich[][], { notation }: NotationOption, sides: string[] = []): string {
  const columns = Array.from({ length: rows.reduce((most, row) => Math.max(most, row.length), 0) }, (_, at) => at);
  if (columns.length === 0) return "";
  const line = (cell: (column: number) => string): string => `| ${columns.map(cell).join(" | ")} |`;
  const lines = rows.map((row) =>
    line((column) => renderInline(row[column] ?? [], { oneLine: true, notation }).replaceAll("|", "\\|")),
  );
  const rule = line((column) => RULES[sides[column] ?? ""] ?? "---");
  return lines.toSpliced(1, 0, rule).join("\n");
}

/** Returns a table's Markdown, and its children that are in no cell. `linesOf` gives a block's text inside a cell. */
export function renderTable<Node extends BlockNode>(
  table: BlockNode & { children?: Node[] },
  linesOf: (node: BlockNode) => Rich[],
  options: NotationOption,
): [string, Node[]] {
  const left = new Set<Node>(table.children);
  const byId = new Map<Json | undefined, Node[]>();
  for (const child of left) {
    if (!byId.has(child.id)) byId.set(child.id, []);
    byId.get(child.id)?.push(child);
  }
  const text = (cell: Json): Rich => {
    const ids = getAt(cell, ["blocks"]);
    const held = (Array.isArray(ids) ? ids : [])
      .flatMap((id) => byId.get(id) ?? [])
      .filter((node) => left.delete(node));
    const own = getAt(cell, ["text"]);
    if (held.length === 0) return isRich(own) ? own : fromHtml(typeof own === "string" ? own : "");
    return held.flatMap(linesOf).flatMap((line, index) => (index > 0 ? [{ text: "\n" }, ...line] : line));
  };
  const content = (table.data?.content ?? []) as Json[][];
  const rows = content.map((row) => row.map(text));
  const sides = content[0]?.map((cell) => /center|right/.exec(String(getAt(cell, ["placement"])))?.[0] ?? "");
  return [grid(table.data?.withHeadings ? rows : [[], ...rows], options, sides), [...left]];
}

/** The stored values of a database's rows, as a table. */
export function renderDatabase({ data = {} }: BlockNode, rows: BlockNode[], options: NotationOption = {}): string {
  const properties = inOrder(objectsIn(data.schema), (property) => property.position);
  const values = rows.map((row) =>
    properties.map((property) => {
      const value = getAt(row.data, ["properties", String(property.id)]);
      return toRich(valueText(value ?? (property.type === "title" ? row.data?.title : null), property));
    }),
  );
  return grid([properties.map(({ name }) => toRich(String(name ?? ""))), ...values], options);
}

/** Sorted by fractional index, which compares by code unit. */
export function inOrder<T>(items: T[], position: (item: T) => Json | undefined): T[] {
  const key = (item: T): string => String(position(item) ?? "");
  return items.toSorted((a, b) => Number(key(a) > key(b)) - Number(key(a) < key(b)));
}

export function valueText(value: Json | undefined, property: JsonObject): string {
  if (value === null || value === undefined) return "";
  if (isRich(value) && value.length > 0) return value.map((segment) => segment.text ?? "").join("");
  if (Array.isArray(value)) return value.map((item) => valueText(item, property)).join(", ");
  if (isObject(value)) {
    const shown = value.blocks ?? getAt(value, ["data", "text"]) ?? value.name ?? value.address ?? value.state;
    return valueText(shown ?? value.id ?? Object.values(value).map((item) => item ?? null), property);
  }
  return String(objectsIn(getAt(property, ["config", "options"])).find(({ id }) => id === value)?.label ?? value);
}
