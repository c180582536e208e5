import { describe, expect, onTestFinished, test } from "vitest";
import { Awareness } from "y-protocols/awareness";
import * as Y from "yjs";
import { walk } from "../../src/document/model.js";
import type { Draft } from "../../src/plan/draft.js";
import { hasEditors } from "../prosemirror-editors/index.js";
import { agent } from "../support/agent.js";
import { corpusFiles } from "../support/corpus-text.js";
import { command as c, folder, type Loose } from "../support/folder.js";
import { block, bullets, doc, item, node, para, text } from "../support/nodes.js";
import { contentOf, owning, peer } from "../support/owned-room.js";
import { samples } from "../support/samples.js";
import { eventually, serveInProcess } from "../support/servers/serve.js";
import { BINDINGS, EVERY_BLOCK, fill, mounted, textOf } from "./kit.js";

const linked = { ...node("image", { src: "a.png" }), marks: [{ type: "link", attrs: { href: "https://a.test/" } }] };
const comment = (id: string) => ({ type: "comment", attrs: { id } });
const odd = doc(
  { ...para("Sow ", linked, " here"), extra: { kept: true } },
  node("paragraph", { textAlign: null }, text("both", comment("a"), comment("b")), " and none"),
);

describe("a served file", () => {
  const documents = [
    ["tiptap", samples.tiptap],
    ["blocknote", samples.blocknote],
    ["odd", odd],
    ...corpusFiles("prosemirror"),
  ];

  test.each(documents)(
    "%s: gets the bytes from edits in its room that it gets from stored edits",
    async (_, document) => {
      const [stored, served] = [folder({ doc: document }), folder({ doc: document })];
      const original = served.text("doc");
      const server = await serveInProcess(served);
      const agents = [agent(stored), agent(served)];
      expect(await agents[1].call("open", { documentId: "doc" })).toMatchObject({ mode: "live" });
      const { blocks } = await agents[0].content("doc");
      const texts = blocks.filter(({ data }: Loose) => Array.isArray(data.text));
      const top = blocks.filter(({ parentId, type }: Loose) => !parentId && type === "paragraph");
      const batch = [
        c("block.insert", { id: "raked", type: "paragraph", data: { text: "Rake" } }),
        ...texts.slice(0, 40).map(({ id }: Loose) => c("text.insert", { id, at: 0, text: "Zq " })),
        ...(top.length > 1 ? [c("block.move", { id: top[0].id, position: { after: top.at(-1).id } })] : []),
      ];
      for (const one of agents) await one.run("doc", batch);
      await agents[1].close();
      await server.stop();
      expect(served.text("doc")).toBe(stored.text("doc"));

      await agent(served).run("doc", [c("history.undo")]);
      expect(served.json("doc")).toEqual(JSON.parse(original));
    },
  );

  test("has the same ids, history and allowed types in its room as out of it", async () => {
    const place = folder({ doc: doc("Sow", "Sow", bullets("one")) });
    const [original, one] = [place.text("doc"), agent(place)];
    const [, { id }] = (await one.content("doc")).blocks;
    await one.run("doc", [c("text.insert", { id, text: " peas" })]);
    const server = await serveInProcess(place);
    await one.run("doc", [c("block.convert", { id, type: "header" })]);
    expect((await one.attempt("doc", [c("table.create", { rows: 1, cols: 1 })])).error.hint).toContain(
      "--editor-schema",
    );
    await eventually(() => expect(place.json("doc").content[1]).toEqual(node("heading", { level: 2 }, "Sow peas")));
    const { versions } = (await one.run("doc", [c("history.versions")])).results[0];
    await one.run("doc", [c("history.restore", { version: versions.at(-1).version })]);
    expect((await one.content("doc")).blocks[1]).toMatchObject({
      id,
      type: "paragraph",
      data: { text: [{ text: "Sow" }] },
    });
    for (const _ of [1, 2, 3]) await one.run("doc", [c("history.undo")]);
    await server.stop();
    expect(place.text("doc")).toBe(original);
  });

  test.each(["tiptap", "blocknote"] as const)("is made as %s by the first edit of a new room", async (dialect) => {
    const place = folder();
    const server = await serveInProcess(place, { dialect });
    await agent(place, { dialect }).run("new", [c("markdown.insert", { markdown: "# Sow" })], { create: true });
    await server.stop();
    expect(place.json("new")).toMatchObject(
      dialect === "tiptap" ? doc(node("heading", { level: 1 }, "Sow")) : [{ type: "heading" }],
    );
  });
});

