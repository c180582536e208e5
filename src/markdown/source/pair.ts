import { decodeHTMLStrict } from "entities/decode";
import { pairBlocks } from "../../document/merge/pair-blocks.js";
import type { Spelling } from "./spelling.js";

/**
 * For each of `now`, the index of the block of `old` that it is, or -1. A block is known by its source, or else by its
 * words, which outlast another wrapping, padding or sign of emphasis.
 */
export function pairSpellings(old: Spelling[], now: Spelling[]): Int32Array {
  return pairBlocks(old, now, ({ kind, text }) =>
    decodeHTMLStrict(kind === "item" ? text.replace(/^\[[xX]\]/, "") : text),
  );
}
