import * as Y from "yjs";
import type { Catalog } from "../document/catalog.js";
import type { BlockChange, Changes } from "../document/changes.js";
import type { BlockChars } from "../document/chars.js";
import { getAt, mapAt } from "../document/json.js";
import { asRich } from "../document/merge/edits.js";
import type { Block, Reader } from "../document/model.js";
import { Cursor, plainText, tidy } from "../document/rich/text.js";
import { isPageKey } from "./digest.js";
import type { RoomDocument } from "./layout.js";

/** What a layout knows of the items of its Y.Doc. */
export interface Owners {
  /** The block that an item is part of. */
  idOf(item: Y.Item): string | undefined;
  /** Whether a block was made after the moment at which each client had reached the clock `known`. */
  isNew(id: string, known: (client: number) => number): boolean;
}

/** An entry of the history: a batch that was written in a room if it has `live`, and otherwise a save. */
export interface LaterEntry {
  changes: Changes | null;
  live?: { stateVector?: string };
  /** For a room's write-back: the blocks that each writer touched, if those are known. */
  writers?: { blocks?: string[] }[];
}

/** The hash that each block had at a moment, and the document as last saved if it has a file. */
export interface HashedMoment {
  hashes: ReadonlyMap<string, number>;
  saved?: () => Reader;
}

/** A hash covers the id, so each pair of a removed block and a new one costs a hash of its own. */
const MAX_RENAMES_TRIED = 2000;

/** See `RoomDocument.blocksBefore`. */
export function blocksBefore(room: RoomDocument, owners: Owners, stateVector: Uint8Array): Map<string, Block | null> {
  const clocks = Y.decodeStateVector(stateVector);
  const known = (client: number): number => clocks.get(client) ?? 0;
  const ids = new Set<string>();
  for (const [client, structs] of room.ydoc.store.clients) {
    if (Y.getState(room.ydoc.store, client) <= known(client)) continue;
    for (const struct of structs.slice(Y.findIndexSS(structs, known(client)))) {
      const id = struct instanceof Y.Item && !struct.deleted ? owners.idOf(struct) : undefined;
      if (id) ids.add(id);
    }
  }

  const earlier = (block: Block): Block | null =>
    owners.isNew(block.id, known) ? null : withoutLaterText(room.catalog, block, room.chars(block.id), known);
  return new Map([...ids].flatMap((id) => room.get(id) ?? []).map((block) => [block.id, earlier(block)]));
}

/**
 * `RoomDocument.blocksBefore`, with what the entries made since then, oldest first, tell of deleted content. A batch
 * records each block that it touches with the ids of its characters, and those older than `stateVector` were there then.
 * A block is undefined if it was there, and what it said is not known.
 */
export function blocksRestored(
  room: RoomDocument,
  stateVector: string,
  later: LaterEntry[],
  hashed?: HashedMoment,
): Map<string, Block | null | undefined> {
  const then = Buffer.from(stateVector, "base64");
  const [earlier, clocks] = [room.blocksBefore(then), Y.decodeStateVector(then)];
  const known = (client: number): number => clocks.get(client) ?? 0;
  const restored = new Map<string, Block>();
  for (const { changes, live } of later) {
    // A replica that was behind may have shown text that was deleted before `stateVector`.
    const seen = live?.stateVector && Y.decodeStateVector(Buffer.from(live.stateVector, "base64"));
    if (!seen || [...clocks].some(([client, clock]) => (seen.get(client) ?? 0) < clock)) continue;
    for (const { id, before } of changes?.blocks ?? []) {
      if (!before?.chars || restored.has(id)) continue;
      const hasOldText = Object.values(before.chars).some((runs) => runs.some(([client, at]) => at < known(client)));
      const existed = hasOldText || (room.parentOf(id) !== undefined && earlier.get(id) !== null);
      if (existed) restored.set(id, withoutLaterText(room.catalog, before.block, before.chars, known));
    }
  }
  const likely = new Map([...earlier, ...beforeSaves(later), ...restored]);
  return hashed ? new Map([...likely, ...knownByHash(room, likely, later, hashed)]) : likely;
}

/**
 * The blocks that later saves changed or removed, each as it was before those saves. The first write-back also holds
 * edits from before the moment, so a block that its writers touched is left out, even if their edits cancelled out.
 */
function beforeSaves(later: LaterEntry[]): Map<string, Block> {
  const { changes: written, writers } = later.find(({ live, writers }) => !live && writers) ?? {};
  if (!written || !writers?.every(({ blocks }) => blocks)) return new Map();
  const seen = new Set([...written.blocks.map(({ id }) => id), ...writers.flatMap(({ blocks = [] }) => blocks)]);
  const found = new Map<string, Block>();
  for (const { changes } of later.filter(({ live }) => !live)) {
    if (!changes) return found;
    for (const { id, before } of changes.blocks) {
      if (before && !seen.has(id)) found.set(id, before.block);
      seen.add(id);
    }
  }
  return found;
}

/**
 * Corrects `likely` with each block's hash at the moment. A state with that hash is the one that the block had, and it
 * may be found in the room, a later batch, a save or the file, or in a new block that is the same one under another id.
 */
function knownByHash(
  room: RoomDocument,
  likely: ReadonlyMap<string, Block | null>,
  later: LaterEntry[],
  { hashes, saved }: HashedMoment,
): Map<string, Block | undefined> {
  const found = new Map<string, Block | undefined>();
  const firstChanges = (entries: LaterEntry[]): Map<string, BlockChange> =>
    new Map(entries.toReversed().flatMap(({ changes }) => changes?.blocks.map((one) => [one.id, one] as const) ?? []));
  const [batches, saves] = [
    firstChanges(later.filter(({ live }) => live)),
    firstChanges(later.filter(({ live }) => !live)),
  ];
  const fresh = [...likely].flatMap(([id, then]) => (then === null && !hashes.has(id) && room.get(id)) || []);
  let tries = MAX_RENAMES_TRIED;
  for (const [id, hash] of hashes) {
    if (isPageKey(id)) continue;
    const now = room.hash(id);
    if (now === hash) {
      if (likely.has(id)) found.set(id, room.get(id));
      continue;
    }
    const save = saves.get(id);
    const states = save ? [save.before?.block, save.after?.block] : [saved?.().get(id)];
    const renamed = now === undefined ? fresh.slice(0, tries).map((block) => ({ ...block, id })) : [];
    tries -= renamed.length;
    const block = [batches.get(id)?.before?.block, ...states, ...renamed].find(
      (state) => state && room.hashOf(state) === hash,
    );
    // With nothing saved to go by, a block that was made again must not count as new: its words may all be old.
    if (block || (likely.get(id) === null && !states.some(Boolean))) found.set(id, block);
  }
  return found;
}

function withoutLaterText(catalog: Catalog, block: Block, chars: BlockChars, known: (client: number) => number): Block {
  const paths = catalog.fields(block).flatMap(({ name, path }) => (chars[name] ? [path] : []));
  const data = mapAt(block.data, paths, (value, path) => {
    const cursor = new Cursor(asRich(getAt(block.data, path)));
    const old = (chars[path.join(".")] ?? []).flatMap(([client, clock, length]) => {
      const count = Math.min(Math.max(known(client) - clock, 0), length);
      const kept = cursor.take(count);
      cursor.take(length - count);
      return kept;
    });
    return typeof value === "string" ? plainText(old) : tidy(old);
  });
  return { ...block, data };
}
