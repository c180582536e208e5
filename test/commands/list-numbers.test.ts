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
