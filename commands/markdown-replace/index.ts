import { withArticle } from "../../src/document/article.js";
import { CoscribeError } from "../../src/document/errors.js";
import { ancestors, type Block, walk, withAllHeld } from "../../src/document/model.js";
import { restoreKinds } from "../../src/markdown/input/kinds.js";
import { isExpressible } from "../../src/markdown/shown.js";
import { sourcePieces } from "../../src/markdown/source/view.js";
import { pieces } from "../../src/markdown/view.js";
import { refuseCutPage } from "../../src/markdown/write-back/cut-pages.js";
import { refuseOmissions } from "../../src/markdown/write-back/omissions.js";
import { refuseOpenFence } from "../../src/markdown/write-back/open-fences.js";
import { deleteBlock } from "../../src/plan/arrange.js";
import type { Draft } from "../../src/plan/draft.js";
import { noteListsFromOne } from "../../src/plan/fit-lists.js";
import { findSpot, type Spot } from "../../src/plan/place.js";
import { capped } from "../../src/plan/report.js";
import { type CutPage, pageSpans } from "../../src/read/cut-pages.js";
import { type Scope, scopeIds } from "../../src/read/scope.js";
import { replaceSource } from "../markdown-source/index.js";
import { matchAbridged } from "./abridge.js";
import { Arrangement } from "./arrange.js";
import { Losses, refuseBrokenTable } from "./losses.js";
import { formOf, type Input, type Match, matchScope, ownerOf, readInput } from "./match.js";
import { restoreMovedMarks } from "./moved-marks.js";
import { flatten, targetOf } from "./parts.js";
import { checkPluginOrder, editNotes } from "./plugins.js";

/** Markdown that stops this many blocks short of its scope's end may be just the first page of a read. */
const LONG_TAIL = 10;

/**
 * Edits the blocks in `scope` to match `markdown`, applying only its differences from their current Markdown. `pages`
 * are those that the caller got of reads that were cut.
 */
export function replaceMarkdown(draft: Draft, markdown: string, scope: Scope, pages: CutPage[]): object {
  const ids = [...scopeIds(draft, scope)];
  if (draft.rules.isMarkdown) return blaming("/markdown", () => replaceInFile(draft, markdown, scope, pages));
  return blaming("/markdown", () => {
    const form = formOf(draft, markdown);
    const parse = (text: string): Input =>
      readInput(draft, text, form, scope.section === undefined && typeof scope.rootId !== "string");
    const abridged = matchAbridged(draft, ids, markdown, form, parse);
    const input = abridged?.input ?? parse(markdown);
    let match = abridged?.match ?? matchScope(draft, ids, input);
    const matched = abridged?.markdown ?? markdown;
    refuseOmissions(match.markdown, matched);
    refuseOpenFence(match.markdown, matched, (id) => draft.get(id) !== undefined);
    if (pages.length > 0 && !abridged?.crossesCuts(pages)) {
      const view = [...pieces(draft, draft.catalog, ids)];
      refuseCutPage(view.map(({ text }) => text).join(""), markdown, pageSpans(view, pages));
    }
    const root = draft.get(scope.rootId ?? "");
    const inside = root !== undefined && meansChildren(draft, root, match);
    if (inside) match = matchScope(draft, draft.children(root.id), input);
    if (input.title) draft.setPage("title", input.title);

    const losses = new Losses(draft);
    const blocks = blocksIn(draft, match);
    const keptIds = writeBack(draft, match, inside ? root.id : null, losses);
    losses.report(warnOfTail(draft, blocks, match));
    return capped({ keptIds });
  });
}

/** The same for a document that is Markdown itself, which can express all of its blocks. */
function replaceInFile(draft: Draft, markdown: string, scope: Scope, pages: CutPage[]): object {
  const view = [...sourcePieces(draft, scopeIds(draft, scope), 0, true)];
  const source = view.map(({ text }) => text).join("");
  refuseOmissions(source, markdown);
  refuseOpenFence(source, markdown, (id) => draft.get(id) !== undefined);
  refuseCutPage(source, markdown, pageSpans(view, pages));
  const losses = new Losses(draft);
  losses.count(...replaceSource(draft, markdown, scope));
  losses.report();
  return { keptIds: [] };
}

/** Points an error at the argument `path`. Its own path would lead into block data that the caller never wrote. */
export function blaming<T>(path: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    if (error instanceof CoscribeError) error.path = path;
    throw error;
  }
}

