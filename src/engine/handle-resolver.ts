import { CoscribeError } from "../document/errors.js";
import type { Rooms } from "../live/link.js";
import { type Authorize, type Caller, checkAccess, isAllowed } from "../request/access.js";
import type { Closed, OpenDocument } from "../request/open-document.js";
import type { HandleRecord } from "../state/state.js";
import { type Allowed, listDocuments } from "../store/listing.js";
import type { Store } from "../store/stored-file.js";
import { nearest } from "../toolkit/nearest.js";
import type { OpenDocuments, OpenRequest } from "./open-documents.js";
import type { HandleRegistry } from "./registry.js";

/** How a call names its document. */
export interface Address {
  handle?: string;
  documentId?: string;
}

/** A handle from `doc_open`, or the caller's standing one, which has no id. */
export type Handle = Omit<HandleRecord, "id"> & { id: string | null };

const RECHECK_MS = 60_000;

interface GateOptions {
  store: Store;
  rooms?: Rooms;
  authorize?: Authorize;
}

/** Leads from a call's address to its document, if the caller may go there, and ends the handles that may not. */
export class HandleResolver {
  readonly #options: GateOptions;
  readonly #registry: HandleRegistry;
  readonly #targets: OpenDocuments;
  readonly #recheck: NodeJS.Timeout | undefined;

  constructor(options: GateOptions, registry: HandleRegistry, targets: OpenDocuments) {
    this.#options = options;
    this.#registry = registry;
    this.#targets = targets;
    const recheck = (): Promise<void> => this.#leaveForbiddenRooms().catch(() => {});
    this.#recheck = options.authorize && options.rooms && setInterval(recheck, RECHECK_MS).unref();
  }

  close(): void {
    clearInterval(this.#recheck);
  }

  async find(caller: Caller, { handle, documentId }: Address): Promise<Handle> {
    if (handle !== undefined) {
      const record = await this.#registry.get(caller, handle);
      if (documentId === undefined || documentId === record.documentId) return record;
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
      documentId,
      mode: "auto",
      write: true,
      creates: false,
    };
  }

  async resolve(caller: Caller, address: Address, write: boolean): Promise<Handle> {
    const handle = await this.find(caller, address);
    await checkAccess(this.#options.authorize, caller, handle.documentId, write).catch(async (error: unknown) => {
      if (this.#targets.isInRoom(handle) && !(write && (await this.#mayRead(handle)))) await this.end(handle);
      throw error;
    });
    if (!write || handle.write) return handle;
    throw new CoscribeError("READ_ONLY", "This handle was opened for reading.", {
      hint: "Open it with write: true, or pass documentId.",
    });
  }

  /** The check for a call that ranges over many documents. Undefined when all may be read. */
  readable(caller: Caller, call: string): Allowed | undefined {
    const { authorize } = this.#options;
    if (!authorize) return undefined;
    return (id: string): Promise<boolean> => {
      // Passing over hidden documents can take many checks.
      if (caller.signal.aborted) throw new CoscribeError("CANCELLED", `The ${call} was cancelled.`);
      return isAllowed(authorize, caller, id, false);
    };
  }

  #mayRead(opening: OpenRequest): Promise<boolean> {
    return isAllowed(this.#options.authorize, opening, opening.documentId, false);
  }

  /** An agent that makes no call would otherwise go on hearing a room that it may no longer read. */
  async #leaveForbiddenRooms(): Promise<void> {
    for (const opening of this.#targets.inRooms())
      if (!(await this.#mayRead(opening))) await this.#targets.leave(opening);
  }

  async end(handle: Handle): Promise<Closed> {
    if (handle.id !== null) await this.#registry.remove(handle.id);
    return this.#targets.leave(handle);
  }

  /** Runs `work` on a handle's document. A missing document becomes an answer that names the nearest ones. */
  async use<T>(caller: Caller, handle: Handle, write: boolean, work: (target: OpenDocument) => Promise<T>): Promise<T> {
    const { documentId } = handle;
    try {
      return await this.#targets.use(handle, write, work);
    } catch (error) {
      // The room or its ticket route has said no, which ends a live handle.
      if (error instanceof CoscribeError && error.code === "FORBIDDEN" && error.commandIndex === undefined)
        await this.end(handle);
      if (!(error instanceof CoscribeError) || error.code !== "DOCUMENT_NOT_FOUND") throw error;
      const { source } = this.#options.store;
      const ids = await (
        source.ids?.() ??
        listDocuments(this.#options.store, { limit: 100 }, this.readable(caller, "listing")).then((list) =>
          list.documents.map(({ id }) => id),
        )
      ).catch(() => []);
      const near: string[] = [];
      for (const id of nearest(documentId, ids, 50))
        if (near.length < 5 && (await isAllowed(this.#options.authorize, caller, id, false))) near.push(id);
      const guess = near.length > 0 ? ` Nearest: ${near.map((id) => JSON.stringify(id)).join(", ")}.` : "";
      throw new CoscribeError("DOCUMENT_NOT_FOUND", `There is no document ${JSON.stringify(documentId)}.${guess}`, {
        path: "/documentId",
        hint: "List the documents, or execute with create: true to make a new one.",
        details: { nearest: near },
      });
    }
  }
}
