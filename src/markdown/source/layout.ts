import { ancestors, type Block, type Reader } from "../../document/model.js";
import { numberOf } from "./block-read.js";
import type { Habits } from "./habits.js";
import { columnsOf, SEPARATOR } from "./scan.js";
import { innerPrefix, linePrefix, type Spelling, spellingOf } from "./spelling.js";

/** A block on its way into the file. */
export interface Row {
  block: Block;
  /** The container that it is written in. */
  parent?: Row;
  /** The block before it in reading order, and its neighbours in the same container. */
  previous?: Row;
  sibling?: Row;
  next?: Row;
  /** The spelling that it came with. */
  hint?: Spelling;
  spelling: Spelling;
  /** Whether it was added or moved. */
  placed: boolean;
  /** The number that its list was told to start at. */
  start?: number;
}

export interface Layout {
  /** The document before the edit. */
  base: Reader;
  /** Whether a block of `base` is still where it was. */
  stays(id: string): boolean;
  habits(): Habits;
  /** Whether the edit is an undo, a restore or an accepted proposal. */
  replays: boolean;
}

/** A marker without its number and spaces. Items are in one list while theirs is the same. */
function signOf({ kind, marker }: Spelling): string {
  return kind === "item" ? marker.replace(/[\d\s]/g, "") : "";
}

function sortOf(spelling: Spelling | undefined): string | undefined {
  return (
    spelling && (spelling.kind !== "item" ? spelling.kind : numberOf(spelling) === undefined ? "bullet" : "number")
  );
}

function isConverted(row: Row | undefined): boolean {
  return !!row?.hint && sortOf(row.hint) !== sortOf(row.spelling);
}

function isNewHere(row: Row): boolean {
  return row.placed || !row.hint || isConverted(row);
}

export type Gap = "tight" | "blank" | "separator";

export function gapFor({ parent, previous, spelling: { eol, indent } }: Row, gap: Gap): string {
  if (!previous) return indent;
  const prefix = innerPrefix(parent?.spelling);
  const blank = eol + prefix.trimEnd();
  return { tight: "", blank, separator: blank + eol + prefix + SEPARATOR + blank }[gap] + eol + indent;
}

/**
 * Chooses a block's marker, indentation and gap, after those of the blocks before it. One that has the same
 * surroundings as when it was spelt keeps them all. One in a new place takes after its neighbours.
 */
export function place(row: Row, layout: Layout): void {
  const { hint, parent, previous, sibling } = row;
  const within = innerPrefix(parent?.spelling);
  const sharesLine = previous !== undefined && !/[\r\n]/.test(row.spelling.gap);
  const moved =
    hint?.after !== (previous?.block.id ?? null) ||
    isConverted(row) ||
    isConverted(previous) ||
    isConverted(sibling) ||
    (sharesLine && !isSpaced(previous.spelling, row.spelling)) ||
    (sharesLine && previous.spelling.text !== "");
  const spelling = { ...row.spelling };
  row.spelling = spelling;
  if (hint?.within !== within || (moved && isNewHere(row))) spelling.indent = indentFor(row, within, layout);
  const apart = spelling.kind === "item" && placeItem(row, moved, layout);

  if (moved || apart) spelling.gap = apart ? gapFor(row, "separator") : movedGap(row, layout);
  else if (hint && (spelling.indent !== hint.indent || within !== hint.within) && !sharesLine) {
    const gap = hint.gap.includes(SEPARATOR) ? "separator" : hasBlankLine(hint) ? "blank" : "tight";
    spelling.gap = gapFor(row, gap);
  }
  if (hint && linePrefix(spelling) !== linePrefix(hint)) spelling.breaks = undefined;
  spelling.within = within;
}

/** Whether a container's marker stays one with this block behind it. One tab can end the marker and also indent code. */
function isSpaced({ marker, text }: Spelling, first: Spelling): boolean {
  return /\s$/.test(marker + text) || marker === ">" || first.marker.startsWith("\t");
}

function hasBlankLine({ gap }: Spelling): boolean {
  return (gap.match(/\r\n?|\n/g)?.length ?? 0) > 1;
}

function indentFor(row: Row, within: string, { habits }: Layout): string {
  const { hint, parent, spelling } = row;
  // The children of a block that can hold none are written after it, where their depth under it means nothing.
  const isLifted = row.block.parent !== (parent?.block.id ?? null);
  if (hint && (hint.sent || !(isNewHere(row) || isLifted)) && hint.indent.startsWith(hint.within))
    return within + hint.indent.slice(hint.within.length);
  if (spelling.kind !== "item" || parent?.spelling.kind !== "item") return within;
  const nested = parent.spelling.indent + (habits().nesting ?? "");
  const beyond = columnsOf(nested) - columnsOf(within);
  return beyond >= 0 && beyond < 4 ? nested : within;
}

