import { withArticle } from "../document/article.js";
import type { BlockType } from "../document/block-type.js";
import type { Catalog } from "../document/catalog.js";
import { CoscribeError } from "../document/errors.js";
import type { Block, Reader } from "../document/model.js";
import { shorten } from "../document/rich/text.js";
import { headingLevel } from "../document/sections.js";
import { didYouMean } from "../toolkit/nearest.js";

function* idsOf(doc: Reader, parent: string | null = null): Generator<string> {
  for (const id of doc.children(parent)) {
    yield id;
    if (doc.children(id).length > 0) yield* idsOf(doc, id);
  }
}

export function requireBlock(doc: Reader, id: string, path: string): Block {
  const block = doc.get(id);
  if (block) return block;
  throw new CoscribeError("BLOCK_NOT_FOUND", `There is no block "${shorten(id, 80)}".${didYouMean(id, idsOf(doc))}`, {
    path,
    hint: "Take ids from a read or from doc.find.",
    details: { id: shorten(id, 80) },
  });
}

/** The type of a block that is to be changed. Throws `UNKNOWN_TOOL` if the catalog does not know it. */
export function requireKnown(catalog: Catalog, block: Block): BlockType {
  const type = catalog.of(block);
  if (type) return type;
  throw new CoscribeError(
    "UNKNOWN_TOOL",
    `Block "${block.id}" is ${withArticle(`"${block.type}"`)}, whose data is unknown here.`,
    {
      path: "/id",
      hint: "It can be moved and deleted, and text.* edits its strings when given the field that doc.find returns.",
    },
  );
}

/** The heading that names a section. */
export function requireHeading(doc: Reader, id: string, path: string): Block {
  const block = requireBlock(doc, id, path);
  if (headingLevel(block)) return block;
  throw new CoscribeError("INVALID_ARGS", `Block "${id}" is ${withArticle(block.type)}, not a heading.`, {
    path,
    hint: 'Read with format "headings" for the ids of sections.',
  });
}
