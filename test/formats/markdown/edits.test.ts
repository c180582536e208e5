import { describe, expect, test } from "vitest";
import { FORMATS, openFile } from "../../../src/formats/index.js";
import { command } from "../../support/folder.js";
import { catalog, markdownFile, said } from "./kit.js";

type Id = (words: string) => string;
/** A title, the file, the batch, and the file afterwards. */
type Case = [string, string, (id: Id) => object | object[], string];

const swap = (id: string, find: string, text: string) => command("text.replace", { id, range: { find }, with: text });
const drop = (id: string, find: string) => command("text.delete", { id, range: { find } });
const mark = (id: string, find: string, set: object) => command("text.format", { id, range: { find }, set });
const add = (type: string, data: object, position: unknown = "end", rest = {}) =>
  command("block.insert", { type, data, position, ...rest });
const item = (text: string, style: string, position: unknown) => add("list", { text, style }, position);
const paragraph = (text: unknown, position: unknown = "end") => add("paragraph", { text }, position);
const remove = (id: string) => command("block.delete", { id });
const everywhere = (find: string, text: string) => () => command("doc.replace", { find, with: text });

function check(cases: Case[], name?: string) {
  test.each(cases)("%s", async (_, before, batch, after) => {
    for (const saved of [(text: string) => text, (text: string) => `\uFEFF${text.replaceAll("\n", "\r\n")}`]) {
      if (!before.includes("\n") && saved("\n") !== "\n") continue;
      const doc = markdownFile(saved(before), name);
      const { changes } = await doc.run(...[batch(doc.id)].flat());
      expect(doc.text()).toBe(saved(after));
      const undone = doc.undo(changes);
      expect(doc.text()).toBe(saved(before));
      doc.undo(undone);
      expect(doc.text()).toBe(saved(after));
    }
  });
}

describe("an edit changes the bytes that it must", () =>
  check([
    [
      "a phrase across a hard wrap",
      "The quick\nbrown fox\n",
      (id) => swap(id("quick"), "quick brown", "slow red"),
      "The slow\nred fox\n",
    ],
    ["the last word of a wrapped line", "> a b\n> c d\n", (id) => drop(id("a b"), " b"), "> a\n> c d\n"],
    [
      "beside escapes and entities",
      "a \\* b &amp; c&nbsp;d e",
      (id) => swap(id("e"), "e", "f"),
      "a \\* b &amp; c&nbsp;d f",
    ],
    [
      "inside a reference link",
      "[the docs][d]\n\n[d]: /x 'T'\n",
      (id) => swap(id("docs"), "docs", "guide"),
      "[the guide][d]\n\n[d]: /x 'T'\n",
    ],
    [
      "a link that was its own label",
      "[docs]\n\n[docs]: /x\n",
      (id) => swap(id("docs"), "docs", "guide"),
      "[guide][docs]\n\n[docs]: /x\n",
    ],
    [
      "a link's address, and not its title",
      '[a](/x "T")\n',
      (id) => mark(id("a"), "a", { link: "/y" }),
      '[a](/y "T")\n',
    ],
    ["a lazy line", "> one\ntwo three\n", (id) => swap(id("one"), "three", "four"), "> one\ntwo four\n"],
    ["the last sentence", "First. Second.\n", (id) => drop(id("First"), "Second."), "First.\n"],
    ["the last word in bold", "__big bold__ end\n", (id) => drop(id("big"), "bold"), "__big__  end\n"],
    [
      "a tick",
      "* [ ]  Dig\n* [X] Sow\n",
      (id) => command("block.update", { id: id("Dig"), data: { checked: true } }),
      "* [x]  Dig\n* [X] Sow\n",
    ],
    [
      "a heading's level",
      "Plan {#p}\n====\n",
      (id) => command("block.update", { id: id("Plan"), data: { level: 2 } }),
      "Plan {#p}\n----\n",
    ],
    [
      "a fence's language",
      "~~~ js {1,3}\nx\n~~~\n",
      (id) => command("block.update", { id: id("x"), data: { language: "ts" } }),
      "~~~ ts {1,3}\nx\n~~~\n",
    ],
    ["a picture's description", "![old](a.png 'T')\n", (id) => swap(id("old"), "old", "new"), "![new](a.png 'T')\n"],
    [
      "a cell, within its column's width",
      "| a    | b |\n|------|---|\n| long | c |\n",
      (id) => swap(id("long"), "long", "xy"),
      "| a    | b |\n|------|---|\n| xy   | c |\n",
    ],
    [
      "a cell, and no other row's padding",
      "| a    | b |\n|------|---|\n| long | c |\n",
      (id) => swap(id("long"), "long", "longer"),
      "| a    | b |\n|------|---|\n| longer | c |\n",
    ],
    [
      "a column, with its alignment",
      "a | b\n:-|-:\nc | d\n",
      (id) => command("table.moveColumn", { id: id("c"), from: 0, to: 1 }),
      "b | a\n-:|:-\nd | c\n",
    ],
    ["a block at the end of a file with no last newline", "a\n\nb", (id) => remove(id('"b"')), "a"],
    ["the first item of a list", "Do:\n\n- a\n- b\n", (id) => remove(id('"a"')), "Do:\n\n- b\n"],
    ["the only block of a file that was blank", "\n", () => paragraph("a"), "a\n"],
  ]));

