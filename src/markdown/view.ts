import type { Catalog } from "../document/catalog.js";
import type { Block, Reader } from "../document/model.js";
import { writeTag } from "./block-tags.js";
import { type RenderOptions, renderRun } from "./render.js";
import type { Marker } from "./render-lists.js";
import { shownAs } from "./shown.js";

/** A block and its descendants as tagged Markdown. Joined, a document's pieces are what `doc_read` returns. */
export interface Piece {
  id: string;
  text: string;
}

/** How a read is rendered. With `tags`, the first part of each block gets one. */
export function viewOptions(tags: boolean): RenderOptions {
  const seen = new Set<string>();
  const tag: RenderOptions["tag"] = ({ owner, kind }) => {
    if (!tags || seen.has(owner)) return "";
    seen.add(owner);
    return writeTag(owner, kind);
  };
  return { notation: true, fences: true, tag };
}

/** The pieces for `ids` from index `start` on, rendered lazily. */
export function* pieces(
  doc: Reader,
  catalog: Catalog,
  ids: readonly string[],
  start = 0,
  options = viewOptions(true),
): Generator<Piece> {
  const at = (index: number): Block | undefined => doc.get(ids[index] ?? "");
  const depth = (block: Block | undefined): number => (block?.type === "list" ? Number(block.data.depth) || 0 : -1);
  let marker: Marker | undefined;
  let index = start;
  // Start rendering at the first item of the list, since an item's number depends on those before it.
  while (index > 0 && /list|toggle/i.test(at(index - 1)?.type ?? "")) index--;
  while (index < ids.length) {
    const first = index++;
    const block = at(first);
    const nodes = block ? shownAs(block, doc, catalog) : [];
    // Blok 1 nests items only by `depth`, so put the deeper items that follow into the same piece.
    while (depth(block) >= 0 && depth(at(index)) > depth(block))
      nodes.push(...shownAs(at(index++) as Block, doc, catalog));
    const run = renderRun(nodes, options, marker);
    marker = run.marker;
    const gap = first === 0 || run.continues ? "" : "\n";
    if (index > start && run.markdown) yield { id: ids[first] ?? "", text: `${gap}${run.markdown}\n` };
  }
}
