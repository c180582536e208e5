import { CoscribeError } from "../document/errors.js";
import { equal } from "../document/json.js";
import type { Caller } from "../request/access.js";
import type { Snapshot } from "../request/open-document.js";
import type { Clock } from "../state/feed.js";
import type { Decision } from "../state/proposals.js";
import type { Store } from "../store/stored-file.js";
import { FeedDiff, type FeedPage, isClient, type Writes } from "./feed-diff.js";
import { FeedSnapshot, FeedSnapshots } from "./feed-snapshots.js";
import { SnapshotTracker } from "./snapshot-tracker.js";
import { WakeSignal } from "./wake-signal.js";

export interface FeedArgs {
  since?: string;
  waitSeconds?: number;
}

/** Its `next`, passed as `since`, gives the rest of the same diff. */
export interface FeedResult extends FeedPage {
  proposals?: ({ proposalId: string } & Decision)[];
  cursor: string;
  revision: string;
}

/** Reads one document for one caller, who is authorized each time. */
export type Look = <T>(look: (snapshot: Snapshot) => T) => Promise<T>;

type Position = Pick<Clock, "entry" | "decision"> & {
  sighting: FeedSnapshot;
  /** What the entries passed during this wait wrote. A live batch is recorded before the room has it. */
  written?: Writes;
};

/** A `next`: the cursors at both ends of a diff, and the place in it. */
const NEXT = /^([^+]+)\+([^+]+)\+([^+]+)$/;
/** A wait also looks this often, for what no event tells of: a room server starting, a source that cannot be watched. */
const LOOK_MS = 5000;

/** What others have changed since a cursor, which names a revision and how far the history had come. */
export class Feed {
  readonly #store: Store;
  readonly #sightings: FeedSnapshots;
  /** The diff that was last left unfinished, so that a page of it does not cost a comparison of the whole document. */
  #unfinished: { key: string; diff: FeedDiff; revision: string } | undefined;

  constructor(store: Store) {
    this.#store = store;
    this.#sightings = new FeedSnapshots(store.state.feed);
  }

  async changes(
    caller: Caller,
    documentId: string,
    look: Look,
    { since, waitSeconds = 0 }: FeedArgs,
  ): Promise<FeedResult> {
    const [, start, end, place] = NEXT.exec(since ?? "") ?? [];
    if (start && end) return this.#page(caller, documentId, look, [start, end], place);
    const { state, source } = this.#store;
    const deadline = performance.now() + waitSeconds * 1000;
    const bell = new WakeSignal(caller.signal);
    const eye = new SnapshotTracker(bell);
    try {
      if (since !== undefined && waitSeconds > 0) {
        bell.stops.push(await state.feed.watch(documentId, bell.notify), source.watch?.(documentId, bell.notify));
      }
      let from = since === undefined ? undefined : await this.#position(documentId, since);
      for (;;) {
        bell.reset();
        const { result, to } = await this.#step(caller, documentId, look, from, eye);
        if (since && result.next) {
          const page = await this.#page(caller, documentId, look, [since, result.cursor]);
          return { ...page, ...(result.proposals && { proposals: result.proposals }) };
        }
        if (!from || result.changes.length > 0 || result.proposals || performance.now() >= deadline) return result;
        from = to;
        await bell.wait(Math.min(deadline - performance.now(), source.pollMs ?? LOOK_MS));
        // A server's deadline may be shorter than the wait, and "nothing yet" is then the true answer.
        if (caller.signal.aborted) return result;
      }
    } finally {
      bell.stop();
    }
  }

  /** Resolves when any process has recorded a batch or a proposal of the document, or when `signal` aborts. */
  async whenChanged(documentId: string, signal: AbortSignal): Promise<void> {
    const { feed } = this.#store.state;
    const [bell, start] = [new WakeSignal(signal), await feed.clock(documentId)];
    try {
      bell.stops.push(await feed.watch(documentId, bell.notify));
      while (!signal.aborted && equal(start, await feed.clock(documentId))) {
        await bell.wait(LOOK_MS);
        bell.reset();
      }
    } finally {
      bell.stop();
    }
  }

