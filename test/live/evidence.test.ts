// What an undo knows of words that a room has deleted since its batch, and that were then written again.
import { describe, expect, test } from "vitest";
import { beside } from "../support/beside.js";
import { command } from "../support/folder.js";

const add = command("block.insert", { id: "n", type: "paragraph", data: { text: "we often dig" } });
const replace = (find: string, text: string) => command("text.replace", { id: "a", range: { find }, with: text });

describe.each([
  ["open", false],
  ["closed", true],
])("when the room is %s", (_, closes) => {
  test.each([
    ["replaced", replace("often sow", "rest")],
    ["deleted with its block", command("block.delete", { id: "a" })],
  ])("a word that a later batch %s and its undo brought back has not moved there", async (_, later) => {
    const doc = await beside("editorjs", "live", { a: "they often sow", z: "End" });
    const { batchId } = await doc.run(add);
    await doc.run(later);
    await doc.saved();
    await doc.undo();
    await doc.type({ a: "they often sow", z: "End" });
    if (closes) await doc.stop();
    const { error, results } = await doc.undo(batchId);
    expect([error?.code, results]).toEqual([
      undefined,
      [{ skipped: [{ blockId: "n", field: "text", text: "we often dig" }] }],
    ]);
    expect(await doc.saved()).toEqual(Object.entries({ a: "they often sow", z: "End" }));
  });

  test.each([
    ["the file removes", "rewrite", {}],
    ["a person removes", "type", {}],
    ["a person rewrites", "type", { b: "rest" }],
  ] as const)("a block that %s and then puts back keeps its words", async (_, how, meanwhile) => {
    const start = { a: "they sow", b: "water the beans daily" };
    const doc = await beside("editorjs", "live", start);
    await doc.run(replace("sow", "sow the beans"));
    for (const blocks of [{ a: "they sow the beans", ...meanwhile }, start]) {
      await doc.saved();
      await doc[how](blocks);
    }
    await doc.saved();
    if (closes) await doc.stop();
    const { results } = await doc.undo();
    expect([results, await doc.saved()]).toEqual([
      [{ skipped: [{ blockId: "a", field: "text", text: "the beans" }] }],
      Object.entries(start),
    ]);
  });

  test("words that left a block before the batch and returned after it are followed", async () => {
    const doc = await beside("editorjs", "live", { a: "they sow", b: "water the beans daily" });
    await doc.type({ a: "they sow", b: "water" });
    await doc.run(replace("sow", "sow the beans daily"));
    await doc.type({ a: "they all sow", b: "water the beans daily" });
    await doc.saved();
    await doc.type({ a: "they all sow", b: "we water the beans daily" });
    await doc.saved();
    if (closes) await doc.stop();
    await doc.undo();
    expect(await doc.saved()).toEqual(Object.entries({ a: "they all sow", b: "we water" }));
  });

  test("words that were joined to a block are followed, though a later batch found them there", async () => {
    const doc = await beside("editorjs", "live", { a: "they sow" });
    const { batchId } = await doc.run(add);
    await doc.type({ a: "they sow we often dig" });
    await doc.run(replace("they", "you"));
    if (closes) await doc.stop();
    await doc.undo(batchId);
    expect(await doc.saved()).toEqual([["a", "you sow"]]);
  });
});

describe("a block whose words are deleted and typed again within one write-back", () => {
  const start = { a: "they sow", b: "water the beans daily" };
  const sown = "they sow the beans daily";

  test("keeps them, if the batch that has the same words was saved intact", async () => {
    const doc = await beside("editorjs", "live", start);
    await doc.run(replace("they sow", sown));
    await doc.type({ a: sown, b: "water" });
    await doc.type({ ...start, a: sown });
    await doc.saved();
    await doc.type(start);
    const { results } = await doc.undo();
    expect([results, await doc.saved()]).toEqual([
      [{ skipped: [{ blockId: "a", field: "text", text: "the beans daily" }] }],
      Object.entries(start),
    ]);
  });

  test("may have them from the batch, if that lost them before it was saved", async () => {
    const doc = await beside("editorjs", "live", start);
    await doc.type({ ...start, b: "water" });
    await doc.run(replace("they sow", sown));
    await doc.type({ ...start, a: "they all sow" });
    await doc.saved();
    await doc.undo();
    expect(await doc.saved()).toEqual(Object.entries({ a: "they all sow", b: "water" }));
  });
});

test.each([
  [
    "replaced, a word like it in that block is no respelling",
    "red",
    "dull",
    [{ blockId: "a", field: "text", text: "full" }],
  ],
  ["respelt, that block does not hide it", "now so very much fuller", "long", "CONFLICT"],
])("when a block is joined after a last word that was %s", async (_, typed, last, expected) => {
  const b = `we find the day ${last}`;
  const doc = await beside("editorjs", "stored", { a: "the cup is empty", b });
  await doc.run(replace("empty", "full"));
  const a = `the cup is ${typed} ${b}`;
  await doc.person({ a });
  const { error, results } = await doc.undo();
  expect([error?.code ?? results[0].skipped, await doc.saved()]).toEqual([expected, [["a", a]]]);
});

test("an item that was moved and keeps no word is another one, which an undo names once it is removed", async () => {
  const list = (...items: string[]) => ({ l: { type: "list", data: { style: "unordered", items } } });
  const doc = await beside("editorjs", "stored", list("dig", "sow", "weed"));
  await doc.run(command("block.update", { id: "l", data: { items: ["dig", "water", "sow"] } }));
  await doc.person(list("dig", "sow", "weed"));
  const { unchanged, results } = await doc.undo();
  expect([unchanged, results]).toEqual([true, [{ skipped: [{ blockId: "l", field: "items.1", text: "water" }] }]]);
});
