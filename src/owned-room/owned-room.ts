import * as Y from "yjs";
import { isEmpty } from "../document/changes.js";
import { compare } from "../document/compare.js";
import type { Pins } from "../document/format.js";
import { equal } from "../document/json.js";
import type { Block, Dialect } from "../document/model.js";
import type { RoomDocument } from "../room/layout.js";
import type { Lease } from "../state/rooms.js";
import type { Entry } from "../state/state.js";
import { checkRoomOffered } from "../store/markdown.js";
import { outsideDetail } from "../store/outside-detail.js";
import { Queue } from "../store/queue.js";
import {
  abandonedTokens,
  DOCUMENT_GONE,
  isAlive,
  newOwner,
  OWNER_SILENCE_MS,
  roomUnavailable,
} from "../store/room-owner.js";
import { digestOf, type Stored } from "../store/source.js";
import { documentChanged, type Loaded, type Store, StoredFile } from "../store/stored-file.js";
import { messageOf } from "../toolkit/errors.js";
import { keepDisplaced } from "./displaced-edits.js";
import { type Committed, isUnwritten, RoomJournal, type Sender, type UpdateListener } from "./journal.js";
import { type Log, type Opened, openRoom } from "./opening.js";
import { correction, forkBase, mergeEdits, outsideUpdate } from "./outside-merge.js";
import { RoomAsFile, rememberRemoved, Touched } from "./room-as-file.js";

const QUIET_MS = 2000;
const LONGEST_LAG_MS = 10_000;
/** Each write-back comes early by a random part of this, or rooms that became busy together would stall each other. */
const SPREAD_MS = 3000;
const LOOK_MS = 500;
const ATTEMPTS = 5;
const COMPACT_AFTER = { count: 1000, bytes: 4 * 1024 * 1024 };

/** A room that this process owns: it journals what peers send, and keeps the room and its document in step. */
export class OwnedRoom {
  readonly room: RoomDocument;
  readonly lineage: string;
  readonly epoch: number;
  readonly #store: Store;
  readonly #file: StoredFile;
  readonly #lease: Lease;
  readonly #log: Log;
  readonly #dialect: Dialect;
  readonly #journal: RoomJournal;
  readonly #queue = new Queue();
  /** The commits that wait in `commitChecked`. Each runs once, however often it is called. */
  readonly #waiting = new Set<() => Promise<unknown>>();
  readonly #resetListeners: (() => void)[] = [];
  readonly #statusListeners: (() => void)[] = [];
  readonly #timers: Partial<Record<"quiet" | "longest" | "look" | "renew", NodeJS.Timeout>> = {};
  #touched: Touched;
  #removed: Block[];
  /** The digest of the base's bytes; null while the document has never existed. */
  #digest: string | null;
  /** The base's pinned block ids. A Markdown file that was changed and changed back has the same bytes and other ids. */
  #ids: Pins["ids"];
  /** The stored document at the last poll, whether or not it parsed. */
  #seen: Stored | null = null;
  #unreadable = false;
  /** The source's stamp before the last check. One taken after a save could already be that of another document. */
  #stamp: string | null | undefined;
  #paused: string | undefined;
  #unwatch: (() => void) | undefined;
  /** Set once this process has stopped serving the room; resolves when ownership is released. */
  #ended: Promise<void> | undefined;

  private constructor(store: Store, file: StoredFile, lease: Lease, { saved, room, touched }: Opened, log: Log) {
    [this.#store, this.#file, this.#lease, this.#log] = [store, file, lease, log];
    [this.room, this.lineage, this.epoch, this.#dialect] = [room, saved.lineage, saved.epoch, saved.dialect];
    this.#touched = touched;
    this.#unreadable = file.loaded === undefined;
    this.#removed = saved.base.removed;
    this.#digest = saved.base.bytes && digestOf(saved.base.bytes);
    this.#ids = saved.base.pins?.ids;
    this.#journal = new RoomJournal(store.state.rooms, lease, room.ydoc, saved, {
      edited: (): void => this.#schedule(),
      failed: (error): void => void this.#reset(messageOf(error)),
    });
    for (const update of saved.updates)
      if (update.actor && isUnwritten(saved, update)) touched.writers.recover(update.actor);
    room.onChange((change) => {
      this.#touched.add(change);
      this.#touched.writers.note(this.#journal.sender, change);
    });
  }

