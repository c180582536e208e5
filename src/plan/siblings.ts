/** After this many passes over the array, converting to a linked list and back is cheaper than going on. */
const PASSES_BEFORE_LINKING = 64;

/** Each id's neighbours. `null` stands before the first and after the last. */
interface Links {
  previous: Map<string | null, string | null>;
  next: Map<string | null, string | null>;
}

/**
 * The children of one parent in a draft, copied on the first change. An array is best for a few changes, and for
 * callers that list it between them. Many changes in a row would be quadratic there, so they go to a linked list.
 */
export class Siblings {
  #ids: readonly string[];
  #copied = false;
  #links: Links | undefined;
  /** The index of the last id that was looked up. */
  #last = 0;
  /** How many ids have been scanned or shifted since the last `list()`. */
  #passed = 0;
  readonly #onPass: (ids: number) => void;

  constructor(ids: readonly string[], onPass: (ids: number) => void) {
    this.#ids = ids;
    this.#onPass = onPass;
  }

  list(): readonly string[] {
    if (this.#links) {
      const [{ next }, ids] = [this.#links, [] as string[]];
      for (let id = next.get(null); typeof id === "string"; id = next.get(id)) ids.push(id);
      [this.#ids, this.#copied, this.#links] = [ids, true, undefined];
    }
    this.#passed = 0;
    return this.#ids;
  }

  previous(id: string): string | null {
    const links = this.#linked();
    return (links ? links.previous.get(id) : this.#ids[this.#indexOf(id) - 1]) ?? null;
  }

  next(id: string): string | null {
    const links = this.#linked();
    return (links ? links.next.get(id) : this.#ids[this.#indexOf(id) + 1]) ?? null;
  }

  /** `after` is the sibling to follow. With `null`, or one that is not here, the id comes first. */
  insert(id: string, after: string | null): void {
    const links = this.#linked();
    if (!links) return void this.#changedFrom(after === null ? 0 : this.#indexOf(after) + 1, 0, id);
    const previous = links.next.has(after) ? after : null;
    join(links, id, links.next.get(previous) ?? null);
    join(links, previous, id);
  }

  remove(id: string): void {
    const links = this.#linked();
    if (!links) return void this.#changedFrom(this.#indexOf(id), 1);
    join(links, links.previous.get(id) ?? null, links.next.get(id) ?? null);
    links.previous.delete(id);
    links.next.delete(id);
  }

  #changedFrom(index: number, remove: number, ...insert: string[]): void {
    if (!this.#copied) [this.#ids, this.#copied] = [[...this.#ids], true];
    (this.#ids as string[]).splice(index, remove, ...insert);
    this.#pass(this.#ids.length - index);
  }

  /** Batches mostly work along adjacent blocks, so try the indexes around `#last` before searching. */
  #indexOf(id: string): number {
    const [ids, last] = [this.#ids, this.#last];
    const near = [last, last + 1, last - 1, 0].find((index) => ids[index] === id);
    this.#last = near ?? ids.lastIndexOf(id);
    if (near === undefined) this.#pass(ids.length - this.#last);
    return this.#last;
  }

  #pass(ids: number): void {
    this.#passed += ids;
    this.#onPass(ids);
  }

  #linked(): Links | undefined {
    if (this.#links || this.#passed <= PASSES_BEFORE_LINKING * this.#ids.length) return this.#links;
    const links: Links = { previous: new Map(), next: new Map() };
    for (let at = 0; at <= this.#ids.length; at++) join(links, this.#ids[at - 1] ?? null, this.#ids[at] ?? null);
    this.#links = links;
    return links;
  }
}

function join({ previous, next }: Links, left: string | null, right: string | null): void {
  next.set(left, right);
  previous.set(right, left);
}
