import { countsOf } from "../counts.js";
import { sameTokens } from "./align-words.js";
import type { CurrentText } from "./current-text.js";
import { LostWords } from "./lost-words.js";
import { adjoin, keyAt, type Spot, type Whereabouts } from "./whereabouts.js";
import { isContent } from "./words.js";

/** A stretch of missing tokens compared with one run of arrived tokens. `pairs` says where each match was found. */
interface Match {
  pairs: [number, Spot][];
  /** The number of content tokens (see `isContent`) in `pairs`. `runWords` is the number in the whole run. */
  words: number;
  runWords: number;
  /** Another text has lost the very same words. */
  isDisputed: boolean;
}

/** A word that occurs in more runs than this is too common to find candidate runs by. */
const MAX_RUNS_PER_WORD = 50;
const RUNS_TRIED = 4;
const MAX_EDGE_WORDS = 1000;
/** This many matching words in a row are taken as moved text rather than coincidence. */
export const LONG_PHRASE = 3;

/**
 * Finds words that others have moved by a split, a join or a cut and paste. Those edits delete the words and type them
 * again, so it matches the tokens missing from a text with the `arrived` tokens of every text. Text that has not
 * changed is never a candidate.
 */
export class Follower {
  readonly lost: LostWords;
  readonly #runsOf = new Map<string, Spot[][]>();
  /** Words that also occur in unchanged text. Finding one of these among the arrivals is no sign of a move. */
  readonly #usual = new Set<string>();
  readonly #unknown: ReadonlySet<CurrentText | undefined>;
  /** The first and last words of the earlier texts. A join with no space fuses two of them into one new word. */
  readonly #edges: string[];
  /** The arrivals that are known to have come from a text which the change does not edit. */
  readonly #ofOthers = new Set<Spot>();

