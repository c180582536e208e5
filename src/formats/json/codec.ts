import type { Catalog } from "../../document/catalog.js";
import { decodeData } from "../../document/catalog.js";
import {
  canonical,
  equal,
  extended,
  getAt,
  isObject,
  type Json,
  type JsonObject,
  keysOf,
  mapAt,
} from "../../document/json.js";
import type { Block } from "../../document/model.js";
import { toHtml } from "../../document/rich/html-write.js";
import { isRich, type Rich } from "../../document/rich/text.js";

/** The id that a stored block states, if it states one. */
export function statedId({ id }: JsonObject): string | undefined {
  return (typeof id === "string" && id !== "") || typeof id === "number" ? String(id) : undefined;
}

export function decodeBlock(source: string, id: string, parent: string | null, catalog: Catalog): Block {
  const { id: _id, type, data, tunes, parent: _parent, content, ...meta } = JSON.parse(source) as JsonObject;
  const listsChildren = Array.isArray(content) && catalog.rules.nests;
  if (content !== undefined && content !== null && !listsChildren) meta.content = content;
  const name = String(type);
  return {
    id,
    type: name,
    parent,
    data: decodeData(name, data, catalog),
    tunes: isObject(tunes) ? tunes : {},
    meta,
    source,
  };
}

/** A block as the JSON to store. Whatever is unchanged from `block.source` keeps its stored form, even a missing id. */
export function encodeBlock(block: Block, children: readonly string[], catalog: Catalog): JsonObject {
  const old: JsonObject = block.source === undefined ? { id: block.id } : JSON.parse(block.source);
  const blank = (value: Json | undefined): Json | undefined => (value === null || equal(value, []) ? value : undefined);
  const noTunes = isObject(old.tunes) && keysOf(old.tunes).length > 0 ? undefined : old.tunes;
  return extended(block.meta, {
    id: (statedId(old) ?? block.id) === block.id ? old.id : block.id,
    type: block.type,
    data: encodeData(block, old, catalog),
    tunes: keysOf(block.tunes).length > 0 ? block.tunes : noTunes,
    parent: block.parent ?? blank(old.parent),
    content: children.length > 0 ? [...children] : (block.meta.content ?? blank(old.content)),
  });
}

function encodeData(block: Block, old: JsonObject, catalog: Catalog): Json | undefined {
  const before = { type: String(old.type), data: decodeData(String(old.type), old.data, catalog) };
  if (before.type === block.type && equal(before.data, block.data)) return old.data;

  const rules = catalog.rulesOf(block);
  if (rules.text === "segments" && block.source === undefined) return block.data;
  const paths = catalog.richPaths(block).filter((path) => isRich(getAt(block.data, path)));
  const texts = new Set(paths.map((path) => canonical(getAt(block.data, path))));
  // Look up stored HTML by content rather than path, so that an item keeps it when others are inserted before it.
  const spellings = new Map(
    catalog.richPaths(before).map((path) => [canonical(getAt(before.data, path)), getAt(old.data, path)]),
  );
  return mapAt(block.data, paths, (rich, path) => {
    const [had, stored] = [getAt(before.data, path), getAt(old.data, path)];
    if (equal(had, rich) && (stored !== undefined || before.type === block.type)) return stored as Json;
    if (rules.text === "segments") return rich;
    const edited = typeof stored === "string" && isRich(had) && !texts.has(canonical(had));
    const known = spellings.get(canonical(rich));
    if (typeof known === "string") return known;
    const html = toHtml(rich as Rich, rules, edited ? stored : "");
    return catalog.of(block)?.respell?.(html) ?? html;
  });
}
