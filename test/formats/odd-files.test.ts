import { describe, expect, test } from "vitest";
import { catalogs } from "../../src/dialects/index.js";
import type { Dialect } from "../../src/document/model.js";
import { FORMATS, openFile } from "../../src/formats/index.js";
import { command, type Loose } from "../support/folder.js";
import { inMemory, said } from "../support/in-memory.js";
import * as n from "../support/nodes.js";
import { markdownFile } from "./markdown/kit.js";

const CATALOGS = catalogs();
const opened = (dialect: Dialect, json: unknown) =>
  inMemory(openFile(Buffer.from(typeof json === "string" ? json : JSON.stringify(json)), CATALOGS[dialect]));
const reopened = ({ file }: ReturnType<typeof inMemory>) => said(openFile(file.bytes, file.catalog, file.pins));
const swap = (find: string, text: string) => command("doc.replace", { find, with: text });

describe("Markdown", () => {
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
    const { warnings } = await doc.run(
      command("text.insert", { id: doc.id("Soil"), field: "title", at: 2, text: "\n" }),
    );
    expect(warnings.map(({ code }) => code)).toEqual(["CORRECTED"]);
  });
});

describe("Tiptap and BlockNote", () => {
  const block = n.block("a", "paragraph", "One");

  test.each([
    ["tiptap", { type: "doc", content: 0 }],
    ["tiptap", n.doc({ type: "blockquote", content: [null] })],
    ["tiptap", n.doc(n.para({ type: "text", text: "a", marks: 0 }))],
    ["blocknote", [block, 7]],
    ["blocknote", [[], block]],
    ["blocknote", [{ ...block, children: [n.styled("a")] }]],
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
});

describe("inline HTML", () => {
  const paragraph = (text: string) => opened("editorjs", { blocks: [{ id: "a", type: "paragraph", data: { text } }] });

  test.each(["&#x1F331; peas", "<!-- c --><div>peas</div>"])("a new word in %s changes no other byte", async (html) => {
    const doc = paragraph(html);
    await doc.run(swap("peas", "kale"));
    expect(JSON.parse(doc.text()).blocks[0].data.text).toBe(html.replace("peas", "kale"));
  });

  test.each(["a<textarea>bc</textarea>", "a<div>b<s", "a<div>b</b>c</div>"])(
    "%s in bold reads as planned",
    async (html) => {
      const doc = paragraph(html);
      const { planned } = await doc.run(
        command("text.format", { id: "a", range: { start: 0, end: 2 }, set: { bold: true } }),
      );
      expect(reopened(doc)).toEqual(planned);
    },
  );
});
