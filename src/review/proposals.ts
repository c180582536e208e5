import { nanoid } from "nanoid";
import * as z from "zod";
import type { BlockState } from "../document/changes.js";
import { CoscribeError, type Warning } from "../document/errors.js";
import { isMarkdown } from "../formats/choose-format.js";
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
import { storedIdIn } from "../store/source.js";
import type { Store } from "../store/stored-file.js";
import { type ProposalView, proposalView, SHOWN } from "./proposal-view.js";

/** What `Proposals` needs from `Handles`. */
export interface BatchRunner {
  authorize(caller: Caller, documentId: string, write: boolean): Promise<void>;
  /** Refreshes the document, so that after a rename or replacement the id leads to the right proposals. */
  identify(documentId: string): Promise<void>;
  /** Runs a batch as the caller. Fields of `request` override the defaults. */
  run(caller: Caller, documentId: string, batch: Batch, request: Partial<BatchRequest>): Promise<Executed>;
}

/** Plans a batch with a dry run of `execute`, and stores its changes as a proposal. */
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
    // Drop source text, since the file may be reformatted before acceptance. Keep it for the blocks that an undo
    // restores.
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
  const { dryRun: _, diff: _diff, ...planned } = await execute({ ...request, dryRun: true, onPlanned });
  // An undo that changes nothing needs no approval. Mark its batch undone, so that the next undo reaches the one
  // before.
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

/** Lets people list, accept and reject proposals. No MCP tool reaches this. */
export class Proposals {
  readonly #store: Store;
  readonly #runner: BatchRunner;

  constructor(store: Store, runner: BatchRunner) {
    this.#store = store;
    this.#runner = runner;
  }

  async list(caller: Caller, given: string): Promise<{ proposals: ProposalView[] }> {
    const documentId = await this.#enter(caller, given, false);
    const all = (await this.#store.state.proposals.list(documentId)).filter((one) => this.#isOffered(one));
    return { proposals: all.map((proposal) => proposalView(proposal, this.#store.catalogs, SHOWN.listed)) };
  }

  /** The documents with pending proposals that the caller may read, including ones that a proposal would create. */
  async waiting(caller: Caller): Promise<{ waiting: Waiting[] }> {
    const all = (await this.#store.state.proposals.waiting()).filter(({ documentId }) => !isRetired(documentId));
    const allowed = (id: string): Promise<boolean> =>
      this.#runner.authorize(caller, id, false).then(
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
  async show(caller: Caller, given: string, id: string, cursor?: string): Promise<ProposalView> {
    const documentId = await this.#enter(caller, given, false);
    const budget = cursor === undefined ? SHOWN.whole : SHOWN.further;
    return proposalView(await this.#find(documentId, id), this.#store.catalogs, budget, cursor);
  }

  /**
   * Applies a proposal as one batch, owned by the caller and authored by the agent that proposed it. A proposed undo or
   * redo is owned by the agent instead, so that its next undo or redo continues from there.
   */
  accept(caller: Caller, given: string, id: string): Promise<Executed> {
    return this.#deciding(caller, given, id, async (proposed, documentId) => {
      const { author, owner, dialect, changes, creates, reverts } = proposed;
      const command = defineCommand({
        name: "proposal.accept",
        summary: "Apply a proposal.",
        args: z.object({}),
        alone: true,
        unbudgeted: true,
        prepare: async (_args, context): Promise<EarlierChanges | undefined> => {
          // Check again: loading the document has settled any interrupted save, which may have accepted this proposal.
          await this.#pending(documentId, id);
          const latest = reverts && (await this.#store.state.latestOf(reverts.batchId));
          if (latest && (latest.reverted || (latest.kind === "undo") !== (reverts.step === "redo"))) return undefined;
          if (latest) await context.takeBack(reverts.step, reverts.batchId);
          return { changes, evidence: await context.evidenceSince(proposed) };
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
      const result = await this.#runner.run(caller, documentId, batch, request);
      if (result.unchanged) await this.#store.state.proposals.decide(id, { status: "accepted", by: caller.principal });
      return { ...result, proposalId: id };
    });
  }

  /** `note` goes back to the agent. */
  reject(
    caller: Caller,
    given: string,
    id: string,
    note?: string,
  ): Promise<{ proposalId: string; status: "rejected" }> {
    return this.#deciding(caller, given, id, async (_proposal, documentId) => {
      const decided = await this.#store.state.proposals.decide(id, { status: "rejected", by: caller.principal, note });
      if (!decided) await this.#pending(documentId, id);
      return { proposalId: id, status: "rejected" };
    });
  }

  /** Returns the id as it is stored. */
  async #enter(caller: Caller, given: string, write: boolean): Promise<string> {
    const documentId = await storedIdIn(this.#store.source, given);
    await this.#runner.authorize(caller, documentId, write);
    await this.#runner.identify(documentId);
    return documentId;
  }

  /** Runs `decide` under a lock on the proposal, so that it cannot be rejected while it is being accepted. */
  async #deciding<T>(
    caller: Caller,
    given: string,
    id: string,
    decide: (proposal: Proposal, documentId: string) => Promise<T>,
  ): Promise<T> {
    const documentId = await this.#enter(caller, given, true);
    return this.#store.state.lock(`\\proposal ${id}`, async () =>
      decide(await this.#pending(documentId, id), documentId),
    );
  }

  /** Where Markdown is off, another process may still have proposed a Markdown document under the id. */
  #isOffered({ dialect }: Pick<Proposal, "dialect">): boolean {
    return this.#store.source.markdown || !isMarkdown(dialect);
  }

  async #find(documentId: string, id: string): Promise<KeptProposal> {
    const proposal = await this.#store.state.proposals.get(documentId, id);
    if (proposal && this.#isOffered(proposal)) return proposal;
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
