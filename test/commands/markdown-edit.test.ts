import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { windowsToSearch } from "../../commands/markdown-edit/windows.js";
import { RULES } from "../../src/dialects/index.js";
import { Catalog } from "../../src/document/catalog.js";
import { JSON_DIALECTS } from "../../src/document/model.js";
import { findStretches } from "../../src/markdown/write-back/stretch.js";
import { Draft } from "../../src/plan/draft.js";
import { editing } from "../support/agent.js";
import { corpusFiles } from "../support/corpus-text.js";
import { everything } from "../support/everything.js";
import { command, p } from "../support/folder.js";
import { reviewer } from "../support/reviewer.js";
import { readerOf } from "../support/servers/nodes.js";
import { replace, untagged, viewOf } from "../support/views.js";

const change = (find: string, replacement: string, more = {}) =>
  command("markdown.edit", { find, with: replacement, ...more });

async function documentOf(markdown: string, dialect = "blok2") {
  const kit = editing({ blocks: [] }, { dialect } as never);
  await kit.run(command("markdown.insert", { markdown }));
  const exported = async () => (await kit.run(command("markdown.export"))).results[0].markdown.trimEnd();
  return { ...kit, exported, view: () => viewOf(kit.agent, "doc") };
}

describe("the search", () => {
  const view = "# Plan {#own} {#a}\r\n\r\nSow\u00a0peas {#b}\r\n\r\n``` {#c}\r\npeas {#b}\r\n```\r\n";
  const found = (find: string) =>
    findStretches(view, find, (id) => id !== "own").map(({ start, end }) => view.slice(start, end));

  test.each([
    ["peas", ["peas", "peas"]],
    ["Plan {#own}\n\nSow peas", ["Plan {#own} {#a}\r\n\r\nSow\u00a0peas"]],
    ["Plan {#own} {#a}", ["Plan {#own} {#a}"]],
    ["Sow peas {#b}", ["Sow\u00a0peas {#b}"]],
    ["Sow peas {#a}", []],
    ["{#a}", ["{#a}"]],
    ["#c", []],
    ["peas {#b}\n```", ["peas {#b}\r\n```"]],
  ])("%j finds %j", (find, stretches) => expect(found(find)).toEqual(stretches));

  test("only the blocks around the words of the stretch are rendered", () => {
    const nodes = Array.from({ length: 1000 }, (_, at) => p(`b${at}`, `Sow peas in row ${at}`));
    const draft = new Draft(readerOf(nodes), new Catalog(RULES.blok2));
    expect(windowsToSearch(draft, draft.children(null), "peas in row 500")).toEqual([{ start: 499, end: 502 }]);
  });
});

describe.each(JSON_DIALECTS)("in %s", (dialect) => {
  const table = "| Crop | Week |\n| --- | --- |\n| Peas | 12 |";

  test.each([
    ["a heading's level", "## Plan\n\nSow", "## Plan", "### Plan", "updated"],
    ["a tick", "- [ ] Dig\n- [ ] Rake", "[ ] Rake", "[x] Rake", "updated"],
    ["a late item of a numbered list", "3. a\n4. b\n5. c\n6. d\n7. Rake", "7. Rake", "7. Hoe", "updated"],
    ["a cell", `Sow\n\n${table}`, "12", "13", "updated"],
    ["a table's heading with the text above", `Sow\n\n${table}`, "Sow\n\n| Crop", "Sow now\n\n| Plant", "updated"],
    ["a whole table", `Sow\n\n${table}`, `\n\n${table}`, "", "removed"],
    ["a line of code", "```\na\nb\n```", "a\nb", "a\n\nc\nb", "updated"],
    ["a second paragraph of a quote", "> a\n>\n> b\n\nc", "> a\n>\n> b", "> a\n>\n> bb", "updated"],
    ["a paragraph into code", "a\n\nsow()\n\nb", "sow()", "```\nsow()\n```", undefined],
    ["a paragraph into a table", "a\n\nPeas 12\n\nb", "Peas 12", table, undefined],
    ["two paragraphs into one", "Sow peas\n\nearly", "peas\n\nearly", "peas early", "removed,updated"],
    ["a line break", "Sow peas", "Sow peas", "Sow peas\\\nearly", "updated"],
    ["an item's nesting", "- a\n- b\n- c", "- b", "  - b", undefined],
    ["the order of two paragraphs", "Sow\n\nReap\n\nRest", "Sow\n\nReap", "Reap\n\nSow", "moved"],
    ["replacement patterns", "Sow peas", "peas", "$& $1", undefined],
  ])("changes %s", async (_name, markdown, find, replacement, kinds) => {
    const { run, exported } = await documentOf(markdown, dialect);
    const { changed } = await run(change(find, replacement));
    expect((await exported()).replaceAll("\\$", "$")).toBe(markdown.replace(find, () => replacement));
    if (kinds) expect(Object.keys(changed).sort().join()).toBe(kinds);
  });

  test("any stretch of lines is replaced as if the edited Markdown had been inserted", async () => {
    const forms = ["%", "## %", "- %\n- %", "- %\n  - %", "1. %\n2. %", "> %", "```\n%\n```", "| % |\n| --- |\n| % |"];
    const chunks = fc.array(fc.constantFrom(...forms), { minLength: 1, maxLength: 3 });
    const [{ run, agent, exported }, fresh] = [await documentOf("a", dialect), await documentOf("a", dialect)];
    let count = 0;
    const text = (some: string[]) => some.join("\n\nand\n\n").replace(/%/g, () => `w${count++}x`);
    const property = fc.asyncProperty(
      chunks,
      chunks,
      chunks,
      chunks,
      fc.boolean(),
      async (head, old, tail, next, keeps) => {
        const [find, added] = [text(old), text(next)];
        await run(replace([text(head), "before", find, "after", text(tail)].join("\n\n")));
        const replacement = keeps ? `${added}\n\nthen\n\n${find}` : added;
        const wanted = (await exported()).replace(find, replacement);
        const dry = async (one, commands) =>
          (await one.run("doc", [...commands, command("markdown.export")], { dryRun: true })).results.at(-1).markdown;
        expect(await dry(agent, [change(find, replacement)])).toBe(
          await dry(fresh.agent, [replace(""), command("markdown.insert", { markdown: wanted })]),
        );
      },
    );
    await fc.assert(property, { seed: 3, numRuns: 20, endOnFailure: true });
  });
});

