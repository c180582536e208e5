import type { Catalog } from "../catalog.js";
import { equal, isObject, type Json, type JsonObject } from "../json.js";
import type { Block } from "../model.js";

/**
 * Compares two values of the mark `key`. Links compare by `href` only, since editors add or drop `rel` and `target` on
 * saving.
 */
export function isSameMark(key: string, a: Json | undefined, b: Json | undefined): boolean {
  return key === "link" && isObject(a) && isObject(b) ? a.href === b.href : equal(a, b);
}

/** Deep equality that ignores what an editor changes merely by saving: link attributes, and unset or empty keys. */
export function isAlike(a: Json | undefined, b: Json | undefined): boolean {
  if (Array.isArray(a) && Array.isArray(b)) return a.length === b.length && a.every((item, at) => isAlike(item, b[at]));
  if (!isObject(a) || !isObject(b)) return equal(a, b) || (isUnset(a) && isUnset(b));
  return Object.keys({ ...a, ...b }).every((key) => isAlike(a[key], b[key]) || isSameMark(key, a[key], b[key]));
}

/** The tune of a Tiptap item whose list touches another. It comes and goes with the blocks around the item. */
export const STARTS_LIST = "startsList";

/** `isAlike` for blocks. It also ignores `STARTS_LIST`, and the type's defaults, which an editor may write out on saving. */
export function areAlike(catalog: Catalog, a: Block, b: Block): boolean {
  const data = (block: Block): JsonObject => ({ ...catalog.of(block)?.defaults, ...block.data });
  const tunes = (block: Block): JsonObject => ({ ...block.tunes, [STARTS_LIST]: undefined });
  return a.type === b.type && isAlike(data(a), data(b)) && isAlike(tunes(a), tunes(b));
}

function isUnset(value: Json | undefined): boolean {
  if (typeof value === "object" && value !== null) return Object.values(value).every(isUnset);
  return value === undefined || value === null || value === false || value === "";
}
