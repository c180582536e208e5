import type { CharRun } from "../../chars.js";
import { canonical } from "../../json.js";
import { narrow } from "../../rich/diff.js";
import { EMBED, plainText, type Rich, type Segment, segmentsByUnit, tidy } from "../../rich/text.js";

const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\u30FC\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`;
const LETTERS = String.raw`[^\s\p{P}\p{S}\p{C}\p{Z}${UNSPACED}]+`;
const ATTACHED = String.raw`[\p{M}\p{Emoji_Modifier}\u{E0020}-\u{E007F}]*`;
// A URL, a date, a number or a hyphenated word is one token, so a merge never combines halves of two different ones.
const TOKEN = new RegExp(
  [
    String.raw`[a-z]{2,10}://[!-~]*[\w/]`,
    String.raw`${LETTERS}(?:(?:['’_@\u00AD\u200C\u200D-]|(?<=\d)[.,:/](?=\d))${LETTERS}){0,50}`,
    String.raw`([${UNSPACED}][${UNSPACED}\p{M}]{0,499})`,
    String.raw`\p{RI}{2}`,
    String.raw`\S${ATTACHED}(?:\u200D\S${ATTACHED}){0,20}`,
  ].join("|"),
  "gu",
);
const SPACED_WORD = new RegExp(`^${LETTERS}`, "u");
const UNSPACED_WORD = new RegExp(`^[${UNSPACED}]`, "u");
const PUNCTUATION = /^\p{P}/u;

/** An `unspaced` word is of a script that writes no spaces. An `edge` is the place before the first token or after the last. */
export type TokenKind = "word" | "unspaced" | "symbol" | "punctuation" | "edge";

let segmenter: Intl.Segmenter | undefined;

/**
 * A text as a merge sees it: tokens (words, emoji, embeds and punctuation) with gaps of white space between them.
 * Gap `n` lies before token `n`, so there is one more gap than there are tokens.
 */
export class Words {
  readonly rich: Rich;
  readonly text: string;
  /** One comparison key per token: its text, or for an embed its canonical JSON. */
  readonly keys: string[] = [];
  readonly #starts: number[] = [];
  readonly #ends: number[] = [];
  readonly #chars: CharRun[] | undefined;
  #units: Segment[] | undefined;

  constructor(rich: Rich, chars?: CharRun[]) {
    [this.rich, this.text, this.#chars] = [rich, plainText(rich), chars];
    for (const { 0: token, 1: unspaced, index } of this.text.matchAll(TOKEN)) {
      if (unspaced === undefined) this.#add(token, index);
      else {
        segmenter ??= new Intl.Segmenter("en", { granularity: "word" });
        for (const word of segmenter.segment(unspaced)) this.#add(word.segment, index + word.index);
      }
    }
  }

  get length(): number {
    return this.keys.length;
  }

  /** The offset where a token starts; past the last token, the end of the text. */
  start(index: number): number {
    return this.#starts[index] ?? this.text.length;
  }

  /** The offset where a token ends; before the first token, 0. */
  end(index: number): number {
    return this.#ends[index] ?? 0;
  }

  kind(index: number): TokenKind {
    return kindOf(this.keys[index]);
  }

  /** The plain text of the tokens from `start` up to `end`. */
  phrase(start: number, end: number): string {
    return end > start ? this.text.slice(this.start(start), this.end(end - 1)) : "";
  }

  gap(index: number): string {
    return this.text.slice(this.end(index - 1), this.start(index));
  }

  richPhrase(start: number, end: number): Rich {
    return this.slice(this.start(start), this.end(end - 1));
  }

  richGap(index: number): Rich {
    return this.slice(this.end(index - 1), this.start(index));
  }

  segmentAt(offset: number): Segment | undefined {
    this.#units ??= segmentsByUnit(this.rich);
    return this.#units[offset];
  }

  /** The text between two offsets, at a cost that does not grow with what comes before it. */
  slice(start: number, end: number): Rich {
    const pieces: Rich = [];
    for (let [from, at] = [start, start + 1]; from < end; at++) {
      const segment = this.segmentAt(from) as Segment;
      if (at < end && !segment.embed && this.segmentAt(at) === segment) continue;
      pieces.push(segment.embed ? segment : { ...segment, text: this.text.slice(from, at) });
      from = at;
    }
    return tidy(pieces);
  }

  /** Each token's index, by the Yjs client and then the clock of its first character. Undefined outside a room. */
  identities(): Map<number, Map<number, number>> | undefined {
    const runs = this.#chars;
    if (!runs) return undefined;
    const clients = new Map<number, Map<number, number>>();
    let [index, runStart] = [0, 0];
    for (const [client, clock, length] of runs) {
      const clocks = clients.get(client) ?? new Map<number, number>();
      clients.set(client, clocks);
      for (; index < this.length && this.start(index) < runStart + length; index++)
        clocks.set(clock + this.start(index) - runStart, index);
      runStart += length;
    }
    return clients;
  }

  #add(token: string, start: number): void {
    this.keys.push(token === EMBED ? EMBED + canonical(this.segmentAt(start)?.embed) : token);
    this.#starts.push(start);
    this.#ends.push(start + token.length);
  }
}

function kindOf(token: string | undefined): TokenKind {
  if (token === undefined) return "edge";
  if (SPACED_WORD.test(token)) return "word";
  if (UNSPACED_WORD.test(token)) return "unspaced";
  return PUNCTUATION.test(token) ? "punctuation" : "symbol";
}

/** Whether a token is anything but punctuation. Only such tokens count as evidence that two texts are related. */
export function isContent(token: string | undefined): boolean {
  return token !== undefined && !PUNCTUATION.test(token);
}

export function contentWords(rich: Rich): string[] {
  return new Words(rich).keys.filter(isContent);
}

/** Whether `b` is the word `a` with some letters changed, rather than another word. */
export function isRespelling(a: string, b: string): boolean {
  if (a === b || ![a, b].every((token) => ["word", "unspaced"].includes(kindOf(token)))) return false;
  const inner = narrow(a, b, { aStart: 0, aEnd: a.length, bStart: 0, bEnd: b.length });
  const [removed, added] = [inner.aEnd - inner.aStart, inner.bEnd - inner.bStart];
  const kept = a.length - removed;
  return removed === 0 || added === 0 || kept > 2 * Math.max(removed, added) || (a.length > 2 && b.includes(a));
}

export function range(start: number, end: number): number[] {
  return Array.from({ length: Math.max(0, end - start) }, (_, step) => start + step);
}
