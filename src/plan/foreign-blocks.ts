// Blocks from another document, or from a clipboard, as far as this document can hold them.

import { withChildren } from "../dialects/convert/cells.js";
import { toBlok } from "../dialects/convert/to-blok.js";
import { RULES } from "../dialects/index.js";
import { editorSchemaOf, schemaAdvice } from "../dialects/prosemirror/catalog.js";
import { withinSchema } from "../dialects/prosemirror/within-schema.js";
import { withArticle } from "../document/article.js";
import type { Catalog } from "../document/catalog.js";
import { builtInType } from "../document/dialect.js";
import { equal, getAt, isObject, type Json, keysOf } from "../document/json.js";
import { type Block, type BlockNode, type Dialect, newBlockId, type Reader } from "../document/model.js";
import { isRich, plainText, type Rich, tidy, toRich } from "../document/rich/text.js";
import { inDialect } from "../markdown/import.js";
import type { Draft } from "./draft.js";
import { withIds } from "./duplicate.js";
import { MARKS } from "./spell.js";

/** Reports something that the receiving document cannot hold. */
export type Lose = (message: string) => void;

/** Blocks in reading order, as a document of their own. */
export function readerOf(blocks: Block[], dialect: Dialect): Reader {
  const [byId, children] = [new Map(blocks.map((block) => [block.id, block])), byParent(blocks)];
  return {
    dialect,
    size: blocks.length,
    get: (id) => byId.get(id),
    children: (parent) => children.get(parent)?.map(({ id }) => id) ?? [],
    page: () => ({}),
  };
}

/** Blocks of the dialect of `catalog` in Blok's shapes, by default under ids that are free in `draft`. */
export function asBlok(
  draft: Draft,
  blocks: Block[],
  catalog: Catalog,
  lose: Lose,
  idFor: (block: Block) => string = (): string => newBlockId(draft),
): BlockNode[] {
  const doc = readerOf(withIds(blocks, idFor), catalog.dialect);
  const converted = byParent(toBlok(doc, catalog, (_code, message) => lose(message)));
  const nodesIn = (parent: string | null): BlockNode[] =>
    (converted.get(parent) ?? []).map(({ id, type, data, tunes, meta }) => {
      if (meta.indent) lose("The indentation of a block was dropped.");
      const [there, defaults] = [draft.catalog.types.get(type), builtInType(RULES.blok2, type)?.defaults];
      const set = Object.entries(data).filter(
        ([key, value]) =>
          (there && Object.hasOwn(there.data.shape, key)) || !(isBlank(value) || equal(value, defaults?.[key])),
      );
      return { id, type, data: Object.fromEntries(set), tunes, children: nodesIn(id) };
    });
  return nodesIn(null);
}

/** What the draft's document can hold of nodes in Blok's shapes. `subject` is what messages call that document. */
export function fitted(draft: Draft, nodes: BlockNode[], lose: Lose, subject: string): BlockNode[] {
  const to = { doc: draft, catalog: draft.catalog, warn: (_code: string, message: string): void => lose(message) };
  return known(draft, inDialect(draft.rules.isMarkdown ? forMarkdown(nodes, lose) : nodes, to), lose, subject);
}

function byParent(blocks: Block[]): Map<string | null, Block[]> {
  const children = new Map<string | null, Block[]>();
  for (const block of blocks)
    (children.get(block.parent) ?? children.set(block.parent, []).get(block.parent))?.push(block);
  return children;
}

/** A setting that is off or empty says nothing, so dropping it is no loss. */
function isBlank(value: Json | undefined): boolean {
  return value === undefined || value === null || value === false || value === "" || value === "default";
}

