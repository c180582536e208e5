import * as Y from "yjs";
import type { BlockChars } from "../document/chars.js";
import { compare } from "../document/compare.js";
import type { Evidence } from "../document/merge/texts.js";
import { evidenceOf, savedSince } from "../history/evidence.js";
import type { Moment } from "../plan/command.js";
import { blocksRestored } from "../room/since.js";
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
 * Otherwise the saved history is used, which only a local room has.
 */
export async function evidenceIn(
  store: Store,
  rooms: Rooms,
  documentId: string,
  { room, link }: LiveSession,
  moment: Moment,
): Promise<Evidence> {
  const live = moment.live && link.continues(moment.live.lineage) ? moment.live : undefined;
  const chars = live && ((id: string): BlockChars => room.chars(id));
  const { stateVector } = live ?? {};
  if (stateVector) {
    const later = await store.state.live.entriesAfter(documentId, moment.time);
    return { chars, earlier: () => blocksRestored(room, stateVector, later) };
  }
  if (rooms.kind === "remote") return { chars, earlier: () => undefined };
  const latest = await (await import("../history/versions.js")).lastSaved(store, documentId).catch(() => undefined);
  const saved = await savedSince(store.state, documentId, moment);
  return { chars, ...evidenceOf(() => [...saved, latest ? compare(latest.doc(), room) : null]) };
}