test("a match after an escaping backslash takes that backslash with it", async () => {
  const { run, content } = await documentOf("From \\$5 to \\$6, `\\$7`");
  await run(change("$5", "€5"), change("$7", "x7"));
  expect((await content()).blocks[0].text).toBe("From €5 to $6, \\x7");
});

test("an edit that leaves a fence open, deletes a callout or holds an elision is refused", async () => {
  const { attempt, place } = await documentOf("Sow\n\nReap\n\n::: callout 💡\nFrost\n:::\n\nRest well in the winter");
  const before = place.text("doc");
  expect((await attempt(change("Sow", "```\nSow"))).error.message).toContain("swallow");
  expect((await attempt(change("::: callout 💡\nFrost\n:::", ""))).error.details.reason).toBe("beyond-markdown");
  expect((await attempt(change("Sow\n\nReap", "Plant\n\n(rest unchanged)"))).error.details.reason).toBe("elision");
  expect(place.text("doc")).toBe(before);
});

test("a proposed edit waits, and is accepted beside what a person wrote since", async () => {
  const { agent, place, content } = editing({ blocks: [p("a", "Sow peas in March"), p("b", "Water daily")] });
  const { proposalId } = await agent.run("doc", [change("March\n\nWater", "April\n\nFeed")], { propose: {} });
  place.edit("doc", (document) => Object.assign(document.blocks[0], p("a", "Sow kale in March")));
  await (await reviewer(place)).accept(proposalId);
  expect((await content()).blocks.map(({ text }) => text)).toEqual(["Sow kale in April", "Feed daily"]);
});

test("each word of the notation can be found", async () => {
  const marked = '<span color="red" background="blue">a</span> <note text="b" subtitle="c">d</note> <sub>e</sub>';
  const { attempt, view } = await documentOf(`${marked}\n\n## f<br>g <sup>h</sup>\n\n\`\`\`js title="i"\nj\n\`\`\``);
  for (const word of new Set(untagged(await view()).match(/[a-z]{2,}/g)))
    expect((await attempt(change(word, word, { all: true }))).ok, word).toBe(true);
});

test("an anchor is added to a heading that keeps its id", async () => {
  const { run, content } = await documentOf("## Plan\n\nSow");
  const [{ id }] = (await content()).blocks;
  await run(change("## Plan", "## Plan {#plan}"));
  expect((await content()).blocks[0]).toMatchObject({ id, text: "Plan", data: { anchor: "plan" } });
});

test.each([
  ...["blok", "editorjs"].flatMap((folder) => corpusFiles(folder)),
  ["everything", JSON.stringify(everything)],
])("in %s, each word is counted as often as the read has it, and one is changed alone", async (_name, source) => {
  const { agent, attempt, undo, content } = editing(source);
  const [view, before] = [await viewOf(agent, "doc"), await content()];
  const bare = untagged(view);
  const words = [...new Set(bare.match(/\p{L}{4,}/gu))];
  const countOf = (word: string) => bare.split(word).length - 1;
  const some = (list: string[], count: number) => list.filter((_, at) => at % Math.ceil(list.length / count) === 0);
  for (const word of some(
    words.filter((each) => countOf(each) > 1),
    4,
  ))
    expect((await attempt(change(word, "x"))).error.details.count, word).toBe(countOf(word));
  const prose = before.blocks
    .flatMap(({ type, text }) => (/^(paragraph|header|list)$/.test(type) ? [text] : []))
    .join();
  for (const word of some(
    words.filter((each) => countOf(each) === 1 && prose.includes(each)),
    1,
  )) {
    expect((await attempt(change(word, `${word}zz`))).changed, word).toEqual({ updated: [expect.any(String)] });
    expect(untagged(await viewOf(agent, "doc"))).toBe(bare.replace(word, `${word}zz`));
    await undo();
    expect(await content()).toEqual(before);
  }
});
