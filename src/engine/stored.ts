import type { BlockState } from "../document/changes.js";
import { compare } from "../document/compare.js";
import { CoscribeError } from "../document/errors.js";
import type { DocumentFile } from "../document/format.js";
import { equal, type Json } from "../document/json.js";
import type { Evidence } from "../document/merge/texts.js";
import { type Dialect, sameContent } from "../document/model.js";
import { openFile } from "../formats/index.js";
import { evidenceOf, savedSince } from "../history/evidence.js";
import { entryToRevert, newEntry, type OwnEntry, replay } from "../history/history.js";
import { applies, planChecked, type Since, unapplied } from "../history/planning.js";
import { respeltIn } from "../markdown/source/respelt.js";
import type { Moment, PrepareContext } from "../plan/command.js";
import { Draft } from "../plan/draft.js";
import { fillDocument } from "../plan/fit-nodes.js";
import type { EarlierChanges } from "../plan/merge/undo.js";
import { prepareBatch } from "../plan/plan.js";
import { report } from "../plan/report.js";
import type { VersionHistory } from "../plan/version-history.js";
import type { CutPage } from "../read/cut-pages.js";
import {
  type BatchRequest,
  type Closed,
  checkHandle,
  type Executed,
  type OpenDocument,
  type Snapshot,
  UNDELIVERED,
} from "../request/open-document.js";
import { hashesAt } from "../state/live.js";
import type { Entry, Head, LoggedEntry, Retry } from "../state/state.js";
import { Queue } from "../store/queue.js";
import { isAlive, ownedByRoom } from "../store/room-owner.js";
import { documentChanged, type Loaded, type Store, StoredFile } from "../store/stored-file.js";
import { BatchIsPending, deliverToClosedRoom, pendingUpTo } from "./pending-batches.js";

/** The most times that a batch is planned, when the document keeps changing between reading and saving. */
const ATTEMPTS = 5;

type Replaced = { revision: string; savedVersion: string | null };

/** A stored document: every batch is planned against what is stored now, and saved before it is answered. */
export class OpenStoredDocument implements OpenDocument {
  readonly mode = "stored";
  readonly durability = "saved-on-execute";
  readonly #store: Store;
  readonly #file: StoredFile;
  readonly #queue = new Queue();
  #unsaved: Pick<Snapshot, "doc" | "revision" | "exists"> | undefined;

  constructor(store: Store, id: string) {
    this.#store = store;
    this.#file = new StoredFile(store, id);
  }

  get weight(): number {
    return 3 * (this.#file.loaded?.doc.bytes.length ?? 0);
  }

  get busy(): boolean {
    return this.#queue.size > 0;
  }

  read<T>(look: (snapshot: Snapshot) => T): Promise<T> {
    return this.#queue.run(async () => look(this.#snapshot(await this.#current(false))));
  }

  execute(request: BatchRequest): Promise<Executed> {
    const saves = request.batch.writes && !request.dryRun;
    const { generation } = this.#file;
    return this.#retrying(saves, async (loaded) => {
      if (this.#file.generation !== generation) await checkHandle(this.#store.state, request);
      try {
        return await this.#attempt(loaded, request);
      } catch (error) {
        if (error instanceof BatchIsPending && saves) return void (await deliverToClosedRoom(this.#store, error.entry));
        if (error instanceof CoscribeError) error.revision = this.#file.revisionOf(loaded.head);
        throw error;
      }
    });
  }

  async confirm(entry: LoggedEntry): Promise<void> {
    await this.#retrying(true, async (loaded) => {
      if (loaded.head.gone) throw new BatchIsPending(entry);
      await deliverToClosedRoom(this.#store, entry);
      return loaded;
    });
  }

  /**
   * Saves the bytes that `rewrite` returns, unless they are `doc.bytes` itself. If `dialect` differs from the
   * document's, earlier batches can no longer be undone. `gone` is the head of a missing document to retire first,
   * since its open room would forbid the write. That happens under the same lock, so no server opens a new room between.
   */
  replace(dialect: Dialect, rewrite: (doc: DocumentFile, exists: boolean) => Buffer, gone?: Head): Promise<Replaced> {
    const attempt = async (loaded: Loaded): Promise<Replaced | undefined> => {
      const bytes = rewrite(loaded.doc, loaded.stored !== null);
      const entry: Entry = { kind: "outside", time: Date.now(), dialect, changes: null };
      const next = (): DocumentFile => openFile(bytes, this.#store.catalogs[dialect]);
      const saved =
        bytes === loaded.doc.bytes ? loaded : await this.#file.save(loaded, { bytes, patch: [], entry }, next);
      return saved && { revision: this.#file.revisionOf(saved.head), savedVersion: saved.stored?.version ?? null };
    };
    return this.#retrying(true, attempt, gone);
  }

  /** Saves the document empty, unless it exists. */
  async create(): Promise<void> {
    await this.#retrying(true, async (loaded) => {
      const { doc } = loaded;
      const entry: Entry = { kind: "outside", time: Date.now(), dialect: doc.dialect, changes: null };
      if (loaded.stored) return loaded;
      const draft = new Draft(doc, doc.catalog);
      fillDocument(draft);
      const { bytes, pins } = doc.prepare(draft, draft.finish().changes);
      return this.#file.save(loaded, { bytes, patch: [], entry, pins }, () => openFile(bytes, doc.catalog, pins));
    });
  }

  async close(): Promise<Closed> {
    return { unsavedBatches: 0, hostRecordLags: false };
  }

  #retrying<T>(locks: boolean, attempt: (loaded: Loaded) => Promise<T | undefined>, gone?: Head): Promise<T> {
    const once = async (): Promise<T | undefined> => {
      if (gone) await this.#file.vacate(gone);
      return attempt(await this.#current(locks));
    };
    return this.#queue.run(async () => {
      for (let count = 0; count < ATTEMPTS; count++) {
        const result = await (locks ? this.#file.lock(once) : once());
        if (result) return result;
      }
      throw documentChanged();
    });
  }

