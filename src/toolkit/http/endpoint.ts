import { createMcpHandler, isLegacyRequest } from "@modelcontextprotocol/server";
import type { Caller } from "../caller.js";
import { serverFactory } from "../mcp/server.js";
import type { Runtime } from "../runtime.js";
import type { Identity } from "../tool.js";
import { type Authenticator, customAuthenticator, type Need, refusal, tokenAuthenticator } from "./auth.js";
import { bytesWithin, jsonIn, NOT_JSON } from "./body.js";
import { siteGuard } from "./guard.js";
import { DEFAULT_CALL_TIMEOUT_MS, RateLimiter, rpcError } from "./limits.js";
import { type HttpOptions, scopesOf } from "./options.js";
import { answerPage, type Pages } from "./pages.js";
import { clientNameOf, couldAsk, hasApps, hasOwnPrompt, LegacySessions } from "./sessions.js";

export const DEFAULT_BODY_BYTES = 4 * 1024 * 1024;

/** The requests that do the app's work, and so count towards the calls in flight. */
const CALLS = ["tools/call", "resources/list", "resources/read"];

/** A request's body, where it has been read already. */
interface ReadBody {
  /** The JSON, as a framework parsed it. */
  parsedBody?: unknown;
  bytes?: Buffer;
}

export interface Endpoint {
  /** Whether a path is one of the endpoint's. */
  serves(pathname: string): boolean;
  fetch(request: Request, options?: ReadBody): Promise<Response>;
  /** Refuses new requests, and resolves once those in flight are answered. */
  close(): Promise<void>;
}

type Message = {
  id?: unknown;
  method?: unknown;
  params?: { name?: unknown; arguments?: unknown; requestId?: unknown };
} | null;

async function authenticatorOf(
  options: HttpOptions,
  runtime: Pick<Runtime, "readOnly" | "log">,
): Promise<Authenticator | undefined> {
  const { auth } = options;
  if (auth.kind === "oauth") return (await import("./oauth.js")).oauthAuthenticator(auth, options, runtime);
  if (auth.kind === "token") return tokenAuthenticator(auth.token, options);
  return auth.kind === "custom" ? customAuthenticator(auth, options) : undefined;
}

