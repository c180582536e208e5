import { compare } from "../../document/compare.js";
import type { DocumentFile } from "../../document/format.js";
import { openFile } from "../../formats/index.js";
import type { Loaded, Store } from "../../store/stored-file.js";

/**
 * Saves the edits that only the document's room has. Call it under the document's lock. It takes the room from its
 * server, which then confirms no further edit under this id, and tells the people there.
 */
export async function writeRoomBack(store: Store, id: string): Promise<void> {
  const room = await store.state.rooms.status(id);
  if (room?.lags || room?.owner) await (await import("../../owned-room/owned-room.js")).OwnedRoom.recover(store, id);
}

/** The document with the edits that only its room has, merged in memory. Undefined if it is missing. */
export async function withRoomEdits(
  { state, catalogs }: Store,
  id: string,
  { doc, stored }: Loaded,
): Promise<DocumentFile | undefined> {
  const saved = (await state.rooms.status(id))?.lags ? await state.rooms.load(id) : undefined;
  if (!saved || (!stored && saved.base.bytes)) return stored ? doc : undefined;
  const { UnsavedEdits } = await import("../../owned-room/unsaved-edits.js");
  const merged = new UnsavedEdits(saved, catalogs).mergedWith(doc);
  if (!merged) return stored ? doc : undefined;
  const { bytes, pins } = doc.prepare(merged.result, compare(doc, merged.result));
  return openFile(bytes, doc.catalog, pins);
}
