/** One item of an MCP result's `content`. */
export type Part =
  | { type: "text"; text: string }
  | { type: "image" | "audio"; data: string; mimeType: string }
  | { type: "resource"; resource: { uri: string; mimeType: string } & ({ blob: string } | { text: string }) }
  | { type: "resource_link"; uri: string; name: string; mimeType?: string; description?: string };

// A registered symbol, because an app and the program that checks it may each load their own copy of this module.
const MARK = Symbol.for("coscribe.content");

export interface Content<Data = unknown> {
  [MARK]: true;
  parts: Part[];
  data?: Data;
}

/**
 * A handler's result with MCP content such as images or files. Strings are text parts, and `data` is sent as the
 * structured result.
 *
 * @example
 * return content(["This week's sales:", image(png, "image/png")], { total: 42 });
 */
export function content<Data>(parts: (Part | string)[], data?: Data): Content<Data> {
  return {
    [MARK]: true,
    parts: parts.map((part) => (typeof part === "string" ? { type: "text", text: part } : part)),
    data,
  };
}

export function isContent(value: unknown): value is Content {
  return typeof value === "object" && value !== null && MARK in value;
}

function base64(bytes: Uint8Array | string): string {
  return typeof bytes === "string" ? bytes : Buffer.from(bytes).toString("base64");
}

/** An image part for `content`. A string is taken to be base64 already. */
export function image(bytes: Uint8Array | string, mimeType: string): Part {
  return { type: "image", data: base64(bytes), mimeType };
}

/** An audio part for `content`. A string is taken to be base64 already. */
export function audio(bytes: Uint8Array | string, mimeType: string): Part {
  return { type: "audio", data: base64(bytes), mimeType };
}

/** A part for `content` that embeds a whole file. A string is sent as text, and bytes as base64. */
export function file(body: Uint8Array | string, mimeType: string, name = "file"): Part {
  const uri = /^[a-z][a-z\d+.-]*:\/\//i.test(name) ? name : `file:///${encodeURIComponent(name)}`;
  return {
    type: "resource",
    resource: { uri, mimeType, ...(typeof body === "string" ? { text: body } : { blob: base64(body) }) },
  };
}

/** A part for `content` that points to a resource instead of embedding it. */
export function resourceLink(uri: string, name = uri, about: { mimeType?: string; description?: string } = {}): Part {
  return { type: "resource_link", uri, name, ...about };
}

/** A part as a terminal can show it. Bytes are described, not printed. */
export function partText(part: Part): string {
  const size = (data: string): string => `${Buffer.byteLength(data, "base64")} bytes`;
  if (part.type === "text") return part.text;
  if (part.type === "resource_link") return `[link ${part.uri}]`;
  if (part.type !== "resource") return `[${part.type} ${part.mimeType}, ${size(part.data)}]`;
  const { resource } = part;
  return "text" in resource ? resource.text : `[file ${resource.uri} ${resource.mimeType}, ${size(resource.blob)}]`;
}
