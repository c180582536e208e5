import * as z from "zod";
import { type BlockType, defineBlockType } from "../../document/block-type.js";
import { equal, isObject, type Json, type JsonObject, oncePerList, type Path } from "../../document/json.js";
import { fromHtml } from "../../document/rich/html-read.js";
import { unsafeHtml } from "../../document/rich/safety.js";
import { richInput } from "../../document/rich/schema.js";
import { amount, flag, level, mediaUrl, text, url } from "../values.js";

/** The text of every item: flat lists hold it bare, checklists under `text`, nested lists under `content`. */
function itemPaths(items: Json | undefined, path: Path = ["items"], paths: Path[] = []): Path[] {
  (Array.isArray(items) ? items : []).forEach((item, index) => {
    paths.push(isObject(item) ? [...path, index, item.content === undefined ? "text" : "content"] : [...path, index]);
    if (isObject(item)) itemPaths(item.items, [...path, index, "items"], paths);
  });
  return paths;
}

function cellPaths({ content }: JsonObject): Path[] {
  return (Array.isArray(content) ? content : []).flatMap((cells, row) =>
    (Array.isArray(cells) ? cells : []).map((_, column) => ["content", row, column]),
  );
}

const hasObjectCells = oncePerList((rows) =>
  rows.some((row) => (Array.isArray(row) ? row.some(isObject) : isObject(row))),
);

const checkItem = z.strictObject({ text: richInput, checked: flag });

const nestedItem = z.strictObject({
  content: richInput,
  meta: z.looseObject({ checked: flag }).optional(),
  get items(): z.ZodOptional<z.ZodArray<z.ZodType>> {
    return z.array(nestedItem).optional();
  },
});

/** Converts the items in `patch` to the shape of the stored ones, since the list's plugin reads only that shape. */
function conform(patch: JsonObject, stored: JsonObject): JsonObject {
  const [model] = Array.isArray(stored.items) ? stored.items : [];
  if (!isObject(model)) return patch;
  const meta = isObject(model.meta) && {
    meta: (patch.style ?? stored.style) === "checklist" ? { checked: false } : {},
  };
  const shaped = (item: Json): Json => {
    if (model.content === undefined) return isObject(item) ? item : { text: item, checked: false };
    if (!isObject(item)) return { content: item, ...meta, items: [] };
    if (item.content === undefined) return item;
    const inner = item.items ?? [];
    return { content: item.content, ...meta, ...item, items: Array.isArray(inner) ? inner.map(shaped) : inner };
  };
  return Array.isArray(patch.items) ? { ...patch, items: patch.items.map(shaped) } : patch;
}

const items = {
  conform,
  rich: (data: JsonObject): Path[] => itemPaths(data.items),
  fits: (data: JsonObject): boolean => Array.isArray(data.items),
};

const list = {
  summary: "A whole list. Fields are paths such as items.2 or items.2.content.",
  data: z.object({
    style: z.enum(["unordered", "ordered", "checklist"]),
    meta: z.looseObject({ start: z.number().int().optional(), counterType: text }).optional(),
    items: z.array(z.union([richInput, nestedItem, checkItem], "expected text, or {content, items?, meta?}")),
  }),
  defaults: { style: "unordered", items: [] },
  attrs: ["style"],
  ...items,
};