  /** A page of a long diff. It goes by the two cursors alone, so that every call and process finds the same rows. */
  async #page(
    caller: Caller,
    documentId: string,
    look: Look,
    [start, end]: [string, string],
    place?: string,
  ): Promise<FeedResult> {
    const { state, catalogs } = this.#store;
    const key = JSON.stringify([documentId, caller.principal, caller.clientName, caller.session, start, end]);
    let held = this.#unfinished;
    if (held?.key !== key) {
      const [from, to] = [await this.#position(documentId, start), await this.#position(documentId, end)];
      const entries = await state.feed.entriesAfter(documentId, from.entry, to.entry);
      // A sighting that knows its edits lists them in the order of typing, which no other process could repeat.
      const sightings: [FeedSnapshot, FeedSnapshot] = [
        from.sighting,
        FeedSnapshot.of(to.sighting, to.sighting.revision),
      ];
      const diff = await look(({ writerOf }) => new FeedDiff(sightings, entries, caller, writerOf));
      held = { key, diff, revision: to.sighting.revision };
    }
    const { diff, revision } = held;
    // A room knows only who changed a block last, and that may have been after this diff.
    const { next, ...page } = await look(({ doc, writerOf }) =>
      diff.page(catalogs, (id) => (diff.leftAs(id, doc.get(id)) ? writerOf?.(id) : undefined), place),
    );
    this.#unfinished = next ? held : undefined;
    return { ...page, ...(next && { next: [start, end, next].join("+") }), cursor: end, revision };
  }

  async #position(documentId: string, cursor: string): Promise<Position> {
    const [, revision, entry, decision] = /^(.+)~([\da-z]+)~([\da-z]+)$/.exec(cursor) ?? [];
    const hint = "Read the document, and call without since for a new cursor.";
    if (!revision || !entry || !decision)
      throw new CoscribeError("INVALID_ARGS", "since is not a cursor that this tool gave.", { path: "/since", hint });
    const sighting = await this.#sightings.find(documentId, revision);
    if (sighting) return { sighting, entry: Number.parseInt(entry, 36), decision: Number.parseInt(decision, 36) };
    throw new CoscribeError("STALE", "The cursor is too old, or is another document's.", {
      path: "/since",
      hint,
      details: { reason: "cursor-too-old" },
    });
  }

  async #step(
    caller: Caller,
    documentId: string,
    look: Look,
    from: Position | undefined,
    eye: SnapshotTracker,
  ): Promise<{ result: FeedResult; to: Position }> {
    const { state, catalogs } = this.#store;
    const see = (): Promise<Pick<Snapshot, "writerOf"> & { sighting: FeedSnapshot }> =>
      look((now) => ({
        sighting: eye.take(now, from?.sighting ?? this.#sightings.held(documentId, now.revision)),
        writerOf: now.writerOf,
      }));
    // The document and its history must be of one moment, or the caller's own batch could pass for someone else's.
    let clock = await state.feed.clock(documentId);
    let seen = await see();
    for (let tries = 0; tries < 5; tries++) {
      const later = await state.feed.clock(documentId);
      if (later.entry === clock.entry) break;
      [clock, seen] = [later, await see()];
    }
    const { sighting, writerOf } = seen;
    await this.#sightings.keep(documentId, sighting, from?.sighting);
    const decision = Math.max(clock.decision, from?.decision ?? 0);
    const to: Position = { sighting, entry: clock.entry, decision, written: from?.written };
    const cursor = [sighting.revision, to.entry.toString(36), to.decision.toString(36)].join("~");
    const result: FeedResult = { changes: [], cursor, revision: sighting.revision };
    if (!from) return { result, to };

    const decided = to.decision > from.decision ? await state.proposals.decidedAfter(documentId, from.decision) : [];
    const fates = decided.filter(({ owner, order }) => order <= to.decision && isClient(owner, caller));
    if (fates.length > 0)
      result.proposals = fates.map(({ id, owner: _, order: _order, ...fate }) => ({ proposalId: id, ...fate }));
    if (sighting === from.sighting && to.entry === from.entry) return { result, to };

    const entries = to.entry > from.entry ? await state.feed.entriesAfter(documentId, from.entry, to.entry) : [];
    const diff = new FeedDiff([from.sighting, sighting], entries, caller, writerOf, from.written);
    return { result: { ...result, ...diff.page(catalogs, writerOf) }, to: { ...to, written: diff.written } };
  }
}
