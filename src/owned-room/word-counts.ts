import { type Catalog, textOf } from "../document/catalog.js";
import type { BlockChange, Changes } from "../document/changes.js";
import { equal } from "../document/json.js";
import { type TokenKind, Words } from "../document/merge/text/words.js";
import type { Block } from "../document/model.js";
import type { Draft } from "../plan/draft.js";

/**
 * The blocks that hold a word or phrase, once for each time that it occurs: in the `base` of both sides, on the side
 * that is `standing`, on the `incoming` side that is merged into it, and in the `merged` result.
 */
type Holders = Record<"base" | "standing" | "incoming" | "merged", string[]>;

/**
 * Checks a merge of `changes` into a document that `since` has changed, by counting words in the whole of it. Returns
 * the blocks that hold a word which it has lost or doubled. Only a word that occurred once at most can show that, since
 * two sides may well delete the same "the" and each type another.
 */
export function miscountedBlocks(
  merged: Draft,
  changes: Changes,
  since: Changes,
  clashes: ReadonlySet<unknown>,
): string[] {
  const base = new Map([...since.blocks, ...changes.blocks].map(({ id, before }) => [id, before?.block]));
  // Two sides that share no block cannot get in each other's way.
  if (base.size === since.blocks.length + changes.blocks.length) return [];
  const incoming = new Map([...base, ...changes.blocks.map(({ id, after }) => [id, after?.block] as const)]);
  const holders = (unitsOf: (text: Words) => string[]): Holders[] =>
    holdersOf([...base.keys()], (block) => textsOf(merged.catalog, block).flatMap(unitsOf), {
      base: (id) => base.get(id),
      standing: (id) => merged.base.get(id),
      incoming: (id) => incoming.get(id),
      merged: (id) => merged.get(id),
    });
  const hasClashes = clashes.size > 0;
  return [
    ...holders((text) => countedWords(text, hasClashes)).filter((word) => isMiscounted(word, hasClashes)),
    ...(hasClashes ? holders(phrasesOf) : []).filter((phrase) => isHalfMoved(phrase, clashes)),
  ].flatMap((one) => Object.values(one).flat());
}

/** Whether a change adds a word or punctuation to its block, or takes any away. */
export function changesWordCount(catalog: Catalog, { before, after }: BlockChange): boolean {
  const [old, next] = [before, after].map((state) =>
    (state ? textsOf(catalog, state.block) : []).flatMap(({ keys }) => keys).sort(),
  );
  return !equal(old, next);
}

function isMiscounted({ base, standing, incoming, merged }: Holders, hasClashes: boolean): boolean {
  // After a clash, the incoming side's new words may be missing: the caller keeps them in another way.
  if (base.length === 0) return merged.length === 0 && (standing.length > 0 || !hasClashes);
  return [base, standing, incoming].every(({ length }) => length === 1) && merged.length !== 1;
}

/** Whether the incoming side moves a phrase to another block, and a clash has stopped one half of that. */
function isHalfMoved({ base, standing, incoming, merged }: Holders, clashes: ReadonlySet<unknown>): boolean {
  const [from = "", to = ""] = [base[0], incoming[0]];
  if (base.length !== 1 || incoming.length !== 1 || from === to) return false;
  return merged.includes(to)
    ? merged.length > standing.length && clashes.has(from)
    : merged.length < standing.length && clashes.has(to);
}

function holdersOf(
  ids: string[],
  unitsOf: (block: Block) => string[],
  versions: Record<keyof Holders, (id: string) => Block | undefined>,
): Holders[] {
  const all = new Map<string, Holders>();
  for (const id of ids) {
    const known = new Map<Block, string[]>();
    for (const version of ["base", "standing", "incoming", "merged"] as const) {
      const block = versions[version](id);
      if (!block) continue;
      const units = known.get(block) ?? unitsOf(block);
      known.set(block, units);
      for (const unit of units) {
        const holders = all.get(unit) ?? { base: [], standing: [], incoming: [], merged: [] };
        all.set(unit, holders);
        holders[version].push(id);
      }
    }
  }
  return [...all.values()];
}

function textsOf(catalog: Catalog, block: Block): Words[] {
  return catalog.fields(block).map((field) => new Words(textOf(block, field)));
}

/**
 * Leaves out scripts without spaces, whose words divide differently among new neighbours. After a clash it leaves out
 * punctuation too: a full stop that the clash has saved says nothing of one that was typed elsewhere.
 */
function countedWords(text: Words, hasClashes: boolean): string[] {
  const skipped: TokenKind[] = hasClashes ? ["unspaced", "punctuation"] : ["unspaced"];
  return text.keys.filter((_, index) => !skipped.includes(text.kind(index)));
}

/** Every three tokens in a row. They show a move even where each of its words occurs elsewhere too. */
function phrasesOf({ keys }: Words): string[] {
  return keys.slice(2).map((_, index) => keys.slice(index, index + 3).join(" "));
}
