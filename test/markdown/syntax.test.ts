import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { RULES } from "../../src/dialects/index.js";
import { Catalog } from "../../src/document/catalog.js";
import { tidy } from "../../src/document/rich/text.js";
import { parseMarkdown } from "../../src/markdown/parse.js";
import { renderMarkdown } from "../../src/markdown/render.js";
import { corpus, corpusReaders, textIn } from "../support/corpus-text.js";
import { lostWords, readerOf } from "../support/servers/nodes.js";

function parse(markdown) {
  const warnings = [];
  return { nodes: parseMarkdown(markdown, (code, message) => warnings.push(`${code} ${message}`)), warnings };
}
const render = (nodes, dialect = "blok2", rootId = null) =>
  renderMarkdown(readerOf(nodes, dialect), new Catalog(RULES[dialect]), rootId);
const t = (text, marks?) => [marks ? { text, marks } : { text }];
const p = (text) => ({ type: "paragraph", data: { text: typeof text === "string" ? t(text) : text } });
const item = (text, data = {}, children?) => ({
  type: "list",
  data: { text: t(text), style: "unordered", ...data },
  children,
});

describe("parsing", () => {
  test("lists nest, and keep their first number and their boxes", () => {
    expect(parse("7. a\n   - [x] b\n   - [ ] c\n8. d").nodes).toEqual([
      item("a", { style: "ordered", start: 7 }, [
        item("b", { style: "checklist", checked: true }),
        item("c", { style: "checklist", checked: false }),
      ]),
      item("d", { style: "ordered" }),
    ]);
  });

  test("footnotes stay text, even one that looks like a link definition, and an alert is warned of", () => {
    expect(parse("Sown[^1] late[^b].\n\n[^1]: Ibid.\n[^b]: See the\n    *almanac*.\n- next")).toEqual({
      nodes: [
        p("Sown[^1] late[^b]."),
        p("[^1]: Ibid."),
        p([...t("[^b]: See the "), ...t("almanac", { italic: true }), ...t(".")]),
        item("next"),
      ],
      warnings: ["MARKDOWN_DEGRADED Footnotes were kept as text."],
    });
    expect(parse("> [!NOTE]\n> Frost").warnings).toEqual([expect.stringContaining("alert")]);
    expect(parse("> \\[!NOTE\\] Frost").warnings).toEqual([]);
  });

  test("a BOM and CRLF read like a clean file", () => {
    const clean = "# Title\n\n```js\na\nb\n```\n\nline\\\nbreak\n";
    expect(parse(`\uFEFF${clean.replaceAll("\n", "\r\n")}`)).toEqual(parse(clean));
  });

  test.each(["$5 and $6", "from $5-$6", "$HOME/$USER", "US$5 or 6$", "$5 each or 9$", "<b>x</b><br>", "see README.md"])(
    "%s stays text",
    (text) => expect(parse(text)).toEqual({ nodes: [p(text)], warnings: [] }),
  );

  test("maths is a code block in a paragraph and an equation elsewhere", () => {
    const latex = (code) => ({ type: "code", data: { code, language: "latex" } });
    expect(parse("So $a*b*c$ holds").nodes).toEqual([p("So"), latex("a*b*c"), p("holds")]);
    expect(parse("$$\na\n- b\n$$").nodes).toEqual([latex("a\n- b")]);
    expect(parse("# $x$").nodes[0].data.text).toEqual([{ embed: { equation: { expression: "x" } } }]);
  });

  test("an image on its own line is a block, and one in a link keeps the link", () => {
    expect(parse('Look:\n![a](b.png "c")').nodes).toEqual([
      p("Look:"),
      { type: "image", data: { url: "b.png", alt: "a", caption: "c" } },
    ]);
    expect(parse("[![a](b.png)](/c)").nodes).toEqual([
      p([{ embed: { html: '<img src="b.png" alt="a">' }, marks: { link: { href: "/c" } } }]),
    ]);
  });

  test.each([
    ["[x](javascript:alert(1))", "x"],
    ["[x](JAVA&#9;script:a)", "x"],
    ["![x](data:text/html,a)", "x"],
    ["<vbscript:a>", "<vbscript:a>"],
    ["[Note]: ready", "[Note]: ready"],
  ])("%s becomes plain text with a warning", (markdown, text) => {
    expect(parse(markdown)).toEqual({ nodes: [p(text)], warnings: [expect.stringMatching(/^MARKDOWN_DEGRADED/)] });
  });

  test.each(["| a |\n| - |\n| b | kept |", `${"> ".repeat(500)}kept`, `${"- ".repeat(500)}kept`])(
    "text that markdown-it would drop is kept (%#)",
    (markdown) => {
      const { nodes, warnings } = parse(markdown);
      expect(JSON.stringify(nodes)).toContain("kept");
      expect(warnings).toHaveLength(1);
    },
  );

  test("a table's cells name its children, and share ids along rows and columns", () => {
    const [{ data, children }] = parse("| a | b |\n| - | -: |\n| c | d |").nodes;
    const [[a, b], [c]] = data.content;
    expect(data.content.flat().flatMap((cell) => cell.blocks)).toEqual(children.map((child) => child.id));
    expect([a.rowId, a.id, b.placement]).toEqual([b.rowId, c.id, "top-right"]);
    expect(new Set([a.id, b.id, a.rowId, c.rowId]).size).toBe(4);
  });
});

