import { describe, expect, test } from "vitest";
import { b } from "../contract/commands-kit.js";
import { agent, editing } from "../support/agent.js";
import { command as c, folder, type Loose } from "../support/folder.js";

const saved = (...blocks: object[]) => ({ time: 1, blocks, version: "2.31.7" });
const edit = (find: string, text: string) => c("markdown.edit", { find, with: text });
const swap = (find: string, text: string, rest = {}) => c("doc.replace", { find, with: text, ...rest });

/** An Editor.js paragraph's HTML after a command, and the codes of its warnings or its error. Undo must restore it. */
async function outcome(text: string, command: object, rest = {}): Promise<string[]> {
  const document = saved({ ...b("p", "paragraph", { text }), ...rest });
  const { attempt, stored, undo, place } = editing(document);
  const { error, warnings = [] } = await attempt(command);
  const html = stored("p").data.text;
  if (html !== text) await undo();
  expect(place.json("doc").blocks).toEqual(document.blocks);
  const codes = (error ? [error] : warnings).map(({ code }: Loose) => code);
  return [html, ...codes.filter((code: string) => code !== "NO_CHANGE")];
}

describe("a footnote's marker", () => {
  const [one, two] = [1, 2].map((n) => `<sup data-tune="footnotes" data-id="n${n}">${n}</sup>`);
  const reworded = (text: string) =>
    outcome(`Acme is big${one} and old${two}.`, edit("Acme is big<sup>1</sup> and old<sup>2</sup>.", text), {
      tunes: { footnotes: ["Report", "Since 1900"] },
    });

  test("stays one when all the words around it change", async () => {
    expect(await reworded("A large<sup>1</sup>, venerable<sup>2</sup> firm.")).toEqual([
      `A large${one}, venerable${two} firm.`,
    ]);
  });

  test("warns when it passes another, since notes go by order", async () => {
    expect(await reworded("Acme is old<sup>2</sup> and big<sup>1</sup>.")).toEqual([
      `Acme is old${two} and big${one}.`,
      "FOOTNOTE_UNMARKED",
    ]);
  });

  test("warns when it cannot be told from another superscript", async () => {
    expect(await reworded("Large<sup>1</sup>, 5 m<sup>2</sup>, venerable<sup>2</sup> firm")).toEqual([
      `Large${one}, 5 m<sup>2</sup>, venerable<sup>2</sup> firm`,
      "FOOTNOTE_UNMARKED",
    ]);
  });
});

describe("replacing a phrase", () => {
  test.each([
    ['Acme <a href="/c">Cloud</a>', "Zenith Sky", ['Zenith <a href="/c">Sky</a>']],
    ["<i>Acme</i> <b>Cloud</b>", "Zenith Sky", ["<i>Zenith</i> <b>Sky</b>"]],
    ["<b>Acme Cloud</b>", "Big Blue Sky", ["<b>Big Blue Sky</b>"]],
    ['Acme <a href="/c">Cloud</a>', "Zenith", ["Zenith", "FORMATTING_LOST"]],
  ])("in %s with %s keeps marks word for word, or warns", async (html, text, result) => {
    expect(await outcome(html, swap("Acme Cloud", text))).toEqual(result);
  });

  test("keeps them in Blok 2 and in a Markdown file", async () => {
    const marks = { annotation: { text: "Ours" } };
    const place = folder({
      doc: { blocks: [b("p", "paragraph", { text: [{ text: "Acme " }, { text: "Cloud", marks }] })] },
    });
    const one = agent(place, { markdown: true } as never);
    await one.run("a.md", [c("markdown.insert", { markdown: "Acme [Cloud](/c), Acme **Cloud**" })], { create: true });
    for (const id of ["doc", "a.md"]) await one.run(id, [swap("Acme Cloud", "Zenith Sky")]);
    expect(place.json("doc").blocks[0].data.text).toEqual([{ text: "Zenith " }, { text: "Sky", marks }]);
    const { results } = await one.run("a.md", [c("markdown.export")]);
    expect(results[0].markdown.trim()).toBe("Zenith [Sky](/c), Zenith **Sky**");
  });
});