describe("an agent's string is literal text, with the least escaping", () => {
  check([
    ...(
      [
        ["1. Not a list. Really.", "1\\. Not a list. Really."],
        ["2 * 3 = 6, snake_case, a < b & c [sic]!", "2 * 3 = 6, snake_case, a < b & c [sic]!"],
        ["*not* emphasis", "\\*not\\* emphasis"],
        ["# no - heading", "\\# no - heading"],
        ["<b>tag</b> &amp; {x}", "\\<b>tag\\</b> \\&amp; {x}"],
        ["See [[Note]], [^1] and {{ a_b_ }} *x*", "See [[Note]], [^1] and {{ a_b_ }} \\*x\\*"],
        ["one\n- two", "one\\\n\\- two"],
        ["    indented", "&#32;&#32;&#32;&#32;indented"],
      ] as const
    ).map(([text, written]): Case => [text, "a\n", () => paragraph(text), `a\n\n${written}\n`]),
    ["a bar in a cell", "|a|\n|-|\n|b|\n", (id) => swap(id('"b"'), "b", "x|y\nz"), "|a|\n|-|\n|x\\|y<br>z|\n"],
    [
      "a deletion that leaves a marker at a line's start",
      "a\nb - c\n",
      (id) => swap(id("b - c"), "b -", "-"),
      "a\n\\- c\n",
    ],
    ["a box in an item", "- a\n", (id) => swap(id('"a"'), "a", "[ ] b"), "- \\[ ] b\n"],
    [
      "bold that ends in CJK punctuation",
      "看「这里」吧\n",
      (id) => mark(id("这里"), "「这里」", { bold: true }),
      "&#30475;**「这里」**&#21543;\n",
    ],
  ]);
  check(
    [["braces and tags in MDX", "a {x} b\n", (id) => swap(id("a "), "b", "{y} <z"), "a {x} \\{y} \\<z\n"]],
    "doc.mdx",
  );
});

describe("what is beside an edit keeps its layout", () => {
  const lists = "- x\n- y\n\n1. a\n2. b\n";
  const move = (id: string, after: string) => command("block.move", { id, position: { after } });
  check([
    ["a list, when the last item above it goes", lists, (id) => remove(id('"y"')), "- x\n\n1. a\n2. b\n"],
    ["a list, when its first item goes", lists, (id) => remove(id('"a"')), "- x\n- y\n\n1. b\n"],
    ["a list, when its first item moves", lists, (id) => move(id('"a"'), id('"b"')), "- x\n- y\n\n1. b\n2. a\n"],
    ["a list, when the items above it swap", lists, (id) => move(id('"x"'), id('"y"')), "- y\n- x\n\n1. a\n2. b\n"],
    ["two lists that touch", "- x\n- y\n1. a\n2. b\n", (id) => remove(id('"a"')), "- x\n- y\n1. b\n"],
    [
      "the items after one that becomes a paragraph",
      "* a\n    * b\n* c\n",
      (id) => command("block.convert", { id: id('"a"'), type: "paragraph" }),
      "a\n* b\n* c\n",
    ],
    [
      "the alignment of a column that is copied",
      "| a |    b |\n|:--|-----:|\n| c |   10 |\n",
      (id) => command("table.duplicateColumns", { id: id("10"), at: 1 }),
      "| a |    b |    b |\n|:--|-----:|-----:|\n| c |   10 |   10 |\n",
    ],
  ]);
});

