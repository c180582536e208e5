import type { Catalogs } from "../document/catalog.js";
import { ALL_ROWS, type DiffBudget, type DiffPage, diffPage } from "../read/diff-page.js";
import { documentSummary } from "../read/summary.js";
import { publicId } from "../state/changesets.js";
import type { Decision, KeptProposal } from "../state/proposals.js";

/** A proposal as people see it. */
export interface ProposalView extends DiffPage {
  proposalId: string;
  status: "pending" | Decision["status"];
  reason?: string;
  proposedBy: string;
  onBehalfOf: string;
  time: string;
  decidedBy?: string;
  batchId?: string;
  note?: string;
  /** For a changeset: its other documents that the reader may read. Their diffs are there if the proposal is shown whole. */
  others?: ({ documentId: string } & Partial<DiffPage>)[];
}

/** How much of a proposal is shown in a list, on each further page of it, and when it is asked for by its id. */
export const SHOWN = {
  listed: { rows: 50, characters: 40_000, length: 2000 },
  further: { rows: 250, characters: 200_000, length: 2000 },
  whole: { ...ALL_ROWS, length: Number.MAX_SAFE_INTEGER },
};

export function proposalView(
  { id, reason, author, owner, time, dialect, decision, changes, lifecycle }: KeptProposal,
  catalogs: Catalogs,
  budget: DiffBudget,
  cursor?: string,
): ProposalView {
  return {
    proposalId: publicId(id),
    status: decision?.status ?? "pending",
    reason,
    proposedBy: author.name,
    onBehalfOf: owner.principal,
    time: new Date(time).toISOString(),
    ...(decision && { decidedBy: decision.by, batchId: decision.batchId, note: decision.note }),
    ...diffPage(changes, catalogs[dialect], budget, cursor),
    ...(lifecycle && { changes: [documentSummary(lifecycle)] }),
  };
}
