import { setImmediate } from "node:timers/promises";
import { CoscribeError } from "../document/errors.js";
import type { DocumentFile } from "../document/format.js";
import { shorten } from "../document/rich/text.js";
import { chooseDialect, guessDialect } from "../formats/choose-dialect.js";
import { formatOf, markdownExtension } from "../formats/choose-format.js";
import type { Known as KnownDocument } from "../state/identity.js";
import type { IndexChange, IndexEntry } from "../state/search.js";
import { isReplaced, lastKnown, renamedFrom, wasSaved } from "../store/identity.js";
import { survey } from "../store/listing.js";
import { Queue } from "../store/queue.js";
import { type DocumentStat, digestOf, type Stored } from "../store/source.js";
import { recordOf, type Store, StoredFile } from "../store/stored-file.js";
import { messageOf } from "../toolkit/errors.js";
import { indexTerms, searchableOf } from "./passages.js";

export interface Skipped {
  id: string;
  reason: string;
}

/** What a source held when the index was brought up to date. */
export interface Refreshed {
  /** The documents that cannot be searched. */
  skipped: Skipped[];
  listed: readonly DocumentStat[];
}

const MAX_REASON = 200;
/** How many documents are loaded at once from a source without `stamps`, such as an endpoint. */
const LOADS = 8;
// Commit after this many bytes of documents, since an index transaction blocks edits while it runs.
const COMMIT_BYTES = 2 * 1024 * 1024;

/** A copy of the index's entries, which spares reading them for each search. */
interface Known {
  /** The index's version, unless another process has changed it since. */
  version: number;
  entries: Map<string, IndexEntry>;
  /** The last survey that was indexed. Its `unstamped` documents must be loaded again to tell if they changed. */
  indexed?: Refreshed & { unstamped: DocumentStat[] };
}

/** Brings the search index up to date with its source. Saves never touch it. */
export class Indexer {
  readonly #store: Store;
  readonly #queue = new Queue();
  readonly #withIdsKept = new WeakSet<IndexEntry>();
  #known: Known | undefined;

  constructor(store: Store) {
    this.#store = store;
  }

