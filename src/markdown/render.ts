import { pictureHtml } from "../dialects/convert/html-embeds.js";
import { childrenOf } from "../dialects/convert/to-blok.js";
import type { Catalog } from "../document/catalog.js";
import type { Json, JsonObject } from "../document/json.js";
import type { Block, BlockNode, Reader } from "../document/model.js";
import { defaultLink } from "../document/rich/accept.js";
import { Cursor, isRich, plainText, type Rich, toRich } from "../document/rich/text.js";
import { pageAddress } from "./atoms.js";
import { FENCED } from "./block-tags.js";
import { backticks, entity } from "./escape.js";
import { alertFor } from "./input/alerts.js";
import type { NotationOption } from "./notation.js";
import { renderInline } from "./render-inline.js";
import { isItem, type Marker, markerOf, nestByDepth, renderItem } from "./render-lists.js";
import { inOrder, renderDatabase, renderTable } from "./render-tables.js";
import { type Shown, shownAs } from "./shown.js";

export interface RenderOptions extends NotationOption {
  /** Returns the block tag for a node, or "" for none. It is called in reading order. */
  tag?(node: Shown, empty: boolean): string;
  /** Writes containers between `:::` lines. */
  fences?: boolean;
  /** Writes a callout as the alert that has its look. */
  alerts?: boolean;
}

/** The Markdown of consecutive siblings, with what is needed to join it to the runs before and after. */
export interface Run {
  markdown: string;
  /** Whether it continues the list before it, in which case no blank line comes between. */
  continues: boolean;
  marker?: Marker;
}

/** The document as GFM, or the block `rootId` with all that it holds. */
export function renderMarkdown(
  doc: Reader,
  catalog: Catalog,
  rootId: string | null,
  options: RenderOptions = {},
): string {
  const root = rootId === null ? undefined : doc.get(rootId);
  return renderBlocks(doc, catalog, root ? [root] : childrenOf(doc, rootId), options);
}

/** A run of sibling blocks, with all that they hold. */
export function renderBlocks(doc: Reader, catalog: Catalog, blocks: Block[], options: RenderOptions = {}): string {
  const nodes = blocks.flatMap((block) => shownAs(block, doc, catalog));
  const { markdown } = renderRun(nodes, options);
  return markdown && `${markdown}\n`;
}

/** `marker` is that of the sibling before the first, when that is a list item. */
export function renderRun(siblings: Shown[], options: RenderOptions, marker?: Marker): Run {
  const run: Run = { markdown: "", continues: false, marker };
  for (const node of nestByDepth(siblings)) {
    const own = isItem(node) ? markerOf(node, run.marker) : undefined;
    const text = own ? item(node, own, options) : renderBlock(node, options);
    if (!text) continue;
    if (run.markdown) run.markdown += own?.continues ? "\n" : "\n\n";
    else run.continues = own?.continues === true;
    run.markdown += text;
    run.marker = own;
  }
  return run;
}

function tagged(text: string, node: Shown, options: RenderOptions, empty = false): string {
  const tag = options.tag?.(node, empty) ?? "";
  return text && tag ? `${text} ${tag}` : text || tag;
}

function item(node: Shown, marker: Marker, options: RenderOptions): string {
  const { data, children = [] } = node;
  const text = renderInline(rich(data?.text), options);
  // Plain Markdown reads an empty item's first paragraph as the item's text. Keep that so when the item has a tag.
  const lends = !text && !options.notation && data?.style !== "checklist" && children[0]?.type === "paragraph";
  const head = tagged(text, node, options);
  const body = renderRun(children, options).markdown;
  return lends && head ? renderItem(node, marker, "", head + body) : renderItem(node, marker, head, body);
}

/** One block that is not a list item, with its children. */
function renderBlock(node: Shown, options: RenderOptions): string {
  const { type, data = {}, children = [] } = node;
  const inner = (nodes = children): string => renderRun(nodes, options).markdown;
  const inline = (text: Rich): string => renderInline(text, options);
  const tag = (text = "", empty = false): string => tagged(text, node, options, empty);
  const table = (grid: string): string => {
    const above = tagged("", { ...node, kind: "table" }, options, !grid);
    return [above, grid].filter(Boolean).join("\n");
  };
  const database = (): string => {
    const rows = inOrder(children, (row) => row.data?.position);
    return join(table(renderDatabase(node, rows, options)), inner(rows.filter((row) => row.children?.length)));
  };
  const labelKey = options.fences ? FENCED.get(type) : undefined;
  if (labelKey !== undefined) {
    const head = `::: ${type} ${string(data[labelKey]).replace(/\s+/g, " ")}`.trimEnd();
    const opening = tagged(head, { ...node, kind: node.kind === type ? undefined : node.kind }, options);
    return [opening, type === "database" ? database() : inner(), ":::"].filter(Boolean).join("\n");
  }
  switch (type) {
    case "header": {
      const hashes = "#".repeat(Math.min(6, Math.max(1, Number(data.level) || 2)));
      const text = renderInline(rich(data.text), { notation: options.notation, oneLine: true }).replace(
        /(?<=^|\s)#+$/,
        "\\$&",
      );
      return join(tag(text ? `${hashes} ${text}` : hashes), inner());
    }
    case "quote":
      return quote(join(tag(join(...paragraphsOf(rich(data.text), options).map(inline))), inner()));
    case "callout": {
      const [own, emoji, body] = [tag(), inline(rich(data.emoji)), inner()];
      const alert = options.alerts && body && alertFor(data);
      if (alert) return quote(alert + (children[0]?.type === "paragraph" ? "\n" : "\n\n") + body);
      const leads = emoji && body && children[0]?.type === "paragraph";
      return quote(join(own, leads ? `${emoji} ${body}` : join(emoji, body)));
    }
    case "code":
      return join(fence(data, tag()), inner());
    case "divider":
      return join(tag("---"), inner());
    case "table": {
      const [grid, strays] = renderTable(node, cellLines, options);
      return join(table(grid), inner(strays));
    }
    case "database": {
      const title = inline(label(data.title));
      return join(tag(title, !title), database());
    }
    default: {
      const how = { notation: options.notation, asBlock: type === "image" };
      const lines = ownLines(node).map((line) => renderInline(line, how));
      const shown = lines.filter(Boolean).map((line) => tag(line));
      return join(...(shown.length > 0 ? shown : [tag("", true)]), inner());
    }
  }
}

/** A block's own content, without its children, as lines of rich text. */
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

function fence({ code, language, filename }: JsonObject, tag: string): string {
  const name = language === "plain text" ? "" : string(language).replace(/\s+/g, "-");
  const info = string(filename) ? `${name || "text"} title="${filename}"` : name;
  const text = string(code);
  const ticks = backticks(text, 3);
  const opening = `${ticks}${info.replace(/[`\\&\r\n]/g, entity)}${tag && ` ${tag}`}`;
  return `${opening}\n${text.replace(/\r\n?/g, "\n")}${text && "\n"}${ticks}`;
}

/**
 * Splits a text at its blank lines. With `notation`, a text that has marks on a line break stays whole, to keep them.
 */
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
  return parts.reduce((text, part) => (text && part ? `${text}\n\n${part}` : text || part), "");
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
