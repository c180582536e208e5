import { type Cell, columnsOf, covers, type Merge, mergesOf, rowsOf, withSpans } from "../../src/document/grid.js";
import { equal, type Json, type JsonObject } from "../../src/document/json.js";
import { newId } from "../../src/document/model.js";
import { acceptRich } from "../../src/document/rich/accept.js";
import type { RichInput } from "../../src/document/rich/schema.js";
import type { Draft } from "../../src/plan/draft.js";
import { copyBlock } from "../../src/plan/duplicate.js";
import { insertNode } from "../../src/plan/insert.js";
import { blockOf, cannot, invalid } from "../actions.js";

/** 0 runs down the rows, 1 along the columns. */
export type Axis = 0 | 1;

export const MAX_CELLS = 50_000;

/** A table as a full rectangle, in either dialect. Change it, then `save` it. An Editor.js cell's text is in `rich`. */
export class Sheet {
  readonly draft: Draft;
  readonly id: string;
  readonly holdsText: boolean;
  cells: Cell[][];
  merges: Merge[];
  widths: number[] | undefined;
  /** The blocks that were made. */
  readonly made: string[] = [];
  readonly #held: string[];

  constructor(draft: Draft, id: string) {
    const table = blockOf(draft, id, "table");
    const { content, colWidths } = table.data;
    [this.draft, this.id, this.holdsText] = [draft, id, draft.catalog.rulesOf(table).cells === "text"];
    if (this.holdsText && !(content as Json[]).every(Array.isArray))
      throw cannot("malformed", `Table "${id}" has a row that is not a list of cells.`, "/id");
    const rows = this.holdsText ? (content as Json[][]).map((row) => row.map((rich) => ({ rich }))) : rowsOf(content);
    const columns = columnsOf(rows);
    const width = columns.reduce((most, row) => Math.max(most, ...row.map((col) => col + 1)), 0);
    const unlisted = new Set(draft.children(id));
    const columnIds: Json[] = [];
    const placed = rows.map(
      (row, at) => new Map<number, JsonObject>(row.map((cell, index) => [columns[at]?.[index] ?? index, cell])),
    );
    for (const row of placed) for (const [col, cell] of row) if (cell.id) columnIds[col] ??= cell.id;
    this.cells = placed.map((row) =>
      Array.from({ length: width }, (_, col): Cell => {
        const cell = row.get(col) ?? { id: columnIds[col], rowId: [...row.values()][0]?.rowId };
        return {
          ...cell,
          blocks: (Array.isArray(cell.blocks) ? (cell.blocks as string[]) : []).filter((block) =>
            unlisted.delete(block),
          ),
        };
      }),
    );
    // A block whose cell someone removed at the same moment would otherwise show nowhere.
    this.cells
      .at(-1)
      ?.at(-1)
      ?.blocks.push(...unlisted);
    this.merges = mergesOf(this.cells);
    this.widths = Array.isArray(colWidths) && colWidths.length === width ? [...(colWidths as number[])] : undefined;
    this.#held = [...draft.children(id)];
  }

  size(axis: Axis): number {
    return axis === 0 ? this.cells.length : (this.cells[0]?.length ?? 0);
  }

  /** The rows or the columns. */
  lines(axis: Axis): Cell[][] {
    return axis === 0 ? [...this.cells] : transposed(this.cells);
  }

  setLines(axis: Axis, lines: Cell[][]): void {
    this.cells = axis === 0 ? lines : transposed(lines);
  }

  /** A new row or column, its cells given their ids. `content` gives each cell what it holds. */
  newLine(axis: Axis, content: (index: number) => Cell): Cell[] {
    const [own, across] = axis === 0 ? ["rowId", "id"] : ["id", "rowId"];
    const lineId = newId();
    const model = axis === 0 ? (this.cells[0] ?? []) : this.cells.map((row) => row[0]);
    return model.map((cell, index) => ({ ...content(index), [own]: lineId, [across]: cell?.[across] }));
  }

  checkRoom(axis: Axis, count: number): void {
    if ((this.size(axis) + count) * this.size(axis === 0 ? 1 : 0) <= MAX_CELLS) return;
    throw invalid("The table would pass the limit of 50,000 cells.");
  }

  /** What a cell holds when it says `text`. */
  fresh(text: RichInput = "", path = "/cells"): Cell {
    const { draft } = this;
    if (this.holdsText)
      return {
        blocks: [],
        rich: acceptRich(text, { rules: draft.catalog.rulesOf(draft.block(this.id)), warn: draft.warn, path }),
      };
    return {
      blocks: [
        this.#note(insertNode(draft, { type: "paragraph", data: { text: text as Json } }, this.#end(), { path })),
      ],
    };
  }

  copy(cell: Cell): Cell {
    return {
      ...cell,
      blocks: cell.blocks.map((id) => this.#note(copyBlock(this.draft, this.draft.block(id), this.#end()))),
    };
  }

  isCovered(row: number, col: number): boolean {
    return this.merges.some((merge) => covers(merge, row, col) && (merge.start[0] !== row || merge.start[1] !== col));
  }

  save(): { childIds: string[] } {
    const { draft, id } = this;
    this.merges = this.merges.filter(({ size }) => size[0] * size[1] > 1);
    const content = this.cells.map((line, row) =>
      line.map((cell, col): Json => {
        if (this.holdsText) return cell.rich ?? [];
        const merge = this.isCovered(row, col) && this.merges.find((candidate) => covers(candidate, row, col));
        // Only the first cell of a merge shows, so it holds what the others had.
        if (merge)
          this.cells[merge.start[0]]?.[merge.start[1]]?.blocks.push(
            ...cell.blocks.splice(0).filter((block) => !this.#isBlank(block)),
          );
        return withSpans(cell, this.merges, row, col);
      }),
    );
    const listed = this.cells.flat().flatMap((cell) => cell.blocks);
    const kept = new Set(listed);
    for (const block of [...this.#held, ...this.made].reverse()) if (!kept.has(block)) draft.remove(block);
    // The cells decide what is shown, so the children keep whatever order they have until a cell changes.
    if (!equal(content, draft.block(id).data.content))
      for (const [at, block] of listed.entries()) draft.move(block, id, listed[at - 1] ?? null);
    draft.update(id, { data: { ...draft.block(id).data, content, ...(this.widths && { colWidths: this.widths }) } });
    return { childIds: this.made.filter((block) => kept.has(block)) };
  }

  #isBlank(id: string): boolean {
    const { type, data } = this.draft.block(id);
    return type === "paragraph" && (data.text as Json[]).length === 0 && this.draft.children(id).length === 0;
  }

  #end(): { parent: string; after: string | null } {
    return { parent: this.id, after: this.draft.children(this.id).at(-1) ?? null };
  }

  #note(id: string): string {
    this.made.push(id);
    return id;
  }
}

function transposed(lines: Cell[][]): Cell[][] {
  return (lines[0] ?? []).map((_, at) => lines.map((line) => line[at] as Cell));
}
