import { createHash } from "node:crypto";
import * as Y from "yjs";
import { canIntegrate } from "../room/admit.js";
import { asNextMerge } from "../room/outside-merges.js";
import { OVERTAKEN } from "../room/protocol/frames.js";
import type { Append, JournalUpdate, Lease, Receipt, RoomBase, RoomStore, SavedRoom } from "../state/rooms.js";
import { RETENTION } from "../state/state.js";
import { Queue } from "../store/queue.js";
import { roomUnavailable } from "../store/room-owner.js";
import { MergedChanges } from "./merged-changes.js";

export interface Sender {
  operationId?: string;
  actor?: string;
  /** The actor's self-reported display name. */
  name?: string;
  /** Handed to update listeners. */
  origin?: unknown;
}

export type Committed = { sequence: string } | { rejected: string };
export type UpdateListener = (update: Uint8Array, origin: unknown) => void;

type Made = { bytes: Uint8Array; origin: unknown };

/** The Yjs origin of an update that merges an outside change to the stored document. */
const OUTSIDE = Symbol("outside");

/** Whether an update has yet to be written back to the document. */
export function isUnwritten({ base }: SavedRoom, update: JournalUpdate): boolean {
  return !update.outside && update.sequence > base.sequence;
}

/** Applies to `ydoc` either the updates that were written back (`base`) or those that were not (`unwritten`). */
export function replay(ydoc: Y.Doc, saved: SavedRoom, part: "base" | "unwritten"): Y.Doc {
  const updates = saved.updates.filter((update) => isUnwritten(saved, update) === (part === "unwritten"));
  ydoc.transact((transaction) => {
    if (part === "base") Y.applyUpdate(ydoc, saved.snapshot);
    for (const { bytes } of updates) Y.applyUpdate(ydoc, bytes);
    // Mark it local, or Yjs would clean up formatting afterwards and make a change that is in no journal.
    transaction.local = true;
  });
  return ydoc;
}

/** Journals every change of a room's Y.Doc, and tells listeners of it once it is flushed. */
export class RoomJournal {
  readonly listeners = new Set<UpdateListener>();
  sequence: number;
  /** Whose update is being applied just now. */
  sender: Sender = {};
  /** The updates since the snapshot, and their size. */
  readonly tail: { count: number; bytes: number };
  /** Running totals in bytes: all edits made, and those written back. */
  readonly edits: { made: number; written: number };
  readonly #rooms: RoomStore;
  readonly #lease: Lease;
  readonly #ydoc: Y.Doc;
  readonly #events: { edited(): void; failed(error: unknown): void };
  readonly #merged: MergedChanges;
  readonly #queue = new Queue();
  readonly #unflushed = new Map<string, Receipt>();
  #flushed: Promise<void> = Promise.resolve();
  #collected: Made[] | undefined;
  #stopped = false;
  #drained = false;

  constructor(
    rooms: RoomStore,
    lease: Lease,
    ydoc: Y.Doc,
    saved: SavedRoom,
    events: { edited(): void; failed(error: unknown): void },
  ) {
    [this.#rooms, this.#lease, this.#ydoc, this.#events] = [rooms, lease, ydoc, events];
    this.sequence = saved.sequence;
    this.tail = { count: saved.updates.length, bytes: sizeOf(saved.updates) };
    this.edits = { made: sizeOf(saved.updates.filter((update) => isUnwritten(saved, update))), written: 0 };
    this.#merged = new MergedChanges(ydoc);
    ydoc.on("update", (bytes, origin, _ydoc, transaction) => {
      if (origin === OUTSIDE) this.#merged.note(transaction);
      if (origin === OUTSIDE || this.#stopped) return;
      if (this.#collected) this.#collected.push({ bytes, origin });
      else this.#record([{ bytes, origin }], {});
    });
  }

  get lags(): boolean {
    return this.edits.made > this.edits.written;
  }

  async commit(update: Uint8Array, from: Sender): Promise<Committed> {
    // The queue keeps updates in arrival order. The flush is awaited outside it, so that the next update can share it.
    const { answer, flushed } = await this.#queue.run(async () => ({
      answer: await this.#integrate(update, from),
      flushed: this.#flushed,
    }));
    await flushed;
    return answer;
  }

