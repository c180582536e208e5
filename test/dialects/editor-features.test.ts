import { describe, expect, test } from "vitest";
import { agent, editing } from "../support/agent.js";
import { command, folder, type Loose } from "../support/folder.js";
import { editingLive } from "../support/servers/memory-room.js";

const block = (id: string, type: string, data: object) => ({ id, type, data });
const para = (id: string, text: string) => block(id, "paragraph", { text });
const item = (content: string, meta: object = {}, ...items: object[]) => ({ content, meta, items });
const insert = (type: string, data: object) => command("block.insert", { id: "new", type, data });
const markdown = (text: string) => command("markdown.insert", { markdown: text });
const codes = ({ warnings = [] }: Loose): string[] => warnings.map(({ code }: Loose) => code);
const open = (dialect: string, blocks: object[], manifest: object = {}, root: object = {}) =>
  editing({ ...root, blocks }, { dialect, manifest: { formatVersion: 1, ...manifest } } as Loose);

const note = { annotation: { text: "Why" } };
const LOOM = "https://www.loom.com/share/abc";

describe.each<[string, string, object, object[], object?]>([
  ["s", "editorjs", markdown("~~a~~"), [para("a", "<s>old</s>")]],
  ["br:header", "editorjs", insert("header", { text: "a\nb" }), [block("a", "header", { text: "a<br>b", level: 2 })]],
  ["code-language", "editorjs", markdown("```js\nx\n```"), [block("a", "code", { code: "", language: "c" })]],
  ["list-2", "editorjs", markdown("- a\n  - b"), [block("a", "list", { meta: {}, items: [item("a")] })]],
  [
    "checklist",
    "editorjs",
    insert("checklist", { items: [{ text: "a" }] }),
    [block("a", "checklist", { items: [{ text: "a", checked: false }] })],
  ],
  ["embed:loom", "editorjs", command("embed.create", { url: LOOM }), [block("a", "embed", { service: "loom" })]],
  ["tabs", "blok1", command("tabs.create"), [block("a", "tabs", {})]],
  ["table_of_contents", "blok1", insert("table_of_contents", {}), [block("a", "table_of_contents", {})]],
  ["page-link", "blok1", insert("page-link", { pageId: "b" }), [block("a", "page-link", { pageId: "c" })]],
  [
    "annotation",
    "blok1",
    insert("paragraph", { text: [{ text: "a", marks: note }] }),
    [para("a", '<span data-blok-annotation="x">a</span>')],
  ],
  [
    "mention",
    "blok1",
    insert("paragraph", { text: [{ embed: { page: { id: "b" } } }] }),
    [para("a", '<a data-blok-page-id="c">C</a>')],
  ],
  ["title", "blok1", command("doc.setTitle", { title: "New" }), [], { title: "Old" }],
])("the feature %s of %s", (feature, dialect, step, using, root = {}) => {
  test("is warned of by name, unless the manifest names it or the document uses it", async () => {
    const { warnings } = await open(dialect, []).run(step);
    expect(warnings.map(({ message }: Loose) => /editorHas "(.+)"/.exec(message)?.[1])).toEqual([feature]);
    expect(codes(await open(dialect, [], { editorHas: [feature] }).run(step))).toEqual([]);
    expect(codes(await open(dialect, using, {}, root).run(step))).toEqual([]);
  });
});

test("Blok 2 has all that Blok 1.10 lacks", async () => {
  const steps = [command("tabs.create"), command("doc.setTitle", { title: "New" })];
  expect(codes(await open("blok2", []).run(...steps))).toEqual([]);
});

test("a manifest's inline tools and block types tell what the editor has", async () => {
  const data = { properties: { code: { type: "string" }, language: { type: "string" } } };
  const doc = open("editorjs", [], {
    inlineTools: [{ name: "more", sanitize: { s: true } }],
    editorHas: ["br"],
    blocks: [{ name: "code", description: { summary: "Code.", data } }],
  });
  expect(codes(await doc.run(markdown("~~a~~\n\n```js\nx\n```"), insert("header", { text: "a\nb" })))).toEqual([]);
});

test("a misspelt feature in the manifest is refused", async () => {
  const one = agent(folder(), { manifest: { formatVersion: 1, editorHas: ["list2"] } });
  expect(JSON.stringify(await one.call("list_documents").catch(String))).toContain("expected a feature");
});

test("a document that strikes with <del> is no sign that <s> is allowed", async () => {
  const doc = open("editorjs", [para("a", "<del>old</del> text")]);
  expect(codes(await doc.run(command("text.insert", { id: "a", at: 1, text: "x" })))).toEqual([]);
  expect(codes(await doc.run(markdown("~~a~~")))).toEqual(["EDITOR_LOSS"]);
});

