import { nanoid } from "nanoid";
import type { Catalogs } from "../document/catalog.js";
import { isEmpty } from "../document/changes.js";
import { compare } from "../document/compare.js";
import { restsOnDialect } from "../document/dialect-guess.js";
import { CoscribeError } from "../document/errors.js";
import type { DialectBasis, DocumentFile, Format, Pins } from "../document/format.js";
import { equal } from "../document/json.js";
import { type Dialect, JSON_DIALECTS } from "../document/model.js";
import type { BytePatch } from "../document/patch.js";
import { chooseDialect, type DialectChoice, guessDialect, type Recorded, signsOf } from "../formats/choose-dialect.js";
import { isMarkdown } from "../formats/choose-format.js";
import { FORMATS } from "../formats/index.js";
import type { Executed } from "../request/open-document.js";
import { isRetired, type Known, retiredKey } from "../state/identity.js";
import type { Entry, Head, Intent, Retry, SaveOutcome, State } from "../state/state.js";
import { isCopy, isReplaced, lastKnown, predecessorOf, wasSaved } from "./identity.js";
import { checkFormatKept, formatIn } from "./markdown.js";
import { settleMove } from "./move.js";
import { outsideDetail } from "./outside-detail.js";
import { digestOf, type Source, type Stored } from "./source.js";

/** What every open document of one source shares. */
export interface Store {
  source: Source;
  state: State;
  /** Runs `work` in one transaction. Set only when the source and the state share a database. */
  atomically?<T>(work: () => Promise<T>): Promise<T>;
  catalogs: Catalogs;
  /** The dialect to use when a document's content does not show one. */
  dialect?: Dialect;
  /** The dialect of new documents. It saves asking `source.sampleSigns`, which may read many documents. */
  usualDialect?: Dialect;
  /** The root of a room that holds a Tiptap or BlockNote document. */
  roomField?: string;
  /** Forbids every write to a document, even of the edits that a dead room server left. */
  readOnly?: boolean;
}

export async function closeStore({ source, state }: Store): Promise<void> {
  await source.close?.();
  await state.close();
}

/** A stored document as it was last seen. */
export interface Loaded {
  doc: DocumentFile;
  stored: Stored | null;
  head: Head;
}

export interface Commit {
  bytes: Buffer;
  patch: BytePatch;
  entry: Entry;
  pins?: Pins;
  original?: Intent["original"];
  /** Builds the result to store under the batch's idempotency key, given the new revision. */
  retry?(revision: string): Retry;
}

// Take a full snapshot after this many patches, since `lastBytes` replays every patch since the last one.
const MAX_PATCHES = 200;
const LARGE_ENTRY = 1000;
const MAX_TRIES = 50;
const MAX_MOVES_TRIED = 5;

/** Loads and saves one stored document, and keeps its head and history in the state in step with the source. */
export class StoredFile {
  readonly id: string;
  loaded: Loaded | undefined;
  /** Goes up whenever state is moved to or from this id, so that a caller can tell that it names another document. */
  generation = 0;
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
      // Read the head before the bytes: a save in between then fails `observe`, instead of being logged as an outside
      // change.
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

  /** Call it under the lock. Returns undefined, with nothing written, if the document changed first. */
  async save(
    base: Loaded,
    { bytes, patch, entry, pins, retry, original }: Commit,
    commit: () => DocumentFile,
  ): Promise<Loaded | undefined> {
    const { source, state, atomically } = this.#store;
    if (base.head.gone) return void (await this.vacate(base.head));
    checkFormatKept(source, this.id, base.stored, bytes, entry.dialect);
    const markdown = isMarkdown(entry.dialect);
    let intent: Intent | undefined;
    const intend = async (proof: string): Promise<boolean> => {
      const digest = digestOf(bytes, base.doc.bytes);
      const [{ dialect }, basis] = [entry, basisAfter(base, entry)];
      const head = { counter: base.head.counter + 1, tag: digest.slice(0, 6), digest, dialect, basis, pins };
      const announced = {
        token: nanoid(10),
        proof,
        head,
        entry,
        patch,
        retry: retry?.(this.revisionOf(head)),
        original,
      };
      if (await state.beginSave(this.id, base.head, announced)) intent = announced;
      return intent !== undefined;
    };
    const withdraw = async (): Promise<void> => intent && state.endSave(this.id, intent, "aborted");
    const early = entry.batch !== undefined && retry === undefined;
    const close = async ({ version, origin }: Stored): Promise<void> =>
      intent &&
      state.endSave(this.id, withVersion({ ...intent, head: { ...intent.head, origin } }, version), "applied");
    const write = async (): Promise<Stored | "stale"> => {
      const saved = await source.save(this.id, { bytes, base: base.stored, markdown, intend, withdraw, early });
      if (saved === "stale") await withdraw();
      else if (atomically) await close(saved);
      return saved;
    };
    const stored = await (atomically ? atomically(write) : write());
    if (!intent || stored === "stale") return undefined;

    const loaded = { doc: commit(), stored, head: { ...base.head, ...intent.head, origin: stored.origin } };
    this.loaded = loaded;
    try {
      if (!atomically) await close(stored);
      const large = (entry.changes?.blocks.length ?? 0) > LARGE_ENTRY;
      if (large || loaded.head.counter - loaded.head.snapshotAt >= MAX_PATCHES || !entry.changes) {
        await state.observe(this.id, loaded.head, { ...loaded.head, snapshotAt: loaded.head.counter }, bytes);
      }
    } catch {
      // The document is saved, so do not fail the call. The next lock holder settles the intent.
    }
    return loaded;
  }

