import { type Delta, type Marks, plainText, type Rich, tidy } from "../../rich/text.js";
import { isAlike } from "../alike.js";
import { deltaBetween, retain, trimmed } from "../edits.js";
import type { TokenKind, Words } from "./words.js";

/** The tokens of another text from `start` up to `end`. */
export interface Phrase {
  words: Words;
  start: number;
  end: number;
}

/**
 * A phrase to insert at a gap. `replaces` is the white space that its author inserted it into, and `hugs` is the
 * neighbour that it must stay next to.
 */
export interface Insertion {
  phrase: Phrase;
  replaces: Rich;
  hugs: "left" | "right";
  /** Marks that others have since put on both sides of the gap, which the phrase gets too. */
  marks?: Marks;
}

/** A phrase to delete. `leaves` is the white space that its author left behind; absent if they replaced the phrase. */
export interface Deletion {
  phrase: Phrase;
  leaves?: Rich;
}

/** Part of the result: either existing text, which starts at `offset`, or new text. */
type Piece = { offset: number; text: string } | { rich: Rich; text: string };

/** A token of the result with the gap before it. */
interface Item {
  gap: Piece;
  token: Piece;
  first: TokenKind;
  last: TokenKind;
  deletion?: Deletion;
  /** Set when the merge changed this token or what precedes it, so a space may be needed between the two. */
  rejoined?: boolean;
}

/**
 * A text in its current state. It collects the edits that a merge decides on, and `delta` turns them into one delta
 * with the white space between words put right.
 */
export class CurrentText {
  readonly words: Words;
  /** Plain text takes no marks. */
  readonly plain: boolean;
  readonly inCell: boolean;
  /** 1 for each token that others have typed or moved here since the change was made. */
  readonly arrived: Uint8Array;
  /**
   * The `arrived` tokens that equal what the change itself inserts there. `Follower` must not take them for moved
   * words.
   */
  readonly claimed = new Set<number>();
  /** The tokens that begin the text of a block which others have removed, and so have probably joined to this one. */
  readonly joins = new Set<number>();
  readonly #replacements = new Map<number, { end: number; phrase: Phrase; rich: Rich }>();
  readonly #insertions = new Map<number, Insertion[]>();
  readonly #deletions = new Map<number, Deletion>();
  readonly #gaps = new Map<number, Rich>();
  readonly #formats = new Map<number, Marks>();

  constructor(words: Words, { plain = false, inCell = false } = {}) {
    [this.words, this.plain, this.inCell] = [words, plain, inCell];
    this.arrived = new Uint8Array(words.length);
  }

  /**
   * Replaces the tokens from `start` up to `end` with `phrase`. `rich` is its text with the marks that it gets here.
   */
  replace(start: number, end: number, phrase: Phrase, rich: Rich): void {
    this.#replacements.set(start, { end, phrase, rich });
  }

  insert(gap: number, insertion: Insertion): void {
    this.#insertions.set(gap, [...(this.#insertions.get(gap) ?? []), insertion]);
  }

  delete(index: number, deletion: Deletion): void {
    this.#deletions.set(index, deletion);
  }

  setGap(gap: number, rich: Rich): void {
    this.#gaps.set(gap, rich);
  }

  format(offset: number, marks: Marks): void {
    if (!this.plain) this.#formats.set(offset, marks);
  }

