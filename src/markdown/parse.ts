import type { Token } from "markdown-it";
import { tableNode } from "../dialects/convert/table.js";
import type { Warn } from "../document/errors.js";
import type { JsonObject } from "../document/json.js";
import { type BlockNode, newId } from "../document/model.js";
import { unixLines } from "../document/rich/accept.js";
import { type Rich, tidy, toRich } from "../document/rich/text.js";
import { FENCED } from "./block-tags.js";
import { ALERT, takeAlert } from "./input/alerts.js";
import type { NotationOption } from "./notation.js";
import { type InlineContext, inlineRich, type Lose, paragraphNodes, quoted } from "./parse-inline.js";
import { type TagOptions, tagsIn } from "./tag-rules.js";
import { tokenizer } from "./tokenizer.js";

const MAX_WARNINGS = 20;

/** A token with those between it and its closing one. */
interface Element {
  token: Token;
  inside: Element[];
}

/** A parsed block. `tags` holds the ids from the `{#id}` tags in its Markdown. */
export interface Parsed extends BlockNode {
  tags?: string[];
  /** The kind in its tag, as in `{#id .toggle}`. */
  kind?: string;
  /** Set on the first item of each list, if the option `marksLists` is on. */
  opensList?: true;
  children?: Parsed[];
}

export interface ParseOptions extends NotationOption, TagOptions, Pick<InlineContext, "inlineMath"> {
  /** A tag ends a quote's own text, so that the paragraphs after it are its children. */
  tagsEndText?: boolean;
  marksLists?: boolean;
  /** Reads a quote that starts with `[!NOTE]` or the like as a callout. */
  alerts?: boolean;
  /** Warns of text that is evidently meant as markup, but is not read as any. */
  warnsOfMarkup?: boolean;
}

interface Context extends InlineContext, ParseOptions {
  lines: string[];
  /** Tokenises more inline Markdown, with the options and the link definitions of the whole. */
  tokensOf(inline: string): Token[];
  /** The labels that links use. Each is removed when its first definition is reached. */
  used: Set<unknown>;
}

/** Markdown as Blok-shaped nodes. This module loads markdown-it, so import it only when it is needed. */
export function parseMarkdown(markdown: string, warn: Warn, options: ParseOptions = {}): Parsed[] {
  const source = unixLines(markdown.replace(/^\uFEFF/, ""));
  const losses = new Set<string>();
  const kinds = new Set<string>();
  const tell = (kind: string, example: string): void => {
    if (!kinds.has(kind)) losses.add(`${kind} was kept as visible text, such as ${quoted(example)}.`);
    kinds.add(kind);
  };
  const onVisibleMarkup = options.warnsOfMarkup ? tell : undefined;
  const env = { ...options, onVisibleMarkup };
  const tokens = tokenizer.parse(source, env);
  if (tokens.some(({ info, type }) => type === "paragraph_open" && info === "footnote"))
    losses.add("Footnotes were kept as text.");
  const used = new Set(tokens.some(({ type }) => type === "reference_definition") ? tokens.flatMap(labels) : []);
  const nodes = blocks(nest(tokens), {
    lose: (message) => losses.add(message),
    lines: source.split("\n"),
    tokensOf: (inline) => tokenizer.parseInline(inline, env)[0]?.children ?? [],
    used,
    onVisibleMarkup,
    ...options,
  });

  for (const message of [...losses].slice(0, MAX_WARNINGS)) warn("MARKDOWN_DEGRADED", message);
  if (losses.size > MAX_WARNINGS)
    warn("MARKDOWN_DEGRADED", `${losses.size - MAX_WARNINGS} more details were not kept.`);
  return nodes;
}

function labels({ children }: Token): unknown[] {
  return (children ?? []).flatMap((token) => [...(token.meta?.label ? [token.meta.label] : []), ...labels(token)]);
}

function nest(tokens: Token[]): Element[] {
  const top: Element[] = [];
  const open = [top];
  for (const token of tokens) {
    if (token.nesting < 0) {
      open.pop();
      continue;
    }
    const element = { token, inside: [] };
    open.at(-1)?.push(element);
    if (token.nesting > 0) open.push(element.inside);
  }
  return top;
}

