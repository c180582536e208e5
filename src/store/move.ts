import { nanoid } from "nanoid";
import { isRetired } from "../state/identity.js";
import type { Entry, Head, Intent, Move, Retry } from "../state/state.js";
import type { MoveOutcome, Stored } from "./source.js";
import { type Stores, trashOf } from "./trash.js";

// Moving a document to another id, into the trash or out of it. An intent is recorded under each id, the source acts,
// and one transaction then moves the state. Whoever finds such an intent later asks the source what happened.

export interface PlannedMove {
  move: Move;
  entry: Entry;
  retry?: Retry;
  /** The document, unless it is in the trash. */
  base: Stored | null;
  /** The head of each id, as it was read under the locks. */
  heads: Map<string, Head>;
}

/** Call it under the lock of each id. If it throws, the next holder of either lock settles the move. */
export function moveDocument(store: Stores, { move, entry, retry, base, heads }: PlannedMove): Promise<MoveOutcome> {
  const { state, atomically } = store;
  const [head] = heads.values();
  const intent = { token: nanoid(10), proof: base?.origin ?? "", head: head as Head, entry, patch: [], retry, move };
  const run = async (): Promise<MoveOutcome> => {
    let announced = true;
    for (const [id, expected] of heads) announced &&= await state.beginSave(id, expected, intent);
    const outcome = announced ? await act(store, move, base as Stored) : "stale";
    await state.endMove(intent, outcome === "done");
    return outcome;
  };
  return atomically ? atomically(run) : run();
}

async function act(store: Stores, { from, to, trashed }: Move, base: Stored): Promise<MoveOutcome> {
  if (!trashed) return (await store.source.rename?.(from, to, base)) ?? "stale";
  const trash = trashOf(store);
  return (await (isRetired(to) ? trash?.put(trashed, base) : trash?.restore(trashed, to))) ?? "stale";
}

export async function settleMove(store: Stores, intent: Intent, move: Move): Promise<void> {
  await store.state.endMove({ ...intent, move }, await hasHappened(store, move, intent.proof));
}

async function hasHappened(store: Stores, { from, to, trashed }: Move, origin: string): Promise<boolean> {
  const trash = trashOf(store);
  if (trashed) return (await (isRetired(to) ? trash?.wasPut(trashed) : trash?.wasRestored(trashed, to))) ?? false;
  const there = await store.source.load(to);
  return there !== null && (there.origin === origin || (await store.source.load(from)) === null);
}
