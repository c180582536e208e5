import { describe, expect, test } from "vitest";
import * as Y from "yjs";
import { hasEditors, realEditors } from "../prosemirror-editors/index.js";
import { command as c, type Loose } from "../support/folder.js";
import { BINDINGS, beside, lines } from "./kit.js";

const THREE = "<p>Sow peas</p><p>Dig beds</p><p>Water them</p>";
const IN_USE = { code: "BLOCK_IN_USE", retryable: true, message: expect.stringContaining("Ada") };
const item = (text: string) => `<li><p>${text}</p></li>`;

describe.skipIf(!hasEditors).each(BINDINGS)("beside someone who types with %s", (binding) => {
  test("text and marks change in place, and their typing and cursor stay", async () => {
    const { ada, sync, run, idOf } = await beside(binding, "<p>Sow peas by the <a href='https://a.test/'>wall</a></p>");
    const id = await idOf("Sow");
    ada.selectAfter("by");
    sync();
    ada.type(" [A]");
    await run(
      c("text.replace", { id, range: { find: "peas" }, with: "broad beans" }),
      c("text.format", { id, range: { find: "Sow" }, set: { bold: true } }),
      c("text.insert", { id, text: [{ text: " now" }], marks: {} }),
    );
    ada.type("[B]");
    const runs: Loose[] = [];
    ada.view.state.doc.descendants(
      ({ text, marks }: Loose) => void (text && runs.push([text, ...marks.map(({ type }: Loose) => type.name)])),
    );
    expect(runs).toEqual([["Sow", "bold"], [" broad beans by [A][B] the "], ["wall", "link"], [" now"]]);
  });

  test.each([
    ["Sow", "Sow[A] peas|and beans"],
    ["beans", "Sow peas|and beans[A]"],
  ])("a break in mid-text leaves typing after %j where it was", async (word, expected) => {
    const { ada, sync, run, idOf } = await beside(binding, "<p>Sow peas and beans</p>");
    ada.selectAfter(word);
    sync();
    ada.type("[A]");
    await run(c("text.replace", { id: await idOf("Sow"), range: { start: 8, end: 9 }, with: "\n" }));
    expect(lines(ada).join("|")).toBe(expected);
    ada.type("[B]");
    await run(c("history.undo"));
    expect(lines(ada)).toEqual([expected.replace("|", " ").replace("[A]", "[A][B]")]);
  });

  // Only BlockNote's paragraphs have ids, by which one is known although it has changed.
  const typed = binding === "blocknote" ? ["", "Now "] : [""];
  test.each(typed)(
    "an undo leaves a paragraph with its words that they removed, put back and began with %j",
    async (start) => {
      const { ada, sync, run, attempt, idOf } = await beside(
        binding,
        "<p>They sow</p><p>Water the beans daily</p><p>End</p>",
      );
      await run(c("text.replace", { id: await idOf("They"), range: { find: "sow" }, with: "sow the beans daily" }));
      const { view } = ada;
      const paragraphs = () => {
        const found: Loose[] = [];
        view.state.doc.descendants((node: Loose, at: number) => void (node.isTextblock && found.push({ node, at })));
        return found;
      };
      const [first] = paragraphs();
      view.dispatch(view.state.tr.delete(first.at + 1 + "They sow".length, first.at + first.node.nodeSize - 1));
      const inside = view.state.doc.resolve(paragraphs()[1].at + 1);
      const [block, at] = [
        inside.node(binding === "blocknote" ? 2 : 1),
        inside.before(binding === "blocknote" ? 2 : 1),
      ];
      view.dispatch(view.state.tr.delete(at, at + block.nodeSize));
      view.dispatch(view.state.tr.insert(at, block));
      view.dispatch(view.state.tr.insertText(start, paragraphs()[1].at + 1));
      sync();
      const { unchanged, error } = await attempt(c("history.undo"));
      sync();
      expect(error?.code ?? unchanged).toBe(start ? "CONFLICT" : true);
      expect(lines(ada)).toEqual(["They sow", `${start}Water the beans daily`, "End"]);
    },
  );

  test("their block is neither converted, moved far nor deleted until they leave it", async () => {
    const many = Array.from({ length: 12 }, (_, index) => `<p>Bed ${index}</p>`).join("");
    const { ada, sync, run, attempt, idOf } = await beside(binding, `<p>Sow peas</p>${many}`);
    const id = await idOf("Sow");
    ada.selectAfter("Sow");
    sync();
    const batches = [
      c("block.convert", { id, type: "header" }),
      c("block.move", { id, position: "end" }),
      c("block.delete", { id }),
    ];
    for (const batch of batches) expect((await attempt(batch)).error).toMatchObject(IN_USE);
    ada.blur();
    sync();
    for (const batch of batches) await run(batch);
    expect(lines(ada)).toHaveLength(12);
  });

  test("their block changes places with its neighbour, which is the one made again", async () => {
    const { ada, sync, run, rows, idOf } = await beside(binding, THREE);
    const [sow, dig] = [await idOf("Sow"), await idOf("Dig")];
    ada.selectAfter("Sow");
    sync();
    ada.type("[A]");
    await run(c("block.move", { id: sow, position: { after: dig } }));
    expect(lines(ada)).toEqual(["Dig beds", "Sow[A] peas", "Water them"]);
    expect((await rows()).slice(0, 2).map(({ id }) => id)).toEqual([dig, sow]);
  });

  test.each(["one", "four"])("a list is split around the item %j, in which they type", async (word) => {
    const items = ["one", "two", "three", "four"];
    const { ada, sync, run, idOf } = await beside(binding, `<ul>${items.map(item).join("")}</ul>`);
    ada.selectAfter(word);
    sync();
    ada.type("!");
    const position = { after: await idOf(word === "one" ? "one" : "three") };
    await run(c("block.insert", { type: "paragraph", data: { text: "Between" }, position }));
    expect(lines(ada).filter((line) => line !== "Between")).toEqual(
      items.map((one) => (one === word ? `${one}!` : one)),
    );
  });

  test("another process knows a block by its id after a move, and undoes the right one of two equal words", async () => {
    const { ada, sync, run, rows, idOf, restart } = await beside(binding, "<p>go on</p><p>Dig beds</p>");
    const id = await idOf("go");
    const { batchId } = await run(c("text.insert", { id, at: 0, text: [{ text: "go ", marks: { bold: true } }] }));
    await run(c("block.convert", { id, type: "list" }), c("block.move", { id, position: "end" }));
    ada.selectAfter("go on");
    ada.type(" then");
    sync();
    await restart();
    await run(c("history.undo", { batchId }));
    expect((await rows()).find((row) => row.id === id)).toMatchObject({
      type: "list",
      data: { text: [{ text: "go on then" }] },
    });
  });

  test("a comment stays on the right one of two equal words through a move and their typing", async () => {
    const { ada, sync, run, idOf } = await beside(binding, "<p>go and go</p><p>Dig beds</p>");
    const id = await idOf("go");
    await run(c("comment.add", { id, range: { start: 7, end: 9 }, text: "Where?" }));
    await run(c("block.move", { id, position: "end" }), c("block.convert", { id, type: "header" }));
    ada.selectAfter("go and g");
    ada.type("ro");
    sync();
    const { threads } = (await run(c("comment.list"))).results[0];
    expect(threads).toMatchObject([{ blockId: id, quote: "groo", detached: false }]);
  });

  test("what the editor's schema lacks is refused or dropped, and nothing of it is sent", async () => {
    const { ada, net, run, attempt, idOf } = await beside(
      binding,
      THREE,
      { editorSchema: undefined },
      { kit: "starter-kit" },
    );
    const [id, before] = [await idOf("Sow"), Y.encodeStateVector(net.server)];
    for (const batch of [c("table.create", { rows: 1, cols: 1 }), c("block.convert", { id, type: "header" })])
      expect(JSON.stringify((await attempt(batch)).error)).toContain("--editor-schema");
    net.settle();
    expect(Y.encodeStateVector(net.server)).toEqual(before);
    const { warnings } = await run(c("text.insert", { id, text: [{ text: "!", marks: { sup: true } }] }));
    expect([warnings[0].code, lines(ada)[0]]).toEqual(["UNKNOWN_MARK_DROPPED", "Sow peas!"]);
  });

  test("the only table can be put back by a process that never saw one", async () => {
    const html = "<table><tr><td><p>peas</p></td></tr></table><p>Dig</p>";
    const { ada, run, rows, restart } = await beside(binding, html, { editorSchema: undefined });
    const saved = ada.saved();
    await run(c("block.delete", { id: (await rows())[0].id }));
    await restart();
    await run(c("history.undo"));
    expect(ada.saved()).toEqual(saved);
  });

  test("deleting everything leaves the editor a paragraph", async () => {
    const { ada, net, run, rows } = await beside(binding, THREE);
    await run(...(await rows()).map(({ id }) => c("block.delete", { id })));
    expect([ada.text().trim(), net.server.getXmlFragment("default").length]).toEqual(["", 1]);
  });
});

