import { nanoid } from "nanoid";
import * as z from "zod";
import type { BlockState, Changes } from "../../document/changes.js";
import { CoscribeError, type Warning } from "../../document/errors.js";
import type { Reader } from "../../document/model.js";
import { keyReused } from "../../history/history.js";
import { checkSignal } from "../../history/planning.js";
import type { Batch } from "../../plan/batch.js";
import { defineCommand } from "../../plan/command.js";
import { takeBack } from "../../plan/merge/undo.js";
import { type BatchRequest, type Executed, UNDELIVERED } from "../../request/open-document.js";
import { type ChangesetRecord, partId } from "../../state/changesets.js";
import { isRetired } from "../../state/identity.js";
import type { LoggedEntry, Retry, RetryKey } from "../../state/state.js";
import type { Store } from "../../store/stored-file.js";
import type { KeyClaims } from "../key-claims.js";
import { withWarnings } from "../links/headings.js";
import { pendingUpTo } from "../pending-batches.js";

/** One document's share of a changeset. */
export interface Part {
  documentId: string;
  batch: Batch;
  /** Overrides the defaults of the batch's request. */
  request?: Partial<BatchRequest>;
  /** The caller did not name the document, so the agent does not stay in its room. */
  unnamed?: boolean;
  /** Rewrites an error of this part for the caller. */
  locate?(error: CoscribeError): void;
}

/** What changesets need from `Handles`. Everything is done as one caller. */
export interface ChangesetHost {
  store: Store;
  claims: KeyClaims;
  signal: AbortSignal;
  /** Authorizes and runs a part. With `propose`, stores it as a proposal. */
  run(part: Part, request: Partial<BatchRequest>, propose?: { reason?: string }): Promise<Executed>;
  /** Authorizes a write, and reads the document, which settles a save that was cut off. */
  look<T>(documentId: string, look: (doc: Reader) => T): Promise<T>;
  /** Authorizes a write, and delivers a pending batch. Throws unless its document then has it. */
  confirm(entry: LoggedEntry): Promise<void>;
  /** True only if the caller may write the document, and it is known not to exist. */
  isMissing(documentId: string): Promise<boolean>;
  mayRead(documentId: string): Promise<boolean>;
  mayWrite(documentId: string): Promise<boolean>;
  /** Warns of the links to headings that the parts run so far have renamed or removed. */
  linksToLostHeadings(): Promise<Warning[]>;
}

/** A part that was planned and not applied. */
export interface Rehearsed {
  result: Executed;
  /** Below zero if it only adds content, above zero if it only removes some. */
  removes: number;
}

/** The parts to write, in order, and the results of those that need no writing. */
export interface Planned {
  parts: Part[];
  results: Map<string, Executed>;
  /** Stored as JSON, and given to `plan` when a changeset that was cut off is finished. */
  kept?: unknown;
}

export interface Job {
  claim: RetryKey;
  root?: string;
  dryRun?: boolean;
  propose?: { reason?: string };
  /** Rehearses every part, and throws if one is refused. Given `kept`, it only builds the same parts again. */
  plan(kept?: unknown): Promise<Planned>;
}

export interface Written {
  /** The id of the batch or the proposal. Undefined if nothing was written. */
  id?: string;
  /** By document id. */
  results: Map<string, Executed>;
}

/** A lock for a changeset that has no idempotency key. */
export function newClaim(): RetryKey {
  return partKey("", nanoid(12));
}

/** A document's keys move with it. The key of a call that renames it must still be found under the old id. */
export function keyThatStays<T extends RetryKey>(retry: T): T {
  return { ...retry, documentId: "", key: JSON.stringify([retry.documentId, retry.key]) };
}

/** Every part is written under a key of its own, so that running it again tells what became of it. */
function partKey(documentId: string, id: string): Omit<Retry, "result"> {
  return { principal: "\\changeset", documentId, key: id, hash: "" };
}

/** Runs every check of a part, and changes nothing. */
export async function rehearse(host: ChangesetHost, part: Part, dryRun?: boolean): Promise<Rehearsed> {
  let removes = 0;
  const onPlanned: BatchRequest["onPlanned"] = ({ changes }): void => {
    removes = removalRank(changes);
  };
  // A part id tells an undo that it may take back a part.
  const result = await runPart(host, part, { ...(dryRun ? { dryRun } : { rehearsal: true }), part: "", onPlanned });
  return { result, removes };
}

export async function rehearseAll(host: ChangesetHost, parts: Part[], dryRun?: boolean): Promise<Planned> {
  const results = new Map<string, Executed>();
  for (const part of parts) results.set(part.documentId, (await rehearse(host, part, dryRun)).result);
  return { parts, results };
}

function removalRank({ blocks }: Changes): number {
  const size = (side: BlockState | null): number => (side ? JSON.stringify(side.block.data).length : 0);
  const growth = blocks.map(({ before, after }) => size(after) - size(before));
  return Number(growth.some((by) => by < 0)) - Number(growth.some((by) => by > 0));
}

