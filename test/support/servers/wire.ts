import { randomBytes } from "node:crypto";
import { expect, onTestFinished } from "vitest";
import { type ClientOptions, WebSocket } from "ws";
import * as Y from "yjs";
import { decodeFrame, encodeFrame, type Frame } from "../../../src/room/protocol/frames.js";
import { eventually, type Server, sharedText, ticketFor } from "./serve.js";

export interface WireOptions extends ClientOptions {
  user?: string;
  write?: boolean;
  path?: string;
  protocols?: string[];
  ydoc?: Y.Doc;
}

/** A bare socket, for tests that speak the protocol frame by frame. `status` is the handshake's HTTP status. */
export async function wire(server: Server, documentId: string, options: WireOptions = {}) {
  const { user, write, path = `/sync/${encodeURIComponent(documentId)}`, ydoc = new Y.Doc(), ...rest } = options;
  const { protocols = ["blok-sync.v2", "blok-sync.v1", await ticketFor(documentId, { user, write })], ...client } =
    rest;
  const socket = new WebSocket(`ws://127.0.0.1:${server.port}${path}`, protocols, client).on("error", () => {});
  onTestFinished(() => socket.terminate());
  const frames: Frame[] = [];
  socket.on("message", (data: Buffer) => {
    const frame = decodeFrame(new Uint8Array(data));
    if (frame.type === "step2" || frame.type === "update") Y.applyUpdate(ydoc, frame.update);
    frames.push(frame);
  });
  const closed = new Promise<number>((resolve) => socket.on("close", resolve));
  const status = await new Promise<number | undefined>((resolve) => {
    socket.on("open", () => resolve(101)).on("unexpected-response", (_, response) => resolve(response.statusCode));
  });
  const send = (frame: Frame) => socket.send(encodeFrame(frame));
  /** Takes the oldest frame of one of these types. */
  const next = <Type extends Frame["type"]>(...types: Type[]) =>
    eventually(() => {
      const index = frames.findIndex((frame) => types.includes(frame.type as Type));
      expect(index, `a frame of type ${types}`).not.toBe(-1);
      return frames.splice(index, 1)[0] as Extract<Frame, { type: Type }>;
    });
  const sync = () => {
    send({ type: "step1", stateVector: Y.encodeStateVector(ydoc) });
    return next("step2");
  };
  return { socket, status, closed, frames, ydoc, send, next, sync };
}

/** A synced blok-sync.v2 client. */
export async function member(server: Server, documentId: string, options: WireOptions = {}) {
  const client = await wire(server, documentId, options);
  const { lineage } = await client.next("control");
  await client.sync();
  const operation = (update: Uint8Array) =>
    ({ type: "operation", lineage, operationId: randomBytes(16).toString("hex"), update }) as const;
  return {
    ...client,
    lineage,
    operation,
    /** Appends text locally, and returns the operation that would deliver it. */
    append(blockId: string, text: string) {
      const [before, shared] = [Y.encodeStateVector(client.ydoc), sharedText(client.ydoc, blockId)];
      shared.insert(shared.length, text);
      return operation(Y.encodeStateAsUpdate(client.ydoc, before));
    },
    submit(frame: Frame) {
      client.send(frame);
      return client.next("ack", "rejection");
    },
  };
}
