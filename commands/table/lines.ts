import * as z from "zod";
import type { Merge } from "../../src/document/grid.js";
import { type RichInput, richInput } from "../../src/document/rich/schema.js";
import { type Command, defineCommand } from "../../src/plan/command.js";
import { blockId } from "../../src/read/refs.js";
import { cannot, checkIndex, checkRun, index, invalid } from "../actions.js";
import { type Axis, Sheet } from "./sheet.js";

export const cellTexts = z.array(z.array(richInput));

const run = { id: blockId, at: index, count: z.number().int().min(1).optional() };

const endOf = (merge: Merge, axis: Axis): number => merge.start[axis] + merge.size[axis];

/** Whether a merge lies across the gap before line `at`. */
const straddles = (merge: Merge, axis: Axis, at: number): boolean => merge.start[axis] < at && at < endOf(merge, axis);

function makeRoom(sheet: Sheet, axis: Axis, at: number, count: number): void {
  for (const merge of sheet.merges) {
    if (straddles(merge, axis, at)) merge.size[axis] += count;
    else if (merge.start[axis] >= at) merge.start[axis] += count;
  }
}

function refuseSplit(sheet: Sheet, axis: Axis, ...gaps: number[]): void {
  if (!sheet.merges.some((merge) => gaps.some((gap) => straddles(merge, axis, gap)))) return;
  throw cannot("merged", "That would cut through merged cells. Split them first with table.splitCell.");
}

/** `cells` as one list for each new line. They come as rows; new columns may also come one list each. */
function textsByLine(cells: RichInput[][], axis: Axis, count: number, length: number): (RichInput | undefined)[][] {
  const fits = (outer: number, inner: number): boolean =>
    cells.length <= outer && cells.every((line) => line.length <= inner);
  if (axis === 1 && fits(length, count))
    return Array.from({ length: count }, (_, line) => cells.map((row) => row[line]));
  if (fits(count, length)) return cells;
  const [rows, columns] = axis === 0 ? [count, length] : [length, count];
  throw invalid(`cells must be at most ${rows} rows of ${columns} texts.`, "/cells");
}

