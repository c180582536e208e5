import type { CurrentText } from "./current-text.js";
import { Follower, LONG_PHRASE } from "./follow.js";
import { adjoin, keyAt, type Spot, type Whereabouts } from "./whereabouts.js";
import { isContent, range } from "./words.js";

/** The words that a change has exactly once before and once after. */
export type KeptWords = Pick<ReadonlySet<string>, "has">;

/**
 * Finds where each token of a change's texts has gone, so that only what the change wrote stays `arrived`. Between
 * `chosen` texts, a lone word amid written ones counts as deleted and written anew: it is mostly a "the" shared by chance.
 */
export function traceAll(all: Whereabouts[], chosen: Whereabouts[], kept: KeptWords): void {
  // A text's own diff may take a full stop or a "the" that came with moved words, so those have the first pick.
  const weak = all.map((where) => [where, weakMatches(where, kept)] as const);
  for (const [where, matches] of weak) for (const [index] of matches) where.forget(index);

  const follower = new Follower(all.flatMap(({ home }) => home ?? []));
  for (const where of all) {
    const { length } = where.base;
    follower.follow(where, new Uint8Array(length).fill(1), new Uint8Array(length), false);
  }
  findBySpelling(all, chosen, kept);
  for (const step of [1, -1]) for (const where of all) extend(where, step);

  // One that follows written words belongs with them.
  for (const [where, matches] of weak)
    for (const [index, spot] of matches)
      if (!where.spots[index] && isFree(spot) && !isFree(beside(spot, -1))) where.carry(index, spot);
}

/** The matches in a short run of common words and punctuation, unless it opens both texts. */
function weakMatches({ base, spots }: Whereabouts, kept: KeptWords): [number, Spot][] {
  const runs: [number, Spot][][] = [];
  for (const [index, spot] of spots.entries()) {
    if (adjoin(spots[index - 1], spot)) runs.at(-1)?.push([index, spot as Spot]);
    else if (spot) runs.push([[index, spot]]);
  }
  const isWeak = (run: [number, Spot][]): boolean => {
    const words = run.map(([index]) => base.keys[index] as string).filter(isContent);
    const opens = run[0]?.[0] === 0 && run[0][1].index === 0;
    return !opens && words.length < LONG_PHRASE && !words.some((word) => kept.has(word));
  };
  return runs.filter(isWeak).flat();
}

/** Finds the kept words that `Follower` was unsure of. */
function findBySpelling(all: Whereabouts[], chosen: Whereabouts[], kept: KeptWords): void {
  const arrivals = new Map<string, Spot>();
  for (const text of all.flatMap(({ home }) => home ?? []))
    for (const [index, key] of text.words.keys.entries())
      if (text.arrived[index] && kept.has(key)) arrivals.set(key, { text, index });
  const inChosen = new Set(chosen.flatMap((where) => [where, where.home]));
  for (const where of all) {
    const moved = where.base.keys.map((key, at) => (where.carried.has(at) ? where.spots[at] : arrivals.get(key)));
    const counts = new Map<CurrentText | undefined, number>();
    for (const spot of moved) counts.set(spot?.text, (counts.get(spot?.text) ?? 0) + 1);
    for (const [index, spot] of moved.entries()) {
      if (!spot || where.spots[index]) continue;
      const isAlone = counts.get(spot.text) === 1 && inChosen.has(where) && inChosen.has(spot.text);
      if (!isAlone || !isAmidWriting(where, index, spot, kept)) where.carry(index, spot);
    }
  }
}

/** Whether the token at `index` would have a written word beside it at `spot`, and neither of its old neighbours. */
function isAmidWriting({ base }: Whereabouts, index: number, spot: Spot, kept: KeptWords): boolean {
  const sides = [-1, 1].map((step) => ({ next: beside(spot, step), old: base.keys[index + step] }));
  const free = sides.filter(({ next }) => isFree(next)).map(({ next, old }) => ({ key: keyAt(next), old }));
  return free.every(({ key, old }) => key !== old) && free.some(({ key }) => isContent(key) && !kept.has(key));
}

/** Finds the missing tokens that still follow a neighbour that was found, or with a `step` of -1 precede it. */
function extend(where: Whereabouts, step: number): void {
  const indexes = range(0, where.base.length);
  for (const index of step > 0 ? indexes : indexes.reverse()) {
    const neighbour = where.spots[index] ? undefined : where.spots[index - step];
    const spot = neighbour && beside(neighbour, step);
    if (spot && isFree(spot) && keyAt(spot) === where.base.keys[index]) where.carry(index, spot);
  }
}

function isFree({ text, index }: Spot): boolean {
  return text.arrived[index] === 1;
}

function beside({ text, index }: Spot, step: number): Spot {
  return { text, index: index + step };
}
