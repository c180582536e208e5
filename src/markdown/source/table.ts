import { canonical } from "../../document/json.js";
import { type Look, pairUp } from "../../document/merge/pair.js";
import { plainText, type Rich } from "../../document/rich/text.js";
import { readInline } from "./inline-read.js";
import { type Target, writeInline } from "./inline-write.js";
import type { Spelling } from "./spelling.js";

/** A line of a table. Its cells have their padding, and may be more or fewer than the table has columns. */
interface Line {
  before: string;
  cells: string[];
  after: string;
}

function lineOf(text: string): Line {
  const cells = text.split(/(?<!\\)\|/);
  const before = cells.length > 1 && cells[0]?.trim() === "" ? `${cells.shift()}|` : "";
  const after = cells.length > 1 && cells.at(-1)?.trim() === "" ? `|${cells.pop()}` : "";
  return { before, cells, after };
}

function tableOf(text: string): { rule: Line; rows: Line[] } {
  const [heading, rule = lineOf("|-|"), ...body] = text.split("\n").map(lineOf);
  return { rule, rows: heading ? [heading, ...body] : [] };
}

/** The cells' texts, as a rectangle as wide as the heading row. */
export function cellsOf(spelling: Spelling): Rich[][] {
  const { rule, rows } = tableOf(spelling.text);
  const setting = { links: spelling.links, mdx: spelling.mdx, cell: true };
  return rows.map(({ cells }) => rule.cells.map((_, column) => readInline(cells[column]?.trim() ?? "", setting)));
}

/** In how many shapes a table's lines come, by their number of cells and their outer bars. */
export function rowShapes({ text }: Pick<Spelling, "text">): number {
  const lines = text.split("\n").map(lineOf);
  return new Set(lines.map(({ before, cells, after }) => `${!before} ${cells.length} ${!after}`)).size;
}

export function cellSource({ text }: Spelling, row: number, column: number): string {
  return lineOf(text.split("\n")[row && row + 1] ?? "").cells[column]?.trim() ?? "";
}

const WIDE =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{Emoji_Presentation}\u3000-\u303f\uff01-\uff60]/gu;

/** Formatters pad by the columns that a text takes on screen, or by its length. */
const MEASURES = [
  (text: string): number => text.replace(WIDE, "..").replace(/\p{M}/gu, "").length,
  (text: string): number => text.length,
];

/** How the table measures its cells, if they are padded so that its bars line up. */
function measureOf(rule: Line, rows: Line[]): ((text: string) => number) | undefined {
  const isPadded = rows.some(({ cells }) => cells.some((cell) => /^ {2,}\S|\S {2,}$/.test(cell)));
  if (!isPadded && !rule.cells.some((cell) => cell.trim().length > 5)) return undefined;
  const linedUp = (measure: (text: string) => number): number =>
    rows.filter(({ cells }) => measure(cells[0] ?? "") === rule.cells[0]?.length).length;
  const [best] = MEASURES.toSorted((a, b) => linedUp(b) - linedUp(a));
  return best && 2 * linedUp(best) > rows.length ? best : undefined;
}

/** For each entry of `now`, the index of the entry of `old` that it continues, or -1. */
function origins(old: Rich[][], now: Rich[][], byFirst: boolean): number[] {
  const look = (line: Rich[]): Look => ({
    keys: [canonical(line), byFirst ? canonical(line[0] ?? []) : undefined],
    words: line.flatMap((cell) => plainText(cell).split(/\s+/)).filter(Boolean),
  });
  const found = now.map(() => -1);
  for (const [from, to] of pairUp(old.map(look), now.map(look), () => true).map.entries())
    if (to >= 0) found[to] = from;
  // With as many as before, what is left over at one position is the same entry, edited.
  const used = new Set(found);
  return found.map((from, at) => (from < 0 && old.length === now.length && !used.has(at) ? at : from));
}

/**
 * A table's text with these cells. Unchanged cells keep their source and padding, and columns their alignment.
 * Undefined if a cell cannot be written.
 */
