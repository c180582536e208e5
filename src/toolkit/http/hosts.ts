import { isIP } from "node:net";
import { UsageError } from "../errors.js";

/** A host as it stands in a URL. */
export function bracketed(host: string): string {
  return isIP(host) === 6 ? `[${host}]` : host;
}

export function unbracketed(name: string): string {
  return name.replace(/^\[|\]$/g, "");
}

/** The name in a Host header, or undefined when the header is more than a host and a port. */
export function hostnameOf(host: string): string | undefined {
  return /[/\\@?#*\s]/.test(host) ? undefined : URL.parse(`http://${host}`)?.hostname;
}

export function isLoopback(hostname: string): boolean {
  return hostname === "localhost" || hostname === "[::1]" || (isIP(hostname) === 4 && hostname.startsWith("127."));
}

export function allowedName(given: string): string {
  const name = hostnameOf(bracketed(given));
  if (name) return name;
  throw new UsageError(`--allow-host needs a host name such as docs.example.com, not ${JSON.stringify(given)}.`);
}

export function allowedOrigin(given: string): string {
  const url = URL.parse(given);
  // An app's own scheme, such as tauri://localhost, has no `origin` in the URL standard.
  if (url?.host && !url.host.includes("*")) return `${url.protocol}//${url.host}`;
  throw new UsageError(`--allow-origin needs an origin such as https://app.example.com, not ${JSON.stringify(given)}.`);
}
