import * as z from "zod";
import { withArticle } from "../src/document/article.js";
import { beyondDialect, CoscribeError } from "../src/document/errors.js";
import type { JsonObject } from "../src/document/json.js";
import type { Block, BlockNode } from "../src/document/model.js";
import { patchedData } from "../src/plan/data.js";
import type { Draft } from "../src/plan/draft.js";
import { insertNode } from "../src/plan/insert.js";
import { findSpot, type Placement } from "../src/plan/place.js";
import { requireKnown } from "../src/read/lookup.js";

export const index = z.number().int().min(0);

export function invalid(message: string, path?: string): CoscribeError {
  return new CoscribeError("INVALID_ARGS", message, { path });
}

export function cannot(reason: string, message: string, path?: string): CoscribeError {
  return new CoscribeError("PRECONDITION_FAILED", message, { path, details: { reason } });
}

/** The block that an action of one type names. */
export function blockOf(draft: Draft, id: string, type: string, path = "/id"): Block {
  const block = draft.block(id, path);
  if (block.type !== type)
    throw invalid(`Block "${id}" is ${withArticle(block.type)}, and this needs ${withArticle(type)}.`, path);
  requireKnown(draft.catalog, block);
  return block;
}

/** Refuses what only a Blok block can store. */
export function requireBlok(draft: Draft, block: Block, what: string): Block {
  if (!draft.catalog.rulesOf(block).stylesBlocks) throw beyondDialect(draft.rules, what);
  return block;
}

export function checkIndex(value: number, last: number, path: string): void {
  if (value > last) throw invalid(`${value} is past the end; the last possible index is ${last}.`, path);
}

/** Checks that `count` entries from the index `at` lie among `size`, and blames the argument that is at fault. */
export function checkRun(at: number, count: number, size: number): void {
  checkIndex(at, size - 1, "/at");
  if (at + count > size)
    throw invalid(`count is ${count}, and from index ${at} it can be at most ${size - at}.`, "/count");
}

/** Writes keys of a block's data, guarded ones too, validated by its type. `null` removes a key. */
export function write(draft: Draft, block: Block, patch: JsonObject): object {
  const type = requireKnown(draft.catalog, block);
  draft.update(block.id, { data: patchedData(draft, block, type, patch, { path: "", trusted: true }) });
  return { id: block.id };
}

/** The body of a `create` action. */
export function create(draft: Draft, node: BlockNode, where: Placement): { id: string; childIds: string[] } {
  const id = insertNode(draft, node, findSpot(draft, where), { trusted: true });
  return { id, childIds: [...draft.children(id)] };
}

/** The spot for child number `at` of a block; by default, the last. */
export function childSpot(
  draft: Draft,
  parent: string,
  at: number | undefined,
): { parent: string; after: string | null } {
  const children = draft.children(parent);
  checkIndex(at ?? 0, children.length, "/at");
  return { parent, after: children[(at ?? children.length) - 1] ?? null };
}
