import { canonical, isObject, type Json } from "../json.js";
import { type Hunk, offsetMap, sequenceHunks } from "../rich/diff.js";
import { equalEnds } from "../sharing/common.js";

/**
 * A stable key for each item: its `id`, or for a table row the `rowId` that its cells share. Undefined unless every
 * item has a distinct key.
 */
export function keysOfList(list: Json[]): string[] | undefined {
  const keys = new Set<string>();
  for (const item of list) {
    const key = keyOfItem(item);
    if (typeof key !== "string" || key === "" || keys.has(key)) return undefined;
    keys.add(key);
  }
  return [...keys];
}

function keyOfItem(item: Json): Json | undefined {
  if (!Array.isArray(item)) return isObject(item) ? item.id : undefined;
  const ids = new Set(item.map((cell) => (isObject(cell) ? cell.rowId : undefined)));
  return ids.size === 1 ? [...ids][0] : undefined;
}

// Pairing edited items by `likeness` is quadratic, so past this many comparisons they are paired by position.
const MAX_COMPARISONS = 10_000;

/** For each item of `a`, the index of the same item in `b`, edited or not, or -1 where it is gone. */
export function alignLists(a: Json[], b: Json[]): Int32Array {
  const [aKeys, bKeys] = [keysOfList(a), keysOfList(b)];
  if (aKeys && bKeys) {
    const indexes = new Map(bKeys.map((key, index) => [key, index]));
    return Int32Array.from(aKeys, (key) => indexes.get(key) ?? -1);
  }
  const { head, tail } = equalEnds(a, b);
  const between = alignByContent(a.slice(head, a.length - tail), b.slice(head, b.length - tail));
  const map = new Int32Array(a.length);
  for (let index = 0; index < head; index++) map[index] = index;
  for (const [index, found] of between.entries()) map[head + index] = found < 0 ? found : head + found;
  for (let back = 1; back <= tail; back++) map[a.length - back] = b.length - back;
  return map;
}

function alignByContent(a: Json[], b: Json[]): Int32Array {
  const [aTexts, bTexts] = [a.map(canonical), b.map(canonical)];
  const hunks = sequenceHunks(aTexts, bTexts, () => 1);
  const map = offsetMap(a.length, hunks);
  const editable = (item: Json | undefined): boolean => typeof item === "object" && item !== null;
  for (const { aStart, aEnd, bStart, bEnd } of hunks) {
    const spare = bEnd - bStart - (aEnd - aStart);
    const window = Math.abs(spare) * Math.min(aEnd - aStart, bEnd - bStart) > MAX_COMPARISONS ? 0 : Math.abs(spare);
    // Pair each item of the shorter side with the most similar item of the longer, in order, leaving enough for the
    // rest.
    let skipped = 0;
    for (let step = 0; step < Math.min(aEnd - aStart, bEnd - bStart); step++) {
      const pair = (skip: number): [number, number] =>
        spare > 0 ? [aStart + step, bStart + step + skip] : [aStart + step + skip, bStart + step];
      const score = (skip: number): number => likeness(aTexts[pair(skip)[0]], bTexts[pair(skip)[1]]);
      for (let skip = skipped + 1; skip <= window; skip++) if (score(skip) > score(skipped)) skipped = skip;
      const [from, to] = pair(skipped);
      if (editable(a[from]) && editable(b[to])) map[from] = to;
    }
  }
  return map;
}

/** The length of the common prefix plus that of the common suffix. */
function likeness(a = "", b = ""): number {
  const most = Math.min(a.length, b.length);
  let head = 0;
  while (head < most && a[head] === b[head]) head++;
  let tail = 0;
  while (head + tail < most && a[a.length - 1 - tail] === b[b.length - 1 - tail]) tail++;
  return head + tail;
}

export function shifted({ aStart, aEnd, bStart, bEnd }: Hunk, inA: number, inB: number): Hunk {
  return { aStart: aStart + inA, aEnd: aEnd + inA, bStart: bStart + inB, bEnd: bEnd + inB };
}

/**
 * Slides each pure insertion or deletion to the equivalent position whose two ends `boundary` scores highest. For
 * example, a diff may report removing the first sentence of `The cat. The dog.` as removing `cat. The`.
 */
export function slideHunks<T extends ArrayLike<string>>(
  a: T,
  b: T,
  hunks: Hunk[],
  boundary: (items: T, at: number) => number,
): Hunk[] {
  const result: Hunk[] = [];
  for (const [rank, hunk] of hunks.entries()) {
    const [items, start, end] = hunk.bStart === hunk.bEnd ? [a, hunk.aStart, hunk.aEnd] : [b, hunk.bStart, hunk.bEnd];
    const pure = hunk.aStart === hunk.aEnd || hunk.bStart === hunk.bEnd;
    const [previous, next] = [result.at(-1), hunks[rank + 1]];
    const left = pure ? hunk.aStart - (previous ? previous.aEnd + 1 : 0) : 0;
    const right = pure ? (next ? next.aStart - 1 : a.length) - hunk.aEnd : 0;
    const score = (shift: number): number => boundary(items, start + shift) + boundary(items, end + shift);
    let best = 0;
    for (let shift = -1; -shift <= left && items[start + shift] === items[end + shift]; shift--)
      if (score(shift) > score(best)) best = shift;
    for (let shift = 1; shift <= right && items[start + shift - 1] === items[end + shift - 1]; shift++)
      if (score(shift) > score(best)) best = shift;
    result.push(shifted(hunk, best, best));
  }
  return result;
}
