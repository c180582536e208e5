import { expect, test } from "vitest";
import { command as c, type Loose } from "../support/folder.js";
import { b, type Kit } from "./commands-kit.js";

const para = (id: string, text: string) => b(id, "paragraph", { text });
/** An Editor.js document: no other editor has a delimiter. */
const page = (...blocks: object[]) => ({ blocks: [...blocks, b("end", "delimiter")] });
const replaceIn = (id: string, find: string, text: unknown, field?: string) =>
  c("text.replace", { id, field, range: { find }, with: text });
const everywhere = (find: string, text: string, more: object = {}) => c("doc.replace", { find, with: text, ...more });

const alert = b("u", "alert", { type: "danger", align: "left", message: "No <b>danger</b> is left" });
const footnoted = {
  ...para("u", 'Peas<sup data-tune="footnotes">1</sup> climb'),
  tunes: { footnotes: ["Sown in <i>March</i>"], alignmentTune: { alignment: "left" }, textVariant: "call-out" },
};
const column = (...blocks: object[]) => ({ time: 1, blocks, version: "2.24.2" });
const columns = (word = "March") =>
  b("u", "columns", {
    cols: [
      column(b("h", "header", { text: "Peas", level: 3 }), para("p", "Peas"), b("k", "code", { code: "a < b" })),
      column(
        b("l", "list", { style: "ordered", items: ["Dig", `Sow in ${word}`] }),
        b("t", "table", { withHeadings: true, content: [["Month"], [word]] }),
        b("i", "image", { file: { url: "https://example.com/a.png" }, caption: `Beds in ${word}` }),
      ),
    ],
  });
const listInColumn = b("u", "columns", {
  cols: [column(b("l", "list", { style: "unordered", items: ["Dig", "Sow"] }))],
});
const item = (content: string, checked: boolean | null, ...items: object[]) => ({ content, checked, items });
const checklist = (...items: object[]) => b("u", "nestedChecklist", { style: "unordered", items });
const jobs = checklist(item("Dig", true, item("Buy a <b>spade</b>", null)), item("Sow", false));
const details = (word: string) =>
  b("u", "details", {
    summaryText: "Help",
    html: `<p class="March">Sow in ${word}.</p>\n<ul><li>Dig</li><LI>Rest in <b>${word}</b></ul>`,
  });

