import { withArticle } from "../../src/document/article.js";
import { storedAt } from "../../src/document/field.js";
import { equal, isObject, type Json, type JsonObject } from "../../src/document/json.js";
import { plainText, type Rich, slice, toRich } from "../../src/document/rich/text.js";
import type { Parsed } from "../../src/markdown/parse.js";
import {
  isShownByTexts,
  labelOf,
  notesOf,
  type PluginItem,
  pluginItems,
  tickOf,
} from "../../src/markdown/plugin-blocks.js";
import type { Draft } from "../../src/plan/draft.js";
import { editField, type Place, placesOf, textAt } from "./fields.js";
import { beyondMarkdown, cellsIn, flatten, keyOf, sidesIn, textIn } from "./parts.js";

// Markdown shows a plugin's block as its texts, and each edit goes back into the field that its text came from.

const USE = "text.replace with the field that doc.find gives";

/** The base nodes that show each block, and from edited nodes to base ones. */
type Pairing = { parts: Map<string, Parsed[]>; pairs: Map<Parsed, Parsed> };

/** Takes the nodes that show notes, such as footnotes, out of `parts`. Returns the field of each. */
export function takeNotes(draft: Draft, parts: Pairing["parts"]): Map<Parsed, Place> {
  const notes = new Map<Parsed, Place>();
  for (const [id, nodes] of parts) {
    const block = draft.get(id);
    for (const field of block ? notesOf(block, draft.catalog).reverse() : []) {
      const node = nodes.pop();
      if (node) notes.set(node, { id, field });
    }
  }
  return new Map([...notes].reverse());
}

/** Whether an edited node can be this note: it still starts with the note's label. */
export function isSameNote({ field }: Place, now: Parsed): boolean {
  return now.type === "paragraph" && `${plainText(textIn(now))} `.startsWith(labelOf(field));
}

/** Applies the edits of notes. Returns `edited` without them, since they are no blocks. */
export function editNotes(
  draft: Draft,
  notes: Map<Parsed, Place>,
  { parts, pairs }: Pairing,
  edited: Parsed[],
): Parsed[] {
  if (notes.size === 0) return edited;
  const editedOf = new Map([...pairs].map(([now, old]) => [old, now]));
  for (const [old, place] of notes) {
    const [now, own] = [editedOf.get(old), parts.get(place.id) ?? []];
    const unlabelled = (node: Parsed): Rich => slice(textIn(node), labelOf(place.field).length);
    // Without its block, a note's words are left to become a new paragraph.
    if (own.length > 0 && !own.some((part) => editedOf.has(part))) {
      if (now) pairs.delete(now);
    } else if (now) editField(draft, place, unlabelled(old), unlabelled(now));
    else draft.warn("MARKDOWN_DEGRADED", `${place.field.name} was left out, and stays.`, { blockId: place.id });
  }
  const without = (nodes: Parsed[]): Parsed[] =>
    nodes.flatMap((node) => {
      if (node.children && node.type !== "table") node.children = without(node.children);
      return notes.has(pairs.get(node) as Parsed) ? (node.children ?? []) : [node];
    });
  return without(edited);
}

/** Refuses Markdown that reorders the texts of a plugin's block, puts something between them, or adds to a list in it. */
export function checkPluginOrder(draft: Draft, { parts, pairs }: Pairing, edited: Parsed[]): void {
  const positions = new Map(flatten(edited).map((node, index) => [pairs.get(node), index]));
  const extended = extendedItems(edited, pairs);
  for (const [id, nodes] of parts) {
    const isExtended = nodes.some((node) => extended.has(node));
    const block = nodes.length > 1 || isExtended ? draft.get(id) : undefined;
    if (!block || !isShownByTexts(block, draft.catalog) || pluginItems(block, draft.catalog)) continue;
    const order = nodes.flatMap((node) => positions.get(node) ?? []);
    if (isExtended || order.some((position, index) => position !== (order[0] ?? 0) + index))
      throw beyondMarkdown(id, `the order or the number of the texts in ${withArticle(block.type)} block`, USE);
  }
}

/**
 * The base items that have got a new item under them, or beside them in their list. New items between two blocks'
 * items do not count, since they can join either block.
 */
function extendedItems(edited: Parsed[], pairs: Pairing["pairs"]): Set<Parsed | undefined> {
  const extended = new Set<Parsed | undefined>();
  const isNew = (node: Parsed | undefined): boolean => node?.type === "list" && !pairs.has(node);
  const lists: Parsed[][] = [];
  for (const [index, node] of edited.entries()) {
    if (node.type !== "list") continue;
    const previous = edited[index - 1];
    if (previous?.type !== "list" || previous.data?.style !== node.data?.style || node.opensList) lists.push([]);
    lists.at(-1)?.push(node);
    for (const item of flatten([node])) if (item.children?.some(isNew)) extended.add(pairs.get(item));
  }
  for (const list of lists) {
    const old = list.flatMap((node) => pairs.get(node) ?? []);
    if (isNew(list[0])) extended.add(old[0]);
    if (isNew(list.at(-1))) extended.add(old.at(-1));
  }
  return extended;
}

