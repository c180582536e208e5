import { CoscribeError, type Warning } from "../document/errors.js";
import { canonical } from "../document/json.js";
import type { DocumentChange } from "../document/lifecycle.js";
import type { Dialect, Reader } from "../document/model.js";
import { isMarkdown } from "../formats/choose-format.js";
import { ReachedChangeset } from "../history/history.js";
import type { Rooms } from "../live/link.js";
import { type Batch, type Echo, hasEffect, parseBatch, usesThreads } from "../plan/batch.js";
import type { Command, EffectContext } from "../plan/command.js";
import { cutPageOf } from "../read/cut-pages.js";
import { type Actor, type Authorize, type Caller, checkAccess, isAllowed } from "../request/access.js";
import type { BatchRequest, ChangesetResult, Executed, OpenDocument } from "../request/open-document.js";
import { propose } from "../review/proposal/propose.js";
import type { Threads } from "../review/threads/threads.js";
import { shortHash } from "../state/location.js";
import { storedIdIn } from "../store/source.js";
import { withSourceActor } from "../store/source-caller.js";
import type { Store } from "../store/stored-file.js";
import { executeDocuments, executeTransfers } from "./changesets/documents.js";
import { type ChangesetArgs, entriesOf } from "./changesets/request.js";
import { revertChangeset } from "./changesets/revert.js";
import type { ChangesetHost } from "./changesets/writer.js";
import { executeComments, followingThreads, movingThreads } from "./comments.js";
import { noteCutPage } from "./cut-pages.js";
import { executeWithEffects } from "./effects.js";
import { actorOf, type Emit, emitOutcome } from "./events.js";
import type { Address, Handle, HandleResolver } from "./handle-resolver.js";
import { KeyClaims } from "./key-claims.js";
import type { LifecycleHost } from "./lifecycle/lifecycle.js";
import { type Asked, askedBy } from "./lifecycle/request.js";
import { HeadingWatch, withWarnings } from "./links/headings.js";
import type { OpenDocuments, OpenRequest } from "./open-documents.js";
import { ownPage } from "./pages.js";

export interface RunnerOptions {
  store: Store;
  rooms?: Rooms;
  commands: Map<string, Command>;
  authorize?: Authorize;
  emit?: Emit;
}

type ActorOf = (request: Pick<OpenRequest, "principal" | "client" | "displayName">) => Actor;

/** What the runner shares with the calls that only read. */
interface Shared {
  resolver: HandleResolver;
  documents: OpenDocuments;
  threads: Threads;
  hasComments: boolean;
  actorOf: ActorOf;
}

export interface ExecuteArgs extends Address {
  commands: unknown[];
  create?: boolean;
  createAs?: Dialect;
  dryRun?: boolean;
  echo?: Echo;
  idempotencyKey?: string;
  expectRevision?: string;
  baseRevision?: string;
  /** Stores a writing batch as a proposal for a person to accept, instead of applying it. */
  propose?: { reason?: string };
}

/** Authorizes a batch and sends it where it belongs: to one document, a proposal, a changeset or a rename. */
export class BatchRunner {
  readonly #options: RunnerOptions;
  readonly #resolver: HandleResolver;
  readonly #documents: OpenDocuments;
  readonly #threads: Threads;
  readonly #hasComments: boolean;
  readonly #actor: ActorOf;
  readonly #claims: KeyClaims;
  /** `session:documentId` for each document that this process has edited. It decides `BatchRequest.ownSession`. */
  readonly #written = new Set<string>();

  constructor(options: RunnerOptions, { resolver, documents, threads, hasComments, actorOf }: Shared) {
    this.#options = options;
    this.#resolver = resolver;
    this.#documents = documents;
    this.#threads = threads;
    this.#hasComments = hasComments;
    this.#actor = actorOf;
    this.#claims = new KeyClaims(options.store.state);
  }

