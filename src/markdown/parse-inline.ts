import type { Token } from "markdown-it";
import { pictureHtml } from "../dialects/convert/html-embeds.js";
import type { BlockNode } from "../document/model.js";
import { defaultLink } from "../document/rich/accept.js";
import { isSafeMediaUrl, isSafeUrl } from "../document/rich/safety.js";
import { type Marks, type Rich, type Segment, shorten, tidy } from "../document/rich/text.js";
import type { MarkupOption } from "./input/visible-markup.js";
import { embedOf, marksOf, type NotationOption } from "./notation.js";

/** Reports something that the blocks do not keep. */
export type Lose = (message: string) => void;

export interface InlineContext extends NotationOption, MarkupOption {
  lose: Lose;
  /** Keeps a formula between single dollar signs in its text, as `notation` does. */
  inlineMath?: boolean;
}

/** A parsed piece of inline Markdown. `block` is set for an image or formula that can be a block of its own. */
interface Part {
  segment: Segment;
  block?: BlockNode;
  endsLine?: boolean;
}

const FLAGS: Record<string, string> = { strong: "bold", em: "italic", s: "strikethrough" };

/** What is meant as a mark in a picture's title, where Markdown reads none. */
const FORMATTING =
  /(\*\*?|~~|`|\b__?)[^\s*_~`](?:[^*_~`]{0,200}[^\s*_~`])?\1(?!\w)|\[[^\][]{1,200}\]\([^\s()]{1,500}\)|<\/[a-z]+>/;

// Each segment lists the marks of all open tags, so deeper nesting would cost quadratic time.
const MAX_OPEN_TAGS = 100;

export function quoted(text: string): string {
  return JSON.stringify(shorten(text, 60));
}

/** Inline Markdown as one text: formulas and pictures are embeds. */
export function inlineRich(tokens: Token[], context: InlineContext): Rich {
  return plainRich(tokens) ?? tidy(parts(tokens, context).map((part) => part.segment));
}

/** An ordinary paragraph, split where it has a formula or a picture on a line of its own. */
export function paragraphNodes(tokens: Token[], context: InlineContext): BlockNode[] {
  const plain = plainRich(tokens);
  if (plain) return [{ type: "paragraph", data: { text: plain } }];
  const all = parts(tokens, context);
  const nodes: BlockNode[] = [];
  let run: Part[] = [];
  const flush = (beforeBlock: boolean): void => {
    const text = tidy(run.map((part) => part.segment));
    const [first, last] = [text[0], text.at(-1)];
    if (first?.text && nodes.length > 0) first.text = first.text.trimStart();
    if (last?.text && beforeBlock) last.text = last.text.trimEnd();
    const kept = text.filter((segment) => segment.text !== "");
    if (kept.length > 0) nodes.push({ type: "paragraph", data: { text: kept } });
    run = [];
  };
  for (const [index, part] of all.entries()) {
    const isAlone = (): boolean => [all[index - 1], all[index + 1]].every((next) => !next || next.endsLine);
    if (part.block && (isAlone() || part.block.type === "code")) {
      flush(true);
      nodes.push(part.block);
    } else run.push(part);
  }
  flush(false);
  return nodes;
}

/** The text of inline Markdown that has no markup besides block tags, as most has. Otherwise undefined. */
function plainRich(tokens: Token[]): Rich | undefined {
  const text = tokens[0]?.type === "text" && tokens[0].content;
  return text && tokens.every(({ type }, index) => index === 0 || type === "block_tag") ? [{ text }] : undefined;
}

