import { plainText, type Rich, tidy } from "../../rich/text.js";
import type { CurrentText } from "./current-text.js";
import { breakAt } from "./sentences.js";
import { type KeptWords, traceAll } from "./trace.js";
import { adjoin, type Spot, type Whereabouts } from "./whereabouts.js";
import { isContent, range } from "./words.js";

/** A token of a later text, placed at the token `at` of an earlier one: as that token, or just before it. */
interface Placed {
  spot: Spot;
  at: number;
  rank: (typeof RANK)[keyof typeof RANK];
}

/** The order of the tokens at one place: those written after the previous token, before this one, and this one itself. */
const RANK = { afterLeft: 0, beforeRight: 1, itself: 2 } as const;

/** A token of an earlier text. */
interface Origin {
  where: Whereabouts;
  index: number;
}

/**
 * Gives each `chosen` text as it would read if a change had moved no words. Moved words are back in their old places, and
 * what was written among them has gone with them. `all` has every text of the change.
 */
export function textsWithoutMoves(all: Whereabouts[], chosen: Whereabouts[], kept: KeptWords): Map<Whereabouts, Rich> {
  traceAll(all, chosen, kept);
  const origins = new Map(chosen.map(({ home }) => [home, new Map<number, Origin>()]));
  for (const where of chosen)
    for (const [index, spot] of where.spots.entries())
      if (spot) origins.get(spot.text)?.set(spot.index, { where, index });

  const placed = new Map(
    chosen.map((where) => [
      where,
      where.spots.flatMap((spot, at): Placed[] => (spot ? [{ spot, at, rank: RANK.itself }] : [])),
    ]),
  );
  for (const where of chosen)
    if (where.home)
      for (const [target, token] of written(where, where.home, origins.get(where.home) ?? new Map()))
        placed.get(target)?.push(token);
  return new Map([...placed].map(([where, tokens]) => [where, joined(where, tokens)]));
}

/** Places each token that was written in `text` beside the origin of a neighbour, or else in the text's earlier self. */
function* written(own: Whereabouts, text: CurrentText, origins: Map<number, Origin>): Generator<[Whereabouts, Placed]> {
  let start = 0;
  for (const end of [...origins.keys(), text.words.length].sort((a, b) => a - b)) {
    const [left, right] = [origins.get(start - 1), origins.get(end)];
    const cut = left && right ? cutBetween(text, start, end, left, right) : right ? start : end;
    const firstDeleted = left || right ? -1 : own.spots.indexOf(undefined);
    for (const index of range(start, end).filter((one) => text.arrived[one])) {
      const spot = { text, index };
      if (right && index >= cut) yield [right.where, { spot, at: right.index, rank: RANK.beforeRight }];
      else if (left) yield [left.where, { spot, at: left.index + 1, rank: RANK.afterLeft }];
      else yield [own, { spot, at: firstDeleted < 0 ? own.base.length : firstDeleted, rank: RANK.beforeRight }];
    }
    start = end + 1;
  }
}

/**
 * The gap from `start` to `end` that divides the written tokens between their two neighbours: the strongest break. Among
 * equal ones it leaves the tokens to the left neighbour, unless they replace words only beside the right one.
 */
function cutBetween({ words }: CurrentText, start: number, end: number, left: Origin, right: Origin): number {
  const isDeleted = ({ where, index }: Origin, step: number): boolean =>
    isContent(where.base.keys[index + step]) && !where.spots[index + step];
  const strength = (gap: number): number => 2 * breakAt(words, gap) + Number(words.gap(gap) !== "");
  const gaps = range(start, end + 1);
  if (isDeleted(left, 1) || !isDeleted(right, -1)) gaps.reverse();
  return gaps.reduce((best, gap) => (strength(gap) > strength(best) ? gap : best));
}

function joined(where: Whereabouts, unordered: Placed[]): Rich {
  const { base, home } = where;
  const tokens = unordered.toSorted((a, b) => a.at - b.at || a.rank - b.rank);
  const isInPlace = ({ spot }: Placed, index: number): boolean => spot.text === home && spot.index === index;
  if (tokens.length === home?.words.length && tokens.every(isInPlace)) return home.words.rich;
  const pieces = tokens.flatMap((token, index) => {
    const [previous, { spot }] = [tokens[index - 1], token];
    const gap = previous ? gapBefore(where, token, previous.spot) : base.richGap(0);
    return [...gap, ...spot.text.words.richPhrase(spot.index, spot.index + 1)];
  });
  return tokens.length > 0 ? tidy([...pieces, ...base.richGap(base.length)]) : [];
}

/** The later text's white space between tokens that are neighbours there, and otherwise the earlier text's. */
function gapBefore({ base }: Whereabouts, { spot, at, rank }: Placed, previous: Spot): Rich {
  const { words } = spot.text;
  if (adjoin(previous, spot)) return words.richGap(spot.index);
  const [kind, isInside] = [words.kind(spot.index), at > 0 && at < base.length];
  const gap = rank !== RANK.itself && spot.index > 0 ? words.richGap(spot.index) : isInside && base.richGap(at);
  const fuses = kind === "word" && previous.text.words.kind(previous.index) === "word";
  if (gap && !(fuses && plainText(gap) === "")) return gap;
  const usesSpaces = kind !== "unspaced" || [base, words].some(({ text }) => text.includes(" "));
  return kind !== "punctuation" && usesSpaces ? [{ text: " " }] : [];
}
