import { expect, test } from "vitest";
import { command as c, type Loose, p } from "../support/folder.js";
import { b, DIALECTS, type Kit, run, sample } from "./commands-kit.js";

const [notes, post] = [sample("notes"), sample("post")];
const [url, bad, text] = ["https://example.com/a?b=1&c=2", "javascript:alert(1)", [run("a < b")]];

/** Each type with data that it takes, and data that it refuses at its first key. */
const BLOK: [string, object, object][] = [
  ["paragraph", { text, textColor: "red" }, { textColor: "teal" }],
  ["header", { text, level: 6, isToggleable: true }, { level: 7 }],
  ["list", { text, style: "ordered", start: 7 }, { style: "dots" }],
  ["toggle", { text }, { text: 5 }],
  ["quote", { text, size: "large" }, { size: "huge" }],
  ["callout", { emoji: "", backgroundColor: "blue" }, { emoji: 1 }],
  ["code", { code: "<b>\n", language: "html" }, { code: [] }],
  ["divider", {}, { text: "x" }],
  ["spacer", { height: 600 }, { height: 37 }],
  ["table_of_contents", { textColor: "gray" }, { depth: 2 }],
  ["column_list", {}, { count: 2 }],
  ["tabs", {}, { title: "x" }],
  ["image", { url, caption: "a < b", rotation: 90, crop: { x: 0, y: 0, w: 50, h: 50 } }, { url: bad }],
  ["video", { url, width: 50 }, { width: 5 }],
  ["audio", { url, title: "Rain" }, { coverUrl: bad }],
  ["file", { url, size: 4 }, { url: "data:text/html,x" }],
  ["embed", { service: "maps", source: url, embed: url }, { embed: bad }],
  ["bookmark", { url, title: "Seeds" }, { favicon: bad }],
  ["page-link", { pageId: "other" }, { pageId: "" }],
];
const EDITORJS: [string, object, object][] = [
  ["paragraph", { text }, { textColor: "red" }],
  ["header", { text, level: 3 }, { level: 0 }],
  ["list", { style: "ordered", items: [text] }, { items: 3 }],
  ["checklist", { items: [{ text, checked: true }] }, { items: "x" }],
  ["quote", { text, caption: text }, { alignment: "up" }],
  ["warning", { title: text, message: text }, { title: 1 }],
  ["code", { code: "<b>" }, { code: 1 }],
  ["raw", { html: "<p>Hi</p>" }, { html: "<script>x</script>" }],
  ["delimiter", {}, { text: "x" }],
  ["table", { content: [[text, []]] }, { content: "x" }],
  ["image", { file: { url }, caption: text }, { stretched: "yes" }],
  ["embed", { service: "maps", source: url, embed: url }, { source: bad }],
  ["linkTool", { link: url, meta: { title: "Seeds" } }, { link: bad }],
  ["attaches", { file: { url }, title: text }, { file: "x" }],
];

