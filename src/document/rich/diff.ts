import { outOfOrder } from "../out-of-order.js";
import { fewestEdits } from "./myers.js";
import { splitWords } from "./split.js";
import { splitsPair } from "./text.js";

/** `a[aStart, aEnd)` became `b[bStart, bEnd)`. */
export interface Hunk {
  aStart: number;
  aEnd: number;
  bStart: number;
  bEnd: number;
}

// Myers' diff is quadratic in the number of edits. Past this many, the sequences are compared piece by piece.
const MAX_EDITS = 2000;
const MAX_EDITS_IN_PIECE = 128;
/**
 * A long diff is split at runs of this many items that are unique on both sides. Longer runs are safer, so come first.
 */
const ANCHOR_LENGTHS = [16, 4, 1];

/** Where two sequences differ. `size` says how far an item advances the offsets. */
export function sequenceHunks(a: string[], b: string[], size: (item: string) => number): Hunk[] {
  let [head, tail] = [0, 0];
  const shortest = Math.min(a.length, b.length);
  while (head < shortest && a[head] === b[head]) head++;
  while (tail < shortest - head && a[a.length - 1 - tail] === b[b.length - 1 - tail]) tail++;
  const [left, right] = [a.slice(head, a.length - tail), b.slice(head, b.length - tail)];
  const whole = { aStart: 0, aEnd: left.length, bStart: 0, bEnd: right.length };
  const hunks = left.length * right.length > 1 ? indexHunks(...numbered(left, right)) : [whole];

  /** Returns a function from item index to offset. It must be called with ascending indexes. */
  const offsets = (items: string[]): ((index: number) => number) => {
    let [at, offset] = [0, 0];
    return (index: number): number => {
      for (; at < head + index; at++) offset += size(items[at] ?? "");
      return offset;
    };
  };
  const [inA, inB] = [offsets(a), offsets(b)];
  return hunks
    .map((hunk) => ({ aStart: inA(hunk.aStart), aEnd: inA(hunk.aEnd), bStart: inB(hunk.bStart), bEnd: inB(hunk.bEnd) }))
    .filter(({ aStart, aEnd, bStart, bEnd }) => aStart < aEnd || bStart < bEnd);
}

/** Replaces each distinct item with an integer, since integers compare and hash faster than strings. */
function numbered(a: string[], b: string[]): [Int32Array, Int32Array] {
  const numbers = new Map<string, number>();
  const numberOf = (item: string): number => {
    if (!numbers.has(item)) numbers.set(item, numbers.size);
    return numbers.get(item) ?? 0;
  };
  return [new Int32Array(a.map(numberOf)), new Int32Array(b.map(numberOf))];
}

function indexHunks(a: Int32Array, b: Int32Array): Hunk[] {
  const hunks: Hunk[] = [];
  const note = (aStart: number, aEnd: number, bStart: number, bEnd: number): void => {
    const last = hunks.at(-1);
    if (last?.aEnd === aStart && last.bEnd === bStart) Object.assign(last, { aEnd, bEnd });
    else if (aStart < aEnd || bStart < bEnd) hunks.push({ aStart, aEnd, bStart, bEnd });
  };
  const compare = ({ aStart, aEnd, bStart, bEnd }: Hunk, most: number, [length, ...shorter]: number[]): void => {
    for (; aStart < aEnd && bStart < bEnd && a[aStart] === b[bStart]; aStart++) bStart++;
    for (; aStart < aEnd && bStart < bEnd && a[aEnd - 1] === b[bEnd - 1]; aEnd--) bEnd--;
    while (aStart < aEnd && bStart < bEnd) {
      const [x, y, left, right] = [aStart, bStart, a.subarray(aStart, aEnd), b.subarray(bStart, bEnd)];
      const { edits, complete } = fewestEdits(left, right, most);
      if (!complete && length !== undefined) {
        for (const [i, j] of [...anchors(left, right, length), [left.length, right.length] as const]) {
          const piece = { aStart, aEnd: x + i, bStart, bEnd: y + j };
          if (aStart < piece.aEnd || bStart < piece.bEnd) compare(piece, MAX_EDITS_IN_PIECE, shorter);
          [aStart, bStart] = [piece.aEnd + 1, piece.bEnd + 1];
        }
        return;
      }
      // In an incomplete diff the last edits are the least reliable, so keep the first half and diff the rest again.
      for (const edit of complete ? edits : edits.slice(0, most / 2)) {
        [aStart, bStart] = [x + edit.a + Number(!edit.adds), y + edit.b + Number(edit.adds)];
        note(x + edit.a, aStart, y + edit.b, bStart);
      }
      if (complete) return;
    }
    note(aStart, aEnd, bStart, bEnd);
  };
  compare({ aStart: 0, aEnd: a.length, bStart: 0, bEnd: b.length }, MAX_EDITS, ANCHOR_LENGTHS);
  return hunks;
}

