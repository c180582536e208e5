import { expect, test } from "vitest";
import { agent } from "../support/agent.js";
import { command, folder, p } from "../support/folder.js";
import { block } from "../support/nodes.js";

const embed = command("embed.create", { url: "https://vimeo.com/1234567" });
const table = (args: object) => command("table.create", { rows: 1, cols: 1, ...args });
const unsafe = [{ text: "Peas", marks: { link: { href: "javascript:void(0)" } } }];

async function refusal(id: string, step: object) {
  const place = folder({
    "doc.md": "Peas\n",
    note: [block("a", "paragraph", "Peas")],
    blok: { blocks: [p("a", "Peas")] },
  });
  return (await agent(place, { markdown: true }).attempt(id, [step])).error;
}

test("a type's name gets the article that it needs", async () => {
  expect((await refusal("doc.md", embed)).message).toBe("A Markdown file cannot hold an embed block.");
});

test.each([
  ["the command, for a block that the dialect lacks", "doc.md", embed, "/commands/0"],
  ["the command, for a block that the editor lacks", "note", embed, "/commands/0"],
  ["a cell's text", "blok", table({ cells: [[unsafe]] }), "/commands/0/args/cells/0/0"],
])("a refusal's path names no argument that the command lacks, but %s", async (_, id, step, path) => {
  expect((await refusal(id, step)).path).toBe(path);
});
