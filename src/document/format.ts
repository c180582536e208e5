import type { Catalog } from "./catalog.js";
import type { Changes } from "./changes.js";
import type { Dialect, Reader } from "./model.js";
import type { BytePatch } from "./patch.js";

/** What a document's content says of its dialect: proof of one, a hint, or nothing, as in an empty document. */
export type DialectSigns = Dialect | DialectHint | undefined;

/** Weak signs of a dialect, which `--dialect` and the dialect on record overrule. */
export interface DialectHint {
  /** The dialects whose editors could have saved the document. The first is the default. */
  fits: Dialect[];
  /** The one of them that something points to, such as the root's `version`. */
  likely?: Dialect;
  /** Set when the version and the blocks agree on `likely`, so that it is no mere guess. */
  sure?: true;
}

/**
 * Why a document is read in its dialect: its own `content` proved it, or its `context` told, such as `--dialect` or the
 * documents beside it. A `guess` becomes `assumed` with the first save that depends on it, which warns.
 */
export type DialectBasis = "content" | "context" | "guess" | "assumed";

/** What the state keeps about a file because it is not written there. Its keys are part of the stored format. */
export interface Pins {
  /** For each block whose id is not the one derived from its content: that derived id, and the block's own. */
  ids?: Record<string, string>;
  /** The names, attrs and nestings that a Tiptap or BlockNote file has ever had, which its editor must therefore allow. */
  used?: string[][];
  /** The content names and ids of the last blocks that have left such a file. A checkout may return them. */
  gone?: [name: string, id: string][];
  /** The file is MDX, which only its name tells. */
  mdx?: true;
  /** The white space that the file held before its first block, to put back when its last one goes. */
  blank?: string;
  /** In JSON, for each block whose id a save had to write down: what stood there before, or null if nothing did. */
  stated?: Record<string, string | number | null>;
}

/** Converts between bytes and documents. A dialect says what a document can hold; a format says how it is written. */
export interface Format {
  /** The bytes of a new document. */
  empty: Buffer;
  /** Throws when the bytes are no document, or are past a limit. */
  parse(bytes: Buffer): {
    /** What the content says of the dialect. Throws when the document belongs to an unsupported editor. */
    signs(): DialectSigns;
    /** For a document with no blocks: the dialects that it may become, besides those that its signs leave open. */
    mayBecome?: Dialect[];
    /** `pins` belong to these very bytes. With `earlier`, blocks that have no id in the file take theirs from it. */
    open(catalog: Catalog, pins?: Pins, earlier?: DocumentFile): DocumentFile;
  };
  /** What a listing shows of a document. Throws when the bytes are not one. */
  describe(bytes: Buffer): Described;
}

/** A document's summary for listings. It is cached in the state, so its keys are part of the stored format. */
export interface Described {
  title: string | null;
  evidence?: DialectSigns;
}

/** A document as its bytes hold it. A save keeps the bytes of every block that it does not touch. */
export interface DocumentFile extends Reader {
  readonly catalog: Catalog;
  readonly bytes: Buffer;
  readonly pins?: Pins;
  /** Throws if the file must not be written as it is now. */
  checkWritable?(): void;
  /** Whether a block has the same bytes here and in `other`. */
  sameBytes(other: DocumentFile, id: string): boolean;
  /** Computes the bytes for `next`, which is this document plus `changes`. This object is unchanged until `commit`. */
  prepare(next: Reader, changes: Changes): PendingSave;
}

/** A new state of a file, ready to be written. */
export interface PendingSave {
  bytes: Buffer;
  patch: BytePatch;
  /** The changes, with each block as it will be read back from the new bytes. */
  changes: Changes;
  pins?: Pins;
  /** Moves the document to the new state. Call it once the bytes are stored. */
  commit(): void;
}
