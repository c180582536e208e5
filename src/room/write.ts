import * as Y from "yjs";
import { type Block, PAGE_KEYS, type Reader, walk } from "../document/model.js";
import { applyEdit, type Op } from "../document/ops.js";
import type { Catalog } from "../document/types/catalog.js";
import type { RoomDocument } from "./document.js";
import { editBlockMap, newBlockMap } from "./edit.js";
import { type BlockMap, rootsOf, setRoomDialect } from "./layout.js";
import { orderArray } from "./tree.js";
import { Sharer } from "./values.js";

/** Fills an empty Y.Doc with a document. */
export function seedRoom(ydoc: Y.Doc, doc: Reader, catalog: Catalog): void {
  const { blocks, root, page } = rootsOf(ydoc);
  ydoc.transact(() => {
    setRoomDialect(ydoc, doc.dialect);
    for (const [block] of walk(doc)) {
      const map = newBlockMap(block, catalog);
      blocks.set(block.id, map);
      const children = doc.children(block.id);
      if (children.length > 0) (map.get("contentIds") as Y.Array<string>).push([...children]);
    }
    root.push([...doc.children(null)]);
    for (const key of PAGE_KEYS) if (doc.page()[key] !== undefined) page.set(key, structuredClone(doc.page()[key]));
  });
}

/**
 * Applies a plan's ops in one transaction, and returns the update that does the same elsewhere. The ops must have been
 * planned against `room` as it is now: Yjs cannot roll back.
 */
export function applyOps(room: RoomDocument, ops: Op[], origin?: unknown): Uint8Array {
  const writer = new Writer(room, ops);
  let update: Uint8Array = Uint8Array.of(0, 0);
  const capture = (made: Uint8Array): void => {
    update = made;
  };
  room.ydoc.once("update", capture);
  try {
    room.ydoc.transact(() => writer.run(), origin);
  } finally {
    room.ydoc.off("update", capture);
  }
  return update;
}

class Writer {
  readonly #room: RoomDocument;
  readonly #ops: Op[];
  /** Each touched block as the ops so far have left it. The room's own reading lags until the transaction ends. */
  readonly #blocks = new Map<string, Block>();
  readonly #children = new Map<string | null, readonly string[]>();
  readonly #orders = new Map<string | null, { array: Y.Array<unknown>; ids: unknown[] }>();

  constructor(room: RoomDocument, ops: Op[]) {
    this.#room = room;
    this.#ops = ops;
    for (const op of ops) {
      const block = "id" in op ? room.get(op.id) : undefined;
      if (block) this.#blocks.set(block.id, block);
      const parent = op.op === "add" ? op.block.parent : op.op === "move" ? op.parent : undefined;
      if (parent !== undefined) this.#children.set(parent, room.children(parent));
    }
  }

  run(): void {
    const structural = this.#ops.some(({ op }) => op === "add" || op === "move" || op === "remove");
    if (structural) this.#settle();
    for (const op of this.#ops) this.#apply(op);
  }

  /** Writes down what readers only infer, wherever the ops would otherwise change the inference. */
  #settle(): void {
    const breakers = [...this.#room.tree.breakers()];
    if (breakers.length > 0) this.#children.set(null, this.#room.children(null));
    for (const id of breakers) this.#room.blockMap(id).delete("parentId");
    for (const [parent, children] of this.#children) {
      if (children.length === 0) continue;
      const { array, ids } = this.#order(parent);
      // A block whose parent is gone reads as last at the top level, wherever it is listed.
      const strays =
        parent === null ? new Set(children.filter((id) => this.#room.tree.isStray(id))) : new Set<string>();
      for (const id of strays) {
        this.#room.blockMap(id).delete("parentId");
        this.#unlist(null, id);
      }
      const listed = new Set(ids);
      const missing = children.filter((id) => !listed.has(id));
      array.push(missing);
      for (const id of missing) ids.push(id);
    }
  }

  #apply(op: Op): void {
    const { blocks, page } = this.#room.roots;
    if (op.op === "page") {
      if (op.value === undefined) page.delete(op.key);
      else page.set(op.key, structuredClone(op.value));
      return;
    }
    if (op.op === "add") {
      this.#blocks.set(op.block.id, op.block);
      blocks.set(op.block.id, newBlockMap(op.block, this.#room.catalog));
      this.#list(op.block.parent, op.block.id, op.after);
      return;
    }
    const block = this.#blocks.get(op.id) as Block;
    const map = blocks.get(op.id) as BlockMap;
    if (op.op === "edit") {
      const edited = applyEdit(block, op.edit);
      this.#blocks.set(op.id, edited);
      editBlockMap(map, op.edit, edited, () => new Sharer(edited, this.#room.catalog));
      return;
    }
    this.#unlist(block.parent, op.id);
    if (op.op === "remove") {
      blocks.delete(op.id);
      this.#orders.delete(op.id);
      return;
    }
    this.#blocks.set(op.id, { ...block, parent: op.parent });
    if (op.parent === null) map.delete("parentId");
    else if (map.get("parentId") !== op.parent) map.set("parentId", op.parent);
    this.#list(op.parent, op.id, op.after);
  }

  #order(parent: string | null): { array: Y.Array<unknown>; ids: unknown[] } {
    let order = this.#orders.get(parent);
    if (!order) {
      const array =
        orderArray(this.#room.roots, parent) ?? this.#room.blockMap(parent ?? "").set("contentIds", new Y.Array());
      order = { array, ids: array.toArray() };
      this.#orders.set(parent, order);
    }
    return order;
  }

  #unlist(parent: string | null, id: string): void {
    const { array, ids } = this.#order(parent);
    for (let index = ids.lastIndexOf(id); index >= 0; index = index === 0 ? -1 : ids.lastIndexOf(id, index - 1)) {
      array.delete(index);
      ids.splice(index, 1);
    }
  }

  #list(parent: string | null, id: string, after: string | null): void {
    // A listing left by a concurrent move would be read first.
    this.#unlist(parent, id);
    const { array, ids } = this.#order(parent);
    const index = after === null ? 0 : ids.indexOf(after) + 1;
    array.insert(index, [id]);
    ids.splice(index, 0, id);
  }
}
