import type { Changes } from "../../document/changes.js";
import { beyondMarkdown } from "../../document/errors.js";
import { ancestors, type Block, type Reader } from "../../document/model.js";
import { plainText, type Rich, toRich } from "../../document/rich/text.js";
import { contentOf, fenceOf, partsOf } from "./block-read.js";
import { isSameContent, type Surroundings, writeBlock, writeCode } from "./block-write.js";
import { gapFor, type Layout, place, type Row } from "./layout.js";
import { type Found, linksIn, scan } from "./scan.js";
import { fileText, holdsBlocks, innerPrefix, linePrefix, type Spelling, spellingOf } from "./spelling.js";

/** The blocks that an edit concerns. */
export interface Touched {
  /** Blocks whose content, spelling or neighbours may have changed. */
  ids: Set<string>;
  /** Blocks that were added or moved. */
  placed: Set<string>;
  /** Blocks that must be written exactly or refused. The others are written as well as Markdown can. */
  exact: Set<string>;
  /** Set if the edit replays recorded changes, which know nothing of the blocks that were added since. */
  replays?: boolean;
}

/** A block as the file will have it. */
export interface Composed {
  parent: string | null;
  spelling: Spelling;
}

export interface Composition {
  /** The blocks that were spelt again, in reading order. Null for one that leaves no trace, as an empty paragraph. */
  blocks: Map<string, Composed | null>;
  /** False if the text will not read back as these blocks. That is refused where any block is `exact`. */
  faithful: boolean;
}

export type Context = Omit<Surroundings, "exact"> & { mixesLineEnds(): boolean };

/** Top-level blocks are parsed again this many at a time, which bounds the cost of trying another gap. */
const CHUNK = 16;

export function touchedBy({ blocks, spellings = [] }: Changes, next: Reader): Touched {
  const ids = new Set(spellings.map(({ id }) => id));
  const placed = new Set<string>();
  for (const { id, before, after } of blocks) {
    if (after?.place) placed.add(id);
    for (const near of [id, before?.place?.prev, before?.place?.next, before?.place && before.block.parent])
      if (near) ids.add(near);
  }
  for (const id of ids) if (!next.get(id)) ids.delete(id);
  return { ids, placed, exact: new Set() };
}

/**
 * Spells the touched blocks of `next` and their neighbours, and parses that stretch again to see that it reads as
 * planned. The work depends on the touched top-level blocks, and not on the rest of the document.
 */
export function compose(base: Reader, next: Reader, touched: Touched, context: Context): Composition {
  const top = next.children(null);
  const stays = (id: string): boolean => !!next.get(id) && !touched.placed.has(id);
  const layout: Layout = { base, habits: context.habits, stays, replays: !!touched.replays };
  const composition: Composition = { blocks: new Map(), faithful: true };
  // The last block carries the end of the file, so it is spelt again when another takes that place.
  const ends = [lastIn(base), lastIn(next)];
  if (ends[0] !== ends[1]) for (const id of ends) if (id !== null && next.get(id)) touched.ids.add(id);
  for (const [from, to] of stretches(base, next, touched)) {
    // One block on each side is only read: it shows whether the stretch runs into its neighbours.
    const [first, last] = [Math.max(0, from - 1), Math.min(top.length - 1, to + 1)];
    const rows = rowsOf(base, next, top.slice(first, last + 1), touched, context, composition);
    const edges = new Set([first < from && top[first], last > to && top[last]]);
    const isEdge = (row: Row): boolean => edges.has(topOf(row).block.id);
    for (const [index, row] of rows.entries()) if (index > 0 || first === from) place(row, layout);
    if (from === 0 && rows[0]) keepFromByteOrderMark(rows[0]);
    const trail = trailOf(base, rows);
    for (const row of rows) row.spelling = { ...row.spelling, trail: undefined };
    const end = rows.at(-1);
    if (end && to === top.length - 1) end.spelling.trail = trail(end) ?? context.eol;

    const wrong = verify(rows, first < from, context);
    if (wrong && touched.exact.size > 0) throw refusal(wrong, touched);
    composition.faithful &&= !wrong;
    for (const row of rows.filter((one) => !isEdge(one))) {
      const { block, parent, previous, spelling } = row;
      const links = /^(raw|fence|indented)$/.test(spelling.kind)
        ? undefined
        : linksIn(spelling.text, context.references);
      const after = previous?.block.id ?? null;
      composition.blocks.set(block.id, {
        parent: parent?.block.id ?? null,
        spelling: { ...spelling, after, links, sent: undefined },
      });
    }
  }
  return composition;
}

