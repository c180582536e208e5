import type { BlockChange, Changes, PageChange } from "../../document/changes.js";
import { canonical, equal, type JsonObject, keysOf, own } from "../../document/json.js";
import { type Content, mergeBlock } from "../../document/merge/block.js";
import { cellSuccessors } from "../../document/merge/cell-successors.js";
import { backInNeighbour, joinsOf, keptWords, wordsOf } from "../../document/merge/moved-words.js";
import { withoutRemadeCells } from "../../document/merge/remade-cells.js";
import { noteInto, type Part } from "../../document/merge/report.js";
import { acrossSplitLists } from "../../document/merge/split-lists.js";
import { successors, withIds } from "../../document/merge/successors.js";
import type { MergeMode } from "../../document/merge/text/text.js";
import { type Evidence, mergeText, Texts } from "../../document/merge/texts.js";
import { type Block, sameContent } from "../../document/model.js";
import { plainText, toRich } from "../../document/rich/text.js";
import type { Draft } from "../draft.js";
import { faultsOf, ownFaults, settleTable } from "./integrity.js";
import { settleListDepths } from "./list-depths.js";
import { withTheirEdits } from "./moves.js";
import { Placing } from "./places.js";
import { spellingMerge } from "./spellings.js";

export interface MergeReport {
  parts: Part[];
  /**
   * The blocks that the merge left inconsistent, each also reported as a conflict. If there are any, discard the draft.
   */
  broken: string[];
}

export interface MergeOptions {
  /** The `broken` blocks of an earlier attempt. They and their children are left unchanged. */
  leftOut?: ReadonlySet<unknown>;
  /** Whether a block is removed even if others have moved it among its siblings. */
  removesMoved?: boolean;
}

/**
 * The one three-way merge behind undo, redo, accepting and outside edits. It replays the changes on a document that
 * others may have edited since, applies every part that it can, and reports each outcome for the caller to judge.
 */
export function mergeChanges(
  draft: Draft,
  given: Changes,
  mode: MergeMode,
  evidence: Evidence,
  options: MergeOptions = {},
): MergeReport {
  const { changes: renamed, earlier } = underTodaysIds(
    draft,
    withoutRemadeCells(draft, draft.catalog, given),
    evidence,
  );
  const { changes: divided, torn } = acrossSplitLists(draft, draft.catalog, renamed, earlier);
  const [made, leftOut] = setApart(divided, options);
  const rebased = withTheirEdits(draft, made, earlier, (scratch, theirs, since) =>
    mergeParts(scratch, theirs, "apply", since, {}).parts.every(({ outcome }) => outcome === "applied"),
  );
  const all = { ...rebased, blocks: [...rebased.blocks, ...leftOut] };
  const doubled = backInNeighbour(draft, draft.catalog, all);
  const spell = spellingMerge(draft, { ...renamed, spellings: given.spellings }, earlier);
  const report = mergeParts(draft, all, mode, { ...evidence, earlier }, options);
  spell(mode, report.parts);
  for (const id of torn) noteInto(report.parts, id)("conflict", "", "has lost items to another list");
  for (const id of doubled) noteInto(report.parts, id)("conflict", "", "would repeat words that are back already");
  return { ...report, broken: [...report.broken, ...torn, ...doubled] };
}

