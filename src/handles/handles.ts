import { CoscribeError, type Warning } from "../document/errors.js";
import type { StoredDocument } from "../document/file/stored.js";
import { canonical } from "../document/json.js";
import type { Dialect } from "../document/model.js";
import { parseBatch } from "../interpreter/batch.js";
import type { Command } from "../interpreter/command.js";
import type { ReadArgs } from "../interpreter/read-args.js";
import { readView, type View } from "../interpreter/view.js";
import { shortHash } from "../state/location.js";
import type { HandleRecord } from "../state/state.js";
import { nearest } from "../toolkit/nearest.js";
import { type AgentActor, type Authorize, type Caller, checkAccess, defaultActor, isAllowed } from "./access.js";
import { type DocumentList, listDocuments } from "./listing.js";
import { TargetPool } from "./pool.js";
import { HandleRegistry } from "./registry.js";
import type { ListRequest } from "./source.js";
import { StoredTarget } from "./stored.js";
import type { Store } from "./stored-file.js";
import type { Executed, Snapshot, Target } from "./target.js";

export interface HandlesOptions {
  store: Store;
  commands: Map<string, Command>;
  authorize?: Authorize;
  agentActor?: AgentActor;
  idleMs: number;
  maxHandles: number;
}

/** How a call names its document. */
export interface Address {
  handle?: string;
  documentId?: string;
}

export interface ExecuteArgs extends Address {
  commands: unknown[];
  create?: boolean;
  dryRun?: boolean;
  idempotencyKey?: string;
  expectRevision?: string;
  baseRevision?: string;
}

export interface OpenArgs {
  documentId: string;
  mode?: HandleRecord["mode"];
  write?: boolean;
  view?: ReadArgs;
}

/** A handle from `doc_open`, or the caller's standing one, which has no id. */
type Handle = Omit<HandleRecord, "id"> & { id: string | null };

/** The handle manager. Every call on a document comes through here, and is authorized here. */
export class Handles {
  readonly #options: HandlesOptions;
  readonly #registry: HandleRegistry;
  readonly #pool: TargetPool;
  /** The documents that this process has edited, by session. */
  readonly #written = new Set<string>();

  constructor(options: HandlesOptions) {
    this.#options = options;
    this.#registry = new HandleRegistry(options.store.state, options.idleMs, options.maxHandles);
    this.#pool = new TargetPool(options.idleMs);
  }

  list(caller: Caller, request: ListRequest): Promise<DocumentList> {
    return listDocuments(this.#options.store, request, (id) => isAllowed(this.#options.authorize, caller, id, false));
  }

  async open(caller: Caller, { documentId, mode = "auto", write = false, view }: OpenArgs): Promise<object> {
    await checkAccess(this.#options.authorize, caller, documentId, write);
    this.#registry.checkRoom(caller);
    const fields = { documentId, mode, write, creates: true };
    const target = this.#target({ ...fields, id: null, principal: caller.principal, client: caller.clientName });
    const seen = await target.read(({ doc, catalog, revision, exists }) => ({
      exists,
      dialect: doc.dialect,
      ...(view && { view: readView(doc, catalog, revision, view) }),
    }));
    const { id } = await this.#registry.add(caller, { ...fields, creates: !seen.exists });
    const { durability } = target;
    return { handle: id, mode: target.mode, write, durability, expiresAfterIdleMs: this.#options.idleMs, ...seen };
  }

  read(caller: Caller, address: Address, args: ReadArgs): Promise<View> {
    return this.look(caller, address, ({ doc, catalog, revision }) => readView(doc, catalog, revision, args));
  }

  /** Runs `look` on the document as it is now. */
  async look<T>(caller: Caller, address: Address, look: (snapshot: Snapshot) => T): Promise<T> {
    const handle = await this.#resolve(caller, address, false);
    return this.#naming(caller, handle, () =>
      this.#target(handle).read((snapshot) => {
        if (!snapshot.exists && !handle.creates) throw new CoscribeError("DOCUMENT_NOT_FOUND", "");
        return look(snapshot);
      }),
    );
  }

