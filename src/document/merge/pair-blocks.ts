import { type Look, pairUp } from "./pair.js";
import { surroundedKeys } from "./surrounded-keys.js";

const WORD =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[\p{L}\p{N}]+|\p{RI}{2}|\p{ExtPict}(?:\p{EMod}|\uFE0F|\u200D\p{ExtPict})*/gu;

/** Keeps the cost of a small change small in a file of few different blocks. */
const MAX_REPEATS = 50;

/** A block of a file that states no ids. */
export interface Unnamed {
  kind: string;
  /** Equal for two blocks of one kind that say exactly the same. */
  text: string;
}

/**
 * For each of `now`, the index of the block of `old` that it is, edited or moved, or -1. A block is known by its text, or
 * else by the words of `proseOf`. Equal blocks are told apart by the blocks before them.
 */
export function pairBlocks<T extends Unnamed>(old: T[], now: T[], proseOf: (block: T) => string): Int32Array {
  const origins = new Int32Array(now.length).fill(-1);
  const same = (a: T | undefined, b: T | undefined): boolean => a?.kind === b?.kind && a?.text === b?.text;
  // Most changes are in one place, and only the blocks there need their words compared.
  let [head, tail] = [0, 0];
  const most = Math.min(old.length, now.length);
  for (; head < most && same(old[head], now[head]); head++) origins[head] = head;
  while (tail < most - head && same(old.at(-1 - tail), now.at(-1 - tail))) tail++;
  tail -= repeatsAtStart(old, now, head, tail);
  for (let back = 1; back <= tail; back++) origins[now.length - back] = old.length - back;

  const [left, right] = [old.slice(head, old.length - tail), now.slice(head, now.length - tail)];
  const [leftKeys, rightKeys] = surroundedKeys(left.map(keyOf), right.map(keyOf));
  const lookOf = (block: T, keys: string[] = []): Look => {
    const words = proseOf(block).match(WORD) ?? [];
    return { keys: [...keys, words.length > 0 ? `${block.kind} ${words.join(" ")}` : undefined], words };
  };
  const a = left.map((block, at) => lookOf(block, leftKeys[at]));
  const b = right.map((block, at) => lookOf(block, rightKeys[at]));
  const isSameKind = (from: number, to: number): boolean => left[from]?.kind === right[to]?.kind;
  const { map } = pairUp(a, b, isSameKind);
  const taken = new Set(map);
  for (const [from, to] of map.entries()) {
    if (to < 0) continue;
    // A block that has grown between the same neighbours has stayed, and the equal one elsewhere is a copy of it.
    const place = (map[from - 1] ?? -1) + 1;
    const isBetween = map[from - 1] !== -1 && (map[from + 1] ?? right.length) === place + 1;
    const stayed = isBetween && !taken.has(place) && isSameKind(from, place) && holdsAll(b[place], a[from]);
    origins[head + (stayed ? place : to)] = head + from;
  }
  return origins;
}

function keyOf({ kind, text }: Unnamed): string {
  return kind + text;
}

/**
 * How many blocks at the start of the common end also occur where the two differ. Such a block, like a line that ends
 * every section, may belong to other blocks than before.
 */
function repeatsAtStart(old: Unnamed[], now: Unnamed[], head: number, tail: number): number {
  const changed = new Set([old, now].flatMap((blocks) => blocks.slice(head, blocks.length - tail).map(keyOf)));
  const keyAt = (at: number): string | undefined => old[at] && keyOf(old[at]);
  let count = 0;
  for (let at = old.length - tail; count < Math.min(tail, MAX_REPEATS); count++, at++) {
    // In a row of equal blocks only the place tells them apart.
    if (!changed.has(keyAt(at) as string) || keyAt(at) === keyAt(at - 1)) break;
  }
  return count;
}

function holdsAll(longer: Look | undefined, { words = [] }: Partial<Look> = {}): boolean {
  const held = new Set(longer?.words);
  return words.length > 1 && words.every((word) => held.has(word));
}
