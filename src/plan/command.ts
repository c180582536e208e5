import type * as z from "zod";
import type { Changes } from "../document/changes.js";
import type { DocumentChange } from "../document/lifecycle.js";
import type { Evidence } from "../document/merge/texts.js";
import type { Reader } from "../document/model.js";
import type { CutPage } from "../read/cut-pages.js";
import type { Draft } from "./draft.js";
import type { EarlierChanges } from "./merge/undo.js";
import type { Parcel } from "./parcel.js";
import type { VersionHistory } from "./version-history.js";

/** When a batch was written or proposed: at a stored revision's counter, or in a room at a state vector (base64). */
export interface Moment {
  time: number;
  counter?: number | null;
  live?: { lineage: string; stateVector?: string; revision?: string };
}

/** What a command's `prepare` may use to read history, before the batch is planned. */
export interface PrepareContext {
  documentId: string;
  /** Claims the caller's last batch, or the named one, for `history.undo`; or the last undo for `history.redo`. */
  takeBack(step: "undo" | "redo", batchId?: string): Promise<EarlierChanges>;
  /** What is known of the changes since a moment. Less is loaded if `toMerge` is given and its blocks are untouched. */
  evidenceSince(moment: Moment, toMerge?: Changes): Promise<Evidence>;
  /** The pages of cut Markdown reads that the caller has had of this document. */
  cutPages(): Promise<CutPage[]>;
  /** The document's saved versions. */
  versions(): Promise<VersionHistory>;
}

/** What a command with a side effect may use. */
export interface EffectContext {
  documentId: string;
  /** If true, the effect must change nothing. Every batch runs its effects as a dry run first, then for real. */
  dryRun: boolean;
  signal: AbortSignal;
  /** Reads the document as it is now. It may have changed again by the time that the batch is planned. */
  look<T>(read: (doc: Reader) => T): Promise<T>;
  /** Asks a person for approval. */
  approve(question: {
    message: string;
    label: string;
    binding?: unknown;
  }): Promise<"approved" | "declined" | "unavailable">;
  /** Makes an empty document, if the caller may write it. */
  createDocument(id: string): Promise<void>;
  /** Runs a batch on another document, if the caller may, and returns its delivery. */
  editOther(id: string, commands: object[]): Promise<object>;
  /** Records something made outside the document, so that the caller can clean it up if the batch fails. */
  orphan(thing: object): void;
}

/** One thing that agents can do. Validation, `describe`, the tool schema and the reference all come from this. */
export interface Command<Args extends z.ZodObject = z.ZodObject, Prepared = unknown> {
  /** `family.verb`. */
  name: string;
  summary: string;
  guidance?: string;
  args: Args;
  /** The result's shape, for readers: `{id, childIds}`. */
  result?: string;
  example?: z.input<Args>;
  readOnly?: boolean;
  /** Under `--schema mixed`, its full schema goes in the tool definition. That costs every client tokens. */
  everyday?: boolean;
  /** A batch that holds it answers as with `echo: "ids"`, unless the caller asks for rows. */
  echoesIds?: boolean;
  /** Must be the only command of its batch. */
  alone?: boolean;
  /** The result's `id` is a new block, so the command may carry a `ref`. */
  creates?: boolean;
  /** Writes a comment: it shares its batch with no other write, and is no undo step. */
  comment?: boolean;
  /** Works on the document's comment threads, and not on the document. `run` gets an `OpenThreads` as `prepared`. */
  usesThreads?: boolean;
  /**
   * A batch may hold at most `most` uses of this command for which `counts` is true. `what` names them in the error.
   */
  limit?: { most: number; what: string; counts(args: z.output<Args>): boolean };
  /** Exempts the command from the `Budget`, for one that applies recorded changes, as undo does. It must be `alone`. */
  unbudgeted?: boolean;
  /** The command uses `PrepareContext.versions`, which is unavailable with a remote room service. */
  needsVersions?: boolean;
  /** Left out of `describe`'s index. */
  hidden?: boolean;
  /** Its `effect` asks a person, so it runs before the effects that change something. */
  asks?: boolean;
  /** Its `effect` writes to another document rather than this one, and returns that write's `delivery`. */
  writesElsewhere?: boolean;
  /**
   * It takes blocks to the document `args.documentId`, so its batch becomes a changeset. `pack` runs here in place of
   * `run`, and `receiver` runs there with `position` and an `arrival`.
   */
  sends?: {
    moves: boolean;
    receiver: Command;
    pack(draft: Draft, args: z.output<Args>, prepared: Prepared): { parcel: Parcel; result: object };
  };
  /** Whether these arguments need `effect` at all. Default: yes. */
  hasEffect?(args: z.output<Args>): boolean;
  /** Set when this server cannot run the command. `reason` is `host`, `service` or `runtime`. */
  unavailable?: { reason: string; message: string };
  /**
   * A side effect, such as an upload. It runs for real only once, before the document is locked. `run` gets its result.
   */
  effect?(args: z.output<Args>, context: EffectContext): Promise<Prepared>;
  /** Does any other asynchronous work, and `run` gets its result. It runs again each time that the batch is planned. */
  prepare?(args: z.output<Args>, context: PrepareContext): Promise<Prepared>;
  /** For a command that acts on the whole document: what it asks for. The engine does that, and `run` is not called. */
  lifecycle?(args: z.output<Args>, documentId: string): DocumentChange;
  /** Changes the draft and returns the command's result. It must not await, and touches nothing else. */
  run(draft: Draft, args: z.output<Args>, prepared: Prepared): object;
}

/** Describes a built-in command. Unknown arguments are always refused. */
export function defineCommand<Args extends z.ZodObject, Prepared = undefined>(
  command: Command<Args, Prepared>,
): Command {
  return { ...command, args: command.args.def.catchall ? command.args : command.args.strict() } as Command;
}