describe.skipIf(!hasEditors)("ids in a room without any of its own", () => {
  test.each([
    ["y-tiptap", "presses Enter at the start of", (ada: Loose) => ada.press("Enter")],
    [
      "y-prosemirror",
      "moves",
      (ada: Loose) => ada.editor.commands.setContent("<p>Dig beds</p><p>Sow peas</p><p>Water them</p>"),
    ],
  ] as const)("are stale until they are read again, after someone with %s %s a block", async (binding, _, act) => {
    const { ada, sync, run, attempt, agent, idOf } = await beside(binding, THREE);
    const [id, other] = [await idOf("Sow"), await idOf("Water")];
    ada.select(1);
    act(ada);
    sync();
    const append = (to: string) => c("text.insert", { id: to, text: "!" });
    await agent().read({ ids: [other] });
    for (const _ of [1, 2]) expect((await attempt(append(id))).error).toMatchObject({ code: "STALE" });
    await run(append(other));
    await run(append(await idOf("Sow")));
    expect(lines(ada).filter((line) => line.endsWith("!"))).toEqual(["Sow peas!", "Water them!"]);
  });

  test("an undo follows the agent's words, or refuses, once a move has put them in another element", async () => {
    const { ada, sync, run, attempt, idOf } = await beside("y-prosemirror", THREE);
    await run(c("text.insert", { id: await idOf("Sow"), text: " today" }));
    ada.editor.commands.setContent("<p>Dig beds</p><p>Sow peas today</p><p>Water them</p>");
    sync();
    const { error } = await attempt(c("history.undo"));
    sync();
    expect([error?.code, ...lines(ada)]).toBeOneOf([
      [undefined, "Dig beds", "Sow peas", "Water them"],
      ["CONFLICT", "Dig beds", "Sow peas today", "Water them"],
    ]);
  });
});

