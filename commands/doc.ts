import * as z from "zod";
import { cover, icon } from "../src/dialects/values.js";
import { textOf } from "../src/document/catalog.js";
import { beyondDialect, CoscribeError } from "../src/document/errors.js";
import type { Json } from "../src/document/json.js";
import type { PageKey } from "../src/document/model.js";
import { nearestText, type Span } from "../src/document/rich/find.js";
import { embeddedTexts } from "../src/document/rich/html-source.js";
import { EMBED, excerpt, plainText, shorten } from "../src/document/rich/text.js";
import { STEPS } from "../src/plan/budget.js";
import { type Command, defineCommand } from "../src/plan/command.js";
import type { Draft } from "../src/plan/draft.js";
import { searchFor, sourceSearch } from "../src/plan/text.js";
import { readArgs } from "../src/read/read-args.js";
import { blockId } from "../src/read/refs.js";
import { blockText } from "../src/read/rows.js";
import { onward } from "../src/read/scope.js";
import { readView } from "../src/read/view.js";
import { writeProperties } from "./markdown-source/index.js";

const CONTEXT = 20;

function hit(text: string, { start, end }: Span): Span & { snippet: string } {
  return { start, end, snippet: excerpt(text, start - CONTEXT, end + CONTEXT) };
}

const read = defineCommand({
  name: "doc.read",
  summary: "Read the document as the batch has left it so far.",
  args: readArgs,
  result: "{revision, page?, blocks | markdown | headings, next?, budget}",
  example: { depth: 0 },
  readOnly: true,
  run: (draft, args) =>
    readView({ doc: draft, catalog: draft.catalog, revision: draft.revision, authorId: draft.author?.id }, args),
});

const find = defineCommand({
  name: "doc.find",
  summary: "Find text, blocks of a type, or both.",
  guidance:
    "Ignores case, accents, ligatures and repeated spaces unless matchCase. Curly and straight quotes match each other.",
  args: z.object({
    text: z.string().min(1).optional(),
    type: z.string().optional(),
    rootId: blockId.optional(),
    matchCase: z.boolean().optional(),
    wholeWord: z.boolean().optional(),
    limit: z.number().int().min(1).max(1000).optional(),
  }),
  result: "{count, matches: [{id?, type?, field?, start?, end?, snippet?, edit?}], nearest?}",
  example: { text: "peas" },
  readOnly: true,
  everyday: true,
  run(draft, { text: wanted, type, rootId, limit = 20, ...options }) {
    if (wanted === undefined && type === undefined) throw new CoscribeError("INVALID_ARGS", "Give text, type or both.");
    const search = searchFor(draft, wanted ?? "", options);
    const matches: object[] = [];
    const searched: string[] = [];
    let count = 0;
    const note = (match: () => object): void => {
      draft.budget?.spend(STEPS.match);
      if (count++ < limit) matches.push(match());
    };

    const title = rootId === undefined && type === undefined ? String(draft.page().title ?? "") : "";
    search(title, (span) => note(() => ({ field: "title", ...hit(title, span), edit: "doc.setTitle" })));
    const root = rootId === undefined ? null : draft.block(rootId, "/rootId").id;
    for (const [block] of onward(draft, root, Number.POSITIVE_INFINITY)) {
      if (type !== undefined && block.type !== type) continue;
      const named = { id: block.id, type: block.type };
      if (wanted === undefined) {
        note(() => ({ ...named, snippet: shorten(blockText(block, draft.catalog) ?? "", 2 * CONTEXT) || undefined }));
        continue;
      }
      for (const field of draft.catalog.texts(block)) {
        const text = plainText(textOf(block, field));
        const edit =
          field.kind === "rich" ? undefined : (draft.catalog.of(block)?.guarded?.[field.name] ?? "text.replace");
        search(text, (span) => note(() => ({ ...named, field: field.name, ...hit(text, span), edit })));
        for (const { at, text: inner } of text.includes(EMBED) ? embeddedTexts(textOf(block, field)) : []) {
          const where = { start: at, end: at + 1, edit: "markdown.edit" };
          search(inner, (span) => note(() => ({ ...named, field: field.name, ...hit(inner, span), ...where })));
        }
        if (count === 0) searched.push(text);
      }
    }
    if (count === 0 && wanted && draft.rules.isMarkdown) {
      const inSource = sourceSearch(draft, wanted, options);
      for (const [block] of onward(draft, root, Number.POSITIVE_INFINITY))
        for (const field of type === undefined || block.type === type ? draft.catalog.fields(block) : [])
          for (const span of inSource(block, field))
            note(() => ({
              id: block.id,
              type: block.type,
              field: field.name,
              ...hit(plainText(textOf(block, field)), span),
            }));
    }
    return { count, matches, nearest: count === 0 && wanted ? nearestText(wanted, searched) : undefined };
  },
});

function setPage(draft: Draft, key: PageKey, value: Json): object {
  if (!draft.rules.pageKeys.includes(key) && value) {
    const error = beyondDialect(draft.rules, `a page ${key}`, `/${key}`);
    const hint = `Set ${key} in its front matter with doc.setProperties${key === "title" ? ", or edit its first heading" : ""}.`;
    throw draft.rules.isMarkdown ? Object.assign(error, { hint }) : error;
  }
  draft.setPage(key, value || undefined);
  return {};
}

const setTitle = defineCommand({
  name: "doc.setTitle",
  summary: 'Set the page title; "" clears it.',
  guidance: "A Markdown file has none: use doc.setProperties for its front matter, or edit its first heading.",
  args: z.object({ title: z.string() }),
  example: { title: "The allotment" },
  everyday: true,
  run: (draft, { title }) => setPage(draft, "title", title),
});

const setIcon = defineCommand({
  name: "doc.setIcon",
  summary: "Set the page icon; null clears it.",
  args: z.object({ icon: icon.nullable() }),
  example: { icon: { type: "emoji", value: "🥕" } },
  everyday: true,
  run: (draft, args) => setPage(draft, "icon", args.icon),
});

const setCover = defineCommand({
  name: "doc.setCover",
  summary: "Set the page cover; null clears it.",
  args: z.object({ cover: cover.nullable() }),
  example: { cover: { type: "gallery", id: "green" } },
  run: (draft, args) => setPage(draft, "cover", args.cover),
});

const setProperties = defineCommand({
  name: "doc.setProperties",
  summary: "Set and remove top-level keys of a Markdown file's front matter.",
  guidance:
    "YAML or TOML keeps its comments, order and quoting. A file without front matter gets YAML. Reads give it as properties.",
  args: z.object({ set: z.record(z.string().min(1), z.unknown()).optional(), unset: z.array(z.string()).optional() }),
  example: { set: { draft: false }, unset: ["todo"] },
  run(draft, { set = {}, unset = [] }) {
    if (!draft.rules.isMarkdown) {
      throw new CoscribeError("COMMAND_UNAVAILABLE", "Only a Markdown file has front matter.", {
        details: { reason: "dialect" },
      });
    }
    const both = unset.find((key) => Object.hasOwn(set, key));
    if (both !== undefined)
      throw new CoscribeError("INVALID_ARGS", `${JSON.stringify(both)} is both set and unset.`, { path: "/unset" });
    if (unset.length + Object.keys(set).length === 0)
      throw new CoscribeError("INVALID_ARGS", "Give set, unset or both.");
    writeProperties(draft, [
      ...(Object.entries(set) as [string, Json][]),
      ...unset.map((key): [string, undefined] => [key, undefined]),
    ]);
    return {};
  },
});

export const docCommands: Command[] = [read, find, setTitle, setIcon, setCover, setProperties];