  async execute(caller: Caller, args: ExecuteArgs): Promise<Executed> {
    const { commands, idempotencyKey: key, dryRun, expectRevision, baseRevision } = args;
    const batch = parseBatch(commands, this.#options.commands);
    const handle = await this.#resolve(caller, args, batch.writes);
    const { documentId, principal, client } = handle;
    const { id, onBehalfOf } = (this.#options.agentActor ?? defaultActor)(principal, client);
    const written = `${caller.session}:${documentId}`;
    const result = await this.#naming(caller, handle, () =>
      this.#target(handle).execute({
        documentId,
        batch,
        author: { id, onBehalfOf },
        owner: { principal, client, handle: handle.id, session: caller.session },
        ownSession: this.#written.has(written),
        signal: caller.signal,
        create: handle.creates || args.create === true,
        dryRun,
        expectRevision,
        baseRevision,
        retry:
          key === undefined || !batch.writes
            ? undefined
            : { principal, documentId, key, hash: shortHash(canonical(commands)) },
      }),
    );
    const edited = result.batchId && !result.replayed && !batch.steps[0]?.command.name.startsWith("history.");
    if (edited && caller.session) this.#written.add(written);
    return result;
  }

  async close(
    caller: Caller,
    address: Address,
  ): Promise<{ closed: true; unsavedBatches: number; hostRecordLags: boolean }> {
    const handle = await this.#find(caller, address);
    if (handle.id !== null) await this.#registry.remove(handle.id);
    return { closed: true, unsavedBatches: 0, hostRecordLags: false };
  }

  /** The document as Blok 2; with `write`, saved that way. */
  async convert(
    caller: Caller,
    documentId: string,
    write: boolean,
  ): Promise<{ from: Dialect; bytes: Buffer; warnings: Warning[] }> {
    const { asBlok2 } = await import("./convert.js");
    const handle = await this.#resolve(caller, { documentId }, write);
    const from = await this.look(caller, { documentId }, ({ doc }) => doc.dialect);
    let warnings: Warning[] = [];
    let bytes: Buffer = Buffer.alloc(0);
    const rewrite = (doc: StoredDocument): Buffer => {
      warnings = [];
      bytes = asBlok2(doc, this.#options.store.catalogs.blok2, (code, message, where) =>
        warnings.push({ code, message, ...where }),
      );
      return bytes;
    };
    const target = this.#stored(handle.documentId);
    await (write ? target.convert(rewrite) : target.read(({ doc }) => rewrite(doc as StoredDocument)));
    return { from, bytes, warnings };
  }

  async shutDown(): Promise<void> {
    await this.#pool.close();
    await this.#options.store.source.close?.();
    await this.#options.store.state.close();
  }

  async #find(caller: Caller, { handle, documentId }: Address): Promise<Handle> {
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

  async #resolve(caller: Caller, address: Address, write: boolean): Promise<Handle> {
    const handle = await this.#find(caller, address);
    await checkAccess(this.#options.authorize, caller, handle.documentId, write);
    if (!write || handle.write) return handle;
    throw new CoscribeError("READ_ONLY", "This handle was opened for reading.", {
      hint: "Open it with write: true, or pass documentId.",
    });
  }

  #target({ documentId, mode }: Handle): Target {
    if (mode === "live") {
      throw new CoscribeError("INVALID_ARGS", "This server has no rooms to join.", {
        path: "/mode",
        hint: 'Use mode "auto" or "stored".',
      });
    }
    return this.#stored(documentId);
  }

  #stored(documentId: string): StoredTarget {
    return this.#pool.use(`stored:${documentId}`, () => new StoredTarget(this.#options.store, documentId));
  }

  /** Turns a missing document into an answer that names the nearest ones. */
  async #naming<T>(caller: Caller, { documentId }: Handle, work: () => Promise<T>): Promise<T> {
    try {
      return await work();
    } catch (error) {
      if (!(error instanceof CoscribeError) || error.code !== "DOCUMENT_NOT_FOUND") throw error;
      const { source } = this.#options.store;
      const ids = await (
        source.ids?.() ?? this.list(caller, { limit: 100 }).then((list) => list.documents.map(({ id }) => id))
      ).catch(() => []);
      const near: string[] = [];
      for (const id of nearest(documentId, ids, 5))
        if (await isAllowed(this.#options.authorize, caller, id, false)) near.push(id);
      const guess = near.length > 0 ? ` Nearest: ${near.map((id) => JSON.stringify(id)).join(", ")}.` : "";
      throw new CoscribeError("DOCUMENT_NOT_FOUND", `There is no document ${JSON.stringify(documentId)}.${guess}`, {
        path: "/documentId",
        hint: "List the documents, or execute with create: true to make a new one.",
        details: { nearest: near },
      });
    }
  }
}
