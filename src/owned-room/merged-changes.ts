import * as Y from "yjs";
import { footprintOf, shows } from "../room/footprint.js";
import { mergeCountIn, mergeCountOf } from "../room/outside-merges.js";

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
    // A root only lists blocks, and Yjs merges that well.
    for (const type of changed.keys()) if (type._item) this.#changedBy.set(type, mergeCountOf(this.#ydoc));
  }

  /**
   * Whether an agent's update writes where a merge has written that the agent had not seen. Yjs would mix the two letter
   * by letter. Once true it stays true, so no resend can land after a refusal. The update must pass `canIntegrate`.
   */
  overtook(update: Uint8Array): boolean {
    const seen = mergeCountIn(update);
    if (seen === undefined || seen >= mergeCountOf(this.#ydoc) || shows(this.#ydoc, footprintOf(update))) return false;
    if (seen < this.#unknownUpTo) return true;
    const isChanged = (type: unknown): boolean =>
      type instanceof Y.AbstractType && (type._item?.deleted === true || (this.#changedBy.get(type) ?? 0) > seen);
    return structsUsedBy(update, this.#ydoc).some(
      (struct) =>
        !(struct instanceof Y.Item) ||
        isChanged(struct.parent) ||
        (struct.content instanceof Y.ContentType && isChanged(struct.content.type)),
    );
  }
}

/** The room's structs that an update deletes, or writes beside or into. */
function structsUsedBy(update: Uint8Array, { store }: Y.Doc): (Y.Item | Y.GC)[] {
  const within = (client: number, clock: number, length: number): (Y.Item | Y.GC)[] => {
    const [structs = [], end] = [store.clients.get(client), Math.min(clock + length, Y.getState(store, client))];
    return clock < end ? structs.slice(Y.findIndexSS(structs, clock), Y.findIndexSS(structs, end - 1) + 1) : [];
  };
  const { structs, ds } = Y.decodeUpdate(update);
  const named = structs.flatMap((one) => (one instanceof Y.Item ? [one.origin, one.rightOrigin, one.parent] : []));
  return [
    ...named.flatMap((id) => (id instanceof Y.ID ? within(id.client, id.clock, 1) : [])),
    ...[...ds.clients].flatMap(([client, ranges]) => ranges.flatMap(({ clock, len }) => within(client, clock, len))),
  ];
}
