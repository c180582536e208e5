import { nanoid } from "nanoid";
import { isEmpty } from "../document/changes.js";
import { compare } from "../document/compare.js";
import { CoscribeError } from "../document/errors.js";
import { detectDialect, type Evidence } from "../document/file/dialect.js";
import { parseFile } from "../document/file/parse.js";
import type { BytePatch } from "../document/file/patch.js";
import { EMPTY_FILE, StoredDocument } from "../document/file/stored.js";
import type { Dialect } from "../document/model.js";
import type { Catalogs } from "../document/types/catalog.js";
import type { Entry, Head, Intent, Retry, SaveOutcome, State } from "../state/state.js";
import { outsideDetail } from "./outside-detail.js";
import { digestOf, type Source, type Stored } from "./source.js";
import type { Executed } from "./target.js";

/** What every open document of one source shares. */
export interface Store {
  source: Source;
  state: State;
  /** Runs `work` in one transaction of both, where they are one database. */
  atomically?<T>(work: () => Promise<T>): Promise<T>;
  catalogs: Catalogs;
  /** Settles the dialect of a document whose shapes do not. */
  dialect?: Dialect;
  /** Stands in for the source's answer, which costs a look at every document. */
  usualDialect?: Dialect;
}

export async function closeStore({ source, state }: Store): Promise<void> {
  await source.close?.();
  await state.close();
}

/** A stored document as it was last seen. */
export interface Loaded {
  doc: StoredDocument;
  stored: Stored | null;
  head: Head;
}

export interface Commit {
  bytes: Buffer;
  patch: BytePatch;
  entry: Entry;
  /** Called with the new revision, for the result that a retry gets. */
  retry?(revision: string): Retry;
}

// Rebuilding the last known bytes replays every patch since the snapshot.
const MAX_PATCHES = 200;
const LARGE_ENTRY = 1000;
const MAX_TRIES = 50;

/** One stored document under the commit rules: what it holds, what happened to it, and how it is saved. */
export class StoredFile {
  readonly id: string;
  loaded: Loaded | undefined;
  readonly #store: Store;

  constructor(store: Store, id: string) {
    this.#store = store;
    this.id = id;
  }

  revisionOf({ counter, tag }: Pick<Head, "counter" | "tag">): string {
    return `${this.#store.state.epoch}.${counter}.${tag}`;
  }

  lock<T>(work: () => Promise<T>): Promise<T> {
    const { source, state } = this.#store;
    return source.lock ? source.lock(this.id, work) : state.lock(this.id, work);
  }

  /** Settles any save that was cut off, picks up outside changes and records them. */
  async refresh(locked: boolean): Promise<Loaded> {
    const { source, state } = this.#store;
    for (let tries = 0; tries < MAX_TRIES; tries++) {
      // The head is read before the bytes, so that a save in between fails `observe` instead of passing as outside work.
      const { head, intent } = await state.document(this.id);
      if (intent && !locked) return this.lock(() => this.refresh(true));
      if (intent) await this.#settle(intent);
      else {
        const stored = await source.load(this.id, this.loaded?.stored ?? undefined, locked);
        const loaded = await this.#observe(head, stored);
        if (loaded) {
          this.loaded = loaded;
          return loaded;
        }
      }
    }
    throw documentChanged();
  }

  /** Saves under the lock. Returns undefined when the document changed first, and nothing was written. */
  async save(
    base: Loaded,
    { bytes, patch, entry, retry }: Commit,
    commit: () => StoredDocument,
  ): Promise<Loaded | undefined> {
    const { source, state, atomically } = this.#store;
    let intent: Intent | undefined;
    const intend = async (proof: string): Promise<boolean> => {
      const digest = digestOf(bytes);
      const head = { counter: base.head.counter + 1, tag: digest.slice(0, 6), digest, dialect: entry.dialect };
      const announced = { token: nanoid(10), proof, head, entry, patch, retry: retry?.(this.revisionOf(head)) };
      if (await state.beginSave(this.id, base.head, announced)) intent = announced;
      return intent !== undefined;
    };
    const withdraw = async (): Promise<void> => intent && state.endSave(this.id, intent, "aborted");
    const early = entry.batch !== undefined && retry === undefined;
    const close = async ({ version }: Stored): Promise<void> =>
      intent && state.endSave(this.id, withVersion(intent, version), "applied");
    const write = async (): Promise<Stored | "stale"> => {
      const saved = await source.save(this.id, { bytes, base: base.stored, intend, withdraw, early });
      if (saved === "stale") await withdraw();
      else if (atomically) await close(saved);
      return saved;
    };
    const stored = await (atomically ? atomically(write) : write());
    if (!intent || stored === "stale") return undefined;

    const loaded = { doc: commit(), stored, head: { ...base.head, ...intent.head } };
    this.loaded = loaded;
    try {
      if (!atomically) await close(stored);
      const large = (entry.changes?.blocks.length ?? 0) > LARGE_ENTRY;
      if (large || loaded.head.counter - loaded.head.snapshotAt >= MAX_PATCHES || !entry.changes) {
        await state.observe(this.id, loaded.head, { ...loaded.head, snapshotAt: loaded.head.counter }, bytes);
      }
    } catch {
      // The document is saved, and the answer must say so. The next lock holder settles the intent.
    }
    return loaded;
  }