export function pluginText({ edit, refuse, ask }: Kit) {
  test.each<[string, string, string, string, string, string]>([
    ["math", "text", "y = 2, 0<x<1", "2", "3", "y = 3, 0<x<1"],
    ["math", "text", "y = 2", "2", "a<b & c", "y = a<b & c"],
    ["widget", "text", "y = 2, 0<x<1", "x", "z", "y = 2, 0<z<1"],
    ["widget", "title", "R&D  in\n2025", "2025", "2026", "R&D  in\n2026"],
    ["widget", "title", "Our plans", "plans", "R&D > sales", "Our R&D > sales"],
    ["widget", "title", "R&amp;D plans", "plans", "& more", "R&amp;D &amp; more"],
    ["alert", "message", "Our plans", "plans", "R&D", "Our R&amp;D"],
    ["widget", "text", "<B>a <i>b</B> c</i> < d & e", "e", "f", "<B>a <i>b</B> c</i> < d & f"],
  ])("%s.%s %j changes only in the edited characters", async (type, key, text, find, wanted, expected) => {
    const { data, warnings } = await edit(page(b("u", type, { [key]: text })), replaceIn("u", find, wanted));
    expect([data("u"), warnings]).toEqual([{ [key]: expected }, []]);
  });

  test("a string that may be HTML takes marks and tags as HTML, with a warning; a plain one refuses them", async () => {
    const bold = c("text.format", { id: "u", range: { find: "b" }, set: { bold: true } });
    const attack = replaceIn("u", "b", "<img src=x onerror=x>");
    for (const [command, text] of [
      [bold, "a <b>b</b>"],
      [attack, "a &lt;img src=x onerror=x&gt;"],
    ] as const) {
      const { data, warnings } = await edit(page(b("u", "widget", { text: "a b" })), command);
      expect([data("u"), warnings]).toEqual([{ text }, ["ASSUMED_HTML"]]);
    }
    for (const type of ["widget", "math"]) {
      const plain = page(b("u", type, { text: "a & b" }));
      expect((await refuse(plain, bold)).code).toBe("FIELD_NOT_RICH_TEXT");
      expect((await refuse(plain, attack)).code).toBe("DATA_REJECTED");
    }
  });

  test("settings are attributes and not prose, and are edited only by name", async () => {
    const { row, first } = await edit(page(alert), everywhere("danger", "risk"));
    expect(row("u")).toMatchObject({ text: "No risk is left", attrs: { type: "danger", align: "left" } });
    expect(row("u").data).toEqual({ ...alert.data, message: "No <b>risk</b> is left" });
    expect(first).toEqual({ count: 1, skipped: 1, skips: [{ id: "u", field: "type", reason: "setting", count: 1 }] });
    expect((await ask(page(alert), "doc.find", { text: "left" })).matches).toMatchObject([{ field: "message" }]);
    const named = await edit(page(alert), c("text.replace", { id: "u", field: "type", with: "info" }));
    expect(named.data("u")).toEqual({ ...alert.data, type: "info" });
  });

  test.each<[string, Loose, string, Loose]>([
    [
      "footnotes",
      footnoted,
      "Peas1 climb\nSown in March",
      { tunes: { ...footnoted.tunes, footnotes: ["Sown in <i>May</i>"] } },
    ],
    [
      "footnotes with ids",
      { ...para("u", "Peas"), tunes: { footnotes: [{ id: "March", content: "March", superscript: 1 }] } },
      "Peas\nMarch",
      { tunes: { footnotes: [{ id: "March", content: "May", superscript: 1 }] } },
    ],
    [
      "nested editors",
      columns(),
      "Peas\nPeas\na < b\nDig\nSow in March\nMonth\nMarch\nBeds in March",
      { data: columns("May").data },
    ],
    [
      "HTML of several paragraphs",
      details("March"),
      "Help\nSow in March.\nDig\nRest in March",
      { data: details("May").data },
    ],
    [
      "an alternative text",
      b("u", "image", { file: { url: "/a.png" }, caption: "Beds", alt: "Soil in March" }),
      "Beds\nSoil in March",
      { data: { file: { url: "/a.png" }, caption: [{ text: "Beds" }], alt: "Soil in May" } },
    ],
    [
      "a table's caption",
      b("u", "table", { content: [["a"]], caption: "Costs in March" }),
      "a\nCosts in March",
      { data: { content: [[[{ text: "a" }]]], caption: "Costs in May" } },
    ],
    [
      "a card",
      b("u", "card", {
        name: "Ann March",
        position: "Head of March",
        link: "/March",
        color: "#fff",
        x: "with_border",
        size: "xl",
      }),
      "Ann March\nHead of March",
      {
        data: { name: "Ann May", position: "Head of May", link: "/March", color: "#fff", x: "with_border", size: "xl" },
      },
    ],
  ])("the prose in %s is read, found, replaced and written back", async (_, block, text, expected) => {
    const document = page(block);
    expect((await ask(document, "doc.read", {})).blocks[0].text).toBe(text);
    const { matches } = await ask(document, "doc.find", { text: "March" });
    expect(matches).toHaveLength(text.split("March").length - 1);
    const view = (await ask(document, "doc.read", { format: "markdown" })).markdown;
    const exported = (await ask(document, "markdown.export", {})).markdown;
    for (const commands of [
      matches.map(({ field }: Loose) => replaceIn("u", "March", "May", field)),
      [c("text.replace", { id: "u", range: { find: "March", all: true }, with: "May" })],
      [everywhere("March", "May")],
      ...[view, exported].map((markdown) => [c("markdown.replace", { markdown: markdown.replaceAll("March", "May") })]),
    ]) {
      const { blocks, warnings } = await edit(document, ...commands);
      const [{ data, tunes }] = blocks;
      expect([blocks.length, warnings, expected.data ? { data } : { tunes }], commands[0].name).toEqual([
        2,
        [],
        expected,
      ]);
    }
  });

  test("doc.replace changes the text of raw HTML, and never its markup", async () => {
    const html = (word: string) =>
      `<a href="/acme" class="acme">${word}</a ><!-- acme --><script>acme()</script><p onclick="x">${word}&nbsp;&lt;`;
    const { data, first } = await edit(page(b("r", "raw", { html: html("acme") })), everywhere("acme", "<Z> & co"));
    expect([data("r").html, first.count, first.skips]).toEqual([
      html("&lt;Z&gt; &amp; co"),
      2,
      [{ id: "r", field: "html", reason: "markup", count: 4 }],
    ]);
    const table = b("r", "raw", { html: "<table><tr><td>R&amp;D</td></tr></table>" });
    const desk = await edit(page(para("a", "a table"), table), everywhere("table", "desk"), everywhere("R&D", "Lab"));
    expect([desk.row("a").text, desk.data("r").html]).toEqual(["a desk", "<table><tr><td>Lab</td></tr></table>"]);
  });

  test("doc.replace leaves an address alone, unless it looks for one", async () => {
    const document = page(para("a", 'acme: <a href="https://acme.com/a">https://acme.com/a</a>, ann@acme.com'));
    const word = await edit(document, everywhere("acme", "Zenith"));
    expect([word.row("a").text, word.first.skips]).toEqual([
      "Zenith: https://acme.com/a, ann@acme.com",
      [{ id: "a", field: "text", reason: "address", count: 2 }],
    ]);
    const { row, first } = await edit(document, everywhere("acme.com", "zenith.org"));
    expect([row("a").text, first.count, first.skipped]).toEqual(["acme: https://zenith.org/a, ann@zenith.org", 2, 1]);
  });

  test("doc.replace counts matches in code apart, and skips them on request", async () => {
    const document = page(
      para("a", "x or <code>x</code>"),
      b("k", "code", { code: "x" }),
      b("m", "math", { text: "x" }),
    );
    expect((await edit(document, everywhere("x", "y"))).first).toEqual({ count: 4, inCode: 3 });
    const { blocks, first } = await edit(document, everywhere("x", "y", { skip: ["code"] }));
    expect(blocks.map(({ text }) => text)).toEqual(["y or x", "x", "x", undefined]);
    const skips = Object.entries({ a: "text", k: "code", m: "text" }).map(([id, field]) => ({
      id,
      field,
      reason: "code",
      count: 1,
    }));
    expect(first).toEqual({ count: 1, skipped: 3, skips });
  });
}

