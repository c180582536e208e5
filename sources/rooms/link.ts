import { randomBytes } from "node:crypto";
import { EventEmitter } from "node:events";
import * as Y from "yjs";
import { CoscribeError } from "../../src/document/errors.js";
import type { AgentCursor, JoinRequest, Operation, RoomLink, Selection } from "../../src/live/link.js";
import { placesOf } from "../../src/room/footprint.js";
import type { Person } from "../../src/room/layout.js";
import {
  CLOSE,
  EMPTY_UPDATE,
  type Frame,
  OPERATION_OVERHEAD,
  type RoomHealth,
} from "../../src/room/protocol/frames.js";
import { asToolError, type ToolError } from "../../src/toolkit/errors.js";
import { BlokProtocol } from "./blok.js";
import { HocuspocusProtocol } from "./hocuspocus.js";
import { Outbox } from "./outbox.js";
import { Presence } from "./presence.js";
import type { Clocks, Greeting, Protocol } from "./protocol.js";
import * as refusals from "./refusals.js";
import { RoomSocket } from "./socket.js";
import { YWebsocketProtocol } from "./y-websocket.js";

const PROTOCOLS = {
  blok: (): Protocol => new BlokProtocol(),
  "y-websocket": (ydoc: Y.Doc): Protocol => new YWebsocketProtocol(ydoc),
  hocuspocus: (ydoc: Y.Doc, request: JoinRequest): Protocol => new HocuspocusProtocol(ydoc, request),
};
const TIMING = {
  syncMs: 15_000,
  heartbeatMs: 10_000,
  /** After this long with no answer to an update, and longer for a large one, it is sent again on a new socket. */
  receiptMs: 30_000,
  firstRetryMs: 100,
  longestRetryMs: 10_000,
  leaveMs: 2000,
};
const JOIN_ATTEMPTS = 4;

export interface JoinOptions {
  /** The server's route, to which the document's id is added. */
  url: string;
  origin?: string;
  protocol: keyof typeof PROTOCOLS;
  /** `fresh` forbids a ticket that was given before. */
  ticket?: (fresh: boolean) => Promise<string>;
  /** Whether the server checks a token of the app's own, if any, and not a Coscribe ticket. */
  isAppToken?: boolean;
  request: JoinRequest;
  /** Overrides the protocol's rate limit, for a server known to allow another. */
  framesPerSecond?: number;
  timing?: Partial<typeof TIMING>;
}

/** Resolves once synced. An unreachable server fails the join at once; a later drop is retried indefinitely. */
export async function joinRoom(options: JoinOptions): Promise<RoomLink> {
  const { documentId } = options.request;
  if (documentId === "" || !documentId.isWellFormed()) throw refusals.badDocumentId();
  const link = new Link(options);
  await link.join();
  return link;
}

function roomUrl(base: string, documentId: string): URL {
  if (/^\.{1,2}$/.test(documentId)) throw refusals.badDocumentId();
  const url = new URL(base);
  url.pathname = `${url.pathname.replace(/\/+$/, "")}/${encodeURIComponent(documentId)}`;
  url.hash = "";
  return url;
}

/** The URL with an app's token in its query: in place of `{token}`, or else where the protocol's apps usually put it. */
function withToken(base: URL, token: string, { tokenParameter }: Protocol): URL | undefined {
  const [url, value] = [new URL(base), encodeURIComponent(token.toWellFormed())];
  if (url.search.includes("{token}")) url.search = url.search.replaceAll("{token}", value);
  else if (tokenParameter) url.search += `${url.search && "&"}${tokenParameter}=${value}`;
  else return undefined;
  return url;
}

class Link implements RoomLink {
  readonly ydoc = new Y.Doc();
  durability: RoomLink["durability"] = "best-effort";
  maxUpdateBytes = 0;
  connected = false;
  ended: Error | undefined;
  private health: RoomHealth | undefined;
  private readonly timing: typeof TIMING;
  private readonly protocol: Protocol;
  private readonly url: URL;
  private readonly presence: Presence;
  private readonly outbox: Outbox;
  private readonly changes = new EventEmitter().setMaxListeners(0);
  private socket: RoomSocket | undefined;
  /** Either the time-out for a socket to sync, or the delay before the next attempt to connect. */
  private timer: NodeJS.Timeout | undefined;
  /** Makes the next attempt to connect. Set only during the delay before it. */
  private reconnect: (() => void) | undefined;
  private syncedAt: number | undefined;
  private failures = 0;
  /** How many frames have arrived. */
  private frames = 0;
  private ticketWasRefused = false;
  /** Whether a best-effort server has yet to answer a Step1 sent after our last update. */
  private unanswered = false;
  /** The updates that wait for `holdUpdates` to end. */
  private held: Uint8Array[] | undefined;
  private leaving: Promise<void> | undefined;
  private hungUp: Promise<void> | undefined;

