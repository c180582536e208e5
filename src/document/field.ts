import { getAt, type Json, type JsonObject, type Path } from "./json.js";
import type { Span } from "./rich/find.js";

/** The parts of a block that decide which fields it has. */
export type Shaped = { type: string; data: JsonObject; tunes?: JsonObject };

/**
 * A place in a block that holds text. Kind `html` is a plugin's HTML string, which is kept as stored until it is edited.
 */
export interface Field {
  name: string;
  /** Starts inside the block's data, or with `inTunes` inside its tunes. */
  path: Path;
  kind: "rich" | "plain" | "html";
  /** Absent for prose. */
  role?: "code" | "setting";
  inTunes?: true;
  /** No block type declares the field, so no schema checks it. */
  ofPlugin?: true;
  /** A plain string that would read the same as HTML, so its plugin may take it for either. */
  mayBeHtml?: true;
  /**
   * Narrows an `html` field to one of its paragraphs. The offsets count back from the string's end, so they stay right
   * while the paragraphs before it are edited.
   */
  fromEnd?: Span;
}

/** The path that an `Edit` of a field has. */
export function editPath({ path, inTunes }: Field): Path {
  return [inTunes ? "tunes" : "data", ...path];
}

/** The whole value that a field is in. */
export function storedAt(block: Shaped, { path, inTunes }: Field): Json | undefined {
  return getAt(inTunes ? block.tunes : block.data, path);
}

/** The part of a stored string that a field stands for. */
export function spanOf({ length }: string, { fromEnd }: Field): Span {
  return fromEnd ? { start: length - fromEnd.start, end: length - fromEnd.end } : { start: 0, end: length };
}