/** Applies a match, and returns the ids of the blocks that were left out but stay. An empty scope fills `parentId`. */
export function writeBack(draft: Draft, match: Match, parentId: string | null, losses: Losses): string[] {
  const [first] = match.scope;
  const start = (): Spot => findSpot(draft, first === undefined ? { parentId } : { position: { before: first } });
  const blocks = blocksIn(draft, match);
  const edited = editNotes(draft, match.notes, match, match.edited);
  checkPluginOrder(draft, match, edited);
  const arrangement = new Arrangement(draft, match, start);
  warnOfUnknownTags(draft, match);
  arrangement.place(restoreKinds(edited, targetOf(draft), (node) => !match.pairs.has(node)));
  const keptIds = removeAbsent(draft, blocks, match, arrangement.present);
  noteListsFromOne(draft, [...arrangement.present, ...arrangement.added]);
  restoreMovedMarks(draft, blocks, arrangement.added);
  const known = new Set(blocks.map(({ id }) => id));
  const holders = [...arrangement.added, ...blocks.filter(({ type }) => type === "table").map(({ id }) => id)];
  const cells = holders.flatMap((id) => (draft.get(id)?.type === "table" ? draft.children(id) : []));
  refuseBrokenTable(draft, blocks, arrangement.added);
  losses.count(blocks, [...arrangement.added, ...cells.filter((id) => !known.has(id))]);
  return keptIds;
}

function blocksIn(draft: Draft, { scope }: Match): Block[] {
  return [...scope].flatMap((id) => [draft.block(id), ...Array.from(walk(draft, id), ([block]) => block)]);
}

/** Warns if the last blocks of the scope were deleted, and returns how many it warned of. */
function warnOfTail(draft: Draft, blocks: Block[], { pairs }: Match): number {
  const present = new Set([...pairs.values()].flatMap(({ tags }) => tags ?? []));
  const tail = blocks.slice(blocks.findLastIndex(({ id }) => present.has(id)) + 1);
  const count = tail.filter(({ id, parent }) => !draft.get(id) && !present.has(parent ?? "")).length;
  if (count < LONG_TAIL || tail.length === blocks.length) return 0;
  const message = `The last ${count} blocks were left out, and so deleted. If that was not meant, history.undo takes the batch back.`;
  draft.warn("TAIL_DELETED", message, { count });
  return count;
}

/** In Markdown that has tags of this document, an unknown tag may be that of a block that someone has deleted since. */
function warnOfUnknownTags(draft: Draft, { edited, pairs }: Match): void {
  const nodes = flatten(edited);
  if (!nodes.some(({ tags }) => tags?.some((id) => draft.get(id)))) return;
  const ids = nodes.flatMap((node) => (pairs.has(node) ? [] : (node.tags ?? []))).filter((id) => !draft.get(id));
  for (const id of ids.slice(0, 5))
    draft.warn("CORRECTED", `There is no block "${id}", so what was tagged with it became a new block.`);
}

/**
 * Whether the Markdown is meant as the children of `root`: `root` is a container, and the Markdown does not include it.
 */
function meansChildren(draft: Draft, root: Block, { pairs }: Match): boolean {
  if ([...pairs.values()].some((old) => ownerOf(old) === root.id) || /^(table|database)$/.test(root.type)) return false;
  const type = draft.catalog.rulesOf(root).nests ? draft.catalog.of(root) : undefined;
  return type?.children !== false && type !== undefined && !isExpressible(root, draft.catalog);
}

/** Deletes the blocks that were left out, and returns those that stay because Markdown cannot express them. */
function removeAbsent(draft: Draft, blocks: Block[], { parts }: Match, present: Set<string>): string[] {
  const holding = new Set([...present].flatMap((id) => ancestors(draft, id).map((holder) => holder.id)));
  const plain = (block: Block): boolean => isExpressible(block, draft.catalog);
  const contents = (block: Block): Block[] => withAllHeld(draft, [block]);
  const settled = new Set<string>();
  const [kept, absent]: [string[], string[]] = [[], []];
  for (const block of blocks) {
    const { id, type } = block;
    if (settled.has(id) || type === "database-comment") continue;
    const unshownPart = draft.catalog.of(block)?.parents && !parts.has(id) && holding.has(block.parent ?? "");
    const special = !plain(block) || (type === "table" && !contents(block).every(plain));
    const whole = type === "table" || (special && !present.has(id) && !holding.has(id) && !unshownPart);
    if (whole)
      for (const inner of contents(block)) if (parts.get(inner.id) === undefined || special) settled.add(inner.id);
    if (present.has(id)) continue;
    if (!special && parts.has(id)) absent.push(id);
    else if (special && (whole ? contents(block) : [block]).some((inner) => parts.has(inner.id))) kept.push(id);
  }
  for (const id of absent.toReversed()) if (draft.get(id)) deleteBlock(draft, draft.block(id));
  for (const id of kept) {
    const message = `Markdown cannot express ${withArticle(draft.block(id).type)} block, so it stays. block.delete removes it.`;
    draft.warn("MARKDOWN_DEGRADED", message, { blockId: id });
  }
  return kept;
}
