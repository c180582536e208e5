import { existsSync, renameSync, rmSync, statSync } from "node:fs";
import fc from "fast-check";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import * as Y from "yjs";
import { walk } from "../../src/document/model.js";
import { parseFile } from "../../src/formats/json/parse.js";
import { canIntegrate } from "../../src/room/admit.js";
import { agent } from "../support/agent.js";
import { corpusFiles } from "../support/corpus-text.js";
import { command, type Loose, p } from "../support/folder.js";
import { contentOf, owning, peer, textsOf } from "../support/owned-room.js";
import { exportRoom } from "../support/room-export.js";
import { samples } from "../support/samples.js";

const two = { blocks: [p("a", "one"), p("b", "two")] };
const append = (id, text) => (document) => {
  document.blocks.find((block) => block.id === id).data.text.push({ text });
};
const paragraph = (id, text, parent = null) => ({ ...p(id, text), parent, tunes: {}, meta: {} }) as Loose;

/** An open room with a person in it. */
async function live(document: unknown = two) {
  const setup = owning(document ?? undefined);
  const owned = await setup.open();
  const person = peer(owned);
  return { ...setup, owned, person, type: (id, text) => owned.commit(person.type(id, text), {}) };
}

function fakeTimers() {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
}

describe("a room whose id is given to another document", () => {
  async function start() {
    const { place, ...rest } = await live();
    const reset = vi.fn();
    rest.owned.onReset(reset);
    const replace = () => {
      renameSync(place.path("doc"), place.path("archive"));
      place.write("doc", { blocks: [p("z", "Invoice for March")] });
    };
    return { ...rest, reset, replace };
  }

  test("just as it has saved finds that out at its next check", async () => {
    const { owned, store, type, reset, replace } = await start();
    const save = store.source.save.bind(store.source);
    vi.spyOn(store.source, "save").mockImplementationOnce((...args) => save(...args).finally(replace));
    await type("a", "X");
    await owned.flush();
    await owned.check();
    expect(reset).toHaveBeenCalledOnce();
  });

  test("lets neither of two checks at once end before it has found that out", async () => {
    const { owned, reset, replace } = await start();
    replace();
    await Promise.race([owned.check(), owned.check()]);
    expect(reset).toHaveBeenCalledOnce();
  });
});

