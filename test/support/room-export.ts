import * as Y from "yjs";
import { keysOf } from "../../src/document/json.js";
import { type BlockMap, isBlockMap, rootsOf, stampsOf } from "../../src/room/blok/layout.js";
import { cycleBreakers, orderArray, statedParent } from "../../src/room/blok/tree.js";
import { fromShared } from "../../src/room/blok/values.js";
import type { Loose } from "./folder.js";

/**
 * A room's blocks exactly as Blok's service exports them. Unlike a write-back, this keeps links to missing blocks and
 * repeated children.
 */
export function exportRoom(ydoc: Y.Doc): Loose[] {
  const roots = rootsOf(ydoc);
  const maps = new Map([...roots.blocks].filter((entry): entry is [string, BlockMap] => entry[1] instanceof Y.Map));
  const parents = new Map([...maps].map(([id, map]) => [id, statedParent(id, map)]));
  for (const id of cycleBreakers(parents)) parents.set(id, null);
  const listed = (id: string | null) => (orderArray(roots, id)?.toArray() ?? []) as string[];

  const taken = new Set<string>();
  const take = (id: string) => {
    if (taken.has(id)) return;
    taken.add(id);
    takeChildren(id);
  };
  const takeChildren = (owner: string | null) => {
    for (const id of listed(owner)) if (parents.get(id) === owner) take(id);
  };
  takeChildren(null);
  const ids = [...maps.keys()].sort();
  for (const id of ids) if (!maps.has(parents.get(id) as string)) take(id);
  for (const id of ids) take(id);

  return [...taken].flatMap((id) => {
    const [map, parent] = [maps.get(id), parents.get(id)];
    if (!isBlockMap(map)) return [];
    const tunes: Loose = map.get("tunes") instanceof Y.Map ? fromShared(map.get("tunes")) : {};
    const content = listed(id).filter((child) => !maps.has(child) || parents.get(child) === id);
    return {
      id: map.get("id"),
      type: map.get("type"),
      data: fromShared(map.get("data")),
      ...(keysOf(tunes).length > 0 && { tunes }),
      ...(parent !== null && { parent }),
      ...(content.length > 0 && { content }),
      ...stampsOf(map),
    };
  });
}