async function runPart(host: ChangesetHost, ...[part, ...rest]: Parameters<ChangesetHost["run"]>): Promise<Executed> {
  try {
    return await host.run(part, ...rest);
  } catch (error) {
    if (!(error instanceof CoscribeError)) throw error;
    const { documentId } = part;
    if (await host.mayRead(documentId)) error.details = { ...error.details, documentId };
    else if (part.unnamed) throw notAllAllowed();
    part.locate?.(error);
    throw error;
  }
}

export function notAllAllowed(): CoscribeError {
  return new CoscribeError("FORBIDDEN", "You may not change all that this would change.");
}

/** Runs a job under its lock. With `retry`, a second call answers as the first did, or finishes what that began. */
export function writeOnce<T extends { warnings?: Warning[] }>(
  host: ChangesetHost,
  job: Job,
  retry: Omit<Retry, "result"> | undefined,
  reply: (written: Written) => T | Promise<T>,
): Promise<T> {
  const { state } = host.store;
  const answer = async (written: Written): Promise<T> =>
    withWarnings(await reply(written), await host.linksToLostHeadings());
  if (job.dryRun) return job.plan().then(({ results }) => answer({ results }));
  return host.claims.holding(job.claim, async () => {
    const first = retry && (await state.retry(retry));
    if (first && first.hash !== retry?.hash) throw keyReused();
    if (first?.result) return { ...(first.result as T), replayed: true };
    const begin = async (changeset: string): Promise<void> =>
      retry && state.putRetry({ ...retry, result: null, changeset });
    const written = await write(host, job, first?.changeset, begin);
    const result = await answer(written);
    // A stored answer would say "pending" for good. Without one, a retry sends the unconfirmed part again.
    if (retry && !isPending(written)) await state.putRetry({ ...retry, result, changeset: written.id });
    return result;
  });
}

/** Whether a room has yet to confirm the last part. */
export function isPending({ results }: Written): boolean {
  return [...results.values()].some(({ delivery }) => delivery.pending);
}

/**
 * Writes a changeset, or finishes the one called `earlierId`. `begin` is given the id of a new one before anything is
 * written. Call it under the job's lock.
 */
export async function write(
  host: ChangesetHost,
  job: Job,
  earlierId: string | undefined,
  begin: (id: string) => Promise<void>,
): Promise<Written> {
  const { state } = host.store;
  const earlier = earlierId === undefined ? undefined : await state.changeset(earlierId);
  if (earlier?.status === "abandoned") await abandon(host, earlier);
  else if (earlier) return writeParts(host, job, earlier, await job.plan(earlier.kept ?? null), true);

  const planned = await job.plan();
  if (planned.parts.length === 0) return { results: planned.results };
  checkSignal(host.signal);
  const id = job.propose ? `p${nanoid(10)}` : `b${nanoid(12)}`;
  const documents = planned.parts.map(({ documentId }) => documentId);
  const { claim, root, propose } = job;
  const record: ChangesetRecord = {
    id,
    claim,
    root,
    documents,
    unchanged: [...planned.results.keys()].filter((documentId) => !documents.includes(documentId)),
    status: "open",
    proposes: propose && true,
    kept: planned.kept,
  };
  await state.putChangeset(record);
  await begin(id);
  return writeParts(host, job, record, planned, false);
}

async function writeParts(
  host: ChangesetHost,
  { propose }: Job,
  record: ChangesetRecord,
  { parts, results }: Planned,
  resumed: boolean,
): Promise<Written> {
  // Once a part is written, cancelling must not stop the others.
  const { signal } = new AbortController();
  // A rename has two parts in one document: its own links, then the new id.
  const byDocument = new Map<string, Part[]>();
  for (const part of parts) byDocument.set(part.documentId, [...(byDocument.get(part.documentId) ?? []), part]);
  const written: number[] = [];
  let checked = !resumed || propose !== undefined;
  for (const [index, documentId] of record.documents.entries()) {
    const [id, part] = [partId(record.id, index), byDocument.get(documentId)?.shift() ?? movedProposal(parts[index])];
    const retry = partKey(documentId, id);
    let result: Executed;
    try {
      if (!part) throw notAllAllowed();
      const found = checked ? "new" : await fateOf(host, documentId, id);
      if (!checked && found === "new") await checkStillAdded(host, record, index);
      checked ||= found === "new";
      result =
        found === "written long ago"
          ? { ok: true, revision: "", batchId: id, results: [], delivery: { ...UNDELIVERED, durable: true } }
          : await runPart(host, part, { part: id, retry, signal }, propose);
    } catch (error) {
      await abandon(host, record, error);
      throw error;
    }
    results.set(documentId, result);
    if (result.batchId ?? result.proposalId) written.push(index);
    // A later part may remove what this one adds.
    if (result.delivery.pending && index < record.documents.length - 1)
      throw unfinished(record, "A room has not confirmed its part, so the later documents were not changed yet.");
  }
  await host.store.state.putChangeset({ ...record, status: "done", written, kept: keptWhenDone(record) });
  return { id: written.length > 0 ? record.id : undefined, results };
}

