// Editor.js's footnotes tune keeps a block's notes in a list, and pairs them with the markers in its text by order alone.
// In a room a marker is a superscript like any other. It is saved as a marker only in the block that it came from.
import { lengthOf, type Rich } from "../../src/document/rich/text.js";
import type { Draft } from "../../src/plan/draft.js";

export const FOOTNOTE_STAYS = "A footnote cannot move to another block.";

/** Where each superscript of a text starts and ends. */
function superscripts(rich: Rich): { start: number; end: number }[] {
  const found: { start: number; end: number }[] = [];
  let start = 0;
  for (const segment of rich) {
    const [last, end] = [found.at(-1), start + lengthOf([segment])];
    if (segment.marks?.sup && last?.end === start) last.end = end;
    else if (segment.marks?.sup) found.push({ start, end });
    start = end;
  }
  return found;
}

/** Whether this part of a block's text may have the marker of one of its notes. */
export function hasMarker(draft: Draft, id: string, part: Rich): boolean {
  const notes = draft.block(id).tunes.footnotes;
  return Array.isArray(notes) && notes.length > 0 && superscripts(part).length > 0;
}

/** Deletes the notes whose markers lie between two offsets of a block's text, before that stretch is deleted. */
export function deleteNotes(draft: Draft, id: string, text: Rich, from: number, to: number): void {
  const tunes = draft.get(id)?.tunes;
  const notes = tunes?.footnotes;
  if (!Array.isArray(notes) || notes.length === 0) return;
  const deleted = superscripts(text).map(({ start, end }) => from <= start && end <= to);
  if (!deleted.includes(true)) return;
  if (deleted.length !== notes.length) {
    draft.warn("FOOTNOTE_UNMARKED", "If that was a footnote's marker, its note now goes to the next marker.");
    return;
  }
  draft.update(id, { tunes: { ...tunes, footnotes: notes.filter((_, index) => !deleted[index]) } });
  for (const index of notes.keys())
    if (deleted[index]) draft.warn("CORRECTED", `Footnote ${index + 1} was deleted with its marker.`);
}
