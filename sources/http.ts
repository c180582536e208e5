import { UsageError } from "../src/toolkit/errors.js";
import { bytesWithin, jsonIn } from "../src/toolkit/http/body.js";

export interface Ask {
  method?: string;
  headers?: Record<string, string>;
  body?: string | Uint8Array;
  timeoutMs: number;
  maxBytes: number;
}

export class ReplyTooLarge extends Error {}

/** One request to a host's service. It follows no redirect, and gives up past its time or size. */
export async function askJson(
  url: string | URL,
  { method, headers, body, timeoutMs, maxBytes }: Ask,
): Promise<{ status: number; bytes: Buffer; json: unknown }> {
  const sent = {
    accept: "application/json",
    ...(body !== undefined && { "content-type": "application/json" }),
    ...headers,
  };
  const response = await fetch(url, {
    method,
    headers: sent,
    body,
    redirect: "manual",
    signal: AbortSignal.timeout(timeoutMs),
  });
  const bytes = await bytesWithin(maxBytes, response.body);
  if (!bytes) throw new ReplyTooLarge(`its reply is past the limit of ${maxBytes} bytes`);
  return { status: response.status, bytes, json: jsonIn(bytes) };
}

/** The message never repeats the URL, which may hold a credential. */
export function checkServiceUrl(flag: string, text: string): URL {
  const url = URL.parse(text);
  if (url && /^https?:$/.test(url.protocol) && !url.username && !url.password) return url;
  throw new UsageError(`${flag} needs an http or https URL with no user name or password in it.`);
}
