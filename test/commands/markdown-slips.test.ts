import { expect, test } from "vitest";
import { b } from "../contract/commands-kit.js";
import { editing } from "../support/agent.js";
import { command as c, type Loose } from "../support/folder.js";
import { replace, untagged, viewOf } from "../support/views.js";

const text = (id: string, text: string) => b(id, "paragraph", { text });
const edit = (find: string, text: string) => c("markdown.edit", { find, with: text });
const table = b("t", "table", {
  withHeadings: true,
  content: [
    ["Name", "Price"],
    ["Tea", '<mark class="cdx-marker">6</mark>'],
    ["Milk", "2"],
  ],
});

function open(...blocks: object[]) {
  const kit = editing({ time: 1, blocks, version: "2.31.7" });
  return {
    ...kit,
    blocks: (): Loose[] => kit.place.json("doc").blocks,
    writeBack: async (change: (view: string) => string) => kit.attempt(replace(change(await viewOf(kit.agent, "doc")))),
  };
}

test.each([
  ["with tags", (view: string) => view],
  ["without tags", untagged],
])("a code fence that is left open over other blocks is refused, %s", async (_, form) => {
  const { writeBack } = open(b("c", "code", { code: "x=1" }), text("z", "Last words"), text("y", "More"));
  const { error } = await writeBack((view) => form(view).replace("x=1\n```", "x=1"));
  expect(error?.details.reason).toBe("open-fence");
});

test("so is one that the next code block closes, and a last fence may stay open", async () => {
  const { writeBack, stored } = open(b("c", "code", { code: "x=1" }), text("z", "Or"), b("d", "code", { code: "y" }));
  expect((await writeBack((view) => view.replace("x=1\n```", "x=1"))).error?.details.reason).toBe("open-fence");
  await writeBack((view) => view.replace("y\n```", "y=2"));
  expect(stored("d").data.code.trim()).toBe("y=2");
});

test.each([
  "（以下省略）",
  "【以下略】",
  "其余内容保持不变",
  "(이하 생략)",
  "*The remaining paragraphs stay as they are.*",
  "All following sections are left intact.",
  "Le reste est inchangé.",
])("the note %s in the place of paragraphs is refused", async (note) => {
  const { writeBack } = open(...Array.from({ length: 8 }, (_, at) => text(`p${at}`, `Bed ${at} has peas.`)));
  expect((await writeBack((view) => view.replace(/Bed 5.*/s, note))).error?.details.reason).toBe("elision");
});

test("prose that reads like such a note can be reworded", async () => {
  const { run, blocks } = open(text("a", "The following sections use the same beds."));
  await run(edit("beds", "pots"));
  expect(blocks()).toEqual([text("a", "The following sections use the same pots.")]);
});

test("tagged blocks stay apart without blank lines between them", async () => {
  const quote = b("q", "quote", { text: "Be bold", caption: "", alignment: "left" });
  const list = b("l", "list", { style: "unordered", items: ["Dig"] });
  const all = [text("a", "One a"), text("b", "Two b"), quote, text("c", "Three c"), table, text("d", "Four"), list];
  const { writeBack, blocks } = open(...all, text("e", "End"));
  const { warnings } = await writeBack((view) => view.replaceAll("\n\n", "\n").replace("Two", "2"));
  expect([warnings, blocks()]).toEqual([undefined, [...all.with(1, text("b", "2 b")), text("e", "End")]]);
});

test("markdown.edit still joins two paragraphs by taking out the blank line", async () => {
  const { run, blocks } = open(text("a", "One a"), text("b", "Two b"));
  await run(edit("a\n\nTwo", "a\nTwo"));
  expect(blocks()).toEqual([text("a", "One a Two b")]);
});

test("the halves of a toggle's last block both stay in it, and a new block after it does not join", async () => {
  const toggle = b("t", "toggle", { text: "More", status: "open", items: 2 });
  const { run, undo, stored } = open(
    toggle,
    text("a", "One"),
    text("b", "Sow the peas. Water them."),
    text("c", "Out"),
  );
  await run(edit("peas. Water", "peas.\n\nWater"));
  expect(stored("t").data.items).toBe(3);
  await undo();
  expect(stored("t")).toEqual(toggle);
  await run(edit("Water them.", "Water them.\n\nSow the peas."));
  expect(stored("t")).toEqual(toggle);
});

test("a quote that loses its sign or its text leaves its caption as a paragraph", async () => {
  const quote = b("q", "quote", { text: "Be bold", caption: "Jane Doe", alignment: "left" });
  const { run, undo, blocks } = open(quote, text("z", "End"));
  const shown = () => blocks().map(({ type, data }) => `${type}: ${data.text}`);
  expect((await run(edit("> Be bold", "Be bold"))).warnings).toBeUndefined();
  expect(shown()).toEqual(["paragraph: Be bold", "paragraph: Jane Doe", "paragraph: End"]);
  await undo();
  await run(edit("> Be bold\n\n", ""));
  expect(shown()).toEqual(["paragraph: Jane Doe", "paragraph: End"]);
});

test.each(["**See**", "*See*", "[See](/a)", "<b>See</b>"])("%s in a picture's caption warns", async (markup) => {
  const { run } = open(b("i", "image", { file: { url: "/a.png" }, caption: "See 2 * 3 * 4" }));
  expect((await run(edit("4", "5"))).warnings).toBeUndefined();
  expect((await run(edit("See", markup))).warnings).toMatchObject([{ code: "MARKDOWN_DEGRADED" }]);
});

test.each([
  ["a heading cell too many", "Price |", "Price | Count |"],
  ["no line of dashes", "| --- | --- |\n", ""],
  ["a blank line", "| Milk", "\n| Milk"],
])("a table with %s is refused", async (_, find, typed) => {
  const { attempt, writeBack } = open(table, text("z", "End"));
  expect((await attempt(edit(find, typed))).error?.details.reason).toBe("broken-table");
  expect((await writeBack((view) => view.replace(find, typed))).error?.details.reason).toBe("broken-table");
});

test("a cell that a bare bar pushes out of its row keeps its marks", async () => {
  const { run, stored } = open(table);
  const { warnings } = await run(edit("Tea", "Te|a"));
  expect(stored("t").data.content[1]).toEqual(["Te", 'a | <mark class="cdx-marker">6</mark>']);
  expect(warnings).toMatchObject([{ message: expect.stringContaining("\\|") }]);
});

test("deleting the first of two blocks with one id never passes that id on, and undo restores the file", async () => {
  const twins = [text("p", "One"), text("p", "Two")];
  const { run, attempt, undo, blocks } = open(...twins);
  await run(c("block.delete", { id: "p" }));
  expect((await attempt(c("block.delete", { id: "p" }))).error.code).toBe("BLOCK_NOT_FOUND");
  await undo();
  expect(blocks()).toEqual(twins);
});
