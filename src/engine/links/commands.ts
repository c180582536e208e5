import * as z from "zod";
import { walk } from "../../document/model.js";
import type { Batch } from "../../plan/batch.js";
import { defineCommand } from "../../plan/command.js";
import type { Draft } from "../../plan/draft.js";
import { afterCopy, afterRename, type Rename } from "./addresses.js";
import { rewriteLinks } from "./rewrite.js";

function batchOf(name: string, run: (draft: Draft) => object): Batch {
  const command = defineCommand({ name, summary: "Keep links pointing where they did.", args: z.object({}), run });
  return { steps: [{ command, args: {}, ref: undefined }], writes: true, warnings: [], echo: "ids" };
}

/** Mends the links of the document `within` for a rename. Its result counts them as `links`. */
export function mendingBatch(rename: Rename, within: string): Batch {
  return batchOf("doc.mendLinks", (draft) => ({ links: rewriteLinks(draft, afterRename(rename, within)) }));
}

/** Makes a document fit to be its own copy under the id `to`. */
export function copyingBatch(from: string, to: string): Batch {
  return batchOf("doc.duplicate", (draft) => {
    const links = afterCopy(from, to);
    if (links) rewriteLinks(draft, links);
    // A sub-page has one parent, so the copy only links to it.
    for (const [block] of [...walk(draft)])
      if (block.type === "page" && draft.catalog.isBuiltIn(block))
        draft.update(block.id, { type: "page-link", data: { pageId: block.data.pageId ?? "" } });
    return {};
  });
}
