import type { Changes } from "../../document/changes.js";
import { ancestors, type Reader } from "../../document/model.js";
import type { Draft } from "../draft.js";
import { setListDepth } from "../insert.js";

const levelOf = (doc: Reader, id: string): number => ancestors(doc, id).length;

/**
 * A Blok list item stores how deep it is nested. A change has that for the document it was made on, so this corrects it
 * where others have nested things differently. An item under no other item is left alone, as a flat list has its own depths.
 */
export function settleListDepths(draft: Draft, { blocks }: Changes): void {
  const changed = new Set(blocks.map(({ id }) => id));
  const settle = (id: string): void => {
    if (draft.get(draft.block(id).parent ?? "")?.type === "list") setListDepth(draft, id);
  };
  const settleOthersIn = (id: string): void => {
    for (const child of draft.children(id)) (changed.has(child) ? settleOthersIn : settle)(child);
  };
  for (const { id, before, after } of blocks) {
    const now = after?.block.type === "list" && draft.get(id);
    if (!now) continue;
    if (after.place && levelOf(draft, id) !== after.place.depth) settle(id);
    // The item is not under the parent that its new depth was meant for: others moved it, or its own move clashed.
    if (before?.block.data.depth !== after.block.data.depth && now.parent !== after.block.parent)
      setListDepth(draft, id);
    if (after.place && draft.base.get(id) && levelOf(draft.base, id) !== levelOf(draft, id)) settleOthersIn(id);
  }
}
