import type { BlockState, Changes } from "./changes.js";
import { equal } from "./json.js";
import { type Block, type Dialect, type Page, type Reader, sameContent } from "./model.js";

/**
 * A view of a document at an earlier state, reached by calling `back` with its changes, newest first. Blocks that they
 * do not touch are not read.
 */
export class Rewound implements Reader {
  readonly dialect: Dialect;
  size: number;
  readonly #base: Reader;
  readonly #page: Partial<Page>;
  readonly #blocks = new Map<string, Block | undefined>();
  readonly #children = new Map<string | null, string[]>();

  constructor(base: Reader) {
    this.#base = base;
    this.dialect = base.dialect;
    this.size = base.size;
    this.#page = { ...base.page() };
  }

  get(id: string): Block | undefined {
    return this.#blocks.has(id) ? this.#blocks.get(id) : this.#base.get(id);
  }

  children(parent: string | null): readonly string[] {
    return this.#children.get(parent) ?? this.#base.children(parent);
  }

  page(): Partial<Page> {
    return this.#page;
  }

  /**
   * Takes back one set of changes. Returns false if the document does not match their `after`; discard this view then.
   */
  back({ blocks, page, spellings = [] }: Changes): boolean {
    const fits = (now: Block | undefined, after: Block | undefined): boolean =>
      now && after ? now.parent === after.parent && sameContent(now, after) : now === after;
    if (!blocks.every(({ id, after }) => fits(this.get(id), after?.block))) return false;
    if (!page.every(({ key, after }) => equal(this.#page[key], after))) return false;

    const leaving = new Set<string>();
    const returning = new Map<string | null, BlockState[]>();
    const returningTo = (parent: string | null): BlockState[] =>
      returning.get(parent) ?? (returning.set(parent, []).get(parent) as BlockState[]);
    for (const { id, before, after } of blocks) {
      if (after?.place) {
        leaving.add(id);
        returningTo(after.block.parent);
      }
      if (before?.place) returningTo(before.block.parent).push(before);
      this.#blocks.set(id, before?.block);
      this.size += Number(!after) - Number(!before);
    }
    for (const { id, before } of spellings) {
      const block = this.get(id);
      if (block) this.#blocks.set(id, { ...block, spelling: before });
    }
    for (const { key, before } of page) {
      if (before === undefined) delete this.#page[key];
      else this.#page[key] = before;
    }
    return [...returning].every(([parent, states]) => this.#arrange(parent, leaving, states));
  }

  /**
   * Rebuilds a parent's earlier children: `states` go to their old indexes, and the rest fill the gaps in order.
   * Returns false if the recorded neighbours disagree.
   */
  #arrange(parent: string | null, leaving: Set<string>, states: BlockState[]): boolean {
    const stayed = this.children(parent).filter((id) => !leaving.has(id));
    const placed = new Map(states.map(({ block, place }) => [place?.index, block.id]));
    const ids: string[] = [];
    for (let next = 0; ids.length < stayed.length + states.length; ) {
      const id = placed.get(ids.length) ?? stayed[next++];
      if (id === undefined) return false;
      ids.push(id);
    }
    this.#children.set(parent, ids);
    return states.every(
      ({ place }) =>
        place && (ids[place.index - 1] ?? null) === place.prev && (ids[place.index + 1] ?? null) === place.next,
    );
  }
}
