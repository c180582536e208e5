// Intl.Segmenter takes quadratic time on Node 20, and differs between a server and a browser, so graphemes are matched here.
const LEADS = String.raw`[\u0600-\u0605\u06dd\u070f\u0890\u0891\u08e2\u0d4e]`;
// In Indic scripts, a virama joins the next consonant to the one before.
const CONJUNCT = String.raw`[\u094d\u09cd\u0acd\u0b4d\u0c4d\u0d4d][\p{M}\u200d]{0,8}(?=\p{L})[\u0915-\u0d3a]`;
const FOLLOWS = String.raw`(?:${CONJUNCT}|\u200d\p{Extended_Pictographic}|[\p{M}\p{Grapheme_Extend}\p{Emoji_Modifier}\u200d\u0e33\u0eb3])`;
const JAMO = String.raw`[\u1100-\u115f]*[\u1100-\u11ff\uac00-\ud7a3][\u1160-\u11ff]*`;
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Thai}`;
const LETTER = String.raw`(?![${UNSPACED}])[\p{L}\p{N}]`;

const GRAPHEME = String.raw`${LEADS}*(?:\r\n|\p{RI}{2}|${JAMO}|[^])${FOLLOWS}*`;
// The bound keeps a word of megabytes, such as inline data, from overflowing the matcher's stack.
const WORD = `(?:${LEADS}*${LETTER}${FOLLOWS}*){1,10000}`;
const [GRAPHEMES, WORDS] = [new RegExp(GRAPHEME, "gu"), new RegExp(`${WORD}|${GRAPHEME}`, "gu")];

/** Splits a text into graphemes: a flag, a joined emoji or a letter with its accents is one. */
export function splitGraphemes(text: string): string[] {
  return text.match(GRAPHEMES) ?? [];
}

export function firstGrapheme(text: string): string {
  return text.matchAll(GRAPHEMES).next().value?.[0] ?? "";
}

/** The words of a text, and each grapheme between them. In scripts without spaces, each grapheme is a word. */
export function splitWords(text: string): string[] {
  return text.match(WORDS) ?? [];
}
