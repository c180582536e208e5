import { nanoid } from "nanoid";
import { isEmpty } from "../../document/changes.js";
import { CoscribeError } from "../../document/errors.js";
import type { DocumentFile } from "../../document/format.js";
import { canonical } from "../../document/json.js";
import type { DocumentChange, Trashed } from "../../document/lifecycle.js";
import { type Reader, walk } from "../../document/model.js";
import { isMarkdown } from "../../formats/choose-format.js";
import { openFile } from "../../formats/index.js";
import { newEntry, replay } from "../../history/history.js";
import { checkSignal } from "../../history/planning.js";
import { Draft } from "../../plan/draft.js";
import { isLocked, lockedError } from "../../plan/locks.js";
import { planBatch } from "../../plan/plan.js";
import { type BatchRequest, type Executed, UNDELIVERED } from "../../request/open-document.js";
import { retiredKey } from "../../state/identity.js";
import { shortHash } from "../../state/location.js";
import type { Entry, Head, Move } from "../../state/state.js";
import { moveDocument } from "../../store/move.js";
import { type Stored, storedIdIn } from "../../store/source.js";
import { documentChanged, type Loaded, type Store, StoredFile } from "../../store/stored-file.js";
import { trashedIn, trashOf } from "../../store/trash.js";
import { copyingBatch } from "../links/commands.js";
import { type Asked, checkNewId, checkStillStands } from "./request.js";
import { withRoomEdits, writeRoomBack } from "./room-edits.js";

/** What a change to a whole document needs from `Handles`, on behalf of one caller. */
export interface LifecycleHost {
  store: Store;
  /** A sync service owns the documents. */
  isRemote: boolean;
  authorize(documentId: string, write: boolean): Promise<void>;
  /** The document's revision as a read gives it, which in a room is not the stored one. */
  revision(): Promise<string>;
  /** Makes this process's agents leave the document's room. */
  leave(documentId: string): Promise<void>;
}

const ATTEMPTS = 5;
const NO_CHANGES = { blocks: [], page: [] };

/** Renames, duplicates, deletes or restores a document, as one batch. */
export async function changeDocument(host: LifecycleHost, request: BatchRequest, asked: Asked): Promise<Executed> {
  const { store } = host;
  const change = { ...asked.change };
  if (change.to !== undefined) change.to = await storedIdIn(store.source, change.to);
  const { action, id, to = id } = change;
  await host.authorize(id, action !== "duplicate");
  if (to !== id) await host.authorize(to, true);
  checkAvailable(host, change);
  const first = await replay(store.state, request);
  if (first) return first;
  if (!asked.reverts && id !== request.documentId)
    throw new CoscribeError("CONFLICT", "The document has been renamed since that was proposed.", { retryable: false });
  await checkRevision(host, request);

  const ids = [...new Set(action === "restore" ? [to] : [id, to])];
  const files = new Map(ids.map((one) => [one, new StoredFile(store, one)]));
  const applies = !request.dryRun && !request.rehearsal;
  const attempt = (writes = applies): Promise<Executed | undefined> =>
    new Attempt(store, request, { ...asked, change }, files, writes).run();
  // Taking a room over interrupts the people in it, so first make sure that the change would not be refused.
  if (applies && (await store.state.rooms.status(id))?.owner) await attempt(false);
  for (let count = 0; count < ATTEMPTS; count++) {
    const result = await (applies ? holdingLocks(store, [...files.values()], attempt) : attempt());
    if (!result) continue;
    if (applies) for (const one of action === "duplicate" ? [to] : ids) await host.leave(one);
    return result;
  }
  throw documentChanged();
}

function checkAvailable({ store, isRemote }: LifecycleHost, { action, id, to }: DocumentChange): void {
  const unavailable = (why: string, reason: string): CoscribeError =>
    new CoscribeError("COMMAND_UNAVAILABLE", `doc.${action} is unavailable: ${why}`, { details: { reason } });
  if (isRemote) throw unavailable("a sync service owns these documents.", "service");
  if (action === "rename" ? !store.source.rename : action !== "duplicate" && !trashOf(store))
    throw unavailable(`the source does not offer ${action === "rename" ? "rename" : "remove"}.`, "host");
  if (action === "restore" || to === undefined || id.toLowerCase() !== to.toLowerCase()) return;
  if (id === to) throw new CoscribeError("INVALID_ARGS", "to is the id that the document has.");
  if (store.source.lockOf)
    throw new CoscribeError("INVALID_ARGS", "The two ids differ only in case, which some disks do not tell apart.", {
      hint: "Go by way of a third id.",
    });
}

