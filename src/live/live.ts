import { randomBytes } from "node:crypto";
import { inverted } from "../document/changes.js";
import { CoscribeError, type Warning } from "../document/errors.js";
import type { Evidence } from "../document/merge/texts.js";
import { entryToRevert, lostBatches, newEntry, type OwnEntry, replay } from "../history/history.js";
import { applies, planChecked, unapplied } from "../history/planning.js";
import type { PrepareContext } from "../plan/command.js";
import type { EarlierChanges } from "../plan/merge/undo.js";
import { type Plan, prepareBatch } from "../plan/plan.js";
import { report } from "../plan/report.js";
import type { VersionHistory } from "../plan/version-history.js";
import type { CutPage } from "../read/cut-pages.js";
import type { BatchRequest, Closed, Executed, OpenDocument, Snapshot, Writer } from "../request/open-document.js";
import { checkHandle } from "../request/open-document.js";
import { applyPlan } from "../room/apply.js";
import { briefFootprintOf } from "../room/footprint.js";
import type { PreparedEdit, RoomDocument } from "../room/layout.js";
import { withMergeCount, withOwnClock } from "../room/outside-merges.js";
import { OVERTAKEN } from "../room/protocol/frames.js";
import type { Head, LoggedEntry } from "../state/state.js";
import { wasSaved } from "../store/identity.js";
import { Queue } from "../store/queue.js";
import { documentChanged, type Store, StoredFile } from "../store/stored-file.js";
import { CursorGuard } from "./cursor-guard.js";
import { evidenceIn, momentIn } from "./evidence.js";
import { checkFrameSize } from "./frame-size.js";
import type { JoinRequest, RoomLink, Rooms } from "./link.js";
import { checkKindKnown, createRemotely, existsRemotely } from "./remote-room.js";
import { copyOf, type InFlight, LiveSession, PENDING, unconfirmed } from "./session.js";

/** How long a call waits for a dropped connection before it goes on with the last state seen. */
const RECONNECT_MS = 2000;
const SYNC_MS = 15_000;
const MAX_PLANS = 3;
const OFFLINE = "The connection to the room is down; this is the last state seen.";

/** One agent in one room. A batch is planned against the room as it is, applied in one transaction, and sent. */
export class OpenLiveDocument implements OpenDocument {
  readonly mode = "live";
  readonly #store: Store;
  readonly #rooms: Rooms;
  readonly #who: Omit<JoinRequest, "write">;
  readonly #queue = new Queue();
  #session: LiveSession | undefined;
  #wrote = false;

  constructor(store: Store, rooms: Rooms, who: Omit<JoinRequest, "write">) {
    this.#store = store;
    this.#rooms = rooms;
    this.#who = who;
  }

  get durability(): "acknowledged" | "best-effort" {
    return this.#session?.link.durability ?? "best-effort";
  }

  get connected(): boolean {
    return this.#session?.link.connected ?? false;
  }

  /** The room, while it is connected. Unlike `read`, this never waits, joins again or reports lost batches. */
  get replica(): RoomDocument | undefined {
    return this.connected && this.#session?.isOfSameKind && !this.#session.mayBeMixed ? this.#session.room : undefined;
  }

  get weight(): number {
    return 3000 * (this.#session?.room.size ?? 0);
  }

  get busy(): boolean {
    return this.#queue.size > 0 || [...(this.#session?.inFlight.values() ?? [])].some((flight) => !flight.told);
  }

  read<T>(look: (snapshot: Snapshot) => T, write = false): Promise<T> {
    return this.#queue.run(async () => {
      for (let tries = 0; tries < MAX_PLANS; tries++) {
        const session = await this.#enter(write);
        const exists = await this.#exists(session);
        if (session.mayBeMixed) {
          await session.whenDecided();
          continue;
        }
        const seen = look(this.#snapshot(session, exists));
        session.shifted.shownIn(seen);
        await session.revisions.save();
        return seen;
      }
      throw unconfirmed();
    });
  }

  /** A batch that an outside change overtook is planned again. That is safe because the room will never take it. */
  async execute(request: BatchRequest): Promise<Executed> {
    for (let plans = 0; plans < MAX_PLANS; plans++) {
      try {
        return await this.#executeOnce(request);
      } catch (error) {
        if (!(error instanceof CoscribeError && error.details?.reason === OVERTAKEN)) throw error;
      }
    }
    throw documentChanged();
  }

