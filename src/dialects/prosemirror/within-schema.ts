import { withArticle } from "../../document/article.js";
import { rowsOf } from "../../document/grid.js";
import type { BlockNode } from "../../document/model.js";
import { isRich, type Rich, toRich } from "../../document/rich/text.js";
import { LIST_ROLES } from "../../prosemirror/lists.js";
import type { EditorSchema } from "../../prosemirror/schema.js";
import { TIPTAP_ROLES } from "../../prosemirror/tiptap.js";
import { withChildren } from "../convert/cells.js";
import { hasType } from "./catalog.js";
import { asText } from "./from-blok.js";

/** Blocks from another document, with what this one's editor lacks made into something that it has. */
export function withinSchema(nodes: BlockNode[], schema: EditorSchema, lose: (what: string) => void): BlockNode[] {
  const within = (given: BlockNode): BlockNode[] => {
    const { type, data = {} } = given;
    const isEmptyTable = type === "table" && rowsOf(data.content).flat().length === 0;
    if (!hasType(schema, type) || isEmptyTable) {
      lose(isEmptyTable ? "table without cells" : `${type} block`);
      return asText(given).flatMap(within);
    }
    const inCells = type === "table" && schema.dialect === "blocknote";
    const node = withChildren(given, (child) => (inCells ? asLines(child, lose) : within(child)));
    const { levels } = schema.vocabulary;
    if (type === "header" && levels?.has(Number(data.level ?? 2)) === false) {
      lose(`heading of level ${data.level}`);
      const lower = [...levels].filter((level) => level < Number(data.level ?? 2));
      return [{ ...node, data: { ...data, level: Math.max(Math.min(...levels), ...lower) } }];
    }
    if (type !== "list") return [node];
    const style = String(data.style ?? "unordered");
    if (!hasType(schema, style)) {
      lose(`${style} list`);
      const box = style === "checklist" ? toRich(data.checked ? "☑ " : "☐ ") : [];
      const text = [...box, ...(isRich(data.text) ? data.text : [])];
      const other = hasType(schema, "unordered") ? "list" : "paragraph";
      const made = { id: node.id, type: other, data: { text } };
      return other === "list" ? [{ ...made, children: node.children }] : [made, ...(node.children ?? [])];
    }
    if (schema.dialect === "blocknote" || holdsAll(schema, style, node.children ?? [])) return [node];
    lose(`such blocks inside an item of ${withArticle(style)} list`);
    return [{ ...node, children: [] }, ...(node.children ?? [])];
  };
  return nodes.flatMap(within);
}

function holdsAll(schema: EditorSchema, style: string, children: BlockNode[]): boolean {
  const roleOf = ({ type, data }: BlockNode): string =>
    (type === "list" ? LIST_ROLES[String(data?.style ?? "unordered")]?.[0] : TIPTAP_ROLES[type]) ?? type;
  const item = schema.vocabulary.nodes.get(schema.nodeName(LIST_ROLES[style]?.[1] ?? ""));
  const names = children.map((child) => schema.nodeName(roleOf(child)));
  return children.length === 0 || !!item?.accepts(["paragraph", ...names]);
}

/** A BlockNote cell holds only text. */
function asLines(node: BlockNode, lose: (what: string) => void): BlockNode[] {
  const { children = [], ...own } = node;
  if (node.type !== "paragraph") lose(`${node.type} block in a table's cell`);
  const lines = node.type === "paragraph" ? [own] : asText(own);
  return [
    ...lines.map((line) => ({ ...line, data: { text: (line.data?.text ?? []) as Rich } })),
    ...children.flatMap((child) => asLines(child, lose)),
  ];
}
