import type { Span } from "./find.js";
import type { Piece, Tag } from "./html-read.js";
import type { Segment } from "./text.js";

// A footnote's marker is a `<sup>` with a tune's attribute. Rich text and Markdown show it as any other superscript.

export function isMarker({ open }: Tag): boolean {
  return /\sdata-tune\b/i.test(open);
}

/** The text of each marker, in order. */
export function markerTexts(pieces: Piece[]): string[] {
  const texts = new Map<Tag, string>();
  for (const { tags, segment } of pieces)
    for (const tag of tags.filter(isMarker)) texts.set(tag, (texts.get(tag) ?? "") + (segment.text ?? ""));
  return [...texts.values()];
}

/** Makes markers of a text's superscripts if they count from 1 to its number of `notes`. */
export function withMarkers(html: string, notes: number): string {
  const labels = Array.from(html.matchAll(/<sup\b[^>]*>([^<]*)/gi), ([, label]) => label);
  const areMarkers = labels.length === notes && labels.every((label, index) => label === String(index + 1));
  return areMarkers ? html.replaceAll("<sup>", '<sup data-tune="footnotes">') : html;
}

/**
 * Finds the markers that a diff has lost track of: each is the only new superscript with an old marker's text. `old`
 * and `now` have one item for each UTF-16 unit of the old text and of `text`, and `origin` is the diff's map from new
 * offsets to old ones. Returns the same kind of map, for the units of those markers.
 */
export function movedMarkers(old: Piece[], now: Segment[], text: string, origin: Int32Array): Map<number, number> {
  const moved = new Map<number, number>();
  const markers = runsOf(old, ({ tags }) => tags.some(isMarker));
  if (markers.length === 0) return moved;
  const textOf = ({ start, end }: Span): string =>
    old
      .slice(start, end)
      .map(({ segment }) => segment.text)
      .join("");
  const labels = new Map(markers.map((marker) => [marker.start, textOf(marker)]));
  const candidates = new Map<string, Span | undefined>();
  for (const run of runsOf(now, ({ marks }) => marks?.sup === true)) {
    const [label, from] = [text.slice(run.start, run.end), origin[run.start] ?? -1];
    if (labels.get(from) === label) labels.delete(from);
    else if (!old[from]?.segment.marks?.sup || labels.has(from))
      candidates.set(label, candidates.has(label) ? undefined : run);
  }
  for (const [from, label] of labels) {
    const run = candidates.get(label);
    candidates.delete(label);
    for (let step = 0; run && step < label.length; step++) moved.set(run.start + step, from + step);
  }
  return moved;
}

function runsOf<Unit>(units: Unit[], fits: (unit: Unit) => boolean): Span[] {
  const runs: Span[] = [];
  units.forEach((unit, at) => {
    if (!fits(unit)) return;
    const last = runs.at(-1);
    if (last?.end === at) last.end++;
    else runs.push({ start: at, end: at + 1 });
  });
  return runs;
}
