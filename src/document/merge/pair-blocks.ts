import { type Look, pairUp } from "./pair.js";

const WORD =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]|[\p{L}\p{N}]+|\p{RI}{2}|\p{ExtPict}(?:\p{EMod}|\uFE0F|\u200D\p{ExtPict})*/gu;

/** A block of a file that states no ids. */
export interface Unnamed {
  kind: string;
  /** Equal for two blocks of one kind that say exactly the same. */
  text: string;
}

/**
 * For each of `now`, the index of the block of `old` that it is, edited or moved, or -1. A block is known by its text, or
 * else by the words of `proseOf`.
 */
export function pairBlocks<T extends Unnamed>(old: T[], now: T[], proseOf: (block: T) => string): Int32Array {
  const origins = new Int32Array(now.length).fill(-1);
  const same = (a: T | undefined, b: T | undefined): boolean => a?.kind === b?.kind && a?.text === b?.text;
  // Most changes are in one place, and only the blocks there need their words compared.
  let [head, tail] = [0, 0];
  const most = Math.min(old.length, now.length);
  for (; head < most && same(old[head], now[head]); head++) origins[head] = head;
  for (; tail < most - head && same(old.at(-1 - tail), now.at(-1 - tail)); tail++)
    origins[now.length - 1 - tail] = old.length - 1 - tail;

  const lookOf = (block: T): Look => {
    const words = proseOf(block).match(WORD) ?? [];
    return {
      keys: [block.kind + block.text, words.length > 0 ? `${block.kind} ${words.join(" ")}` : undefined],
      words,
    };
  };
  const [left, right] = [old.slice(head, old.length - tail), now.slice(head, now.length - tail)];
  const { map } = pairUp(left.map(lookOf), right.map(lookOf), (from, to) => left[from]?.kind === right[to]?.kind);
  for (const [from, to] of map.entries()) if (to >= 0) origins[head + to] = head + from;
  return origins;
}
