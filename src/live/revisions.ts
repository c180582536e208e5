import type { Since } from "../history/planning.js";
import { pageKey, RoomDigest } from "../room/digest.js";
import type { RoomDocument } from "../room/layout.js";
import type { LiveState, RevisionRecord } from "../state/live.js";
import { shortHash } from "../state/location.js";

/** How many revisions may build on one another before the hashes are written out whole again. */
const MAX_CHAIN = 500;

/**
 * The revisions of a room. One is a digest of the content, so every process names the same content alike. The block
 * hashes of each that a caller was told are kept in the state, for `baseRevision` in any process.
 */
export class LiveRevisions {
  readonly #state: LiveState;
  readonly #documentId: string;
  readonly #epoch: string;
  readonly #digest: RoomDigest;
  #last: string | null = null;
  #chain = MAX_CHAIN;
  readonly #unsaved: [string, RevisionRecord][] = [];

  constructor(state: LiveState, documentId: string, room: RoomDocument) {
    this.#state = state;
    this.#documentId = documentId;
    this.#epoch = `r${shortHash(documentId).slice(0, 4)}`;
    this.#digest = new RoomDigest(room);
  }

  /** The revision now. Call `save` before it is handed out. */
  current(): string {
    const revision = `${this.#epoch}.${this.#digest.digest()}`;
    if (revision === this.#last) return revision;
    const changed = this.#digest.takeChanged();
    const whole = this.#chain >= MAX_CHAIN;
    this.#chain = whole ? 0 : this.#chain + 1;
    this.#unsaved.push([
      revision,
      whole ? { parent: null, hashes: [...this.#digest.hashes] } : { parent: this.#last, hashes: [...changed] },
    ]);
    this.#last = revision;
    return revision;
  }

  async save(): Promise<void> {
    for (const [revision, record] of this.#unsaved.splice(0)) {
      // A CLI call starts a chain of its own, mostly at a revision that is known already.
      if (record.parent === null && (await this.#state.hasRevision(this.#documentId, revision))) continue;
      await this.#state.putRevision(this.#documentId, revision, record);
    }
  }

  /** Undefined for a revision that is not known. The answers hold for the room as it is when they are asked for. */
  async since(revision: string): Promise<Since | undefined> {
    const then = revision === this.current() ? this.#watch() : await this.#load(revision);
    if (!then) return undefined;
    const differs = (key: string): boolean => {
      this.#digest.digest();
      return then(key) !== this.#digest.hashes.get(key);
    };
    return { block: differs, page: (key): boolean => differs(pageKey(key)) };
  }

  /** The hashes as they are now, without copying them all. */
  #watch(): (key: string) => number | undefined {
    const earlier = this.#digest.watch();
    return (key): number | undefined => (earlier.has(key) ? earlier.get(key) : this.#digest.hashes.get(key));
  }

  async #load(revision: string): Promise<((key: string) => number | undefined) | undefined> {
    const hashes = new Map<string, number | null>();
    const seen = new Set<string>();
    for (let at: string | null = revision; at !== null; ) {
      const record: RevisionRecord | undefined = seen.has(at)
        ? undefined
        : await this.#state.revision(this.#documentId, at);
      if (!record) return undefined;
      seen.add(at);
      for (const [key, hash] of record.hashes) if (!hashes.has(key)) hashes.set(key, hash);
      at = record.parent;
    }
    return (key): number | undefined => hashes.get(key) ?? undefined;
  }
}
