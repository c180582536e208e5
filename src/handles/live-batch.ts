import type { BlockChars } from "../document/chars.js";
import type { Revertible } from "../interpreter/revert.js";
import { Aliases } from "../room/aliases.js";
import type { RoomDocument } from "../room/document.js";
import type { LiveState } from "../state/live.js";
import type { OwnEntry } from "./history.js";
import type { RoomLink } from "./link.js";

/** An entry as this room can take it back: by the identities of its characters if they are this room's, else by diff. */
export async function revertibleIn(
  room: RoomDocument,
  link: RoomLink,
  state: LiveState,
  entry: OwnEntry,
): Promise<Revertible> {
  const { changes, live, documentId } = entry;
  if (!live || !link.continues(live.lineage)) return { changes };
  const recorded = await state.aliases(documentId);
  const aliases = new Aliases(
    recorded.filter(({ lineage }) => link.continues(lineage)).flatMap((found) => found.aliases),
  );
  return { changes: aliases.resolveChanges(changes), chars: (id): BlockChars => aliases.resolve(room.chars(id)) };
}
