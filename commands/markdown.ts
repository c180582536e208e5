import * as z from "zod";
import { CoscribeError } from "../src/document/errors.js";
import { renderMarkdown } from "../src/markdown/render.js";
import { type Command, defineCommand } from "../src/plan/command.js";
import { insertNodes } from "../src/plan/insert.js";
import { findSpot, placement } from "../src/plan/place.js";
import { blockId } from "../src/read/refs.js";
import { insertSource, replaceSource } from "./markdown-source/index.js";

const insert = defineCommand({
  name: "markdown.insert",
  summary: "Insert Markdown (GFM) as blocks.",
  guidance: "HTML stays literal text. $x$ in a paragraph becomes a LaTeX code block. Losses come back as warnings.",
  args: z.object({ markdown: z.string(), ...placement }),
  result: "{ids}",
  example: { markdown: "## Autumn\n\n- [ ] Plant **garlic**\n- [ ] Rake leaves", position: { after: "intro" } },
  everyday: true,
  prepare: () => import("../src/markdown/parse.js"),
  run(draft, { markdown, ...where }, { parseMarkdown }) {
    const spot = findSpot(draft, where);
    if (draft.rules.isMarkdown) return { ids: insertSource(draft, markdown, spot) };
    const parsed = parseMarkdown(markdown, draft.warn);
    if (parsed.length === 0) throw new CoscribeError("INVALID_ARGS", "The Markdown is empty.", { path: "/markdown" });
    const nodes = draft.rules.fromBlok(parsed, draft, draft.warn);
    try {
      return { ids: insertNodes(draft, nodes, spot, { trusted: true, demote: true }) };
    } catch (error) {
      // The path would lead into blocks that the caller never wrote.
      if (error instanceof CoscribeError) error.path = "/markdown";
      throw error;
    }
  },
});

const replace = defineCommand({
  name: "markdown.replace",
  summary: "Write back the edited Markdown of the document, a section or a block. Only the difference is applied.",
  guidance:
    "Send all of the scope: blocks that are left out are deleted, except those that Markdown cannot express, which come back as keptIds. {#id} tags are optional. Send baseRevision, or what others wrote since your read is taken for your deletion.",
  args: z.object({ markdown: z.string(), rootId: blockId.nullish(), section: blockId.optional() }),
  result: "{keptIds}",
  example: { markdown: "Sow **beans** in March.", rootId: "intro" },
  everyday: true,
  prepare: () => import("./markdown-replace/index.js"),
  run(draft, { markdown, ...scope }, { replaceMarkdown }) {
    if (!draft.rules.isMarkdown) return replaceMarkdown(draft, markdown, scope);
    replaceSource(draft, markdown, scope);
    return { keptIds: [] };
  },
});

const exportMarkdown = defineCommand({
  name: "markdown.export",
  summary: "The document as Markdown, or the block rootId with all that it holds.",
  guidance: "It is whole, however long, and leaves out colours, layout and ids. doc.read has them, within a budget.",
  args: z.object({ rootId: blockId.nullish() }),
  result: "{markdown}",
  example: { rootId: "intro" },
  readOnly: true,
  run(draft, { rootId }) {
    const root = typeof rootId === "string" ? draft.block(rootId, "/rootId").id : null;
    return { markdown: renderMarkdown(draft, draft.catalog, root) };
  },
});

export const markdownCommands: Command[] = [insert, replace, exportMarkdown];
