import { describe, expect, test } from "vitest";
import { editing } from "../support/agent.js";
import { command, type Loose } from "../support/folder.js";
import { blockTable, bullets, doc, fullEditor, table } from "../support/nodes.js";

const FILES = {
  tiptap: (rows: string[][]) => doc("Guests", table(...rows.map((row) => row.map((words) => words || EMPTY)))),
  blocknote: (rows: string[][]) => [blockTable("guests", rows)],
};
const EMPTY = {
  type: "tableCell",
  attrs: { colspan: 1, rowspan: 1, colwidth: null },
  content: [{ type: "paragraph" }],
};

const split = (rows: string[]) => rows.map((row) => row.split("|"));

describe.each(["tiptap", "blocknote"] as const)("a %s table whose cells state no ids", (dialect) => {
  /** Each row is given as its cells' texts, with bars between them. */
  function guests(...rows: string[]) {
    const one = editing(FILES[dialect](split(rows)), fullEditor(dialect));
    const read = async () => {
      const { blocks } = await one.content();
      const tables = blocks.filter(({ type }) => type === "table");
      const ids = (found: Loose): string[][] =>
        found.data.content.map((row: Loose[]) => row.map(({ blocks }) => blocks[0]));
      const textOf = (id: string) => blocks.find((row) => row.id === id).text ?? "";
      const rows = tables.flatMap(ids).map((row) => row.map(textOf).join("|"));
      return { id: tables[0]?.id, ids: tables.flatMap(ids), rows };
    };
    const rewrite = (...next: string[]) => {
      one.place.write("doc", FILES[dialect](split(next)));
      return read();
    };
    return { ...one, read, rewrite };
  }

  test("keeps each empty cell with its row and column when another program moves them", async () => {
    const one = guests("Ann|", "Bob|", "Cy|late");
    const { ids } = await one.read();
    const moved = await one.rewrite("late|Cy", "|Ann", "|Bob");
    expect(moved.ids).toEqual([ids[2], ids[0], ids[1]].map((row) => row.toReversed()));
  });

  test.each([
    ["a row with other words in every cell", ["Ann|yes", "Cy|maybe"]],
    ["a row that shares only a common value", ["Ann|no", "Cy|no"]],
  ])("gives new ids to %s", async (_, rows) => {
    const one = guests(rows[0], "Bob|no");
    const { ids } = await one.read();
    const [first, second] = (await one.rewrite(...rows)).ids;
    expect([first, second.filter((id) => ids.flat().includes(id))]).toEqual([ids[0], []]);
  });

  test("does not take a full column for the nearly empty one in whose place it stands", async () => {
    const one = guests("Ann|", "Bob|late");
    const { ids } = await one.read();
    const now = await one.rewrite("Ann|soup", "Bob|fish");
    expect(now.ids.map((row, at) => row.map((id) => ids[at].includes(id)))).toEqual([
      [true, false],
      [true, false],
    ]);
  });

  test("gives a row its ids again when it comes back, also to its empty cell", async () => {
    const one = guests("Ann|", "Bob|", "Cy|late");
    const { ids } = await one.read();
    await one.rewrite("Ann|", "Cy|late");
    expect((await one.rewrite("Ann|early", "Cy|late", "Bob|")).ids).toEqual([ids[0], ids[2], ids[1]]);
  });

  test("gives a row that an agent deleted its ids again when it comes back with another value", async () => {
    const one = guests("Name|Comes|Eats", "Ann|no|soup", "Bob|no|");
    const { id, ids } = await one.read();
    await one.run(command("block.update", { id: ids[2][1], data: { text: "yes" } }));
    await one.run(command("table.deleteRows", { id, at: 2 }));
    expect((await one.rewrite("Name|Comes|Eats", "Ann|no|soup", "Bob|no|")).ids).toEqual(ids);
  });

  test("gives a row its ids again when it comes back and the columns have been moved", async () => {
    const one = guests("Name|Comes", "Ann|no", "Bob|no");
    const { ids } = await one.read();
    await one.rewrite("Name|Comes", "Ann|no");
    expect((await one.rewrite("Comes|Name", "no|Ann", "no|Bob")).ids).toEqual(ids.map((row) => row.toReversed()));
  });

  test("does not give a new row the id of a deleted one's equal cell", async () => {
    const one = guests("Ann|no", "Bob|no");
    const { ids } = await one.read();
    await one.rewrite("Ann|no");
    expect((await one.rewrite("Ann|no", "Cy|no")).ids[1].filter((id) => ids[1].includes(id))).toEqual([]);
  });

  test("is not given a column again by a redo when another program has put it back", async () => {
    const one = guests("Ann|yes", "Bob|no");
    await one.run(command("table.insertColumns", { id: (await one.read()).id, at: 1, cells: [["soup"], [""]] }));
    await one.undo();
    await one.rewrite("Ann|soup|yes", "Bob||no", "Cy|fish|late");
    await one.redo();
    expect((await one.read()).rows).toEqual(["Ann|soup|yes", "Bob||no", "Cy|fish|late"]);
  });

  test("is not given a row again by an undo when it is back, though its first cell repeats another column", async () => {
    const rows = ["red wine|rice soup", "Ann|red", "Bob|wine"];
    const one = guests(...rows);
    const { id, ids } = await one.read();
    await one.run(command("table.deleteRows", { id, at: 0 }));
    await one.rewrite(...rows);
    await one.undo();
    expect(await one.read()).toEqual({ id, ids, rows });
  });

  test("is not added again by an undo when another program has put it back", async () => {
    const one = guests("Ann|yes", "Bob|");
    const { id, ids } = await one.read();
    await one.run(command("block.update", { id: ids[0][0], data: { text: "Anna" } }));
    await one.run(command("block.delete", { id }));
    await one.rewrite("Anna|yes", "Bob|");
    await one.undo();
    expect((await one.read()).rows).toEqual(["Anna|yes", "Bob|"]);
  });

  test.each([
    ["edited", ["Ann|yes", "Bob|no way"]],
    ["deleted", ["Ann|yes"]],
    ["given a column", ["Ann|yes|soup", "Bob|no|fish"]],
  ])("leaves a row that a batch only made anew as it is, once it has been %s", async (_, rows) => {
    const one = guests("Ann|yes", "Bob|no");
    const { id } = await one.read();
    await one.run(
      command("table.insertRows", { id, at: 2, cells: [["Bob", "no"]] }),
      command("table.deleteRows", { id, at: 1 }),
    );
    await one.rewrite(...rows);
    const { error } = await one.attempt(command("history.undo"));
    expect([error, (await one.read()).rows]).toEqual([undefined, rows]);
  });

  test.each([
    ["takes an edit back in the row that was deleted and has come back", "Bob|no|fish", "Bob||fish"],
    ["leaves a similar row alone that stands in a deleted one's place", "Cy|no|fish", "Cy|no|fish"],
  ])("%s", async (_, back, undone) => {
    const one = guests("Ann|yes|soup", "Bob||fish");
    const { id, ids } = await one.read();
    const { batchId } = await one.run(command("block.update", { id: ids[1][1], data: { text: "no" } }));
    await one.run(command("table.deleteRows", { id, at: 1 }));
    await one.rewrite("Ann|yes|soup", back);
    await one.attempt(command("history.undo", { batchId }));
    expect((await one.read()).rows).toEqual(["Ann|yes|soup", undone]);
  });
});

