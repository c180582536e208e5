import { ancestors, type Block, type BlockNode, parentOf } from "../../src/document/model.js";
import { outOfOrder } from "../../src/document/out-of-order.js";
import { headingLevel } from "../../src/document/sections.js";
import type { Parsed } from "../../src/markdown/parse.js";
import { moveBlock } from "../../src/plan/arrange.js";
import type { Draft } from "../../src/plan/draft.js";
import { insertNode, insertNodes, setListDepth } from "../../src/plan/insert.js";
import { checkFits, findSpot, type Spot } from "../../src/plan/place.js";
import { editContent } from "./content.js";
import { editItems, type ItemRun, itemRuns } from "./items.js";
import { holdsItems, type Match, ownerOf } from "./match.js";
import { innerOf } from "./parts.js";

/** One edited sibling. `id` is the block that it is, unless it is new. */
interface Entry {
  node: Parsed;
  id?: string;
  run?: ItemRun;
  /** The block of the next sibling that is not new. */
  nextId?: string;
}

/** What a list of siblings stands in: the edited node and its block, or neither at the top of the scope. */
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
  /** The blocks that the Markdown still has. */
  readonly present = new Set<string>();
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

  /** Returns the block of the last sibling. */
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
      entries.push({ node, run, id: run?.id ?? (holdsItems(block) ? undefined : block?.id) });
      index += run?.items.length ?? 1;
    }
    let nextId: string | undefined;
    for (const entry of entries.toReversed()) [entry.nextId, nextId] = [nextId, entry.id ?? nextId];
    return entries;
  }

  /** As few blocks as possible move. A block that is shown in parts goes where the first of them is. */
  #markMoving(entries: Entry[], holder: Holder): void {
    const parent = holder.node && this.#match.pairs.get(holder.node);
    const ids = [...new Set(entries.flatMap(({ id }) => (id === undefined || this.present.has(id) ? [] : [id])))];
    const placeOf = (id: string): BasePlace | undefined => this.#basePlace.get(this.#match.parts.get(id)?.[0]);
    const siblings = holder.node && !parent ? [] : ids.filter((id) => placeOf(id)?.parent === parent);
    const displaced = outOfOrder(siblings.map((id) => placeOf(id)?.index ?? 0));
    const staying = new Set(siblings.filter((_, rank) => !displaced.has(rank)));
    for (const id of ids) if (!staying.has(id)) this.#moving.add(id);
  }

  /** Whether a block that stays in the Markdown would be carried off by a holder, or left behind by one. */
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
      // A row's place is its position, not its order.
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
    // Moving a column's last block would end the column, which the Markdown may yet fill.
    if (parentOf(this.#draft, block)?.type === "column" && this.#draft.children(block.parent).length === 1) {
      checkFits(this.#draft, block.type, spot);
      this.#draft.move(block.id, spot.parent, spot.after);
    } else moveBlock(this.#draft, block, spot);
  }

  #insert(node: Parsed, spot: Spot, previous: string | undefined): string {
    const draft = this.#draft;
    const { type, data } = node;
    const id = insertNode(draft, type === "table" ? node : { type, data }, spot, {
      trusted: type === "table",
      demote: true,
    });
    this.#settleDepth(id, previous);
    const seeded = innerOf(node).length > 0 ? [...draft.children(id)] : [];
    this.place(innerOf(node), { node, id });
    for (const child of seeded) draft.remove(child);
    return id;
  }

  #insertRun(entries: Entry[], spot: Spot): string | undefined {
    const nodes: BlockNode[] = entries.map(({ node }) => node);
    return insertNodes(this.#draft, this.#draft.rules.fromBlok(nodes, this.#draft, this.#draft.warn), spot, {
      trusted: true,
    }).at(-1);
  }

  /** An item is as deep as the one that it follows, which in Blok 1 may be deeper than its holders say. */
  #settleDepth(id: string, previous: string | undefined): void {
    const draft = this.#draft;
    if (draft.rules.lists === "items" || holdsItems(draft.block(id))) return;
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

    // After the last block of a container that the Markdown does not show, what is new goes outside it.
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