describe("neighbours never fuse", () =>
  check([
    ["two lists", "- a\n\nmid\n\n- b\n", (id) => remove(id("mid")), "- a\n\n<!-- -->\n\n- b\n"],
    ["a paragraph after a tight list", "- a\n# H\n", (id) => paragraph("x", { after: id('"a"') }), "- a\n\nx\n\n# H\n"],
    ["a rule under a paragraph", "a\n# H\n---\n", (id) => remove(id("H")), "a\n\n---\n"],
    [
      "a fence inside a fence",
      "```\na\n```\n",
      (id) => swap(id('"a"'), "a", "```\nb\n```"),
      "````\n```\nb\n```\n````\n",
    ],
    ["a fence that was never closed", "```\na\n", () => paragraph("b"), "```\na\n```\n\nb\n"],
    [
      "a block above front matter",
      "---\na: 1\n---\nText\n",
      () => paragraph("New", "start"),
      "---\na: 1\n---\n\nNew\n\nText\n",
    ],
  ]));

describe("new text follows the file's habits", () =>
  check([
    ["its bullets", "*   a\n*   b\n", (id) => item("c", "unordered", { after: id('"a"') }), "*   a\n*   c\n*   b\n"],
    ["its bullets in a new list", "+ a\n\nText\n", () => item("b", "unordered", "end"), "+ a\n\nText\n\n+ b\n"],
    ["a loose list", "- a\n\n- b\n", () => item("c", "unordered", "end"), "- a\n\n- b\n\n- c\n"],
    [
      "counting numbers",
      "1) a\n2) b\n3) c\n",
      (id) => item("x", "ordered", { after: id('"a"') }),
      "1) a\n2) x\n3) b\n4) c\n",
    ],
    ["repeated numbers", "1. a\n1. b\n", (id) => item("x", "ordered", { after: id('"a"') }), "1. a\n1. x\n1. b\n"],
    ["a list's first number", "5. a\n6. b\n7. c\n", (id) => remove(id('"a"')), "5. b\n6. c\n"],
    ["a new first item", "5. a\n6. b\n", () => item("x", "ordered", "start"), "5. x\n6. a\n7. b\n"],
    [
      "a list that a paragraph splits",
      "1. a\n2. b\n",
      (id) => paragraph("x", { after: id('"a"') }),
      "1. a\n\nx\n\n2. b\n",
    ],
    [
      "a number that grows a digit",
      "8. a\n9. b\n   more\n",
      () => item("x", "ordered", "start"),
      "8. x\n9. a\n10. b\n    more\n",
    ],
    [
      "its tabs",
      "- a\n\t- b\n- c\n",
      (id) => add("list", { text: "d" }, "end", { parentId: id('"c"') }),
      "- a\n\t- b\n- c\n\t- d\n",
    ],
    [
      "a move to another level",
      "- a\n    - b\n      wraps\n- c\n",
      (id) => command("block.move", { id: id("wraps"), position: "end" }),
      "- a\n- c\n- b\n  wraps\n",
    ],
    [
      "its emphasis",
      "_a_ __b__ c d\n",
      (id) => [mark(id("c d"), "c", { italic: true }), mark(id("c d"), "d", { bold: true })],
      "_a_ __b__ _c_ __d__\n",
    ],
    [
      "its fences, rules and headings",
      "Top\n===\n\n~~~\na\n~~~\n\n* * *\n",
      () => [add("header", { text: "Next" }), add("code", { code: "b" }), add("divider", {})],
      "Top\n===\n\n~~~\na\n~~~\n\n* * *\n\nNext\n----\n\n~~~\nb\n~~~\n\n* * *\n",
    ],
    [
      "an aligned table",
      "| Crop | Week |\n| ---- | ---: |\n| Peas |   12 |\n",
      (id) => command("table.insertRows", { id: id("Peas"), at: 2, cells: [["豆", "7"]] }),
      "| Crop | Week |\n| ---- | ---: |\n| Peas |   12 |\n| 豆   |    7 |\n",
    ],
    [
      "a new table",
      "a\n",
      () => command("table.create", { rows: 2, cols: 2, cells: [["x", "y"]] }),
      "a\n\n| x | y |\n| --- | --- |\n| | |\n",
    ],
  ]));

