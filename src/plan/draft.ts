import type { Catalog } from "../document/catalog.js";
import { type BlockChange, type Changes, placeFinder, type SpellingChange } from "../document/changes.js";
import type { DialectRules } from "../document/dialect.js";
import type { CoscribeError, Warn, Warning } from "../document/errors.js";
import { equal, getAt, type Json, type JsonObject, keysOf, own } from "../document/json.js";
import { checkBlockCount, MAX_BLOCK_DEPTH, pastLimit } from "../document/limits.js";
import { editsBetween } from "../document/merge/edits.js";
import {
  ancestors,
  type Block,
  type Dialect,
  PAGE_KEYS,
  type Page,
  type PageKey,
  type Reader,
  sameContent,
} from "../document/model.js";
import { applyEdit, type Edit, type Op, partsOf } from "../document/ops.js";
import { outOfOrder } from "../document/out-of-order.js";
import { requireBlock } from "../read/lookup.js";
import { type Budget, STEPS } from "./budget.js";
import { Siblings } from "./siblings.js";
import { type Author, STAMP, stamps } from "./stamps.js";

export interface TextRange {
  blockId: string;
  field: string;
  start: number;
  end: number;
}

/**
 * A copy-on-write overlay over a document. Commands change it, and it records the ops that would change `base` alike.
 */
export class Draft implements Reader {
  readonly base: Reader;
  readonly catalog: Catalog;
  readonly dialect: Dialect;
  readonly rules: DialectRules;
  /** The revision of `base`. */
  readonly revision: string;
  readonly author: Author | undefined;
  readonly warnings: Warning[] = [];
  /** The databases that a person has agreed to unlock. */
  readonly unlocked = new Set<string>();
  /** The items that the batch's Markdown has numbered 1, which their data cannot tell from having no number. */
  readonly countsFromOne = new Set<string>();
  maxWarnings = 20;
  size: number;
  commandIndex: number | undefined;
  lastRange: TextRange | undefined;
  /** The budget to charge reads and writes to. Set only while a budgeted command runs. */
  budget: Budget | undefined;

  #ops: Op[] = [];
  #page: Partial<Page>;
  /** `undefined` marks a removed block. */
  readonly #blocks = new Map<string, Block | undefined>();
  readonly #children = new Map<string | null, Siblings>();
  /** Each block that was added, moved or removed, with the command that last did so. */
  readonly #placed = new Map<string, number | undefined>();
  readonly #unstamped = new Set<string>();
  /** The lists that edits have copied since a block was last handed out. The next edit need not copy them again. */
  #unshared: Set<Json[]> | undefined;
  readonly #onPass = (ids: number): void => this.budget?.spend(ids * STEPS.sibling);

  constructor(base: Reader, catalog: Catalog, revision = "", author?: Author) {
    this.base = base;
    this.catalog = catalog;
    this.dialect = base.dialect;
    this.rules = catalog.rules;
    this.revision = revision;
    this.author = author;
    this.size = base.size;
    this.#page = base.page();
  }

  get(id: string): Block | undefined {
    this.#unshared = undefined;
    const block = this.#blocks.has(id) ? this.#blocks.get(id) : this.base.get(id);
    this.budget?.read(id, block);
    return block;
  }

  children(parent: string | null): readonly string[] {
    return this.#children.get(parent)?.list() ?? this.base.children(parent);
  }

