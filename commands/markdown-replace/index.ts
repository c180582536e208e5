import { CoscribeError } from "../../src/document/errors.js";
import { ancestors, type Block, walk } from "../../src/document/model.js";
import { isExpressible } from "../../src/markdown/shown.js";
import { deleteBlock } from "../../src/plan/arrange.js";
import type { Draft } from "../../src/plan/draft.js";
import { findSpot, type Spot } from "../../src/plan/place.js";
import { capped } from "../../src/plan/report.js";
import { type Scope, scopeIds } from "../../src/read/scope.js";
import { Arrangement } from "./arrange.js";
import { type Match, matchScope, ownerOf, readInput } from "./match.js";
import { checkPluginOrder, editNotes } from "./plugins.js";

/** Markdown that stops this many blocks short of its scope's end may be just the first page of a read. */
const LONG_TAIL = 10;

/** Edits the blocks in `scope` to match `markdown`, applying only its differences from their current Markdown. */
export function replaceMarkdown(draft: Draft, markdown: string, scope: Scope): object {
  let ids = [...scopeIds(draft, scope)];
  try {
    const input = readInput(draft, markdown);
    let match = matchScope(draft, ids, input);
    const root = draft.get(scope.rootId ?? "");
    const inside = root !== undefined && meansChildren(draft, root, match);
    if (inside) {
      ids = [...draft.children(root.id)];
      match = matchScope(draft, ids, input);
    }
    match = { ...match, edited: editNotes(draft, match.notes, match, match.edited) };
    checkPluginOrder(draft, match, match.edited);
    const [first] = ids;
    const start = (): Spot =>
      findSpot(draft, first === undefined ? { parentId: inside ? root.id : null } : { position: { before: first } });
    const blocks = ids.flatMap((id) => [draft.block(id), ...Array.from(walk(draft, id), ([block]) => block)]);
    const arrangement = new Arrangement(draft, match, start);
    arrangement.place(match.edited);
    return capped({ keptIds: removeAbsent(draft, blocks, match, arrangement.present) });
  } catch (error) {
    // Point the error at the argument: its own path refers to block data that the caller never wrote.
    if (error instanceof CoscribeError) error.path = "/markdown";
    throw error;
  }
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
  const contents = (block: Block): Block[] => [block, ...Array.from(walk(draft, block.id), ([inner]) => inner)];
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
  const tail = blocks.slice(blocks.findLastIndex(({ id }) => present.has(id)) + 1);
  const count = tail.filter(({ id }) => !draft.get(id)).length;
  if (count >= LONG_TAIL && tail.length < blocks.length) {
    const message = `The last ${count} blocks were left out, and so deleted. If you sent one page of a longer read, undo this, and send a whole section or the whole document.`;
    draft.warn("TAIL_DELETED", message, { count });
  }
  for (const id of kept) {
    const message = `Markdown cannot express a ${draft.block(id).type} block, so it stays. block.delete removes it.`;
    draft.warn("MARKDOWN_DEGRADED", message, { blockId: id });
  }
  return kept;
}
