import type { Block } from "../../src/document/model.js";
import type { Span } from "../../src/document/rich/find.js";
import { isRich, plainText } from "../../src/document/rich/text.js";
import { BLOCK_TAG } from "../../src/markdown/block-tags.js";
import { notesOf } from "../../src/markdown/plugin-blocks.js";
import { isExpressible } from "../../src/markdown/shown.js";
import type { Draft } from "../../src/plan/draft.js";

// A "window" is a range of indexes in a list of sibling blocks. Only the windows around a match are rendered and parsed.

/** The words that a read prints without their being in a block's data. */
const NOTATION =
  "span color background marks note text subtitle href target page math html code embed json title sup br";

const MOST_WORDS = 8;

/** The windows in which `find` may stand. All the other blocks lack one of its words. */
export function windowsToSearch(draft: Draft, ids: readonly string[], find: string): Span[] {
  // Only the words of one line are sure to be in one block.
  const lines = find.replace(new RegExp(BLOCK_TAG, "g"), " ").split("\n");
  const [words = []] = lines.map(tellingWords).sort((a, b) => b.join().length - a.join().length);
  if (words.length === 0) return [{ start: 0, end: ids.length }];
  const hits = ids.flatMap((id, index) =>
    words.every((word) => mayShow(draft, id, word)) ? [{ start: index, end: index + 1 }] : [],
  );
  return widened(draft, ids, hits, lines.length);
}

/** The longest words of a line that can only come from a block's data. A number does if it follows a word. */
function tellingWords(line: string): string[] {
  const words = [...new Set(line.match(/\p{L}{2,}|(?<=\p{L} )\d+/gu))].filter((word) => !NOTATION.includes(word));
  return words.sort((a, b) => b.length - a.length).slice(0, MOST_WORDS);
}

/** Whether the Markdown of a block and its descendants may have the word. It errs on the side of yes. */
function mayShow(draft: Draft, id: string, word: string): boolean {
  const block = draft.get(id);
  if (!block) return false;
  if (!isExpressible(block, draft.catalog) || block.type === "image" || holds(block.data, word)) return true;
  if (notesOf(block, draft.catalog).length > 0) return true;
  return draft.children(id).some((child) => mayShow(draft, child, word));
}

function holds(value: unknown, word: string): boolean {
  // A string outside rich text may be HTML, whose entities and tags hide how it reads.
  if (typeof value === "string") return value.includes(word) || /[&<]/.test(value);
  if (typeof value !== "object" || value === null) return false;
  if (!isRich(value)) return Object.values(value).some((inner) => holds(inner, word));
  if (plainText(value).includes(word)) return true;
  return value.some(({ marks, embed }) => embed !== undefined || (marks && JSON.stringify(marks).includes(word)));
}

/**
 * Adds `margin` blocks that show text on each side of the windows, which must be in order, and joins those that meet. A
 * window also takes in the items that decide the numbers and the nesting of its own.
 */
export function widened(draft: Draft, ids: readonly string[], windows: Span[], margin: number): Span[] {
  const at = (index: number): Block | undefined => draft.get(ids[index] ?? "");
  const isDeep = (index: number): boolean => at(index)?.type === "list" && Number(at(index)?.data.depth) > 0;
  const isNumbered = (index: number): boolean => [at(index)?.data.style, at(index)?.data.type].includes("ordered");
  const hasText = (index: number): boolean => {
    const { text, items } = at(index)?.data ?? {};
    return Array.isArray(items) || (isRich(text) && text.length > 0);
  };
  const joined: Span[] = [];
  for (let { start, end } of windows) {
    const last = joined.at(-1);
    const floor = last?.end ?? 0;
    for (let left = margin; left > 0 && start > floor; ) left -= Number(hasText(--start));
    while (start > floor && (isDeep(start) || (isNumbered(start) && (isNumbered(start - 1) || isDeep(start - 1)))))
      start--;
    for (let left = margin; left > 0 && end < ids.length; ) left -= Number(hasText(end++));
    end = Math.max(end, floor);
    while (isDeep(end)) end++;
    if (last && start <= floor) last.end = end;
    else joined.push({ start, end });
  }
  return joined;
}
