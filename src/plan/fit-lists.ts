import type { BlockChange } from "../document/changes.js";
import { equal, type Json } from "../document/json.js";
import type { Block } from "../document/model.js";
import { continues } from "../prosemirror/lists.js";
import { isPlaced } from "../prosemirror/rebuild.js";
import { cellOf } from "../read/cells.js";
import { Draft } from "./draft.js";

// A list is no block. Its first item stands for it with `data.start`, and in Tiptap, where a list is a node, also with
// `tunes.startsList`.

/** False for an Editor.js list in a Blok document, which is one block with all its items. */
function isItem(block: Block | undefined): block is Block {
  return block?.type === "list" && !Array.isArray(block.data.items);
}

/** The item of the same style and depth directly before an item. */
function itemBefore(doc: Draft, item: Block): Block | undefined {
  const block = doc.get(doc.previous(item) ?? "");
  const isAlike =
    isItem(block) && block.data.style === item.data.style && (block.data.depth ?? 0) === (item.data.depth ?? 0);
  return isAlike && equal(cellOf(doc, block), cellOf(doc, item)) ? block : undefined;
}

/** The items that were placed, and those that have another block before them than they had. */
function itemsNear(draft: Draft, changes: BlockChange[]): Block[] {
  const ids = changes.flatMap(({ id, before, after }) => [
    id,
    before?.place?.next,
    after && draft.next(after.block)?.id,
  ]);
  return [...new Set(ids)].flatMap((id) => draft.get(id ?? "") ?? []).filter(isItem);
}

function open(draft: Draft, id: string, start: Json | undefined, apart: boolean): void {
  const { data, tunes } = draft.block(id);
  draft.update(id, { data: { ...data, start }, tunes: { ...tunes, startsList: (apart && !start) || undefined } });
}

/** Puts a new item in the list before it if its `start` is the number that it has there anyway. */
export function continueNumbers(draft: Draft, changes: BlockChange[]): void {
  for (const { id, before } of changes) {
    const item = draft.get(id);
    if (before || item?.type !== "list" || item.data.start === undefined || item.source !== undefined) continue;
    let [first, count] = [itemBefore(draft, item), 1];
    for (; first && continues(first, itemBefore(draft, first)); count++) first = itemBefore(draft, first);
    if (first && Number(first.data.start ?? 1) + count === item.data.start) open(draft, id, undefined, false);
  }
}

/** Makes a copy of a list's first item count on from the item before it, instead of starting a list of its own. */
export function countOn(draft: Draft, id: string): void {
  const item = draft.block(id);
  if (isItem(item) && item.data.start !== undefined && itemBefore(draft, item)) open(draft, id, undefined, false);
}

/** Notes which of these blocks open a list at 1, so that `keepListStarts` does not give them that list's old number. */
export function noteListsFromOne(draft: Draft, ids: string[]): void {
  for (const id of ids) {
    const item = draft.get(id);
    const isPlain = isItem(item) && item.data.style === "ordered" && item.data.start === undefined;
    if (isPlain && !continues(item, itemBefore(draft, item))) draft.countsFromOne.add(id);
  }
}

/** `keepListStarts` for a Blok document. `fitNodes` does it for Tiptap and BlockNote, and `spellChanges` for Markdown. */
export function keepFirstNumbers(draft: Draft): void {
  const { lists, isMarkdown, inline } = draft.rules;
  if (lists !== "blocks" || isMarkdown || inline.nodes) return;
  const isNumbered = (id: string): boolean => (draft.base.get(id) ?? draft.get(id))?.data.style === "ordered";
  if (draft.touchedIds().some(isNumbered)) keepListStarts(draft, draft.finish().changes.blocks, false);
}

/**
 * Keeps each list's first number when its first item changes. With `keepsApart`, it also keeps two lists that come to
 * touch from joining.
 */
export function keepListStarts(draft: Draft, changes: BlockChange[], keepsApart: boolean): void {
  const placed = new Set(changes.filter(isPlaced).map(({ id }) => id));
  if (placed.size === 0) return;
  const base = new Draft(draft.base, draft.catalog);
  const heads = new Map<string, Block>();
  /** The first item of the list that an item was in. */
  const headOf = (id: string): Block => {
    const passed: string[] = [];
    let item = base.block(id);
    while (!heads.has(item.id)) {
      passed.push(item.id);
      const previous = itemBefore(base, item);
      if (previous && continues(item, previous)) item = previous;
      else heads.set(item.id, item);
    }
    const head = heads.get(item.id) as Block;
    for (const one of passed) heads.set(one, head);
    return head;
  };
  const isAsItWas = ({ id, data, tunes }: Block): boolean =>
    data.start === base.get(id)?.data.start && tunes.startsList === base.get(id)?.tunes.startsList;

  const near = itemsNear(draft, changes.filter(isPlaced));
  const items = keepsApart ? near : near.filter(({ data }) => data.style === "ordered");
  const staying = items.filter((item) => !placed.has(item.id) && isAsItWas(item));
  const isFirstLeft = ({ id }: Block): boolean => {
    for (let item = base.block(id); ; ) {
      const previous = itemBefore(base, item);
      if (!previous || !continues(item, previous)) return true;
      if (!placed.has(previous.id)) return false;
      item = previous;
    }
  };
  const heirs = new Set(staying.filter(isFirstLeft));
  const inherited = new Set([...heirs].map(({ id }) => headOf(id).id));
  for (const item of items) {
    const wasFirst = inherited.has(item.id) && isAsItWas(item);
    // An item that is copied or moved by itself joins the list where it lands.
    const isStray =
      item.tunes.startsList && (item.source || base.get(item.id)) && !placed.has(draft.previous(item) ?? "");
    if (placed.has(item.id) && (wasFirst || isStray)) open(draft, item.id, undefined, false);
  }
  for (const item of heirs) {
    let first = item;
    let previous = itemBefore(draft, item);
    const opens = ({ id, data, tunes }: Block): boolean => id !== item.id && (!!data.start || !!tunes.startsList);
    for (; previous && placed.has(previous.id) && !opens(first); previous = itemBefore(draft, previous))
      first = previous;
    const { start } = headOf(item.id).data;
    if (start === undefined ? !keepsApart : draft.countsFromOne.has(first.id)) continue;
    // New items between two lists join the one before.
    if (previous && !opens(first)) open(draft, item.id, start, keepsApart);
    else {
      open(draft, item.id, undefined, false);
      if (!opens(first)) open(draft, first.id, start, false);
    }
  }
}

/** Takes `startsList` off the items that start a list anyway, as a read would show them. */
export function tidyLists(draft: Draft, changes: BlockChange[]): void {
  for (const item of itemsNear(draft, changes)) {
    const { startsList } = item.tunes;
    const isNeeded = startsList === true && item.data.start === undefined && itemBefore(draft, item);
    if (startsList !== undefined && !isNeeded) open(draft, item.id, item.data.start, false);
  }
}
