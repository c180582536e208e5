import { expect, test } from "vitest";
import { agent } from "../support/agent.js";
import { command, folder } from "../support/folder.js";

test("a text command that names no cell of a table is refused in Markdown, and warns in Editor.js", async () => {
  const source = "| a | b |\n| - | - |\n";
  const table = { id: "t", type: "table", data: { content: [["a", "b"]] } };
  const docs = folder({ "a.md": source, post: { time: 1, version: "2.31.0", blocks: [table] } });
  const one = agent(docs, { markdown: true });
  const [{ id }] = (await one.content("a.md")).blocks;
  const { error } = await one.attempt("a.md", [command("text.replace", { id, with: "x" })]);
  expect([error?.code, docs.text("a.md")]).toEqual(["FIELD_NOT_RICH_TEXT", source]);
  const { warnings } = await one.run("post", [command("text.replace", { id: "t", with: "x" })]);
  expect(warnings).toMatchObject([{ code: "AMBIGUOUS_MATCH", field: "content.0.0" }]);
});
