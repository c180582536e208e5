// Editor.js has had three list tools and a checklist tool. Each garbles or cannot show some of the others' data.
import { getAt, isObject, type Json, type JsonObject, oncePerList } from "../../document/json.js";
import type { Block } from "../../document/model.js";
import type { Adapted, HostEditor, Need } from "../../document/real-editor.js";
import {
  type Item,
  LIST_TYPES,
  type ListShape,
  listStyle,
  readItems,
  shapeOfList,
  writeList,
} from "../convert/editorjs-lists.js";

const TOOL_NAMES = { newest: "list-2", nested: "nested-list", flat: "list-1" } as const;
const CHECKLIST: ListShape = { type: "checklist", items: "flat" };

/** Each tool under each name that it may be registered as, by its feature: `list-2`, `nestedList:nested-list`. */
const TOOLS = new Map<string, ListShape>([
  ...LIST_TYPES.filter((type) => type !== "checklist").flatMap((type) =>
    (["newest", "nested", "flat"] as const).map((items): [string, ListShape] => [
      type === "list" ? TOOL_NAMES[items] : `${type}:${TOOL_NAMES[items]}`,
      { type, items },
    ]),
  ),
  ["checklist", CHECKLIST],
]);

export const LIST_FEATURES = [...TOOLS.keys()];

function featureOf({ type, items }: ListShape): string | undefined {
  return [...TOOLS].find(([, tool]) => tool.type === type && tool.items === items)?.[0];
}

export function* listNeeds(block: Block): Generator<Need> {
  if (hasItems(block) && !isOfficial(block)) yield { feature: pluginFeature(block) };
  if (block.type === "checklist") {
    const loss = "A checklist block needs Editor.js's older checklist tool. Without it the editor shows a stub.";
    yield { feature: "checklist", loss };
  } else if ((block.data.items as Json[]).length === 0) {
    yield { loss: "The list has no items, so Editor.js's list tool 2 shows a stub. Delete it, or add an item." };
  } else if (isOfficial(block)) {
    const shape = shapeOfList(block);
    const loss =
      "A list that nests, has ticks or is not numbered from 1 needs Editor.js's list tool 2. Version 1 shows and saves [object Object] for each item, and the nested-list tool drops ticks and numbering.";
    yield { feature: featureOf(shape), loss: shape.items === "newest" ? loss : undefined };
  }
}

/** What a list says, in whichever shape it is stored. */
interface Content {
  items: Item[];
  style: string;
  start: number;
  counterType: Json | undefined;
}

/** Gives a new or restructured list a shape that the host's list tool reads. */
export function adaptList(block: Block, before: Block | undefined, host: HostEditor): Adapted | undefined {
  const old = before && LIST_TYPES.includes(before.type) && hasItems(before) ? before : undefined;
  if (!hasItems(block) && (block.type === "checklist" || (before?.type === block.type && !old))) return undefined;
  if (old && structureOf(old) === structureOf(block)) return undefined;
  // A stored list in a shape that no official tool writes belongs to a plugin, which may need that shape.
  const ofPlugin = hasItems(block) && !isOfficial(block) && host.firstOf([pluginFeature(block)]);
  if (ofPlugin) return undefined;

  const content = contentOf(block);
  const notes: string[] = [];
  if (content.items.length === 0) {
    content.items.push({ text: [], checked: false, items: [] });
    notes.push("Editor.js cannot show a list with no items, so it has one empty item. block.delete removes the list.");
  }
  const tool = toolFor(content, block, old, host);
  const kept = tool.items === "flat" ? flattened(content, notes) : content;
  const { type, data } = written(kept, tool);
  if (notes.length === 0 && structureOf({ type, data }) === structureOf(block)) return undefined;
  const { style: _style, meta: _meta, items: _items, ...others } = block.data;
  return { type, data: { ...data, ...others }, note: notes.join(" ") || undefined };
}