export function pluginMarkdown({ open, edit, refuse, ask }: Kit) {
  const viewOf = async (document: object): Promise<string> =>
    (await ask(document, "doc.read", { format: "markdown" })).markdown;
  const rewrite = async (document: object, from: string, to: string) => {
    const view = await viewOf(document);
    expect(view).toContain(from);
    return c("markdown.replace", { markdown: view.replace(from, to) });
  };
  const file = b("u", "attaches", { file: { url: "https://example.com/a.pdf" }, title: "Report 2025" });
  const summary = b("u", "summaryList", { items: [{ key: "k", title: "Name", value: "Ann" }] });
  const math = b("u", "math", { text: "\\{1\\}, 0<x<1" });

  test.each<[Loose, string]>([
    [alert, "No **danger** is left {#u .alert}\n"],
    [jobs, "- [x] Dig {#u .nestedChecklist}\n  - [ ] Buy a **spade**\n- [ ] Sow\n"],
    [math, "``` {#u .math}\n\\{1\\}, 0<x<1\n```\n"],
    [summary, "Name {#u .summaryList}\n\nAnn\n"],
    [footnoted, "Peas<sup>1</sup> climb {#u}\n\nFootnote 1: Sown in *March*\n"],
    [
      columns(),
      "### Peas {#u .columns}\n\nPeas\n\n```\na < b\n```\n\n1. Dig\n2. Sow in March\n\n| Month |\n| --- |\n| March |\n\n![](https://example.com/a.png)\n\nBeds in March\n",
    ],
  ])("$type reads as its content, and written back unedited changes nothing", async (block, shown) => {
    const session = await open(page(block));
    const view = await viewOf(page(block));
    expect(view).toBe(`${shown}\n--- {#end}\n`);
    for (const markdown of [view, (await ask(page(block), "markdown.export", {})).markdown])
      expect((await session.run(c("markdown.replace", { markdown }))).warnings).toMatchObject([{ code: "NO_CHANGE" }]);
  });

  test.each<[string, string, Loose]>([
    ["Buy a", "Find a", checklist(item("Dig", true, item("Find a <b>spade</b>", null)), item("Sow", false))],
    ["[ ] Sow", "[x] Sow", checklist(item("Dig", true, item("Buy a <b>spade</b>", null)), item("Sow", true))],
    ["  - [ ] Buy a **spade**\n", "", checklist(item("Dig", true), item("Sow", false))],
    [
      "Sow\n",
      "Sow\n  - [x] R&D\n",
      checklist(item("Dig", true, item("Buy a <b>spade</b>", null)), item("Sow", false, item("R&amp;D", true))),
    ],
  ])("a plugin's list takes %j → %j in its own shape", async (from, to, expected) => {
    const { blocks, warnings } = await edit(page(jobs), await rewrite(page(jobs), from, to));
    expect([blocks.length, blocks[0].type, blocks[0].data, warnings]).toEqual([
      2,
      "nestedChecklist",
      expected.data,
      [],
    ]);
  });

  test("of two equal texts, the edited one changes", async () => {
    const { data } = await edit(page(columns()), await rewrite(page(columns()), "\nPeas\n", "\nBeans\n"));
    expect(data("u").cols[0].blocks.map((block: Loose) => block.data.text)).toEqual(["Peas", "Beans", undefined]);
  });

  test("a file's title is written back without the link that shows it", async () => {
    const { data } = await edit(page(file), await rewrite(page(file), "2025", "2026"));
    expect([data("u").title].flat().map((part: Loose) => part.marks ?? part.text ?? part)).toEqual(["Report 2026"]);
  });

  test("a picture's caption keeps the marks that Markdown does not show", async () => {
    const document = page(
      b("u", "image", { file: { url: "/a.png" }, caption: '<b>Beds</b> by <a href="/ann">Ann</a> in March' }),
    );
    const { data } = await edit(document, await rewrite(document, "March", "May"));
    expect(data("u").caption).toEqual([
      { text: "Beds", marks: { bold: true } },
      { text: " by " },
      { text: "Ann", marks: { link: { href: "/ann" } } },
      { text: " in May" },
    ]);
  });

  test("a footnote that is left out stays, and new text does not take its place", async () => {
    const document = page(footnoted);
    const { blocks, warnings } = await edit(document, await rewrite(document, "Footnote 1: Sown in *March*", "New"));
    expect([blocks[0].tunes, blocks[1].text, warnings]).toEqual([footnoted.tunes, "New", ["MARKDOWN_DEGRADED"]]);
  });

  test.each<[Loose, string, string]>([
    [file, "a.pdf", "b.pdf"],
    [b("u", "widget", { text: "R&D plans" }), "plans", "**plans**"],
    [b("u", "linkTool", { link: "/a", meta: { title: "A", description: "Our plans" } }), "plans", "**plans**"],
    [columns(), "### Peas", "## Peas"],
    [columns(), "1. Dig\n", "1. Dig\n1. Rake\n"],
    [listInColumn, "- Sow\n", "- Sow\n- Rake\n"],
    [listInColumn, "- Sow\n", "- Sow\n  - Rake\n"],
    [listInColumn, "- Dig", "- Rake\n- Dig"],
    [columns(), "a.png", "b.png"],
    [details("March"), "Sow in March.\n\nDig", "Dig\n\nSow in March."],
  ])("an edit that a $type cannot carry is refused (%#)", async (block, from, to) => {
    const error = await refuse(page(block), await rewrite(page(block), from, to));
    expect(error.details).toEqual({ reason: "beyond-markdown", blockId: "u" });
  });
}