  async #settle(intent: Intent): Promise<void> {
    const { source, state } = this.#store;
    const record = (outcome: SaveOutcome, version: string | null = null): Promise<void> =>
      state.endSave(this.id, withVersion(intent, version), outcome);
    await source.settle(this.id, intent, record);
  }

  async #observe(known: Head | undefined, stored: Stored | null): Promise<Loaded | undefined> {
    const bytes = stored?.bytes ?? EMPTY_FILE;
    const digest = digestOf(bytes);
    const same = known?.digest === digest ? known : undefined;
    const current = this.loaded?.head.digest === digest ? this.loaded.doc : undefined;
    const doc = current ?? (await this.#parse(bytes, same?.dialect));
    if (same) return { doc, stored, head: same };

    const old = known && (await this.#lastKnown(known));
    const found = old?.dialect === doc.dialect ? compare(old, doc, (id) => doc.sameBytes(old, id)) : undefined;
    // A file that was only laid out anew is still the same revision.
    const unchanged = known && found && isEmpty(found) ? known : undefined;
    const { counter, tag } = unchanged ?? { counter: (known?.counter ?? 0) + 1, tag: digest.slice(0, 6) };
    const head = { counter, tag, digest, dialect: doc.dialect, snapshotAt: counter };
    const changes = found ? outsideDetail(found) : null;
    const entry: Entry | undefined = unchanged
      ? undefined
      : { kind: "outside", time: Date.now(), dialect: doc.dialect, changes };
    return (await this.#store.state.observe(this.id, known, head, bytes, entry)) ? { doc, stored, head } : undefined;
  }

  async #lastKnown(head: Head): Promise<StoredDocument | undefined> {
    if (this.loaded?.head.digest === head.digest) return this.loaded.doc;
    const bytes = await this.#store.state.lastBytes(this.id);
    if (!bytes || digestOf(bytes) !== head.digest) return undefined;
    return new StoredDocument(parseFile(bytes), this.#store.catalogs[head.dialect]);
  }

  /** `recorded` is the dialect that these very bytes were last seen in, which an edit must not change. */
  async #parse(bytes: Buffer, recorded: Dialect | undefined): Promise<StoredDocument> {
    const file = parseFile(bytes);
    const dialect = await dialectOf(
      this.#store,
      detectDialect(file.root, file.blocks),
      bytes === EMPTY_FILE ? undefined : recorded,
    );
    return new StoredDocument(file, this.#store.catalogs[dialect]);
  }
}

/** The dialect that a document is read in. */
export async function dialectOf(store: Store, evidence: Evidence, recorded: Dialect | undefined): Promise<Dialect> {
  const { source, state, dialect: chosen, usualDialect } = store;
  if (evidence !== undefined && evidence !== "html")
    return recorded && recorded !== "editorjs" && evidence === "blok2" ? recorded : evidence;
  const ambiguous = chosen === "blok1" || chosen === "blok2" ? chosen : "editorjs";
  if (evidence === "html") return chosen ? ambiguous : (recorded ?? ambiguous);
  return chosen ?? recorded ?? usualDialect ?? (await source.usualDialect?.(state, ambiguous)) ?? "blok2";
}

/** Some sources name the new version only once they have saved. */
function withVersion(intent: Intent, savedVersion: string | null): Intent {
  const result = intent.retry?.result as Executed | undefined;
  if (!intent.retry || !result) return intent;
  return {
    ...intent,
    retry: { ...intent.retry, result: { ...result, delivery: { ...result.delivery, savedVersion } } },
  };
}

export function documentChanged(): CoscribeError {
  return new CoscribeError("DOCUMENT_CHANGED", "The document kept changing, so nothing was saved.", {
    hint: "Send the batch again.",
  });
}