test("a block of emoji alone keeps its id when another program moves it", async () => {
  const one = editing(doc("Sow", "Dig", "Wait", "Water", "Weed"));
  const ids = (await one.content()).blocks.map(({ id }) => id);
  await one.run(command("block.update", { id: ids[2], data: { text: "🌱" } }));
  one.place.write("doc", doc("🌱", "Sow", "Dig", "Water", "Weed"));
  expect((await one.content()).blocks.map(({ id }) => id)).toEqual([2, 0, 1, 3, 4].map((at) => ids[at]));
});

describe("that a Tiptap list touches the one before", () => {
  test("is not named as skipped when its first item has gone", async () => {
    const one = editing(doc(bullets("Sow"), "Then", bullets("Dig", "Water")));
    await one.run(command("block.delete", { id: (await one.content()).blocks[1].id }));
    one.place.write("doc", doc(bullets("Sow"), bullets("Water")));
    const { results, warnings = [] } = await one.undo();
    expect([results[0].skipped, warnings]).toEqual([undefined, []]);
  });

  test("does not stop the undo of its first item", async () => {
    const one = editing(doc(bullets("Sow"), "Then"));
    await one.run(command("block.insert", { type: "list", data: { style: "unordered", text: "Dig" } }));
    one.place.write("doc", doc(bullets("Sow"), bullets("Dig")));
    await one.undo();
    expect(one.place.json("doc")).toEqual(doc(bullets("Sow")));
  });
});
