import { CoscribeError } from "../document/errors.js";
import type { Log, LogRequest } from "../history/log.js";
import type { Batch } from "../plan/batch.js";
import type { Command } from "../plan/command.js";
import { cutPageOf } from "../read/cut-pages.js";
import { openThreadPlaces } from "../read/open-threads.js";
import type { ReadArgs } from "../read/read-args.js";
import { readView, type Subject, type View } from "../read/view.js";
import { type Actor, type AgentActor, type Caller, defaultActor, isAllowed } from "../request/access.js";
import type { BatchRequest, ChangesetResult, Closed, Executed, Snapshot } from "../request/open-document.js";
import { Feed, type FeedArgs, type FeedResult } from "../review/feed.js";
import { deciderOf, Proposals } from "../review/proposals.js";
import type { Access, DocumentChanges, SourceChanges } from "../review/recent-changes.js";
import { type Look, type PlacedThreads, Threads } from "../review/threads/threads.js";
import type { ExactFound } from "../search/exact.js";
import type { Found, Search } from "../search/search.js";
import { isRetired } from "../state/identity.js";
import type { HandleRecord, State } from "../state/state.js";
import { ANY_THREAD } from "../state/threads.js";
import { type DocumentList, listDocuments, listTrash, type TrashList } from "../store/listing.js";
import { type ListRequest, storedIdIn } from "../store/source.js";
import { closeStore } from "../store/stored-file.js";
import { deliverAcceptances } from "./acceptances.js";
import { BatchRunner, type ExecuteArgs, type RunnerOptions } from "./batch-runner.js";
import { acceptChangeset, rejectChangeset } from "./changesets/decide.js";
import type { ChangesetArgs } from "./changesets/request.js";
import type { Conversion, Converted } from "./convert.js";
import { noteCutPage } from "./cut-pages.js";
import { type Address, type Handle, HandleResolver } from "./handle-resolver.js";
import { OpenDocuments, type OpenRequest } from "./open-documents.js";
import { pageTitlesIn } from "./pages.js";
import { HandleRegistry } from "./registry.js";

export interface HandlesOptions extends RunnerOptions {
  /** Whether a page block shows the title of the document that it links to. */
  pageTitles?: boolean;
  agentActor?: AgentActor;
  idleMs: number;
  maxHandles: number;
}

export type Presence = "present" | "missing" | "forbidden";

export interface OpenArgs {
  documentId: string;
  mode?: HandleRecord["mode"];
  write?: boolean;
  view?: ReadArgs;
}

/** The engine's entry point. Every call on a document comes through here, and is authorized here. */
export class Handles {
  readonly proposals: Proposals;
  readonly feed: Feed;
  /** False under `--no-comments`. */
  readonly hasComments: boolean;
  readonly #threads: Threads;
  readonly #options: HandlesOptions;
  readonly #registry: HandleRegistry;
  readonly #documents: OpenDocuments;
  readonly #resolver: HandleResolver;
  readonly #batches: BatchRunner;
  #search: Promise<Search> | undefined;

