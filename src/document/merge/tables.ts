import { columnsOf, rowsOf } from "../grid.js";
import { canonical, equal, getAt, isObject, type Json } from "../json.js";
import { isRich, plainText } from "../rich/text.js";
import { keysOfList } from "./align.js";
import { isAlike } from "./alike.js";
import { type Axis, type Cell, cellAt, type Grid, lineOf, other, pairLines } from "./lines.js";
import { wordsIn } from "./lists.js";
import { type Member, mergeOrder, SIDES, type Side } from "./order.js";
import type { Pairing } from "./pair.js";
import type { Build, Values } from "./values.js";

const CONTENT = ["data", "content"];

/**
 * Three-way merge of a table by matching rows and columns, so that a cell stays under its heading whatever else has
 * moved. Returns builders for the data keys `content` and, where it can be merged, `colWidths`.
 */
export function mergeTable(values: Values): Map<string, Build> {
  const grids = { from: gridOf(values, "from"), to: gridOf(values, "to"), now: gridOf(values, "now") };
  const ours = pairLines(grids.from, grids.to);
  // If others have made the very same change, both sides must be read in the same way.
  const isMade = equal(values.at("to", CONTENT), values.at("now", CONTENT));
  const theirs = isMade
    ? (ours.map(({ map }) => ({ map, doubtful: new Set() })) as typeof ours)
    : pairLines(grids.from, grids.now, true);
  const note = values.note({ from: CONTENT, to: CONTENT, now: values.states.now && CONTENT });
  const holdsBlocks = values.catalog.of(values.states.from.block)?.rich === undefined;
  const shared = (axis: Axis, side: Side): number[] =>
    [...ours[axis].map.keys()]
      .filter((from) => ours[axis].map[from] !== -1 && theirs[axis].map[from] !== -1)
      .map((from) => (side === "from" ? from : ((side === "to" ? ours : theirs)[axis].map[from] as number)));

  const arrange = (axis: Axis): { members: Member[]; result: Member[] } => {
    const across = other(axis);
    const line = (side: Side, index: number): (Cell | undefined)[] => lineOf(grids[side], axis, index);
    const common = { from: shared(across, "from"), to: shared(across, "to"), now: shared(across, "now") };
    const flat = (side: Side): number[] => new Array(grids[side].size[axis]).fill(-1);
    const origins = new Map([...theirs[across].map].map((now, from) => [now, from]));
    const { members, children } = mergeOrder({
      parents: { from: flat("from"), to: flat("to"), now: flat("now") },
      inTo: ours[axis].map,
      inNow: theirs[axis].map,
      doubtful: theirs[axis].doubtful,
      key: (side, index) =>
        grids[side].ids[axis]?.[index] ??
        canonical(common[side].map((at) => cellAt(grids[side], axis, index, at)?.says)),
      isEmpty: ({ to = 0 }) => !grids.to.ids[axis] && common.to.every((at) => !cellAt(grids.to, axis, to, at)?.says),
      // A Blok cell only lists block ids. Edits to those blocks are checked when the blocks themselves are merged.
      isUntouched: ({ from = 0, now = 0 }) =>
        line("now", now).every((cell, at) => {
          const old = cellAt(grids.from, axis, from, origins.get(at) ?? -1);
          return holdsBlocks || isAlike(cell?.value, old?.value);
        }),
      describe: (member) => {
        const side = member.from === undefined ? "to" : "from";
        const cells = line(side, member[side] ?? 0).map((cell) => cell?.says ?? "");
        return holdsBlocks ? `${axis === 0 ? "row" : "column"} ${member[side]}` : cells.join(" | ");
      },
      note,
    });
    return { members, result: children.get(null) ?? [] };
  };
  const [rows, columns] = [arrange(0), arrange(1)];

  const cellsOf = (row: Member, column: Member): (Cell | undefined)[] =>
    SIDES.map((side) => grids[side].cells[row[side] ?? -1]?.[column[side] ?? -1]);
  const isLost = ({ from, now }: Member): boolean => from !== undefined && now === undefined;
  // If others removed a row or column and also added one, the new one may be the old one rewritten.
  const mayLiveOn = (member: Member, { members }: typeof rows, pairing: Pairing): boolean =>
    isLost(member) &&
    (pairing.doubtful.has(member.from ?? -1) || members.some(({ from, to }) => from === undefined && to === undefined));
  // In a table that is already as wanted, words found in another cell are where the change itself puts them.
  const settled = new Set(isMade ? grids.to.cells.flat().flatMap((cell) => cell?.words ?? []) : []);
  const builds = new Map<Member, Map<Member, Build>>();
  for (const row of rows.members) {
    const line = builds.set(row, new Map()).get(row) as Map<Member, Build>;
    for (const column of columns.members) {
      const [from, to, now] = cellsOf(row, column);
      if (now) line.set(column, (current) => getAt(current, now.path));
      else if (to) line.set(column, () => to.value);
      if (equal(from?.value, to?.value)) continue;
      if (from?.words.length && from.words.every((word) => settled.has(word))) {
        note("done", from.says);
        continue;
      }
      const lost = isLost(row) || isLost(column);
      const doubted = theirs[0].doubtful.has(row.from ?? -1) || theirs[1].doubtful.has(column.from ?? -1);
      if (lost && doubted) note("conflict", (from ?? to)?.says ?? "", "had the same row or column rewritten");
      else if (from && to) {
        const build = values.merge({ from: from.path, to: to.path, now: now?.path });
        if (now) line.set(column, build);
      } else if (from) {
        if (!now && !holdsBlocks && from.says) values.removeLost(from.path, from.says);
      } else if (to?.says && !holdsBlocks && (lost || (now && now.says !== to.says))) {
        const unsure = mayLiveOn(row, rows, theirs[0]) || mayLiveOn(column, columns, theirs[1]);
        note(unsure ? "conflict" : "overtaken", to.says, "has lost the row or column of a new cell");
      }
    }
  }
  for (const [axis, { members }] of [rows, columns].entries())
    for (const member of holdsBlocks ? members : [])
      if (isLost(member) && member.to === undefined) note("removed", `${axis === 0 ? "row" : "column"} ${member.from}`);

  /** The empty cell for where one side's new row crosses the other side's new column. */
  const blank = (row: Member, column: Member): Json => {
    if (!holdsBlocks) return [];
    const idOf = (axis: Axis, member: Member): string | undefined =>
      grids.now.ids[axis]?.[member.now ?? -1] ?? grids.to.ids[axis]?.[member.to ?? -1];
    return { blocks: [], id: idOf(1, column), rowId: idOf(0, row) };
  };
  const content: Build = (current) =>
    rows.result.map((row) =>
      columns.result.map((column) => builds.get(row)?.get(column)?.(current) ?? blank(row, column)),
    );
  const widths = mergeWidths(values, grids, columns.result);
  return new Map([["content", content], ...(widths ? [["colWidths", (): Json => widths] as const] : [])]);
}

