import { randomBytes } from "node:crypto";
import type { Warning } from "../document/errors.js";
import { hasOurContent } from "../room/foreign.js";
import { isMarkedCreated, markCreated } from "../room/own-root.js";
import type { Source } from "../store/source.js";
import type { RoomLink } from "./link.js";
import type { LiveSession } from "./session.js";

const REFRESH_MS = 2000;

export const EMPTY_ROOM: Warning = {
  code: "EMPTY_ROOM",
  message: "The room was empty, and its server cannot tell an empty document from a misspelt id. Check the id.",
};

/** A remote server has a room for any id. Where nobody can tell whether a document stands behind it, one is assumed. */
export async function existsRemotely(session: LiveSession, source: Source, documentId: string): Promise<boolean> {
  const exists = await whetherStored(session.link, source, documentId);
  session.doubt = exists === undefined ? EMPTY_ROOM : undefined;
  return exists ?? true;
}

/** A server stores no document before its first edit, so an empty one that was made on purpose is marked in its room. */
export async function createRemotely(link: RoomLink): Promise<void> {
  await link.send({ id: randomBytes(16).toString("hex"), update: markCreated(link.ydoc) });
}

async function whetherStored(link: RoomLink, source: Source, documentId: string): Promise<boolean | undefined> {
  // The document may have been made since the server said so.
  if (link.missing && !hasOurContent(link.ydoc)) await link.refresh?.(REFRESH_MS);
  if (hasOurContent(link.ydoc) || isMarkedCreated(link.ydoc)) return true;
  if (link.missing !== undefined) return !link.missing;
  // No source is set, or it fails, and the room works without it.
  return source.load(documentId).then(
    (stored) => stored !== null,
    () => undefined,
  );
}
