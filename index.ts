import { checkOptions } from "./app/check-options.js";
import { definition } from "./app/definition.js";
import type { ServerOptions } from "./app/options.js";
import { Runtime } from "./src/toolkit/runtime.js";
import { Settings } from "./src/toolkit/settings.js";
import { type Serving, serveOverStdio } from "./src/toolkit/stdio.js";

export type { CustomSource } from "./sources/custom.js";
export { signTicket, type TicketOptions } from "./src/room/tickets.js";
export type { ServerOptions };

export interface Server {
  /** Starts serving. Over stdio the server also stops by itself when its input closes. */
  start(): Promise<void>;
  /** Lets the calls in flight finish, then releases everything. */
  stop(): Promise<void>;
}

/**
 * Runs Coscribe's MCP server inside your own program.
 *
 * @example
 * const server = createServer({ transport: { kind: "stdio" }, auth: { kind: "none" }, source: { kind: "files", dir: "docs" } });
 * await server.start();
 */
export function createServer(options: ServerOptions): Server {
  checkOptions(options);
  const settings = new Settings(new Map(options.readOnly ? [["read-only", ["1"]]] : []));
  const runtime = new Runtime(
    definition(() => options),
    settings,
    process.env,
    (text) => process.stderr.write(text),
  );
  let serving: Serving | undefined;
  return {
    async start(): Promise<void> {
      serving ??= serveOverStdio(runtime, process.stdin, process.stdout);
    },
    async stop(): Promise<void> {
      await serving?.close();
      serving = undefined;
    },
  };
}
