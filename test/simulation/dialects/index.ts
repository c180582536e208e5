import { blok1, blok2 } from "./blok.js";
import type { Dialect } from "./dialect.js";
import { editorJsVariants } from "./editorjs.js";
import { markdownVariants } from "./markdown.js";
import { blockNoteVariants, tiptapVariants } from "./prosemirror.js";

const JSON_DIALECTS: Dialect[][] = [[blok2], [blok1], editorJsVariants];
const FIRST_MARKDOWN_SEED = 1_000_000;
const FIRST_TIPTAP_SEED = 2_000_000;
const FIRST_BLOCKNOTE_SEED = 3_000_000;

/** A seed's dialect with its variants. The flat JSON dialects take the low seeds in turn, and each other has a million. */
export function variantsFor(seed: number): Dialect[] {
  if (seed >= FIRST_TIPTAP_SEED) return seed >= FIRST_BLOCKNOTE_SEED ? blockNoteVariants : tiptapVariants;
  return seed >= FIRST_MARKDOWN_SEED ? markdownVariants : JSON_DIALECTS[seed % JSON_DIALECTS.length];
}

/** `count` seeds that take the six dialects in turn, from each one's `first` on. From Markdown's seeds up, one dialect's. */
export function seedsFrom(first: number, count: number): number[] {
  if (first < FIRST_MARKDOWN_SEED && 3 * (first + Math.ceil(count / 6)) > FIRST_MARKDOWN_SEED)
    throw new Error(`From ${first} on, the seeds of the flat JSON dialects would run into Markdown's.`);
  return Array.from({ length: count }, (_, at) => {
    if (first >= FIRST_MARKDOWN_SEED) return first + at;
    const [round, turn] = [first + Math.floor(at / 6), at % 6];
    return turn < 3
      ? 3 * round + turn
      : [FIRST_MARKDOWN_SEED, FIRST_TIPTAP_SEED, FIRST_BLOCKNOTE_SEED][turn - 3] + round;
  });
}
