import type { Closed, OpenDocument } from "../request/open-document.js";

const MAX_DOCUMENTS = 256;
const MAX_WEIGHT = 512 * 1024 * 1024;

/** The documents in memory. Idle ones are closed, as are the least recently used when the pool is over its limits. */
export class OpenDocumentPool {
  readonly #idleMs: number;
  readonly #released: (key: string) => void;
  readonly #closing = new Set<Promise<unknown>>();
  readonly #open = new Map<string, { document: OpenDocument; timer: NodeJS.Timeout }>();

  constructor(idleMs: number, released: (key: string) => void) {
    this.#released = released;
    this.#idleMs = Math.min(idleMs, 2 ** 31 - 1);
  }

  /** The document under `key`, created if missing. Use it before the next `await`, or the pool may close it. */
  use<T extends OpenDocument>(key: string, create: () => T): T {
    const held = this.#open.get(key) ?? {
      document: create(),
      timer: setTimeout(() => this.#expire(key), this.#idleMs).unref(),
    };
    held.timer.refresh();
    // A Map keeps insertion order, so the first key is the least recently used.
    this.#open.delete(key);
    this.#open.set(key, held);
    this.#shed(key);
    return held.document as T;
  }

  peek(key: string): OpenDocument | undefined {
    return this.#open.get(key)?.document;
  }

  async release(key: string): Promise<Closed> {
    const held = this.#open.get(key);
    clearTimeout(held?.timer);
    this.#open.delete(key);
    this.#released(key);
    const closed = held?.document.close() ?? Promise.resolve({ unsavedBatches: 0, hostRecordLags: false });
    this.#closing.add(closed);
    return closed.finally(() => this.#closing.delete(closed));
  }

  async close(): Promise<void> {
    await Promise.allSettled([...this.#closing, ...[...this.#open.keys()].map((key) => this.release(key))]);
  }

  #expire(key: string): void {
    const held = this.#open.get(key);
    if (held?.document.busy) held.timer.refresh();
    else this.release(key).catch(() => {});
  }

  #shed(keep: string): void {
    let weight = 0;
    for (const { document } of this.#open.values()) weight += document.weight;
    for (const [key, { document }] of this.#open) {
      if (this.#open.size <= MAX_DOCUMENTS && weight <= MAX_WEIGHT) return;
      if (key === keep || document.busy) continue;
      weight -= document.weight;
      this.release(key).catch(() => {});
    }
  }
}
