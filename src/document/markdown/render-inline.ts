import { type Picture, shownBy } from "../convert/html-embeds.js";
import { getAt } from "../json.js";
import { isSafeMediaUrl, runsCode } from "../rich/safety.js";
import { type Marks, type Rich, type Segment, tidy } from "../rich/text.js";
import { backticks, destination, entity, escapeInline, escapeLineStarts } from "./escape.js";

const DELIMITERS = { bold: "**", italic: "*", strikethrough: "~~" };
const EMPHASES = Object.keys(DELIMITERS) as (keyof typeof DELIMITERS)[];
const SPANS = ["link", ...EMPHASES] as const;
type Span = (typeof SPANS)[number];

/** One piece of the output. `text` is not escaped yet; `head` and `tail` ask for its end characters as entities. */
interface Piece {
  kind: "text" | "raw" | "math" | "open" | "close";
  value: string;
  linked?: boolean;
  head?: boolean;
  tail?: boolean;
}

/** Rich text as inline Markdown. With `oneLine`, for headings and table cells, line breaks are entities. */
export function renderInline(rich: Rich, oneLine = false): string {
  const pieces = layOut(atoms(rich));
  makeFlanking(pieces);
  const dollars = pieces.reduce((sum, { value }) => sum + value.split("$").length - 1, 0);
  const written = pieces.map((piece, index) => {
    if (piece.kind !== "text") return piece.value;
    const text = writeText(piece, dollars > 1);
    return pieces[index + 1]?.value.startsWith("[") ? text.replace(/!$/, "\\!") : text;
  });
  const markdown = written.join("").replace(/\s$/, entity);
  if (oneLine) return markdown.replace(/^\s|\n/g, entity);
  return escapeLineStarts(markdown.replaceAll("\n", "\\\n"));
}

export function renderPicture({ url, alt, title }: Picture): string {
  const label = escapeInline(alt)
    .replaceAll("$", "\\$")
    .replace(/[\r\n]/g, entity);
  return `![${label}](${destination(runsCode(url) && !isSafeMediaUrl(url) ? "" : url, title)})`;
}

/** The text with only the marks that Markdown has, cut so that white space at the edge of a run stands alone. */
function atoms(rich: Rich): Rich {
  const cut = tidy(rich.flatMap(simplify)).flatMap((segment): Rich => {
    const { text, marks } = segment;
    if (text === undefined) return [segment];
    if (marks?.code) {
      const lines = text.split(/([\r\n])/).filter(Boolean);
      return lines.map((line) => ({ text: line, marks: { ...marks, code: !/[\r\n]/.test(line) } }));
    }
    const start = text.length - text.trimStart().length;
    const core = text.trim();
    return [text.slice(0, start), core, text.slice(start + core.length)].flatMap((part) =>
      part ? [{ text: part, marks: { ...marks } }] : [],
    );
  });
  // Emphasis cannot begin or end with white space, where it does not show anyway.
  for (const order of [cut, cut.toReversed()]) {
    let before: Marks | undefined;
    for (const { text, marks } of order) {
      if (marks && !marks.code && text?.trim() === "") for (const name of EMPHASES) marks[name] &&= before?.[name];
      before = marks;
    }
  }
  return tidy(cut);
}

function simplify({ text, embed, marks: given = {} }: Segment): Rich {
  const href = getAt(given, ["link", "href"]);
  const link = typeof href === "string" && href !== "" && !runsCode(href) ? href : undefined;
  const marks = { link, ...Object.fromEntries(EMPHASES.map((name) => [name, Boolean(given[name])])) };
  if (text !== undefined) return [{ text, marks: { ...marks, code: Boolean(given.code) } }];
  if (embed?.equation) return embed.equation.expression?.trim() ? [{ embed, marks }] : [];
  if (embed?.page) return [{ text: embed.page.id, marks: { ...marks, link: pageAddress(embed.page.id) } }];
  // From here on an `html` embed holds finished Markdown.
  return shownBy(embed?.html ?? "").map((part) =>
    typeof part === "string" ? { text: part, marks } : { embed: { html: renderPicture(part) }, marks },
  );
}

export function pageAddress(id: string): string {
  return encodeURIComponent(String(id).toWellFormed());
}

