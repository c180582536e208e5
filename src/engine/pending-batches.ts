import { CoscribeError } from "../document/errors.js";
import { lostBatches } from "../history/history.js";
import { UNDELIVERED } from "../request/open-document.js";
import type { Outgoing } from "../state/live.js";
import type { LoggedEntry, State } from "../state/state.js";
import { roomUnavailable } from "../store/room-owner.js";
import type { Store } from "../store/stored-file.js";

/**
 * A batch that no room has confirmed may be missing from the stored document. Taking it back there would change nothing,
 * and it would still land when its agent next joins the room.
 */
export class BatchIsPending extends CoscribeError {
  constructor(readonly entry: LoggedEntry) {
    super("ROOM_SYNC_TIMEOUT", "No room has confirmed the batch to take back, so this call did nothing.", {
      hint: "Try again when its room server runs.",
      details: { reason: "lagging" },
    });
  }
}

/** If an entry's batch is pending: that batch, after its agent's earlier pending ones, on which it may build. */
export async function pendingUpTo(state: State, { documentId, live }: LoggedEntry): Promise<Outgoing[]> {
  const all = live ? await state.live.outbox(documentId) : [];
  const at = all.findIndex(({ id }) => id === live?.operation);
  return all.slice(0, at + 1).filter(({ actor }) => actor === all[at]?.actor);
}

/**
 * Puts a pending batch into its closed room, and so into the stored document. Call it under the document's lock, when no
 * server has the room. Throws if the room is another server's, or does not take the batch.
 */
export async function deliverToClosedRoom(store: Store, entry: LoggedEntry): Promise<void> {
  const { state } = store;
  const pending = await pendingUpTo(state, entry);
  if (pending.length === 0) return;
  if ((await state.rooms.status(entry.documentId))?.lineage !== entry.live?.lineage) throw new BatchIsPending(entry);
  const lost: { batchId: string; code: "REJECTED" | "ROOM_RESET" }[] = [];
  const { OwnedRoom } = await import("../owned-room/owned-room.js");
  const isSaved = await OwnedRoom.recover(store, entry.documentId, undefined, async (room) => {
    for (const { id, update, actor, lineage, batchId } of pending) {
      // The room keeps a receipt, so the batch lands once even if its sender is still trying.
      const outcome = lineage === room.lineage ? await room.commit(update, { operationId: id, actor }) : undefined;
      if (outcome && "sequence" in outcome) {
        await state.live.settle(id, { delivery: { ...UNDELIVERED, durable: true, serverSequence: outcome.sequence } });
        continue;
      }
      await state.live.settle(id, outcome ? "rejected" : "reset");
      lost.push({ batchId, code: outcome ? "REJECTED" : "ROOM_RESET" });
    }
  });
  const lostBatchIds = lost.map(({ batchId }) => batchId);
  if (lost[0]) throw lostBatches(lost[0].code, lostBatchIds);
  if (!isSaved) throw roomUnavailable("The batch to take back is in its room, which cannot be written back.");
}
