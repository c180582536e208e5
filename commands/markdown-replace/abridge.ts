import { newBlockId, withAllHeld } from "../../src/document/model.js";
import { unixLines } from "../../src/document/rich/accept.js";
import { sequenceHunks } from "../../src/document/rich/diff.js";
import { plainText } from "../../src/document/rich/text.js";
import { hasTag } from "../../src/markdown/block-tags.js";
import { splitFrontMatter } from "../../src/markdown/front-matter.js";
import type { Parsed } from "../../src/markdown/parse.js";
import { pieces, viewOptions } from "../../src/markdown/view.js";
import type { Draft } from "../../src/plan/draft.js";
import type { CutPage } from "../../src/read/cut-pages.js";
import { parseCursor } from "../../src/read/paging.js";
import { type Form, type Input, type Match, matchScope, ownerOf } from "./match.js";
import { flatten, textIn } from "./parts.js";

// Most of a long text comes back as it was read, and need not be parsed or matched. Each such stretch is cut out of both
// the scope and the Markdown, which leaves a "gap" between two anchors.

/** A match of what is left once the gaps are cut out. It has the same effect as a match of the whole. */
export interface Abridged {
  markdown: string;
  input: Input;
  match: Match;
  /** Whether the Markdown has plenty of the scope's text on both sides of each place where these pages were cut. */
  crossesCuts(pages: CutPage[]): boolean;
}

/**
 * An unchanged paragraph or heading of one line, which both texts have once. It ends any list or quote before it, so
 * what follows is read alike whatever came earlier.
 */
interface Anchor {
  id: string;
  /** Its index in the scope. */
  index: number;
  /** The offsets of its line in the agent's Markdown. */
  start: number;
  end: number;
}

type Gap = [before: Anchor, after: Anchor];

/** A shorter scope is matched whole about as fast as it is searched for gaps. */
const LEAST_BLOCKS = 20;
const LEAST_IN_GAP = 4;
/** How many anchors beyond a cut show that the Markdown does not stop there. */
const PLENTY = 10;

/**
 * Matches only the changed parts of a scope. Returns undefined, having changed nothing, if the whole must be matched:
 * when nothing can be cut out, or when the changes may reach into a gap or across it.
 */
export function matchAbridged(
  draft: Draft,
  ids: readonly string[],
  given: string,
  form: Form,
  parse: (markdown: string) => Input,
): Abridged | undefined {
  // Which text such Markdown was made from is decided by all of its blocks.
  if (ids.length < LEAST_BLOCKS || (!form.tagged && (form.notation || form.alerts))) return undefined;
  const whole = unixLines(given.replace(/^\uFEFF/, ""));
  const runs = anchorRuns(draft, ids, whole, form);
  const gaps = runs
    .map((run) => [run[0], run.at(-1)] as Gap)
    .filter(([before, after]) => after.index - before.index > LEAST_IN_GAP);
  if (gaps.length === 0) return undefined;

  const kept = [...gaps, undefined].map((next, at) => ({ from: gaps[at - 1]?.[1], to: next?.[0] }));
  const texts = kept.map(({ from, to }) => whole.slice(from?.start, to?.end));
  const keptIds = kept.flatMap(({ from, to }) => ids.slice(from?.index, to && to.index + 1));
  const markdown = texts.join("\n\n");
  const blocks = withAllHeld(
    draft,
    keptIds.map((id) => draft.block(id)),
  );
  const held = new Set(blocks.map(({ id }) => id));
  if (hasTag(markdown, (id) => !held.has(id) && draft.get(id) !== undefined)) return undefined;

  // A word stands in for each gap. If it is not read as a paragraph, an open fence or container has taken the gap in.
  const word = newBlockId(draft);
  const parsed = parse(texts.join(`\n\n${word}\n\n`));
  const isGap = (node: Parsed): boolean => node.type === "paragraph" && plainText(textIn(node)) === word;
  const edited = splitAt(parsed.edited, isGap).map((nodes) => nodes.filter((node) => !isGap(node)));
  // Whether a loss is new, and so worth a warning, depends on the text in the gaps too.
  if (edited.length !== kept.length || parsed.losses.length > 0) return undefined;

  const input = { ...parsed, edited: edited.flat() };
  const match = matchScope(draft, keptIds, input);
  if (!staysBetweenGaps(match, edited, gaps)) return undefined;
  return { markdown, input, match, crossesCuts: (pages) => crossesCuts(ids, runs.flat(), pages) };
}