export function pluginToggles({ edit, refuse }: Kit) {
  /** Blocks from a line such as `T2 a b n`, where `T2` is the toggle `T` with two items. */
  const documentOf = (line: string) =>
    page(
      ...line
        .split(" ")
        .map(([id = "", count]) =>
          count ? b(id, "toggle", { text: id, status: "open", fk: `fk-${id}`, items: Number(count) }) : para(id, id),
        ),
    );
  const add = (after: string) => c("block.insert", { id: "x", type: "paragraph", position: { after } });
  const remove = (id: string) => c("block.delete", { id });
  const move = (id: string, after: string) => c("block.move", { id, position: { after } });

  test.each<[string, string, object[]]>([
    ["T2 a b n", "T1 b n", [remove("a")]],
    ["T2 a b n", "T1 a n", [remove("b")]],
    ["T2 a b n", "a b n", [remove("T")]],
    ["T2 a b n", "T3 x a b n", [add("T")]],
    ["T2 a b n", "T3 a x b n", [add("a")]],
    ["T2 a b n", "T2 a b x n", [add("b")]],
    ["T2 a b n", "T2 a x n", [remove("b"), add("a")]],
    ["T2 a b n", "T2 x a n", [remove("b"), add("T")]],
    ["T2 a b n", "T1 b x n", [remove("a"), add("b")]],
    ["T2 a b n", "T2 b a n", [move("a", "b")]],
    ["T2 a b n", "T1 b n a", [move("a", "n")]],
    ["T2 a b n", "T3 a n b", [move("n", "a")]],
    ["T2 a b n", "n T2 a b", [move("T", "n")]],
    ["T1 a U1 b n", "U1 b T1 a n", [move("T", "U")]],
    ["T2 U2 a b c n", "T2 U1 b c n", [remove("a")]],
    ["T2 U2 a b c n", "T3 a b c n", [remove("U")]],
    ["T2 a b n", "T1 b n", [c("markdown.replace", { markdown: "T {#T .toggle}\n\nb {#b}\n\nn {#n}\n\n---" })]],
  ])("a toggle's count follows its blocks: %s → %s", async (before, after, commands) => {
    const { blocks } = await edit(documentOf(before), ...commands);
    expect(blocks.map(({ id, data }) => id + (data.items ?? "")).join(" ")).toBe(`${after} end`);
  });

  test("a toggle cannot move among its own blocks", async () => {
    expect((await refuse(documentOf("T2 a b n"), move("T", "a"))).code).toBe("PLACEMENT_REFUSED");
  });
}

