import * as Y from "yjs";
import type { Catalog } from "../document/catalog.js";
import type { Changes } from "../document/changes.js";
import type { BlockChars } from "../document/chars.js";
import { getAt, mapAt } from "../document/json.js";
import { asRich } from "../document/merge/edits.js";
import { type Block, type Reader, sameContent } from "../document/model.js";
import { Cursor, plainText, tidy } from "../document/rich/text.js";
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
 * `latest` gives the document as last saved. Pass it only if the moment is that of a batch which `wasSavedIntact`.
 */
export function blocksRestored(
  room: RoomDocument,
  stateVector: string,
  later: LaterEntry[],
  latest?: () => Reader,
): Map<string, Block | null> {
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
  return new Map([...earlier, ...beforeSaves(later, earlier.keys(), latest), ...restored]);
}

/** Whether every block of a batch is as the batch left it. `blockOf` gives undefined for one that is gone. */
export function isIntact({ blocks }: Changes, blockOf: (id: string) => Block | undefined): boolean {
  return blocks.every(({ id, after }) => {
    const block = blockOf(id);
    return block && after ? sameContent(block, after.block) : !block && !after;
  });
}

/** Whether the first write-back after a batch holds all of it, so that none of its words had moved by then. */
export function wasSavedIntact(batch: Changes, later: LaterEntry[]): boolean {
  const written = new Map(firstWriteBack(later)?.changes?.blocks.map(({ id, after }) => [id, after?.block]));
  return batch.blocks.every(({ id }) => written.has(id)) && isIntact(batch, (id) => written.get(id));
}

function firstWriteBack(later: LaterEntry[]): LaterEntry | undefined {
  return later.find(({ live, writers }) => !live && writers);
}

/**
 * The blocks that later saves changed or removed, each as it was before those saves. The first write-back also holds
 * edits from before the moment, so a block that its writers touched is left out, even if their edits cancelled out.
 * With `latest` such edits took no words from the batch, and those of `ids` that no save changed are as it has them.
 */
function beforeSaves(later: LaterEntry[], ids: Iterable<string>, latest?: () => Reader): Map<string, Block> {
  const { changes: written, writers } = firstWriteBack(later) ?? {};
  if (!written || !writers?.every(({ blocks }) => blocks)) return new Map();
  // A write-back also lists a block that only got a new stamp.
  const changed = written.blocks.filter(
    ({ before, after }) => !latest || !before || !after || !sameContent(before.block, after.block),
  );
  const touched = latest ? [] : writers.flatMap(({ blocks = [] }) => blocks);
  const seen = new Set([...changed.map(({ id }) => id), ...touched]);
  const found = new Map<string, Block>();
  for (const { changes } of later.filter(({ live }) => !live)) {
    if (!changes) return found;
    for (const { id, before } of changes.blocks) {
      if (before && !seen.has(id)) found.set(id, before.block);
      seen.add(id);
    }
  }
  for (const id of ids) {
    const block = seen.has(id) ? undefined : latest?.().get(id);
    if (block) found.set(id, block);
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
