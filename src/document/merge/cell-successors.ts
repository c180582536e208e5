import type { Catalog } from "../catalog.js";
import type { BlockChange, BlockState, Changes } from "../changes.js";
import { rowsOf } from "../grid.js";
import { equal } from "../json.js";
import type { Block, Reader } from "../model.js";
import { pairLinesByWords } from "./lines.js";
import { wordsOf } from "./moved-words.js";
import type { Evidence } from "./texts.js";

/** The ids of the blocks in each cell of a table, by row and column. */
export function blocksInCells(table: Block | null | undefined): string[][][] {
  const idsIn = ({ blocks }: { blocks?: unknown }): string[] => (Array.isArray(blocks) ? blocks.map(String) : []);
  return rowsOf(table?.data.content).map((row) => row.map(idsIn));
}

/** The blocks of a cell as a change knew it, and those of the cell that is in its place now. */
type CellPair = [was: string[], is: string[]];

/**
 * Where a file need not give cells ids, a row, a column or a table that goes and comes back has other ones. This maps the
 * ids that a change has for such blocks to today's.
 */
export function cellSuccessors(
  doc: Reader,
  catalog: Catalog,
  changes: Changes,
  earlier: Evidence["earlier"],
): Map<string, string> {
  return catalog.rules.cellsLackIds ? new CellSuccessors(doc, catalog, changes, earlier).found : new Map();
}

class CellSuccessors {
  readonly found = new Map<string, string>();
  readonly #doc: Reader;
  readonly #catalog: Catalog;
  readonly #own: Map<string, BlockChange>;
  readonly #earlier: Evidence["earlier"];
  /** The tables that have come since the change, and are not yet known to be old ones. */
  #newTables: Set<Block> | undefined;

