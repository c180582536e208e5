import { canonical } from "../../document/json.js";
import { blocksInCells } from "../../document/merge/cell-successors.js";
import { pairLinesByWords } from "../../document/merge/lines.js";
import { pairBlocks } from "../../document/merge/pair-blocks.js";
import { contentWords } from "../../document/merge/text/words.js";
import { toRich } from "../../document/rich/text.js";
import type { Mapping, Site } from "../../prosemirror/mapping.js";
import { attrsOf, childrenOf, type PmNode, setAttrs } from "../../prosemirror/node.js";
import { nameOf } from "../derived-ids.js";
import { type CellNames, cellNamesOf, type NamedCell } from "./cell-names.js";

/** What a block's id follows from. */
export interface Named {
  site: Site;
  /** The id in its nodes. */
  stated: string | undefined;
  /** A hash of its own content. It is set only where it is needed, as where no id is stated. */
  name?: string;
}

function textIn(node: PmNode): string {
  return node.text ?? (node.content ? node.content.map(textIn).join("") : "\n");
}

/** The words that a block is known by. One with no text of its own has its attrs and the first text inside it. */
function contentOf({ text, own }: Site): string {
  if (text) return childrenOf(text).map(textIn).join("");
  let first = own;
  while (childrenOf(first)[0]) first = childrenOf(first)[0] as PmNode;
  return `${canonical(setAttrs(attrsOf(own)))} ${first.text ?? ""}`;
}

export function contentName(named: Named): string {
  named.name ??= nameOf(named.site.type + contentOf(named.site));
  return named.name;
}

/** The blocks of one version of a file, by which another version knows them again. Each is given by its index. */
export class Outline {
  readonly #blocks: readonly Named[];
  readonly #holders: readonly number[];
  readonly #mapping: Mapping;
  readonly #children = new Map<number, number[]>();
  readonly #cellNames = new Map<number, Map<number, CellNames>>();
  #origins: Int32Array | undefined;

  /** `blocks` are in reading order. `holders` has the index of the block that holds each, or -1. */
  constructor(blocks: readonly Named[], holders: readonly number[], mapping: Mapping) {
    [this.#blocks, this.#holders, this.#mapping] = [blocks, holders, mapping];
    for (const [at, holder] of holders.entries())
      (this.#children.get(holder) ?? this.#children.set(holder, []).get(holder))?.push(at);
  }

  /** Completes `origins`, which has for each block the index of the one that it was in `old`, or -1. */
  pairWith(old: Outline, origins: Int32Array): void {
    this.#origins = origins;
    const taken = new Set(origins);
    const pair = (olds: number[], nows: number[]): void => {
      const [left, right] = [olds.filter((at) => !taken.has(at)), nows.filter((at) => origins[at] === -1)];
      // A table shares words with any block whose text was moved into it, and is still not that block.
      for (const tables of [false, true]) {
        const [a, b] = [old.#unnamed(left, tables), this.#unnamed(right, tables)];
        for (const [to, from] of pairBlocks(a, b, ({ prose }) => prose()).entries())
          origins[b[to]?.at as number] = a[from]?.at ?? -1;
      }
      for (const table of nows.filter((at) => this.#isTable(at) && old.#isTable(origins[at] as number))) {
        const origin = origins[table] as number;
        if (this.#inside(table).every((at) => origins[at] !== -1)) continue;
        for (const [was, is] of this.#pairedCells(table, old, origin)) pair(old.#scope(was), this.#scope(is));
      }
    };
    pair(old.#scope(old.#childrenOf(-1)), this.#scope(this.#childrenOf(-1)));
  }

  /** Undefined for a block that is in no table. Ask after `pairWith`, which decides what is `telling`. */
  cellNames(at: number): CellNames | undefined {
    let table = this.#holders[at] ?? -1;
    while (table >= 0 && !this.#isTable(table)) table = this.#holders[table] as number;
    if (table < 0) return undefined;
    if (!this.#cellNames.has(table)) this.#cellNames.set(table, this.#namesIn(table));
    return this.#cellNames.get(table)?.get(at);
  }

  #namesIn(table: number): Map<number, CellNames> {
    const cellOf = (roots: number[]): NamedCell => {
      const blocks = this.#scope(roots);
      return { blocks, text: this.#prose(roots), isNew: blocks.every((at) => this.#origins?.[at] === -1) };
    };
    return cellNamesOf(this.#grid(table).map((row) => row.map(cellOf)));
  }

  /**
   * The blocks of each cell of `origin`, with those of the cell of `table` in the same row and column. An unchanged table
   * counts as one cell.
   */
  #pairedCells(table: number, old: Outline, origin: number): [number[], number[]][] {
    if (old.#tableText(origin) === this.#tableText(table)) return [[old.#childrenOf(origin), this.#childrenOf(table)]];
    const [was, is] = [old.#grid(origin), this.#grid(table)];
    const [rows, columns] = pairLinesByWords(old.#words(was), this.#words(is));
    return was.flatMap((row, y) =>
      row.map((cell, x): [number[], number[]] => [cell, is[rows[y] as number]?.[columns[x] as number] ?? []]),
    );
  }

  #unnamed(blocks: number[], tables: boolean): { at: number; kind: string; text: string; prose(): string }[] {
    return blocks
      .filter((at) => this.#isTable(at) === tables)
      .map((at) => {
        const block = this.#blocks[at] as Named;
        const text = tables ? this.#tableText(at) : contentName(block);
        return { at, kind: block.site.type, text, prose: (): string => this.#proseOf(at) };
      });
  }

  #tableText(table: number): string {
    const names = this.#inside(table).map((at) => contentName(this.#blocks[at] as Named));
    return `${childrenOf((this.#blocks[table] as Named).site.own).length} ${names.join(" ")}`;
  }

  #grid(table: number): number[][][] {
    const ids = (): string[] => this.#childrenOf(table).map(String);
    const block = this.#mapping.read((this.#blocks[table] as Named).site, "", null, ids);
    return blocksInCells(block).map((row) => row.map((cell) => cell.map(Number)));
  }

  #words(grid: number[][][]): string[][][] {
    return grid.map((row) => row.map((cell) => contentWords(toRich(this.#prose(cell)))));
  }

  /** The text of these blocks and of all in them. */
  #prose(blocks: number[]): string {
    return this.#scope(blocks)
      .map((at) => this.#proseOf(at))
      .join("\n");
  }

  #proseOf(at: number): string {
    return this.#isTable(at) ? this.#prose(this.#childrenOf(at)) : contentOf((this.#blocks[at] as Named).site);
  }

  /** These blocks and all in them, but for what is in a table. */
  #scope(blocks: number[], all: number[] = []): number[] {
    for (const at of blocks) {
      all.push(at);
      if (!this.#isTable(at)) this.#scope(this.#childrenOf(at), all);
    }
    return all;
  }

  #inside(holder: number): number[] {
    return this.#childrenOf(holder).flatMap((at) => [at, ...this.#inside(at)]);
  }

  #childrenOf(holder: number): number[] {
    return this.#children.get(holder) ?? [];
  }

  #isTable(at: number): boolean {
    return this.#blocks[at]?.site.type === "table";
  }
}
