import { p } from "./folder.js";

const block = (id: string, type: string, data: object = {}, parent?: string) => ({
  id,
  type,
  data,
  ...(parent && { parent }),
});
const cell = (row: number, col: number, blocks: string[], more: object = {}) => ({
  blocks,
  id: `c${col}`,
  rowId: `r${row}`,
  ...more,
});
const property = (id: string, name: string, type: string, at: number, more: object = {}) => ({
  id,
  name,
  type,
  position: `a${at}`,
  ...more,
});
const view = (id: string, name: string, type: string, at: number, more: object = {}) =>
  property(id, name, type, at, { sorts: [], filters: [], visibleProperties: ["status", "due"], ...more });
const row = (id: string, at: number, title: string, values: object, more: object = {}) =>
  block(id, "database-row", { properties: { name: title, ...values }, position: `a${at}`, title, ...more }, "tasks");
const options = (prefix = "") => ({
  config: {
    options: [
      { id: `${prefix}todo`, label: "To do", position: "a0" },
      { id: `${prefix}done`, label: "Done", position: "a1" },
    ],
  },
});

/** A Blok document with a block of each kind that has actions. The commands' examples name its ids. */
export const everything = {
  title: "Everything",
  blocks: [
    p("intro", "Sow peas early"),
    block("beds", "table", {
      withHeadings: false,
      withHeadingColumn: false,
      colWidths: [100, 200],
      content: [
        [cell(0, 0, ["b00"]), cell(0, 1, ["b01"])],
        [cell(1, 0, ["b10"]), cell(1, 1, ["b11"])],
        [cell(2, 0, ["b20"], { colspan: 2 }), cell(2, 1, [], { mergedInto: [2, 0] })],
      ],
    }),
    ...Object.entries({ b00: "Crop", b01: "Bed", b10: "Peas", b11: "South", b20: "Fallow" }).map(([id, text]) =>
      p(id, text, { parent: "beds" }),
    ),
    block("pair", "table", { content: [[cell(0, 0, ["sun"]), cell(0, 1, ["rain"])]] }),
    ...["sun", "rain"].map((id) => p(id, id, { parent: "pair" })),
    block("sides", "column_list"),
    ...["left", "right"].flatMap((id) => [block(id, "column", {}, "sides"), p(`${id}-text`, id, { parent: id })]),
    block("seasons", "tabs"),
    ...["spring", "summer"].map((id) => block(id, "tab", { title: id }, "seasons")),
    block("photo", "image", {
      url: "/bed.png",
      naturalWidth: 800,
      markup: [{ id: "note", type: "text", color: "#000000", size: 0.02, x: 0.25, y: 0.5, text: "Snails" }],
    }),
    block("clip", "video", { url: "/bed.mp4" }),
    block("song", "audio", { url: "/birds.mp3" }),
    block("plan", "file", { url: "/plan.pdf", size: 10 }),
    block("player", "embed", {
      service: "vimeo",
      source: "https://vimeo.com/1",
      embed: "https://player.vimeo.com/video/1",
    }),
    block("diary", "page", { pageId: "diary" }),
    block("tasks", "database", {
      title: "Tasks",
      schema: [
        property("name", "Name", "title", 0),
        property("status", "Status", "select", 1, options()),
        property("due", "Due", "date", 2),
        property("hours", "Hours", "number", 3),
        property("twice", "Twice", "formula", 4, { formula: { expression: "{{property:hours}} * 2" } }),
      ],
      views: [
        view("grid", "Grid", "table", 0),
        view("board", "Board", "board", 1, {
          groupBy: "status",
          filters: [{ id: "f", propertyId: "status", operator: "equals", value: "todo" }],
        }),
      ],
      activeViewId: "grid",
    }),
    row("weed", 0, "Weed", { status: "todo", due: "2026-04-02", hours: 10 }),
    block("remark", "database-comment", { text: "Use the hoe.", createdAt: 1, authorId: "agent:local:test" }, "weed"),
    row("water", 1, "Water", { status: "done", hours: 9 }),
    row("weekly", 2, "Weekly", { hours: 1 }, { template: true }),
    p("steps", "Walk the beds", { parent: "weekly" }),
    block("done", "database", {
      schema: [
        property("title", "Title", "title", 0),
        property("stage", "Status", "select", 1, options("x-")),
        property("time", "Hours", "number", 2),
      ],
      views: [view("all", "All", "list", 0, { visibleProperties: [] })],
      activeViewId: "all",
    }),
  ],
};
