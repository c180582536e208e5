import * as z from "zod";
import { CoscribeError } from "../document/errors.js";
import { evidenceOf } from "../history/evidence.js";
import { UnsavedEdits } from "../owned-room/unsaved-edits.js";
import { defineCommand } from "../plan/command.js";
import { applyProposed } from "../plan/merge/undo.js";
import type { Caller } from "../request/access.js";
import type { SavedRoom } from "../state/rooms.js";
import { sharesBlocks } from "../store/identity.js";
import { isAlive } from "../store/room-owner.js";
import { documentChanged, type Store, StoredFile } from "../store/stored-file.js";
import type { Handles } from "./handles.js";
import { OpenStoredDocument } from "./stored.js";

/**
 * Saves a room's unwritten edits to `documentId`, or throws and changes nothing. An existing document gets them as a
 * batch; a new one gets the room's whole content.
 */
export async function saveStranded(
  store: Store,
  handles: Handles,
  caller: Caller,
  saved: SavedRoom,
  documentId: string,
): Promise<void> {
  const edits = new UnsavedEdits(saved, store.catalogs);
  const file = new StoredFile(store, documentId);
  const { stored, head } = await file.refresh(false);
  if (stored) {
    // Refuse if the edits would only reach their own room or a paused one: they would look saved, yet be in no
    // document.
    const room = await store.state.rooms.status(documentId);
    if (room?.lineage === saved.lineage || (room?.paused !== undefined && isAlive(room.owner)))
      throw misfit(documentId, "its own room cannot be written back");
    return mergeInto(handles, caller, edits, documentId);
  }
  const bytes = edits.bytes();
  const create = (_: unknown, exists: boolean): Buffer => {
    if (exists) throw documentChanged();
    return bytes;
  };
  await new OpenStoredDocument(store, documentId).replace(saved.dialect, create, head.gone ? head : undefined);
}

async function mergeInto(handles: Handles, caller: Caller, edits: UnsavedEdits, documentId: string): Promise<void> {
  const { base } = edits;
  const command = defineCommand({
    name: "room.recover",
    summary: "Apply a room's unsaved edits.",
    args: z.object({}),
    alone: true,
    unbudgeted: true,
    run(draft): object {
      if (draft.dialect !== base.dialect || (base.size > 0 && !sharesBlocks("any", base, draft.base, draft.catalog)))
        throw misfit(documentId, "it is not the document that they were made in");
      applyProposed(draft, { changes: edits.changes(), evidence: evidenceOf(() => [edits.changesTo(draft.base)]) });
      return {};
    },
  });
  const batch = { steps: [{ command, args: {}, ref: undefined }], writes: true, warnings: [] };
  const { delivery } = await handles.apply(caller, documentId, batch).catch((error: unknown) => {
    const blockIds = error instanceof CoscribeError && error.code === "CONFLICT" && error.details?.blockIds;
    throw blockIds ? misfit(documentId, `it has changed in the same places: ${blockIds}`) : error;
  });
  if (delivery.pending)
    throw new CoscribeError("OUTCOME_UNKNOWN", "The room has not confirmed the edits.", { hint: "Run it again." });
}

function misfit(documentId: string, why: string): CoscribeError {
  return new CoscribeError("CONFLICT", `The edits were not saved to ${JSON.stringify(documentId)}, because ${why}.`, {
    hint: "Save them to a new document instead, and copy from there.",
    retryable: false,
  });
}
