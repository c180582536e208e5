/** Where a document's blocks lie in its bytes. */
export interface Spans {
  /** Just after the `[` of `blocks`, and at its `]`. */
  open: number;
  close: number;
  starts: number[];
  ends: number[];
  /** The deepest nesting of objects and arrays anywhere in the file. */
  depth: number;
}

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const OPEN_OBJECT = 0x7b;
const OPEN_ARRAY = 0x5b;
const CLOSE_OBJECT = 0x7d;
const CLOSE_ARRAY = 0x5d;

/**
 * Scans valid JSON for the objects in the array under a top-level `key`, or with "" in the array that is all of it. A general
 * parser with positions takes seven times as long.
 */
export function scan(bytes: Buffer, key = "blocks"): Spans {
  const spans: Spans = { open: -1, close: -1, starts: [], ends: [], depth: 0 };
  let [depth, keyStart, keyEnd, inBlocks] = [Number(key === ""), 0, 0, false];
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) {
      const start = at++;
      while (at < bytes.length && bytes[at] !== QUOTE) at += bytes[at] === BACKSLASH ? 2 : 1;
      if (depth === 1) [keyStart, keyEnd] = [start, at + 1];
    } else if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) {
      if (inBlocks && depth === 2) spans.starts.push(at);
      if (
        depth === 1 &&
        byte === OPEN_ARRAY &&
        (key === "" || (keyEnd > 0 && JSON.parse(bytes.toString("utf8", keyStart, keyEnd)) === key))
      ) {
        // As in JSON.parse, the last of a repeated key counts.
        Object.assign(spans, { open: at + 1, starts: [], ends: [] });
        inBlocks = true;
      }
      if (++depth > spans.depth) spans.depth = depth;
    } else if (byte === CLOSE_OBJECT || byte === CLOSE_ARRAY) {
      depth--;
      if (inBlocks && depth === 2) spans.ends.push(at + 1);
      if (inBlocks && depth === 1) [spans.close, inBlocks] = [at, false];
    }
  }
  return spans;
}

/** The bytes of the object under a top-level key of valid JSON. Parsing and printing it would round large integers. */
export function memberBytes(bytes: Buffer, key: string): Buffer | undefined {
  let [depth, lastKey, start] = [0, "", -1];
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at];
    if (byte === QUOTE) {
      const from = at++;
      while (at < bytes.length && bytes[at] !== QUOTE) at += bytes[at] === BACKSLASH ? 2 : 1;
      if (depth === 1) lastKey = bytes.toString("utf8", from + 1, at);
    } else if (byte === OPEN_OBJECT || byte === OPEN_ARRAY) {
      if (depth++ === 1 && lastKey === key) start = at;
    } else if ((byte === CLOSE_OBJECT || byte === CLOSE_ARRAY) && --depth === 1 && start >= 0) {
      return bytes.subarray(start, at + 1);
    }
  }
  return undefined;
}
