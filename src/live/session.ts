import * as Y from "yjs";
import { CoscribeError, type Warning } from "../document/errors.js";
import { roomReset } from "../history/history.js";
import { type Delivery, UNDELIVERED, type Writer } from "../request/open-document.js";
import { readRoom } from "../room/index.js";
import { checkedRoot, describedDialect } from "../room/kind.js";
import type { RoomDocument, RoomSettings } from "../room/layout.js";
import { mergeCountIn, mergeCountOf } from "../room/outside-merges.js";
import { timeToTake } from "../room/protocol/pace.js";
import type { Outgoing } from "../state/live.js";
import type { Store } from "../store/stored-file.js";
import { CatchUp } from "./catch-up.js";
import type { AgentCursor, RoomLink, Rooms } from "./link.js";
import { LiveRevisions } from "./revisions.js";
import { ShiftedIds } from "./shifted.js";

export const PENDING: Delivery = { ...UNDELIVERED, pending: true };

const ACK_MS = 10_000;

/** A batch that was sent and is not yet confirmed. `told` is true when no caller is waiting for it any more. */
export interface InFlight {
  outcome: Promise<Delivery | Error>;
  told: boolean;
  /** How long its caller waits for the room to confirm it. */
  waitMs: number;
}

/** One visit to a room, from joining to leaving: the link, the document and the unconfirmed batches. */
export class LiveSession {
  readonly link: RoomLink;
  readonly room: RoomDocument;
  readonly settings: RoomSettings;
  readonly shifted: ShiftedIds;
  readonly revisions: LiveRevisions;
  readonly catchUp: CatchUp;
  readonly writes: boolean;
  readonly inFlight = new Map<string, InFlight>();
  /** Batches that were reported as pending and then were rejected or lost in a reset. */
  readonly lost: { batchId: string; error: Error }[] = [];
  /** A warning for callers, set while it is unknown whether the room's document exists. */
  doubt: Warning | undefined;
  readonly #store: Store;
  /** The Yjs client that last changed each block. */
  readonly #writers = new Map<string, number>();
  /** For each batch in the replica that the room has not taken, how many outside changes it was planned after. */
  readonly #untaken = new Map<string, number>();
  #closing = false;

  constructor(store: Store, documentId: string, link: RoomLink, writes: boolean, rooms: Rooms) {
    this.#store = store;
    this.link = link;
    this.writes = writes;
    const isServed = rooms.kind === "local";
    const dialect = store.dialect ?? describedDialect(store.catalogs);
    this.settings = { field: store.roomField, dialect, format: link.format, isServed };
    if (!isServed) checkedRoot(link.ydoc, this.settings);
    this.room = readRoom(link.ydoc, store.catalogs, this.settings);
    this.shifted = new ShiftedIds(this.room);
    this.revisions = new LiveRevisions(store.state.live, documentId, this.room);
    this.catchUp = new CatchUp(link, store.state.live, documentId);
    this.room.onChange(({ ids, transaction: { local, beforeState, afterState } }) => {
      // Record an author only when exactly one remote client's clock advanced. A deletion advances none; a reconnect
      // may advance several.
      const [client, another] = [...afterState.keys()].filter((id) => afterState.get(id) !== beforeState.get(id));
      for (const id of ids) {
        if (local || client === undefined || another !== undefined) this.#writers.delete(id);
        else this.#writers.set(id, client);
      }
    });
  }

  /** Whether the room would still be opened as it was. An empty one may have shown its kind since, or become foreign. */
  get isOfSameKind(): boolean {
    if (this.settings.isServed) return true;
    try {
      const root = checkedRoot(this.link.ydoc, this.settings);
      return root?.field === this.room.field && (!root || root.dialect === this.room.dialect);
    } catch {
      return false;
    }
  }

  /** The untaken batches that were planned before an outside change which the replica now has too. */
  get #overtaken(): string[] {
    return [...this.#untaken].flatMap(([batchId, merges]) => (merges < mergeCountOf(this.link.ydoc) ? batchId : []));
  }

  /** Whether the replica may show a word that nobody wrote: Yjs mixes the letters of a batch and an outside change. */
  get mayBeMixed(): boolean {
    return this.#overtaken.length > 0;
  }

