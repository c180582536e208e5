import { CoscribeError } from "../document/errors.js";
import { markdownExtension } from "../formats/choose-format.js";
import type { Rooms } from "../live/link.js";
import { type Authorize, type Caller, checkAccess, isAllowed } from "../request/access.js";
import type { Closed, OpenDocument } from "../request/open-document.js";
import type { HandleRecord } from "../state/state.js";
import { type Allowed, listDocuments } from "../store/listing.js";
import { checkOffered, MARKDOWN_IS_OFF } from "../store/markdown.js";
import { storedIdIn } from "../store/source.js";
import type { Store } from "../store/stored-file.js";
import { nearest } from "../toolkit/nearest.js";
import type { OpenDocuments, OpenRequest } from "./open-documents.js";
import type { HandleRegistry } from "./registry.js";

/** How a call names its document. */
export interface Address {
  handle?: string;
  documentId?: string;
}

/** A handle from `doc_open`, or the implicit one of a call that gives only `documentId`, whose `id` is null. */
export type Handle = Omit<HandleRecord, "id"> & { id: string | null; displayName?: string };

const RECHECK_MS = 60_000;

interface ResolverOptions {
  store: Store;
  rooms?: Rooms;
  authorize?: Authorize;
}

/** Resolves a call's `Address` to an authorized handle, and leaves a room once the caller may no longer read it. */
export class HandleResolver {
  readonly #options: ResolverOptions;
  readonly #registry: HandleRegistry;
  readonly #documents: OpenDocuments;
  readonly #recheck: NodeJS.Timeout | undefined;

  constructor(options: ResolverOptions, registry: HandleRegistry, documents: OpenDocuments) {
    this.#options = options;
    this.#registry = registry;
    this.#documents = documents;
    const recheck = (): Promise<void> => this.#leaveForbiddenRooms().catch(() => {});
    this.#recheck = options.authorize && options.rooms && setInterval(recheck, RECHECK_MS).unref();
  }

  close(): void {
    clearInterval(this.#recheck);
  }

  async find(caller: Caller, { handle, documentId: given }: Address): Promise<Handle> {
    const documentId = given === undefined ? undefined : await storedIdIn(this.#options.store.source, given);
    const { displayName } = caller;
    if (handle !== undefined) {
      const record = await this.#registry.get(caller, handle);
      if (documentId === undefined || documentId === record.documentId) return { ...record, displayName };
      throw new CoscribeError(
        "INVALID_ARGS",
        "The handle is for another document than documentId. Give one of the two.",
      );
    }
    if (documentId === undefined)
      throw new CoscribeError("INVALID_ARGS", "Give documentId or handle.", { path: "/documentId" });
    return {
      id: null,
      principal: caller.principal,
      client: caller.clientName,
      displayName,
      documentId,
      mode: "auto",
      write: true,
      creates: false,
    };
  }

  async resolve(caller: Caller, address: Address, write: boolean): Promise<Handle> {
    const handle = await this.find(caller, address);
    await checkAccess(this.#options.authorize, caller, handle.documentId, write).catch(async (error: unknown) => {
      if (this.#documents.isInRoom(handle) && !(write && (await this.#mayRead(handle)))) await this.end(handle);
      throw error;
    });
    const { source, state } = this.#options.store;
    await checkOffered(source, state, handle.documentId, write);
    if (!write || handle.write) return handle;
    throw new CoscribeError("READ_ONLY", "This handle was opened for reading.", {
      hint: "Open it with write: true, or pass documentId.",
    });
  }

  /** Throws unless the caller may use the document, and the source offers it. */
  async check(caller: Caller, documentId: string, write: boolean): Promise<void> {
    const { authorize, store } = this.#options;
    await checkAccess(authorize, caller, documentId, write);
    await checkOffered(store.source, store.state, documentId, write);
  }

  /** A per-document read check, for listing and search. Undefined when every document would pass. */
  readable(caller: Caller, call: string): Allowed | undefined {
    const { authorize } = this.#options;
    const { folder = "" } = caller;
    if (!authorize && !folder) return undefined;
    return (id: string): Promise<boolean> => {
      // Skipping forbidden documents can take many checks, so look for cancellation before each.
      if (caller.signal.aborted) throw new CoscribeError("CANCELLED", `The ${call} was cancelled.`);
      return id.startsWith(folder) ? isAllowed(authorize, caller, id, false) : Promise.resolve(false);
    };
  }

  #mayRead(request: OpenRequest): Promise<boolean> {
    return isAllowed(this.#options.authorize, request, request.documentId, false);
  }

  /**
   * Runs on a timer, since an idle agent whose access was revoked would otherwise keep receiving the room's updates.
   */
  async #leaveForbiddenRooms(): Promise<void> {
    for (const request of this.#documents.inRooms())
      if (!(await this.#mayRead(request))) await this.#documents.leave(request);
  }

  async end(handle: Handle): Promise<Closed> {
    if (handle.id !== null) await this.#registry.remove(handle.id);
    return this.#documents.leave(handle);
  }

  /** Runs `work` on a handle's document. `DOCUMENT_NOT_FOUND` is rethrown with similar ids that the caller may read. */
  async use<T>(caller: Caller, handle: Handle, write: boolean, work: (open: OpenDocument) => Promise<T>): Promise<T> {
    const { documentId } = handle;
    try {
      return await this.#documents.use(handle, write, work);
    } catch (error) {
      // A `FORBIDDEN` that no command raised came from the room or its ticket route, so close the handle.
      if (error instanceof CoscribeError && error.code === "FORBIDDEN" && error.commandIndex === undefined)
        await this.end(handle);
      if (!(error instanceof CoscribeError) || error.code !== "DOCUMENT_NOT_FOUND") throw error;
      const { source } = this.#options.store;
      const ids = await (
        source.ids?.() ??
        listDocuments(this.#options.store, { limit: 100 }, this.readable(caller, "listing")).then((list) =>
          list.documents.map(({ id }) => id),
        )
      ).catch((): string[] => []);
      if (ids.includes(documentId))
        throw new CoscribeError(
          "DOCUMENT_NOT_FOUND",
          `${JSON.stringify(documentId)} is listed, but has no content yet.`,
          {
            path: "/documentId",
            hint: "Execute with create: true to write it.",
            details: { nearest: [] },
          },
        );
      const near: string[] = [];
      const inFolder = ids.filter((id) => id.startsWith(caller.folder ?? ""));
      for (const id of nearest(documentId, inFolder, 50))
        if (near.length < 5 && (await isAllowed(this.#options.authorize, caller, id, false))) near.push(id);
      const off = !source.markdown && markdownExtension(documentId) ? ` ${MARKDOWN_IS_OFF}` : "";
      const guess = near.length > 0 ? ` Nearest: ${near.map((id) => JSON.stringify(id)).join(", ")}.` : "";
      throw new CoscribeError("DOCUMENT_NOT_FOUND", `There is no document ${JSON.stringify(documentId)}.${guess}`, {
        path: "/documentId",
        hint: `List the documents, or execute with create: true to make a new one.${off}`,
        details: { nearest: near },
      });
    }
  }
}
