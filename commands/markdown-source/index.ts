import { beyondMarkdown, CoscribeError } from "../../src/document/errors.js";
import type { Json } from "../../src/document/json.js";
import { type Block, newBlockId } from "../../src/document/model.js";
import { unixLines } from "../../src/document/rich/accept.js";
import { offsetMap, sequenceHunks } from "../../src/document/rich/diff.js";
import { fenceOf } from "../../src/markdown/source/block-read.js";
import { isSpelt, type Written } from "../../src/markdown/source/context.js";
import { isFrontMatter, withProperties } from "../../src/markdown/source/properties.js";
import { type Scan, scan } from "../../src/markdown/source/scan.js";
import { fileText, type Spelling, spellingOf, unixLength } from "../../src/markdown/source/spelling.js";
import { firstSpelling } from "../../src/markdown/source/view.js";
import type { Draft } from "../../src/plan/draft.js";
import { checkFits, findSpot, type Spot } from "../../src/plan/place.js";
import { type Scope, scopeIds } from "../../src/read/scope.js";
import { type Rewrite, rewrite, taggedIn, withoutTags, writtenIn } from "./rewrite.js";

// The `markdown.*` commands for a document that is Markdown itself. What an agent sends is written as it was sent.

function flavourOf(draft: Draft): Pick<Spelling, "eol"> & { mdx: boolean } {
  const file = isSpelt(draft.base) ? draft.base : firstSpelling(draft.base);
  return { eol: file?.eol ?? "\n", mdx: !!file?.mdx };
}

/** Parses an agent's Markdown. Lines that `old` has already keep their line ends, and the others get the file's. */
function parse(
  draft: Draft,
  markdown: string,
  old: Written[],
  atStart: boolean,
): { now: Scan; tagged: Map<number, string> } {
  if (markdown.includes("\0")) throw beyondMarkdown("the character U+0000");
  const { eol, mdx } = flavourOf(draft);
  const sent = unixLines(markdown.replace(/^\uFEFF/, ""));
  // Only the top of a file can be front matter, and a line end before it says that this is not the top.
  const { text, tags } = withoutTags(draft, atStart ? sent : `\n${sent}`);
  const tagged = tags.length > 0 ? taggedIn(scan(text, mdx), tags) : new Map();
  return {
    now: scan(withLineEnds(text, old.map(({ spelling }) => fileText(spelling)).join(""), eol), mdx, eol),
    tagged,
  };
}

function withLineEnds(text: string, old: string, eol: string): string {
  const ends = old.match(/\r\n?|\n/g) ?? [];
  if (ends.every((end) => end === eol)) return eol === "\n" ? text : text.replaceAll("\n", eol);
  const [before, lines] = [unixLines(old).split("\n"), text.split("\n")];
  const hunks = sequenceHunks(before, lines, () => 1);
  const map = offsetMap(before.length, hunks);
  for (const { aStart, aEnd, bStart, bEnd } of hunks)
    for (let step = 0; aStart + step < aEnd && bStart + step < bEnd; step++) map[aStart + step] = bStart + step;
  const kept = new Map(Array.from(map, (to, from) => [to, ends[from]]));
  return lines.map((line, at) => (at < lines.length - 1 ? line + (kept.get(at) ?? eol) : line)).join("");
}

/** Gives the last block the end of the file that the replaced ones had, whatever the agent's Markdown ends with. */
function keepTrail({ blocks }: Scan, old: Written[]): void {
  const last = blocks.at(-1);
  const trail = old.at(-1)?.spelling.trail;
  if (last && !last.spelling.trail?.trim()) last.spelling.trail = trail?.trim() ? undefined : trail;
}

export function insertSource(draft: Draft, markdown: string, spot: Spot): string[] {
  checkFits(draft, "paragraph", spot);
  const { now } = parse(draft, markdown, [], spot.parent === null && spot.after === null);
  if (now.blocks.length === 0) throw new CoscribeError("INVALID_ARGS", "The Markdown is empty.", { path: "/markdown" });
  keepTrail(now, []);
  const [above, sent] = [spellingOf(draft.get(spot.after ?? "")), now.blocks[0]?.spelling];
  const signs = [above, sent].map((one) => (one?.kind === "item" ? one.marker.replace(/\d+/, "1").trim() : ""));
  if (signs[0] !== signs[1] && signs[0]?.length === signs[1]?.length) {
    const message = `The list above uses ${signs[0]} and the new items ${signs[1]}, so they are a list of their own. To join it, send its marker.`;
    draft.warn("CORRECTED", message);
  }
  return rewrite(draft, { old: [], now, spot }).filter((_, at) => now.blocks[at]?.parent === -1);
}

/** The blocks of a stretch as they were, and the ids of those that are new in it. */
type Replaced = [before: Block[], addedIds: string[]];

function replacing(draft: Draft, stretch: Rewrite): Replaced {
  const before = stretch.old.map(({ id }) => draft.block(id));
  const isOpen = ({ spelling }: Pick<Written, "spelling">): boolean =>
    spelling.kind === "fence" && fenceOf(spelling).close === undefined;
  if (stretch.now.blocks.some(isOpen) && !stretch.old.some(isOpen))
    draft.warn(
      "MARKDOWN_DEGRADED",
      "A code fence is not closed, so what follows it became code. If that was not meant, history.undo takes the batch back.",
    );
  const had = new Set(before.map(({ id }) => id));
  return [before, rewrite(draft, stretch).filter((id) => !had.has(id))];
}

