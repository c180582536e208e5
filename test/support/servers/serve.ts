import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { onTestFinished, vi } from "vitest";
import { WebSocket } from "ws";
import { WebsocketProvider } from "y-websocket";
import * as Y from "yjs";
import type { ServerOptions } from "../../../app/options.js";
import { openStore } from "../../../app/store.js";
import { catalogs } from "../../../src/dialects/index.js";
import { claimSource } from "../../../src/relay/announcement.js";
import { type RelayOptions, startRelay } from "../../../src/relay/index.js";
import { signTicket } from "../../../src/room/protocol/tickets.js";
import { closeStore } from "../../../src/store/stored-file.js";
import { BIN } from "../binary.js";
import type { Folder, Loose } from "../folder.js";

export const SECRET = "a secret that only the tests use: 0123456789";

export interface Server {
  url: string;
  port: number;
}

/** Waits until an assertion holds. The pauses grow, so that a long wait does not keep a core busy with checks. */
export function eventually<T>(check: () => T | Promise<T>): Promise<T> {
  let [failures, skips] = [0, 0];
  let last: unknown;
  const checkWhenDue = async () => {
    if (skips-- > 0) throw last;
    try {
      return await check();
    } catch (error) {
      [last, skips] = [error, Math.min(9, failures++ >> 1)];
      throw error;
    }
  };
  return vi.waitFor(checkWhenDue, { timeout: 20_000, interval: 10 });
}

/** A room server in this process, on a free port. It does not announce itself. */
export async function relay(
  docs: Folder,
  { markdown, ...options }: Partial<RelayOptions> & { markdown?: boolean } = {},
) {
  const { store } = await openStore(
    { source: { kind: "files", dir: docs.dir }, dataDir: docs.dataDir, markdown },
    {},
    catalogs(),
  );
  const logs: Loose[] = [];
  const log = (message: string, fields = {}) => logs.push({ message, ...fields });
  const server = await startRelay({ store, secret: SECRET, log, ...options });
  onTestFinished(async () => {
    await server.close();
    await store.state.close();
  });
  return { ...server, store, logs };
}

/** A room server in this process that agents on the folder find and join, as they do `coscribe serve`. */
export async function serveInProcess(docs: Folder, options: ServerOptions = {}) {
  const { store, prefix } = await openStore(
    { source: { kind: "files", dir: docs.dir }, dataDir: docs.dataDir, ...options },
    {},
    catalogs(),
  );
  const claim = claimSource(prefix);
  const server = await startRelay({ store, secret: SECRET, log() {} });
  claim.announce({ pid: process.pid, url: server.url, key: SECRET, secretGiven: true, markdown: options.markdown });
  let stopped: Promise<void> | undefined;
  const stop = () => {
    stopped ??= server.close().finally(() => {
      claim.release();
      return closeStore(store);
    });
    return stopped;
  };
  onTestFinished(stop);
  return { ...server, stop };
}

/**
 * `coscribe serve` from the built binary, on a free port unless one is given. Unless the process itself matters, use
 * `serveInProcess`, which starts many times faster.
 */
export async function serve(
  docs: Folder,
  { port = 0, args = [] as string[], env = { COSCRIBE_SECRET: SECRET } as Record<string, string> } = {},
) {
  const child = spawn(process.execPath, [BIN, "serve", "--port", String(port), ...args], {
    env: { PATH: process.env.PATH, ...docs.env, ...env },
  });
  let stderr = "";
  child.stderr.on("data", (chunk) => {
    stderr += chunk;
  });
  const exited = new Promise<number | null>((resolve) => child.on("close", resolve));
  /** Resolves with the exit code. */
  const stop = (signal: NodeJS.Signals = "SIGTERM") => {
    child.kill(signal);
    return exited;
  };
  onTestFinished(async () => void (await stop("SIGKILL")));
  const [url] = await Promise.race([once(createInterface(child.stdout), "line"), exited.then(() => [])]);
  if (!url) throw new Error(`coscribe serve did not start: ${stderr}`);
  return { url: url as string, port: Number(new URL(url).port), child, stop, stderr: () => stderr };
}

export function ticketFor(doc: string, { user = "ada", write = true, secret = SECRET } = {}) {
  return signTicket({ secret, user, doc, write });
}

/** A block's `text` field in a room. */
export function sharedText(ydoc: Y.Doc, blockId: string): Y.XmlText {
  return (ydoc.getMap("blocks").get(blockId) as Loose).get("data").get("text");
}

export function plainText(ydoc: Y.Doc, blockId: string): string {
  const runs: Loose[] = sharedText(ydoc, blockId).toDelta();
  return runs.map((run) => run.insert).join("");
}

/** An unmodified y-websocket client, once it has synced. */
export async function person(server: Server, documentId: string, { user = "ada", write = true, ticket = "" } = {}) {
  const ydoc = new Y.Doc();
  const provider = new WebsocketProvider(`ws://127.0.0.1:${server.port}/sync`, documentId, ydoc, {
    protocols: ["blok-sync.v1", ticket || (await ticketFor(documentId, { user, write }))],
    WebSocketPolyfill: WebSocket as Loose,
    disableBc: true,
    maxBackoffTime: 200,
  });
  const leave = () => {
    provider.destroy();
    ydoc.destroy();
  };
  onTestFinished(leave);
  await new Promise((resolve) => provider.once("sync", resolve));
  return {
    ydoc,
    provider,
    leave,
    ...typist(ydoc),
  };
}

/** How a person reads and types in a replica. */
export function typist(ydoc: Y.Doc) {
  return {
    text: (blockId: string) => plainText(ydoc, blockId),
    /** Types at an offset, or at the end. */
    type(blockId: string, text: string, at = sharedText(ydoc, blockId).length) {
      sharedText(ydoc, blockId).insert(at, text);
    },
  };
}
