import type { DiffPage } from "../../read/diff-page.js";
import type { ChangeKind } from "./division.js";
import type { Conflict, Mark } from "./preview.js";

// What reviewers are sent of proposals: in a terminal, in a host's code, on the page and in an MCP App.

export interface DecisionView {
  decidedBy?: string;
  /** What the person calls themselves on the page. It is not verified. */
  decidedByName?: string;
  batchId?: string;
  note?: string;
}

/** One of a proposal's changes, which can be decided without the others, and its diff. */
export interface ChangeView extends DiffPage, DecisionView {
  changeId: string;
  kind: ChangeKind;
  status: "pending" | "accepted" | "rejected";
  conflict?: Conflict;
}

/** A proposal as people see it. While it is pending, its diff is of what is left to decide. */
export interface ProposalView extends DiffPage, DecisionView {
  proposalId: string;
  /** `partial`: some changes were accepted, and the others rejected. */
  status: "pending" | "partial" | "accepted" | "rejected";
  /** The reader has accepted it, and its room has not confirmed that yet. Not in a list. */
  unconfirmed?: true;
  reason?: string;
  proposedBy: string;
  onBehalfOf: string;
  time: string;
  /** Why what is pending cannot be accepted as a whole. Not in a list. */
  conflict?: Conflict & { documentId?: string };
  /** Its changes in reading order. Not in a list. */
  separateChanges?: ChangeView[];
  /** How many separate changes it has. Only in a list. */
  totalChanges?: number;
  /** How many changes are left to decide. In a list, only if some have been decided. */
  pendingChanges?: number;
  /** For a changeset: its other documents that the reader may read. Their diffs are not in a list. */
  others?: ({ documentId: string } & Partial<DiffPage>)[];
}

/** A pending change, to be drawn in the text. */
export interface PlacedChange {
  proposalId: string;
  changeId: string;
  kind: ChangeKind;
  /** Empty if it conflicts, if the document is like that already, or if it acts on the whole document. */
  marks: Mark[];
  conflict?: Conflict;
}

export interface Placements {
  /** Of all proposals, in reading order. */
  changes: PlacedChange[];
  /** How many come after these. */
  moreChanges?: number;
  /** The plain text that the ranges count in, by block id and field. An editor that is ahead can map from it. */
  texts: Record<string, Record<string, string>>;
}

/** The key in a tool result's `_meta` under which the MCP App gets an `AppReview`. */
export const APP_REVIEW = "coscribe/review";

export interface AppReview {
  documentId: string;
  /** Absent if it is too long to send. */
  proposal?: ProposalView;
  tools: { show: string; decide: string };
  /** Allows one decision. Absent where deciding in the client is off. */
  token?: string;
}

/** How many changes a person may name in one decision, and so how many a decision describes to the agent. */
export const MAX_CHOSEN = 200;