/** Merges `colWidths` so that each width follows its column. Undefined unless every side has one width per column. */
function mergeWidths(values: Values, grids: Record<Side, Grid>, columns: Member[]): Json[] | undefined {
  const [from, to, now] = SIDES.map((side) => {
    const widths = values.at(side, ["data", "colWidths"]);
    return Array.isArray(widths) && widths.length === grids[side].size[1] ? widths : undefined;
  });
  if (!from || !to || !now) return undefined;
  return columns.map((column) => {
    const [old, wanted, current] = [from[column.from ?? -1], to[column.to ?? -1], now[column.now ?? -1]];
    if (old !== wanted && ![old, wanted].includes(current) && old !== undefined && wanted !== undefined)
      values.note({ from: ["data", "colWidths"], to: [], now: ["data", "colWidths"] })(
        "overtaken",
        String(old),
        "had the same value changed",
      );
    return (current === undefined || current === old ? (wanted ?? current) : current) ?? 0;
  });
}

function gridOf(values: Values, side: Side): Grid {
  const content = values.at(side, CONTENT);
  const rows = (Array.isArray(content) ? content : []).map((row) => (Array.isArray(row) ? row : []));
  const places = columnsOf(rowsOf(rows));
  const columnIds: Json[] = [];
  const cells = rows.map((row, rowIndex) => {
    const line: Cell[] = [];
    for (const [index, value] of row.entries()) {
      const column = places[rowIndex]?.[index] ?? index;
      const blocks = isObject(value) && Array.isArray(value.blocks) ? value.blocks.map(String) : undefined;
      const says = blocks?.join(" ") ?? (isRich(value) ? plainText(value) : "");
      line[column] = { path: [...CONTENT, rowIndex, index], value, says, words: blocks ?? wordsIn(value) };
      columnIds[column] ??= { id: isObject(value) ? value.id : undefined };
    }
    return line;
  });
  // Cell ids identify columns only if all the cells of a column have the same one.
  const named = cells.every((line) =>
    line.every(({ value }, column) => getAt(value, ["id"]) === getAt(columnIds[column], ["id"])),
  );
  return {
    cells,
    size: [rows.length, columnIds.length],
    ids: [keysOfList(rows), named ? keysOfList(columnIds) : undefined],
  };
}
