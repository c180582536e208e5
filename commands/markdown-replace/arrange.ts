import { ancestors, type Block, parentOf } from "../../src/document/model.js";
import { outOfOrder } from "../../src/document/out-of-order.js";
import { headingLevel } from "../../src/document/sections.js";
import { inDialect } from "../../src/markdown/import.js";
import type { Parsed } from "../../src/markdown/parse.js";
import { moveBlock } from "../../src/plan/arrange.js";
import type { Draft } from "../../src/plan/draft.js";
import { insertNode, insertNodes, setListDepth } from "../../src/plan/insert.js";
import { checkFits, findSpot, type Spot } from "../../src/plan/place.js";
import { editContent } from "./content.js";
import { editItems, type ItemRun, itemRuns } from "./items.js";
import { holdsItems, type Match, ownerOf } from "./match.js";
import { innerOf, targetOf } from "./parts.js";

/** One sibling in the edited Markdown. `id` is its existing block, and is absent if it is new. */
interface Entry {
  node: Parsed;
  id?: string;
  run?: ItemRun;
  /** The block of the next sibling that is not new. */
  nextId?: string;
}

/** The parent of a list of siblings: its edited node and its block's id. Both are absent at the top of the scope. */
interface Holder {
  node?: Parsed;
  id?: string;
  /** The block that the first sibling follows. */
  after?: string;
}

interface BasePlace {
  parent: Parsed | undefined;
  index: number;
}

/**
 * Walks the edited Markdown, editing and placing each block. A block moves only where the Markdown's own structure
 * changed, so nesting that it does not show, such as a heading's folded children, is left alone.
 */
export class Arrangement {
  /** The ids of the existing blocks that the edited Markdown still has. */
  readonly present = new Set<string>();
  /** The ids of the blocks that were inserted, without the cells of tables. */
  readonly added: string[] = [];
  readonly #draft: Draft;
  readonly #match: Match;
  readonly #start: () => Spot;
  readonly #edited: Map<Parsed, Parsed>;
  readonly #basePlace = new Map<Parsed | undefined, BasePlace>();
  readonly #moving = new Set<string>();