export function matching({ edit, ask, isMarkdown }: Kit) {
  const paragraph = para("a", "Il a un chat à Paris");
  const french = isMarkdown ? { blocks: [paragraph] } : page(paragraph);

  test("doc.replace counts accents, and warns of what it skipped for them", async () => {
    const { row, first, result } = await edit(french, everywhere("à", "vers", { wholeWord: true }));
    expect([row("a").text, first.skipped]).toEqual(["Il a un chat vers Paris", 1]);
    expect(result.warnings).toMatchObject([{ code: "ACCENTS_DIFFER", count: 1 }]);
    expect((await edit(french, everywhere("à", "vers"))).row("a").text).toBe("Il a un chat vers Paris");
    expect((await ask(french, "doc.replace", { find: "chât", with: "x" })).count).toBe(0);
  });

  test.each<[object, string, string[]]>([
    [{ find: "à" }, "Il a un chat X Paris", []],
    [{ find: "à", all: true }, "Il a un chat X Paris", []],
    [{ find: "à", occurrence: 3 }, "Il a un chat X Paris", []],
    [{ find: "à", occurrence: 1 }, "Il X un chat à Paris", ["ACCENTS_DIFFER"]],
    [{ find: "chât" }, "Il a un X à Paris", ["ACCENTS_DIFFER"]],
  ])("a text command's range %j prefers the right accents", async (range, text, codes) => {
    const { row, warnings } = await edit(french, c("text.replace", { id: "a", range, with: "X" }));
    expect([row("a").text, warnings]).toEqual([text, codes]);
  });
}
