import type { BlockType } from "../document/block-type.js";
import { Catalog, type Catalogs, type Customs } from "../document/catalog.js";
import type { DialectRules } from "../document/dialect.js";
import { DIALECTS, type Dialect } from "../document/model.js";
import { blok1, blok2 } from "./blok/rules.js";
import { editorJs } from "./editorjs/rules.js";
import { markdown } from "./markdown/rules.js";

export const RULES: Record<Dialect, DialectRules> = { blok2, blok1, editorjs: editorJs, markdown };

/** A catalog for each dialect, with a host's own types where it can hold them. */
export function catalogs(custom: BlockType[] = [], customs: Customs = {}): Catalogs {
  return Object.fromEntries(
    DIALECTS.map((name) => [name, new Catalog(RULES[name], RULES[name].isMarkdown ? [] : custom, customs)]),
  ) as Catalogs;
}