  constructor(private readonly options: JoinOptions) {
    this.timing = { ...TIMING, ...options.timing };
    this.protocol = PROTOCOLS[options.protocol](this.ydoc, options.request);
    this.url = this.protocol.address?.(options.url) ?? roomUrl(options.url, options.request.documentId);
    // Append as text: `searchParams` would re-encode the user's query, which may be signed.
    if (this.protocol.query) this.url.search += `${this.url.search && "&"}${this.protocol.query}`;
    this.presence = new Presence(this.ydoc, options.request, this.protocol.tracksActivity);
    this.outbox = new Outbox(this.timing.receiptMs, () => {
      this.failures = 0;
      this.unanswered = this.durability === "best-effort";
      this.changes.emit("change");
    });
  }

  get lineage(): string {
    return this.protocol.lineage;
  }

  get format(): number | undefined {
    return this.protocol.format;
  }

  get missing(): boolean | undefined {
    return this.health?.missing ?? this.protocol.missing;
  }

  get paused(): string | undefined {
    return this.health?.paused ?? this.protocol.paused;
  }

  get countsMerges(): boolean {
    // Only `coscribe serve` sends status frames.
    return this.health !== undefined || this.protocol.isExtension === true;
  }

  async join(): Promise<void> {
    void this.connect(false);
    if (await this.whenConnected(this.timing.syncMs)) return;
    const hint = "If the server is up, check that --sync-protocol names what it speaks.";
    this.end(
      new CoscribeError("ROOM_SYNC_TIMEOUT", `The room did not sync within ${this.timing.syncMs / 1000} s.`, { hint }),
    );
    throw this.ended;
  }

  continues(lineage: string): boolean {
    return this.protocol.continues(lineage);
  }

  async whenConnected(ms: number): Promise<boolean> {
    // The back-off may have grown longer than a caller waits, and the server may be back.
    if (!this.connected && this.syncedAt !== undefined) {
      this.failures = 0;
      this.reconnect?.();
    }
    await this.until(() => this.connected || this.ended !== undefined, ms);
    return this.connected;
  }

  send(operation: Operation): Promise<string | null> {
    // Refuse here, since a best-effort room would silently drop a reader's update.
    if (!this.options.request.write) this.end(refusals.rejected("read-only"));
    if (operation.update.length > this.maxUpdateBytes) this.end(refusals.rejected("oversized-update"));
    return this.ended ? Promise.reject(this.ended) : this.outbox.add(operation);
  }

  async refresh(ms: number): Promise<boolean> {
    const { socket } = this;
    if (!this.connected || !socket?.refreshes) return false;
    let answered = false;
    socket.send({ type: "update", update: EMPTY_UPDATE }, () => {
      answered = true;
      this.changes.emit("change");
    });
    await this.until(() => answered || !this.connected, ms);
    // Drop a socket that does not answer, so that reads report `offline`.
    if (!answered) socket.drop({ fault: "no answer" });
    return answered;
  }

  holdUpdates(): () => void {
    const held: Uint8Array[] = [];
    this.held = held;
    return (): void => {
      this.held = undefined;
      this.reading(() => {
        if (!this.ended) for (const update of held) this.take(update);
      });
    };
  }

  showCursor(cursor: AgentCursor, selection?: Selection | null): void {
    this.presence.showCursor(cursor, selection);
  }

  people(): Person[] {
    const held = this.held?.length ? [{ positions: this.held.flatMap(placesOf) }] : [];
    return [...this.presence.people(), ...held];
  }

  async whenAnyoneActs(ms: number): Promise<boolean> {
    const frames = this.frames;
    await this.until(() => this.frames !== frames || !this.connected, ms);
    return this.frames !== frames;
  }

  actorOf(clientId: number): { id: string; name?: string } | undefined {
    return this.presence.actorOf(clientId);
  }

