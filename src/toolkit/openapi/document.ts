import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { messageOf, UsageError } from "../errors.js";
import { isRecord } from "../results/dotted.js";

const DOWNLOAD_MS = 60_000;
const YAML_OPTIONS = { merge: true, maxAliasCount: 10_000, logLevel: "error" } as const;

// biome-ignore lint/suspicious/noExplicitAny: a document is someone else's JSON, and is checked where it is read.
export type Node = Record<string, any>;

/** Why an operation cannot become a tool. */
export class Unsupported extends Error {}

export function isNode(value: unknown): value is Node {
  return isRecord(value);
}

/** Reads an OpenAPI document in JSON or YAML, from a file or an http or https URL. */
export async function readOpenAPI(place: string | URL): Promise<object> {
  try {
    const bytes = await (/^https?:/i.test(String(place)) ? download(place) : readFile(place));
    const text = new TextDecoder("utf-8", { fatal: true }).decode(bytes);
    // YAML holds JSON too, but its parser takes a hundred times as long.
    const json = !/\.ya?ml$/i.test(String(place)) && /^\s*\{/.test(text);
    return checked(json ? JSON.parse(text) : Object((await import("yaml")).default.parse(text, YAML_OPTIONS)));
  } catch (cause) {
    throw new UsageError(`Cannot read ${place}: ${messageOf((cause as Error).cause ?? cause)}`, { cause });
  }
}

async function download(url: string | URL): Promise<ArrayBuffer> {
  const response = await fetch(url, { signal: AbortSignal.timeout(DOWNLOAD_MS) });
  if (!response.ok) throw new Error(`the server answered ${response.status}.`);
  return response.arrayBuffer();
}

export function titleOf(document: Node): string {
  return textOf(document.info?.title) || "The API";
}

export function checked(document: unknown): Node {
  if (typeof document === "string") {
    throw new UsageError("Expected an OpenAPI document, not text.", {
      hint: "readOpenAPI(path) reads one from a file.",
    });
  }
  const { openapi, swagger } = isNode(document) ? document : ({} as Node);
  // Unquoted in YAML, 3.0 is the number 3.
  if (/^3($|\.[01](\.|$))/.test(String(openapi))) return document as Node;
  const found = swagger ? `Swagger ${swagger}` : openapi ? `OpenAPI ${openapi}` : 'a document with no "openapi" field';
  throw new UsageError(`Expected OpenAPI 3.0 or 3.1, not ${found}.`);
}

/** Hashes the parsed document, so that indentation, line ends and the choice of JSON or YAML do not count. */
export function hashOf(document: object): string {
  return createHash("sha256").update(JSON.stringify(document)).digest("hex");
}

/** What a `$ref` points at. Nothing outside the document is ever read. */
export function target(document: Node, ref: string): unknown {
  if (!ref.startsWith("#")) throw new Unsupported(`$ref ${ref} is outside the document, and is not fetched`);
  let found: unknown = ref.startsWith("#/") ? document : undefined;
  for (const step of ref.split("/").slice(1)) {
    const key = decoded(step).replaceAll("~1", "/").replaceAll("~0", "~");
    found = typeof found === "object" && found && Object.hasOwn(found, key) ? (found as Node)[key] : undefined;
  }
  if (found === undefined) throw new Unsupported(`$ref ${ref} points at nothing`);
  return found;
}

function decoded(step: string): string {
  try {
    return decodeURIComponent(step);
  } catch {
    return step;
  }
}

/** An object with its chain of `$ref`s followed. What stands beside a `$ref` wins. */
export function resolved(document: Node, given: unknown): Node {
  let node = isNode(given) ? given : {};
  const seen = new Set<string>();
  while (typeof node.$ref === "string") {
    const { $ref, ...beside } = node;
    if (seen.has($ref)) throw new Unsupported(`$ref ${$ref} points only at itself`);
    seen.add($ref);
    node = { ...(target(document, $ref) as Node), ...beside };
  }
  return node;
}

export function listOf<T = unknown>(value: unknown): T[] {
  return Array.isArray(value) ? value : [];
}

export function textOf(value: unknown): string {
  return typeof value === "string" ? value.trim() : "";
}

export function isJson(mediaType: string): boolean {
  return /^[^;]*[/+]json\s*(;|$)/i.test(mediaType);
}
