import type { Document, Hocuspocus } from "@hocuspocus/server";
import { CLOSE } from "../room/protocol/frames.js";
import type { Stored } from "../store/source.js";
import { closeStore } from "../store/stored-file.js";
import { messageOf } from "../toolkit/errors.js";
import { Replica } from "./replica.js";
import type { WriteBackWorker } from "./write-back-worker.js";

const TICK_MS = 1000;
const LOOKS_AT_ONCE = 4;

interface Room {
  replica: Replica;
  /** The document at the last look. */
  seen: Stored | null;
  lookAt: number;
  unwatch: (() => void) | undefined;
}

/** The rooms that one Hocuspocus instance has loaded, and the rounds that keep them up to date. */
export class RoomNode {
  readonly #rooms = new Map<Document, Room>();
  readonly #rounds: (() => Promise<void>)[];
  #stopping = false;

  /** `notifies` says that the source's `watch` misses nothing, so that it need not be polled. */
  constructor(
    private readonly instance: Hocuspocus,
    private readonly keeper: WriteBackWorker,
    private readonly notifies: boolean,
  ) {
    this.#rounds = [
      this.#repeat("Catching up", () => this.#catchUp()),
      this.#repeat("Looking for outside changes", () => this.#look()),
      this.#repeat("Writing back", () => keeper.sweep(() => !this.#stopping)),
    ];
  }

  replicaOf(document: Document): Replica | undefined {
    const room = this.#rooms.get(document);
    // Hocuspocus lists a document only after all hooks, so it may list one that was evicted meanwhile.
    if (!room) this.#unlist(document);
    return room?.replica;
  }

  async load(document: Document): Promise<void> {
    const { name } = document;
    const seen = await this.keeper.prepare(name);
    const replica = new Replica(name, document, this.keeper, () => this.#evict(document));
    await replica.load();
    // The first look finds what changed before the watch began.
    const room: Room = { replica, seen, lookAt: 0, unwatch: undefined };
    room.unwatch = this.keeper.store.source.watch?.(name, () => {
      room.lookAt = 0;
    });
    this.#rooms.set(document, room);
    document.on("destroy", () => {
      room.unwatch?.();
      this.#rooms.delete(document);
    });
  }

  /** False keeps the document loaded. */
  async mayUnload(document: Document): Promise<boolean> {
    const replica = this.replicaOf(document);
    await replica?.flush().catch(() => {});
    if (replica?.flushed) await this.keeper.journal.hurry(document.name, false).catch(() => {});
    // Hocuspocus unloads by name, which after an eviction is the next copy's.
    return replica?.flushed === true && !replica.spent;
  }

  async stop(): Promise<void> {
    this.#stopping = true;
    await Promise.all(this.#rounds.map((stop) => stop()));
    // Other nodes go on with what is left after that.
    const until = performance.now() + 5000;
    await this.keeper.sweep(() => performance.now() < until).catch((error) => this.#failed("Writing back", error));
    await closeStore(this.keeper.store);
  }

  /** At once, since through Redis the copy would go on handing its history to other nodes. Clients connect again. */
  #evict(document: Document): void {
    const { instance } = this;
    const documentName = document.name;
    this.keeper.log("The room must be opened again.", { documentId: documentName });
    this.#unlist(document);
    for (const { webSocket } of document.getConnections()) webSocket.close(CLOSE.unavailable, "The room was reset.");
    // This may run inside one of the document's transactions.
    queueMicrotask(() => {
      document.destroy();
      instance.hooks("afterUnloadDocument", { instance, documentName }).catch(() => {});
    });
  }

  #unlist(document: Document): void {
    const { documents } = this.instance;
    if (documents.get(document.name) === document) documents.delete(document.name);
  }

  /** Redis forgets what it could not deliver, and knows nothing of outside changes. */
  async #catchUp(): Promise<void> {
    if (this.#rooms.size === 0) return;
    const moved = new Set(await this.keeper.journal.moved([...this.#rooms.values()].map(({ replica }) => replica)));
    for (const [document, { replica }] of [...this.#rooms]) {
      try {
        if (!replica.flushed) await replica.flush();
        if (moved.has(document.name)) await replica.catchUp();
      } catch (error) {
        if (!replica.spent) throw error;
      }
      // Hocuspocus tries only once.
      if (document.getConnectionsCount() === 0 && this.instance.configuration.unloadImmediately)
        this.instance.unloadDocument(document).catch(() => {});
    }
  }

  async #look(): Promise<void> {
    const { pollMs = 5000 } = this.keeper.store.source;
    const due = [...this.#rooms.values()].filter(({ lookAt }) => lookAt <= performance.now()).values();
    const work = async (): Promise<void> => {
      for (const room of due) {
        room.lookAt = this.notifies ? Number.POSITIVE_INFINITY : performance.now() + pollMs;
        try {
          room.seen = await this.keeper.look(room.replica.documentId, room.seen);
        } catch {
          // A write-back meets the same fault, and logs it.
          room.lookAt = performance.now() + pollMs;
        }
      }
    };
    await Promise.all(Array.from({ length: LOOKS_AT_ONCE }, work));
  }

  /** Runs `round` again and again, never two at once. Returns the function that ends that. */
  #repeat(name: string, round: () => Promise<void>): () => Promise<void> {
    let running: Promise<void> | undefined;
    let failing = false;
    const run = async (): Promise<void> => {
      try {
        await round();
        failing = false;
      } catch (error) {
        if (!failing) this.#failed(name, error);
        failing = true;
      }
      running = undefined;
    };
    const tick = (): void => {
      running ??= run();
    };
    const timer = setInterval(tick, Math.min(TICK_MS, this.keeper.writeBackMs)).unref();
    return async (): Promise<void> => {
      clearInterval(timer);
      await running;
    };
  }

  #failed(name: string, error: unknown): void {
    this.keeper.log(`${name} failed, and will be tried again.`, { reason: messageOf(error) });
  }
}
