import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { ApiError, messageOf } from "../errors.js";
import { DEFAULT_BODY_BYTES, type Endpoint } from "./endpoint.js";
import { type HttpOptions, parseAddress } from "./options.js";

export type NodeHandler = (request: IncomingMessage, response: ServerResponse, next?: () => void) => Promise<void>;

/** How long the last answers may take to reach slow readers. */
const LINGER_MS = 2000;

/** The endpoint for `node:http`, Express and their kind. With `next`, other paths are passed on. */
export function nodeHandlerOf(endpoint: Endpoint, { limits }: HttpOptions): NodeHandler {
  const limit = limits?.bodyBytes ?? DEFAULT_BODY_BYTES;
  const handle = toNodeHandler(endpoint, { maxRequestBodySize: limit });
  return async (request: IncomingMessage & { originalUrl?: string; body?: unknown }, response, next): Promise<void> => {
    // A router strips the path that it mounted the handler at.
    const url = request.originalUrl ?? request.url ?? "/";
    if (typeof next === "function" && !endpoint.serves(url.split("?")[0] ?? "")) return next();
    request.url = url;
    // A body that a framework has read is still held to the limit, by its declared length.
    const parsed = request.readableEnded && !(Number(request.headers["content-length"]) > limit);
    await handle(request, response, parsed ? request.body : undefined);
  };
}

/** Listens on the options' address. `close` drains the calls in flight first. */
export async function listen(
  endpoint: Endpoint,
  options: HttpOptions & { listen: string },
): Promise<{ url: string; close(): Promise<void> }> {
  const { host, hostname, port } = parseAddress(options.listen);
  const server = createServer(nodeHandlerOf(endpoint, options)).listen(port, host);
  await once(server, "listening").catch((cause: unknown) => {
    throw new ApiError(`Cannot listen on ${options.listen}: ${messageOf(cause)}`, {
      code: "ADDRESS_UNAVAILABLE",
      hint: "Choose another --http address.",
    });
  });
  return {
    url: `http://${hostname}:${(server.address() as AddressInfo).port}${options.path ?? "/mcp"}`,
    async close(): Promise<void> {
      const closed = once(server.close(), "close");
      await endpoint.close();
      const sweep = setInterval(() => server.closeIdleConnections(), 20);
      const cut = setTimeout(() => server.closeAllConnections(), LINGER_MS);
      await closed;
      clearInterval(sweep);
      clearTimeout(cut);
    },
  };
}
