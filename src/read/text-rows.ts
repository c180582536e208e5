import { offsetMap, phraseHunks, type Stretch, stretches } from "../document/rich/diff.js";
import { firstGrapheme, splitGraphemes, splitWords } from "../document/rich/split.js";

const GAP = "…";

/** `gap` is set when the piece ends with `GAP`, which stands for elided unchanged text. */
type Piece = Stretch & { gap?: boolean };

const changes = ({ before, after }: Stretch): boolean => before !== after;
const same = (text: string): Stretch => ({ before: text, after: text });
const sizeOf = ({ before, after }: Stretch): number => Math.max(before.length, after.length);

/**
 * Splits two versions of a text into rows of about `most` characters, omitting no changed text. If either is longer
 * than `length`, unchanged stretches are elided equally on both sides, so that diffing a row shows only real changes.
 */
export function textRows(before: string, after: string, length: number, most: number): Stretch[] {
  if (sizeOf({ before, after }) <= length) return [{ before, after }];
  if (before === after) return [same(within(splitWords(before), length).join("") + GAP)];
  const pieces = passages(stretches(before, after), length >> 2).flatMap((passage): Piece[] => {
    const whole = joined(passage);
    return sizeOf(whole) <= most ? [whole] : passage.flatMap((piece) => divided(piece, most));
  });
  return packed(pieces, most)
    .flatMap(keepingGaps)
    .map(joined)
    .map(({ gap: _, ...row }) => row);
}

/** A text in parts of at most `most` characters, which end between words, or else between graphemes. */
export function partsOf(text: string, most: number): string[] {
  const parts: string[] = [];
  let rest = text;
  while (rest.length > most) {
    // Whether an offset is a word or grapheme boundary depends on what follows it, so look a little past `most`.
    const start = rest.slice(0, most + 8);
    const part =
      within(splitWords(start), most).join("") || within(splitGraphemes(start), most).join("") || firstGrapheme(rest);
    parts.push(part);
    rest = rest.slice(part.length);
  }
  return rest ? [...parts, rest] : parts;
}

/** The changes with `context` characters around them. Each passage ends where unchanged text is left out. */
function passages(all: Stretch[], context: number): Piece[][] {
  const pieces = all.flatMap((stretch, index): Piece[] => {
    const [lead, trail] = [index === 0 ? 0 : context, index === all.length - 1 ? 0 : context];
    if (changes(stretch) || stretch.before.length <= lead + trail + context) return [stretch];
    const words = splitWords(stretch.before);
    const [head, tail] = [within(words, lead).join(""), within(words.toReversed(), trail).reverse().join("")];
    return index === 0 ? [same(GAP + tail)] : [{ ...same(head + GAP), gap: true }, same(tail)];
  });
  return splitAtGaps(pieces.filter((piece) => sizeOf(piece) > 0));
}

function within(words: string[], length: number): string[] {
  let used = 0;
  const end = words.findIndex((word) => {
    used += word.length;
    return used > length;
  });
  return end < 0 ? words : words.slice(0, end);
}

function divided(piece: Piece, most: number): Piece[] {
  if (!changes(piece) || sizeOf(piece) <= most) return [piece];
  return [
    ...partsOf(piece.before, most).map((before) => ({ before, after: "" })),
    ...partsOf(piece.after, most).map((after) => ({ before: "", after })),
  ];
}

/** Packs pieces into rows of about `most` characters. Each new row starts at a change, so that every row has one. */
function packed(pieces: Piece[], most: number): Piece[][] {
  const rows: Piece[][] = [[]];
  let [size, changed] = [0, false];
  for (const piece of pieces) {
    if (changed && changes(piece) && size + sizeOf(piece) > most) {
      rows.push([]);
      size = 0;
    }
    rows.at(-1)?.push(piece);
    size += sizeOf(piece);
    changed ||= changes(piece);
  }
  return rows;
}

/**
 * Splits a row at its gaps if diffing it would not match each `GAP` with its counterpart, as can happen beside a long
 * change.
 */
function keepingGaps(row: Piece[]): Piece[][] {
  const parts = splitAtGaps(row);
  if (parts.length === 1) return parts;
  const { before, after } = joined(row);
  const map = offsetMap(before.length, phraseHunks(before, after));
  let [a, b] = [-1, -1];
  const kept = row.every((piece) => {
    [a, b] = [a + piece.before.length, b + piece.after.length];
    return !piece.gap || map[a] === b;
  });
  return kept ? [row] : parts;
}

function splitAtGaps(pieces: Piece[]): Piece[][] {
  const parts: Piece[][] = [];
  for (const [index, piece] of pieces.entries()) {
    if (index === 0 || pieces[index - 1]?.gap) parts.push([]);
    parts.at(-1)?.push(piece);
  }
  return parts;
}

function joined(pieces: Piece[]): Piece {
  const side = (name: keyof Stretch): string => pieces.map((piece) => piece[name]).join("");
  return { before: side("before"), after: side("after"), gap: pieces.at(-1)?.gap };
}