describe("rendering", () => {
  test("emphasis holds beside spaces, punctuation and CJK", () => {
    expect(render([p([...t("Owner: ", { bold: true }), ...t("Ana")])])).toBe("**Owner:** Ana\n");
    expect(render([p([...t("很"), ...t("重要", { italic: true }), ...t("的")])])).toBe("很*重要*的\n");
    const bracketed = p([...t("これは"), ...t("「重要」", { bold: true }), ...t("です")]);
    expect(parse(render([bracketed])).nodes).toEqual([bracketed]);
  });

  test("random rich text survives in every kind of block", () => {
    const piece = fc.constantFrom(...'ab1 \n*_`~[]()<>!#-+=|&;\\$."「中😀\t\u00a0', "http://x.y", "&amp;", "1. ");
    const link = fc.constantFrom({ href: "http://x.y" }, { href: "/a_(b) c|\\&amp;$" });
    const on = fc.constant(true);
    const segment = fc.record({
      text: fc.array(piece, { minLength: 1, maxLength: 4 }).map((pieces) => pieces.join("")),
      marks: fc.record({ bold: on, italic: on, strikethrough: on, code: on, link }, { requiredKeys: [] }),
    });
    const text = fc.array(segment, { minLength: 1, maxLength: 5 }).map(tidy);
    // White space need not keep its marks.
    const chars = (rich) => rich.flatMap((run) => [...run.text].map((char) => [char, char.trim() && run.marks]));
    const survives = (type, rich) => {
      const cell = { id: "c", ...p(rich) };
      const table = { type, data: { withHeadings: true, content: [[{ blocks: ["c"] }]] }, children: [cell] };
      const { nodes } = parse(render([type === "table" ? table : { type, data: { text: rich } }]));
      expect(nodes.map((node) => node.type)).toEqual([type]);
      expect(chars((nodes[0].children?.[0] ?? nodes[0]).data.text)).toEqual(chars(rich));
    };
    const type = fc.constantFrom("paragraph", "header", "list", "quote", "table");
    fc.assert(fc.property(type, text, survives), { seed: 18, numRuns: 2000 });
  });

  test("export, import and export again give the same Markdown", () => {
    const prefix = fc.array(fc.constantFrom("- ", "1. ", "7. ", "> ", "  ", "   ", "- [x] "), { maxLength: 3 });
    const rest = fc.constantFrom("a", "", "# h", "```", "---", "| a | b |", "|-|-:|", "![x](y)", "$$", "$x$", "[q]: z");
    const lines = fc.array(fc.tuple(prefix, rest).map(([start, end]) => start.join("") + end));
    const stable = (source) => {
      const once = render(parse(source.join("\n")).nodes);
      expect(render(parse(once).nodes)).toBe(once);
    };
    fc.assert(fc.property(lines, stable), { seed: 18, numRuns: 1000 });
  });

  test("a jump in numbers starts a new list, and Blok 1 items nest by depth", () => {
    const numbered = [item("a", { style: "ordered" }), item("b", { style: "ordered", start: 7 })];
    expect(parse(render(numbered)).nodes).toEqual(numbered);
    expect(render([item("a", { depth: 0 }), item("b", { depth: 1 }), item("c")], "blok1")).toBe("- a\n  - b\n- c\n");
  });

  test("blocks that Markdown lacks show their content", () => {
    const status = { id: "s", name: "Status", position: "b", config: { options: [{ id: "o", label: "Done" }] } };
    const row = { type: "database-row", data: { title: "Ship", properties: { s: "o" } }, children: [p("notes")] };
    const nodes = [
      { id: "box", type: "callout", data: { emoji: "💡" }, children: [p("tip")] },
      { type: "toggle", data: { text: t("more") }, children: [p("body")] },
      { type: "tabs", children: [{ type: "tab", data: { title: "One" }, children: [p("first")] }] },
      { type: "bookmark", data: { url: "https://a.example", title: "A" } },
      { type: "database", data: { schema: [status, { id: "t", name: "Name", type: "title" }] }, children: [row] },
      { type: "rating", data: { label: "*good*" } },
    ];
    expect(render(nodes).trimEnd().split("\n\n")).toEqual([
      "> 💡 tip",
      "- more",
      "  body",
      "**One**",
      "first",
      "[A](https://a.example)",
      "| Name | Status |\n| --- | --- |\n| Ship | Done |",
      "**Ship**",
      "notes",
      "\\*good\\*",
    ]);
    expect(render(nodes, "blok2", "box")).toBe("> 💡 tip\n");
  });
});

describe.skipIf(!corpus)("the corpus", () => {
  test.each(corpusReaders())("%s exports with all its text", (_name, doc) => {
    const markdown = renderMarkdown(doc, new Catalog(RULES[doc.dialect]), null);
    expect(lostWords(textIn(doc), textIn(readerOf(parse(markdown).nodes)))).toEqual([]);
  });
});
