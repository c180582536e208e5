// A batch wrote words that another block had too. People then remove the batch's, and move or retype the other block's.
import { describe, expect, test } from "vitest";
import { beside } from "../support/beside.js";
import { command } from "../support/folder.js";

const b = "water the beans daily";
const [start, a, z] = [{ a: "they sow", b, z: "End" }, "they sow", "End"];
const pasted = [
  { a, z },
  { a, z, c: b },
];
const sow = command("text.replace", { id: "a", range: { find: "sow" }, with: "sow the beans daily" });

describe.each([
  ["a file", "editorjs", "stored", false],
  ["a room", "editorjs", "live", false],
  ["a room of Blok's", "blok2", "live", false],
  ["a room that has closed", "editorjs", "live", true],
] as const)("in %s", (_, dialect, mode, closes) => {
  const play = async (steps: Record<string, string>[], doc: Awaited<ReturnType<typeof beside>>) => {
    for (const blocks of steps) await doc.person(blocks);
    if (closes) await doc.stop();
    return Object.entries(steps.at(-1) ?? {});
  };

  test.each<[string, Record<string, string>[]]>([
    ["removed and put back", [{ a, z }, start]],
    ["typed again", [{ a, b: "water", z }, start]],
    [
      "put back and edited",
      [
        { a, z },
        { a, b: `we ${b}`, z },
      ],
    ],
    ["cut and pasted", pasted],
    [
      "pasted and edited",
      [
        { a, z },
        { a, z, c: `we ${b}` },
      ],
    ],
    ["joined to a third", [{ a, z: `End ${b}` }]],
    ["partly moved to a third", [{ a, b: "rest", z: `End ${b}` }]],
  ])("an undo leaves the other block's words, which were %s", async (_, steps) => {
    const doc = await beside(dialect, mode, start);
    await doc.run(sow);
    const theirs = await play(steps, doc);
    const { results } = await doc.undo();
    expect([results, await doc.saved()]).toEqual([
      [{ skipped: [{ blockId: "a", field: "text", text: "the beans daily" }] }],
      theirs,
    ]);
  });

  test("an undo refuses when both blocks lost just those words, and one place has them", async () => {
    const doc = await beside(dialect, mode, start);
    await doc.run(sow);
    const theirs = await play([{ a, b: "water", z: "End the beans daily" }], doc);
    expect([(await doc.undo()).error?.code, await doc.saved()]).toEqual(["CONFLICT", theirs]);
  });

  test("an undo follows its words when they moved with their own neighbours", async () => {
    const doc = await beside(dialect, mode, start);
    await doc.run(sow);
    await play([{ z: "End they sow the beans daily" }], doc);
    await doc.undo();
    expect(await doc.saved()).toEqual([["z", "End they sow"]]);
  });

  test.each(["start", "end"])(
    "an undo refuses to remove a pasted block that may be its copy at the %s or the original",
    async (position) => {
      const doc = await beside(dialect, mode, start);
      await doc.run(command("block.insert", { id: "n", type: "paragraph", data: { text: b }, position }));
      const theirs = await play(pasted, doc);
      expect([(await doc.undo()).error?.code, await doc.saved()]).toEqual(["CONFLICT", theirs]);
    },
  );

  test("a proposal is not made in the other block's words", async () => {
    const doc = await beside(dialect, mode, { ...start, a: "they sow the beans daily" });
    const id = await doc.propose(command("text.replace", { id: "a", range: { find: "beans" }, with: "peas" }));
    const theirs = await play(pasted, doc);
    expect([(await doc.accept(id)).error?.code, await doc.saved()]).toEqual(["CONFLICT", theirs]);
  });
});
