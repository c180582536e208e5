import type { Catalog } from "../document/catalog.js";
import { CoscribeError, type Warning } from "../document/errors.js";
import type { Json, JsonObject } from "../document/json.js";
import { ancestors, type Block, type Page, type Reader, withAllHeld } from "../document/model.js";
import { shorten } from "../document/rich/text.js";
import { headingLevel, sectionIds } from "../document/sections.js";
import { propertiesOf } from "../markdown/source/properties.js";
import { firstSpelling, sourcePieces } from "../markdown/source/view.js";
import { type Piece, pieces, viewOptions } from "../markdown/view.js";
import { commentsOf } from "./comments.js";
import { optionLabels } from "./database-options.js";
import { requireBlock } from "./lookup.js";
import type { OpenThreadPlaces } from "./open-threads.js";
import { digestOf, type Paged, pageOf, type Resume, resumeAt } from "./paging.js";
import type { ReadArgs } from "./read-args.js";
import { blockText, type Row, rowOf } from "./rows.js";
import { otherRead, scopeIds, within } from "./scope.js";
import { countBytes, countTokens } from "./tokens.js";

/** A document at the moment of a read, with the context that the reply also reports. */
export interface Subject {
  doc: Reader;
  catalog: Catalog;
  revision: string;
  offline?: boolean;
  doubt?: Warning;
  authorId?: string;
  /** The titles of sub-pages, by document id. */
  pageTitles?: Map<string, string>;
  /** Further fields of the reply, which count against its budget. */
  fields?: object;
}

interface Heading {
  id: string;
  level: number;
  text: string;
  tokens: number;
  digest: string;
}

/** A row that is over the budget by itself comes in parts, whose `json` strings join to make it. */
type RowPart = Pick<Row, "id" | "type" | "depth"> & { part: { offset: number; length: number; json: string } };

type Frame = OpenThreadPlaces & {
  revision: string;
  offline?: true;
  warnings?: Warning[];
  page?: Partial<Page>;
  properties?: JsonObject;
};
export type RowsView = Paged<Frame & { rootId: string | null; blocks: (Row | RowPart)[] }>;
export type MarkdownView = Paged<Frame & { markdown: string; options?: JsonObject }>;
export type HeadingsView = Paged<Frame & { headings: Heading[] }>;
export type View = RowsView | MarkdownView | HeadingsView;

type Reading = { frame: Frame; maxTokens: number; capped: boolean; from?: Resume };

const DEFAULT_TOKENS = 10_000;
const DEFAULT_ROWS = 200;
const MAX_COMMENTS = 200;
const ALL = Number.POSITIVE_INFINITY;

export function readView(subject: Subject, args: ReadArgs): View {
  const { doc, revision, offline, doubt } = subject;
  const { format = "rows", maxTokens = DEFAULT_TOKENS, cursor } = args;
  const whole = [args.rootId, args.ids, args.section, cursor].every((narrowing) => narrowing === undefined);
  const { title, ...looks } = whole ? doc.page() : {};
  const page = { ...(title !== undefined && { title }), ...(format === "rows" && looks) };
  // The Markdown view shows the front matter already, but not whether it parses, nor to what.
  const properties = whole && subject.catalog.rules.isMarkdown ? propertiesOf(firstSpelling(doc)) : undefined;
  const frame = {
    revision,
    ...subject.fields,
    ...(offline && { offline }),
    ...(doubt && { warnings: [doubt] }),
    ...(Object.keys(page).length > 0 && { page: withinBudget(page, maxTokens) }),
    ...(properties && { properties: withinBudget(properties, maxTokens) }),
  };
  const capped = args.maxTokens === undefined;
  const reading = { frame, maxTokens, capped, from: cursor === undefined ? undefined : resumeAt(doc, cursor) };
  return { rows, markdown, headings }[format](subject, args, reading);
}

/**
 * Shortens the page's fields if they take over half of the budget. A cover can be a `data:` URL of megabytes, and page
 * fields have no cursor to continue from.
 */
function withinBudget(page: JsonObject, maxTokens: number): JsonObject {
  const json = JSON.stringify(page);
  if (countBytes(json) <= maxTokens / 2 || (json.length < maxTokens * 2 && countTokens(json) <= maxTokens / 2))
    return page;
  return JSON.parse(json, (_, value: Json) => (typeof value === "string" ? shorten(value, maxTokens >> 4) : value));
}

