// Models often write maths between `\(` and `\)`, or `\[` and `\]`. In CommonMark these are escaped brackets, so they
// are maths only where the content looks like a formula.

const INLINE = /(?<![\p{L}\p{N}])\\\(((?:[^\\`]|\\[^()]){1,1000})\\\)/suy;
const DISPLAY = /\\\[((?:[^\\`]|\\[^[\]]){1,10000})\\\]/sy;

/** The formula in backslashed brackets that starts at `at`, if there is one. `end` is the offset after it. */
export function latexAt(source: string, at: number): { expression: string; display: boolean; end: number } | undefined {
  const display = source[at + 1] === "[";
  const pattern = display ? DISPLAY : INLINE;
  pattern.lastIndex = at;
  const content = pattern.exec(source)?.[1] ?? "";
  if (!content.trim() || !(display ? isDisplayFormula(content) : isInlineFormula(content))) return undefined;
  return { expression: content.trim(), display, end: pattern.lastIndex };
}

/** Whether some escaped square brackets in `markdown` would be read as a formula. */
export function hasDisplayFormula(markdown: string): boolean {
  return [...markdown.matchAll(/\\\[/g)].some(({ index }) => latexAt(markdown, index));
}

function isInlineFormula(content: string): boolean {
  return /\\[a-z]|[\^_=<>+]/i.test(content) || !/\p{L}{3}|^\d{4}$/u.test(content);
}

/** Stricter than for round brackets, since many programs escape the square ones, as in `\[1\]` and `\[sic\]`. */
function isDisplayFormula(content: string): boolean {
  return /\\[a-z]{2}|[\w)}]\^|_\{| = /i.test(content) || (/^\s.*\s$/s.test(content) && isInlineFormula(content));
}
