import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import * as Y from "yjs";
import { catalogs } from "../../src/dialects/index.js";
import { decodeData } from "../../src/document/catalog.js";
import { walk } from "../../src/document/model.js";
import { canIntegrate } from "../../src/room/admit.js";
import { newBlockMap } from "../../src/room/blok/edit.js";
import { KeyedList } from "../../src/room/blok/keyed-list.js";
import { readPage } from "../../src/room/blok/layout.js";
import { readRoom } from "../../src/room/index.js";
import { corpus } from "../support/corpus-text.js";
import { exportRoom } from "../support/room-export.js";

const all = catalogs();
const root = join(corpus ?? "", "rooms", "rooms");
const names = corpus ? readdirSync(root) : [];

function vector(name) {
  const read = (file) =>
    existsSync(join(root, name, file)) ? readFileSync(join(root, name, file), "utf8") : undefined;
  const ydoc = new Y.Doc();
  for (const text of [read("update.b64"), read("update-2.b64")]) {
    if (!text) continue;
    expect(canIntegrate(ydoc, Buffer.from(text, "base64"))).toBe(true);
    Y.applyUpdate(ydoc, Buffer.from(text, "base64"));
  }
  return { ydoc, blocks: JSON.parse(read("blocks.json") ?? ""), page: JSON.parse(read("page.json") ?? "{}") };
}

/** The shared type at each path under a value. */
function typesOf(value, path = "", types = {}) {
  const list = KeyedList.of(value);
  const classes = { XmlText: Y.XmlText, Text: Y.Text, Array: Y.Array, Map: Y.Map };
  types[path] = list ? "keyed" : (Object.keys(classes).find((name) => value instanceof classes[name]) ?? "atomic");
  const items = list ? list.keys().map((key) => list.rows.get(key)) : value instanceof Y.Array && value.toArray();
  const inner = items ? items.entries() : value instanceof Y.Map ? value.entries() : [];
  for (const [key, item] of inner) typesOf(item, `${path}/${key}`, types);
  return types;
}

test.skipIf(!corpus)("the room vectors are there (set COSCRIBE_CORPUS to run these tests)", () => {
  expect(names.length).toBeGreaterThan(0);
});

describe.each(names)("%s", (name) => {
  test("exports as Blok does", () => {
    const { ydoc, blocks, page } = vector(name);
    expect(exportRoom(ydoc)).toEqual(blocks);
    expect(readPage(ydoc.getMap("page"))).toEqual(page);
  });

  test("reads as a document of the same blocks, with those whose parent is missing at the top level", () => {
    const { ydoc, blocks } = vector(name);
    const room = readRoom(ydoc, all);
    const ids = new Set(blocks.map(({ id }) => id));
    const under = (parent) =>
      blocks
        .filter((block) => (ids.has(block.parent) ? block.parent : null) === parent)
        .flatMap(({ id, type, data, tunes = {} }) => [
          { id, type, parent, data: decodeData(type, data, all.blok2), tunes },
          ...under(id),
        ]);
    expect([...walk(room)].map(([{ meta: _meta, ...block }]) => block)).toEqual(under(null));
    expect(room.size).toBe(blocks.length);
  });

  test("is seeded with the shared types that Blok chose", () => {
    const { ydoc, blocks } = vector(name);
    const ours = new Y.Doc().getMap<Y.Map<unknown>>("blocks");
    for (const { id, type, data, tunes = {} } of blocks) {
      const map = ours.set(id, newBlockMap({ id, type, data, tunes, parent: null, meta: {} }, all.blok2));
      const theirs = ydoc.getMap<Y.Map<unknown>>("blocks").get(id);
      const expected = typesOf(theirs?.get("data"));
      // This vector is older than the rule that makes an empty property a keyed list.
      if (name === "database-rows" && data.properties?.tags?.length === 0) expected["/properties/tags"] = "keyed";
      expect(typesOf(map.get("data")), id).toEqual(expected);
      expect(typesOf(map.get("tunes")), id).toEqual(typesOf(theirs?.get("tunes") ?? new Y.Doc().getMap()));
    }
  });
});
