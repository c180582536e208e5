import { type Hunk, sequenceHunks } from "../../src/document/rich/diff.js";

/** How to tell that two items are the same one, before and after an edit. */
export interface Likeness<T> {
  /** Equal for items that say the same. */
  key(item: T): string;
  text(item: T): string;
  /** Whether `old` can be edited into `edited` at all. Default: yes. */
  compatible?(old: T, edited: T): boolean;
  /** Whether to pair two items that are not similar, only because one is in the other's place. Default: yes. */
  replaces?(old: T, edited: T, taken: Set<T>): boolean;
}

/** An edited item is compared with this many old ones on either side of its place, which keeps the work linear. */
const WINDOW = 25;
const SIMILAR = 0.5;
const WORD = /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}]|[\p{L}\p{N}]+/gu;

/**
 * Adds to `pairs`, which maps edited items to old ones. It pairs equal items in order, then equal ones that moved, then
 * similar ones, then those that took another's place.
 */
export function pairUp<T>(old: T[], edited: T[], likeness: Likeness<T>, pairs = new Map<T, T>()): Map<T, T> {
  const taken = new Set(pairs.values());
  const pair = (before: T | undefined, after: T | undefined): void => {
    if (before === undefined || after === undefined || likeness.compatible?.(before, after) === false) return;
    pairs.set(after, before);
    taken.add(before);
  };
  const oldKeys = old.map((item, index) => (taken.has(item) ? `#${index}` : `=${likeness.key(item)}`));
  const keyOf = new Map(old.map((item, index) => [item, oldKeys[index]]));
  const editedKeys = edited.map((item) => keyOf.get(pairs.get(item) as T) ?? `=${likeness.key(item)}`);
  const hunks = sequenceHunks(oldKeys, editedKeys, () => 1);
  for (const [a, b] of unchanged(hunks, old.length)) pair(old[a], edited[b]);

  const spare = new Map<string | undefined, T[]>();
  for (const item of old.toReversed().filter((candidate) => !taken.has(candidate))) {
    const key = keyOf.get(item);
    (spare.get(key) ?? spare.set(key, []).get(key))?.push(item);
  }
  for (const [index, item] of edited.entries()) if (!pairs.has(item)) pair(spare.get(editedKeys[index])?.pop(), item);

  const left = ({ aStart, aEnd, bStart, bEnd }: Hunk): [T[], T[]] => [
    old.slice(aStart, aEnd).filter((item) => !taken.has(item)),
    edited.slice(bStart, bEnd).filter((item) => !pairs.has(item)),
  ];
  for (const hunk of [...hunks, { aStart: 0, aEnd: old.length, bStart: 0, bEnd: edited.length }]) {
    for (const [before, after] of similarPairs(...left(hunk), likeness.text)) {
      if (!taken.has(before) && !pairs.has(after)) pair(before, after);
    }
  }
  for (const [before, after] of hunks.map(left)) {
    for (const [index, item] of before.length === after.length ? after.entries() : []) {
      if (likeness.replaces?.(before[index] as T, item, taken) !== false) pair(before[index], item);
    }
  }
  return pairs;
}

/** The old and the new index of each item that lies between the hunks. `count` is the number of old items. */
export function* unchanged(hunks: Hunk[], count: number): Generator<[number, number]> {
  let [a, b] = [0, 0];
  for (const hunk of [...hunks, { aStart: count, aEnd: 0, bEnd: 0 }]) {
    while (a < hunk.aStart) yield [a++, b++];
    [a, b] = [hunk.aEnd, hunk.bEnd];
  }
}

/** The pairs that share at least half their words, the most alike first. */
function similarPairs<T>(old: T[], edited: T[], text: (item: T) => string): [T, T, number][] {
  if (old.length === 0 || edited.length === 0) return [];
  const words = (item: T): Set<string> => new Set(text(item).toLowerCase().match(WORD));
  const oldWords = old.map(words);
  const found: [T, T, number][] = [];
  for (const [index, item] of edited.entries()) {
    const own = [...words(item)];
    const first = Math.max(0, Math.round((index * old.length) / edited.length) - WINDOW);
    for (const [offset, other] of oldWords.slice(first, first + 2 * WINDOW + 1).entries()) {
      const score = (2 * own.filter((word) => other.has(word)).length) / (own.length + other.size);
      if (score >= SIMILAR) found.push([old[first + offset] as T, item, score]);
    }
  }
  return found.sort((x, y) => y[2] - x[2]);
}
