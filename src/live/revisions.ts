import type { Since } from "../history/planning.js";
import { pageKey, RoomDigest } from "../room/digest.js";
import type { RoomDocument } from "../room/layout.js";
import { hashesAt, type LiveState, type RevisionRecord } from "../state/live.js";
import { shortHash } from "../state/location.js";

/** How many revisions are stored as differences before all the hashes are stored again. */
const MAX_CHAIN = 500;

/**
 * A room's revisions. A revision is a digest of the content, so all processes agree on it. The block hashes of each
 * revision given to a caller are kept in the state, so that any process can check `baseRevision`.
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
      // Each CLI call starts a new chain, usually at a revision that is stored already, so skip the large write.
      if (record.parent === null && (await this.#state.hasRevision(this.#documentId, revision))) continue;
      await this.#state.putRevision(this.#documentId, revision, record);
    }
  }

  /**
   * What has changed since `revision`, or undefined if it is unknown. Each query compares with the room at that time.
   */
  async since(revision: string): Promise<Since | undefined> {
    const then = revision === this.current() ? this.#watch() : await this.#load(revision);
    if (!then) return undefined;
    const differs = (key: string): boolean => {
      this.#digest.digest();
      return then(key) !== this.#digest.hashes.get(key);
    };
    return { block: differs, page: (key): boolean => differs(pageKey(key)) };
  }

  /** A lookup of the current hashes that stays fixed as the room changes, without copying them all. */
  #watch(): (key: string) => number | undefined {
    const earlier = this.#digest.watch();
    return (key): number | undefined => (earlier.has(key) ? earlier.get(key) : this.#digest.hashes.get(key));
  }

  async #load(revision: string): Promise<((key: string) => number | undefined) | undefined> {
    const hashes = await hashesAt(this.#state, this.#documentId, revision);
    return hashes && ((key): number | undefined => hashes.get(key));
  }
}
