import type { Catalog } from "../catalog.js";
import type { BlockChange, Changes } from "../changes.js";
import { editPath, type Field, storedAt } from "../field.js";
import { equal } from "../json.js";
import type { Block } from "../model.js";
import { applyEdit } from "../ops.js";
import { plainText, type Rich } from "../rich/text.js";
import { asRich } from "./edits.js";
import { keptWords } from "./moved-words.js";
import { type Look, pairUp } from "./pair.js";
import { CurrentText } from "./text/current-text.js";
import { textsWithoutMoves } from "./text/unmoved.js";
import { Whereabouts } from "./text/whereabouts.js";
import { contentWords, Words } from "./text/words.js";

/** One text of a changed block. It has no field on the side where it does not exist. */
interface ChangedText {
  before?: Field;
  after?: Field;
  where: Whereabouts;
}

type UnmovedText = ChangedText & { rich: Rich };

/**
 * Rewrites `chosen`, which are some of `all`, so that they split, join and move no text. What else they do remains: the
 * words that they write and delete, their marks, and their other values. It is for changes whose moves cannot be merged.
 */
export function withoutMoves(catalog: Catalog, all: Changes, chosen: BlockChange[]): BlockChange[] {
  const texts = new Map(all.blocks.map((change) => [change, changedTexts(catalog, change)]));
  const tracked = (changes: BlockChange[]): Whereabouts[] =>
    changes.flatMap((change) => texts.get(change) ?? []).map(({ where }) => where);
  const unmoved = textsWithoutMoves(tracked(all.blocks), tracked(chosen), keptWords(catalog, all));
  const tables = new Set(all.blocks.flatMap(({ id, after }) => (after?.block.type === "table" ? [id] : [])));
  const ownTexts = (change: BlockChange): UnmovedText[] =>
    (texts.get(change) ?? []).map((text) => ({ ...text, rich: unmoved.get(text.where) ?? [] }));
  // A removed cell that gets its words back needs its row and column, so its table keeps the cells that it had.
  const keptTables = new Set(
    chosen.flatMap((change) => {
      const parent = change.before?.block.parent ?? "";
      return !change.after && tables.has(parent) && ownTexts(change).some(wasJoined) ? [parent] : [];
    }),
  );
  return chosen.flatMap((change) => {
    const { id, before, after } = change;
    const own = ownTexts(change);
    const placesCell = [before, after].some((state) => state?.place && keptTables.has(state.block.parent ?? ""));
    if (placesCell) return rewritten({ ...change, after: null }, own, "before");
    const hasCells = tables.has(id) || tables.has(after?.block.parent ?? "");
    // A new cell is left empty, as is a text of a new block that has other words.
    const splits = !hasCells && own.some(isSplitOff) && (!!before || !own.some(({ rich }) => hasWords(rich)));
    return rewritten(change, own, splits || keptTables.has(id) || own.some(wasJoined) ? "before" : "after");
  });
}

function changedTexts(catalog: Catalog, { before, after }: BlockChange): ChangedText[] {
  const textsOf = (block: Block | undefined): { field: Field; rich: Rich }[] =>
    (block ? catalog.fields(block) : [])
      .filter(({ kind }) => kind !== "html")
      .map((field) => ({ field, rich: asRich(storedAt(block as Block, field)) }));
  const look = ({ rich }: { rich: Rich }): Look => ({ keys: [plainText(rich)], words: contentWords(rich) });
  const [old, next] = [textsOf(before?.block), textsOf(after?.block)];
  const { map } = pairUp(old.map(look), next.map(look), () => true);
  const paired = new Set(map);
  return [
    ...old.map((text, index) => [text, next[map[index] ?? -1]]),
    ...next.flatMap((text, index) => (paired.has(index) ? [] : [[undefined, text]])),
  ].map(([from, to]) => ({
    before: from?.field,
    after: to?.field,
    where: new Whereabouts(new Words(from?.rich ?? []), to && new CurrentText(new Words(to.rich))),
  }));
}

function hasWords(rich: Rich): boolean {
  return contentWords(rich).length > 0;
}

/** Whether a text is new, and all its words came from another. */
function isSplitOff({ before, where, rich }: UnmovedText): boolean {
  return !before && !hasWords(rich) && hasWords(where.home?.words.rich ?? []);
}

/** Whether a text is removed, and some of its words went to another. */
function wasJoined({ after, rich }: UnmovedText): boolean {
  return !after && hasWords(rich);
}

/** The change to `texts` in the block as one `side` has it: `before` undoes a split or a join. */
function rewritten(
  { id, before, after, moved }: BlockChange,
  texts: UnmovedText[],
  side: "before" | "after",
): BlockChange[] {
  const shape = { before, after }[side]?.block;
  if (!shape) return before ? [{ id, before, after }] : [];
  const block = texts.reduce((block, text) => withText(block, text[side], text.rich), shape);
  if (!after) return [{ id, before: { block: shape }, after: { block } }];
  return [{ id, before, after: { ...after, block: { ...block, parent: after.block.parent } }, moved }];
}

function withText(block: Block, field: Field | undefined, rich: Rich): Block {
  if (!field || equal(asRich(storedAt(block, field)), rich)) return block;
  const value = field.kind === "rich" ? rich : plainText(rich.filter(({ embed }) => !embed));
  return applyEdit(block, { op: "set", path: editPath(field), value });
}
