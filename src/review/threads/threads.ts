import type { Warning } from "../../document/errors.js";
import type { Thread } from "../../document/threads/thread.js";
import type { Snapshot } from "../../request/open-document.js";
import { Queue } from "../../store/queue.js";
import type { Store } from "../../store/stored-file.js";
import type { Places, Seen } from "./places.js";
import { type LoadedThreads, ThreadStore } from "./store.js";

/** Reads one document for a caller who is authorized. */
export type Look = <T>(look: (snapshot: Snapshot) => T) => Promise<T>;

/** A document's threads, with their anchors in one of its revisions. */
export interface PlacedThreads {
  threads: Thread[];
  places: Places;
  warnings: Warning[];
}

/** A source's threads, each placed in its document when that is next read or written. */
export class Threads {
  readonly stored: ThreadStore;
  readonly #store: Store;
  readonly #isRemote: boolean;
  readonly #queues = new Map<string, Queue>();

  /** With `isRemote`, a sync service has the documents, so a stored one may be out of date. */
  constructor(store: Store, isRemote = false) {
    [this.#store, this.#isRemote, this.stored] = [store, isRemote, new ThreadStore(store)];
  }

  /**
   * Runs `use` on the document and its threads. Read the document once before, since that is what brings a renamed
   * file's threads to its id. Undefined if it has none.
   */
  async read<T>(
    documentId: string,
    look: Look,
    use: (threads: PlacedThreads, snapshot: Snapshot) => T,
  ): Promise<T | undefined> {
    const loaded = await this.stored.load(documentId);
    if (loaded.threads.length + loaded.warnings.length === 0) return undefined;
    const { places, seen, result } = await look((snapshot) => {
      const now = placed(loaded, snapshot);
      return { places: now.places, seen: snapshot, result: use(now, snapshot) };
    });
    await this.keep(loaded, places, seen);
    return result;
  }

  /** Records where the threads are. It never fails, since the next call can work that out again. */
  async keep(
    loaded: LoadedThreads,
    places: Places,
    { doc, offline }: Pick<Snapshot, "doc" | "offline">,
  ): Promise<void> {
    if (places === loaded.places || offline) return;
    const { documentId } = loaded;
    const save = async (): Promise<unknown> => {
      // A file that lags behind its room would take the threads back to older text.
      const lags = !doc.chars && (this.#isRemote || (await this.#store.state.rooms.status(documentId))?.lags);
      return lags || this.stored.save(loaded, places);
    };
    await this.inTurn(documentId, save).catch(() => {});
  }

  /** Keeps this process's writers of one document's threads from making each other start again. */
  async inTurn<T>(documentId: string, work: () => Promise<T>): Promise<T> {
    const queue = this.#queues.get(documentId) ?? new Queue();
    this.#queues.set(documentId, queue);
    try {
      return await queue.run(work);
    } finally {
      if (queue.size === 0) this.#queues.delete(documentId);
    }
  }
}

export function placed({ threads, places: earlier, warnings }: LoadedThreads, seen: Seen): PlacedThreads {
  const places = earlier.on(seen, threads);
  return { threads: threads.map((thread) => places.placed(thread)), places, warnings };
}
