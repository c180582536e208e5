import { expect, test } from "vitest";
import { agent, editing } from "../support/agent.js";
import { command, type Loose, p } from "../support/folder.js";

const blocks = [
  { id: "t", type: "toggle", data: { text: [{ text: "More" }] }, content: ["c"] },
  p("a", "Between"),
  p("c", "Child", { parent: "t" }),
  p("z", "Last"),
];
const insert = (rest: object) => command("block.insert", { id: "n", type: "paragraph", ...rest });

test.each([
  [insert({}), "taczn"],
  [insert({ position: "start" }), "ntacz"],
  [insert({ position: { after: "t" } }), "tnacz"],
  [insert({ position: { after: "a" } }), "tacnz"],
  [insert({ position: { before: "c" } }), "tancz"],
  [insert({ position: { after: "c" } }), "tacnz"],
  [command("block.delete", { id: "z" }), "tac"],
  [command("block.move", { id: "z", position: "start" }), "ztac"],
])("blocks that are not stored depth first keep their order (%#)", async (step, order) => {
  const doc = editing({ blocks });
  const text = doc.place.text("doc");
  await doc.run(step);
  expect(doc.place.json("doc").blocks.map(({ id }: Loose) => id)).toEqual([...order]);
  expect(await editing(doc.place.text("doc")).content()).toEqual(await doc.content());
  await doc.undo();
  expect(doc.place.text("doc")).toBe(text);
});

test.each(["block.delete", "text.delete"])(
  "a twin that was given its id loses it again, also after %s of it is undone",
  async (name) => {
    const twin = { type: "paragraph", data: { text: "Same" } };
    const doc = editing({ blocks: [twin, twin, twin] });
    const text = doc.place.text("doc");
    const ids = (await doc.content()).blocks.map(({ id }) => id);
    await doc.run(command("block.delete", { id: ids[0] }));
    await doc.run(command(name, { id: ids[2], ...(name === "text.delete" && { range: "all" }) }));
    await doc.run(command("block.insert", { type: "delimiter" }));
    for (let left = 3; left > 0; left--) await doc.undo();
    expect(doc.place.text("doc")).toBe(text);
  },
);

test.each([
  ["deleting the first", (ids: string[]) => command("block.delete", { id: ids[0] })],
  ["moving the first", (ids: string[]) => command("block.move", { id: ids[0], position: "end" })],
  ["deleting the second", (ids: string[]) => command("block.delete", { id: ids[1] })],
  ["editing the second", (ids: string[]) => command("text.replace", { id: ids[1], with: "New" })],
])("of two blocks with one id, %s is undone to the byte", async (_, step) => {
  const doc = editing({ blocks: [p("a", "One"), p("a", "Two"), p("z", "Last")] });
  const text = doc.place.text("doc");
  await doc.run(step((await doc.content()).blocks.map(({ id }) => id)));
  await agent(doc.place).run("doc", [command("history.undo")]);
  expect(doc.place.text("doc")).toBe(text);
});