describe("Markdown that an agent sends is written as sent", () =>
  check([
    [
      "at the top level",
      "- a\n",
      () => command("markdown.insert", { markdown: "Title {#t}\n=====\n\n\n__b__ &copy;\n[c]( /d )" }),
      "- a\n\nTitle {#t}\n=====\n\n\n__b__ &copy;\n[c]( /d )\n",
    ],
    [
      "with its container's prefix",
      "> - a\n",
      (id) => command("markdown.insert", { markdown: "```\nx\n\ny\n```", parentId: id('"a"') }),
      "> - a\n>\n>   ```\n>   x\n>\n>   y\n>   ```\n",
    ],
    [
      "into a list",
      "1. a\n2. b\n",
      (id) => command("markdown.insert", { markdown: "2. x", position: { after: id('"a"') } }),
      "1. a\n2. x\n3. b\n",
    ],
    [
      "in place of a section",
      "# A\n\n*a*\n\n\n# B\nb",
      (id) => command("markdown.replace", { section: id('"A"'), markdown: `# A {#${id('"A"')}}\n_a_\n\nnew\n` }),
      "# A\n_a_\n\nnew\n\n\n# B\nb",
    ],
    [
      "in place of a nested item",
      "- a\n\t- b\n\t\t- c\n- d\n",
      (id) => command("markdown.replace", { rootId: id('"b"'), markdown: "- b!\n\t- c\n" }),
      "- a\n\t- b!\n\t\t- c\n- d\n",
    ],
  ]));

const edit =
  (find: string, text: string, rest = {}) =>
  () =>
    command("markdown.edit", { find, with: text, ...rest });

describe("markdown.edit replaces exactly that stretch of the source", () =>
  check([
    ["across blocks", "a\n\n# B\n- c\n- d\n\ne\n", edit("B\n- c", "B2\n\n\n* x"), "a\n\n# B2\n\n\n* x\n- d\n\ne\n"],
    ["with no renumbering", "1. a\n2. b\n3. c\n", edit("2. b\n", ""), "1. a\n3. c\n"],
    [
      "in a definition that other blocks use",
      "[a]\n\nb\n\nc\n\nd\n\n[a]: /x\n",
      edit("/x", "/y"),
      "[a]\n\nb\n\nc\n\nd\n\n[a]: /y\n",
    ],
    ["that opens a fence over what follows", "a\n\nb\n\nc\n\nd\n\ne\n", edit("b", "```"), "a\n\n```\n\nc\n\nd\n\ne\n"],
    ["at both ends of the file", "a\n\nb\n\na\n", edit("a\n", "z\n\n", { all: true }), "z\n\n\nb\n\nz\n\n"],
    ["in one section", "# A\nx\n# B\nx\n", (id) => edit("x", "y", { section: id('"B"') })(), "# A\nx\n# B\ny\n"],
    ["with tags", "a\n\nb\n", (id) => edit(`a {#${id('"a"')}}\n\nb`, `b\n\na! {#${id('"a"')}}`)(), "b\n\na!\n"],
    [
      "after another command of the batch",
      "a\n\nb\n",
      (id) => [swap(id('"a"'), "a", "*c"), edit("*c\n\nb", "d")()],
      "d\n",
    ],
    ["that is all of it", "a\n", edit("a\n", ""), ""],
  ]));

test("a fence that an edit leaves open is written as sent, with a warning", async () => {
  const { warnings } = await markdownFile("```\na\n```\n\nb\n").run(edit("a\n```", "a")());
  expect(warnings).toMatchObject([{ code: "MARKDOWN_DEGRADED" }]);
});

const PROPERTIES =
  '---\n# About\ntitle: "Old" # shown\ntags:\n  - a # first\n  - b\nflow: [x]\ndraft: true\n---\nText\n';
const set = (values: object, unset?: string[]) => () => command("doc.setProperties", { set: values, unset });

describe("front matter keeps its comments, order and quoting", () =>
  check([
    ["a value", PROPERTIES, set({ title: "New: 1" }), PROPERTIES.replace("Old", "New: 1")],
    [
      "lists",
      PROPERTIES,
      set({ tags: ["a", "c"], flow: ["x", "y"] }),
      PROPERTIES.replace("- b", "- c").replace("[x]", "[x, y]"),
    ],
    [
      "a new key, and one less",
      PROPERTIES,
      set({ date: "no: yes" }, ["tags"]),
      PROPERTIES.replace(/tags.*b\n/s, "").replace("true\n", 'true\ndate: "no: yes"\n'),
    ],
    ["a file that had none", "Text\n", set({ title: "T" }), "---\ntitle: T\n---\n\nText\n"],
    [
      "TOML",
      "+++\ntitle = 'Old' # c\ndate = 2020-01-02\nx = 1\n[menu]\nw = 1\n+++\n",
      set({ title: "New", date: "2021-02-03", tags: ["a"] }, ["x"]),
      "+++\ntitle = 'New' # c\ndate = 2021-02-03\ntags = ['a']\n[menu]\nw = 1\n+++\n",
    ],
  ]));

