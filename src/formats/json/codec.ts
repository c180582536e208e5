import { type Catalog, decodeData, stillToConvert } from "../../document/catalog.js";
import type { Shaped } from "../../document/field.js";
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
  type Path,
} from "../../document/json.js";
import type { Block } from "../../document/model.js";
import { toHtml } from "../../document/rich/html-write.js";
import { withMarkers } from "../../document/rich/markers.js";
import { isRich, type Rich } from "../../document/rich/text.js";
import { holding } from "../../document/sharing/narrow.js";
import { type JsonText, parseText, reparseText } from "./outline.js";

/** A block with the JSON that it was decoded from. */
export interface Decoded {
  block: Block;
  json: JsonText;
}

/** The JSON of a block, which is always an object. */
export function storedOf(decoded: Decoded | undefined): JsonObject | undefined {
  return decoded?.json.root.value as JsonObject | undefined;
}

/** The id that a stored block states, if it states one. */
export function statedId({ id }: JsonObject): string | undefined {
  return (typeof id === "string" && id !== "") || typeof id === "number" ? String(id) : undefined;
}

/** With `known`, another version of the block, only what differs is read, and the rest is shared with it. */
export function decodeBlock(
  source: string,
  { id, parent }: Pick<Block, "id" | "parent">,
  catalog: Catalog,
  known?: Decoded,
): Decoded {
  const json = known ? reparseText(known.json, source) : parseText(source);
  if (json === known?.json) return { json, block: { ...known.block, id, parent } };
  const { id: _id, type, data, tunes, parent: _parent, content, ...meta } = json.root.value as JsonObject;
  const listsChildren = Array.isArray(content) && catalog.rules.nests;
  if (content !== undefined && content !== null && !listsChildren) meta.content = content;
  const name = String(type);
  const { data: was } = storedOf(known) ?? {};
  const earlier =
    known && isObject(was) ? { from: { type: known.block.type, data: was }, to: known.block.data } : undefined;
  const block = {
    id,
    type: name,
    parent,
    data: decodeData(name, data, catalog, earlier),
    tunes: isObject(tunes) ? tunes : {},
    meta,
    source,
  };
  return { block, json };
}

/**
 * A block as the JSON to store. `origin` is its `source`, decoded. Whatever is unchanged from that keeps its stored form,
 * even a missing id.
 */
export function encodeBlock(block: Block, children: readonly string[], catalog: Catalog, origin?: Decoded): JsonObject {
  const old = storedOf(origin) ?? { id: block.id };
  const blank = (value: Json | undefined): Json | undefined => (value === null || equal(value, []) ? value : undefined);
  const noTunes = isObject(old.tunes) && keysOf(old.tunes).length > 0 ? undefined : old.tunes;
  return extended(block.meta, {
    id: (statedId(old) ?? block.id) === block.id ? old.id : block.id,
    type: block.type,
    data: encodeData(block, origin?.block ?? { type: "", data: {}, tunes: {} }, old.data, catalog),
    tunes: keysOf(block.tunes).length > 0 ? block.tunes : noTunes,
    parent: block.parent ?? blank(old.parent),
    content: children.length > 0 ? [...children] : (block.meta.content ?? blank(old.content)),
  });
}

function notesIn({ tunes: { footnotes } }: Pick<Block, "tunes">): number {
  return Array.isArray(footnotes) ? footnotes.length : 0;
}

/** `old` is the stored form of the data of `before`. */
function encodeData(
  block: Block,
  before: Shaped & Pick<Block, "tunes">,
  old: Json | undefined,
  catalog: Catalog,
): Json | undefined {
  if (before.type === block.type && equal(before.data, block.data)) return old;

  const rules = catalog.rulesOf(block);
  if (rules.text === "segments" && block.source === undefined) return block.data;
  const { data, paths: all } = stillToConvert(catalog, block, isObject(old) ? { from: before, to: old } : undefined);
  const paths = all.filter((path) => isRich(getAt(block.data, path)));
  // Only a text that starts as one of these does can be equal to it.
  const startOf = (rich: Json | undefined): unknown => (rich as Rich | undefined)?.[0]?.text;
  const alikeIn = (searched: Shaped, other: Shaped): Path[] => {
    const starts = new Set(
      paths
        .map((path) => getAt(other.data, path))
        .filter(isRich)
        .map(startOf),
    );
    const alike = holding((list) => starts.has(startOf(list)));
    return starts.size > 0 ? catalog.richPathsIn(searched, alike) : [];
  };
  let texts: Set<string> | undefined;
  // Look up stored HTML by content rather than path, so that an item keeps it when others are inserted before it.
  const spellings = new Map(
    alikeIn(before, block).map((path) => [canonical(getAt(before.data, path)), getAt(old, path)]),
  );
  return mapAt(data, paths, (_, path) => {
    const [rich, had, stored] = [getAt(block.data, path) as Rich, getAt(before.data, path), getAt(old, path)];
    if (equal(had, rich) && (stored !== undefined || before.type === block.type)) return stored as Json;
    if (rules.text === "segments") return rich;
    const known = spellings.get(canonical(rich));
    if (typeof known === "string") return known;
    let html = toHtml(rich, rules);
    const edited = typeof stored === "string" && isRich(had) ? toHtml(rich, rules, stored) : html;
    // The HTML at this path is the item's own only if its old text has not moved elsewhere.
    if (edited !== html) {
      texts ??= new Set(alikeIn(block, before).map((other) => canonical(getAt(block.data, other))));
      if (!texts.has(canonical(had))) html = edited;
    }
    // A room knows a marker only as a superscript, so one that is copied or brought back there has no stored tag.
    if (notesIn(block) > notesIn(before)) html = withMarkers(html, notesIn(block));
    return catalog.of(block)?.respell?.(html) ?? html;
  });
}
