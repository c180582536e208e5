import { countTokens } from "gpt-tokenizer/encoding/cl100k_base";
import { describe, expect, test } from "vitest";
import { editing } from "../support/agent.js";
import { corpusFiles } from "../support/corpus-text.js";
import { command, type Loose, p } from "../support/folder.js";
import { pages, viewOf } from "../support/views.js";

const heading = (id: string, words: string, level: number, rest = {}) => ({
  id,
  type: "header",
  data: { text: [{ text: words }], level },
  ...rest,
});

function expectWithinBudget(all: Loose[], maxTokens: number) {
  for (const page of all) {
    expect(page.budget).toMatchObject({ maxTokens, encoding: "cl100k_base", truncated: page.next !== undefined });
    expect(page.budget.tokens).toBeGreaterThanOrEqual(
      countTokens(JSON.stringify(page), { disallowedSpecial: new Set() }),
    );
    expect(page.budget.tokens).toBeLessThanOrEqual(maxTokens);
    expect(JSON.stringify(page)).not.toMatch(/\\ud[89a-f]/);
  }
}

/** The rows of a read, with those that came in parts put together. */
function rowsIn(all: Loose[]) {
  let json = "";
  return all.flatMap(({ blocks }) =>
    blocks.flatMap((row: Loose) => {
      if (!row.part) return [row];
      json = json.slice(0, row.part.offset) + row.part.json;
      return json.length === row.part.length ? [JSON.parse(json)] : [];
    }),
  );
}

test.each(corpusFiles("markdown"))(
  "%s reads in pages under the budget, with no gaps or repeats",
  async (_name, source) => {
    const { agent, run } = editing({ blocks: [] });
    await run(command("markdown.insert", { markdown: source }));
    const all = await pages(agent, "doc", { format: "markdown", maxTokens: 3000 });
    expectWithinBudget(all, 3000);
    expect(all.map((page) => page.markdown).join("")).toBe(await viewOf(agent, "doc"));
    for (const page of all.filter(({ next }) => next?.startsWith("c:"))) expect(page.markdown).toMatch(/\n$/);
    expect((await agent.call("read", { documentId: "doc", format: "markdown" })).budget.maxTokens).toBe(10_000);
  },
);

test.each(["blok", "editorjs"].flatMap((folder) => corpusFiles(folder)))(
  "%s reads the same at the smallest budget, and its view names every block",
  async (_name, source) => {
    const { agent } = editing(source);
    const [whole] = await pages(agent, "doc", { detail: "full", maxTokens: 100_000 });
    const view = await viewOf(agent, "doc");
    const small = await pages(agent, "doc", { format: "markdown", maxTokens: 256 });
    const rows = await pages(agent, "doc", { detail: "full", maxTokens: 500 });
    expectWithinBudget(small, 256);
    expectWithinBudget(rows, 500);
    expect(small.map((page) => page.markdown).join("")).toBe(view);
    expect(rowsIn(rows)).toEqual(whole.blocks);
    const inTable = new Set();
    for (const { id, type, cell, parentId } of whole.blocks) {
      if (cell || type === "database-row" || inTable.has(parentId)) inTable.add(id);
      else expect(view).toContain(`{#${id}`);
    }
  },
);