/** Fits an item's marker to its list. True if it begins a list that needs a separator to stay apart from the one before. */
function placeItem(row: Row, moved: boolean, layout: Layout): boolean {
  const { hint, spelling, sibling, next } = row;
  const isLike = (other: Row | undefined): other is Row =>
    !!other &&
    (sortOf(other.spelling) === sortOf(spelling) ||
      (!hint && row.block.data.style === "checklist" && other.block.data.style === "checklist"));
  const before = isLike(sibling) ? sibling : undefined;
  const restarts = row.start !== undefined && row.start !== numberOf(hint ?? { marker: "" });
  const ownList = !!before && (restarts || (!!hint?.opens && (!moved || (!isNewHere(row) && !isNewHere(before)))));
  const follows =
    !!before &&
    !ownList &&
    !hint?.opens &&
    !!before.hint &&
    (signOf(before.hint) !== signOf(before.spelling) || before.hint.indent !== before.spelling.indent);
  const after = isLike(next) && !isNewHere(next) ? next : undefined;
  const model =
    ownList || !(follows || (moved && (isNewHere(row) || !hint?.opens)))
      ? undefined
      : (before ?? (isNewHere(row) ? after : undefined));
  // An item that stays, or that was sent as Markdown, keeps its sign even beside another.
  const adopts = isNewHere(row) && !hint?.sent;
  if (model && (adopts || signOf(model.spelling) === signOf(spelling))) {
    // An item that stays keeps its indentation, unless that would put it inside the item before.
    const keepsIndent =
      !isNewHere(row) && !follows && columnsOf(spelling.indent) < columnsOf(linePrefix(model.spelling));
    if (!keepsIndent && model.spelling.within === innerPrefix(row.parent?.spelling))
      spelling.indent = model.spelling.indent;
    if (adopts) {
      const marker = model.spelling.marker.replace(/\S$/, "$& ");
      spelling.marker = spelling.text === "" && !/\s$/.test(spelling.marker) ? marker.trimEnd() : marker;
      if (numberOf(spelling) !== undefined && hint && !isConverted(row)) setNumber(spelling, numberOf(hint));
    }
  }
  const joins = !!before && signOf(before.spelling) === signOf(spelling);
  spelling.opens = !joins || ownList || undefined;
  if (numberOf(spelling) !== undefined && !hint?.sent) setNumber(spelling, numberFor(row, moved, layout));
  // Two lists with one sign may also be apart by their indentation, as in MDX.
  const wasApart = !!hint && (hint.gap.includes(SEPARATOR) || (!!before?.hint && signOf(before.hint) === signOf(hint)));
  return joins && ownList && (moved || !wasApart);
}

const MAX_NUMBER = 999_999_999;

function setNumber(spelling: Spelling, number: number | undefined): void {
  if (number === undefined || number === numberOf(spelling)) return;
  const wanted = String(Math.min(MAX_NUMBER, Math.max(0, number)));
  const { marker } = spelling;
  // `01.` keeps its zeros, and a marker that is padded to a tab stop keeps its width.
  const renumbered = marker.replace(/^\d+/, (old) => (/^0\d/.test(old) ? wanted.padStart(old.length, "0") : wanted));
  spelling.marker = / {2}$/.test(marker) ? `${renumbered.trimEnd()} `.padEnd(marker.length) : renumbered;
}

function numberFor(row: Row, moved: boolean, layout: Layout): number | undefined {
  const { hint, spelling, sibling } = row;
  const own = hint && !isConverted(row) ? numberOf(hint) : undefined;
  if (spelling.opens) return row.start ?? (moved ? firstNumber(row, own, layout) : own);
  const before = numberOf(sibling?.spelling ?? spelling) ?? 0;
  if (moved) return before + (repeatsNumbers(row, layout) ? 0 : 1);
  // An undo or an accepted proposal may renumber the items before one that someone else has added since.
  const [stood, stoodBefore] = [row, sibling].map((one) => spellingOf(layout.base.get(one?.block.id ?? "")));
  const isLeftBehind = layout.replays && stood?.marker === hint?.marker && stood?.after === hint?.after;
  const earlier = isLeftBehind && !sibling?.hint?.sent ? stoodBefore : undefined;
  const had = sibling?.hint && numberOf(earlier ?? sibling.hint);
  if (own === undefined || had === undefined) return own;
  return own === had || own === had + 1 ? own + before - had : own;
}

/** The number of an item that has become the first of its list. */
function firstNumber(row: Row, own: number | undefined, { base, stays }: Pick<Layout, "base" | "stays">): number {
  if (isNewHere(row)) {
    let { next } = row;
    while (next && sortOf(next.spelling) === "number" && isNewHere(next)) next = next.next;
    if (next?.hint && sortOf(next.spelling) === "number" && !next.hint.opens)
      return firstNumber(next, numberOf(next.hint), { base, stays: () => false });
    if (next?.hint && sortOf(next.spelling) === "number") return numberOf(next.hint) ?? 1;
    return Number(row.block.data.start ?? 1);
  }
  const siblings = base.children(base.get(row.block.id)?.parent ?? null);
  let first = row.hint;
  for (let at = siblings.indexOf(row.block.id) - 1; at >= 0 && !first?.opens; at--) {
    // The list was split, and its second half goes on counting.
    if (stays(siblings[at] ?? "")) return own ?? 1;
    first = spellingOf(base.get(siblings[at] ?? ""));
  }
  return (first && numberOf(first)) ?? own ?? 1;
}