function rows(subject: Subject, args: ReadArgs, { frame, ...reading }: Reading): RowsView {
  const { doc, catalog, authorId, pageTitles } = subject;
  const rootId = args.rootId === undefined ? null : requireBlock(doc, args.rootId, "/rootId").id;
  const top = args.section === undefined ? doc.children(rootId) : scopeIds(doc, args);
  const full = args.ids !== undefined || args.detail === "full";
  const maxDepth = args.ids ? ALL : (args.depth ?? ALL);
  const comments = full ? { left: MAX_COMMENTS, authorId } : undefined;
  const from = reading.from?.block;
  function* items(): Generator<Row> {
    for (const [block, depth] of args.ids ? listed(doc, args.ids, from) : within(doc, top, maxDepth, from)) {
      const row = { ...rowOf(doc, catalog, block, depth, full, args.textLimit), ...commentsOf(doc, block, comments) };
      const childCount = args.ids || depth === maxDepth ? visibleChildren(doc, block.id).length : 0;
      const pageTitle = pageTitles?.get(linkedPage(row) ?? "");
      const options = full ? undefined : optionLabels(block);
      yield {
        ...row,
        ...(options && { options }),
        ...(childCount > 0 && { childCount }),
        ...(pageTitle !== undefined && { pageTitle }),
      };
    }
  }
  const body = (blocks: (Row | RowPart)[]): Omit<RowsView, "budget"> => ({ ...frame, rootId, blocks });
  return pageOf({
    ...reading,
    items: items(),
    limit: args.limit ?? args.ids?.length ?? DEFAULT_ROWS,
    text: (row) => JSON.stringify(row),
    body,
    part: (row, json, offset) =>
      body([
        { id: row.id, type: row.type, depth: row.depth, part: { offset, length: JSON.stringify(row).length, json } },
      ]),
  });
}

/** The document that a row stands for or links to. */
export function linkedPage({ type, attrs }: Pick<Row, "type" | "attrs">): string | undefined {
  return type === "page" || type === "page-link" ? String(attrs?.pageId) : undefined;
}

function piecesOf(
  { doc, catalog }: Pick<Subject, "doc" | "catalog">,
  ids: readonly string[],
  start = 0,
  tags = true,
): Generator<Piece> {
  return catalog.rules.isMarkdown
    ? sourcePieces(doc, ids, start, tags)
    : pieces(doc, catalog, ids, start, viewOptions(tags));
}

function markdown({ doc, catalog }: Subject, args: ReadArgs, { frame, ...reading }: Reading): MarkdownView {
  const unused = (["depth", "textLimit"] as const).find((name) => args[name] !== undefined);
  if (unused)
    throw new CoscribeError("INVALID_ARGS", `The markdown format takes no ${unused}.`, { path: `/${unused}` });
  const ids = scopeIds(doc, args);
  const start = reading.from ? ids.indexOf(reading.from.block.id) : 0;
  if (start < 0) throw otherRead();
  return pageOf({
    ...reading,
    items: piecesOf({ doc, catalog }, ids, start, args.tags),
    limit: args.limit ?? ALL,
    text: (piece) => piece.text,
    body: (taken) => ({
      markdown: taken.map((piece) => piece.text).join(""),
      ...frame,
      ...optionsIn(doc, taken, reading.maxTokens),
    }),
    part: (piece, text, offset) => ({
      markdown: text,
      ...frame,
      ...(offset === 0 && optionsIn(doc, [piece], reading.maxTokens)),
    }),
  });
}

/** The option labels of the databases among the pieces, by database id. They take at most a quarter of the budget. */
function optionsIn(doc: Reader, taken: Piece[], maxTokens: number): { options?: JsonObject } {
  const holders = taken.flatMap(({ id, text }) => (text.includes("::: database") && doc.get(id)) || []);
  const blocks = withAllHeld(doc, holders);
  const options = blocks.flatMap((block) => {
    const labels = optionLabels(block);
    return labels ? [[block.id, labels]] : [];
  });
  const fits = options.length > 0 && countBytes(JSON.stringify(options)) <= maxTokens / 4;
  return fits ? { options: Object.fromEntries(options) } : {};
}

function headings({ doc, catalog }: Subject, args: ReadArgs, { frame, ...reading }: Reading): HeadingsView {
  // A block can be in up to six nested sections, so cache its token count.
  const sizes = new Map<string, number>();
  const size = (text: string): number => sizes.get(text) ?? sizes.set(text, countTokens(text)).get(text) ?? 0;
  function* items(): Generator<Heading> {
    for (const [block] of within(doc, scopeIds(doc, args), args.depth ?? ALL, reading.from?.block)) {
      const level = headingLevel(block);
      if (!level) continue;
      const texts = Array.from(piecesOf({ doc, catalog }, sectionIds(doc, block)), (piece) => piece.text);
      const text = shorten(blockText(block, catalog) ?? "", Math.min(args.textLimit ?? 200, reading.maxTokens >> 3));
      const tokens = texts.reduce((sum, piece) => sum + size(piece), 0);
      yield { id: block.id, level, text: text.toWellFormed(), tokens, digest: digestOf(texts.join("")) };
    }
  }
  return pageOf({
    ...reading,
    items: items(),
    limit: args.limit ?? ALL,
    text: (heading) => JSON.stringify(heading),
    body: (taken) => ({ ...frame, headings: taken }),
  });
}

function visibleChildren(doc: Reader, id: string): string[] {
  return doc.children(id).filter((child) => doc.get(child)?.type !== "database-comment");
}

function* listed(doc: Reader, ids: string[], from: Block | undefined): Generator<[Block, number]> {
  for (const [index, id] of ids.entries()) {
    if (from && index < ids.indexOf(from.id)) continue;
    const block = requireBlock(doc, id, `/ids/${index}`);
    if (block.type === "database-comment") {
      throw new CoscribeError("ANNOTATION_BLOCK", "A comment is not a row of its own.", { path: `/ids/${index}` });
    }
    if (ids.indexOf(id) === index) yield [block, ancestors(doc, id).length];
  }
}
