import * as Y from "yjs";
import type { Catalog } from "../../document/catalog.js";
import { isObject, type Json, type JsonObject, keysOf, type Path } from "../../document/json.js";
import { MAX_JSON_DEPTH } from "../../document/limits.js";
import { keysOfList } from "../../document/merge/align.js";
import { newId } from "../../document/model.js";
import { isRich } from "../../document/rich/text.js";
import { KeyedList } from "./keyed-list.js";
import { roomSafe } from "./layout.js";
import { readRich, sharedRich } from "./rich.js";

/** Converts a Yjs value to JSON. A Y.XmlText becomes rich text, and a Y.Text a string. */
export function fromShared(value: unknown, depth = 0): Json {
  if (depth > MAX_JSON_DEPTH) return null;
  const inner = (item: unknown): Json => fromShared(item, depth + 1);
  if (value instanceof Y.XmlText) return readRich(value);
  if (value instanceof Y.Text) return value.toString();
  if (value instanceof Y.Array || Array.isArray(value)) return Array.from(value, inner);
  const list = KeyedList.of(value);
  if (list) return list.keys().map((key) => inner(list.rows.get(key)));
  const plain =
    isObject(value) && !(value instanceof Y.AbstractType) && !(value instanceof Y.Doc) && !ArrayBuffer.isView(value);
  if (value instanceof Y.Map || plain) {
    const entries = value instanceof Y.Map ? [...value.entries()] : Object.entries(value as JsonObject);
    return Object.fromEntries(
      entries.filter(([, item]) => item !== undefined).map(([key, item]) => [key, inner(item)]),
    );
  }
  if (typeof value === "bigint") return Number(value);
  return typeof value === "string" || typeof value === "number" || typeof value === "boolean" ? value : null;
}

/** The child of a Y.Map, Y.Array or keyed list under `key`. Undefined when `holder` is none of those. */
export function sharedChild(holder: unknown, key: string | number): unknown {
  const list = KeyedList.of(holder);
  if (list) return list.rows.get(list.keys()[Number(key)] ?? "");
  if (holder instanceof Y.Map) return holder.get(String(key));
  return holder instanceof Y.Array ? holder.get(Number(key)) : undefined;
}

const PLAIN_TEXT = new Set(["text", "code", "caption", "title", "alt", "artist"]);
const ALWAYS_ARRAYS = new Set(
  `blocks filters sorts calculations hiddenGroups collapsedGroups filterRules colorRules tableProperties buttonActions
  pageLayoutPlacements pageLayoutSections`.split(/\s+/),
);
const EMPTY_KEYED = new Set(["definitions", "triggers", "actions"]);

/** Converts the JSON values of one block to the Yjs types that Blok would use. Paths start with `data` or `tunes`. */
export class YValueBuilder {
  readonly #rich: Set<string>;
  readonly #holdsItems: boolean;

  constructor(block: { type: string; data: JsonObject }, catalog: Catalog) {
    this.#rich = new Set(catalog.richPaths(block).map((path) => `data.${path.join(".")}`));
    this.#holdsItems = catalog.rulesOf(block).lists === "items";
  }

  isRich(path: Path): boolean {
    return this.#rich.has(path.join("."));
  }

  share(value: Json | undefined, path: Path): unknown {
    if (typeof value === "string") {
      const direct = path.length === 2 && path[0] === "data" && PLAIN_TEXT.has(String(path[1]));
      return direct ? new Y.Text(roomSafe(value)) : roomSafe(value);
    }
    if (Array.isArray(value)) return this.isRich(path) && isRich(value) ? sharedRich(value) : this.#list(value, path);
    if (!isObject(value)) return value ?? null;
    return new Y.Map(keysOf(value).map((key) => [roomSafe(key), this.share(value[key], [...path, key])]));
  }

  /** The entries of a keyed list for `items`, which start at index `at`. */
  entries(items: Json[], path: Path, at: number, taken: (key: string) => boolean): [string, unknown][] {
    const used = new Set<string>();
    return items.map((item, index) => {
      const [wanted] = keysOfList([item]) ?? [];
      const key = wanted !== undefined && !used.has(wanted) && !taken(wanted) ? wanted : newId();
      used.add(key);
      return [roomSafe(key), this.row(item, [...path, at + index])];
    });
  }

  /** An item of a keyed list. A table row is a Y.Array, although its cells have ids. */
  row(item: Json | undefined, path: Path): unknown {
    const cells =
      Array.isArray(item) && !this.isRich(path) && item.every((cell) => typeof cell === "object" && cell !== null);
    return cells ? this.#array(item, path) : this.share(item, path);
  }

  #list(items: Json[], path: Path): unknown {
    const key = String(path.at(-1));
    // Editor.js items and rows of rich cells always go in a Y.Array, so that concurrent additions merge.
    if ((this.#holdsItems && key === "items") || this.isRich([...path, 0])) return this.#array(items, path);
    const keyed = items.length > 0 && (items.every(Array.isArray) || (items.every(isObject) && keysOfList(items)));
    const nested = path.length > 2 || path[0] === "tunes";
    const emptyKeyed =
      items.length === 0 && nested && (EMPTY_KEYED.has(key) || (path.length === 3 && path[1] === "properties"));
    if (keyed || emptyKeyed) return KeyedList.create(this.entries(items, path, 0, () => false));
    const containers = items.length > 0 && items.every((item) => typeof item === "object" && item !== null);
    if (containers || (nested && ALWAYS_ARRAYS.has(key))) return this.#array(items, path);
    return JSON.parse(JSON.stringify(items), (_, item) => (typeof item === "string" ? roomSafe(item) : item));
  }

  #array(items: Json[], path: Path): Y.Array<unknown> {
    const array = new Y.Array<unknown>();
    array.push(items.map((item, index) => this.share(item, [...path, index])));
    return array;
  }
}