describe("the journal", () => {
  test("an operation is answered the same after a restart, and its id cannot be reused", async () => {
    const { owned, person, open, kill } = await live();
    const [update, from] = [person.type("a", "X"), { operationId: "op" }];
    const [first, twin] = await Promise.all([owned.commit(update, from), owned.commit(update, from)]);
    expect([first, twin]).toEqual([{ sequence: "2" }, { sequence: "2" }]);
    await owned.commit(person.type("a", "Y"), {});
    await kill();
    const again = await open();
    expect([again.lineage, again.epoch]).toEqual([owned.lineage, 0]);
    expect(await again.commit(update, from)).toEqual(first);
    expect(await again.commit(person.type("b", "Z"), from)).toEqual({ rejected: "operation-id-conflict" });
    expect(await again.commit(update, { operationId: "no-op" })).toEqual({ sequence: "3" });
    expect(textsOf(again.room)).toEqual(["YXone", "two"]);
  });

  test("an update is relayed with its origin only once it is in the journal", async () => {
    const { owned, person, store } = await live();
    const seen: Loose[] = [];
    owned.onUpdate((_, origin) => seen.push([origin, store.state.rooms.status("doc")]));
    await owned.commit(person.type("a", "X"), { origin: "socket" });
    expect(seen.map(([origin]) => origin)).toEqual(["socket"]);
    expect((await seen[0][1]).lags).toBe(true);
    await owned.flush();
    expect(await store.state.rooms.active()).toMatchObject([{ documentId: "doc", lags: false }]);
    await owned.close();
    expect(await store.state.rooms.active()).toEqual([]);
  });

  test("an update that is cut short or lacks its predecessor changes nothing", async () => {
    const { owned, person } = await live();
    const [first, second] = [person.type("a", "X"), person.type("a", "Y")];
    const removal = person.edit((draft) => draft.update("a", { data: { text: [{ text: "ne" }] } }));
    const before = Y.encodeStateAsUpdate(owned.room.ydoc);
    const mixed = Y.mergeUpdates([peer(owned).type("b", "Z"), second]);
    for (const bad of [second, removal, mixed, first.slice(0, -1), Uint8Array.of(), Uint8Array.of(255, 255, 1)])
      expect(await owned.commit(bad, {})).toEqual({ rejected: "invalid-update" });
    expect(Y.encodeStateAsUpdate(owned.room.ydoc)).toEqual(before);
    await Promise.all([first, second, removal].map((update, at) => owned.commit(update, { operationId: `${at}` })));
    expect(textsOf(owned.room)).toEqual(["ne", "two"]);
  });

  test("the check agrees with Yjs on any subset of several peers' updates", () => {
    const steps = fc.array(fc.tuple(fc.nat(2), fc.nat(20), fc.boolean(), fc.nat(5)), { maxLength: 12 });
    fc.assert(
      fc.property(steps, (history) => {
        const [shared, target, sent] = [new Y.Doc(), new Y.Doc(), [] as Uint8Array[]];
        for (const [client, offset, removes, fate] of history) {
          shared.clientID = client + 1;
          if (fate > 0) shared.once("update", (update) => sent.push(update));
          const text = shared.getText();
          if (removes && text.length > 0) text.delete(offset % text.length, 1);
          else text.insert(offset % (text.length + 1), "ab");
        }
        const update = Y.mergeUpdates(sent);
        const admitted = canIntegrate(target, update);
        Y.applyUpdate(target, update);
        expect(admitted).toBe(!target.store.pendingStructs && !target.store.pendingDs);
      }),
      { seed: 5, numRuns: 500 },
    );
  });

  test("compaction keeps the history that an absent peer's edit builds on", async () => {
    const { owned, person, store, open, kill, file } = await live();
    const absent = peer(owned);
    const late = absent.type("b", "late ");
    await Promise.all(Array.from({ length: 1000 }, () => owned.commit(person.type("a", "x"), {})));
    await owned.flush();
    expect((await store.state.rooms.load("doc"))?.updates).toEqual([]);
    await kill();
    const again = await open();
    expect(await again.commit(late, {})).toEqual({ sequence: "1002" });
    await again.close();
    expect((await store.state.rooms.load("doc"))?.updates).toEqual([]);
    expect(textsOf(file())).toEqual([`${"x".repeat(1000)}one`, "late two"]);
  });

  test("a journal that fails acknowledges nothing and gives the room up", async () => {
    const { owned, type, store, open } = await live();
    const reset = new Promise<void>((resolve) => owned.onReset(resolve));
    vi.spyOn(store.state.rooms, "append").mockRejectedValueOnce(new Error("disk full"));
    await expect(type("a", "X")).rejects.toThrow("disk full");
    await reset;
    expect(textsOf((await open()).room)).toEqual(["one", "two"]);
  });
});

