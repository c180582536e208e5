import type { IncomingMessage } from "node:http";
import { isIP } from "node:net";
import { UsageError } from "../toolkit/errors.js";

const LOOPBACK = ["localhost", "127.0.0.1", "[::1]"];

export interface GuardOptions {
  host: string;
  allowOrigins?: string[];
  allowHosts?: string[];
}

/** A host as it stands in a URL. */
export function bracketed(host: string): string {
  return isIP(host) === 6 ? `[${host}]` : host;
}

/** Keeps other web sites out. Returns a check that says why a request is refused, or undefined. */
export function requestGuard(options: GuardOptions): (request: IncomingMessage) => string | undefined {
  const origins = new Set(options.allowOrigins?.map(originOf));
  const names = new Set(["localhost", options.host.toLowerCase(), ...(options.allowHosts ?? []).map(allowedName)]);
  return ({ headers, socket }: IncomingMessage): string | undefined => {
    // DNS rebinding needs a name, so a bare address is always safe.
    const name = hostnameOf(headers.host ?? "");
    if (!name || !(names.has(name) || isIP(name.replace(/^\[|\]$/g, "")))) {
      return "This Host is not allowed. Start the server with --allow-host to allow it.";
    }
    // Browsers send an Origin with every WebSocket. Other programs need not, and still need a ticket.
    const { origin } = headers;
    if (origin === undefined || origins.has(origin)) return undefined;
    if (LOOPBACK.some((own) => origin === new URL(`http://${own}:${socket.localPort}`).origin)) return undefined;
    return "This Origin is not allowed. Start the server with --allow-origin to allow it.";
  };
}

function hostnameOf(host: string): string | undefined {
  return /[/\\@?#*\s]/.test(host) ? undefined : URL.parse(`http://${host}`)?.hostname;
}

function allowedName(given: string): string {
  const name = hostnameOf(bracketed(given));
  if (name) return name;
  throw new UsageError(`--allow-host needs a host name such as docs.example.com, not ${JSON.stringify(given)}.`);
}

function originOf(given: string): string {
  const url = URL.parse(given);
  // An app's own scheme, such as tauri://localhost, has no `origin` in the URL standard.
  if (url?.host && !url.host.includes("*")) return `${url.protocol}//${url.host}`;
  throw new UsageError(`--allow-origin needs an origin such as https://app.example.com, not ${JSON.stringify(given)}.`);
}
