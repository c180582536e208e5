import type { Catalog } from "../document/catalog.js";
import type { Warning } from "../document/errors.js";
import { CoscribeError } from "../document/errors.js";
import type { Dialect, Reader } from "../document/model.js";
import type { Batch } from "../plan/batch.js";
import type { Plan } from "../plan/plan.js";
import type { Report } from "../plan/report.js";
import type { Author } from "../plan/stamps.js";
import type { Proposal } from "../state/proposals.js";
import type { Entry, LoggedEntry, Owner, Retry, State } from "../state/state.js";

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
  /** Set when the batch was stored as a proposal, or came from accepting one. */
  proposalId?: string;
  /** The batch was valid and changed nothing, so nothing was saved. */
  unchanged?: true;
  dryRun?: true;
  replayed?: true;
  delivery: Delivery;
  /** For a changeset: what became of the other documents. */
  documents?: Outcome[];
  moreDocuments?: number;
}

/** What a changeset did in one document. */
export interface Outcome extends Partial<Report>, Partial<Pick<Executed, "revision" | "unchanged">> {
  documentId: string;
}

export interface ChangesetResult extends Omit<Executed, "revision" | "results"> {
  /** For each `match`: how many documents it reached and changed, and the sums of the numbers in each command's results. */
  matches?: { match: string; matched: number; changed: number; totals: Record<string, number>[] }[];
  /** Matched documents that cannot be written or parsed. */
  skipped?: { documentId: string; reason: string }[];
  moreSkipped?: number;
}

/** A document at one moment. It is valid only until the next `await`. */
export interface Snapshot {
  doc: Reader;
  catalog: Catalog;
  revision: string;
  exists: boolean;
  /** The connection to the room is down, so this is the last state seen. */
  offline?: boolean;
  /** A warning for the caller when `exists` is only assumed, as for an empty remote room. */
  doubt?: Warning;
  /** The dialect is a guess that no saved edit depends on yet. */
  guessed?: boolean;
  /** In a room: who last changed a block since we joined, if the room has identified them. */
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
  /** Whether an undo without a `batchId` considers only the batches that this process wrote. */
  ownSession: boolean;
  /** Whether an undo with a `batchId` may take back another principal's batch. */
  anyOwner?: boolean;
  signal: AbortSignal;
  create: boolean;
  /** The dialect that a new document gets, and that an existing one must have. */
  createAs?: Dialect;
  dryRun?: boolean;
  /** Runs every check of a real write, but stops before changing or recording anything. */
  rehearsal?: boolean;
  expectRevision?: string;
  baseRevision?: string;
  retry?: Omit<Retry, "result">;
  /** Set for a part of a changeset: the id that its batch or proposal gets, or "" if any will do. */
  part?: string;
  /** The proposal that this batch applies. */
  proposal?: NonNullable<Entry["batch"]>["proposal"];
  /** Called with each plan that has passed its checks, whether or not it is then applied. */
  onChecked?(plan: Plan): void;
  /** Called for a batch that is planned but not applied, with the document state that it was planned against. */
  onPlanned?(plan: Plan, basis: Pick<Proposal, "counter" | "live" | "reverts" | "lifecycle">): void;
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
  /** Whether it has work in progress or awaiting delivery, so that the pool must not close it. */
  readonly busy: boolean;
  /** Whether it is in a room with its socket open. */
  readonly connected?: boolean;
  /** Runs `look` on the current content. `write` joins a room with write access, so that a refusal comes early. */
  read<T>(look: (snapshot: Snapshot) => T, write?: boolean): Promise<T>;
  execute(request: BatchRequest): Promise<Executed>;
  /** In a room: sends this agent's pending batches again, whichever process recorded them, and waits for them. */
  deliver?(signal: AbortSignal): Promise<void>;
  /** Delivers a pending batch, and throws unless the document then has it. */
  confirm(entry: LoggedEntry, signal: AbortSignal): Promise<void>;
  close(): Promise<Closed>;
}

export function unknownHandle(): CoscribeError {
  const causes = "It may have been closed or unused for 7 days, or its document renamed or replaced.";
  return new CoscribeError("UNKNOWN_HANDLE", `There is no such handle. ${causes}`, {
    path: "/handle",
    hint: "Open the document again, or pass documentId.",
  });
}

/** Call it after finding that the id may name another document now. The handles of the old one are closed by then. */
export async function checkHandle(state: State, { owner: { handle }, create }: BatchRequest): Promise<void> {
  if (handle && !create && !(await state.handle(handle))) throw unknownHandle();
}