describe("what we do not understand is kept, and its prose can be replaced", () => {
  const cases = (...pairs: [string, string][]) =>
    pairs.map(
      ([title, marked]): Case => [
        title,
        marked.replaceAll("ACME", "acme"),
        everywhere("acme", "zenith"),
        marked.replaceAll("ACME", "zenith"),
      ],
    );
  check(
    cases(
      ["front matter", "---\nacme: ACME rocks\nslug: acme\nimage: /img/acme.png\ntags:\n  - acme\n---\nACME\n"],
      [
        "HTML",
        '<div class="acme">\n<a href="/acme">ACME</a><!-- acme -->\n</div>\n\nACME <img alt="x" src="acme"> <kbd>ACME</kbd>\n',
      ],
      ["links", "[ACME](/acme) [ACME][acme] https://acme.test/acme\n\n[acme]: /acme\n"],
      ["Obsidian", "> [!acme]- ACME\n> ACME [[acme]] [[acme|ACME]] ![[acme.png]] #acme ^acme\n"],
      ["footnotes and citations", "ACME[^acme] [@acme]\n\n[^acme]: ACME said\n\n    ACME again\n"],
      [
        "Hugo and Jekyll",
        '{{< acme name="acme" >}}\nACME {{ site.acme }}\n{{< /acme >}}\n\n{% include acme.html %}\n{: .acme }\n',
      ],
      ["MkDocs", '!!! acme "ACME tips"\n\n    ACME is *here*.\n\n    - ACME\n'],
      ["Pandoc", "## ACME {#acme .acme}\n\n::: {.acme}\nACME $acme_1$\n:::\n\n$$\nacme\n$$\n"],
      ["Logseq", "- # ACME\n\t- ACME\n\t  acme:: ACME\n"],
    ),
  );
  check(
    cases([
      "MDX",
      "import Acme from './acme'\n\n<Acme acme={acme}>\n  ACME one\n\n    ACME *two* {acme}\n</Acme>\n\n:::acme ACME\nACME\n:::\n",
    ]),
    "doc.mdx",
  );
  check([
    [
      "a heading's anchor under new text",
      "## Old {#keep}\n",
      (id) => command("text.replace", { id: id("Old"), with: "New" }),
      "## New {#keep}\n",
    ],
    [
      "an alert's marker under new text",
      "> [!NOTE]\n> Old\n",
      (id) => command("text.replace", { id: id("Old"), with: "New" }),
      "> [!NOTE]\n> New\n",
    ],
    [
      "inline HTML in a text that is sent again",
      "Press <kbd>x</kbd> now\n",
      (id) => command("text.replace", { id: id("Press"), with: "Hit <kbd>y</kbd> now" }),
      "Hit <kbd>y</kbd> now\n",
    ],
    ["a raw block, as plain text", "<p>a_b</p>\n", (id) => swap(id("a_b"), "a_b", "*c*"), "<p>*c*</p>\n"],
  ]);
});

