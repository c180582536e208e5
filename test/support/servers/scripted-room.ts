import { randomBytes } from "node:crypto";
import { once } from "node:events";
import type { IncomingMessage } from "node:http";
import type { AddressInfo } from "node:net";
import { onTestFinished } from "vitest";
import { type WebSocket, WebSocketServer } from "ws";
import * as Y from "yjs";
import { decodeFrame, encodeFrame, type Frame, PROTOCOL_V2 } from "../../../src/room/protocol/frames.js";

export const randomId = () => randomBytes(16).toString("hex");

export interface Peer {
  ws: WebSocket;
  request: IncomingMessage;
  /** The last subprotocol offered. */
  ticket: string | undefined;
  frames: Frame[];
  send(frame: Frame): void;
}

/** A Blok room server for one document, on loopback until the test ends. Its fields and hooks change how it behaves. */
export class ScriptedRoom {
  ydoc = new Y.Doc();
  lineage = randomId();
  format = 2;
  /** The subprotocol to pick; false picks none. */
  protocol: string | false = PROTOCOL_V2;
  maxMessageBytes = 1 << 20;
  ackFirst = false;
  /** Refuses upgrades with this HTTP status. */
  status: number | undefined;
  /** Return true to leave out the greeting. */
  onConnect: ((peer: Peer) => unknown) | undefined;
  /** Return true to leave out the usual answer. */
  onFrame: ((frame: Frame, peer: Peer) => unknown) | undefined;
  readonly peers: Peer[] = [];
  /** Operation ids, in the order they were first applied. */
  readonly journal: string[] = [];
  url = "";

  static async start(settings: Partial<ScriptedRoom> = {}): Promise<ScriptedRoom> {
    const room = Object.assign(new ScriptedRoom(), settings);
    const server = new WebSocketServer({
      host: "127.0.0.1",
      port: 0,
      handleProtocols: () => room.protocol,
      verifyClient: (_info, done) => done(room.status === undefined, room.status),
    });
    server.on("connection", (ws, request) => room.accept(ws, request));
    await once(server, "listening");
    room.url = `ws://127.0.0.1:${(server.address() as AddressInfo).port}/sync`;
    onTestFinished(() => {
      room.drop();
      server.close();
    });
    return room;
  }

  /** The frames of a type that were received, over all sockets. */
  received<T extends Frame["type"]>(type: T) {
    return this.peers.flatMap((peer) => peer.frames).filter((f): f is Extract<Frame, { type: T }> => f.type === type);
  }

  broadcast(frame: Frame): void {
    for (const peer of this.peers) peer.send(frame);
  }

  /** Changes the document as a person would. */
  edit(change: (ydoc: Y.Doc) => void): void {
    this.broadcast({ type: "update", update: updateOf(this.ydoc, change) });
  }

  /** Closes every socket, or with no code cuts it. */
  drop(code?: number): void {
    for (const { ws } of this.peers) code ? ws.close(code) : ws.terminate();
  }

  /** Starts an empty history, and tells nobody. */
  reset(): void {
    this.ydoc = new Y.Doc();
    this.lineage = randomId();
  }

  private accept(ws: WebSocket, request: IncomingMessage): void {
    const ticket = request.headers["sec-websocket-protocol"]?.split(/, */).at(-1);
    const peer: Peer = { ws, request, ticket, frames: [], send: (frame) => ws.send(encodeFrame(frame)) };
    this.peers.push(peer);
    ws.on("error", () => {});
    if (this.onConnect?.(peer) === true) return;
    ws.on("message", (data: Buffer) => {
      const frame = decodeFrame(new Uint8Array(data));
      peer.frames.push(frame);
      if (this.onFrame?.(frame, peer) !== true) this.answer(frame, peer);
    });
    peer.send({ type: "control", epoch: 0, format: this.format, lineage: this.lineage });
    peer.send({ type: "limits", maxMessageBytes: this.maxMessageBytes });
  }

  private answer(frame: Frame, peer: Peer): void {
    const others = this.peers.filter((other) => other !== peer);
    if (frame.type === "step1") {
      peer.send({ type: "step2", update: Y.encodeStateAsUpdate(this.ydoc, frame.stateVector) });
      peer.send({ type: "step1", stateVector: Y.encodeStateVector(this.ydoc) });
    } else if (frame.type === "awareness") for (const other of others) other.send(frame);
    else if (frame.type === "step2" || frame.type === "update") {
      if (peer.ws.protocol === PROTOCOL_V2) peer.ws.close(1008);
      else {
        Y.applyUpdate(this.ydoc, frame.update);
        for (const other of others) other.send({ type: "update", update: frame.update });
      }
    } else if (frame.type === "operation") {
      const { lineage, operationId, update } = frame;
      if (lineage !== this.lineage) peer.send({ type: "rejection", lineage, operationId, code: "lineage-mismatch" });
      else {
        if (!this.journal.includes(operationId)) this.journal.push(operationId);
        Y.applyUpdate(this.ydoc, update);
        if (!this.ackFirst) this.broadcast({ type: "update", update });
        peer.send({ type: "ack", lineage, operationId, serverSequence: `${this.journal.indexOf(operationId) + 1}` });
        if (this.ackFirst) this.broadcast({ type: "update", update });
      }
    }
  }
}

/** Makes a change in one transaction and returns its update. */
export function updateOf(ydoc: Y.Doc, change: (ydoc: Y.Doc) => void): Uint8Array {
  let update: Uint8Array = Uint8Array.of(0, 0);
  const keep = (bytes: Uint8Array) => {
    update = bytes;
  };
  ydoc.on("update", keep);
  ydoc.transact(() => change(ydoc));
  ydoc.off("update", keep);
  return update;
}
