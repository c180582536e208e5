import { toBlok } from "../document/convert/to-blok.js";
import type { Warn } from "../document/errors.js";
import { parseFile } from "../document/file/parse.js";
import { StoredDocument } from "../document/file/stored.js";
import { equal } from "../document/json.js";
import type { Catalog } from "../document/types/catalog.js";
import { Draft } from "../interpreter/draft.js";

/** A stored document's bytes as Blok 2; its own bytes when it is that already. */
export function asBlok2(doc: StoredDocument, blok2: Catalog, warn: Warn): Buffer {
  const { root } = parseFile(doc.bytes);
  const shell = parseFile(Buffer.from(`${JSON.stringify({ ...root, blocks: [] }, null, 2)}\n`));
  const empty = new StoredDocument(shell, blok2);
  const draft = new Draft(empty, blok2);
  for (const block of toBlok(doc, doc.catalog, warn)) {
    draft.add({ ...block, source: undefined }, draft.children(block.parent).at(-1) ?? null);
  }
  const { bytes } = empty.prepare(draft, draft.finish().changes);
  return equal(parseFile(bytes).root, root) ? doc.bytes : bytes;
}
