import { type CharRun, charIds } from "../chars.js";
import { equal } from "../json.js";
import { type Hunk, isRetouch, narrow, offsetMap, textHunks, wordHunks } from "../rich/diff.js";
import {
  Cursor,
  type Delta,
  type Marks,
  markOf,
  plainText,
  type Rich,
  type Segment,
  segmentsByUnit,
} from "../rich/text.js";

/** One state of a text, with the identities of its characters where a room gave them. */
export interface TextState {
  rich: Rich;
  chars?: CharRun[];
}

/** The smallest delta from one text to another. */
export function deltaBetween(from: Rich, to: Rich): Delta {
  return mergeText({ rich: from }, { rich: to }, { rich: from }) ?? [];
}

/**
 * The delta that repeats the change `base` → `to` on `now`, where others may have written since. It deletes only
 * characters that survive from `base`, and changes a mark only where it still holds its value there.
 * Returns undefined when characters have no identities and the others rewrote the very words to be replaced.
 */
export function mergeText(base: TextState, to: TextState, now: TextState): Delta | undefined {
  const known = base.chars && to.chars && now.chars;
  const from = known ? base : { rich: withSharedEdits(base.rich, to.rich, now.rich) };
  const [fromUnits, toUnits, nowUnits] = [segmentsByUnit(from.rich), segmentsByUnit(to.rich), segmentsByUnit(now.rich)];
  const [fromText, toText, nowText] = [plainText(from.rich), plainText(to.rich), plainText(now.rich)];
  const theirs = known ? [] : outsideHunks(fromText, nowText);
  const inTo = known ? identityMap(from, to) : offsetMap(fromText.length, textHunks(fromText, toText));
  const inNow = known ? identityMap(from, now) : offsetMap(fromText.length, theirs);
  unpairOtherEmbeds(inTo, fromUnits, toUnits);
  unpairOtherEmbeds(inNow, fromUnits, nowUnits);

  const deleted = new Uint8Array(nowText.length);
  const formats = new Map<number, Marks>();
  const origin = new Int32Array(toText.length).fill(-1);
  inTo.forEach((target, index) => {
    const at = inNow[index] ?? -1;
    if (target >= 0) origin[target] = index;
    if (at < 0) return;
    if (target < 0) deleted[at] = 1;
    else {
      const marks = changedMarks(fromUnits[index]?.marks, toUnits[target]?.marks, nowUnits[at]?.marks);
      if (marks) formats.set(at, marks);
    }
  });

  const rewritten = new Uint8Array(fromText.length);
  for (const hunk of theirs) if (hunk.bEnd > hunk.bStart) rewritten.fill(1, hunk.aStart, hunk.aEnd);
  // A character that another undo has brought back already must not come back twice.
  const present = known ? identityMap(to, now) : undefined;
  const inserts = new Map<number, Rich>();
  const cursor = new Cursor(to.rich);
  let [fromAt, anchor] = [0, -1];
  for (let start = 0; start < toText.length; ) {
    const index = origin[start] ?? -1;
    const exists = (offset: number): boolean => (origin[offset] ?? -1) >= 0 || (present?.[offset] ?? -1) >= 0;
    if (exists(start)) {
      const at = (index >= 0 ? inNow[index] : present?.[start]) ?? -1;
      if (at >= 0) anchor = at + 1;
      if (index >= 0) fromAt = index + 1;
      cursor.take(1);
      start++;
      continue;
    }
    let end = start;
    while (end < toText.length && !exists(end)) end++;
    // The new text stands where the text it replaces still does, or else beside its surviving neighbour.
    let at = -1;
    for (; fromAt < fromText.length && inTo[fromAt] === -1; fromAt++) {
      if (rewritten[fromAt]) return undefined;
      if (at < 0) at = inNow[fromAt] ?? -1;
    }
    if (at < 0) at = anchor >= 0 ? anchor : Math.max(0, inNow[fromAt] ?? 0);
    inserts.set(at, [...(inserts.get(at) ?? []), ...cursor.take(end - start)]);
    start = end;
  }
  return toDelta(deleted, formats, inserts);
}

/** `from` with the edits that both `to` and `now` made to it, so that what was done by hand is not done twice. */
function withSharedEdits(from: Rich, to: Rich, now: Rich): Rich {
  const [fromText, toText, nowText] = [plainText(from), plainText(to), plainText(now)];
  if (fromText === nowText) return from;
  const key = (hunk: Hunk, text: string): string => `${hunk.aStart},${hunk.aEnd},${text.slice(hunk.bStart, hunk.bEnd)}`;
  const theirs = new Set(wordHunks(fromText, nowText).map((hunk) => key(hunk, nowText)));
  const shared = wordHunks(fromText, toText).filter((hunk) => theirs.has(key(hunk, toText)));
  const [old, wanted] = [new Cursor(from), new Cursor(to)];
  let [fromAt, toAt] = [0, 0];
  const edited = shared.flatMap(({ aStart, aEnd, bStart, bEnd }) => {
    const kept = old.take(aStart - fromAt);
    old.take(aEnd - aStart);
    wanted.take(bStart - toAt);
    [fromAt, toAt] = [aEnd, bEnd];
    return [...kept, ...wanted.take(bEnd - bStart)];
  });
  return [...edited, ...old.take(fromText.length - fromAt)];
}

/** Someone else's edit, as far as a diff can tell: a replaced word is theirs whole, whatever letters it shares. */
function outsideHunks(from: string, now: string): Hunk[] {
  return wordHunks(from, now).map((hunk) => (isRetouch(from, now, hunk) ? narrow(from, now, hunk) : hunk));
}

function identityMap(a: TextState, b: TextState): Int32Array {
  const offsets = new Map(charIds(b.chars).map((id, offset) => [id, offset]));
  return Int32Array.from(charIds(a.chars), (id) => offsets.get(id) ?? -1);
}

/** Embeds all look alike in plain text. */
function unpairOtherEmbeds(map: Int32Array, a: Segment[], b: Segment[]): void {
  map.forEach((target, index) => {
    if (target >= 0 && !equal(a[index]?.embed, b[target]?.embed)) map[index] = -1;
  });
}

function changedMarks(from: Marks | undefined, to: Marks | undefined, now: Marks | undefined): Marks | undefined {
  if (equal(from, to)) return undefined;
  const keys = Object.keys({ ...from, ...to }).filter(
    (key) => !equal(markOf(from, key), markOf(to, key)) && equal(markOf(from, key), markOf(now, key)),
  );
  return keys.length > 0 ? Object.fromEntries(keys.map((key) => [key, markOf(to, key) ?? null])) : undefined;
}

function toDelta(deleted: Uint8Array, formats: Map<number, Marks>, inserts: Map<number, Rich>): Delta {
  const delta: Delta = [];
  for (let at = 0; at <= deleted.length; at++) {
    for (const insert of inserts.get(at) ?? []) delta.push({ insert });
    if (at === deleted.length) break;
    const [last, marks] = [delta.at(-1), formats.get(at)];
    if (deleted[at]) {
      if (last && "delete" in last) last.delete++;
      else delta.push({ delete: 1 });
    } else if (last && "retain" in last && equal(last.marks, marks)) last.retain++;
    else delta.push(marks ? { retain: 1, marks } : { retain: 1 });
  }
  const last = delta.at(-1);
  return last && "retain" in last && !last.marks ? delta.slice(0, -1) : delta;
}