/** The list's own tool or another of the host's that holds `content`; failing that, the one that loses least. */
function toolFor(content: Content, block: Block, old: Block | undefined, host: HostEditor): ListShape {
  const firstOf = (test: (tool: ListShape) => boolean): ListShape | undefined =>
    TOOLS.get(host.firstOf([...TOOLS].filter(([, tool]) => test(tool)).map(([feature]) => feature)) ?? "");
  const own = old?.type === block.type ? shapeOfList(old) : undefined;
  if (own && holds(own, content)) return own;
  const given = shapeOfList(block);
  const fitting =
    firstOf((tool) => tool.type === given.type && tool.items === given.items && holds(tool, content)) ??
    firstOf((tool) => tool.type === block.type && holds(tool, content)) ??
    firstOf((tool) => holds(tool, content));
  if (fitting) return fitting;
  const known = firstOf((tool) => tool.items === "nested") ?? firstOf((tool) => tool !== CHECKLIST);
  if (known) return known;
  if (block.type === "checklist") return CHECKLIST;
  return { type: "list", items: host.firstOf(["checklist"]) ? "flat" : "undecided" };
}

function holds(tool: ListShape, { items, style, start, counterType }: Content): boolean {
  if (tool.items === "newest") return true;
  const nests = items.some((item) => item.items.length > 0);
  if (tool.type === "checklist") return style === "checklist" && !nests;
  return style !== "checklist" && start === 1 && !counterType && (!nests || tool.items === "nested");
}

/** What list tool 1 can hold of a list. It would replace the words of anything more by "[object Object]". */
function flattened(content: Content, notes: string[]): Content {
  const inOrder = (items: Item[]): Item[] => items.flatMap((item) => [{ ...item, items: [] }, ...inOrder(item.items)]);
  const items = inOrder(content.items);
  const losses = [
    ...(items.length > content.items.length ? ["its nested items were moved to the top level"] : []),
    ...(content.start !== 1 || content.counterType ? ["it is numbered 1, 2, 3"] : []),
  ];
  if (losses.length > 0) {
    notes.push(
      `This document's lists are those of Editor.js's list tool 1, so ${losses.join(" and ")}. If the app has version 2, its manifest can say so: editorHas "list-2".`,
    );
  }
  return { items, style: content.style, start: 1, counterType: undefined };
}

function written({ items, style, start, counterType }: Content, tool: ListShape): { type: string; data: JsonObject } {
  const list = writeList(items, style, start, counterType ? { ...tool, items: "newest" } : tool);
  return counterType ? { ...list, data: { ...list.data, meta: { ...(list.data.meta as object), counterType } } } : list;
}

function contentOf({ type, data }: Pick<Block, "type" | "data">): Content {
  const items = readItems(data.items);
  const { style, start } = listStyle(type, data);
  const counter = getAt(data, ["meta", "counterType"]);
  const ordered = style === "ordered";
  return {
    items,
    style,
    start: ordered ? start : 1,
    counterType: ordered && counter !== "numeric" ? counter : undefined,
  };
}

function hasItems({ data }: Block): boolean {
  return Array.isArray(data.items) && data.items.length > 0;
}

function isOfficial({ type, data }: Block): boolean {
  const forms = type === "checklist" ? ["text"] : ["bare", "nested", "newest", "nested,newest"];
  return forms.includes(itemForms(data.items as Json[]));
}

function pluginFeature({ type, data }: Block): string {
  return `${type} of ${itemForms(data.items as Json[])}`;
}

/** Equal for two lists that the same tools can read: it leaves out their words, ticks and length. */
function structureOf({ type, data }: Pick<Block, "type" | "data">): string {
  const { style, start, counterType } = contentOf({
    type,
    data: { ...data, items: (data.items as Json[]).slice(0, 1) },
  });
  return JSON.stringify([
    type,
    style,
    start === 1,
    !counterType,
    data.meta === undefined,
    itemForms(data.items as Json[]),
  ]);
}

function formOf(item: Json): string {
  if (!isObject(item)) return "bare";
  if (item.content === undefined) return "text";
  if (!Array.isArray(item.items)) return "no items";
  return item.meta === undefined ? "nested" : "newest";
}

/** The different forms that the items have, at any depth. */
const itemForms = oncePerList((items): string => {
  const forms = new Set<string>();
  const visit = (list: Json[]): void => {
    let last: string | undefined;
    for (const item of list) {
      const form = formOf(item);
      if (form !== last) forms.add(form);
      last = form;
      if (form === "nested" || form === "newest") visit((item as JsonObject).items as Json[]);
    }
  };
  visit(items);
  return [...forms].sort().join();
});
