import { DomUtils, parseDocument } from "htmlparser2";
import { tableNode } from "../../src/dialects/convert/table.js";
import type { JsonObject } from "../../src/document/json.js";
import { type BlockNode, newId } from "../../src/document/model.js";
import { TAG_FLAGS } from "../../src/document/rich/marks.js";
import { isSafeMediaUrl, isSafeUrl } from "../../src/document/rich/safety.js";
import { type Marks, plainText, type Rich, slice, tidy } from "../../src/document/rich/text.js";

type HtmlNode = ReturnType<typeof parseDocument>["children"][number];
type Tag = Extract<HtmlNode, { attribs: object }>;

const UNSEEN = /^(head|script|style|template|title|noscript|svg|iframe|object)$/;
const BLOCKS = /^(p|div|h[1-6]|li|ul|ol|dd|dt|blockquote|pre|table|hr|img|section|article|figure|figcaption)$/;

const isTag = (node: HtmlNode): node is Tag => "attribs" in node;
const tagsIn = (tag: Tag): Tag[] => tag.children.filter(isTag);

function marksOf({ name, attribs: { href, style = "" } }: Tag): Marks {
  const flag = TAG_FLAGS.get(name);
  // Word processors say it in styles, and wrap everything in a <b> that is not bold.
  const weight = /font-weight:\s*(\w+)/.exec(style)?.[1];
  return {
    ...(flag && { [flag]: true }),
    ...(weight && { bold: weight === "bold" || Number(weight) >= 600 }),
    ...(/font-style:\s*italic/.test(style) && { italic: true }),
    ...(name === "a" && href && isSafeUrl(href) && { link: { href } }),
  };
}

/** Reads a run of nodes. Loose text becomes blocks like `shape`. */
function read(nodes: HtmlNode[], shape: BlockNode = { type: "paragraph" }, outer: Marks = {}): BlockNode[] {
  const blocks: BlockNode[] = [];
  let line: Rich = [];
  const flush = (): void => {
    const plain = plainText(line);
    const text = tidy(slice(line, plain.length - plain.trimStart().length, plain.trimEnd().length));
    if (text.length > 0) blocks.push({ type: shape.type, data: { ...shape.data, text } });
    line = [];
  };
  const visit = (node: HtmlNode, marks: Marks): void => {
    if (node.nodeType === Node.TEXT_NODE && "data" in node)
      line.push({ text: node.data.replace(/[ \t\r\n]+/g, " "), marks });
    if (!isTag(node) || UNSEEN.test(node.name)) return;
    if (node.name === "br") line.push({ text: "\n" });
    else if (BLOCKS.test(node.name)) {
      flush();
      blocks.push(...readBlock(node, shape, marks));
    } else for (const child of node.children) visit(child, { ...marks, ...marksOf(node) });
  };
  for (const node of nodes) visit(node, outer);
  flush();
  return blocks;
}

function readBlock(tag: Tag, shape: BlockNode, marks: Marks): BlockNode[] {
  const { name, attribs, children, parent } = tag;
  if (name === "hr") return [{ type: "divider" }];
  if (name === "img")
    return attribs.src && isSafeMediaUrl(attribs.src) ? [{ type: "image", data: { url: attribs.src } }] : [];
  if (name === "pre") return [{ type: "code", data: { code: DomUtils.textContent(tag).replace(/\n$/, "") } }];
  if (name === "blockquote") return read(children, { type: "quote" }, marks);
  if (/^h\d$/.test(name)) return read(children, { type: "header", data: { level: Number(name[1]) } }, marks);
  if (name === "table") {
    const rows = tagsIn(tag).flatMap((part) =>
      part.name === "tr" ? [part] : tagsIn(part).filter((row) => row.name === "tr"),
    );
    const cells = rows.map((row) => tagsIn(row).map((cell) => joined(read(cell.children))));
    return rows[0] ? [tableNode(cells, { withHeadings: tagsIn(rows[0])[0]?.name === "th" }, newId)] : [];
  }
  if (name !== "li") return read(children, shape, marks);
  const data: JsonObject = { style: parent && isTag(parent) && parent.name === "ol" ? "ordered" : "unordered" };
  const [first, ...inner] = read(children, { type: "list", data }, marks);
  return first?.type === "list" ? [{ ...first, children: inner }] : [...(first ? [first] : []), ...inner];
}

/** The texts of blocks, a line each. */
export function joined(nodes: BlockNode[]): Rich {
  const texts = (node: BlockNode): Rich[] => [
    (node.data?.text as Rich | undefined) ?? tidy([{ text: String(node.data?.code ?? "") }]),
    ...(node.children ?? []).flatMap(texts),
  ];
  const found = nodes.flatMap(texts).filter((text) => text.length > 0);
  return found.flatMap((text, index) => (index > 0 ? [{ text: "\n" }, ...text] : text));
}

/** Pasted HTML as Blok blocks. Only structure, plain marks and harmless addresses come through. */
export function blocksOfHtml(html: string): BlockNode[] {
  return read(parseDocument(html).children);
}
