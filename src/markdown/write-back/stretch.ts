import { CoscribeError } from "../../document/errors.js";
import type { Span } from "../../document/rich/find.js";
import { excerpt, shorten } from "../../document/rich/text.js";
import { BLOCK_TAG, tagId } from "../block-tags.js";

// The search of `markdown.edit`. It works on plain strings: a "view" is Markdown with block tags.

/** A block tag in a view. The span includes the space before it. */
export interface Tag extends Span {
  id: string;
  kind?: string;
  /** Set when its line has nothing else but the signs of quotes: the offset at which that line starts. */
  ownLine?: number;
}

export interface Stretch extends Span {
  /** The text around it, without tags. */
  context: string;
  /** The block that it starts in, if a tag ends that line. */
  blockId?: string;
}

/** Whether `{#id}` is a block tag, rather than text or an anchor. */
export type IsTag = (id: string) => boolean;

const LAST_TAG = new RegExp(` ?${BLOCK_TAG}\r?$`);
const CODE_FENCE = /^(?:[\s>*+-]|\d+[.)])*(`{3,}(?=[^`]*$)|~{3,})(.*)$/s;
const CONTEXT = 40;
const MOST_LISTED = 10;

/** Each line of a Markdown text with its offset, and whether it lies between the fences of a code block. */
export function* linesOf(markdown: string): Generator<{ text: string; start: number; inCode: boolean }> {
  let [start, open] = [0, ""];
  for (const text of markdown.split("\n")) {
    const [, fence = "", rest = ""] = (/```|~~~/.test(text) && CODE_FENCE.exec(text)) || [];
    const closes = open !== "" && fence.startsWith(open) && rest.trim() === "";
    yield { text, start, inCode: open !== "" && !closes };
    open = closes ? "" : open || fence;
    start += text.length + 1;
  }
}

/** The block tags that end the lines of a view, outside its code. */
export function tagsOf(view: string, isTag: IsTag): Tag[] {
  const tags: Tag[] = [];
  for (const { text, start, inCode } of view.includes("{#") ? linesOf(view) : []) {
    const match = inCode || !text.includes("{#") ? null : LAST_TAG.exec(text);
    const id = tagId(match?.[1] ?? "");
    if (!match || !isTag(id)) continue;
    const alone = /^[\s>]*$/.test(text.slice(0, match.index));
    const span = { start: start + match.index, end: start + text.trimEnd().length };
    tags.push({ ...span, id, kind: match[2], ...(alone && { ownLine: start }) });
  }
  return tags;
}

/**
 * Every place where `find` stands in a view, as offsets in that view. They may overlap. `find` may leave out any of the
 * tags and never matches inside one. A tag that it has must be there, and is part of the stretch.
 */
export function findStretches(view: string, find: string, isTag: IsTag): Stretch[] {
  const tags = tagsOf(view, isTag);
  const named = [...find.matchAll(new RegExp(` ?${BLOCK_TAG}`, "g"))].flatMap((match): Tag[] => {
    const [id, start] = [tagId(match[1] ?? ""), match.index];
    return isTag(id) ? [{ id, start, end: start + match[0].length }] : [];
  });
  const present = new Set(tags.map(({ id }) => id));
  const needed = named.filter(({ id }) => present.has(id));
  // With the tags gone, a line that held only a tag may be left blank, or be left out as an export does.
  for (const hidden of [tags, tags.map((tag) => withItsLine(view, tag))]) {
    const bare = without(view, hidden);
    // What looks like a tag in `find` may also be text, as in a code block.
    for (const some of needed.length > 0 ? [needed, []] : [[]]) {
      const needle = without(find, some).text;
      const spans = some.length > 0 ? taggedSpans(view, bare, needle, some, tags) : spansIn(bare, needle);
      if (spans.length === 0) continue;
      return spans.map(({ at, ...span }) => ({
        ...span,
        context: contextOf(bare.text, at, needle),
        blockId: blockAt(view, span, tags),
      }));
    }
  }
  return [];
}

/**
 * The stretches to replace: the only one, or with `all` each that does not overlap the one before. Refuses several
 * without `all`, and none, for which `nearest` may give a similar text.
 */
export function chooseStretches<Found extends Stretch>(
  found: Found[],
  find: string,
  all: boolean,
  nearest: () => string | undefined,
): Found[] {
  const quoted = JSON.stringify(shorten(find, 80));
  if (found.length === 0) {
    const near = nearest();
    const hint = 'It must be exactly as a read with format "markdown" gives it, with its marks and backslashes.';
    throw new CoscribeError("RANGE_NOT_FOUND", `The Markdown does not have ${quoted}.`, {
      path: "/find",
      hint: near === undefined ? hint : `${hint} Nearest: ${JSON.stringify(near)}`,
    });
  }
  if (found.length > 1 && !all) {
    const matches = found.slice(0, MOST_LISTED).map(({ blockId, context }) => ({ blockId, context }));
    throw new CoscribeError("INVALID_ARGS", `The Markdown has ${quoted} ${found.length} times.`, {
      path: "/find",
      hint: "Add some of the text around the one that you mean, give its section, or set all.",
      details: { reason: "ambiguous", count: found.length, matches },
    });
  }
  let end = 0;
  return found.filter((stretch) => {
    if (stretch.start < end) return false;
    end = stretch.end;
    return true;
  });
}

/** A text with some spans left out. `origin` gives the offset that a character had before. */
interface Bare {
  text: string;
  origin(offset: number): number;
}

/** A span of the view, and its offset in the bare text. */
type Located = Span & { at: number };

/** Also leaves out the carriage returns of line ends, and reads a no-break space as a space, since both look alike. */
function without(source: string, spans: Span[]): Bare {
  const returns: Span[] = [];
  for (let at = source.indexOf("\r\n"); at >= 0; at = source.indexOf("\r\n", at + 2))
    returns.push({ start: at, end: at + 1 });
  const gaps: { at: number; shift: number }[] = [];
  let [text, from] = ["", 0];
  for (const { start, end } of [...spans, ...returns].sort((a, b) => a.start - b.start)) {
    text += source.slice(from, start);
    from = Math.max(from, end);
    gaps.push({ at: text.length, shift: from - text.length });
  }
  const origin = (offset: number): number => offset + (gaps[firstWhere(gaps, ({ at }) => at > offset) - 1]?.shift ?? 0);
  return { text: (text + source.slice(from)).replaceAll("\u00a0", " "), origin };
}

/** The index of the first item that is `past`, or the length. All the items after it must be past too. */
export function firstWhere<T>(items: readonly T[], past: (item: T) => boolean): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (past(items[middle] as T)) high = middle;
    else low = middle + 1;
  }
  return low;
}

/** The span of a tag that is alone on its line, with that line and a blank line after it. */
function withItsLine(view: string, tag: Tag): Span {
  if (tag.ownLine === undefined) return tag;
  const lineEnds = /(?:\r?\n(?:[ >]*\r?\n)?)?/y;
  lineEnds.lastIndex = tag.end;
  return { start: tag.ownLine, end: tag.end + (lineEnds.exec(view)?.[0].length ?? 0) };
}

function spansIn({ text, origin }: Bare, needle: string): Located[] {
  const spans: Located[] = [];
  for (let at = needle ? text.indexOf(needle) : -1; at >= 0; at = text.indexOf(needle, at + 1))
    spans.push({ at, start: origin(at), end: origin(at + needle.length - 1) + 1 });
  return spans;
}

/** The spans that have each of the `needed` tags inside them or at an edge, widened to include those. */
function taggedSpans(view: string, bare: Bare, needle: string, needed: Tag[], tags: Tag[]): Located[] {
  const ids = new Set(needed.map(({ id }) => id));
  const wanted = tags.filter(({ id }) => ids.has(id));
  const [first, last] = [wanted[0] as Tag, wanted.at(-1) as Tag];
  const start = first.start + Number(view[first.start] === " ");
  if (needle === "") return [{ at: 0, start, end: last.end }];
  return spansIn(bare, needle)
    .filter((span) => span.start <= first.end + 1 && last.start <= span.end)
    .map((span) => ({ ...span, start: Math.min(span.start, start), end: Math.max(span.end, last.end) }));
}

function blockAt(view: string, { start }: Span, tags: Tag[]): string | undefined {
  const next = tags[firstWhere(tags, ({ end }) => end > start)];
  return next && view.indexOf("\n", start) >= next.end ? next.id : undefined;
}

function contextOf(text: string, at: number, needle: string): string {
  const shown = needle.length > 2 * CONTEXT ? `${excerpt(needle, 0, CONTEXT)}…` : needle;
  const after = at + needle.length;
  return (excerpt(text, at - CONTEXT, at) + shown + excerpt(text, after, after + CONTEXT)).trim();
}
