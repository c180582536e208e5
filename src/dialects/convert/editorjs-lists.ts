import { isObject, type Json, type JsonObject } from "../../document/json.js";
import type { Block, Reader } from "../../document/model.js";

/** One item of an Editor.js list, whichever shape it is stored in. */
export interface Item {
  text: Json;
  checked: boolean;
  items: Item[];
}

/**
 * How a document stores its lists: the block type's name, and which generation of the list tool's data it uses.
 *
 * Where nothing tells, a list is `undecided`: flat strings, which versions 1 and 2 of the tool both read, with an empty
 * `meta`, which neither saves beside strings. So our own lists are never taken as a sign of version 1.
 */
export interface ListShape {
  type: string;
  items: "flat" | "nested" | "newest" | "undecided";
}

export const LIST_TYPES = ["list", "List", "nestedList", "checklist"];

export function readItems(items: Json | undefined): Item[] {
  return (Array.isArray(items) ? items : []).map((item) => {
    if (!isObject(item)) return { text: item, checked: false, items: [] };
    const checked = item.checked ?? (isObject(item.meta) && item.meta.checked);
    return { text: item.content ?? item.text ?? [], checked: checked === true, items: readItems(item.items) };
  });
}

/** The style and first number of a stored list. */
export function listStyle(type: string, data: JsonObject): { style: string; start: number } {
  const first = Array.isArray(data.items) ? data.items[0] : undefined;
  const given = data.style ?? data.type;
  const checks = type === "checklist" || given === "checklist" || (isObject(first) && first.checked !== undefined);
  const start = data.start ?? (isObject(data.meta) ? data.meta.start : undefined);
  return {
    style: checks ? "checklist" : given === "ordered" ? "ordered" : "unordered",
    start: Number.isInteger(start) ? Number(start) : 1,
  };
}

export function shapeOfList({ type, data }: Block): ListShape {
  const first = Array.isArray(data.items) ? data.items[0] : undefined;
  if (!isObject(first)) return { type, items: data.meta === undefined ? "flat" : "undecided" };
  if (data.meta !== undefined || first.meta !== undefined) return { type, items: "newest" };
  return { type, items: first.content === undefined ? "flat" : "nested" };
}

/** The shape of the document's first list. With none it is `undecided`, or `flat` if there is a `checklist` block. */
export function listShape(doc: Reader, ids = doc.children(null)): ListShape {
  let hasChecklist = false;
  for (const id of ids) {
    const block = doc.get(id);
    if (!block || !LIST_TYPES.includes(block.type) || !Array.isArray(block.data.items)) continue;
    hasChecklist ||= block.type === "checklist";
    if (block.type !== "checklist") return shapeOfList(block);
  }
  return { type: "list", items: hasChecklist ? "flat" : "undecided" };
}

/** A list in the given shape or, where that cannot hold it, in the oldest one that can. */
export function writeList(
  items: Item[],
  style: Json,
  start: Json,
  shape: ListShape,
): { type: string; data: JsonObject } {
  const { type } = shape;
  const checks = style === "checklist";
  const flat = items.every((item) => item.items.length === 0);
  const older = shape.items === "flat" || shape.items === "nested";
  if (older && checks && flat) {
    return { type: "checklist", data: { items: items.map(({ text, checked }) => ({ text, checked })) } };
  }
  const numbered = style === "ordered" && start !== 1;
  const undecided = shape.items === "undecided";
  const newest = shape.items === "newest" || checks || numbered || (undecided && !flat);
  if (!newest && shape.items !== "nested" && flat)
    return { type, data: { style, ...(undecided && { meta: {} }), items: items.map(({ text }) => text) } };
  const write = ({ text, checked, items: inner }: Item): JsonObject => ({
    content: text,
    ...(newest && { meta: checks ? { checked } : {} }),
    items: inner.map(write),
  });
  return { type, data: { style, ...(newest && { meta: numbered ? { start } : {} }), items: items.map(write) } };
}