  /** `start` gives the spot before the scope. */
  constructor(draft: Draft, match: Match, start: () => Spot) {
    [this.#draft, this.#match, this.#start] = [draft, match, start];
    this.#edited = new Map([...match.pairs].map(([node, old]) => [old, node]));
    const note = (nodes: Parsed[], parent?: Parsed): void => {
      for (const [index, node] of nodes.entries()) {
        this.#basePlace.set(node, { parent, index });
        note(innerOf(node), node);
      }
    };
    note(match.base);
  }

  /** Edits, inserts and moves blocks to match `siblings`. Returns the id of the last one's block. */
  place(siblings: Parsed[], holder: Holder = {}): string | undefined {
    const entries = this.#entries(siblings);
    this.#markMoving(entries, holder);
    let previous = holder.after;
    let fresh: Entry[] = [];
    const flush = (): void => {
      if (fresh[0]) previous = this.#insertRun(fresh, this.#spot(fresh[0], previous, holder)) ?? previous;
      fresh = [];
    };
    for (const entry of entries) {
      const { node, id } = entry;
      if (id === undefined && !this.#draft.rules.nests) fresh.push(entry);
      else {
        flush();
        const spot = (): Spot => this.#spot(entry, previous, holder);
        previous =
          id === undefined ? this.#insert(node, spot(), previous) : this.#keep(entry, id, spot, previous, holder);
      }
    }
    flush();
    return previous;
  }

  #entries(siblings: Parsed[]): Entry[] {
    const runs = itemRuns(this.#draft, this.#match, siblings, this.present);
    const entries: Entry[] = [];
    for (let index = 0; index < siblings.length; ) {
      const node = siblings[index] as Parsed;
      const run = runs.get(node);
      const block = this.#draft.get(ownerOf(this.#match.pairs.get(node)));
      entries.push({ node, run, id: run?.id ?? (holdsItems(this.#draft, block) ? undefined : block?.id) });
      index += run?.items.length ?? 1;
    }
    let nextId: string | undefined;
    for (const entry of entries.toReversed()) [entry.nextId, nextId] = [nextId, entry.id ?? nextId];
    return entries;
  }

  /**
   * Adds to `#moving` the fewest blocks that explain the new order. A block shown as several nodes goes by its first.
   */
  #markMoving(entries: Entry[], holder: Holder): void {
    const parent = holder.node && this.#match.pairs.get(holder.node);
    const ids = [...new Set(entries.flatMap(({ id }) => (id === undefined || this.present.has(id) ? [] : [id])))];
    const placeOf = (id: string): BasePlace | undefined => this.#basePlace.get(this.#match.parts.get(id)?.[0]);
    const siblings = holder.node && !parent ? [] : ids.filter((id) => placeOf(id)?.parent === parent);
    const displaced = outOfOrder(siblings.map((id) => placeOf(id)?.index ?? 0));
    const staying = new Set(siblings.filter((_, rank) => !displaced.has(rank)));
    for (const id of ids) if (!staying.has(id)) this.#moving.add(id);
  }

  /**
   * Whether a block that did not move in the Markdown must be moved anyway: a hidden ancestor is moving away with it,
   * or its parent in the Markdown is moving without it.
   */
  #isStranded(id: string, holder: Holder): boolean {
    const holders = ancestors(this.#draft, id).map((block) => block.id);
    const shown = holder.id === undefined ? -1 : holders.indexOf(holder.id);
    if (shown < 0 && holder.id !== undefined && this.#moving.has(holder.id)) return true;
    return holders.slice(0, shown < 0 ? undefined : shown).some((hidden) => this.#moving.has(hidden));
  }

  #keep({ node, run }: Entry, id: string, spot: () => Spot, previous: string | undefined, holder: Holder): string {
    const draft = this.#draft;
    const shown = run ? [id] : (this.#match.pairs.get(node)?.tags ?? []);
    let lifted: Parsed[] = [];
    if (!this.present.has(id)) {
      for (const each of shown) this.present.add(each);
      // Never move a database row: rows are ordered by `data.position`, not by their order as children.
      const moves = (this.#moving.has(id) || this.#isStranded(id, holder)) && draft.block(id).type !== "database-row";
      if (moves) this.#move(draft.block(id), spot());
      const parts = (this.#match.parts.get(id) ?? []).map((old): [Parsed, Parsed | undefined] => [
        old,
        this.#edited.get(old),
      ]);
      if (run) lifted = editItems(draft, this.#match, run);
      else editContent(draft, id, parts);
      if (moves) this.#settleDepth(id, previous);
    }
    const inner = run ? lifted : innerOf(node);
    if (inner.length === 0) return id;
    if (!draft.catalog.rulesOf(draft.block(id)).nests) return this.place(inner, { node, after: id }) ?? id;
    this.place(inner, { node, id, after: shown.length > 1 ? shown.at(-1) : undefined });
    return id;
  }

  #move(block: Block, spot: Spot): void {
    this.#moving.add(block.id);
    // `moveBlock` would delete the column that it empties, but later Markdown may still put blocks there.
    if (parentOf(this.#draft, block)?.type === "column" && this.#draft.children(block.parent).length === 1) {
      checkFits(this.#draft, block.type, spot);
      this.#draft.move(block.id, spot.parent, spot.after);
    } else moveBlock(this.#draft, block, spot);
  }

  #insert(node: Parsed, spot: Spot, previous: string | undefined): string {
    const draft = this.#draft;
    const { type, data } = node;
    const [own = node] = inDialect([type === "table" ? node : { type, data }], targetOf(draft));
    const id = insertNode(draft, own, spot, { trusted: true, demote: true });
    this.added.push(id);
    this.#settleDepth(id, previous);
    const seeded = innerOf(node).length > 0 ? [...draft.children(id)] : [];
    this.place(innerOf(node), { node, id });
    for (const child of seeded) draft.remove(child);
    return id;
  }

  #insertRun(entries: Entry[], spot: Spot): string | undefined {
    const nodes = entries.map(({ node }) => node);
    const ids = insertNodes(this.#draft, inDialect(nodes, targetOf(this.#draft)), spot, { trusted: true });
    for (const id of ids) this.added.push(id);
    return ids.at(-1);
  }

  /**
   * Sets a list item's `depth` from its nesting, or from the item before it: in Blok 1, siblings can be deeper than
   * their ancestors imply.
   */
  #settleDepth(id: string, previous: string | undefined): void {
    const draft = this.#draft;
    if (draft.rules.lists === "items" || holdsItems(draft, draft.block(id))) return;
    setListDepth(draft, id);
    const [block, before] = [draft.block(id), draft.get(previous ?? "")];
    if (block.type === "list" && before?.type === "list" && before.parent === block.parent && before.data.depth)
      draft.update(id, { data: { ...block.data, depth: before.data.depth } });
  }

  #spot({ node, id, nextId }: Entry, previous: string | undefined, holder: Holder): Spot {
    const draft = this.#draft;
    if (previous === undefined) return holder.id === undefined ? this.#start() : { parent: holder.id, after: null };
    const holding = (inner: string | undefined): string[] =>
      inner === undefined ? [] : ancestors(draft, inner).map((block) => block.id);
    const around = new Set([...holding(id), ...holding(nextId)]);
    const before = draft.block(previous);
    const ends = (heading: Block): boolean =>
      node.type === "header" && Number(node.data?.level) <= (headingLevel(heading) ?? 0);
    if (around.has(previous) && /^(header|paragraph|tab|database-row)$/.test(before.type) && !ends(before))
      return { parent: previous, after: null };

    // A block that follows the last child of a container which the Markdown does not show goes after that container.
    const hidden = ancestors(draft, previous);
    const edge = hidden.findIndex((block) => block.id === holder.id || !this.#inScope(block));
    const leaves = (block: Block): boolean =>
      !around.has(block.id) && !draft.catalog.of(block)?.parents && (block.type !== "header" || ends(block));
    const anchor = hidden.slice(0, edge < 0 ? undefined : edge).findLast(leaves) ?? before;
    return findSpot(draft, { position: { after: this.#lastFollower(anchor, id) } });
  }

  #inScope(block: Block): boolean {
    return (
      this.#match.scope.has(block.id) || ancestors(this.#draft, block.id).some(({ id }) => this.#match.scope.has(id))
    );
  }

  /** The last of the deeper items that follow an item, which Blok 1 shows as its children. */
  #lastFollower(item: Block, moving: string | undefined): string {
    if (item.type !== "list" || this.#draft.rules.lists === "items") return item.id;
    let last = item;
    for (
      let next = this.#draft.next(last);
      next?.type === "list" && next.id !== moving;
      next = this.#draft.next(last)
    ) {
      if (Number(next.data.depth ?? 0) <= Number(item.data.depth ?? 0)) break;
      last = next;
    }
    return last.id;
  }
}
