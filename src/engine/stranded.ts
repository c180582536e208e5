import { idOf, isRetired } from "../state/identity.js";
import type { RoomStatus } from "../state/rooms.js";
import { isAlive } from "../store/room-owner.js";
import type { Store } from "../store/stored-file.js";
import { OpenStoredDocument } from "./stored.js";

/** A room with edits that no document has, and that nothing is about to write. */
export interface Stranded {
  /** Names it to `coscribe recover`. An id may have had several documents. */
  ref: string;
  documentId: string;
  reason: string;
}

export function refOf({ lineage }: RoomStatus): string {
  return lineage.slice(0, 8);
}

export function isStranded({ lags, owner, paused, scheduled }: RoomStatus): boolean {
  return lags && (paused !== undefined || !(scheduled || isAlive(owner)));
}

export function describeStranded(room: RoomStatus): Stranded {
  const reason = isRetired(room.documentId)
    ? "The document was deleted or moved away, and its id has been used again."
    : (room.paused ?? "The server stopped before it wrote them.");
  return { ref: refOf(room), documentId: idOf(room.documentId), reason };
}

/** Writes back what stopped servers have left, where that can be done, and returns the rooms that are left. */
export async function strandedRooms(store: Store): Promise<RoomStatus[]> {
  const { rooms } = store.state;
  for (const { documentId, owner } of (await rooms.active()).filter(isStranded)) {
    // The room records why this fails.
    if (!isRetired(documentId) && !isAlive(owner))
      await new OpenStoredDocument(store, documentId).read(() => {}).catch(() => {});
  }
  return (await rooms.active()).filter(isStranded);
}