/** The rows that were items of the same sort already, nearest first, as far as the list goes. */
function* settledNeighbours(row: Row): Generator<Row & { hint: Spelling }> {
  let [left, right] = [row.sibling, row.next];
  const inList = (other: Row | undefined): Row | undefined =>
    sortOf(other?.spelling) === sortOf(row.spelling) ? other : undefined;
  for (let steps = 0; steps < 4; steps++) {
    [left, right] = [inList(left), inList(right)];
    for (const other of [left, right]) if (other?.hint && !isConverted(other)) yield other as Row & { hint: Spelling };
    [left, right] = [left?.sibling, right?.next];
  }
}

function repeatsNumbers(row: Row, { habits }: Layout): boolean {
  const hints = [...settledNeighbours(row)].filter(({ hint }) => !hint.sent).map(({ hint }) => hint);
  if (row.hint && !isNewHere(row)) hints.push(row.hint);
  const [last, earlier] = [row.sibling, row.sibling?.sibling].map((other) => other && numberOf(other.spelling));
  if (hints.length > 1) return new Set(hints.map(numberOf)).size === 1;
  return earlier !== undefined && !row.sibling?.spelling.opens ? earlier === last : habits().repeatsNumbers;
}

function movedGap(row: Row, { base }: Layout): string {
  const { hint, spelling, parent, previous, sibling } = row;
  if (!previous) return spelling.indent;
  const isItem = spelling.kind === "item";
  if (isItem && !spelling.opens) {
    const inner = [...(hint && !isNewHere(row) ? [{ hint }] : []), ...settledNeighbours(row)].map(
      (other) => other.hint,
    );
    const model =
      inner.find(({ opens, sent }) => !opens && !sent) ?? (sibling?.spelling.opens ? undefined : sibling?.spelling);
    const sentModel = inner.find(({ opens }) => !opens);
    return gapFor(row, hasBlankLine(model ?? sentModel ?? { ...spelling, gap: "" }) ? "blank" : "tight");
  }
  if (previous === parent && parent.spelling.text.trim() === "") return gapFor(row, "tight");
  if (isItem && parent?.spelling.kind === "item") {
    const first = row.next?.hint?.after === previous.block.id ? row.next.hint : undefined;
    return gapFor(row, first && hasBlankLine(first) ? "blank" : "tight");
  }
  if (wasTight(row, base) && !followedAnotherList(row, base)) return gapFor(row, "tight");
  const keeps = hint && !isNewHere(row) && hasBlankLine(hint) && hint.after !== null && !hint.gap.includes(SEPARATOR);
  // Several blank lines stay, unless they were in another container.
  return keeps && spelling.indent === "" && hint.gap.trim() === ""
    ? hint.gap.replace(/[ \t]*$/, "")
    : gapFor(row, "blank");
}

/** Whether a blank line stood between this item's list and that of the item which is now above it. */
function followedAnotherList(row: Row, base: Reader): boolean {
  const { block, sibling, spelling } = row;
  if (spelling.kind !== "item" || sibling?.spelling.kind !== "item" || isNewHere(row)) return false;
  const siblings = base.children(block.parent);
  const to = siblings.indexOf(block.id);
  const above = siblings.indexOf(sibling.block.id);
  return siblings.slice(above >= 0 && above < to ? above + 1 : to, to + 1).some((id) => {
    const had = spellingOf(base.get(id));
    return !!had?.opens && hasBlankLine(had);
  });
}

/** Whether blocks of these two kinds had no blank line between them here, as a list has none inside a `:::` fence. */
function wasTight(row: Row, base: Reader): boolean {
  const { hint, previous, spelling } = row;
  if (hint?.after && !isNewHere(row)) {
    const above = spellingOf(base.get(hint.after));
    if (
      above?.kind === previous?.spelling.kind &&
      !hasBlankLine(hint) &&
      /^(item|raw|heading)$/.test(above?.kind ?? "")
    )
      return true;
  }
  if (spelling.kind !== "item" || !previous) return false;
  const siblings = base.children(row.block.parent);
  const followed = spellingOf(base.get(siblings[siblings.indexOf((row.sibling ?? previous).block.id) + 1] ?? ""));
  if (!row.sibling || followed?.kind !== "item" || hasBlankLine(followed)) return false;
  // In a room, that gap may be from before people put another block above it.
  const above = base.get(followed.after ?? "");
  return !!above && [above, ...ancestors(base, above.id)].some(({ id }) => id === row.sibling?.block.id);
}
