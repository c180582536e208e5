import type { Pins } from "../../document/format.js";
import type { Mapping } from "../../prosemirror/mapping.js";
import { derivedIds, freeId, nameOf } from "../derived-ids.js";
import { contentName, type Named, Outline } from "./outline.js";

/** The id that each block has when nothing is remembered of the file: the one that it alone states, or a derived one. */
export function naturalIds(blocks: Named[]): string[] {
  const counts = new Map<string | undefined, number>();
  for (const { stated } of blocks) if (stated) counts.set(stated, (counts.get(stated) ?? 0) + 1);
  const isStated = ({ stated }: Named): boolean => counts.get(stated) === 1;
  const derived = derivedIds(blocks.filter((block) => !isStated(block)).map(contentName));
  let at = 0;
  // A block that was pasted with its id may state what another's content gives.
  return blocks.map((block) =>
    isStated(block)
      ? (block.stated as string)
      : freeId(derived[at++] as string, (id) => counts.has(id) && counts.get(id) === 1),
  );
}

/** Pins are stored with every save, so only so many blocks that have gone are remembered. */
const MAX_GONE = 200;

type Gone = NonNullable<Pins["gone"]>;

/** The last known version of a file. Its blocks are in reading order. */
export interface Earlier {
  blocks: (Named & { id: string; parent: string | null })[];
  mapping: Mapping;
  gone?: Gone;
}

/** The ids of a file's blocks, from its pins or else from an earlier version, and the blocks that have gone since. */
export function idsOf(
  blocks: (Named & { holder: number })[],
  mapping: Mapping,
  natural: string[],
  pins: Pins,
  earlier: Earlier | undefined,
): { ids: string[]; gone: Gone | undefined } {
  const pinned = (id: string): string | undefined =>
    pins.ids && Object.hasOwn(pins.ids, id) ? pins.ids[id] : undefined;
  if (pins.ids || !earlier) return { ids: withFreeIds(natural.map(pinned), natural), gone: pins.gone };

  const { outline: old, indexes } = outlineOf(earlier);
  const now = new Outline(
    blocks,
    blocks.map(({ holder }) => holder),
    mapping,
  );
  const stated = statedIds(blocks, natural, earlier.blocks);
  // A block that states a new id has no origin, and is given one that no block has, so that none is looked for.
  const origins = Int32Array.from(stated, (id) => (id === undefined ? -1 : (indexes.get(id) ?? indexes.size)));
  now.pairWith(old, origins);
  const kept = stated.map((id, at) => id ?? earlier.blocks[origins[at] as number]?.id);

  const [taken, fresh] = [new Set(kept), [...natural]];
  const latestFirst = new Map<string, string[]>();
  for (const [names, id] of earlier.gone ?? [])
    for (const name of names.split(" ")) latestFirst.set(name, [id, ...(latestFirst.get(name) ?? [])]);
  for (const [at, block] of blocks.entries()) {
    if (kept[at]) continue;
    const inCell = now.cellNames(at);
    // The id that its own text gives may have been that of a cell in another row or column.
    if (inCell) fresh[at] = nameOf(inCell.all);
    const names = latestFirst.size === 0 ? [] : (inCell?.telling() ?? [contentName(block)]);
    kept[at] = names.flatMap((name) => latestFirst.get(name) ?? []).find((id) => !taken.has(id));
    taken.add(kept[at]);
  }
  const stillGone = (earlier.gone ?? []).filter(([, id]) => !taken.has(id));
  const left = goneOf(earlier, old, (id) => !taken.has(id));
  return { ids: withFreeIds(kept, fresh), gone: latest([...stillGone, ...left]) };
}

/** The blocks that have gone once a save has taken `removed` from `file`. */
export function goneAfter(file: Earlier, removed: ReadonlySet<string>): Gone | undefined {
  return latest([...(file.gone ?? []), ...goneOf(file, outlineOf(file).outline, (id) => removed.has(id))]);
}

function outlineOf({ blocks, mapping }: Earlier): { outline: Outline; indexes: Map<string | null, number> } {
  const indexes = new Map<string | null, number>(blocks.map(({ id }, at) => [id, at]));
  const holders = blocks.map(({ parent }) => indexes.get(parent) ?? -1);
  return { outline: new Outline(blocks, holders, mapping), indexes };
}

function goneOf({ blocks }: Earlier, outline: Outline, hasGone: (id: string) => boolean): Gone {
  return [...blocks.entries()]
    .filter(([, { id, stated }]) => hasGone(id) && id !== stated)
    .slice(-MAX_GONE)
    .map(([at, block]) => [outline.cellNames(at)?.all ?? contentName(block), block.id]);
}

function latest(gone: Gone): Gone | undefined {
  return gone.length > 0 ? gone.slice(-MAX_GONE) : undefined;
}

function withFreeIds(kept: (string | undefined)[], natural: string[]): string[] {
  const taken = new Set(kept);
  return natural.map((wanted, at) => {
    const id = kept[at] ?? freeId(wanted, (one) => taken.has(one));
    taken.add(id);
    return id;
  });
}

/** The ids of the blocks that alone state theirs. */
function statedIds(blocks: Named[], natural: string[], earlier: Earlier["blocks"]): (string | undefined)[] {
  const oldNatural = naturalIds(earlier);
  const byStated = new Map(earlier.flatMap((old, at) => (oldNatural[at] === old.stated ? [[old.stated, old.id]] : [])));
  const ids = blocks.map(({ stated }, at) => (natural[at] === stated ? (byStated.get(stated) ?? stated) : undefined));
  // Two blocks cannot have one id, so a stated one gives way to the block that had it pinned.
  const taken = new Set<string | undefined>();
  return ids.map((id) => (taken.has(id) || !taken.add(id) ? undefined : id));
}
