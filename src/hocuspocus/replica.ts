import * as Y from "yjs";
import { CoscribeError } from "../document/errors.js";
import { canIntegrate } from "../room/admit.js";
import { footprintOf, shows } from "../room/footprint.js";
import { hasContent, seededFormat } from "../room/kind.js";
import { mergeCountIn, mergeCountOf } from "../room/outside-merges.js";
import { ROOM_FORMAT } from "../room/protocol/frames.js";
import type { Position, Tail } from "../state/postgres/journal.js";
import { Queue } from "../store/queue.js";
import type { Release } from "./release.js";
import type { WriteBackWorker } from "./write-back-worker.js";

/**
 * `early` is an update that builds on one which the room lacks. `overtaken` is an agent's, planned before an outside
 * change that the room has merged. Where that change was does not matter, since all nodes must give the same answer.
 */
export type Admission = "kept" | "early" | "overtaken" | "malformed" | "full";

/**
 * One node's copy of a room. A client's update is committed to the journal before it is applied, so whatever a client
 * has seen survives every node, and a node that missed an update finds it there.
 */
export class Replica implements Position {
  lineage = "";
  epoch = 0;
  /** The copy has the journal up to here, and perhaps more. */
  sequence = 0;
  /** The highest journal sequence that this node knows of. */
  committed = 0;
  /** Set once the room has a new lineage, or none, which makes this copy useless. */
  spent = false;
  /** Why the room was not being written back, as of the last edit. */
  paused: string | undefined;
  #retired: number[] = [];
  #founded = false;
  #admitting: unknown;
  /** Updates that no client sent and the journal lacks: the host's own edits, and Yjs's formatting clean-up. */
  readonly #unjournalled: Uint8Array[] = [];
  readonly #flushes = new Queue();

  constructor(
    readonly documentId: string,
    private readonly ydoc: Y.Doc,
    private readonly worker: WriteBackWorker,
    private readonly release: Release,
    private readonly onSpent: () => void,
  ) {}

  async load(): Promise<void> {
    const tail = await this.worker.journal.after(this.documentId, 0);
    if (!tail) throw gone();
    if (tail.format !== ROOM_FORMAT)
      throw new CoscribeError("VERSION_SKEW", `The room has format ${tail.format}; this release reads ${ROOM_FORMAT}.`);
    [this.lineage, this.epoch] = [tail.lineage, tail.epoch];
    this.#apply(tail);
    this.#retired = (await this.worker.journal.enter(this)).filter((client) => !this.ydoc.store.clients.has(client));
    await this.#found();
    // Redis may bring updates of an old lineage from a node that missed the reset. Catch them before they are relayed.
    this.ydoc.on("beforeObserverCalls", () => this.isOfOldHistory(this.ydoc.store.clients) && this.#spend());
    this.ydoc.on("update", (update: Uint8Array, origin: unknown) => {
      if (this.release.isOtherNode(origin) || (this.#admitting && origin === this.#admitting)) return;
      this.#unjournalled.push(update);
      // If the flush fails, the update stays in `#unjournalled` for the next one.
      this.flush().catch(() => {});
    });
  }

  /** The room's layout. The journal's own format is the same for every layout. */
  get format(): number {
    return seededFormat(this.ydoc);
  }

  /** Whether a replica with these Yjs clients comes from before the room was last seeded. */
  isOfOldHistory(clients: Map<number, unknown>): boolean {
    return this.#retired.some((client) => clients.has(client));
  }

  /** For an empty room: whether its document exists. Undefined if the room has content, or the source fails. */
  async isStored(): Promise<boolean | undefined> {
    if (hasContent(this.ydoc)) return undefined;
    const stored = await this.worker.store.source.load(this.documentId).catch(() => undefined);
    return stored === undefined ? undefined : stored !== null;
  }

  /** Afterwards the copy has all that any node had committed when this was called. */
  async catchUp(): Promise<void> {
    const from = this.sequence;
    const tail = await this.worker.journal.after(this.documentId, from);
    if (this.spent || tail?.lineage !== this.lineage || tail.sequence < from) throw this.#spend();
    this.#apply(tail);
  }

  /**
   * Commits an update and applies it. An update that adds nothing makes the copy catch up, so clients send one to
   * refresh.
   */
  async admit(update: Uint8Array, actor: string | undefined, origin: unknown): Promise<Admission> {
    let known: boolean;
    try {
      known = shows(this.ydoc, footprintOf(update));
    } catch {
      return "malformed";
    }
    await this.flush();
    if (known || !canIntegrate(this.ydoc, update)) {
      await this.catchUp();
      if (known) return "kept";
      if (!canIntegrate(this.ydoc, update)) return "early";
    }
    const seen = mergeCountIn(update);
    if (seen !== undefined && seen < mergeCountOf(this.ydoc)) {
      // A resent update may have been committed through another node before the merge.
      await this.catchUp();
      return shows(this.ydoc, footprintOf(update)) ? "kept" : "overtaken";
    }
    const outcome = await this.#append(update, actor, origin, seen === undefined ? undefined : this.sequence);
    if (outcome === "behind") return this.catchUp().then(() => this.admit(update, actor, origin));
    if (outcome === "kept") await this.#found();
    return outcome;
  }

  get flushed(): boolean {
    return this.#unjournalled.length === 0;
  }

  async flush(): Promise<void> {
    if (this.flushed) return;
    await this.#flushes.run(async () => {
      const updates = [...this.#unjournalled];
      if (updates.length === 0) return;
      const outcome = await this.#append(Y.mergeUpdates(updates), undefined, this.release.otherNode);
      if (outcome === "kept") this.#unjournalled.splice(0, updates.length);
    });
  }

  async #append(
    update: Uint8Array,
    actor: string | undefined,
    origin: unknown,
    checkedAt?: number,
  ): Promise<"kept" | "full" | "behind"> {
    const appended = this.spent
      ? "gone"
      : await this.worker.journal.append(this, update, actor, this.worker.writeBackMs, checkedAt);
    if (appended === "full" || appended === "behind") return appended;
    if (appended === "gone" || this.spent) throw this.#spend();
    const { sequence, paused } = appended;
    this.paused = paused ?? undefined;
    this.#admitting = origin;
    try {
      Y.applyUpdate(this.ydoc, update, origin);
    } finally {
      this.#admitting = undefined;
    }
    if (sequence === this.sequence + 1) this.sequence = sequence;
    this.committed = Math.max(this.committed, sequence);
    return "kept";
  }

  #apply({ updates, sequence }: Tail): void {
    if (sequence <= this.sequence) return;
    this.ydoc.transact((transaction) => {
      for (const update of updates) Y.applyUpdate(this.ydoc, update);
      // Mark it local to skip Yjs's formatting clean-up, which the node that took the update has done already.
      transaction.local = true;
    }, this.release.otherNode);
    this.sequence = sequence;
    this.committed = Math.max(this.committed, sequence);
  }

  /**
   * Records the lineage's founder: the client that wrote most, which seeded the room or wrote first in an empty one.
   */
  async #found(): Promise<void> {
    const { store } = this.ydoc;
    if (this.#founded || store.clients.size === 0) return;
    const most = (a: number, b: number): number => (Y.getState(store, a) >= Y.getState(store, b) ? a : b);
    await this.worker.journal.found(this, [...store.clients.keys()].reduce(most));
    this.#founded = true;
  }

  #spend(): Error {
    if (!this.spent) {
      this.spent = true;
      this.onSpent();
    }
    return gone();
  }
}

function gone(): Error {
  return new CoscribeError("ROOM_RESET", "The room was reset.");
}
