import type { Block, Reader } from "./model.js";

/** A heading's rank, 1 to 6. Undefined for any other block. */
export function headingLevel(block: Block | undefined): number | undefined {
  if (block?.type !== "header" && block?.type !== "heading") return undefined;
  return Math.min(6, Math.max(1, Math.trunc(Number(block.data.level)) || 2));
}

/** A heading and the siblings after it, up to the next heading of its rank or a higher one. */
export function sectionIds(doc: Reader, heading: Block): string[] {
  const siblings = doc.children(heading.parent);
  const level = headingLevel(heading) ?? 0;
  const start = siblings.indexOf(heading.id);
  let end = start + 1;
  while (end < siblings.length && (headingLevel(doc.get(siblings[end] ?? "")) ?? 7) > level) end++;
  return siblings.slice(start, end);
}
