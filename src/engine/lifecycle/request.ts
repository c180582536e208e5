import { CoscribeError } from "../../document/errors.js";
import type { DocumentChange } from "../../document/lifecycle.js";
import { markdownExtension } from "../../formats/choose-format.js";
import { checkNoChangeset, checkRevertible, entryInScope, type OwnEntry, replay } from "../../history/history.js";
import type { BatchRequest } from "../../request/open-document.js";
import { idOf, isRetired, retiredKey } from "../../state/identity.js";
import type { Entry } from "../../state/state.js";
import { wasSaved } from "../../store/identity.js";
import { type Store, StoredFile } from "../../store/stored-file.js";
import { trashedIn } from "../../store/trash.js";
import { keyThatStays } from "../changesets/writer.js";

export type LifecycleEntry = OwnEntry & { lifecycle: NonNullable<Entry["lifecycle"]> };

/** What a batch asks to be done to a whole document. `reverts` is set for an undo or a redo. */
export interface Asked {
  change: DocumentChange;
  reverts?: LifecycleEntry;
}

/** Undefined for a batch that edits a document's content, or takes such an edit back. */
export async function askedBy(store: Store, request: BatchRequest): Promise<Asked | undefined> {
  const [{ batch, documentId }, { state }] = [request, store];
  const { command, args } = batch.steps[0] ?? {};
  if (command?.lifecycle && args) return { change: command.lifecycle(args, documentId) };
  const step = command?.name === "history.undo" ? "undo" : command?.name === "history.redo" ? "redo" : undefined;
  if (!step) return undefined;
  // This throws for a retry of a rename's undo, which may have left no history under the id.
  if (request.retry) await replay(state, { ...request, retry: keyThatStays(request.retry) });
  const batchId = args?.batchId as string | undefined;
  // A batch that was cut off may be the latest one.
  if ((await state.document(documentId)).intent) await new StoredFile(store, documentId).refresh(false);
  const key = batchId === undefined ? await historyKey(store, documentId) : documentId;
  const entry = await entryInScope(state, { ...request, documentId: key }, step, batchId);
  // The document need not exist for these, since a rename may have taken it away.
  if (!entry || entry.lifecycle) await checkNoChangeset(state, request, entry, batchId);
  if (!entry?.lifecycle) return undefined;
  // A retry finds its own undo here, and is answered from its key.
  const isRetry = request.retry && (await state.retry(request.retry));
  const { id, to } = entry.lifecycle;
  const names = [idOf(entry.documentId), id, to];
  const here = names.includes(documentId) ? entry.documentId : documentId;
  if (!isRetry) checkRevertible(entry, { ...request, documentId: here }, step, batchId);
  return { change: inverseOf(entry as LifecycleEntry), reverts: entry as LifecycleEntry };
}

/** A deleted document's history is in the trash with it, until another document takes its id. */
async function historyKey(store: Store, id: string): Promise<string> {
  const { head } = await store.state.document(id);
  if (head && wasSaved(head)) return id;
  const item = (await trashedIn(store)).find((one) => one.id === id);
  return item && !(await store.source.load(id)) ? retiredKey(id, item.token) : id;
}

function inverseOf({ lifecycle: done }: LifecycleEntry): DocumentChange {
  if (done.action === "delete") return { action: "restore", id: done.id, to: done.id, deletedAt: done.trashed };
  return done.action === "rename" ? { action: "rename", id: done.to, to: done.id } : { action: "delete", id: done.to };
}

/** Throws unless the batch that is to be taken back still stands, on the document that it left. */
export async function checkStillStands({ state }: Store, { batch, lifecycle }: LifecycleEntry): Promise<void> {
  const now = await state.latestOf(batch.id);
  if (now?.batch?.id !== batch.id || now.reverted)
    throw new CoscribeError("NOTHING_TO_UNDO", "That batch has just been taken back.");
  if (lifecycle.ofCopy || lifecycle.to === undefined || now.documentId === lifecycle.to) return;
  const fate = isRetired(now.documentId) ? "deleted or replaced" : "renamed";
  throw new CoscribeError("CONFLICT", `The document has been ${fate} since that batch.`, { retryable: false });
}

/** Throws if a document would be read in another format under the id `to`. */
export function checkNewId(id: string, to: string, markdown: boolean): void {
  const refuse = (message: string, hint?: string): never => {
    throw new CoscribeError("INVALID_ARGS", message, { path: "/commands/0/args/to", hint });
  };
  const extension = markdownExtension(id);
  if (markdown && !markdownExtension(to))
    refuse("A Markdown document's id ends with its extension.", `Use ${JSON.stringify(to + extension)}.`);
  if (!markdown && markdownExtension(to) && !extension)
    refuse("The document holds blocks, and a new id does not make it Markdown.", "Leave the extension out.");
  if (/\.json$/i.test(to) && !/\.json$/i.test(id)) refuse("An id has no .json at its end.");
}