  close(): Promise<void> {
    this.leaving ??= this.leave();
    return this.leaving;
  }

  private async leave(): Promise<void> {
    await this.until(() => !this.connected || this.outbox.empty, this.timing.leaveMs);
    if (this.connected && this.unanswered) {
      // A proxy can answer pings. Only the room answers a Step1.
      this.sendStep1();
      await this.until(() => !this.connected || !this.unanswered, this.timing.leaveMs);
    }
    this.end(new CoscribeError("SOURCE_UNAVAILABLE", "The connection to the room is closed."));
    await this.hungUp;
  }

  private until(holds: () => boolean, ms: number): Promise<void> {
    if (holds()) return Promise.resolve();
    return new Promise((resolve) => {
      const finish = (): void => {
        clearTimeout(timer);
        this.changes.off("change", check);
        resolve();
      };
      const check = (): void => (holds() ? finish() : undefined);
      const timer = setTimeout(finish, ms);
      this.changes.on("change", check);
    });
  }

  private async connect(freshTicket: boolean): Promise<void> {
    try {
      const ticket = await this.options.ticket?.(freshTicket);
      if (!this.ended) this.open(ticket);
    } catch (thrown) {
      const error = asToolError(thrown);
      if (error.retryable && this.syncedAt !== undefined) this.retry(freshTicket);
      else this.end(error);
    }
  }

  private open(ticket: string | undefined): void {
    const greeting: Greeting = { answered: false, updates: [] };
    const known = this.outbox.delivered(this.ydoc);
    this.maxUpdateBytes ||= this.protocol.maxMessageBytes - OPERATION_OVERHEAD;
    const inQuery = this.options.isAppToken && ticket ? withToken(this.url, ticket, this.protocol) : undefined;
    const socket = new RoomSocket({
      url: inQuery ?? this.url,
      origin: this.options.origin,
      subprotocols: this.protocol.subprotocols(inQuery ? undefined : ticket),
      wire: this.protocol.wire?.(ticket, async () => this.options.ticket?.(true)),
      framesPerSecond: this.options.framesPerSecond ?? this.protocol.framesPerSecond,
      heartbeatMs: this.timing.heartbeatMs,
      onOpen: (): void => this.sendStep1(),
      onLoss: (loss): void => this.lose(loss),
      onFrame: (frame): void =>
        this.reading(() => {
          this.presence.receive(frame);
          if (frame.type === "limits") this.maxUpdateBytes = Math.max(1, frame.maxMessageBytes - OPERATION_OVERHEAD);
          else if (frame.type === "status") this.health = frame;
          else if (this.connected) this.receive(frame);
          else this.greet(socket, frame, greeting, known);
          this.frames++;
          this.changes.emit("change");
        }),
    });
    this.socket = socket;
    // The first sync is timed by `join`.
    if (this.syncedAt === undefined) return;
    this.timer = setTimeout(() => socket.drop({ fault: "no sync" }), this.timing.syncMs);
  }

  private reading(read: () => void): void {
    try {
      read();
    } catch (error) {
      // Yjs may have applied half of an update, so this Y.Doc cannot be trusted any more.
      this.end(error instanceof CoscribeError ? error : refusals.unavailable({ fault: "an unreadable update" }));
    }
  }

  private take(update: Uint8Array): void {
    if (this.held) this.held.push(update);
    else Y.applyUpdate(this.ydoc, update, this);
  }

  /** Safe to send before the room's lineage is checked, since a state vector holds no content. */
  private sendStep1(): void {
    this.socket?.send({ type: "step1", stateVector: Y.encodeStateVector(this.ydoc) });
  }

  private greet(socket: RoomSocket, frame: Frame, greeting: Greeting, known: Clocks): void {
    if (frame.type === "control") greeting.control = frame;
    if (frame.type === "step1") greeting.clocks = Y.decodeStateVector(frame.stateVector);
    if (frame.type === "step2" || frame.type === "update") greeting.updates.push(frame.update);
    if (frame.type === "step2") greeting.answered = true;
    this.protocol.check(greeting, known);
    if (!greeting.answered || !greeting.clocks) return;

    clearTimeout(this.timer);
    this.protocol.adopt?.(greeting);
    const repair = this.repairFor(socket, greeting.clocks, known);
    for (const update of greeting.updates.splice(0)) this.take(update);
    this.durability = socket.acknowledges ? "acknowledged" : "best-effort";
    this.connected = true;
    this.syncedAt = performance.now();
    this.ticketWasRefused = false;
    this.presence.attach((frame) => socket.send(frame));
    if (!socket.acknowledges && this.options.request.write) socket.send({ type: "step2", update: EMPTY_UPDATE });
    this.outbox.attach(socket, this.lineage, repair && { id: randomBytes(16).toString("hex"), update: repair });
    this.changes.emit("change");
  }

