import { createHash } from "node:crypto";
import { canonical, type JsonObject } from "../../document/json.js";

/**
 * A hash of a block's type and data, from which a block with no id gets one. Key order and white space do not affect
 * it.
 */
export function contentName({ type, data }: JsonObject): string {
  const digest = createHash("sha256")
    .update(canonical([type, data]))
    .digest("base64url");
  return digest.slice(0, 10).replace(/^-/, "_");
}

/** Hands out derived ids in file order. Identical twins get `name`, `name-2`, `name-3`. */
export class DerivedIds {
  readonly taken: Set<string>;
  readonly #counts = new Map<string, number>();

  constructor(stated: Iterable<string>) {
    this.taken = new Set(stated);
  }

  /** The id that the next block of this name would get. */
  next(name: string): string {
    let count = this.#counts.get(name) ?? 1;
    const id = (): string => (count === 1 ? name : `${name}-${count}`);
    while (this.taken.has(id())) count++;
    this.#counts.set(name, count);
    return id();
  }
}