describe("other tools' syntax stays with what it belongs to", () => {
  const whole = (id: string, text: string) => command("text.replace", { id, with: text });
  const GRID = "+------+---+\n| Peas | 1 |\n+------+---+\n";
  check([
    ["a spaced anchor", "## Head { #h }\n", (id) => whole(id("Head"), "New"), "## New { #h }\n"],
    [
      "Logseq's and Obsidian's block ids",
      "- one\n  id:: 123\n- two ^b\n",
      (id) => [whole(id("one"), "1"), whole(id("two"), "2")],
      "- 1\n  id:: 123\n- 2 ^b\n",
    ],
    [
      "attributes, under new text and above a new block",
      "One\n{: .note }\n",
      (id) => [whole(id("One"), "Two"), paragraph("x", { after: id("One") })],
      "Two\n{: .note }\n\nx\n",
    ],
    [
      "attributes, in a move",
      "# A\n{: .a }\n\nb\n",
      (id) => command("block.move", { id: id('"A"'), position: "end" }),
      "b\n\n# A\n{: .a }\n",
    ],
    ["attributes, in a deletion", "a\n\nb\n{: .b }\n\nc\n", (id) => remove(id('"b"')), "a\n\nc\n"],
    [
      "a table's caption",
      "|a|b|\n|-|-|\n|1|2|\n: Cap {#tbl}\n",
      (id) => command("table.deleteColumns", { id: id("content"), at: 0 }),
      "|b|\n|-|\n|2|\n: Cap {#tbl}\n",
    ],
    [
      "a figure's attributes",
      "![Cap](a.png){#fig width=50%}\n",
      everywhere("Cap", "New"),
      "![New](a.png){#fig width=50%}\n",
    ],
    ["a callout's title", "> [!tip]- Title\n> Body\n", (id) => drop(id("Body"), "Title"), "> [!tip]-\n> Body\n"],
    [
      "an outline under a heading",
      "### H\n\t- one\n\t- two\n",
      (id) => item("new", "unordered", { after: id("one") }),
      "### H\n\t- one\n\t- new\n\t- two\n",
    ],
    [
      "a list inside a fence",
      ":::note\n- a\n- b\n:::\n",
      (id) => command("block.move", { id: id('"a"'), position: { after: id('"b"') } }),
      ":::note\n- b\n- a\n:::\n",
    ],
    [
      "a list beside items with another marker",
      "* a\n* b\n",
      (id) => command("markdown.insert", { markdown: "- x", position: { after: id('"a"') } }),
      "* a\n- x\n* b\n",
    ],
    [
      "snippets and block names",
      '--8<-- "note.md"\n\n::: pkg.note\n\n/// note | A note\n///\n',
      everywhere("note", "memo"),
      '--8<-- "note.md"\n\n::: pkg.note\n\n/// note | A memo\n///\n',
    ],
    ["the bars of a grid table", GRID, everywhere("Peas", "Rye"), GRID.replace("Peas", "Rye ")],
    [
      "the quotes of front matter",
      "---\na: 'Acme tool'\nb: Acme guide # c\n---\n",
      everywhere("Acme", "@Bob's"),
      "---\na: '@Bob''s tool'\nb: \"@Bob's guide\" # c\n---\n",
    ],
    [
      "text in HTML and in a footnote",
      "<p>thing</p>\n\n[^1]: A thing\n",
      everywhere("thing", "<b>*c*"),
      "<p>&lt;b&gt;*c*</p>\n\n[^1]: A \\<b>\\*c\\*\n",
    ],
    [
      "nested YAML",
      "---\np:\n  x: 1 # c\n  y: 2\n---\n",
      set({ p: { x: 1, y: 3, z: "no" } }),
      '---\np:\n  x: 1 # c\n  y: 3\n  z: "no"\n---\n',
    ],
    [
      "a TOML table and a list of many lines",
      '+++\nt = [\n  "a",\n]\n[p]\n  x = 1 # c\n  y = 2\n+++\n',
      set({ t: ["a", "b"], p: { x: 1, y: 3 } }),
      '+++\nt = [\n  "a",\n  "b",\n]\n[p]\n  x = 1 # c\n  y = 3\n+++\n',
    ],
  ]);
  const MODULE =
    'export const A = () => {\n  const name = 1\n\n  return name\n}\n\n<Box\n  a={1}\n\n  name="x">\n  Hi {user.name}, your NAME [x](./name/a)\n</Box>\n';
  check(
    [
      [
        "a closing tag",
        "<Steps>\n\n1. one\n2. two\n</Steps>\n",
        (id) => remove(id("two")),
        "<Steps>\n\n1. one\n</Steps>\n",
      ],
      [
        "code among prose",
        MODULE.replace("NAME", "name"),
        everywhere("name", "{title}"),
        MODULE.replace("NAME", "\\{title}"),
      ],
    ],
    "doc.mdx",
  );
});