/** Streamable HTTP for 2025 and 2026-07-28 clients, behind the site guard, the sign-in and the limits. */
export async function createEndpoint<Context>(runtime: Runtime<Context>, options: HttpOptions): Promise<Endpoint> {
  const { path = "/mcp", limits = {} } = options;
  const scopes = scopesOf(options);
  const { bodyBytes = DEFAULT_BODY_BYTES, callTimeoutMs = DEFAULT_CALL_TIMEOUT_MS } = limits;
  const authenticator = await authenticatorOf(options, runtime);
  const [guard, shares] = [siteGuard(options), new RateLimiter(limits)];
  const pages = runtime.app.pages?.(runtime.settings);
  const factory = serverFactory(runtime);
  const modern = createMcpHandler(({ requestInfo }) => factory(requestInfo?.headers), {
    legacy: "reject",
    maxRequestBodySize: bodyBytes,
  });
  const legacy = new LegacySessions((request) => factory(request.headers));
  /** A 2025 client cancels a call in a later request. */
  const cancellable = new Map<string, AbortController>();
  const answering = new Set<Promise<unknown>>();
  let closing = false;

  const isEndpoint = (pathname: string): boolean => pathname.replace(/\/$/, "") === path.replace(/\/$/, "");
  // A write scope also allows reading.
  const grants = (identity: Identity | undefined, need: Need): boolean =>
    !identity || identity.scopes.some((scope) => scopes.write.includes(scope) || scopes[need].includes(scope));

  const exchange = async (request: Request, identity: Identity | undefined, body: unknown): Promise<Response> => {
    const messages = [body].flat() as Message[];
    const calls = messages.filter((message) => CALLS.includes(String(message?.method)));
    const mayWrite = grants(identity, "write");
    // A read-only server refuses a write itself, since a wider scope would not help.
    for (const call of mayWrite || runtime.readOnly
      ? []
      : calls.filter((message) => message?.method === "tools/call")) {
      const writes = await runtime.writes(String(call?.params?.name), call?.params?.arguments);
      if (writes && authenticator) return authenticator.refuseScope(request, "write");
    }
    const principal = identity?.principal ?? "";
    const session = request.headers.get("mcp-session-id");
    const keyOf = (id: unknown): string => JSON.stringify([principal, session, id]);
    for (const message of messages) {
      if (message?.method === "notifications/cancelled") cancellable.get(keyOf(message.params?.requestId))?.abort();
    }
    const release = shares.admit(principal, calls.length);
    if (release instanceof Response) return release;

    const { headers } = request;
    // A fast path: a single 2026 call needs no detection of its protocol, and the SDK cancels it when its connection
    // closes.
    const plainlyModern =
      calls.length === 1 && calls[0] === body && headers.get("mcp-protocol-version") === "2026-07-28";
    const cancel = plainlyModern && session === null ? undefined : new AbortController();
    const key = session !== null && calls.length === 1 ? keyOf(calls[0]?.id) : undefined;
    if (key && cancel) cancellable.set(key, cancel);
    const done = (): void => {
      release();
      if (key) cancellable.delete(key);
    };
    request.signal.addEventListener("abort", () => [cancel?.abort(), done()], { once: true });
    const caller: Partial<Caller> = { transport: "http", identity, mayWrite, headers, timeoutMs: callTimeoutMs };
    if (couldAsk(request)) caller.canAsk = true;
    const extra = {
      caller,
      cancelled: cancel?.signal,
      clientName: clientNameOf(request),
      ownPrompt: hasOwnPrompt(request),
      showsApps: hasApps(request),
    };
    const given = { parsedBody: body, authInfo: { token: "", clientId: "", scopes: [], extra } };
    try {
      const response = await (!plainlyModern && (await isLegacyRequest(request, body))
        ? legacy.handle(request, principal, given)
        : modern.fetch(request, given));
      const streams =
        calls.length > 0 && response.body && response.headers.get("content-type")?.startsWith("text/event-stream");
      if (streams) return new Response(response.body.pipeThrough(new TransformStream({ flush: done })), response);
      done();
      return response;
    } catch (error) {
      done();
      throw error;
    }
  };

  const page = (
    request: Request,
    identity: Identity | undefined,
    own: Pages<Context>,
  ): Response | Promise<Response> => {
    const release = shares.admit(identity?.principal ?? "", 1);
    if (release instanceof Response) return release;
    const { signal, url } = request;
    const caller: Caller = {
      surface: "mcp",
      transport: "http",
      clientName: "http",
      identity,
      signal,
      timeoutMs: callTimeoutMs,
    };
    const read = (): Promise<string> => runtime.serve(caller, (ctx) => own.read(new URL(url), ctx));
    return answerPage(request, read, runtime.log).finally(release);
  };

  const route = async (request: Request, { parsedBody, bytes }: ReadBody): Promise<Response> => {
    const { pathname } = new URL(request.url);
    if (closing) return rpcError(503, "The server is shutting down.", { "retry-after": "1", connection: "close" });
    const isPage = !isEndpoint(pathname) && pages?.serves(pathname);
    if (!isEndpoint(pathname) && !isPage)
      return authenticator?.route?.(pathname) ?? refusal(404, "not_found", `The MCP endpoint is ${path}.`);
    const identity = await authenticator?.authenticate(request);
    if (identity instanceof Response) return identity;
    if (authenticator && !grants(identity, "read")) return authenticator.refuseScope(request, "read");
    if (pages && isPage) return page(request, identity, pages);
    const body = parsedBody ?? (request.method === "POST" ? await readJson(request, bodyBytes, bytes) : undefined);
    return body instanceof Response ? body : exchange(request, identity, body);
  };

  return {
    serves: (pathname: string): boolean =>
      isEndpoint(pathname) || pathname === "/health" || !!pages?.serves(pathname) || !!authenticator?.route?.(pathname),
    fetch(request: Request, read: ReadBody = {}): Promise<Response> {
      // `/health` skips the Host check, since a load balancer may use any host name and the answer reveals nothing.
      if (request.url.endsWith("/health") && new URL(request.url).pathname === "/health") {
        return Promise.resolve(Response.json({ status: closing ? "stopping" : "ok" }, { status: closing ? 503 : 200 }));
      }
      const answer = guard(request, () => route(request, read)).finally(() => answering.delete(answer));
      answering.add(answer);
      return answer;
    },
    async close(): Promise<void> {
      closing = true;
      await Promise.allSettled([...answering, runtime.idle()]);
      await runtime.idle();
      // Wait one turn of the event loop, so that the last results reach their streams before those close.
      await new Promise((resolve) => setImmediate(resolve));
      await Promise.all([modern.close(), legacy.close()]);
    },
  };
}

export function tooLarge(limit: number, headers?: Record<string, string>): Response {
  return rpcError(413, `The body is past the limit of ${limit} bytes.`, headers);
}

async function readJson({ headers, body }: Request, limit: number, read?: Buffer): Promise<unknown> {
  if (Number(headers.get("content-length")) > limit) return tooLarge(limit);
  // Cancelling the stream of a cloned request would wait for its other copy.
  const bytes = read ?? (await bytesWithin(limit, body?.values({ preventCancel: true })));
  if (!bytes) return tooLarge(limit);
  const json = jsonIn(bytes);
  return json === undefined ? rpcError(400, NOT_JSON, {}, -32_700) : json;
}