  /** Takes ownership, and loads or seeds the room. A missing document opens empty, and its first write-back creates it. */
  static open(store: Store, documentId: string, log: Log): Promise<OwnedRoom> {
    const file = new StoredFile(store, documentId);
    return file.lock(async () => {
      await checkRoomOffered(store.source, store.state, documentId);
      const { owner } = (await store.state.rooms.status(documentId)) ?? {};
      if (isAlive(owner)) throw roomUnavailable(`Process ${owner?.pid} has this document open in a room already.`);
      const owned = await OwnedRoom.#take(store, file, log, Date.now());
      await store.state.rooms
        .renew(owned.#lease)
        .catch((error: unknown) => owned.#end().then(() => Promise.reject(error)));
      owned.#timers.look = setInterval(() => void owned.#poll(), store.source.pollMs ?? LOOK_MS).unref();
      // A source that is polled slowly may also report its changes.
      if (store.source.pollMs) owned.#unwatch = store.source.watch?.(documentId, () => void owned.#told());
      owned.#timers.renew = setInterval(() => void owned.#renew(), OWNER_SILENCE_MS / 3).unref();
      return owned;
    });
  }

  /**
   * Writes back what a dead owner left in the journal, and what `edit` then commits. Call it under the document's lock.
   * False if write-back is paused.
   */
  static async recover(
    store: Store,
    documentId: string,
    log: Log = () => {},
    edit?: (room: Pick<OwnedRoom, "lineage" | "commit">) => Promise<void>,
  ): Promise<boolean> {
    // With `seenAt` 0 this owner counts as dead, so other processes wait for the lock instead of looking for a server.
    const owned = await OwnedRoom.#take(store, new StoredFile(store, documentId), log, 0);
    try {
      await edit?.(owned);
      if (edit) await owned.#pausing(() => owned.#reconcile("write"));
    } finally {
      await owned.#end();
    }
    return owned.#paused === undefined;
  }

  static async #take(store: Store, file: StoredFile, log: Log, seenAt: number): Promise<OwnedRoom> {
    const owner = newOwner(seenAt);
    const lease = { documentId: file.id, token: owner.token };
    const named: Log = (message, fields) => log(message, { documentId: file.id, ...fields });
    try {
      const owned = new OwnedRoom(store, file, lease, await openRoom(store, file, owner, named), named);
      await owned.#pausing(() => owned.#reconcile("write"));
      // Clear any reason for pausing that an earlier owner recorded.
      if (owned.#paused === undefined) await store.state.rooms.pause(lease, undefined);
      if (owned.#ended) throw roomUnavailable("The room could not be opened, since its document or journal changed.");
      return owned;
    } catch (error) {
      await release(store, lease);
      throw error;
    }
  }

  /** Why write-back is paused. */
  get paused(): string | undefined {
    return this.#paused;
  }

  /** Whether no document is stored under the room's id, and no pending write-back will create one. */
  get missing(): boolean {
    return this.#seen === null && (this.#digest !== null || !this.#journal.lags) && !this.#unreadable;
  }

  /** Calls `listener` whenever `paused` or `missing` may have changed. */
  onStatus(listener: () => void): void {
    this.#statusListeners.push(listener);
  }

  /** Merges any outside change now, if the source's cheap `stamp` shows one. */
  async check(): Promise<void> {
    const stamp = this.#store.source.stamp?.(this.#file.id);
    if (stamp !== this.#stamp) await this.#told();
    this.#stamp = stamp;
    // A paused room's id may have been given to a new document, so check that we still own the room.
    if (this.#paused && !this.#ended) await this.#holds();
  }

  /**
   * Runs `check` and then `commit`, but commits before an outside change is merged. The update was made without that
   * change, so Yjs would mix the two letter by letter, whereas the merge goes by whole words.
   */
  async commitChecked<T>(commit: () => Promise<T>): Promise<T> {
    let result: Promise<T> | undefined;
    const once = (): Promise<T> => {
      result ??= commit();
      return result;
    };
    this.#waiting.add(once);
    await this.check().finally(() => this.#waiting.delete(once));
    return once();
  }

  /** Integrates an update, and resolves once it is flushed. Throws when the room is closed or the journal fails. */
  commit(update: Uint8Array, from: Sender): Promise<Committed> {
    return this.#journal.commit(update, from);
  }

  /** Calls `listener` with each update once it is flushed. Returns the function that unsubscribes. */
  onUpdate(listener: UpdateListener): () => void {
    this.#journal.listeners.add(listener);
    return (): void => void this.#journal.listeners.delete(listener);
  }

  /**
   * Calls `listener` once this object has given the room up. Open the room again to see whether its lineage survived.
   */
  onReset(listener: () => void): void {
    this.#resetListeners.push(listener);
  }

  /** Merges any outside change and writes back now. A failure is reported in `paused`, not thrown. */
  flush(): Promise<void> {
    return this.#sync("write");
  }

  /** Writes back, compacts and gives up ownership. Edits that cannot be written stay in the journal. */
  async close(): Promise<void> {
    await this.#journal.drain();
    await this.#sync("compact");
    await this.#end();
  }

  #schedule(): void {
    clearTimeout(this.#timers.quiet);
    this.#timers.quiet = setTimeout(() => void this.flush(), QUIET_MS).unref();
    this.#timers.longest ??= setTimeout(() => void this.flush(), LONGEST_LAG_MS - Math.random() * SPREAD_MS).unref();
  }

  async #poll(): Promise<void> {
    if (this.#queue.size > 0) return;
    await this.#look();
    // `coscribe recover` may have taken a paused room away.
    if (this.#paused) await this.checkOwner();
  }

  /** Resets the room if it has been taken away, as by a rename. It reads first, since renewing the lease is a write. */
  async checkOwner(): Promise<void> {
    if (this.#ended) return;
    const status = await this.#store.state.rooms.status(this.#file.id).catch(() => undefined);
    if (status?.owner?.token !== this.#lease.token && !this.#ended) await this.#holds();
  }

  async #look(): Promise<void> {
    const now = await this.#store.source.load(this.#file.id, this.#seen ?? undefined).catch(() => undefined);
    const same = now === undefined ? this.#paused : now === this.#seen || (now && this.#seen?.bytes.equals(now.bytes));
    [this.#seen, this.#unreadable] = [now ?? null, now === undefined];
    if (!same) await this.#sync(this.#paused ? "write" : "merge");
  }

  /** Polls after the queued work is done, since that work may have read the document before the reported change. */
  async #told(): Promise<void> {
    await this.#queue.run(async () => {});
    if (!this.#ended) await this.#look();
    // Another poll may have seen the change first, and be merging it still.
    await this.#queue.run(async () => {});
  }

  async #renew(): Promise<void> {
    if ((await this.#holds()) && this.#paused) await this.flush();
  }

  async #holds(): Promise<boolean> {
    // A passing failure of the state does not mean that ownership is lost.
    const owns = await this.#store.state.rooms.renew(this.#lease).catch(() => true);
    if (!owns) await this.#reset("Another process has taken the room over, or its document has left the id.");
    return owns;
  }

  #sync(goal: "merge" | "write" | "compact"): Promise<void> {
    return this.#queue.run(() => this.#pausing(() => this.#file.lock(() => this.#reconcile(goal))));
  }

  async #pausing(work: () => Promise<void>): Promise<void> {
    if (this.#ended) return;
    const reason = await work().then(() => undefined, messageOf);
    if (this.#ended) return;
    const changed = reason !== this.#paused;
    this.#paused = reason;
    for (const listener of this.#statusListeners) listener();
    if (!changed) return;
    // Ignore a failure to record this: the state's own disk may be why write-back paused.
    await this.#store.state.rooms.pause(this.#lease, reason).catch(() => {});
    if (reason) this.#log("Write-back is paused. Edits stay in the room's journal.", { reason });
    else this.#log("Write-back has resumed.");
  }

  /** Runs under the document's lock. */
  async #reconcile(goal: "merge" | "write" | "compact"): Promise<void> {
    if (goal !== "merge") {
      clearTimeout(this.#timers.quiet);
      clearTimeout(this.#timers.longest);
      this.#timers.longest = undefined;
    }
    for (let count = 0; count < ATTEMPTS; count++) {
      const loaded = await this.#file.refresh(true);
      [this.#seen, this.#unreadable] = [loaded.stored, false];
      if (loaded.head.gone) await this.#file.follow({ id: this.#file.id, head: loaded.head });
      if (!loaded.stored || loaded.head.digest !== this.#digest)
        await this.#holding((await this.#store.state.rooms.status(this.#file.id))?.owner?.token === this.#lease.token);
      if (!loaded.stored && this.#digest) throw new Error(DOCUMENT_GONE);
      if (loaded.stored && loaded.doc.dialect !== this.#dialect)
        return this.#reset("The document changed its dialect.");
      loaded.doc.checkWritable?.();
      const isBase = loaded.head.digest === this.#digest && equal(loaded.doc.pins?.ids, this.#ids);
      if (loaded.stored && !isBase) await this.#merge(loaded);
      if (goal === "merge" && this.#journal.lags) return;
      if (await this.#write(loaded, goal === "compact")) return;
    }
    throw documentChanged();
  }

  async #merge({ doc, head }: Loaded): Promise<void> {
    await Promise.allSettled([...this.#waiting].map((commit) => commit()));
    const saved = await this.#store.state.rooms.load(this.#file.id);
    if (saved?.lineage !== this.lineage) return this.#holding(false);
    const { state, catalogs } = this.#store;
    const { base, fork } = forkBase(saved, catalogs);
    const changes = compare(base, doc, (id) => doc.sameBytes(base, id));
    const removed = rememberRemoved(saved.base.removed, changes);
    const correct = async (): Promise<Uint8Array | undefined> => {
      if (!this.#journal.lags) return undefined;
      const merged = mergeEdits(new RoomAsFile(base, this.room, this.#touched, this.#removed), base, doc, changes);
      const update = correction(fork, this.room, merged);
      // Where the correction takes the file's change back, the room stays as it was and yet differs from the file.
      this.#touched.add({ ids: new Set(changes.blocks.map(({ id }) => id)), structure: true });
      await keepDisplaced(state, this.#file.id, head, merged.displaced, this.#touched.writers.list(), this.#log);
      return update;
    };
    const next = { bytes: doc.bytes, sequence: saved.base.sequence, removed, pins: doc.pins };
    await this.#journal.commitOutside(outsideUpdate(fork, changes), next, correct);
    [this.#digest, this.#ids, this.#removed] = [head.digest, doc.pins?.ids, removed];
  }

  /** Writes the room back. False, with nothing written, if the document changed first. */
  async #write(loaded: Loaded, compacts: boolean): Promise<boolean> {
    const [{ rooms }, journal, touched] = [this.#store.state, this.#journal, this.#touched];
    if (this.#ended) return true;
    // Everything up to the first `await` sees the room at this `sequence`.
    const { sequence, lags, tail, edits } = journal;
    const [made, { count, bytes }] = [edits.made, tail];
    const due = compacts ? count > 0 : count >= COMPACT_AFTER.count || bytes >= COMPACT_AFTER.bytes;
    const next = lags && new RoomAsFile(loaded.doc, this.room, touched, this.#removed);
    const changes = next ? next.changes() : undefined;
    const prepared = next && changes && !isEmpty(changes) ? loaded.doc.prepare(next, changes) : undefined;
    // An edit may leave no trace in the file, as an empty paragraph leaves none in Markdown.
    const pending = prepared && !isEmpty(prepared.changes) ? prepared : undefined;
    const respelling = next && prepared ? next.respelling(prepared.changes) : undefined;
    const snapshot = due ? Y.encodeStateAsUpdate(this.room.ydoc) : undefined;
    this.#touched = new Touched();
    try {
      await journal.flushed();
      if (pending) {
        const removed = rememberRemoved(this.#removed, pending.changes);
        const digest = digestOf(pending.bytes);
        await this.#holding(
          await rooms.announce(this.#lease, { bytes: pending.bytes, sequence, removed, pins: pending.pins }, digest),
        );
        const detail = outsideDetail(pending.changes);
        const known = touched.writers.list();
        const writers = known.length > 0 ? known : undefined;
        const entry: Entry = {
          kind: "outside",
          time: Date.now(),
          dialect: loaded.doc.dialect,
          changes: detail,
          writers,
        };
        const saved = await this.#file.save(loaded, { ...pending, entry }, () => {
          pending.commit();
          return loaded.doc;
        });
        if (!saved) return false;
        [this.#digest, this.#ids, this.#removed, this.#seen] = [digest, pending.pins?.ids, removed, saved.stored];
      } else if (lags) await this.#holding(await rooms.advance(this.#lease, sequence));
      edits.written = made;
    } finally {
      if (edits.written !== made) {
        this.#touched.add(touched);
        this.#touched.writers.add(touched.writers);
      }
    }
    if (snapshot) {
      await this.#holding(await rooms.compact(this.#lease, snapshot, sequence));
      [tail.count, tail.bytes] = [tail.count - count, tail.bytes - bytes];
    }
    const ops = this.#ended ? [] : (respelling?.() ?? []);
    if (ops.length === 0) return true;
    const isQuiet = !journal.lags;
    this.room.apply(ops);
    // The file has these spellings already, so this only records that nothing is left to write.
    return isQuiet && this.#file.loaded ? this.#write(this.#file.loaded, compacts) : true;
  }

  /** Unless `owns`, resets the room and throws. */
  async #holding(owns: boolean): Promise<void> {
    if (owns) return;
    const reason = "Another process has taken the room over, or its document has left the id.";
    await this.#reset(reason);
    throw roomUnavailable(reason);
  }

  async #reset(reason: string): Promise<void> {
    if (this.#ended) return;
    this.#log("The room must be opened again.", { reason });
    await this.#end();
    for (const listener of this.#resetListeners) listener();
  }

  #end(): Promise<void> {
    this.#journal.stop();
    this.#unwatch?.();
    this.#unwatch = undefined;
    for (const timer of Object.values(this.#timers)) clearTimeout(timer);
    this.#ended ??= release(this.#store, this.#lease);
    return this.#ended;
  }
}

/**
 * Never throws. If the state cannot record the release, the lease expires, and `abandonedTokens` covers this process.
 */
async function release({ state }: Store, lease: Lease): Promise<void> {
  await state.rooms.release(lease).catch(() => abandonedTokens.add(lease.token));
}
