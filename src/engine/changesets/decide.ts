import { CoscribeError } from "../../document/errors.js";
import type { Executed } from "../../request/open-document.js";
import { decidedAlready } from "../../review/proposal/divided.js";
import { type Acceptance, partsOf } from "../../review/proposals.js";
import { type ChangesetRecord, partId } from "../../state/changesets.js";
import { isRetired } from "../../state/identity.js";
import type { Decision, Proposal } from "../../state/proposals.js";
import { replyFrom } from "./reply.js";
import { abandon, type ChangesetHost, isPending, notAllAllowed, type Planned, rehearseAll, write } from "./writer.js";

/** Accepts a proposal in all its documents. The proposal stays pending until the last is written. */
export function acceptChangeset(
  host: ChangesetHost,
  { id, documentId, decider }: { id: string; documentId: string; decider: Pick<Decision, "by" | "name"> },
  acceptance: (proposal: Proposal) => Acceptance,
): Promise<Executed> {
  const { state } = host.store;
  return deciding(host, id, async (record, proposals) => {
    if (record.status !== "done" || proposals.length !== record.written?.length || proposals.some(isOrphan))
      throw new CoscribeError("CONFLICT", "A part of the proposal is missing, so it can only be rejected.", {
        retryable: false,
      });
    const parts = proposals.map((proposal) => ({
      ...acceptance(proposal),
      documentId: proposal.documentId,
      unnamed: proposal.documentId !== documentId,
    }));
    const plan = async (kept?: unknown): Promise<Planned> =>
      kept === undefined ? rehearseAll(host, parts) : { parts, results: new Map() };
    const begin = (accepting: string): Promise<void> => state.putChangeset({ ...record, accepting });
    const written = await write(host, { claim: record.claim, root: record.root, plan }, record.accepting, begin);
    if (isPending(written))
      throw new CoscribeError("OUTCOME_UNKNOWN", "A room has not confirmed its part, so the proposal stays pending.", {
        hint: "Accept it again to finish, or reject it to take it back.",
      });
    await decide(host, record, { status: "accepted", ...decider, batchId: written.id });
    return { ...replyFrom(documentId, written, {}), proposalId: id };
  });
}

/** Rejects a proposal in all its documents, and takes back an acceptance that was cut off. */
export function rejectChangeset(host: ChangesetHost, id: string, decision: Decision): Promise<void> {
  return deciding(host, id, async (record) => {
    const begun = record.accepting === undefined ? undefined : await host.store.state.changeset(record.accepting);
    if (begun) await abandon(host, begun);
    await decide(host, { ...record, status: "abandoned" }, decision);
  });
}

function isOrphan({ documentId }: Proposal): boolean {
  return isRetired(documentId);
}

async function deciding<T>(
  host: ChangesetHost,
  id: string,
  work: (record: ChangesetRecord, proposals: Proposal[]) => Promise<T>,
): Promise<T> {
  const { state } = host.store;
  const load = async (): Promise<ChangesetRecord> =>
    (await state.changeset(id)) ?? Promise.reject(new CoscribeError("PROPOSAL_NOT_FOUND", "The proposal has expired."));
  return host.claims.holding((await load()).claim, async () => {
    const record = await load();
    if (record.decision) {
      // Its parts may not all know yet, after a crash.
      await decide(host, record, record.decision);
      throw decidedAlready(`Proposal "${id}"`, record.decision);
    }
    const proposals = await partsOf(state, record);
    for (const proposal of proposals)
      if (!isOrphan(proposal) && !(await host.mayWrite(proposal.documentId))) throw notAllAllowed();
    return work(record, proposals);
  });
}

async function decide({ store: { state } }: ChangesetHost, record: ChangesetRecord, decision: Decision): Promise<void> {
  await state.putChangeset({ ...record, decision, kept: undefined });
  for (const index of record.documents.keys()) await state.proposals.decide(partId(record.id, index), decision);
}
