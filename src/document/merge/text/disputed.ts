// A diff matches equal words wherever it can. These find the matches that may be another copy of the same words.
import { identicalAnchors } from "./align-words.js";
import type { LostWords } from "./lost-words.js";
import { BREAK, breakAt } from "./sentences.js";
import { adjoin, keyAt, type Spot, type Whereabouts } from "./whereabouts.js";
import { isContent, range, type Words } from "./words.js";

/** Fewer equal words than this are common by chance. */
const PHRASE = 2;
const STARTS_SENTENCE = /^[\p{Lu}\p{Lo}]/u;

/** A place where others wrote between two tokens that stand: their indexes in the earlier text, and in today's. */
interface Opening {
  left: number;
  right: number;
  nowLeft: number;
  nowRight: number;
}

/** The tokens that were matched where they stand, and may not be the same ones. `lost` is called only if needed. */
export function disputedInPlace(where: Whereabouts, needed: Uint8Array, lost: () => LostWords): number[] {
  const { base, home, spots } = where;
  if (!home) return [];
  const openings = openingsOf(where, home.words);
  const found = openings.flatMap((opening) => inAnotherSentence(where, home.words, opening));
  let all: Spot[] | undefined;
  for (const { left, right, nowLeft, nowRight } of openings) {
    const written = wordsIn(home.words, range(nowLeft + 1, nowRight));
    if (written.length < PHRASE) continue;
    for (const [from, step] of [
      [left, -1],
      [right, 1],
    ] as const) {
      const run = runFrom(where, from, step);
      const far = spots[wordsIn(base, run)[PHRASE - 1] ?? -1]?.index;
      if (far === undefined || !run.some((index) => needed[index])) continue;
      all ??= home.words.keys.map((_, index) => ({ text: home, index }));
      const [first, last] = step > 0 ? [written.at(-1) as number, far] : [far, written[0] as number];
      const [start, end] = lost().extentOf(all, first, last) ?? [0, 0];
      found.push(...run.filter((index) => start <= (spots[index] as Spot).index && (spots[index] as Spot).index < end));
    }
  }
  const same = new Map(found.length > 0 ? identicalAnchors(base, home.words) : []);
  const isCertain = wordsIn(base, found).every((index) => same.get(index) === spots[index]?.index);
  return isCertain ? [] : found;
}

/** The missing tokens that stand next to their moved neighbours after all, where they count as that text's own. */
export function disputedElsewhere({ base, spots, carried }: Whereabouts): number[] {
  return [...carried].flatMap((from) =>
    [-1, 1].flatMap((step) => {
      const { text, index } = spots[from] as Spot;
      const run: number[] = [];
      for (let at = from + step; !spots[at] && at in base.keys; at += step) {
        if (base.keys[at] !== keyAt({ text, index: index + at - from })) break;
        run.push(at);
      }
      return wordsIn(base, run).length < PHRASE ? [] : run;
    }),
  );
}

function openingsOf({ base, spots, carried }: Whereabouts, now: Words): Opening[] {
  const openings: Opening[] = [];
  let [left, nowLeft] = [-1, -1];
  for (let right = 0; right <= base.length; right++) {
    const nowRight = right === base.length ? now.length : carried.has(right) ? undefined : spots[right]?.index;
    if (nowRight === undefined) continue;
    if (nowRight > nowLeft + 1) openings.push({ left, right, nowLeft, nowRight });
    [left, nowLeft] = [right, nowRight];
  }
  return openings;
}

/** If a sentence now ends in the middle of an old one: each part of that which stands in a mostly new sentence. */
function inAnotherSentence(where: Whereabouts, now: Words, { left, right, nowLeft, nowRight }: Opening): number[] {
  const { base, spots } = where;
  const ends = (gap: number): boolean => breakAt(base, gap) >= BREAK.sentence;
  const breaks = range(nowLeft + 1, nowRight + 1).filter(
    (gap) => breakAt(now, gap) === BREAK.sentence && STARTS_SENTENCE.test(now.keys[gap] ?? ""),
  );
  if (breaks.length === 0 || range(left + 1, right + 1).some(ends)) return [];
  let [start, end] = [left, right + 1];
  while (!ends(start)) start--;
  while (!ends(end)) end++;
  const parts = [
    { kept: range(start, left + 1), written: range(nowLeft + 1, breaks[0] as number) },
    { kept: range(right, end), written: range(breaks.at(-1) as number, nowRight) },
  ].map(({ kept, written }) => ({ kept: kept.filter((index) => spots[index]), written }));
  if (parts.some(({ kept }) => wordsIn(base, kept).length === 0)) return [];
  return parts.flatMap(({ kept, written }) => (wordsIn(now, written).length > wordsIn(base, kept).length ? kept : []));
}

/** The tokens from `from` on, in the direction of `step`, that still stand side by side. */
function runFrom({ spots }: Whereabouts, from: number, step: 1 | -1): number[] {
  const run: number[] = [];
  for (let at = from; spots[at]; at += step) {
    run.push(at);
    if (!adjoin(spots[Math.min(at, at + step)], spots[Math.max(at, at + step)])) break;
  }
  return run;
}

function wordsIn({ keys }: Words, indexes: number[]): number[] {
  return indexes.filter((index) => isContent(keys[index]));
}