describe.skipIf(!hasEditors)("a room that is seeded from a file", () => {
  test.each(BINDINGS)("shows with %s all that the editor had saved in it", async (binding) => {
    const editorOn = (ydoc: Y.Doc) => {
      onTestFinished(() => ydoc.destroy());
      return mounted(binding, ydoc, new Awareness(ydoc));
    };
    const author = await editorOn(new Y.Doc());
    fill(binding, author, `${EVERY_BLOCK}<img src="https://a.test/a.png"><p>End</p>`);
    const { room } = await owning(author.saved()).open();
    const ydoc = new Y.Doc();
    Y.applyUpdate(ydoc, Y.encodeStateAsUpdate(room.ydoc));
    expect((await editorOn(ydoc)).saved()).toEqual(author.saved());
  });
});

describe("an outside edit of a served file", () => {
  const FILES = {
    tiptap: (...lines: string[]) => doc(...lines),
    blocknote: (...lines: string[]) => lines.map((line) => block(line.slice(0, 3), "paragraph", line)),
  };
  const textsIn = (reader: Loose) => [...walk(reader)].map(([one]) => textOf(one));

  test.each(["tiptap", "blocknote"] as const)(
    "merges with unsaved typing in %s, also in a block that it moves",
    async (dialect) => {
      const { place, open, file } = owning(FILES[dialect]("Sow the peas", "Dig the beds", "Water them"));
      const owned = await open();
      const person = peer(owned);
      const [sow, dig] = person.room.children(null);
      await owned.commit(person.type(sow, "Now "), {});
      await owned.commit(person.type(dig, "Then "), {});
      place.write("doc", FILES[dialect]("Dig the beds deep", "Water them", "Sow the peas"));
      await owned.flush();
      const merged = ["Then Dig the beds deep", "Water them", "Now Sow the peas"];
      expect([owned.paused, textsIn(person.room), textsIn(file(dialect))]).toEqual([undefined, merged, merged]);
      expect(contentOf(person.room)).toEqual(contentOf(owned.room));
    },
  );

  test.each(["tiptap", "blocknote"] as const)(
    "that joins a block which the room has deleted loses those words in the %s file too",
    async (dialect) => {
      const { place, open, file } = owning(FILES[dialect]("Sow the peas", "Dig the beds", "Water them"));
      const owned = await open();
      const person = peer(owned);
      await owned.commit(
        person.edit((draft) => draft.remove(person.room.children(null)[1])),
        {},
      );
      place.write("doc", FILES[dialect]("Sow the peas Dig the beds", "Water them"));
      await owned.flush();
      const merged = ["Sow the peas", "Water them"];
      expect([owned.paused, textsIn(person.room), textsIn(file(dialect))]).toEqual([undefined, merged, merged]);
    },
  );

  test("stands, and the room's edit becomes a proposal, where both together would be invalid", async () => {
    const { place, open, file, store } = owning(doc(bullets("Sow the peas", "Dig the beds")));
    const owned = await open();
    const person = peer(owned);
    const [sow, dig] = person.room.children(null);
    await owned.commit(
      person.edit((draft) => draft.move(dig, sow, null)),
      {},
    );
    const outside = doc(node("heading", { level: 1 }, "Sow the peas"), bullets(item("Dig the beds")));
    place.write("doc", outside);
    await owned.flush();
    expect([owned.paused, place.json("doc")]).toEqual([undefined, outside]);
    expect(textsIn(person.room)).toEqual(textsIn(file("tiptap")));
    expect(await store.state.proposals.list("doc")).toHaveLength(1);
  });
});

describe("two edits at once, with no editor in the room to mend their result", () => {
  async function atOnce(document: object, ...edits: ((draft: Draft) => unknown)[]) {
    const { place, open } = owning(document);
    const owned = await open();
    const updates = edits.map((edit) => peer(owned).edit(edit));
    for (const update of updates) await owned.commit(update, {});
    await owned.flush();
    return place.json("doc");
  }

  test("leave no empty list in the file", async () => {
    const removing = (at: number) => (draft: Draft) => draft.remove(draft.children(null)[at]);
    expect(await atOnce(doc(bullets("one", "two"), "Dig"), removing(0), removing(1))).toEqual(doc("Dig"));
  });

  test("leave a BlockNote block one of their two types, and its children", async () => {
    const child = block("b", "paragraph", "Dig");
    const converting = (type: string) => (draft: Draft) => draft.update("a", { type });
    const saved = await atOnce(
      [block("a", "paragraph", "Sow", {}, [child])],
      converting("quote"),
      converting("toggle"),
    );
    expect(saved).toMatchObject([{ id: "a", type: expect.stringMatching(/quote|toggle/), children: [child] }]);
  });
});
