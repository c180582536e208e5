import * as encoding from "lib0/encoding";
import * as Y from "yjs";
import { updateOf } from "./transact.js";

/**
 * A room counts the outside changes that it has merged in the clock of this Yjs client, which has no content. The count
 * is part of the merge's own update, so every replica knows exactly how many it has.
 */
const COUNTING_CLIENT = 2 ** 32 - 1;
/** No Yjs update ends in this byte, since its last part is a varuint. Yjs ignores what follows an update. */
const TRAILER_END = 0xff;
const TRAILER_BYTES = 5;

export function mergeCountOf({ store }: Y.Doc): number {
  return Y.getState(store, COUNTING_CLIENT);
}

/** The update of an outside change, which now also raises the room's count. */
export function asNextMerge(update: Uint8Array, room: Y.Doc): Uint8Array {
  // One client with one struct, from clock 0, of the kind that is garbage-collected; then no deletions.
  const numbers = [1, 1, COUNTING_CLIENT, 0, 0, mergeCountOf(room) + 1, 0];
  const count = encoding.encode((encoder) => {
    for (const number of numbers) encoding.writeVarUint(encoder, number);
  });
  return Y.mergeUpdates([update, count]);
}

/**
 * An update that only deletes advances no clock. A room whose merge has deleted the same letters would take it for one
 * that it has already, and confirm it. So this adds a struct with no content, to such an update and to its replica.
 */
export function withOwnClock(update: Uint8Array, replica: Y.Doc): Uint8Array {
  // An update starts with the number of clients that have structs in it.
  if (update[0] !== 0) return update;
  const id = Y.createID(replica.clientID, Y.getState(replica.store, replica.clientID));
  return Y.mergeUpdates([update, updateOf(replica, (transaction) => new Y.GC(id, 1).integrate(transaction, 0))]);
}

/** An agent's update, followed by the count of the replica that it was planned on. It stays with the bytes when resent. */
export function withMergeCount(update: Uint8Array, replica: Y.Doc): Uint8Array {
  return encoding.encode((encoder) => {
    encoding.writeUint8Array(encoder, update);
    encoding.writeUint32(encoder, mergeCountOf(replica));
    encoding.writeUint8(encoder, TRAILER_END);
  });
}

/** The count that `withMergeCount` added. Undefined for any other update, such as a person's typing. */
export function mergeCountIn(update: Uint8Array): number | undefined {
  if (update.length < TRAILER_BYTES || update.at(-1) !== TRAILER_END) return undefined;
  return new DataView(update.buffer, update.byteOffset).getUint32(update.length - TRAILER_BYTES, true);
}
