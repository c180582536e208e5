import { CoscribeError } from "../../document/errors.js";
import type { Span } from "../../document/rich/find.js";
import { BLOCK_TAG, tagId } from "../block-tags.js";
import { firstWhere } from "./stretch.js";

/** A run of three words, or a block tag, at an offset of a text. */
interface Feature {
  key: string;
  at: number;
}

const TOKEN = new RegExp(String.raw`${BLOCK_TAG}|</?[a-z][^<>\n]{0,300}>|(\p{sc=Han}|[\p{L}\p{N}]+)`, "gu");
/** How many features count as next to a cut: runs of words, then tags. */
const NEAR = [10, 1];

/**
 * Refuses `edited` if it is one or several of the `pages` in which `view` was read: it keeps most of a page, and
 * nothing from the other side of that page's cut. Words show that, or tags where the words were all rewritten.
 */
export function refuseCutPage(view: string, edited: string, pages: Span[]): void {
  if (pages.length === 0) return;
  const [[words, tags], [givenWords, givenTags]] = [featuresOf(view), featuresOf(edited)];
  const counts = countsOf(words);
  const starts = new Set(pages.map(({ start }) => start));
  // Runs that are repeated do not tell which page was kept, but a text may have hardly any others.
  const unique = words.filter(({ key }) => counts.get(key) === 1);
  const runs = unique.length * 20 >= words.length ? unique : words;
  const facing = (turn: (all: Feature[]) => Feature[]): Survivors[] => [
    survivors(turn(runs), givenWords),
    ...(givenTags.length > 0 ? [survivors(turn(tags), givenTags)] : []),
  ];
  const [forwards, backwards] = [facing((all) => all), facing(mirrored)];
  for (const { start, end } of pages) {
    if (stopsAtCut(forwards, start, end, starts.has(end))) throw onePage("after");
    if (stopsAtCut(backwards, -end, -start, true)) throw onePage("before");
  }
}

/** The features from the end to the start, so that the cut before a page can be judged like the one after it. */
function mirrored(all: Feature[]): Feature[] {
  return all.map(({ key, at }) => ({ key, at: -at - 1 })).reverse();
}

function countsOf(features: Feature[]): Map<string, number> {
  const counts = new Map<string, number>();
  for (const { key } of features) counts.set(key, (counts.get(key) ?? 0) + 1);
  return counts;
}

function featuresOf(markdown: string): [words: Feature[], tags: Feature[]] {
  const [words, tags]: [Feature[], Feature[]] = [[], []];
  let run: string[] = [];
  for (const { 1: id, 3: word, index: at } of markdown.matchAll(TOKEN)) {
    if (id) tags.push({ key: tagId(id), at });
    if (!word) continue;
    run = [...run.slice(-2), word];
    words.push({ key: run.join(" "), at });
  }
  return [words, tags];
}

/** The features of a view, and for each index how many of those before it the edited text still has. */
interface Survivors {
  all: Feature[];
  kept: number[];
}

/** Of equal features, the first ones count as those that were kept. */
function survivors(all: Feature[], given: Feature[]): Survivors {
  const left = countsOf(given);
  const kept = [0];
  for (const { key } of all) {
    const count = left.get(key) ?? 0;
    left.set(key, count - 1);
    kept.push((kept.at(-1) ?? 0) + Number(count > 0));
  }
  return { all, kept };
}

/** If the other side was `seen` too, leaving it out may be meant. Then the text must go on right up to the cut. */
function stopsAtCut(kinds: Survivors[], start: number, end: number, seen: boolean): boolean {
  const verdicts = kinds.map(({ all, kept }, kind) => {
    const [first = 0, cut = 0] = [start, end].map((offset) => firstWhere(all, ({ at }) => at >= offset));
    const keptIn = (from: number, to: number): number => (kept[to] ?? 0) - (kept[from] ?? 0);
    const mostly = (from: number): boolean => cut > from && keptIn(from, cut) * 2 >= cut - from;
    return {
      hasPage: mostly(first) && (!seen || mostly(Math.max(first, cut - (NEAR[kind] ?? 0)))),
      hasBeyond: keptIn(cut, all.length) > Math.min(5, (all.length - cut) / 10) * Number(kind === 0),
      isCut: cut < all.length,
    };
  });
  const some = (key: keyof (typeof verdicts)[number]): boolean => verdicts.some((verdict) => verdict[key]);
  return some("isCut") && some("hasPage") && !some("hasBeyond");
}

function onePage(side: "before" | "after"): CoscribeError {
  const message = `The Markdown is a page of a read that was cut. All that comes ${side} it would be deleted, so nothing was applied.`;
  return new CoscribeError("INVALID_ARGS", message, {
    hint: "Send only the change with markdown.edit, or read on with next and send all the pages. To delete that part, use markdown.edit or block.delete.",
    details: { reason: "cut-read" },
  });
}