  /**
   * `unknown` holds the texts with no known earlier state. All their words count as arrived, so a match in one only
   * marks tokens as doubtful.
   */
  constructor(
    texts: Iterable<CurrentText>,
    unknown: ReadonlySet<CurrentText> = new Set(),
    edges: string[] = [],
    lost = new LostWords(),
  ) {
    [this.#unknown, this.#edges, this.lost] = [unknown, [...new Set(edges)].slice(0, MAX_EDGE_WORDS), lost];
    for (const text of texts) {
      let run: Spot[] = [];
      for (const [index, key] of text.words.keys.entries()) {
        if (!text.arrived[index] || unknown.has(text)) this.#usual.add(key);
        if (!text.arrived[index] || text.claimed.has(index)) {
          run = [];
          continue;
        }
        run.push({ text, index });
        const runs = this.#runsOf.get(key) ?? [];
        if (runs.at(-1) !== run) runs.push(run);
        if (isContent(key)) this.#runsOf.set(key, runs);
      }
    }
  }

  /**
   * Searches for each missing stretch that has a `needed` token, and marks its tokens in `where` as carried or
   * doubtful. `changed` flags the tokens that the change itself deletes or replaces.
   */
  follow(where: Whereabouts, needed: Uint8Array, changed: Uint8Array, fromCell: boolean): void {
    const work = missingStretches(where, 0, where.base.length);
    for (let stretch = work.pop(); stretch; stretch = work.pop()) {
      const [start, end] = stretch;
      if (!needed.subarray(start, end).includes(1)) continue;
      const [best, ...others] = this.#matches(where, start, end);
      const matched = new Set(best?.pairs.map(([index]) => index));
      const isTwin = ({ words, pairs }: Match): boolean =>
        words === best?.words && 2 * pairs.filter(([index]) => matched.has(index)).length > pairs.length;
      const sure = (match: Match): Match["pairs"] =>
        match.isDisputed ? [] : certain(where, stretch, match, changed, fromCell);
      let pairs = best && !others.some(isTwin) ? sure(best) : [];
      const known = !this.#unknown.has(best?.pairs[0]?.[1].text);
      // The stretch may have been parted. A long or split-off piece is found even if the best match is weak.
      const piece = others.find(
        (match) =>
          (match.words >= LONG_PHRASE || isSplitOff(match)) &&
          !this.#unknown.has(match.pairs[0]?.[1].text) &&
          [best, ...others].every((other) => other === match || !overlap(match, other)),
      );
      if (known && pairs.length === 0 && piece) pairs = sure(piece);
      if (known && pairs.length > 0) {
        const chance = byChance(where, pairs);
        for (const [index, spot] of pairs) {
          if (chance.has(index)) where.doubtful.add(index);
          else where.carry(index, spot);
        }
        if (chance.size < pairs.length) work.push(...missingStretches(where, start, end));
      } else if (known) this.#doubt(where, start, end, best && best.words > 1 ? best : undefined);
      else for (const [index] of best && best.words > 1 ? best.pairs : pairs) where.doubtful.add(index);
    }
  }

  #matches({ base }: Whereabouts, start: number, end: number): Match[] {
    const keys = base.keys.slice(start, end);
    const shared = new Map<Spot[], number>();
    for (const key of new Set(keys)) {
      const runs = this.#runsOf.get(key) ?? [];
      for (const run of runs.length > MAX_RUNS_PER_WORD ? [] : runs) shared.set(run, (shared.get(run) ?? 0) + 1);
    }
    const likeliest = [...shared].sort((a, b) => b[1] - a[1]).slice(0, RUNS_TRIED);
    const matches = likeliest.map(([run]) => this.#match(keys, start, run));
    return matches.filter(({ words }) => words > 0).sort((a, b) => b.words - a.words);
  }

  #match(keys: string[], start: number, run: Spot[]): Match {
    for (;;) {
      const free = run.filter((spot) => this.#isFree(spot));
      const same = sameTokens(keys, free.map(keyAt));
      const words = same.flatMap(([at, to]) => (isContent(keys[at]) ? to : []));
      const claim = words.length > 0 ? this.lost.claimTo(free, words[0] as number, words.at(-1) as number) : undefined;
      if (!Array.isArray(claim)) {
        const pairs = same.map(([at, to]): [number, Spot] => [start + at, free[to] as Spot]);
        return { pairs, words: words.length, runWords: countWords(free), isDisputed: claim === "either" };
      }
      for (const spot of claim) this.#ofOthers.add(spot);
    }
  }

  #isFree(spot: Spot): boolean {
    return !!spot.text.arrived[spot.index] && !this.#ofOthers.has(spot);
  }

