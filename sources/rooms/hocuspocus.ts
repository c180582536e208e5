import * as decoding from "lib0/decoding";
import * as encoding from "lib0/encoding";
import type * as Y from "yjs";
import type { JoinRequest } from "../../src/live/link.js";
import { CLOSE, decodeFrame, encodeFrame, type Frame, type RoomHealth } from "../../src/room/protocol/frames.js";
import { AUTH, DENIED, MESSAGE, RECEIPTS, readMessage, writeMessage } from "../../src/room/protocol/hocuspocus.js";
import { BlokProtocol, FRAMES_PER_SECOND } from "./blok.js";
import type { Clocks, Greeting, Protocol } from "./protocol.js";
import { type Loss, roomReset } from "./refusals.js";
import type { Wire, WireEnd } from "./socket.js";
import { YWebsocketProtocol } from "./y-websocket.js";

/** A Hocuspocus server. A stock one gives no lineage; one with `coscribe/hocuspocus` sends it in a control frame. */
export class HocuspocusProtocol implements Protocol {
  readonly maxMessageBytes: number;
  readonly framesPerSecond = Number.POSITIVE_INFINITY;
  readonly tracksActivity = false;
  missing: boolean | undefined;
  paused: string | undefined;
  readonly #request: JoinRequest;
  readonly #stock: Protocol;
  readonly #named: Protocol = new BlokProtocol();
  #adopted: Protocol | undefined;

  constructor(ydoc: Y.Doc, request: JoinRequest) {
    this.#request = request;
    this.#stock = new YWebsocketProtocol(ydoc);
    this.maxMessageBytes = this.#stock.maxMessageBytes - Buffer.byteLength(request.documentId);
  }

  get lineage(): string {
    return this.#adopted?.lineage ?? "";
  }

  get format(): number | undefined {
    return this.#adopted?.format;
  }

  get isExtension(): boolean {
    return this.#adopted === this.#named;
  }

  /** Each message names the document, so the path does not. */
  address(base: string): URL {
    const url = new URL(base);
    url.searchParams.set(RECEIPTS.parameter, RECEIPTS.version);
    url.hash = "";
    return url;
  }

  subprotocols(): string[] {
    return [];
  }

  wire(ticket: string | undefined, renew: () => Promise<string | undefined>): Wire {
    // The server tells each new connection whether the room is paused.
    this.paused = undefined;
    return new HocuspocusWire(this.#request, ticket, renew, this);
  }

  check(greeting: Greeting, known: Clocks): void {
    if (!greeting.control && !greeting.clocks) return;
    const kind = this.#kindOf(greeting);
    if (this.#adopted && this.#adopted !== kind) throw roomReset("Another kind of server has the room now.");
    kind.check(greeting, known);
  }

  adopt(greeting: Greeting): void {
    this.#adopted = this.#kindOf(greeting);
    this.#adopted.adopt?.(greeting);
  }

  continues(lineage: string): boolean {
    return this.#adopted?.continues(lineage) ?? false;
  }

  #kindOf({ control }: Greeting): Protocol {
    return control ? this.#named : this.#stock;
  }
}

/**
 * Hocuspocus answers each update with a sync status, in order. From a stock server that means only that the update is
 * in memory. `coscribe/hocuspocus` first sends the journal's sequence number, which makes it an acknowledgement.
 */
class HocuspocusWire implements Wire {
  acknowledges = false;
  readonly #awaited: { frame: Frame; onRead?: () => void }[] = [];
  #granted = false;
  #sequence: string | undefined;

  constructor(
    private readonly request: JoinRequest,
    private readonly ticket: string | undefined,
    private readonly renew: () => Promise<string | undefined>,
    private readonly told: Partial<RoomHealth>,
  ) {}

  get refreshes(): boolean {
    return this.acknowledges;
  }

