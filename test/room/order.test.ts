import fc from "fast-check";
import { expect, test } from "vitest";
import * as Y from "yjs";
import type { Block } from "../../src/document/model.js";
import type { Op } from "../../src/document/ops.js";
import { insertIds, Order } from "../../src/room/blok/order.js";
import { readRoom } from "../../src/room/index.js";
import { p } from "../support/folder.js";
import { CATALOGS, memoryRoom } from "../support/servers/memory-room.js";

const id = fc.constantFrom(..."abcdefgh");

test("an order ends as if each change had been written at once, whatever the array held", () => {
  const steps = fc.array(fc.record({ id, after: fc.option(fc.nat()), lists: fc.boolean() }), { maxLength: 12 });
  const check = fc.property(fc.array(id), fc.uniqueArray(id), steps, (held, children, changes) => {
    const array = new Y.Doc().getArray<unknown>("order");
    array.push(held);
    const order = new Order(array);
    order.complete(children);
    let model = [...held, ...children.filter((child) => !held.includes(child))];
    for (const change of changes) {
      model = model.filter((other) => other !== change.id);
      const after = change.after === null ? null : (model[change.after % model.length] ?? null);
      if (change.lists) {
        order.list(change.id, after);
        model.splice(after === null ? 0 : model.indexOf(after) + 1, 0, change.id);
      } else order.unlist(change.id);
    }
    order.write();
    expect(array.toArray()).toEqual(model);
  });
  fc.assert(check, { numRuns: 2000 });
});

test("many ids are listed in short runs, which are cheap to split", () => {
  const [ydoc, ids] = [new Y.Doc(), Array.from({ length: 2500 }, (_, n) => `p${n}`)];
  insertIds(ydoc.getArray("order"), 0, ids);
  expect(ydoc.getArray("order").toArray()).toEqual(ids);
  expect(ydoc.store.clients.get(ydoc.clientID)?.map(({ length }) => length)).toEqual([1000, 1000, 500]);
});

test("over 5,000 blocks are seeded or added by several clients, in one update", () => {
  const { server } = memoryRoom({ blocks: Array.from({ length: 5001 }, (_, n) => p(`p${n}`, "")) }, "blok2");
  const [room, { clientID }] = [readRoom(server, CATALOGS), server];
  expect(server.store.clients.size).toBe(2);
  const block = room.get("p0") as Block;
  const ops = room.children(null).map((id): Op => ({ op: "add", block: { ...block, id: `${id}+` }, after: id }));
  const { from } = Y.parseUpdateMeta(room.apply(ops));
  expect([from.size, from.has(clientID), server.clientID, room.size]).toEqual([2, true, clientID, 10_002]);
});
