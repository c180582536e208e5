import type { Catalog } from "../catalog.js";
import type { BlockChange, Changes } from "../changes.js";
import { type Block, type Reader, sameContent } from "../model.js";
import { blocksInCells } from "./cell-successors.js";
import { pairLinesByWords } from "./lines.js";
import { wordsOf } from "./moved-words.js";
import { withIds } from "./successors.js";

/** The id of a cell's block that a change adds, and of the equal one that it removes. */
type Remade = [added: string, removed: string];

/**
 * Where a file need not give cells ids, a change may remove a row or column and add an equal one, as restoring a version
 * does. This rewrites it to keep the old cells instead, so that what others have done to them is in nobody's way.
 */
export function withoutRemadeCells(doc: Reader, catalog: Catalog, changes: Changes): Changes {
  if (!catalog.rules.cellsLackIds) return changes;
  const own = new Map(changes.blocks.map((change) => [change.id, change]));
  const isUntouched = (id: string): boolean => {
    const [then, now] = [own.get(id)?.before?.block, doc.get(id)];
    return !!then && !!now && sameContent(then, now);
  };
  const remade = changes.blocks.flatMap(({ id, before, after }) => {
    if (before?.block.type !== "table" || after?.block.type !== "table") return [];
    const pairs = remadeCells(catalog, own, before.block, after.block);
    // With nobody in the way, the change is made exactly, ids included.
    const isExact = isUntouched(id) && pairs.every(([, removed]) => isUntouched(removed));
    return isExact || pairs.some(([added]) => doc.get(added)) ? [] : pairs;
  });
  if (remade.length === 0) return changes;
  const kept = new Set(remade.map(([, removed]) => removed));
  const blocks = withIds(changes, new Map(remade)).blocks.flatMap((change): BlockChange[] => {
    const { id, after } = change;
    const before = kept.has(id) && own.get(id)?.before;
    if (!before) return [change];
    return after ? [{ id, before, after: { block: before.block, place: after.place }, moved: true }] : [];
  });
  return { ...changes, blocks };
}

/** The cells of each row and column of a table that the change replaces whole with an equal one. */
function remadeCells(catalog: Catalog, own: Map<string, BlockChange>, before: Block, after: Block): Remade[] {
  const [old, next] = [blocksInCells(before), blocksInCells(after)];
  const removed = (id: string): Block | undefined => (own.get(id)?.after ? undefined : own.get(id)?.before?.block);
  const added = (id: string): Block | undefined => (own.get(id)?.before ? undefined : own.get(id)?.after?.block);
  if (!old.flat(2).some(removed) || !next.flat(2).some(added)) return [];

  // A block that both versions have is known by its id, and any other by its words.
  const words = (grid: string[][][], blockOf: typeof added): string[][][] =>
    grid.map((row) => row.map((cell) => cell.flatMap((id) => (blockOf(id) ? wordsOf(catalog, blockOf(id)) : [id]))));
  const [rows, columns] = pairLinesByWords(words(old, removed), words(next, added));
  const parents = new Set(
    [...own.values()].flatMap(({ before, after }) => [before?.block.parent, after?.block.parent]),
  );
  const isRemade = ([id, oldId]: Remade): boolean => {
    const [is, was] = [added(id), removed(oldId)];
    return !!is && !!was && sameContent(is, was) && !parents.has(id) && !parents.has(oldId);
  };
  // Undefined for a cell that the change takes away, and null for one that it does not make anew.
  const cells = old.map((row, y) =>
    row.map((was, x): Remade[] | null | undefined => {
      const is = next[rows[y] as number]?.[columns[x] as number];
      const pairs = is?.map((id, at): Remade => [id, was[at] ?? ""]);
      return pairs && (pairs.length === was.length && pairs.every(isRemade) ? pairs : null);
    }),
  );
  const wholeColumns = Array.from(columns, (_, x) => cells.every((row) => row[x] !== null));
  return cells.flatMap((row) =>
    (row.includes(null) ? row.filter((_, x) => wholeColumns[x]) : row).flatMap((cell) => cell ?? []),
  );
}
