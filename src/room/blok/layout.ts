import * as Y from "yjs";
import { isObject, type Json, type JsonObject } from "../../document/json.js";
import type { Page } from "../../document/model.js";

export type BlockMap = Y.Map<unknown>;

export interface Roots {
  blocks: Y.Map<unknown>;
  root: Y.Array<unknown>;
  page: Y.Map<unknown>;
}

export function rootsOf(doc: Y.Doc): Roots {
  return { blocks: doc.getMap("blocks"), root: doc.getArray("root"), page: doc.getMap("page") };
}

/** Whether an entry of the `blocks` map is a well-formed block. Readers ignore entries that are not. */
export function isBlockMap(value: unknown): value is BlockMap {
  return (
    value instanceof Y.Map &&
    typeof value.get("id") === "string" &&
    typeof value.get("type") === "string" &&
    value.get("data") instanceof Y.Map
  );
}

/** The keys of `meta` that a room stores, each with the `typeof` of its value. */
export const STAMPS = new Map([
  ["createdAt", "number"],
  ["createdBy", "string"],
  ["createdWith", "string"],
  ["lastEditedAt", "number"],
  ["lastEditedBy", "string"],
  ["lastEditedWith", "string"],
]);

export function stampsOf(block: BlockMap): JsonObject {
  const stamps: JsonObject = {};
  for (const [key, type] of STAMPS) if (typeof block.get(key) === type) stamps[key] = block.get(key) as Json;
  return stamps;
}

/** The page fields. One that is malformed reads as absent. */
export function readPage(page: { get(key: string): unknown }): Partial<Page> {
  const [title, icon, cover] = [page.get("title"), page.get("icon"), page.get("cover")];
  const filled = (value: unknown): value is string => typeof value === "string" && value !== "";
  const picture = (value: JsonObject): boolean => value.type === "image" && filled(value.url);
  const placed = ({ position = 0 }: JsonObject): boolean =>
    Number.isInteger(position) && Number(position) >= 0 && Number(position) <= 100;
  const hasIcon = isObject(icon) && (picture(icon) || (icon.type === "emoji" && filled(icon.value)));
  const hasCover =
    isObject(cover) && (picture(cover) || (cover.type === "gallery" && filled(cover.id))) && placed(cover);
  return { ...(filled(title) && { title }), ...(hasIcon && { icon }), ...(hasCover && { cover }) };
}

/** A room cannot carry U+0000 or half a surrogate pair: replicas would read them differently. */
export function roomSafe(text: string): string {
  return text.replaceAll("\0", "").toWellFormed();
}
