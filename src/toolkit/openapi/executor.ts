import { ApiError, messageOf, NotConfiguredError, ToolError } from "../errors.js";
import { callOf } from "../handler-context.js";
import { isLoopback } from "../http/hosts.js";
import type { HandlerContext } from "../tool.js";
import type { ApiRequest } from "./request.js";
import { bytesOf, errorOf, resultOf } from "./response.js";
import { encode } from "./styles.js";

const MAX_REDIRECTS = 5;
const MAX_RESPONSE_BYTES = 10 * 1024 * 1024;
// Names whose values are not credentials. Every other value that the app adds is masked wherever it appears in a
// result.
const HARMLESS =
  /^(accept(-\w+)?|content-type|user-agent|prefer|cache-control|(.*[-_])?(version|region|locale|(tenant|account|organization|org|project|workspace)([-_]?id)?))$/i;

type Values = Record<string, string | undefined>;
type PerCall<T, Context> = T | ((ctx: Context & HandlerContext) => T | Promise<T>);

/** Carries out a call, and gives the tool's result. */
export type Executor<Context = object> = (request: ApiRequest, ctx: Context & HandlerContext) => unknown;

/** Credentials that change, such as a token that expires. */
export interface AuthProvider<Context = object> {
  /** Asked before each request. */
  headers(ctx: Context & HandlerContext): Values | Promise<Values>;
  /** Asked after a 401 or 403, at most once a call. True sends the request again, with fresh `headers`. */
  retry?(status: number, ctx: Context & HandlerContext): boolean | Promise<boolean>;
}

/** Where `httpExecutor` sends requests, and with which credentials. */
export interface HttpExecutorOptions<Context = object> {
  /** Where every request goes. The document's own `servers` are never used. */
  baseUrl: PerCall<string, Context>;
  headers?: PerCall<Values, Context>;
  /** For an API that takes its key in the query. */
  query?: PerCall<Values, Context>;
  auth?: AuthProvider<Context>;
  /** Lets credentials go to another machine without TLS, as inside a private network. */
  allowPlainHttp?: boolean;
  /** Default: 10 MiB. */
  maxResponseBytes?: number;
}

/** Sends the calls of `fromOpenAPI`'s tools to one server. */
export function httpExecutor<Context = object>(options: HttpExecutorOptions<Context>): Executor<Context> {
  const { auth, allowPlainHttp, maxResponseBytes = MAX_RESPONSE_BYTES } = options;
  const checkSafe = (base: URL, values: [string, string][]): void => {
    if (!allowPlainHttp && values.some(isCredential)) checkPrivate(base);
  };
  // Check the fixed headers and query now, so that a mistake shows at start-up instead of at the first call.
  const fixed = [options.headers, options.query].flatMap((given) =>
    typeof given === "object" ? entriesOf(given) : [],
  );
  if (typeof options.baseUrl !== "function") checkSafe(baseOf(options.baseUrl), fixed);
  return async (request, ctx): Promise<unknown> => {
    const now = async <T>(given: PerCall<T, Context>): Promise<T> =>
      typeof given === "function" ? (given as (own: typeof ctx) => T)(ctx) : given;
    const base = baseOf(await now(options.baseUrl));
    const attempt = async (): Promise<Response> => {
      const query = entriesOf(await now(options.query ?? {}));
      const headers = [...entriesOf(await now(options.headers ?? {})), ...entriesOf(await auth?.headers(ctx))];
      callOf(ctx).secrets.add(...[...query, ...headers].filter(isCredential).flatMap(secretsIn));
      checkSafe(base, [...query, ...headers]);
      const init = { method: request.method, headers: headersOf(request, headers), body: request.body };
      return reaching(base, ctx, () => send(urlOf(base, request, query), { ...init, signal: ctx.signal }));
    };
    let response = await attempt();
    let bytes = await reaching(base, ctx, () => bytesOf(response, maxResponseBytes));
    if ([401, 403].includes(response.status) && (await auth?.retry?.(response.status, ctx))) {
      response = await attempt();
      bytes = await reaching(base, ctx, () => bytesOf(response, maxResponseBytes));
    }
    const { status, headers } = response;
    const location = status >= 300 && status < 400 ? headers.get("location") : null;
    // A redirected read, or a write answered with 303, succeeded. Any other redirect means that the write was not done.
    if (location && (isRead(request.method) || status === 303)) return { status, location };
    if (location) throw new ApiError(`The API answered ${status}, and its redirect to ${location} was not followed.`);
    if (status >= 300 && status !== 304) throw errorOf(response, bytes, callOf(ctx).secrets);
    return resultOf(response, bytes, request.method);
  };
}

