import { nanoid } from "nanoid";
import { CoscribeError, type Warning } from "../../document/errors.js";
import type { CommentAuthor, Thread } from "../../document/threads/thread.js";
import { isRetired } from "../../state/identity.js";
import type { Owner, Retry } from "../../state/state.js";
import type { KeptThreads, ThreadEvent, ThreadRow } from "../../state/threads.js";
import type { Store } from "../../store/stored-file.js";
import { Places, quotesOf } from "./places.js";
import { parseThread, printThread } from "./thread-file.js";

/** A document's threads as they are stored, with where they were last seen. */
export interface LoadedThreads {
  documentId: string;
  version: string | null;
  threads: Thread[];
  places: Places;
  /** One for each file that holds no thread that this release can read. Such a file is never written. */
  warnings: Warning[];
}

export interface ThreadEdits {
  /** Null removes a thread. */
  threads: Map<string, Thread | null>;
  author?: CommentAuthor;
  owner?: Owner;
  retry?: Retry;
}

const MAX_HELD = 16;

/**
 * Keeps a source's threads. Where the source has files for them, those are the truth, and the state holds a copy by
 * which changes to them are noticed. Otherwise the state is the only home.
 */
export class ThreadStore {
  readonly #store: Store;
  /** The documents that were last loaded, so that unchanged threads are not parsed again. */
  readonly #held = new Map<string, { loaded: LoadedThreads; parsed: Map<string, Thread | string> }>();

  constructor(store: Store) {
    this.#store = store;
  }

  async load(documentId: string): Promise<LoadedThreads> {
    const { version, places, rows } = await this.refresh(documentId);
    if (rows.length === 0) {
      this.#held.delete(documentId);
      return { documentId, version, threads: [], places: Places.NONE, warnings: [] };
    }
    const held = this.#held.get(documentId);
    if (held?.loaded.version === version) return held.loaded;
    const loaded: LoadedThreads = { documentId, version, threads: [], places: Places.NONE, warnings: [] };
    const parsed = new Map<string, Thread | string>();
    for (const { id, body } of rows) {
      const thread = held?.parsed.get(id + body) ?? parseThread(id, body);
      parsed.set(id + body, thread);
      if (typeof thread !== "string") loaded.threads.push(thread);
      else loaded.warnings.push({ code: "THREAD_UNREADABLE", message: `Thread ${id} is left out, since ${thread}.` });
    }
    const texts = (): Promise<string | undefined> => this.#store.state.threads.texts(documentId);
    if (places) loaded.places = await Places.parse(places, held?.loaded.places.base, texts);
    this.#hold(loaded, parsed);
    return loaded;
  }

  /** Whether the document had an open thread when this process last loaded them. */
  hadOpen(documentId: string): boolean {
    return this.#held.get(documentId)?.loaded.threads.some(({ resolved }) => !resolved) ?? false;
  }

  /** Brings the state's copy of a document's threads up to date with their files. */
  async refresh(key: string): Promise<KeptThreads> {
    const { source, state } = this.#store;
    const kept = await state.threads.read(key);
    const stamps = source.threads?.stamps(key);
    if (!stamps || isAsKept(kept, stamps)) return kept;
    await this.moveStrays();
    return this.#locked(key, () => this.#readFiles(key));
  }

  /** The same for every document. */
  async refreshAll(): Promise<void> {
    const { source, state } = this.#store;
    if (!source.threads) return;
    await this.moveStrays();
    const known = [...(await state.threads.openCounts()).keys()].filter((key) => !isRetired(key));
    for (const id of new Set([...known, ...source.threads.documents()])) await this.refresh(id);
  }

  /** Moves the files of threads whose document has been renamed, deleted, restored or replaced. */
  async moveStrays(): Promise<void> {
    const { source, state, readOnly } = this.#store;
    if (!source.threads || readOnly || (await state.threads.strays()).length === 0) return;
    await state.lock("\\thread files", async () => {
      for (const stray of await state.threads.strays()) {
        source.threads?.move(stray.home, stray.document, stray.id);
        await state.threads.noteMoved(stray);
      }
    });
  }

