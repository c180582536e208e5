import { fromEditorJs } from "../dialects/convert/from-editorjs.js";
import { editorJsTypes } from "../dialects/editorjs/types.js";
import { type Catalog, textOf } from "../document/catalog.js";
import type { Field } from "../document/field.js";
import { getAt, isObject, type Json, type JsonObject, type Path } from "../document/json.js";
import { type Block, type BlockNode, newId } from "../document/model.js";
import { isNestedBlock } from "../document/plugins/fields.js";
import { plainText, tidy } from "../document/rich/text.js";

/** The nested blocks that keep their form in Markdown. Of any other, each text is a paragraph. */
const KEEPS_FORM = /^(header|list|List|nestedList|checklist|table)$/;
const QUIETLY = { nextId: newId, drop: (): void => {} };

/** An item of a plugin's list, such as `nestedChecklist`. */
export interface PluginItem {
  stored: Json;
  field: Field;
  items: PluginItem[];
}

/** A write-back asks about a list once for each of its items. */
const knownItems = new WeakMap<Block, PluginItem[] | undefined>();

/** The items of a block of unknown type that is a list, with one text to each item. Otherwise undefined. */
export function pluginItems(block: Block, catalog: Catalog): PluginItem[] | undefined {
  if (!/list$/i.test(block.type) || !Array.isArray(block.data.items) || catalog.of(block)) return undefined;
  if (!knownItems.has(block)) knownItems.set(block, readItems(block, catalog));
  return knownItems.get(block);
}

function readItems(block: Block, catalog: Catalog): PluginItem[] | undefined {
  const fields = new Map(
    catalog.texts(block).flatMap((field) => (field.inTunes ? [] : [[field.name, field] as const])),
  );
  const read = (list: Json | undefined, path: Path): PluginItem[] | undefined => {
    const items = (Array.isArray(list) ? list : []).map((stored, index) => {
      const name = [...path, index].join(".");
      const field = fields.get(name) ?? fields.get(`${name}.content`) ?? fields.get(`${name}.text`);
      fields.delete(field?.name ?? "");
      const inner = read(getAt(stored, ["items"]), [...path, index, "items"]);
      return field && !field.fromEnd && field.kind !== "rich" && inner && { stored, field, items: inner };
    });
    return items.every((item) => !!item) ? items : undefined;
  };
  const items = read(block.data.items, ["items"]);
  return fields.size === 0 && items?.length ? items : undefined;
}

/** Whether an item is ticked. Undefined if it has no box. */
export function tickOf(stored: Json): boolean | undefined {
  return isObject(stored) && stored.checked !== undefined ? stored.checked === true : undefined;
}

/** Whether Markdown shows a block text by text, because nothing else is known about it. */
export function isShownByTexts(block: Block, catalog: Catalog): boolean {
  return !catalog.of(block) && !fromEditorJs(block, catalog, QUIETLY);
}

/** The nodes that show a block of a custom or unknown type. */
export function pluginNodes(block: Block, catalog: Catalog): BlockNode[] {
  const items = pluginItems(block, catalog);
  if (items)
    return itemNodes(
      block,
      items,
      hasTicks(items) ? "checklist" : block.data.style === "ordered" ? "ordered" : "unordered",
    );
  const done = new Set<Json>();
  return catalog.texts(block).flatMap((field): BlockNode[] => {
    if (field.inTunes) return [];
    const nested = holderOf(block, field);
    const known = nested && catalog.of(nested.block);
    if (!nested || !known || !editorJsTypes.includes(known)) return [textNode(block, field)];
    const first = !done.has(nested.block);
    done.add(nested.block);
    const converted = (): BlockNode[] => (first && fromEditorJs(nested.block, catalog, QUIETLY)) || [];
    if (KEEPS_FORM.test(known.name) && /^(text|items|content)$/.test(nested.key)) return converted();
    const picture =
      known.name === "image" ? converted().map(({ type, data }) => ({ type, data: { url: data?.url } })) : [];
    return [...picture, textNode(block, field)];
  });
}

/** The prose that plugins have added to a block, such as its footnotes. Markdown shows each after it, as a paragraph. */
export function notesOf(block: Block, catalog: Catalog): Field[] {
  const type = catalog.of(block);
  if (catalog.rules.nests) return [];
  const isNote = (field: Field): boolean =>
    field.inTunes ||
    (!!type && editorJsTypes.includes(type) && !!field.ofPlugin && !(type.name === "image" && field.name === "alt"));
  return catalog.texts(block).filter((field) => isNote(field) && /[^\s\uFFFC]/.test(plainText(textOf(block, field))));
}

/** What a note's paragraph starts with, such as `Footnote 2: `, so that a reader can tell it from a block. */
export function labelOf({ path }: Field): string {
  const name = String(path[0]).replace(/(?<=.)(Tune|s)$/, "");
  const index = path.find((key) => typeof key === "number");
  return `${name.charAt(0).toUpperCase()}${name.slice(1)}${index === undefined ? "" : ` ${index + 1}`}: `;
}

export function noteNode(block: Block, field: Field): BlockNode {
  return { type: "paragraph", data: { text: tidy([{ text: labelOf(field) }, ...textOf(block, field)]) } };
}

function textNode(block: Block, field: Field): BlockNode {
  const text = textOf(block, field);
  if (field.role !== "code" || text.length === 0) return { type: "paragraph", data: { text } };
  return { type: "code", data: { code: plainText(text) } };
}

function hasTicks(items: PluginItem[]): boolean {
  return items.some((item) => tickOf(item.stored) !== undefined || hasTicks(item.items));
}

function itemNodes(block: Block, items: PluginItem[], style: string, depth = 0): BlockNode[] {
  return items.map(({ stored, field, items: inner }) => ({
    type: "list",
    data: { text: textOf(block, field), style, checked: tickOf(stored), depth },
    children: itemNodes(block, inner, style, depth + 1),
  }));
}

/** The innermost nested block that has a field in its data, and the key there. */
function holderOf(
  { data }: Block,
  { path }: Field,
): { block: { type: string; data: JsonObject }; key: string } | undefined {
  const at = path.lastIndexOf("data");
  const block = at > 0 ? getAt(data, path.slice(0, at)) : undefined;
  return isNestedBlock(block) ? { block, key: String(path[at + 1]) } : undefined;
}
