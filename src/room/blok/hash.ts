import * as Y from "yjs";
import { canonical } from "../../document/json.js";
import { Hash } from "../hash.js";
import { KeyedList } from "./keyed-list.js";
import type { BlockMap } from "./layout.js";
import { fromShared } from "./values.js";

export function hashBlock(id: string, map: BlockMap): number {
  const hash = new Hash().text(`${id}\0${map.get("type")}\0${map.get("parentId")}`);
  feed(hash, map.get("data"));
  feed(hash, map.get("tunes"));
  return hash.value;
}

/** Hashes a Yjs value by its content, regardless of how it is split into items. Far cheaper than reading it as JSON. */
function feed(hash: Hash, value: unknown, depth = 0): void {
  if (value instanceof Y.Text) feedText(hash, value);
  else if (value instanceof Y.Map && depth < 8 && !KeyedList.of(value)) {
    for (const key of [...value.keys()].sort()) feed(hash.text(`\0{${key}\0`), value.get(key), depth + 1);
  } else hash.text(canonical(fromShared(value)));
  hash.text("\0}");
}

function feedText(hash: Hash, text: Y.Text): void {
  let marks: Record<string, unknown> | undefined;
  let [fed, current] = ["{}", "{}"];
  for (let item = text._start; item; item = item.right) {
    const { content } = item;
    if (item.deleted) continue;
    if (content instanceof Y.ContentFormat) {
      marks = { ...marks, [content.key]: content.value ?? undefined };
      current = canonical(marks);
      continue;
    }
    if (fed !== current) hash.text(`\0${current}`);
    fed = current;
    hash.text(content instanceof Y.ContentString ? content.str : `\0${canonical(fromShared(content.getContent()))}`);
  }
}