/** U+FEFF in a text would be taken for a byte order mark if it came to begin the file, so a blank line goes above it. */
function keepFromByteOrderMark({ hint, spelling }: Row): void {
  const begins = ({ gap, marker, text }: Spelling): boolean => gap + marker === "" && text.startsWith("\uFEFF");
  if (begins(spelling) && !(hint?.after === null && begins(hint))) spelling.gap = spelling.eol;
}

function topOf(row: Row): Row {
  return row.parent ? topOf(row.parent) : row;
}

/** Whether a block has nothing in it that Markdown would keep. */
function isBlank(block: Block | undefined): boolean {
  if (block?.type === "raw") return String(block.data.text ?? "").trim() === "";
  const segments = block?.type === "paragraph" ? ((block.data.text ?? []) as Rich) : undefined;
  return !!segments?.every(
    ({ text, marks }) => text !== undefined && /^[ \t\n]*$/.test(text) && !marks?.code && !marks?.link,
  );
}

/** The last block in reading order. */
function lastIn(doc: Reader, parent: string | null = null): string | null {
  const id = doc.children(parent).at(-1);
  return id === undefined ? parent : lastIn(doc, id);
}

/** The ranges of top-level blocks to spell again, both ends included. Between two lie at least two other blocks. */
function stretches(base: Reader, next: Reader, { ids }: Touched): [number, number][] {
  const top = next.children(null);
  const tops = new Set([...ids].map((id) => ancestors(next, id).at(-1)?.id ?? id));
  const indexes =
    tops.size < 8
      ? [...tops].map((id) => top.indexOf(id)).sort((a, b) => a - b)
      : top.flatMap((id, at) => (tops.has(id) ? [at] : []));
  const at = (index: number): Block | undefined => next.get(top[index] ?? "");
  // A rule on the first line would become front matter together with any later one.
  if (indexes.length > 0 && at(0)?.type === "divider") return [[0, top.length - 1]];

  const ranges: [number, number][] = [];
  for (const index of indexes) {
    const last = ranges.at(-1);
    if (last && index < last[1]) continue;
    let [from, to] = [index, Math.min(top.length - 1, index + 1)];
    const isItem = (one: number): boolean => at(one)?.type === "list";
    // A new item takes after the items around it, and a new number changes those that follow.
    for (
      let steps = 0;
      from > 0 && (isBlank(at(from - 1)) || isBlank(at(from)) || (steps < 3 && isItem(from - 1)));
      steps++
    )
      from--;
    const renumbers = (): boolean =>
      /^\d/.test(spellingOf(at(to + 1))?.marker ?? "") && hasMoved(base, next, top, index);
    for (
      let steps = 0;
      to < top.length - 1 && (isBlank(at(to)) || isBlank(at(to + 1)) || (steps < 3 && isItem(to)) || renumbers());
      steps++
    )
      to++;
    // The first block cannot be parsed as if others came before it, since it may be front matter.
    if (from === 1) from = 0;
    if (last && from <= last[1] + 2) last[1] = Math.max(last[1], to);
    else ranges.push([from, to]);
  }
  return ranges;
}

/** Whether more than the words of a top-level block may have changed. */
function hasMoved(base: Reader, next: Reader, top: readonly string[], index: number): boolean {
  return [index, index + 1].some((at) => {
    const block = next.get(top[at] ?? "");
    const hint = spellingOf(block);
    if (!block || !hint) return !!block;
    const { type, data } = contentOf(hint);
    const previous = at > 0 ? lastIn(next, top[at - 1]) : null;
    return (
      hint.after !== previous ||
      hint.marker !== spellingOf(base.get(block.id))?.marker ||
      type !== block.type ||
      data.style !== block.data.style ||
      data.start !== block.data.start
    );
  });
}