  /** Waits until the room has taken the batches behind `mayBeMixed`, or the link has ended. */
  async whenDecided(): Promise<void> {
    for (const batchId of this.#overtaken) {
      const flight = this.inFlight.get(batchId);
      if (flight) await outcomeOf(flight);
      if (this.#untaken.has(batchId) && !this.link.ended) throw unconfirmed();
    }
  }

  showCursor(cursor: AgentCursor): void {
    const { cursors } = this.room;
    const position = cursors?.at(cursor.blockId, cursor.end ?? Number.POSITIVE_INFINITY, -1);
    const head = position && Y.relativePositionToJSON(position);
    this.link.showCursor(cursor, cursors && (head ? { anchor: head, head } : null));
  }

  writerOf(id: string): Writer | undefined {
    const client = this.#writers.get(id);
    return client === undefined ? undefined : this.link.actorOf(client);
  }

  /** Sends a batch that `LiveState.claim` has recorded, and records its outcome. */
  send(outgoing: Outgoing, told = false): void {
    const { id, batchId } = outgoing;
    const { live } = this.#store.state;
    const merges = mergeCountIn(outgoing.update);
    if (merges !== undefined) this.#untaken.set(batchId, merges);
    const landed = async (serverSequence: string | null): Promise<Delivery> => {
      this.#untaken.delete(batchId);
      const delivery = { ...UNDELIVERED, durable: serverSequence !== null, serverSequence };
      await live.settle(id, { delivery }).catch(() => {});
      return delivery;
    };
    const failed = async (error: Error): Promise<Delivery | Error> => {
      const { code } = error as CoscribeError;
      // After any other error the batch stays in the outbox, and the next session sends it again.
      if (this.#closing || (code !== "ROOM_RESET" && code !== "REJECTED")) return PENDING;
      if (flight.told) this.lost.push({ batchId, error });
      await live.settle(id, code === "REJECTED" ? "rejected" : "reset").catch(() => {});
      return error;
    };
    const outcome = this.link.send(outgoing).then(landed, failed);
    const waitMs = ACK_MS + timeToTake(outgoing.update);
    const flight = { outcome: outcome.finally(() => this.inFlight.delete(batchId)), told, waitMs };
    this.inFlight.set(batchId, flight);
  }

  /**
   * Resends, in order, this actor's unconfirmed batches from any process. Those of an earlier lineage count as lost.
   */
  async resend(documentId: string, actor: string): Promise<void> {
    const { live } = this.#store.state;
    for (const outgoing of await live.outbox(documentId, actor)) {
      if (this.inFlight.has(outgoing.batchId)) continue;
      if (this.link.continues(outgoing.lineage)) {
        Y.applyUpdate(this.link.ydoc, outgoing.update);
        this.send(outgoing, true);
      } else {
        await live.settle(outgoing.id, "reset");
        this.lost.push({ batchId: outgoing.batchId, error: roomReset() });
      }
    }
  }

  /**
   * Waits for the room to confirm a batch. Gives `PENDING` on a time-out or abort, and throws if the room refused it.
   */
  async delivery(flight: InFlight, signal: AbortSignal): Promise<Delivery> {
    flight.told = false;
    const outcome = (await outcomeOf(flight, signal)) ?? PENDING;
    flight.told = true;
    if (outcome instanceof Error) throw copyOf(outcome);
    return outcome;
  }

  async close(): Promise<void> {
    this.#closing = true;
    const flights = [...this.inFlight.values()];
    await this.link.close();
    await Promise.all(flights.map((flight) => flight.outcome));
  }
}

/** Undefined on a time-out or abort. */
async function outcomeOf(flight: InFlight, signal?: AbortSignal): Promise<Delivery | Error | undefined> {
  let stop = (): void => {};
  const gaveUp = new Promise<undefined>((resolve) => {
    stop = (): void => resolve(undefined);
  });
  const timer = setTimeout(stop, flight.waitMs);
  signal?.addEventListener("abort", stop);
  if (signal?.aborted) stop();
  const outcome = await Promise.race([flight.outcome, gaveUp]);
  clearTimeout(timer);
  signal?.removeEventListener("abort", stop);
  return outcome;
}

export function unconfirmed(): CoscribeError {
  return new CoscribeError("ROOM_SYNC_TIMEOUT", "The room has not confirmed an earlier batch.");
}

/** Copies a link's error, which all its batches share, since each call adds its own fields to what it throws. */
export function copyOf(error: Error, details?: Record<string, unknown>): Error {
  if (!(error instanceof CoscribeError)) return error;
  return new CoscribeError(error.code, error.message, { hint: error.hint, details: { ...error.details, ...details } });
}