/** Diffs two texts by whole words, so that letters shared by unrelated words are not matched. */
export function wordHunks(a: string, b: string): Hunk[] {
  if (a === b) return [];
  if (a === "" || b === "") return [{ aStart: 0, aEnd: a.length, bStart: 0, bEnd: b.length }];
  return sequenceHunks(splitWords(a), splitWords(b), (word) => word.length);
}

/** `wordHunks` for people to read: hunks with only one space between them are joined into one phrase. */
export function phraseHunks(a: string, b: string): Hunk[] {
  const phrases: Hunk[] = [];
  for (const hunk of wordHunks(a, b)) {
    const last = phrases.at(-1);
    if (last && a.slice(last.aEnd, hunk.aStart) === " ") Object.assign(last, { aEnd: hunk.aEnd, bEnd: hunk.bEnd });
    else phrases.push(hunk);
  }
  return phrases;
}

/** A stretch of a diff. It is unchanged when both sides are the same. */
export interface Stretch {
  before: string;
  after: string;
}

/** The whole diff in order: unchanged stretches, which may be empty, alternating with changed phrases. */
export function stretches(a: string, b: string): Stretch[] {
  const same = (text: string): Stretch => ({ before: text, after: text });
  const all: Stretch[] = [];
  let at = 0;
  for (const { aStart, aEnd, bStart, bEnd } of phraseHunks(a, b)) {
    all.push(same(a.slice(at, aStart)), { before: a.slice(aStart, aEnd), after: b.slice(bStart, bEnd) });
    at = aEnd;
  }
  return [...all, same(a.slice(at))];
}

/** Narrows a hunk to the code points that differ. */
export function narrow(a: string, b: string, hunk: Hunk): Hunk {
  let { aStart, aEnd, bStart, bEnd } = hunk;
  while (aStart < aEnd && bStart < bEnd && a[aStart] === b[bStart]) [aStart, bStart] = [aStart + 1, bStart + 1];
  if (splitsPair(a, aStart) || splitsPair(b, bStart)) [aStart, bStart] = [aStart - 1, bStart - 1];
  while (aStart < aEnd && bStart < bEnd && a[aEnd - 1] === b[bEnd - 1]) [aEnd, bEnd] = [aEnd - 1, bEnd - 1];
  if (splitsPair(a, aEnd) || splitsPair(b, bEnd)) [aEnd, bEnd] = [aEnd + 1, bEnd + 1];
  return { aStart, aEnd, bStart, bEnd };
}

/** Whether a hunk only adds characters, only removes them, or keeps more than it changes, as a spelling fix does. */
export function isRetouch(a: string, b: string, hunk: Hunk): boolean {
  const inner = narrow(a, b, hunk);
  const [removed, added] = [inner.aEnd - inner.aStart, inner.bEnd - inner.bStart];
  const kept = hunk.aEnd - hunk.aStart - removed;
  return removed === 0 || added === 0 || kept > Math.max(removed, added);
}

/** The smallest changes, within changed words, that turn `a` into `b`. */
export function textHunks(a: string, b: string): Hunk[] {
  return wordHunks(a, b).map((hunk) => narrow(a, b, hunk));
}

/** For each offset of `a`, its offset in `b`, or -1 where it is gone. */
export function offsetMap(length: number, hunks: Hunk[]): Int32Array {
  const map = new Int32Array(length).fill(-1);
  let [a, b] = [0, 0];
  for (const hunk of [...hunks, { aStart: length, aEnd: length, bStart: 0, bEnd: 0 }]) {
    while (a < hunk.aStart) map[a++] = b++;
    [a, b] = [hunk.aEnd, hunk.bEnd];
  }
  return map;
}

const REPEATED = -1;

/**
 * The pairs `[index in a, index in b]` where a run of `length` items starts that is unique in each. Both indexes
 * ascend.
 */
function anchors(a: Int32Array, b: Int32Array, length: number): [number, number][] {
  const inB = runStarts(b, length);
  const pairs: [number, number][] = [];
  for (const [hash, x] of runStarts(a, length)) {
    const y = inB.get(hash) ?? REPEATED;
    // Two different runs may share a hash.
    if (x !== REPEATED && y !== REPEATED && a[x] === b[y]) pairs.push([x, y]);
  }
  const crossing = outOfOrder(pairs.map(([, y]) => y));
  return pairs.filter((_, index) => !crossing.has(index));
}

function runStarts(items: Int32Array, length: number): Map<number, number> {
  const starts = new Map<number, number>();
  for (let start = 0; start + length <= items.length; start++) {
    let hash = 0;
    for (let at = start; at < start + length; at++)
      hash = Math.imul(hash ^ (hash >>> 15) ^ (items[at] ?? 0), 0x9e3779b1);
    starts.set(hash, starts.has(hash) ? REPEATED : start);
  }
  return starts;
}
