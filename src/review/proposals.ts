import { nanoid } from "nanoid";
import * as z from "zod";
import type { BlockState } from "../document/changes.js";
import { CoscribeError, type Warning } from "../document/errors.js";
import { replay } from "../history/history.js";
import { type Batch, hasEffect, located } from "../plan/batch.js";
import { defineCommand } from "../plan/command.js";
import { applyProposed, type EarlierChanges } from "../plan/merge/undo.js";
import type { Caller } from "../request/access.js";
import type { BatchRequest, Executed } from "../request/open-document.js";
import { isRetired } from "../state/identity.js";
import type { KeptProposal, Proposal, Waiting } from "../state/proposals.js";
import { RETENTION } from "../state/state.js";
import { firstAllowed } from "../store/listing.js";
import type { Store } from "../store/stored-file.js";
import { type ProposalView, proposalView, SHOWN } from "./proposal-view.js";

/** What proposals need of the handle manager. */
export interface BatchRunner {
  authorize(caller: Caller, documentId: string, write: boolean): Promise<void>;
  /** Finds out which document the id names now, since that decides whose proposals it has. */
  identify(documentId: string): Promise<void>;
  /** Runs a batch as the caller, with parts of its request replaced. */
  run(caller: Caller, documentId: string, batch: Batch, request: Partial<BatchRequest>): Promise<Executed>;
}

/** Plans a batch through `execute`, and keeps what it would change. */
export async function propose(
  { state }: Store,
  request: BatchRequest,
  reason: string | undefined,
  execute: (request: BatchRequest) => Promise<Executed>,
): Promise<Executed> {
  const acting = request.batch.steps.findIndex(hasEffect);
  if (acting >= 0) {
    const message = `${request.batch.steps[acting]?.command.name} acts outside the document at once, so it cannot be proposed.`;
    throw located(new CoscribeError("COMMAND_UNAVAILABLE", message, { details: { reason: "proposal" } }), acting);
  }
  const replayed = await replay(state, request);
  if (replayed) return replayed;
  let kept = undefined as Omit<Proposal, "id" | "documentId" | "time" | "owner" | "author"> | undefined;
  const onPlanned: BatchRequest["onPlanned"] = ({ draft, changes }, basis): void => {
    // The file may be spelt differently by the time that the proposal is accepted. What an undo brings back is not.
    const bare = (side: BlockState | null): BlockState | null =>
      side && { ...side, block: { ...side.block, source: undefined } };
    const blocks = changes.blocks.map(({ before, after, ...change }) => ({
      ...change,
      before: before && { ...(bare(before) as BlockState), chars: after ? draft.base.chars?.(change.id) : undefined },
      after: basis.reverts ? after : bare(after),
    }));
    const creates = request.create && draft.base.size === 0;
    kept = { ...basis, dialect: draft.dialect, changes: { ...changes, blocks }, creates };
  };
  const { dryRun: _, ...planned } = await execute({ ...request, dryRun: true, onPlanned });
  // An undo with nothing left to do needs nobody's consent, and the next one must reach the batch before it.
  if (kept?.reverts && planned.unchanged) await state.markReverted(kept.reverts.batchId);
  if (!kept || planned.unchanged) return planned;

  const { documentId, owner, author, retry } = request;
  const proposal: Proposal = {
    id: `p${nanoid(10)}`,
    documentId,
    time: Date.now(),
    owner,
    author: { ...author, name: author.name ?? author.id },
    reason,
    ...kept,
  };
  const waits: Warning = { code: "PROPOSED", message: "Nothing has changed yet. A person must accept the proposal." };
  const result = { ...planned, proposalId: proposal.id, warnings: [waits, ...(planned.warnings ?? [])] };
  const outcome = await state.proposals.add(proposal, retry && { ...retry, result });
  if (outcome === "kept") return result;
  const first = outcome === "key taken" && (await replay(state, request));
  if (first) return first;
  const limit = `${RETENTION.proposalsPerDocument} proposals or 64 MiB`;
  throw new CoscribeError("PRECONDITION_FAILED", `The document is at its limit of ${limit} waiting for a person.`, {
    details: { reason: "limit" },
  });
}

/** What people do with proposals. No MCP tool reaches this. */
export class Proposals {
  readonly #store: Store;
  readonly #desk: BatchRunner;

  constructor(store: Store, desk: BatchRunner) {
    this.#store = store;
    this.#desk = desk;
  }

