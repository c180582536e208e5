import { CoscribeError } from "../../document/errors.js";
import type { ReachedChangeset } from "../../history/history.js";
import type { BatchRequest, Executed } from "../../request/open-document.js";
import { type ChangesetRecord, partId } from "../../state/changesets.js";
import { isRetired } from "../../state/identity.js";
import { replyFrom } from "./reply.js";
import {
  type ChangesetHost,
  confirmTakenBack,
  type Job,
  keyThatStays,
  notAllAllowed,
  type Part,
  type Planned,
  rehearseAll,
  revertingBatch,
  settle,
  writeOnce,
} from "./writer.js";

type Step = "undo" | "redo";
type Target = { documentId: string; batchId: string };

/** Undoes or redoes a changeset in all its documents. `asked` is the call on one of them. */
export async function revertChangeset(
  host: ChangesetHost,
  { changesetId, revision }: ReachedChangeset,
  asked: BatchRequest,
  propose: Job["propose"],
): Promise<Executed> {
  const { state } = host.store;
  const { batch, dryRun, owner, expectRevision, baseRevision } = asked;
  const step = batch.steps[0]?.command.name === "history.redo" ? "redo" : "undo";
  const rootId = (await state.changeset(changesetId))?.root ?? changesetId;
  const load = async (): Promise<ChangesetRecord> => (await state.changeset(rootId)) ?? Promise.reject(forgotten());
  const partOf = ({ documentId, batchId }: Target, index: number, all: Target[]): Part =>
    documentId === asked.documentId
      ? {
          documentId,
          batch: { ...revertingBatch(step, batchId), echo: batch.echo },
          // The first part in a document changes its revision.
          request: {
            owner,
            ...(all.findIndex((one) => one.documentId === documentId) === index && { expectRevision, baseRevision }),
          },
        }
      : { documentId, batch: revertingBatch(step, batchId), unnamed: true };

  const plan = async (kept?: unknown): Promise<Planned> => {
    if (kept) return { parts: (kept as Target[]).map(partOf), results: new Map() };
    const root = await load();
    const targets = await targetsOf(host, root, step, asked);
    const planned = await rehearseAll(host, targets.map(partOf), dryRun);
    // Otherwise a retry of the call that was cut off would write the rest.
    if (root.status === "open" && !dryRun) await state.putChangeset({ ...root, status: "abandoned", kept: undefined });
    return { ...planned, kept: targets };
  };
  const { claim, documents } = await load();
  const renames = (await state.latestOf(partId(rootId, documents.length - 1)))?.lifecycle !== undefined;
  const retry = asked.retry && renames ? keyThatStays(asked.retry) : asked.retry;
  const job = { claim, root: rootId, dryRun, propose, plan };
  return writeOnce(host, job, retry, (written) => replyFrom(asked.documentId, written, job, revision));
}

/** The parts that are left to undo or redo. An undo takes the last first, so that it too adds before it removes. */
async function targetsOf(
  host: ChangesetHost,
  root: ChangesetRecord,
  step: Step,
  asked: BatchRequest,
): Promise<Target[]> {
  if (step === "redo" && root.status !== "done")
    throw new CoscribeError("NOTHING_TO_REDO", "That changeset was never finished. Send it again.");
  const targets: Target[] = [];
  const renames: Target[] = [];
  let isHere = root.unchanged?.includes(asked.documentId) === true;
  for (const index of root.written ?? root.documents.keys()) {
    const batchId = partId(root.id, index);
    if (!root.written) await settle(host, root.documents[index] as string, batchId);
    const entry = await host.store.state.latestOf(batchId);
    isHere ||= (entry?.documentId ?? root.documents[index]) === asked.documentId;
    isHere ||= entry?.lifecycle !== undefined && [entry.lifecycle.id, entry.lifecycle.to].includes(asked.documentId);
    if (!entry?.batch) {
      if (root.written) throw forgotten();
      continue;
    }
    if (!asked.anyOwner && entry.batch.owner.principal !== asked.owner.principal)
      throw new CoscribeError("UNDO_NOT_OWN", "That batch is someone else's.");
    if (entry.reverted || (entry.kind === "undo") !== (step === "redo")) {
      if (!asked.dryRun) await confirmTakenBack(host, entry);
      continue;
    }
    if (isRetired(entry.documentId)) throw forgotten();
    if (!(await host.mayRead(entry.documentId))) throw notAllAllowed();
    (entry.lifecycle ? renames : targets).push({ documentId: entry.documentId, batchId });
  }
  if (!isHere) throw new CoscribeError("UNDO_OTHER_DOCUMENT", "That batch was written to other documents.");
  // A rename always comes last, since the other parts name the document by the id that it has now.
  const all = [...(step === "undo" ? targets.reverse() : targets), ...renames];
  if (all.length > 0) return all;
  throw new CoscribeError(step === "undo" ? "NOTHING_TO_UNDO" : "NOTHING_TO_REDO", `That batch is ${step}ne already.`);
}

function forgotten(): CoscribeError {
  const message = "Nothing was changed, because a part of that changeset is no longer in the history of its document.";
  return new CoscribeError("CONFLICT", message, { retryable: false });
}
