import * as Y from "yjs";
import type { Changes } from "../document/changes.js";
import type { BlockChars } from "../document/chars.js";
import { compare } from "../document/compare.js";
import type { Evidence } from "../document/merge/texts.js";
import { evidenceOf, savedSince } from "../history/evidence.js";
import type { Latest } from "../history/versions.js";
import type { Moment } from "../plan/command.js";
import { blocksRestored, isIntact, wasSavedIntact } from "../room/since.js";
import type { Store } from "../store/stored-file.js";
import type { RoomLink, Rooms } from "./link.js";
import type { LiveSession } from "./session.js";

/**
 * A state vector grows with every client that ever wrote. Past this many, none is stored and merges use the history.
 */
const MAX_CLIENTS = 1000;

/** Records the room's lineage and state vector, so that a later merge can tell what was written since. */
export function momentIn({ ydoc, lineage }: RoomLink): NonNullable<Moment["live"]> {
  if (ydoc.store.clients.size > MAX_CLIENTS) return { lineage };
  return { lineage, stateVector: Buffer.from(Y.encodeStateVector(ydoc)).toString("base64") };
}

/**
 * What has changed in a room since `moment`. The Y.Doc can tell if the moment has a state vector of the same lineage.
 * Otherwise the saved history is used, which only a local room has. `batch` is what was written at that moment, if anything.
 */
export async function evidenceIn(
  store: Store,
  rooms: Rooms,
  documentId: string,
  { room, link }: LiveSession,
  moment: Moment,
  batch?: Changes,
): Promise<Evidence> {
  const live = moment.live && link.continues(moment.live.lineage) ? moment.live : undefined;
  const chars = live && ((id: string): BlockChars => room.chars(id));
  const { stateVector } = live ?? {};
  const loadLatest = async (): Promise<Latest | undefined> =>
    (await import("../history/versions.js")).lastSaved(store, documentId).catch(() => undefined);
  if (stateVector) {
    let later = await store.state.live.entriesAfter(documentId, moment.time);
    // The file costs its whole size to read, so that is done only when words of the batch may be missing.
    const needsFile = batch && wasSavedIntact(batch, later) && !isIntact(batch, (id) => room.get(id));
    const latest = needsFile ? await loadLatest() : undefined;
    // The entries must include the save that `latest` is, which may have come in between.
    if (latest) later = await store.state.live.entriesAfter(documentId, moment.time);
    return { chars, earlier: () => blocksRestored(room, stateVector, later, latest?.doc) };
  }
  if (rooms.kind === "remote") return { chars, earlier: () => undefined };
  const latest = await loadLatest();
  const saved = await savedSince(store.state, documentId, moment);
  return { chars, ...evidenceOf(() => [...saved, latest ? compare(latest.doc(), room) : null]) };
}
