import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { toNodeHandler } from "@modelcontextprotocol/node";
import { ApiError, messageOf } from "../errors.js";
import { bytesWithin } from "./body.js";
import { DEFAULT_BODY_BYTES, type Endpoint, tooLarge } from "./endpoint.js";
import { type HttpOptions, parseAddress } from "./options.js";

export type NodeHandler = (request: IncomingMessage, response: ServerResponse, next?: () => void) => Promise<void>;

/** How long the last answers may take to reach slow readers. */
const LINGER_MS = 2000;

/** The endpoint for `node:http`, Express and their kind. With `next`, other paths are passed on. */
export function nodeHandlerOf(endpoint: Endpoint, { limits }: HttpOptions): NodeHandler {
  const limit = limits?.bodyBytes ?? DEFAULT_BODY_BYTES;
  return async (request: IncomingMessage & { originalUrl?: string; body?: unknown }, response, next): Promise<void> => {
    // A router strips the path that it mounted the handler at.
    const url = request.originalUrl ?? request.url ?? "/";
    if (typeof next === "function" && !endpoint.serves(url.split("?")[0] ?? "")) return next();
    const { method, headers } = request;
    const parsedBody = request.readableEnded ? request.body : undefined;
    // The declared length also holds a body that a framework has read to the limit. One that breaks off counts as empty.
    const bytes =
      Number(headers["content-length"]) > limit
        ? undefined
        : await bytesWithin(limit, request).catch(() => Buffer.alloc(0));
    // The rest of a body that is too large stays unread, so its connection cannot be used again.
    const fetch = async (given: Request): Promise<Response> =>
      bytes ? endpoint.fetch(given, { parsedBody, bytes }) : tooLarge(limit, { connection: "close" });
    // The SDK gets no body and so needs no limit. It would decode leniently, and into a web stream, which is slower.
    const bodiless = { method, url, headers, async *[Symbol.asyncIterator](): AsyncGenerator<never> {} };
    await toNodeHandler({ fetch }, { maxRequestBodySize: Number.MAX_SAFE_INTEGER })(bodiless, response);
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
