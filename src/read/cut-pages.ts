import type { Span } from "../document/rich/find.js";
import type { Piece } from "../markdown/view.js";
import { parseCursor } from "./paging.js";
import type { ReadArgs } from "./read-args.js";

/** One page of a Markdown read that has several: the cursor that it was read with, and the one that it gave. */
export interface CutPage {
  cursor?: string;
  next?: string;
}

/** The page that a read's result is, if it is Markdown and not the whole. */
export function cutPageOf({ cursor }: Pick<ReadArgs, "cursor"> = {}, view: object | undefined): CutPage | undefined {
  if (!view || !("markdown" in view && "budget" in view)) return undefined;
  const next = "next" in view ? String(view.next) : undefined;
  return cursor === undefined && next === undefined ? undefined : { cursor, next };
}

/** Where the pages lie in a view that is made of these pieces. Pages that were not cut inside it are left out. */
export function pageSpans(view: Piece[], pages: CutPage[]): Span[] {
  const spans = new Map<string | undefined, Span>();
  let length = 0;
  for (const { id, text } of view) {
    spans.set(id, { start: length, end: length + text.length });
    length += text.length;
  }
  const offsetOf = (cursor = ""): number | undefined => {
    const { id, offset } = parseCursor(cursor);
    const piece = spans.get(id);
    return piece && Math.min(piece.start + offset, piece.end);
  };
  return pages.flatMap(({ cursor, next }) => {
    const [start = 0, end = length] = [offsetOf(cursor), offsetOf(next)];
    return start < end && end - start < length ? [{ start, end }] : [];
  });
}
