import type { Catalog } from "../document/catalog.js";
import type { Warning } from "../document/errors.js";
import type { Reader } from "../document/model.js";
import type { Batch } from "../plan/batch.js";
import type { Plan } from "../plan/plan.js";
import type { Report } from "../plan/report.js";
import type { Author } from "../plan/stamps.js";
import type { Proposal } from "../state/proposals.js";
import type { Entry, Owner, Retry } from "../state/state.js";

/** What became of a batch. `durable` is true only when it would survive a crash of every process involved. */
export interface Delivery {
  durable: boolean;
  pending: boolean;
  serverSequence: string | null;
  savedVersion: string | null;
}

export const UNDELIVERED: Delivery = { durable: false, pending: false, serverSequence: null, savedVersion: null };

export interface Executed extends Report {
  ok: true;
  revision: string;
  batchId?: string;
  /** The batch was kept for a person to accept, or is one that a person accepted. */
  proposalId?: string;
  /** The batch was valid and changed nothing, so nothing was saved. */
  unchanged?: true;
  dryRun?: true;
  replayed?: true;
  delivery: Delivery;
}

/** A document at one moment. It is valid only until the next `await`. */
export interface Snapshot {
  doc: Reader;
  catalog: Catalog;
  revision: string;
  exists: boolean;
  /** The connection to the room is down, so this is the last state seen. */
  offline?: boolean;
  /** Why `exists` may be wrong. */
  doubt?: Warning;
  /** In a room: who last changed a block during this stay, where the room has named them. */
  writerOf?(id: string): Writer | undefined;
  /** In a room: calls `listener` on each change. Returns the function that stops that. */
  onChange?(listener: (change: { ids: Set<string>; structure: boolean }) => void): () => void;
}

export interface Writer {
  id: string;
  name?: string;
}

export interface BatchRequest {
  documentId: string;
  batch: Batch;
  author: Omit<Author, "now">;
  owner: Owner;
  /** Whether a bare undo is limited to what this process wrote. */
  ownSession: boolean;
  /** Whether a named batch may be undone whoever wrote it. */
  anyOwner?: boolean;
  signal: AbortSignal;
  create: boolean;
  dryRun?: boolean;
  /** Takes the way of a write, with all its checks, and stops short of changing or recording anything. */
  rehearsal?: boolean;
  expectRevision?: string;
  baseRevision?: string;
  retry?: Omit<Retry, "result">;
  /** The proposal that this batch applies. */
  proposal?: NonNullable<Entry["batch"]>["proposal"];
  /** Is given the plan of a batch that is not applied, and what it rests on. */
  onPlanned?(plan: Plan, basis: Pick<Proposal, "counter" | "live" | "reverts">): void;
}

export interface Closed {
  unsavedBatches: number;
  /** Whether the stored document may still lack edits that its room has. */
  hostRecordLags: boolean;
}

/** An open document, stored or live. */
export interface OpenDocument {
  readonly mode: "stored" | "live";
  readonly durability: "saved-on-execute" | "acknowledged" | "best-effort";
  /** Roughly the bytes of memory that it holds. */
  readonly weight: number;
  /** Whether it has work under way or undelivered, and so must stay. */
  readonly busy: boolean;
  /** Whether it is in a room with its socket open. */
  readonly connected?: boolean;
  /** With `write`, a room is joined with write access, so that a refusal comes now. */
  read<T>(look: (snapshot: Snapshot) => T, write?: boolean): Promise<T>;
  execute(request: BatchRequest): Promise<Executed>;
  close(): Promise<Closed>;
}