  /** An update with what the server once had and has lost. Without it, our next updates would never apply. */
  private repairFor(socket: RoomSocket, clocks: Clocks, known: Clocks): Uint8Array | undefined {
    const behind = [...known].some(([client, clock]) => (clocks.get(client) ?? 0) < clock);
    // Lost deletions do not show in the clocks, so always repair a best-effort server, the only kind that loses them.
    if (known.size === 0 || (!behind && socket.acknowledges)) return undefined;
    if (!this.options.request.write) {
      if (behind) throw refusals.roomReset("The room has lost edits, which a reader cannot restore.");
      return undefined;
    }
    const update = Y.encodeStateAsUpdate(this.ydoc, Y.encodeStateVector(clocks));
    if (update.length <= this.maxUpdateBytes) return update;
    if (behind) throw refusals.roomReset("The room has lost more edits than one message can restore.");
    return undefined;
  }

  private receive(frame: Frame): void {
    if ("lineage" in frame && frame.lineage !== this.lineage && frame.type !== "control") throw refusals.roomReset();
    switch (frame.type) {
      case "step2":
        this.take(frame.update);
        this.unanswered = false;
        this.changes.emit("change");
        break;
      case "update":
        this.take(frame.update);
        break;
      case "control":
        this.protocol.check({ control: frame, answered: true, updates: [] }, new Map());
        break;
      case "ack":
        this.outbox.confirm(frame.operationId, frame.serverSequence);
        break;
      case "rejection":
        if (frame.code === "not-synced") this.socket?.drop({ fault: "not synced" });
        else if (frame.operationId === this.outbox.inFlight) throw refusals.rejected(frame.code);
        break;
      case "denied":
        if (this.durability === "best-effort" && this.outbox.inFlight) throw refusals.rejected("read-only");
        break;
    }
  }

  private lose(loss: refusals.Loss): void {
    const wasConnected = this.connected;
    this.disconnect();
    // Reset the back-off only after a lasting connection, so that a server that keeps hanging up is not hammered.
    if (wasConnected && performance.now() - (this.syncedAt ?? 0) > this.timing.longestRetryMs) this.failures = 0;
    const error = this.errorFor(loss);
    const ticketRefused = refusals.refusesTicket(loss);
    this.ticketWasRefused ||= ticketRefused;
    if (error) this.end(error);
    else this.retry(wasConnected || ticketRefused);
    this.changes.emit("change");
  }

  /** The error with which a lost socket ends the link, if it does. */
  private errorFor(loss: refusals.Loss): ToolError | undefined {
    if (refusals.refusesTicket(loss))
      return this.ticketWasRefused ? refusals.ticketRefused(this.options.isAppToken) : undefined;
    const final = refusals.finalError(loss);
    if (final) return final;
    if (this.syncedAt !== undefined) return loss.code === CLOSE.reset ? refusals.roomReset() : undefined;
    return refusals.isPassing(loss) && this.failures + 1 < JOIN_ATTEMPTS ? undefined : refusals.unavailable(loss);
  }

  private retry(freshTicket: boolean): void {
    if (this.ended) return;
    const delay = Math.min(this.timing.longestRetryMs, this.timing.firstRetryMs * 2 ** this.failures++);
    this.reconnect = (): void => {
      clearTimeout(this.timer);
      this.reconnect = undefined;
      void this.connect(freshTicket);
    };
    this.timer = setTimeout(this.reconnect, delay * (0.5 + Math.random() / 2));
  }

  private disconnect(): void {
    clearTimeout(this.timer);
    this.reconnect = undefined;
    this.connected = false;
    this.presence.detach();
    this.outbox.detach();
  }

  private end(error: Error): void {
    if (this.ended) return;
    this.ended = error;
    this.presence.destroy();
    this.disconnect();
    this.outbox.fail(error);
    this.hungUp = this.socket?.close();
    this.changes.emit("change");
  }
}
