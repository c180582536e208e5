import type * as Y from "yjs";
import type { Catalog, Catalogs } from "../document/catalog.js";
import type { BlockChars } from "../document/chars.js";
import type { JsonObject, Path } from "../document/json.js";
import type { Block, Page, Reader } from "../document/model.js";
import type { Op } from "../document/ops.js";

/** How a document is laid out in a room's Y.Doc. */
export interface RoomLayout {
  /** The number by which the room protocol and the stored journals name it. */
  format: number;
  /** Fills an empty Y.Doc with a document. */
  seed(ydoc: Y.Doc, doc: Reader, catalog: Catalog): void;
  open(ydoc: Y.Doc, catalogs: Catalogs): RoomDocument;
}

/** What one transaction touched. */
export interface RoomChange {
  /** Blocks that were added, removed, moved to another parent or edited, or whose children were reordered. */
  ids: Set<string>;
  /** Whether any block may now stand elsewhere. */
  structure: boolean;
  page: boolean;
  transaction: Y.Transaction;
}

/** A room's Y.Doc, read as a document. */
export interface RoomDocument extends Reader {
  readonly ydoc: Y.Doc;
  readonly catalog: Catalog;
  ids(): Iterable<string>;
  /** A block's parent, without reading the block. Undefined when there is no such block. */
  parentOf(id: string): string | null | undefined;
  chars(id: string): BlockChars;
  /** The Yjs text at a path in a block's data, which carets hold on to. */
  sharedText(id: string, path: Path): Y.Text | undefined;
  /** Equal for two states of a block with the same content and parent. Undefined when there is no such block. */
  hash(id: string): number | undefined;
  /** The blocks that were written in since the room had this state vector, without what was written. Null for a new one. */
  blocksBefore(stateVector: Uint8Array): Map<string, Block | null>;
  /** How this room would read a block of a file, since a room drops what it cannot carry. */
  asSeeded(block: Block): Block;
  pageAsSeeded(page: Partial<Page>): Partial<Page>;
  /** The keys of a block's `meta` that only its file can hold. */
  droppedMeta(meta: JsonObject): JsonObject;
  /**
   * Applies a plan's ops in one transaction, and returns the update that does the same elsewhere. The ops must have been
   * planned against the room as it is now, because Yjs cannot roll back.
   */
  apply(ops: Op[], origin?: unknown): Uint8Array;
  /** Returns the function that stops the listening. */
  onChange(listener: (change: RoomChange) => void): () => void;
}
