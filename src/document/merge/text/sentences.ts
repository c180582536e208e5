import { isContent, type Words } from "./words.js";

/** How strongly a gap divides a text: at a line's end, a sentence's, a clause's, or not at all. */
export const BREAK = { none: 0, clause: 1, sentence: 2, line: 3 } as const;

export function breakAt(words: Words, gap: number): number {
  if (gap === 0 || gap === words.length || words.gap(gap).includes("\n")) return BREAK.line;
  const before = words.keys[gap - 1] ?? "";
  if (/^[。！？]/.test(before) || (/^[.!?]/.test(before) && words.gap(gap) !== "")) return BREAK.sentence;
  return /^[,;:、，]/.test(before) ? BREAK.clause : BREAK.none;
}

/**
 * The tokens of the sentences and lines that occur once in each text, each with its index in `b`. Like sentences share
 * most of their words, so a diff by words alone takes one for the other when they change places.
 */
export function sameSentences(a: Words, b: Words): [number, number][] {
  const inB = sentencesOf(b);
  return [...sentencesOf(a)].flatMap(([key, span]) => {
    const other = inB.get(key);
    if (!span || !other) return [];
    return Array.from({ length: span[1] - span[0] }, (_, step): [number, number] => [span[0] + step, other[0] + step]);
  });
}

/** Each sentence or line with its tokens, or null if it occurs twice. An indented line is named with the one above it. */
function sentencesOf(words: Words): Map<string, [number, number] | null> {
  const found = new Map<string, [number, number] | null>();
  const heads: { indent: number; key: string }[] = [];
  for (let [start, end] = [0, 1]; start < words.length; end++) {
    if (breakAt(words, end) < BREAK.sentence) continue;
    const keys = words.keys.slice(start, end);
    const said = keys.join(" ");
    if (breakAt(words, start) === BREAK.line) {
      const indent = words.gap(start).length - words.gap(start).lastIndexOf("\n") - 1;
      while ((heads.at(-1)?.indent ?? -1) >= indent) heads.pop();
      heads.push({ indent, key: said });
    }
    const key = `${heads.at(-2)?.key ?? ""}\n${said}`;
    const startsBlock = words.gap(end).includes("\n") && /[ \t]$/.test(words.gap(end));
    // One word says too little, unless it heads indented lines.
    if (keys.filter(isContent).length > (startsBlock ? 0 : 1)) found.set(key, found.has(key) ? null : [start, end]);
    start = end;
  }
  return found;
}
