import * as Y from "yjs";
import { footprintOf, shows } from "../room/footprint.js";
import { mergeCountIn, mergeCountOf } from "../room/outside-merges.js";

type Struct = Y.Item | Y.GC;

/** Remembers which texts, lists and maps of a room each outside change has touched. */
export class MergedChanges {
  readonly #ydoc: Y.Doc;
  /** The merges up to this count came before the room was opened, and may have touched anything. */
  readonly #unknownUpTo: number;
  /** For each Yjs type, the count of the last merge that changed it. */
  readonly #changedBy = new WeakMap<object, number>();

  constructor(ydoc: Y.Doc) {
    this.#ydoc = ydoc;
    this.#unknownUpTo = mergeCountOf(ydoc);
  }

  /** Call it with the transaction of each merge. */
  note({ changed }: Y.Transaction): void {
    // A root's entries, such as blocks and the title, are independent, so `overtook` looks at each by itself.
    for (const type of changed.keys()) if (type._item) this.#changedBy.set(type, mergeCountOf(this.#ydoc));
  }

  /**
   * Whether an agent's update writes where a merge has written that the agent had not seen. Yjs would mix the two letter
   * by letter, or drop one. Once true it stays true, so no resend can land after a refusal. The update must pass
   * `canIntegrate`.
   */
  overtook(update: Uint8Array): boolean {
    const seen = mergeCountIn(update);
    if (seen === undefined || seen >= mergeCountOf(this.#ydoc) || shows(this.#ydoc, footprintOf(update))) return false;
    if (seen < this.#unknownUpTo) return true;
    const isChanged = (type: unknown): boolean =>
      type instanceof Y.AbstractType && (type._item?.deleted === true || (this.#changedBy.get(type) ?? 0) > seen);
    const { written, beside, deleted } = structsOf(update, this.#ydoc);
    const isInChanged = (struct: Struct): boolean =>
      !(struct instanceof Y.Item) ||
      isChanged(struct.parent) ||
      (struct.content instanceof Y.ContentType && isChanged(struct.content.type));
    return (
      [...beside, ...deleted].some(isInChanged) ||
      deleted.some((struct) => struct.deleted && rootOf(struct) !== undefined) ||
      written.some((item) => missesRootValue(item, this.#ydoc))
    );
  }
}

/** The items that an update writes, and the room's structs that it writes beside or into, and that it deletes. */
function structsOf(update: Uint8Array, { store }: Y.Doc): { written: Y.Item[]; beside: Struct[]; deleted: Struct[] } {
  const { structs, ds } = Y.decodeUpdate(update);
  const written = structs.filter((struct) => struct instanceof Y.Item);
  const named = written.flatMap(({ origin, rightOrigin, parent }) => [origin, rightOrigin, parent]);
  return {
    written,
    beside: named.flatMap((id) => (id instanceof Y.ID ? within(store, id.client, id.clock, 1) : [])),
    deleted: [...ds.clients].flatMap(([client, ranges]) =>
      ranges.flatMap(({ clock, len }) => within(store, client, clock, len)),
    ),
  };
}

function within(store: Y.Doc["store"], client: number, clock: number, length: number): Struct[] {
  const [structs = [], end] = [store.clients.get(client), Math.min(clock + length, Y.getState(store, client))];
  return clock < end ? structs.slice(Y.findIndexSS(structs, clock), Y.findIndexSS(structs, end - 1) + 1) : [];
}

/** The root that a struct is an entry of, if it is one. */
function rootOf(struct: Struct): Y.AbstractType<unknown> | undefined {
  const parent = struct instanceof Y.Item ? struct.parent : null;
  return parent instanceof Y.AbstractType && !parent._item ? parent : undefined;
}

/** Whether a new item sets a key of a root, such as the title, that has been set since. Yjs would keep either value. */
function missesRootValue({ origin, parent, parentSub }: Y.Item, { share, store }: Y.Doc): boolean {
  // The first value of a key names its root and the key. A later one names only the value that it replaces.
  if (typeof parent === "string" && parentSub !== null) return share.get(parent)?._map.has(parentSub) === true;
  const [replaced] = origin ? within(store, origin.client, origin.clock, 1) : [];
  if (!(replaced instanceof Y.Item) || replaced.parentSub === null) return false;
  const latest = rootOf(replaced)?._map.get(replaced.parentSub);
  return latest !== undefined && !Y.compareIDs(latest.lastId, origin);
}