/** The anchors of each unchanged stretch that has any. The texts are compared in chunks, which blank lines divide. */
function anchorRuns(draft: Draft, ids: readonly string[], markdown: string, { tagged, fences }: Form): Anchor[][] {
  const view = [...pieces(draft, draft.catalog, ids, 0, tagged ? viewOptions(true) : { fences })];
  const { body } = splitFrontMatter(markdown);
  const chunks = (text: string): string[] => text.split("\n\n");
  const shown = view.map(({ text }) => text).join("");
  const [old, now] = [chunks(shown), chunks(body)];
  const hunks = sequenceHunks(old, now, (chunk) => chunk.length + 2);
  const counts = new Map<string, number>();
  for (const chunk of old.concat(now)) counts.set(chunk, (counts.get(chunk) ?? 0) + 1);
  // A changed chunk that stands elsewhere too may be paired with its copy, even in a gap.
  const changed = hunks.flatMap(({ aStart, aEnd, bStart, bEnd }) => [
    ...chunks(shown.slice(aStart, aEnd)),
    ...chunks(body.slice(bStart, bEnd)),
  ]);
  if (changed.some((chunk) => chunk !== "" && counts.get(chunk) !== 1)) return [];

  const runs = Array.from({ length: hunks.length + 1 }, (): Anchor[] => []);
  let [offset, index, passed] = [0, 0, 0];
  for (const { id, text } of view) {
    const line = text.slice(Number(text.startsWith("\n")), -1);
    offset += text.length;
    const start = offset - line.length - 1;
    while ((hunks[passed]?.aEnd ?? offset) <= start) passed++;
    const isProse = /^(paragraph|header)$/.test(draft.block(id).type) && draft.children(id).length === 0;
    const isChanged = (hunks[passed]?.aStart ?? offset) <= start;
    if (!isProse || isChanged || line.includes("\n") || counts.get(line) !== 2) continue;
    const { aEnd = 0, bEnd = 0 } = hunks[passed - 1] ?? {};
    const at = markdown.length - body.length + bEnd + start - aEnd;
    index = ids.indexOf(id, index);
    if (markdown.startsWith(`${line}\n\n`, at)) runs[passed]?.push({ id, index, start: at, end: at + line.length });
  }
  return runs.filter((run) => run.length > 0);
}

/** The nodes in runs. Each run but the first begins with a node that `starts` one. */
function splitAt(nodes: Parsed[], starts: (node: Parsed) => boolean): Parsed[][] {
  const runs: Parsed[][] = [[]];
  for (const node of nodes) {
    if (starts(node)) runs.push([]);
    runs.at(-1)?.push(node);
  }
  return runs;
}

/** Whether the anchors were paired with themselves, and no block has moved across a gap. */
function staysBetweenGaps({ base, pairs }: Match, edited: Parsed[][], gaps: Gap[]): boolean {
  const firsts = new Set(gaps.map(([, after]) => after.id));
  const old = splitAt(base, (node) => firsts.has(ownerOf(node)));
  if (old.length !== edited.length) return false;
  return edited.every((nodes, at) => {
    const own = new Set(flatten(old[at] ?? []));
    const isAnchored = (edge: number): boolean => pairs.get(nodes.at(edge) as Parsed) === old[at]?.at(edge);
    const stays = (node: Parsed): boolean => !pairs.has(node) || own.has(pairs.get(node) as Parsed);
    return (at === 0 || isAnchored(0)) && (at === gaps.length || isAnchored(-1)) && flatten(nodes).every(stays);
  });
}

function crossesCuts(ids: readonly string[], anchors: Anchor[], pages: CutPage[]): boolean {
  const [first, last] = [anchors[PLENTY - 1]?.index ?? ids.length, anchors.at(-PLENTY)?.index ?? 0];
  const cursors = pages.flatMap(({ cursor, next }) => [cursor, next]).filter((cursor) => cursor !== undefined);
  const cuts = cursors.map((cursor) => ids.indexOf(parseCursor(cursor).id ?? ""));
  return cuts.every((cut) => cut < 0 || (first < cut && cut < last));
}
