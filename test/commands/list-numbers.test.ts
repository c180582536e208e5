import { describe, expect, test } from "vitest";
import { editing, editingMarkdown, editingNodes } from "../support/agent.js";
import { command } from "../support/folder.js";

const entry = (id: string, style: string, parent?: string) => ({
  id,
  type: "list",
  data: { style, text: [{ text: id }] },
  ...(parent && { parent }),
});
const blocks = [
  entry("one", "ordered"),
  entry("two", "ordered"),
  entry("bullet", "unordered", "two"),
  entry("three", "ordered"),
  entry("four", "ordered"),
];
const remove = (id: string) => command("block.delete", { id });

describe.each([
  ["Tiptap", editingNodes("tiptap")],
  ["BlockNote", editingNodes("blocknote")],
  ["Blok", editing],
  ["Markdown", editingMarkdown],
])("deleting a numbered item with a bullet under it in %s", (_, open) => {
  test("leaves the later items counting on, and is undone", async () => {
    const doc = await open({ blocks });
    const starts = async () => (await doc.content()).blocks.map(({ id, data }) => [id, data.start].join(" ").trim());
    const before = await doc.content();
    await doc.run(remove("two"));
    expect(await starts()).toEqual(["one", "bullet", "three 2", "four"]);
    await doc.undo();
    expect(await doc.content()).toEqual(before);
    await doc.run(remove("two"), remove("three"));
    expect(await starts()).toEqual(["one", "bullet", "four 2"]);
  });
});

describe.each([
  ["Tiptap", editingNodes("tiptap"), "doc"],
  ["BlockNote", editingNodes("blocknote"), "doc"],
  ["Blok", editing, "doc"],
  ["Markdown", editingMarkdown, "doc.md"],
])("a list that starts at 5 in %s", (name, open, file) => {
  const [a, b, c] = ["a", "b", "c"].map((id) => entry(id, "ordered"));
  const fromFive = [{ ...a, data: { ...a.data, start: 5 } }, b, c, { id: "end", type: "divider", data: {} }];
  const move = (id: string, position: unknown) => command("block.move", { id, position });
  const rewrite = (find: string, text: string) => command("markdown.edit", { find, with: text });
  const cases: [object[], string][] = [
    [[remove("a")], "b 5, c, end"],
    [[remove("a"), remove("b")], "c 5, end"],
    [[move("a", { after: "c" })], "b 5, c, a, end"],
    [[move("c", "start")], "c 5, a, b, end"],
    [[command("block.insert", { ...entry("new", "ordered"), position: "start" })], "new 5, a, b, c, end"],
    [["a", "b", "c"].map((id) => move(id, "end")), "end, a 5, b, c"],
    [[command("block.duplicate", { id: "a" })], "a 5, copy, b, c, end"],
    [[command("block.duplicate", { id: "a", position: { after: "c" } })], "a 5, b, c, copy, end"],
    [[command("block.duplicate", { id: "a", position: "start" })], "copy 5, a, b, c, end"],
    [[command("block.duplicate", { id: "a", position: "end" })], "a 5, b, c, end, copy 5"],
  ];
  if (name !== "Markdown") cases.push([[rewrite("5. a\n6. b\n7. c", "1. b\n2. c")], "b, c, end"]);

  test("keeps that number whichever item is first, unless Markdown gives another, and an undo restores the bytes", async () => {
    const doc = await open({ blocks: fromFive });
    const before = doc.place.text(file);
    const seen: [string, boolean][] = [];
    for (const [commands] of cases) {
      await doc.run(...commands);
      const starts = (await doc.content()).blocks.map(({ id, data }) =>
        [id.length > 3 ? "copy" : id, data?.start].join(" ").trim(),
      );
      await doc.undo();
      seen.push([starts.join(", "), doc.place.text(file) === before]);
    }
    expect(seen).toEqual(cases.map(([, starts]) => [starts, true]));
  });
});