  page(): Partial<Page> {
    this.budget?.scan(this.#page);
    return this.#page;
  }

  /** The ids of the blocks that were added, moved or removed. */
  get placed(): Pick<ReadonlySet<string>, "has" | "size"> {
    return this.#placed;
  }

  /** The block, or `BLOCK_NOT_FOUND` pointing at the argument `path`. */
  block(id: string, path = "/id"): Block {
    return requireBlock(this, id, path);
  }

  /** The blocks that were added, moved or edited, and are still there. */
  touched(): Block[] {
    this.#unshared = undefined;
    return [...this.#blocks.values()].filter((block) => block !== undefined);
  }

  /** The ids of the blocks that were added, moved, edited or removed. */
  touchedIds(): string[] {
    return [...this.#blocks.keys()];
  }

  /** The sibling just before a block. */
  previous({ id, parent }: Block): string | null {
    return this.#siblings(parent).previous(id);
  }

  /** The sibling just after a block. */
  next({ id, parent }: Block): Block | undefined {
    return this.get(this.#siblings(parent).next(id) ?? "");
  }

  readonly warn: Warn = (code, message, where = {}): void => {
    const repeated = this.warnings.some((warning) => warning.message === message && warning.blockId === where.blockId);
    if (repeated || this.warnings.length >= this.maxWarnings) return;
    this.warnings.push({ code, message, commandIndex: this.commandIndex, ...where });
  };

  add(block: Block, after: string | null): void {
    checkBlockCount(++this.size);
    this.#blocks.set(block.id, block);
    this.#children.set(block.id, new Siblings([], this.#onPass));
    this.#link(block, after);
    this.#record({ op: "add", block, after });
  }

  /** Removes a block and everything in it, and returns their ids in reading order. */
  remove(id: string): string[] {
    const inner = [...this.children(id)].reverse().map((child) => this.remove(child));
    this.#unlink(this.block(id));
    this.#blocks.set(id, undefined);
    this.size--;
    this.#record({ op: "remove", id });
    return [id, ...inner.reverse().flat()];
  }

  move(id: string, parent: string | null, after: string | null): void {
    const block = this.block(id);
    if (after === id || (block.parent === parent && this.previous(block) === after)) return;
    const moved = { ...block, parent };
    this.#unlink(block);
    this.#blocks.set(id, moved);
    this.#link(moved, after);
    this.#record({ op: "move", id, parent, after });
  }

  edit(id: string, edit: Edit): void {
    const unshared = this.#unshared ?? new Set();
    const block = this.block(id);
    this.#record({ op: "edit", id, edit });
    this.#blocks.set(id, applyEdit(block, edit, unshared));
    this.#unshared = unshared;
  }

  /** Gives a block a new type, data or tunes, by the smallest edits that get there. */
  update(id: string, next: Partial<Pick<Block, "type" | "data" | "tunes">>): void {
    const block = this.block(id);
    this.budget?.update(block, next);
    for (const edit of editsBetween(this.catalog, block, { ...block, ...next })) {
      if (edit.op === "text") this.budget?.scan(getAt(partsOf(block), edit.path), STEPS.compared);
      this.edit(id, edit);
    }
  }

  setPage(key: PageKey, value: Json | undefined): void {
    this.budget?.write({ op: "page", key, value });
    const { [key]: _old, ...rest } = this.#page;
    this.#page = value === undefined ? rest : { ...rest, [key]: value };
  }

  /** Sets a block's `spelling`. `finish` makes the op, so a block that is spelt several times sends only the last. */
  spell(id: string, spelling: string | undefined): void {
    this.#blocks.set(id, { ...this.block(id), spelling });
  }

  /** Whether this draft may have changed the block. */
  touches(id: string): boolean {
    return this.#blocks.has(id);
  }

  /** Gives a block the stamps, `source` and `spelling` of `earlier`, and keeps `finish` from stamping it as newly edited. */
  keepRecord(earlier: Block): void {
    // Keep the block's current non-stamp keys: `earlier` may come from a room, which stores only stamps. A block's
    // nodes go back with its content, though.
    const goesBack = (key: string): boolean => STAMP.test(key) || (key === "pm" && key in earlier.meta);
    const others = Object.entries(this.block(earlier.id).meta).filter(([key]) => !goesBack(key));
    this.#setMeta(this.block(earlier.id), { ...earlier.meta, ...Object.fromEntries(others) });
    const block = this.block(earlier.id);
    this.#blocks.set(block.id, { ...block, source: earlier.source ?? block.source });
    if (earlier.spelling !== undefined) this.spell(block.id, earlier.spelling);
    this.#unstamped.add(block.id);
  }

  /** Stamps the changed blocks, and returns the ops with their net changes. */
  finish(): { ops: Op[]; changes: Changes } {
    this.#unshared = undefined;
    const unmoved = this.#unmoved();
    const [oldPlace, newPlace] = [placeFinder(this.base), placeFinder(this)];
    const blocks: BlockChange[] = [];
    const [spellings, spellOps]: [SpellingChange[], Op[]] = [[], []];
    for (const [id, current] of [...this.#blocks]) {
      const before = this.base.get(id);
      const placed = this.#placed.has(id) && !unmoved.has(id);
      const respelt = current && current.spelling !== before?.spelling;
      if (respelt) spellOps.push({ op: "spell", id, spelling: current.spelling });
      if (before && current ? !placed && sameContent(before, current) : !before && !current) {
        if (respelt) spellings.push({ id, before: before?.spelling, after: current.spelling });
        continue;
      }
      if (current && placed) this.#checkDepth(current);
      if (current && this.author && this.rules.stamps && !this.#unstamped.has(id)) {
        this.#setMeta(current, stamps(this, current, this.author, !before));
      }
      const after = this.get(id);
      blocks.push({
        id,
        before: before ? { block: before, ...(placed && { place: oldPlace(before) }) } : null,
        after: after ? { block: after, ...(placed && { place: newPlace(after) }) } : null,
        ...(placed && before && after && { moved: true }),
      });
    }
    const page = PAGE_KEYS.map((key) => ({ key, before: this.base.page()[key], after: this.#page[key] })).filter(
      ({ before, after }) => !equal(before, after),
    );
    // Drop edits to blocks with no net change. In a room they would still replace people's characters with new ones.
    const changed = new Set(blocks.map((change) => change.id));
    const needed = (op: Op): boolean => op.op !== "edit" || changed.has(op.id) || this.#placed.has(op.id);
    const pageOps = page.map(({ key, after }): Op => ({ op: "page", key, value: after }));
    const ops = [...(blocks.length > 0 ? this.#ops.filter(needed) : []), ...spellOps, ...pageOps];
    return { ops, changes: { blocks, page, ...(spellings.length > 0 && { spellings }) } };
  }

  /** The blocks that were placed and yet stand where they stood, as after a move and its opposite. */
  #unmoved(): Set<string> {
    const parents = new Set<string | null>();
    for (const id of this.#placed.keys()) {
      const block = this.#blocks.get(id);
      if (block && this.base.get(id)?.parent === block.parent) parents.add(block.parent);
    }
    return new Set(
      [...parents].flatMap((parent) => keepingOrder(this.base.children(parent), this.children(parent), this.#placed)),
    );
  }

  #setMeta(block: Block, meta: JsonObject): void {
    const entries: [string, Json][] = [];
    for (const key of new Set([...keysOf(block.meta), ...keysOf(meta)])) {
      const value = own(meta, key);
      if (value !== undefined) entries.push([key, value]);
      if (!equal(own(block.meta, key), value))
        this.#record({ op: "edit", id: block.id, edit: { op: "set", path: ["meta", key], value } });
    }
    this.#blocks.set(block.id, { ...block, meta: Object.fromEntries(entries) });
  }

  #checkDepth(block: Block): void {
    let level: readonly string[] = [block.id];
    for (let depth = ancestors(this, block.id).length + 1; level.length > 0; depth++) {
      if (depth > MAX_BLOCK_DEPTH) throw this.#tooDeep(level[0] ?? block.id);
      level = level.flatMap((id) => this.children(id));
    }
  }

  /** Depth is checked only after all commands have run, so blame the last one that placed the block or an ancestor. */
  #tooDeep(id: string): CoscribeError {
    const chain = [id, ...ancestors(this, id).map((holder) => holder.id)];
    const commandIndex = chain.reduce((last, link) => Math.max(last, this.#placed.get(link) ?? 0), 0);
    return Object.assign(pastLimit("64 levels of nested blocks"), { commandIndex, path: `/commands/${commandIndex}` });
  }

  #record(op: Op): void {
    this.budget?.write(op);
    this.#ops.push(op);
  }

  #siblings(parent: string | null): Siblings {
    const siblings = this.#children.get(parent) ?? new Siblings(this.base.children(parent), this.#onPass);
    this.#children.set(parent, siblings);
    return siblings;
  }

  #link({ id, parent }: Block, after: string | null): void {
    this.#siblings(parent).insert(id, after);
    this.#placed.set(id, this.commandIndex);
  }

  #unlink({ id, parent }: Block): void {
    this.#siblings(parent).remove(id);
    this.#placed.set(id, this.commandIndex);
  }
}

/** The most of the `placed` ids that both lists have in one order, among themselves and among all the other ids. */
function keepingOrder(before: readonly string[], after: readonly string[], placed: Draft["placed"]): string[] {
  const [old, now] = [before, after].map((ids) => {
    const places = new Map<string, { index: number; othersBefore: number }>();
    for (const [index, id] of ids.entries())
      if (placed.has(id)) places.set(id, { index, othersBefore: index - places.size });
    return places;
  });
  const stayed = [...(now ?? [])].flatMap(([id, { othersBefore }]) =>
    old?.get(id)?.othersBefore === othersBefore ? [id] : [],
  );
  const displaced = outOfOrder(stayed.map((id) => old?.get(id)?.index ?? 0));
  return stayed.filter((_, rank) => !displaced.has(rank));
}
