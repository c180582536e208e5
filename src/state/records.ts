import type { Changes } from "../document/changes.js";
import type { Footprint } from "../document/chars.js";
import type { DialectBasis, Pins } from "../document/format.js";
import type { DocumentChange } from "../document/lifecycle.js";
import type { Dialect } from "../document/model.js";

/** Whose batch an entry is. `session` names the stdio process that wrote it. */
export interface Owner {
  principal: string;
  client: string;
  handle: string | null;
  session: string | null;
}

/** Someone who wrote in a room, with the blocks and operations that were theirs where those are known. */
export interface RoomWriter {
  id: string;
  name?: string;
  blocks?: string[];
  operations?: string[];
}

/** One change of a proposal, in few words. */
export interface ChangeBrief {
  changeId: string;
  kind: string;
  /** Its first block. Null for a field of the page. */
  blockId: string | null;
  before?: string;
  after?: string;
}

/** The changes that a decision covers, when that is not the whole proposal. */
export interface Selection {
  changeIds: string[];
  /** The first of them, since the agent has never seen their ids. */
  changes: ChangeBrief[];
  /** How many changes the proposal has. */
  total: number;
}

/** What a history entry's batch says of the proposal that it applied. */
export interface Applied {
  id: string;
  proposedBy: string;
  acceptedBy: string;
  acceptedByName?: string;
  selection?: Selection;
}

/** One step of a document's history. An `outside` entry is a change by another program, or a room's write-back. */
export interface Entry {
  kind: "edit" | "undo" | "redo" | "comment" | "outside";
  time: number;
  dialect: Dialect;
  /** Null where the change is not known in detail, as before a document was first seen. */
  changes: Changes | null;
  /** For a batch written in a room: the room's lineage, and its state vector and revision just after the batch. */
  live?: { lineage: string; stateVector?: string; revision?: string; operation?: string; footprint?: Footprint };
  /** For a room's write-back: whose updates it holds. */
  writers?: RoomWriter[];
  /**
   * For a batch that acted on the whole document. `content` is a hash of what it held then, and `trashed` the time under
   * which a deleted one is in the trash. `ofCopy` is set when the entry is in the original's history, but about a copy.
   */
  lifecycle?: DocumentChange & { content: string; trashed?: number; ofCopy?: true };
  batch?: {
    id: string;
    /** The edit that this undoes or redoes; its own id for an edit. */
    root: string;
    /** The batch that this takes back. */
    reverts?: string;
    owner: Owner;
    /** The version that it restored. */
    restores?: string;
    /** Who wrote it. Entries of state version 1 have only `owner`. */
    author?: { id: string; name: string };
    proposal?: Applied;
  };
}

export interface LoggedEntry extends Entry {
  documentId: string;
  /** The stored revision that it led to. */
  counter: number | null;
  tag: string | null;
  reverted: boolean;
}

export interface RetryKey {
  principal: string;
  documentId: string;
  key: string;
}

export interface Retry extends RetryKey {
  /** A hash of the commands, so that the key cannot be reused for other ones. */
  hash: string;
  /** Null when it cannot be told whether the batch was applied. */
  result: object | null;
  /** Set when `result` is null because the room was reset. */
  reset?: true;
  /** The changeset that the call began. `result` is null until it is finished. */
  changeset?: string;
}

/** The last known state of a stored document. */
export interface Head {
  /** Counts changes of content. */
  counter: number;
  /** Tells this revision from another with the same counter. */
  tag: string;
  /** SHA-256 of the bytes. */
  digest: string;
  dialect: Dialect;
  basis?: DialectBasis;
  /** The counter of the full copy that later patches build on. */
  snapshotAt: number;
  /** The `Stored.origin` of the file or row that held it. */
  origin?: string;
  /** It was found missing. The rest of the head is as it was last seen. */
  gone?: true;
  /** Always set for a Markdown document, so that a later head's replace an earlier one's. */
  pins?: Pins;
}

/** A pseudo block id in `RoomWriter.blocks`, for a writer who changed the page's fields or the order of blocks. */
export const LAYOUT = "";
