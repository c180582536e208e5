import { RULES } from "../../src/dialects/index.js";
import { Catalog, textOf } from "../../src/document/catalog.js";
import type { Dialect } from "../../src/document/model.js";
import { plainText, splitsPair } from "../../src/document/rich/text.js";
import { command } from "./command.js";
import type { Loose } from "./folder.js";

/** Gives numbers in [0, 1). */
export type Random = () => number;

export function seeded(seed: number): Random {
  let state = seed >>> 0;
  return () => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return (Math.imul(state ^ (state >>> 15), 2246822519) >>> 0) / 2 ** 32;
  };
}

export const pick = <T>(random: Random, items: readonly T[]): T => items[Math.floor(random() * items.length)] as T;

/** A document as a generator sees it: the rows of a full read. */
export interface Scene {
  random: Random;
  rows: Loose[];
  dialect: Dialect;
}

/** Makes one command for the scene, or none where it has nothing to work on. */
export type Generator = (scene: Scene) => object | undefined;

const WORDS = [
  "peas",
  "beans",
  "sow",
  "the",
  "a",
  "🌱",
  "👨‍👩‍👧",
  "🇳🇴",
  "豆",
  "é",
  "<b>",
  "&amp;",
  "a\u00a0b",
  "it’s",
  "\n",
];
const MARKS = [{ bold: true }, { italic: true }, { code: true }, { link: { href: "https://example.com/?a=1&b=2" } }];

export const words = (random: Random) =>
  Array.from({ length: 1 + Math.floor(random() * 3) }, () => pick(random, WORDS)).join(" ");

const richText = (random: Random) =>
  random() < 0.6 ? words(random) : [{ text: words(random), marks: pick(random, MARKS) }, { text: words(random) }];

/** A rich field, and a range in it that splits no character. */
function span({ random, rows, dialect }: Scene) {
  const catalog = new Catalog(RULES[dialect]);
  const fields = rows.flatMap((row) => catalog.fields(row).map((field) => ({ row, field })));
  const found = pick(
    random,
    fields.filter(({ field }) => field.kind === "rich"),
  );
  if (!found) return undefined;
  const text = plainText(textOf(found.row, found.field));
  const offset = () => {
    const at = Math.floor(random() * (text.length + 1));
    return splitsPair(text, at) ? at - 1 : at;
  };
  const [start, end] = [offset(), offset()].sort((a, b) => a - b);
  return { address: { id: found.row.id, field: found.field.name }, range: { start, end } };
}

const onText =
  (name: string, args: (random: Random, range: Loose) => object): Generator =>
  (scene) => {
    const found = span(scene);
    return found && command(name, { ...found.address, ...args(scene.random, found.range) });
  };

const onBlock =
  (name: string, args: (scene: Scene, row: Loose) => object, fits = (_row: Loose) => true): Generator =>
  (scene) => {
    const row = pick(scene.random, scene.rows.filter(fits));
    return row && command(name, { id: row.id, ...args(scene, row) });
  };

/** A place beside or inside some block other than `moving` and what it holds. */
function placement({ random, rows, dialect }: Scene, moving?: string) {
  const family = new Set([moving]);
  for (const row of rows) if (moving && family.has(row.parentId ?? null)) family.add(row.id);
  const row = pick(
    random,
    rows.filter(({ id }) => !family.has(id)),
  );
  if (!row || random() < 0.2) return { position: pick(random, ["start", "end"]) };
  if (dialect !== "editorjs" && row.type === "toggle" && random() < 0.7) return { parentId: row.id, position: "end" };
  return { position: { [pick(random, ["before", "after"])]: row.id } };
}

const isProse = (row: Loose) => ["paragraph", "header"].includes(row.type) && !row.cell;
const hasItems = (row: Loose) => Array.isArray(row.data.items) && row.data.items.length > 0;
const hasCells = (row: Loose) => row.type === "table" && Array.isArray(row.data.content?.[0]?.[0]);

/** A list with one item removed, repeated or moved. */
function shuffled(random: Random, list: Loose[]) {
  const [from, to] = [0, 0].map(() => Math.floor(random() * list.length)) as [number, number];
  const rest = list.toSpliced(from, 1);
  return pick(random, [rest, list.toSpliced(to, 0, list[from]), rest.toSpliced(to, 0, list[from])]);
}

const MARKDOWN = ["- one\n  - two\n- three", "| a | b |\n|---|---|\n| 1 | 2 |", "## Sow\n\nSame\n\nSame"];

const upTo = (random: Random, count: number) => Math.floor(random() * count);
const ofType = (type: string) => (row: Loose) => row.type === type;

function onTable(name: string, args: (at: (axis: 0 | 1) => number, random: Random) => object): Generator {
  return onBlock(
    `table.${name}`,
    ({ random }, { data }) =>
      args((axis) => upTo(random, axis === 0 ? data.content.length : (data.content[0]?.length ?? 0)), random),
    (row) => row.type === "table" && Array.isArray(row.data.content),
  );
}

