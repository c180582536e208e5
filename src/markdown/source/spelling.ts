import type { Block } from "../../document/model.js";

/** The Markdown construct that a block is written as. Everything that is kept without being understood is `raw`. */
export type Kind =
  "paragraph" | "heading" | "item" | "quote" | "fence" | "indented" | "rule" | "table" | "admonition" | "raw";

/** The link definitions of a file, by normalised label. */
export type References = Record<string, { href: string; title: string }>;

/**
 * The characters of a file that belong to one block, without its children. In reading order, a document's spellings
 * join to make the file. History, proposals and rooms hold it as the block's `spelling`, so its keys are a
 * stored format. It may be older than the block's data or place, and writing then changes as little of it as it can.
 */
export interface Spelling {
  kind: Kind;
  /** All between the block before and `marker`: line ends, blank lines, and the containers' prefix. */
  gap: string;
  /** The containers' prefix on the first line, with list markers as spaces. */
  indent: string;
  /** A list item's or quote's marker, or the indentation of indented code. */
  marker: string;
  /** The block's lines without their prefixes, joined by line feeds. */
  text: string;
  eol: string;
  /** Each line end of `text` with the next line's prefix. Present only if one is unusual, as a lazy line's is. */
  breaks?: string[];
  /** What follows the file's last block. */
  trail?: string;
  /** The block before it in reading order. Once that is another block, `gap` must be chosen again. */
  after?: string | null;
  /** The parent's `innerPrefix`. Once that is different, `indent` must be chosen again. */
  within: string;
  /** Set on the first item of a list. */
  opens?: true;
  /** The definitions that `text` refers to, so that the block can be read without the rest of the file. */
  links?: References;
  mdx?: true;
  /** An agent has just sent it as Markdown, so its marker is not made to match its neighbours'. */
  sent?: true;
}

export function encoded(spelling: Spelling): string {
  const { kind, gap, indent, marker, text, eol, breaks, trail, after, within, opens, links, mdx, sent } = spelling;
  // The keys are in a fixed order, so that equal spellings give equal strings.
  return JSON.stringify({
    v: 1,
    kind,
    gap,
    indent,
    marker,
    text,
    eol,
    breaks,
    trail,
    after,
    within,
    opens,
    links,
    mdx,
    sent,
  });
}

const KINDS = /^(paragraph|heading|item|quote|fence|indented|rule|table|admonition|raw)$/;

/** Undefined for a block that has never been written. A room's peers can send any string, so the shape is checked. */
export function spellingOf(block: Pick<Block, "spelling"> | undefined): Spelling | undefined {
  if (!block?.spelling) return undefined;
  try {
    const { v, ...spelling } = JSON.parse(block.spelling);
    const { kind, gap, indent, marker, text, eol, within, trail = "", breaks = [] } = spelling;
    const strings = [gap, indent, marker, text, eol, within, trail, ...breaks];
    return v === 1 && KINDS.test(kind) && strings.every((one) => typeof one === "string") ? spelling : undefined;
  } catch {
    return undefined;
  }
}

export function holdsBlocks(kind: Kind): boolean {
  return kind === "item" || kind === "quote" || kind === "admonition";
}

/** The prefix of the lines that continue the block's own text. */
export function linePrefix({ kind, indent, marker }: Pick<Spelling, "kind" | "indent" | "marker">): string {
  if (kind === "quote") return `${indent}> `;
  if (kind !== "item") return indent + marker;
  return indent + (/\s$/.test(marker) ? marker : `${marker} `).replace(/\S/g, " ");
}

/** The prefix of the lines of the block's children. */
export function innerPrefix(spelling: Spelling | undefined): string {
  if (!spelling) return "";
  return linePrefix(spelling) + (spelling.kind === "admonition" ? "    " : "");
}

/** The line end and prefix that normally come before each line of `text` but the first. */
export function usualBreaks(spelling: Omit<Spelling, "breaks">): string[] {
  const prefix = linePrefix(spelling);
  const [filled, blank] = [spelling.eol + prefix, spelling.eol + prefix.trimEnd()];
  return spelling.text
    .split("\n")
    .slice(1)
    .map((line) => (line ? filled : blank));
}

/** The block's own characters as the file has them, from its marker to the end of its text. */
export function ownText(spelling: Spelling): string {
  const { marker, text } = spelling;
  if (!text.includes("\n")) return marker + text;
  const breaks = spelling.breaks ?? usualBreaks(spelling);
  let line = 0;
  return marker + text.replace(/\n/g, () => breaks[line++] ?? spelling.eol);
}

export function fileText(spelling: Spelling): string {
  return spelling.gap + ownText(spelling) + (spelling.trail ?? "");
}

/** The length of `fileText` with line feeds for line ends. `hasReturns` says whether the file has any other. */
export function unixLength(spelling: Spelling, hasReturns: boolean): number {
  const { gap, marker, text, trail = "", indent, breaks } = spelling;
  if (hasReturns) return fileText(spelling).replaceAll("\r\n", "\n").length;
  return marker || indent || breaks ? fileText(spelling).length : gap.length + text.length + trail.length;
}
