import { expect, test } from "vitest";
import { agent, editing } from "../support/agent.js";
import { command, folder } from "../support/folder.js";

/** The file after one command on its first block. */
async function edited(markdown: string, name: string, args = {}): Promise<string> {
  const place = folder({ "doc.md": markdown });
  const one = agent(place, { markdown: true });
  const [{ id }] = (await one.content("doc.md")).blocks;
  await one.run("doc.md", [command(name, { id, ...args })]);
  return place.text("doc.md");
}

test("the copy of a Markdown heading or section has no anchor, and keeps its other attributes", async () => {
  expect(await edited("# Peas {#peas .wide}\n", "block.duplicate")).toBe("# Peas {#peas .wide}\n\n# Peas {.wide}\n");
  const section = "# Peas {#peas}\n\n## Sowing {#sow}\n\nEarly\n";
  expect(await edited(section, "section.duplicate")).toBe(`${section}\n# Peas\n\n## Sowing\n\nEarly\n`);
});

test("the copy of a Blok heading has no anchor, and the result says so", async () => {
  const data = { text: [{ text: "Peas" }], level: 2 };
  const doc = editing({ blocks: [{ id: "h", type: "header", data: { ...data, anchor: "peas" } }] });
  const { results, warnings } = await doc.run(command("block.duplicate", { id: "h" }));
  expect([doc.stored("h").data, doc.stored(results[0].id).data]).toEqual([{ ...data, anchor: "peas" }, data]);
  expect(warnings).toMatchObject([{ code: "CORRECTED", blockId: results[0].id }]);
});

test("an alert's title stays before its text in a paragraph", async () => {
  const converted = await edited("> [!NOTE] Frost\n> Cover the beds\n", "block.convert", { type: "paragraph" });
  expect(converted).toBe("Frost\\\nCover the beds\n");
});
