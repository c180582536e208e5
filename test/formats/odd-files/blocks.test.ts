import { expect, test } from "vitest";
import { command } from "../../support/command.js";
import { opened } from "./kit.js";

// Blok's and Editor.js's files.

test("a table command refuses a row that is not a list", async () => {
  const doc = opened("editorjs", { blocks: [{ id: "t", type: "table", data: { content: [["a", "b"], ""] } }] });
  await expect(doc.run(command("table.deleteColumns", { id: "t", at: 0 }))).rejects.toThrow(
    'Table "t" has a row that is not a list of cells.',
  );
});

test("a table command that changes no cell leaves the children in their order", async () => {
  const table = { id: "t", type: "table", data: { content: [[{ blocks: ["a"] }, { blocks: ["b"] }]] } };
  const cells = ["a", "b"].map((id) => ({ id, type: "paragraph", data: { text: id }, parent: "t" }));
  const json = JSON.stringify({ blocks: [{ ...table, content: ["b", "a"] }, ...cells] });
  const doc = opened("blok1", json);
  const range = { fromRow: 0, fromCol: 0, toRow: 0, toCol: 0 };
  await doc.run(command("table.fillCells", { id: "t", range, direction: "right" }));
  expect(doc.text()).toBe(json);
});

test("an undo brings back a row that had a value of no property", async () => {
  const schema = [{ id: "name", name: "Name", type: "title", position: "a0" }];
  const json = JSON.stringify({
    blocks: [
      { id: "d", type: "database", data: { schema, views: [] }, content: ["r"] },
      { id: "r", type: "database-row", data: { properties: { gone: "Peas" }, position: "a0" }, parent: "d" },
    ],
  });
  const doc = opened("blok2", json);
  doc.undo((await doc.run(command("block.delete", { id: "r" }))).changes);
  expect(JSON.parse(doc.text())).toEqual(JSON.parse(json));
});

test("an id that a move wrote into a twin goes again once it is needless", async () => {
  const twin = { type: "paragraph", data: { text: "Same" } };
  const doc = opened("editorjs", { blocks: [twin, twin] });
  const id = doc.id("Same");
  await doc.run(command("block.move", { id, position: "end" }));
  expect(JSON.parse(doc.text()).blocks).toEqual([{ id: `${id}-2`, ...twin }, twin]);
  await doc.run(command("block.move", { id, position: "start" }));
  expect(JSON.parse(doc.text()).blocks).toEqual([twin, twin]);
});
