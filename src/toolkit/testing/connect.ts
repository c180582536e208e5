import { PassThrough, type Readable, type Writable } from "node:stream";
import type {
  CallToolResult,
  Client,
  ElicitRequest,
  ElicitResult,
  Tool as McpTool,
} from "@modelcontextprotocol/client";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import type { App } from "../app.js";
import type { Env, Progress } from "../tool.js";
import { captured } from "./cli.js";

/** `legacy` opens with the handshake of 2025, and `modern` speaks the revision of 2026-07-28. */
export type Era = "legacy" | "modern";

/** How `connect` starts the app, and how its client behaves. */
export interface ConnectOptions {
  /** All the variables that the app sees. Default: none. */
  env?: Env;
  /** Settings, as they would follow `mcp` on the command line. */
  args?: string[];
  /** Default: `legacy`. */
  era?: Era;
  clientInfo?: { name: string; version: string };
  /** Answers a form as the person would. Without it, the client says that it cannot ask anyone. */
  elicit?(form: ElicitRequest["params"]): ElicitResult | Promise<ElicitResult>;
}

/** An MCP client that `connect` has connected to an app. Close it when the test ends. */
export interface Connection {
  /** The official MCP client, for resources, prompts and the rest of the protocol. */
  client: Client;
  listTools(): Promise<McpTool[]>;
  callTool(
    name: string,
    args?: Record<string, unknown>,
    options?: { onProgress?(progress: Progress): void; signal?: AbortSignal },
  ): Promise<CallToolResult>;
  /** What the server has logged so far. */
  stderr(): string;
  /** Resolves when the server has stopped and released its context. */
  close(): Promise<void>;
}

/** Connects the official client to a server's streams. `ended` says why the server stopped, should it do so first. */
export async function openClient(
  server: { stdin: Writable; stdout: Readable; ended: Promise<string> },
  { era = "legacy", clientInfo = { name: "toolkit-test", version: "1.0.0" }, elicit }: ConnectOptions,
): Promise<Client> {
  const sdk = await import("@modelcontextprotocol/client");
  const client = new sdk.Client(clientInfo, {
    capabilities: elicit ? { elicitation: { form: {} } } : {},
    ...(era === "modern" && { versionNegotiation: { mode: { pin: "2026-07-28" } } }),
  });
  if (elicit) client.setRequestHandler("elicitation/create", ({ params }) => elicit(params));
  // Lines of JSON on two streams are the same from either end.
  const transport = new StdioServerTransport(server.stdout, server.stdin, { maxBufferSize: 256 * 1024 * 1024 });
  const stopped = await Promise.race([client.connect(transport), server.ended]);
  if (typeof stopped !== "string") return client;
  await transport.close();
  throw new Error(stopped);
}

/**
 * Serves an app in this process, through the same stdio entry as its binary, and connects a client to it.
 *
 * @example
 * const server = await connect(app);
 * const result = await server.callTool("list_notes");
 * await server.close();
 */
export async function connect(app: Pick<App, "run">, options: ConnectOptions = {}): Promise<Connection> {
  const [stdin, stdout, stderr] = [new PassThrough(), new PassThrough(), captured()];
  const ended = app
    .run(["mcp", ...(options.args ?? [])], { env: options.env ?? {}, stdin, stdout, stderr: stderr.stream })
    .then((code) => `The server stopped with exit code ${code}. ${stderr.text()}`.trim());
  const client = await openClient({ stdin, stdout, ended }, options).catch((error: unknown) => {
    stdin.end();
    throw error;
  });
  return {
    client,
    listTools: async () => (await client.listTools()).tools,
    callTool: (name, args = {}, { onProgress, signal } = {}) =>
      client.callTool({ name, arguments: args }, { onprogress: onProgress, signal }),
    stderr: stderr.text,
    async close(): Promise<void> {
      await client.close();
      stdin.end();
      stdout.resume();
      await ended;
    },
  };
}
