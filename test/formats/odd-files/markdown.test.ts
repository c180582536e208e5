import { expect, test } from "vitest";
import { command } from "../../support/command.js";
import { said } from "../../support/in-memory.js";
import { markdownFile } from "../markdown/kit.js";
import { reopened, swap } from "./kit.js";

test.each([
  ["code that shares a tab with its item's marker", "a.md", "-\t    code\n\n\tpeas\n"],
  ["links with a space at a line's end", "a.md", "[ a ](b)\npeas [c ](d)\n"],
  ["lists that only their indentation keeps apart", "a.mdx", "\t\t- one\n\t- peas\n"],
])("a new word beside %s changes no other byte", async (_, name, text) => {
  const doc = markdownFile(text, name);
  await doc.run(swap("peas", "kale"));
  expect(doc.text()).toBe(text.replace("peas", "kale"));
});

test("an item keeps its own indentation after a new one", async () => {
  const doc = markdownFile("- one\n - two\n  - three\n");
  await doc.run(command("block.duplicate", { id: doc.id("two") }));
  expect(doc.text()).toBe("- one\n - two\n - two\n  - three\n");
});

test("code that a quote leaves open reads the same with or without a last line end", () => {
  const codeIn = (text: string) => said(markdownFile(text).file)[1].data.code;
  expect(["> ```\n> a\n>", "> ```\n> a\n>\n", "> ```\n> a\n> >\n>\n"].map(codeIn)).toEqual(["a", "a", "a\n>"]);
});

test("a fence that is indented too far closes no code", () => {
  const codeIn = (text: string) => said(markdownFile(text).file).at(-1).data.code;
  const texts = ["  ```\n  a\n   ```\n", "  ```\n  a\n    ```\n", "- ```\n  a\n\t```\n", "```\na\n\t```\n"];
  expect(texts.map(codeIn)).toEqual(["a", "a\n  ```", "a", "a\n\t```"]);
});

test("an MDX tag that is left open does not reach for a bracket further down", async () => {
  const doc = markdownFile('<Note a="b"\n\none\n\ntwo\n\nthree\n\npeas\n', "a.mdx");
  await doc.run(swap("peas", "a > b"));
  expect(reopened(doc)).toEqual(said(doc.file));
  expect(doc.file.size).toBe(5);
});

test.each([
  "export const a = {\n  b: 1,\n\n  c: 2,\n\n}",
  "<Code>{`\na\n\nb\n`}</Code>",
  '<Note\n  a="b"\n\n  c="d"\n\n/>',
])("MDX's code goes on after a blank line: %j", (code) => {
  expect(said(markdownFile(`${code}\n\nText\n`, "a.mdx").file).map(({ data }) => data.text)).toEqual([
    code,
    [{ text: "Text" }],
  ]);
});

test("U+FEFF in a text does not become the file's byte order mark", async () => {
  const doc = markdownFile("# One\n\uFEFFtwo\n");
  const { changes } = await doc.run(command("block.delete", { id: doc.id("One") }));
  expect(reopened(doc)).toEqual(said(doc.file));
  doc.undo(changes);
  expect(doc.text()).toBe("# One\n\uFEFFtwo\n");
});

test("an undo restores mixed line ends", async () => {
  const text = "[a]\r\n\r\n[a]: /b\n\r\nEnd\r\n";
  const doc = markdownFile(text);
  doc.undo((await doc.run(command("block.delete", { id: doc.id("[a]: ") }))).changes);
  expect(doc.text()).toBe(text);
});

test("a line break that an alert's title loses is warned of, also beside a picture", async () => {
  const doc = markdownFile("> [!NOTE] Soil\n> See ![a](b.png)\n");
  const { warnings } = await doc.run(command("text.insert", { id: doc.id("Soil"), field: "title", at: 2, text: "\n" }));
  expect(warnings.map(({ code }) => code)).toEqual(["CORRECTED"]);
});

test("a space that a deletion leaves at a line's end is warned of, also beside a picture", async () => {
  const doc = markdownFile("![a](b.png) sow peas\n");
  const { warnings } = await doc.run(command("text.delete", { id: doc.id("sow"), range: { start: 6, end: 10 } }));
  expect([doc.text(), warnings.map(({ code }) => code)]).toEqual(["![a](b.png) sow\n", ["CORRECTED"]]);
});

test("an alert's title does not become its text when that is deleted", async () => {
  const doc = markdownFile("> [!NOTE] Soil\n> Dig\n");
  await expect(doc.run(command("text.delete", { id: doc.id("Dig"), field: "text", range: "all" }))).rejects.toThrow(
    "A Markdown file cannot hold an alert that has a title and no text.",
  );
});

test("U+FEFF at the start of a replacement is written as it was sent", async () => {
  const doc = markdownFile("Sow peas\n");
  await doc.run(command("markdown.edit", { find: "peas", with: "\uFEFFkale" }));
  expect(doc.text()).toBe("Sow \uFEFFkale\n");
});

test.each([
  ["1. a\n2. b\n3. c\n", "1. a", "5. a"],
  ["3. a\n2. b\n3. c\n", "3. a", "1. a"],
  ["9) a\n10) b\n\n1) sow peas\n2) d\n", "b\n\n1) ", ""],
])("markdown.edit, its undo and its redo renumber no other item of %j", async (text, find, replacement) => {
  const doc = markdownFile(text);
  const { changes } = await doc.run(command("markdown.edit", { find, with: replacement }));
  expect(doc.text()).toBe(text.replace(find, replacement));
  const undone = doc.undo(changes);
  expect(doc.text()).toBe(text);
  doc.undo(undone);
  expect(doc.text()).toBe(text.replace(find, replacement));
});
