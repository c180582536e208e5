import * as z from "zod";
import { CoscribeError } from "../src/document/errors.js";
import { renderBlocks } from "../src/markdown/render.js";
import { sourceOf } from "../src/markdown/source/view.js";
import { type Command, defineCommand } from "../src/plan/command.js";
import { insertNodes } from "../src/plan/insert.js";
import { findSpot, placement } from "../src/plan/place.js";
import { PAGE_CHARACTERS } from "../src/read/paging.js";
import { blockId } from "../src/read/refs.js";
import { scopeIds } from "../src/read/scope.js";
import { insertSource } from "./markdown-source/index.js";

const insert = defineCommand({
  name: "markdown.insert",
  summary: "Insert Markdown (GFM) as blocks.",
  guidance:
    "It takes the notation of a read, and $x$ as an equation. Other HTML stays text. Losses are warnings. A Markdown file gets it as sent.",
  args: z.object({ markdown: z.string(), ...placement }),
  result: "{ids}",
  example: { markdown: "## Autumn\n\n- [ ] Plant **garlic**\n- [ ] Rake leaves", position: { after: "intro" } },
  everyday: true,
  prepare: () => import("../src/markdown/import.js"),
  run(draft, { markdown, ...where }, { importMarkdown }) {
    const spot = findSpot(draft, where);
    if (draft.rules.isMarkdown) return { ids: insertSource(draft, markdown, spot) };
    const { title, nodes } = importMarkdown(markdown, draft, draft.catalog, draft.warn);
    if (title) draft.setPage("title", title);
    else if (nodes.length === 0)
      throw new CoscribeError("INVALID_ARGS", "The Markdown is empty.", { path: "/markdown" });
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
    "Send all of the scope, never one page or a note such as (rest unchanged): blocks that are left out are deleted, except those that Markdown cannot express, which come back as keptIds. {#id} tags are optional. Send baseRevision, or what others wrote since your read is taken for your deletion.",
  args: z.object({ markdown: z.string(), rootId: blockId.nullish(), section: blockId.optional() }),
  result: "{keptIds}",
  example: { markdown: "Sow **beans** in March.", rootId: "intro" },
  everyday: true,
  prepare: (_, { cutPages }) => Promise.all([import("./markdown-replace/index.js"), cutPages()]),
  run: (draft, { markdown, ...scope }, [{ replaceMarkdown }, pages]) => replaceMarkdown(draft, markdown, scope, pages),
});

const edit = defineCommand({
  name: "markdown.edit",
  summary: "Replace an exact stretch of the document's Markdown, across blocks if need be. It needs no ids.",
  guidance:
    'find is matched against a read with format "markdown", marks and backslashes included; {#id} tags are optional. Several matches are refused, with the context of each, unless all is set.',
  args: z.object({
    find: z.string().min(1),
    with: z.string(),
    section: blockId.optional(),
    all: z.boolean().optional(),
  }),
  result: "{count}",
  example: { find: "This year we sow", with: "This spring we *finally* sow" },
  everyday: true,
  prepare: () => import("./markdown-edit/index.js"),
  run: (draft, args, { editMarkdown }) => editMarkdown(draft, args),
});

const exportMarkdown = defineCommand({
  name: "markdown.export",
  summary: "The document as Markdown, or a heading's section, or the block rootId with all that it holds.",
  guidance: "It is whole, however long, and leaves out colours, layout and ids. doc.read has them, within a budget.",
  args: z.object({ rootId: blockId.nullish(), section: blockId.optional() }),
  result: "{markdown}",
  example: { rootId: "intro" },
  readOnly: true,
  run(draft, scope) {
    const ids = scopeIds(draft, scope);
    const markdown = draft.rules.isMarkdown
      ? sourceOf(draft, ids)
      : renderBlocks(
          draft,
          draft.catalog,
          ids.map((id) => draft.block(id)),
        );
    if (markdown.length > PAGE_CHARACTERS) {
      const message = `The Markdown has ${markdown.length.toLocaleString("en")} characters, and some clients cut a result past 40,000. Do not write a cut one back: use markdown.edit, or read and replace one section.`;
      draft.warn("LONG_RESULT", message, { count: markdown.length });
    }
    return { markdown };
  },
});

export const markdownCommands: Command[] = [insert, replace, edit, exportMarkdown];
