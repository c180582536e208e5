import { withArticle } from "../../document/article.js";
import type { Catalog } from "../../document/catalog.js";
import { type Block, PAGE_KEYS } from "../../document/model.js";
import type { Need, RealEditor } from "../../document/real-editor.js";
import { richTexts } from "../rich-texts.js";

const LATER_TYPES = ["tabs", "table_of_contents", "page-link"];

export const BLOK1_FEATURES = [...LATER_TYPES, "annotation", "mention", ...PAGE_KEYS];

const dropped = (what: string): string => `Blok 1.10 drops ${what} when it saves.`;

function* needsOf(block: Block, catalog: Catalog): Generator<Need> {
  if (LATER_TYPES.includes(block.type) && catalog.isBuiltIn(block))
    yield {
      feature: block.type,
      loss: `Blok 1.10 cannot show ${withArticle(block.type)} block, and puts a stub in its place.`,
    };
  for (const [path, rich] of richTexts(block, catalog)) {
    if (rich.some(({ marks }) => marks?.annotation))
      yield { feature: "annotation", loss: dropped("an annotation"), field: path.join(".") };
    if (rich.some(({ embed }) => embed?.page))
      yield { feature: "mention", loss: dropped("a page mention"), field: path.join(".") };
  }
}

/** What Blok 1.10 lacks. Later releases of Blok 1 may have it, so these are warnings and not refusals. */
export const blok1Editor: RealEditor = {
  needsOf,
  pageLosses: {
    title: dropped("the page's title"),
    icon: dropped("the page's icon"),
    cover: dropped("the page's cover"),
  },
};