  async execute(caller: Caller, args: ExecuteArgs, known = this.#options.commands): Promise<Executed> {
    const { commands, idempotencyKey: key, createAs, dryRun, expectRevision, baseRevision } = args;
    const batch = parseBatch(commands, known, args.echo);
    const onlyCopies = batch.steps.every(
      ({ command }) =>
        command.readOnly || command.sends?.moves === false || (command.name === "doc.duplicate" && !args.propose),
    );
    const handle = await this.#resolver.resolve(caller, args, !onlyCopies);
    const { documentId, principal } = handle;
    const proposes = batch.writes && !dryRun && !usesThreads(batch) ? args.propose : undefined;
    const retry =
      key === undefined || !batch.writes
        ? undefined
        : { principal, documentId, key, hash: shortHash(canonical(proposes ? { proposes: commands } : commands)) };
    const create = handle.creates || args.create === true;
    const request = {
      ...this.#request(caller, handle, batch),
      create,
      createAs,
      dryRun,
      expectRevision,
      baseRevision,
      retry,
    };
    const run = async (ready: BatchRequest): Promise<Executed> => {
      if (ready.rehearsal) return this.#run(caller, handle, ready);
      const headings = new HeadingWatch();
      const result = await this.#run(caller, handle, headings.watching(ready, true));
      return withWarnings(
        result,
        await headings.warnings(this.#options.store, this.#resolver.readable(caller, "batch")),
      );
    };
    if (batch.steps.some(({ command }) => command.sends))
      return executeTransfers(this.changesetHost(caller), { ...request, createAs: args.createAs }, proposes);
    const whole = (error: unknown): Promise<Executed> =>
      error instanceof ReachedChangeset
        ? revertChangeset(this.changesetHost(caller), error, request, proposes)
        : Promise.reject(error);
    const change = batch.steps[0]?.command.lifecycle?.(batch.steps[0].args, documentId);
    if (change?.action === "rename") {
      const { renameWithLinks } = await import("./lifecycle/rename.js");
      return renameWithLinks(
        this.changesetHost(caller),
        request,
        await storedIdIn(this.#options.store.source, change.to),
        proposes,
      );
    }
    if (proposes) return this.#propose(caller, request, proposes.reason, run).catch(whole);
    const hooks = { claims: this.#claims, context: this.#effectContext.bind(this, caller, handle), run };
    const result = await (batch.steps.some(hasEffect) ? executeWithEffects(request, hooks) : run(request).catch(whole));
    for (const [index, { args: given }] of batch.steps.entries())
      await noteCutPage(
        this.#options.store.state,
        caller.principal,
        documentId,
        cutPageOf(given, result.results[index]),
      );
    this.#noteEdit(caller, request, result);
    if (change?.action !== "delete") return result;
    const { linksToDeleted } = await import("./links/incoming.js");
    return withWarnings(result, await linksToDeleted(this.changesetHost(caller), documentId));
  }

  async executeChangeset(caller: Caller, args: ChangesetArgs): Promise<ChangesetResult> {
    const { documents, idempotencyKey: key, dryRun } = args;
    const entries = await entriesOf(args, this.#options.commands, this.#options.store.source);
    const writes = entries.some(({ batch }) => batch.writes);
    const proposes = writes && !dryRun ? args.propose : undefined;
    const hash = (): string => shortHash(canonical([documents, proposes !== undefined]));
    const retry =
      key === undefined || !writes ? undefined : { principal: caller.principal, documentId: "", key, hash: hash() };
    if (writes && !caller.mayWrite) throw new CoscribeError("READ_ONLY", "This connection may only read.");
    return executeDocuments(this.changesetHost(caller), entries, { dryRun, propose: proposes, retry });
  }

  async apply(caller: Caller, documentId: string, batch: Batch, request?: Partial<BatchRequest>): Promise<Executed> {
    const handle = await this.#resolver.resolve(caller, { documentId }, batch.writes);
    return this.#run(caller, handle, { ...this.#request(caller, handle, batch), ...request });
  }

  async create(caller: Caller, documentId: string, batch: Batch, dryRun?: boolean): Promise<Executed | undefined> {
    const handle = await this.#resolver.resolve(caller, { documentId }, true);
    const { principal, client } = handle;
    const { id, name, onBehalfOf } = this.#actor(handle);
    const request = {
      documentId: handle.documentId,
      batch,
      author: { id, name, onBehalfOf },
      owner: { principal, client, handle: null, session: caller.session },
      ownSession: false,
      signal: caller.signal,
      create: true,
      dryRun,
    };
    const attempt = (): Promise<Executed | undefined> =>
      this.#resolver.use(caller, handle, !dryRun, async (document) => {
        const expectRevision = await document.read(({ doc, exists, revision }) => {
          // A remote server opens a room for any id, so treat an empty room as a missing document.
          const blank = doc.size === 0 && Object.keys(doc.page()).length === 0;
          if (exists && !(blank && this.#options.rooms?.kind === "remote")) return undefined;
          // Remember the dialect, so that creating many documents does not survey the source for each one.
          if (!isMarkdown(doc.dialect)) this.#options.store.usualDialect ??= doc.dialect;
          return revision;
        }, !dryRun);
        return expectRevision === undefined ? undefined : document.execute({ ...request, expectRevision });
      });
    const isStale = (error: unknown): boolean => error instanceof CoscribeError && error.code === "STALE";
    try {
      // The first revision read may be that of a deleted document's room, which the write then retires.
      return await attempt().catch((error: unknown) => (isStale(error) ? attempt() : Promise.reject(error)));
    } catch (error) {
      if (isStale(error)) return undefined;
      throw error;
    } finally {
      if (this.#documents.isInRoom(handle)) await this.#resolver.end(handle);
    }
  }

  #request(caller: Caller, handle: Handle, batch: Batch): BatchRequest {
    const { documentId, principal, client } = handle;
    const { id, name, onBehalfOf } = this.#actor(handle);
    return {
      documentId,
      batch,
      author: { id, name, onBehalfOf },
      owner: { principal, client, handle: handle.id, session: caller.session },
      anyOwner: caller.isPerson,
      ownSession: this.#written.has(`${caller.session}:${documentId}`),
      signal: caller.signal,
      create: false,
    };
  }

  async #run(caller: Caller, handle: Handle, request: BatchRequest): Promise<Executed> {
    const asked = await askedBy(this.#options.store, request);
    const result = await withSourceActor(actorOf(request), () =>
      asked ? this.#changeDocument(caller, handle, request, asked) : this.#edit(caller, handle, request),
    );
    return this.#emitted(caller, request, result, asked?.change);
  }

  async #propose(
    caller: Caller,
    request: BatchRequest,
    reason: string | undefined,
    run: (request: BatchRequest) => Promise<Executed>,
  ): Promise<Executed> {
    return this.#emitted(caller, request, await propose(this.#options.store, request, reason, run));
  }

  #emitted({ principal }: Caller, request: BatchRequest, result: Executed, change?: DocumentChange): Executed {
    if (this.#options.emit) emitOutcome(this.#options.emit, principal, request, result, change);
    return result;
  }

  async #edit(caller: Caller, handle: Handle, request: BatchRequest): Promise<Executed> {
    const { store, rooms } = this.#options;
    const writes = request.batch.writes && !request.dryRun;
    if (usesThreads(request.batch)) {
      const use = <T>(work: (document: OpenDocument) => Promise<T>): Promise<T> =>
        this.#resolver.use(caller, handle, false, work);
      // This brings a renamed file's threads to its id, and has a room's server check the right to write.
      await use((document) => document.read(() => {}, writes));
      return executeComments(store, this.#threads, request, (ready) => use((document) => document.execute(ready)));
    }
    const { documentId, createAs, rehearsal } = request;
    if (createAs && !request.create)
      throw new CoscribeError("INVALID_ARGS", "createAs needs create: true.", { path: "/createAs" });
    const creating = createAs && rooms?.kind !== "remote" && (await import("./lifecycle/create-as.js"));
    const isStored = creating && (await creating.createsStored(store, documentId, createAs, writes && !rehearsal));
    if (isStored) await this.#documents.leaveRoom(documentId);
    const chosen = isStored ? { ...handle, mode: "stored" as const } : handle;
    const run = (ready: BatchRequest): Promise<Executed> =>
      this.#resolver.use(caller, chosen, writes, (document) => document.execute(ready));
    return this.#hasComments && request.batch.writes ? followingThreads(this.#threads, request, run) : run(request);
  }

  async #changeDocument(caller: Caller, handle: Handle, request: BatchRequest, asked: Asked): Promise<Executed> {
    const host: LifecycleHost = {
      store: this.#options.store,
      isRemote: this.#options.rooms?.kind === "remote",
      authorize: (documentId, write) => this.#resolver.check(caller, documentId, write),
      revision: () => this.#resolver.use(caller, handle, false, (open) => open.read(({ revision }) => revision)),
      leave: (documentId) => this.#documents.leaveRoom(documentId),
    };
    const { changeDocument } = await import("./lifecycle/lifecycle.js");
    const result = await movingThreads(host.store, this.#threads, asked.change.id, () =>
      changeDocument(host, request, asked),
    );
    const { action, to } = asked.change;
    if (result.batchId && !result.replayed && caller.session && !asked.reverts && action !== "duplicate")
      this.#written.add(`${caller.session}:${to ?? handle.documentId}`);
    return result;
  }

  #noteEdit({ session }: Caller, { documentId, batch }: BatchRequest, { batchId, replayed }: Executed): void {
    const isEdit = !batch.steps.some(({ command }) => command.comment || /^history\.(un|re)do$/.test(command.name));
    if (session && batchId && !replayed && isEdit) this.#written.add(`${session}:${documentId}`);
  }

  changesetHost(caller: Caller): ChangesetHost {
    const { store, authorize } = this.#options;
    const headings = new HeadingWatch();
    return {
      store,
      linksToLostHeadings: (): Promise<Warning[]> => headings.warnings(store, this.#resolver.readable(caller, "batch")),
      claims: this.#claims,
      signal: caller.signal,
      mayRead: (documentId): Promise<boolean> => isAllowed(authorize, caller, documentId, false),
      isMissing: async (documentId): Promise<boolean> =>
        this.#options.rooms?.kind !== "remote" &&
        (await isAllowed(authorize, caller, documentId, true)) &&
        (await store.source.load(documentId)) === null,
      mayWrite: (documentId): Promise<boolean> => isAllowed(authorize, caller, documentId, true),
      look: async <T>(documentId: string, look: (doc: Reader) => T): Promise<T> => {
        const handle = await this.#resolver.resolve(caller, { documentId }, true);
        return this.#documents.use(handle, false, (document) => document.read(({ doc }) => look(doc)));
      },
      confirm: async (entry): Promise<void> => {
        const handle = await this.#resolver.resolve(caller, { documentId: entry.documentId }, true);
        await this.#documents.use(handle, true, (document) => document.confirm(entry, caller.signal));
      },
      run: async ({ documentId, batch, unnamed, ...part }, overrides, proposes): Promise<Executed> => {
        const handle = await this.#resolver.resolve(caller, { documentId }, batch.writes);
        const request = { ...this.#request(caller, handle, batch), ...part.request, ...overrides };
        const leaves = unnamed && !this.#documents.isInRoom(handle);
        const run = (ready: BatchRequest): Promise<Executed> =>
          this.#run(caller, handle, headings.watching(ready, !unnamed));
        try {
          const result = await (proposes ? this.#propose(caller, request, proposes.reason, run) : run(request));
          this.#noteEdit(caller, request, result);
          return result;
        } finally {
          if (leaves && this.#documents.isInRoom(handle)) await this.#documents.leave(handle);
        }
      },
    };
  }

  #effectContext(caller: Caller, handle: Handle, dryRun: boolean): Omit<EffectContext, "orphan"> {
    return {
      documentId: handle.documentId,
      dryRun,
      signal: caller.signal,
      approve: async (question): ReturnType<EffectContext["approve"]> => caller.approve?.(question) ?? "unavailable",
      createDocument: async (id): Promise<void> => {
        const documentId = await storedIdIn(this.#options.store.source, id);
        await checkAccess(this.#options.authorize, caller, documentId, true);
        if (!dryRun) await this.#documents.create({ ...handle, documentId });
      },
      editOther: async (id, commands): Promise<object> => {
        const documentId = await storedIdIn(this.#options.store.source, id);
        await checkAccess(this.#options.authorize, caller, documentId, true);
        if (documentId === handle.documentId || this.#options.store.source.isSame?.(documentId, handle.documentId))
          throw ownPage();
        return (await this.execute(caller, { documentId, commands, dryRun })).delivery;
      },
      look: <T>(read: (doc: Reader) => T): Promise<T> =>
        this.#resolver.use(caller, handle, false, (document) => document.read(({ doc }) => read(doc))),
    };
  }
}
