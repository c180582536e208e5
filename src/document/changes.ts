import type { BlockChars } from "./chars.js";
import type { Json } from "./json.js";
import type { Block, PageKey, Reader } from "./model.js";

/** Where a block stood among its siblings. */
export interface Place {
  prev: string | null;
  next: string | null;
  index: number;
  depth: number;
}

export interface BlockState {
  block: Block;
  /** Present only when the block was added, removed or moved. */
  place?: Place;
  /** The Yjs ids of the block's characters. Present only for a change made in a room. */
  chars?: BlockChars;
}

export interface BlockChange {
  id: string;
  before: BlockState | null;
  after: BlockState | null;
  moved?: boolean;
}

export interface PageChange {
  key: PageKey;
  before?: Json;
  after?: Json;
}

export interface SpellingChange {
  id: string;
  before?: string;
  after?: string;
}

/** What one batch or outside edit did: before and after, for the touched blocks only. */
export interface Changes {
  blocks: BlockChange[];
  page: PageChange[];
  /** The blocks, other than those in `blocks`, whose `spelling` changed, as a list item's does when it is renumbered. */
  spellings?: SpellingChange[];
}

export function isEmpty(changes: Changes): boolean {
  return changes.blocks.length === 0 && changes.page.length === 0 && !changes.spellings?.length;
}

/** The blocks that any of `steps` changes, if only in its spelling. */
export function changedIds(steps: Changes[]): Set<string> {
  return new Set(steps.flatMap(({ blocks, spellings = [] }) => [...blocks, ...spellings].map(({ id }) => id)));
}

/** The changes that undo the given ones: each `before` is swapped with its `after`. */
export function inverted({ blocks, page, spellings }: Changes): Changes {
  const opposite = <T extends BlockChange | PageChange | SpellingChange>(change: T): T => ({
    ...change,
    before: change.after,
    after: change.before,
  });
  return {
    blocks: blocks.map(opposite),
    page: page.map(opposite),
    ...(spellings && { spellings: spellings.map(opposite) }),
  };
}

/** Searching a parent's children this many times costs about as much as indexing them. */
const SEARCHES = 16;

/**
 * Returns a function that finds a block's `Place`. It indexes a parent's children after a few look-ups there, so `doc`
 * must not change while it is in use.
 */
export function placeFinder(doc: Reader): (block: Block) => Place {
  const indexes = new Map<string | null, Map<string, number> | number>();
  return (block: Block): Place => {
    const siblings = doc.children(block.parent);
    let known = indexes.get(block.parent) ?? 0;
    if (typeof known === "number")
      known = known < SEARCHES ? known + 1 : new Map(siblings.map((id, index) => [id, index]));
    indexes.set(block.parent, known);
    const index = typeof known === "number" ? siblings.indexOf(block.id) : (known.get(block.id) ?? -1);
    let depth = 0;
    for (let id = block.parent; id !== null; id = doc.get(id)?.parent ?? null) depth++;
    return { prev: siblings[index - 1] ?? null, next: siblings[index + 1] ?? null, index, depth };
  };
}
