import { describe, expect, test } from "vitest";
import { agent, editing } from "../support/agent.js";
import { command, type Loose, p } from "../support/folder.js";
import { pages, replace, untagged, viewOf } from "../support/views.js";

const times = (count: number, line: (at: number) => string) => Array.from({ length: count }, (_, at) => line(at));
const rows = times(40, (at) => `| Crop ${at} | sown in week ${at + 9} of the year |`);
const table = (lines: string[]) => ["| Crop | When |", "| --- | --- |", ...lines].join("\n");
const paragraphs = times(60, (at) => `Bed ${at} has peas and beans.`);

async function documentOf(markdown: string, dialect = "blok2") {
  const kit = editing({ blocks: [] }, { dialect } as never);
  await kit.run(command("markdown.insert", { markdown }));
  /** The reason for a refusal, or else the warnings. */
  const outcome = async (edited: string, scope = {}, one = kit.agent) => {
    const { error, warnings = [] } = await one.attempt("doc", [replace(edited, scope)], { dryRun: true });
    return error?.details.reason ?? warnings.map(({ message }: Loose) => message.replace(/\. If that.*undo.*/, ""));
  };
  return { ...kit, outcome };
}

describe.each(["blok2", "editorjs"])("in %s", (dialect) => {
  test.each([
    ["a table", table(rows)],
    ["paragraphs", paragraphs.join("\n\n")],
    ["one long paragraph", paragraphs.join(" ")],
    ["a list", paragraphs.map((line) => `- ${line}`).join("\n")],
  ])("each page of a cut read of %s is refused, in any process, and all of them are taken", async (_name, markdown) => {
    const { agent: reader, place, outcome } = await documentOf(markdown, dialect);
    const read = (await pages(reader, "doc", { format: "markdown", maxTokens: 256 })).map((page) => page.markdown);
    const writer = agent(place);
    expect(read.length).toBeGreaterThan(2);
    for (const page of [read[0], read[1], read.at(-1), read[0] + read[1], untagged(read[0]).replace(/\d+/, "99")])
      expect(await outcome(page, {}, writer), page).toBe("cut-read");
    expect(await outcome(read.join("").replace(/\b7\b/, "77"), {}, writer)).toEqual([]);
    expect(await outcome("# A fresh start", {}, writer)).toContainEqual(expect.stringContaining("This deletes"));
  });

  test.each([
    "(rows 3 to 39 unchanged)",
    "<!-- rest unchanged -->",
    "| ... | ... |",
    "| … 37 more rows … | |",
    "*[Remaining rows omitted for brevity]*",
    "...",
    "// ... existing rows ...",
    "The rest of the table is unchanged.",
  ])("the note %s in the place of rows is refused", async (note) => {
    const { outcome } = await documentOf(table(rows), dialect);
    expect(await outcome(table([...rows.slice(0, 2), note, ...rows.slice(-1)]))).toBe("elision");
  });

  test("a large loss is counted, and a small one or a move is not", async () => {
    const items = times(8, (at) => `- Job ${at}`);
    const parts = [table(rows), items.join("\n"), paragraphs.join("\n\n"), "End"];
    const { outcome } = await documentOf(parts.join("\n\n"), dialect);
    const withPart = (at: number, part: string) => outcome(parts.with(at, part).join("\n\n"));
    expect(await withPart(0, table(rows.slice(0, 13)))).toEqual(["This deletes 27 table rows"]);
    expect(await withPart(0, table(rows).replace(/[^|\n]+\|$/gm, ""))).toEqual(["This deletes 1 table column"]);
    expect(await withPart(1, items[0])).toEqual([`This deletes 7 ${dialect === "blok2" ? "blocks" : "list items"}`]);
    expect(await withPart(2, paragraphs.toSpliced(9, 20).join("\n\n"))).toEqual(["This deletes 20 blocks"]);
    expect(await withPart(2, paragraphs.slice(2).join("\n\n"))).toEqual([]);
    expect(await withPart(1, items.toSpliced(2, 0, "\nThen\n").join("\n"))).toEqual([]);
    expect(await outcome(parts.slice(0, 2).join("\n\n"))).toEqual(["The last 61 blocks were left out, and so deleted"]);
  });

  test("a section that loses its subsections or its heading says so", async () => {
    const { outcome, content } = await documentOf("## Plan\n\nSow\n\n### Beds\n\nDig\n\n### Pots\n\nFill", dialect);
    const section = (await content()).blocks[0].id;
    expect(await outcome("## Plan\n\nSow now", { section })).toEqual(['This deletes 2 headings ("Beds", "Pots")']);
    expect(await outcome("Sow\n\n### Beds\n\nDig\n\n### Pots\n\nFill", { section })).toEqual([
      'This deletes 1 heading ("Plan")',
    ]);
    expect(await outcome("## Plans\n\nSow\n\n### Pots\n\nFill\n\n### Beds\n\nDig", { section })).toEqual([]);
  });
});