export function writeTable(spelling: Spelling | undefined, content: Rich[][], target: Target): string | undefined {
  const old = spelling ? cellsOf(spelling) : [];
  const { rule, rows } = tableOf(spelling?.text ?? "| a |\n| --- |");
  const columnsIn = (cells: Rich[][]): Rich[][] => (cells[0] ?? []).map((_, at) => cells.map((row) => row[at] ?? []));
  const columns = origins(columnsIn(old), columnsIn(content), true);
  const kept = columns.flatMap((from, to) => (from < 0 ? [] : [[from, to] as const]));
  const side = (cells: Rich[][], at: 0 | 1): Rich[][] => cells.map((row) => kept.map((pair) => row[pair[at]] ?? []));
  const sources = origins(side(old, 0), side(content, 1), false).map((from) => rows[from]);

  const cell: Target = { ...target, cell: true, oneLine: true, fits: undefined };
  const texts = content.map((row, at) =>
    columns.map((from, to) => writeInline(sources[at]?.cells[from]?.trim() ?? "", row[to] ?? [], cell)),
  );
  if (columns.length === 0 || texts.some((row) => row.includes(undefined))) return undefined;

  const measure = spelling && measureOf(rule, rows);
  const pad = rows.every(({ cells }) => !cells.some((one) => /^ | $/.test(one))) ? "" : " ";
  const [oldColumns = [], newColumns = []] = columns.includes(-1)
    ? [old, content].map((cells) => columnsIn(cells).map(canonical))
    : [];
  const ruleCells = columns.map((from, to) => {
    // A copy of a column is aligned like it.
    const model = from < 0 ? oldColumns.indexOf(newColumns[to] ?? "") : from;
    const longest = measure ? texts.reduce((most, row) => Math.max(most, measure(row[to] ?? "")), 3) : 3;
    const padded = rule.cells.some((one) => /^ | $/.test(one));
    return (
      rule.cells[model] ?? (padded ? ` ${"-".repeat(longest)} ` : "-".repeat(longest + (measure ? 2 * pad.length : 0)))
    );
  });
  const lines = texts.map((row, at) => {
    const line = sources[at];
    const cells = columns.map((from, to): string => {
      const [had, text = "", mark = ""] = [line?.cells[from], row[to], ruleCells[to]];
      // Without outer bars the first and last cells lack a space, so one that changes places is padded anew.
      const [first, last] = [
        !line?.before && (from === 0) !== (to === 0),
        !line?.after && (from === rule.cells.length - 1) !== (to === columns.length - 1),
      ];
      if (line && (first || last)) return pad + text + pad;
      if (had?.trim() === text) return had;
      const [left = pad, right = pad] = had?.trim() ? [/^\s*/.exec(had)?.[0], had.slice(had.trimEnd().length)] : [];
      if (!measure || (had !== undefined && measure(had) !== mark.length))
        return text ? left + text + right : pad || " ";
      const spare = Math.max(0, mark.length - measure(left.slice(0, 1) + text + right.slice(0, 1)));
      const toLeft = had?.trim() ? (left.length < 2 ? 0 : right.length < 2 ? 1 : 0.5) : Number(/^\s*-+:/.test(mark));
      const lead = Math.floor(spare * toLeft);
      return " ".repeat(lead) + left.slice(0, 1) + text + right.slice(0, 1) + " ".repeat(spare - lead);
    });
    if (!line) return joined(rows[0] ?? rule, cells, undefined);
    // A short row stays short, and cells past the last column, which Markdown does not show, stay at the end.
    const surplus = line.cells.slice(rule.cells.length);
    while (
      surplus.length === 0 &&
      cells.length > 1 &&
      !cells.at(-1)?.trim() &&
      (columns[cells.length - 1] ?? -1) >= line.cells.length
    )
      cells.pop();
    return joined(line, [...cells, ...surplus], line);
  });
  return lines.toSpliced(1, 0, joined(rule, ruleCells, rule)).join("\n");
}

/** A line in the style of `model`. One with no outer bars gets them where it would otherwise read differently. */
function joined({ before, after }: Line, cells: string[], old: Line | undefined): string {
  const inner = cells.join("|").replace(/\\$/, "\\ ");
  if (old && inner === old.cells.join("|")) return before + inner + after;
  const safe = cells.map((cell) => cell.replace(/\\$/, "\\ ")).join("|");
  const opens = before || (cells.length < 2 || !/^\s*(\p{L}|[*_`[]+\p{L}|:?-[-:])/u.test(safe) ? "|" : "");
  const closes = after || (cells.length < 2 || !cells.at(-1)?.trim() ? "|" : "");
  return opens + (closes ? (opens ? safe : safe.trimStart()) : (opens ? safe : safe.trimStart()).trimEnd()) + closes;
}