test("one warning counts the blocks of a loss, in a dry run and a proposal too, and not when they are restored", async () => {
  const doc = open("editorjs", []);
  const step = markdown("~~a~~\n\n~~b~~ and ~~c~~");
  for (const extra of [{ dryRun: true }, { propose: {} }, {}]) {
    const { warnings } = await doc.agent.run("doc", [step], extra);
    expect(warnings.filter(({ code }: Loose) => code === "EDITOR_LOSS")).toMatchObject([{ count: 2, field: "text" }]);
  }
  await doc.undo();
  expect(codes(await doc.redo())).toEqual([]);
});

test("an embed that shows is not pointed at a service that does not", async () => {
  const doc = open("editorjs", [block("a", "embed", { service: "vimeo", source: "/a", embed: "/a" })]);
  const { error } = await doc.attempt(command("embed.setUrl", { id: "a", url: LOOM }));
  expect(error).toMatchObject({ code: "DATA_REJECTED", hint: expect.stringContaining('"embed:loom"') });
});

describe("lists", () => {
  const flat = block("a", "list", { style: "ordered", items: ["One", "Two"] });

  test("stay flat in a document of list tool 1, which says what that loses", async () => {
    const doc = open("editorjs", [flat]);
    const { warnings } = await doc.run(markdown("3. a\n   1. b"));
    expect(doc.place.json("doc").blocks[1].data).toEqual({ style: "ordered", items: ["a", "b"] });
    expect(warnings).toMatchObject([
      { code: "CORRECTED", message: expect.stringMatching(/top level and it is numbered/) },
    ]);
  });

  test("of our own are no sign of list tool 1, and can still nest", async () => {
    const doc = open("editorjs", []);
    await doc.run(insert("list", { items: ["a", "b"] }));
    expect(codes(await doc.run(command("list.moveItem", { id: "new", from: 1, to: [0, 0] })))).toEqual(["EDITOR_LOSS"]);
    expect(doc.stored("new").data).toEqual({ style: "unordered", meta: {}, items: [item("a", {}, item("b"))] });
  });

  test("take the shape of the tool that the manifest names", async () => {
    const doc = open("editorjs", [], { editorHas: ["nestedList:nested-list"] });
    await doc.run(insert("list", { items: ["a"] }));
    expect(doc.stored("new")).toEqual(
      block("new", "nestedList", { style: "unordered", items: [{ content: "a", items: [] }] }),
    );
  });

  test("of strings can be ticked once they are checklists", async () => {
    const doc = open("editorjs", [{ ...flat, data: { ...flat.data, style: "checklist" } }], { editorHas: ["list-2"] });
    await doc.run(command("list.setChecked", { id: "a", at: 1, checked: true }));
    expect(doc.stored("a").data.items).toEqual([item("One", { checked: false }), item("Two", { checked: true })]);
  });

  test("of a plugin keep their shape when they are edited or copied", async () => {
    const data = { style: "unordered", items: [{ content: "One", checked: null }] };
    const doc = open("editorjs", [block("a", "list", data)]);
    await doc.run(
      command("block.duplicate", { id: "a" }),
      command("block.update", { id: "a", data: { style: "ordered" } }),
    );
    expect(doc.place.json("doc").blocks.map((list: Loose) => list.data)).toEqual([{ ...data, style: "ordered" }, data]);
  });

  test.each([
    ["stored", editing],
    ["live", editingLive],
  ])("keep one empty item in place of none, which the next items replace, %s", async (_, start) => {
    const doc = start({ blocks: [flat] });
    const items = async () => (await doc.content()).blocks[0].data.items;
    const first = await items();
    expect(codes(await doc.run(command("list.deleteItems", { id: "a", at: 0, count: 2 })))).toEqual(["CORRECTED"]);
    expect(await items()).toEqual([[]]);
    await doc.run(command("list.insertItems", { id: "a", items: ["New"] }));
    expect(await items()).toEqual([[{ text: "New" }]]);
    await doc.undo();
    await doc.undo();
    expect(await items()).toEqual(first);
  });

  test("that an undo leaves with no items are warned of", async () => {
    const doc = open("editorjs", [flat]);
    await doc.run(command("list.insertItems", { id: "a", items: ["Three"] }));
    doc.place.edit("doc", ({ blocks }) => blocks[0].data.items.splice(0, 2));
    expect(codes(await doc.undo())).toEqual(["EDITOR_LOSS"]);
  });
});