describe("write-back", () => {
  test("comes 2 s after the last edit, and 10 s after the first at the latest", async () => {
    fakeTimers();
    // A write-back comes early by a random time.
    const random = vi.spyOn(Math, "random").mockReturnValue(0);
    onTestFinished(() => random.mockRestore());
    const { owned, type } = await live();
    const flush = vi.spyOn(owned, "flush");
    const pass = async (ms) => {
      vi.advanceTimersByTime(ms);
      await flush.mock.results.at(-1)?.value;
      return flush.mock.calls.length;
    };
    await type("a", "X");
    expect([await pass(1999), await pass(1)]).toEqual([0, 1]);
    for (let second = 1; second <= 10; second++) {
      await type("a", "X");
      expect(await pass(1000)).toBe(second < 10 ? 1 : 2);
    }
  });

  test("is recorded in the stored history", async () => {
    const { owned, type, store } = await live();
    await type("b", "X");
    await owned.flush();
    const entry = (await store.state.entriesFrom("doc", 0)).at(-1);
    expect(entry).toMatchObject({ kind: "outside", changes: { blocks: [{ id: "b" }] } });
  });

  test("a missing document is created by the first edit, and not before", async () => {
    const { owned, person, place, file } = await live(null);
    await owned.flush();
    expect(existsSync(place.path("doc"))).toBe(false);
    const added = person.edit((draft) => draft.add(paragraph("n", "new"), null));
    await owned.commit(added, {});
    await owned.flush();
    expect(textsOf(file())).toEqual(["new"]);
  });

  test("a block that comes back has its unknown keys and spelling again, also after a restart", async () => {
    const odd = { type: "paragraph", data: { text: "<strong>a</strong>&nbsp;b" }, indent: 2, mine: [1] };
    const { owned, person, place, open } = await live({ blocks: [odd, { type: "delimiter", data: {} }] });
    const before = place.text("doc");
    const block = person.room.get(person.room.children(null)[0] as string) as Loose;
    const removal = person.edit((draft) => draft.remove(block.id));
    await owned.commit(removal, {});
    await owned.close();
    expect(place.json("doc").blocks).toHaveLength(1);
    const again = await open();
    const restoring = peer(again).edit((draft) => draft.add(block, null));
    await again.commit(restoring, {});
    await again.flush();
    expect(place.text("doc")).toBe(before);
  });

  test("what a room cannot carry stays in the file while nobody edits it", async () => {
    const block = { id: "a", type: "paragraph", data: { text: [{ text: "one" }], note: "a\0b" } };
    const { owned, type, place } = await live({ icon: "🌱", blocks: [block] });
    await type("a", "X");
    await owned.flush();
    expect(place.json("doc")).toMatchObject({
      icon: "🌱",
      blocks: [{ data: { text: [{ text: "Xone" }], note: "a\0b" } }],
    });
  });

  test("a room past a document's limits is not written until it is mended", async () => {
    const { owned, person, place } = await live();
    const before = place.text("doc");
    const nested = Array.from({ length: 254 }).reduce((inner) => ({ inner }), 1) as Loose;
    const setTunes = (tunes) => person.edit((draft) => draft.update("a", { tunes }));
    await owned.commit(setTunes(nested), {});
    await owned.flush();
    expect([owned.paused, place.text("doc")]).toEqual([expect.stringContaining("256 levels"), before]);
    await owned.commit(setTunes(nested.inner), {});
    await owned.flush();
    expect(owned.paused).toBeUndefined();
    expect(parseFile(Buffer.from(place.text("doc"))).blocks[0]?.tunes).toEqual(nested.inner);
  });

  const sources = (text) => {
    const { bytes, spans } = parseFile(Buffer.from(text));
    return [...spans.starts].map((start, index) => bytes.toString("utf8", start, spans.ends[index]));
  };
  // The files of Tiptap and BlockNote have no array of blocks to compare, and have tests of their own.
  const flat = Object.entries(samples).filter(([, sample]) => "blocks" in sample);
  const documents = [...flat, ...corpusFiles("blok"), ...corpusFiles("editorjs")];
  test.each(documents)("%s: is left alone unedited, and one edit rewrites one block", async (_, document) => {
    const { place, open, file } = owning(document);
    const [before, { ino }] = [place.text("doc"), statSync(place.path("doc"))];
    await (await open()).close();
    expect(statSync(place.path("doc")).ino).toBe(ino);

    const owned = await open();
    const person = peer(owned);
    const { dialect, catalog } = owned.room;
    expect(contentOf(owned.room)).toEqual(contentOf(file(dialect)));
    const blocks = [...walk(owned.room)].map(([block]) => block);
    const richOf = (block) => catalog.fields(block).find(({ kind }) => kind === "rich");
    const block = blocks.findLast(richOf);
    const update = block
      ? person.type(block.id, "Zq", richOf(block)?.path)
      : person.edit((draft) => draft.setPage("title", "Zq"));
    await owned.commit(update, {});
    await owned.close();
    const [old, now] = [sources(before), sources(place.text("doc"))];
    expect(place.text("doc")).toContain("Zq");
    expect(now.filter((source, at) => source !== old[at])).toHaveLength(block ? 1 : 0);
    expect(contentOf(file(dialect))).toEqual(contentOf(owned.room));
  });
});

