import type * as Y from "yjs";
import type { Catalog, Catalogs } from "../document/catalog.js";
import type { BlockChars } from "../document/chars.js";
import type { JsonObject, Path } from "../document/json.js";
import type { Block, Page, Reader } from "../document/model.js";
import type { Op } from "../document/ops.js";

/** How a document is laid out in a room's Y.Doc. */
export interface RoomLayout {
  /** The layout's number in control frames and stored journals. */
  format: number;
  /** Fills an empty Y.Doc with a document. */
  seed(ydoc: Y.Doc, doc: Reader, catalog: Catalog): void;
  open(ydoc: Y.Doc, catalogs: Catalogs): RoomDocument;
}

/** What one transaction touched. */
export interface RoomChange {
  /** Blocks that were added, removed, moved to another parent or edited, or whose children were reordered. */
  ids: Set<string>;
  /** Whether any block's parent or position may have changed. */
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
  /** The Y.Text at a path in a block's data, for anchoring carets. */
  sharedText(id: string, path: Path): Y.Text | undefined;
  /** A hash of a block's content and parent. Undefined when there is no such block. */
  hash(id: string): number | undefined;
  /**
   * The blocks that have had something inserted since `stateVector`, each without the text typed since, or null if the
   * block is new. Deleted text is not restored.
   */
  blocksBefore(stateVector: Uint8Array): Map<string, Block | null>;
  /** A block as it would read back after being written to this room, which drops what it cannot store. */
  asSeeded(block: Block): Block;
  pageAsSeeded(page: Partial<Page>): Partial<Page>;
  /** The entries of a block's `meta` that the room cannot store, and that only the file keeps. */
  droppedMeta(meta: JsonObject): JsonObject;
  /**
   * Applies a plan's ops in one transaction, and returns the update that does the same elsewhere. The ops must have been
   * planned against the room as it is now, because Yjs cannot roll back.
   */
  apply(ops: Op[], origin?: unknown): Uint8Array;
  /** Calls `listener` after each transaction that changes the document. Returns a function that unsubscribes. */
  onChange(listener: (change: RoomChange) => void): () => void;
}