function mergeParts(
  draft: Draft,
  all: Changes,
  mode: MergeMode,
  evidence: Evidence,
  options: MergeOptions,
): MergeReport {
  const { earlier } = evidence;
  const [changes, leftOut] = setApart(all, options);
  const kept = once(() => keptWords(draft.catalog, all));
  const texts = new Texts(draft.catalog, draft, earlier, addedBy(all));
  const { parts } = texts;
  for (const { id } of leftOut) noteInto(parts, id)("conflict", "");
  const placing = new Placing(draft, changes, parts, earlier, options.removesMoved);
  const builds = new Map<string, (block: Block) => Content>();
  const untouched = new Map<string, Block>();
  const asWanted = new Set<string>();
  for (const { id, before, after } of changes.blocks) {
    const block = draft.get(id);
    if (!before || (block && !after)) continue;
    if (block && after && sameContent(block, before.block)) {
      untouched.set(id, { ...after.block, meta: mergedMeta(before.block, after.block, block) });
      if (!sameContent(block, after.block)) noteInto(parts, id)("applied", "");
    } else {
      const now = block && { block, chars: before.chars && evidence.chars?.(id) };
      const build = mergeBlock(texts, { from: before, to: after ?? undefined, now });
      if (block && after && sameContent(block, after.block)) asWanted.add(id);
      if (block) builds.set(id, build);
    }
  }
  // A block that is already as wanted stays so, however its repeated words were paired.
  const edits = texts.run(mode, (word) => kept().has(word)).filter(([id]) => !asWanted.has(id));
  // These blocks are replaced whole or removed below, which would drop the edit of words that were moved into them.
  const overwritten = new Set([...untouched.keys(), ...changes.blocks.flatMap(({ id, after }) => (after ? [] : [id]))]);
  const dropped = edits.flatMap(([id]) => (overwritten.has(id) ? [id] : []));
  for (const id of dropped) noteInto(parts, id)("conflict", "", "was given words that are to change");
  for (const [id, edit] of edits) if (!overwritten.has(id)) draft.edit(id, edit);
  for (const [id, build] of builds) draft.update(id, build(draft.block(id)));
  for (const [id, block] of untouched) {
    draft.update(id, { type: block.type, data: block.data, tunes: block.tunes });
    draft.keepRecord(block);
  }
  placing.run();
  settleListDepths(draft, changes);
  for (const change of changes.page) mergePage(draft, change, mode, parts);

  const whole = parts.every(({ outcome }) => outcome === "applied");
  // If every part applied, skip the integrity check for new blocks and for tables that nobody else has changed.
  const isExact = (id: string): boolean => whole && (untouched.get(id)?.type === "table" || !draft.base.get(id));
  const broken = brokenHolders(draft, changes, isExact, parts, earlier);
  const edited = new Set([...changes.blocks.map(({ id }) => id), ...edits.map(([id]) => id)]);
  if (whole) return { parts, broken };
  const halves = [...halfMoved(draft, edited, kept(), parts), ...halfJoined(draft, all, parts)];
  return { parts, broken: [...broken, ...dropped, ...halves] };
}

/** Divides changes into those that are to be merged, and those of the blocks that are left out. */
export function setApart(all: Changes, { leftOut }: MergeOptions): [Changes, BlockChange[]] {
  const isLeftOut = ({ id, before, after }: BlockChange): boolean =>
    [id, before?.block.parent, after?.block.parent].some((one) => leftOut?.has(one));
  return [{ ...all, blocks: all.blocks.filter((change) => !isLeftOut(change)) }, all.blocks.filter(isLeftOut)];
}

/** Rewrites `changes` and `earlier` to use the current id of each block whose id has changed (see `successors`). */
function underTodaysIds(draft: Draft, changes: Changes, evidence: Evidence): { changes: Changes } & Evidence {
  const earlier = once(() => withOwnBlocks(evidence.earlier(), changes));
  const added = addedBy(changes);
  const refersToMissing = ({ id, before, after }: BlockChange): boolean =>
    [id, before?.block.parent, after?.block.parent, after?.place?.prev].some(
      (one) => one && !added.has(one) && !draft.get(one),
    );
  const others = [...((changes.blocks.some(refersToMissing) && earlier()) || [])].filter(([id]) => !added.has(id));
  const ids = [
    ...successors(draft, draft.catalog, new Map(others)),
    ...cellSuccessors(draft, draft.catalog, changes, earlier),
  ];
  if (ids.length === 0) return { changes, earlier };
  const known = earlier();
  const renamed = known && new Map([...known, ...ids.map(([old, id]) => [id, known.get(old) ?? null] as const)]);
  return { changes: withIds(changes, new Map(ids)), earlier: () => renamed };
}

function addedBy({ blocks }: Changes): Set<string> {
  return new Set(blocks.flatMap(({ id, before }) => (before ? [] : [id])));
}

function once<T>(make: () => T): () => T {
  let made: [T] | undefined;
  return (): T => {
    made ??= [make()];
    return made[0];
  };
}

/**
 * Improves `earlier` with what the changes prove: the exact earlier state of their own blocks, and that their
 * neighbours existed, even if those now look new because they were retyped.
 */
