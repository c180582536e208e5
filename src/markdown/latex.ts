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
  return markdown.includes("\\[") && [...markdown.matchAll(/\\\[/g)].some(({ index }) => latexAt(markdown, index));
}

function isInlineFormula(content: string): boolean {
  return /\\[a-z]|[\^_=<>+]/i.test(content) || !/\p{L}{3}|^\d{4}$/u.test(content);
}

/** Stricter than for round brackets, since many programs escape the square ones, as in `\[1\]` and `\[sic\]`. */
function isDisplayFormula(content: string): boolean {
  return /\\[a-z]{2}|[\w)}]\^|_\{| = /i.test(content) || (/^\s.*\s$/s.test(content) && isInlineFormula(content));
}

// Only the next dollar sign can close. It must hug the formula and not begin a price or a variable.
const FORMULA = String.raw`((?:[^$\x60\\]|\\.){1,10000})`;
const MATH = new RegExp(
  String.raw`(?<![A-Za-z\d])(?:\$\$${FORMULA}\$\$|\$(?!\s)${FORMULA}(?<!\s)\$(?![A-Za-z\d]))`,
  "sy",
);

/** The `$x$` or `$$x$$` that begins at `offset`, unless it reads more like prices or a link. */
export function mathAt(text: string, offset: number): { written: string; expression: string } | undefined {
  MATH.lastIndex = offset;
  const match = MATH.exec(text);
  const expression = (match?.[1] ?? match?.[2])?.trim();
  if (!match || !expression || /\]\(|^[\d.,]+\s+\p{L}{2}/u.test(expression)) return undefined;
  return { written: match[0], expression };
}