test("a first page whose words were all rewritten is known by its tags", async () => {
  const { agent: one, outcome } = await documentOf(paragraphs.join("\n\n"));
  const { markdown } = await one.call("read", { documentId: "doc", format: "markdown", maxTokens: 256 });
  expect(await outcome(markdown.replace(/Bed .*beans\./g, "Erbsen und Bohnen"))).toBe("cut-read");
});

test("after a read in pages, a tail that does not start at a cut can be deleted", async () => {
  const { agent: one, outcome } = await documentOf(paragraphs.join("\n\n"));
  const [first, second] = await pages(one, "doc", { format: "markdown", maxTokens: 400 });
  const kept = (first.markdown + second.markdown).split("\n\n").slice(0, -3);
  expect(await outcome(kept.join("\n\n"))).toEqual([
    `The last ${60 - kept.length} blocks were left out, and so deleted`,
  ]);
});

test.each([
  "…1234 tokens truncated…",
  "\n\n... [CONTENT TRUNCATED] ...\n\n",
  "\n[... omitted 40 of 119 lines ...]\n",
  "\n... [12,345 characters omitted] ...\n",
])("an export with the marker %j in its middle is refused", async (marker) => {
  const markdown = paragraphs.join("\n\n");
  const { outcome } = await documentOf(markdown);
  expect(await outcome(markdown.slice(0, 400) + marker + markdown.slice(-400))).toBe("truncated");
});

test("a note inside code or after a sentence is refused", async () => {
  const code = (lines: string[]) => `\`\`\`js\n${lines.join("\n")}\n\`\`\``;
  const { outcome } = await documentOf(`${code(["dig();", "sow();", "reap();"])}\n\nSow peas. Water them daily.`);
  expect(await outcome(`${code(["hoe();", "// ... rest of the code"])}\n\nSow peas. Water them daily.`)).toBe(
    "elision",
  );
  expect(await outcome(`${code(["dig();", "sow();", "reap();"])}\n\nSow kale. [rest unchanged]`)).toBe("elision");
});

test("words that only look like a note are written", async () => {
  const start = "Sow peas in March.\n\n(rows 3 to 9 unchanged)\n\nHe said that all was well and good.\n\nEnd";
  const { outcome } = await documentOf(start);
  for (const [from, to] of [
    ["\n\nEnd", ""],
    ["March.", "March (the other rows remain unchanged)."],
    ["that all was well and", "\\[…\\]"],
    ["End", "End\n\n...\n\n(prices unchanged)"],
  ])
    expect(await outcome(start.replace(from, to)), to).toEqual([]);
});

test("a rewritten sentence that loses its annotation says so", async () => {
  const note = { text: "peas", marks: { annotation: { text: "Which kind?" } } };
  const { run, undo, agent: one } = editing({ blocks: [p("a", [{ text: "Sow " }, note, { text: " early." }])] });
  expect((await run(replace("Sow peas late."))).warnings).toBeUndefined();
  expect((await run(replace("The beds are ready. {#a}"))).warnings).toMatchObject([
    { code: "CONTENT_DELETED", count: 1, message: expect.stringMatching(/1 annotation.*history\.undo/) },
  ]);
  await undo();
  expect(await viewOf(one, "doc")).toContain("Which kind?");
});

test("a default page fits in 40,000 characters, and a longer export warns", async () => {
  const long = "international understanding responsibilities ";
  for (const blocks of [times(150, String).map((id) => p(id, long.repeat(10))), [p("a", long.repeat(1500))]]) {
    const { agent: one, run } = editing({ blocks });
    const read = await pages(one, "doc", { format: "markdown" });
    const sizes = read.map((page) => JSON.stringify(page).length);
    expect([sizes[0] > 20_000, Math.max(...sizes) <= 40_000]).toEqual([true, true]);
    expect(read.map(({ markdown }) => markdown).join("")).toBe(await viewOf(one, "doc"));
    expect(JSON.stringify(await one.call("read", { documentId: "doc", detail: "full" })).length).toBeLessThan(40_001);
    expect((await run(command("markdown.export"))).warnings).toMatchObject([{ code: "LONG_RESULT" }]);
  }
});