function isCredential([name]: [string, string]): boolean {
  return !HARMLESS.test(name);
}

function isRead(method: string | undefined): boolean {
  return method === "GET" || method === "HEAD";
}

function baseOf(text: string): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password && !url.search) return url;
  throw new NotConfiguredError("The API's base URL must be an http or https URL, with no user, password or query.");
}

function checkPrivate({ protocol, hostname, host }: URL): void {
  if (protocol === "https:" || isLoopback(hostname)) return;
  throw new NotConfiguredError(`Credentials are not sent to ${host} over plain HTTP.`, {
    hint: "Use an https URL or, inside a private network, allow plain HTTP.",
  });
}

function entriesOf(values: Values = {}): [string, string][] {
  return Object.entries(values).flatMap(([name, value]) => (value ? [[name, String(value).trim()]] : []));
}

/** An API may echo a credential without its scheme, or one cookie of several. */
function secretsIn([name, value]: [string, string]): string[] {
  if (/^cookie$/i.test(name)) return value.split(/;\s*/).map((cookie) => cookie.slice(cookie.indexOf("=") + 1));
  return [value, value.replace(/^[\w-]+ +/, "")];
}

/** Joins the caller's `name=value` pairs and the app's own. Where a name is in both, the app's pair wins. */
function overridden(given: string[], own: string[]): string[] {
  const nameOf = (pair: string): string => pair.replace(/(=|%5B).*/s, "").toLowerCase();
  const taken = new Set(own.map(nameOf));
  return [...given.filter((pair) => !taken.has(nameOf(pair))), ...own];
}

function urlOf(base: URL, { path, query }: ApiRequest, own: [string, string][]): URL {
  const url = new URL(base);
  url.pathname = base.pathname.replace(/\/+$/, "") + path;
  const added = own.map((pair) => pair.map(encode).join("="));
  url.search = overridden(query, added).join("&");
  return url;
}

function headersOf(request: ApiRequest, own: [string, string][]): Headers {
  const headers = new Headers({ accept: "application/json, */*;q=0.5", ...request.headers });
  for (const [name, value] of own) {
    // The request's body decides its content type, so ignore one that the app sets.
    if (/^content-type$/i.test(name) && request.body !== undefined) continue;
    try {
      headers.set(name, value);
    } catch {
      throw new NotConfiguredError(`The header ${JSON.stringify(name)} has characters that a header cannot hold.`);
    }
  }
  const cookies = overridden(request.cookies, headers.get("cookie")?.split(/;\s*/) ?? []);
  if (cookies.length > 0) headers.set("cookie", cookies.join("; "));
  return headers;
}

/** Follows a redirect only within the origin, and only where the request stays the same. */
async function send(first: URL, init: RequestInit): Promise<Response> {
  let url = first;
  for (let hops = 0; hops <= MAX_REDIRECTS; hops++) {
    const response = await fetch(url, { ...init, redirect: "manual" });
    const location = response.headers.get("location");
    const repeats = (isRead(init.method) ? [301, 302, 303, 307, 308] : [307, 308]).includes(response.status);
    if (!repeats || !location || !URL.canParse(location, url.href)) return response;
    url = new URL(location, url);
    if (url.origin !== first.origin) return response;
    await response.body?.cancel();
  }
  throw new ApiError(`The API redirected more than ${MAX_REDIRECTS} times.`);
}

async function reaching<T>({ host }: URL, { signal }: HandlerContext, work: () => Promise<T>): Promise<T> {
  try {
    return await work();
  } catch (error) {
    if (error instanceof ToolError || signal.aborted) throw error;
    const cause = (error as Error).cause as NodeJS.ErrnoException | undefined;
    // Only these say for sure that the API has not acted on the request.
    const retryable = /^(ECONNREFUSED|ENOTFOUND|EAI_AGAIN|UND_ERR_CONNECT_TIMEOUT)$/.test(cause?.code ?? "");
    const hint = retryable ? undefined : "The request may have arrived. Check before you repeat a write.";
    const why = cause?.message || cause?.code || messageOf(error);
    throw new ApiError(`No answer from ${host}: ${why}`, { retryable, hint, cause: error });
  }
}