/** Drops the marks, tunes and settings that Markdown has no syntax for, and makes a link of a card or a player. */
function forMarkdown(nodes: BlockNode[], lose: Lose, inTable = false): BlockNode[] {
  return nodes.flatMap(({ id, type, data = {}, tunes = {}, children = [] }): BlockNode[] => {
    const cannot = (what: string): void => lose(`A Markdown file cannot hold ${what}.`);
    if (keysOf(tunes).length > 0) cannot(`the tunes of ${withArticle(type)} block`);
    const address = data.source ?? data.url;
    if (type !== "image" && typeof address === "string") {
      cannot(`${withArticle(type)} block, so it became a link`);
      const text = [data.title, data.caption, data.fileName, address].find((one) => typeof one === "string");
      return [{ type: "paragraph", data: { text: [{ text: String(text), marks: { link: { href: address } } }] } }];
    }
    if (type === "table") {
      if ([data.content ?? []].flat(2).length === 0) {
        cannot("a table without cells");
        return [];
      }
      if (!data.withHeadings) cannot("a table without headings, so its first row became them");
      const settings = keysOf(data).filter((key) => key !== "content" && key !== "withHeadings" && !isBlank(data[key]));
      const cells = [data.content ?? []].flat(2).flatMap((cell) => (isObject(cell) ? keysOf(cell) : []));
      for (const key of [...settings, ...cells.filter((one) => !/^(blocks|id|rowId|text)$/.test(one))])
        cannot(`the ${key} of a table`);
      if (children.some((child) => child.type !== "paragraph")) cannot("blocks other than text in a table's cell");
    }
    const { depth: _depth, ...rest } = data;
    const text = isRich(data.text) ? withMarkdownMarks(data.text, cannot) : undefined;
    if (type === "paragraph" && !inTable && children.length === 0 && !plainText(text ?? []).trim()) return [];
    return [
      { id, type, data: { ...rest, ...(text && { text }) }, children: forMarkdown(children, lose, type === "table") },
    ];
  });
}

function withMarkdownMarks(text: Rich, cannot: (what: string) => void): Rich {
  return tidy(
    text.map((segment) => {
      const all = Object.entries(segment.marks ?? {});
      for (const [name] of all) if (!MARKS.has(name)) cannot(`the mark ${name}`);
      const marks = Object.fromEntries(all.filter(([name]) => MARKS.has(name)));
      const page = segment.embed?.page;
      if (page) cannot("a mention of a page, so it became text");
      return page ? { text: page.id, marks } : { ...segment, marks };
    }),
  );
}

/** Leaves out the blocks and keys that the document's types do not have. What such a block holds stays. */
export function known(draft: Draft, nodes: BlockNode[], lose: Lose, subject: string): BlockNode[] {
  const schema = editorSchemaOf(draft.catalog);
  const lacks = (what: string): void => lose(`The editor's schema has no ${what}. ${schemaAdvice(schema)}`);
  const keep = (given: BlockNode, inCell: boolean): BlockNode[] => {
    const {
      children = [],
      data = {},
      ...node
    } = withChildren(given, (child) => keep(child, inCell || given.type === "table"));
    const type = draft.catalog.of({ type: node.type, data });
    // A heading in a cell is demoted when it is inserted.
    const misplaced = inCell && type?.restrictedInCell && type.name !== "header";
    if (!type || draft.catalog.hides(type) || misplaced) {
      lose(`${subject} has no ${node.type} block${misplaced ? " inside a table" : ""}.`);
      const text = getAt(data, ["text"]) ?? data.title;
      const words = isRich(text) ? plainText(text) : typeof text === "string" ? text : "";
      return [...(words ? [{ type: "paragraph", data: { text: toRich(words) } }] : []), ...children];
    }
    const entries = Object.entries(data).filter(([key, value]) => {
      const fits = Object.hasOwn(type.data.shape, key);
      if (!fits && !isBlank(value)) lose(`${subject} has no ${key} for ${withArticle(node.type)} block.`);
      return fits;
    });
    return [{ ...node, data: Object.fromEntries(entries), children }];
  };
  return (schema ? withinSchema(nodes, schema, lacks) : nodes).flatMap((node) => keep(node, false));
}
