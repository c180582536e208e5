import { type BlockChange, type BlockState, type Changes, type Place, placeFinder } from "../../document/changes.js";
import { areAlike } from "../../document/merge/alike.js";
import { wordsOf } from "../../document/merge/moved-words.js";
import { type Note, noteInto, type Part, POSITION } from "../../document/merge/report.js";
import type { Evidence } from "../../document/merge/texts.js";
import { ancestors, type Block } from "../../document/model.js";
import { blockText } from "../../read/rows.js";
import type { Draft } from "../draft.js";

type Placed = BlockState & { place: Place };

/**
 * The part of a merge that adds, moves and removes blocks. The constructor decides what to do, so it must be called
 * before the draft is edited. `run` does it.
 */
export class Placing {
  readonly #draft: Draft;
  readonly #parts: Part[];
  readonly #placeOf: (block: Block) => Place;
  readonly #wanted: Map<string, Placed>;
  readonly #placements: (Placed & { adds: boolean })[] = [];
  readonly #removals: Placed[] = [];
  /** Maps the id of a block to add to the id of an equal block that others have already added in its place. */
  readonly #twins = new Map<string, string>();
  /** For a block to move, the blocks that others have added just before it and that move with it. */
  readonly #companions = new Map<string, string[]>();
  readonly #earlier: Evidence["earlier"];
  /** By parent, the index of each child among those that others have not added. */
  readonly #ranks = new Map<string | null, Map<string, number>>();

