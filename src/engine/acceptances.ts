import type { Caller } from "../request/access.js";
import type { State } from "../state/state.js";
import type { HandleResolver } from "./handle-resolver.js";

/**
 * In a room, a proposal counts as accepted once its batch is recorded, which is before the batch is sent. If the process
 * was killed in between, this sends it. Returns the proposals whose acceptance by `actor` the room has still not confirmed.
 */
export async function deliverAcceptances(
  state: State,
  resolver: HandleResolver,
  caller: Caller,
  actor: string,
  documentId: string,
): Promise<string[]> {
  const unconfirmed = async (): Promise<string[]> => {
    const ids: string[] = [];
    for (const { batchId } of await state.live.outbox(documentId, actor)) {
      const proposal = (await state.latestOf(batchId))?.batch?.proposal;
      if (proposal) ids.push(proposal.id);
    }
    return ids;
  };
  const waiting = await unconfirmed();
  const handle = waiting.length > 0 && (await resolver.resolve(caller, { documentId }, true).catch(() => undefined));
  if (!handle) return waiting;
  await resolver.use(caller, handle, false, async (document) => document.deliver?.(caller.signal));
  return unconfirmed();
}
