import { hostname } from "node:os";
import { nanoid } from "nanoid";
import { CoscribeError } from "../document/errors.js";
import { errorCode } from "../state/file-lock.js";
import type { RoomOwner } from "../state/rooms.js";

/** An owner that has been silent for this long counts as dead. If it was only paused, its writes are refused. */
export const OWNER_SILENCE_MS = 30_000;

export function newOwner(seenAt: number): RoomOwner {
  return { token: nanoid(10), host: hostname(), pid: process.pid, started: performance.timeOrigin, seenAt };
}

/** The tokens that this process has given up while the state could not record that, as on a full disk. */
export const abandonedTokens = new Set<string>();

export function isAlive(owner: RoomOwner | null | undefined): boolean {
  if (!owner || Date.now() - owner.seenAt > OWNER_SILENCE_MS) return false;
  // After the clock has stepped back, only an owner on this host can be told from one that died before the step.
  if (owner.host !== hostname()) return owner.seenAt - Date.now() <= OWNER_SILENCE_MS;
  // A restarted container has the same pid again.
  if (owner.pid === process.pid) return owner.started === performance.timeOrigin && !abandonedTokens.has(owner.token);
  try {
    return process.kill(owner.pid, 0);
  } catch (error) {
    return errorCode(error) !== "ESRCH";
  }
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