describe.skipIf(!hasEditors)("what Coscribe has no name for", () => {
  test.each(["y-tiptap", "y-prosemirror"] as const)(
    "survives an edit, a move and their undo with %s",
    async (binding) => {
      const { TiptapMark } = await realEditors();
      const comment = TiptapMark.create({
        name: "comment",
        excludes: "",
        addAttributes: () => ({ thread: { default: null } }),
        parseHTML: () => [{ tag: "q" }],
        renderHTML: () => ["q", 0],
      });
      const html = `<p style="text-align: right">Ask <span data-type="mention" data-id="7"></span> <q thread="a">about <q thread="b">the</q> peas</q></p><p>Dig</p>`;
      const { ada, run, idOf, restart } = await beside(binding, html, {}, { more: [comment] });
      const [id, saved] = [await idOf("Ask"), ada.saved()];
      await run(
        c("text.replace", { id, range: { find: "Ask" }, with: "Tell" }),
        c("block.move", { id, position: "end" }),
      );
      expect(JSON.stringify(ada.saved().content[1])).toBe(JSON.stringify(saved.content[0]).replace("Ask", "Tell"));
      await run(c("block.delete", { id }));
      await restart();
      for (const _ of [1, 2]) await run(c("history.undo"));
      expect(ada.saved()).toEqual(saved);
    },
  );
});

describe.skipIf(!hasEditors)("BlockNote, which deletes a block that two peers have changed alike", () => {
  test.each([
    [
      "its first child",
      (id: string) => c("block.insert", { type: "paragraph", data: { text: "Ours" }, parentId: id }),
      { children: [{ content: "Hers" }] },
    ],
    ["another type", (id: string) => c("block.convert", { id, type: "header" }), { type: "quote" }],
  ])("keeps a block that gets %s from both at once", async (_, batch, hers) => {
    const { ada, run, idOf } = await beside("blocknote", THREE);
    const id = await idOf("Sow");
    ada.editor.updateBlock(id, hers);
    await run(batch(id));
    expect(ada.saved()[0]).toMatchObject({ id, content: [{ text: "Sow peas" }] });
  });

  test("is spared a first child while someone in the next block could press Tab", async () => {
    const { ada, sync, attempt, idOf } = await beside("blocknote", THREE);
    ada.selectAfter("Dig");
    sync();
    const { error } = await attempt(c("block.insert", { type: "paragraph", parentId: await idOf("Sow") }));
    expect(error).toMatchObject(IN_USE);
  });
});
