import { type Item, listShape, listStyle, readItems, writeList } from "../../src/dialects/convert/editorjs-lists.js";
import { equal } from "../../src/document/json.js";
import { mergedBlock } from "../../src/document/merge/block.js";
import type { Block } from "../../src/document/model.js";
import { isRich, type Rich } from "../../src/document/rich/text.js";
import type { Parsed } from "../../src/markdown/parse.js";
import type { Draft } from "../../src/plan/draft.js";
import { merged } from "./fields.js";
import { holdsItems, type Match, ownerOf } from "./match.js";
import { flatten, textIn } from "./parts.js";
import { editPluginItems } from "./plugins.js";

/** Consecutive list items in the edited Markdown, and the id of the Editor.js list that they belong to. */
export interface ItemRun {
  id: string;
  items: Parsed[];
}

/**
 * Matches runs of items among `siblings` to existing Editor.js lists, keyed by each run's first item. Lists in `taken`
 * are skipped.
 */
export function itemRuns(draft: Draft, match: Match, siblings: Parsed[], taken: Set<string>): Map<Parsed, ItemRun> {
  const listOf = (node: Parsed): string | undefined => {
    const id = ownerOf(match.pairs.get(node));
    return holdsItems(draft, draft.get(id)) ? id : undefined;
  };
  const runs: Parsed[][] = [];
  let open: Parsed[] | undefined;
  let lastList: string | undefined;
  for (const node of siblings) {
    const id = listOf(node);
    if (node.type !== "list" || (match.pairs.has(node) && id === undefined)) {
      open = undefined;
      continue;
    }
    const adjoins = id !== undefined && readsAsOne(draft, lastList, draft.block(id));
    if (!open || adjoins || open[0]?.data?.style !== node.data?.style || node.opensList) {
      [open, lastList] = [[], undefined];
      runs.push(open);
    }
    open.push(node);
    lastList = id ?? lastList;
  }
  const found = new Map<Parsed, ItemRun>();
  const claimed = new Set<string>();
  for (const items of runs) {
    const counts = new Map<string, number>();
    for (const id of flatten(items).map(listOf)) {
      if (id !== undefined && !taken.has(id) && !claimed.has(id)) counts.set(id, (counts.get(id) ?? 0) + 1);
    }
    const [id] = [...counts].sort((a, b) => b[1] - a[1])[0] ?? [];
    if (id === undefined || !items[0]) continue;
    claimed.add(id);
    found.set(items[0], { id, items });
  }
  return found;
}

/**
 * Whether the list `second` directly follows the list `first` and does not restart at 1, so Markdown shows them as one.
 */
function readsAsOne(draft: Draft, first: string | undefined, second: Block): boolean {
  const { style, start } = listStyle(second.type, second.data);
  return draft.previous(second) === first && (style !== "ordered" || start !== 1);
}

/** Writes the edited items to their Editor.js list. Returns the non-list nodes nested in them, which it cannot hold. */
export function editItems(draft: Draft, match: Match, { id, items }: ItemRun): Parsed[] {
  const block = draft.block(id);
  if (!draft.catalog.of(block)) {
    editPluginItems(draft, match, id, items);
    return [];
  }
  const stored = readItems(block.data.items);
  const inOrder = (list: Item[]): Item[] => list.flatMap((item) => [item, ...inOrder(item.items)]);
  const parts = match.parts.get(id) ?? [];
  const held = new Map(inOrder(stored).map((item, index) => [parts[index], item]));
  const lifted: Parsed[] = [];
  const itemOf = (node: Parsed): Item => {
    const old = match.pairs.get(node);
    const was = old && held.get(old);
    const now: Rich = was && isRich(was.text) ? was.text : [];
    const text = merged(draft, block, now, was ? textIn(old) : [], textIn(node));
    const children = node.children ?? [];
    lifted.push(...children.filter((child) => child.type !== "list"));
    const inner = children.filter((child) => child.type === "list");
    if (inner.some((child) => child.data?.style !== node.data?.style))
      draft.warn("MARKDOWN_DEGRADED", "Editor.js cannot hold lists of two styles in one; the outer style was used.");
    const checked = node.data?.style === "checklist" ? node.data.checked === true : (was?.checked ?? false);
    return { text: was && text === now ? was.text : text, checked, items: inner.map(itemOf) };
  };
  const edited = items.map(itemOf);
  if (lifted.length > 0)
    draft.warn("MARKDOWN_DEGRADED", "Editor.js cannot hold other blocks inside a list; they follow it instead.");

  const had = listStyle(block.type, block.data);
  const { style = had.style, start = 1 } = items[0]?.data ?? {};
  const first = style !== "ordered" || start === (parts[0]?.data?.start ?? 1) ? had.start : start;
  const shape = listShape(draft, [id]);
  const from = { ...block, ...writeList(stored, had.style, had.start, shape) };
  const blank = stored.length === 0 && equal(edited, [{ text: [], checked: false, items: [] }]);
  const to = { ...block, ...writeList(blank ? [] : edited, style, first, shape) };
  // Prefer a three-way merge, which keeps plugins' extra keys. It works only if the type, shape and style are
  // unchanged.
  if (from.type !== to.type || itemShape(from) !== itemShape(to) || style !== had.style) {
    const { style: _style, type: _type, start: _start, ...rest } = block.data;
    draft.update(id, { type: to.type, data: { ...rest, ...to.data } });
  } else draft.update(id, mergedBlock(draft.catalog, from, to, block));
  return lifted;
}

function itemShape({ data }: Block): string {
  const [first] = Array.isArray(data.items) ? data.items : [];
  return isRich(first) ? "" : Object.keys(first ?? {}).join();
}