  delta(): Delta {
    const edits = [this.#replacements, this.#insertions, this.#deletions, this.#gaps, this.#formats];
    if (edits.every(({ size }) => size === 0)) return [];
    const items = this.#withoutDeleted(this.#items());
    const pieces = items.flatMap((item, index): Piece[] => {
      const fuses = item.rejoined && item.gap.text === "" && item.first === "word" && items[index - 1]?.last === "word";
      return [fuses ? written([{ text: " " }]) : item.gap, item.token];
    });
    return this.#deltaTo(pieces);
  }

  #items(): Item[] {
    const { words } = this;
    const items: Item[] = [];
    const standing = (start: number, end: number): Piece => ({ offset: start, text: words.text.slice(start, end) });
    for (let index = 0, follows = false; index <= words.length; ) {
      const [replacement, gap] = [this.#replacements.get(index), this.#gaps.get(index)];
      const item: Item = {
        gap: gap ? written(gap) : standing(words.end(index - 1), words.start(index)),
        token: standing(words.start(index), index < words.length ? words.end(index) : words.text.length),
        first: words.kind(index),
        last: words.kind(index),
        ...(replacement && { token: written(replacement.rich), ...kindsOf(replacement.phrase) }),
        deletion: this.#deletions.get(index),
        rejoined: follows || !!replacement || !!gap,
      };
      for (const insertion of this.#insertions.get(index) ?? [])
        items.push(this.#inserted(items.at(-1), item, insertion));
      items.push(item);
      [index, follows] = [replacement?.end ?? index + 1, !!replacement];
    }
    return items;
  }

  /**
   * Builds the item for an insertion, and updates the gap of `next`. The side that the phrase `hugs` gets the author's
   * white space. The other side keeps the existing gap, unless the author's fits better.
   */
  #inserted(previous: Item | undefined, next: Item, { phrase, replaces, hugs, marks }: Insertion): Item {
    const { words, start, end } = phrase;
    const { gap } = next;
    const marked = (rich: Rich): Piece => written(marks ? withMarks(rich, marks) : rich);
    const [lead, trail] = [marked(words.richGap(start)), marked(words.richGap(end))];
    const [leftKind, rightKind] = [previous?.last ?? "edge", next.first];
    const [near, far, expected, own] =
      hugs === "left"
        ? [leftKind, rightKind, words.kind(end), trail]
        : [rightKind, leftKind, words.kind(start - 1), lead];
    const asWritten = gap.text === plainText(replaces) && far === expected;
    const formatted = own.text === gap.text && !isAlike(this.#richOf(gap), replaces);
    const facing = words.kind(hugs === "left" ? end - 1 : start);
    const usesSpaces = [far, facing].includes("word") || [words, this.words].some(({ text }) => text.includes(" "));
    const spaced = (side: Piece): Piece => (side.text === "" && usesSpaces ? written([{ text: " " }]) : side);
    let farGap = asWritten && !formatted ? own : gap;
    if (!asWritten && near === "edge" && far !== "edge" && gap.text === "") farGap = spaced(own);
    // The existing gap may be empty only because of punctuation, which the phrase now parts from the word beside it.
    if (gap.text === "" && near === "punctuation" && far !== "edge" && far !== "punctuation") farGap = own;
    const clings = own.text === "" && facing === "punctuation";
    if (clings && expected !== "edge" && far !== "edge") farGap = own;
    // If the neighbour that the phrase hugs is gone, the phrase is now at an end of the text and needs no space there.
    const nearGap = hugs === "left" ? lead : trail;
    const stranded = near === "edge" && words.kind(hugs === "left" ? start - 1 : end) !== "edge";
    const [before, after] = [stranded ? written([]) : nearGap, farGap];
    Object.assign(next, { gap: hugs === "left" ? after : before, rejoined: true });
    const token = marked(words.richPhrase(start, end));
    return { gap: hugs === "left" ? before : after, token, ...kindsOf(phrase), rejoined: true };
  }

  #withoutDeleted(items: Item[]): Item[] {
    const kept: Item[] = [];
    let first: Item | undefined;
    for (const [index, item] of items.entries()) {
      if (item.deletion) first ??= item;
      else {
        const gap =
          first && (wasUnspaced(items, index, first) ? written([]) : this.#closedGap(kept.at(-1), first, item));
        kept.push(gap ? { ...item, gap, rejoined: true } : item);
        first = undefined;
      }
    }
    return kept;
  }

  /** Chooses the white space to keep between `previous` and `next`, once the tokens from `first` on are deleted. */
  #closedGap(previous: Item | undefined, first: Item, next: Item): Piece {
    const { phrase, leaves } = first.deletion as Deletion;
    const { words, start, end } = phrase;
    const [left, right] = [first.gap, next.gap];
    const asWritten =
      left.text === words.gap(start) &&
      right.text === words.gap(end) &&
      (previous?.last ?? "edge") === words.kind(start - 1) &&
      next.first === words.kind(end);
    if (asWritten && leaves) {
      const formatted = (gap: Piece, index: number): boolean => !isAlike(this.#richOf(gap), words.richGap(index));
      const theirs = [formatted(left, start) && left, formatted(right, end) && right];
      const same = [left, right].find((gap) => isAlike(this.#richOf(gap), leaves));
      return theirs.find((gap) => gap && gap.text === plainText(leaves)) || same || written(leaves);
    }
    if (!previous) return next.first === "edge" ? written([]) : left;
    const clings = (kind: TokenKind): boolean => kind !== "word" && kind !== "unspaced";
    if (next.first === "edge" || (right.text === "" && clings(next.first))) return right;
    // With no space before the deleted tokens: after punctuation such as `(`, add none. If the tokens began with
    // punctuation or were attached to a word, keep the space that followed them.
    if (left.text === "") return previous.last === "punctuation" && first.first !== "punctuation" ? left : right;
    return right.text.includes("\n") ? right : left;
  }

  #richOf(piece: Piece): Rich {
    return "rich" in piece ? piece.rich : this.words.slice(piece.offset, piece.offset + piece.text.length);
  }

  #deltaTo(pieces: Piece[]): Delta {
    const delta: Delta = [];
    let at = 0;
    let typed: Rich = [];
    const catchUp = (offset: number): void => {
      if (offset === at && typed.length === 0) return;
      const wanted = this.plain ? typed.map(({ marks: _, ...segment }) => segment) : typed;
      let left = offset - at;
      for (const step of deltaBetween(this.words.slice(at, offset), tidy(wanted))) {
        delta.push(step);
        left -= "insert" in step ? 0 : "delete" in step ? step.delete : step.retain;
      }
      retain(delta, left);
      [at, typed] = [offset, []];
    };
    for (const piece of pieces) {
      if ("rich" in piece) typed = typed.concat(piece.rich);
      else if (piece.text !== "") {
        catchUp(piece.offset);
        for (const end = at + piece.text.length; at < end; at++) retain(delta, 1, this.#formats.get(at));
      }
    }
    catchUp(this.words.text.length);
    return trimmed(delta);
  }
}

/**
 * Whether the kept token at `index` is punctuation or a symbol that others typed, unspaced, inside a deleted phrase
 * whose author left no white space. It then gets no space before it.
 */
function wasUnspaced(items: Item[], index: number, { deletion }: Item): boolean {
  if (deletion?.leaves?.length !== 0 || deletion.phrase.start === 0 || items[index]?.first === "word") return false;
  let end = index + 1;
  while (items[end]?.gap.text === "" && !items[end]?.deletion) end++;
  return items[end]?.deletion === deletion && items[end]?.gap.text === "";
}

export function withMarks(rich: Rich, marks: Marks): Rich {
  return tidy(rich.map((segment) => ({ ...segment, marks: { ...segment.marks, ...marks } })));
}

function written(rich: Rich): Piece {
  return { rich, text: plainText(rich) };
}

function kindsOf({ words, start, end }: Phrase): Pick<Item, "first" | "last"> {
  return { first: words.kind(start), last: words.kind(end - 1) };
}
