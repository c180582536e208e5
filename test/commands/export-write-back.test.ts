import { expect, test } from "vitest";
import { agent } from "../support/agent.js";
import { cli } from "../support/cli.js";
import { command, folder, p } from "../support/folder.js";

test.each([
  ["Blok", { blocks: [p("a", "Sow")] }],
  ["Editor.js", { time: 1, blocks: [{ type: "warning", data: { title: "Frost", message: "Cover the peas" } }] }],
])("an export with alerts is written back to %s with only its edit", async (_, doc) => {
  const docs = folder({ doc });
  const one = agent(docs);
  await one.run("doc", [command("markdown.insert", { markdown: "> [!WARNING]\n> Wind tonight\n\nWater\n" })]);
  const exported = async () => (await cli(["export", "doc"], docs.env)).stdout;
  const before = await exported();
  expect(before).toContain("[!WARNING]");
  expect((await one.run("doc", [command("markdown.replace", { markdown: before })])).unchanged).toBe(true);
  const edited = before.replace("tonight", "today");
  const { changed } = await one.run("doc", [command("markdown.replace", { markdown: edited })]);
  expect([changed, await exported()]).toEqual([{ updated: [expect.any(String)] }, edited]);
});
