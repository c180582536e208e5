import * as Y from "yjs";
import { CoscribeError } from "../document/errors.js";
import type { Reader } from "../document/model.js";
import { lastSaved, pastOf } from "../history/versions.js";
import type { VersionHistory } from "../plan/version-history.js";
import { readRoom, seedRoom } from "../room/index.js";
import type { RoomDocument } from "../room/layout.js";
import type { Store } from "../store/stored-file.js";
import type { Rooms } from "./link.js";

/** A room's versions are what it has written back, which only a room server on this state records. */
export async function roomPast(
  store: Store,
  rooms: Rooms,
  documentId: string,
  room: RoomDocument,
): Promise<VersionHistory> {
  if (rooms.kind === "remote") {
    throw new CoscribeError(
      "COMMAND_UNAVAILABLE",
      "A sync service holds this document, and its versions are not known here.",
      {
        hint: "history.undo still takes back your own batches.",
        details: { reason: "service" },
      },
    );
  }
  const latest = await lastSaved(store, documentId);
  if (latest.head.dialect !== room.dialect)
    throw new CoscribeError("DOCUMENT_CHANGED", "The document has just changed its dialect.", {
      hint: "Send it again.",
    });
  return pastOf(store.state, documentId, latest, (version): Reader => {
    const ydoc = new Y.Doc();
    seedRoom(ydoc, version, room.catalog);
    return readRoom(ydoc, store.catalogs);
  });
}
