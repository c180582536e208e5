import * as Y from "yjs";
import { canonical } from "../../document/json.js";
import { PAGE_KEYS } from "../../document/model.js";
import type { RoomChange, RoomDocument } from "./document.js";
import { KeyedList } from "./keyed-list.js";
import { fromShared } from "./values.js";

/** A 53-bit hash that is fed piece by piece. It tells revisions apart; it guards nothing against an attacker. */
class Hash {
  #low = 0x9e3779b9;
  #high = 0x85ebca6b;

  text(text: string): this {
    let [low, high] = [this.#low, this.#high];
    for (let at = 0; at < text.length; at++) {
      const unit = text.charCodeAt(at);
      low = Math.imul(low ^ unit, 0x01000193) ^ (high >>> 15);
      high = Math.imul(high + unit, 0x2c1b3c6d) ^ (low >>> 13);
    }
    [this.#low, this.#high] = [low, high];
    return this;
  }

  get value(): number {
    this.text("\0\0");
    return (this.#high >>> 11) * 2 ** 32 + (this.#low >>> 0);
  }
}

/** Feeds a shared value by its content, however Yjs has split it into items. Far cheaper than reading it as JSON. */
function feed(hash: Hash, value: unknown, depth = 0): void {
  if (value instanceof Y.Text) feedText(hash, value);
  else if (value instanceof Y.Map && depth < 8 && !KeyedList.of(value)) {
    for (const key of [...value.keys()].sort()) feed(hash.text(`\0{${key}\0`), value.get(key), depth + 1);
  } else hash.text(canonical(fromShared(value)));
  hash.text("\0}");
}

function feedText(hash: Hash, text: Y.Text): void {
  let marks: Record<string, unknown> | undefined;
  let [fed, current] = ["{}", "{}"];
  for (let item = text._start; item; item = item.right) {
    const { content } = item;
    if (item.deleted) continue;
    if (content instanceof Y.ContentFormat) {
      marks = { ...marks, [content.key]: content.value ?? undefined };
      current = canonical(marks);
      continue;
    }
    if (fed !== current) hash.text(`\0${current}`);
    fed = current;
    hash.text(content instanceof Y.ContentString ? content.str : `\0${canonical(fromShared(content.getContent()))}`);
  }
}

/** The key under which a page field's hash stands beside the blocks'. No block id holds U+0000. */
export function pageKey(key: string): string {
  return `\0${key}`;
}

/**
 * A hash of each block's content and parent, and a digest of the whole room, kept up at the cost of each change.
 * A state vector would not do as a revision: deleting leaves it as it was.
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
    this.#stale = new Set([...room.tree.ids(), ...PAGE_KEYS.map(pageKey)]);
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

  /** Collects, until the next call, the hash that each block had before it changed. */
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
    // Exclusive or takes the old hash out again, so the sum needs no pass over the other blocks.
    for (const hash of [old ?? 0, now ?? 0])
      this.#sum = [(this.#sum[0] ?? 0) ^ hash, (this.#sum[1] ?? 0) ^ (hash / 2 ** 32)];
    if (now === undefined) this.hashes.delete(id);
    else this.hashes.set(id, now);
    this.#changed.set(id, now ?? null);
  }

  #hashOf(id: string): number | undefined {
    const field = PAGE_KEYS.find((key) => pageKey(key) === id);
    if (field) return new Hash().text(id + canonical(this.#room.page()[field])).value;
    if (this.#room.tree.parent(id) === undefined) return undefined;
    const map = this.#room.blockMap(id);
    const hash = new Hash().text(`${id}\0${map.get("type")}\0${map.get("parentId")}`);
    feed(hash, map.get("data"));
    feed(hash, map.get("tunes"));
    return hash.value;
  }
}
