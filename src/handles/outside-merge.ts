import * as Y from "yjs";
import type { BlockState, Changes } from "../document/changes.js";
import { compare } from "../document/compare.js";
import { statedId } from "../document/file/codec.js";
import { parseFile } from "../document/file/parse.js";
import { EMPTY_FILE, StoredDocument } from "../document/file/stored.js";
import { mergeBlock } from "../document/merge/block.js";
import { type Block, sameContent } from "../document/model.js";
import type { Catalogs } from "../document/types/catalog.js";
import { Draft } from "../interpreter/draft.js";
import { RoomDocument } from "../room/document.js";
import { applyOps } from "../room/write.js";
import type { SavedRoom } from "../state/rooms.js";
import { replay } from "./room-journal.js";

/** The document as a room last wrote or merged it, and a fork of the room at that moment. */
export function forkBase(saved: SavedRoom, catalogs: Catalogs): { base: StoredDocument; fork: RoomDocument } {
  return {
    base: new StoredDocument(parseFile(saved.base.bytes ?? EMPTY_FILE), catalogs[saved.dialect]),
    fork: new RoomDocument(replay(new Y.Doc(), saved, "base"), catalogs),
  };
}

/**
 * What happened to a file since its room's base, as the update of a peer who left at that moment. Yjs then merges it
 * with what people have typed since, which a diff against the room itself would take back.
 */
export function outsideUpdate(
  saved: SavedRoom,
  file: StoredDocument,
  catalogs: Catalogs,
): { update: Uint8Array; changes: Changes } {
  const { base, fork } = forkBase(saved, catalogs);
  const changes = compare(base, file, (id) => file.sameBytes(base, id));
  const draft = new Draft(fork, fork.catalog);
  // They come in reading order, so each block's parent and left neighbour are in place before it. Removals come last.
  for (const { id, after } of changes.blocks) {
    const known = draft.get(id) !== undefined;
    if (!after) {
      if (known) draft.remove(id);
      continue;
    }
    const { block, place } = after;
    if (!known) draft.add(block, place?.prev ?? null);
    else {
      if (place) draft.move(id, block.parent, place.prev);
      draft.update(id, { type: block.type, data: block.data, tunes: block.tunes });
      draft.keepRecord(block);
    }
  }
  for (const { key, after } of changes.page) draft.setPage(key, after);
  return { update: applyOps(fork, draft.finish().ops), changes };
}

/**
 * A block with no id of its own gets another when it is edited outside, so it reads as replaced. Call this before the
 * merge: the function that it returns repeats the room's edits of such blocks in the ones that took their places.
 */
export function followRenamed(room: RoomDocument, { blocks }: Changes): () => void {
  const unnamed = ({ source = "{}" }: Block): boolean => statedId(JSON.parse(source)) === undefined;
  const edited = blocks.flatMap(({ id, before, after }) => {
    const live = before && !after ? room.get(id) : undefined;
    return before && live && !sameContent(before.block, live) && unnamed(before.block) ? [{ before, live }] : [];
  });
  const added = new Set(blocks.flatMap(({ before, after }) => (after && !before ? [after] : [])));
  const replaces = (old: BlockState, { block, place }: BlockState): boolean =>
    block.type === old.block.type &&
    block.parent === old.block.parent &&
    (place?.prev === old.place?.prev || place?.next === old.place?.next);
  return (): void => {
    const draft = new Draft(room, room.catalog);
    for (const { before, live } of edited) {
      const candidates = [...added].filter((state) => replaces(before, state));
      const successor = candidates.length === 1 ? candidates[0] : undefined;
      const block = successor && draft.get(successor.block.id);
      if (!block) continue;
      added.delete(successor);
      const { edits } = mergeBlock(room.catalog, { from: before, to: { block: live }, now: { block } });
      for (const edit of edits) draft.edit(block.id, edit);
    }
    applyOps(room, draft.finish().ops);
  };
}
