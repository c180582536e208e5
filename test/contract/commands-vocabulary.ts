import { expect, test } from "vitest";
import { everything } from "../support/everything.js";
import { command as c, type Loose, p } from "../support/folder.js";
import { b, type Kit, run } from "./commands-kit.js";

/** A table's cells as text, with `<` for one that is merged into another. */
const grid = ({ data, row }: Loose, id = "beds") =>
  data(id).content.map((cells: Loose[]) =>
    cells.map((cell) => (cell.mergedInto ? "<" : cell.blocks.map((block: string) => row(block).text).join("+"))),
  );

const locked = structuredClone(everything) as Loose;
locked.blocks.find(({ id }: Loose) => id === "tasks").data.schema[0].databaseLocked = true;
locked.blocks.find(({ id }: Loose) => id === "tasks").parent = "fold";
locked.blocks.push(b("fold", "toggle", { text: [] }));

export function vocabulary({ open, edit, refuse, ask }: Kit) {
  const table = (name: string, args: object) => c(`table.${name}`, { id: "beds", ...args });
  const db = (name: string, args: object = {}) => c(`database.${name}`, { id: "tasks", ...args });
  const all = { fromRow: 0, fromCol: 0, toRow: 1, toCol: 1 };

  test.each([
    [
      [table("insertColumns", { at: 1, cells: [["Sown"], ["March"]] })],
      [
        ["Crop", "Sown", "Bed"],
        ["Peas", "March", "South"],
        ["Fallow", "<", "<"],
      ],
    ],
    [[table("deleteColumns", { at: 0 })], [["Bed"], ["South"], ["Fallow"]]],
    [
      [table("moveRow", { from: 2, to: 0 })],
      [
        ["Fallow", "<"],
        ["Crop", "Bed"],
        ["Peas", "South"],
      ],
    ],
    [
      [table("duplicateRows", { at: 2 })],
      [
        ["Crop", "Bed"],
        ["Peas", "South"],
        ["Fallow", "<"],
        ["Fallow", "<"],
      ],
    ],
    [
      [table("mergeCells", { range: all }), table("deleteRows", { at: 0 })],
      [
        ["Crop+Bed+Peas+South", "<"],
        ["Fallow", "<"],
      ],
    ],
    [
      [table("fillCells", { range: all, direction: "right" }), table("splitCell", { row: 2, col: 1 })],
      [
        ["Crop", "Crop"],
        ["Peas", "Peas"],
        ["Fallow", ""],
      ],
    ],
  ])("table actions keep merged cells consistent: %j", async (commands, expected) => {
    const after = await edit(everything, ...commands);
    expect(grid(after)).toEqual(expected);
    expect(after.under("beds")).toEqual(
      after
        .data("beds")
        .content.flat()
        .flatMap((cell: Loose) => cell.blocks),
    );
    expect(after.data("beds").colWidths).toHaveLength(expected[0]?.length ?? 0);
  });

  test("table actions refuse to cut through a merge, pass the end or leave no column", async () => {
    expect((await refuse(everything, table("moveColumn", { from: 0, to: 1 }))).details.reason).toBe("merged");
    expect(
      (await refuse(everything, table("mergeCells", { range: { fromRow: 1, fromCol: 0, toRow: 2, toCol: 0 } }))).details
        .reason,
    ).toBe("merged");
    expect((await refuse(everything, table("deleteRows", { at: 3 }))).path).toBe("/commands/0/args/at");
    expect((await refuse(everything, table("deleteColumns", { at: 0, count: 2 }))).details.reason).toBe("last");
  });

  test("a row that lacks a middle column is read, and mended, by column id", async () => {
    const cell = (id: string, rowId: string) => ({ blocks: [id + rowId], id, rowId });
    const content = [
      [cell("a", "1"), cell("b", "1"), cell("c", "1")],
      [cell("a", "2"), cell("c", "2")],
    ];
    const ragged = {
      blocks: [
        b("beds", "table", { content }),
        ...["a1", "b1", "c1", "a2", "c2"].map((id) => p(id, id, { parent: "beds" })),
      ],
    };
    expect((await ask(ragged, "doc.read", { ids: ["c2"] })).blocks[0].cell).toEqual({ row: 1, col: 2 });
    expect(grid(await edit(ragged, table("deleteColumns", { at: 0 })))).toEqual([
      ["b1", "c1"],
      ["", "c2"],
    ]);
  });

  test("row and column actions work on an Editor.js table, and merging is refused there", async () => {
    const post = {
      blocks: [
        b("beds", "table", {
          content: [
            ["<b>a</b>", "b"],
            ["c", "d"],
          ],
        }),
      ],
    };
    const { row, data } = await edit(
      post,
      table("insertRows", { at: 2, cells: [["e", "<f>"]] }),
      table("moveColumn", { from: 0, to: 1 }),
    );
    expect([row("beds").text, data("beds").content[0][1]]).toEqual([
      "b | a\nd | c\n<f> | e",
      [run("a", { bold: true })],
    ]);
    expect((await refuse(post, table("mergeCells", { range: all }))).hint).toContain("coscribe convert");
  });

  test("list actions keep each Editor.js shape", async () => {
    const nested = b("n", "list", {
      style: "checklist",
      meta: {},
      items: [{ content: "a", meta: { checked: false }, items: [] }],
    });
    const post = { blocks: [b("f", "list", { style: "ordered", items: ["a", "b"] }), nested] };
    const { data } = await edit(
      post,
      c("list.insertItems", { id: "f", at: 1, items: ["x"] }),
      c("list.moveItem", { id: "f", from: 0, to: 2 }),
      c("list.insertItems", { id: "n", at: [0, 0], items: ["inner"] }),
      c("list.setChecked", { id: "n", at: [0, 0], checked: true }),
    );
    expect(data("f").items).toEqual([[run("x")], [run("b")], [run("a")]]);
    expect(data("n").items[0].items).toEqual([{ content: [run("inner")], meta: { checked: true }, items: [] }]);
    expect((await refuse(post, c("list.insertItems", { id: "f", at: [0, 0], items: ["x"] }))).details.reason).toBe(
      "flat",
    );
  });

  test("media actions derive a player, drop what described the old file, and turn markup with the picture", async () => {
    const { data } = await edit(
      everything,
      c("embed.setUrl", { id: "player", url: "https://www.youtube.com/watch?t=1&v=abcdefghijk" }),
      c("image.setSource", { id: "photo", url: "/new.png" }),
      c("image.rotate", { id: "photo", turns: 1 }),
    );
    expect(data("player").embed).toBe("https://www.youtube.com/embed/abcdefghijk?start=1");
    expect(data("photo")).toEqual({
      url: "/new.png",
      rotation: 90,
      markup: [expect.objectContaining({ x: 0.5, y: 0.25 })],
    });
    expect((await refuse(everything, c("video.setSource", { id: "clip", url: "javascript:x" }))).path).toBe(
      "/commands/0/args/url",
    );
    expect((await refuse(everything, c("image.uploadFile", { data: "AA==", fileName: "a.png" }))).details.reason).toBe(
      "host",
    );
  });

  test("doc.replace keeps marks, and counts what it leaves alone", async () => {
    const page = {
      title: "Peas",
      blocks: [p("a", [run("peas", { bold: true }), run(" or peaseblossom")]), b("k", "code", { code: "peas" })],
    };
    const { first, data } = await edit(page, c("doc.replace", { find: "peas", with: "kale", wholeWord: true }));
    expect([first, data("a").text, data("k").code]).toEqual([
      { count: 2, inCode: 1, skipped: 1, skips: [{ field: "title", reason: "title", count: 1 }] },
      [run("kale", { bold: true }), run(" or peaseblossom")],
      "kale",
    ]);
  });

  test.each([
    [{}, ["weed", "water"]],
    [{ sort: { property: "hours" } }, ["water", "weed"]],
    [{ sort: [{ propertyId: "Due", direction: "desc" }] }, ["weed", "water"]],
    [{ viewId: "Board" }, ["weed"]],
    [{ filter: { propertyId: "Status", operator: "does_not_equal", value: "to do" } }, ["water"]],
    [{ filter: [{ propertyId: "Due", operator: "is_between", value: "2026-04-01/2026-04-02" }] }, ["weed"]],
    [
      {
        filter: {
          conjunction: "or",
          filterRules: [
            { propertyId: "Hours", operator: "greater_than", value: 9.5 },
            { propertyId: "Name", operator: "ends_with", value: "TER" },
          ],
        },
      },
      ["weed", "water"],
    ],
    [{ filter: { propertyId: "Due", operator: "is_empty" } }, ["water"]],
    [{ cursor: "c:water" }, ["water"]],
  ])("database.query %j", async (args, ids) => {
    expect((await ask(everything, "database.query", { id: "tasks", ...args })).rows.map(({ id }: Loose) => id)).toEqual(
      ids,
    );
  });

  test("a query gives labels and names what it does not compute", async () => {
    expect(await ask(everything, "database.query", { id: "tasks", limit: 1 })).toEqual({
      total: 2,
      rows: [{ id: "weed", values: { Name: "Weed", Status: "To do", Due: "2026-04-02", Hours: 10 } }],
      options: { Status: ["To do", "Done"] },
      next: "c:water",
      notComputed: ["Twice"],
    });
    expect((await refuse(everything, db("query", { sort: { propertyId: "Twice" } }))).details.reason).toBe(
      "not-computed",
    );
  });

  test.each([
    [{ Status: "Dome" }, 'Did you mean "Done"'],
    [{ Hours: "3" }, "expected number"],
    [{ Due: "2026-02-30" }, "YYYY-MM-DD"],
    [{ Twice: 4 }, "computed"],
    [{ Stats: "Done" }, 'Did you mean "Status"'],
  ])("the value %j is refused with its cause", async (values, cause) => {
    expect((await refuse(everything, db("setRowValues", { rowId: "weed", values }))).message).toContain(cause);
  });

  test("a new database takes rows by label in the same batch, and a template fills what is left", async () => {
    const { result } = await edit(
      everything,
      c("database.create", {}, "new"),
      c("database.addRow", { id: "$new", values: { Title: "Last" }, group: "Done" }, "last"),
      c("database.addRow", { id: "$new", values: { title: "First" }, before: "$last" }),
      c("database.query", { id: "$new" }),
      db("addRow", { values: { Name: "Mow" }, template: "weekly" }),
      db("query", { filter: { propertyId: "Hours", operator: "equals", value: 1 } }),
    );
    expect(result.results[3].rows.map(({ values }: Loose) => values)).toEqual([
      { Title: "First" },
      { Title: "Last", Status: "Done" },
    ]);
    expect(result.results[5].rows).toMatchObject([{ values: { Name: "Mow" } }]);
  });

  test("deleting or retyping a property leaves nothing dangling, and a formula is kept", async () => {
    const { data, warnings } = await edit(
      everything,
      db("deleteProperty", { propertyId: "Status" }),
      db("changePropertyType", { propertyId: "Hours", type: "select" }),
    );
    expect(JSON.stringify([data("tasks"), data("weed")])).not.toMatch(/status|todo/);
    expect([
      warnings,
      data("tasks").schema[2].config.options.map(({ label }: Loose) => label),
      data("tasks").schema[3].formula,
    ]).toEqual([["CORRECTED"], ["10", "9", "1"], { expression: "{{property:hours}} * 2" }]);
  });

  test("an option that a row has taken up since cannot be undone away", async () => {
    const session = await open(everything);
    const { batchId } = await session.run(db("addOption", { propertyId: "Status", label: "Stuck" }));
    await session.run(db("setRowValues", { rowId: "weed", values: { Status: "Stuck" } }));
    expect((await session.attempt(c("history.undo", { batchId }))).error).toMatchObject({
      code: "CONFLICT",
      details: { blockIds: ["tasks"] },
    });
  });

  test("a lock freezes schema and views but not rows, and nothing gets around it", async () => {
    await edit(
      locked,
      db("setRowValues", { rowId: "weed", values: { Hours: 1 } }),
      db("deleteRow", { rowId: "water" }),
    );
    for (const command of [
      db("addView", { type: "list" }),
      c("block.delete", { id: "tasks" }),
      c("block.delete", { id: "fold" }),
    ]) {
      expect((await refuse(locked, command)).details.reason).toBe("locked");
    }
    expect((await refuse(locked, db("setLock", { locked: false }))).code).toBe("APPROVAL_REQUIRED");
    expect((await refuse(locked, db("setLock", { locked: false, confirm: true }))).code).toBe("INVALID_ARGS");
    expect((await refuse(locked, c("block.update", { id: "tasks", data: { schema: [] } }))).code).toBe(
      "FIELD_NOT_WRITABLE",
    );
    expect((await refuse(locked, c("block.convert", { id: "tasks", type: "paragraph" }))).code).toBe(
      "CONVERSION_UNSUPPORTED",
    );
    expect(
      (await refuse(locked, db("updateProperty", { propertyId: "Name", settings: { databaseLocked: false } }))).details
        .reason,
    ).toBe("locked");
    const session = await open(everything);
    await session.run(db("setLock", { locked: true }));
    expect((await session.attempt(c("history.undo"))).error.details.reason).toBe("locked");
  });

  test("comments show as threads, are the author's own to change, and are no undo step", async () => {
    const theirs = b("theirs", "database-comment", { text: "Mine.", createdAt: 2, authorId: "ada" }, "water");
    const session = await open({ blocks: [...everything.blocks, theirs] });
    await session.run(db("replyToComment", { threadId: "theirs", text: "Noted." }));
    const [row] = (await session.run(c("doc.read", { ids: ["water"] }))).results[0].blocks;
    expect(row).toMatchObject({
      commentCount: 1,
      comments: { threads: [{ text: "Mine.", replies: [{ text: "Noted.", own: true }] }] },
    });
    expect((await session.attempt(db("editComment", { commentId: "theirs", text: "x" }))).error.details.reason).toBe(
      "other-person",
    );
    expect((await session.attempt(c("history.undo"))).error.code).toBe("NOTHING_TO_UNDO");
    expect(
      (await session.attempt(db("resolveComment", { threadId: "theirs" }), c("block.delete", { id: "intro" }))).error
        .code,
    ).toBe("INVALID_ARGS");
  });
}
