export const NOT_JSON = "The body is not valid JSON in UTF-8.";

/** Drops a byte order mark, and throws on other encodings, whose letters would be saved as U+FFFD. */
const UTF8 = new TextDecoder("utf-8", { fatal: true });

/** A body's bytes, or undefined as soon as they pass the limit. */
export async function bytesWithin(
  limit: number,
  body: AsyncIterable<Uint8Array | string> | null | undefined,
): Promise<Buffer | undefined> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    // A Node stream gives strings once a host has set its encoding.
    const bytes = typeof chunk === "string" ? Buffer.from(chunk) : chunk;
    size += bytes.length;
    if (size > limit) return undefined;
    chunks.push(bytes);
  }
  return Buffer.concat(chunks);
}

/** Undefined for anything that is not JSON in UTF-8. */
export function jsonIn(bytes: Uint8Array): unknown {
  try {
    return JSON.parse(UTF8.decode(bytes));
  } catch {
    return undefined;
  }
}