describe("a find matches the text as it shows, and failing that its source", () => {
  const text = "> One **two** words\n> wrap &amp; end\n";
  check(
    ["two words wrap &", "**two** words wrap &amp;", "**two** words\n> wrap &amp;", "two words\nwrap &"]
      .map(
        (find): Case => [
          find,
          text,
          (id) => mark(id("One"), find, { strikethrough: true }),
          "> One ~~**two** words\n> wrap &amp;~~ end\n",
        ],
      )
      .slice(0, 3),
  );
  check([
    ["throughout the document", text, everywhere("**two** words", "two things"), text.replace("words", "things")],
  ]);

  test("doc.find gives the offsets in the text", async () => {
    const { results } = await markdownFile(text).run(command("doc.find", { text: "**two** w" }));
    expect(results[0]).toMatchObject({ count: 1, matches: [{ start: 4, end: 9 }] });
  });

  test("Markdown in place of Markdown is refused, since it would show as text", async () => {
    const doc = markdownFile(text);
    await expect(doc.run(swap(doc.id("One"), "**two**", "**three**"))).rejects.toMatchObject({
      hint: expect.stringContaining("markdown.edit"),
    });
  });
});

describe("a refusal leaves the file alone", () => {
  test.each<[string, (id: Id) => object]>([
    ["underlining", (id) => mark(id("Text"), "Text", { underline: true })],
    ["a colour", (id) => mark(id("Text"), "Text", { color: "red" })],
    ["columns", () => command("column_list.create", { count: 2 })],
    ["a database", () => command("database.create")],
    ["an empty paragraph", () => paragraph("")],
    ["HTML that would swallow what follows", (id) => swap(id("<p>"), "<p>", "<!--")],
  ])("%s", async (_, batch) => {
    const doc = markdownFile("<p>\n\nText\n");
    await expect(doc.run(batch(doc.id))).rejects.toMatchObject({
      code: "DATA_REJECTED",
      details: { reason: "beyond-markdown" },
    });
  });

  test("more rows than a table has, which blames count and not at", async () => {
    const doc = markdownFile("| a |\n|---|\n| b |\n");
    await expect(doc.run(command("table.deleteRows", { id: doc.id('"b"'), at: 1, count: 5 }))).rejects.toMatchObject({
      message: "count is 5, and from index 1 it can be at most 1.",
      path: "/commands/0/args/count",
    });
  });

  const conflict = "<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> main\n";
  test("a git conflict, unless a code block only shows one", async () => {
    await expect(markdownFile(`a\n\n${conflict}`).run(paragraph("x"))).rejects.toMatchObject({
      details: { reason: "git-conflict" },
    });
    await markdownFile(`\`\`\`\n${conflict}\`\`\`\n`).run(paragraph("x"));
  });

  test.each([
    ["Latin-1", Buffer.from("café\n", "latin1"), "encoding"],
    ["UTF-16", Buffer.from("# Plan\n", "utf16le"), "encoding"],
    ["nested too deeply", Buffer.from(`${"> ".repeat(65)}a\n`), "limit"],
    ["too many blocks", Buffer.from("#\n".repeat(200_001)), "limit"],
  ])("a file that is %s", (_, bytes, reason) => {
    expect(() => openFile(bytes, catalog)).toThrow(
      expect.objectContaining({ details: expect.objectContaining({ reason }) }),
    );
  });
});

describe("ids", () => {
  const ids = (text: string) => said(markdownFile(text).file).map(({ id }) => id);

  test("are the same in any line ends, and wherever the block is", () => {
    expect(ids("\uFEFFb\r\nc\r\n\r\na\r\n")).toEqual(ids("a\n\nb\nc").reverse());
  });

  test("of equal blocks do not pass to one another when the state is lost", () => {
    const [three, two] = [ids("x\n\nx\n\nx\n"), ids("x\n\nx\n")];
    expect(new Set([...three, ...two, ...ids("x\n")]).size).toBe(6);
  });

  test("follow blocks through an outside edit that rewords, moves and adds", () => {
    const { file } = markdownFile("# Plan\n\nSow the peas early.\n\nWater daily.\n\nRake.\n");
    const [plan, sow, water, rake] = file.children(null);
    const changed = Buffer.from("# Plan\n\nRake.\n\nSomething else\n\nSow the beans early.\n");
    const now = FORMATS.markdown.parse(changed).open(catalog, {}, file).children(null);
    expect(now).toEqual([plan, rake, expect.not.stringMatching(water), sow]);
  });
});

test.each([
  ["---\ntitle: 'It''s: on'\n---\n# Other\n", "It's: on"],
  ['+++\ntitle = "Toml"\n+++\n', "Toml"],
  ["```\n# not this\n```\n\nThe *real* one {#a}\n---\n", "The real one"],
  ["---\na: b\ntitle: [\n---\n\nText\n", null],
])("the title of %j is %j", (text, title) => {
  expect(FORMATS.markdown.describe(Buffer.from(text)).title).toBe(title);
});