  /** What is indexed before a cancellation is kept. */
  refresh(signal: AbortSignal): Promise<Refreshed> {
    return this.#queue.run(async () => {
      const { source, state } = this.#store;
      const listed = await (source.watchedStamps?.() ?? survey(this.#store, () => checkCancelled(signal)));
      if (!listed) throw cannotList();
      const version = await state.search.version();
      if (this.#known?.version !== version) this.#known = { version, entries: await state.search.entries() };
      const known = this.#known;
      const { entries, indexed } = known;
      const isStale = ({ id, stamp, problem }: DocumentStat): boolean =>
        !problem && (!stamp || stamp !== entries.get(id)?.stamp);

      const same = indexed?.listed === listed ? indexed : undefined;
      if (!same) await this.#apply(known, this.#gone(listed, entries));
      const stale = same?.unstamped ?? listed.filter(isStale);
      await this.#update(known, stale, signal);
      if (same && known.indexed) return same;
      const skipped: Skipped[] = [];
      for (const { id, problem } of listed) {
        const reason = problem ?? entries.get(id)?.problem;
        if (reason) skipped.push({ id, reason });
      }
      known.indexed = { listed, skipped, unstamped: stale.filter(isStale) };
      return known.indexed;
    });
  }

  #gone(listed: readonly DocumentStat[], entries: Known["entries"]): IndexChange[] {
    const present = new Set<string>();
    for (const { id, problem } of listed) if (!problem) present.add(id);
    // Where Markdown is off, its entries stay for the processes that have it on.
    return [...entries.keys()]
      .filter((id) => !present.has(id) && (this.#store.source.markdown || !markdownExtension(id)))
      .map((id) => ({ id, remove: true }));
  }

  async #update(known: Known, stale: DocumentStat[], signal: AbortSignal): Promise<void> {
    const step = this.#store.source.stamps ? 1 : LOADS;
    let [changes, bytes]: [IndexChange[], number] = [[], 0];
    for (let start = 0; start < stale.length; start += step) {
      const reads = stale.slice(start, start + step).map((one) => this.#read(one, known.entries.get(one.id)));
      for (const { change, size } of await Promise.all(reads)) {
        bytes += size;
        if (change) changes.push(change);
      }
      if (bytes < COMMIT_BYTES && start + step < stale.length && !signal.aborted) continue;
      await this.#apply(known, changes);
      [changes, bytes] = [[], 0];
      // Yield, so that other calls can run.
      await setImmediate();
      checkCancelled(signal);
    }
  }

  /** `keepIds`, once for each indexed version of a document. */
  async keepIdsOnce(id: string): Promise<void> {
    const entry = this.#known?.entries.get(id);
    if (!entry || this.#withIdsKept.has(entry)) return;
    this.#withIdsKept.add(entry);
    await keepIds(this.#store, id);
  }

  /** Changes the index and its copy alike. */
  async #apply(known: Known, changes: IndexChange[]): Promise<void> {
    if (changes.length === 0) return;
    known.indexed = undefined;
    await this.#store.state.search.apply(changes);
    known.version++;
    const { entries } = known;
    for (const change of changes) {
      if ("remove" in change) entries.delete(change.id);
      else entries.set(change.id, "put" in change ? change.put : { ...entries.get(change.id), ...change.restamp });
    }
  }

  async #read({ id, stamp, title }: DocumentStat, known?: IndexEntry): Promise<{ change?: IndexChange; size: number }> {
    // A load failure may be temporary, so it is recorded with no stamp and the next search tries again.
    let entry: IndexEntry = { stamp: "", digest: "" };
    let size = 0;
    try {
      const stored = await this.#store.source.load(id);
      if (!stored) return { change: known && { id, remove: true }, size };
      size = stored.bytes.length;
      entry = { stamp, digest: digestOf(stored.bytes) + (title ?? "") };
      if (entry.digest === known?.digest)
        return { change: stamp === known.stamp ? undefined : { id, restamp: entry }, size };
      const file = await openStored(this.#store, id, stored);
      if (!file.pins) this.#withIdsKept.add(entry);
      const text = searchableOf(file, file.catalog, title);
      return { change: { id, put: entry, content: { text, terms: indexTerms(text) } }, size };
    } catch (error) {
      const problem = reasonOf(error);
      const same = problem === known?.problem && entry.digest === known.digest;
      return { change: same ? undefined : { id, put: { ...entry, problem } }, size };
    }
  }
}

/** Parses a stored document for its words, with the block ids that a read would give. It records nothing in the state. */
export async function openStored(store: Store, id: string, stored: Stored): Promise<DocumentFile> {
  const digest = digestOf(stored.bytes);
  const { head: last, intent } = await store.state.document(id);
  // The bytes of a save show in the source a moment before its head is recorded.
  const head = last && intent && !intent.move && intent.head.digest === digest ? { ...last, ...intent.head } : last;
  const openAs = async (known?: KnownDocument): Promise<{ doc: DocumentFile; earlier?: DocumentFile }> => {
    const file = formatOf(id, stored).parse(stored.bytes);
    const signs = file.signs();
    // The other documents are not asked: the dialects that a hint leaves open read the same words.
    const { dialect } =
      chooseDialect(signs, store.dialect, recordOf(known?.head, digest)) ??
      guessDialect(typeof signs === "object" ? signs : undefined);
    // Blocks that state no id get it from the pins, or after an outside edit from the last version.
    const pins = known?.head.digest === digest ? known.head.pins : undefined;
    const earlier = known?.head.pins && !pins ? await lastKnown(store, known) : undefined;
    return {
      doc: file.open(store.catalogs[dialect], { ...pins, mdx: /\.mdx$/i.test(id) || undefined }, earlier),
      earlier,
    };
  };
  if (head && wasSaved(head)) {
    const { doc, earlier } = await openAs({ id, head });
    if (!earlier || !isReplaced(head, earlier, stored, doc)) return doc;
  }
  const { doc } = await openAs();
  const renamed = doc.pins && (await renamedFrom(store, id, stored, doc));
  return renamed ? (await openAs(renamed)).doc : doc;
}

/**
 * Records the ids of blocks that store none, as a read does. Otherwise a hit's id could name another block once the file
 * has changed. A search must still work while the state cannot be written, so this never fails.
 */
export async function keepIds(store: Store, id: string): Promise<void> {
  try {
    const stored = await store.source.load(id);
    if (!stored || (await store.state.document(id)).head?.digest === digestOf(stored.bytes)) return;
    if ((await openStored(store, id, stored)).pins) await new StoredFile(store, id).refresh(false);
  } catch {}
}

export function reasonOf(error: unknown): string {
  return shorten(messageOf(error), MAX_REASON).toWellFormed();
}

export function checkCancelled(signal: AbortSignal): void {
  if (signal.aborted) throw new CoscribeError("CANCELLED", "The search was cancelled.");
}

export function cannotList(): CoscribeError {
  const message = "This source cannot list its documents, so they cannot be searched.";
  return new CoscribeError("COMMAND_UNAVAILABLE", message, {
    hint: "Use doc.find in a document whose id you know. A host enables search with --source-list, or a source's list().",
    details: { supported: false },
  });
}