const cellRange = (at: (axis: 0 | 1) => number) => ({
  range: { fromRow: at(0), fromCol: at(1), toRow: at(0), toCol: at(1) },
});

/** An action on a database, given one each of its rows, properties, options and views. */
function onDatabase(name: string, args: (some: Loose, random: Random) => object): Generator {
  const make = ({ random, rows }: Scene, { id, data }: Loose) => {
    const property = pick<Loose>(random, data.schema);
    const choice =
      pick<Loose>(
        random,
        data.schema.filter((one: Loose) => one.config?.options?.length),
      ) ?? property;
    const row = () =>
      pick(
        random,
        rows.filter((one) => one.parentId === id),
      )?.id ?? "none";
    const option = { propertyId: choice.id, optionId: pick<Loose>(random, choice.config?.options ?? [])?.id ?? "none" };
    const other = pick(random, rows.filter(ofType("database"))).id;
    return args(
      {
        row,
        option,
        other,
        propertyId: property.id,
        viewId: pick<Loose>(random, data.views).id,
        label: `n${upTo(random, 1000)}`,
      },
      random,
    );
  };
  return onBlock(`database.${name}`, make, ofType("database"));
}

const item = ({ random }: Scene, row: Loose) => upTo(random, row.data.items.length);
const link = (random: Random) => `https://vimeo.com/${upTo(random, 100)}`;

/** The actions of tables, layouts, lists, media and databases. */
export const actionGenerators: Generator[] = [
  (scene) => command("table.create", { rows: 2, cols: 3, cells: [[words(scene.random)]], ...placement(scene) }),
  ...(["Row", "Column"] as const).flatMap((line) => {
    const axis = line === "Row" ? 0 : 1;
    const runs = ["insert", "delete", "duplicate"].map((verb) =>
      onTable(`${verb}${line}s`, (at) => ({ at: at(axis) })),
    );
    return [...runs, onTable(`move${line}`, (at) => ({ from: at(axis), to: at(axis) }))];
  }),
  onTable("clearCells", cellRange),
  onTable("mergeCells", cellRange),
  onTable("styleCells", (at) => ({ ...cellRange(at), color: "red" })),
  onTable("fillCells", (at, random) => ({ ...cellRange(at), direction: pick(random, ["right", "down"]) })),
  onTable("splitCell", (at) => ({ row: at(0), col: at(1) })),
  (scene) => command("column_list.create", { count: 2, ...placement(scene) }),
  onBlock(
    "column_list.addColumn",
    ({ random, rows }) => ({ at: 0, from: [pick(random, rows).id] }),
    ofType("column_list"),
  ),
  onBlock("column_list.removeColumn", ({ random }) => ({ index: upTo(random, 2) }), ofType("column_list")),
  onBlock("column_list.setWidths", ({ random }) => ({ ratios: [1, 1 + upTo(random, 3)] }), ofType("column_list")),
  (scene) => command("tabs.create", placement(scene)),
  onBlock("tabs.addTab", () => ({ at: 0 }), ofType("tabs")),
  onBlock(
    "tabs.deleteTab",
    ({ rows }, { id }) => ({ tabId: rows.find((row) => row.parentId === id)?.id ?? "none" }),
    ofType("tabs"),
  ),
  onBlock("list.insertItems", (scene, row) => ({ at: item(scene, row), items: [words(scene.random)] }), hasItems),
  onBlock("list.deleteItems", (scene, row) => ({ at: item(scene, row) }), hasItems),
  onBlock("list.moveItem", (scene, row) => ({ from: item(scene, row), to: item(scene, row) }), hasItems),
  onBlock("list.setChecked", (scene, row) => ({ at: item(scene, row), checked: true }), hasItems),
  ...["image", "video", "audio", "file"].map((kind) =>
    onBlock(`${kind}.setSource`, ({ random }) => ({ url: link(random) }), ofType(kind)),
  ),
  onBlock("audio.setCover", ({ random }) => ({ url: link(random) }), ofType("audio")),
  onBlock("embed.setUrl", ({ random }) => ({ url: link(random) }), ofType("embed")),
  (scene) =>
    command(pick(scene.random, ["embed.create", "bookmark.create"]), { url: link(scene.random), ...placement(scene) }),
  ...Object.entries({
    crop: { rect: { x: 10, y: 20, w: 30, h: 40 } },
    rotate: { turns: 1 },
    flip: {},
    straighten: { degrees: 2 },
    addMarkup: { items: [{ type: "pen", points: [0.1, 0.2, 0.5] }] },
    updateMarkup: { markupId: "note", patch: { size: 0.5 } },
    removeMarkup: { all: true },
  }).map(([name, args]) => onBlock(`image.${name}`, () => args, ofType("image"))),
  (scene) => command("database.create", placement(scene)),
  onDatabase("addRow", ({ option }) => ({ values: { [option.propertyId]: option.optionId } })),
  onDatabase("setRowValues", ({ row, option }) => ({ rowId: row(), values: { [option.propertyId]: option.optionId } })),
  onDatabase("moveRow", ({ row }) => ({ rowId: row(), before: row() })),
  onDatabase("moveRowTo", ({ row, other }) => ({ rowId: row(), databaseId: other })),
  ...["duplicateRow", "deleteRow"].map((name) => onDatabase(name, ({ row }) => ({ rowId: row() }))),
  onDatabase("addTemplate", ({ label }) => ({ name: label })),
  onDatabase("applyTemplate", ({ row }) => ({ templateId: "weekly", rowId: row() })),
  onDatabase("setDefaultTemplate", ({ row }) => ({ templateId: row() })),
  onDatabase("setTemplateRepeat", ({ row, label }) => ({ templateId: row(), repeat: { label } })),
  onDatabase("addProperty", ({ label }) => ({ name: label, type: "select", options: [{ label }] })),
  onDatabase("updateProperty", ({ propertyId, label }) => ({ propertyId, name: label })),
  onDatabase("changePropertyType", ({ propertyId }, random) => ({
    propertyId,
    type: pick(random, ["text", "select", "multiSelect", "number"]),
  })),
  ...["duplicateProperty", "deleteProperty"].map((name) => onDatabase(name, ({ propertyId }) => ({ propertyId }))),
  onDatabase("addOption", ({ option, label }) => ({ propertyId: option.propertyId, label })),
  onDatabase("renameOption", ({ option, label }) => ({ ...option, label })),
  onDatabase("recolorOption", ({ option }) => ({ ...option, color: "red" })),
  onDatabase("moveOption", ({ option }) => option),
  onDatabase("deleteOption", ({ option }, random) => ({ ...option, rows: pick(random, ["keep", "delete"]) })),
  onDatabase("addView", () => ({ type: "board" })),
  onDatabase("renameView", ({ viewId, label }) => ({ viewId, name: label })),
  onDatabase("updateView", ({ viewId, propertyId }) => ({ viewId, changes: { sorts: [{ propertyId }] } })),
  onDatabase("setLayout", ({ viewId }) => ({ viewId, type: "gallery" })),
  ...["moveView", "duplicateView", "deleteView"].map((name) => onDatabase(name, ({ viewId }) => ({ viewId }))),
  ({ random }) => command("doc.replace", { find: pick(random, ["peas", "the"]), with: words(random) }),
];