  async list(caller: Caller, documentId: string): Promise<{ proposals: ProposalView[] }> {
    await this.#enter(caller, documentId, false);
    const all = await this.#store.state.proposals.list(documentId);
    return { proposals: all.map((proposal) => proposalView(proposal, this.#store.catalogs, SHOWN.listed)) };
  }

  /** Where proposals wait, among the documents that the caller may read. Some may not exist yet. */
  async waiting(caller: Caller): Promise<{ waiting: Waiting[] }> {
    const all = (await this.#store.state.proposals.waiting()).filter(({ documentId }) => !isRetired(documentId));
    const allowed = (id: string): Promise<boolean> =>
      this.#desk.authorize(caller, id, false).then(
        () => true,
        () => false,
      );
    const shown = await firstAllowed(
      all.map(({ documentId }) => ({ id: documentId })),
      all.length,
      allowed,
    );
    return { waiting: shown.flatMap((index) => all[index] ?? []) };
  }

  /** The whole proposal, or with `cursor` the page that follows what a list showed. */
  async show(caller: Caller, documentId: string, id: string, cursor?: string): Promise<ProposalView> {
    await this.#enter(caller, documentId, false);
    const budget = cursor === undefined ? SHOWN.whole : SHOWN.further;
    return proposalView(await this.#find(documentId, id), this.#store.catalogs, budget, cursor);
  }

  /**
   * Applies it as one batch of the caller's, written by the agent that proposed it. An undo or redo is the agent's own,
   * so that its next undo or redo goes on from there.
   */
  accept(caller: Caller, documentId: string, id: string): Promise<Executed> {
    return this.#deciding(caller, documentId, id, async (proposed) => {
      const { author, owner, dialect, changes, creates, reverts } = proposed;
      const command = defineCommand({
        name: "proposal.accept",
        summary: "Apply a proposal.",
        args: z.object({}),
        alone: true,
        unbudgeted: true,
        prepare: async (_args, host): Promise<EarlierChanges | undefined> => {
          // By now a save that was cut off has been settled, and it may have been this proposal's.
          await this.#pending(documentId, id);
          const latest = reverts && (await this.#store.state.latestOf(reverts.batchId));
          if (latest && (latest.reverted || (latest.kind === "undo") !== (reverts.step === "redo"))) return undefined;
          if (latest) await host.takeBack(reverts.step, reverts.batchId);
          return { changes, evidence: await host.evidenceSince(proposed) };
        },
        run(draft, _args, earlier): object {
          if (draft.dialect !== dialect)
            throw new CoscribeError("CONFLICT", `The document was converted from ${dialect} after it was proposed.`, {
              retryable: false,
            });
          if (earlier) applyProposed(draft, earlier);
          return {};
        },
      });
      const batch = { steps: [{ command, args: {}, ref: undefined }], writes: true, warnings: [] };
      const proposal = { id, proposedBy: author.name, acceptedBy: caller.principal };
      const request = { author, proposal, create: creates === true, ...(reverts && { owner, anyOwner: true }) };
      const result = await this.#desk.run(caller, documentId, batch, request);
      if (result.unchanged) await this.#store.state.proposals.decide(id, { status: "accepted", by: caller.principal });
      return { ...result, proposalId: id };
    });
  }

  /** `note` goes back to the agent. */
  reject(
    caller: Caller,
    documentId: string,
    id: string,
    note?: string,
  ): Promise<{ proposalId: string; status: "rejected" }> {
    return this.#deciding(caller, documentId, id, async () => {
      const decided = await this.#store.state.proposals.decide(id, { status: "rejected", by: caller.principal, note });
      if (!decided) await this.#pending(documentId, id);
      return { proposalId: id, status: "rejected" };
    });
  }

  async #enter(caller: Caller, documentId: string, write: boolean): Promise<void> {
    await this.#desk.authorize(caller, documentId, write);
    await this.#desk.identify(documentId);
  }

  /** The lock keeps a rejection from coming between an acceptance's check and its save. */
  async #deciding<T>(
    caller: Caller,
    documentId: string,
    id: string,
    decide: (proposal: Proposal) => Promise<T>,
  ): Promise<T> {
    await this.#enter(caller, documentId, true);
    return this.#store.state.lock(`\\proposal ${id}`, async () => decide(await this.#pending(documentId, id)));
  }

  async #find(documentId: string, id: string): Promise<KeptProposal> {
    const proposal = await this.#store.state.proposals.get(documentId, id);
    if (proposal) return proposal;
    throw new CoscribeError(
      "PROPOSAL_NOT_FOUND",
      `${JSON.stringify(documentId)} has no proposal ${JSON.stringify(id)}.`,
      {
        hint: "List the document's proposals. They are kept for 30 days.",
      },
    );
  }

  async #pending(documentId: string, id: string): Promise<Proposal> {
    const { decision, ...proposal } = await this.#find(documentId, id);
    if (!decision) return proposal;
    throw new CoscribeError("CONFLICT", `Proposal "${id}" was ${decision.status} already, by ${decision.by}.`, {
      retryable: false,
      details: { status: decision.status },
    });
  }
}
