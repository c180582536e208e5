import { CoscribeError } from "../document/errors.js";
import { markdownExtension } from "../formats/choose-format.js";
import type { Rooms } from "../live/link.js";
import type { OpenLiveDocument } from "../live/live.js";
import type { Actor } from "../request/access.js";
import type { Closed, OpenDocument } from "../request/open-document.js";
import type { RoomsAhead } from "../search/rooms.js";
import { isRetired } from "../state/identity.js";
import type { HandleRecord } from "../state/state.js";
import { kindAt } from "../store/markdown.js";
import { isAlive, isStranded } from "../store/room-owner.js";
import type { Store } from "../store/stored-file.js";
import { OpenDocumentPool } from "./pool.js";
import { OpenStoredDocument } from "./stored.js";

/** Which document to open, for which caller, and in which mode. */
export type OpenRequest = Pick<HandleRecord, "documentId" | "mode" | "principal" | "client"> & { displayName?: string };

/** Decides for each call whether a document is stored or live, and keeps the open ones. */
export class OpenDocuments {
  readonly #store: Store;
  readonly #rooms: Rooms | undefined;
  readonly #actorOf: (request: OpenRequest) => Actor;
  readonly #pool: OpenDocumentPool;
  #module: typeof import("../live/live.js") | undefined;
  readonly #joined = new Map<string, OpenRequest>();

  constructor(store: Store, rooms: Rooms | undefined, actorOf: (request: OpenRequest) => Actor, idleMs: number) {
    this.#store = store;
    this.#rooms = rooms;
    this.#actorOf = actorOf;
    this.#pool = new OpenDocumentPool(idleMs, (key) => this.#joined.delete(key));
  }

  /**
   * Runs `work` on the document. In `auto` mode, if a local room server starts or stops during the call, `work` runs
   * again in the other mode, but only after an error that is known to have changed nothing.
   */
  async use<T>(request: OpenRequest, write: boolean, work: (document: OpenDocument) => Promise<T>): Promise<T> {
    const live = this.#isLive(request);
    if (live && (await this.#isBeyondRooms(request))) return work(this.stored(request.documentId, write));
    try {
      return await work(live ? await this.#live(request) : this.stored(request.documentId, write));
    } catch (error) {
      const codes = live ? ["ROOM_SYNC_TIMEOUT", "SOURCE_UNAVAILABLE"] : ["STORED_WRITE_FORBIDDEN"];
      const switched = request.mode === "auto" && error instanceof CoscribeError && codes.includes(error.code);
      if (!switched || this.#isLive(request) === live) throw error;
      return work(live ? this.stored(request.documentId, write) : await this.#live(request));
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
  async create(request: OpenRequest): Promise<void> {
    if (this.#rooms?.kind !== "remote") return this.stored(request.documentId, true).create();
    try {
      await (await this.#live(request)).create();
    } finally {
      await this.leave({ ...request, mode: "auto" });
    }
  }

  /** Leaves the room if this agent is in it, and reports what is still unsaved. */
  async leave(request: OpenRequest): Promise<Closed> {
    const key = liveKey(request);
    if (this.#pool.peek(key) && request.mode !== "stored") return this.#pool.release(key);
    const { documentId } = request;
    const unsavedBatches = this.#rooms
      ? (await this.#store.state.live.outbox(documentId, this.#actorOf(request).id)).length
      : 0;
    return {
      unsavedBatches,
      hostRecordLags: unsavedBatches > 0 || ((await this.#rooms?.recordLags?.(documentId)) ?? false),
    };
  }

  /** Makes every agent of this process leave a room, whose id no longer names the same document. */
  async leaveRoom(documentId: string): Promise<void> {
    for (const [key, request] of this.#joined) if (request.documentId === documentId) await this.#pool.release(key);
  }

  inRooms(): OpenRequest[] {
    return [...this.#joined.values()];
  }

  isInRoom(request: OpenRequest): boolean {
    return request.mode !== "stored" && this.#joined.has(liveKey(request));
  }

  /** The documents that are known to have a room open. */
  async liveIds(): Promise<Set<string>> {
    if (!this.#rooms?.available()) return new Set();
    return new Set((await this.#rooms.openRooms?.()) ?? this.inRooms().map(({ documentId }) => documentId));
  }

  /**
   * The rooms that a search must read in place of their stored documents. With `asRead`, only those that a read in this
   * process would show, so that a hit's ids work in it.
   */
  async roomsAhead(principal: string, asRead: boolean): Promise<RoomsAhead> {
    const ahead: RoomsAhead = new Map();
    const content = (): Promise<typeof import("./room-content.js")> => import("./room-content.js");
    // A local server's rooms all have a journal.
    for (const [key, { documentId, principal: joiner }] of this.#rooms?.kind === "remote" ? this.#joined : []) {
      const room = (this.#pool.peek(key) as OpenLiveDocument | undefined)?.replica;
      const isOwn = joiner === principal;
      if (room && (isOwn || !ahead.has(documentId)))
        ahead.set(documentId, async () => (await content()).replicaContent(this.#store, documentId, room, isOwn));
    }
    for (const room of await this.#store.state.rooms.active()) {
      const { documentId, lags, owner } = room;
      if (!lags || isRetired(documentId) || (isStranded(room) && ahead.has(documentId))) continue;
      if (asRead && isAlive(owner) && !this.#rooms?.available()) continue;
      ahead.set(documentId, async () => (await content()).journalContent(this.#store, documentId));
    }
    return ahead;
  }

  close(): Promise<void> {
    return this.#pool.close();
  }

  #isLive(request: OpenRequest): boolean {
    if (request.mode === "stored") return false;
    // Check the socket first: an open one proves that the server runs, and costs far less than `available()`.
    if (this.#pool.peek(liveKey(request))?.connected || this.#rooms?.available()) return true;
    if (this.#pool.peek(liveKey(request))) this.#pool.release(liveKey(request)).catch(() => {});
    if (request.mode === "auto") return false;
    throw new CoscribeError("SOURCE_UNAVAILABLE", "There is no room server to join.", {
      hint: 'Start `coscribe serve` on this source, set --sync-url, or use mode "auto".',
    });
  }

  /** Whether the local room server would take the id for another document, as it has Markdown on where we do not, or off. */
  async #isBeyondRooms({ documentId, mode }: OpenRequest): Promise<boolean> {
    const { source } = this.#store;
    if (!markdownExtension(documentId) || (this.#rooms?.hasMarkdown?.() ?? source.markdown) === source.markdown)
      return false;
    if ((await kindAt(source, documentId)) === "blocks") return false;
    if (mode === "auto") return true;
    throw new CoscribeError("COMMAND_UNAVAILABLE", "The room server differs from this process on --markdown.", {
      hint: 'Give both the same setting, or use mode "auto".',
    });
  }

  async #live(request: OpenRequest): Promise<OpenLiveDocument> {
    this.#module ??= await import("../live/live.js");
    const live = this.#module;
    const { documentId, principal, client: clientName } = request;
    const key = liveKey(request);
    this.#joined.set(key, request);
    const who = { documentId, principal, clientName, actor: this.#actorOf(request) };
    return this.#pool.use(key, () => new live.OpenLiveDocument(this.#store, this.#rooms as Rooms, who));
  }
}

/** The key omits the handle, so that an agent is one participant in a room however many handles it holds. */
function liveKey({ principal, client, documentId }: OpenRequest): string {
  return JSON.stringify([principal, client, documentId]);
}
