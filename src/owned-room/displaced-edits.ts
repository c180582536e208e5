import { type Changes, isEmpty } from "../document/changes.js";
import { canonical } from "../document/json.js";
import { shortHash } from "../state/location.js";
import type { RoomWriter } from "../state/records.js";
import type { Head, State } from "../state/state.js";

const REASON = "The document was changed from outside in the same place, and that change stands. The room had this.";

/**
 * Stores the room's edits that an outside change overrode, as a proposal. Call it before the room drops them. The id is
 * a hash of the conflict, so repeating an interrupted merge does not store a second proposal.
 */
export async function keepDisplaced(
  { proposals }: State,
  documentId: string,
  { counter, dialect }: Head,
  changes: Changes,
  writers: RoomWriter[],
  log: (message: string, fields: Record<string, unknown>) => void,
): Promise<void> {
  if (isEmpty(changes)) return;
  const id = `p${shortHash(canonical([documentId, counter, changes]))}`;
  if (await proposals.get(documentId, id)) return;
  const only = writers.length === 1 ? writers[0] : undefined;
  const author = { id: only?.id ?? "room", name: writers.map(({ id, name = id }) => name).join(", ") || "The room" };
  const owner = { principal: author.id, client: "room", handle: null, session: null };
  await proposals.add({
    id,
    documentId,
    time: Date.now(),
    counter,
    owner,
    author,
    reason: REASON,
    dialect,
    changes,
    displaced: true,
  });
  log("An outside change clashed with edits in the room, which are kept as a proposal.", { proposalId: id });
}
