import { describe, expect, test } from "vitest";
import { agent, editing } from "../support/agent.js";
import { command, p } from "../support/folder.js";

const toggle = (id, content) => ({ id, type: "toggle", data: { text: [{ text: id }] }, content });
const garden = () =>
  editing({
    blocks: [
      p("a", "Sow peas early"),
      toggle("t", ["c"]),
      p("c", "Child", { parent: "t" }),
      toggle("u", []),
      p("z", "End"),
    ],
  });
const person = (doc, change) =>
  doc.place.edit("doc", ({ blocks }) => change((id) => blocks.find((block) => block.id === id), blocks));
const drop = (blocks, id) => blocks.splice(blocks.map((block) => block.id).indexOf(id), 1)[0];
const order = async (doc) => (await doc.content()).blocks.map(({ id }) => id).join(" ");
const add = command("block.insert", { id: "n", type: "toggle", data: { text: "New" }, position: { after: "a" } });
const replace = (find, text) => command("text.replace", { id: "a", range: { find }, with: text });

describe("CONFLICT names the blocks and changes nothing", () => {
  test.each([
    ["a block we added was changed", add, (at) => at("n").data.text.push({ text: "!" }), "n"],
    ["a block we added was given children", add, (_, blocks) => blocks.push(p("k", "Kid", { parent: "n" })), "n"],
    ["a block we added was moved", add, (_, blocks) => blocks.push(drop(blocks, "n")), "n"],
    [
      "a block we moved was moved again",
      command("block.move", { id: "z", position: "start" }),
      (at) => Object.assign(at("z"), { parent: "t" }),
      "z",
    ],
    ["a block we removed exists again", command("block.delete", { id: "z" }), (_, all) => all.push(p("z", "Z")), "z"],
    ["a block we removed has lost its parent", command("block.delete", { id: "c" }), (_, all) => drop(all, "t"), "c"],
    [
      "moving back would make a cycle",
      command("block.move", { id: "c", parentId: null, position: "end" }),
      (at) => Object.assign(at("t"), { parent: "c" }),
      "c",
    ],
    [
      "the word we wrote was respelt",
      replace("peas", "beans"),
      (at) => Object.assign(at("a"), p("a", "Sow beanstalks early")),
      "a",
    ],
  ])("%s", async (_, step, change, id) => {
    const doc = garden();
    await doc.run(step, command("doc.setTitle", { title: "Beds" }));
    person(doc, change);
    const text = doc.place.text("doc");
    const { error } = await doc.attempt(command("history.undo"));
    expect(error).toMatchObject({ code: "CONFLICT", details: { blockIds: [id] } });
    expect(doc.place.text("doc")).toBe(text);
  });
});

