import * as z from "zod";
import { CoscribeError } from "../document/errors.js";
import type { DocumentChange } from "../document/lifecycle.js";
import { isMarkdown } from "../formats/choose-format.js";
import type { Batch, Step } from "../plan/batch.js";
import { type Command, defineCommand } from "../plan/command.js";
import { applyProposed, type EarlierChanges } from "../plan/merge/undo.js";
import type { Change } from "../plan/proposal/division.js";
import type { Conflict } from "../plan/proposal/preview.js";
import type { Placements, ProposalView } from "../plan/proposal/shown.js";
import { type DiffBudget, type DiffPage, diffPage } from "../read/diff-page.js";
import { documentSummary } from "../read/summary.js";
import type { Caller } from "../request/access.js";
import type { BatchRequest, Executed } from "../request/open-document.js";
import { type ChangesetRecord, isPart, partId, publicId } from "../state/changesets.js";
import { isRetired } from "../state/identity.js";
import type { Decision, KeptProposal, Proposal, Waiting } from "../state/proposals.js";
import type { Selection } from "../state/records.js";
import type { State } from "../state/state.js";
import { firstAllowed } from "../store/listing.js";
import { storedIdIn } from "../store/source.js";
import type { Store } from "../store/stored-file.js";
import { type Divided, Divider, decidedAlready } from "./proposal/divided.js";
import { convertedSince, type Inspection, inspect, type Standing } from "./proposal/inspection.js";
import { changeView, proposalView, SHOWN } from "./proposal/view.js";

/** What `Proposals` needs from `Handles`. */
export interface BatchRunner {
  authorize(caller: Caller, documentId: string, write: boolean): Promise<void>;
  /** Refreshes the document, so that after a rename or replacement the id leads to the right proposals. */
  identify(documentId: string): Promise<void>;
  /** Runs a batch as the caller. Fields of `request` override the defaults. */
  run(caller: Caller, documentId: string, batch: Batch, request: Partial<BatchRequest>): Promise<Executed>;
  /** Sends the caller's acceptances that a room has not confirmed. Returns the proposals for which that is still so. */
  deliver(caller: Caller, documentId: string): Promise<string[]>;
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

/** Present in the answer when only some of a proposal's changes were decided. */
export interface Remainder {
  changeIds?: string[];
  pendingChanges?: number;
}

export type Accepted = Executed & Remainder;
export type Rejected = { proposalId: string; status: "rejected" } & Remainder;

/** Some of a proposal's changes. */
interface Choice {
  divided: Divided;
  chosen: Change[];
  selection: Selection;
}

/** How many of a proposal's pending changes a review lists one by one. */
const REVIEWED_CHANGES = 50;
/** In how many of a changeset's other documents conflicts are looked for, since each may have to be opened. */
const CHECKED_DOCUMENTS = 50;

export function deciderOf({ principal, clientName, isPerson }: Caller): Pick<Decision, "by" | "name"> {
  return { by: principal, ...(isPerson && { name: clientName }) };
}

function remainderOf(choice: Choice | undefined): Remainder {
  if (!choice) return {};
  return {
    changeIds: choice.selection.changeIds,
    pendingChanges: choice.divided.pending.length - choice.chosen.length,
  };
}

/** The step that applies a proposed change to a whole document, or the undo or redo of one. */
function lifecycleStep(accept: Command, { lifecycle, reverts }: Proposal): Step {
  const command: Command = reverts
    ? { ...accept, name: `history.${reverts.step}` }
    : { ...accept, lifecycle: () => lifecycle as DocumentChange };
  return { command, args: { batchId: reverts?.batchId }, ref: undefined };
}

/** Lets people list, accept and reject proposals. No tool that a model can call reaches this. */
export class Proposals {
  readonly #store: Store;
  readonly #runner: BatchRunner;
  readonly #divide: (proposal: KeptProposal) => Divided;

  constructor(store: Store, runner: BatchRunner) {
    this.#store = store;
    this.#runner = runner;
    const divider = new Divider(store.catalogs);
    this.#divide = (proposal): Divided => divider.divide(proposal);
  }

