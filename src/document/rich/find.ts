import { distance } from "fastest-levenshtein";
import { foldLetters, letterAt, type Strictness } from "./fold.js";
import { excerpt } from "./text.js";

export interface Span {
  start: number;
  end: number;
}

export interface FindOptions {
  matchCase?: boolean;
  wholeWord?: boolean;
  /** Whether accents count, as they do for a write. With `matchCase` they always do. */
  matchAccents?: boolean;
}

/** Replaces curly quotes and no-break spaces with their ASCII forms. Offsets do not change. */
export function plainForms(text: string): string {
  return text
    .replace(/[‘’‚‛]/g, "'")
    .replace(/[“”„‟]/g, '"')
    .replace(/[\u00a0\u2007\u202f]/g, " ");
}

const NEEDS_FOLDING = /[^\n -~]| {2}/;
const NOT_ASCII = /[^\0-\x7f]/;

/**
 * Normalises a text for searching: `plainForms`, `foldLetters`, and unless `exact` also runs of spaces. `origin` maps
 * offsets back to `original`, and is absent when they are the same. `known` caches the folded letters.
 */
function fold(
  original: string,
  strictness: Strictness,
  known: Map<string, string>,
  onFold?: (length: number) => void,
): { text: string; origin?: number[] } {
  const plain = plainForms(original);
  const exact = strictness === "exact";
  if (!(exact ? NOT_ASCII : NEEDS_FOLDING).test(plain)) return { text: exact ? plain : plain.toLowerCase() };
  onFold?.(plain.length);
  const pieces: string[] = [];
  const origin: number[] = [];
  for (let at = 0; at < plain.length; ) {
    const letter = letterAt(plain, at);
    let piece = known.get(letter);
    if (piece === undefined) {
      piece = foldLetters(letter, strictness);
      known.set(letter, piece);
    }
    if (!exact && (piece === " " || piece === "\t")) piece = pieces.at(-1) === " " ? "" : " ";
    if (piece) pieces.push(piece);
    for (let unit = 0; unit < piece.length; unit++) origin.push(unit === 0 ? at : -1);
    at += letter.length;
  }
  origin.push(plain.length);
  return { text: pieces.join(""), origin };
}

const WORD = /^(?![\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ーｰ])(?:[\p{L}\p{N}\p{M}_]|\u200c)/u;
/** Japanese has no spaces, but a run of katakana is one word, and a long vowel's sign belongs to the kana before it. */
const INSIDE_KANA_WORD = /(?<=[\p{sc=Katakana}ーｰ]\p{M}?)[\p{sc=Katakana}ーｰ]|(?<=\p{sc=Hiragana})ー/uy;
/** A vowel sign or a tone mark, which makes another syllable of the letter before it. */
const SIGN = /[\p{M}\u0e33\u0eb3]/uy;
const EMOJI_PART = /[\u200d\ufe0f\u20e3\p{RI}\p{Emoji_Modifier}]/u;
let graphemes: Intl.Segmenter | undefined;

/** Whether `offset` is a valid end of a match: not negative, and not inside an emoji sequence such as a flag. */
function isBoundary(text: string, offset: number): boolean {
  if (offset < 0) return false;
  if (offset === 0 || offset >= text.length || !EMOJI_PART.test(excerpt(text, offset - 1, offset + 1))) return true;
  graphemes ??= new Intl.Segmenter();
  const start = Math.max(0, offset - 256);
  return graphemes.segment(text.slice(start, offset + 16)).containing(offset - start)?.index === offset - start;
}

function isAt(pattern: RegExp, text: string, offset: number): boolean {
  pattern.lastIndex = offset;
  return pattern.test(text);
}

function joinsWords(text: string, offset: number): boolean {
  if (isAt(INSIDE_KANA_WORD, text, offset)) return true;
  return offset > 0 && WORD.test(excerpt(text, offset - 1, offset)) && WORD.test(text.slice(offset, offset + 2));
}

/**
 * Calls `visit` for each match in a text. It returns no array, since a text may have more matches than fit in memory.
 */
export type Search = (text: string, visit: (match: Span) => void) => void;

/**
 * Prepares a search that can run over many texts. Matches do not overlap. `onFold` is called with the length of each
 * text that needs the slow path of `fold`, so that the caller can count the work.
 */
export function finder(
  needle: string,
  { matchCase, matchAccents, wholeWord }: FindOptions = {},
  onFold?: (length: number) => void,
): Search {
  const strictness = matchCase ? "exact" : matchAccents ? "accents" : "loose";
  const known = new Map<string, string>();
  const wanted = fold(needle, strictness, known).text;
  return (original, visit): void => {
    const { text, origin } = fold(original, strictness, known, onFold);
    for (let at = wanted ? text.indexOf(wanted) : -1; at >= 0; ) {
      const [start = -1, end = -1] = [at, at + wanted.length].map((offset) => (origin ? origin[offset] : offset));
      const whole = isBoundary(original, start) && isBoundary(original, end) && !isAt(SIGN, original, end);
      const fits = whole && !(wholeWord && (joinsWords(original, start) || joinsWords(original, end)));
      if (fits) visit({ start, end });
      at = text.indexOf(wanted, at + (fits ? wanted.length : 1));
    }
  };
}

/** The passage of `texts` most like `needle`, for the message of a search that found nothing. */
export function nearestText(needle: string, texts: string[]): string | undefined {
  const wanted = needle.slice(0, 200).toLowerCase();
  let best: { text: string; edits: number } | undefined;
  let budget = 20_000;
  for (const text of texts) {
    for (const { index } of text.matchAll(/(?<![\p{L}\p{N}])\S|[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}]/gu)) {
      if (budget-- <= 0) return best?.text;
      const candidate = excerpt(text, index, index + wanted.length);
      const edits = distance(wanted, candidate.toLowerCase());
      if (best && edits >= best.edits) continue;
      const restOfWord = /^[\p{sc=Latin}\p{sc=Cyrillic}\p{N}]{0,20}/u.exec(text.slice(index + candidate.length));
      best = { text: candidate + (restOfWord?.[0] ?? ""), edits };
    }
  }
  return best?.text;
}
