import { Console } from "node:console";
import { PassThrough, type Readable, type Writable } from "node:stream";
import { setImmediate, setTimeout } from "node:timers/promises";
import { StdioServerTransport, serveStdio } from "@modelcontextprotocol/server/stdio";
import type { Runtime } from "../runtime.js";
import { serverFactory } from "./server.js";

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
  // The SDK drops pending answers as soon as its input ends, so give it a stream that stays open.
  const input = new PassThrough();
  stdin.pipe(input, { end: false });
  const transport = new StdioServerTransport(input, stdout, { maxBufferSize: MAX_MESSAGE_BYTES });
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

/** Sends all that `console` prints to standard error, until the returned function is called. */
function divertConsole(): () => void {
  const diverted = Object.entries(new Console(process.stderr));
  const before = diverted.map(([method]) => [method, console[method as keyof Console]]);
  Object.assign(console, Object.fromEntries(diverted));
  return (): void => {
    Object.assign(console, Object.fromEntries(before));
  };
}
