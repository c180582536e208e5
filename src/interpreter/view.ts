import { CoscribeError } from "../document/errors.js";
import { ancestors, type Block, type Page, type Reader } from "../document/model.js";
import type { Catalog } from "../document/types/catalog.js";
import { commentsOf } from "./comments.js";
import { requireBlock } from "./lookup.js";
import type { ReadArgs } from "./read-args.js";
import { type Row, rowOf } from "./rows.js";

export interface View {
  revision: string;
  rootId: string | null;
  page?: Partial<Page>;
  blocks: Row[];
  next?: string;
}

const DEFAULT_ROWS = 200;
const MAX_COMMENTS = 200;

export function readView(doc: Reader, catalog: Catalog, revision: string, args: ReadArgs, authorId?: string): View {
  const rootId = args.rootId === undefined ? null : requireBlock(doc, args.rootId, "/rootId").id;
  const full = args.ids !== undefined || args.detail === "full";
  const limit = args.limit ?? args.ids?.length ?? DEFAULT_ROWS;
  const maxDepth = args.ids ? Number.POSITIVE_INFINITY : (args.depth ?? Number.POSITIVE_INFINITY);
  const page = rootId === null && !args.ids && !args.cursor ? doc.page() : {};
  const view: View = { revision, rootId, ...(Object.keys(page).length > 0 && { page }), blocks: [] };

  const comments = full ? { left: MAX_COMMENTS, authorId } : undefined;
  const from = args.cursor === undefined ? undefined : cursorBlock(doc, args.cursor);
  for (const [block, depth] of args.ids ? listed(doc, args.ids, from) : onward(doc, rootId, maxDepth, from)) {
    if (view.blocks.length >= limit) return { ...view, next: `c:${block.id}` };
    const row = { ...rowOf(doc, catalog, block, depth, full, args.textLimit), ...commentsOf(doc, block, comments) };
    const hidden = args.ids || depth === maxDepth ? visibleChildren(doc, block.id).length : 0;
    view.blocks.push(hidden > 0 ? { ...row, childCount: hidden } : row);
  }
  return view;
}

function visibleChildren(doc: Reader, id: string): string[] {
  return doc.children(id).filter((child) => doc.get(child)?.type !== "database-comment");
}

function cursorBlock(doc: Reader, cursor: string): Block {
  const block = cursor.startsWith("c:") ? doc.get(cursor.slice(2)) : undefined;
  if (block) return block;
  const [code, problem] = cursor.startsWith("c:")
    ? (["STALE", "The block that the cursor points at is gone."] as const)
    : (["INVALID_ARGS", "The cursor is not the `next` of an earlier read."] as const);
  throw new CoscribeError(code, problem, { path: "/cursor", hint: "Read again without a cursor." });
}

function* listed(doc: Reader, ids: string[], from: Block | undefined): Generator<[Block, number]> {
  for (const [index, id] of ids.entries()) {
    if (from && index < ids.indexOf(from.id)) continue;
    const block = requireBlock(doc, id, `/ids/${index}`);
    if (block.type === "database-comment") {
      throw new CoscribeError("ANNOTATION_BLOCK", "A comment is not a row of its own.", { path: `/ids/${index}` });
    }
    if (ids.indexOf(id) === index) yield [block, ancestors(doc, id).length];
  }
}

/** The blocks under `root` in reading order, starting at `from` without visiting what lies before it. */
export function* onward(doc: Reader, root: string | null, maxDepth: number, from?: Block): Generator<[Block, number]> {
  const trail = from ? [from, ...ancestors(doc, from.id)].map(({ id }) => id).reverse() : [];
  if (from && root !== null && !trail.slice(0, -1).includes(root)) {
    throw new CoscribeError("INVALID_ARGS", "The cursor belongs to a read with another rootId.", { path: "/cursor" });
  }
  function* level(parent: string | null, depth: number, [first, ...deeper]: string[]): Generator<[Block, number]> {
    const ids = doc.children(parent);
    const start = first === undefined ? 0 : ids.indexOf(first);
    for (let index = start; index < ids.length; index++) {
      const block = doc.get(ids[index] ?? "");
      if (!block || block.type === "database-comment") continue;
      const resumes = index === start && deeper.length > 0;
      if (!resumes) yield [block, depth];
      if (depth < maxDepth && doc.children(block.id).length > 0)
        yield* level(block.id, depth + 1, resumes ? deeper : []);
    }
  }
  yield* level(root, 0, root === null ? trail : trail.slice(trail.indexOf(root) + 1));
}
