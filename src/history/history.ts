import { nanoid } from "nanoid";
import type { Changes } from "../document/changes.js";
import { CoscribeError, type ErrorCode } from "../document/errors.js";
import type { Dialect } from "../document/model.js";
import type { BatchRequest, Executed } from "../request/open-document.js";
import { isPart, publicId } from "../state/changesets.js";
import type { Entry, LoggedEntry, State } from "../state/state.js";

/** The history entry of a batch, with its changes recorded, so that it can be taken back. */
export type OwnEntry = LoggedEntry & { changes: Changes; batch: NonNullable<Entry["batch"]> };

/** Thrown when an undo or redo reaches a changeset, which must be taken back in all its documents. */
export class ReachedChangeset extends CoscribeError {
  readonly changesetId: string;

  constructor(changesetId: string) {
    super("INVALID_ARGS", "That batch changed several documents, and is taken back only as a whole.");
    this.changesetId = changesetId;
  }
}

/** The entry that an undo or redo is to take back. */
export async function entryToRevert(
  state: State,
  request: BatchRequest,
  dialect: Dialect,
  step: "undo" | "redo",
  batchId?: string,
): Promise<OwnEntry> {
  const entry = await entryInScope(state, request, step, batchId);
  await checkNoChangeset(state, request, entry, batchId);
  checkRevertible(entry, request, step, batchId);
  // The engine takes those back before a document is opened. This one came to the id while it was being read.
  if (entry.lifecycle)
    throw new CoscribeError("DOCUMENT_CHANGED", "The document has just been moved.", { hint: "Send the batch again." });
  if (entry.dialect !== dialect) {
    const blockIds = entry.changes.blocks.slice(0, 50).map(({ id }) => id);
    throw new CoscribeError("CONFLICT", `The document was converted from ${entry.dialect} after that batch.`, {
      retryable: false,
      details: { blockIds },
    });
  }
  return entry;
}

/** The named batch's latest entry, or the caller's next one to undo or redo. */
export function entryInScope(
  state: State,
  { documentId, owner, ownSession }: BatchRequest,
  step: "undo" | "redo",
  batchId?: string,
): Promise<LoggedEntry | undefined> {
  const session = ownSession ? (owner.session ?? undefined) : undefined;
  const scope = { principal: owner.principal, client: owner.client, handle: owner.handle ?? undefined, session };
  return batchId === undefined ? state.nextToRevert(documentId, step, scope) : state.latestOf(batchId);
}

/** Throws `ReachedChangeset` if an undo or redo names a changeset, or has come to a part of one. */
export async function checkNoChangeset(
  state: State,
  { part }: BatchRequest,
  entry: LoggedEntry | undefined,
  batchId?: string,
): Promise<void> {
  if (part === undefined && entry?.batch && isPart(entry.batch.root))
    throw new ReachedChangeset(publicId(entry.batch.root));
  const changeset = entry || batchId === undefined ? undefined : await state.changeset(batchId);
  if (changeset && !changeset.proposes) throw new ReachedChangeset(changeset.id);
}

export function checkRevertible(
  entry: LoggedEntry | undefined,
  { documentId, owner, anyOwner }: BatchRequest,
  step: "undo" | "redo",
  batchId?: string,
): asserts entry is OwnEntry {
  const path = batchId === undefined ? undefined : "/batchId";
  if (!entry?.batch || !entry.changes) {
    if (step === "redo") throw new CoscribeError("NOTHING_TO_REDO", "You have no undone batch to redo here.");
    const message =
      batchId === undefined ? "You have no batch to undo here." : `No batch "${batchId}" is in the history.`;
    const hint =
      batchId === undefined ? "A batch of another handle, client or process is undone by its batchId." : undefined;
    throw new CoscribeError("NOTHING_TO_UNDO", message, { path, hint });
  }
  if (!anyOwner && entry.batch.owner.principal !== owner.principal) {
    throw new CoscribeError("UNDO_NOT_OWN", "That batch is someone else's.", { path });
  }
  if (entry.documentId !== documentId) {
    throw new CoscribeError("UNDO_OTHER_DOCUMENT", "That batch was written to another document.", { path });
  }
  if (entry.kind === "comment")
    throw new CoscribeError("NOTHING_TO_UNDO", "A comment is no undo step. Use database.deleteComment.", { path });
  if (step === "redo" && batchId !== undefined && (entry.kind !== "undo" || entry.reverted))
    throw new CoscribeError("NOTHING_TO_REDO", `Batch "${batchId}" is not undone.`, { path });
  if (step === "undo" && (entry.kind === "undo" || entry.reverted)) {
    throw new CoscribeError("NOTHING_TO_UNDO", `Batch "${batchId}" is undone already.`, { path });
  }
}

/** The history entry for a batch that is about to be applied. */
export function newEntry(
  request: BatchRequest,
  dialect: Dialect,
  changes: Changes,
  reverts?: OwnEntry,
): Entry & Pick<OwnEntry, "batch"> {
  const id = request.part || `b${nanoid(12)}`;
  const comments = request.batch.steps.some(({ command }) => command.comment);
  // An undo restores `before` with its source text. The source text of `after` is never needed.
  const blocks = changes.blocks.map((change) =>
    change.after
      ? { ...change, after: { ...change.after, block: { ...change.after.block, source: undefined } } }
      : change,
  );
  return {
    kind: reverts ? (reverts.kind === "undo" ? "redo" : "undo") : comments ? "comment" : "edit",
    time: Date.now(),
    dialect,
    changes: { ...changes, blocks },
    batch: {
      id,
      root: reverts?.batch.root ?? id,
      reverts: reverts?.batch.id,
      owner: request.owner,
      restores: request.batch.steps.find(({ command }) => command.name === "history.restore")?.args.version as
        | string
        | undefined,
      author: { id: request.author.id, name: request.author.name ?? request.author.id },
      proposal: request.proposal,
    },
  };
}

/** The stored result for a batch whose idempotency key was used before, or undefined for a new key. */
export async function replay(state: State, { retry, dryRun }: BatchRequest): Promise<Executed | undefined> {
  const first = retry && !dryRun ? await state.retry(retry) : undefined;
  if (!first) return undefined;
  if (first.hash !== retry?.hash) throw keyReused();
  if (first.changeset) throw new ReachedChangeset(first.changeset);
  if (first.result) return { ...(first.result as Executed), replayed: true };
  if (first.reset) throw roomReset();
  throw new CoscribeError(
    "OUTCOME_UNKNOWN",
    "The first call with this key was cut off, and whether it was applied cannot be told.",
    {
      hint: "Read the document. If the edit is missing, send it with a new key.",
    },
  );
}

export function keyReused(): CoscribeError {
  return new CoscribeError("INVALID_ARGS", "This idempotencyKey was used for other commands.", {
    path: "/idempotencyKey",
    hint: "Use a new key for each new batch.",
  });
}

export function roomReset(): CoscribeError {
  return new CoscribeError(
    "ROOM_RESET",
    "The room was reset before it confirmed the batch, which may or may not be in it.",
    {
      hint: "Read the document. If the edit is missing, send it again with a new key.",
      details: { outcome: "unknown" },
    },
  );
}

/** For batches that were answered as pending, and then were rejected or lost in a reset. */
export function lostBatches(code: ErrorCode, lostBatchIds: string[]): CoscribeError {
  const what = code === "REJECTED" ? "refused them" : "was reset before it confirmed them";
  return new CoscribeError(code, `Earlier batches were left pending, and the room ${what}. This call did nothing.`, {
    hint: "Read the document, and send again what is missing.",
    details: { lostBatchIds },
  });
}
