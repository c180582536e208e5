import { fenceOf, isUnderlined, numberOf, partsOf } from "./block-read.js";
import type { Signs } from "./inline-edit.js";
import type { Spelling } from "./spelling.js";

/** How a file is usually written, for the text that is added to it. */
export interface Habits extends Signs {
  /** A marker with the space after it. */
  bullet: string;
  /** What follows the number of an ordered item. */
  delimiter: string;
  /** Whether every item of a list has the same number. */
  repeatsNumbers: boolean;
  /** What a nested item's line begins with, beyond its parent's. */
  nesting?: string;
  fence: string;
  rule: string;
  /** Whether headings of level 1 and 2 are underlined. */
  underlines: boolean;
  /** Whether headings end with as many `#` as they begin with. */
  closesHeadings: boolean;
}

/** Only this many blocks are looked at, so that the cost does not grow with the file. */
const SAMPLE = 1000;

/** `spellings` are in reading order. */
export function habitsOf(spellings: Iterable<Spelling>): Habits {
  const votes = new Map<keyof Habits, Map<string | boolean, number>>();
  const vote = (habit: keyof Habits, value: string | boolean): void => {
    const counts = votes.get(habit) ?? new Map<string | boolean, number>();
    votes.set(habit, counts.set(value, (counts.get(value) ?? 0) + 1));
  };
  let [seen, item]: [number, Spelling | undefined] = [0, undefined];
  for (const spelling of spellings) {
    if (++seen > SAMPLE) break;
    const { kind, marker, indent, text } = spelling;
    if (kind === "fence") vote("fence", fenceOf(spelling).fence.slice(0, 3));
    else if (kind === "rule") vote("rule", text.trimEnd());
    else if (kind === "heading") {
      const { head, tail } = partsOf(spelling);
      if (head.trim().length < 3) vote("underlines", isUnderlined(spelling));
      if (head) vote("closesHeadings", tail.trimEnd().endsWith("#"));
    } else if (kind === "item") {
      const number = numberOf(spelling);
      if (/\s$/.test(marker)) vote(number === undefined ? "bullet" : "delimiter", marker.replace(/^\d+/, ""));
      if (item?.indent === indent && number !== undefined && !spelling.opens)
        vote("repeatsNumbers", numberOf(item) === number);
      const step = item && spelling.opens && indent.startsWith(item.indent) ? indent.slice(item.indent.length) : "";
      if (/^[ \t]+$/.test(step)) vote("nesting", step);
      item = spelling;
    }
    if (!/^(paragraph|item|quote|table|heading)$/.test(kind)) continue;
    if (text.includes("  \n") || text.includes("\\\n")) vote("lineBreak", text.includes("\\\n") ? "\\\n" : "  \n");
    const prose = /[*_]/.test(text) ? text.replace(/`[^`]*`/g, "") : "";
    for (const [, sign = ""] of prose.matchAll(/(?<![\w*\\])(\*\*?|__?)[^\s*_][^*_]{0,200}\1(?![\w*])/g))
      vote(sign.length > 1 ? "bold" : "italic", sign);
  }
  const usual = [...votes].map(([habit, counts]) => [habit, [...counts].sort((a, b) => b[1] - a[1])[0]?.[0]]);
  return { ...DEFAULTS, ...Object.fromEntries(usual) };
}

const DEFAULTS: Habits = {
  bold: "**",
  italic: "*",
  lineBreak: "\\\n",
  bullet: "- ",
  delimiter: ". ",
  repeatsNumbers: false,
  fence: "```",
  rule: "---",
  underlines: false,
  closesHeadings: false,
};
