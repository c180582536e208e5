import type { Entry } from "./block-index.js";
import { indentOf, type Style } from "./json-text.js";

/** The white space around a file's blocks, which a save reuses for new blocks. */
export interface Layout {
  style: Style;
  /** After the `[` of `blocks`, between two blocks, and before the `]`. */
  lead: string;
  gap: string;
  trail: string;
  /** The indentation of a block's braces. Undefined if each block is on one line. */
  indent: string | undefined;
}

export function layoutOf(bytes: Buffer, open: number, close: number, entries: Entry[]): Layout {
  const text = (start: number, end: number): string => bytes.toString("utf8", start, end);
  const top = /\{([ \t\r\n]*)"(?:[^"\\]|\\.)*"\s*:( ?)/.exec(text(0, Math.min(open, 4096)));
  const unit = indentOf(top?.[1] ?? "");
  const [first, second, last] = [entries[0], entries[1], entries.at(-1)];
  const eol = /\r\n|\r|\n/.exec(text(0, Math.min(first?.end ?? close, 4096)))?.[0] ?? "\n";
  const style = { eol, unit: unit ?? "  ", spaced: top?.[2] === " " };
  const comma = style.spaced ? ", " : ",";
  if (!first || !last) {
    if (unit === undefined) return { style, lead: "", gap: comma, trail: "", indent: undefined };
    return { style, lead: eol + unit + unit, gap: `,${eol}${unit}${unit}`, trail: eol + unit, indent: unit + unit };
  }
  const lead = text(open, first.start);
  const gap = second ? text(first.end, second.start) : indentOf(lead) === undefined ? comma : `,${lead}`;
  // The closing brace of a block on several lines stands at the block's own indentation.
  const indent = indentOf(text(Math.max(first.start, first.end - 256), first.end - 1));
  if (indent === undefined) style.spaced = /^\{\s*"[^"]*": /.test(text(first.start, first.start + 256));
  return { style, lead, gap, trail: text(last.end, close), indent };
}
