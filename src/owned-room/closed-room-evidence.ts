import * as Y from "yjs";
import type { Catalogs } from "../document/catalog.js";
import type { Evidence } from "../document/merge/texts.js";
import type { Block } from "../document/model.js";
import { readSeededRoom } from "../room/index.js";
import { blocksRestored, type LaterEntry } from "../room/since.js";
import type { SavedRoom } from "../state/rooms.js";
import { replay } from "./journal.js";

/**
 * Sharpens the history's evidence for a moment in a room that has since closed. One write-back holds edits from both
 * before and after that moment, and only the saved Y.Doc can tell them apart.
 */
export function withClosedRoom(
  history: Evidence,
  saved: SavedRoom,
  stateVector: string,
  later: LaterEntry[],
  hashes: ReadonlyMap<string, number> | undefined,
  catalogs: Catalogs,
): Evidence {
  return {
    earlier(): Map<string, Block | null | undefined> | undefined {
      const changed = history.earlier();
      if (!changed) return undefined;
      const ydoc = replay(replay(new Y.Doc(), saved, "base"), saved, "unwritten");
      const room = readSeededRoom(ydoc, saved.dialect, catalogs);
      const written = blocksRestored(room, stateVector, later, hashes && { hashes });
      // A block that the room does not hold was made, or brought back, after it closed.
      return new Map([...changed.keys()].map((id) => [id, written.has(id) ? written.get(id) : (room.get(id) ?? null)]));
    },
  };
}
