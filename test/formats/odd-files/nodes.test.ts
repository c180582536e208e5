import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { catalogs } from "../../../src/dialects/index.js";
import { FORMATS } from "../../../src/formats/index.js";
import { declaredVocabulary } from "../../../src/prosemirror/declared.js";
import { command, type Loose } from "../../support/folder.js";
import { said } from "../../support/in-memory.js";
import * as n from "../../support/nodes.js";
import { opened, reopened, swap } from "./kit.js";

// Tiptap's and BlockNote's files.

const block = n.block("a", "paragraph", "One");
const withRows = (rows: unknown) => [block, { ...n.blockTable("t", [[]]), content: { type: "tableContent", rows } }];

test.each([
  ["tiptap", { type: "doc", content: 0 }],
  ["tiptap", n.doc({ type: "blockquote", content: [null] })],
  ["tiptap", n.doc(n.para({ type: "text", text: "a", marks: 0 }))],
  ["blocknote", [block, 7]],
  ["blocknote", [[], block]],
  ["blocknote", [{ ...block, children: [n.styled("a")] }]],
  ["blocknote", withRows("a")],
  ["blocknote", withRows([2.5])],
  ["blocknote", withRows([{ cells: [{ type: 0, content: [n.styled("a")] }] }])],
  ["blocknote", withRows([{ cells: [{ type: "tableCell", content: n.styled("a") }] }])],
] as const)("a malformed %s file is refused with its cause: %j", (dialect, json) => {
  const refusal = expect.objectContaining({ code: "INVALID_ARGS", details: { reason: "bad-block" } });
  expect(() => opened(dialect, json)).toThrow(refusal);
  expect(() => FORMATS[dialect].describe(Buffer.from(JSON.stringify(json)))).toThrow(refusal);
});

test.each(["Ada", true])(
  "an inline node with a text of its own, %j, does not take the words after it",
  async (text) => {
    const doc = opened("tiptap", n.doc(n.para({ type: "mention", text })));
    await doc.run(command("text.insert", { id: doc.id("mention"), at: 1, text: "peas" }));
    expect(JSON.parse(doc.text())).toEqual(n.doc(n.para({ type: "mention", text }, "peas")));
  },
);

test.each([0, 2])("the items of a list that is split keep their bytes, indented by %i", async (indent) => {
  const spelt = (...nodes: Loose[]) =>
    JSON.stringify(n.doc(...nodes), null, indent).replace('"LARGE"', "12345678901234567890");
  const second = { key: "LARGE", ...n.item("Two") };
  const doc = opened("tiptap", spelt(n.bullets("One", second), "Between"));
  await doc.run(command("block.move", { id: doc.id("Between"), position: { after: doc.id("One") } }));
  expect(doc.text()).toBe(spelt(n.bullets("One"), "Between", n.bullets(second)));
});

test("a column that the first row lacks keeps its width", async () => {
  const doc = opened("blocknote", [block, n.blockTable("t", [["a"], ["b", "c"]], { columnWidths: [null, 120] })]);
  await doc.run(command("block.move", { id: "t", position: "start" }));
  expect(JSON.parse(doc.text())[0].content.columnWidths).toEqual([null, 120]);
});

test("a merged cell over a column with no width reads as it was saved", async () => {
  const doc = opened("blocknote", [
    n.blockTable(
      "t",
      [
        ["a", "b"],
        ["c", "d"],
      ],
      { columnWidths: [120, null] },
    ),
  ]);
  await doc.run(command("table.mergeCells", { id: "t", range: { fromRow: 0, fromCol: 0, toRow: 0, toCol: 1 } }));
  expect(reopened(doc)).toEqual(said(doc.file));
});

test("a batch is refused if the file would no longer open as BlockNote's", async () => {
  const doc = opened("blocknote", [block, { id: "b", type: "weather", children: [] }]);
  await expect(doc.run(command("block.delete", { id: "a" }))).rejects.toMatchObject({ code: "DATA_REJECTED" });
});

test.each([
  ["an empty first row", [[], ["a", "peas"]]],
  ["an empty last row", [["a", "b"], ["c", "peas"], []]],
  ["a row that is all in the first column", [["a", "b"], ["peas"]]],
])("a table with %s keeps its headings", async (_, rows) => {
  const table = n.blockTable("t", rows, { columnWidths: [null, null], headerRows: 1, headerCols: 1 });
  const doc = opened("blocknote", [block, table]);
  await doc.run(swap("peas", "kale"));
  expect(doc.text()).toBe(JSON.stringify([block, table]).replace("peas", "kale"));
});

test("an emptied cell in a column whose width is no number reads as it was saved", async () => {
  const doc = opened("blocknote", [block, n.blockTable("t", [["Crop"], ["peas"]], { columnWidths: ["120"] })]);
  await doc.run(command("block.delete", { id: doc.id("peas") }));
  expect(reopened(doc)).toEqual(said(doc.file));
});

test("a node with text takes no children, also if the editor's schema lacks it", async () => {
  const declared = declaredVocabulary(JSON.parse(readFileSync(n.TIPTAP_SCHEMA, "utf8")));
  const title = { type: "title", content: [{ type: "text", text: "Soil" }] };
  const doc = opened("tiptap", n.doc(title), catalogs([], {}, { declared }));
  await expect(doc.run(command("markdown.insert", { markdown: "Dig", parentId: doc.id("Soil") }))).rejects.toThrow(
    "A node:title block takes no children.",
  );
});

test("a deletion is refused if it would make a custom node read as a table", async () => {
  const doc = opened("tiptap", n.doc(n.table(["Crop", n.para("Stray")])));
  await expect(doc.run(command("block.delete", { id: doc.id("Stray") }))).rejects.toMatchObject({
    code: "DATA_REJECTED",
  });
});

test.each([
  [{ type: "link", attrs: { href: "/a" } }, { type: "link" }],
  [{ type: "textStyle" }, { type: "textStyle", attrs: { color: "red" } }],
])("a text with two marks of one type keeps both: %j, %j", async (...marks) => {
  const json = JSON.stringify(n.doc(n.para("peas ", { type: "text", marks, text: "early" })));
  const doc = opened("tiptap", json);
  await doc.run(swap("peas", "kale"));
  expect(doc.text()).toBe(json.replace("peas", "kale"));
});
