import { canonical } from "../json.js";
import { isRetouch, narrow, phraseHunks } from "./diff.js";
import { plainForms } from "./find.js";
import { Cursor, plainText, type Rich, segmentsByUnit, tidy } from "./text.js";

export interface Rewording {
  /** Whether new words take the marks of those they replace. A word that is only respelt always keeps its marks. */
  inherit: boolean;
  /**
   * The text that the agent searched for. Where `text` has a straight quote or a space in place of a curly quote or
   * no-break space, the old character stays unless it occurs in this string.
   */
  searched?: string;
}

/** Replaces the words of `old` with `text`. Unchanged words keep their characters and marks. */
export function reword(old: Rich, text: string, { inherit, searched = "" }: Rewording): Rich {
  const before = plainText(old);
  const [a, b] = [plainForms(before), plainForms(text)];
  // If the texts differ only in quote style or no-break spaces, that must be the intended change, so apply it.
  const literal = searched === "" && a === b;
  const units = segmentsByUnit(old);
  const cursor = new Cursor(old);
  const result: Rich = [];
  let [aAt, bAt] = [0, 0];

  const keep = (length: number): void => {
    for (const segment of cursor.take(length)) {
      const start = bAt;
      bAt += segment.text?.length ?? 1;
      if (segment.text === undefined || text.startsWith(segment.text, start)) result.push(segment);
      else {
        const chars = segment.text.split("").map((had, index) => {
          const wanted = text[start + index] ?? had;
          return !literal && plainForms(wanted) === wanted && !searched.includes(had) ? had : wanted;
        });
        result.push({ ...segment, text: chars.join("") });
      }
    }
  };
  for (const hunk of phraseHunks(a, b)) {
    keep(hunk.aStart - aAt);
    const replaced = cursor.take(hunk.aEnd - hunk.aStart);
    const inserted = text.slice(hunk.bStart, hunk.bEnd);
    const paired = inherit && replaced.length > 1 ? wordForWord(replaced, inserted) : undefined;
    if (paired) result.push(...paired);
    else if (replaced.length > 0 && inserted !== "" && isRetouch(a, b, hunk))
      result.push(...retouch(replaced, inserted));
    else {
      const neighbour = units[replaced.length > 0 ? hunk.aStart : Math.max(0, hunk.aStart - 1)];
      const inside = replaced.length === 0 && neighbour === units[hunk.aStart] && hunk.aStart > 0;
      result.push({ text: inserted, marks: inherit || inside ? neighbour?.marks : undefined });
    }
    [aAt, bAt] = [hunk.aEnd, hunk.bEnd];
  }
  keep(before.length - aAt);
  return tidy(result);
}

/** Gives each word of `text` the marks of the word in its place. Undefined unless both are phrases of one length. */
function wordForWord(old: Rich, text: string): Rich | undefined {
  const [olds = [], words = []] = [plainText(old), text].map((phrase) => phrase.split(/(\s+)/));
  if (words.length < 2 || words.length !== olds.length) return undefined;
  const cursor = new Cursor(old);
  return olds.flatMap((had, index) => {
    const [replaced, word = ""] = [cursor.take(had.length), words[index]];
    const respelt = isRetouch(had, word, { aStart: 0, aEnd: had.length, bStart: 0, bEnd: word.length });
    return respelt ? retouch(replaced, word) : [{ text: word, marks: replaced[0]?.marks }];
  });
}

/** The names of the marks that `old` has with a value that `next` has nowhere. */
export function lostMarks(old: Rich, next: Rich): string[] {
  const entries = (rich: Rich): [string, unknown][] => rich.flatMap(({ marks }) => Object.entries(marks ?? {}));
  const kept = new Set(entries(next).map(canonical));
  return [...new Set(entries(old).flatMap((entry) => (kept.has(canonical(entry)) ? [] : [entry[0]])))];
}

/** Respells `old` as `text`. The new letters take the marks of the letters that they replace or follow. */
function retouch(old: Rich, text: string): Rich {
  const before = plainText(old);
  const inner = narrow(before, text, { aStart: 0, aEnd: before.length, bStart: 0, bEnd: text.length });
  const cursor = new Cursor(old);
  const kept = cursor.take(inner.aStart);
  const replaced = cursor.take(inner.aEnd - inner.aStart);
  const marks = (replaced[0] ?? kept.at(-1) ?? old[0])?.marks;
  return [...kept, { text: text.slice(inner.bStart, inner.bEnd), marks }, ...cursor.take(before.length)];
}
