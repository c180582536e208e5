import * as Y from "yjs";
import type { Catalog } from "../../document/catalog.js";
import { type Block, PAGE_KEYS, type Reader, walk } from "../../document/model.js";
import { applyEdit, type Op } from "../../document/ops.js";
import type { RoomDocument } from "../layout.js";
import { setRoomDialect } from "../own-root.js";
import { asSeveralClients, updateOf } from "../transact.js";
import { editBlockMap, newBlockMap } from "./edit.js";
import type { Roots } from "./layout.js";
import { type BlockMap, rootsOf } from "./layout.js";
import { insertIds, Order } from "./order.js";
import type { RoomTree } from "./tree.js";
import { orderArray } from "./tree.js";
import { YValueBuilder } from "./values.js";

/** The members of `BlokRoom` that writing needs. */
interface Writable extends RoomDocument {
  readonly roots: Roots;
  readonly tree: RoomTree;
  blockMap(id: string): BlockMap;
}

export function seedBlokRoom(ydoc: Y.Doc, doc: Reader, catalog: Catalog): void {
  const { blocks, root, page } = rootsOf(ydoc);
  ydoc.transact(() => {
    setRoomDialect(ydoc, doc.dialect);
    asSeveralClients(ydoc, (adding) => {
      for (const [block] of walk(doc)) {
        adding();
        const map = blocks.set(block.id, newBlockMap(block, catalog));
        if (block.spelling !== undefined) map.set("spelling", block.spelling);
        insertIds(map.get("contentIds") as Y.Array<unknown>, 0, doc.children(block.id));
      }
    });
    insertIds(root, 0, doc.children(null));
    for (const key of PAGE_KEYS) if (doc.page()[key] !== undefined) page.set(key, structuredClone(doc.page()[key]));
  });
}

export function applyOps(room: Writable, ops: Op[], origin?: unknown): Uint8Array {
  const writer = new Writer(room, ops);
  return updateOf(room.ydoc, () => writer.run(), origin);
}

export function repairTree(room: Writable): void {
  room.ydoc.transact(() => new Writer(room, []).repair());
}

class Writer {
  readonly #room: Writable;
  readonly #ops: Op[];
  /** Each touched block after the ops so far. `room.get` is out of date until the transaction ends. */
  readonly #blocks = new Map<string, Block>();
  readonly #children = new Map<string | null, readonly string[]>();
  readonly #orders = new Map<string | null, Order>();

  constructor(room: Writable, ops: Op[]) {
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
    asSeveralClients(this.#room.ydoc, (adding) => {
      for (const op of this.#ops) {
        if (op.op === "add") adding();
        this.#apply(op);
      }
    });
    for (const order of this.#orders.values()) order.write();
  }

  repair(): void {
    this.#children.set(null, this.#room.children(null));
    this.#settle();
    this.#orders.get(null)?.write();
  }

  /**
   * Stores the repairs that `RoomTree` makes on reading (broken cycles, unlisted and stray blocks), so that the ops do
   * not shift those blocks as a side effect.
   */
  #settle(): void {
    const breakers = [...this.#room.tree.breakers()];
    if (breakers.length > 0) this.#children.set(null, this.#room.children(null));
    for (const id of breakers) this.#room.blockMap(id).delete("parentId");
    for (const [parent, children] of this.#children) {
      if (children.length === 0) continue;
      const order = this.#order(parent);
      // A block whose parent is gone reads as last at the top level, wherever it is listed.
      const strays =
        parent === null ? new Set(children.filter((id) => this.#room.tree.isStray(id))) : new Set<string>();
      for (const id of strays) {
        this.#room.blockMap(id).delete("parentId");
        order.unlist(id);
      }
      order.complete(children);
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
      this.#order(op.block.parent).list(op.block.id, op.after);
      return;
    }
    const block = this.#blocks.get(op.id) as Block;
    const map = blocks.get(op.id) as BlockMap;
    if (op.op === "spell") {
      if (op.spelling === undefined) map.delete("spelling");
      else map.set("spelling", op.spelling);
      return;
    }
    if (op.op === "edit") {
      const edited = applyEdit(block, op.edit);
      this.#blocks.set(op.id, edited);
      editBlockMap(map, op.edit, edited, () => new YValueBuilder(edited, this.#room.catalog));
      return;
    }
    this.#order(block.parent).unlist(op.id);
    if (op.op === "remove") {
      blocks.delete(op.id);
      this.#orders.delete(op.id);
      return;
    }
    this.#blocks.set(op.id, { ...block, parent: op.parent });
    if (op.parent === null) map.delete("parentId");
    else if (map.get("parentId") !== op.parent) map.set("parentId", op.parent);
    this.#order(op.parent).list(op.id, op.after);
  }

  #order(parent: string | null): Order {
    let order = this.#orders.get(parent);
    if (!order) {
      const array =
        orderArray(this.#room.roots, parent) ?? this.#room.blockMap(parent ?? "").set("contentIds", new Y.Array());
      order = new Order(array);
      this.#orders.set(parent, order);
    }
    return order;
  }
}