  /**
   * Journals an outside change together with its new base, before applying it: merging it again after a crash would
   * duplicate it. `correct` runs while no other update can arrive, and returns an edit to journal and relay with the
   * change.
   */
  commitOutside(change: Uint8Array, base: RoomBase, correct: () => Promise<Uint8Array | undefined>): Promise<void> {
    return this.#queue.run(async () => {
      const correction = await correct();
      const bytes = asNextMerge(change, this.#ydoc);
      const edits = correction ? [{ sequence: this.sequence + 2, bytes: correction, outside: false }] : [];
      await this.#append([{ sequence: this.sequence + 1, bytes, outside: true }, ...edits], { base });
      this.edits.made += sizeOf(edits);
      const update = correction ? Y.mergeUpdates([bytes, correction]) : bytes;
      // Any formatting clean-up that Yjs makes in response is journalled and relayed separately.
      Y.applyUpdate(this.#ydoc, update, OUTSIDE);
      for (const listener of this.listeners) listener(update, OUTSIDE);
      if (correction) this.#events.edited();
    });
  }

  /** Resolves once all that the Y.Doc holds now is flushed. */
  flushed(): Promise<void> {
    return this.#flushed;
  }

  /** Lets the commits that have arrived finish, and refuses later ones. */
  drain(): Promise<void> {
    return this.#queue.run(async () => {
      this.#drained = true;
    });
  }

  stop(): void {
    this.#stopped = true;
  }

  async #integrate(update: Uint8Array, from: Sender): Promise<Committed> {
    const { operationId, actor, origin } = from;
    if (this.#stopped || this.#drained) throw roomUnavailable("The room is closed.");
    const digest = operationId === undefined ? "" : createHash("sha256").update(update).digest("base64url");
    if (operationId !== undefined) {
      const known =
        this.#unflushed.get(operationId) ?? (await this.#rooms.receipt(this.#lease.documentId, operationId));
      if (known)
        return known.digest === digest ? { sequence: `${known.sequence}` } : { rejected: "operation-id-conflict" };
      if (this.#stopped) throw roomUnavailable("The room is closed.");
    }
    if (!canIntegrate(this.#ydoc, update)) return { rejected: "invalid-update" };
    if (this.#merged.overtook(update)) return { rejected: OVERTAKEN };
    if (this.edits.made - this.edits.written > RETENTION.unwrittenBytesPerRoom) return { rejected: "journal-full" };

    const made: Made[] = [];
    this.#collected = made;
    this.sender = from;
    try {
      Y.applyUpdate(this.#ydoc, update, origin);
    } catch (error) {
      // Yjs cannot roll back a half-applied update. It was not journalled, so the room reopens from the journal.
      this.#events.failed(error);
      return { rejected: "invalid-update" };
    } finally {
      this.#collected = undefined;
      this.sender = {};
    }
    const sequence = this.sequence + Math.min(made.length, 1);
    const receipt = operationId === undefined ? undefined : { operationId, digest, sequence };
    if (receipt || made.length > 0) this.#record(made, { actor, receipt });
    return { sequence: `${sequence}` };
  }

  #record(made: Made[], { actor, receipt }: { actor?: string; receipt?: Receipt }): void {
    const updates = made.map(({ bytes }, at) => ({ sequence: this.sequence + at + 1, bytes, outside: false, actor }));
    this.edits.made += sizeOf(updates);
    if (receipt) this.#unflushed.set(receipt.operationId, receipt);
    const relay = (): void => {
      if (receipt) this.#unflushed.delete(receipt.operationId);
      for (const { bytes, origin } of made) for (const listener of this.listeners) listener(bytes, origin);
    };
    this.#append(updates, { receipt }).then(relay).catch(this.#events.failed);
    if (made.length > 0) this.#events.edited();
  }

  #append(updates: JournalUpdate[], rest: Pick<Append, "receipt" | "base">): Promise<void> {
    const after = this.sequence;
    this.sequence += updates.length;
    this.tail.count += updates.length;
    this.tail.bytes += sizeOf(updates);
    this.#flushed = this.#rooms.append(this.#lease, { after, updates, ...rest }).then((kept) => {
      if (!kept) throw roomUnavailable("Another process has taken the room over, or its document has left the id.");
    });
    this.#flushed.catch(this.#events.failed);
    return this.#flushed;
  }
}

function sizeOf(updates: JournalUpdate[]): number {
  return updates.reduce((total, { bytes }) => total + bytes.length, 0);
}