  constructor(doc: Reader, catalog: Catalog, { blocks }: Changes, earlier: Evidence["earlier"]) {
    [this.#doc, this.#catalog, this.#earlier] = [doc, catalog, earlier];
    this.#own = new Map(blocks.map((change) => [change.id, change]));
    const holders = blocks.flatMap(({ id, before, after }) => {
      const { type, parent } = ((before ?? after) as BlockState).block;
      return [...(type === "table" ? [id] : []), ...(before && parent && !doc.get(id) ? [parent] : [])];
    });
    for (const id of new Set(holders)) {
      const states = doc.get(id) && doc.get(id)?.type !== "table" ? [] : this.#statesOf(id);
      if (states[0]?.type !== "table") continue;
      const table = doc.get(id) ?? this.#tableInPlaceOf(states[0]);
      if (!table) continue;
      if (table.id !== id) this.found.set(id, table.id);
      if (this.#isAdded(id) && this.#pairByPlace(blocksInCells(states[0]), blocksInCells(table))) continue;
      const known = new Set(states.flatMap((state) => blocksInCells(state).flat(2)));
      for (const state of states) this.#pairCells(blocksInCells(state), blocksInCells(table), known);
    }
  }

  /** A block before and after the change, as far as that is known. */
  #statesOf(id: string): Block[] {
    const own = this.#own.get(id);
    const states = own ? [own.before?.block, own.after?.block] : [this.#earlier()?.get(id)];
    return states.flatMap((state) => state ?? []);
  }

  #wordsThen(id: string): string[] {
    return wordsOf(this.#catalog, this.#statesOf(id)[0]);
  }

  #wordsNow(ids: string[]): string[] {
    return ids.flatMap((id) => wordsOf(this.#catalog, this.#doc.get(id)));
  }

  #isAdded(id: string): boolean {
    return this.#own.get(id)?.before === null;
  }

  /** A new table with most of the words of a missing one. For one that the change adds, with its words and its place. */
  #tableInPlaceOf(old: Block): Block | undefined {
    const was = blocksInCells(old)
      .flat(2)
      .flatMap((id) => this.#wordsThen(id));
    const place = this.#own.get(old.id)?.after?.place;
    const isIt = (table: Block): boolean => {
      const is = this.#wordsNow(blocksInCells(table).flat(2));
      if (this.#isAdded(old.id)) {
        const siblings = this.#doc.children(old.parent);
        const at = siblings.indexOf(table.id);
        const isThere = (siblings[at - 1] ?? null) === place?.prev || (siblings[at + 1] ?? null) === place?.next;
        return at >= 0 && isThere && equal(was, is);
      }
      const kept = new Set(is);
      return 4 * was.filter((word) => kept.has(word)).length >= 3 * was.length && 2 * was.length > is.length;
    };
    if (was.length === 0) return undefined;
    this.#newTables ??= new Set(
      [...(this.#earlier() ?? [])]
        .flatMap(([id, then]) => (then === null ? (this.#doc.get(id) ?? []) : []))
        .filter(({ type }) => type === "table"),
    );
    const found = [...this.#newTables].find(isIt);
    if (found) this.#newTables.delete(found);
    return found;
  }

  /**
   * Pairs the cells of two tables that say the same in every cell, and returns whether they do. Ids count for nothing
   * then, since a file that states none may have given them to other cells.
   */
  #pairByPlace(then: string[][][], now: string[][][]): boolean {
    const was = then.map((row) => row.map((cell) => cell.map((id) => this.#wordsThen(id))));
    const is = now.map((row) => row.map((cell) => cell.map((id) => this.#wordsNow([id]))));
    if (!equal(was, is) || !then.flat(2).every((id) => this.#isAdded(id))) return false;
    const heirs = now.flat(2);
    for (const [at, id] of then.flat(2).entries()) if (heirs[at] !== id) this.found.set(id, heirs[at] as string);
    return true;
  }

  /** `known` are the ids that the change has for the table's blocks. It gains those that are found. */
  #pairCells(then: string[][][], now: string[][][], known: Set<string>): void {
    const old = then.map((row) => row.map((cell) => cell.map((id) => this.found.get(id) ?? id)));
    const isMissing = (id: string): boolean => !this.#doc.get(id);
    const isNew = (id: string): boolean => !known.has(id) && !this.#own.has(id);
    if (!old.flat(2).some(isMissing) || !now.flat(2).some(isNew)) return;

    // A block that both versions have is known by its id, and any other by its words.
    const words = (grid: string[][][], of: (id: string) => string[]): string[][][] =>
      grid.map((row) => row.map((cell) => cell.flatMap(of)));
    const [rows, columns] = pairLinesByWords(
      words(old, (id) => (isMissing(id) ? this.#wordsThen(id) : [id])),
      words(now, (id) => (isNew(id) ? this.#wordsNow([id]) : [id])),
    );
    const pairs = old.map((row, y) =>
      row.map((was, x): CellPair | undefined => {
        const is = now[rows[y] as number]?.[columns[x] as number];
        return is && [was, is];
      }),
    );
    const sameColumns = Array.from(columns, (_, x) => this.#isSameLine(pairs.map((row) => row[x])));
    for (const row of pairs.filter((line) => this.#isSameLine(line))) {
      for (const [was, is] of row.flatMap((pair, x) => (pair && sameColumns[x] ? [pair] : []))) {
        const [gone, come] = [was.filter(isMissing), is.filter(isNew)];
        for (const [rank, id] of gone.length === come.length ? gone.entries() : []) {
          const heir = come[rank] as string;
          if (this.#isAdded(id) && !equal(this.#wordsThen(id), this.#wordsNow([heir]))) continue;
          this.found.set(id, heir);
          known.add(heir);
        }
      }
    }
  }

  /**
   * Whether two rows or columns are surely one. Those of a table are often alike, so without a block in common the first
   * cell that had words must have kept one, and so must half of them all. One that the change adds must say the same.
   */
  #isSameLine(line: (CellPair | undefined)[]): boolean {
    const cells = line.flatMap((pair) => (pair ? [pair] : []));
    if (cells.some(([was, is]) => was.some((id) => is.includes(id)))) return true;
    const ids = cells.flatMap(([was]) => was);
    if (ids.some((id) => this.#statesOf(id).length === 0)) return false;
    if (ids.every((id) => this.#isAdded(id))) {
      const isBlank = this.#wordsNow(cells.flatMap(([, is]) => is)).length === 0;
      // Two people may each want an empty row.
      if (isBlank && !this.#isAdded(this.#statesOf(ids[0] ?? "")[0]?.parent ?? "")) return false;
      return cells.every(([was, is]) =>
        equal(
          was.flatMap((id) => this.#wordsThen(id)),
          this.#wordsNow(is),
        ),
      );
    }
    const kept = cells.flatMap(([was, is]) => {
      const had = was.flatMap((id) => this.#statesOf(id)).flatMap((block) => wordsOf(this.#catalog, block));
      const has = this.#wordsNow(is);
      const isFilled = has.length > 0 || was.some((id) => this.#wordsThen(id).length > 0);
      return isFilled ? [has.some((word) => had.includes(word))] : [];
    });
    return kept[0] !== false && 2 * kept.filter(Boolean).length >= kept.length;
  }
}