/** The commands of every document. */
export const generators: Generator[] = [
  onText("text.insert", (random, { start }) => ({ at: start, text: richText(random) })),
  onText("text.delete", (_, range) => ({ range })),
  onText("text.replace", (random, range) => ({ range, with: richText(random) })),
  onText("text.format", (random, range) => ({ range, set: pick(random, MARKS) })),
  onText("text.format", (_, range) => ({ range, unset: "*" })),
  (scene) => {
    const type = pick(scene.random, ["paragraph", "header", scene.dialect === "editorjs" ? "quote" : "toggle"]);
    return command("block.insert", { type, data: { text: richText(scene.random) }, ...placement(scene) });
  },
  onBlock("block.update", ({ random }) => ({ data: { text: richText(random) } }), isProse),
  onBlock("block.update", ({ random }) => ({ tunes: { anchor: pick(random, ["a", "b", null]) } }), isProse),
  onBlock("block.update", ({ random }, row) => ({ data: { items: shuffled(random, row.data.items) } }), hasItems),
  onBlock("block.update", ({ random }, row) => ({ data: { content: shuffled(random, row.data.content) } }), hasCells),
  onBlock("block.delete", () => ({})),
  onBlock("block.move", (scene, row) => placement(scene, row.id)),
  onBlock("block.duplicate", () => ({})),
  onBlock("block.convert", ({ random }) => ({ type: pick(random, ["paragraph", "header", "quote", "code"]) }), isProse),
  (scene) => command("markdown.insert", { markdown: pick(scene.random, MARKDOWN), ...placement(scene) }),
  ({ random, dialect }) =>
    dialect === "editorjs" ? undefined : command("doc.setTitle", { title: pick(random, ["", "Beds", "🌱"]) }),
];

/**
 * A well-formed command for the scene. It can still be refused, as a move into a table cell may be,
 * or when an earlier command of its batch changed what it names.
 */
export function randomCommand(scene: Scene, from?: Generator[]): object {
  for (;;) {
    const made = pick(scene.random, from ?? (scene.random() < 0.6 ? generators : actionGenerators))(scene);
    if (made) return made;
  }
}
