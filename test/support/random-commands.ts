import type { Dialect } from "../../src/document/model.js";
import { plainText, splitsPair } from "../../src/document/rich/text.js";
import { Catalog, textOf } from "../../src/document/types/catalog.js";
import { command, type Loose } from "./folder.js";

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
  const catalog = new Catalog(dialect);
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
const hasCells = (row: Loose) => row.type === "table" && !row.childCount && row.data.content.length > 0;

/** A list with one item removed, repeated or moved. */
function shuffled(random: Random, list: Loose[]) {
  const [from, to] = [0, 0].map(() => Math.floor(random() * list.length)) as [number, number];
  const rest = list.toSpliced(from, 1);
  return pick(random, [rest, list.toSpliced(to, 0, list[from]), rest.toSpliced(to, 0, list[from])]);
}

const MARKDOWN = ["- one\n  - two\n- three", "| a | b |\n|---|---|\n| 1 | 2 |", "## Sow\n\nSame\n\nSame"];

/** A command family adds its generators here. */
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
export function randomCommand(scene: Scene, from = generators): object {
  for (;;) {
    const made = pick(scene.random, from)(scene);
    if (made) return made;
  }
}
