import type { Catalog } from "../catalog.js";
import { equal, isObject, type Json, type JsonObject } from "../json.js";
import type { Block } from "../model.js";

/** An editor adds or drops a link's `rel` and `target` when it saves, which is nobody's edit. */
export function isSameMark(key: string, a: Json | undefined, b: Json | undefined): boolean {
  return key === "link" && isObject(a) && isObject(b) ? a.href === b.href : equal(a, b);
}

/** Whether two values differ by no more than an editor's save: its links' attributes, and keys that are unset or empty. */
export function isAlike(a: Json | undefined, b: Json | undefined): boolean {
  if (Array.isArray(a) && Array.isArray(b)) return a.length === b.length && a.every((item, at) => isAlike(item, b[at]));
  if (!isObject(a) || !isObject(b)) return equal(a, b) || (isUnset(a) && isUnset(b));
  return Object.keys({ ...a, ...b }).every((key) => isAlike(a[key], b[key]) || isSameMark(key, a[key], b[key]));
}

/** The same for blocks, where a save may also write out the defaults of the type. */
export function areAlike(catalog: Catalog, a: Block, b: Block): boolean {
  const data = (block: Block): JsonObject => ({ ...catalog.of(block)?.defaults, ...block.data });
  return a.type === b.type && isAlike(data(a), data(b)) && isAlike(a.tunes, b.tunes);
}

function isUnset(value: Json | undefined): boolean {
  if (typeof value === "object" && value !== null) return Object.values(value).every(isUnset);
  return value === undefined || value === null || value === false || value === "";
}
