import { shownBy } from "../../dialects/convert/html-embeds.js";
import { canonical, getAt } from "../../document/json.js";
import { type Hunk, textHunks } from "../../document/rich/diff.js";
import { EMBED, type Embed, type Rich, type Segment } from "../../document/rich/text.js";
import { renderPicture } from "../atoms.js";
import type { Run, Span } from "./inline-read.js";

/** One UTF-16 unit of a text. `source` is set for a unit that the old source already spells. */
export interface Unit {
  char: string;
  source?: string;
  spans: readonly Span[];
  markup?: true;
  embed?: Embed;
  /** Its offset in the old text, if it was there. */
  was?: number;
}

/** The signs that a file uses for emphasis and for a line break. */
export type Signs = Record<"bold" | "italic" | "lineBreak", string>;

const MARKS = ["link", "bold", "italic", "strikethrough", "code"] as const;

/** A unit with the marks that it is to have: a link's address, or "" for the others. */
type Wanted = Unit & { marks: Partial<Record<Span["mark"], string>> };

export function unitsOf(runs: Run[]): Unit[] {
  const units: Unit[] = [];
  for (const { text, source, spans, markup, embed } of runs) {
    for (let at = 0; at < text.length; at++) {
      const own = text.length === source.length ? source[at] : at === 0 ? source : "";
      units.push({ char: text[at] ?? "", source: own, spans, markup, embed, was: units.length });
    }
  }
  return units;
}

export function inCode({ spans }: Pick<Unit, "spans">): boolean {
  return spans.at(-1)?.mark === "code";
}

/** The units of `rich`. Each keeps the source and the spans of the old unit that it continues. */
export function editedUnits(runs: Run[], rich: Rich, signs: () => Signs): Unit[] {
  const [old, units] = [unitsOf(runs), rich.flatMap(wantedUnits)];
  const textOf = (all: Unit[]): string => all.map(({ char }) => char).join("");
  const hunks = textHunks(textOf(old), textOf(units));
  const replaced = new Map<Unit, Unit[]>();
  let [a, b] = [0, 0];
  for (const hunk of [...hunks, { aStart: old.length, aEnd: old.length, bStart: units.length, bEnd: units.length }]) {
    while (a < hunk.aStart) carryOver(old[a++] as Unit, units[b++] as Wanted);
    // One character of each removed span is enough to find the span again.
    const gone = old.slice(hunk.aStart, hunk.aEnd).filter(({ spans }, at, all) => spans !== all[at - 1]?.spans);
    for (const unit of units.slice(hunk.bStart, hunk.bEnd)) replaced.set(unit, gone);
    [a, b] = [hunk.aEnd, hunk.bEnd];
  }
  let offset = 0;
  const runOf = runs.flatMap((run) => Array<Run>(run.text.length).fill(run));
  for (const hunk of hunks) {
    keepLineBreak(old, units, hunk);
    const run = runOf[hunk.aStart - 1];
    if (run?.markup && run === runOf[hunk.aEnd])
      for (const unit of units.slice(hunk.bStart, hunk.bEnd)) unit.markup = true;
  }
  const pictures = new Map(old.flatMap(({ embed, source }) => (embed ? [[canonical(embed), source]] : [])));
  for (const unit of units) {
    if (unit.embed) unit.source = pictures.get(canonical(unit.embed)) ?? pictureSource(unit.embed);
    // An entity may stand for two units, and cannot be kept for one of them.
    const isHalf = (second: Unit | undefined): boolean => second?.source === "";
    if (unit.was !== undefined && isHalf(old[unit.was + 1]) && units[offset + 1]?.was !== unit.was + 1)
      unit.source = undefined;
    if (isHalf(unit) && (units[offset - 1]?.was !== (unit.was ?? 0) - 1 || !units[offset - 1]?.source))
      unit.source = undefined;
    offset++;
  }
  const spans = units.map((): Span[] => []);
  for (const mark of MARKS) assignSpans(mark, units, (unit) => replaced.get(unit) ?? [], signs, spans);
  const depth = (unit: Unit, span: Span): number => (span.mark === "code" ? Infinity : unit.spans.indexOf(span));
  return units.map((unit, at) => ({
    ...unit,
    spans: spans[at]?.sort((x, y) => depth(unit, x) - depth(unit, y)) ?? [],
  }));
}