/** These commands touch every block, so `baseRevision` asks as much as `expectRevision`. */
async function checkRevision(host: LifecycleHost, request: BatchRequest): Promise<void> {
  for (const name of ["expectRevision", "baseRevision"] as const) {
    if (request[name] === undefined || request[name] === (await host.revision())) continue;
    throw new CoscribeError("STALE", `The document has changed since ${name}.`, { path: `/${name}` });
  }
}

/** Locks in a fixed order, so that two calls cannot wait for each other. */
function holdingLocks<T>({ source }: Store, files: StoredFile[], work: () => Promise<T>): Promise<T> {
  const locks = new Map(files.map((file) => [source.lockOf?.(file.id) ?? file.id, file]));
  const hold = ([name, ...rest]: string[]): Promise<T> => locks.get(name ?? "")?.lock(() => hold(rest)) ?? work();
  return hold([...locks.keys()].sort());
}

/** One try at a change. It gives undefined, with nothing done, if a document changed between reading and acting. */
class Attempt {
  readonly #store: Store;
  readonly #request: BatchRequest;
  readonly #asked: Asked;
  readonly #files: Map<string, StoredFile>;
  /** If set, the locks are held. Otherwise this is a dry run or a rehearsal. */
  readonly #applies: boolean;
  readonly #loaded = new Map<string, Loaded>();

