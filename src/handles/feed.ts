import { CoscribeError } from "../document/errors.js";
import { equal } from "../document/json.js";
import type { Block } from "../document/model.js";
import { type ChangeSummary, summarize } from "../interpreter/summary.js";
import type { Clock } from "../state/feed.js";
import type { Decision } from "../state/proposals.js";
import type { LoggedEntry, Owner } from "../state/state.js";
import type { Caller } from "./access.js";
import { Bell } from "./bell.js";
import { Eye } from "./eye.js";
import { byOthers, same } from "./others.js";
import { type Sighting, Sightings } from "./sightings.js";
import type { Store } from "./stored-file.js";
import type { Snapshot, Writer } from "./target.js";

export interface FeedArgs {
  since?: string;
  waitSeconds?: number;
}

export interface FeedResult {
  changes: (ChangeSummary & { author?: Writer })[];
  moreChanges?: number;
  proposals?: ({ proposalId: string } & Decision)[];
  cursor: string;
  revision: string;
}

/** Reads one document for one caller, who is authorized each time. */
export type Look = <T>(look: (snapshot: Snapshot) => T) => Promise<T>;

type Position = Pick<Clock, "entry" | "decision"> & {
  sighting: Sighting;
  /** What the entries passed during this wait wrote. A live batch is recorded before the room has it. */
  written?: Writes;
};
type Writes = Map<string, { block?: Block; author?: Writer }>;

const LISTED = 50;
const TEXT_LENGTH = 160;
/** A wait also looks this often, for what no event tells of: a room server starting, a source that cannot be watched. */
const LOOK_MS = 5000;

/** What others have changed since a cursor, which names a revision and how far the history had come. */
export class Feed {
  readonly #store: Store;
  readonly #sightings: Sightings;

  constructor(store: Store) {
    this.#store = store;
    this.#sightings = new Sightings(store.state.feed);
  }

  async changes(
    caller: Caller,
    documentId: string,
    look: Look,
    { since, waitSeconds = 0 }: FeedArgs,
  ): Promise<FeedResult> {
    const { state, source } = this.#store;
    const deadline = Date.now() + waitSeconds * 1000;
    const bell = new Bell(caller.signal);
    const eye = new Eye(bell);
    try {
      if (since !== undefined && waitSeconds > 0) {
        bell.stops.push(await state.feed.watch(documentId, bell.ring), source.watch?.(documentId, bell.ring));
      }
      let from = since === undefined ? undefined : await this.#position(documentId, since);
      for (;;) {
        bell.reset();
        const { result, to } = await this.#step(caller, documentId, look, from, eye);
        if (!from || result.changes.length > 0 || result.proposals || Date.now() >= deadline) return result;
        from = to;
        await bell.wait(Math.min(deadline - Date.now(), source.pollMs ?? LOOK_MS));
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
    const [bell, start] = [new Bell(signal), await feed.clock(documentId)];
    try {
      bell.stops.push(await feed.watch(documentId, bell.ring));
      while (!signal.aborted && equal(start, await feed.clock(documentId))) {
        await bell.wait(LOOK_MS);
        bell.reset();
      }
    } finally {
      bell.stop();
    }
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
    eye: Eye,
  ): Promise<{ result: FeedResult; to: Position }> {
    const { state, catalogs } = this.#store;
    const see = (): Promise<Pick<Snapshot, "writerOf"> & { sighting: Sighting }> =>
      look((now) => ({
        sighting: eye.see(now, from?.sighting ?? this.#sightings.held(documentId, now.revision)),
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
    const isOwn = ({ batch }: LoggedEntry): boolean =>
      batch !== undefined &&
      isClient(batch.owner, caller) &&
      (!caller.session || !batch.owner.session || caller.session === batch.owner.session);
    const written = lastWrites(entries.filter((entry) => !isOwn(entry)));
    to.written = new Map([...(from.written ?? []), ...written]);
    const changes = byOthers(
      from.sighting,
      sighting,
      entries.filter(isOwn),
      (id) => written.has(id) || !!writerOf?.(id),
    );
    const authorOf = (id: string): Writer | undefined => {
      const [last, now] = [to.written?.get(id), sighting.get(id)];
      if (last?.author && same(last.block, now)) return last.author;
      return writerOf?.(id) ?? stampedBy(from.sighting.get(id), now);
    };
    const all = summarize(changes, catalogs[sighting.dialect], TEXT_LENGTH);
    result.changes = all
      .slice(0, LISTED)
      .map((change) => ({ ...change, author: authorOf(change.blockId ?? `\0${change.type}`) }));
    if (all.length > LISTED) result.moreChanges = all.length - LISTED;
    return { result, to };
  }
}

function isClient(owner: Owner, caller: Caller): boolean {
  return owner.principal === caller.principal && owner.client === caller.clientName;
}

/** What each block, and each page field under `\0key`, was last left as, and by which batch's author. */
function lastWrites(entries: LoggedEntry[]): Writes {
  const written: Writes = new Map();
  for (const { changes, batch } of entries) {
    const author = batch && (batch.author ?? { id: batch.owner.principal, name: batch.owner.client });
    for (const { key } of changes?.page ?? []) written.set(`\0${key}`, { author });
    for (const { id, after } of changes?.blocks ?? []) {
      // A room's write-back repeats the batches that were written in it.
      if (batch || !written.has(id) || !same(written.get(id)?.block, after?.block))
        written.set(id, { block: after?.block, author });
    }
  }
  return written;
}

/** Blok's editors stamp the blocks that they change. An undo brings back an earlier stamp, which is not its author's. */
function stampedBy(before: Block | undefined, now: Block | undefined): Writer | undefined {
  const { lastEditedAt, lastEditedWith, lastEditedBy } = now?.meta ?? {};
  const id = lastEditedWith ?? lastEditedBy;
  const earlier = before?.meta.lastEditedAt;
  const restored = typeof lastEditedAt === "number" && typeof earlier === "number" && lastEditedAt < earlier;
  return typeof id === "string" && lastEditedAt !== earlier && !restored ? { id } : undefined;
}