test.each([
  ['<a href="https://acme.example/docs">acme.example/docs</a>', undefined],
  ['<a href="https://www.acme.de/"><b>Acme</b>.de</a>', undefined],
  ["See acme.com/docs or docs.acme.org.", undefined],
  ["https://example.com/wiki/東京_Acme", undefined],
  ['<a href="https://acme.com">Acme</a>, Acme.js', '<a href="https://acme.com">Zen</a>, Zen.js'],
  [
    "詳細はhttps://example.comをご覧ください。Acmeは便利です。",
    "詳細はhttps://example.comをご覧ください。Zenは便利です。",
  ],
  ["访问https://acme.com/文档，了解Acme的产品", "访问https://acme.com/文档，了解Zen的产品"],
  ["https://example.com/docsでAcmeを", "https://example.com/docsでZenを"],
  ["https://acme.com—Acme’s site", "https://acme.com—Zen’s site"],
])("doc.replace tells the address from the prose in %s", async (html, result) => {
  expect(await outcome(html, swap("Acme", "Zen"))).toEqual([result ?? html]);
});

test.each([
  ["कम कमी", "कम", {}, ["X कमी"]],
  ["น้ำ นา", "น", {}, ["น้ำ Xา"]],
  ["ユーザーはユーザ、ユーザビリティ", "ユーザ", { wholeWord: true }, ["ユーザーはX、ユーザビリティ"]],
  ["ユーザーAcme", "Acme", { wholeWord: true }, ["ユーザーX"]],
  ["می\u200cروم می", "می", { wholeWord: true }, ["می\u200cروم X"]],
  ["Maße Masse", "Masse", {}, ["Maße X", "ACCENTS_DIFFER"]],
])("doc.replace leaves other words of %s whole", async (text, find, options, result) => {
  expect(await outcome(text, swap(find, "X", options))).toEqual(result);
});

describe("editing an attribute in Markdown", () => {
  test.each([
    '<a href="/old">docs</a>',
    '<a class="button" href="/old" rel="me">the <b>docs</b></a> and <a href="/b">more</a>',
    '<a href="/old" target="_blank" rel="nofollow">docs</a>',
    '<abbr title="/old">HTML</abbr>',
  ])("changes only that in %s", async (html) => {
    const wanted = html.replace("/old", "/new");
    expect((await outcome(html, edit("/old", "/new")))[0]).toBe(wanted);
  });

  test("leaves one link when its words change too", async () => {
    const html = '<a href="/old" class="b">old docs</a>';
    const [result] = await outcome(html, edit('/old">old', '/new">new'));
    expect(result).toBe('<a href="/new" class="b">new docs</a>');
  });

  test("adds nothing to a link of an export either", async () => {
    const command = c("markdown.replace", { markdown: "[docs](/new)" });
    expect(await outcome('<a href="/old">docs</a>', command)).toEqual(['<a href="/new">docs</a>']);
  });

  test("is refused for an attribute that is not prose", async () => {
    const html = '<span class="old">Hi</span>';
    expect(await outcome(html, edit("old", "new"))).toEqual([html, "INVALID_ARGS"]);
  });
});

describe("text inside a <div> or a <p>", () => {
  const html = 'Acme<div class="acme">An <b>Acme</b> tool</div><p>acme.com by Acme</p>';

  test("is replaced, and its markup and addresses are not", async () => {
    expect((await outcome(html, swap("Acme", "R&D")))[0]).toBe(
      'R&amp;D<div class="acme">An <b>R&amp;D</b> tool</div><p>acme.com by R&amp;D</p>',
    );
  });

  test.each([
    ["code", "<div><code>Acme tool</code></div>"],
    ["markup", "<div><b>Acme</b> tool</div>"],
  ])("is reported where it is left alone as %s", async (reason, text) => {
    const { run } = editing(saved(b("p", "paragraph", { text })));
    const { results } = await run(swap("Acme tool", "Zen", { skip: ["code"] }));
    expect(results[0]).toEqual({ count: 0, skipped: 1, skips: [{ id: "p", field: "text", reason, count: 1 }] });
  });

  test("is found and searched", async () => {
    const { run, agent } = editing(saved(b("p", "paragraph", { text: html })));
    expect((await run(c("doc.find", { text: "acme tool" }))).results[0].matches).toMatchObject([
      { id: "p", start: 4, end: 5, edit: "markdown.edit" },
    ]);
    expect((await agent.call("search", { query: "tool" })).results).toMatchObject([{ blockId: "p" }]);
  });
});
