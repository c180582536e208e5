import { describe, expect, test } from "vitest";
import type * as Y from "yjs";
import { RULES } from "../../src/dialects/index.js";
import { Catalog } from "../../src/document/catalog.js";
import { contentDetails } from "../../src/read/details/content.js";
import { b } from "../contract/commands-kit.js";
import { editing } from "../support/agent.js";
import { corpusFiles } from "../support/corpus-text.js";
import { command as c, type Loose } from "../support/folder.js";
import { reviewer } from "../support/reviewer.js";
import { editingLive } from "../support/servers/memory-room.js";
import { viewOf } from "../support/views.js";

const page = (...blocks: object[]) => ({ blocks: [...blocks, b("end", "delimiter")] });

describe.each<[string, (text: string) => object]>([
  ["a footnote", (text) => ({ ...b("u", "paragraph", { text: "Note" }), tunes: { footnotes: [text] } })],
  ["an alert", (message) => b("u", "alert", { type: "info", message })],
  ["a plain string", (title) => b("u", "widget", { title })],
  ["a column", (text) => b("u", "columns", { cols: [{ blocks: [b("p", "paragraph", { text })] }] })],
  ["an alternative text", (alt) => b("u", "image", { file: { url: "/a" }, caption: "", alt })],
])("in %s", (_, block) => {
  const change = c("doc.replace", { find: "peas", with: "beans" });

  test("undo keeps the word that a person has changed since", async () => {
    const { run, place, undo, stored } = editing(page(block("Sow peas in March")));
    await run(change);
    place.write("doc", page(block("Sow beans in R&amp;D")));
    expect((await undo()).warnings).toBeUndefined();
    expect(stored("u")).toEqual(block("Sow peas in R&amp;D"));
  });

  test("a proposal shows its words, and merges with a person's edit", async () => {
    const { agent, place, stored } = editing(page(block("Sow peas in March")));
    const { proposalId } = await agent.run("doc", [change], { propose: {} });
    place.write("doc", page(block("Sow peas in May")));
    const person = await reviewer(place);
    expect((await person.list()).proposals[0]?.changes).toMatchObject([
      { before: expect.stringContaining("peas"), after: expect.stringContaining("beans") },
    ]);
    await person.accept(proposalId);
    expect(stored("u")).toEqual(block("Sow beans in May"));
  });
});

test("typing in flight into a plugin's HTML survives the agent's edit", async () => {
  const live = editingLive(page(b("u", "toggle", { text: "Sow <b>peas</b>", items: 0 })));
  await live.run(c("doc.read"));
  (live.room.sharedText("u", ["text"]) as Y.Text).insert(0, "Do: ");
  await live.run(c("doc.replace", { find: "peas", with: "kale" }));
  expect((await live.content()).blocks[0].data.text).toBe("Do: Sow <b>kale</b>");
  await live.undo();
  expect((await live.content()).blocks[0].data.text).toBe("Do: Sow <b>peas</b>");
});

test("a diff shows a change to the markup around a plugin's paragraphs, beside a change to their words", () => {
  const block = (html: string) => ({ id: "u", type: "panel", parent: null, data: { html }, tunes: {}, meta: {} });
  const details = (html: string) => contentDetails(block("<p>Peas</p>"), block(html), new Catalog(RULES.editorjs));
  expect([details("<p>Beans</p>"), details("<p hidden>Beans</p>").join()]).toEqual([
    [],
    expect.stringContaining("<p hidden>"),
  ]);
});

test("a footnote's marker is not copied to a new superscript, and losing it is a warning", async () => {
  const text = 'Peas<sup data-tune="footnotes">1</sup> on 9 m2';
  const { run, stored } = editing(page({ ...b("u", "paragraph", { text }), tunes: { footnotes: ["Early"] } }));
  const removal = await run(c("text.delete", { id: "u", range: { find: "1" } }));
  expect(removal.warnings).toMatchObject([{ code: "FOOTNOTE_UNMARKED", blockId: "u" }]);
  await run(c("history.undo"));
  await run(c("text.format", { id: "u", range: { find: "2" }, set: { sup: true } }));
  expect(stored("u").data.text).toBe(text.replace("m2", "m<sup>2</sup>"));
});

test.each([
  ["1", '<sup data-tune="footnotes">1</sup>'],
  ["2", "<sup>2</sup>"],
])("a superscript %s that comes with a first note is saved as %s", async (label, html) => {
  const { run, stored } = editing(page(b("u", "paragraph", { text: "Peas" })));
  const text = [{ text: "Peas" }, { text: label, marks: { sup: true } }];
  await run(c("block.update", { id: "u", data: { text }, tunes: { footnotes: ["Early"] } }));
  expect(stored("u")).toEqual({ ...b("u", "paragraph", { text: `Peas${html}` }), tunes: { footnotes: ["Early"] } });
});

test("raw HTML in a nested editor takes new words, and no unsafe address", async () => {
  const nested = (html: string) => b("u", "columns", { cols: [{ blocks: [b("r", "raw", { html })] }] });
  const { run, attempt, stored } = editing(page(nested('<a href="/peas">peas</a>')));
  expect(
    (await attempt(c("text.replace", { id: "u", range: { find: "/peas" }, with: "javascript:x" }))).error.code,
  ).toBe("DATA_REJECTED");
  await run(c("doc.replace", { find: "peas", with: "R&D" }));
  expect(stored("u")).toEqual(nested('<a href="/peas">R&amp;D</a>'));
});

test("undo corrects a toggle's count after a person has added to it too", async () => {
  const paragraphs = (ids: string) => [...ids].map((id) => b(id, "paragraph", { text: id }));
  const toggle = (items: number) => b("T", "toggle", { text: "T", items });
  const { run, place, undo } = editing(page(toggle(1), ...paragraphs("an")));
  await run(c("block.insert", { id: "x", type: "paragraph", data: { text: "x" }, position: { after: "T" } }));
  place.write("doc", page(toggle(3), ...paragraphs("xayn")));
  await undo();
  expect(place.json("doc")).toEqual(page(toggle(2), ...paragraphs("ayn")));
});

test.each(corpusFiles("editorjs"))(
  "in %s, a new word changes only that word, however it is written",
  async (_, text) => {
    const { run, agent, place, undo, content } = editing(text);
    const rows = (await content()).blocks.filter((row: Loose) => row.opaque || row.tunes);
    // A block that has no id gets one when it is edited.
    const parts = (json: string) => JSON.parse(json).blocks.map(({ id: _id, ...block }: Loose) => block);
    const view = await viewOf(agent, "doc");
    const words = new Set<string>(
      rows.flatMap((row: Loose) => row.text?.match(/\b[A-Z][a-z]{3,}\b/g)?.slice(-1) ?? []),
    );
    for (const word of words) {
      const markdown = view.replace(new RegExp(`(?<![.#/\\w])${word}\\b(?! \\d: )`, "g"), `${word}Zq`);
      for (const command of [
        c("doc.replace", { find: word, with: `${word}Zq`, matchCase: true, wholeWord: true }),
        c("markdown.replace", { markdown }),
      ]) {
        await run(command);
        expect(place.text("doc")).toContain("Zq");
        expect(parts(place.text("doc").replaceAll("Zq", "")), word).toEqual(parts(text));
        await undo();
        expect(place.text("doc")).toBe(text);
      }
    }
  },
);
