import * as Y from "yjs";
import type { Catalog, Catalogs } from "../../document/catalog.js";
import type { BlockChars } from "../../document/chars.js";
import type { JsonObject } from "../../document/json.js";
import type { Block, Dialect, Page, Reader } from "../../document/model.js";
import { decodeData } from "../../formats/json/codec.js";
import { type BlockMap, type Roots, readPage, roomDialect, rootsOf, stampsOf } from "./layout.js";
import { charRuns } from "./rich.js";
import { RoomTree } from "./tree.js";
import { fromShared, sharedChild } from "./values.js";

/** What one transaction touched. */
export interface RoomChange {
  /** Blocks that were added, removed, moved to another parent or edited, or whose children were reordered. */
  ids: Set<string>;
  /** Whether any block may now stand elsewhere. */
  structure: boolean;
  page: boolean;
  transaction: Y.Transaction;
}

const MAX_CACHED = 20_000;

/** A room's Y.Doc, read as a document. A block is read when asked for, and again once it has changed. */
export class RoomDocument implements Reader {
  readonly ydoc: Y.Doc;
  readonly roots: Roots;
  readonly tree: RoomTree;
  readonly #catalogs: Catalogs;
  readonly #blocks = new Map<string, Block>();
  readonly #listeners = new Set<(change: RoomChange) => void>();

  constructor(ydoc: Y.Doc, catalogs: Catalogs) {
    this.ydoc = ydoc;
    this.#catalogs = catalogs;
    this.roots = rootsOf(ydoc);
    this.tree = new RoomTree(this.roots);
    // Before observers run, so that they read the new state.
    ydoc.on("beforeObserverCalls", (transaction) => this.#notice(transaction));
  }

  get dialect(): Dialect {
    return roomDialect(this.ydoc);
  }

  get catalog(): Catalog {
    return this.#catalogs[this.dialect];
  }

  get size(): number {
    return this.tree.size;
  }

  get(id: string): Block | undefined {
    const parent = this.tree.parent(id);
    if (parent === undefined) return undefined;
    const cached = this.#blocks.get(id);
    if (cached?.parent === parent) return cached;
    const map = this.blockMap(id);
    const [type, tunes] = [String(map.get("type")), map.get("tunes")];
    const data = decodeData(type, fromShared(map.get("data")), this.catalog);
    const block = {
      id,
      type,
      parent,
      data,
      tunes: tunes instanceof Y.Map ? (fromShared(tunes) as JsonObject) : {},
      meta: stampsOf(map),
    };
    if (this.#blocks.size >= MAX_CACHED) this.#blocks.clear();
    this.#blocks.set(id, block);
    return block;
  }

  children(parent: string | null): readonly string[] {
    return this.tree.children(parent);
  }

  page(): Partial<Page> {
    return readPage(this.roots.page);
  }

  chars(id: string): BlockChars {
    const block = this.get(id);
    const fields = block ? this.catalog.fields(block) : [];
    return Object.fromEntries(
      fields.flatMap(({ name, path, kind }) => {
        const text = path.reduce(sharedChild, this.blockMap(id).get("data"));
        // A plain Y.Text in a rich field is HTML, whose offsets are not the text's.
        return text instanceof Y.Text && text instanceof Y.XmlText === (kind === "rich") && kind !== "html"
          ? [[name, charRuns(text)]]
          : [];
      }),
    );
  }

  /** The map of a block that exists. */
  blockMap(id: string): BlockMap {
    return this.roots.blocks.get(id) as BlockMap;
  }

  /** Returns the function that stops the listening. */
  onChange(listener: (change: RoomChange) => void): () => void {
    this.#listeners.add(listener);
    return (): void => void this.#listeners.delete(listener);
  }

  #notice(transaction: Y.Transaction): void {
    const { blocks, root, page } = this.roots;
    const change: RoomChange = { ids: new Set(), structure: false, page: false, transaction };
    for (const [type, keys] of transaction.changed as Map<unknown, Set<string | null>>) {
      if (type === blocks) for (const id of keys) change.ids.add(id ?? "");
      else if (type === page) change.page = true;
      else if (type === root) change.structure = true;
      else if (type === this.ydoc.share.get("coscribe")) this.#blocks.clear();

      let item = (type as Y.AbstractType<unknown>)._item;
      const reorders = item?.parentSub === "contentIds" || keys.has("contentIds") || type === blocks;
      while (item && item.parent !== blocks) item = (item.parent as Y.AbstractType<unknown>)._item;
      if (item?.parentSub) change.ids.add(item.parentSub);
      change.structure ||= reorders;
    }
    for (const id of change.ids) {
      this.#blocks.delete(id);
      if (this.tree.update(id)) change.structure = true;
      if (change.structure) this.tree.reordered(id);
    }
    if (change.structure) this.tree.reordered(null);
    if (change.ids.size > 0 || change.structure || change.page)
      for (const listener of this.#listeners) listener(change);
  }
}
