// A value or a text in terms of an earlier version of it. These shapes are stored in the history.
import { getAt, isObject, type Json, keysOf, own } from "../json.js";
import { splitsPair } from "../rich/text.js";
import { commonStart, pairByIdentity } from "./common.js";

type Range = [start: number, end: number];

export type Difference =
  | { is: Json }
  | { same: true }
  | { keys: Record<string, Difference> }
  /** Runs of the earlier list's items, and items in terms of the one `at` an index there. */
  | { items: (Range | { at: number; to: Difference })[] };

/** Ranges of the earlier text in their order, and new text between them. */
export type TextDifference = (Range | string)[];

/** It is short only where `value` shares objects with `old`, as it does after edits. */
export function differenceOf(old: Json | undefined, value: Json): Difference {
  if (old === value) return { same: true };
  if (isObject(old) && isObject(value))
    return {
      keys: Object.fromEntries(keysOf(value).map((key) => [key, differenceOf(own(old, key), value[key] as Json)])),
    };
  if (!Array.isArray(old) || !Array.isArray(value)) return { is: value };
  return {
    items: pairByIdentity(value, old).map(({ index, oldIndex: at, shared }) =>
      shared > 0 ? [at, at + shared] : { at, to: differenceOf(old[at], value[index] as Json) },
    ),
  };
}

export function applyDifference(old: Json | undefined, difference: Difference): Json {
  if ("is" in difference) return difference.is;
  if ("same" in difference) return old as Json;
  if ("keys" in difference) {
    const entries = Object.entries(difference.keys);
    return Object.fromEntries(entries.map(([key, inner]) => [key, applyDifference(getAt(old, [key]), inner)]));
  }
  const [was, list] = [old as Json[], [] as Json[]];
  for (const piece of difference.items) {
    if (!Array.isArray(piece)) list.push(applyDifference(was[piece.at], piece.to));
    else for (let at = piece[0]; at < piece[1]; at++) list.push(was[at] as Json);
  }
  return list;
}

/** The length of the text by which the two versions are matched up again after a change. It outlasts an item's JSON. */
const PROBE = 256;
/** About what one piece takes to store. */
const PIECE_LENGTH = 16;

/** Undefined if it would be longer than `most`. */
export function textDifferenceOf(old: string, text: string, most: number): TextDifference | undefined {
  const pieces: TextDifference = [];
  let [from, at, left] = [0, 0, most];
  while (at < text.length && left >= 0) {
    const same = commonStart(old.slice(from), text.slice(at));
    pieces.push([from, from + same]);
    [from, at] = [from + same, at + same];
    let [end, found] = [at, -1];
    for (let step = 32; found < 0 && end < text.length && end - at <= left; step *= 2) {
      end = Math.min(text.length, at + step + Number(splitsPair(text, at + step)));
      found = old.slice(from, from + 4 * step + PROBE).indexOf(text.slice(end, end + PROBE));
    }
    pieces.push(text.slice(at, end));
    [from, at, left] = [from + found, end, left - (end - at) - 2 * PIECE_LENGTH];
  }
  return left >= 0 ? pieces : undefined;
}

export function applyTextDifference(old: string, difference: TextDifference): string {
  return difference.reduce<string>(
    (text, piece) => text + (typeof piece === "string" ? piece : old.slice(...piece)),
    "",
  );
}
