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

/** Whether a remote room's document exists. If that is unknown, returns true and sets `session.doubt`. */
export async function existsRemotely(session: LiveSession, source: Source, documentId: string): Promise<boolean> {
  const exists = await whetherStored(session.link, source, documentId);
  session.doubt = exists === undefined ? EMPTY_ROOM : undefined;
  return exists ?? true;
}

/** Creates an empty document. A server stores nothing before the first edit, so this writes a marker into the room. */
export async function createRemotely(link: RoomLink): Promise<void> {
  await link.send({ id: randomBytes(16).toString("hex"), update: markCreated(link.ydoc) });
}

async function whetherStored(link: RoomLink, source: Source, documentId: string): Promise<boolean | undefined> {
  // The document may have been created since the server reported it missing.
  if (link.missing && !hasOurContent(link.ydoc)) await link.refresh?.(REFRESH_MS);
  if (hasOurContent(link.ydoc) || isMarkedCreated(link.ydoc)) return true;
  if (link.missing !== undefined) return !link.missing;
  // If there is no source, or it fails, the answer is unknown. The room still works.
  return source.load(documentId).then(
    (stored) => stored !== null,
    () => undefined,
  );
}
