import { foldLetters } from "../document/rich/fold.js";

// What counts as a word is part of the stored index: a change here needs a migration that empties it.

const NOT_ASCII = /[^\0-\x7f]/;
const SCRIPTS = ["Han", "Hiragana", "Katakana", "Hangul", "Thai", "Lao", "Khmer", "Myanmar"];
/** A character of a script that puts no spaces between words. */
const UNSPACED = new RegExp(`[ー${SCRIPTS.map((script) => `\\p{Script=${script}}`).join("")}]`, "u");
const EACH_UNSPACED = new RegExp(UNSPACED, "gu");
/**
 * Replaces punctuation between two unspaced characters, so that they are not indexed as a pair. A line break does not.
 */
const BREAK = "¦";
const PUNCTUATED = new RegExp(`(?<=${UNSPACED.source})\\s*\\p{P}[\\p{P}\\s]*(?=${UNSPACED.source})`, "gu");
const MAX_TERM = 100;

/** Normalizes text for search: words without case or accents, one space apart. Each unspaced character is a word. */
export function fold(text: string): string {
  if (!NOT_ASCII.test(text))
    return text
      .toLowerCase()
      .replace(/[^a-z0-9]{2,}|[^a-z0-9 ]/g, " ")
      .trim();
  return foldLetters(text)
    .normalize("NFC")
    .replace(/\p{So}|\u20e3/gu, " ")
    .replace(PUNCTUATED, BREAK)
    .replace(EACH_UNSPACED, " $& ")
    .replace(/[^\p{L}\p{N}\p{M}¦]+/gu, " ")
    .trim();
}

function isUnspaced(word: string | undefined): boolean {
  return word !== undefined && word.charCodeAt(0) >= 0xe00 && UNSPACED.test(word);
}

/** What a query asks for, as folded text: its words, and each pair of neighbours among unspaced characters. */
export function queryWords(query: string): string[] {
  const words = query.split(/\s+/).flatMap((part) => [...fold(part).split(" "), BREAK]);
  const wanted = words.flatMap((word, at) => {
    if (word === "" || word === BREAK) return [];
    if (!isUnspaced(word)) return [word];
    if (isUnspaced(words[at + 1])) return [`${word} ${words[at + 1]}`];
    return isUnspaced(words[at - 1]) ? [] : [word];
  });
  return [...new Set(wanted)];
}

/** A query's word as the index knows it. */
export function termOf(word: string): string {
  const term = word.replace(" ", "");
  return term.length > MAX_TERM ? term.slice(0, MAX_TERM).toWellFormed() : term;
}

/** The one term that stands for a whole heading or title. */
export function wholeTerm(folded: string): string {
  return termOf(`§${folded.replaceAll(" ", "·")}`);
}

/**
 * The index terms of folded texts. Repeats are kept on a log scale, up to six, so that ranking a common word is cheap.
 */
export function termsOf(texts: string[]): string[] {
  const counts = new Map<string, number>();
  const add = (word: string): unknown => counts.set(word, (counts.get(word) ?? 0) + 1);
  for (const text of texts) {
    let before = "";
    for (const word of text.split(" ")) {
      if (word) add(word);
      const unspaced = isUnspaced(word);
      if (unspaced && before) add(before + word);
      before = unspaced ? word : "";
    }
  }
  return [...counts].flatMap(([word, count]) =>
    Array(Math.min(6, 1 + Math.floor(Math.log2(count)))).fill(termOf(word)),
  );
}
