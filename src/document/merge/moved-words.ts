import { type Catalog, textOf } from "../catalog.js";
import type { Changes } from "../changes.js";
import type { Block, Reader } from "../model.js";
import { contentWords } from "./text/words.js";

export function wordsOf(catalog: Catalog, block: Block | undefined): string[] {
  return block ? catalog.fields(block).flatMap((field) => contentWords(textOf(block, field))) : [];
}

/**
 * Maps each word that occurs exactly once before a change and once after it to its block ids, before and after. A
 * split, join or move deletes such a word in one part and inserts it in another, and a merge must apply both parts or
 * neither.
 */
export function keptWords(catalog: Catalog, { blocks }: Changes): Map<string, [string, string]> {
  const [before, after] = (["before", "after"] as const).map((side) => {
    const holders = new Map<string, string | null>();
    for (const change of blocks)
      for (const word of wordsOf(catalog, change[side]?.block)) holders.set(word, holders.has(word) ? null : change.id);
    return holders;
  });
  const kept = new Map<string, [string, string]>();
  for (const [word, from] of before ?? []) {
    const to = after?.get(word);
    if (from && to) kept.set(word, [from, to]);
  }
  return kept;
}

/** Finds joins, as `[removed id, receiving id]`: a removed block whose words were appended to its previous sibling. */
export function joinsOf(catalog: Catalog, { blocks }: Changes): [string, string][] {
  const byId = new Map(blocks.map((change) => [change.id, change]));
  const text = (block: Block | undefined): string => wordsOf(catalog, block).join(" ");
  return blocks.flatMap(({ id, before, after }): [string, string][] => {
    const into = after ? undefined : byId.get(before?.place?.prev ?? "");
    const words = into?.before && text(before?.block);
    return words && text(into.after?.block).endsWith(words) && !text(into.before?.block).endsWith(words)
      ? [[id, into.id]]
      : [];
  });
}

/**
 * Finds each block that a change adds after one that it edits, where others have put the new block's words at the end of
 * that one, as a checkout from before a split does. Returns the ids of both.
 */
export function backInNeighbour(doc: Reader, catalog: Catalog, { blocks }: Changes): string[] {
  const edited = new Map(blocks.flatMap((change) => (change.before && change.after ? [[change.id, change]] : [])));
  const text = (block: Block | undefined): string => ` ${wordsOf(catalog, block).join(" ")} `;
  return blocks.flatMap(({ id, before, after }) => {
    const left = before || doc.get(id) ? undefined : edited.get(after?.place?.prev ?? "");
    if (!left || doc.get(after?.block.parent ?? "")?.type === "table") return [];
    const [words, had, wanted] = [after, left.before, left.after].map((state) => text(state?.block)) as [
      string,
      string,
      string,
    ];
    const isBack = words.trim() !== "" && text(doc.get(left.id)).endsWith(words);
    return isBack && had !== wanted && !had.includes(words) && !wanted.includes(words) ? [id, left.id] : [];
  });
}
