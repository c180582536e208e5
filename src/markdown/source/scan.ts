import type { Env, StateBlock, Token } from "markdown-it";
import { badDocument } from "../../document/errors.js";
import { MAX_BLOCK_DEPTH, MAX_BLOCKS } from "../../document/limits.js";
import { parser } from "./parser.js";
import { innerPrefix, type Kind, linePrefix, type References, type Spelling, usualBreaks } from "./spelling.js";

/** A block as it was found. `parent` is an index into the same list, or -1. Its spelling has no `after` or `links`. */
export interface Found {
  spelling: Spelling;
  parent: number;
}

export interface Scan {
  /** In reading order. */
  blocks: Found[];
  references: References;
}

/** Stands between two lists that would otherwise read as one. It is part of a gap, and no block. */
export const SEPARATOR = "<!-- -->";

/** A block's place in the text with line feeds only. Its own text begins at `body`. */
type Range = { kind: Kind; start: number; body: number; end: number; parent: number; opens?: true; defines?: true };

const LEAVES: Record<string, Kind> = {
  paragraph_open: "paragraph",
  heading_open: "heading",
  fence: "fence",
  code_block: "indented",
  hr: "rule",
  table_open: "table",
  html_block: "raw",
  reference_definition: "raw",
  raw: "raw",
};
const CONTAINERS: Record<string, Kind> = { list_item: "item", blockquote: "quote", admonition: "admonition" };

