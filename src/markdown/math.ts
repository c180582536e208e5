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