describe("outside changes", () => {
  test("are noticed, and merge with typing that the file does not have yet", async () => {
    const { owned, person, type, place, file } = await live();
    await type("a", "typed ");
    const merged = new Promise((resolve) => owned.onUpdate(resolve));
    place.edit("doc", append("a", " outside"));
    await merged;
    expect(textsOf(person.room)).toEqual(["typed one outside", "two"]);
    await owned.flush();
    expect(textsOf(file())).toEqual(["typed one outside", "two"]);
  });

  test("stand whole over edits that cancel out", async () => {
    const { owned, person, place, file } = await live({ blocks: [p("a", "on Monday"), p("b", "two")] });
    const write = (text) => (draft) => draft.update("a", { data: { text: [{ text }] } });
    const edits = [
      write("on Tuesday"),
      write("on Monday"),
      (draft) => draft.remove("b"),
      (draft) => draft.add(paragraph("b", "two"), "a"),
    ];
    for (const edit of edits) await owned.commit(person.edit(edit), {});
    place.write("doc", { blocks: [p("a", "on Friday"), p("b", "three")] });
    await owned.flush();
    for (const doc of [file(), owned.room]) expect(textsOf(doc)).toEqual(["on Friday", "three"]);
  });

  test("that remove a block leave no link to it in one that the room had put inside it", async () => {
    const { owned, person, place } = await live({ blocks: [p("a", "one"), p("b", "two"), p("c", "three")] });
    await owned.commit(
      person.edit((draft) => draft.move("c", "b", null)),
      {},
    );
    const blocks = [p("a", "one"), p("c", "three")];
    place.write("doc", { blocks });
    await owned.flush();
    expect([exportRoom(person.room.ydoc), place.json("doc").blocks]).toEqual([blocks, blocks]);
  });

  test("keep the identity of every character that they leave, and do not rewrite the file", async () => {
    const { owned, place } = await live();
    const chars = owned.room.chars("a").text;
    const moved = JSON.stringify({ title: "New", blocks: [p("b", "two"), p("a", "one more", { parent: "b" })] });
    place.write("doc", moved);
    await owned.close();
    expect(owned.room.chars("a").text?.[0]).toEqual(chars?.[0]);
    expect([owned.room.get("a")?.parent, owned.room.page().title, place.text("doc")]).toEqual(["b", "New", moved]);
  });

  test.each(["flush", "close"])("to a block without an id keep what was typed into it, on %s", async (step) => {
    const html = (text) => ({ type: "paragraph", data: { text } });
    const { owned, type, place, open, file } = await live({ blocks: [html("first"), html("one"), html("last")] });
    await type(owned.room.children(null)[1], "typed ");
    place.write("doc", { blocks: [html("first"), html("one outside"), html("last")] });
    await owned[step]();
    expect(textsOf(file("editorjs"))).toEqual(["first", "typed one outside", "last"]);
    await owned.close();
    expect(contentOf((await open()).room)).toEqual(contentOf(file("editorjs")));
  });

  test("that land during a write-back are not overwritten", async () => {
    const { owned, type, place, store, file } = await live();
    await type("a", "X");
    const begin = store.state.beginSave.bind(store.state);
    vi.spyOn(store.state, "beginSave").mockImplementationOnce((...args) => {
      place.edit("doc", append("b", "!"));
      return begin(...args);
    });
    await owned.flush();
    for (const doc of [file(), owned.room]) expect(textsOf(doc)).toEqual(["Xone", "two!"]);
  });

  test.each([
    ["does not parse", "merge conflict marker", (place) => place.write("doc", "<<<<<<< HEAD")],
    ["is deleted", "deleted", (place) => rmSync(place.path("doc"))],
  ])("a file that %s pauses write-back until it is mended, also across a restart", async (_, reason, harm) => {
    const { owned, type, place, open, logs, file } = await live();
    const onDisk = () => existsSync(place.path("doc")) && place.text("doc");
    await type("a", "X");
    harm(place);
    const harmed = onDisk();
    await owned.close();
    const again = await open();
    expect([owned.paused, again.paused]).toEqual([expect.stringContaining(reason), expect.stringContaining(reason)]);
    expect([onDisk(), logs[0]]).toEqual([harmed, expect.stringContaining("paused")]);
    place.write("doc", { blocks: [p("a", "one"), p("b", "mended")] });
    await vi.waitFor(() => expect(again.paused).toBeUndefined(), 5000);
    expect(textsOf(file())).toEqual(["Xone", "mended"]);
  });

  test("a change of dialect starts a new lineage, which has the unwritten edits", async () => {
    const html = (id, text) => ({ id, type: "paragraph", data: { text } });
    const { owned, type, place, open, file } = await live({ blocks: [html("a", "one"), html("b", "two")] });
    const reset = vi.fn();
    owned.onReset(reset);
    await type("a", "X ");
    place.write("doc", two);
    await owned.flush();
    expect(reset).toHaveBeenCalledOnce();
    const again = await open();
    expect([again.lineage === owned.lineage, again.epoch, again.room.dialect]).toEqual([false, 1, "blok2"]);
    expect(textsOf(file())).toEqual(["X one", "two"]);
  });

  test("made in stored mode between two openings keep the lineage", async () => {
    const { owned, person, place, open } = await live();
    await owned.close();
    await agent(place).run("doc", [command("text.insert", { id: "a", at: 3, text: " stored" })]);
    const again = await open();
    await again.commit(person.type("a", "offline "), {});
    expect([again.lineage, ...textsOf(again.room)]).toEqual([owned.lineage, "offline one stored", "two"]);
  });

  const moments = ["before the rename", "after the rename", "on finding the file changed"];
  test.each(moments)("a crash %s neither loses nor repeats an edit", async (when) => {
    const { owned, type, place, store, kill, open, file } = await live();
    await type("a", "X");
    const begin = store.state.beginSave.bind(store.state);
    vi.spyOn(store.state, "beginSave").mockImplementationOnce(async (...args) => {
      await begin(...args);
      if (when === "on finding the file changed") place.edit("doc", (document) => Object.assign(document, { time: 1 }));
      return true;
    });
    if (when === "before the rename")
      vi.spyOn(store.source, "save").mockImplementationOnce(async (_, { bytes, intend }) => {
        place.write(".temp", bytes);
        await intend(place.path(".temp"));
        throw new Error("killed");
      });
    const end = vi.spyOn(store.state, "endSave").mockRejectedValue(new Error("killed"));
    await owned.flush();
    await kill();
    end.mockRestore();
    expect(textsOf(file())[0]).toBe(when === "after the rename" ? "Xone" : "one");
    place.edit("doc", append("a", "!"));
    await open();
    expect(textsOf(file())).toEqual(["Xone!", "two"]);
  });

  test.each([1, 2, 3, 4, 5, 6, 7, 8])(
    "racing room edits and restarts converge with nothing lost, seed %i",
    async (seed) => {
      const { place, open, kill, file } = owning({ blocks: ["a", "b", "c"].map((id) => p(id, id)) });
      let owned = await open();
      let people = [peer(owned), peer(owned)];
      const written: string[] = [];
      const steps = fc.sample(fc.tuple(fc.nat(1e6), fc.nat(1e6), fc.nat(1e6)), { seed, numRuns: 50, unbiased: true });
      for (const [step, [kind, x, y]] of steps.entries()) {
        const word = String.fromCodePoint(0x4e00 + step);
        const person = people[x % 2] as Loose;
        const ids = [...person.room.tree.ids()].sort();
        const [id, other] = [ids[x % ids.length], ids[y % ids.length]];
        const send = (update) => owned.commit(update, {});
        const outside = (change) => place.edit("doc", ({ blocks }) => change(blocks, x % blocks.length));
        const writes = [
          () => send(person.type(id, word)),
          () => send(person.type(other, word)),
          () => send(person.edit((draft) => draft.add(paragraph(`r${step}`, word, other), null))),
          () => outside((blocks, at) => blocks[at].data.text.push({ text: word, marks: { bold: true } })),
          () => outside((blocks, at) => blocks.splice(at, 0, p(`o${step}`, word))),
        ];
        const actions = [
          ...writes,
          () => send(person.edit((draft) => draft.move(id, null, null))),
          () => outside((blocks, at) => blocks.push({ ...blocks.splice(at, 1)[0], parent: undefined })),
          () => owned.flush(),
          async () => {
            await (y % 2 ? kill() : owned.close());
            owned = await open();
            people = [peer(owned), peer(owned)];
          },
        ];
        if (kind % actions.length < writes.length) written.push(word);
        await actions[kind % actions.length]?.();
      }
      await owned.flush();
      expect([owned.paused, owned.epoch]).toEqual([undefined, 0]);
      for (const doc of [file(), ...people.map(({ room }) => room)])
        expect(contentOf(doc)).toEqual(contentOf(owned.room));
      expect([...textsOf(file()).join("")].sort()).toEqual(["a", "b", "c", ...written]);
    },
  );
});

