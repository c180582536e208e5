import { nanoid } from "nanoid";
import * as z from "zod";
import type { BlockState } from "../document/changes.js";
import { CoscribeError, type Warning } from "../document/errors.js";
import type { DocumentChange } from "../document/lifecycle.js";
import { isMarkdown } from "../formats/choose-format.js";
import { replay } from "../history/history.js";
import { type Batch, hasEffect, located, type Step } from "../plan/batch.js";
import { type Command, defineCommand } from "../plan/command.js";
import { applyProposed, type EarlierChanges } from "../plan/merge/undo.js";
import { type DiffBudget, diffPage } from "../read/diff-page.js";
import { documentSummary } from "../read/summary.js";
import type { Caller } from "../request/access.js";
import type { BatchRequest, Executed } from "../request/open-document.js";
import { type ChangesetRecord, isPart, partId, publicId } from "../state/changesets.js";
import { isRetired } from "../state/identity.js";
import type { Decision, KeptProposal, Proposal, Waiting } from "../state/proposals.js";
import { RETENTION, type State } from "../state/state.js";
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
  acceptChangeset(
    caller: Caller,
    documentId: string,
    id: string,
    of: (part: Proposal) => Acceptance,
  ): Promise<Executed>;
  rejectChangeset(caller: Caller, id: string, decision: Decision): Promise<void>;
}

/** The batch that applies a proposal. */
export interface Acceptance {
  batch: Batch;
  request: Partial<BatchRequest>;
}

export const PROPOSED: Warning = {
  code: "PROPOSED",
  message: "Nothing has changed yet. A person must accept the proposal.",
};

/** The proposals that make up a changeset's, in the order in which they are applied. */
export async function partsOf({ proposals }: State, { id, documents }: ChangesetRecord): Promise<KeptProposal[]> {
  const parts: KeptProposal[] = [];
  for (const index of documents.keys()) {
    const documentId = await proposals.documentOf(partId(id, index));
    const part = documentId === undefined ? undefined : await proposals.get(documentId, partId(id, index));
    if (part) parts.push(part);
  }
  return parts;
}

export function decidedAlready(id: string, { status, by }: Decision): CoscribeError {
  return new CoscribeError("CONFLICT", `Proposal "${publicId(id)}" was ${status} already, by ${by}.`, {
    retryable: false,
    details: { status },
  });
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
    id: request.part || `p${nanoid(10)}`,
    documentId,
    time: Date.now(),
    owner,
    author: { ...author, name: author.name ?? author.id },
    reason,
    ...kept,
  };
  const result = { ...planned, proposalId: proposal.id, warnings: [PROPOSED, ...(planned.warnings ?? [])] };
  const outcome = await state.proposals.add(proposal, retry && { ...retry, result });
  if (outcome === "kept") return result;
  const first = outcome === "key taken" && (await replay(state, request));
  if (first) return first;
  const limit = `${RETENTION.proposalsPerDocument} proposals or 64 MiB`;
  throw new CoscribeError("PRECONDITION_FAILED", `The document is at its limit of ${limit} waiting for a person.`, {
    details: { reason: "limit" },
  });
}

