import { fromEditorJs } from "../convert/from-editorjs.js";
import { pictureHtml } from "../convert/html-embeds.js";
import { childrenOf } from "../convert/to-blok.js";
import type { Json, JsonObject } from "../json.js";
import { type Block, type BlockNode, newId, type Reader } from "../model.js";
import { defaultLink } from "../rich/accept.js";
import { Cursor, isRich, plainText, type Rich, toRich } from "../rich/text.js";
import { Catalog, textOf } from "../types/catalog.js";
import { pageAddress } from "./atoms.js";
import { backticks, entity } from "./escape.js";
import type { NotationOption } from "./notation.js";
import { renderInline } from "./render-inline.js";
import { isItem, type Marker, markerOf, nestByDepth, renderItem } from "./render-lists.js";
import { inOrder, renderDatabase, renderTable } from "./render-tables.js";

const builtInTypes = new Set<unknown>(new Catalog("blok2").types.values());

/** The document as GFM, or the block `rootId` with all that it holds. */
export function renderMarkdown(
  doc: Reader,
  catalog: Catalog,
  rootId: string | null,
  options: NotationOption = {},
): string {
  const root = rootId === null ? undefined : doc.get(rootId);
  const blocks = root ? [root] : childrenOf(doc, rootId);
  const markdown = renderNodes(
    blocks.flatMap((block) => shownAs(block, doc, catalog)),
    options,
  );
  return markdown && `${markdown}\n`;
}

/** A block of any dialect as built-in Blok nodes, each with the block's id. Other types show their text. */
function shownAs(block: Block, doc: Reader, catalog: Catalog): BlockNode[] {
  const { id, type, data } = block;
  if (type === "database-comment") return [];
  const children = childrenOf(doc, id).flatMap((child) => shownAs(child, doc, catalog));
  const converted = fromEditorJs(block, catalog, { nextId: newId, drop: () => {} });
  if (!converted && builtInTypes.has(catalog.definitionOf(block))) return [{ id, type, data, children }];

  const texts = (): Rich[] => catalog.fields(block).map((field) => textOf(block, field));
  const nodes = converted ?? texts().map(paragraph);
  // An Editor.js list is numbered on its own, whatever stands before it.
  if (nodes[0]?.type === "list") nodes[0].data = { start: 1, ...nodes[0].data };
  return [...nodes.map((node) => ({ ...node, id })), ...children];
}

function renderNodes(siblings: BlockNode[], options: NotationOption): string {
  let markdown = "";
  let marker: Marker | undefined;
  for (const node of nestByDepth(siblings)) {
    const previous = marker;
    marker = isItem(node) ? markerOf(node, previous) : undefined;
    const text = marker
      ? renderItem(
          node,
          marker,
          renderInline(rich(node.data?.text), options),
          renderNodes(node.children ?? [], options),
        )
      : renderBlock(node, options);
    if (text) markdown += (markdown && (marker?.continues ? "\n" : "\n\n")) + text;
    else marker = previous;
  }
  return markdown;
}

