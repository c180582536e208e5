// What two versions of a long list or text have in common, found at a small part of the cost of reading them.
import { equal, type Json } from "../json.js";
import { splitsPair } from "../rich/text.js";

/** How much is the same at the start and at the end. The two never overlap. */
export interface Ends {
  head: number;
  tail: number;
}

/** Searching a list this many times costs about as much as indexing it. */
const SEARCHES = 16;

/** A run of `shared` items that two lists have in common, or one changed item if that is 0. */
interface Pairing {
  index: number;
  oldIndex: number;
  shared: number;
}

/**
 * Finds the items of `next` in `old`. An edit copies only what it changes, so most items are the very same objects, in
 * long runs. Any other comes with the index of the old item that it has probably replaced.
 */
export function pairByIdentity(next: Json[], old: Json[]): Pairing[] {
  let searches = 0;
  let indexes: Map<Json, number> | undefined;
  const find = (item: Json): number => {
    if (searches++ < SEARCHES) return old.indexOf(item);
    indexes ??= new Map(old.map((one, index) => [one, index]));
    return indexes.get(item) ?? -1;
  };
  const pairings: Pairing[] = [];
  for (let index = 0, expected = 0; index < next.length; ) {
    const found = next[index] === old[expected] ? expected : find(next[index] as Json);
    const oldIndex = found < 0 ? expected : found;
    let shared = 0;
    while (index + shared < next.length && next[index + shared] === old[oldIndex + shared]) shared++;
    pairings.push({ index, oldIndex, shared });
    index += shared || 1;
    expected = oldIndex + (shared || 1);
  }
  return pairings;
}

export function equalEnds(a: Json[], b: Json[]): Ends {
  const most = Math.min(a.length, b.length);
  let [head, tail] = [0, 0];
  while (head < most && equal(a[head], b[head])) head++;
  while (tail < most - head && equal(a[a.length - 1 - tail], b[b.length - 1 - tail])) tail++;
  return { head, tail };
}

/** The length of two texts' common start, in whole characters. */
export function commonStart(a: string, b: string): number {
  const length = sameFor(Math.min(a.length, b.length), (from, to) => a.slice(from, to) === b.slice(from, to));
  return splitsPair(a, length) ? length - 1 : length;
}

export function commonEnds(a: string, b: string): Ends {
  const head = commonStart(a, b);
  const fromEnd = (text: string, from: number, to: number): string => text.slice(text.length - to, text.length - from);
  const tail = sameFor(
    Math.min(a.length, b.length) - head,
    (from, to) => fromEnd(a, from, to) === fromEnd(b, from, to),
  );
  return { head, tail: splitsPair(a, a.length - tail) ? tail - 1 : tail };
}

/** How far `isSame` holds. It is asked about long stretches, since the engine compares those far faster than a loop. */
function sameFor(most: number, isSame: (from: number, to: number) => boolean): number {
  let at = 0;
  for (let step = 2 ** 16; step >= 1; step /= 4) while (at + step <= most && isSame(at, at + step)) at += step;
  return at;
}