/** The step that applies a proposed change to a whole document, or the undo or redo of one. */
function lifecycleStep(accept: Command, { lifecycle, reverts }: Proposal): Step {
  const command: Command = reverts
    ? { ...accept, name: `history.${reverts.step}` }
    : { ...accept, lifecycle: () => lifecycle as DocumentChange };
  return { command, args: { batchId: reverts?.batchId }, ref: undefined };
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
    const proposals: ProposalView[] = [];
    for (const proposal of all) {
      // A rename may have two parts here. While they wait, the view of its links has the row for the new id too.
      const twin = all.find(({ id }) => id !== proposal.id && publicId(id) === publicId(proposal.id));
      if (!twin || !proposal.lifecycle === !proposal.decision)
        proposals.push(await this.#view(caller, proposal, SHOWN.listed));
    }
    return { proposals };
  }

  /** The documents with pending proposals that the caller may read, including ones that a proposal would create. */
  async waiting(caller: Caller): Promise<{ waiting: Waiting[] }> {
    const all = (await this.#store.state.proposals.waiting()).filter(({ documentId }) => !isRetired(documentId));
    const shown = await firstAllowed(
      all.map(({ documentId }) => ({ id: documentId })),
      all.length,
      (id) => this.#mayRead(caller, id),
    );
    return { waiting: shown.flatMap((index) => all[index] ?? []) };
  }

  /** The whole proposal, or with `cursor` the page that follows what a list showed. */
  async show(caller: Caller, given: string, id: string, cursor?: string): Promise<ProposalView> {
    const documentId = await this.#enter(caller, given, false);
    const budget = cursor === undefined ? SHOWN.whole : SHOWN.further;
    return this.#view(caller, await this.#find(documentId, id), budget, cursor);
  }

  /**
   * Applies a proposal as one batch, owned by the caller and authored by the agent that proposed it. A proposed undo or
   * redo is owned by the agent instead, so that its next undo or redo continues from there.
   */
  async accept(caller: Caller, given: string, id: string): Promise<Executed> {
    const documentId = await this.#enter(caller, given, true);
    if (isPart((await this.#find(documentId, id)).id))
      return this.#runner.acceptChangeset(caller, documentId, publicId(id), (part) => this.#acceptance(caller, part));
    return this.#deciding(documentId, id, async (proposed) => {
      const { batch, request } = this.#acceptance(caller, proposed);
      const result = await this.#runner.run(caller, documentId, batch, request);
      if (result.unchanged) await this.#store.state.proposals.decide(id, { status: "accepted", by: caller.principal });
      return { ...result, proposalId: id };
    });
  }

  /** `note` goes back to the agent. */
  async reject(
    caller: Caller,
    given: string,
    id: string,
    note?: string,
  ): Promise<{ proposalId: string; status: "rejected" }> {
    const documentId = await this.#enter(caller, given, true);
    const decision: Decision = { status: "rejected", by: caller.principal, note };
    const rejectOne = async (): Promise<unknown> =>
      (await this.#store.state.proposals.decide(id, decision)) || this.#pending(documentId, id);
    if (isPart((await this.#find(documentId, id)).id))
      await this.#runner.rejectChangeset(caller, publicId(id), decision);
    else await this.#deciding(documentId, id, rejectOne);
    return { proposalId: id, status: "rejected" };
  }

  #acceptance(caller: Caller, proposed: Proposal): Acceptance {
    const { id, documentId, author, owner, dialect, changes, creates, reverts, lifecycle } = proposed;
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
    const step = lifecycle ? lifecycleStep(command, proposed) : { command, args: {}, ref: undefined };
    const batch = { steps: [step], writes: true, warnings: [] };
    const proposal = { id, proposedBy: author.name, acceptedBy: caller.principal };
    const request = {
      author,
      proposal,
      create: creates === true,
      createAs: creates ? dialect : undefined,
      ...(reverts && { owner, anyOwner: true }),
    };
    return { batch, request };
  }

  async #view(caller: Caller, proposal: KeptProposal, budget: DiffBudget, cursor?: string): Promise<ProposalView> {
    const { state, catalogs } = this.#store;
    const view = proposalView(proposal, catalogs, budget, cursor);
    const whole = budget === SHOWN.whole;
    const wanted = isPart(proposal.id) && cursor === undefined && (whole || !proposal.decision);
    const record = wanted ? await state.changeset(publicId(proposal.id)) : undefined;
    if (!record) return view;
    const others: ProposalView["others"] = [];
    for (const { id, documentId, changes, dialect, lifecycle } of await partsOf(state, record)) {
      if (id === proposal.id || isRetired(documentId) || !(await this.#mayRead(caller, documentId))) continue;
      if (lifecycle) view.changes.unshift(documentSummary(lifecycle));
      else if (documentId !== proposal.documentId)
        others.push({ documentId, ...(whole && diffPage(changes, catalogs[dialect], budget)) });
    }
    return others.length > 0 ? { ...view, others } : view;
  }

  #mayRead(caller: Caller, documentId: string): Promise<boolean> {
    return this.#runner.authorize(caller, documentId, false).then(
      () => true,
      () => false,
    );
  }

  /** Returns the id as it is stored. */
  async #enter(caller: Caller, given: string, write: boolean): Promise<string> {
    const documentId = await storedIdIn(this.#store.source, given);
    await this.#runner.authorize(caller, documentId, write);
    await this.#runner.identify(documentId);
    return documentId;
  }

  /** Runs `decide` under a lock on the proposal, so that it cannot be rejected while it is being accepted. */
  #deciding<T>(documentId: string, id: string, decide: (proposal: Proposal) => Promise<T>): Promise<T> {
    return this.#store.state.lock(`\\proposal ${id}`, async () => decide(await this.#pending(documentId, id)));
  }

  /** Where Markdown is off, another process may still have proposed a Markdown document under the id. */
  #isOffered({ dialect }: Pick<Proposal, "dialect">): boolean {
    return this.#store.source.markdown || !isMarkdown(dialect);
  }

  async #find(documentId: string, id: string): Promise<KeptProposal> {
    const { proposals } = this.#store.state;
    const proposal =
      (await proposals.get(documentId, id)) ??
      (await proposals.list(documentId)).findLast((one) => publicId(one.id) === id);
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
    throw decidedAlready(id, decision);
  }
}
