import { toBlok } from "../dialects/convert/to-blok.js";
import type { Catalog } from "../document/catalog.js";
import type { Warn } from "../document/errors.js";
import type { DocumentFile } from "../document/format.js";
import { equal } from "../document/json.js";
import { isMarkdown } from "../formats/choose-format.js";
import { openFile } from "../formats/index.js";
import { parseFile } from "../formats/json/parse.js";
import { importMarkdown } from "../markdown/import.js";
import { Draft } from "../plan/draft.js";
import { insertNodes } from "../plan/insert.js";

/** A stored document's bytes as Blok 2. Returns `doc.bytes` itself when converting changes nothing. */
export function asBlok2(doc: DocumentFile, blok2: Catalog, warn: Warn): Buffer {
  if (isMarkdown(doc.dialect)) return blok2OfMarkdown(new TextDecoder().decode(doc.bytes), blok2, warn);
  const { root } = parseFile(doc.bytes);
  const shell = Buffer.from(`${JSON.stringify({ ...root, blocks: [] }, null, 2)}\n`);
  const empty = openFile(shell, blok2);
  const draft = new Draft(empty, blok2);
  for (const block of toBlok(doc, doc.catalog, warn)) {
    draft.add({ ...block, source: undefined }, draft.children(block.parent).at(-1) ?? null);
  }
  const { bytes } = empty.prepare(draft, draft.finish().changes);
  return equal(parseFile(bytes).root, root) ? doc.bytes : bytes;
}

/** Gives the blocks that `coscribe import` would. */
function blok2OfMarkdown(text: string, blok2: Catalog, warn: Warn): Buffer {
  const empty = openFile(null, blok2);
  const draft = new Draft(empty, blok2);
  const { title, nodes } = importMarkdown(text, draft, blok2, warn);
  if (title) draft.setPage("title", title);
  insertNodes(draft, nodes, { parent: null, after: null }, { trusted: true });
  for (const { code, message } of draft.warnings) warn(code, message);
  return empty.prepare(draft, draft.finish().changes).bytes;
}
