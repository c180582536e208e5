import type { Connection } from "@hocuspocus/server";
import * as decoding from "lib0/decoding";
import * as encoding from "lib0/encoding";
import * as Y from "yjs";
import { FrameBudget, type FrameKind } from "../owned-room/rate-limits.js";
import { type Entry, readEntries } from "../room/protocol/awareness.js";
import { CLOSE, EMPTY_UPDATE, encodeFrame, type Frame, LARGE_MESSAGE_BYTES, Refusal } from "../room/protocol/frames.js";
import { MESSAGE, readMessage, SYNC, writeMessage } from "../room/protocol/hocuspocus.js";
import { Queue } from "../store/queue.js";
import type { Release } from "./release.js";
import type { Admission, Replica } from "./replica.js";

/** One connection to one room. Its messages reach Hocuspocus in order, each once the journal has what it carries. */
export class RoomConnection {
  readonly #queue = new Queue();
  readonly #budget = new FrameBudget();
  /** Resolves once the client has sent all that it had when it connected. */
  readonly #synced: Promise<void>;
  #sync = (): void => {};
  #hasSynced = false;
  #skipping = false;
  /** How many early updates were skipped, and still lack a receipt. */
  #skipped = 0;
  #greeted = false;
  #toldPaused = "";

  constructor(
    private readonly connection: Connection,
    private readonly replica: Replica,
    private readonly release: Release,
    private readonly wantsReceipts: boolean,
  ) {
    this.#synced = new Promise((resolve) => {
      this.#sync = resolve;
    });
  }

  async receive(bytes: Uint8Array): Promise<void> {
    const message = this.#read(bytes);
    this.#budget.spend(message.counts);
    if (!message.sync) return;
    const { step, payload } = message.sync;
    if (step === SYNC.step1) return this.#queue.run(() => this.#greet(payload));
    const admit = (): Promise<Admission> => this.#queue.run(() => this.#admit(payload));
    let admission = await admit();
    if (step === SYNC.step2) {
      this.#hasSynced = true;
      this.#sync();
    } else if (admission === "early" && !this.wantsReceipts) {
      // A provider sends offline edits before the sync that they depend on, so wait for that and try again.
      if (this.release.handlesInTurn && !this.#hasSynced) return this.#skip();
      await this.#synced;
      admission = await admit();
    }
    if (admission === "full") throw new Refusal(CLOSE.journalFull, "The room's journal is full.");
    if (admission === "overtaken") throw new Refusal(CLOSE.overtaken, "The document has changed from outside.");
    if (admission !== "kept") throw new Refusal(CLOSE.invalidUpdate, "The update does not fit this room.");
    // An agent takes the sync status to mean that it has been sent all that the node has caught up on.
    if (this.wantsReceipts) this.release.flush(this.connection.document);
    if (step === SYNC.step2) this.#confirmSkipped();
  }

  /** Call it when Hocuspocus has handled the message that `receive` let through. */
  handled(): void {
    if (!this.#skipping) return;
    this.#skipping = false;
    this.connection.readOnly = this.connection.context.coscribe?.write === false;
  }

  /**
   * Where the sync waits behind an early update, waiting for it would never end. The sync holds that update too, so it
   * is skipped. Hocuspocus drops an update and carries on only for a reader, so the connection is one until `handled`.
   */
  #skip(): void {
    this.#skipping = true;
    this.#skipped++;
    this.connection.readOnly = true;
  }

  /** A provider counts the updates that it has no receipt for. */
  #confirmSkipped(): void {
    for (; this.#skipped > 0; this.#skipped--) {
      this.#send((encoder) => {
        encoding.writeVarUint(encoder, MESSAGE.syncStatus);
        encoding.writeVarUint(encoder, 1);
      });
    }
  }

  #read(bytes: Uint8Array): { counts: FrameKind; sync?: { step: number; payload: Uint8Array } } {
    try {
      const { kind, rest } = readMessage(bytes);
      if (kind === MESSAGE.sync || kind === MESSAGE.syncReply) {
        const sync = { step: decoding.readVarUint(rest), payload: decoding.readVarUint8Array(rest) };
        return { counts: sync.step === SYNC.step1 ? "request" : "other", sync };
      }
      if (kind !== MESSAGE.awareness) return { counts: kind === MESSAGE.query ? "request" : "other" };
      const { meta } = this.connection.document.awareness;
      const isEcho = ({ clientId, clock }: Entry): boolean => clock <= (meta.get(clientId)?.clock ?? -1);
      return { counts: readEntries(decoding.readVarUint8Array(rest)).every(isEcho) ? "echo" : "other" };
    } catch (error) {
      throw error instanceof Refusal ? error : new Refusal(CLOSE.policy, "The message is malformed.");
    }
  }

  async #greet(stateVector: Uint8Array): Promise<void> {
    const { replica } = this;
    await replica.catchUp();
    if (replica.isOfOldHistory(Y.decodeStateVector(stateVector)))
      throw new Refusal(CLOSE.reset, "The room was reset. Start again with an empty Y.Doc.");
    await this.#tellStored();
    if (this.#greeted) return;
    this.#greeted = true;
    this.#tellFrame({ type: "control", epoch: replica.epoch, format: replica.format, lineage: replica.lineage });
    const limit = payloadLimitOf(this.connection.webSocket);
    if (limit === undefined) return;
    // Cap the limit, since the Postgres driver could not read a larger update back.
    const most = Math.min(limit - Buffer.byteLength(replica.documentId), LARGE_MESSAGE_BYTES);
    this.#tellFrame({ type: "limits", maxMessageBytes: Math.max(1, most) });
  }

  async #admit(update: Uint8Array): Promise<Admission> {
    const { connection, replica } = this;
    if (!connection.document.hasConnection(connection))
      throw new Refusal(CLOSE.unavailable, "The connection is closed.");
    // An agent sends an empty update to refresh, so tell it again whether the document exists.
    if (Buffer.compare(update, EMPTY_UPDATE) === 0) await this.#tellStored();
    // Hocuspocus itself refuses a reader's update.
    if (connection.readOnly) return replica.catchUp().then(() => "kept");
    const admission = await replica.admit(update, connection.context.coscribe?.user, this.release.originOf(connection));
    if (admission !== "kept") return admission;
    this.#tell((encoder) => {
      encoding.writeVarUint(encoder, MESSAGE.sequence);
      encoding.writeVarUint(encoder, replica.committed);
    });
    this.#tellPaused();
    return admission;
  }

  #tellPaused(): void {
    const { paused = "" } = this.replica;
    if (paused === this.#toldPaused) return;
    this.#toldPaused = paused;
    this.#tell((encoder) => {
      encoding.writeVarUint(encoder, MESSAGE.paused);
      encoding.writeVarString(encoder, paused);
    });
  }

  async #tellStored(): Promise<void> {
    const stored = this.wantsReceipts ? await this.replica.isStored() : undefined;
    if (stored === undefined) return;
    this.#tell((encoder) => {
      encoding.writeVarUint(encoder, MESSAGE.stored);
      encoding.writeVarUint(encoder, Number(stored));
    });
  }

  #tellFrame(frame: Frame): void {
    this.#tell((encoder) => encoding.writeUint8Array(encoder, encodeFrame(frame)));
  }

  #tell(body: (encoder: encoding.Encoder) => void): void {
    if (this.wantsReceipts) this.#send(body);
  }

  #send(body: (encoder: encoding.Encoder) => void): void {
    this.connection.send(writeMessage(this.release.addressOf(this.connection), body));
  }
}

/** The host makes the socket, and ws has no public way to read the `maxPayload` that it was given. Zero means none. */
function payloadLimitOf(socket: object): number | undefined {
  const limit = (socket as { _receiver?: { _maxPayload?: unknown } })._receiver?._maxPayload;
  if (typeof limit !== "number") return undefined;
  return limit > 0 ? limit : Number.POSITIVE_INFINITY;
}