function parts(tokens: Token[], { lose, notation, inlineMath, onVisibleMarkup }: InlineContext): Part[] {
  const found: Part[] = [];
  // Emphasis can nest in itself, so each mark is counted.
  const depths: Record<string, number> = {};
  const marks: Marks = {};
  const pairs = pairedTags(tokens);
  const tags: { end: Token; given: Marks }[] = [];
  let tagged: Marks = {};
  const add = (segment: Segment, extra: Omit<Part, "segment"> = {}): void => {
    const block = marks.link || tags.length > 0 ? undefined : extra.block;
    const all = Object.assign({}, tagged, segment.marks);
    for (const name in marks) if (marks[name]) all[name] = marks[name];
    found.push({ segment: Object.assign(segment, { marks: all }), block, endsLine: extra.endsLine });
  };
  let link = { href: "", start: 0, refused: false };

  for (const token of tokens) {
    const { type, content } = token;
    const flag = FLAGS[token.tag];
    if (flag) {
      depths[flag] = (depths[flag] ?? 0) + token.nesting;
      marks[flag] = depths[flag] > 0;
    } else if (type === "link_open") {
      const [href, title] = [attribute(token, "href"), attribute(token, "title")];
      link = { href, start: found.length, refused: !isSafeUrl(href) };
      if (link.refused) lose(`The link to ${quoted(href)} has an unsafe scheme and became plain text.`);
      else if (href) marks.link = notation ? defaultLink(href) : { href };
      if (title) lose(`The link title ${quoted(title)} was dropped.`);
      if (link.refused && token.markup === "autolink") add({ text: "<" });
    } else if (type === "link_close") {
      if (found.length === link.start) add({ text: link.href });
      if (link.refused && token.markup === "autolink") add({ text: ">" });
      marks.link = null;
    } else if (type === "image") {
      const [url, title, alt] = [attribute(token, "src"), attribute(token, "title"), altText(token)];
      const [markup] = FORMATTING.exec(title) ?? [];
      if (markup) onVisibleMarkup?.("Formatting in a picture's caption", markup);
      if (url && isSafeMediaUrl(url)) {
        const block = { type: "image", data: { url, ...(alt && { alt }), ...(title && { caption: title }) } };
        add({ embed: { html: pictureHtml({ url, alt, title }) } }, { block });
      } else {
        lose(`The image at ${quoted(url)} has no safe address and became plain text.`);
        add({ text: [alt, title].filter(Boolean).join(" ") || url });
      }
    } else if (type === "math") {
      const block = { type: "code", data: { code: content, language: "latex" } };
      add(
        { embed: { equation: { expression: content } } },
        (notation || inlineMath) && token.markup === "$" ? {} : { block },
      );
    } else if (type === "tag_open" || type === "tag_close") {
      const [pair, closed] = [pairs.get(token), tags.findIndex(({ end }) => end === token)];
      const embed = embedOf(token.info, attributesOf(token));
      if (pair) tags.push(pair);
      else if (closed >= 0) tags.splice(closed, 1);
      else if (embed) add({ embed });
      else if (/^<br *\/?>$/.test(content)) add({ text: "\n" });
      else {
        onVisibleMarkup?.("HTML", shorten(content, 40));
        add({ text: content });
      }
      tagged = Object.assign({}, ...tags.map(({ given }) => given));
    } else if (type === "softbreak") add({ text: " " }, { endsLine: true });
    else if (type === "hardbreak") add({ text: "\n" }, { endsLine: true });
    else if (content) add(type === "code_inline" ? { text: content, marks: { code: true } } : { text: content });
  }
  return found;
}

/** Maps each valid opening mark tag to its closing tag and its marks. A mark tag with no partner is read as text. */
function pairedTags(tokens: Token[]): Map<Token, { end: Token; given: Marks }> {
  const pairs = new Map<Token, { end: Token; given: Marks }>();
  const open: Token[] = [];
  for (const token of tokens) {
    if (token.type === "tag_open" && open.length < MAX_OPEN_TAGS && marksOf(token.info, attributesOf(token)))
      open.push(token);
    if (token.type !== "tag_close") continue;
    const at = open.findLastIndex(({ info }) => info === token.info);
    for (const start of at < 0 ? [] : open.splice(at, 1))
      pairs.set(start, { end: token, given: marksOf(start.info, attributesOf(start)) ?? {} });
  }
  return pairs;
}

function attributesOf({ attrs }: Token): Record<string, string> {
  return Object.fromEntries((attrs ?? []).map(([name, value]) => [name, String(value)]));
}

function attribute(token: Token, name: string): string {
  return String(token.attrGet(name) ?? "");
}

function altText({ children }: Token): string {
  const text = (token: Token): string => {
    if (token.type === "image") return altText(token);
    return token.type.endsWith("break") ? " " : token.content;
  };
  return (children ?? []).map(text).join("");
}
