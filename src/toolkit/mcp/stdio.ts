import { Console } from "node:console";
import type { Readable, Writable } from "node:stream";
import { setImmediate, setTimeout } from "node:timers/promises";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import { jsonIn } from "../http/body.js";
import type { Runtime } from "../runtime.js";
import { serverFactory } from "./server.js";
import { utf8Lines } from "./utf8-lines.js";

/** Room for a 100 MiB file sent as base64. A longer message ends the connection. */
const MAX_MESSAGE_BYTES = 160 * 1024 * 1024;

/** How long calls in flight may still answer after the input has closed. */
const GRACE_MS = 5000;

export interface Serving {
  /** Resolves when the server has stopped and released everything. */
  closed: Promise<void>;
  close(): Promise<void>;
}

/** Serves MCP on a pair of streams until the input ends. */
export function serveOverStdio<Context>(runtime: Runtime<Context>, stdin: Readable, stdout: Writable): Serving {
  // One stray console.log would corrupt the protocol.
  const restoreConsole = stdout === process.stdout ? divertConsole() : undefined;
  // The SDK would read other bytes than UTF-8 as U+FFFD, and a tool would store that.
  const input = utf8Lines(MAX_MESSAGE_BYTES, (line) => refuseEncoding(transport, line));
  // The SDK drops pending answers as soon as its input ends, so give it a stream that stays open.
  stdin.pipe(input, { end: false });
  const transport: StdioServerTransport = new StdioServerTransport(input, stdout, { maxBufferSize: MAX_MESSAGE_BYTES });
  const factory = serverFactory(runtime);
  const connection = serveStdio(() => factory(), {
    transport,
    onerror: (error): void => runtime.log("stdio error", { error: error.name }),
  });

  let stop = (): void => {};
  const closed = new Promise<void>((resolve) => {
    stop = resolve;
  }).then(async () => {
    await setImmediate();
    await Promise.race([runtime.idle(), setTimeout(GRACE_MS, undefined, { ref: false })]);
    await setImmediate();
    stdin.unpipe(input).pause();
    await connection.close();
    await runtime.close().finally(restoreConsole);
  });
  stdin.once("end", stop).once("close", stop).once("error", stop);
  const sdkClose = transport.onclose;
  transport.onclose = (): void => {
    sdkClose?.();
    stop();
  };
  return {
    closed,
    close: (): Promise<void> => {
      stop();
      return closed;
    },
  };
}

/** Fails the client's request, or the request of ours that the client was answering. */
function refuseEncoding(transport: StdioServerTransport, line: Buffer): void {
  const { id, method } = Object(jsonIn(Buffer.from(line.toString())));
  if (typeof id !== "string" && typeof id !== "number") return;
  const failure = { jsonrpc: "2.0", id, error: { code: -32_700, message: "The message is not UTF-8." } } as const;
  if (method === undefined) transport.onmessage?.(failure);
  else transport.send(failure).catch(() => {});
}

/** Sends all that `console` prints to standard error, until the returned function is called. */
function divertConsole(): () => void {
  const diverted = Object.entries(new Console(process.stderr));
  const before = diverted.map(([method]) => [method, console[method as keyof Console]]);
  Object.assign(console, Object.fromEntries(diverted));
  return (): void => {
    Object.assign(console, Object.fromEntries(before));
  };
}