export function replaceSource(draft: Draft, markdown: string, scope: Scope): Replaced {
  const old = writtenIn(draft, () => scopeIds(draft, scope));
  const spot = findSpot(draft, old[0] ? { position: { before: old[0].id } } : {});
  const { now, tagged } = parse(draft, markdown, old, spot.parent === null && spot.after === null);
  keepTrail(now, old);
  return replacing(draft, { old, now, spot, tagged });
}

/** A stretch of the source with line feeds for line ends, and what takes its place. */
export interface Splice {
  start: number;
  end: number;
  text: string;
}

/**
 * Edits the source of a scope. `choose` is given it with line feeds for line ends, and returns the splices in order.
 * Only the top-level blocks around each splice are parsed again.
 */
export function editSource(draft: Draft, scope: Scope, choose: (source: string) => Splice[]): Replaced {
  const all = writtenIn(draft, () => draft.children(null));
  const { base } = draft;
  const isSaved = isSpelt(base) && all === base.blocks && all.length > 0;
  const written = isSaved
    ? base.bytes.toString().replace(/^\uFEFF/, "")
    : all.map(({ spelling }) => fileText(spelling)).join("");
  const source = written.includes("\r") ? unixLines(written) : written;
  const starts = [0];
  for (const [at, { spelling }] of all.entries())
    starts.push((starts[at] ?? 0) + unixLength(spelling, source !== written));
  const [from, to] = scope.section === undefined ? [0, source.length] : rangeOf(draft, scope, all, starts, source);
  const splices = choose(source.slice(from, to)).map((splice) => ({
    ...splice,
    start: splice.start + from,
    end: splice.end + from,
  }));

  const isTop = (at: number): boolean => at >= all.length || all[at]?.parent === null;
  const topBefore = (at: number): number => (at <= 0 ? 0 : all.findLastIndex((_, index) => index < at && isTop(index)));
  const blockAt = (offset: number): number =>
    Math.max(0, Math.min(all.length, starts.findIndex((start) => start > offset) >>> 0) - 1);
  const topAfter = (at: number): number => {
    let next = Math.min(all.length, at + 1);
    while (!isTop(next)) next++;
    return next;
  };
  const [first, last] = [splices[0], splices.at(-1)];
  if (!first || !last) return [[], []];
  // The stretch has one untouched block on each side, and goes to the end if the edit runs on into the one after.
  const begin = topBefore(topBefore(blockAt(first.start) + 1));
  for (const end of [topAfter(topAfter(blockAt(last.end))), all.length]) {
    let [text, done] = ["", starts[begin] ?? 0];
    for (const splice of splices)
      [text, done] = [text + source.slice(done, splice.start) + unixLines(splice.text), splice.end];
    text += source.slice(done, starts[end]);
    const old = all.slice(begin, end);
    const [head, tail] = [old[0]?.spelling, old.at(-1)?.spelling];
    const inside = begin > 0 && head !== undefined;
    const { now, tagged } = parse(
      draft,
      inside ? head.indent + text.slice(unixLines(head.gap).length) : text,
      old,
      !inside,
    );
    const [opening, closing] = [now.blocks[0]?.spelling, now.blocks.at(-1)?.spelling];
    if (end < all.length && (closing?.text !== tail?.text || closing?.kind !== tail?.kind)) continue;
    if (inside && opening) Object.assign(opening, { gap: head.gap, opens: head.opens });
    if (closing && end < all.length) closing.trail = undefined;
    const spot = findSpot(draft, old[0] ? { position: { before: old[0].id } } : {});
    return replacing(draft, { old, now, spot, tagged, inPlace: true });
  }
  return [[], []];
}

function rangeOf(draft: Draft, scope: Scope, all: Written[], starts: number[], source: string): [number, number] {
  const ids = new Set(scopeIds(draft, scope));
  const first = all.findIndex(({ id }) => ids.has(id));
  let end = first;
  while (end < all.length && (ids.has(all[end]?.id ?? "") || ids.has(all[end]?.parent ?? "")))
    ids.add(all[end++]?.id ?? "");
  const { gap = "", indent = "" } = all[first]?.spelling ?? {};
  return [
    (starts[first] ?? 0) + Math.max(0, unixLines(gap).length - indent.length),
    Math.min(source.length, (starts[end] ?? 0) + 1),
  ];
}

export function writeProperties(draft: Draft, changes: [string, Json | undefined][]): void {
  const first = draft.get(draft.children(null)[0] ?? "");
  const text = first?.type === "raw" ? String(first.data.text) : "";
  if (first && isFrontMatter({ kind: "raw", text }))
    draft.update(first.id, { data: { text: withProperties(text, changes) } });
  else if (/^(\{\s*"|;;;)/.test(spellingOf(first)?.text ?? "")) {
    throw new CoscribeError(
      "PRECONDITION_FAILED",
      "This file's front matter is JSON, which doc.setProperties does not edit.",
      {
        hint: "Use markdown.edit.",
      },
    );
  } else if (changes.some(([, value]) => value !== undefined)) {
    const data = { text: withProperties("---\n---", changes) };
    draft.add({ id: newBlockId(draft), type: "raw", parent: null, data, tunes: {}, meta: {} }, null);
  }
}
