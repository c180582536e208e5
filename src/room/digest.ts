import { canonical } from "../document/json.js";
import { PAGE_KEYS } from "../document/model.js";
import { Hash } from "./hash.js";
import type { RoomChange, RoomDocument } from "./layout.js";

/** The key of a page field in `RoomDigest.hashes`. It cannot clash with a block id, since ids never contain U+0000. */
export function pageKey(key: string): string {
  return `\0${key}`;
}

export function isPageKey(key: string): boolean {
  return key.startsWith("\0");
}

/**
 * Keeps a hash of each block's content and parent, and a digest of the whole room, rehashing only what changes. The
 * digest serves as a revision. A state vector could not, because deletions leave it unchanged.
 */
export class RoomDigest {
  readonly hashes = new Map<string, number>();
  readonly #room: RoomDocument;
  readonly #stale: Set<string>;
  #structure: number | undefined;
  #sum = [0, 0];
  #earlier: Map<string, number | undefined> | undefined;
  #changed = new Map<string, number | null>();

  constructor(room: RoomDocument) {
    this.#room = room;
    this.#stale = new Set([...room.ids(), ...PAGE_KEYS.map(pageKey)]);
    this.digest();
    this.#changed = new Map();
    room.onChange(({ ids, structure, page }: RoomChange) => {
      for (const id of page ? [...ids, ...PAGE_KEYS.map(pageKey)] : ids) this.#stale.add(id);
      if (structure) this.#structure = undefined;
    });
  }

  digest(): string {
    for (const id of this.#stale) this.#rehash(id);
    this.#stale.clear();
    this.#structure ??= this.#order(new Hash(), null).value;
    return new Hash().text(`${this.#sum}:${this.#structure}`).value.toString(36);
  }

  /** The hashes that have changed since this was last called; null for what is gone. */
  takeChanged(): Map<string, number | null> {
    const changed = this.#changed;
    this.#changed = new Map();
    return changed;
  }

  /** Returns a map that collects, until the next call, the hash that each block had before its first change. */
  watch(): Map<string, number | undefined> {
    this.#earlier = new Map();
    return this.#earlier;
  }

  #order(hash: Hash, parent: string | null): Hash {
    for (const id of this.#room.children(parent)) this.#order(hash.text(id).text("\0"), id);
    return hash.text("\0");
  }

  #rehash(id: string): void {
    const [old, now] = [this.hashes.get(id), this.#hashOf(id)];
    if (old === now) return;
    if (!this.#earlier?.has(id)) this.#earlier?.set(id, old);
    // XOR removes the old hash and adds the new one, so `#sum` needs no pass over the other blocks.
    for (const hash of [old ?? 0, now ?? 0])
      this.#sum = [(this.#sum[0] ?? 0) ^ hash, (this.#sum[1] ?? 0) ^ (hash / 2 ** 32)];
    if (now === undefined) this.hashes.delete(id);
    else this.hashes.set(id, now);
    this.#changed.set(id, now ?? null);
  }

  #hashOf(id: string): number | undefined {
    const field = PAGE_KEYS.find((key) => pageKey(key) === id);
    if (field) return new Hash().text(id + canonical(this.#room.page()[field])).value;
    return this.#room.hash(id);
  }
}