  constructor(options: HandlesOptions) {
    this.#options = options;
    this.#registry = new HandleRegistry(options.store.state, options.idleMs, options.maxHandles);
    this.#documents = new OpenDocuments(options.store, options.rooms, this.#actor.bind(this), options.idleMs);
    this.#resolver = new HandleResolver(options, this.#registry, this.#documents);
    this.hasComments = !options.commands.get("comment.list")?.unavailable;
    this.#threads = new Threads(options.store, options.rooms?.kind === "remote");
    this.#batches = new BatchRunner(options, {
      resolver: this.#resolver,
      documents: this.#documents,
      threads: this.#threads,
      hasComments: this.hasComments,
      actorOf: this.#actor.bind(this),
    });
    this.feed = new Feed(options.store, this.hasComments ? this.#threads : undefined);
    this.proposals = new Proposals(options.store, {
      authorize: (caller, documentId, write): Promise<void> => this.#resolver.check(caller, documentId, write),
      identify: async (documentId): Promise<void> => {
        if (options.rooms?.kind === "remote") return;
        // Ignore a failed read: the proposals of an unreadable document can still be listed and rejected.
        await this.#documents
          .stored(documentId, false)
          .read(() => {})
          .catch(() => {});
      },
      run: (caller, documentId, batch, request): Promise<Executed> => this.apply(caller, documentId, batch, request),
      deliver: (caller, documentId): Promise<string[]> =>
        deliverAcceptances(options.store.state, this.#resolver, caller, this.authorOf(caller).id, documentId),
      acceptChangeset: (caller, documentId, id, acceptance): Promise<Executed> =>
        acceptChangeset(
          this.#batches.changesetHost(caller),
          { id, documentId, decider: deciderOf(caller) },
          acceptance,
        ),
      rejectChangeset: (caller, id, decision): Promise<void> =>
        rejectChangeset(this.#batches.changesetHost(caller), id, decision),
    });
  }

  get approvals(): State["approvals"] {
    return this.#options.store.state.approvals;
  }

  /** The id under which a document is stored, authorized and recorded. */
  storedId(id: string): Promise<string> {
    return storedIdIn(this.#options.store.source, id);
  }

  /** The document that a call names. It checks no access. */
  async idOf(caller: Caller, address: Address): Promise<string> {
    return (await this.#resolver.find(caller, address)).documentId;
  }

  /** Whether a document is stored under an id. It parses nothing, and records nothing. */
  async presence(caller: Caller, id: string): Promise<Presence> {
    const { authorize, store } = this.#options;
    const documentId = await this.storedId(id);
    if (!(await isAllowed(authorize, caller, documentId, false))) return "forbidden";
    try {
      return (await store.source.load(documentId)) ? "present" : "missing";
    } catch (error) {
      // An id that the source refuses names no document, but a source that is down has not said so.
      if (error instanceof CoscribeError && !error.retryable) return "missing";
      throw error;
    }
  }

  async list(caller: Caller, request: ListRequest): Promise<DocumentList> {
    const list = await listDocuments(this.#options.store, request, this.#resolver.readable(caller, "listing"));
    const live = await this.#documents.liveIds();
    return { ...list, documents: list.documents.map((document) => ({ ...document, live: live.has(document.id) })) };
  }

  listTrash(caller: Caller, request: ListRequest): Promise<TrashList> {
    return listTrash(this.#options.store, request, this.#resolver.readable(caller, "listing"));
  }

  /** The id that a room's document has now, if the caller may read it there. */
  async idOfRoom(caller: Caller, lineage: string): Promise<string | undefined> {
    const id = (await this.#options.store.state.rooms.withLineage(lineage))?.documentId;
    return id && !isRetired(id) && (await isAllowed(this.#options.authorize, caller, id, false)) ? id : undefined;
  }

  async search(caller: Caller, query: string, limit: number): Promise<Found> {
    this.#search ??= import("../search/search.js").then(({ Search }) => new Search(this.#options.store));
    const rooms = await this.#documents.roomsAhead(caller.principal, true);
    const allowed = this.#resolver.readable(caller, "search");
    return (await this.#search).find({ text: query, allowed, signal: caller.signal, rooms }, limit);
  }

  async searchExact(caller: Caller, text: string, limit: number): Promise<ExactFound> {
    const { findExact } = await import("../search/exact.js");
    const rooms = await this.#documents.roomsAhead(caller.principal, false);
    const allowed = this.#resolver.readable(caller, "search");
    return findExact(this.#options.store, { text, allowed, signal: caller.signal, rooms }, limit);
  }

  async open(caller: Caller, { documentId: given, mode = "auto", write = false, view }: OpenArgs): Promise<object> {
    const documentId = await this.storedId(given);
    await this.#resolver.check(caller, documentId, write);
    this.#registry.checkRoom(caller);
    const fields = { documentId, mode, write, creates: true };
    const request = {
      ...fields,
      principal: caller.principal,
      client: caller.clientName,
      displayName: caller.displayName,
    };
    const opened = await this.#documents.use(request, write, async (document) => {
      const seen = await document.read(
        (now) => ({
          exists: now.exists,
          dialect: now.doc.dialect,
          ...(now.guessed && { dialectGuessed: true }),
          ...(view && { view: readView(now, view) }),
        }),
        write,
      );
      const remote = this.#options.rooms?.kind === "remote";
      const unavailableCommands = [...this.#options.commands.values()].flatMap(
        ({ name, unavailable, needsVersions }) => {
          const reason = unavailable?.reason ?? (remote && needsVersions && "service");
          return reason ? [{ name, reason }] : [];
        },
      );
      const live = document.mode === "live" ? { unavailableCommands } : {};
      return {
        mode: document.mode,
        write,
        durability: document.durability,
        expiresAfterIdleMs: this.#options.idleMs,
        ...live,
        ...seen,
      };
    });
    if (view && opened.view && opened.exists) {
      const look: Look = (see) => this.#documents.use(request, false, (document) => document.read(see));
      opened.view = (await this.#viewWithThreads(documentId, look, view)) ?? opened.view;
    }
    await noteCutPage(this.#options.store.state, caller.principal, documentId, cutPageOf(view, opened.view));
    const { id } = await this.#registry.add(caller, { ...fields, creates: !opened.exists });
    return { handle: id, ...opened };
  }

  /** `fields` are added to the reply. */
  async read(caller: Caller, address: Address, args: ReadArgs, fields?: object): Promise<View> {
    const { id } = this.authorOf(caller);
    const handle = await this.#resolver.resolve(caller, address, false);
    const look: Look = (see) => this.#lookThrough(caller, handle, see);
    const read = async (pageTitles?: Map<string, string>): Promise<View> => {
      const context = { authorId: id, pageTitles, fields };
      const plain = (now: Snapshot): View => readView({ ...now, ...context }, args);
      // Threads can be loaded only after a first look. Where there were open ones before, that look builds no view.
      const first = await look((now) => (this.#threads.stored.hadOpen(handle.documentId) ? undefined : plain(now)));
      return (await this.#viewWithThreads(handle.documentId, look, args, context)) ?? first ?? look(plain);
    };
    const view = await read();
    await noteCutPage(this.#options.store.state, caller.principal, handle.documentId, cutPageOf(args, view));
    // Joining a room for each title would cost more than the read, so titles come from the stored documents.
    const titleOf = async (pageId: string): Promise<unknown> => {
      const documentId = await this.storedId(pageId);
      if (!(await isAllowed(this.#options.authorize, caller, documentId, false))) return undefined;
      return this.#documents.stored(documentId, false).read(({ doc }) => doc.page().title);
    };
    const titles = this.#options.pageTitles ? await pageTitlesIn(view, titleOf) : undefined;
    // Titles count against the token budget, so build the view again with them.
    return titles?.size ? read(titles) : view;
  }

  /** The view again, with the places of the open threads within its budget. Undefined if there are none. */
  async #viewWithThreads(
    id: string,
    look: Look,
    args: ReadArgs,
    context?: Partial<Subject>,
  ): Promise<View | undefined> {
    const view = ({ threads }: PlacedThreads, now: Snapshot): View | undefined => {
      const places = openThreadPlaces(now.doc, threads, args);
      return places.openThreads && readView({ ...now, ...context, fields: { ...context?.fields, ...places } }, args);
    };
    // Threads that cannot be read must not keep anyone from reading the document. `comment.list` gives the cause.
    return this.hasComments ? this.#threads.read(id, look, view).catch(() => undefined) : undefined;
  }

  /** Runs `use` on the document and its threads as they are now. Undefined if it has none. */
  async lookAtThreads<T>(
    caller: Caller,
    address: Address,
    use: (threads: PlacedThreads, snapshot: Snapshot) => T,
  ): Promise<T | undefined> {
    const look: Look = (see) => this.look(caller, address, see);
    await look(() => {});
    return this.hasComments ? this.#threads.read(await this.idOf(caller, address), look, use) : undefined;
  }

  /** The documents that have open threads and that the caller may read, with how many. */
  async openThreadCounts(caller: Caller): Promise<{ documentId: string; open: number }[]> {
    if (!this.hasComments) return [];
    await this.#threads.stored.refreshAll();
    const counts: { documentId: string; open: number }[] = [];
    for (const [documentId, open] of await this.#options.store.state.threads.openCounts())
      if (open > 0 && !isRetired(documentId) && (await this.#mayName(caller, documentId)))
        counts.push({ documentId, open });
    return counts;
  }

  /** Who the caller writes as. */
  authorOf({ principal, clientName, displayName }: Caller): Actor {
    return this.#actor({ principal, client: clientName, displayName });
  }

  /** Runs `look` on the document as it is now. */
  async look<T>(caller: Caller, address: Address, look: (snapshot: Snapshot) => T): Promise<T> {
    return this.#lookThrough(caller, await this.#resolver.resolve(caller, address, false), look);
  }

  #lookThrough<T>(caller: Caller, handle: Handle, look: (snapshot: Snapshot) => T): Promise<T> {
    return this.#resolver.use(caller, handle, false, (document) =>
      document.read((snapshot) => {
        if (!snapshot.exists && !handle.creates) throw new CoscribeError("DOCUMENT_NOT_FOUND", "");
        return look(snapshot);
      }),
    );
  }

  /** What others changed since the cursor `args.since`. With `waitSeconds`, waits for a change. */
  async changes(caller: Caller, address: Address, args: FeedArgs): Promise<FeedResult> {
    const { documentId } = await this.#resolver.resolve(caller, address, false);
    return this.feed.changes(caller, documentId, (look) => this.look(caller, address, look), args);
  }

  /** What changed since a time, in a document or else the whole source. Undefined for a document's cursor. */
  async recentChanges(
    caller: Caller,
    address: Address,
    { since, waitSeconds = 0 }: FeedArgs,
  ): Promise<SourceChanges | DocumentChanges | undefined> {
    const { changesIn, hasNews, periodOf } = await import("../review/recent-changes.js");
    const { store, rooms } = this.#options;
    const period = since === undefined ? undefined : periodOf(since);
    const isWhole = address.documentId === undefined && address.handle === undefined;
    if (!period && !isWhole) return undefined;
    if (!period && since !== undefined)
      throw new CoscribeError("INVALID_ARGS", "Without a document, since is an ISO time.", { path: "/since" });
    const { signal } = caller;
    const access: Access = {
      signal,
      mayRead: (id) => this.#mayName(caller, id),
      refresh: async (id) => {
        if (rooms?.kind !== "remote") await this.#documents.stored(id, false).read(() => {});
      },
    };
    const documentId = isWhole ? undefined : await this.idOf(caller, address);
    const read = async (): Promise<SourceChanges | DocumentChanges> => {
      if (!isWhole) await this.look(caller, address, () => {});
      return changesIn(store, this.hasComments ? this.#threads : undefined, { ...access, caller }, documentId, period);
    };
    return this.feed.poll(
      { watched: documentId ?? ANY_THREAD, seconds: period ? waitSeconds : 0, signal },
      read,
      hasNews,
    );
  }

  /** Resolves when any process has recorded a batch or a proposal of the document, or when `signal` aborts. */
  whenChanged(documentId: string, signal: AbortSignal): Promise<void> {
    return this.feed.whenChanged(documentId, signal);
  }

  /** Who changed what, newest first. It joins no room. */
  async log(caller: Caller, id: string, request: LogRequest = {}): Promise<Log> {
    const handle = await this.#resolver.resolve(caller, { documentId: id }, false);
    const { documentId } = handle;
    const { readLog } = await import("../history/log.js");
    const { store, rooms } = this.#options;
    if (rooms?.kind === "remote") return readLog(store, documentId, true, request);
    return this.#resolver.use(caller, { ...handle, mode: "stored" }, false, async (document) => {
      // The read records any outside change in the history, so it must come before `readLog`.
      const exists = await document.read((now) => now.exists);
      const log = await readLog(store, documentId, false, request);
      if (exists || log.entries.some((entry) => !entry.unknown)) return log;
      throw new CoscribeError("DOCUMENT_NOT_FOUND", "");
    });
  }

  /** `known` replaces the server's commands, for a caller inside Coscribe that has its own. */
  execute(caller: Caller, args: ExecuteArgs, known?: Map<string, Command>): Promise<Executed> {
    return this.#batches.execute(caller, args, known);
  }

  /** Runs commands on several documents as one changeset. */
  executeChangeset(caller: Caller, args: ChangesetArgs): Promise<ChangesetResult> {
    return this.#batches.executeChangeset(caller, args);
  }

  /** Runs a batch that Coscribe built itself. Fields of `request` override the defaults. */
  apply(caller: Caller, documentId: string, batch: Batch, request?: Partial<BatchRequest>): Promise<Executed> {
    return this.#batches.apply(caller, documentId, batch, request);
  }

  /** Runs a batch on a new document. Undefined when the document exists, even if it appeared just now. */
  create(caller: Caller, documentId: string, batch: Batch, dryRun?: boolean): Promise<Executed | undefined> {
    return this.#batches.create(caller, documentId, batch, dryRun);
  }

  async close(caller: Caller, address: Address): Promise<Closed & { closed: true }> {
    return { closed: true, ...(await this.#resolver.end(await this.#resolver.find(caller, address))) };
  }

  async convert(caller: Caller, documentId: string, conversion: Conversion): Promise<Converted> {
    const { convertDocument } = await import("./convert.js");
    const host = { catalogs: this.#options.store.catalogs, resolver: this.#resolver, documents: this.#documents };
    return convertDocument(
      { ...host, threads: this.hasComments ? this.#threads : undefined },
      caller,
      documentId,
      conversion,
    );
  }

  /** Closes every open document but leaves the store open, for when it is shared. */
  async leaveRooms(): Promise<void> {
    this.#resolver.close();
    await this.#documents.close();
  }

  async shutDown(): Promise<void> {
    await this.leaveRooms();
    await closeStore(this.#options.store);
  }

  #mayName(caller: Caller, documentId: string): Promise<boolean> {
    return this.#resolver.check(caller, documentId, false).then(
      () => true,
      () => false,
    );
  }

  #actor({ principal, client, displayName }: Pick<OpenRequest, "principal" | "client" | "displayName">): Actor {
    return (this.#options.agentActor ?? defaultActor)(principal, client, displayName);
  }
}