function inlineOf({ inside }: Element): Token[] {
  return inside[0]?.token.children ?? [];
}

function blocks(elements: Element[], context: Context): Parsed[] {
  const top: Parsed[] = [];
  const open = [top];
  for (const element of elements) {
    const { type } = element.token;
    if (type === "container_close") {
      if (open.length > 1) open.pop();
      continue;
    }
    const { tags, kind } = tagsOf(element);
    const nodes = block(element, context);
    // A line with nothing but a block tag stands for an empty paragraph.
    if (tags.length > 0 && nodes.length === 0) nodes.push({ type: "paragraph", data: { text: [] } });
    for (const node of nodes)
      open.at(-1)?.push(tags.length > 0 ? Object.assign(node, { tags }, kind && { kind }) : node);
    if (type === "container_open") open.push(nodes[0]?.children ?? []);
  }
  return top;
}

function tagsOf(element: Element): { tags: string[]; kind?: string } {
  return tagsIn([element.token, ...inlineOf(element)]);
}

function block(element: Element, context: Context): Parsed[] {
  const { token, inside } = element;
  const { lose } = context;
  switch (token.type) {
    case "paragraph_open":
      return paragraphNodes(inlineOf(element), context);
    case "heading_open":
      return [{ type: "header", data: { text: inlineRich(inlineOf(element), context), level: Number(token.tag[1]) } }];
    case "bullet_list_open":
    case "ordered_list_open":
      return list(element, context);
    case "blockquote_open":
      return [quote(inside, context)];
    case "container_open": {
      const key = FENCED.get(token.info);
      return [{ type: token.info, data: key && token.content ? { [key]: token.content } : {}, children: [] }];
    }
    case "hr":
      return [{ type: "divider", data: {} }];
    case "table_open":
      return [table(element, context)];
    case "fence":
    case "code_block":
      return [code(token, lose)];
    case "reference_definition":
      return unusedDefinition(token, context).map((text) => ({ type: "paragraph", data: { text } }));
    default:
      lose("Markdown that is nested too deeply was kept as text.");
      return [{ type: "paragraph", data: { text: toRich(token.content) } }];
  }
}

function quote(inside: Element[], context: Context): Parsed {
  const [first] = inside;
  if (first?.token.type === "paragraph_open" && ALERT.test(first.inside[0]?.token.content ?? "")) {
    if (context.alerts && ALERT.test(inlineOf(first)[0]?.content ?? ""))
      return { type: "callout", data: takeAlert(inlineOf(first)), children: blocks(inside, context) };
    context.lose("An alert, such as [!NOTE], became a plain quote.");
  }
  return withText("quote", {}, inside, Number.POSITIVE_INFINITY, context);
}

/** The text of a link definition that no link uses, since it is often ordinary prose such as "[Note]: ready". */
function unusedDefinition({ meta, map }: Token, { used, lines, lose }: Context): Rich[] {
  if (used.delete(meta?.label)) return [];
  const text = lines.slice(...(map ?? [0, 0])).join("\n");
  lose("A link definition that no link uses was kept as text.");
  return [toRich(text.slice(text.indexOf("[")))];
}

/** A block whose text is the first paragraphs of `inside`, at most `most` of them. The rest are its children. */
function withText(type: string, data: JsonObject, inside: Element[], most: number, context: Context): Parsed {
  const paragraphs: Rich[] = [];
  const tags: string[] = [];
  let kind: string | undefined;
  let count = 0;
  for (const element of inside) {
    const { type: opening } = element.token;
    if (paragraphs.length >= most || (context.tagsEndText && tags.length > 0)) break;
    if (opening === "paragraph_open") paragraphs.push(inlineRich(inlineOf(element), context));
    else if (opening === "reference_definition") paragraphs.push(...unusedDefinition(element.token, context));
    else break;
    const own = tagsOf(element);
    tags.push(...own.tags);
    kind ??= own.kind;
    if (most > 1 && own.tags.length > 0 && paragraphs.at(-1)?.length === 0) paragraphs.pop();
    count++;
  }
  const text =
    paragraphs.length > 1
      ? tidy(paragraphs.flatMap((rich, index) => (index > 0 ? [{ text: "\n\n" }, ...rich] : rich)))
      : (paragraphs[0] ?? []);
  const children = blocks(inside.slice(count), context);
  const node: Parsed = { type, data: { text, ...data } };
  if (tags.length > 0) node.tags = [...new Set(tags)];
  if (kind) node.kind = kind;
  if (children.length > 0) node.children = children;
  return node;
}

