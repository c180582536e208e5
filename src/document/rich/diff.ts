import { diffArrays } from "diff";
import { splitsPair } from "./text.js";

/** `a[aStart, aEnd)` became `b[bStart, bEnd)`. */
export interface Hunk {
  aStart: number;
  aEnd: number;
  bStart: number;
  bEnd: number;
}

// Myers' diff is quadratic in the number of edits. Past this many, what is left counts as one rewrite.
const MAX_EDITS = 2000;

const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}`;
const TOKEN = new RegExp(String.raw`(?:(?![${UNSPACED}])[\p{L}\p{N}\p{M}])+|\p{RI}{2}|[^]`, "gu");

/** Where two sequences differ. `size` says how far an item advances the offsets. */
export function sequenceHunks(a: string[], b: string[], size: (item: string) => number): Hunk[] {
  const total = (items: string[]): number => items.reduce((sum, item) => sum + size(item), 0);
  let head = 0;
  while (head < a.length && head < b.length && a[head] === b[head]) head++;
  let tail = 0;
  while (tail < Math.min(a.length, b.length) - head && a[a.length - 1 - tail] === b[b.length - 1 - tail]) tail++;
  const [left, right] = [a.slice(head, a.length - tail), b.slice(head, b.length - tail)];
  const parts = (left.length * right.length > 1 && diffArrays(left, right, { maxEditLength: MAX_EDITS })) || [
    { value: left, removed: true, added: false },
    { value: right, removed: false, added: true },
  ];

  const hunks: Hunk[] = [];
  let aAt = total(a.slice(0, head));
  let bAt = aAt;
  for (const { value, added, removed } of parts) {
    const length = total(value);
    const [aEnd, bEnd] = [aAt + (added ? 0 : length), bAt + (removed ? 0 : length)];
    const last = hunks.at(-1);
    if (length > 0 && (added || removed)) {
      if (last?.aEnd === aAt && last.bEnd === bAt) Object.assign(last, { aEnd, bEnd });
      else hunks.push({ aStart: aAt, aEnd, bStart: bAt, bEnd });
    }
    [aAt, bAt] = [aEnd, bEnd];
  }
  return hunks;
}

/** Where two texts differ, by whole words: letters that two unrelated words share are a coincidence. */
export function wordHunks(a: string, b: string): Hunk[] {
  return a === b ? [] : sequenceHunks(a.match(TOKEN) ?? [], b.match(TOKEN) ?? [], (token) => token.length);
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

/** Whether a hunk only adds, only removes, or keeps most of its words, rather than putting others in their place. */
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
