import { outOfOrder } from "../../out-of-order.js";
import { type Hunk, offsetMap, sequenceHunks } from "../../rich/diff.js";
import { shifted, slideHunks } from "../align.js";
import { BREAK, breakAt, sameSentences } from "./sentences.js";
import { isContent, type Words } from "./words.js";

type Anchor = [number, number];

/**
 * Diffs two texts by token. Of several possible diffs it takes the one that keeps the most tokens in the fewest hunks.
 * A room's character ids only break ties, since a retyped word should still count as unchanged.
 */
export function changedTokens(a: Words, b: Words): Hunk[] {
  return alignWords(a, b).hunks;
}

/** `changedTokens`, plus `moved`: the token pairs of reordered sentences, which the hunks delete and insert again. */
export function alignWords(a: Words, b: Words): { hunks: Hunk[]; moved: Anchor[] } {
  const hunks = shortest(a, b);
  const same = hunks.length > 0 ? sameSentences(a, b) : [];
  const map = offsetMap(a.length, hunks);
  if (same.every(([from, to]) => map[from] === to)) return { hunks, moved: [] };
  const displaced = outOfOrder(same.map(([, to]) => to));
  const [steady, moved] = [false, true].map((wanted) => same.filter((_, rank) => displaced.has(rank) === wanted));
  const [aKeys, bKeys] = [[...a.keys], [...b.keys]];
  for (const [from, to] of moved ?? []) [aKeys[from], bKeys[to]] = ["\0gone", "\0come"];
  return { hunks: between(aKeys, bKeys, steady ?? []), moved: moved ?? [] };
}

function shortest(a: Words, b: Words): Hunk[] {
  const plain = slid(a, b, between(a.keys, b.keys, []));
  // One token in place of another has no other reading that is as short.
  const isOneSwap = plain.length === 1 && a.length === b.length && plain.every((hunk) => hunk.aEnd - hunk.aStart === 1);
  if (plain.length === 0 || isOneSwap) return plain;
  const readings = [
    anchored(a, b, identicalAnchors(a, b), false),
    plain,
    // Also try anchoring on unique words: a shortest diff may pair the common words of unrelated sentences, and gives
    // up on a very long rewrite.
    anchored(a, b, uniqueAnchors(a.keys, b.keys), true),
  ].filter((reading) => reading !== undefined);
  const cost = (hunks: Hunk[]): number => hunks.reduce((sum, { aStart, aEnd }) => sum + 2 * (aEnd - aStart) + 1, 0);
  return readings.reduce((best, reading) => (cost(reading) < cost(best) ? reading : best));
}

/**
 * The index pairs of the tokens that `a` and `b` share, in order. It also works when one is a small piece of the other.
 */
export function sameTokens(a: string[], b: string[]): Anchor[] {
  const anchors: Anchor[] = [];
  // Extend each anchor backwards over equal tokens, so that the diff cannot pair those with earlier occurrences.
  for (const [from, to] of uniqueAnchors(a, b)) {
    const [aLast, bLast] = anchors.at(-1) ?? [-1, -1];
    let back = 0;
    while (from - back - 1 > aLast && to - back - 1 > bLast && a[from - back - 1] === b[to - back - 1]) back++;
    for (; back >= 0; back--) anchors.push([from - back, to - back]);
  }
  const map = offsetMap(a.length, between(a, b, anchors));
  return [...map.entries()].filter(([, at]) => at >= 0);
}

function anchored(a: Words, b: Words, anchors: Anchor[], slides: boolean): Hunk[] | undefined {
  if (anchors.length === 0) return undefined;
  const hunks = between(a.keys, b.keys, anchors);
  return slides ? slid(a, b, hunks) : hunks;
}

/** The index pairs of the content tokens that occur exactly once in each text, without those that are out of order. */
function uniqueAnchors(a: string[], b: string[]): Anchor[] {
  const places = (keys: string[]): Map<string, number> => {
    const found = new Map<string, number>();
    for (const [index, key] of keys.entries()) found.set(key, found.has(key) ? -1 : index);
    return found;
  };
  const inB = places(b);
  const pairs = [...places(a)]
    .map(([key, index]): Anchor => [index, isContent(key) ? (inB.get(key) ?? -1) : -1])
    .filter(([left, right]) => left >= 0 && right >= 0);
  return inOrder(pairs);
}

/** The index pairs of the content tokens that are equal and start with the same character of a room. */
export function identicalAnchors(a: Words, b: Words): Anchor[] {
  const inB = b.identities();
  const pairs: Anchor[] = [];
  for (const [client, clocks] of (inB && a.identities()) ?? []) {
    for (const [clock, from] of clocks) {
      const to = inB?.get(client)?.get(clock);
      if (to !== undefined && a.keys[from] === b.keys[to] && isContent(a.keys[from])) pairs.push([from, to]);
    }
  }
  return inOrder(pairs.sort(([left], [right]) => left - right));
}

function inOrder(pairs: Anchor[]): Anchor[] {
  const displaced = outOfOrder(pairs.map(([, right]) => right));
  return pairs.filter((_, rank) => !displaced.has(rank));
}

function between(a: string[], b: string[], anchors: Anchor[]): Hunk[] {
  let [aAt, bAt] = [0, 0];
  return [...anchors, [a.length, b.length] as Anchor].flatMap(([aEnd, bEnd]) => {
    const [aFrom, bFrom] = [aAt, bAt];
    [aAt, bAt] = [aEnd + 1, bEnd + 1];
    if (aEnd === aFrom && bEnd === bFrom) return [];
    return sequenceHunks(a.slice(aFrom, aEnd), b.slice(bFrom, bEnd), () => 1).map((hunk) =>
      shifted(hunk, aFrom, bFrom),
    );
  });
}

function slid(a: Words, b: Words, hunks: Hunk[]): Hunk[] {
  return slideHunks(a.keys, b.keys, hunks, (keys, gap) =>
    Math.min(breakAt(keys === a.keys ? a : b, gap), BREAK.sentence),
  );
}