/** A proposal's parts keep their order, but follow a document that their own acceptance has renamed. */
function movedProposal(part: Part | undefined): Part | undefined {
  return part?.request?.proposal && part;
}

/** A keyed changeset is planned again if its answer was lost, so it keeps what that needs. */
function keptWhenDone({ claim, kept, root }: ChangesetRecord): unknown {
  return root !== undefined || claim.principal !== newClaim().principal ? kept : undefined;
}

/** Whether a part of a changeset that was cut off has been run. Its key is forgotten sooner than its history entry. */
async function fateOf(
  host: ChangesetHost,
  documentId: string,
  id: string,
): Promise<"new" | "run" | "written long ago"> {
  const { state } = host.store;
  await host.look(documentId, () => {});
  if (await state.retry(partKey(documentId, id))) return "run";
  return (await state.latestOf(id)) ? "written long ago" : "new";
}

/** Someone who saw a moved block twice may have deleted the copy. Finishing the move would then lose it. */
async function checkStillAdded(host: ChangesetHost, record: ChangesetRecord, count: number): Promise<void> {
  for (let index = 0; index < count; index++) {
    const entry = await host.store.state.latestOf(partId(record.id, index));
    const added = entry?.changes?.blocks.filter(({ before }) => !before) ?? [];
    if (!entry || added.length === 0) continue;
    if (await host.look(entry.documentId, (doc) => added.every(({ id }) => doc.get(id)))) continue;
    throw new CoscribeError(
      "CONFLICT",
      "The first call was cut off, and blocks that it added have been removed since.",
      {
        hint: "The rest was taken back. Read the documents before you send it again.",
      },
    );
  }
}

/**
 * Takes back the parts that were written, the last first, so that stopping at any point loses nothing. Throws
 * `OUTCOME_UNKNOWN` if it has to stop.
 */
export async function abandon(host: ChangesetHost, record: ChangesetRecord, cause?: unknown): Promise<void> {
  const { state } = host.store;
  const { signal } = new AbortController();
  try {
    await state.putChangeset({ ...record, status: "abandoned", kept: undefined });
    for (const [index, documentId] of [...record.documents.entries()].reverse()) {
      const id = partId(record.id, index);
      if (record.proposes) {
        await state.proposals.decide(id, { status: "rejected", by: "Coscribe", note: "It was not stored whole." });
        continue;
      }
      await settle(host, documentId, id);
      const entry = await state.latestOf(id);
      if (entry?.batch?.id !== id || entry.reverted) {
        if (entry) await confirmTakenBack(host, entry);
        continue;
      }
      const batch = revertingBatch(entry.kind === "undo" ? "redo" : "undo", id);
      const part = { documentId: entry.documentId, batch, unnamed: true };
      const { delivery } = await runPart(host, part, { part: "", anyOwner: true, signal });
      if (delivery.pending) throw new Error("A room has not confirmed that.");
    }
  } catch (error) {
    const why = [cause, error].flatMap((one) => (one instanceof Error ? one.message : []));
    throw unfinished(
      record,
      `The changeset stopped, and could not be taken back whole. ${[...new Set(why)].join(" ")}`,
    );
  }
}

/**
 * Call it before passing over a part that the history shows as taken back by `entry`. If no room has confirmed that, taking
 * back the next part could remove the only copy of a moved block.
 */
export async function confirmTakenBack(host: ChangesetHost, entry: LoggedEntry): Promise<void> {
  if (isRetired(entry.documentId) || (await pendingUpTo(host.store.state, entry)).length === 0) return;
  if (!(await host.mayWrite(entry.documentId))) throw notAllAllowed();
  await host.confirm(entry);
}

/** Settles a part's save if it was cut off. Throws if it cannot be told whether the part was written. */
export async function settle(host: ChangesetHost, documentId: string, id: string): Promise<void> {
  const { state } = host.store;
  if ((await state.document(documentId)).intent) await host.look(documentId, () => {});
  if ((await state.retry(partKey(documentId, id)))?.result === null)
    throw new CoscribeError("OUTCOME_UNKNOWN", "Whether one of its documents was changed cannot be told.");
}

function unfinished({ id }: ChangesetRecord, message: string): CoscribeError {
  return new CoscribeError("OUTCOME_UNKNOWN", message, {
    hint: "Some documents may be changed, and nothing is lost. Send it again with the same idempotencyKey, or undo details.batchId.",
    details: { batchId: id },
  });
}

/** A batch that undoes or redoes one part. */
export function revertingBatch(step: "undo" | "redo", id: string): Batch {
  const command = defineCommand({
    name: `history.${step}`,
    summary: "Take back a part of a changeset.",
    args: z.object({ batchId: z.string() }),
    alone: true,
    unbudgeted: true,
    prepare: (_args, context) => context.takeBack(step, id),
    run: (draft, _args, earlier) => takeBack(draft, earlier),
  });
  return { steps: [{ command, args: { batchId: id }, ref: undefined }], writes: true, warnings: [], echo: "ids" };
}