// Text between two `---` lines is front matter only if it is empty or begins like a YAML map. Otherwise they are rules.
const FRONT_MATTER =
  /^(?:---[ \t]*\n(?:(?=(?:[ \t]*(?:#.*)?\n)*(?:["'{]|[^\s:#>*-][^:\n]*:\s)|#.*\n(?:#.*\n)*---)(?:.*\n)+?)??(?:---|\.\.\.)|\+\+\+[ \t]*\n(?:.*\n)*?\+\+\+)[ \t]*(?=\n|$)/;

export function frontMatterOf(text: string): string | undefined {
  return text.startsWith("---") || text.startsWith("+++") ? FRONT_MATTER.exec(text)?.[0] : undefined;
}

/** Finds the blocks of a file, or of a stretch that begins with a top-level block. Inline syntax is not read. */
export function scan(text: string, mdx: boolean, eol = /\r\n?|\n/.exec(text)?.[0] ?? "\n"): Scan {
  const dropped: number[] = [];
  const plain = text.includes("\r")
    ? text.replace(/\r\n?/g, (found, at: number) => {
        if (found.length > 1) dropped.push(at - dropped.length);
        return "\n";
      })
    : text;
  let passed = 0;
  /** Turns an offset in `plain` into one in `text`. It must be called with ascending offsets. */
  const inText = (offset: number): number => {
    while ((dropped[passed] ?? offset) < offset) passed++;
    return offset + passed;
  };

  const { ranges, references } = rangesIn(plain, mdx);
  const blocks: Found[] = [];
  let done = 0;
  for (const { kind, parent, opens, ...range } of ranges) {
    const lineStart = range.start === 0 ? 0 : plain.lastIndexOf("\n", range.start - 1) + 1;
    const [start, body, end] = [inText(range.start), inText(range.body), inText(range.end)];
    const spelling: Spelling = {
      kind,
      gap: text.slice(done, start),
      indent: lineStart === range.start ? "" : asPrefix(plain.slice(lineStart, range.start)),
      marker: text.slice(start, body),
      text: text.slice(body, end),
      eol,
      within: innerPrefix(blocks[parent]?.spelling),
    };
    if (opens) spelling.opens = true;
    if (mdx) spelling.mdx = true;
    if ((plain !== text || linePrefix(spelling)) && /[\r\n]/.test(spelling.text)) removePrefixes(spelling);
    blocks.push({ spelling, parent });
    done = end;
  }
  const last = blocks.at(-1);
  if (last) last.spelling.trail = text.slice(done);
  return { blocks, references };
}

function asPrefix(lineStart: string): string {
  return lineStart.replace(/[^>\t ]/g, " ").replace(/>(?![ \t])/g, "> ");
}

function removePrefixes(spelling: Spelling): void {
  const prefix = linePrefix(spelling);
  const [first = "", ...rest] = spelling.text.split(/(\r\n?|\n)/);
  const [lines, breaks] = [[first], [] as string[]];
  for (let at = 0; at < rest.length; at += 2) {
    const line = rest[at + 1] ?? "";
    const length = line.startsWith(prefix) ? prefix.length : prefixLength(line, prefix);
    breaks.push(rest[at] + line.slice(0, length));
    lines.push(line.slice(length));
  }
  spelling.text = lines.join("\n");
  if (usualBreaks(spelling).some((usual, at) => usual !== breaks[at])) spelling.breaks = breaks;
}

/** How much of `line` stands for `prefix`, when it has other white space or, as a lazy line, only a part of it. */
export function prefixLength(line: string, prefix: string): number {
  const parts = prefix.split(">");
  let at = 0;
  for (let quotes = 1; quotes < parts.length; quotes++) {
    const sign = /^[ \t]*>/.exec(line.slice(at));
    if (!sign) return at;
    at += sign[0].length;
  }
  const last = parts.at(-1) ?? "";
  const most = columnsOf(line.slice(0, at) + last);
  while (/[ \t]/.test(line[at] ?? "") && columnsOf(line.slice(0, at)) < most) at++;
  return at;
}

/** The width of a line's beginning, with tab stops every four columns. */
export function columnsOf(start: string): number {
  let columns = 0;
  for (const char of start) columns += char === "\t" ? 4 - (columns % 4) : 1;
  return columns;
}

function rangesIn(text: string, mdx: boolean): { ranges: Range[]; references: References } {
  const front = frontMatterOf(text);
  const ranges: Range[] = front ? [{ kind: "raw", start: 0, body: 0, end: front.length, parent: -1 }] : [];
  const env = { mdx, references: Object.create(null) };
  const { tokens, starts, eMarks } = tokenize(text, env, front ? front.split("\n").length : 0);
  const open: number[] = [];
  for (const [index, token] of tokens.entries()) {
    const start = starts[index] ?? 0;
    const [first = 0, next = 0] = token.map ?? [];
    const [parent, previous] = [open.at(-1) ?? -1, ranges.at(-1)];
    const container = CONTAINERS[token.type.replace(/_open$|_close$/, "")];
    const kind = container ?? LEAVES[token.type];
    if (token.nesting < 0 && container) open.pop();
    if (token.nesting < 0 || !kind || isSeparator(tokens, index)) continue;

    const range: Range = { kind, start, body: start, end: eMarks[container ? first : next - 1] ?? 0, parent };
    if (container) {
      if (open.push(ranges.length) > MAX_BLOCK_DEPTH) throw tooDeep();
      if (kind === "item" && tokens[index - 1]?.nesting === 1) range.opens = true;
      const line = text.slice(start, range.end);
      range.body +=
        (kind === "item" ? /^\d*.(?:[ \t]{1,4}(?=\S)|[ \t](?=\s*\S))?/ : /^> ?|/).exec(line)?.[0].length ?? 0;
    } else if (kind === "indented") range.start = codeIndentStart(text, range, token.content);
    else if (kind === "fence" || token.type === "html_block")
      range.end = withoutBlankLines(text, range, token.content, next - first - Number(kind === "fence"));

    // What begins on a container's first line is its text if it is a paragraph, and otherwise its first child.
    if (previous && parent === ranges.length - 1 && previous.end > start) {
      previous.end = kind === "paragraph" ? range.end : range.start;
      previous.body = kind === "paragraph" ? Math.min(previous.body, start) : range.start;
      if (kind === "paragraph") continue;
    }
    if (token.type === "reference_definition") {
      range.defines = true;
      if (previous?.defines && previous.parent === parent && tokens[index - 1]?.map?.[1] === first) {
        previous.end = range.end;
        continue;
      }
    }
    if (!container && open.length >= MAX_BLOCK_DEPTH) throw tooDeep();
    if (ranges.push(range) > MAX_BLOCKS) throw tooMany();
  }
  return { ranges, references: env.references };
}

function isSeparator(tokens: Token[], index: number): boolean {
  return (
    tokens[index]?.type === "html_block" &&
    tokens[index]?.content.trim() === SEPARATOR &&
    /list_close|code_block/.test(tokens[index - 1]?.type ?? "") &&
    /list_open|code_block/.test(tokens[index + 1]?.type ?? "")
  );
}

/** Moves `body` back over the code's own leading white space, and returns where the four columns before that begin. */
function codeIndentStart(text: string, range: Range, code: string): number {
  const own = /^[ \t]*/.exec(code)?.[0] ?? "";
  if (text.startsWith(own, range.body - own.length)) range.body -= own.length;
  let start = range.body;
  for (let columns = 0; columns < 4 && /[ \t]/.test(text[start - 1] ?? ""); start--)
    columns += text[start - 1] === "\t" ? 4 : 1;
  return start;
}

/**
 * A block that is never closed takes the blank lines at the end of its container, which belong to the next gap. Only its
 * `content`, of so many `lines`, tells whether a last `>` is a quote's or its own.
 */
function withoutBlankLines(text: string, { start, end }: Range, content: string, lines: number): number {
  let [last, left]: [number, number?] = [end];
  for (let at = text.lastIndexOf("\n", last - 1); at > start; at = text.lastIndexOf("\n", last - 1)) {
    if (!/^[ \t>]*$/.test(text.slice(at + 1, last))) break;
    left ??= lines - (content.trim() ? countLines(content.trimEnd()) : 0);
    if (left-- <= 0) break;
    last = at;
  }
  return last;
}

const WANTED = /^(?!inline|t[rhd]|tbody|(?:paragraph|heading|table)_close)/;
const wanted = new Map<string, boolean>();
/** A paragraph takes one token, and a list item with its list and text five. */
const MAX_TOKENS = 5 * MAX_BLOCKS;
const MAX_LINES = 4_000_000;

/** Runs markdown-it's block rules from line `from` on. `starts` has the offset of each token's first character. */
function tokenize(text: string, env: Env, from: number): { tokens: Token[]; starts: number[]; eMarks: number[] } {
  if (text.length > MAX_LINES && countLines(text) > MAX_LINES)
    throw badDocument("has lines past the limit of 4,000,000", { reason: "limit", limit: MAX_LINES });
  const md = parser();
  const [tokens, starts]: [Token[], number[]] = [[], []];
  const state: StateBlock = new md.block.State(text, md, env, tokens);
  const push = state.push.bind(state);
  const discarded = new state.Token("", "", 0);
  state.push = (type, tag, nesting): Token => {
    if (!wanted.has(type)) wanted.set(type, WANTED.test(type));
    if (!wanted.get(type)) {
      state.level += nesting;
      return discarded;
    }
    const { line } = state;
    const start = type === "list_item_open" ? (state.bMarks[line] ?? 0) + (state.tShift[line] ?? 0) : state.env.start;
    if (starts.push(Number(start)) > MAX_TOKENS) throw tooMany();
    return push(type, tag, nesting);
  };
  state.line = from;
  md.block.tokenize(state, from, state.lineMax);
  return { tokens, starts, eMarks: state.eMarks };
}

function countLines(text: string): number {
  let count = 1;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) count++;
  return count;
}

function tooMany(): Error {
  return badDocument("has blocks past the limit of 200,000", { reason: "limit", limit: MAX_BLOCKS });
}

function tooDeep(): Error {
  return badDocument("nests blocks past the limit of 64 levels", { reason: "limit", limit: MAX_BLOCK_DEPTH });
}

/** The definitions that a text may refer to. Undefined if there are none. */
export function linksIn(text: string, references: () => References): References | undefined {
  let links: References | undefined;
  for (const [, written = ""] of text.includes("]") ? text.matchAll(/\[((?:[^[\]\\]|\\[\s\S]){1,999})\]/g) : []) {
    const label = parser().utils.normalizeReference(written);
    const found = Object.hasOwn(references(), label) && references()[label];
    if (found) links = { ...links, [label]: found };
  }
  return links;
}
