import type { Catalog } from "./catalog.js";
import type { Changes } from "./changes.js";
import type { Dialect, Reader } from "./model.js";
import type { BytePatch } from "./patch.js";

/**
 * The dialect that a document's content points to. `html` means HTML strings with no sign of either editor; undefined
 * means no evidence, as in an empty document.
 */
export type DialectSigns = Dialect | "html" | undefined;

/** Converts between bytes and documents. A dialect says what a document can hold; a format says how it is written. */
export interface Format {
  /** The bytes of a new document. */
  empty: Buffer;
  /** Throws when the bytes are no document, or are past a limit. */
  parse(bytes: Buffer): {
    /** Guesses the dialect from the content. Throws when the document belongs to an unsupported editor. */
    signs(): DialectSigns;
    open(catalog: Catalog): DocumentFile;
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
  /** Moves the document to the new state. Call it once the bytes are stored. */
  commit(): void;
}
