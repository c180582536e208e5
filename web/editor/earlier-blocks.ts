import { type Block, walk } from "../../src/document/model.js";
import type { RoomDocument } from "../../src/room/layout.js";

/** A point in time. It holds the blocks that changed before the next one, as they were, or null if they were added. */
export type Moment = Map<string, Block | null>;

/** A block before and after one change to the room. */
export interface Replaced {
  id: string;
  old: Block | undefined;
  now: Block | undefined;
}

/**
 * Remembers how blocks were at the moments that an undo may go back to. The room cannot tell, since Yjs drops deleted
 * text, and so words that were deleted and typed again would look as if they had been moved there.
 */
export class EarlierBlocks {
  readonly #room: RoomDocument;
  /** Every block as it is now. Someone who only reads never needs it. */
  #current: Map<string, Block> | undefined;
  #moments: Moment[] = [];

  constructor(room: RoomDocument) {
    this.#room = room;
  }

  /** Marks the present, and forgets the moments that are not `needed`. */
  mark(needed: ReadonlySet<Moment>): Moment {
    this.#current ??= new Map(Array.from(walk(this.#room), ([block]) => [block.id, block]));
    const kept: Moment[] = [];
    for (const moment of this.#moments) {
      const previous = kept.at(-1);
      if (needed.has(moment)) kept.push(moment);
      else if (previous) addMissing(previous, moment);
    }
    const now: Moment = new Map();
    this.#moments = [...kept, now];
    return now;
  }

  /** Must be told of every change to the room. Before the first mark it does nothing, and returns no blocks. */
  follow(ids: Iterable<string>): Replaced[] {
    const [current, latest] = [this.#current, this.#moments.at(-1)];
    if (!current || !latest) return [];
    const blocks = Array.from(ids, (id) => ({ id, old: current.get(id), now: this.#room.get(id) }));
    for (const { id, old, now } of blocks) {
      if (!latest.has(id)) latest.set(id, old ?? null);
      if (now) current.set(id, now);
      else current.delete(id);
    }
    return blocks;
  }

  /** The blocks that have changed since `moment`, each as it was then, or null if it is new. */
  since(moment: Moment): Map<string, Block | null> {
    const earlier = new Map<string, Block | null>();
    for (const later of this.#moments.slice(this.#moments.indexOf(moment))) addMissing(earlier, later);
    return earlier;
  }
}

function addMissing(earlier: Moment, later: Moment): void {
  for (const [id, block] of later) if (!earlier.has(id)) earlier.set(id, block);
}
