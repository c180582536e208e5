// These scripts put no space between words, so each character is indexed as one, and a query's are a phrase.
const UNSPACED = "[\\p{sc=Han}\\p{sc=Hiragana}\\p{sc=Katakana}\\p{sc=Thai}\\p{sc=Lao}\\p{sc=Khmer}\\p{sc=Myanmar}ー]";
const CHARACTER = new RegExp(UNSPACED, "gu");
const PIECE = new RegExp(`${UNSPACED}\\s*|(?:(?!${UNSPACED})\\S)+\\s*`, "gu");
// Accents are dropped only in these scripts. In others, a combining mark makes a different letter.
const ACCENTS = /(?<=[\p{sc=Latin}\p{sc=Greek}\p{sc=Hebrew}\p{sc=Arabic}])\p{Mn}+/gu;
const [SNIPPET_LEAD, SNIPPET_PIECES] = [5, 16];

/** A record's values, without its field names. */
export function textOf(value: unknown): string {
  if (typeof value === "object" && value !== null) return Object.values(value).map(textOf).filter(Boolean).join(" ");
  if (typeof value !== "string" && typeof value !== "number") return "";
  return String(value)
    .toWellFormed()
    .replace(/\p{Cc}+/gu, " ");
}

/** Text as it is indexed and asked for. SQLite itself drops the accents of Latin letters only. */
export function folded(text: string): string {
  const plain = text.normalize("NFKD").replace(ACCENTS, "").normalize("NFC");
  return plain.toUpperCase().replace(CHARACTER, " $& ");
}

export function wordsOf(query: string): string[] {
  return (query.match(/[\p{L}\p{N}][\p{L}\p{N}\p{M}]*/gu) ?? []).map((word) => folded(word).trim());
}

/** The text around the first piece that has the start of this folded word. */
export function snippetOf(text: string, word: string): string {
  const [start = ""] = word.split(" ");
  const pieces = text.match(PIECE) ?? [];
  const from = Math.max(0, pieces.findIndex((piece) => folded(piece).includes(start)) - SNIPPET_LEAD);
  const to = from + SNIPPET_PIECES;
  return `${from > 0 ? "…" : ""}${pieces.slice(from, to).join("").trim()}${to < pieces.length ? "…" : ""}`;
}
