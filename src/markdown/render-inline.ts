import type { Rich, Segment } from "../document/rich/text.js";
import { EMPHASES, exactAtoms, plainAtoms } from "./atoms.js";
import { backticks, destination, entity, escapeInline, escapeLineStarts, escapeStructure } from "./escape.js";
import { hasDisplayFormula } from "./latex.js";
import { closingTag, markTags, type NotationOption } from "./notation.js";

const DELIMITERS: Record<string, string> = { bold: "**", italic: "*", strikethrough: "~~" };

/** A text without any of these needs no escape. */
const MAY_BE_MARKUP = /^\P{L}|[\\*`~[\]_<&$\r\n]|:\/\/|\{#|\s$/u;

export interface InlineOptions extends NotationOption {
  /** For headings and table cells: a line break is an entity, or `<br>` with `notation`. */
  oneLine?: boolean;
  /** The text is one picture, which is meant to read back as an image block. */
  asBlock?: boolean;
}

/** One piece of the output. `text` is not escaped yet; `head` and `tail` ask for its end characters as entities. */
interface Piece {
  kind: "text" | "raw" | "math" | "open" | "close";
  value: string;
  linked?: boolean;
  head?: boolean;
  tail?: boolean;
}

/** Rich text as inline Markdown. */
export function renderInline(rich: Rich, { oneLine, notation, asBlock }: InlineOptions = {}): string {
  const plain = rich.length === 1 && !rich[0]?.marks && !rich[0]?.embed ? rich[0]?.text : undefined;
  if (plain !== undefined && !MAY_BE_MARKUP.test(plain)) return plain;
  const pieces = layOut(notation ? exactAtoms(rich, !oneLine && !asBlock) : plainAtoms(rich), notation);
  makeFlanking(pieces);
  const dollars = pieces.reduce((sum, { value }) => sum + (value.match(/\$/g)?.length ?? 0), 0);
  const written = pieces.map((piece, index) => {
    if (piece.kind !== "text") return piece.value;
    const text = writeText(piece, dollars > 1);
    const safe = notation ? text : escapeStructure(text);
    return pieces[index + 1]?.value.startsWith("[") ? safe.replace(/!$/, "\\!") : safe;
  });
  let markdown = written.join("");
  if (hasDisplayFormula(markdown))
    markdown = written.map((text, index) => withoutFormulas(text, pieces[index])).join("");
  if (notation) markdown = escapeStructure(markdown.replace(oneLine ? /\n/g : /\n$/, "<br>"));
  markdown = markdown.replace(/\s$/, entity);
  if (oneLine) return markdown.replace(/^\s|\n/g, entity);
  return escapeLineStarts(markdown.replaceAll("\n", "\\\n"));
}

/** Writes the opening square brackets of a text as entities, since `\[a = b\]` would be read as a formula. */
function withoutFormulas(written: string, piece: Piece | undefined): string {
  if (piece?.kind !== "text") return written;
  return written.replace(/\\./gs, (escaped) => (escaped === "\\[" ? entity("[") : escaped));
}

/**
 * Turns atoms into pieces. The mark that lasts longest goes outermost, so that marks are reopened as seldom as
 * possible.
 */
function layOut(rich: Rich, notation = false): Piece[] {
  const pieces: Piece[] = [];
  const open: { name: string; end: number; at: number; href: string }[] = [];
  const italics: [number, number][] = [];
  const ends = runEnds(rich);

  for (let index = 0; index <= rich.length; index++) {
    const ended = open.findIndex(({ end }) => end <= index);
    for (const { name, at, href } of ended < 0 ? [] : open.splice(ended).reverse()) {
      const spaced = (piece: Piece | undefined, edge: RegExp): boolean =>
        piece?.kind === "text" && edge.test(piece.value);
      let tag = name.startsWith("<") ? name : undefined;
      // Emphasis cannot begin or end with white space, and a tag reads better than the entity that would let it.
      if (notation && name in DELIMITERS && (spaced(pieces[at + 1], /^\s/) || spaced(pieces.at(-1), /\s$/))) {
        [tag] = markTags({ [name]: true });
      }
      if (tag) {
        pieces[at] = { kind: "raw", value: tag };
        pieces.push({ kind: "raw", value: closingTag(tag) });
        continue;
      }
      if (name === "italic") italics.push([at, pieces.length]);
      const only = pieces.length === at + 2 ? pieces[at + 1] : undefined;
      if (name !== "link") pieces.push({ kind: "close", value: DELIMITERS[name] ?? "" });
      else if (
        only?.kind === "text" &&
        only.value === href &&
        /^https?:[^\s<>\p{Cc}$`]+$/u.test(href) &&
        !(notation && href.includes("{#"))
      ) {
        pieces.splice(at, 2, { kind: "raw", value: `<${href}>` });
      } else pieces.push({ kind: "raw", value: `](${destination(href)})` });
    }
    const segment = rich[index];
    if (!segment) break;
    const end = (name: string): number => ends[index]?.get(name) ?? 0;
    const wanted = spansOf(segment).filter((name) => !open.some((span) => span.name === name));
    for (const name of wanted.sort((a, b) => end(b) - end(a))) {
      open.push({ name, end: end(name), at: pieces.length, href: String(segment.marks?.link) });
      pieces.push(name === "link" ? { kind: "raw", value: "[" } : { kind: "open", value: DELIMITERS[name] ?? "" });
    }
    pieces.push(content(segment));
  }
  // Write italics as `_` next to `**`: adjacent asterisks form one run, which a parser may split the wrong way.
  const isBold = (at: number): boolean => pieces[at]?.value === "**" && pieces[at]?.kind !== "text";
  for (const pair of italics) {
    if (!pair.some((at) => isBold(at - 1) || isBold(at + 1))) continue;
    for (const at of pair) Object.assign(pieces[at] ?? {}, { value: "_" });
  }
  return pieces;
}

/** The marks that are written around a segment. */
function spansOf({ marks }: Segment): string[] {
  if (!marks) return [];
  return ["link", ...Object.keys(marks).filter((name) => name.startsWith("<")), ...EMPHASES].filter(
    (name) => marks[name],
  );
}

/** For each segment and each of its marks, the index at which that mark stops or changes. */
function runEnds(rich: Rich): Map<string, number>[] {
  const ends = rich.map((segment, index) => new Map(spansOf(segment).map((name) => [name, index + 1])));
  for (let index = rich.length - 2; index >= 0; index--) {
    for (const [name, end] of ends[index + 1] ?? []) {
      if (rich[index]?.marks?.[name] === rich[index + 1]?.marks?.[name]) ends[index]?.set(name, end);
    }
  }
  return ends;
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
 * Makes emphasis delimiters valid under CommonMark's flanking rules. A delimiter is ignored if it has white space on
 * its inner side, or punctuation inside and a letter outside, as is common in CJK text. Writing the offending character
 * as an entity fixes both, since an entity begins and ends with punctuation.
 */
function makeFlanking(pieces: Piece[]): void {
  const edge = (piece: Piece | undefined, side: "head" | "tail"): string => {
    if (piece?.kind !== "text") return "&";
    const char = endChar(piece.value, side);
    return piece[side] || (char === piece.value && (piece.head || piece.tail)) ? "&" : char;
  };
  // Handle openers from the right and closers from the left, because adding one entity can make the next one necessary.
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
  // Escape a bare URL, which would otherwise be parsed back as a link.
  if (!linked) text = text.replaceAll("://", "\\://");
  return (first && entity(first)) + text + (last && entity(last));
}
