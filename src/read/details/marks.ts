import { canonical, equal, isObject, type Json, type JsonObject, own } from "../../document/json.js";
import { phraseHunks } from "../../document/rich/diff.js";
import {
  Cursor,
  EMBED,
  plainText,
  type Rich,
  type Segment,
  segmentsByUnit,
  tidyMarks,
} from "../../document/rich/text.js";
import { differing } from "../non-text-changes.js";

/** A stretch of one side's text on which a mark went from one value to another. */
interface Run {
  name: string;
  from: Json | undefined;
  to: Json | undefined;
  text: string;
  start: number;
  end: number;
}

/** In a text longer than this, always give a quote's offset, since checking each quote for uniqueness is quadratic. */
const SEARCHED = 2000;

/**
 * Describes the marks and embeds that were added, removed or changed, quoting their words. The marks of new words are
 * mentioned only where they differ from those of the words that they replace or are inserted between.
 */
export function markDetails(before: Rich, after: Rich): string[] {
  if (![...before, ...after].some(({ marks, embed }) => marks || embed)) return [];
  const [a, b] = [plainText(before), plainText(after)];
  const [old, now] = [new Cursor(before), new Cursor(after)];
  const runs = new Runs();
  const kept = (length: number, start: number): void => {
    let at = start;
    for (const segment of old.take(length)) at = runs.compare(looksOf(segment), now.take(lengthOf(segment)), b, at);
  };
  const units = segmentsByUnit(before);
  let [aAt, bAt] = [0, 0];
  for (const { aStart, aEnd, bStart, bEnd } of phraseHunks(a, b)) {
    kept(aStart - aAt, bAt);
    const [removed, added] = [old.take(aEnd - aStart), now.take(bEnd - bStart)];
    const expected = shared(removed.length > 0 ? removed : [units[aStart - 1], units[aStart]]);
    let at = aStart;
    // Do not report the marks of words that were simply deleted. Do report a deleted embed, which the text diff cannot
    // show.
    for (const segment of removed) {
      if (added.length > 0 || segment.embed) runs.note(looksOf(segment), expected, a, at, lengthOf(segment));
      at += lengthOf(segment);
    }
    runs.compare(expected, added, b, bStart);
    [aAt, bAt] = [aEnd, bEnd];
  }
  kept(a.length - aAt, bAt);
  return runs.all.map(described);
}

/** As `markDetails`, for rows or items. One that has only changed its place has not changed its marks. */
export function markDetailsOfLines(before: Rich, after: Rich): string[] {
  if (![...before, ...after].some(({ marks, embed }) => marks || embed)) return [];
  const [old, now] = [linesOf(before), linesOf(after)];
  const [oldByText, nowByText] = [old, now].map(uniqueByText);
  const withoutKept = (lines: [Rich, Rich][]): Rich =>
    lines.flatMap(([line, end]) => {
      const text = plainText(line);
      const [was, is] = [oldByText?.get(text), nowByText?.get(text)];
      const isKept = text !== "" && was && equal(was as Json, is as Json);
      return [...(isKept ? [{ text }] : line), ...end];
    });
  return markDetails(withoutKept(old), withoutKept(now));
}

/** A text that several lines have has no value. */
function uniqueByText(lines: [Rich, Rich][]): Map<string, Rich | undefined> {
  const byText = new Map<string, Rich | undefined>();
  for (const [line] of lines) byText.set(plainText(line), byText.has(plainText(line)) ? undefined : line);
  return byText;
}

/** Each line, and the line break after it. */
function linesOf(rich: Rich): [Rich, Rich][] {
  const cursor = new Cursor(rich);
  const lengths = plainText(rich)
    .split("\n")
    .map(({ length }) => length);
  return lengths.map((length, at) => [cursor.take(length), cursor.take(at < lengths.length - 1 ? 1 : 0)]);
}

class Runs {
  readonly all: Run[] = [];
  readonly #last = new Map<string, Run>();

  /** Notes how the segments that begin at `start` differ from `expected`, and returns their end. */
  compare(expected: JsonObject, segments: Rich, text: string, start: number): number {
    let at = start;
    for (const segment of segments) {
      this.note(expected, looksOf(segment), text, at, lengthOf(segment));
      at += lengthOf(segment);
    }
    return at;
  }

  note(was: JsonObject, is: JsonObject, text: string, start: number, length: number): void {
    for (const name of differing(was, is)) {
      const run = { name, from: own(was, name), to: own(is, name), text, start, end: start + length };
      const last = this.#last.get(name);
      if (last?.end === start && last.text === text && equal([last.from, last.to], [run.from, run.to]))
        last.end = run.end;
      else {
        this.all.push(run);
        this.#last.set(name, run);
      }
    }
  }
}

function lengthOf({ text }: Segment): number {
  return text?.length ?? 1;
}

/** A segment's marks and its embed in one object, so that both are diffed alike. */
function looksOf({ marks, embed }: Segment): JsonObject {
  const { page, ...others } = embed ?? {};
  return { ...tidyMarks(marks), ...others, ...(page && { mention: page }) };
}

/** The marks that all the segments have. */
function shared(segments: (Segment | undefined)[]): JsonObject {
  const [first = {}, ...others] = segments.map((segment) => tidyMarks(segment?.marks) ?? {});
  return Object.fromEntries(
    Object.entries(first).filter(([name, value]) => others.every((marks) => equal(own(marks, name), value))),
  );
}

function described({ name, from, to, text, start, end }: Run): string {
  const words = text.slice(start, end);
  const alone = text.length <= SEARCHED && text.indexOf(words) === text.lastIndexOf(words);
  const where = `${words === EMBED ? "" : `: ${JSON.stringify(words)}`}${alone ? "" : ` (at character ${start + 1})`}`;
  if (from !== undefined && to !== undefined) {
    const print = shown(from) === shown(to) ? canonical : shown;
    return `${name} ${print(from)} → ${print(to)}${where}`;
  }
  const value = to ?? from;
  return `${name}${value === true ? "" : ` ${shown(value)}`} ${to === undefined ? "removed" : "added"}${where}`;
}

/** Prints a value briefly: a link as its URL, an equation as its expression, and a mention as its id. */
function shown(value: Json | undefined): string {
  return canonical(isObject(value) ? (value.href ?? value.expression ?? value.id ?? value) : value);
}
