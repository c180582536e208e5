import * as Y from "yjs";
import { isMarkdown } from "../formats/choose-format.js";
import { replay } from "../owned-room/journal.js";
import { UnsavedEdits } from "../owned-room/unsaved-edits.js";
import { readSeededRoom } from "../room/index.js";
import type { RoomDocument } from "../room/layout.js";
import { openStored } from "../search/indexer.js";
import type { RoomContent } from "../search/rooms.js";
import { digestOf } from "../store/source.js";
import type { Store } from "../store/stored-file.js";

const updateCounts = new WeakMap<Y.Doc, { count: number }>();

/** A room as its journal has it, whichever process serves it. This neither joins the room nor writes it back. */
export async function journalContent(store: Store, id: string): Promise<RoomContent | undefined> {
  const { source, state, catalogs } = store;
  const saved = await state.rooms.load(id);
  if (!saved || (isMarkdown(saved.dialect) && !source.markdown)) return undefined;
  const stored = await source.load(id);
  // The document was deleted, and its room is only waiting for it to come back.
  if (!stored && saved.base.bytes) return undefined;
  // An outside change that the room has yet to merge counts too. If it cannot be parsed, a read shows the room.
  const isChanged = stored && !saved.base.bytes?.equals(stored.bytes);
  const file = isChanged ? await openStored(store, id, stored).catch(() => undefined) : undefined;
  return {
    version: `${saved.lineage} ${saved.sequence} ${file ? digestOf(file.bytes) : ""}`,
    isNew: !saved.base.bytes,
    open(): ReturnType<RoomContent["open"]> {
      if (file)
        return { doc: new UnsavedEdits(saved, catalogs).mergedWith(file)?.result ?? file, catalog: file.catalog };
      const ydoc = replay(replay(new Y.Doc(), saved, "base"), saved, "unwritten");
      const room = readSeededRoom(ydoc, saved.dialect, catalogs);
      return { doc: room, catalog: room.catalog };
    },
  };
}

/** A room as an agent of this process sees it. `isOwn` is whether that agent is the one who searches. */
export async function replicaContent(
  { state }: Store,
  id: string,
  room: RoomDocument,
  isOwn: boolean,
): Promise<RoomContent> {
  // Only the server knows who may read a room that the source lacks. One with a journal was stored, and has been deleted.
  const isNew = isOwn && room.size > 0 && !(await state.rooms.status(id));
  const { ydoc, catalog } = room;
  const updates = updateCounts.get(ydoc) ?? { count: 0 };
  if (!updateCounts.has(ydoc)) ydoc.on("afterTransaction", () => updates.count++);
  updateCounts.set(ydoc, updates);
  return { version: `${ydoc.guid} ${updates.count}`, isNew, open: () => ({ doc: room, catalog }) };
}
