import * as Y from "yjs";
import { CoscribeError } from "../document/errors.js";
import type { Op } from "../document/ops.js";
import type { Catalogs } from "../document/types/catalog.js";
import type { Plan } from "../interpreter/plan.js";
import { RoomDocument } from "../room/document.js";
import { applyOps } from "../room/write.js";

// No Yjs item costs more than this many times the JSON that describes it.
const WORST_GROWTH = 40;

/** Refuses a batch whose update would not fit in a frame. Only a large batch is tried on a copy of the room to find out. */
export function checkFrameSize(room: RoomDocument, catalogs: Catalogs, { ops, changes }: Plan, limit: number): void {
  const described = JSON.stringify([ops, changes.blocks.filter((change) => change.after)], (key, value) =>
    key === "source" ? undefined : value,
  );
  if (described.length * WORST_GROWTH <= limit) return;
  const size = trialSize(room, catalogs, ops);
  if (size <= limit) return;
  throw new CoscribeError(
    "REJECTED",
    `The batch needs ${size} bytes, and the room takes ${limit} at once. Nothing was changed.`,
    {
      hint: "Send it as several smaller batches.",
      details: { reason: "oversized-update", size, limit },
    },
  );
}

function trialSize(room: RoomDocument, catalogs: Catalogs, ops: Op[]): number {
  const copy = new Y.Doc();
  Y.applyUpdate(copy, Y.encodeStateAsUpdate(room.ydoc));
  // The client id is written into every item, so its length matters.
  copy.clientID = room.ydoc.clientID;
  const { length } = applyOps(new RoomDocument(copy, catalogs), ops);
  copy.destroy();
  return length;
}
