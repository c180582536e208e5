import { describe, expect, test } from "vitest";
import * as Y from "yjs";
import { type Block, DIALECTS, walk } from "../../src/document/model.js";
import { LAYOUTS, readRoom } from "../../src/room/index.js";
import { CATALOGS, edited, said, sampleFile } from "./sample-edit.js";

describe.each(DIALECTS)("the room layout of %s", (dialect) => {
  const seeded = () => {
    const [ydoc, file] = [new Y.Doc(), sampleFile(dialect)];
    LAYOUTS[dialect].seed(ydoc, file, file.catalog);
    const copy = new Y.Doc();
    Y.applyUpdate(copy, Y.encodeStateAsUpdate(ydoc));
    return { file, room: LAYOUTS[dialect].open(ydoc, CATALOGS), peer: readRoom(copy, CATALOGS) };
  };

  test("reads as the document that it was seeded with, for a peer too", () => {
    const { file, room, peer } = seeded();
    expect([said(room), said(peer), peer.dialect]).toEqual([said(file), said(file), dialect]);
    const blocks = [...walk(file)].map(([block]) => block);
    expect(Object.fromEntries([...room.ids()].map((id) => [id, room.parentOf(id)]))).toEqual(
      Object.fromEntries(blocks.map(({ id, parent }) => [id, parent])),
    );
  });

  test("says beforehand how it will read a file's blocks and page", () => {
    const { file, room } = seeded();
    for (const [block] of walk(file)) {
      expect(room.asSeeded(block)).toEqual(room.get(block.id));
      expect({ ...room.droppedMeta(block.meta), ...room.get(block.id)?.meta }).toEqual(block.meta);
    }
    expect(room.pageAsSeeded(file.page())).toEqual(room.page());
  });

  test("applies a plan as one update, which does the same for a peer and tells it what changed", () => {
    const { room, peer } = seeded();
    const { draft, ops, removed, typed } = edited(room);
    const [wanted, told] = [said(draft), [] as Set<string>[]];
    peer.onChange(({ ids }) => told.push(ids));
    Y.applyUpdate(peer.ydoc, room.apply(ops));
    expect([said(room), said(peer)]).toEqual([wanted, wanted]);
    expect(told.map((ids) => [removed, typed, "new"].filter((id) => ids.has(id)))).toEqual([[removed, typed, "new"]]);
  });

  test("hashes a block alike in every replica, until its content changes", () => {
    const { room, peer } = seeded();
    const { ops, removed, typed } = edited(room);
    room.apply(ops);
    expect([...peer.ids()].filter((id) => room.hash(id) !== peer.hash(id)).sort()).toEqual([removed, typed].sort());
  });

  test("hashes a block that it is given as it hashes that block in the room", () => {
    const { room } = seeded();
    room.apply(edited(room).ops);
    const ids = [...room.ids()];
    expect(ids.map((id) => room.hashOf(room.get(id) as Block))).toEqual(ids.map((id) => room.hash(id)));
  });

  test("keeps the characters that an edit leaves alone, and knows the text from before it", () => {
    const { room } = seeded();
    const { ops, typed } = edited(room);
    const [then, old, chars] = [Y.encodeStateVector(room.ydoc), room.get(typed), room.chars(typed).text];
    const caret =
      room.cursors?.at(typed, 1, 0) ??
      Y.createRelativePositionFromTypeIndex(room.sharedText(typed, ["text"]) as Y.Text, 1);
    room.apply(ops);
    expect(Y.createAbsolutePositionFromRelativePosition(caret, room.ydoc)?.index).toBe("Now ".length + 1);
    expect(room.chars(typed).text?.slice(1)).toEqual(chars);
    const earlier = room.blocksBefore(then);
    expect([earlier.get(typed), earlier.get("new")]).toEqual([{ ...old, spelling: room.get(typed)?.spelling }, null]);
  });
});