function wantedUnits({ text, embed, marks: given = {} }: Segment): Wanted[] {
  const marks: Wanted["marks"] = {};
  for (const mark of MARKS)
    if (given[mark]) marks[mark] = mark === "link" ? String(getAt(given, ["link", "href"]) ?? "") : "";
  if (embed && pictureSource(embed)) return [{ char: EMBED, embed, spans: [], marks: { ...marks, code: undefined } }];
  const written = embed?.equation ? `$${embed.equation.expression.trim()}$` : (embed?.html ?? embed?.page?.id);
  const markup = (!given.code && (given.markup || embed) && true) || undefined;
  return (text ?? written ?? "").split("").map((char) => ({
    char,
    spans: [],
    markup: char === "\n" ? undefined : markup,
    marks: char === "\n" ? { ...marks, code: undefined } : marks,
  }));
}

function pictureSource({ html }: Embed): string | undefined {
  const [picture, more] = html?.startsWith("<img ") ? shownBy(html) : [];
  if (typeof picture === "object" && !more) return renderPicture(picture);
  return html?.startsWith('<img src="" ') ? "![]()" : undefined;
}

function carryOver(old: Unit, unit: Wanted): void {
  [unit.was, unit.spans] = [old.was, old.spans];
  if (inCode(old) === (unit.marks.code !== undefined)) unit.source = old.source;
  // The mark may have been lost on the way, as when the whole text is sent as a string.
  if (old.markup && unit.source !== undefined) unit.markup = true;
}

/** Moves a wrapped line's end that an edit removed to a space nearby, so that two lines do not become one. */
function keepLineBreak(old: Unit[], units: Unit[], { aStart, aEnd, bStart, bEnd }: Hunk): void {
  const lineEnd = old.slice(aStart, aEnd).find(isWrap);
  const around = units.slice(Math.max(0, bStart - 1), bEnd + 1);
  if (!lineEnd || inCode(lineEnd) || around.some(isWrap)) return;
  const space = around.findLast(
    (unit) => unit.char === " " && !unit.markup && (unit as Wanted).marks.code === undefined,
  );
  if (space) space.source = lineEnd.source;
}

/** Whether a unit is a space that the source spells as a line end. */
export function isWrap({ char, source }: Unit): boolean {
  return char === " " && !!source?.includes("\n");
}

/** Gives each stretch with `mark` its old spans where it has any, and otherwise a new one. */
function assignSpans(
  mark: Span["mark"],
  units: Wanted[],
  replaced: (unit: Unit) => Unit[],
  signs: () => Signs,
  spans: Span[][],
): void {
  for (let start = 0, end = 1; start < units.length; start = end++) {
    const value = units[start]?.marks[mark];
    if (value === undefined) continue;
    while (units[end]?.marks[mark] === value) end++;
    const own = (unit: Unit): Span[] => unit.spans.filter((span) => span.mark === mark && (span.href ?? "") === value);
    const stretch = units.slice(start, end);
    const earlier = [...stretch, ...[...new Set(stretch.map(replaced))].flat()];
    const title = earlier.flatMap((unit) => unit.spans).find((span) => span.mark === mark)?.title;
    let current = earlier.flatMap(own).slice(0, 1);
    if (current.length === 0) current = [newSpan(mark, value, title, signs)];
    // Two old spans stay apart only where they were neighbours already. Otherwise their signs would run together.
    let outer = current[0];
    for (const [at, unit] of stretch.entries()) {
      const [first, ...inner] = own(replaced(unit)[0] ?? unit);
      const before = stretch[at - 1];
      if (
        first &&
        before?.was === (unit.was ?? 0) - 1 &&
        own(before).some((span, depth) => depth === 0 && span !== first)
      )
        outer = first;
      if (first && outer) current = [outer, ...inner];
      spans[start + at]?.push(...current);
    }
  }
}

function newSpan(mark: Span["mark"], href: string, title: string | undefined, signs: () => Signs): Span {
  if (mark === "link") return { mark, href, title, open: "", close: "" };
  const sign = mark === "code" ? "`" : mark === "strikethrough" ? "~~" : signs()[mark];
  return { mark, open: sign, close: sign };
}
