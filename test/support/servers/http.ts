import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer as createHttpServer, type IncomingMessage, request, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { createInterface } from "node:readline";
import { buffer, text } from "node:stream/consumers";
import { StreamableHTTPClientTransport as ModernTransport } from "@modelcontextprotocol/client";
import { StreamableHTTPClientTransport as LegacyTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { onTestFinished } from "vitest";
import { createServer, type ServerOptions } from "../../../index.js";
import { BIN, type ClientOptions, officialClient } from "../binary.js";
import type { Folder, Loose } from "../folder.js";

/** A loopback server that stands for a host's service. */
export async function service(handle: (request: IncomingMessage, response: ServerResponse, body: Buffer) => unknown) {
  const server = createHttpServer(async (incoming, response) => handle(incoming, response, await buffer(incoming)));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => {
    server.closeAllConnections();
    server.close();
  };
  onTestFinished(close);
  return { url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`, close };
}

/** `createServer` on a free port, in this process. */
export async function hosted(place: Folder, { transport, ...options }: Loose & Omit<ServerOptions, "transport"> = {}) {
  const server = createServer({
    transport: { kind: "http", listen: "127.0.0.1:0", ...transport },
    source: { kind: "files", dir: place.dir },
    dataDir: place.dataDir,
    authorize: () => true,
    ...options,
  });
  await server.start();
  onTestFinished(() => server.stop());
  return { url: server.url as string, server };
}

/** A Node program that logs where it listens, in its first line on either stream. */
export async function listening(args: string[], env: Record<string, string>) {
  const child = spawn(process.execPath, args, { env });
  const lines: string[] = [];
  const exited = once(child, "close").then(([code]) => code);
  const stop = (signal?: NodeJS.Signals) => {
    child.kill(signal);
    return exited;
  };
  onTestFinished(async () => void (await stop()));
  const firsts = [child.stdout, child.stderr].map((stream) =>
    once(
      createInterface(stream).on("line", (line) => lines.push(line)),
      "line",
    ),
  );
  const url = /http:\/\/[^"]+/.exec(String(await Promise.race(firsts)))?.[0];
  if (!url) throw new Error(`It did not start: ${lines.join("\n")}`);
  return { url, lines, stop };
}

export const hostedBinary = (flags: string[], env: Record<string, string>) =>
  listening([BIN, "--http", "127.0.0.1:0", ...flags], env);

export async function connectHttp(
  url: string,
  options: ClientOptions & { headers?: Record<string, string>; authProvider?: Loose } = {},
) {
  const { era = "2025", headers, authProvider } = options;
  const client = officialClient(options);
  await client.connect(
    new (era === "2025" ? LegacyTransport : ModernTransport)(new URL(url), { requestInit: { headers }, authProvider }),
  );
  const call = async (tool: string, input: object = {}): Promise<Loose> =>
    (await client.callTool({ name: tool, arguments: input })).structuredContent;
  return { client, call };
}

/** One bare HTTP request. Unlike `fetch`, it can set Host. */
export async function send(
  url: string,
  { method = "POST", headers = {} as Record<string, string>, body = undefined as unknown } = {},
) {
  const sent = request(url, {
    method,
    agent: false,
    headers: { "content-type": "application/json", accept: "application/json, text/event-stream", ...headers },
  });
  const isRaw = body === undefined || typeof body === "string" || Buffer.isBuffer(body);
  sent.on("error", () => {}).end(isRaw ? body : JSON.stringify(body));
  const [response] = await once(sent, "response");
  const raw = await text(response);
  return { status: response.statusCode as number, headers: response.headers, raw, json: (): Loose => JSON.parse(raw) };
}

export const toolCall = (name: string, args: object = {}, id: number | string = 1) => ({
  jsonrpc: "2.0",
  id,
  method: "tools/call",
  params: { name, arguments: args },
});

/** A promise with its resolver, for holding a call until the test lets it go. */
export function gate() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { open, opened };
}
