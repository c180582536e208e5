import { CoscribeError } from "../document/errors.js";
import type { Rooms } from "../live/link.js";
import type { OpenLiveDocument } from "../live/live.js";
import type { Actor } from "../request/access.js";
import type { Closed, OpenDocument } from "../request/open-document.js";
import type { HandleRecord } from "../state/state.js";
import type { Store } from "../store/stored-file.js";
import { OpenDocumentPool } from "./pool.js";
import { OpenStoredDocument } from "./stored.js";

/** Whose document, opened how. */
export type OpenRequest = Pick<HandleRecord, "documentId" | "mode" | "principal" | "client">;

/** Decides for each call whether a document is stored or live, and keeps the open ones. */
export class OpenDocuments {
  readonly #store: Store;
  readonly #rooms: Rooms | undefined;
  readonly #actorOf: (opening: OpenRequest) => Actor;
  readonly #pool: OpenDocumentPool;
  #module: typeof import("../live/live.js") | undefined;
  readonly #joined = new Map<string, OpenRequest>();

  constructor(store: Store, rooms: Rooms | undefined, actorOf: (opening: OpenRequest) => Actor, idleMs: number) {
    this.#store = store;
    this.#rooms = rooms;
    this.#actorOf = actorOf;
    this.#pool = new OpenDocumentPool(idleMs, (key) => this.#joined.delete(key));
  }

  /**
   * Runs `work` on the document. A local room server may start or stop under a call; the call then goes the other
   * way, but only after a failure that is known to have changed nothing.
   */
  async use<T>(opening: OpenRequest, write: boolean, work: (target: OpenDocument) => Promise<T>): Promise<T> {
    const live = this.#isLive(opening);
    try {
      return await work(live ? await this.#live(opening) : this.stored(opening.documentId, write));
    } catch (error) {
      const codes = live ? ["ROOM_SYNC_TIMEOUT", "SOURCE_UNAVAILABLE"] : ["STORED_WRITE_FORBIDDEN"];
      const switched = opening.mode === "auto" && error instanceof CoscribeError && codes.includes(error.code);
      if (!switched || this.#isLive(opening) === live) throw error;
      return work(live ? this.stored(opening.documentId, write) : await this.#live(opening));
    }
  }

  stored(documentId: string, write: boolean): OpenStoredDocument {
    if (write && this.#rooms?.kind === "remote") {
      throw new CoscribeError(
        "STORED_WRITE_FORBIDDEN",
        "A sync service owns these documents, and a stored write would fight its room.",
        {
          hint: 'Open the document with mode "auto" or "live".',
        },
      );
    }
    return this.#pool.use(`stored:${documentId}`, () => new OpenStoredDocument(this.#store, documentId));
  }

  /** Makes an empty document. */
  async create(opening: OpenRequest): Promise<void> {
    if (this.#rooms?.kind !== "remote") return this.stored(opening.documentId, true).create();
    try {
      await (await this.#live(opening)).create();
    } finally {
      await this.leave({ ...opening, mode: "auto" });
    }
  }

  /** Leaves the room, if this opening is in one. */
  async leave(opening: OpenRequest): Promise<Closed> {
    const key = liveKey(opening);
    if (this.#pool.peek(key) && opening.mode !== "stored") return this.#pool.release(key);
    const { documentId } = opening;
    const unsavedBatches = this.#rooms
      ? (await this.#store.state.live.outbox(documentId, this.#actorOf(opening).id)).length
      : 0;
    return {
      unsavedBatches,
      hostRecordLags: unsavedBatches > 0 || ((await this.#rooms?.recordLags?.(documentId)) ?? false),
    };
  }

  inRooms(): OpenRequest[] {
    return [...this.#joined.values()];
  }

  isInRoom(opening: OpenRequest): boolean {
    return opening.mode !== "stored" && this.#joined.has(liveKey(opening));
  }

  /** The documents that are known to have a room open. */
  async liveIds(): Promise<Set<string>> {
    if (!this.#rooms?.available()) return new Set();
    return new Set((await this.#rooms.openRooms?.()) ?? this.inRooms().map(({ documentId }) => documentId));
  }

  close(): Promise<void> {
    return this.#pool.close();
  }

  #isLive(opening: OpenRequest): boolean {
    if (opening.mode === "stored") return false;
    // An open socket proves that the server is there, at a fraction of the cost of asking.
    if (this.#pool.peek(liveKey(opening))?.connected || this.#rooms?.available()) return true;
    if (this.#pool.peek(liveKey(opening))) this.#pool.release(liveKey(opening)).catch(() => {});
    if (opening.mode === "auto") return false;
    throw new CoscribeError("SOURCE_UNAVAILABLE", "There is no room server to join.", {
      hint: 'Start `coscribe serve` on this source, set --sync-url, or use mode "auto".',
    });
  }

  async #live(opening: OpenRequest): Promise<OpenLiveDocument> {
    this.#module ??= await import("../live/live.js");
    const live = this.#module;
    const { documentId, principal, client: clientName } = opening;
    const key = liveKey(opening);
    this.#joined.set(key, opening);
    const who = { documentId, principal, clientName, actor: this.#actorOf(opening) };
    return this.#pool.use(key, () => new live.OpenLiveDocument(this.#store, this.#rooms as Rooms, who));
  }
}

/** A room has one participant for each agent, whatever handles that agent holds. */
function liveKey({ principal, client, documentId }: OpenRequest): string {
  return JSON.stringify([principal, client, documentId]);
}