function list({ token, inside }: Element, context: Context): Parsed[] {
  const ordered = token.type === "ordered_list_open";
  const first = Number(token.attrGet("start") ?? 1);
  return inside.map((item, index) => {
    const checked = item.token.meta?.checked;
    let data: JsonObject = { style: ordered ? "ordered" : "unordered" };
    if (typeof checked === "boolean") {
      if (ordered) context.lose("Numbered tasks became a checklist without numbers.");
      data = { style: "checklist", checked };
    } else if (ordered && first + index !== 1 && (index === 0 || inside[index - 1]?.token.meta)) {
      data.start = first + index;
    }
    const node = withText("list", data, item.inside, 1, context);
    if (context.marksLists && index === 0) node.opensList = true;
    return node;
  });
}

function code({ info, content }: Token, lose: Lose): BlockNode {
  const words = tokenizer.utils.unescapeAll(info).trim();
  const [, language = "", rest = ""] = /^(\S*)\s*(.*)$/s.exec(words) ?? [];
  const filename = /^title="([^"]+)"$/.exec(rest)?.[1];
  if (rest && !filename) lose(`The code fence's options ${quoted(rest)} were dropped.`);
  const data = { code: content.replace(/\n$/, ""), language: language || "plain text", ...(filename && { filename }) };
  return { type: "code", data };
}

function table({ inside }: Element, context: Context): BlockNode {
  const rows = inside.flatMap((section) => section.inside);
  const texts = rows.map((row, index) => {
    const cells = row.inside.map((cell) => inlineRich(cellTokens(cell, context), context));
    const surplus = index > 0 ? surplusCells(row, context) : [];
    return surplus.length > 0 ? cells.with(-1, tidy([...(cells.at(-1) ?? []), ...surplus])) : cells;
  });
  // Markdown cannot leave out the heading row, so an empty one stands for none.
  const withHeadings = texts.length === 1 || Boolean(texts[0]?.some((text) => text.length > 0));
  const styles = rows[0]?.inside.map(({ token }) => {
    const side = /center|right/.exec(String(token.attrGet("style")))?.[0];
    return side ? { placement: `top-${side}` } : {};
  });
  return tableNode(texts.slice(withHeadings ? 0 : 1), { withHeadings }, newId, styles);
}

/** A read gives cells no tags, so what looks like one at the end of a cell is text, unless it names a block. */
function cellTokens(cell: Element, { readTag }: Context): Token[] {
  return inlineOf(cell).map((token) => {
    const isText = token.type === "block_tag" && readTag?.(String(token.meta?.blockId), false) === undefined;
    return isText ? Object.assign(token, { type: "text", content: token.markup }) : token;
  });
}

/** Recovers, as text, a row's cells beyond the width of the heading row. GFM would drop them. */
function surplusCells({ token, inside }: Element, context: Context): Rich {
  const { lines, lose, tokensOf } = context;
  const line = (lines[token.map?.[0] ?? -1] ?? "").replace(/^[\s>]*\|?/, "");
  const cells = line.split(/(?<!\\)\|/).slice(inside.length);
  const surplus = cells.filter((cell) => cell.trim());
  if (surplus.length > 0)
    lose("A table row has more cells than its heading row; they were joined to its last cell. A bar in a cell is \\|.");
  return surplus.flatMap((cell) => [{ text: " | " }, ...inlineRich(tokensOf(cell.trim()), context)]);
}
