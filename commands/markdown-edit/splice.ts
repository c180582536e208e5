import type { Span } from "../../src/document/rich/find.js";
import { taggedIds } from "../../src/markdown/block-tags.js";
import { firstWhere, linesOf, type Tag } from "../../src/markdown/write-back/stretch.js";
import { pairUp } from "../markdown-replace/pair.js";

export interface Replacement {
  find: string;
  with: string;
  /** The ids of the tags that must not be carried over to the new lines. */
  dropped: Set<string>;
}

/** A line that is not blank, without its tag. `above` has the lines before it that hold only a tag. */
interface Line {
  text: string;
  index: number;
  tag?: string;
  above?: string;
}

/** Whole lines of a view, with the stretches in them. */
interface Region extends Span {
  stretches: Span[];
}

const BLANK = /^[\s>]*$/;
const ROW = /^[\s>]*\|/;
const TAKES_NO_TAG = /^[\s>]*(?:\||(?:\$\$|\\[[\]]|:{3,}|=+)\s*$)/;
const LEADING_SIGN = /^[\s>]*(?:#+ |[-*+] |\d+[.)] |`{3,}|:::)?/;

/**
 * The view with its stretches replaced. The tags of the lines that they touch go to the new lines that are most like
 * those, so that a block keeps its id when text is added before or after it.
 */
export function splice(view: string, tags: Tag[], stretches: Span[], replacement: Replacement): string {
  const codeLines = new Set([...linesOf(view)].filter(({ inCode }) => inCode).map(({ start }) => start));
  const whole = stretches.map((stretch) => withItsEscape(view, stretch, replacement.with, codeLines));
  let [text, from] = ["", 0];
  for (const region of regionsOf(view, tags, whole)) {
    const [first, last] = [region.start, region.end].map((offset) => firstWhere(tags, ({ end }) => end > offset));
    text += view.slice(from, region.start) + rewritten(view, region, tags.slice(first, last), replacement);
    from = region.end;
  }
  return text + view.slice(from);
}

function lineStart(view: string, offset: number): number {
  return offset === 0 ? 0 : view.lastIndexOf("\n", offset - 1) + 1;
}

/** Takes in the backslash that escapes a stretch's first character, where it would otherwise become visible. */
function withItsEscape(view: string, stretch: Span, replacement: string, codeLines: Set<number>): Span {
  if (view[stretch.start - 1] !== "\\" || /^[!-/:-@[-`{-~]/.test(replacement)) return stretch;
  const start = lineStart(view, stretch.start);
  const before = view.slice(start, stretch.start).replace(/\\.|(`+).*?\1/g, "");
  return codeLines.has(start) || !/^[^`]*\\$/.test(before) ? stretch : { ...stretch, start: stretch.start - 1 };
}

function regionsOf(view: string, tags: Tag[], stretches: Span[]): Region[] {
  const regions: Region[] = [];
  for (const stretch of stretches) {
    const last = regions.at(-1);
    const lineEnd = last && stretch.end <= last.end ? last.end : view.indexOf("\n", stretch.end);
    const end = lineEnd < 0 ? view.length : lineEnd;
    if (last && stretch.start <= last.end + 1) {
      last.end = end;
      last.stretches.push(stretch);
      continue;
    }
    const start = lineStart(view, stretch.start);
    const above = tags[firstWhere(tags, (tag) => tag.end >= start - 1)];
    const tableStart = above?.end === start - 1 && above.kind === "table" ? above.ownLine : undefined;
    regions.push({ start: Math.max(tableStart ?? start, last ? last.end + 1 : 0), end, stretches: [stretch] });
  }
  return regions;
}

function rewritten(view: string, region: Region, tags: Tag[], replacement: Replacement): string {
  const covers = (tag: Tag): boolean => {
    const stretch = region.stretches[firstWhere(region.stretches, ({ end }) => end > tag.start)];
    return stretch !== undefined && stretch.start < tag.end;
  };
  const headsTable = (tag: Tag): boolean => tag.kind === "table" && tag.ownLine !== undefined && tag.end < region.end;
  // The tag of an empty block stays where it is, unless it lies inside a stretch.
  const loose = tags.filter((tag) => tag.ownLine === undefined || covers(tag) || headsTable(tag));
  const cuts = [
    ...region.stretches.map((stretch) => ({ ...stretch, text: replacement.with })),
    ...loose.map((tag) => ({ start: tag.start, end: tag.end, text: "" })),
  ];
  let [text, from] = ["", region.start];
  for (const cut of cuts.sort((a, b) => a.start - b.start)) {
    text += view.slice(from, cut.start) + cut.text;
    from = Math.max(from, cut.end);
  }
  const lines = (text + view.slice(from, region.end)).split("\n");

  const [named, given] = [replacement.find, replacement.with].map((markdown) => new Set(taggedIds(markdown)));
  const carried = (tag: Tag): boolean =>
    !given?.has(tag.id) && !replacement.dropped.has(tag.id) && (tag.ownLine === undefined || !named?.has(tag.id));
  const old = oldLines(view, region, loose, carried);
  const additions = lines.map(() => ({ above: "", tag: "" }));
  for (const [now, was] of pairLines(old, lines)) {
    const previous = lines[now.index - 1] ?? "";
    const fits = ROW.test(was.text)
      ? ROW.test(now.text) && !ROW.test(previous)
      : BLANK.test(previous) || previous === old[was.index - 1]?.text;
    if (was.above && fits) Object.assign(additions[now.index] ?? {}, { above: was.above });
    // A tag after the sign of a line break would undo that break.
    let at = now.index;
    while (/(?<!\\)(?:\\\\)*\\$| {2}$/.test(lines[at] ?? "") && !BLANK.test(lines[at + 1] ?? "")) at++;
    if (was.tag && !TAKES_NO_TAG.test(lines[at] ?? "")) Object.assign(additions[at] ?? {}, { tag: was.tag });
  }
  return lines.map((line, index) => `${additions[index]?.above}${line}${additions[index]?.tag}`).join("\n");
}

function oldLines(view: string, region: Region, tags: Tag[], carried: (tag: Tag) => boolean): Line[] {
  const byEnd = new Map(tags.map((tag) => [tag.end, tag]));
  const lines: Line[] = [];
  let [start, above] = [region.start, ""];
  for (const whole of view.slice(region.start, region.end).split("\n")) {
    const tag = byEnd.get(start + whole.length);
    const text = tag ? view.slice(start, tag.start) : whole;
    const written = tag && carried(tag) ? view.slice(tag.start, tag.end) : "";
    start += whole.length + 1;
    if (!BLANK.test(text)) {
      lines.push({ text, index: lines.length, tag: written, above });
      above = "";
    } else if (written || above) above += `${text}${written}\n`;
  }
  return lines;
}

/** Maps new lines to old ones. The first two and the last two are paired if nothing else is, and they begin alike. */
function pairLines(old: Line[], texts: string[]): Map<Line, Line> {
  const lines = texts.flatMap((text, index) => (BLANK.test(text) ? [] : [{ text, index }]));
  const textOf = ({ text }: Line): string => text;
  const pairs = pairUp<Line>(old, lines, { key: textOf, text: textOf });
  for (const edge of [0, -1]) {
    const [was, now] = [old.at(edge), lines.at(edge)];
    if (!was || !now || pairs.has(now) || [...pairs.values()].includes(was)) continue;
    if (LEADING_SIGN.exec(was.text)?.[0] === LEADING_SIGN.exec(now.text)?.[0]) pairs.set(now, was);
  }
  return pairs;
}
