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
 * The token pairs `[index in a, index in b]` of the sentences and lines that occur exactly once in each text. Without
 * them, a word diff confuses similar sentences that have swapped places.
 */
export function sameSentences(a: Words, b: Words): [number, number][] {
  const inB = sentencesOf(b);
  return [...sentencesOf(a)].flatMap(([key, span]) => {
    const other = inB.get(key);
    if (!span || !other) return [];
    return Array.from({ length: span[1] - span[0] }, (_, step): [number, number] => [span[0] + step, other[0] + step]);
  });
}

/**
 * Maps each sentence or line to its token range, or to null if it occurs twice. The key of an indented line includes
 * the line that it is indented under.
 */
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
    // A single word is too weak to identify a sentence, unless indented lines follow it.
    if (keys.filter(isContent).length > (startsBlock ? 0 : 1)) found.set(key, found.has(key) ? null : [start, end]);
    start = end;
  }
  return found;
}