  /**
   * Stores `places`, the edits, and each thread whose quote has changed. False, with nothing written, if the threads are
   * no longer as they were loaded.
   */
  async save(loaded: LoadedThreads, places: Places, edits?: ThreadEdits): Promise<boolean> {
    const { source, state, readOnly } = this.#store;
    const { documentId } = loaded;
    const old = new Map(loaded.threads.map((thread) => [thread.id, thread]));
    const requoted = (readOnly ? [] : loaded.threads)
      .map((thread) => places.placed(thread))
      .filter(({ id, anchors }) => quotesOf(anchors) !== quotesOf(old.get(id)?.anchors ?? []));
    const threads = new Map([...requoted.map((thread) => [thread.id, thread] as const), ...(edits?.threads ?? [])]);
    const put = [...threads].flatMap(([id, one]) => (one ? { id, body: printThread(one), open: !one.resolved } : []));
    const remove = [...threads.keys()].filter((id) => !threads.get(id));
    const events = [...threads].flatMap(([id, thread]) => eventsOf(id, old.get(id), thread ?? undefined));
    const isLast = remove.length > 0 && remove.length === old.size && put.length === 0;
    const next = isLast ? Places.NONE : places.with(threads);
    return this.#locked(documentId, async () => {
      const writesFiles = source.threads && threads.size > 0;
      const kept = writesFiles ? await this.#readFiles(documentId) : await state.threads.read(documentId);
      if (kept.version !== loaded.version) return false;
      if (writesFiles) await source.threads?.write(documentId, put, remove);
      const stamps = writesFiles ? source.threads?.stamps(documentId) : undefined;
      const version = nanoid(10);
      await state.threads.write(documentId, {
        version,
        put: put.map((row) => ({ ...row, stamp: stamps?.get(row.id) ?? "" })),
        remove,
        events: events.map((event) => signed(event, edits)),
        places: next.print(),
        texts: next.base === loaded.places.base ? undefined : next.printBase(),
        retry: edits?.retry,
      });
      // Changed threads are parsed again by the next load, which only takes the base from here.
      const held = { ...loaded, version: threads.size > 0 ? null : version, places: next };
      this.#hold(held, this.#held.get(documentId)?.parsed ?? new Map());
      return true;
    });
  }

  #hold(loaded: LoadedThreads, parsed: Map<string, Thread | string>): void {
    this.#held.delete(loaded.documentId);
    this.#held.set(loaded.documentId, { loaded, parsed });
    for (const id of [...this.#held.keys()].slice(0, -MAX_HELD)) this.#held.delete(id);
  }

  #locked<T>(key: string, work: () => Promise<T>): Promise<T> {
    return this.#store.state.lock(`\\threads ${key}`, work);
  }

  /** Call it under the lock. */
  async #readFiles(key: string): Promise<KeptThreads> {
    const { source, state } = this.#store;
    const kept = await state.threads.read(key);
    const stamps = source.threads?.stamps(key) ?? new Map<string, string>();
    if (isAsKept(kept, stamps)) return kept;
    // Files that have yet to be moved, as under --read-only, are neither gone from their document nor another's.
    const strays = (await state.threads.strays()).filter(({ document, home }) => document === key || home === key);
    const unmoved = new Set(strays.map(({ id }) => id));
    const rows = new Map(kept.rows.map((row) => [row.id, row]));
    const [put, remove, events]: [ThreadRow[], string[], ThreadEvent[]] = [[], [], []];
    for (const id of new Set([...rows.keys(), ...stamps.keys()])) {
      const [row, stamp] = [rows.get(id), stamps.get(id)];
      if (unmoved.has(id) || row?.stamp === stamp) continue;
      const body = stamp === undefined ? undefined : source.threads?.read(key, id);
      const [before, after] = [row?.body, body].map((one) => (one === undefined ? undefined : parseThread(id, one)));
      if (body === undefined || stamp === undefined) remove.push(id);
      else put.push({ id, body, stamp, open: typeof after === "object" && !after.resolved });
      if (typeof after !== "string")
        events.push(...eventsOf(id, typeof before === "object" ? before : undefined, after));
    }
    if (put.length + remove.length === 0) return kept;
    await state.threads.write(key, { version: nanoid(10), put, remove, events });
    return state.threads.read(key);
  }
}

function isAsKept({ rows }: KeptThreads, stamps: Map<string, string>): boolean {
  return rows.length === stamps.size && rows.every(({ id, stamp }) => stamps.get(id) === stamp);
}

function eventsOf(threadId: string, before: Thread | undefined, after: Thread | undefined): ThreadEvent[] {
  const [old, now] = [before, after].map((thread) => new Map(thread?.comments.map((one) => [one.id, one])));
  const events = [...new Map([...(old ?? []), ...(now ?? [])])].flatMap(
    ([commentId, { author }], at): ThreadEvent[] => {
      const [then, later] = [old?.get(commentId), now?.get(commentId)];
      const action = !later ? "deleted" : then ? "edited" : at === 0 ? "added" : "replied";
      return then?.text === later?.text ? [] : [{ threadId, action, commentId, author }];
    },
  );
  if (after && after.resolved !== (before?.resolved ?? false))
    events.push({ threadId, action: after.resolved ? "resolved" : "reopened" });
  return events;
}

function signed(event: ThreadEvent, edits: ThreadEdits | undefined): ThreadEvent {
  return { ...event, author: event.author ?? edits?.author, owner: edits?.owner };
}

export function threadsChanged(): CoscribeError {
  return new CoscribeError("DOCUMENT_CHANGED", "The document's threads kept changing, so no comment was saved.", {
    hint: "Send the batch again.",
  });
}
