import { Catalog } from "../../document/catalog.js";
import type { Dialect } from "../../document/model.js";
import { isRich, plainText, shorten } from "../../document/rich/text.js";
import { indexBlocks } from "./block-index.js";
import { decodeData } from "./codec.js";
import { detectDialect, type Evidence } from "./dialect.js";
import { parseFile } from "./parse.js";

export interface Described {
  title: string | null;
  evidence?: Evidence;
}

const catalog = new Catalog("blok2");

/** What a listing shows of a document. Throws when the bytes are not one. */
export function describeFile(bytes: Buffer): Described {
  const parsed = parseFile(bytes);
  indexBlocks(parsed);
  const heading = parsed.blocks.find((block) => block.type === "header" || block.type === "heading");
  const text = heading && decodeData("header", heading.data, catalog).text;
  const title =
    (typeof parsed.root.title === "string" && parsed.root.title) || (isRich(text) && plainText(text).trim());
  return {
    title: title ? shorten(title, 200).toWellFormed() : null,
    evidence: detectDialect(parsed.root, parsed.blocks),
  };
}

/** The dialect of more documents than any other. */
export function usualAmong(all: Evidence[], ambiguous: Dialect): Dialect | undefined {
  const counts = new Map<Dialect, number>();
  for (const evidence of all) {
    const dialect = evidence === "html" ? ambiguous : evidence;
    if (dialect) counts.set(dialect, (counts.get(dialect) ?? 0) + 1);
  }
  const [first, second] = [...counts].sort((a, b) => b[1] - a[1]);
  return first?.[1] === second?.[1] ? undefined : first?.[0];
}
