import * as Y from "yjs";
import type { Catalogs } from "../document/catalog.js";
import { CoscribeError } from "../document/errors.js";
import { Draft } from "../plan/draft.js";
import { restore } from "../plan/merge/restore.js";
import type { Plan } from "../plan/plan.js";
import { readRoom } from "../room/index.js";
import type { RoomDocument } from "../room/layout.js";
import { LARGE_MESSAGE_BYTES, OPERATION_OVERHEAD } from "../room/protocol/frames.js";

/** The most that Yjs spends on the items of one JSON value, besides its key and its text. */
const VALUE_BYTES = 64;
/** The undo may come from another process, whose client id and clocks take more bytes. */
const UNDO_MARGIN = 1.1;

/**
 * Refuses a batch whose update would not fit in a frame, or whose undo would not. Only a batch that may come near the
 * limit is tried on a copy of the room to find out. One that `takesBack` another needs no room for its own undo.
 */
export function checkFrameSize(
  room: RoomDocument,
  catalogs: Catalogs,
  plan: Plan,
  limit: number,
  takesBack: boolean,
): void {
  // A room that has granted large frames takes whatever a document can hold.
  if (limit + OPERATION_OVERHEAD >= LARGE_MESSAGE_BYTES || upperBound(plan) <= limit) return;
  const copy = readRoom(new Y.Doc(), catalogs);
  try {
    Y.applyUpdate(copy.ydoc, Y.encodeStateAsUpdate(room.ydoc));
    // The client id is written into every item, so its length matters.
    copy.ydoc.clientID = room.ydoc.clientID;
    const size = copy.apply(plan.ops).length;
    if (size > limit) throw oversized("oversized-update", "The batch needs", size, limit);
    if (takesBack) return;
    const back = new Draft(copy, copy.catalog);
    restore(back, room, room);
    const undo = Math.ceil(copy.apply(back.finish().ops).length * UNDO_MARGIN);
    if (undo > limit) throw oversized("oversized-undo", "The batch could not be undone: that needs about", undo, limit);
  } finally {
    copy.ydoc.destroy();
  }
}

/** Bounds the update and its undo alike, since either may write a touched block again whole. */
function upperBound({ ops, changes }: Plan): number {
  // An added block is in its op already.
  const blocks = changes.blocks.map(({ before, after }) => before && [before.block, after?.block]);
  return costOf([ops, blocks, changes.page]);
}

function costOf(value: unknown): number {
  if (typeof value === "string") return VALUE_BYTES + Buffer.byteLength(value);
  if (typeof value !== "object" || value === null) return VALUE_BYTES;
  let cost = VALUE_BYTES;
  // A mark's key is written where it starts and where it ends.
  for (const [key, inner] of Object.entries(value)) cost += 2 * Buffer.byteLength(key) + costOf(inner);
  return cost;
}

function oversized(reason: string, what: string, size: number, limit: number): CoscribeError {
  const message = `${what} ${size} bytes, and the room takes ${limit} at once. Nothing was changed.`;
  return new CoscribeError("REJECTED", message, {
    hint: "Send it as several smaller batches.",
    details: { reason, size, limit },
  });
}
