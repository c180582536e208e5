import { hostname } from "node:os";
import { nanoid } from "nanoid";
import { CoscribeError } from "../document/errors.js";
import { errorCode } from "../state/file-lock.js";
import type { RoomOwner, RoomStatus } from "../state/rooms.js";

/**
 * A room's owner that has not renewed for this long counts as dead. If it was only suspended, its writes are refused.
 */
export const OWNER_SILENCE_MS = 30_000;

export const DOCUMENT_GONE = "The document was deleted or moved away. Put it back to resume.";

export function newOwner(seenAt: number): RoomOwner {
  return { token: nanoid(10), host: hostname(), pid: process.pid, started: performance.timeOrigin, seenAt };
}

/** Owner tokens that this process gave up but could not release in the state, as on a full disk. */
export const abandonedTokens = new Set<string>();

export function isAlive(owner: RoomOwner | null | undefined): boolean {
  if (!owner || Date.now() - owner.seenAt > OWNER_SILENCE_MS) return false;
  // Another host's process cannot be probed. A `seenAt` far in the future means that the clock stepped back: dead too.
  if (owner.host !== hostname()) return owner.seenAt - Date.now() <= OWNER_SILENCE_MS;
  // A restarted container reuses its pid, so compare the start time too.
  if (owner.pid === process.pid) return owner.started === performance.timeOrigin && !abandonedTokens.has(owner.token);
  try {
    return process.kill(owner.pid, 0);
  } catch (error) {
    return errorCode(error) !== "ESRCH";
  }
}

/** Whether a room has edits that its document lacks, and that no process is about to write back. */
export function isStranded({ lags, owner, paused, scheduled }: RoomStatus): boolean {
  return lags && (paused !== undefined || !(scheduled || isAlive(owner)));
}

export function ownedByRoom(): CoscribeError {
  return new CoscribeError("STORED_WRITE_FORBIDDEN", "The document is open in a room of `coscribe serve`.", {
    hint: 'Open it with mode "auto" or "live" to edit it there, or stop the server. Without the server\'s data folder, that needs --sync-url.',
    details: { reason: "room" },
  });
}

export function roomUnavailable(message: string): CoscribeError {
  return new CoscribeError("SOURCE_UNAVAILABLE", message, { details: { reason: "room" } });
}
