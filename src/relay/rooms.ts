import { OwnedRoom } from "../owned-room/owned-room.js";
import { CLOSE, DELETED, Refusal } from "../room/protocol/frames.js";
import { isRetired, retiredKey } from "../state/identity.js";
import { isStranded } from "../store/room-owner.js";
import type { Store } from "../store/stored-file.js";
import { trashedIn } from "../store/trash.js";
import { messageOf } from "../toolkit/errors.js";
import type { HandlerContext } from "../toolkit/tool.js";
import { Room } from "./room.js";

export type Log = HandlerContext["log"];

interface Slot {
  opening: Promise<Room>;
  room?: Room;
  users: number;
  idle?: NodeJS.Timeout;
}

/** The open rooms. A document's next room opens only once its last one has closed. */
export class OpenRooms {
  readonly #store: Store;
  readonly #idleMs: number;
  readonly #log: Log;
  readonly #slots = new Map<string, Slot>();
  /** Resolves to whether the room closed cleanly. */
  readonly #closing = new Map<string, Promise<boolean>>();
  #stopped = false;

  constructor(store: Store, idleMs: number, log: Log) {
    this.#store = store;
    this.#idleMs = idleMs;
    this.#log = log;
  }

  get(id: string): Room | undefined {
    return this.#slots.get(id)?.room;
  }

  get all(): Room[] {
    return [...this.#slots.values()].flatMap((slot) => slot.room ?? []);
  }

  /** Counts the open rooms that cannot write back, and the closed ones whose edits are not saved. */
  async countPaused(): Promise<number> {
    // The state may be why saving has stopped. The open rooms are still counted then.
    const stranded = (await this.#store.state.rooms.active().catch(() => [])).filter(isStranded);
    const open = this.all.map(({ owned }) => owned).filter(({ paused }) => paused);
    return new Set([...stranded, ...open].map(({ lineage }) => lineage)).size;
  }

  /** Keeps the room open while `work` runs. */
  async use<T>(id: string, work: (room: Room) => T | Promise<T>): Promise<T> {
    // If the document was renamed or replaced, this resets its room, so that the newcomer does not join the old one.
    await this.get(id)?.owned.check();
    await this.get(id)?.owned.checkOwner();
    if (this.#stopped) throw new Refusal(CLOSE.shutdown, "shutting down");
    const slot = this.#slots.get(id) ?? this.#open(id);
    clearTimeout(slot.idle);
    slot.users++;
    try {
      return await work(await slot.opening);
    } finally {
      if (--slot.users === 0 && this.#slots.get(id) === slot) {
        slot.idle = setTimeout(() => this.#evict(id, slot), this.#idleMs);
      }
    }
  }

  /** Returns whether every room closed cleanly. */
  async close(): Promise<boolean> {
    this.#stopped = true;
    for (const [id, slot] of this.#slots) this.#evict(id, slot);
    return (await Promise.all(this.#closing.values())).every(Boolean);
  }

  #open(id: string): Slot {
    const open = async (): Promise<Room> => {
      await this.#closing.get(id);
      const room = new Room(await OwnedRoom.open(this.#store, id, this.#log));
      room.owned.onReset(() => void this.#replace(id, slot, room));
      slot.room = room;
      return room;
    };
    const slot: Slot = { opening: open(), users: 0 };
    slot.opening.catch(() => this.#slots.get(id) === slot && this.#slots.delete(id));
    this.#slots.set(id, slot);
    return slot;
  }

  /**
   * Reopens a room that was given up, and closes its sockets. `CLOSE.reset` makes a client drop its unacknowledged
   * edits, so it is sent only if the lineage changed.
   */
  async #replace(id: string, slot: Slot, old: Room): Promise<void> {
    this.#evict(id, slot);
    if (await this.#follow(id, old)) return;
    const reset = await this.use(id, ({ owned }) => owned.lineage !== old.owned.lineage).catch(() => false);
    // A rename or a deletion takes the room first, and opening it again has waited for the rest.
    if (reset && (await this.#follow(id, old))) return;
    for (const peer of old.peers) {
      if (reset) peer.close(CLOSE.reset, "the room was reset");
      else peer.close(CLOSE.unavailable, "the room must be opened again");
    }
  }

  /** If a room's document was renamed or deleted, closes its sockets with that news and returns true. */
  async #follow(id: string, { owned, peers }: Room): Promise<boolean> {
    const now = (await this.#store.state.rooms.withLineage(owned.lineage).catch(() => undefined))?.documentId ?? id;
    if (now === id) return false;
    if (isRetired(now)) {
      const trashed = await trashedIn(this.#store).catch(() => []);
      if (!trashed.some((item) => retiredKey(item.id, item.token) === now)) return false;
      for (const peer of peers) peer.close(CLOSE.moved, DELETED);
      return true;
    }
    this.#log("The document was renamed, and its room's edits have gone with it.", { documentId: id, to: now });
    // Tickets name the old id, so close every socket. Opening the room under the new id writes its edits back.
    for (const peer of peers) peer.close(CLOSE.moved, "the document was renamed");
    await this.use(now, () => {}).catch(() => {});
    return true;
  }

  #evict(id: string, slot: Slot): void {
    if (this.#slots.get(id) !== slot) return;
    this.#slots.delete(id);
    clearTimeout(slot.idle);
    const close = async (): Promise<boolean> => {
      const room = await slot.opening.catch(() => undefined);
      try {
        await room?.owned.close();
        return true;
      } catch (error) {
        this.#log("A room did not close cleanly", { documentId: id, error: messageOf(error) });
        return false;
      } finally {
        if (this.#closing.get(id) === closing) this.#closing.delete(id);
      }
    };
    const closing = close();
    this.#closing.set(id, closing);
  }
}
