import { badDocument } from "../../document/errors.js";
import { MAX_BLOCK_DEPTH } from "../../document/limits.js";
import type { Block } from "../../document/model.js";
import { statedId } from "./codec.js";
import { contentName, DerivedIds } from "./ids.js";
import type { JsonText } from "./outline.js";
import type { ParsedFile } from "./parse.js";

/** A block's place in the file and in the tree. Its content is read from the bytes when first needed. */
export interface Entry {
  id: string;
  parent: string | null;
  start: number;
  end: number;
  /** The block's `contentName`, from which `id` is derived. Set only when the file gives it no usable id. */
  name: string | undefined;
  /** The id that the file gives the block, if an earlier block already has that id. */
  repeats: string | undefined;
  /** The parent id that the file gives the block, if that is its own id or no block's. */
  lostParent: string | undefined;
  block: Block | undefined;
  /** Kept for a long block once it has been saved, so that the next save reads only what it changes. */
  json: JsonText | undefined;
}

export interface BlockIndex {
  entries: Entry[];
  byId: Map<string, Entry>;
  children: Map<string | null, readonly string[]>;
}

export function newEntry(id: string, start = -1, end = -1): Entry {
  return {
    id,
    parent: null,
    start,
    end,
    name: undefined,
    repeats: undefined,
    lostParent: undefined,
    block: undefined,
    json: undefined,
  };
}

/** Builds the tree: `parent` decides membership, and `content` only the order. */
export function indexBlocks({ blocks, spans }: ParsedFile): BlockIndex {
  const byId = new Map<string, Entry>();
  const entries = blocks.map((block, index) => {
    const id = statedId(block);
    const entry = newEntry(id ?? "", spans.starts[index], spans.ends[index]);
    if (id !== undefined && !byId.has(id)) byId.set(id, entry);
    else [entry.name, entry.repeats] = [contentName(block), id];
    return entry;
  });
  if (byId.size < entries.length) deriveIds(entries, byId);

  const children = new Map<string | null, string[]>([[null, []]]);
  entries.forEach((entry, index) => {
    const parent = blocks[index]?.parent;
    if (typeof parent === "string" && parent !== entry.id && byId.has(parent)) entry.parent = parent;
    else if (typeof parent === "string") entry.lostParent = parent;
    const siblings = children.get(entry.parent);
    if (siblings) siblings.push(entry.id);
    else children.set(entry.parent, [entry.id]);
  });
  if (children.size > 1) {
    entries.forEach(({ id }, index) => {
      const [members, listed] = [children.get(id), blocks[index]?.content];
      if (!members || !Array.isArray(listed)) return;
      const ordered = listed.filter((child): child is string => byId.get(child as string)?.parent === id);
      children.set(id, [...new Set([...ordered, ...members])]);
    });
    checkTree(entries, children);
  }
  return { entries, byId, children };
}

function deriveIds(entries: Entry[], byId: Map<string, Entry>): void {
  const ids = new DerivedIds(byId.keys());
  for (const entry of entries) {
    if (entry.name === undefined) continue;
    entry.id = ids.next(entry.name);
    ids.taken.add(entry.id);
    byId.set(entry.id, entry);
  }
}

function checkTree(entries: Entry[], children: Map<string | null, string[]>): void {
  const reached = new Set<string>();
  let level = children.get(null) ?? [];
  for (let depth = 1; level.length > 0; depth++) {
    if (depth > MAX_BLOCK_DEPTH) {
      throw badDocument("nests blocks past the limit of 64 levels", { reason: "limit", limit: MAX_BLOCK_DEPTH });
    }
    for (const id of level) reached.add(id);
    level = level.flatMap((id) => children.get(id) ?? []);
  }
  const lost = reached.size < entries.length ? entries.find(({ id }) => !reached.has(id)) : undefined;
  if (lost) throw badDocument(`has a parent cycle at block "${lost.id}"`, { reason: "cycle", blockId: lost.id });
}