const file = z.looseObject({ url: mediaUrl });
// A file's name or title is stored unescaped, but a renderer may put it in HTML, so markup characters are refused.
const label = z
  .string()
  .refine((value) => !/[<>"]/.test(value), 'takes no <, > or "')
  .optional();
const grid = z
  .array(z.array(richInput))
  .refine(
    (rows) => rows.every((row) => row.length === rows[0]?.length),
    'every row needs the same number of cells; pad with ""',
  );
const safeHtml = z.string().superRefine((html, context) => {
  const problem = unsafeHtml(html);
  if (problem) context.addIssue(`unsafe HTML: it has ${problem}`);
});

/** The attaches tool shows `R&amp;D` as just that. Renderers take the title for HTML, so `<` and `>` stay escaped. */
function withFewEntities(html: string): string {
  const bare = html.replaceAll("&nbsp;", "\u00a0").replaceAll("&amp;", "&");
  return equal(fromHtml(bare), fromHtml(html)) ? bare : html;
}

const types: BlockType[] = [
  {
    name: "paragraph",
    summary: "A paragraph of rich text.",
    data: z.object({ text: richInput, alignment: text }),
    defaults: { text: [] },
    rich: ["text"],
    convert: "text",
  },
  {
    name: "header",
    summary: "A heading.",
    data: z.object({ text: richInput, level }),
    defaults: { text: [], level: 2 },
    rich: ["text"],
    attrs: ["level"],
    convert: "text",
  },
  { name: "list", ...list },
  // An editor registers its tools under any names it likes; these two are common for lists.
  { name: "List", ...list },
  { name: "nestedList", ...list },
  {
    name: "checklist",
    summary: "A whole checklist. Fields are paths such as items.2.text.",
    data: z.object({ items: z.array(checkItem) }),
    defaults: { items: [] },
    ...items,
  },
  {
    name: "quote",
    summary: "A quotation with a caption.",
    data: z.object({ text: richInput, caption: richInput, alignment: z.enum(["left", "center"]) }),
    defaults: { text: [], caption: [], alignment: "left" },
    rich: ["text", "caption"],
    convert: "text",
  },
  {
    name: "warning",
    summary: "A warning with a title.",
    data: z.object({ title: richInput, message: richInput }),
    defaults: { title: [], message: [] },
    rich: ["title", "message"],
  },
  {
    name: "code",
    summary: "Source code, as plain text.",
    data: z.object({ code: z.string(), language: text }),
    defaults: { code: "" },
    plain: ["code"],
    attrs: ["language"],
    convert: "code",
  },
  {
    name: "raw",
    summary: "HTML that is shown as it is. Only harmless markup can be written.",
    data: z.object({ html: safeHtml }),
    defaults: { html: "" },
    plain: ["html"],
  },
  { name: "delimiter", summary: "A break between sections.", data: z.object({}) },
  {
    name: "table",
    summary: "A grid of rich text. Fields are paths such as content.1.0 (row, column).",
    data: z.object({ withHeadings: flag, stretched: flag, content: grid }),
    defaults: { withHeadings: false, content: [] },
    rich: cellPaths,
    attrs: ["withHeadings"],
    fits: ({ content }: JsonObject): boolean => Array.isArray(content) && !hasObjectCells(content),
  },
  {
    name: "image",
    summary: "A picture at file.url.",
    data: z.object({
      file: file.optional(),
      url: mediaUrl.optional(),
      caption: richInput,
      withBorder: flag,
      stretched: flag,
      withBackground: flag,
    }),
    defaults: { caption: [], withBorder: false, stretched: false, withBackground: false },
    rich: ["caption"],
    attrs: ["file.url", "url"],
  },
  {
    name: "embed",
    summary: "Content from another site, in a frame.",
    data: z.object({ service: z.string(), source: url, embed: url, width: amount, height: amount, caption: richInput }),
    defaults: { caption: [] },
    rich: ["caption"],
    attrs: ["service", "source"],
  },
  {
    name: "linkTool",
    summary: "A link shown as a card.",
    data: z.object({ link: url, meta: z.looseObject({ title: text, description: text, image: file.optional() }) }),
    defaults: { meta: {} },
    plain: ["meta.title", "meta.description"],
    attrs: ["link"],
  },
  {
    name: "attaches",
    summary: "A file to download.",
    data: z.object({ file: file.extend({ name: label, title: label, extension: label }), title: richInput }),
    defaults: { title: [] },
    rich: ["title"],
    attrs: ["file.url"],
    respell: withFewEntities,
  },
];

/** Editor.js documents are flat: no block has children. */
export const editorJsTypes: BlockType[] = types.map((type) => defineBlockType({ ...type, children: false }));
