import { withArticle } from "../document/article.js";
import { CoscribeError } from "../document/errors.js";
import { ancestors, type Block, type Reader } from "../document/model.js";
import { headingLevel, sectionIds } from "../document/sections.js";
import { requireBlock } from "./lookup.js";

/** The arguments that limit a call to part of a document. */
export interface Scope {
  rootId?: string | null;
  section?: string;
  ids?: string[];
}

/** The outermost blocks in a scope: a section's, the listed ones, the block `rootId`, or the whole top level. */
export function scopeIds(doc: Reader, { rootId, section, ids }: Scope): readonly string[] {
  if (section !== undefined) {
    if (typeof rootId === "string" || ids) {
      throw new CoscribeError("INVALID_ARGS", `Give section or ${ids ? "ids" : "rootId"}, not both.`, {
        path: "/section",
      });
    }
    const heading = requireBlock(doc, section, "/section");
    if (headingLevel(heading)) return sectionIds(doc, heading);
    throw new CoscribeError("INVALID_ARGS", `Block "${section}" is ${withArticle(heading.type)}, not a heading.`, {
      path: "/section",
      hint: 'Give it as rootId, or read with format "headings" for the ids of sections.',
    });
  }
  if (ids) return [...new Set(ids.map((id, index) => requireBlock(doc, id, `/ids/${index}`).id))];
  return typeof rootId === "string" ? [requireBlock(doc, rootId, "/rootId").id] : doc.children(null);
}

/** The blocks under `root` in reading order, starting at `from` without visiting what lies before it. */
export function onward(doc: Reader, root: string | null, maxDepth: number, from?: Block): Generator<[Block, number]> {
  return within(doc, doc.children(root), maxDepth, from);
}

/** Like `onward`, for the blocks `top` and their descendants. Database comments are skipped. */
export function* within(
  doc: Reader,
  top: readonly string[],
  maxDepth: number,
  from?: Block,
): Generator<[Block, number]> {
  const chain = from ? [from, ...ancestors(doc, from.id)].map(({ id }) => id) : [];
  const outermost = chain.findIndex((id) => top.includes(id));
  if (from && outermost < 0) throw otherRead();
  function* level(ids: readonly string[], depth: number, [first, ...deeper]: string[]): Generator<[Block, number]> {
    const start = first === undefined ? 0 : ids.indexOf(first);
    for (let index = start; index < ids.length; index++) {
      const block = doc.get(ids[index] ?? "");
      if (!block || block.type === "database-comment") continue;
      const resumes = index === start && deeper.length > 0;
      if (!resumes) yield [block, depth];
      const children = depth < maxDepth ? doc.children(block.id) : [];
      if (children.length > 0) yield* level(children, depth + 1, resumes ? deeper : []);
    }
  }
  yield* level(top, 0, chain.slice(0, outermost + 1).reverse());
}

export function otherRead(): CoscribeError {
  return new CoscribeError("INVALID_ARGS", "The cursor belongs to a read with another rootId, section or format.", {
    path: "/cursor",
  });
}
