import type { Catalog } from "../catalog.js";
import type { BlockChange, BlockState, Changes } from "../changes.js";
import { rowsOf } from "../grid.js";
import { canonical, type JsonObject } from "../json.js";
import { type Block, parentOf, type Reader } from "../model.js";
import { blocksInCells } from "./cell-successors.js";
import { wordsOf } from "./moved-words.js";
import { type Look, pairUp } from "./pair.js";

/**
 * Maps the id of each block removed since `earlier` to a new block of the same type with the same or mostly the same
 * content. A block's id changes when it is cut and pasted, or edited in a file that stores no ids.
 */
export function successors(
  doc: Reader,
  catalog: Catalog,
  earlier: ReadonlyMap<string, Block | null | undefined>,
): Map<string, string> {
  // Skip blocks in table cells: cells often hold equal values, so equal content proves nothing.
  const counts = (block: Block | null | undefined): block is Block =>
    !!block && parentOf(doc, block)?.type !== "table" && earlier.get(block.parent ?? "")?.type !== "table";
  const gone = [...earlier.values()].filter(counts).filter(({ id }) => !doc.get(id));
  const come =
    gone.length === 0 ? [] : [...earlier].map(([id, then]) => (then === null ? doc.get(id) : undefined)).filter(counts);
  const look = (block: Block): Look => {
    const words = wordsOf(catalog, block);
    return { keys: [canonical([block.type, block.data])], words: words.map((word) => `${block.type} ${word}`) };
  };
  const [old, now] = come.length === 0 ? [[], []] : [gone.map(look), come.map(look)];
  const { map } = pairUp(old, now, () => false);
  // If an equal block is gone too and has no successor, the new one may be either.
  const unpaired = new Set(old.flatMap(({ keys }, from) => ((map[from] ?? -1) < 0 ? keys : [])));
  const found = new Map<string, string>();
  for (const [from, to] of map.entries()) {
    const [before, after] = [new Set(old[from]?.words), new Set(now[to]?.words)];
    const shared = [...before].filter((word) => after.has(word)).length;
    const same = old[from]?.keys[0] === now[to]?.keys[0] && (before.size > 0 || gone[from]?.type !== "paragraph");
    // A block with a different first word may be a split-off tail or the result of a join, so require more overlap.
    const startsAlike = old[from]?.words[0] === now[to]?.words[0];
    const alike = startsAlike
      ? 2 * shared > before.size && (shared > 1 || 2 * shared >= after.size)
      : 4 * shared >= 3 * before.size && 2 * shared > after.size;
    if (to >= 0 && (same || alike) && !unpaired.has(old[from]?.keys[0] ?? ""))
      found.set(gone[from]?.id ?? "", come[to]?.id ?? "");
  }
  return found;
}

/** A copy of `changes` with block ids replaced according to `ids`, including parents, neighbours and the blocks of cells. */
export function withIds(changes: Changes, ids: Map<string, string>): Changes {
  const renamed = <T extends string | null>(id: T): T => (id === null ? id : ((ids.get(id) ?? id) as T));
  const state = (given: BlockState | null): BlockState | null => {
    if (!given) return null;
    const { block, place } = given;
    const source = ids.has(block.id) ? undefined : block.source;
    const cell = (one: JsonObject): JsonObject =>
      Array.isArray(one.blocks) ? { ...one, blocks: one.blocks.map((id) => renamed(String(id))) } : one;
    const hasRenamedCell =
      block.type === "table" &&
      blocksInCells(block)
        .flat(2)
        .some((id) => ids.has(id));
    const data = hasRenamedCell
      ? { ...block.data, content: rowsOf(block.data.content).map((row) => row.map(cell)) }
      : block.data;
    return {
      ...given,
      block: { ...block, id: renamed(block.id), parent: renamed(block.parent), data, source },
      place: place && { ...place, prev: renamed(place.prev), next: renamed(place.next) },
    };
  };
  const rename = (change: BlockChange): BlockChange => ({
    ...change,
    id: renamed(change.id),
    before: state(change.before),
    after: state(change.after),
  });
  return ids.size === 0 ? changes : { ...changes, blocks: changes.blocks.map(rename) };
}
