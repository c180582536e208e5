/** A name that is read with a vowel first: "embed", "unordered" and "html", but not "user", "url" or "unique". */
const TAKES_AN = /^"?(?:[aeio]|u(?![rst][aeiou]|ni|rl)|html)/i;

/** A name that is only known at run time, such as a block's type, after "a" or "an". Pass "A" to start a sentence. */
export function withArticle(name: string, article: "a" | "A" = "a"): string {
  return `${article}${TAKES_AN.test(name) ? "n" : ""} ${name}`;
}
