import * as z from "zod";
import type { Json } from "../src/document/json.js";
import type { BlockNode } from "../src/document/model.js";
import { deleteBlock, moveBlock } from "../src/plan/arrange.js";
import { type Command, defineCommand } from "../src/plan/command.js";
import type { Draft } from "../src/plan/draft.js";
import { insertNode } from "../src/plan/insert.js";
import { placement } from "../src/plan/place.js";
import { capped } from "../src/plan/report.js";
import { blockId } from "../src/read/refs.js";
import { blockOf, cannot, checkIndex, childSpot, create, index, invalid, write } from "./actions.js";

const MAX_COLUMNS = 5;
const ratios = z.array(z.number().positive());

/** Moves blocks into a new column, in place of the empty paragraph that it came with. */
function fillColumn(draft: Draft, column: string, ids: string[]): void {
  const [placeholder = ""] = draft.children(column);
  ids.forEach((id, at) => {
    moveBlock(draft, draft.block(id, `/from/${at}`), { parent: column, after: draft.children(column).at(-1) ?? null });
  });
  draft.remove(placeholder);
}

function setWidths(draft: Draft, id: string, widths: number[], path: string): void {
  const columns = draft.children(id);
  if (widths.length !== columns.length)
    throw invalid(`Give one ratio for each of the ${columns.length} columns.`, path);
  for (const [at, column] of columns.entries()) write(draft, draft.block(column), { widthRatio: widths[at] });
}

const createColumns = defineCommand({
  name: "column_list.create",
  summary: "Make count empty columns, or one column of each block in from.",
  guidance:
    "childIds are the columns, and an empty one holds a paragraph. With from, the columns stand where its first block stood. To fill new columns in one batch, use block.insert with type column_list and children that have ids.",
  args: z.object({
    count: z.number().int().min(2).max(MAX_COLUMNS).optional(),
    from: z.array(blockId).min(2).max(MAX_COLUMNS).optional(),
    widths: ratios.optional(),
    ...placement,
  }),
  result: "{id, childIds}",
  example: { from: ["photo", "song"], widths: [2, 1] },
  creates: true,
  run(draft, { count, from, widths, ...where }) {
    if ((count === undefined) === (from === undefined)) throw invalid("Give either count or from.");
    if (from && new Set(from).size < from.length) throw invalid("from names a block twice.", "/from");
    const first = from && draft.block(from[0] ?? "", "/from/0");
    const placed =
      first && where.position === undefined && where.parentId === undefined
        ? { position: { before: first.id } }
        : where;
    const children = Array.from({ length: count ?? from?.length ?? 0 }, () => ({ type: "column" }));
    const made = create(draft, { type: "column_list", children }, placed);
    for (const [at, id] of (from ?? []).entries()) fillColumn(draft, made.childIds[at] ?? "", [id]);
    if (widths) setWidths(draft, made.id, widths, "/widths");
    return made;
  },
});

const addColumn = defineCommand({
  name: "column_list.addColumn",
  summary: "Add a column at an index: empty, or holding the blocks in from.",
  args: z.object({ id: blockId, at: index.optional(), from: z.array(blockId).min(1).optional() }),
  result: "{id}",
  example: { id: "sides", at: 1, from: ["photo"] },
  creates: true,
  run(draft, { id, at, from }) {
    blockOf(draft, id, "column_list");
    if (draft.children(id).length >= MAX_COLUMNS) throw cannot("full", "A column list has at most 5 columns.");
    const column = insertNode(draft, { type: "column" }, childSpot(draft, id, at));
    if (from) fillColumn(draft, column, from);
    return { id: column };
  },
});

const removeColumn = defineCommand({
  name: "column_list.removeColumn",
  summary: "Delete a column with what it holds. A lone remaining column is unwrapped.",
  args: z.object({ id: blockId, index }),
  result: "{removedIds, liftedIds}",
  example: { id: "sides", index: 1 },
  run(draft, args) {
    const columns = draft.children(blockOf(draft, args.id, "column_list").id);
    checkIndex(args.index, columns.length - 1, "/index");
    return capped(deleteBlock(draft, draft.block(columns[args.index] ?? "")));
  },
});

const widths = defineCommand({
  name: "column_list.setWidths",
  summary: "Set the columns' widths, as ratios to each other.",
  args: z.object({ id: blockId, ratios }),
  example: { id: "sides", ratios: [2, 1] },
  run(draft, args) {
    setWidths(draft, blockOf(draft, args.id, "column_list").id, args.ratios, "/ratios");
    return {};
  },
});

const tabNode = (data: Record<string, Json | undefined>): BlockNode => ({ type: "tab", data });

const createTabs = defineCommand({
  name: "tabs.create",
  summary: "Make tabbed content, by default with three tabs.",
  args: z.object({
    tabs: z
      .array(z.strictObject({ title: z.string(), icon: z.string().optional() }))
      .min(1)
      .optional(),
    ...placement,
  }),
  result: "{id, childIds}",
  example: { tabs: [{ title: "Sun" }, { title: "Shade", icon: "🌳" }] },
  creates: true,
  run: (draft, { tabs, ...where }) => create(draft, { type: "tabs", children: tabs?.map(tabNode) }, where),
});

const addTab = defineCommand({
  name: "tabs.addTab",
  summary: "Add a tab, by default as the last.",
  args: z.object({ id: blockId, title: z.string().optional(), icon: z.string().optional(), at: index.optional() }),
  result: "{id}",
  example: { id: "seasons", title: "Autumn" },
  creates: true,
  run(draft, { id, title = `Tab ${draft.children(id).length + 1}`, icon, at }) {
    return { id: insertNode(draft, tabNode({ title, icon }), childSpot(draft, blockOf(draft, id, "tabs").id, at)) };
  },
});

const deleteTab = defineCommand({
  name: "tabs.deleteTab",
  summary: "Delete a tab with what it holds. The last tab stays.",
  args: z.object({ id: blockId, tabId: blockId }),
  result: "{removedIds}",
  example: { id: "seasons", tabId: "summer" },
  run(draft, { id, tabId }) {
    const tabs = draft.children(blockOf(draft, id, "tabs").id);
    if (!tabs.includes(tabId)) throw invalid(`"${tabId}" is not one of its tabs: ${tabs.join(", ")}.`, "/tabId");
    if (tabs.length === 1) throw cannot("last", "The last tab stays. Use block.delete on the tabs block.");
    return capped({ removedIds: draft.remove(tabId) });
  },
});

export const layoutCommands: Command[] = [
  createColumns,
  addColumn,
  removeColumn,
  widths,
  createTabs,
  addTab,
  deleteTab,
];
