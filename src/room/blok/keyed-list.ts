import * as Y from "yjs";

/** Blok's list in which items keep their Yjs value when they move: a Y.Map of rows plus a Y.Array of their keys. */
export class KeyedList {
  readonly rows: Y.Map<unknown>;
  readonly #order: Y.Array<unknown>;

  private constructor(rows: Y.Map<unknown>, order: Y.Array<unknown>) {
    this.rows = rows;
    this.#order = order;
  }

  static of(value: unknown): KeyedList | undefined {
    if (!(value instanceof Y.Map)) return undefined;
    const [rows, order] = [value.get("__rows"), value.get("__rowKeys")];
    return rows instanceof Y.Map && order instanceof Y.Array ? new KeyedList(rows, order) : undefined;
  }

  static create(entries: [string, unknown][]): Y.Map<unknown> {
    const order = Y.Array.from(entries.map(([key]) => key));
    return new Y.Map<unknown>([
      ["__rows", new Y.Map(entries)],
      ["__rowKeys", order],
    ]);
  }

  /** The row keys in order: first those in the order array, once each, then any others, sorted. */
  keys(): string[] {
    const listed = new Set(
      this.#order.toArray().filter((key): key is string => typeof key === "string" && this.rows.has(key)),
    );
    return listed.size === this.rows.size
      ? [...listed]
      : [...listed, ...[...this.rows.keys()].filter((key) => !listed.has(key)).sort()];
  }

  splice(at: number, remove: number, entries: [string, unknown][]): void {
    const removed = this.keys().slice(at, at + remove);
    for (const key of removed) this.rows.delete(key);
    this.#place(
      new Set(removed),
      at,
      entries.map(([key]) => key),
    );
    for (const [key, value] of entries) this.rows.set(key, value);
  }

  move(from: number, to: number): void {
    this.#place(new Set(), to, this.keys().slice(from, from + 1));
  }

  #place(dropped: Set<unknown>, at: number, keys: string[]): void {
    const leaving = new Set([...dropped, ...keys]);
    const staying = this.keys().filter((key) => !leaving.has(key));
    const order = this.#order.toArray();
    for (let index = order.length - 1; index >= 0; index--) if (leaving.has(order[index])) this.#order.delete(index);
    if (keys.length === 0) return;
    const listed = new Set(order);
    this.#order.push(staying.filter((key) => !listed.has(key)));
    this.#order.insert(at === 0 ? 0 : this.#order.toArray().indexOf(staying[at - 1]) + 1, keys);
  }
}