  /** `coscribe/hocuspocus` has the rate limit of `coscribe serve`, and a stock server has none. */
  get framesPerSecond(): number | undefined {
    return this.acknowledges ? FRAMES_PER_SECOND : undefined;
  }

  open(end: WireEnd): void {
    end.write(this.#token(this.ticket));
  }

  encode(frame: Frame, onRead?: () => void): Uint8Array | undefined {
    // The link's only Step2 is empty, and Hocuspocus does not wait for it.
    if (frame.type === "step2") return undefined;
    if (frame.type === "update" || frame.type === "operation") this.#awaited.push({ frame, onRead });
    const body = encodeFrame(frame.type === "operation" ? { type: "update", update: frame.update } : frame);
    return writeMessage(this.request.documentId, (encoder) => encoding.writeUint8Array(encoder, body));
  }

  decode(bytes: Uint8Array, end: WireEnd): Frame | undefined {
    const { kind, body, rest } = readMessage(bytes);
    switch (kind) {
      case MESSAGE.control:
        this.acknowledges = true;
        return decodeFrame(body);
      case MESSAGE.limits:
      case MESSAGE.sync:
      case MESSAGE.awareness:
        return decodeFrame(body);
      case MESSAGE.query:
        return { type: "query" };
      case MESSAGE.syncStatus:
        return this.#answered(decoding.readVarUint(rest) === 1);
      case MESSAGE.sequence:
        this.#sequence = String(decoding.readVarUint(rest));
        break;
      case MESSAGE.stored:
        this.told.missing = decoding.readVarUint(rest) !== 1;
        break;
      case MESSAGE.paused:
        this.told.paused = decoding.readVarString(rest) || undefined;
        break;
      case MESSAGE.auth:
        this.#authenticate(rest, end);
        break;
      case MESSAGE.close:
        end.drop({ code: CLOSE.unavailable, fault: "it closed the document" });
        break;
    }
    return undefined;
  }

  #answered(applied: boolean): Frame | undefined {
    const [{ frame, onRead } = {}, serverSequence] = [this.#awaited.shift(), this.#sequence];
    this.#sequence = undefined;
    if (frame?.type === "operation") {
      const { lineage, operationId } = frame;
      if (applied && serverSequence) return { type: "ack", lineage, operationId, serverSequence };
      return { type: "rejection", lineage, operationId, code: applied ? "not-synced" : "read-only" };
    }
    if (!applied && !this.acknowledges) return { type: "denied", reason: "read-only" };
    onRead?.();
    return undefined;
  }

  #authenticate(rest: decoding.Decoder, end: WireEnd): void {
    const step = decoding.readVarUint(rest);
    if (step === AUTH.token) {
      this.renew().then(
        (ticket) => end.write(this.#token(ticket)),
        () => end.drop({ fault: "no new ticket" }),
      );
    } else if (step === AUTH.granted) {
      this.#granted = true;
      if (this.request.write && decoding.readVarString(rest) === "readonly")
        end.drop({ code: CLOSE.forbidden, mayRead: true });
    } else end.drop(this.#lossOf(decoding.readVarString(rest)));
  }

  #lossOf(reason: string): Loss {
    if (reason === DENIED.forbidden) return { code: CLOSE.forbidden };
    if (reason === DENIED.tooOften) return { code: CLOSE.policy, fault: "too many handshakes" };
    if (!this.#granted) return { code: CLOSE.badTicket };
    // A document that fails to load is denied too, after the ticket was accepted.
    if (reason === DENIED.badDocument) return { code: CLOSE.badDocument };
    return { code: CLOSE.unavailable, fault: "it could not load the document; its log has the cause" };
  }

  #token(ticket = ""): Uint8Array {
    return writeMessage(this.request.documentId, (encoder) => {
      encoding.writeVarUint(encoder, MESSAGE.auth);
      encoding.writeVarUint(encoder, AUTH.token);
      encoding.writeVarString(encoder, ticket);
    });
  }
}
