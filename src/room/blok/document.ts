import * as Y from "yjs";
import type { Catalog, Catalogs } from "../../document/catalog.js";
import { decodeData } from "../../document/catalog.js";
import type { BlockChars } from "../../document/chars.js";
import type { JsonObject, Path } from "../../document/json.js";
import type { Block, Dialect, Page } from "../../document/model.js";
import type { Op } from "../../document/ops.js";
import type { RoomChange, RoomDocument } from "../layout.js";
import { roomDialect, setRoomDialect } from "../own-root.js";
import { blocksBefore, type Owners } from "../since.js";
import { newBlockMap } from "./edit.js";
import { hashBlock } from "./hash.js";
import { type BlockMap, type Roots, readPage, rootsOf, STAMPS, stampsOf } from "./layout.js";
import { charRuns } from "./rich.js";
import { RoomTree } from "./tree.js";
import { fromShared, sharedChild } from "./values.js";
import { applyOps, repairTree } from "./write.js";

const MAX_CACHED = 20_000;

/** A Y.Doc in Blok's layout, as a document. Blocks are decoded on demand, and cached until they change. */
export class BlokRoom implements RoomDocument {
  readonly ydoc: Y.Doc;
  readonly roots: Roots;
  readonly tree: RoomTree;
  readonly #catalogs: Catalogs;
  readonly #blocks = new Map<string, Block>();
  /** A throwaway room in which `asSeeded` writes a block and reads it back. */
  #scratch: BlokRoom | undefined;
  #hashed: Y.Map<BlockMap> | undefined;
  readonly #listeners = new Set<(change: RoomChange) => void>();

  constructor(ydoc: Y.Doc, catalogs: Catalogs) {
    this.ydoc = ydoc;
    this.#catalogs = catalogs;
    this.roots = rootsOf(ydoc);
    this.tree = new RoomTree(this.roots);
    // Invalidate the caches before observers run, so that they read the new state.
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
    const [type, tunes, spelling] = [String(map.get("type")), map.get("tunes"), map.get("spelling")];
    const data = decodeData(type, fromShared(map.get("data")), this.catalog);
    const block = {
      id,
      type,
      parent,
      data,
      tunes: tunes instanceof Y.Map ? (fromShared(tunes) as JsonObject) : {},
      meta: stampsOf(map),
      ...(typeof spelling === "string" && { spelling }),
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
        // Skip a Y.Text that holds HTML (a plain one in a rich field, or an `html` field): its offsets count markup
        // too.
        return text instanceof Y.Text && text instanceof Y.XmlText === (kind === "rich") && kind !== "html"
          ? [[name, charRuns(text)]]
          : [];
      }),
    );
  }

  ids(): Iterable<string> {
    return this.tree.ids();
  }

  parentOf(id: string): string | null | undefined {
    return this.tree.parent(id);
  }

  sharedText(id: string, path: Path): Y.Text | undefined {
    const text = this.get(id) && path.reduce(sharedChild, this.blockMap(id).get("data"));
    return text instanceof Y.Text ? text : undefined;
  }

  hash(id: string): number | undefined {
    return this.tree.parent(id) === undefined ? undefined : hashBlock(id, this.blockMap(id));
  }

  hashOf(block: Block): number {
    // Yjs reads only a map that is in a document.
    this.#hashed ??= new Y.Doc().getMap();
    return hashBlock(block.id, this.#hashed.set("only", newBlockMap(block, this.catalog)));
  }

  blocksBefore(stateVector: Uint8Array): Map<string, Block | null> {
    const owners: Owners = {
      idOf: (inner): string | undefined => {
        let item: Y.Item | null = inner;
        while (item && item.parent !== this.roots.blocks) item = (item.parent as Y.AbstractType<unknown>)._item;
        return item?.parentSub ?? undefined;
      },
      isNew: (id, known): boolean => {
        const made = this.blockMap(id)._item?.id;
        return !made || made.clock >= known(made.client);
      },
    };
    return blocksBefore(this, owners, stateVector);
  }

  asSeeded(block: Block): Block {
    this.#scratch ??= new BlokRoom(new Y.Doc(), this.#catalogs);
    setRoomDialect(this.#scratch.ydoc, this.dialect);
    this.#scratch.roots.blocks.set("only", newBlockMap({ ...block, id: "only", parent: null }, this.catalog));
    return { ...block, source: undefined, ...this.#scratch.get("only"), id: block.id, parent: block.parent };
  }

  pageAsSeeded(page: Partial<Page>): Partial<Page> {
    return readPage(new Map(Object.entries(page)));
  }

  droppedMeta(meta: JsonObject): JsonObject {
    return Object.fromEntries(Object.entries(meta).filter(([key, value]) => typeof value !== STAMPS.get(key)));
  }

  apply(ops: Op[], origin?: unknown): Uint8Array {
    return applyOps(this, ops, origin);
  }

  repair(): void {
    repairTree(this);
  }

  /** The Y.Map of a block, which must exist. */
  blockMap(id: string): BlockMap {
    return this.roots.blocks.get(id) as BlockMap;
  }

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