export function blockCommands({ edit, refuse }: Kit) {
  for (const [dialect, types] of Object.entries({ blok2: BLOK, blok1: BLOK, editorjs: EDITORJS })) {
    test(`${dialect}: every type is inserted with valid data, and refuses invalid data`, async () => {
      const inserts = types.map(([type, data]) => c("block.insert", { id: type, type, data }));
      const made = await edit(DIALECTS[dialect], ...inserts);
      for (const [type, data, wrong] of types) {
        expect(made.row(type)).toMatchObject({ type, data });
        const at = { code: "DATA_REJECTED", path: `/commands/0/args/data/${Object.keys(wrong)[0]}` };
        expect(
          await refuse(DIALECTS[dialect], c("block.insert", { type, data: { ...data, ...wrong } })),
          type,
        ).toMatchObject(at);
      }
    }, 30_000);
  }

  test("block.insert places blocks, nests children and fills in defaults", async () => {
    const at = (id, where) => c("block.insert", { id, type: "list", ...where });
    const { under, data, first } = await edit(
      notes,
      at("a", { parentId: "spring", position: "start", children: [{ id: "k", type: "list" }] }),
      at("b", { position: { before: "sow" } }),
      at("c", { position: { after: "sow" } }),
      at("d", { parentId: "spring" }),
    );
    expect(under("spring")).toEqual(["a", "mulch", "b", "sow", "c", "stakes", "d"]);
    expect(first).toEqual({ id: "a", childIds: ["k"] });
    expect(data("k")).toEqual({ text: [], style: "unordered", depth: 1 });
  });

  test.each([
    ["column_list", ["column", "column"]],
    ["tabs", ["tab", "tab", "tab"]],
    ["callout", ["paragraph"]],
  ])("a new %s is seeded", async (type, seeds) => {
    const { first, row } = await edit(notes, c("block.insert", { type }));
    expect(first.id).toMatch(/^[\w-]{10}$/);
    expect(first.childIds.map((id) => row(id).type)).toEqual(seeds);
  });

  test("block.update merges data and tunes, null removes, and a string keeps the marks it leaves alone", async () => {
    const block = {
      ...b("a", "paragraph", { text: [run("red", { bold: true }), run(" fox")], textColor: "red", extra: 1 }),
      tunes: { x: 1, y: 2 },
    };
    const { row } = await edit(
      { blocks: [block] },
      c("block.update", { id: "a", data: { text: "red hen", textColor: null }, tunes: { x: null, z: { on: true } } }),
    );
    expect(row("a").data).toEqual({ text: [run("red", { bold: true }), run(" hen")], extra: 1 });
    expect(row("a").tunes).toEqual({ y: 2, z: { on: true } });
  });

  test("block.delete lifts children, except from a container that takes them along", async () => {
    const { result, under } = await edit(
      notes,
      c("block.delete", { id: "spring" }),
      c("block.delete", { id: "crops" }),
    );
    expect(result.results[0]).toEqual({ removedIds: ["spring"], liftedIds: ["mulch", "sow", "stakes"] });
    expect(result.results[1].removedIds).toHaveLength(10);
    expect(under().slice(2, 8)).toEqual(["jobs", "mulch", "sow", "stakes", "calendar", "beds"]);
  });

  test("an emptied or deleted column goes, and a lone column is unwrapped", async () => {
    const out = ["shady-title", "chard", "mint"].map((id) => c("block.move", { id, position: "end" }));
    for (const batch of [out, [c("block.delete", { id: "shady" })]]) {
      expect((await edit(notes, ...batch)).under().slice(6, 11)).toEqual([
        "beds",
        "sunny-title",
        "tomatoes",
        "squash",
        "saying",
      ]);
    }
  });

  test("a list item's depth follows it when it is moved or copied", async () => {
    const { data, result } = await edit(
      notes,
      c("block.move", { id: "sow", parentId: "mulch", position: "end" }),
      c("block.duplicate", { id: "stakes", position: { after: "sow" } }, "in"),
      c("block.duplicate", { id: "sow", position: "end" }, "out"),
    );
    expect(["sow", result.refs.in, result.refs.out].map((id) => data(id).depth)).toEqual([1, 1, undefined]);
  });

  test("a cell's list follows inserts, moves, copies and deletes", async () => {
    const { data, result, row, warnings, under } = await edit(
      notes,
      c("block.insert", {
        id: "h",
        type: "header",
        demote: true,
        data: { text: "H" },
        position: { before: "crop-1-1" },
      }),
      c("block.duplicate", { id: "crop-1-1" }, "copy"),
      c("block.move", { id: "$copy", position: { before: "h" } }),
      c("block.delete", { id: "crop-1-1" }),
    );
    expect(data("crops").content[1].map((cell) => cell.blocks)).toEqual([
      ["crop-1-0"],
      [result.refs.copy, "h"],
      ["crop-1-2"],
    ]);
    expect(under("crops")).toEqual(
      data("crops")
        .content.flat()
        .flatMap((cell) => cell.blocks),
    );
    expect([row("h").type, warnings]).toEqual(["paragraph", ["DEMOTED"]]);
  });

  test("a copied table has cells of its own", async () => {
    const { first, data, row } = await edit(notes, c("block.duplicate", { id: "crops" }));
    expect(
      data(first.id)
        .content.flat()
        .flatMap((cell) => cell.blocks),
    ).toEqual(first.childIds);
    expect(row(first.childIds[3])).toMatchObject({ text: "Broad beans", cell: { row: 1, col: 0 } });
  });

  test.each([
    ["blok2", "header list toggle callout quote code paragraph"],
    ["blok1", "callout code list header toggle quote"],
    ["editorjs", "header list checklist quote code paragraph list"],
  ])("%s: the text survives conversion to %s", async (dialect, chain) => {
    const steps: object[] = [];
    for (const type of chain.split(" ")) {
      steps.push(c("block.convert", { id: "a", type }));
      const { blocks } = await edit(DIALECTS[dialect], ...steps, c("block.insert", { type: "code" }));
      expect(blocks[0]).toMatchObject({ id: "a", type });
      expect(blocks.flatMap((row) => row.text || [])).toEqual(["one two"]);
    }
  });

  test("a conversion keeps marks, and a toggle header adopts its section and gives it back", async () => {
    expect((await edit(notes, c("block.convert", { id: "timer", type: "quote" }))).data("timer").text).toEqual(
      notes.blocks.find(({ id }) => id === "timer").data.text,
    );
    const fold = (isToggleable) => c("block.convert", { id: "beds", type: "header", data: { isToggleable } });
    expect((await edit(notes, fold(true))).under("beds")).toEqual(["plots", "saying"]);
    expect((await edit(notes, fold(true), fold(false))).under().slice(6, 9)).toEqual(["beds", "plots", "saying"]);
  });

  test("an Editor.js list left in a Blok document converts without losing its items", async () => {
    const { data } = await edit(
      { blocks: [p("a", "x"), b("l", "list", { style: "ordered", items: ["one", "two"] })] },
      c("block.convert", { id: "l", type: "list" }),
    );
    expect(data("l")).toEqual({ style: "ordered", text: [run("one\ntwo")] });
  });

  test("Editor.js: Blok's shapes are inserted as its own, and blocks move and copy", async () => {
    const { row, under, result } = await edit(
      post,
      c("block.insert", { id: "l", type: "list", data: { text: "x" } }),
      c("block.insert", { id: "d", type: "divider" }),
      c("block.move", { id: "next", position: "start" }),
      c("block.duplicate", { id: "next" }, "copy"),
    );
    expect(row("l").data).toMatchObject({ style: "unordered", items: [{ content: [run("x")], items: [] }] });
    expect(row("d").type).toBe("delimiter");
    expect(under().slice(0, 3)).toEqual(["next", result.refs.copy, "title"]);
  });

  test("Editor.js: a list keeps its nesting and ticks when its style changes, and a new one follows its shape", async () => {
    const { data } = await edit(
      post,
      c("block.insert", { id: "l", type: "list", data: { items: ["x"] } }),
      c("block.convert", { id: "steps", type: "checklist" }),
      c("block.convert", { id: "kit", type: "list", data: { style: "checklist" } }),
    );
    expect(data("steps").style).toBe("checklist");
    expect(data("steps").items.map((item) => item.items.length)).toEqual([0, 2, 0]);
    expect(data("kit").items.map((item) => item.meta.checked)).toEqual([true, false]);
    expect(data("l").items).toEqual([{ content: [run("x")], meta: {}, items: [] }]);
  });

  test("a copy of a block without an id has the id that the result gave", async () => {
    const twin: Loose = { blocks: [{ type: "paragraph", data: { text: "x" } }] };
    const { blocks } = await edit(twin, c("block.insert", { type: "delimiter" }));
    const { first, under } = await edit(twin, c("block.duplicate", { id: blocks[0].id, position: "start" }));
    expect(under()).toEqual([first.id, blocks[0].id]);
  });

  test("an unknown type is opaque, but moves and has its strings found and edited", async () => {
    const data = { ask: { label: "Tea or cake?" }, votes: [1, 2] };
    const { row, result, under } = await edit(
      { blocks: [p("a", "x"), b("u", "poll", data)] },
      c("doc.find", { text: "cake" }),
      c("text.replace", { id: "u", field: "ask.label", range: { find: "cake" }, with: "pie" }),
      c("block.move", { id: "u", position: "start" }),
    );
    expect(result.results[0].matches).toMatchObject([{ id: "u", field: "ask.label" }]);
    expect(row("u")).toMatchObject({ opaque: true, data: { ...data, ask: { label: "Tea or pie?" } } });
    expect(under()).toEqual(["u", "a"]);
  });
}
