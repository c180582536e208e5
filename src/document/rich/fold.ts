// The search index stores folded words: a change here needs a migration that empties it.

/**
 * How much of a spelling counts. `loose` is for finding. `accents` ignores the same, but for accents, vowel points and
 * raised or lowered forms. `exact` ignores only how a letter and its accents are encoded.
 */
export type Strictness = "loose" | "accents" | "exact";

// Marks that change which character it is are not accents: those of Indic scripts and kana, a keycap, the stroke of ≠.
const ACCENT = /(?=\p{M})[\p{sc=Hebrew}\p{sc=Arabic}\p{sc=Syriac}\p{sc=Inherited}](?<![\u0338\u20e3\u3099\u309a])/gu;
/** Soft hyphens, joiners, variation selectors, and the stroke that stretches an Arabic word. */
const INVISIBLE = /[\u00ad\u2060\u0640]|\u200d|\p{Variation_Selector}/gu;
/** Runs to decompose. Symbols stay whole, or "Acme™" would become "acmetm". */
const NOT_SYMBOLS = /[^\p{So}\p{Sk}]+/gu;
const NOT_SYMBOLS_OR_RAISED = /[^\p{So}\p{Sk}\p{No}ªº\u02b0-\u02ff\u1d2c-\u1dbf\u2070-\u209f]+/gu;
const SAME_LETTERS: Record<string, string> = { ς: "σ", œ: "oe" };
/** Letters whose accent Unicode does not take apart, and those that tell words apart as one does: Maße is not Masse. */
const BARE_LETTERS: Record<string, string> = { ı: "i", ø: "o", ł: "l", đ: "d", ħ: "h", ٱ: "ا", ß: "ss", æ: "ae" };

function replacer(letters: Record<string, string>): (text: string) => string {
  const pattern = new RegExp(`[${Object.keys(letters).join("")}]`, "g");
  return (text) => text.replace(pattern, (letter) => letters[letter] ?? letter);
}

const [sameLetters, bareLetters] = [replacer(SAME_LETTERS), replacer(BARE_LETTERS)];

/** The form in which finding, replacing and searching compare letters. It is decomposed. */
export function foldLetters(text: string, strictness: Strictness = "loose"): string {
  if (strictness === "exact") return text.normalize("NFD");
  const loose = strictness === "loose";
  const decomposed = text.replace(loose ? NOT_SYMBOLS : NOT_SYMBOLS_OR_RAISED, (run) => run.normalize("NFKD"));
  // The dot of the Turkish İ belongs to its case, and is no accent.
  const letters = sameLetters(decomposed.replaceAll("I\u0307", "i").toLowerCase().replace(INVISIBLE, ""));
  return loose ? bareLetters(letters.replace(ACCENT, "")) : letters;
}

/** What belongs to the character before it, so that a match cannot end between the two. */
const ATTACHED = new RegExp(
  `(?:${ACCENT.source}|${INVISIBLE.source}|[\\u0338\\u3099\\u309a\\uff9e\\uff9f\\u1160-\\u11ff]){1,30}`,
  "uy",
);

/** The character at `offset`, with its accents. */
export function letterAt(text: string, offset: number): string {
  const end = offset + ((text.codePointAt(offset) ?? 0) > 0xffff ? 2 : 1);
  if (!(text.charCodeAt(end) >= 0xad)) return text.slice(offset, end);
  ATTACHED.lastIndex = end;
  return text.slice(offset, ATTACHED.test(text) ? ATTACHED.lastIndex : end);
}
