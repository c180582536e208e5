import fc from "fast-check";
import { expect, test } from "vitest";
import { tableNode } from "../../src/dialects/convert/table.js";
import { RULES } from "../../src/dialects/index.js";
import { Catalog } from "../../src/document/catalog.js";
import { newId } from "../../src/document/model.js";
import { defaultLink } from "../../src/document/rich/accept.js";
import { tidy } from "../../src/document/rich/text.js";
import { usesNotation } from "../../src/markdown/notation.js";
import { parseMarkdown } from "../../src/markdown/parse.js";
import { renderMarkdown } from "../../src/markdown/render.js";
import { renderInline } from "../../src/markdown/render-inline.js";
import { awkwardText } from "../support/rich.js";
import { readerOf } from "../support/servers/nodes.js";

const options = { notation: true };
const parse = (markdown) => parseMarkdown(markdown, (_code, message) => expect.fail(message), options);
const marked = (marks, text = "a") => [{ text, marks }];

test.each([
  ["<u>a</u>", marked({ underline: true })],
  ['<span color="red" background="yellow">a</span>', marked({ color: "red", background: "yellow" })],
  ['<note text="Why">a</note>', marked({ annotation: { text: "Why" } })],
  ["[a](/b)", marked({ link: defaultLink("/b") })],
  ['<a href="/b" rel="me">a</a>', marked({ link: { href: "/b", rel: "me" } })],
  ["<b>a </b>", marked({ bold: true }, "a ")],
  ['<tag:kbd class="key">a</tag:kbd>', marked({ "tag:kbd": { class: "key" } })],
  [`<span marks='{"x":1}'>a</span>`, marked({ x: 1 })],
  ["$x^2$", [{ embed: { equation: { expression: "x^2" } } }]],
  ['<page id="plan"/>', [{ embed: { page: { id: "plan" } } }]],
  ["<span>![a](b.png)</span>", [{ embed: { html: '<img src="b.png" alt="a">' } }]],
  ["\\::: a {\\#b} \\<u>", [{ text: "::: a {#b} <u>" }]],
])("%s is written and read", (markdown, text) => {
  expect(renderInline(text, options)).toBe(markdown);
  expect(parse(markdown)).toEqual([{ type: "paragraph", data: { text } }]);
});

test.each(["<u>a", "a</u>", "<div>a</div>", '<span class="b">a</span>', "<page/>"])("%s stays text", (text) => {
  expect(parse(text)).toEqual([{ type: "paragraph", data: { text: [{ text }] } }]);
});

test("usesNotation sees tags, but not in code or after a backslash", () => {
  expect(["a <u>b</u>", '`a` <page id="b"/> `c`', "\\\\<br>"].map(usesNotation)).toEqual([true, true, true]);
  expect(["**a** <div>", "`<u>`", "```\n<u>\n```", "\\<u>"].filter(usesNotation)).toEqual([]);
});

const text = awkwardText("\r");
const yes = fc.constant(true);
const mark = fc.oneof(
  ...["bold", "italic", "strikethrough", "code", "underline", "sup", "highlight"].map((name) =>
    fc.tuple(fc.constant(name), yes),
  ),
  fc.tuple(fc.constantFrom("color", "background", "other"), text),
  fc.tuple(fc.constant("link"), fc.oneof(text.map(defaultLink), fc.record({ href: text, rel: text }))),
  fc.tuple(fc.constantFrom("annotation", "tag:kbd"), fc.record({ text }, { noNullPrototype: true })),
);
const marks = fc
  .array(mark, { maxLength: 3 })
  .map((entries) => JSON.parse(JSON.stringify(Object.fromEntries(entries))));
const embed = fc.oneof(
  text.map((expression) => ({ equation: { expression } })),
  text.map((id) => ({ page: { id } })),
  text.map((html) => ({ html })),
  fc.constant({ html: '<img src="b.png" alt="a">' }),
);
const segment = fc.oneof({ weight: 3, arbitrary: fc.record({ text, marks }) }, fc.record({ embed, marks }));
const rich = fc.array(segment, { minLength: 1, maxLength: 5 }).map(tidy);

test("any rich text reads back exactly, in every kind of place", () => {
  const property = fc.property(rich, (given) => {
    const nodes = [
      { type: "paragraph", data: { text: given } },
      { type: "header", data: { text: given, level: 2 } },
      { type: "list", data: { text: given, style: "unordered" } },
      { type: "quote", data: { text: given } },
      tableNode([[given]], { withHeadings: true }, newId),
    ];
    const markdown = renderMarkdown(readerOf(nodes, "blok2"), new Catalog(RULES.blok2), null, options);
    const texts = parse(markdown).map((node) => (node.children?.[0] ?? node).data.text);
    expect(texts, markdown).toEqual(nodes.map(() => given));
    expect(markdown).not.toMatch(/\{#|^:::/m);
  });
  fc.assert(property, { seed: 6, numRuns: 500 });
});