describe("a person's work survives", () => {
  const insert = command("text.insert", { id: "a", at: { after: "peas" }, text: " and broad beans" });
  test.each([
    ["before our words", insert, "Now: Sow peas and broad beans early", "Now: Sow peas early"],
    ["after our words", insert, "Sow peas and broad beans early, twice", "Sow peas early, twice"],
    ["inside our words", insert, "Sow peas and 🌱broad beans early", "Sow peas 🌱 early"],
    ["having deleted some of ours", insert, "Sow peas and beans early", "Sow peas early"],
    ["beside our replacement", replace("peas", "beans"), "Sow the beans very early", "Sow the peas very early"],
    ["beside our deletion", replace(" peas", ""), "Sow early today", "Sow peas early today"],
    ["having undone it by hand", replace(" peas", ""), "Sow peas early", "Sow peas early"],
    ["having put our replacement back", replace("peas", "beans"), "Sow peas early!", "Sow peas early!"],
  ])("typing %s", async (_, step, typed, expected) => {
    const doc = garden();
    await doc.run(step);
    person(doc, (at) => Object.assign(at("a"), p("a", typed)));
    await doc.undo();
    expect(doc.stored("a").data.text).toEqual([{ text: expected }]);
  });

  test("a mark is taken back only where it still holds our value", async () => {
    const doc = garden();
    await doc.run(command("text.format", { id: "a", range: { find: "Sow peas" }, set: { bold: true, color: "red" } }));
    const marked = [
      { text: "Sow ", marks: { bold: true, color: "blue" } },
      { text: "peas", marks: { bold: true, color: "red", italic: true } },
      { text: " early", marks: { bold: true } },
    ];
    person(doc, (at) => Object.assign(at("a"), p("a", marked)));
    await doc.undo();
    expect(doc.stored("a").data.text).toEqual([
      { text: "Sow ", marks: { color: "blue" } },
      { text: "peas", marks: { italic: true } },
      { text: " early", marks: { bold: true } },
    ]);
  });

  test("a field or title that they set again keeps their value", async () => {
    const doc = garden();
    await doc.run(command("block.update", { id: "a", tunes: { x: 1, y: 1 } }), command("doc.setTitle", { title: "A" }));
    doc.place.edit(
      "doc",
      (file) => Object.assign(file, { title: "B" }) && Object.assign(file.blocks[0].tunes, { x: 2 }),
    );
    await doc.undo();
    expect([doc.stored("a").tunes, doc.place.json("doc").title]).toEqual([{ x: 2 }, "B"]);
  });

  test("a removed block returns beside the neighbour that is left", async () => {
    const doc = garden();
    await doc.run(command("block.delete", { id: "u" }));
    person(doc, (_, blocks) => blocks.splice(1, 2, p("m", "Mine"), p("k", "Too")));
    await doc.undo();
    expect(await order(doc)).toBe("a m k u z");
  });

  test("a key that they put beside data stays", async () => {
    const doc = garden();
    await doc.run(replace("peas", "beans"));
    person(doc, (at) => Object.assign(at("a"), { indent: 2 }));
    await doc.undo();
    expect(doc.stored("a")).toEqual(p("a", "Sow peas early", { indent: 2 }));
  });

  test("a list item that they put back does not return twice", async () => {
    const doc = editing({ blocks: [{ id: "l", type: "list", data: { style: "ordered", items: ["Dig", "Rake"] } }] });
    await doc.run(command("block.update", { id: "l", data: { items: ["Dig"] } }));
    person(doc, (at) => at("l").data.items.push("Rake", "Sow"));
    await doc.undo();
    expect(doc.stored("l").data.items).toEqual(["Dig", "Rake", "Sow"]);
  });

  test("their list item stays when ours is taken back", async () => {
    const doc = editing({ blocks: [{ id: "l", type: "list", data: { style: "ordered", items: ["Dig", "Rake"] } }] });
    await doc.run(command("text.replace", { id: "l", field: "items.1", with: "Hoe" }));
    person(doc, (at) => at("l").data.items.unshift("Plan"));
    await doc.undo();
    expect(doc.stored("l").data.items).toEqual(["Plan", "Dig", "Rake"]);
  });
});

describe("history", () => {
  const code = async (doc, name, args = {}) => (await doc.attempt(command(name, args))).error?.code;

  test("a batchId takes back that batch alone, once", async () => {
    const doc = garden();
    const { batchId } = await doc.run(replace("Sow", "Plant"));
    await doc.run(replace("early", "late"));
    await doc.run(command("history.undo", { batchId }));
    expect(doc.stored("a").data.text).toEqual([{ text: "Sow peas late" }]);
    expect(await code(doc, "history.undo", { batchId })).toBe("NOTHING_TO_UNDO");
    await doc.undo();
    expect(doc.stored("a").data.text).toEqual([{ text: "Sow peas early" }]);
    expect(await code(doc, "history.undo")).toBe("NOTHING_TO_UNDO");
  });

  test("redo needs an undo, and a new batch ends it", async () => {
    const doc = garden();
    await doc.run(add);
    expect(await code(doc, "history.redo")).toBe("NOTHING_TO_REDO");
    await doc.undo();
    await doc.redo();
    expect(await order(doc)).toBe("a n t c u z");
    await doc.undo();
    await doc.run(replace("peas", "beans"));
    expect(await code(doc, "history.redo")).toBe("NOTHING_TO_REDO");
  });

  test("redo keeps what a person typed after the undo", async () => {
    const doc = garden();
    await doc.run(replace("peas", "beans"));
    await doc.undo();
    person(doc, (at) => at("a").data.text.push({ text: " today" }));
    await doc.redo();
    expect(doc.stored("a").data.text).toEqual([{ text: "Sow beans early today" }]);
  });

  test("a new engine undoes and redoes what the last one did", async () => {
    const doc = garden();
    const before = doc.place.text("doc");
    await doc.run(replace("peas", "beans"), command("block.delete", { id: "t" }), add);
    const after = await doc.content();
    await doc.agent.close();
    await agent(doc.place).run("doc", [command("history.undo")]);
    expect(doc.place.text("doc")).toBe(before);
    const third = agent(doc.place);
    await third.run("doc", [command("history.redo")]);
    expect(await third.content("doc")).toEqual(after);
  });
});
