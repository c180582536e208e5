import type { IncomingMessage } from "node:http";
import { isIP } from "node:net";
import { allowedName, allowedOrigin, hostnameOf, unbracketed } from "../toolkit/http/hosts.js";

const LOOPBACK = ["localhost", "127.0.0.1", "[::1]"];

export interface GuardOptions {
  host: string;
  allowOrigins?: string[];
  allowHosts?: string[];
  servesPage: boolean;
}

/** Keeps other web sites out. Returns a check that says why a request is refused, or undefined. */
export function requestGuard(options: GuardOptions): (request: IncomingMessage) => string | undefined {
  const origins = new Set(options.allowOrigins?.map(allowedOrigin));
  const names = new Set(["localhost", options.host.toLowerCase(), ...(options.allowHosts ?? []).map(allowedName)]);
  return ({ headers, socket }: IncomingMessage): string | undefined => {
    // DNS rebinding needs a name, so a bare address is always safe.
    const name = hostnameOf(headers.host ?? "");
    if (!name || !(names.has(name) || isIP(unbracketed(name)))) {
      return "This Host is not allowed. Start the server with --allow-host to allow it.";
    }
    // Browsers send an Origin with every WebSocket. Other programs need not, and still need a ticket.
    const { origin } = headers;
    if (origin === undefined || origins.has(origin)) return undefined;
    if (LOOPBACK.some((own) => origin === new URL(`http://${own}:${socket.localPort}`).origin)) return undefined;
    // The page's own origin is whichever allowed Host it was loaded from, perhaps through a proxy that adds TLS.
    if (options.servesPage && ["http", "https"].some((scheme) => origin === `${scheme}://${headers.host}`)) return;
    return "This Origin is not allowed. Start the server with --allow-origin to allow it.";
  };
}