/** Applies the edits of a block that `isShownByTexts`. An edited node is undefined if it was left out. */
export function editPluginTexts(draft: Draft, id: string, parts: [Parsed, Parsed | undefined][]): void {
  const { type } = draft.block(id);
  const refusal = (): Error => beyondMarkdown(id, `the form of ${withArticle(type)} block`, USE);
  // Markdown does not keep all white space, and an export leaves out some embeds.
  const letters = (rich: Rich): string => plainText(rich).replace(/[\s\uFFFC]/g, "");
  const places = placesOf(draft, id);
  const held = places.map((place) => letters(textAt(draft, place)));
  let next = 0;
  for (const [old, now] of parts) {
    const changed = !now || keyOf(old) !== keyOf(now);
    if (changed && (now ? !equal(formOf(old), formOf(now)) : !/^(paragraph|header|code)$/.test(old.type)))
      throw refusal();
    const wanted = now ? textsIn(now) : [];
    for (const [index, from] of textsIn(old).entries()) {
      const at = letters(from) === "" ? -1 : held.indexOf(letters(from), next);
      if (at >= 0) next = at + 1;
      const [place, to] = [places[at], wanted[index] ?? []];
      if (equal(from, to)) continue;
      if (!place) throw refusal();
      editField(draft, place, from, to);
      if (!now) draft.warn("MARKDOWN_DEGRADED", `${place.field.name} was left out, and so emptied.`, { blockId: id });
    }
  }
}

/**
 * Edits a picture's rich caption, which Markdown shows as plain text, and an alternative text that a plugin has added.
 * Returns `now` without those changes.
 */
export function editPictureTexts(draft: Draft, id: string, old: Parsed, now: Parsed): Parsed {
  const data = { ...now.data };
  for (const place of placesOf(draft, id)) {
    const { name, kind, ofPlugin } = place.field;
    if (name === "caption" ? kind !== "rich" : !(name === "alt" && ofPlugin)) continue;
    const [from = [], to = []] = [old, now].map((node) => toRich(String(node.data?.[name] ?? "")));
    editField(draft, place, from, to);
    data[name] = old.data?.[name];
  }
  return { ...now, data };
}

function textsIn(node: Parsed): Rich[] {
  return node.type === "table" ? cellsIn(node).flat() : [textIn(node)];
}

/** What a node says besides its texts. */
function formOf(node: Parsed): unknown {
  if (node.type === "table") return [cellsIn(node).map((row) => row.length), sidesIn(node), node.data?.withHeadings];
  return [node.type, { ...node.data, text: undefined, code: undefined }];
}

/** Writes the edited `nodes` to a plugin's list. An item keeps its other keys, and a new one gets the first one's shape. */
export function editPluginItems(draft: Draft, { parts, pairs }: Pairing, id: string, nodes: Parsed[]): void {
  const block = draft.block(id);
  const inOrder = (list: PluginItem[]): PluginItem[] => list.flatMap((item) => [item, ...inOrder(item.items)]);
  const [shown = [], stored] = [parts.get(id), inOrder(pluginItems(block, draft.catalog) ?? [])];
  const [model] = stored;
  const refusal = (): Error => beyondMarkdown(id, `the form of ${withArticle(block.type)} block`, USE);
  if (!model || shown.length !== stored.length) throw refusal();
  const held = new Map(stored.map((item, index) => [shown[index], item]));
  const nests = stored.some((item) => isObject(item.stored) && Array.isArray(item.stored.items));

  // Edit the texts first, while their paths still hold.
  for (const node of flatten(nodes)) {
    const old = pairs.get(node);
    const was = held.get(old);
    if (node.type !== "list" || node.data?.style !== shown[0]?.data?.style || (node.children?.length && !nests))
      throw refusal();
    if (old && was) editField(draft, { id, field: was.field }, textIn(old), textIn(node));
  }
  const edited = draft.block(id);
  const itemOf = (node: Parsed): Json => {
    const was = held.get(pairs.get(node));
    const { field, stored: like } = was ?? model;
    const text = was ? (storedAt(edited, field) ?? "") : "";
    if (!isObject(like)) return text;
    const item: JsonObject = { ...(was && like), [String(field.path.at(-1))]: text };
    const checked = node.data?.checked === true;
    if (node.data?.style === "checklist" && (!was || checked !== (tickOf(like) ?? false))) item.checked = checked;
    if (Array.isArray(like.items) || node.children?.length) item.items = (node.children ?? []).map(itemOf);
    return item;
  };
  draft.update(id, { data: { ...edited.data, items: nodes.map(itemOf) } });
  const written = inOrder(pluginItems(draft.block(id), draft.catalog) ?? []);
  for (const [index, node] of flatten(nodes).entries()) {
    const field = written[index]?.field;
    if (field && !held.has(pairs.get(node))) editField(draft, { id, field }, [], textIn(node));
  }
}
