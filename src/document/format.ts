import type { Catalog } from "./catalog.js";
import type { Changes } from "./changes.js";
import type { Dialect, Reader } from "./model.js";
import type { BytePatch } from "./patch.js";

/** `html` means HTML strings and no sign of either editor; undefined means no evidence, as in an empty document. */
export type DialectSigns = Dialect | "html" | undefined;

/** How documents are spelt as bytes. A dialect says what a document can hold, and its format how that is written. */
export interface Format {
  /** The bytes of a new document. */
  empty: Buffer;
  /** Throws when the bytes are no document, or are past a limit. */
  parse(bytes: Buffer): {
    /** Throws when the document is another editor's. */
    signs(): DialectSigns;
    open(catalog: Catalog): DocumentFile;
  };
  /** What a listing shows of a document. Throws when the bytes are not one. */
  describe(bytes: Buffer): Described;
}

/** The state keeps this, so its keys are part of the stored format. */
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
  /** Lays out the file that holds `next`, which differs from this document by `changes`. Nothing changes yet. */
  prepare(next: Reader, changes: Changes): PendingSave;
}

/** A new state of a file, ready to be written. */
export interface PendingSave {
  bytes: Buffer;
  patch: BytePatch;
  /** The changes, with each block as the new file reads. */
  changes: Changes;
  /** Moves the document to the new state. Call it once the bytes are stored. */
  commit(): void;
}
