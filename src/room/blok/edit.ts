import * as Y from "yjs";
import type { Catalog } from "../../document/catalog.js";
import { getAt, type Json, type Path } from "../../document/json.js";
import type { Block } from "../../document/model.js";
import { type Edit, partsOf } from "../../document/ops.js";
import { KeyedList } from "./keyed-list.js";
import { type BlockMap, roomSafe, STAMPS } from "./layout.js";
import { editText } from "./rich.js";
import { sharedChild, YValueBuilder } from "./values.js";

export function newBlockMap(block: Block, catalog: Catalog): BlockMap {
  const builder = new YValueBuilder(block, catalog);
  const stamps = Object.entries(block.meta).filter(([key, value]) => typeof value === STAMPS.get(key));
  return new Y.Map<unknown>([
    ["id", block.id],
    ["type", roomSafe(block.type)],
    ["data", builder.share(block.data, ["data"])],
    ["tunes", builder.share(block.tunes, ["tunes"])],
    ["contentIds", new Y.Array()],
    ...(block.parent === null ? [] : [["parentId", block.parent] as [string, unknown]]),
    ...stamps,
  ]);
}

/**
 * Applies one edit to a block's Yjs types in place, so that concurrent edits inside them survive. `block` is the block
 * after the edit. If the path ends inside a plain JSON value, that whole value is replaced.
 */
export function editBlockMap(map: BlockMap, edit: Edit, block: Block, builder: () => YValueBuilder): void {
  if (edit.op === "type") {
    map.set("type", edit.type);
    return;
  }
  const [part, key] = edit.path;
  if (part === "meta") {
    if (edit.op !== "set" || !STAMPS.has(String(key))) return;
    if (edit.value === undefined) map.delete(String(key));
    else map.set(String(key), edit.value);
    return;
  }

  // Follow the path for as long as it leads through Yjs types.
  const chain: unknown[] = [map];
  for (const step of edit.path) {
    const next = sharedChild(chain.at(-1), step);
    if (!(next instanceof Y.AbstractType)) break;
    chain.push(next);
  }
  const reached = chain.length > edit.path.length ? chain.at(-1) : undefined;
  if (reached && editInPlace(reached, edit, getAt(partsOf(block), edit.path), builder)) return;

  const depth = Math.min(
    chain.findLastIndex((holder) => !(holder instanceof Y.Text)),
    edit.path.length - 1,
  );
  const path = edit.path.slice(0, depth + 1);
  replace(chain[depth], path, getAt(partsOf(block), path), builder());
}

function editInPlace(
  shared: unknown,
  edit: Exclude<Edit, { op: "type" }>,
  result: Json | undefined,
  builder: () => YValueBuilder,
): boolean {
  const { path } = edit;
  if (edit.op === "text") {
    if (!(shared instanceof Y.Text) || shared instanceof Y.XmlText === (typeof result === "string")) return false;
    editText(shared, edit.delta);
    return true;
  }
  const list = KeyedList.of(shared);
  if (edit.op === "set" || !(list || shared instanceof Y.Array)) return false;
  const array = shared as Y.Array<unknown>;
  if (edit.op === "reorder") {
    if (list) list.move(edit.from, edit.to);
    else {
      array.delete(edit.from);
      array.insert(edit.to, [builder().share((result as Json[])[edit.to], [...path, edit.to])]);
    }
  } else if (list) {
    const leaving = new Set(list.keys().slice(edit.at, edit.at + edit.remove));
    list.splice(
      edit.at,
      edit.remove,
      builder().entries(edit.insert, path, edit.at, (key) => list.rows.has(key) && !leaving.has(key)),
    );
  } else {
    array.delete(edit.at, edit.remove);
    array.insert(
      edit.at,
      edit.insert.map((item, index) => builder().share(item, [...path, edit.at + index])),
    );
  }
  return true;
}

function replace(holder: unknown, path: Path, value: Json | undefined, builder: YValueBuilder): void {
  const key = path.at(-1) ?? "";
  const list = KeyedList.of(holder);
  if (list) list.rows.set(list.keys()[Number(key)] ?? "", builder.row(value, path));
  else if (holder instanceof Y.Array) {
    holder.delete(Number(key));
    holder.insert(Number(key), [builder.share(value, path)]);
  } else if (value === undefined) (holder as BlockMap).delete(String(key));
  else (holder as BlockMap).set(roomSafe(String(key)), builder.share(value, path));
}
