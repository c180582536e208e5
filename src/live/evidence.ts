import * as Y from "yjs";
import type { Changes } from "../document/changes.js";
import type { BlockChars } from "../document/chars.js";
import { compare } from "../document/compare.js";
import type { Evidence } from "../document/merge/texts.js";
import { type Reader, sameContent } from "../document/model.js";
import { evidenceOf, savedSince } from "../history/evidence.js";
import type { Latest } from "../history/versions.js";
import type { Moment } from "../plan/command.js";
import { blocksRestored } from "../room/since.js";
import { hashesAt } from "../state/live.js";
import type { Store } from "../store/stored-file.js";
import type { Rooms } from "./link.js";
import type { LiveSession } from "./session.js";

/**
 * A state vector grows with every client that ever wrote. Past this many, none is stored and merges use the history.
 */
const MAX_CLIENTS = 1000;

/** Records the room's lineage, state vector and revision, so that a later merge can tell what was written since. */
export function momentIn({ link: { ydoc, lineage }, revisions }: LiveSession): NonNullable<Moment["live"]> {
  if (ydoc.store.clients.size > MAX_CLIENTS) return { lineage };
  const stateVector = Buffer.from(Y.encodeStateVector(ydoc)).toString("base64");
  return { lineage, stateVector, revision: revisions.current() };
}

/**
 * What has changed in a room since `moment`. The Y.Doc can tell if the moment has a state vector of the same lineage.
 * Otherwise the saved history is used, which only a local room has. `toMerge` is the change that the evidence is for.
 */
export async function evidenceIn(
  store: Store,
  rooms: Rooms,
  documentId: string,
  { room, link }: LiveSession,
  moment: Moment,
  toMerge?: Changes,
): Promise<Evidence> {
  const live = moment.live && link.continues(moment.live.lineage) ? moment.live : undefined;
  const chars = live && ((id: string): BlockChars => room.chars(id));
  const { stateVector, revision } = live ?? {};
  const loadLatest = async (): Promise<Latest | undefined> =>
    (await import("../history/versions.js")).lastSaved(store, documentId).catch(() => undefined);
  if (stateVector) {
    // The hashes and the file cost the document's size to read, so that is done only when words may be missing.
    const needsHashes = revision !== undefined && !(toMerge && isUntouched(toMerge, room));
    const hashes = needsHashes ? await hashesAt(store.state.live, documentId, revision) : undefined;
    const latest = hashes && rooms.kind === "local" ? await loadLatest() : undefined;
    // The entries are read last, since they must include the save that `latest` is.
    const later = await store.state.live.entriesAfter(documentId, moment.time);
    return { chars, earlier: () => blocksRestored(room, stateVector, later, hashes && { hashes, saved: latest?.doc }) };
  }
  if (rooms.kind === "remote") return { chars, earlier: () => undefined };
  const latest = await loadLatest();
  const saved = await savedSince(store.state, documentId, moment);
  return { chars, ...evidenceOf(() => [...saved, latest ? compare(latest.doc(), room) : null]) };
}

/** Whether every block of a change is as the change expects it. */
function isUntouched({ blocks }: Changes, doc: Reader): boolean {
  return blocks.every(({ id, before }) => {
    const block = doc.get(id);
    return block && before ? sameContent(block, before.block) : !block && !before;
  });
}