describe("ownership", () => {
  const insert = [command("text.insert", { id: "b", at: 0, text: "stored " })];

  test("while a room is open, stored writers and a second owner are refused", async () => {
    const { owned, place, open, file } = await live();
    const other = agent(place);
    const refused = await other.attempt("doc", insert);
    expect(refused.error).toMatchObject({ code: "STORED_WRITE_FORBIDDEN", details: { reason: "room" } });
    expect((await other.content("doc")).blocks).toHaveLength(2);
    await expect(open()).rejects.toMatchObject({ code: "SOURCE_UNAVAILABLE" });
    await owned.close();
    await other.run("doc", insert);
    expect(textsOf(file())).toEqual(["one", "stored two"]);
  });

  test("an owner that was silent for too long loses the room, and acknowledges nothing more", async () => {
    const { owned, type, place, file } = await live();
    await type("a", "X");
    const now = vi.spyOn(Date, "now").mockReturnValue(Date.now() + 31_000);
    await agent(place)
      .run("doc", insert)
      .finally(() => now.mockRestore());
    const reset = new Promise<void>((resolve) => owned.onReset(resolve));
    await expect(type("a", "Y")).rejects.toThrow();
    await reset;
    await owned.close();
    expect(textsOf(file())).toEqual(["Xone", "stored two"]);
  });

  test.each(["reader", "writer"])("the next %s recovers a dead server's journal first", async (role) => {
    const { type, place, kill, store, file } = await live();
    await type("a", "X");
    await kill();
    place.edit("doc", append("a", "!"));
    if (role === "writer") await agent(place).run("doc", insert);
    else {
      const views = await Promise.all([agent(place).content("doc"), agent(place).content("doc")]);
      for (const view of views) expect(JSON.stringify(view)).toContain("Xone!");
    }
    expect(textsOf(file())).toEqual(["Xone!", role === "writer" ? "stored two" : "two"]);
    expect(await store.state.rooms.active()).toEqual([]);
  });
});