function rowsOf(
  base: Reader,
  next: Reader,
  ids: readonly string[],
  touched: Touched,
  context: Context,
  { blocks }: Composition,
): Row[] {
  const rows: Row[] = [];
  const latest = new Map<Row | undefined, Row>();
  const visit = (id: string, parent: Row | undefined): void => {
    const block = next.get(id) as Block;
    const [hint, exact] = [withLineEnds(spellingOf(block), context), touched.exact.has(id)];
    // White space alone is written, as entities, only where an agent asks for it or the file has it so.
    const isKept = !isBlank(block) || (exact && hasText(block)) || (hint && isSameContent(contentOf(hint), block));
    const spelling = isKept ? spell(block, hint, { ...context, exact }) : undefined;
    const row: Row | undefined =
      spelling && (spelling.text || spelling.marker)
        ? {
            block,
            parent,
            hint,
            spelling,
            previous: rows.at(-1),
            sibling: latest.get(parent),
            placed: touched.placed.has(id),
          }
        : undefined;
    if (row) {
      const start = block.data.start ?? 1;
      const known = [base.get(id), hint && contentOf(hint)].map((earlier) => earlier?.data.start ?? 1);
      if (exact && block.data.style === "ordered" && !known.includes(start)) row.start = Number(start);
      if (row.sibling) row.sibling.next = row;
      latest.set(parent, row);
      rows.push(row);
    } else blocks.set(id, null);
    for (const child of next.children(id)) visit(child, row && holdsBlocks(row.spelling.kind) ? row : parent);
  };
  for (const id of ids) visit(id, undefined);
  return rows;
}

/** A block that an undo brings back may be from before the file's line ends were converted. */
function withLineEnds(spelling: Spelling | undefined, { eol, mixesLineEnds }: Context): Spelling | undefined {
  if (!spelling || spelling.eol === eol) return spelling;
  if (mixesLineEnds()) return { ...spelling, eol };
  const converted = (text: string): string => text.replace(/\r\n?|\n/g, eol);
  const { gap, breaks, trail } = spelling;
  return { ...spelling, eol, gap: converted(gap), breaks: breaks?.map(converted), trail: trail && converted(trail) };
}

function hasText({ type, data }: Block): boolean {
  return type === "paragraph" && plainText((data.text ?? []) as Rich) !== "";
}

function spell(block: Block, hint: Spelling | undefined, file: Surroundings): Spelling | undefined {
  const spelling = writeBlock(hint, block, file);
  if (spelling && !spelling.text.includes("\0")) return spelling;
  if (file.exact) throw beyondMarkdown(`block "${block.id}" (${block.type}) as it would be`, block.id);
  // What people have put in a room cannot be refused, so its words are kept at least.
  const words =
    JSON.stringify(block.data, (key, value) => (key === "marks" ? undefined : value)).match(
      /(?<="(?:text|code|title|url)":)"(?:[^"\\]|\\.)*"/g,
    ) ?? [];
  const text = toRich(
    words
      .map((word) => JSON.parse(word))
      .join(" ")
      .replaceAll("\0", ""),
  );
  return writeBlock(undefined, { type: "paragraph", data: { text } }, file);
}

/** Finds what follows the last block: its own end while it is still in the same containers, or else the file's. */
function trailOf(base: Reader, rows: Row[]): (last: Row) => string | undefined {
  return ({ hint, spelling }): string | undefined => {
    if (hint?.trail !== undefined && (hint.trail.trim() === "" || linePrefix(hint) === linePrefix(spelling)))
      return hint.trail;
    const trail =
      spellingOf(base.get(lastIn(base) ?? ""))?.trail ?? rows.find((row) => row.hint?.trail !== undefined)?.hint?.trail;
    return trail?.trim() ? trail.slice(trail.trimEnd().length).replace(/^[ \t]+/, "") : trail;
  };
}

