import type { Path } from "../../document/json.js";
import type { Block } from "../../document/model.js";
import type { Span } from "../../document/rich/find.js";
import { partsOf } from "./block-read.js";
import { type Span as Marked, readRuns } from "./inline-read.js";
import { spellingOf } from "./spelling.js";
import { cellSource } from "./table.js";

/** What an agent copied from a read, without the prefixes that the containers put on its lines. */
export function withoutPrefixes(find: string): string {
  return find.replace(/\r?\n[ \t>]*/g, "\n");
}

/**
 * Searches the source of a rich field whose text is `text`, and returns the stretches of that text which the matches
 * show. A match that shows nothing, as one inside a link's address, is left out.
 */
export function sourceMatches(block: Block, path: Path, text: string, search: (source: string) => Span[]): Span[] {
  const spelling = spellingOf(block);
  if (!spelling) return [];
  const cell = spelling.kind === "table";
  const { head, inline, tail } = cell
    ? { head: "", inline: cellSource(spelling, Number(path[1]), Number(path[2])), tail: "" }
    : partsOf(spelling);
  const runs = readRuns(inline, { ...spelling, cell });
  if (runs.map((run) => run.text).join("") !== text) return [];

  let source = spelling.marker + head;
  // For each unit of the text, where its source ends.
  const ends: number[] = [];
  let open: readonly Marked[] = [];
  for (const run of [...runs, { text: "", source: "", spans: [] }]) {
    for (const span of open.toReversed()) if (!run.spans.includes(span)) source += span.close;
    for (const span of run.spans) if (!open.includes(span)) source += span.open;
    open = run.spans;
    const own = run.source.replace(/\n[ \t]*$/, "\n");
    for (let at = 1; at <= run.text.length; at++)
      ends.push(source.length + (own.length === run.text.length ? at : own.length));
    source += own;
  }
  let unit = 0;
  const unitsUpTo = (offset: number): number => {
    while ((ends[unit] ?? Number.POSITIVE_INFINITY) <= offset) unit++;
    return unit;
  };
  return search(source + tail)
    .map(({ start, end }) => ({ start: unitsUpTo(start), end: unitsUpTo(end) }))
    .filter(({ start, end }) => start < end);
}