  constructor(draft: Draft, { blocks }: Changes, parts: Part[], earlier: Evidence["earlier"], removesMoved = false) {
    [this.#draft, this.#parts, this.#earlier] = [draft, parts, earlier];
    // `placeFinder` needs an unchanging document, so `#placeOf` is used only during construction.
    this.#placeOf = placeFinder(draft);
    this.#wanted = new Map(blocks.flatMap(({ id, after }) => (after?.place ? [[id, after as Placed]] : [])));
    for (const change of blocks) this.#decide(change, removesMoved);
    this.#findCompanions();
  }

  run(): void {
    const draft = this.#draft;
    const holders = new Set([...this.#wanted.values()].map(({ block }) => block.parent));
    const waiting = new Set(this.#placements.map(({ block }) => block.id));
    // Parents before children and left before right, so that each finds its neighbour in place.
    for (const { block, place, adds } of this.#placements.sort((a, b) => readingOrder(a.place, b.place))) {
      const [{ id, parent }, note] = [block, this.#note(block)];
      waiting.delete(id);
      if (parent !== null && !draft.get(parent)) note("conflict", "", "has lost its parent");
      else if (!adds && parent !== null && [parent, ...ancestors(draft, parent).map((one) => one.id)].includes(id))
        note("conflict", "", "now holds its old parent");
      else {
        const after = this.#neighbour(block, place, waiting);
        if (after === undefined) {
          note("conflict", "", "has lost both blocks that it was to stand between");
          continue;
        }
        const twin = adds && !holders.has(id) ? this.#twinAt(block, after) : undefined;
        if (twin) this.#twins.set(id, twin);
        else if (adds) this.#add(block, after);
        else this.#move(block, after);
        note(twin ? "done" : "applied", "");
      }
    }
    for (const { block } of this.#removals.sort((a, b) => readingOrder(b.place, a.place))) {
      const holdsOthers = draft.children(block.id).length > 0;
      if (!holdsOthers) draft.remove(block.id);
      this.#note(block)(holdsOthers ? "conflict" : "applied", "", "was given children");
    }
  }

  #decide({ id, before, after }: BlockChange, removesMoved: boolean): void {
    const [now, { catalog }] = [this.#draft.get(id), this.#draft];
    const note = this.#note((before ?? after)?.block as Block);
    if (!before) {
      const { block, place = { prev: null, next: null, index: 0, depth: 0 } } = after as BlockState;
      if (!now) this.#placements.push({ block, place, adds: true });
      else if (areAlike(catalog, now, block))
        // Where ids come from the text, an equal block in another place has the same id and may be another one.
        note(this.#hasLeft(now, after as BlockState) ? "conflict" : "done", "", "exists again in another place");
      else note(this.#isEditOf(block, now) ? "overtaken" : "conflict", "", "exists again");
    } else if (!after) {
      if (!now) return;
      const ignoresMove = removesMoved && now.parent === before.block.parent;
      if (!ignoresMove && this.#hasLeft(now, before) && !this.#wasPassed(now, before))
        note("conflict", "", "was moved again");
      else if (!areAlike(catalog, now, before.block)) note("conflict", "", "was changed");
      else this.#removals.push({ block: now, place: this.#placeOf(now) });
    } else if (after.place) {
      // The order of a table's children derives from its cells, so a lost reordering there is not worth reporting.
      const followsCells =
        before.block.parent === after.block.parent && this.#draft.get(after.block.parent ?? "")?.type === "table";
      if (!now) {
        if (!followsCells) this.#note(before.block, POSITION)("overtaken", "", "was deleted");
      } else if (this.#stands(now, before) && !this.#mayHaveLeft(now, before.place))
        this.#placements.push({ block: after.block, place: after.place, adds: false });
      else {
        const there = before.block.parent === after.block.parent ? this.#isAt(now, after.place) : true;
        note(there && !this.#hasLeft(now, after) ? "done" : "conflict", "", "was moved again");
      }
    }
  }

  /** What others have added between two neighbours that move together stays between them. */
  #findCompanions(): void {
    const draft = this.#draft;
    const moves = this.#placements.filter(({ adds }) => !adds);
    const moving = new Set(moves.map(({ block }) => block.id));
    for (const { block, place } of moves) {
      if (!moving.has(place.prev ?? "") || draft.get(block.parent ?? "")?.type === "table") continue;
      const between: string[] = [];
      let id = draft.previous(draft.block(block.id));
      for (; id !== null && !moving.has(id) && this.#earlier()?.get(id) === null; id = draft.previous(draft.block(id)))
        between.push(id);
      if (id === place.prev && draft.block(block.id).parent === block.parent)
        this.#companions.set(block.id, between.reverse());
    }
  }

  #move({ id, parent }: Block, after: string | null): void {
    const ids = [...(this.#companions.get(id) ?? []), id];
    for (const [index, one] of ids.entries()) this.#draft.move(one, parent, ids[index - 1] ?? after);
  }

  #note(block: Block, field?: string): Note {
    const note = noteInto(this.#parts, block.id, field);
    return (outcome, _text, reason): void => {
      const made = outcome === "applied" || outcome === "done";
      note(outcome, made ? "" : blockText(block, this.#draft.catalog) || block.type, reason);
    };
  }

  #add(block: Block, after: string | null): void {
    this.#draft.add(block, after);
    this.#draft.keepRecord(block);
  }

  #isEditOf(block: Block, now: Block): boolean {
    const words = new Set(wordsOf(this.#draft.catalog, now));
    return wordsOf(this.#draft.catalog, block).some((word) => words.has(word));
  }

  /**
   * Whether a block has been moved from `place`: it has another parent, or is on the other side of an old neighbour.
   * Neighbours that were merely added or removed do not count.
   */
  #hasLeft(block: Block, { block: { parent }, place }: BlockState): boolean {
    // In a table only the parent counts, since the cells decide the order.
    if (block.parent !== parent || !place || this.#draft.get(parent ?? "")?.type === "table")
      return block.parent !== parent;
    const now = this.#placeOf(block);
    if (now.prev === place.prev || now.next === place.next) return false;
    const side = (id: string | null): number => {
      const neighbour = id === null ? undefined : this.#draft.get(id);
      return neighbour?.parent === parent ? this.#placeOf(neighbour).index - now.index : 0;
    };
    const [left, right] = [side(place.prev), side(place.next)];
    // If the two neighbours have swapped order, assume that one of them moved, unless the block is now between them.
    if (left !== 0 && right !== 0 && right < left) return left > 0 && right < 0;
    return left > 0 || right < 0;
  }

  /** Whether a block is where it was, though a neighbour may have moved past it. */
  #stands(block: Block, state: BlockState): boolean {
    if (!this.#hasLeft(block, state)) return true;
    return this.#placeOf(block).index === state.place?.index && this.#wasPassed(block, state);
  }

  /** Whether a block has lost one neighbour and is parted from the other by old blocks, which `#hasLeft` cannot judge. */
  #mayHaveLeft(block: Block, place: Place | undefined): boolean {
    const draft = this.#draft;
    if (!place || draft.get(block.parent ?? "")?.type === "table") return false;
    const lost = [place.prev, place.next].filter((id) => id !== null && !draft.get(id));
    return lost.length === 1 && !this.#isAt(block, place) && this.#earlier() !== undefined;
  }

  /** Whether a block is beside a neighbour of `place`, leaving aside the blocks that either side has added. */
  #isAt(block: Block, place: Place): boolean {
    const draft = this.#draft;
    return (["prev", "next"] as const).some((side) => {
      let wanted = place[side];
      while (wanted !== null && !draft.get(wanted) && this.#wanted.has(wanted))
        wanted = this.#wanted.get(wanted)?.place[side] ?? null;
      let found = this.#placeOf(block)[side];
      while (found !== wanted && found !== null && this.#earlier()?.get(found) === null)
        found = this.#placeOf(draft.block(found))[side];
      return found === wanted;
    });
  }

  /**
   * Whether it was the block's neighbours that moved, rather than the block. If only one remains, it assumes that the
   * one further from its old index did.
   */
  #wasPassed(block: Block, { block: { parent }, place }: BlockState): boolean {
    const [prev, next] = [place?.prev, place?.next]
      .map((id) => this.#draft.get(id ?? ""))
      .map((one) => (one?.parent === parent ? one : undefined));
    const neighbour = prev ?? next;
    if (!place?.prev || !place.next || !neighbour || block.parent !== parent) return false;
    if (prev && next) return this.#wasLeftByBoth(block, prev, next, place.index);
    const shift = (one: Block, index: number): number => Math.abs(this.#placeOf(one).index - index);
    return shift(neighbour, place.index + (prev ? -1 : 1)) > shift(block, place.index);
  }

  /**
   * Whether a block's neighbours are apart from it and from each other, and the one that has crossed it accounts for its
   * new index. Had the block moved instead, it would have crossed the blocks between them too.
   */
  #wasLeftByBoth(block: Block, prev: Block, next: Block, index: number): boolean {
    const earlier = this.#earlier();
    if (!earlier) return false;
    let ranks = this.#ranks.get(block.parent);
    if (!ranks) {
      const old = this.#draft.children(block.parent).filter((id) => earlier.get(id) !== null);
      ranks = new Map(old.map((id, rank) => [id, rank]));
      this.#ranks.set(block.parent, ranks);
    }
    const [own = Number.NaN, left = Number.NaN, right = Number.NaN] = [block, prev, next].map(({ id }) =>
      ranks.get(id),
    );
    return right > left + 1 && ((own === index - 1 && left > own + 1) || (own === index + 1 && right < own - 1));
  }

  /** The sibling that a block should follow to be where the change puts it. Undefined if nothing shows the place. */
  #neighbour(block: Block, { prev, next, index }: Place, waiting: Set<string>): string | null | undefined {
    const [{ id, parent }, draft] = [block, this.#draft];
    const standing = (one: string | null): Block | undefined => {
      const found = one === null || waiting.has(one) ? undefined : draft.get(this.#twins.get(one) ?? one);
      return found?.parent === parent ? found : undefined;
    };
    const left = standing(prev);
    if (prev === null || left) return left ? this.#lastHalf(left, block, next) : null;
    let following = next;
    while (following !== null && !standing(following) && this.#wanted.has(following))
      following = this.#wanted.get(following)?.place.next ?? null;
    const follower = standing(following);
    if (follower) return draft.previous(follower);
    const siblings = draft.children(parent).filter((sibling) => sibling !== id);
    // In a table any place will do, since the cells decide the order.
    if (following === null || draft.get(parent ?? "")?.type === "table") return siblings.at(-1) ?? null;
    // The old index is no guide, because others may have removed any number of the blocks before it.
    return index === 1 || siblings.length === 0 ? null : undefined;
  }

  /**
   * The last of the new blocks of the same type right after `first`, or `first` itself. They may have been split off
   * it, and a block should not be placed between the halves.
   */
  #lastHalf(first: Block, placed: Block, next: string | null): string {
    const draft = this.#draft;
    if (this.#wanted.has(first.id) || draft.get(first.parent ?? "")?.type === "table") return first.id;
    const isNew = ({ id }: Block): boolean => id !== next && this.#earlier()?.get(id) === null;
    let beyond = draft.next(first);
    while (beyond && isNew(beyond)) beyond = draft.next(beyond);
    // A block that was deleted and put back looks new too, so unless `next` still follows, its words must show the split.
    const liesBetween = (beyond?.id ?? null) === next || this.#wanted.has(next ?? "");
    const continues = (one: Block | undefined): one is Block =>
      one?.type === first.type &&
      isNew(one) &&
      !areAlike(draft.catalog, one, placed) &&
      (liesBetween || this.#isEditOf(this.#earlier()?.get(first.id) ?? first, one));
    let last = first;
    for (let one = draft.next(last); continues(one); one = draft.next(one)) last = one;
    return last.id;
  }

  /** The id of an equal block that others have added at the very place where the change adds `block`. */
  #twinAt(block: Block, after: string | null): string | undefined {
    const draft = this.#draft;
    if (draft.get(block.parent ?? "")?.type === "table") return undefined;
    const previous = draft.get(after ?? "");
    const there = previous ? draft.next(previous) : draft.get(draft.children(block.parent)[0] ?? "");
    return [there, previous].find(
      (one) =>
        one &&
        areAlike(draft.catalog, one, block) &&
        !this.#wanted.has(one.id) &&
        this.#earlier()?.get(one.id) === null &&
        wordsOf(this.#draft.catalog, one).length > 0,
    )?.id;
  }
}

function readingOrder(a: Place, b: Place): number {
  return a.depth - b.depth || a.index - b.index;
}
