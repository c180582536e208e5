import { CoscribeError } from "../document/errors.js";
import type { Log } from "../owned-room/opening.js";
import { OwnedRoom } from "../owned-room/owned-room.js";
import type { SharedJournal, WriteBackJob } from "../state/postgres/journal.js";
import { checkRoomOffered } from "../store/markdown.js";
import { DOCUMENT_GONE, isAlive, roomUnavailable } from "../store/room-owner.js";
import { digestOf, type Stored } from "../store/source.js";
import { type Store, StoredFile } from "../store/stored-file.js";
import { messageOf } from "../toolkit/errors.js";

/** How many write-backs run at once. Each holds a connection of the pool, and appends need the others. */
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

  /** Makes sure that the room has a journal that is up to date with its document. Returns the stored document. */
  async prepare(documentId: string): Promise<Stored | null> {
    await checkRoomOffered(this.store.source, this.store.state, documentId);
    await this.#checkUnowned(documentId);
    const stored = await this.store.source.load(documentId).catch(() => undefined);
    if (stored === undefined || (await this.#isBehind(documentId, stored))) await this.#reconcile(documentId);
    return stored ?? null;
  }

  /** Polls the document, and schedules a merge if another program changed it. Returns the stored document. */
  async look(documentId: string, seen: Stored | null): Promise<Stored | null> {
    const now = await this.store.source.load(documentId, seen ?? undefined);
    if (!now && seen) await this.#noteGone(documentId);
    if (!now || now === seen || seen?.bytes.equals(now.bytes)) return now;
    if (await this.#isBehind(documentId, now)) await this.journal.hurry(documentId, true);
    return now;
  }

  /** Pauses the room of a missing document, which may come back, and looks for that document under other ids. */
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
    for (let jobs = await this.journal.claim(AT_ONCE, this.writeBackMs); jobs.length > 0; ) {
      await Promise.all(jobs.map((job) => this.#do(job)));
      jobs = goOn() ? await this.journal.claim(AT_ONCE, this.writeBackMs) : [];
    }
  }

  async #do(job: WriteBackJob): Promise<void> {
    const { documentId } = job;
    const { source, state } = this.store;
    try {
      const lags = (await state.rooms.status(documentId))?.lags;
      const needed = lags || (await this.#isBehind(documentId, await source.load(documentId)));
      if (!needed || (await this.#reconcile(documentId))) await this.journal.finish(job, this.writeBackMs);
    } catch (error) {
      this.log("Write-back failed. Edits stay in the room's journal.", { documentId, reason: messageOf(error) });
      // Ignore a failure to record this, since the database itself may be the cause.
      await this.journal.pause(documentId, messageOf(error)).catch(() => {});
    }
  }

  /** False when the write-back is paused, which has been logged. */
  #reconcile(documentId: string): Promise<boolean> {
    const once = (): Promise<boolean> => OwnedRoom.recover(this.store, documentId, this.log);
    return new StoredFile(this.store, documentId).lock(async () => {
      await this.#checkUnowned(documentId);
      // A merge fails if someone types during it. Only then block appends, and try again.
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