  async list(caller: Caller, given: string): Promise<{ proposals: ProposalView[] }> {
    const proposals: ProposalView[] = [];
    for (const proposal of await this.#listed(await this.#enter(caller, given, false))) {
      const totalChanges = this.#divide(proposal).division.changes.length;
      proposals.push({ ...(await this.#view(caller, proposal, SHOWN.listed)), totalChanges });
    }
    return { proposals };
  }

  /** The pending proposals, each with its conflict in this document and its first pending changes. */
  async review(
    caller: Caller,
    given: string,
    budget: DiffBudget = SHOWN.listed,
  ): Promise<{ proposals: ProposalView[] }> {
    const documentId = await this.#enter(caller, given, false);
    await this.#runner.deliver(caller, documentId);
    const all = (await this.#listed(documentId)).filter(({ decision }) => !decision).map(this.#divide);
    const proposals: ProposalView[] = [];
    for (const [divided, standing] of await this.#standings(caller, all)) {
      const changes = standing.changes.filter((change) => !divided.decisionOn(change)).slice(0, REVIEWED_CHANGES);
      const view = await this.#view(caller, divided, budget);
      proposals.push({ ...view, ...this.#separately(divided, { ...standing, changes }, budget) });
    }
    return { proposals };
  }

  /** Where the pending changes are in the document as it is now, from number `from` on. */
  async placements(caller: Caller, given: string, from = 0): Promise<Placements> {
    const documentId = await this.#enter(caller, given, false);
    // The oldest first, for changes that begin at the same place.
    const all = (await this.#listed(documentId))
      .filter(({ decision }) => !decision)
      .reverse()
      .map(this.#divide);
    if (!all[0]) return { changes: [], texts: {} };
    return this.#inspect(caller, all[0].proposal, (now) => now.placements(all, from));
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

  /** One proposal with all its changes and conflicts. `budget` bounds the diff of each change and of each document. */
  async show(caller: Caller, given: string, id: string, budget: DiffBudget = SHOWN.whole): Promise<ProposalView> {
    const documentId = await this.#enter(caller, given, false);
    const unconfirmed = await this.#runner.deliver(caller, documentId);
    const proposal = await this.#find(documentId, id);
    const view = await this.#view(caller, proposal, budget, true);
    if (unconfirmed.includes(proposal.id)) view.unconfirmed = true;
    for (const [divided, standing] of await this.#standings(caller, [this.#divide(proposal)])) {
      const conflict =
        standing.conflict ?? (proposal.decision ? undefined : await this.#conflictBeyond(caller, proposal));
      const [only] = divided.pending;
      if (conflict && only && !standing.conflict) standing.conflictOf.set(only, conflict);
      Object.assign(view, this.#separately(divided, { ...standing, conflict }, budget));
    }
    return view;
  }

  /** The page that starts at `cursor`, of a proposal's diff or of one of its changes. */
  async page(
    caller: Caller,
    given: string,
    id: string,
    { budget, cursor, changeId }: { budget: DiffBudget; cursor: string; changeId?: string },
  ): Promise<DiffPage> {
    const proposal = await this.#find(await this.#enter(caller, given, false), id);
    const { catalogs } = this.#store;
    if (changeId === undefined) return proposalView(proposal, this.#divide, catalogs, budget, cursor);
    const divided = this.#divide(proposal);
    return changeView(divided, divided.find([changeId])[0] as Change, catalogs, budget, cursor);
  }

  /**
   * Applies the named changes of a proposal, or else all that are pending, as one batch, owned by the caller and
   * authored by the agent that proposed it. A proposed undo or redo is owned by the agent instead, so that its next
   * undo or redo continues from there.
   */
  async accept(caller: Caller, given: string, id: string, changeIds?: string[]): Promise<Accepted> {
    const documentId = await this.#enter(caller, given, true);
    if (await this.#isChangeset(documentId, id, changeIds))
      return this.#runner.acceptChangeset(caller, documentId, publicId(id), (part) => this.#acceptance(caller, part));
    await this.#runner.deliver(caller, documentId);
    return this.#deciding(documentId, id, async (proposed) => {
      const choice = this.#choose(proposed, "accepted", changeIds);
      const { batch, request } = this.#acceptance(caller, proposed, choice);
      const result = await this.#runner.run(caller, documentId, batch, request);
      const decision: Decision = { status: "accepted", ...deciderOf(caller), selection: choice?.selection };
      if (result.unchanged) await this.#store.state.proposals.decide(id, decision);
      return { ...result, proposalId: id, ...remainderOf(choice) };
    });
  }

  /** Rejects the named changes, or else all that are pending. `note` goes back to the agent. */
  async reject(caller: Caller, given: string, id: string, note?: string, changeIds?: string[]): Promise<Rejected> {
    const documentId = await this.#enter(caller, given, true);
    const decision: Decision = { status: "rejected", ...deciderOf(caller), note: note?.trim() || undefined };
    if (await this.#isChangeset(documentId, id, changeIds)) {
      await this.#runner.rejectChangeset(caller, publicId(id), decision);
      return { proposalId: id, status: "rejected" };
    }
    return this.#deciding(documentId, id, async (proposed) => {
      const choice = this.#choose(proposed, "rejected", changeIds);
      if (await this.#store.state.proposals.decide(id, { ...decision, selection: choice?.selection }))
        return { proposalId: id, status: "rejected", ...remainderOf(choice) };
      await this.#pending(documentId, id);
      throw decidedMeanwhile();
    });
  }

  /** A changeset is a single change, so `changeIds` may name only that. */
  async #isChangeset(documentId: string, id: string, changeIds: string[] | undefined): Promise<boolean> {
    const proposal = await this.#find(documentId, id);
    if (changeIds && isPart(proposal.id)) this.#divide(proposal).find(changeIds);
    return isPart(proposal.id);
  }

  /** Undefined for the whole proposal, which need not be divided. */
  #choose(proposal: KeptProposal, status: Decision["status"], changeIds: string[] | undefined): Choice | undefined {
    if (!changeIds && !proposal.partial) return undefined;
    const divided = this.#divide(proposal);
    const { chosen, selection } = divided.choose(status, changeIds);
    return selection && { divided, chosen, selection };
  }

  #acceptance(caller: Caller, proposed: KeptProposal, choice?: Choice): Acceptance {
    const { id, documentId, author, owner, dialect, changes, creates, reverts, lifecycle } = proposed;
    const command = defineCommand({
      name: "proposal.accept",
      summary: "Apply a proposal.",
      args: z.object({}),
      alone: true,
      unbudgeted: true,
      prepare: async (_args, context): Promise<EarlierChanges | undefined> => {
        // Check again: loading the document has settled any interrupted save, which may have accepted this proposal.
        const { partial } = await this.#pending(documentId, id);
        if (partial?.length !== proposed.partial?.length) throw decidedMeanwhile();
        const latest = reverts && (await this.#store.state.latestOf(reverts.batchId));
        if (latest && (latest.reverted || (latest.kind === "undo") !== (reverts.step === "redo"))) return undefined;
        if (latest) await context.takeBack(reverts.step, reverts.batchId);
        return { changes, evidence: await context.evidenceSince(proposed, changes) };
      },
      run(draft, _args, earlier): object {
        if (draft.dialect !== dialect)
          throw new CoscribeError("CONFLICT", convertedSince(proposed), { retryable: false });
        const some = choice?.divided.division.select(choice.chosen, choice.divided.accepted, draft.base);
        if (earlier) applyProposed(draft, { ...earlier, changes: some ?? changes });
        return {};
      },
    });
    const step = lifecycle ? lifecycleStep(command, proposed) : { command, args: {}, ref: undefined };
    const batch = { steps: [step], writes: true, warnings: [] };
    const { by: acceptedBy, name: acceptedByName } = deciderOf(caller);
    const request = {
      author,
      proposal: { id, proposedBy: author.name, acceptedBy, acceptedByName, selection: choice?.selection },
      create: creates === true,
      createAs: creates ? dialect : undefined,
      ...(reverts && { owner, anyOwner: true }),
    };
    return { batch, request };
  }

  async #listed(documentId: string): Promise<KeptProposal[]> {
    const all = (await this.#store.state.proposals.list(documentId)).filter((one) => this.#isOffered(one));
    return all.filter((proposal) => {
      // A rename may have two parts here. While they wait, the view of its links has the row for the new id too.
      const twin = all.find(({ id }) => id !== proposal.id && publicId(id) === publicId(proposal.id));
      return !twin || !proposal.lifecycle === !proposal.decision;
    });
  }

  /** With `opened`, a changeset's view has the diffs of its other documents. */
  async #view(
    caller: Caller,
    given: KeptProposal | Divided,
    budget: DiffBudget,
    opened = false,
  ): Promise<ProposalView> {
    const { catalogs } = this.#store;
    const proposal = "division" in given ? given.proposal : given;
    const view = proposalView(given, this.#divide, catalogs, budget);
    const others: ProposalView["others"] = [];
    const parts = opened || !proposal.decision ? await this.#otherParts(caller, proposal) : [];
    for (const { documentId, changes, dialect, lifecycle } of parts) {
      if (lifecycle) view.changes.unshift(documentSummary(lifecycle));
      else if (documentId !== proposal.documentId)
        others.push({ documentId, ...(opened && diffPage(changes, catalogs[dialect], budget)) });
    }
    return others.length > 0 ? { ...view, others } : view;
  }

  /** The other parts of a proposal's changeset that the caller may read. */
  async #otherParts(caller: Caller, { id }: Proposal): Promise<KeptProposal[]> {
    const { state } = this.#store;
    const record = isPart(id) ? await state.changeset(publicId(id)) : undefined;
    const parts: KeptProposal[] = [];
    for (const part of record ? await partsOf(state, record) : [])
      if (part.id !== id && !isRetired(part.documentId) && (await this.#mayRead(caller, part.documentId)))
        parts.push(part);
    return parts;
  }

  #separately(
    divided: Divided,
    { changes, conflict, conflictOf }: Standing,
    budget: DiffBudget,
  ): Partial<ProposalView> {
    const separateChanges = changes.map((change) => ({
      ...changeView(divided, change, this.#store.catalogs, budget),
      ...(conflictOf.has(change) && { conflict: conflictOf.get(change) }),
    }));
    return { separateChanges, pendingChanges: divided.pending.length, ...(conflict && { conflict }) };
  }

  #inspect<T>(caller: Caller, { documentId, dialect }: Proposal, look: (now: Inspection) => T): Promise<T> {
    return inspect((batch) => this.#runner.run(caller, documentId, batch, {}), this.#store.catalogs[dialect], look);
  }

  /** A document that cannot be read is a conflict, since its proposals can then only be rejected. */
  async #standings(caller: Caller, all: Divided[]): Promise<[Divided, Standing][]> {
    const each = (standing: (divided: Divided) => Standing): [Divided, Standing][] =>
      all.map((divided) => [divided, standing(divided)]);
    const untried = ({ division, pending }: Divided, conflict?: Conflict): Standing => ({
      changes: division.changes,
      conflict: pending.length > 0 ? conflict : undefined,
      conflictOf: new Map(conflict && pending.map((change) => [change, conflict])),
    });
    if (!all[0] || all.every(({ pending, division }) => pending.length === 0 && division.changes.length === 1))
      return each(untried);
    return this.#inspect(caller, all[0].proposal, (now) => each((divided) => now.standing(divided))).catch(
      (error: unknown) => each((divided) => untried(divided, conflictFrom(error))),
    );
  }

  /** The first conflict that is not in the proposal's own text: in renaming or deleting, or in another document. */
  async #conflictBeyond(caller: Caller, proposal: KeptProposal): Promise<ProposalView["conflict"]> {
    for (const part of [proposal, ...(await this.#otherParts(caller, proposal))].slice(0, CHECKED_DOCUMENTS + 1)) {
      const { documentId, lifecycle } = part;
      let conflict: Conflict | undefined;
      if (lifecycle) {
        const { batch, request } = this.#acceptance(caller, part);
        conflict = await this.#runner.run(caller, documentId, batch, { ...request, dryRun: true, part: "" }).then(
          () => undefined,
          (error: unknown) => (isAbout(error, "FORBIDDEN", "READ_ONLY") ? undefined : conflictFrom(error)),
        );
      } else if (part !== proposal) conflict = (await this.#standings(caller, [this.#divide(part)]))[0]?.[1].conflict;
      if (conflict) return { ...conflict, documentId };
    }
    return undefined;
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
  #deciding<T>(documentId: string, id: string, decide: (proposal: KeptProposal) => Promise<T>): Promise<T> {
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
      (await proposals.list(documentId)).findLast((one) => publicId(one.id) === id) ??
      (await this.#movedFrom(documentId, id));
    if (proposal && this.#isOffered(proposal)) return proposal;
    throw new CoscribeError(
      "PROPOSAL_NOT_FOUND",
      `${JSON.stringify(documentId)} has no proposal ${JSON.stringify(id)}.`,
      {
        hint: "List the document's proposals. They are kept for 30 days.",
      },
    );
  }

  /** An accepted rename or deletion has left the id with its document. Whoever accepted it still asks for it there. */
  async #movedFrom(documentId: string, id: string): Promise<KeptProposal | undefined> {
    const { state } = this.#store;
    const record = await state.changeset(id);
    const last = record ? partId(id, record.documents.length - 1) : id;
    const now = await state.proposals.documentOf(last);
    const proposal = now === undefined ? undefined : await state.proposals.get(now, last);
    const hasMoved = (record ?? proposal)?.decision?.status === "accepted" || record?.accepting !== undefined;
    return hasMoved && proposal?.lifecycle?.id === documentId ? proposal : undefined;
  }

  async #pending(documentId: string, id: string): Promise<KeptProposal> {
    const proposal = await this.#find(documentId, id);
    if (!proposal.decision) return proposal;
    throw decidedAlready(`Proposal "${publicId(id)}"`, proposal.decision);
  }
}

function decidedMeanwhile(): CoscribeError {
  return new CoscribeError("CONFLICT", "A part of the proposal has just been decided, so nothing was changed.", {
    hint: "Show it again, and decide on what is left.",
  });
}

function isAbout(error: unknown, ...codes: string[]): boolean {
  return error instanceof CoscribeError && codes.includes(error.code);
}

function conflictFrom(error: unknown): Conflict {
  if (!(error instanceof CoscribeError) || isAbout(error, "CANCELLED", "FORBIDDEN")) throw error;
  return { message: error.message, blockIds: [] };
}