  async #executeOnce(request: BatchRequest): Promise<Executed> {
    const { batch, dryRun, retry, documentId } = request;
    const writes = batch.writes && !dryRun;
    // A keyed batch or an undo must run once across processes, so it takes the lock. Yjs merges other batches.
    const exclusive = writes && (retry !== undefined || batch.steps.some(({ command }) => command.alone));
    const { session, result, flight } = await this.#queue.run(async () => {
      if (request.create) await this.#vacate();
      const [earlier, entered] = [this.#session, await this.#enter(writes, retry !== undefined)];
      if (entered !== earlier) await checkHandle(this.#store.state, request);
      const guard = new CursorGuard(entered);
      const attempt = async (): Promise<Attempt> => {
        for (; ; await guard.pause(request.signal)) {
          const made = await this.#attempt(entered, request, guard);
          if (made !== "wait") return made;
        }
      };
      try {
        return { session: entered, ...(await (exclusive ? this.#store.state.lock(documentId, attempt) : attempt())) };
      } catch (error) {
        if (error instanceof CoscribeError) error.revision = entered.revisions.current();
        throw error;
      } finally {
        await entered.revisions.save();
      }
    });
    if (!flight) return result;
    const delivery = await session.delivery(flight, request.signal);
    const { paused } = session.link;
    return { ...result, delivery, ...(paused && { warnings: [notSaving(paused), ...(result.warnings ?? [])] }) };
  }

  async deliver(signal: AbortSignal): Promise<void> {
    const session = await this.#queue.run(() => this.#enter(true, true));
    await Promise.all([...session.inFlight.values()].map((flight) => session.delivery(flight, signal)));
  }

  async confirm(entry: LoggedEntry, signal: AbortSignal): Promise<void> {
    const session = await this.#queue.run(() => this.#enter(true, true));
    const flight = session.inFlight.get(entry.batch?.id ?? "");
    // Another agent's batch is not ours to send, but the room may have it already.
    if (!flight) return session.catchUp.withBatch(entry);
    if ((await session.delivery(flight, signal)).pending) throw unconfirmed();
  }

  /** Makes an empty document on a remote server. */
  create(): Promise<void> {
    return this.#queue.run(async () => createRemotely(await this.#enter(true)));
  }

  async close(): Promise<Closed> {
    return this.#queue.run(async () => {
      const { documentId, actor } = this.#who;
      await this.#leave();
      const unsavedBatches = (await this.#store.state.live.outbox(documentId, actor.id)).length;
      const lags = await (this.#rooms.recordLags?.(documentId) ?? this.#wrote);
      return { unsavedBatches, hostRecordLags: lags || unsavedBatches > 0 };
    });
  }

  async #leave(): Promise<void> {
    const session = this.#session;
    this.#session = undefined;
    await session?.close();
  }

  /** Returns the session, joining the room if needed. Throws if batches reported as pending have since been lost. */
  async #enter(write: boolean, keyed = false): Promise<LiveSession> {
    const { documentId, actor } = this.#who;
    let session = this.#session;
    if (session && (await this.#wasRecovered(session.link))) {
      await this.#leave();
      reportLost(session);
      session = undefined;
    }
    if (session && !session.link.connected) await this.#awaitReconnect(session.link);
    if (session && (session.link.ended || (write && !session.writes) || !session.isOfSameKind)) {
      await Promise.all([...session.inFlight.values()].map((flight) => flight.outcome));
      await this.#leave();
      reportLost(session);
      session = undefined;
    }
    const fresh = !session;
    // After a rejoin a local id may name another document, so earlier writes no longer prove that it exists.
    if (fresh) this.#wrote &&= this.#rooms.kind === "remote";
    const join = (): Promise<RoomLink> =>
      this.#rooms
        .join({ ...this.#who, write })
        .catch((error: unknown) => this.#checkOpens().then(() => Promise.reject(error)));
    session ??= await this.#sessionOn(await join(), write);
    this.#session = session;
    if (write && (fresh || keyed || this.#shared)) await session.resend(documentId, actor.id);
    // Catch up even after a fresh join, since the node that we joined may lag behind the others.
    if (this.#shared) await session.catchUp.withAll();
    reportLost(session);
    return session;
  }

  /** Returns when the call may go on, with the last state seen if the link is still down. */
  async #awaitReconnect(link: RoomLink): Promise<void> {
    if ((await link.whenConnected(RECONNECT_MS)) || link.ended) return;
    await this.#checkOpens();
    // Once a local server has stopped, the stored document is the present state, and others may have changed it.
    if (this.#rooms.kind === "local" && !this.#rooms.available())
      throw new CoscribeError("SOURCE_UNAVAILABLE", "The `coscribe serve` on this source has stopped.");
  }

  /** Leaves a room that cannot be read, such as another program's. */
  async #sessionOn(link: RoomLink, write: boolean): Promise<LiveSession> {
    try {
      return new LiveSession(this.#store, this.#who.documentId, link, write, this.#rooms);
    } catch (error) {
      await link.close();
      throw error;
    }
  }

  /** Whether `coscribe recover` has taken a paused room away. Its server may not know yet, and would confirm no edit. */
  async #wasRecovered({ paused, lineage }: RoomLink): Promise<boolean> {
    if (this.#rooms.kind === "remote" || paused === undefined) return false;
    return (await this.#store.state.rooms.withLineage(lineage)) === undefined;
  }

  /** A local server only closes the socket when it cannot open a document. This throws the cause, if that is it. */
  async #checkOpens(): Promise<void> {
    if (this.#rooms.kind === "local") await new StoredFile(this.#store, this.#who.documentId).refresh(false);
  }

  /** Whether other machines may serve this agent's calls too. */
  get #shared(): boolean {
    return this.#store.state.live.sentAfter !== undefined;
  }

  /** The stored result for a reused idempotency key. If it is pending, resends the update: its sender may have died. */
  async #replay(session: LiveSession, request: BatchRequest): Promise<Attempt | undefined> {
    const result = await replay(this.#store.state, request);
    if (!result) return undefined;
    if (!result.delivery.pending) return { result };
    await session.resend(request.documentId, this.#who.actor.id);
    const flight = session.inFlight.get(result.batchId ?? "");
    return flight ? { result, flight } : { result: (await replay(this.#store.state, request)) ?? result };
  }

  /** For a local room whose document was deleted or moved away: that document's last head. */
  async #gone(): Promise<Head | undefined> {
    const [{ source, state }, { documentId }] = [this.#store, this.#who];
    if (this.#rooms.kind === "remote") return undefined;
    const missing = source.stamp
      ? source.stamp(documentId) === null
      : this.#session?.link.paused !== undefined && !(await source.load(documentId));
    const head = missing ? (await state.document(documentId)).head : undefined;
    return head && wasSaved(head) ? head : undefined;
  }

  /** Retires a missing document and its room, so that a new one under its id inherits none of their edits. */
  async #vacate(): Promise<void> {
    const head = await this.#gone();
    if (!head) return;
    await this.#leave();
    this.#wrote = false;
    await new StoredFile(this.#store, this.#who.documentId).vacate(head);
  }

  /** An empty room looks the same for a missing document and an empty one, so ask the source in that case. */
  async #exists(session: LiveSession): Promise<boolean> {
    if (this.#rooms.kind === "remote") return existsRemotely(session, this.#store.source, this.#who.documentId);
    if (await this.#gone()) return false;
    const { room } = session;
    if (room.size > 0 || this.#wrote || Object.keys(room.page()).length > 0) return true;
    return (await this.#store.source.load(this.#who.documentId)) !== null;
  }

  #snapshot(session: LiveSession, exists: boolean): Snapshot {
    const { room, revisions, link } = session;
    return {
      doc: room,
      catalog: room.catalog,
      revision: revisions.current(),
      exists,
      offline: !link.connected,
      doubt: session.doubt,
      writerOf: (id): Writer | undefined => session.writerOf(id),
      onChange: (listener): (() => void) => room.onChange(listener),
    };
  }

  async #attempt(session: LiveSession, request: BatchRequest, guard: CursorGuard): Promise<Attempt | "wait"> {
    const { state, catalogs } = this.#store;
    const { room, link, revisions } = session;
    const replayed = await this.#replay(session, request);
    if (replayed) return replayed;
    const exists = await this.#exists(session);
    if (!exists && !request.create) throw new CoscribeError("DOCUMENT_NOT_FOUND", "There is no such document.");

    const { head } = request.batch.writes && !this.#store.dialect ? await state.document(request.documentId) : {};
    const guessed = head?.basis === "guess" && head.dialect === room.dialect;

    let undone: OwnEntry | undefined;
    const context: PrepareContext = {
      documentId: request.documentId,
      cutPages: (): Promise<CutPage[]> => state.cutPages(request.owner.principal, request.documentId),
      versions: async (): Promise<VersionHistory> =>
        (await import("./versions.js")).roomVersionHistory(this.#store, this.#rooms, request.documentId, room),
      takeBack: async (step, batchId): Promise<EarlierChanges> => {
        const entry = await entryToRevert(state, request, room.dialect, step, batchId);
        // Catch up again, since others may have written while we waited for the lock.
        if (session.writes) await session.resend(request.documentId, this.#who.actor.id);
        if (this.#shared) await session.catchUp.withAll();
        await session.catchUp.withBatch(entry);
        undone = entry;
        const { changes } = entry;
        return {
          changes,
          evidence: await evidenceIn(this.#store, this.#rooms, request.documentId, session, entry, inverted(changes)),
        };
      },
      evidenceSince: (moment, toMerge): Promise<Evidence> =>
        evidenceIn(this.#store, this.#rooms, request.documentId, session, moment, toMerge),
    };
    const prepared = await prepareBatch(request.batch, context);
    // These batches depend on what others wrote, so they must not run on an offline copy.
    const mustSee =
      undone ||
      request.proposal ||
      request.batch.steps.some(({ command }) => command.needsVersions) ||
      request.baseRevision !== undefined ||
      request.expectRevision !== undefined;
    if (mustSee && !link.connected && !(await link.whenConnected(SYNC_MS - RECONNECT_MS)) && !link.ended) {
      throw new CoscribeError("ROOM_SYNC_TIMEOUT", "The connection to the room is down, so nothing was changed.");
    }
    const since = request.baseRevision === undefined ? undefined : await revisions.since(request.baseRevision);
    while (session.mayBeMixed && !link.ended) await session.whenDecided();
    if (link.ended) throw copyOf(link.ended, { outcome: "not-applied" });

    // Planning may yield, and no remote update may be applied between the first command and the transaction.
    const release = link.holdUpdates();
    try {
      if (!session.isOfSameKind)
        throw new CoscribeError("DOCUMENT_CHANGED", "The room has just shown its kind.", { hint: "Send it again." });
      if (request.batch.writes) checkKindKnown(session, this.#rooms);
      session.shifted.check(request.batch);
      const snapshot = { ...this.#snapshot(session, exists), guessed };
      const plan = await planChecked(snapshot, request, prepared, since).catch((error: unknown) => {
        throw snapshot.offline ? asOffline(error) : error;
      });
      if (link.ended) throw copyOf(link.ended, { outcome: "not-applied" });
      if (!link.connected) plan.draft.warn("OFFLINE", OFFLINE);
      if (session.doubt && !request.create) plan.draft.warn(session.doubt.code, session.doubt.message);
      if (!request.batch.writes) session.shifted.shownIn(plan.results);
      if (applies(request, plan)) checkFrameSize(session, catalogs, plan, undone !== undefined);
      const edit = applies(request, plan) ? guard.prepare(plan) : undefined;
      if (edit === "wait") return edit;
      if (!applies(request, plan) || request.rehearsal)
        return { result: await unapplied(state, request, plan, () => ({ live: momentIn(session) }), undone) };
      return await this.#commit(session, request, plan, edit, undone);
    } finally {
      release();
    }
  }

  async #commit(
    session: LiveSession,
    request: BatchRequest,
    plan: Plan,
    edit?: PreparedEdit,
    undone?: OwnEntry,
  ): Promise<Attempt> {
    const { room, link, revisions } = session;
    const { documentId, retry } = request;
    const told = report(plan, request);
    try {
      const { update, changes } = applyPlan(room, plan, edit);
      const operation = randomBytes(16).toString("hex");
      const footprint = briefFootprintOf(update);
      const live = { ...momentIn(session), operation, footprint };
      const entry = { ...newEntry(request, room.dialect, changes, undone), live };
      const batchId = entry.batch.id;
      const result: Executed = { ok: true, revision: revisions.current(), batchId, ...told, delivery: PENDING };
      const outgoing = {
        id: operation,
        update: link.countsMerges ? withMergeCount(withOwnClock(update, link.ydoc), link.ydoc) : update,
        documentId,
        actor: this.#who.actor.id,
        lineage: link.lineage,
        batchId,
      };
      // Before sending, since afterwards the write would have to wait while the room flushes the same state file.
      await revisions.save();
      if (!(await this.#store.state.live.claim(outgoing, entry, retry && { ...retry, result }))) {
        throw new CoscribeError("DOCUMENT_CHANGED", "Another process ran the same batch first.", {
          hint: "Send it again.",
        });
      }
      session.send(outgoing);
      this.#wrote = true;
      const blockId = changes.blocks.findLast((change) => change.after)?.id;
      const cursor = told.lastRange ?? (blockId === undefined ? undefined : { blockId });
      if (cursor) session.showCursor(cursor);
      return { result, flight: session.inFlight.get(batchId) };
    } catch (error) {
      // Drop the session: its Y.Doc holds an edit that must never be sent, and every later edit would depend on it.
      await this.#leave();
      throw error;
    }
  }
}

interface Attempt {
  result: Executed;
  flight?: InFlight;
}

/** A block that is missing from the last state seen may be in the room by now, so the error must not read as final. */
function asOffline(error: unknown): unknown {
  if (!(error instanceof CoscribeError)) return error;
  error.message += ` ${OFFLINE}`;
  error.details = { ...error.details, offline: true };
  return error;
}

function notSaving(cause: string): Warning {
  return { code: "NOT_SAVING", message: `The edit is in the room, but is not being saved to the document. ${cause}` };
}

function reportLost({ lost }: LiveSession): void {
  const [first] = lost;
  if (!first) return;
  const lostBatchIds = lost.splice(0).map(({ batchId }) => batchId);
  throw lostBatches(first.error instanceof CoscribeError ? first.error.code : "ROOM_RESET", lostBatchIds);
}
