import type { Changes } from "../document/changes.js";
import type { DocumentChange } from "../document/lifecycle.js";
import type { Dialect } from "../document/model.js";
import type { Owner, Retry } from "./records.js";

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
  live?: { lineage: string; stateVector?: string };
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
  batchId?: string;
  note?: string;
}

export interface Decided extends Pick<Proposal, "id" | "owner">, Decision {
  /** Grows with each decision on a document. */
  order: number;
}

export interface Waiting {
  documentId: string;
  pending: number;
}

export type KeptProposal = Proposal & { decision?: Decision };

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
  /** False when it is decided already. */
  decide(id: string, decision: Decision): Promise<boolean>;
  decidedAfter(documentId: string, order: number): Promise<Decided[]>;
}

export type ProposalRow = { document: string; body: string; decision: string | null };

export function keptProposal({ document, body, decision }: ProposalRow): KeptProposal {
  return { ...JSON.parse(body), documentId: document, ...(decision !== null && { decision: JSON.parse(decision) }) };
}