/** The four actions on rows, or the same four on columns. */
export function lineCommands(axis: Axis): Command[] {
  const [One, many] = axis === 0 ? ["Row", "rows"] : ["Column", "columns"];
  const widthsOf = (sheet: Sheet): number[] => (axis === 1 && sheet.widths) || [];

  const insert = defineCommand({
    name: `table.insert${One}s`,
    summary: `Insert ${many} before index at, by default at the end.`,
    guidance: "cells gives their text row by row. Inside merged cells, the merge grows.",
    args: z.object({ ...run, at: index.optional(), cells: cellTexts.optional() }),
    result: "{childIds}",
    example: { id: "beds", at: 1, cells: axis === 0 ? [["Leeks", "North"]] : [["Sown"], ["March"]] },
    run(draft, { id, at: given, cells = [], count = axis === 0 ? Math.max(1, cells.length) : 1 }) {
      const sheet = new Sheet(draft, id);
      const at = given ?? sheet.size(axis);
      checkIndex(at, sheet.size(axis), "/at");
      if (sheet.size(0) === 0 && axis === 1) throw cannot("empty", "The table has no rows. Insert one first.");
      sheet.checkRoom(axis, count);
      const bare = sheet.size(0) === 0;
      if (bare) sheet.cells = [Array.from({ length: Math.max(1, cells[0]?.length ?? 1) }, () => ({ blocks: [] }))];
      const texts = textsByLine(cells, axis, count, sheet.size(axis === 0 ? 1 : 0));
      const lines = Array.from({ length: count }, (_, line) =>
        sheet.newLine(axis, (across) => sheet.fresh(texts[line]?.[across])),
      );
      sheet.setLines(axis, bare ? lines : sheet.lines(axis).toSpliced(at, 0, ...lines));
      const widths = widthsOf(sheet);
      widths.splice(at, 0, ...lines.map(() => widths[Math.max(0, at - 1)] ?? 0));
      makeRoom(sheet, axis, at, count);
      return sheet.save();
    },
  });

  const remove = defineCommand({
    name: `table.delete${One}s`,
    summary: `Delete ${many}, with what they hold.`,
    guidance: "Merged cells shrink, and keep their content while any of them is left.",
    args: z.object(run),
    example: { id: "beds", at: 1 },
    run(draft, { id, at, count = 1 }) {
      const sheet = new Sheet(draft, id);
      checkRun(at, count, sheet.size(axis));
      if (count === sheet.size(axis))
        throw cannot("last", `A table keeps at least one of its ${many}. Use block.delete on the table.`);
      const lines = sheet.lines(axis);
      for (const merge of sheet.merges) {
        const [start, end, across] = [merge.start[axis], endOf(merge, axis), merge.start[axis === 0 ? 1 : 0]];
        const [lead, heir] = [lines[start]?.[across], lines[at + count]?.[across]];
        if (lead && heir && start >= at && start < at + count && end > at + count) heir.blocks = lead.blocks;
        merge.size[axis] -= Math.max(0, Math.min(end, at + count) - Math.max(start, at));
        merge.start[axis] -= Math.max(0, Math.min(start, at + count) - at);
      }
      sheet.setLines(axis, lines.toSpliced(at, count));
      widthsOf(sheet).splice(at, count);
      sheet.save();
      return {};
    },
  });

  const duplicate = defineCommand({
    name: `table.duplicate${One}s`,
    summary: `Copy ${many} to just after them.`,
    args: z.object(run),
    result: "{childIds}",
    example: { id: "beds", at: 0, count: axis === 0 ? 1 : 2 },
    run(draft, { id, at, count = 1 }) {
      const sheet = new Sheet(draft, id);
      checkRun(at, count, sheet.size(axis));
      sheet.checkRoom(axis, count);
      refuseSplit(sheet, axis, at, at + count);
      const lines = sheet.lines(axis);
      const copies = lines
        .slice(at, at + count)
        .map((line) => sheet.newLine(axis, (across) => sheet.copy(line[across] ?? { blocks: [] })));
      const inside = structuredClone(sheet.merges.filter(({ start }) => start[axis] >= at && start[axis] < at + count));
      makeRoom(sheet, axis, at + count, count);
      for (const merge of inside) merge.start[axis] += count;
      sheet.merges.push(...inside);
      sheet.setLines(axis, lines.toSpliced(at + count, 0, ...copies));
      widthsOf(sheet).splice(at + count, 0, ...widthsOf(sheet).slice(at, at + count));
      return sheet.save();
    },
  });

  const move = defineCommand({
    name: `table.move${One}`,
    summary: `Move one of the ${many}, so that it has the index to.`,
    args: z.object({ id: blockId, from: index, to: index }),
    example: axis === 0 ? { id: "beds", from: 2, to: 0 } : { id: "pair", from: 1, to: 0 },
    run(draft, { id, from, to }) {
      const sheet = new Sheet(draft, id);
      checkIndex(from, sheet.size(axis) - 1, "/from");
      checkIndex(to, sheet.size(axis) - 1, "/to");
      if (from !== to) refuseSplit(sheet, axis, from, from + 1, to > from ? to + 1 : to);
      const order = [...sheet.lines(axis).keys()].toSpliced(from, 1).toSpliced(to, 0, from);
      const [lines, widths] = [sheet.lines(axis), widthsOf(sheet)];
      sheet.setLines(
        axis,
        order.map((old) => lines[old] ?? []),
      );
      widths.splice(to, 0, ...widths.splice(from, 1));
      for (const merge of sheet.merges) merge.start[axis] = order.indexOf(merge.start[axis]);
      sheet.save();
      return {};
    },
  });
  return [insert, remove, duplicate, move];
}
