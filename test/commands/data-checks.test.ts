import { expect, test } from "vitest";
import { b, DIALECTS, run } from "../contract/commands-kit.js";
import { editing } from "../support/agent.js";
import { command as c } from "../support/folder.js";

const insert = (type: string, data: object) => c("block.insert", { id: "n", type, data });

test("an unknown type's list of {text} items is not taken for rich text", async () => {
  const data = { options: [run("a"), run("b")], question: [run("Why "), run("not", { bold: true })] };
  const doc = editing({ blocks: [...DIALECTS.blok2.blocks, b("u", "poll", data)] });
  await doc.run(
    c("text.replace", { id: "u", field: "options.1.text", with: "c" }),
    c("text.replace", { id: "u", field: "question", range: { find: "Why" }, with: "If" }),
  );
  expect(doc.stored("u").data).toEqual({
    options: [run("a"), run("c")],
    question: [run("If "), run("not", { bold: true })],
  });
});

test("a ticked item with no style is a checklist item", async () => {
  const doc = editing(DIALECTS.blok2);
  expect((await doc.run(insert("list", { text: "x", checked: true }))).warnings).toBeUndefined();
  expect(doc.stored("n").data).toMatchObject({ style: "checklist", checked: true });
});

test.each([
  ["list", { style: "ordered", checked: true }, "checked"],
  ["list", { start: 4 }, "start"],
  ["paragraph", { colour: null }, "colour"],
])("inserting a %s with %j warns of what it leaves out", async (type, data, key) => {
  const { warnings } = await editing(DIALECTS.blok2).run(insert(type, data));
  expect(warnings).toMatchObject([{ code: "CORRECTED", message: expect.stringContaining(key) }]);
});

test("text for a callout is pointed at its first child", async () => {
  const doc = editing(DIALECTS.blok2);
  const { results } = await doc.run(insert("callout", { text: "x" }));
  const { error } = await doc.attempt(c("block.update", { id: "n", data: { text: "y" } }));
  expect(error.hint).toContain(results[0].childIds[0]);
});

test.each([
  ["Teal", "teal"],
  ["grey", "gray"],
  ["blurple", undefined],
  ["constructor", undefined],
])("the colour %s is stored as %s", async (color, stored) => {
  const doc = editing(DIALECTS.blok2);
  const { warnings } = await doc.run(insert("paragraph", { text: [run("x", { color })] }));
  expect(doc.stored("n").data.text[0].marks?.color).toBe(stored);
  expect(warnings?.[0].code).toBe(stored ? undefined : "SANITIZED");
});

test.each([
  ["table", { content: [["a", "b"], ["c"]] }, "/content"],
  ["attaches", { file: { url: "/a", name: "<b>.pdf" } }, "/file/name"],
  ["file", { url: "/a", fileName: "<b>.pdf" }, "/file/name"],
])("Editor.js refuses a %s with %j", async (type, data, path) => {
  const { error } = await editing(DIALECTS.editorjs).attempt(insert(type, data));
  expect(error).toMatchObject({ code: "DATA_REJECTED", path: `/commands/0/args/data${path}` });
});

test("the refusal of a 65th level names the command that made it", async () => {
  const nest = Array.from({ length: 65 }, (_, depth) =>
    c("block.insert", { id: `d${depth}`, type: "toggle", parentId: depth > 0 ? `d${depth - 1}` : null }),
  );
  const { error } = await editing(DIALECTS.blok2).attempt(...nest, insert("divider", {}));
  expect(error).toMatchObject({ details: { reason: "limit" }, commandIndex: 64, path: "/commands/64" });
});

test("matches that are spelt or marked differently are each replaced in their own way", async () => {
  const doc = editing({ blocks: [b("a", "paragraph", { text: [run("pea Pea "), run("pea", { bold: true })] })] });
  await doc.run(c("text.replace", { id: "a", range: { find: "pea", all: true }, with: "peas" }));
  expect(doc.stored("a").data.text).toEqual([run("peas peas "), run("peas", { bold: true })]);
});