  constructor(store: Store, request: BatchRequest, asked: Asked, files: Map<string, StoredFile>, applies: boolean) {
    [this.#store, this.#request, this.#asked, this.#files, this.#applies] = [store, request, asked, files, applies];
  }

  async run(): Promise<Executed | undefined> {
    const [store, request, { change, reverts }] = [this.#store, this.#request, this.#asked];
    const { action, id, to } = change;
    for (const [one, file] of this.#files) {
      if (this.#applies && one === id && (action === "rename" || action === "delete")) await writeRoomBack(store, id);
      this.#loaded.set(one, await file.refresh(this.#applies));
    }
    // Reading has settled any earlier try that was cut off, and that may have been this very batch.
    const first = await replay(store.state, request);
    if (first) return first;
    if (reverts) await checkStillStands(store, reverts);
    checkSignal(request.signal);

    const item = action === "restore" ? await this.#findTrashed(id, change.deletedAt) : undefined;
    const source = item ? await this.#loadTrashed(item) : (this.#loaded.get(id) as Loaded);
    const doc = item ? source.doc : await withRoomEdits(store, id, source);
    if (!doc) throw this.#missing();
    if (to !== undefined) await this.#checkFree(to, doc);
    if (action === "delete" && !reverts)
      for (const [block] of walk(doc)) if (isLocked(block)) throw lockedError(block.id);
    const content = contentHash(doc);
    if (reverts && action === "delete" && content !== reverts.lifecycle.content)
      throw new CoscribeError("CONFLICT", `${JSON.stringify(id)} has been edited since, so it was not deleted.`, {
        hint: "doc.delete puts it in the trash as it is.",
        retryable: false,
      });

    const trashed = item ?? (action === "delete" ? await this.#newTrashed(id, doc) : undefined);
    const done = { ...change, ...(item && { deletedAt: item.deletedAt }) };
    const told = {
      ok: true as const,
      revision: new StoredFile(store, id).revisionOf(source.head),
      results: [to === undefined ? { deletedAt: new Date(trashed?.deletedAt ?? 0).toISOString() } : { documentId: to }],
    };
    if (!this.#applies) {
      const plan = planBatch(new Draft(doc, doc.catalog), { ...request.batch, steps: [] }, []);
      const step = reverts?.kind === "undo" ? "redo" : "undo";
      request.onPlanned?.(plan, { lifecycle: done, reverts: reverts && { step, batchId: reverts.batch.id } });
      return { ...told, ...(request.dryRun && { dryRun: true }), delivery: UNDELIVERED };
    }

    const ofCopy = action === "duplicate" || reverts?.lifecycle.ofCopy || undefined;
    const lifecycle = { ...done, content, trashed: trashed?.deletedAt, ofCopy };
    const entry = { ...newEntry(request, doc.dialect, NO_CHANGES, reverts), lifecycle };
    const result = { ...told, batchId: entry.batch.id, delivery: { ...UNDELIVERED, durable: true } };
    if (action === "duplicate") return this.#copy(doc, source.head, to, entry, result);
    const waiting = retiredKey(id, trashed?.token);
    const [from, target] = [item ? waiting : id, to ?? waiting];
    const loggedIn = ofCopy ? (await store.state.latestOf(reverts?.batch.id ?? ""))?.documentId : undefined;
    return this.#move({ from, to: target, trashed, loggedIn: loggedIn ?? target }, source, entry, result);
  }

  async #move(move: Move, { stored }: Loaded, entry: Entry, result: Executed): Promise<Executed | undefined> {
    const { retry } = this.#request;
    const heads = new Map([...this.#loaded].map(([id, { head }]) => [id, head]));
    const planned = { move, entry, retry: retry && { ...retry, result }, base: stored, heads };
    const outcome = await moveDocument(this.#store, planned);
    if (outcome === "exists") throw taken(move.to);
    return outcome === "done" ? result : undefined;
  }

  async #copy(
    doc: DocumentFile,
    head: Head,
    to: string,
    entry: Entry,
    result: Executed,
  ): Promise<Executed | undefined> {
    const [{ retry, author }, { id }] = [this.#request, this.#asked.change];
    const plan = planBatch(new Draft(doc, doc.catalog), copyingBatch(id, to), [undefined]);
    const { bytes, pins } = isEmpty(plan.changes) ? doc : doc.prepare(plan.draft, plan.changes);
    const copy = openFile(bytes, doc.catalog, pins);
    const writers = [{ id: author.id, name: author.name }];
    const target = this.#loaded.get(to) as Loaded;
    const saved = await (this.#files.get(to) as StoredFile).save(
      // The copy is read in the original's dialect, and for the same reason.
      { ...target, doc, head: { ...target.head, basis: head.basis } },
      {
        bytes,
        pins,
        patch: [],
        entry: { kind: "outside", time: entry.time, dialect: doc.dialect, changes: null, writers },
        original: {
          documentId: id,
          entry: { ...entry, lifecycle: entry.lifecycle && { ...entry.lifecycle, content: contentHash(copy) } },
        },
        retry: retry && (() => ({ ...retry, result })),
      },
      () => copy,
    );
    return saved && result;
  }

  async #checkFree(to: string, doc: DocumentFile): Promise<void> {
    const { change, reverts } = this.#asked;
    if (!reverts) checkNewId(change.id, to, isMarkdown(doc.dialect));
    const { stored, head } = this.#loaded.get(to) as Loaded;
    // A new document may be only in its room so far.
    if (stored || (!head.gone && (await this.#store.state.rooms.status(to))?.lags)) throw taken(to);
  }

  async #findTrashed(id: string, deletedAt: number | undefined): Promise<Trashed> {
    const all = (await trashedIn(this.#store)).filter((item) => item.id === id);
    const item = all.find((one) => one.deletedAt === (deletedAt ?? one.deletedAt));
    if (item) return item;
    const when = all.length > 0 ? " that was deleted at that time" : "";
    throw new CoscribeError("DOCUMENT_NOT_FOUND", `The trash has no document ${JSON.stringify(id)}${when}.`, {
      hint: "List the documents with trash: true. They stay there for 30 days.",
      details: { reason: "trash" },
    });
  }

  /** Reads a deleted document under the key of its state, which is made anew if it has been lost. */
  async #loadTrashed(item: Trashed): Promise<Loaded> {
    const [store, key] = [this.#store, retiredKey(item.id, item.token)];
    const stored = await trashOf(store)?.load(item);
    if (!stored) throw documentChanged();
    const { head } = await store.state.document(key);
    if (head) return { doc: openFile(stored.bytes, store.catalogs[head.dialect], head.pins), stored, head };
    const { markdown, save, settle } = store.source;
    const source = {
      key,
      markdown,
      save,
      settle,
      load: async (id: string): Promise<Stored | null> => (id === key ? stored : store.source.load(id)),
    };
    return new StoredFile({ ...store, source }, key).refresh(true);
  }

  /** Its time is unique for the id, since that is how callers tell two deletions apart. */
  async #newTrashed(id: string, { dialect }: Reader): Promise<Trashed> {
    const last = (await trashedIn(this.#store)).find((item) => item.id === id)?.deletedAt ?? 0;
    return { id, deletedAt: Math.max(Date.now(), last + 1), token: nanoid(10), markdown: isMarkdown(dialect) };
  }

  #missing(): CoscribeError {
    const { change, reverts } = this.#asked;
    const message = `There is no document ${JSON.stringify(change.id)}`;
    return reverts
      ? new CoscribeError("CONFLICT", `${message} any more.`, { retryable: false })
      : new CoscribeError("DOCUMENT_NOT_FOUND", `${message}.`, { path: "/documentId" });
  }
}

function taken(id: string): CoscribeError {
  return new CoscribeError("CONFLICT", `The document ${JSON.stringify(id)} exists, and is not overwritten.`, {
    hint: "Choose another id, or rename or delete that document first.",
    retryable: false,
    details: { reason: "exists" },
  });
}

/** Of what a document says, and not of its bytes, since a host may store those differently. */
function contentHash(doc: Reader): string {
  const blocks = Array.from(walk(doc), ([{ type, data, tunes }, depth]) => [type, data, tunes, depth]);
  return shortHash(canonical([doc.page(), blocks]));
}
