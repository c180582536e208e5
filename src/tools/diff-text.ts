import { stretches } from "../document/rich/diff.js";
import type { ChangeSummary } from "../read/summary.js";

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

/**
 * A line for each row, indented by two spaces, and under it a line for each detail. Without colour, words are marked
 * `[-removed-]` and `{+added+}`.
 */
export function diffText(changes: ChangeSummary[], colour: boolean): string {
  const lines = (row: ChangeSummary): string[] => {
    const { blockId, type, change, before = "", after = "", also, details = [], part, parts } = row;
    const name = `${blockId === null ? type : `${type} ${blockId}`}${part ? `, part ${part} of ${parts}` : ""}`;
    const text = change === "moved" ? printable(after) : wordDiff(before, after, colour);
    const notes = paint(also ? `(${also.join(", ")})` : "", "faint", colour);
    return [
      `  ${[`${SIGNS[change]} ${paint(name, "faint", colour)}`, text, notes].filter(Boolean).join("  ")}`,
      ...details.map((detail) => `      ${paint(detail, "faint", colour)}`),
    ];
  };
  return changes.flatMap(lines).join("\n");
}

function wordDiff(from: string, to: string, colour: boolean): string {
  // Colour does not show on whitespace, so that gets the brackets too.
  const mark = (text: string, style: "removed" | "added", open: string, close: string): string =>
    text && paint(colour && /[^\s\p{Cf}]/u.test(printable(text)) ? text : open + text + close, style, colour);
  return stretches(from, to)
    .map(({ before, after }) =>
      before === after ? printable(before) : mark(before, "removed", "[-", "-]") + mark(after, "added", "{+", "+}"),
    )
    .join("");
}
