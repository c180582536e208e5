import { expect, test } from "vitest";
import { command as c } from "../../support/folder.js";
import { corpusMarkdown, markdownFile, said, stock } from "./kit.js";

async function edited(text: string, commands: (id: (words: string) => string) => object[]) {
  const doc = markdownFile(text);
  const { changes } = await doc.run(...commands(doc.id));
  const after = doc.text();
  doc.undo(changes);
  expect(doc.text(), "after undo").toBe(text);
  return after;
}

const [A, B] = ["Alpha\n-----\n\n* __one__\n* [two][t][^n]\n", "## Beta ##\n\n~~~sh\nls\n~~~\n"];
const definitions = "[t]: /two\n\n[^n]: See [more].\n\n[more]: /more\n";

test("sections keep their spelling when they move or are copied", async () => {
  const text = `${A}\n${B}`;
  expect(await edited(text, (id) => [c("section.move", { id: id("Alpha"), position: "end" })])).toBe(`${B}\n${A}`);
  expect(await edited(text, (id) => [c("section.duplicate", { id: id("Alpha") })])).toBe(`${A}\n${A}\n${B}`);
  expect(await edited(text, (id) => [c("section.duplicate", { id: id("Beta"), position: "start" })])).toBe(
    `${B}\n${A}\n${B}`,
  );
  const doc = markdownFile(text);
  expect((await doc.run(c("markdown.export", { section: doc.id("Beta") }))).results).toEqual([{ markdown: B }]);
});

test("definitions that other sections use outlive their section, and are not doubled", async () => {
  const text = `${A}\n${B}\n${definitions}\n[^own]: Unused.\n`;
  expect(await edited(text, (id) => [c("section.delete", { id: id("Beta") })])).toBe(`${A}\n${definitions}`);
  expect(await edited(text, (id) => [c("section.duplicate", { id: id("Beta") })])).toBe(`${text}\n${B}`);
});

test("a sorted table keeps each row's line", async () => {
  const lines = ["| Crop  |  Kg |", "|:------|----:|", "| _pea_ |  10 |", "| a\\|b  | 9.5 |", "| leek  | 100 |"];
  const text = (...order: number[]) => order.map((at) => `${lines[at]}\n`).join("");
  expect(
    await edited(text(0, 1, 2, 3, 4), (id) => [c("table.sort", { id: id("Crop"), column: 1, order: "desc" })]),
  ).toBe(text(0, 1, 4, 2, 3));
});

test.each(corpusMarkdown.filter(({ text }) => text.length < 30_000))(
  "the lines of a section of $name move together",
  async ({ name, text }) => {
    const lines = text.replace(/^\uFEFF/, "").split(/\r?\n/);
    const body = text.replace(/^---\r?\n.*?\n---/s, (front) => front.replace(/[^\r\n]/g, ""));
    const starts = stock.parse(body, {}).filter(({ type, level }) => type === "heading_open" && level === 0);
    const ids = said(markdownFile(text, name).file).filter(({ type, parent }) => type === "header" && !parent);
    const filled = (some: string[]) => some.filter((line) => line.trim());
    for (const at of starts.length === ids.length ? new Set([1, starts.length >> 1, starts.length - 1]) : []) {
      const [start, first] = [starts[at], starts[0]?.map?.[0] ?? 0];
      if (!start || at === 0) continue;
      const [from, to] = [
        start.map?.[0] ?? 0,
        starts.slice(at + 1).find(({ tag }) => tag <= start.tag)?.map?.[0] ?? lines.length,
      ];
      const doc = markdownFile(text, name);
      const { changes } = await doc.run(c("section.move", { id: ids[at].id, position: { before: ids[0].id } }));
      expect(
        filled(
          doc
            .text()
            .replace(/^\uFEFF/, "")
            .split(/\r?\n/),
        ),
      ).toEqual(filled(lines.toSpliced(from, to - from).toSpliced(first, 0, ...lines.slice(from, to))));
      doc.undo(changes);
      expect(doc.text()).toBe(text);
    }
  },
);
