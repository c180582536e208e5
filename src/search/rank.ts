import { excerpt } from "../document/rich/text.js";
import type { Hit } from "../read/rows.js";
import { largest } from "../read/tokens.js";
import type { Line, Passage, Searchable } from "../state/search.js";
import { fold, queryWords } from "./words.js";

export interface Query {
  /** The whole query, after `fold`. */
  phrase: string;
  words: string[];
  /** The words that also match the start of a longer one. */
  prefixes: string[];
}

/** A passage that holds some of a query's words. */
export interface Match {
  documentId: string;
  title: string | null;
  passage: Passage;
  /** Where all the words are found: in the passage and the title, only across the document, or not at all. */
  complete: "passage" | "document" | false;
  /** For each word, how strongly the passage holds it. */
  strengths: number[];
  bonus: number;
}

const WEIGHT = { heading: 3, title: 0.3, wholeHeading: 10, phraseInHeading: 2, phrase: 1.5 };
const ENOUGH_LINES = 8;
const MIN_PREFIX = 4;
const SNIPPET_BYTES = 140;
const PIECES = /.{1,2000}\S{0,100}/gsu;

export function parseQuery(text: string): Query {
  return { phrase: fold(text), words: queryWords(text), prefixes: [] };
}

/** The query with its longer words as prefixes, so that "tomato" finds "tomatoes". */
export function loosened(query: Query): Query {
  return { ...query, prefixes: query.words.filter((word) => word.length >= MIN_PREFIX && !word.includes(" ")) };
}

function needlesOf({ words, prefixes }: Query): string[] {
  return words.map((word) => (prefixes.includes(word) ? ` ${word}` : ` ${word} `));
}

/** A score from 0 towards 1 that grows with the number of lines that contain `needle`. */
function frequency(lines: Line[], needle: string): number {
  let count = 0;
  for (const [, , words] of lines) if (words.includes(needle) && ++count === ENOUGH_LINES) break;
  return count / (count + 1);
}

export function matchesIn(documentId: string, { title, passages }: Searchable, query: Query): Match[] {
  const [needles, phrase] = [needlesOf(query), ` ${query.phrase} `];
  const exact = query.prefixes.length === 0;
  const titleWords = passages[0]?.kind === "title" ? (passages[0].lines[0]?.[2] ?? "") : "";
  const matches = passages.flatMap((passage): Match[] => {
    const { kind, lines } = passage;
    const heading = kind === "lead" ? "" : (lines[0]?.[2] ?? "");
    const own = needles.map((needle) => frequency(lines, needle) + (heading.includes(needle) ? WEIGHT.heading : 0));
    if (!own.some(Boolean)) return [];
    const strengths = needles.map((needle, at) => own[at] || (titleWords.includes(needle) ? WEIGHT.title : 0));
    const bonus =
      (heading === phrase ? WEIGHT.wholeHeading : 0) +
      (heading.includes(phrase) ? WEIGHT.phraseInHeading * (1 + phrase.length / heading.length) : 0) +
      (frequency(lines, phrase) > 0 ? WEIGHT.phrase : 0);
    return [{ documentId, title, passage, complete: exact && strengths.every(Boolean) && "passage", strengths, bonus }];
  });
  const holdsAll = needles.every((_, at) => matches.some(({ strengths }) => strengths[at]));
  const spread = exact && holdsAll && !matches.some(({ complete }) => complete);
  const [best] = spread ? ranked(matches) : [];
  if (best) best.complete = "document";
  return matches;
}

/** Best first. Words that fewer matches contain weigh more, and ties keep their order. */
export function ranked(matches: Match[]): Match[] {
  const rarity = (matches[0]?.strengths ?? []).map((_, at) => {
    const holders = matches.filter(({ strengths }) => strengths[at]).length;
    return holders && Math.log(1 + matches.length / holders);
  });
  const total = rarity.reduce((sum, weight) => sum + weight, 0);
  const mean = (values: number[]): number =>
    values.reduce((sum, value, at) => sum + value * (rarity[at] ?? 0), 0) / total;
  return matches
    .map((match) => ({
      match,
      tier: ["passage", "document", false].indexOf(match.complete),
      // Matching more of the words outranks matching a few of them strongly.
      score: 10 * mean(match.strengths.map(Math.sign)) + mean(match.strengths) + match.bonus,
    }))
    .sort((a, b) => a.tier - b.tier || b.score - a.score)
    .map(({ match }) => match);
}

/** A match as its best block, and the text around the words there. */
export function hitOf({ documentId, title, passage, complete }: Match, query: Query): Hit {
  const needles = [` ${query.phrase} `, ...needlesOf(query).sort((a, b) => b.length - a.length)];
  let best: { line: Line; held: string[] } = { line: [null, "", ""], held: [] };
  for (const line of passage.lines) {
    const held = needles.filter((needle) => line[2].includes(needle));
    if (held.length > best.held.length) best = { line, held };
    if (held.length === needles.length) break;
  }
  const section = passage.kind === "section" ? passage.lines[0]?.[0] : undefined;
  return {
    documentId,
    title,
    blockId: best.line[0],
    snippet: snippetOf(best.line[1], best.held[0] ?? ""),
    ...(section && { section }),
    complete: complete !== false,
  };
}

/** The offset of a folded `needle` in the original text. Folding changes lengths, so this uses binary search. */
function placeOf(text: string, needle: string): number {
  const holds = (piece: string): boolean => ` ${fold(piece)} `.includes(needle);
  let [piece, start] = [text, 0];
  for (const { 0: part, index } of text.matchAll(PIECES)) {
    if (!holds(part)) continue;
    [piece, start] = [part, index];
    break;
  }
  const offset = ` ${fold(piece)} `.indexOf(needle);
  return start + largest(piece.length, (length) => fold(piece.slice(0, length)).length <= offset);
}

function snippetOf(text: string, needle: string): string {
  const fits = (from: number, to: number, bytes: number): boolean => Buffer.byteLength(text.slice(from, to)) <= bytes;
  if (text.length <= SNIPPET_BYTES && fits(0, text.length, SNIPPET_BYTES)) return text.replace(/\s+/g, " ");
  const at = placeOf(text, needle);
  let start = at - largest(Math.min(at, SNIPPET_BYTES), (length) => fits(at - length, at, SNIPPET_BYTES / 3));
  let end = start + largest(SNIPPET_BYTES, (length) => fits(start, start + length, SNIPPET_BYTES));
  // Cut between words, where there are spaces to cut at.
  if (start > 0) start += Math.max(0, text.slice(start - 1, at).search(/\s/));
  const lastSpace = text.lastIndexOf(" ", end);
  if (end < text.length && lastSpace > Math.max(at + needle.length, end - 20)) end = lastSpace;
  const shown = excerpt(text, start, end).replace(/\s+/g, " ").trim();
  return `${start > 0 ? "…" : ""}${shown}${end < text.length ? "…" : ""}`;
}