/** Parses the rows' text, mends what runs together, and returns the first row that still reads as something else. */
function verify(rows: Row[], startsInside: boolean, context: Context): Row | undefined {
  const tops = rows.flatMap((row, at) => (row.parent ? [] : [at]));
  const size = rows[0]?.spelling.kind === "rule" && !startsInside ? tops.length : CHUNK;
  let wrong: Row | undefined;
  for (let top = 0; top === 0 || top < tops.length - 1; top += size) {
    const chunk = rows.slice(tops[top], tops[top + size + 1]);
    const inside = startsInside || top > 0;
    let { at, found } = firstMismatch(chunk, inside, context);
    while (at < chunk.length) {
      const mended = remedies(chunk, at, context).some(([row, change]) => {
        const { spelling } = row;
        row.spelling = { ...spelling, ...change };
        const attempt = firstMismatch(chunk, inside, context);
        if (attempt.at > at) ({ at, found } = attempt);
        else row.spelling = spelling;
        return row.spelling !== spelling;
      });
      if (!mended) break;
    }
    wrong ??= chunk[at];
    // Take the spellings as they were found, so that they equal those of a file that is opened afresh.
    for (const [index, row] of chunk.slice(0, at).entries()) {
      const { gap, trail, opens } = row.spelling;
      const read = (found[index] as Found).spelling;
      if (index > 0 || !inside) row.spelling = { ...read, trail: trail === undefined ? undefined : read.trail };
      else row.spelling = { ...read, gap, opens, trail };
    }
  }
  return wrong;
}

function firstMismatch(rows: Row[], inside: boolean, { mdx, eol }: Context): { at: number; found: Found[] } {
  const texts = rows.map(({ spelling }, at) =>
    fileText(inside && at === 0 ? { ...spelling, gap: eol + spelling.indent } : spelling),
  );
  const found = scan(texts.join(""), mdx, eol).blocks;
  const at = rows.findIndex(({ spelling, parent }, index) => {
    const read = found[index]?.spelling;
    if (read?.kind !== spelling.kind || rows[found[index]?.parent ?? -1] !== parent) return true;
    const opensAlike = index === 0 || spelling.kind !== "item" || !spelling.opens || !!read.opens;
    return (read.marker + read.text).trimEnd() !== (spelling.marker + spelling.text).trimEnd() || !opensAlike;
  });
  return { at: at >= 0 ? at : rows.length - Number(found.length > rows.length), found };
}

/** What may keep a row from running into the one before or after it, the least intrusive first. */
function remedies(rows: Row[], at: number, context: Context): [Row, Partial<Spelling>][] {
  const [row, next] = [rows[at] as Row, rows[at + 1]];
  const { spelling } = row;
  const all: [Row, Partial<Spelling>][] = [];
  const fenced = (): Partial<Spelling> => {
    const { code, language } = contentOf(spelling).data;
    return { ...writeCode(undefined, String(code), String(language), context), breaks: undefined };
  };
  if (spelling.kind === "fence" && fenceOf(spelling).close === undefined)
    all.push([row, { text: `${spelling.text}\n${fenceOf(spelling).fence}`, breaks: undefined }]);
  if (spelling.kind === "rule" && !row.previous) all.push([row, { text: "***" }]);
  for (const gap of ["blank", "tight", "separator"] as const) {
    for (const one of [next, at > 0 ? row : undefined]) {
      if (!one) continue;
      all.push([one, { gap: gapFor(one, gap) }]);
      const indent = innerPrefix(one.parent?.spelling);
      if (indent !== one.spelling.indent)
        all.push([
          one,
          { indent, breaks: undefined, gap: gapFor({ ...one, spelling: { ...one.spelling, indent } }, gap) },
        ]);
    }
  }
  if (spelling.kind === "indented") all.push([row, fenced()]);
  if (spelling.breaks) all.push([row, { breaks: undefined }]);
  // A line that began with much white space, or lazily, may be read as a block once its prefix is the usual one.
  if (/^(paragraph|item|quote)$/.test(spelling.kind) && spelling.text.includes("\n")) {
    const { head, inline, tail } = partsOf(spelling);
    all.push([row, { breaks: undefined, text: head + inline.replace(/\n[ \t]*(?=[^\p{L}\s])/gu, "\n    ") + tail }]);
  }
  return all;
}

function refusal(row: Row, { exact }: Touched): Error {
  const { id, type } = ([row, row.next, row.previous].find((one) => one && exact.has(one.block.id)) ?? row).block;
  const error = beyondMarkdown(`block "${id}" (${type}) there: the file would read back as something else`, id);
  if (type === "raw")
    error.hint =
      "A raw block must stay one piece of front matter, HTML or the like. markdown.edit and markdown.insert take any Markdown.";
  return error;
}