function withOwnBlocks(earlier: ReturnType<Evidence["earlier"]>, { blocks }: Changes): typeof earlier {
  if (!earlier) return undefined;
  const all = new Map(earlier);
  for (const id of blocks.flatMap(({ before, after }) =>
    [before, after].flatMap((one) => [one?.place?.prev, one?.place?.next]),
  ))
    if (id && all.get(id) === null) all.set(id, undefined);
  // A block that the change adds counts as existing, so that if others restored it, its words are not taken as moved
  // there.
  for (const { id, before, after } of blocks) all.set(id, (before ?? after)?.block ?? null);
  return all;
}

/** Three-way merge of `meta`, key by key. A key that others have changed keeps their value. */
function mergedMeta(from: Block, to: Block, now: Block): JsonObject {
  const keys = keysOf({ ...from.meta, ...to.meta, ...now.meta });
  const holder = (key: string): Block => (equal(own(now.meta, key), own(from.meta, key)) ? to : now);
  return Object.fromEntries(keys.map((key) => [key, own(holder(key).meta, key)]));
}

function mergePage(draft: Draft, { key, before, after }: PageChange, mode: MergeMode, parts: Part[]): void {
  const [now, note] = [draft.page()[key], noteInto(parts, null, key)];
  const shown = typeof (before ?? after) === "string" ? String(before ?? after) : canonical(before ?? after);
  if (equal(now, before)) {
    draft.setPage(key, after);
    note("applied", shown);
  } else if (equal(now, after)) note("done", shown);
  else if (key === "title" && now !== undefined) {
    const [from, to, current] = [before, after, now].map((title) => toRich(String(title ?? "")));
    draft.setPage(key, plainText(mergeText(from ?? [], to ?? [], current ?? [], mode, note)) || undefined);
  } else note("overtaken", shown, "was changed");
}

/**
 * Settles and checks the changed blocks and their parents, and returns those with a new inconsistency. Valid merges of
 * single blocks can still cause one, such as removing an option that someone's new row uses.
 */
function brokenHolders(
  draft: Draft,
  changes: Changes,
  isExact: (id: string) => boolean,
  parts: Part[],
  earlier: Evidence["earlier"],
): string[] {
  const holders = changes.blocks.flatMap(({ id, before, after }) => [id, before?.block.parent, after?.block.parent]);
  const added = addedBy(changes);
  return [...new Set(holders)].flatMap((id) => {
    if (!id || isExact(id)) return [];
    const note = noteInto(parts, id);
    for (const text of settleTable(draft, id, added))
      note("overtaken", text, "has lost the row or column of a new cell");
    const faults = faultsOf(draft, draft.catalog, id);
    const old = new Set(faults.length > 0 ? faultsOf(draft.base, draft.catalog, id) : []);
    const fresh = faults.filter((found) => !old.has(found));
    const own = new Set(fresh.length > 0 ? ownFaults(draft.base, changes, id, earlier) : []);
    const fault = fresh.find((found) => !own.has(found));
    if (fault) note("conflict", "", `has changed, and would be left with ${fault}`);
    return fault ? [id] : [];
  });
}

/** Reports and returns the blocks where only half of a move of words was applied, so that words are lost or doubled. */
function halfMoved(draft: Draft, edited: Set<string>, kept: ReturnType<typeof keptWords>, parts: Part[]): string[] {
  const gained = new Map<string, number>();
  for (const id of kept.size > 0 ? edited : []) {
    for (const word of wordsOf(draft.catalog, draft.get(id))) gained.set(word, (gained.get(word) ?? 0) + 1);
    for (const word of wordsOf(draft.catalog, draft.base.get(id))) gained.set(word, (gained.get(word) ?? 0) - 1);
  }
  const blocks = new Set([...kept].flatMap(([word, ids]) => (gained.get(word) ? ids : [])));
  for (const id of blocks) noteInto(parts, id)("conflict", "", "was edited among the words that are to move");
  return [...blocks];
}

/** Reports and returns both blocks of each join whose second block could not be removed. */
function halfJoined(draft: Draft, changes: Changes, parts: Part[]): string[] {
  const blocks = joinsOf(draft.catalog, changes).flatMap(([gone, into]) => (draft.get(gone) ? [gone, into] : []));
  for (const id of blocks) noteInto(parts, id)("conflict", "", "was changed, and cannot be joined");
  return blocks;
}
