import { idOf, isRetired } from "../state/identity.js";
import type { RoomStatus } from "../state/rooms.js";
import { isAlive, isStranded } from "../store/room-owner.js";
import type { Store } from "../store/stored-file.js";
import { OpenStoredDocument } from "./stored.js";

/** A room with edits that were never saved to its document, and that no process is about to write back. */
export interface Stranded {
  /** Identifies the room to `coscribe recover`. `documentId` cannot, since several documents may have had it. */
  ref: string;
  documentId: string;
  reason: string;
}

export function refOf({ lineage }: RoomStatus): string {
  return lineage.slice(0, 8);
}

export function describeStranded(room: RoomStatus): Stranded {
  const reason = isRetired(room.documentId)
    ? "The document was deleted or moved away, and its id has been used again."
    : (room.paused ?? "The server stopped before it wrote them.");
  return { ref: refOf(room), documentId: idOf(room.documentId), reason };
}

/** Tries to write back the edits that stopped servers left, and returns the rooms that are still stranded. */
export async function strandedRooms(store: Store): Promise<RoomStatus[]> {
  const { rooms } = store.state;
  for (const { documentId, owner } of (await rooms.active()).filter(isStranded)) {
    // A read triggers the write-back. If that fails, the room's `paused` records why.
    if (!isRetired(documentId) && !isAlive(owner))
      await new OpenStoredDocument(store, documentId).read(() => {}).catch(() => {});
  }
  return (await rooms.active()).filter(isStranded);
}
