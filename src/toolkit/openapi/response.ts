import { ApiError, httpError, type ToolError } from "../errors.js";
import { bytesWithin } from "../http/body.js";
import { audio, content, file, image } from "../results/content.js";
import type { HandlerContext } from "../tool.js";
import { isJson, isNode } from "./document.js";
import { fromJson } from "./integers.js";

const MAX_MESSAGE = 500;

export async function bytesOf({ body }: Response, limit: number): Promise<Buffer> {
  const bytes = await bytesWithin(limit, body);
  if (bytes) return bytes;
  const hint = "The call itself ran. Ask for less, or raise the executor's maxResponseBytes.";
  throw new ApiError(`The API's answer is over ${limit} bytes.`, { code: "TOO_LARGE", hint });
}

/** JSON as data, text as a string, and anything else as content. */
export function resultOf({ status, headers }: Response, bytes: Buffer, method: string): unknown {
  if (method === "HEAD" || (method === "OPTIONS" && bytes.length === 0)) {
    return { status, headers: Object.fromEntries(headers) };
  }
  if (bytes.length === 0) return { status, ...(headers.has("location") && { location: headers.get("location") }) };
  const type = headers.get("content-type") ?? "text/plain";
  const mimeType = type.replace(/\s*;.*/, "").toLowerCase();
  if (isJson(type)) return parsed(textOf(bytes, type));
  if (/^text\/|xml$|yaml$|ndjson$|urlencoded$/.test(mimeType) || /charset=/i.test(type)) return textOf(bytes, type);
  const part = mimeType.startsWith("image/") ? image : mimeType.startsWith("audio/") ? audio : file;
  return content([part(bytes, mimeType)]);
}

/** The toolkit's error for the status, with the API's own message. */
export function errorOf(response: Response, bytes: Buffer, secrets: HandlerContext["secrets"]): ToolError {
  const { status, statusText, headers } = response;
  // Masked before it is cut, so that no half of a credential stays.
  const body = secrets.mask(parsed(textOf(bytes, headers.get("content-type") ?? "")));
  const said = (messageIn(body) ?? (typeof body === "string" ? body : JSON.stringify(body))).trim();
  const error = httpError(status, `The API answered ${status}: ${said.slice(0, MAX_MESSAGE) || statusText}`);
  if (isNode(body) && bytes.length <= 4 * MAX_MESSAGE) error.details = { ...error.details, body };
  const wait = headers.get("retry-after");
  if (wait) error.hint = `Try again after ${/^\d+$/.test(wait) ? `${wait} s` : wait}.`;
  return error;
}

function messageIn(body: unknown): string | undefined {
  if (Array.isArray(body)) return messageIn(body[0]);
  if (!isNode(body)) return typeof body === "string" ? body : undefined;
  return ["message", "detail", "error_description", "error", "errors", "title"]
    .map((key) => messageIn(body[key]))
    .find(Boolean);
}

function textOf(bytes: Buffer, type: string): string {
  try {
    return new TextDecoder(/charset="?([\w-]+)/i.exec(type)?.[1]).decode(bytes);
  } catch {
    // A charset that does not exist must not turn a write that was done into a failure.
    return bytes.toString();
  }
}

/** What is not JSON stays text. */
function parsed(text: string): unknown {
  try {
    return fromJson(text);
  } catch {
    return text;
  }
}
