import { expect, test } from "vitest";
import { plainText } from "../../src/document/rich/text.js";
import { blocksOfHtml, joinedText } from "../../src/markdown/input/html.js";

function pasted(html: string) {
  const losses: string[] = [];
  const nodes = blocksOfHtml(html, (message) => losses.push(message));
  return { nodes, text: plainText(joinedText(nodes)), losses };
}

test.each([
  ["<b>", "x".repeat(5000)],
  ["<div>", Array(5000).fill("x").join("\n")],
])("thousands of %s tags that are never closed lose no text", (tag, text) => {
  const losses = ["Formatting that is nested too deeply was left out."];
  expect(pasted(`${tag}x`.repeat(5000))).toMatchObject({ text, losses });
});

test("what follows elements that nest too deeply keeps its place and its marks", () => {
  const { nodes } = pasted(`<h1><i>${"<span>".repeat(300)}a${"</span>".repeat(300)}b</i>c</h1><p>d</p>`);
  expect(nodes).toEqual([
    { type: "header", data: { level: 1, text: [{ text: "ab", marks: { italic: true } }, { text: "c" }] } },
    { type: "paragraph", data: { text: [{ text: "d" }] } },
  ]);
});
