import { isObject, type Json, type JsonObject } from "../document/json.js";
import { type Block, newId, walk } from "../document/model.js";
import type { Draft } from "./draft.js";
import { setListDepth } from "./insert.js";
import { cellOfSpot, checkFits, joinCell, type Spot } from "./place.js";

/** Copies a block and all it holds under new ids, and returns the copy's id. Comments stay with the original. */
export function copyBlock(draft: Draft, root: Block, spot: Spot): string {
  const inner = [...walk(draft, root.id)].map(([block]) => block).filter((block) => block.type !== "database-comment");
  checkFits(draft, root.type, spot);
  const restricted = cellOfSpot(draft, spot) && inner.find((block) => draft.catalog.of(block)?.restrictedInCell);
  if (restricted) checkFits(draft, restricted.type, spot);
  const ids = new Map([root, ...inner].map((block) => [block.id, newId()]));
  const idOf = (id: string | null): string => ids.get(id ?? "") ?? "";

  for (const block of [root, ...inner]) {
    const parent = block === root ? spot.parent : idOf(block.parent);
    const after = block === root ? spot.after : (draft.children(parent).at(-1) ?? null);
    const indent = block.meta.indent === undefined ? {} : { indent: block.meta.indent };
    const copy = { id: idOf(block.id), type: block.type, parent, data: block.data, tunes: block.tunes, meta: indent };
    if (block.type === "page") {
      draft.warn("CORRECTED", "A sub-page has one home, so its copy is a link to it.", { blockId: copy.id });
      draft.add({ ...copy, type: "page-link", data: { pageId: block.data.pageId } }, after);
    } else if (block.type === "table" || block.type === "database") {
      draft.add({ ...copy, data: renamed(block.data, ids) as JsonObject, spelling: block.spelling }, after);
    } else draft.add(withoutAnchor(draft, { ...copy, source: block.source, spelling: block.spelling }), after);
  }
  joinCell(draft, idOf(root.id), spot);
  if (spot.parent !== root.parent) setListDepth(draft, idOf(root.id));
  return idOf(root.id);
}

/** The copy of a heading in the same document. Links to an anchor must still lead to the original. */
export function withoutAnchor(draft: Draft, copy: Block): Block {
  const { anchor, ...data } = copy.data;
  if (copy.type !== "header" || !anchor) return copy;
  draft.warn("CORRECTED", "An anchor names one heading, so the copy has none.", { blockId: copy.id });
  return { ...copy, data };
}

/** The blocks under the ids that `idFor` gives them, also where one names another. */
export function withIds(blocks: Block[], idFor: (block: Block, index: number) => string): Block[] {
  const ids = new Map(blocks.map((block, index) => [block.id, idFor(block, index)]));
  return blocks.map((block) => ({
    ...block,
    id: ids.get(block.id) ?? block.id,
    parent: ids.get(block.parent ?? "") ?? null,
    data: block.type === "table" || block.type === "database" ? (renamed(block.data, ids) as JsonObject) : block.data,
  }));
}

/** Replaces the block ids inside a table's or database's data: in cells' `blocks`, and as keys of views' `rowOrder`. */
function renamed(value: Json | undefined, ids: Map<string, string>, key = ""): Json | undefined {
  if (Array.isArray(value)) {
    return value.map((item) => (key === "blocks" && ids.get(item as string)) || (renamed(item, ids) ?? null));
  }
  if (!isObject(value)) return value;
  const name = (inner: string): string => (key === "rowOrder" && ids.get(inner)) || inner;
  return Object.fromEntries(Object.entries(value).map(([inner, item]) => [name(inner), renamed(item, ids, inner)]));
}
