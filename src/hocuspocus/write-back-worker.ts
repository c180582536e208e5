import { CoscribeError } from "../document/errors.js";
import type { Log } from "../owned-room/opening.js";
import { DOCUMENT_GONE, OwnedRoom } from "../owned-room/owned-room.js";
import type { SharedJournal, WriteBackJob } from "../state/postgres/journal.js";
import { isAlive, roomUnavailable } from "../store/room-owner.js";
import { digestOf, type Stored } from "../store/source.js";
import { type Store, StoredFile } from "../store/stored-file.js";
import { messageOf } from "../toolkit/errors.js";

/** Each holds a connection of the pool, and appends need the others. */
const AT_ONCE = 4;

/**
 * Keeps journals and their documents in step: seeds, merges outside changes and writes back. It works from Postgres
 * alone and under the document's lock, so any node can do it for any room, also for one whose node has died.
 */
export class WriteBackWorker {
  constructor(
    readonly store: Store,
    readonly journal: SharedJournal,
    readonly writeBackMs: number,
    readonly log: Log,
  ) {}

  /** Makes sure that the room has a journal, which holds what the document says. Returns the document as it was seen. */
  async prepare(documentId: string): Promise<Stored | null> {
    await this.#checkUnowned(documentId);
    const stored = await this.store.source.load(documentId).catch(() => undefined);
    if (stored === undefined || (await this.#isBehind(documentId, stored))) await this.#reconcile(documentId);
    return stored ?? null;
  }

  /** Has a change that another program made merged soon. Returns the document as it was seen. */
  async look(documentId: string, seen: Stored | null): Promise<Stored | null> {
    const now = await this.store.source.load(documentId, seen ?? undefined);
    if (!now && seen) await this.#noteGone(documentId);
    if (!now || now === seen || seen?.bytes.equals(now.bytes)) return now;
    if (await this.#isBehind(documentId, now)) await this.journal.hurry(documentId, true);
    return now;
  }

  /** The document may be about to come back, so its room stays open, unless it is found under another id. */
  async #noteGone(documentId: string): Promise<void> {
    const file = new StoredFile(this.store, documentId);
    const { head } = await file.refresh(false);
    if (!head.gone) return;
    await this.journal.pause(documentId, DOCUMENT_GONE);
    await file.follow({ id: documentId, head });
  }

  async #isBehind(documentId: string, stored: Stored | null): Promise<boolean> {
    const paused = (await this.store.state.rooms.status(documentId))?.paused;
    return paused !== undefined || !(await this.#restsOn(documentId, stored));
  }

  /** Does the write-backs that are due, until none is or `goOn` says no. */
  async sweep(goOn: () => boolean): Promise<void> {
    for (let chores = await this.journal.claim(AT_ONCE, this.writeBackMs); chores.length > 0; ) {
      await Promise.all(chores.map((chore) => this.#do(chore)));
      chores = goOn() ? await this.journal.claim(AT_ONCE, this.writeBackMs) : [];
    }
  }

  async #do(chore: WriteBackJob): Promise<void> {
    const { documentId } = chore;
    const { source, state } = this.store;
    try {
      const lags = (await state.rooms.status(documentId))?.lags;
      const needed = lags || (await this.#isBehind(documentId, await source.load(documentId)));
      if (!needed || (await this.#reconcile(documentId))) await this.journal.finish(chore, this.writeBackMs);
    } catch (error) {
      this.log("Write-back failed. Edits stay in the room's journal.", { documentId, reason: messageOf(error) });
      // The cause may be the database itself.
      await this.journal.pause(documentId, messageOf(error)).catch(() => {});
    }
  }

  /** False when the write-back is paused, which has been logged. */
  #reconcile(documentId: string): Promise<boolean> {
    const once = (): Promise<boolean> => OwnedRoom.recover(this.store, documentId, this.log);
    return new StoredFile(this.store, documentId).lock(async () => {
      await this.#checkUnowned(documentId);
      // A merge fails when someone types meanwhile. Only then are they made to wait.
      return once().catch((error: unknown) => {
        if (error instanceof CoscribeError && error.details?.reason === "room")
          return this.journal.holding(documentId, once);
        throw error;
      });
    });
  }

  #restsOn(documentId: string, stored: Stored | null): Promise<boolean> {
    return this.journal.restsOn(documentId, stored && digestOf(stored.bytes));
  }

  async #checkUnowned(documentId: string): Promise<void> {
    if (isAlive((await this.store.state.rooms.status(documentId))?.owner))
      throw roomUnavailable("`coscribe serve` has this document open in a room of its own.");
  }
}
