import type * as Y from "yjs";

/** The most ids to insert as one Yjs item. Yjs copies an item's whole content each time that it splits the item. */
const RUN = 1000;

/** A node in a linked list of ids to insert. `id` is undefined for a list's head, and for an id that was unlisted. */
interface Link {
  id: string | undefined;
  next: Link | undefined;
}

/** Inserts ids in runs of `RUN`, last run first, which keeps Yjs from merging the runs into one item. */
export function insertIds(array: Y.Array<unknown>, index: number, ids: readonly string[]): void {
  for (let end = ids.length; end > 0; end -= RUN) array.insert(index, ids.slice(Math.max(0, end - RUN), end));
}

/** Collects a batch's changes to the order of one parent's children, and writes them in one pass over its array. */
export class Order {
  readonly #array: Y.Array<unknown>;
  /** The array's original contents. After concurrent moves an id may occur twice, and the first occurrence counts. */
  readonly #old: unknown[];
  readonly #dropped = new Set<unknown>();
  readonly #links = new Map<string, Link>();
  /** For an id in `#old`, the head of the list of ids to insert after it. */
  readonly #behind = new Map<unknown, Link>();
  readonly #first: Link = { id: undefined, next: undefined };
  readonly #last: Link = { id: undefined, next: undefined };

  constructor(array: Y.Array<unknown>) {
    this.#array = array;
    this.#old = array.toArray();
  }

  /** Lists at the end those of `children` that the array lacks. Call it before any `list`. */
  complete(children: readonly string[]): void {
    const listed = new Set(this.#old);
    let link = this.#last;
    for (const id of children) if (!listed.has(id) || this.#dropped.has(id)) link = this.#link(id, link);
  }

  unlist(id: string): void {
    this.#dropped.add(id);
    const link = this.#links.get(id);
    if (link) link.id = undefined;
    this.#links.delete(id);
  }

  list(id: string, after: string | null): void {
    // Remove the id's existing entries first. One left by a concurrent move could come earlier, and would win.
    this.unlist(id);
    this.#link(id, after === null ? this.#first : (this.#links.get(after) ?? this.#placeBehind(after)));
  }

  /** Writes the changes to the array from its end backwards, so that the remaining indexes stay valid. */
  write(): void {
    const places = new Map([[0, this.#first]]);
    for (const [index, id] of this.#old.entries()) {
      const place = this.#behind.get(id);
      if (place && this.#behind.delete(id)) places.set(index + 1, place);
    }
    insertIds(this.#array, this.#old.length, idsFrom(this.#last));
    let dropping = 0;
    for (let index = this.#old.length; index >= 0; index--) {
      const place = places.get(index);
      const dropsPrevious = index > 0 && this.#dropped.has(this.#old[index - 1]);
      if (dropping > 0 && (place || !dropsPrevious)) {
        this.#array.delete(index, dropping);
        dropping = 0;
      }
      if (place) insertIds(this.#array, index, idsFrom(place));
      if (dropsPrevious) dropping++;
    }
  }

  #placeBehind(id: string): Link {
    const place = this.#behind.get(id) ?? { id: undefined, next: undefined };
    this.#behind.set(id, place);
    return place;
  }

  #link(id: string, previous: Link): Link {
    previous.next = { id, next: previous.next };
    this.#links.set(id, previous.next);
    return previous.next;
  }
}

function idsFrom(place: Link): string[] {
  const ids: string[] = [];
  for (let link = place.next; link; link = link.next) if (link.id !== undefined) ids.push(link.id);
  return ids;
}
