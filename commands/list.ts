import * as z from "zod";
import { listStyle, readItems, shapeOfList, writeList } from "../src/dialects/convert/editorjs-lists.js";
import { equal, getAt, isObject, type Json, type JsonObject, type Path } from "../src/document/json.js";
import type { Block } from "../src/document/model.js";
import { acceptRich } from "../src/document/rich/accept.js";
import { richInput } from "../src/document/rich/schema.js";
import { type Command, defineCommand } from "../src/plan/command.js";
import type { Draft } from "../src/plan/draft.js";
import { blockId } from "../src/read/refs.js";
import { cannot, checkIndex, checkRun, index, invalid } from "./actions.js";

const itemAt = z.union(
  [index, z.array(index).min(1)],
  "expected an index, or indexes such as [2, 0] for a nested item",
);
const NESTED = "An item is named by its index, and a nested one by indexes: [2, 0] is the first item under the third.";

function listOf(draft: Draft, id: string): Block {
  const block = draft.block(id);
  if (draft.catalog.of(block) && Array.isArray(block.data.items)) return block;
  throw invalid(
    `Block "${id}" is not an Editor.js list or checklist. Elsewhere each item is a block: use block.*.`,
    "/id",
  );
}

/**
 * The list, ready for an item at `at`. Bare strings take no tick and do not nest, so they become the objects of list
 * tool 2 if the list is a checklist, or if `at` is nested and nothing says that the host has version 1.
 */
function listFor(draft: Draft, id: string, at: number | number[] = 0): Block {
  const list = listOf(draft, id);
  if ((list.data.items as Json[]).some(isObject) || list.type === "checklist") return list;
  const mayNest = shapeOfList(list).items === "undecided" || draft.catalog.editorHas.has("list-2");
  const { style, start } = listStyle(list.type, list.data);
  if (style !== "checklist" && !(mayNest && [at].flat().length > 1)) return list;
  const { data } = writeList(readItems(list.data.items), style, start, { type: list.type, items: "newest" });
  draft.update(id, { data: { ...list.data, ...data } });
  return draft.block(id);
}

/** Whether a list holds only the one empty item that stands in for none. */
function isBlank({ data }: Block): boolean {
  const items = data.items as Json[];
  return items.length === 1 && equal(readItems(items), [{ text: [], checked: false, items: [] }]);
}

/** The list that holds the item at `at`, by its path in the data, and the item's index in it. */
function locate({ data }: Block, at: number | number[], argument: string): { path: Path; items: Json[]; last: number } {
  const indexes = [at].flat();
  const path: Path = ["items"];
  for (const step of indexes.slice(0, -1)) {
    const holder = getAt(data, [...path, step]);
    if (holder === undefined) throw invalid(`There is no item ${step} at that level.`, argument);
    if (!isObject(holder) || holder.content === undefined)
      throw cannot("flat", "The items of this list cannot nest.", argument);
    path.push(step, "items");
  }
  return { path, items: (getAt(data, path) ?? []) as Json[], last: indexes.at(-1) ?? 0 };
}

function splice(draft: Draft, id: string, path: Path, at: number, remove: number, insert: Json[]): void {
  if (getAt(draft.block(id).data, path)) draft.edit(id, { op: "splice", path: ["data", ...path], at, remove, insert });
  else draft.edit(id, { op: "set", path: ["data", ...path], value: insert });
}

const ticks = ({ type, data }: Block): boolean =>
  type === "checklist" || data.style === "checklist" || getAt(data, ["items", 0, "checked"]) !== undefined;

/** A new item in the shape of the list's others. */
function shaped(list: Block, text: Json, checked: boolean): Json {
  const [model] = list.data.items as Json[];
  if (isObject(model) ? model.content === undefined : list.type === "checklist") return { text, checked };
  if (!isObject(model) && !ticks(list) && (model !== undefined || list.data.meta === undefined)) return text;
  const meta = ticks(list) ? { checked } : ((model as JsonObject | undefined) ?? list.data).meta && {};
  return { content: text, meta, items: [] };
}

const insertItems = defineCommand({
  name: "list.insertItems",
  summary: "Insert items into an Editor.js list or checklist, by default at its end.",
  guidance: NESTED,
  args: z.object({
    id: blockId,
    at: itemAt.optional(),
    items: z.array(z.union([richInput, z.strictObject({ text: richInput, checked: z.boolean().optional() })])).min(1),
  }),
  example: { id: "kit", at: 1, items: ["Twine"] },
  run(draft, { id, at, items: given }) {
    const list = listFor(draft, id, at);
    const replaces = !at && isBlank(list);
    const { path, items, last } = locate(list, at ?? (replaces ? 0 : (list.data.items as Json[]).length), "/at");
    checkIndex(last, items.length, "/at");
    const made = given.map((item, number) => {
      const { text, checked = false } = typeof item === "string" || Array.isArray(item) ? { text: item } : item;
      if (checked && !ticks(list))
        throw cannot("not-checklist", "Only a checklist's items can be checked.", `/items/${number}`);
      return shaped(
        list,
        acceptRich(text, { rules: draft.catalog.rulesOf(list), warn: draft.warn, path: `/items/${number}` }),
        checked,
      );
    });
    splice(draft, id, path, last, replaces ? 1 : 0, made);
    return {};
  },
});

const deleteItems = defineCommand({
  name: "list.deleteItems",
  summary: "Delete items of an Editor.js list or checklist, with the items under them.",
  guidance: NESTED,
  args: z.object({ id: blockId, at: itemAt, count: z.number().int().min(1).optional() }),
  example: { id: "kit", at: 0 },
  run(draft, { id, at, count = 1 }) {
    const { path, items, last } = locate(listOf(draft, id), at, "/at");
    checkRun(last, count, items.length);
    splice(draft, id, path, last, count, []);
    return {};
  },
});

const moveItem = defineCommand({
  name: "list.moveItem",
  summary: "Move an item of an Editor.js list or checklist. to is its place once it has left from.",
  guidance: NESTED,
  args: z.object({ id: blockId, from: itemAt, to: itemAt }),
  example: { id: "kit", from: 1, to: 0 },
  run(draft, { id, from, to }) {
    const source = locate(listFor(draft, id, to), from, "/from");
    checkIndex(source.last, source.items.length - 1, "/from");
    splice(draft, id, source.path, source.last, 1, []);
    const { path, items, last } = locate(draft.block(id), to, "/to");
    checkIndex(last, items.length, "/to");
    splice(draft, id, path, last, 0, source.items.slice(source.last, source.last + 1));
    return {};
  },
});

const setChecked = defineCommand({
  name: "list.setChecked",
  summary: "Tick or untick an item of an Editor.js checklist.",
  guidance: NESTED,
  args: z.object({ id: blockId, at: itemAt, checked: z.boolean() }),
  example: { id: "kit", at: 0, checked: false },
  run(draft, { id, at, checked }) {
    const list = listFor(draft, id);
    const { path, items, last } = locate(list, at, "/at");
    checkIndex(last, items.length - 1, "/at");
    const item = items[last];
    if (!ticks(list) || !isObject(item))
      throw cannot("not-checklist", "Only a checklist's items can be checked.", "/id");
    const key = item.content === undefined ? ["checked"] : isObject(item.meta) ? ["meta", "checked"] : ["meta"];
    draft.edit(id, {
      op: "set",
      path: ["data", ...path, last, ...key],
      value: key.at(-1) === "meta" ? { checked } : checked,
    });
    return {};
  },
});

export const listCommands: Command[] = [insertItems, deleteItems, moveItem, setChecked];
