import type * as Y from "yjs";
import type { Catalog, Catalogs } from "../document/catalog.js";
import type { BlockChars } from "../document/chars.js";
import type { JsonObject, Path } from "../document/json.js";
import type { Block, Dialect, Page, Reader } from "../document/model.js";
import type { Op } from "../document/ops.js";

/** How a document is laid out in a room's Y.Doc. */
export interface RoomLayout {
  /** The layout's number in control frames and stored journals. */
  format: number;
  /** Fills an empty Y.Doc with a document. */
  seed(ydoc: Y.Doc, doc: Reader, catalog: Catalog, settings?: RoomSettings): void;
  open(ydoc: Y.Doc, catalogs: Catalogs, settings?: RoomSettings): RoomDocument;
}

/** What a room's content may not tell. Only Tiptap's and BlockNote's rooms need any of it. */
export interface RoomSettings {
  /** The root that holds the document. */
  field?: string;
  /** The dialect of an empty room. */
  dialect?: Dialect;
  /** The format that the room's server has named, which then decides. */
  format?: number;
  /** Set for a room of `coscribe serve`, in which no app's editor takes part. It may hold all that its file may. */
  isServed?: boolean;
}

/** Someone else in a room. */
export interface Person {
  name?: string;
  /** The ends of their selection, as Yjs relative positions in JSON. Nothing has checked them. */
  positions: unknown[];
  /** The block that they are in, where their editor says that instead. */
  blockId?: string;
}

/** An edit that is worked out, and not yet made. */
export interface PreparedEdit {
  /** Whether it removes elements or makes them again, which loses what is being typed in them. */
  replaces: boolean;
  /** The people who are in those elements. */
  inTheWay: Person[];
  /** Whether someone's cursor is in content that has not arrived yet, and so may be in those elements too. */
  isBehind: boolean;
  apply(origin?: unknown): Uint8Array;
}

/** Converts between offsets in a block's one text and the positions that Tiptap and BlockNote exchange as cursors. */
export interface Cursors {
  /** With `side` -1 it holds on to the character before it, and with 0 to the one after. */
  at(id: string, offset: number, side: -1 | 0): Y.RelativePosition | undefined;
  offsetOf(id: string, position: Y.RelativePosition): number | undefined;
}

/** What one transaction touched. */
export interface RoomChange {
  /** Blocks that were added, removed, moved to another parent or edited, or whose children were reordered. */
  ids: Set<string>;
  /** Whether any block's parent or position may have changed. */
  structure: boolean;
  page: boolean;
  /** The blocks whose id may now mean another block, since an editor has moved texts between their elements. */
  shifted?: string[];
  transaction: Y.Transaction;
}

/** A room's Y.Doc, read as a document. */
export interface RoomDocument extends Reader {
  readonly ydoc: Y.Doc;
  readonly catalog: Catalog;
  /** The root that holds the document, in a layout that has only one. */
  readonly field?: string;
  /** Only a layout whose editors draw such cursors has this. */
  readonly cursors?: Cursors;
  ids(): Iterable<string>;
  /** A block's parent, without reading the block. Undefined when there is no such block. */
  parentOf(id: string): string | null | undefined;
  chars(id: string): BlockChars;
  /** The Y.Text at a path in a block's data, for anchoring carets. */
  sharedText(id: string, path: Path): Y.Text | undefined;
  /** A hash of a block's content and parent. Undefined when there is no such block. */
  hash(id: string): number | undefined;
  /** The `hash` that a block would have in this room. */
  hashOf(block: Block): number;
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
  /**
   * Stores what reading makes of a tree that concurrent edits have broken, since an editor may not show a block whose
   * parent is gone. Only a layout in which a block names its parent has this.
   */
  repair?(): void;
  /** Works out `apply`, sparing people's cursors where it can. Only a layout in which a move loses typing has this. */
  prepare?(ops: Op[], people: Person[]): PreparedEdit;
  /** Calls `listener` after each transaction that changes the document. Returns a function that unsubscribes. */
  onChange(listener: (change: RoomChange) => void): () => void;
}