/** Nests the marks, the longest-lasting outermost, so that each is opened as seldom as it can be. */
function layOut(rich: Rich): Piece[] {
  const pieces: Piece[] = [];
  const open: { name: Span; end: number; at: number; href: string }[] = [];
  const italics: [number, number][] = [];
  const ends = runEnds(rich);

  for (let index = 0; index <= rich.length; index++) {
    const ended = open.findIndex(({ end }) => end <= index);
    for (const { name, at, href } of ended < 0 ? [] : open.splice(ended).reverse()) {
      if (name === "italic") italics.push([at, pieces.length]);
      const only = pieces.length === at + 2 ? pieces[at + 1] : undefined;
      if (name !== "link") pieces.push({ kind: "close", value: DELIMITERS[name] });
      else if (only?.kind === "text" && only.value === href && /^https?:[^\s<>\p{Cc}$`]+$/u.test(href)) {
        pieces.splice(at, 2, { kind: "raw", value: `<${href}>` });
      } else pieces.push({ kind: "raw", value: `](${destination(href)})` });
    }
    const segment = rich[index];
    if (!segment) break;
    const end = (name: Span): number => ends[name][index] ?? 0;
    const wanted = SPANS.filter((name) => segment.marks?.[name] && !open.some((span) => span.name === name));
    for (const name of wanted.sort((a, b) => end(b) - end(a))) {
      open.push({ name, end: end(name), at: pieces.length, href: String(segment.marks?.link) });
      pieces.push(name === "link" ? { kind: "raw", value: "[" } : { kind: "open", value: DELIMITERS[name] });
    }
    pieces.push(content(segment));
  }
  // Asterisks that touch form one run, which parsers may split otherwise than it was meant.
  const isBold = (at: number): boolean => pieces[at]?.value === "**" && pieces[at]?.kind !== "text";
  for (const pair of italics) {
    if (!pair.some((at) => isBold(at - 1) || isBold(at + 1))) continue;
    for (const at of pair) Object.assign(pieces[at] ?? {}, { value: "_" });
  }
  return pieces;
}

/** For each mark and segment, the index at which that mark stops or changes. */
function runEnds(rich: Rich): Record<Span, number[]> {
  const of = (name: Span): number[] => {
    const ends = rich.map((_, index) => index + 1);
    for (let index = rich.length - 2; index >= 0; index--) {
      if (rich[index]?.marks?.[name] === rich[index + 1]?.marks?.[name]) ends[index] = ends[index + 1] ?? 0;
    }
    return ends;
  };
  return { link: of("link"), bold: of("bold"), italic: of("italic"), strikethrough: of("strikethrough") };
}

function content({ text = "", embed, marks }: Segment): Piece {
  if (embed?.equation) return { kind: "math", value: `$${embed.equation.expression.trim().replace(/[\r\n]+/g, " ")}$` };
  if (embed) return { kind: "raw", value: embed.html ?? "" };
  if (!marks?.code) return { kind: "text", value: text, linked: Boolean(marks?.link) };
  const ticks = backticks(text, 1);
  const pad = /^`|`$/.test(text) || (text.startsWith(" ") && text.endsWith(" ") && /[^ ]/.test(text)) ? " " : "";
  return { kind: "raw", value: ticks + pad + text + pad + ticks };
}

const PUNCTUATION = /[\p{P}\p{S}]/u;
const BOUNDARY = /[\p{P}\p{S}\p{Zs}\t\n]/u;

/**
 * CommonMark takes no delimiter for emphasis that has white space inside it, or punctuation inside and a letter outside,
 * as CJK text often has. An entity begins and ends with punctuation, so spelling that character as one settles both.
 */
function makeFlanking(pieces: Piece[]): void {
  const edge = (piece: Piece | undefined, side: "head" | "tail"): string => {
    if (piece?.kind !== "text") return "&";
    const char = endChar(piece.value, side);
    return piece[side] || (char === piece.value && (piece.head || piece.tail)) ? "&" : char;
  };
  // Openers from the right and closers from the left, because one entity can call for the next.
  for (const [kind, order, inner, outer] of [
    ["open", pieces.toReversed(), "head", "tail"],
    ["close", pieces, "tail", "head"],
  ] as const) {
    for (const [index, piece] of order.entries()) {
      const [inside, outside] = [order[index - 1], order[index + 1]];
      if (piece.kind === "math" && outside && /[A-Za-z\d]/.test(edge(outside, outer))) outside[outer] = true;
      if (piece.kind !== kind) continue;
      if (inside && /\s/.test(edge(inside, inner))) inside[inner] = true;
      const needsBoundary = piece.value === "_" || PUNCTUATION.test(edge(inside, inner));
      if (outside && needsBoundary && !BOUNDARY.test(edge(outside, outer))) outside[outer] = true;
    }
  }
}

function endChar(text: string, side: "head" | "tail"): string {
  return (side === "head" ? [...text.slice(0, 2)][0] : [...text.slice(-2)].at(-1)) ?? "";
}

function writeText({ value, head, tail, linked }: Piece, escapeDollars: boolean): string {
  const first = head ? endChar(value, "head") : "";
  const last = tail ? endChar(value.slice(first.length), "tail") : "";
  let text = escapeInline(value.slice(first.length, value.length - last.length)).replaceAll("\r", entity);
  if (escapeDollars) text = text.replaceAll("$", "\\$");
  // A bare address would come back as a link.
  if (!linked) text = text.replaceAll("://", "\\://");
  return (first && entity(first)) + text + (last && entity(last));
}
