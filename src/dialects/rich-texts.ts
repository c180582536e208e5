import type { Catalog } from "../document/catalog.js";
import { getAt, type Path } from "../document/json.js";
import type { Block } from "../document/model.js";
import { isRich, type Rich } from "../document/rich/text.js";
import type { Narrowing } from "../document/sharing/narrow.js";

/** Each rich text that a block's type declares, with its path in the data. */
export function* richTexts(block: Block, catalog: Catalog, narrow?: Narrowing): Generator<[Path, Rich]> {
  for (const path of catalog.richPathsIn(block, narrow)) {
    const value = getAt(block.data, path);
    if (isRich(value)) yield [path, value];
  }
}