/** One block that is not a list item, with its children. */
function renderBlock(node: BlockNode, options: NotationOption): string {
  const { type, data = {}, children = [] } = node;
  const inner = (): string => renderNodes(children, options);
  const inline = (text: Rich): string => renderInline(text, options);
  switch (type) {
    case "header": {
      const hashes = "#".repeat(Math.min(6, Math.max(1, Number(data.level) || 2)));
      const text = renderInline(rich(data.text), { ...options, oneLine: true }).replace(/(?<=^|\s)#+$/, "\\$&");
      return join(text ? `${hashes} ${text}` : hashes, inner());
    }
    case "quote":
      return quote(join(...paragraphsOf(rich(data.text), options).map(inline), inner()));
    case "callout": {
      const [emoji, body] = [inline(rich(data.emoji)), inner()];
      return quote(emoji && body && children[0]?.type === "paragraph" ? `${emoji} ${body}` : join(emoji, body));
    }
    case "code":
      return join(fence(data), inner());
    case "divider":
      return join("---", inner());
    case "table": {
      const [table, strays] = renderTable(node, cellLines, options);
      return join(table, renderNodes(strays, options));
    }
    case "database": {
      const rows = inOrder(children, (row) => row.data?.position);
      const pages = rows.filter((row) => row.children?.length);
      return join(inline(label(data.title)), renderDatabase(node, rows, options), renderNodes(pages, options));
    }
    default:
      return join(
        ...ownLines(node).map((line) => renderInline(line, { ...options, asBlock: type === "image" })),
        inner(),
      );
  }
}

/** What a block shows of itself, as lines of rich text. */
function ownLines({ type, data = {} }: BlockNode): Rich[] {
  const link = (href: Json | undefined, ...names: (Json | undefined)[]): Rich =>
    toRich(string(names.find(string) ?? href), { link: defaultLink(string(href)) });
  switch (type) {
    case "image": {
      const picture = { url: string(data.url), alt: string(data.alt), title: string(data.caption) };
      return picture.url ? [[{ embed: { html: pictureHtml(picture) } }]] : [rich(data.alt), rich(data.caption)];
    }
    case "video":
    case "audio":
    case "file":
      return [link(data.url, data.title, data.fileName), rich(data.artist), rich(data.caption)];
    case "embed":
      return [link(data.source || data.embed), rich(data.caption)];
    case "bookmark":
      return [link(data.url, data.title), rich(data.description)];
    case "page":
    case "page-link":
      return [link(pageAddress(string(data.pageId)), data.pageId)];
    case "tab":
    case "database":
    case "database-row":
      return [label(data.title)];
    case "code":
      return [toRich(string(data.code), { code: true })];
    default:
      return [rich(data.text)];
  }
}

/** A table cell holds inline Markdown only, so its blocks become lines. */
function cellLines(node: BlockNode): Rich[] {
  const { style, checked } = node.data ?? {};
  const bullet = style === "checklist" ? (checked ? "☑ " : "☐ ") : "• ";
  const own = ownLines(node).filter((line) => line.length > 0);
  const lines = node.type === "list" ? own.map((line) => [{ text: bullet }, ...line]) : own;
  return [...lines, ...(node.children ?? []).flatMap(cellLines)];
}

function fence({ code, language, filename }: JsonObject): string {
  const name = language === "plain text" ? "" : string(language).replace(/\s+/g, "-");
  const info = string(filename) ? `${name || "text"} title="${filename}"` : name;
  const text = string(code);
  const ticks = backticks(text, 3);
  return `${ticks}${info.replace(/[`\\&\r\n]/g, entity)}\n${text.replace(/\r\n?/g, "\n")}${text && "\n"}${ticks}`;
}

/** A text cut at its blank lines. Those would lose their marks, so the notation leaves a text with marked ones whole. */
function paragraphsOf(text: Rich, { notation }: NotationOption): Rich[] {
  if (notation && text.some((segment) => segment.marks && segment.text?.includes("\n"))) return [text];
  const cursor = new Cursor(text);
  return plainText(text)
    .split(/(?<=[^\n])\n\n(?=[^\n])/)
    .map((part) => {
      const taken = cursor.take(part.length);
      cursor.take(2);
      return taken;
    });
}

function quote(markdown: string): string {
  const lines = markdown.split("\n");
  return lines.map((line) => (line ? `> ${line}` : ">")).join("\n");
}

function join(...parts: string[]): string {
  return parts.filter(Boolean).join("\n\n");
}

function paragraph(text: Rich): BlockNode {
  return { type: "paragraph", data: { text } };
}

function label(value: Json | undefined): Rich {
  return toRich(string(value), { bold: true });
}

function rich(value: Json | undefined): Rich {
  return isRich(value) ? value : toRich(string(value));
}

function string(value: Json | undefined): string {
  return typeof value === "string" ? value : "";
}
