import type { Changes } from "../document/changes.js";
import type { DocumentChange } from "../document/lifecycle.js";
import type { Dialect } from "../document/model.js";
import type { Applied, ChangeBrief, Owner, Retry, Selection } from "./records.js";

/**
 * A planned batch that waits for a person. It stores the changes, not the commands: what is shown is what is applied.
 */
export interface Proposal {
  id: string;
  documentId: string;
  time: number;
  owner: Owner;
  author: { id: string; name: string; onBehalfOf?: string };
  reason?: string;
  dialect: Dialect;
  changes: Changes;
  /** What it does to the document as a whole. */
  lifecycle?: DocumentChange;
  /** The document did not exist, so accepting creates it. */
  creates?: boolean;
  /** The stored revision, or the room, that it was planned against. Older proposals have neither. */
  counter?: number;
  live?: { lineage: string; stateVector?: string; revision?: string };
  /** For a proposed undo or redo: the batch that it takes back. */
  reverts?: { step: "undo" | "redo"; batchId: string };
  /**
   * It holds room edits that an outside change overrode. It is exempt from the limit, since nobody could be refused.
   */
  displaced?: true;
}

export interface Decision {
  status: "accepted" | "rejected";
  /** The principal who decided. */
  by: string;
  /** What the person calls themselves on the page. It is not verified. */
  name?: string;
  batchId?: string;
  note?: string;
  selection?: Selection;
}

/** A decision as its agent is told of it. */
export interface Verdict extends Omit<Decision, "selection"> {
  /** Only these were decided. */
  changes?: ChangeBrief[];
  moreChanges?: number;
  /** With `changes`: how many of the proposal's changes were left to decide. */
  pendingChanges?: number;
}

export interface Decided extends Pick<Proposal, "id" | "owner">, Verdict {
  /** Grows with each decision on a document. */
  order: number;
}

/** A decision on some of a proposal's changes. */
export type PartialDecision = Decision & { selection: Selection; order: number };

export interface Waiting {
  documentId: string;
  pending: number;
}

/** `decision` is the one that left nothing to decide. If that was partial, it is also the last of `partial`. */
export type KeptProposal = Proposal & { decision?: Decision; partial?: PartialDecision[] };

/**
 * Stores proposals. Recording a history entry whose batch names a proposal accepts it, in the same transaction, unless
 * the batch is a part of a changeset.
 */
export interface ProposalStore {
  /** Records nothing unless it answers `kept`. `full` means that the document's pending proposals are at their limit. */
  add(proposal: Proposal, retry?: Retry): Promise<"kept" | "full" | "key taken">;
  get(documentId: string, id: string): Promise<KeptProposal | undefined>;
  documentOf(id: string): Promise<string | undefined>;
  /** The pending ones, then the latest decided ones; each newest first. */
  list(documentId: string): Promise<KeptProposal[]>;
  /** The documents that have pending ones, the longest waiting first. */
  waiting(): Promise<Waiting[]>;
  /** False when any of what it covers is decided already. */
  decide(id: string, decision: Decision): Promise<boolean>;
  decidedAfter(documentId: string, order: number): Promise<Decided[]>;
}

/** The columns of a proposal that hold what has been decided, as JSON. */
export type DecisionColumns = { decision: string | null; partial: string | null };
export type ProposalRow = DecisionColumns & { document: string; body: string };
export type DecidedRow = DecisionColumns & { id: string; owner: string; decided: number };

export function keptProposal({ document, body, decision, partial }: ProposalRow): KeptProposal {
  return {
    ...JSON.parse(body),
    documentId: document,
    ...(decision !== null && { decision: JSON.parse(decision) }),
    ...(partial !== null && { partial: JSON.parse(partial) }),
  };
}

function partialIn({ partial }: DecisionColumns): PartialDecision[] {
  return JSON.parse(partial ?? "[]");
}

function decidedIds(partial: PartialDecision[]): Set<string> {
  return new Set(partial.flatMap(({ selection }) => selection.changeIds));
}

/** Whether all that a decision covers is still to be decided. */
export function isUndecided(row: DecisionColumns | undefined, selection: Selection | undefined): boolean {
  if (!row || row.decision !== null) return false;
  const decided = decidedIds(partialIn(row));
  return selection ? !selection.changeIds.some((id) => decided.has(id)) : decided.size === 0;
}

export function withDecision(row: DecisionColumns, decision: Decision, order: number): DecisionColumns {
  const { selection } = decision;
  if (!selection) return { decision: JSON.stringify(decision), partial: null };
  const partial = [...partialIn(row), { ...decision, selection, order }];
  const isLast = decidedIds(partial).size >= selection.total;
  return {
    decision: isLast ? JSON.stringify({ ...decision, selection: undefined }) : null,
    partial: JSON.stringify(partial),
  };
}

/** `partial` without the acceptance by a batch that its room has lost. */
export function withoutBatch(row: DecisionColumns, batchId: string): string | null {
  const partial = partialIn(row).filter((decision) => decision.batchId !== batchId);
  return partial.length > 0 ? JSON.stringify(partial) : null;
}

/** The decisions in `rows` that came after `order`, oldest first. */
export function decisionsAfter(rows: DecidedRow[], order: number): Decided[] {
  const all = rows.flatMap((row): Decided[] => {
    const about = { id: row.id, owner: JSON.parse(row.owner) };
    if (row.partial === null)
      return row.decision ? [{ ...about, order: row.decided, ...JSON.parse(row.decision) }] : [];
    let decided = 0;
    return partialIn(row).map(({ selection: { changeIds, changes, total }, ...decision }) => {
      decided += changeIds.length;
      const more = changeIds.length - changes.length;
      return {
        ...about,
        ...decision,
        changes,
        ...(more > 0 && { moreChanges: more }),
        pendingChanges: total - decided,
      };
    });
  });
  return all.filter((decided) => decided.order > order).sort((a, b) => a.order - b.order);
}

export function acceptanceBy(batchId: string, { acceptedBy, acceptedByName, selection }: Applied): Decision {
  return { status: "accepted", by: acceptedBy, name: acceptedByName, batchId, selection };
}
