import * as Y from "yjs";
import { type BlockMap, isBlockMap, type Roots } from "./layout.js";

/** The parent that a block's map names, which need not exist. */
export function statedParent(id: string, block: BlockMap): string | null {
  const parent = block.get("parentId");
  return typeof parent === "string" && parent !== id ? parent : null;
}

/**
 * Breaks the parent cycles that concurrent moves can create. Returns the blocks to treat as top-level: every member of
 * a cycle except the one with the smallest id.
 */
export function cycleBreakers(parents: Map<string, string | null>): Set<string> {
  const breakers = new Set<string>();
  const visitedIn = new Map<string, number>();
  let round = 0;
  for (const [start, parent] of parents) {
    if (parent === null) continue;
    round++;
    const trail: string[] = [];
    let id: string | null | undefined = start;
    for (; id !== null && id !== undefined && !visitedIn.has(id); id = parents.get(id)) {
      visitedIn.set(id, round);
      trail.push(id);
    }
    if (!id || visitedIn.get(id) !== round) continue;
    for (const member of trail.slice(trail.indexOf(id)).sort().slice(1)) breakers.add(member);
  }
  return breakers;
}

/** The array that orders a parent's children, if it has one. */
export function orderArray({ blocks, root }: Roots, parent: string | null): Y.Array<unknown> | undefined {
  const block = parent === null ? undefined : blocks.get(parent);
  const order = parent === null ? root : block instanceof Y.Map && block.get("contentIds");
  return order instanceof Y.Array ? order : undefined;
}

/**
 * Derives the same valid tree on every replica, whatever concurrent edits left in the room. `parentId` decides a
 * block's parent, and the arrays only the order. A block that no array lists comes last, and one whose parent is gone
 * is at the top level.
 */
export class RoomTree {
  readonly #roots: Roots;
  readonly #stated = new Map<string, string | null>();
  readonly #ordered = new Map<string | null, readonly string[]>();
  #members: Map<string | null, string[]> | undefined;
  #breakers: Set<string> | undefined;

  constructor(roots: Roots) {
    this.#roots = roots;
    for (const id of roots.blocks.keys()) this.update(id);
  }

  get size(): number {
    return this.#stated.size;
  }

  ids(): Iterable<string> {
    return this.#stated.keys();
  }

  /** Reads one block's parent again. Returns whether that changed the tree. */
  update(id: string): boolean {
    const block = this.#roots.blocks.get(id);
    const parent = isBlockMap(block) ? statedParent(id, block) : undefined;
    if (this.#stated.get(id) === parent) return false;
    if (parent === undefined) this.#stated.delete(id);
    else this.#stated.set(id, parent);
    [this.#members, this.#breakers] = [undefined, undefined];
    if (this.#ordered.size > 0) this.#ordered.clear();
    return true;
  }

  reordered(parent: string | null): void {
    this.#ordered.delete(parent);
  }

  breakers(): Set<string> {
    this.#breakers ??= cycleBreakers(this.#stated);
    return this.#breakers;
  }

  /** A block's effective parent: null at the top level, and undefined when there is no such block. */
  parent(id: string): string | null | undefined {
    const stated = this.#stated.get(id);
    return typeof stated === "string" && (!this.#stated.has(stated) || this.breakers().has(id)) ? null : stated;
  }

  /** Whether a block names a parent that does not exist. */
  isStray(id: string): boolean {
    const stated = this.#stated.get(id);
    return typeof stated === "string" && !this.#stated.has(stated);
  }

  children(parent: string | null): readonly string[] {
    const members = this.#membersOf(parent);
    if (!members) return [];
    let ordered = this.#ordered.get(parent);
    if (!ordered) {
      const belongs = (id: unknown): id is string =>
        this.#stated.get(id as string) === parent
          ? this.parent(id as string) === parent
          : parent === null && this.breakers().has(id as string);
      const listed = new Set(orderArray(this.#roots, parent)?.toArray().filter(belongs));
      ordered =
        listed.size === members.length ? [...listed] : [...listed, ...members.filter((id) => !listed.has(id)).sort()];
      this.#ordered.set(parent, ordered);
    }
    return ordered;
  }

  #membersOf(parent: string | null): string[] | undefined {
    if (!this.#members) {
      this.#members = new Map();
      for (const id of this.#stated.keys()) {
        const holder = this.parent(id) ?? null;
        const siblings = this.#members.get(holder);
        if (siblings) siblings.push(id);
        else this.#members.set(holder, [id]);
      }
    }
    return this.#members.get(parent);
  }
}
