import { FOREIGN } from "../../dialects/markdown/syntax.js";
import { canonical, equal } from "../../document/json.js";
import type { Rich } from "../../document/rich/text.js";
import { backticks, destination, entity } from "../escape.js";
import { editedUnits, inCode, isWrap, type Signs, type Unit, unitsOf } from "./inline-edit.js";
import { readRuns, richOf, type Setting, type Span } from "./inline-read.js";
import { linksIn } from "./scan.js";
import type { References } from "./spelling.js";

/** Where inline Markdown is to be written. */
export interface Target extends Setting {
  /** A heading or a cell, in which a line break is `<br>`. */
  oneLine?: boolean;
  /**
   * Whether all of the text must be kept. Otherwise, as for what people type in a room, spaces that Markdown would hide
   * and emphasis that it cannot spell are left out.
   */
  exact: boolean;
  references(): References;
  signs(): Signs;
  /** Whether the block still reads as the same kind of block with this text. */
  fits?(source: string): boolean;
}

type Piece = { unit: Unit } | { span: Span; opens: boolean };

const PUNCTUATION = /[!-/:-@[-`{-~]/;
const WORD = /[\p{L}\p{N}]/u;
/** Signs that act in pairs are escaped all or none, since `\*a*` is harder to read than `\*a\*`. */
const PAIRED = /[*_~`[\]$]/;
const MAX_TRIED_ALONE = 24;

/**
 * Edits inline Markdown so that it reads as `rich`. Unchanged characters keep their source, and new ones get the least
 * escaping. Each attempt is parsed again, and the result is undefined if none reads back as wanted.
 */
export function writeInline(source: string, rich: Rich, target: Target): string | undefined {
  const runs = readRuns(source, target);
  if (equal(richOf(runs), rich) && (source === "" || target.fits?.(source) !== false)) return source;
  const units = spelt(editedUnits(runs, rich, target.signs), target);
  const unwrapped = units.map((unit) => (isWrap(unit) ? { ...unit, source: " " } : unit));
  const plain = unwrapped.map((unit) => ({ ...unit, spans: unit.spans.filter((span) => !isEmphasis(span)) }));
  return (
    withLeastEscaping(units, target, false) ??
    withLeastEscaping(withOtherItalics(units), target, false) ??
    withLeastEscaping(unwrapped, target, false) ??
    withLeastEscaping(withPlainEmphasis(units), target, false) ??
    withLeastEscaping(units, target, true) ??
    (target.exact ? undefined : withLeastEscaping(plain, target, true))
  );
}

function isEmphasis({ mark }: Span): boolean {
  return mark !== "code" && mark !== "link";
}

/** Gives the white space and the characters with a fixed spelling their source, and drops spaces that would not show. */
function spelt(units: Unit[], { oneLine, cell, exact, mdx, signs }: Target): Unit[] {
  // The brackets of a link keep its spaces from the end of a line, unless a line ends inside it.
  const broken = new Set(units.flatMap((unit) => (unit.char === "\n" || isWrap(unit) ? unit.spans : [])));
  const isEnclosed = (unit: Unit): boolean =>
    inCode(unit) || unit.spans.some((span) => span.mark === "link" && !broken.has(span));
  const isSpace = (unit: Unit): boolean =>
    /^[ \t]$/.test(unit.char) && !isEnclosed(unit) && !(unit.markup && unit.source) && !unit.source?.startsWith("&");
  const kept: Unit[] = [];
  let spaces: Unit[] = [];
  const flush = (atEdge: boolean): void => {
    const wrap = atEdge || oneLine ? undefined : spaces.find(isWrap);
    for (const unit of spaces) {
      if (unit === wrap || (!atEdge && !wrap)) kept.push(oneLine && isWrap(unit) ? { ...unit, source: " " } : unit);
      else if (exact && unit.was === undefined) kept.push({ ...unit, source: entity(unit.char) });
      // A tab before a line end is the one space that Markdown keeps there.
      else if (unit.char === "\t" && !atEdge && !kept.includes(wrap as Unit)) kept.push(unit);
    }
    spaces = [];
  };
  const endsLine = (unit: Unit | undefined): boolean => !unit || (unit.char === "\n" && !unit.source?.startsWith("<"));
  for (const [at, given] of units.entries()) {
    if (isSpace(given)) {
      spaces.push(given);
      continue;
    }
    const unit = { ...given };
    if (unit.char === "\n" && !/^[<&]/.test(unit.source ?? "")) {
      const isLast = units.every((later, index) => index <= at || isSpace(later));
      if (oneLine || isLast) unit.source = mdx ? "<br />" : "<br>";
      else if (endsLine(kept.at(-1))) unit.source = "\\\n";
      else unit.source ??= signs().lineBreak;
    } else if (unit.source === undefined) {
      if (unit.char === "\r") unit.source = entity("\r");
      else if (cell && unit.char === "|") unit.source = "\\|";
      else if (mdx && /[<{]/.test(unit.char) && !unit.markup && !inCode(unit)) unit.source = `\\${unit.char}`;
    }
    flush(endsLine(kept.at(-1)) || (unit.char === "\n" && !!unit.source?.startsWith(" ")));
    kept.push(unit);
  }
  flush(true);
  return kept;
}

/** `**a***b*` and the like can be ambiguous, which italics in the other sign mend. */
function withOtherItalics(units: Unit[]): Unit[] {
  const others = new Map<Span, Span>();
  const other = (span: Span): Span => {
    const sign = span.open === "*" ? "_" : "*";
    if (!others.has(span)) others.set(span, { ...span, open: sign, close: sign });
    return others.get(span) as Span;
  };
  const old = new Set(units.flatMap(({ spans }) => spans.filter((span) => span.inside !== undefined)));
  const touches = new Set(
    units.flatMap(({ spans }, at) =>
      [at - 1, at, at + 1].some((near) => units[near]?.spans.some((span) => !old.has(span))) ? spans : [],
    ),
  );
  return units.map((unit) => ({
    ...unit,
    spans: unit.spans.map((span) => (span.mark === "italic" && touches.has(span) ? other(span) : span)),
  }));
}

/** Emphasis with asterisks only, and none nested in its own kind. */
function withPlainEmphasis(units: Unit[]): Unit[] {
  const signs = { bold: "**", italic: "*", strikethrough: "~~" };
  const plain = Object.entries(signs).map(([mark, sign]) => ({ mark, open: sign, close: sign }) as Span);
  return units.map((unit) => {
    const spans = unit.spans.map((span) => plain.find(({ mark }) => mark === span.mark) ?? span);
    return { ...unit, spans: [...new Set(spans)] };
  });
}

function withLeastEscaping(units: Unit[], target: Target, inMarkup: boolean): string | undefined {
  const pieces = piecesOf(units);
  const wanted = units.map(lookOf);
  const attempt = (escaped: Set<Unit>): string | undefined => {
    const source = render(pieces, escaped, target.cell);
    const read = unitsOf(
      readRuns(source, { ...target, links: { ...linksIn(source, target.references), ...target.links } }),
    );
    const same = (unit: Unit, at: number): boolean =>
      lookOf(unit) === wanted[at] && (!unit.markup || !!units[at]?.markup);
    return read.length === units.length && read.every(same) && target.fits?.(source) !== false ? source : undefined;
  };
  let best = attempt(new Set());
  if (best !== undefined) return best;

  const slots = slotsOf(pieces, units, inMarkup);
  let escaped = new Set(slots);
  best = attempt(escaped);
  const tryWithout = (dropped: Unit[]): void => {
    const fewer = new Set(escaped);
    for (const unit of dropped) fewer.delete(unit);
    const source = fewer.size < escaped.size ? attempt(fewer) : undefined;
    if (source !== undefined) [escaped, best] = [fewer, source];
  };
  if (best === undefined) return undefined;
  const old = slots.filter((unit) => unit.was !== undefined);
  tryWithout(old);
  tryWithout(slots.filter(({ char }) => !PUNCTUATION.test(char)));
  for (const group of [old, slots]) {
    const signs = new Set(group.map(({ char }) => (PUNCTUATION.test(char) ? char : "")));
    for (const sign of [...signs].reverse())
      tryWithout(group.filter(({ char }) => (PUNCTUATION.test(char) ? char : "") === sign));
  }
  const alone = [...escaped].filter((unit) => unit.was !== undefined || !PAIRED.test(unit.char));
  for (const unit of alone.reverse().slice(0, MAX_TRIED_ALONE)) tryWithout([unit]);
  return best;
}

/** What must read back the same. Emphasis does not show on white space, and cannot begin or end with it. */
function lookOf({ char, spans, embed }: Unit): string {
  const shown = spans.filter((span) => !isEmphasis(span) || !/\s/.test(char));
  const marks = shown.length === 0 ? "" : [...new Set(shown.map(({ mark, href = "" }) => mark + href))].sort().join();
  return (embed ? canonical(embed) : char) + marks;
}

/** The units that may need escaping: signs that Markdown acts on, and letters that keep a sign beside them from acting. */
function slotsOf(pieces: Piece[], units: Unit[], inMarkup: boolean): Unit[] {
  const text = units.map(({ char }) => char).join("");
  const isForeign = new Uint8Array(units.length);
  for (const { 0: found, index } of inMarkup ? [] : text.matchAll(new RegExp(FOREIGN, "g")))
    isForeign.fill(1, index, index + found.length);
  const beside = new Set(
    pieces.flatMap((piece, at) =>
      "unit" in piece &&
      [pieces[at - 1], pieces[at + 1]].some((near) => near && "span" in near && isEmphasis(near.span))
        ? [piece.unit]
        : [],
    ),
  );
  let lineStart = 0;
  return units.filter((unit, at) => {
    const { char, source = char } = unit;
    if (source.includes("\n")) lineStart = at + 1;
    if (source !== char || inCode(unit) || isForeign[at] || (unit.markup && !inMarkup) || /[\ud800-\udfff]/.test(char))
      return false;
    if (!PUNCTUATION.test(char)) return at === 0 || (beside.has(unit) && !/\s/.test(char));
    const [before = " ", after = " "] = [text[at - 1], text[at + 1]];
    if (at === lineStart || /^\d{1,9}$/.test(text.slice(lineStart, Math.min(at, lineStart + 10)))) return true;
    if (beside.has(unit)) return true;
    if (/[*_~]/.test(char) && before === " " && after === " ") return false;
    return char === "_" ? !(WORD.test(before) && WORD.test(after)) : /[*~`[\]<&\\$!#{|]/.test(char);
  });
}

/** The units with the signs of their spans between them. The span that lasts longest goes outermost. */
function piecesOf(units: Unit[]): Piece[] {
  const pieces: Piece[] = [];
  const open: Span[] = [];
  const isSpace = (piece: Piece | undefined): boolean =>
    !!piece &&
    "unit" in piece &&
    /\s/.test(piece.unit.char) &&
    !inCode(piece.unit) &&
    !/^[&<]/.test(piece.unit.source ?? "");
  const endOf = (span: Span, from: number): number => {
    let at = from;
    while (units[at]?.spans.includes(span)) at++;
    return span.mark === "code" ? from : at;
  };
  for (let at = 0; at <= units.length; at++) {
    const unit = units[at];
    // Emphasis cannot begin with white space, so it waits for the next unit.
    const wanted = (unit?.spans ?? []).filter(
      (span) => open.includes(span) || !isEmphasis(span) || !isSpace({ unit: unit as Unit }),
    );
    const opensMore = wanted.some((span) => !open.includes(span));
    const ended = open.findIndex((span) => !wanted.includes(span) || (span.mark === "code" && opensMore));
    for (const span of ended < 0 ? [] : open.splice(ended).reverse()) {
      let to = pieces.length;
      while (isEmphasis(span) && isSpace(pieces[to - 1])) to--;
      pieces.splice(to, 0, { span, opens: false });
    }
    if (!unit) break;
    const fresh = wanted.filter((span) => !open.includes(span) && !(isEmphasis(span) && isSpace({ unit })));
    for (const span of fresh.length > 1 ? fresh.sort((a, b) => endOf(b, at) - endOf(a, at)) : fresh) {
      open.push(span);
      pieces.push({ span, opens: true });
    }
    pieces.push({ unit });
  }
  return pieces;
}

function render(pieces: Piece[], escaped: Set<Unit>, cell = false): string {
  const parts: string[] = [];
  const starts: number[] = [];
  const isWord = (piece: Piece | undefined): boolean => !!piece && "unit" in piece && WORD.test(piece.unit.char);
  for (const [at, piece] of pieces.entries()) {
    if ("unit" in piece) {
      const { char, source = char } = piece.unit;
      parts.push(!escaped.has(piece.unit) ? source : PUNCTUATION.test(char) ? `\\${char}` : entity(char));
    } else if (piece.opens) starts.push(parts.push("") - 1);
    else {
      const start = starts.pop() ?? 0;
      const inWord = isWord(pieces[start - 1]) || isWord(pieces[at + 1]);
      const [open, close] = signsOf(piece.span, () => parts.slice(start).join(""), inWord);
      parts[start] = open;
      parts.push(cell ? close.replace(/(?<!\\)\|/g, "\\|") : close);
    }
  }
  return parts.join("");
}

/** A span's own signs while they still work around its new content. */
function signsOf(
  { mark, open, close, href = "", title, inside: old }: Span,
  content: () => string,
  inWord: boolean,
): [string, string] {
  // An underscore does not act inside a word.
  if (mark !== "code" && mark !== "link")
    return inWord ? [open.replaceAll("_", "*"), close.replaceAll("_", "*")] : [open, close];
  const inside = content();
  if (inside === old) return [open, close];
  if (mark === "code") {
    if (open !== open.trim() && /^\S/.test(inside) && !inside.includes(open.trim())) return [open, close];
    const pad = /^`|`$/.test(inside) || /^\s(.*\S.*)\s$/s.test(inside) ? " " : "";
    const ticks = inside.includes(open.trim()) ? backticks(inside, 1) : open.trim();
    return [ticks + pad, pad + ticks];
  }
  // A link that was its own label, as `[label]` is, must now name it.
  if (close === "]" || close === "][]") return [open, `][${old}]`];
  return open === "[" ? [open, close] : ["[", `](${destination(href, title)})`];
}
