import type { Block, BlockNode, Dialect, Reader } from "../../../src/document/model.js";

/** A document made of these nodes, as they are. */
export function readerOf(nodes: BlockNode[], dialect: Dialect = "blok2"): Reader {
  const blocks = new Map<string, Block>();
  const children = new Map<string | null, string[]>();
  const add = (siblings: BlockNode[], parent: string | null): void => {
    const ids = siblings.map(({ id = `n${blocks.size}`, type, data = {}, tunes = {}, children: inner = [] }) => {
      blocks.set(id, { id, type, parent, data, tunes, meta: {} });
      add(inner, id);
      return id;
    });
    children.set(parent, ids);
  };
  add(nodes, null);
  return {
    dialect,
    size: blocks.size,
    get: (id) => blocks.get(id),
    children: (parent) => children.get(parent) ?? [],
    page: () => ({}),
  };
}

/** The words of `wanted` that `found` lacks, or has less often. */
export function lostWords(wanted: string, found: string): string[] {
  const words = (text: string): string[] => text.match(/\p{sc=Han}|(?:(?!\p{sc=Han})\p{L})+/gu) ?? [];
  const counts = new Map<string, number>();
  for (const word of words(found)) counts.set(word, (counts.get(word) ?? 0) + 1);
  return words(wanted).filter((word) => (counts.set(word, (counts.get(word) ?? 0) - 1).get(word) ?? 0) < 0);
}
