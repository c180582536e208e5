import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer } from "node:stream/consumers";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { ApiError, messageOf } from "../errors.js";
import { DEFAULT_BODY_BYTES, type Endpoint } from "./endpoint.js";
import { type HttpOptions, parseAddress } from "./options.js";

export type NodeHandler = (request: IncomingMessage, response: ServerResponse, next?: () => void) => Promise<void>;

/** How long the last answers may take to reach slow readers. */
const LINGER_MS = 2000;
/** Throws on other encodings, whose letters would be saved as U+FFFD. */
const UTF8 = new TextDecoder("utf-8", { fatal: true });

/** The endpoint for `node:http`, Express and their kind. With `next`, other paths are passed on. */
export function nodeHandlerOf(endpoint: Endpoint, { auth, limits }: HttpOptions): NodeHandler {
  const limit = limits?.bodyBytes ?? DEFAULT_BODY_BYTES;
  return async (request: IncomingMessage & { originalUrl?: string; body?: unknown }, response, next): Promise<void> => {
    // A router strips the path that it mounted the handler at.
    const url = request.originalUrl ?? request.url ?? "/";
    if (typeof next === "function" && !endpoint.serves(url.split("?")[0] ?? "")) return next();
    request.url = url;
    // A body that a framework has read is still held to the limit, by its declared length.
    const length = Number(request.headers["content-length"]);
    const parsed = request.readableEnded && !(length > limit) ? request.body : undefined;
    // A body costs less read here than through a web stream. Only a host's own sign-in may need it in the request.
    const isDirect = !request.readableEnded && length <= limit && auth.kind !== "custom";
    const bodyText = isDirect
      ? await buffer(request)
          .then((bytes) => UTF8.decode(bytes))
          .catch(() => "")
      : undefined;
    const fetch: Endpoint["fetch"] = (given, options) => endpoint.fetch(given, { ...options, bodyText });
    await toNodeHandler({ fetch }, { maxRequestBodySize: limit })(request, response, parsed);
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
