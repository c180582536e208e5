import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import { WebSocket } from "ws";
import { WebsocketProvider } from "y-websocket";
import * as Y from "yjs";
import { signTicket } from "../../dist/index.js";
import { BIN } from "./stdio.mjs";

// A stock client logs each of Blok's own frames as one that it cannot read.
const { error } = console;
console.error = (...words) => words[0] !== "Unable to compute message" && error(...words);

export const SECRET = "a secret that only the benchmark uses: 0123456789";

/** Starts a Node program, and waits for the first line that it prints. */
export async function startProgram(scratch, args, env = {}) {
  const child = spawn(process.execPath, args, { env, stdio: ["pipe", "pipe", "ignore"] });
  const closed = once(child, "close");
  const stop = () => {
    child.kill();
    return closed;
  };
  scratch.defer(stop);
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const line = async () => (await lines.next()).value;
  return { child, stop, line, first: await line() };
}

/** `coscribe serve` on a folder. A process started with `env` joins its rooms. */
export async function startServe(scratch, folder) {
  const env = { COSCRIBE_SOURCE: `files:${folder}`, COSCRIBE_DATA_DIR: scratch.folder(), COSCRIBE_SECRET: SECRET };
  const { child, stop, first } = await startProgram(scratch, [BIN, "serve", "--port", "0"], env);
  return { env, stop, pid: child.pid, url: first, syncUrl: `ws://127.0.0.1:${new URL(first).port}/sync` };
}

/** A stock y-websocket client, once it has synced. */
export async function joinAsPerson(syncUrl, doc, user = "person") {
  const ydoc = new Y.Doc();
  const protocols = ["blok-sync.v1", await signTicket({ secret: SECRET, user, doc, write: true })];
  const provider = new WebsocketProvider(syncUrl, doc, ydoc, {
    protocols,
    WebSocketPolyfill: WebSocket,
    disableBc: true,
  });
  await new Promise((resolve) => provider.once("sync", resolve));
  const leave = () => {
    provider.destroy();
    ydoc.destroy();
  };
  return { ydoc, leave, text: (id) => ydoc.getMap("blocks").get(id).get("data").get("text") };
}

export function nextUpdate(ydoc) {
  return new Promise((resolve) => ydoc.once("update", () => resolve(performance.now())));
}
