import * as z from "zod";
import { textOf } from "../src/document/catalog.js";
import { richInput } from "../src/document/rich/schema.js";
import { plainText, type Rich } from "../src/document/rich/text.js";
import { defineCommand } from "../src/plan/command.js";
import { matchesIn, searchFor } from "../src/plan/text.js";
import { blockId } from "../src/read/refs.js";
import { onward } from "../src/read/scope.js";
import { replaceSpans } from "./text.js";

export const replaceEverywhere = defineCommand({
  name: "doc.replace",
  summary: "Replace text throughout the document, or under rootId, keeping its marks.",
  guidance:
    "Matches as doc.find does. The title, database rows' values and blocks of unknown types are left alone, and counted as skipped.",
  args: z.object({
    find: z.string().min(1),
    with: richInput,
    rootId: blockId.optional(),
    matchCase: z.boolean().optional(),
    wholeWord: z.boolean().optional(),
  }),
  result: "{count, skipped?}",
  example: { find: "peas", with: "beans" },
  everyday: true,
  run(draft, { find, with: input, rootId, ...options }) {
    const search = searchFor(draft, find, options);
    const root = rootId === undefined ? undefined : draft.block(rootId, "/rootId");
    let [count, skipped] = [0, root ? 0 : matchesIn(draft, search, String(draft.page().title ?? "")).length];
    for (const [{ id }] of [
      ...(root ? [[root] as const] : []),
      ...onward(draft, root?.id ?? null, Number.POSITIVE_INFINITY),
    ]) {
      for (const field of draft.catalog.fields(draft.block(id))) {
        const block = draft.block(id);
        const [type, rich] = [draft.catalog.of(block), textOf(block, field)];
        const spans = matchesIn(draft, search, plainText(rich));
        if (!type || type.guarded?.[field.name]) skipped += spans.length;
        else if (spans.length > 0) {
          replaceSpans(
            draft,
            { block, field, rich, spans },
            field.kind === "plain" && typeof input !== "string" ? plainText(input as Rich) : input,
            true,
            find,
          );
          count += spans.length;
        }
      }
    }
    return { count, ...(skipped > 0 && { skipped }) };
  },
});
