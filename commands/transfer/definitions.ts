import { type Block, type Reader, walk } from "../../src/document/model.js";
import { definedLabels, refersTo } from "../../src/markdown/source/labels.js";
import type { Definition } from "../../src/plan/parcel.js";

/** The definitions in a block, which may hold several lines of them. */
function definitionsOf(block: Block): Definition[] {
  if (definedLabels(block).length === 0) return [];
  return String(block.data.text)
    .split(/\n(?= {0,3}\[(?:[^[\]\\]|\\.)+\]:)/)
    .flatMap((text) =>
      definedLabels(withText(block, text))
        .slice(0, 1)
        .map((label) => ({ label, text })),
    );
}

function withText(block: Block, text: string): Block {
  return { ...block, data: { text }, spelling: undefined };
}

/** A document's definitions by label. Of two with one label, the first counts. */
export function definitionsIn(doc: Reader): Map<string, Definition & { block: Block }> {
  const found = new Map<string, Definition & { block: Block }>();
  for (const [block] of walk(doc))
    for (const one of definitionsOf(block)) if (!found.has(one.label)) found.set(one.label, { ...one, block });
  return found;
}

/** The definitions among `blocks`, and those elsewhere in the document that they use, also through a footnote. */
export function definitionsFor(doc: Reader, blocks: Block[]): Definition[] {
  const inside = blocks.flatMap(definitionsOf).map((one) => ({ ...one, inside: true }));
  const all = definitionsIn(doc);
  const spare = new Map(all);
  for (const { label } of inside) spare.delete(label);
  const used = new Set<string>();
  for (let users = blocks.filter(({ type }) => type !== "code"); users.length > 0; ) {
    const isUsed = refersTo(users);
    const found = [...spare.values()].filter(({ label }) => isUsed(label) && !used.has(label));
    for (const { label } of found) used.add(label);
    users = found.map(({ block, text }) => withText(block, text));
  }
  return [...inside, ...[...all.values()].flatMap(({ label, text }) => (used.has(label) ? { label, text } : []))];
}