  /**
   * Loads the document, including edits that a dead room server left in its journal. With `writes`, the caller already
   * holds the document's lock.
   */
  async #current(writes: boolean): Promise<Loaded> {
    const { id } = this.#file;
    const found = async (): Promise<"owned" | "abandoned" | undefined> => {
      const room = await this.#store.state.rooms.status(id);
      if (isAlive(room?.owner)) return "owned";
      return room?.owner || room?.lags ? "abandoned" : undefined;
    };
    const recover = async (): Promise<boolean> =>
      (await import("../owned-room/owned-room.js")).OwnedRoom.recover(this.#store, id);
    const [room, { generation }] = [await found(), this.#file];
    if (room === "owned" && writes) throw ownedByRoom();
    if (room === "abandoned" && !this.#store.readOnly)
      await (writes ? recover() : this.#file.lock(async () => ((await found()) === room ? recover() : undefined)));
    const loaded = await this.#file.refresh(writes);
    // The id now names another document, as after a rename, whose room may have unwritten edits too. Check again.
    if (this.#file.generation !== generation) return this.#current(writes);
    this.#unsaved = room === "abandoned" && this.#store.readOnly ? await this.#withJournal(loaded) : undefined;
    return loaded;
  }

  /** Merges a dead room server's unwritten edits in memory, for a read-only process, which may not save them. */
  async #withJournal({
    doc,
    head,
    stored,
  }: Loaded): Promise<Pick<Snapshot, "doc" | "revision" | "exists"> | undefined> {
    const saved = await this.#store.state.rooms.load(this.#file.id);
    if (!saved || (!stored && saved.base.bytes)) return undefined;
    const revision = `${this.#file.revisionOf(head)}.${saved.sequence}`;
    if (this.#unsaved?.revision === revision) return this.#unsaved;
    const { UnsavedEdits } = await import("../owned-room/unsaved-edits.js");
    const merged = new UnsavedEdits(saved, this.#store.catalogs).mergedWith(doc);
    if (!merged) return undefined;
    const { bytes, pins } = doc.prepare(merged.result, compare(doc, merged.result));
    return { doc: openFile(bytes, doc.catalog, pins), revision, exists: true };
  }

  #snapshot({ doc, head, stored }: Loaded): Snapshot {
    return {
      doc,
      catalog: doc.catalog,
      revision: this.#file.revisionOf(head),
      exists: stored !== null,
      guessed: head.basis === "guess",
      ...this.#unsaved,
    };
  }

  async #attempt(loaded: Loaded, request: BatchRequest): Promise<Executed | undefined> {
    const { state } = this.#store;
    const { doc } = loaded;
    if (!loaded.stored && request.createAs && (request.createAs !== doc.dialect || loaded.head.basis === "guess"))
      return this.#attempt(this.#blankIn(request.createAs, loaded), request);
    if (loaded.head.gone && request.create) return void (await this.#file.vacate(loaded.head));
    const replayed = await replay(state, request);
    if (replayed) return replayed;
    if (!this.#snapshot(loaded).exists && !request.create)
      throw new CoscribeError("DOCUMENT_NOT_FOUND", "There is no such document.");

    let reverts: OwnEntry | undefined;
    const context: PrepareContext = {
      documentId: request.documentId,
      cutPages: (): Promise<CutPage[]> => state.cutPages(request.owner.principal, request.documentId),
      versions: async (): Promise<VersionHistory> =>
        (await import("../history/versions.js")).versionHistoryOf(state, request.documentId, {
          head: loaded.head,
          doc: () => doc,
        }),
      takeBack: async (step, batchId): Promise<EarlierChanges> => {
        reverts = await entryToRevert(state, request, doc.dialect, step, batchId);
        if ((await pendingUpTo(state, reverts)).length > 0) throw new BatchIsPending(reverts);
        return { changes: reverts.changes, evidence: await context.evidenceSince(reverts) };
      },
      evidenceSince: (moment): Promise<Evidence> => this.#evidenceSince(moment),
    };
    const prepared = await prepareBatch(request.batch, context);
    const since = request.baseRevision === undefined ? undefined : await this.#since(loaded, request.baseRevision);
    const plan = await planChecked(this.#snapshot(loaded), request, prepared, since);
    if (!applies(request, plan))
      return unapplied(state, request, plan, () => ({ counter: loaded.head.counter }), reverts);

    const { bytes, patch, changes, pins, commit } = doc.prepare(plan.draft, plan.changes);
    if (request.rehearsal) return unapplied(state, request, plan, () => ({}));
    const entry = newEntry(request, doc.dialect, changes, reverts);
    const told = report(plan, request);
    const result = (revision: string, savedVersion: string | null = null): Executed => ({
      ok: true,
      revision,
      batchId: entry.batch.id,
      ...told,
      delivery: { ...UNDELIVERED, durable: true, savedVersion },
    });
    const key = request.retry;
    const retry = key && ((revision: string): Retry => ({ ...key, result: result(revision) }));
    const saved = await this.#file.save(loaded, { bytes, patch, entry, pins, retry }, () => {
      commit();
      return doc;
    });
    return saved && result(this.#file.revisionOf(saved.head), saved.stored?.version);
  }

  async #evidenceSince(moment: Moment): Promise<Evidence> {
    const { state, catalogs } = this.#store;
    const saved = await savedSince(state, this.#file.id, moment);
    const history = evidenceOf(() => saved);
    const { lineage, stateVector, revision } = moment.live ?? {};
    const room = stateVector && (await state.rooms.load(this.#file.id));
    if (!room || room.lineage !== lineage) return history;
    const later = await state.live.entriesAfter(this.#file.id, moment.time);
    const hashes = revision === undefined ? undefined : await hashesAt(state.live, this.#file.id, revision);
    const { withClosedRoom } = await import("../owned-room/closed-room-evidence.js");
    return withClosedRoom(history, room, stateVector, later, hashes, catalogs);
  }

  #blankIn(dialect: Dialect, loaded: Loaded): Loaded {
    const doc = openFile(null, this.#store.catalogs[dialect]);
    return { ...loaded, doc, head: { ...loaded.head, basis: "context" } };
  }

  /**
   * What has changed since `revision`; undefined if the history cannot tell. It compares content, so a block that was
   * changed and changed back does not count.
   */
  async #since({ doc, head }: Loaded, revision: string): Promise<Since | undefined> {
    if (revision === this.#file.revisionOf(head)) return { block: (): boolean => false, page: (): boolean => false };
    const counter = Number(revision.split(".")[1]);
    const [base, ...later] = Number.isInteger(counter)
      ? await this.#store.state.entriesFrom(this.#file.id, counter)
      : [];
    if (!base || this.#file.revisionOf({ counter: base.counter ?? -1, tag: base.tag ?? "" }) !== revision)
      return undefined;
    const blocks = new Map<string, BlockState | null>();
    const page = new Map<string, Json | undefined>();
    const respelt = new Set<string>();
    for (const { changes } of later.toReversed()) {
      if (!changes) return undefined;
      for (const { id, before } of changes.blocks) blocks.set(id, before);
      for (const { id } of respeltIn(changes)) respelt.add(id);
      for (const { key, before } of changes.page) page.set(key, before);
    }
    return {
      block(id): boolean {
        if (!blocks.has(id)) return respelt.has(id);
        const [then, now] = [blocks.get(id)?.block, doc.get(id)];
        return then && now ? !sameContent(then, now) || then.parent !== now.parent : then !== now;
      },
      page: (key): boolean => page.has(key) && !equal(page.get(key), doc.page()[key]),
    };
  }
}