describe("a block that is over the budget by itself", () => {
  const long = `<|endoftext|> ${"👨‍👩‍👧 garden 庭 ".repeat(300)}${"a".repeat(3000)}`;
  const document = { blocks: [p("a", "Before"), p("long", long), p("z", "After")] };

  test("is continued in either format", async () => {
    const { agent } = editing(document);
    const markdown = await pages(agent, "doc", { format: "markdown", maxTokens: 700 });
    const rows = await pages(agent, "doc", { detail: "full", maxTokens: 700 });
    expectWithinBudget([...markdown, ...rows], 700);
    expect(markdown.map((page) => page.markdown).join("")).toBe(await viewOf(agent, "doc"));
    expect(rowsIn(rows).map((row) => row.data.text[0].text)).toEqual(["Before", long, "After"]);
  });

  test("is STALE when it changes between its parts", async () => {
    const { agent, run } = editing(document);
    const [, second] = await pages(agent, "doc", { format: "markdown", maxTokens: 700 });
    await run(command("text.replace", { id: "long", range: { find: "garden" }, with: "yard" }));
    const { error } = await agent.call("read", { documentId: "doc", format: "markdown", cursor: second.next });
    expect(error.code).toBe("STALE");
  });

  test("is not echoed by an edit", async () => {
    const { run } = editing({ blocks: [p("long", "word ".repeat(50_000))] });
    const result = await run(command("text.insert", { id: "long", at: 0, text: "A " }));
    expect(result.blocks).toMatchObject([{ id: "long", dataOmitted: true }]);
    expect(JSON.stringify(result).length).toBeLessThan(2000);
  });
});

test("a numbered list counts on across pages", async () => {
  const { agent, run } = editing({ blocks: [] });
  await run(command("markdown.insert", { markdown: Array.from({ length: 60 }, () => "7. Item").join("\n") }));
  const numbers = (await viewOf(agent, "doc", { maxTokens: 256 })).match(/^\d+(?=\.)/gm);
  expect(numbers?.map(Number)).toEqual(Array.from({ length: 60 }, (_, index) => 7 + index));
});

test("a page's own fields cannot push a read over its budget", async () => {
  const cover = { type: "image", url: `data:image/png;base64,${"Ab3x".repeat(50_000)}` };
  const { agent } = editing({ title: "Long ".repeat(2000), cover, blocks: [p("a", "A")] });
  const all = await pages(agent, "doc", { maxTokens: 256 });
  expectWithinBudget(all, 256);
  expect(rowsIn(all).map((row) => row.id)).toEqual(["a"]);
});

describe("sections", () => {
  const outline = () =>
    editing({
      blocks: [
        p("lead", "Lead"),
        heading("one", "One", 1),
        p("a", "A"),
        heading("two", "Two", 2),
        p("b {x}", "B {#a}"),
        heading("next", "Next", 1),
      ],
    });

  test("run to the next heading of their rank, in every format", async () => {
    const { agent } = outline();
    const read = (args: object) => agent.call("read", { documentId: "doc", ...args });
    expect(await viewOf(agent, "doc", { section: "two" })).toBe("## Two {#two}\n\nB {\\#a} {#b%0020%007bx%007d}\n");
    expect((await read({ section: "one" })).blocks.map((row: Loose) => row.id)).toEqual(["one", "a", "two", "b {x}"]);
    expect((await read({ section: "one", format: "headings" })).headings.map((row: Loose) => row.id)).toEqual([
      "one",
      "two",
    ]);
    expect((await read({ section: "a" })).error.message).toMatch(/paragraph, not a heading/);
    expect((await read({ section: "one", rootId: "a" })).error.code).toBe("INVALID_ARGS");
    expect((await read({ maxTokens: 255 })).error.code).toBe("INVALID_ARGS");
  });

  test("have a size, and a digest that changes only with them", async () => {
    const { agent, run } = outline();
    const headings = async () => (await agent.call("read", { documentId: "doc", format: "headings" })).headings;
    const before = await headings();
    expect(before).toMatchObject([{ id: "one", level: 1, text: "One" }, { level: 2 }, { id: "next" }]);
    const exact = countTokens(await viewOf(agent, "doc", { section: "one" }));
    expect(before[0].tokens - exact).toBeOneOf([0, 1, 2, 3]);
    await run(command("text.insert", { id: "a", at: 0, text: "More " }));
    expect((await headings()).map((row: Loose, at: number) => row.digest === before[at].digest)).toEqual([
      false,
      true,
      true,
    ]);
  });
});
