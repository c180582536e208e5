import { wordHunks } from "../document/rich/diff.js";
import type { ChangeSummary } from "../interpreter/summary.js";

const STYLES = { removed: "31;9", added: "32", faint: "2", strong: "1" } as const;
const SIGNS = { added: "+", removed: "-", changed: "~", moved: ">" } as const;

/** Text on one line, without the control and direction characters that would drive a terminal. */
export function printable(text: string): string {
  return text.replace(/\r?\n|[\u2028\u2029]/g, "↵").replace(/[\p{Cc}\u202A-\u202E\u2066-\u2069]/gu, " ");
}

/** Printable text, styled when colour is wanted. */
export function paint(text: string, style: keyof typeof STYLES, colour: boolean): string {
  return colour && text ? `\x1b[${STYLES[style]}m${printable(text)}\x1b[0m` : printable(text);
}

/** A line for each change, indented by two spaces. Without colour, words are marked `[-removed-]` and `{+added+}`. */
export function diffText(changes: ChangeSummary[], colour: boolean): string {
  const line = ({ blockId, type, change, before = "", after = "", also }: ChangeSummary): string => {
    const name = paint(blockId === null ? type : `${type} ${blockId}`, "faint", colour);
    const text = change === "moved" ? printable(after) : wordDiff(before, after, colour);
    const notes = paint(also ? `(${also.join(", ")})` : "", "faint", colour);
    return `  ${[`${SIGNS[change]} ${name}`, text, notes].filter(Boolean).join("  ")}`;
  };
  return changes.map(line).join("\n");
}

function wordDiff(before: string, after: string, colour: boolean): string {
  const mark = (text: string, style: "removed" | "added", open: string, close: string): string =>
    text && paint(colour ? text : open + text + close, style, colour);
  // Changed words with only a space between them read better as one change.
  const hunks = wordHunks(before, after);
  let [out, at] = ["", 0];
  for (const [index, hunk] of hunks.entries()) {
    const next = hunks[index + 1];
    if (next && before.slice(hunk.aEnd, next.aStart) === " ") {
      Object.assign(next, { aStart: hunk.aStart, bStart: hunk.bStart });
      continue;
    }
    out += printable(before.slice(at, hunk.aStart));
    out += mark(before.slice(hunk.aStart, hunk.aEnd), "removed", "[-", "-]");
    out += mark(after.slice(hunk.bStart, hunk.bEnd), "added", "{+", "+}");
    at = hunk.aEnd;
  }
  return out + printable(before.slice(at));
}