  #doubt(where: Whereabouts, start: number, end: number, phrase: Match | undefined): void {
    const { keys, length } = where.base;
    const paired = new Set(phrase?.pairs.map(([index]) => index));
    const isFree = (run: Spot[], key: string): boolean => run.some((spot) => this.#isFree(spot) && keyAt(spot) === key);
    for (let index = start; index < end; index++) {
      const key = keys[index] as string;
      if (where.spots[index] || !isContent(key)) continue;
      const arrived = !this.#usual.has(key) && this.#runsOf.get(key)?.some((run) => isFree(run, key));
      const atEdge = index === 0 || index === length - 1;
      if (arrived || (paired.has(index) && !where.home?.inCell) || (atEdge && this.#isFused(key)))
        where.doubtful.add(index);
    }
    // Punctuation may have gone with the word beside it.
    for (let index = start; index < end; index++) {
      if (where.spots[index] || isContent(keys[index])) continue;
      const cameWith = (step: number): boolean =>
        where.doubtful.has(index + step) &&
        !!this.#runsOf
          .get(keys[index + step] as string)
          ?.some((run) =>
            run.some(
              (spot) => keyAt(spot) === keys[index] && spot.text.words.keys[spot.index + step] === keys[index + step],
            ),
          );
      if (cameWith(-1) || cameWith(1)) where.doubtful.add(index);
    }
  }

  #isFused(word: string): boolean {
    return this.#edges.some((other) => this.#runsOf.has(other + word) || this.#runsOf.has(word + other));
  }
}

/** The pairs of a match that are strong enough evidence of a move. Empty if the match may be a coincidence. */
function certain(
  where: Whereabouts,
  [start, end]: [number, number],
  { pairs, words, runWords }: Match,
  changed: Uint8Array,
  fromCell: boolean,
): Match["pairs"] {
  const missing = where.base.keys.slice(start, end).filter(isContent).length;
  const matched = new Set(pairs.map(([, { text, index }]) => (text === where.home ? index : -1)));
  const replaced = where.writtenAt(start).some((spot) => isContent(keyAt(spot)) && !matched.has(spot.index));
  // Table cells often hold equal values. Text counts as moved out of one only if the cell still exists, nothing
  // replaced the text, and at least two words match.
  if (fromCell && (!where.home || replaced || words < 2)) return [];
  if (words === 1) return missing === 1 && runWords === 1 && !replaced && !pairs[0]?.[1].text.inCell ? pairs : [];
  if (isSplitOff({ pairs, words })) return pairs;
  const hasContext = pairs.some(([index, spot]) => !changed[index] && isContent(keyAt(spot)));
  if (2 * words > Math.min(missing, runWords) && (hasContext || !replaced || words >= LONG_PHRASE)) return pairs;

  const phrases: Match["pairs"][] = [];
  for (const pair of pairs) {
    const [index, spot] = phrases.at(-1)?.at(-1) ?? [];
    if (index === pair[0] - 1 && spot?.index === pair[1].index - 1) phrases.at(-1)?.push(pair);
    else phrases.push([pair]);
  }
  return phrases.filter((phrase) => countWords(phrase.map(([, spot]) => spot)) >= LONG_PHRASE).flat();
}

/** The tokens of a match that may be paired by chance: a word that either text repeats, with neither of its neighbours. */
function byChance({ base }: Whereabouts, pairs: Match["pairs"]): Set<number> {
  const follows = (rank: number): boolean =>
    pairs[rank]?.[0] === (pairs[rank - 1]?.[0] ?? Number.NaN) + 1 && adjoin(pairs[rank - 1]?.[1], pairs[rank]?.[1]);
  const lone = pairs.filter(([, spot], rank) => isContent(keyAt(spot)) && !follows(rank) && !follows(rank + 1));
  if (pairs.length === 1 || !lone[0]) return new Set();
  const counts = countsOf([...base.keys, ...lone[0][1].text.words.keys]);
  return new Set(lone.flatMap(([index, spot]) => ((counts.get(keyAt(spot)) ?? 0) > 2 ? [index] : [])));
}

/** A text that consists of exactly the matched words, if they are several, is the result of a split. */
function isSplitOff({ pairs, words }: Pick<Match, "pairs" | "words">): boolean {
  const holder = pairs[0]?.[1].text;
  return words > 1 && words === holder?.words.keys.filter(isContent).length && !holder.inCell;
}

function overlap(a: Match, b: Match | undefined): boolean {
  const indexes = new Set(b?.pairs.map(([index]) => index));
  return a.pairs.some(([index]) => indexes.has(index));
}

function countWords(spots: Spot[]): number {
  return spots.filter((spot) => isContent(keyAt(spot))).length;
}

/**
 * The ranges of tokens that have no spot. A range continues over punctuation that was matched in place, since any two
 * sentences share some.
 */
export function missingStretches({ base, spots, carried }: Whereabouts, from: number, to: number): [number, number][] {
  const stretches: [number, number][] = [];
  let open: [number, number] | undefined;
  for (let index = from; index < to; index++) {
    if (spots[index]) {
      if (isContent(base.keys[index]) || carried.has(index)) open = undefined;
    } else if (open) open[1] = index + 1;
    else {
      open = [index, index + 1];
      stretches.push(open);
    }
  }
  return stretches;
}