  async #settle(intent: Intent): Promise<void> {
    if (intent.move) {
      this.generation++;
      return settleMove(this.#store, intent, intent.move);
    }
    const { source, state } = this.#store;
    const record = (outcome: SaveOutcome, version: string | null = null): Promise<void> =>
      state.endSave(this.id, withVersion(intent, version), outcome);
    await source.settle(this.id, intent, record);
  }

  /** Frees a missing document's id for a new one. Its state moves to a retired key, in case its file turns up again. */
  async vacate(head: Head): Promise<void> {
    const retired = { id: retiredKey(this.id), head };
    if (await this.#move({ id: this.id, head }, retired.id)) await this.follow(retired);
  }

  /** Looks for a missing document under other ids. Refreshing the right one moves the document's state there. */
  async follow(known: Known): Promise<void> {
    const { source, state } = this.#store;
    const size = source.findMoved && (await state.lastBytes(known.id))?.length;
    const ids = (await source.findMoved?.(known.head.origin, size ?? -1))?.filter((id) => id !== this.id) ?? [];
    for (const id of ids.slice(0, MAX_MOVES_TRIED)) {
      await new StoredFile(this.#store, id).refresh(false).catch(() => {});
      if (!(await state.document(known.id)).head) return;
    }
  }

  async #move({ id, head }: Known, to: string): Promise<boolean> {
    this.generation++;
    return this.#store.state.identities.move(id, to, head);
  }

  /** Moves the state of a renamed or restored document to this id. True if one was found: read the state again. */
  async #adopt(blank: Head | undefined, stored: Stored, doc: DocumentFile): Promise<boolean> {
    const earlier = await predecessorOf(this.#store, this.id, stored, doc);
    if (!earlier) return false;
    if (blank) await this.#move({ id: this.id, head: blank }, retiredKey(this.id));
    // An interrupted save under the old id blocks the move, so settle it for the next try.
    else if (!(await this.#move(earlier, this.id)) && !isRetired(earlier.id))
      await new StoredFile(this.#store, earlier.id).#settleAny();
    return true;
  }

  async #settleAny(): Promise<void> {
    await this.lock(async () => {
      const { intent } = await this.#store.state.document(this.id);
      if (intent) await this.#settle(intent);
    });
  }

  /** Records what the source holds now. Undefined if the state changed, here or elsewhere, and must be read again. */
  async #observe(known: Head | undefined, stored: Stored | null): Promise<Loaded | undefined> {
    const { identities } = this.#store.state;
    const format = formatIn(this.#store.source, this.id, stored);
    const bytes = stored?.bytes ?? format.empty;
    const [digest, origin] = [digestOf(bytes), stored?.origin];
    const same = known?.digest === digest ? known : undefined;
    const saved = known && wasSaved(known) ? known : undefined;
    // Another process may have changed the file and changed it back, which can leave equal bytes with other block ids.
    const held = this.loaded;
    const isHeld = held && FORMATS[held.doc.dialect] === format && digestOf(held.doc.bytes) === digest;
    const current = isHeld && equal(held.doc.pins, known?.pins) ? held : undefined;
    const earlier = known?.pins && !same && stored ? await this.#lastKnown(known) : undefined;
    const { doc, basis } = current
      ? { doc: current.doc, basis: current.head.basis }
      : await this.#parse(format.parse(bytes), stored ? recordOf(saved, digest) : undefined, same?.pins, earlier);
    // A git checkout may put a missing file back, so mark it `gone` but record no change.
    if (saved && !stored) {
      if (!saved.gone) await identities.note(this.id, saved, { origin: saved.origin, gone: true });
      return { doc, stored, head: { ...saved, gone: true } };
    }
    if (stored && !saved && (await this.#adopt(known, stored, doc))) return undefined;
    if (same) {
      if (same.gone || same.origin !== origin) await identities.note(this.id, same, { origin });
      const head = { ...same, origin, gone: undefined, dialect: doc.dialect, basis, pins: doc.pins };
      const provisional = !stored || same.basis === undefined || same.basis === "guess";
      const rechosen = provisional && (same.basis !== basis || same.dialect !== doc.dialect);
      // The pins differ after a rename to .mdx, or for a copy, which is saved without any.
      if (!current && (rechosen || !equal(same.pins, doc.pins))) {
        head.snapshotAt = head.counter;
        if (!(await this.#store.state.observe(this.id, same, head, bytes))) return undefined;
      }
      return { doc, stored, head };
    }

    const old = earlier ?? (known && (await this.#lastKnown(known)));
    if (saved && old && stored) {
      const replaced =
        isReplaced(saved, old, stored, doc) || (saved.gone && (await isCopy(this.#store, this.id, stored)));
      if (replaced) return void (await this.vacate(saved));
    }
    const found = old?.dialect === doc.dialect ? compare(old, doc, (id) => doc.sameBytes(old, id)) : undefined;
    // A file that was only reformatted keeps its revision, as does a missing one that would now get another format.
    const unchanged = !stored || (found && isEmpty(found)) ? known : undefined;
    const { counter, tag } = unchanged ?? { counter: (known?.counter ?? 0) + 1, tag: digest.slice(0, 6) };
    const head = { counter, tag, digest, dialect: doc.dialect, basis, snapshotAt: counter, origin, pins: doc.pins };
    const changes = found ? outsideDetail(found) : null;
    const entry: Entry | undefined = unchanged
      ? undefined
      : { kind: "outside", time: Date.now(), dialect: doc.dialect, changes };
    return (await this.#store.state.observe(this.id, known, head, bytes, entry)) ? { doc, stored, head } : undefined;
  }

  async #lastKnown(head: Head): Promise<DocumentFile | undefined> {
    const doc = this.loaded?.doc;
    return doc && digestOf(doc.bytes) === head.digest && equal(doc.pins, head.pins)
      ? doc
      : lastKnown(this.#store, { id: this.id, head });
  }

  async #parse(
    file: ReturnType<Format["parse"]>,
    recorded: Recorded | undefined,
    pins?: Pins,
    earlier?: DocumentFile,
  ): Promise<{ doc: DocumentFile; basis: DialectBasis }> {
    const { dialect, basis } = await dialectOf(this.#store, file, recorded);
    const mdx = /\.mdx$/i.test(this.id) || undefined;
    return { doc: file.open(this.#store.catalogs[dialect], { ...pins, mdx }, earlier), basis };
  }
}

/** What a head says of the dialect of the bytes with this `digest`. */
export function recordOf(head: Head | undefined, digest: string): Recorded | undefined {
  // Earlier releases recorded a guess like any other dialect. Only a history makes it worth keeping.
  if (!head || (head.basis === undefined && head.counter === 1)) return undefined;
  return { dialect: head.dialect, basis: head.basis, sameBytes: head.digest === digest };
}

async function dialectOf(
  store: Store,
  file: ReturnType<Format["parse"]>,
  recorded: Recorded | undefined,
): Promise<DialectChoice> {
  const { source, state, dialect: chosen, usualDialect } = store;
  const signs = signsOf(file);
  const settled = chooseDialect(signs, chosen, recorded);
  if (settled) return settled;
  const fits = signs === undefined ? JSON_DIALECTS : typeof signs === "string" || file.signs() ? [] : signs.fits;
  if (usualDialect && fits.some((one) => one === usualDialect)) return { dialect: usualDialect, basis: "context" };
  // A source that cannot be listed just now must not keep this document from opening.
  const others = await source.sampleSigns?.(state).catch(() => []);
  return guessDialect(typeof signs === "object" ? signs : undefined, others);
}

function basisAfter({ doc, head }: Loaded, { dialect, changes }: Entry): DialectBasis | undefined {
  if (dialect !== doc.dialect) return "context";
  const used = head.basis === "guess" && changes && restsOnDialect(changes, doc.catalog, doc.size);
  return used ? "assumed" : head.basis;
}

/** Puts the saved version into the result kept for retries, since some sources name it only after saving. */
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
