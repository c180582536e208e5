import { toBlok } from "../../src/dialects/convert/to-blok.js";
import { RULES } from "../../src/dialects/index.js";
import { type Catalog, textOf } from "../../src/document/catalog.js";
import { builtInType } from "../../src/document/dialect.js";
import type { Warn } from "../../src/document/errors.js";
import { equal, getAt, isObject, type Json, keysOf } from "../../src/document/json.js";
import { type Block, type BlockNode, newBlockId, type Reader, walk } from "../../src/document/model.js";
import { isRich, plainText, type Rich, tidy, toRich } from "../../src/document/rich/text.js";
import { importMarkdown, inDialect } from "../../src/markdown/import.js";
import type { Draft } from "../../src/plan/draft.js";
import { withIds } from "../../src/plan/duplicate.js";
import { insertNodes } from "../../src/plan/insert.js";
import type { Arrival, Parcel } from "../../src/plan/parcel.js";
import type { Spot } from "../../src/plan/place.js";
import { MARKS, spellChanges } from "../../src/plan/spell.js";

/** Reports something that the other document cannot hold. */
export type Lose = (message: string) => void;

/** Inserts blocks of another dialect, by way of Blok's shapes. */
export function insertConverted(draft: Draft, { parcel, catalog }: Arrival, spot: Spot, lose: Lose): string[] {
  const warn: Warn = (_code, message) => lose(message);
  const nodes = parcel.markdown ? fromMarkdown(draft, parcel, warn) : fromBlocks(draft, parcel, catalog, warn, lose);
  const told = draft.warnings.length;
  const ids = insertNodes(draft, known(draft, nodes, lose), spot, { trusted: true, demote: true });
  for (const { code, message } of draft.warnings.splice(told)) if (code !== "LOOKS_LIKE_MARKDOWN") lose(message);
  if (draft.rules.isMarkdown) spellChanges(draft);
  const kept = ids.flatMap((id) => draft.get(id) ?? []);
  if (!parcel.markdown) {
    const inserted = kept.flatMap((block) => [block, ...Array.from(walk(draft, block.id), ([inner]) => inner)]);
    const found = new Set([
      ...wordsOf(inserted, draft.catalog),
      ...wordsIn(JSON.stringify(inserted.map(({ data }) => data))),
    ]);
    const missing = [...new Set(wordsOf(parcel.blocks, catalog))].filter((word) => !found.has(word));
    if (missing.length > 0) lose(`These words have no place there: ${missing.slice(0, 10).join(", ")}.`);
  }
  return kept.map(({ id }) => id);
}

function wordsIn(text: string): string[] {
  return text.match(/[\p{L}\p{N}]+/gu) ?? [];
}

function wordsOf(blocks: Block[], catalog: Catalog): string[] {
  return blocks.flatMap((block) => catalog.texts(block).flatMap((field) => wordsIn(plainText(textOf(block, field)))));
}

function fromMarkdown(draft: Draft, { markdown, blocks }: Parcel, warn: Warn): BlockNode[] {
  const definitions = markdown?.definitions.flatMap(({ text, inside }) => (inside ? [] : text)) ?? [];
  // A line end keeps a divider at the top from being read as the start of front matter.
  const top = blocks[0]?.type === "raw" ? "" : "\n";
  const { title, nodes } = importMarkdown(
    top + [markdown?.text, ...definitions].join("\n\n"),
    draft,
    draft.catalog,
    warn,
  );
  if (title) draft.setPage("title", title);
  return nodes;
}

function fromBlocks(
  draft: Draft,
  { dialect, blocks: given }: Parcel,
  catalog: Catalog,
  warn: Warn,
  lose: Lose,
): BlockNode[] {
  const blocks = withIds(given, () => newBlockId(draft));
  const [byId, children] = [new Map(blocks.map((block) => [block.id, block])), byParent(blocks)];
  const doc: Reader = {
    dialect,
    size: blocks.length,
    get: (id) => byId.get(id),
    children: (parent) => children.get(parent)?.map(({ id }) => id) ?? [],
    page: () => ({}),
  };
  const converted = byParent(toBlok(doc, catalog, warn));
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
  const nodes = draft.rules.isMarkdown ? forMarkdown(nodesIn(null), lose) : nodesIn(null);
  return inDialect(nodes, { doc: draft, catalog: draft.catalog, warn });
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
    if (keysOf(tunes).length > 0) cannot(`the tunes of a ${type} block`);
    const address = data.source ?? data.url;
    if (type !== "image" && typeof address === "string") {
      cannot(`a ${type} block, so it became a link`);
      const text = [data.title, data.caption, data.fileName, address].find((one) => typeof one === "string");
      return [{ type: "paragraph", data: { text: [{ text: String(text), marks: { link: { href: address } } }] } }];
    }
    if (type === "table") {
      if ([data.content ?? []].flat(2).length === 0) {
        cannot("a table without cells");
        return [];
      }
      if (!data.withHeadings) cannot("a table without headings, so its first row became them");
      const settings = keysOf(data).filter((key) => key !== "content" && key !== "withHeadings");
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
function known(draft: Draft, nodes: BlockNode[], lose: Lose): BlockNode[] {
  return nodes.flatMap(({ children = [], data = {}, ...node }): BlockNode[] => {
    const type = draft.catalog.of({ type: node.type, data });
    const inner = known(draft, children, lose);
    if (!type || draft.catalog.hides(type)) {
      lose(`The other document has no ${node.type} block.`);
      const text = getAt(data, ["text"]) ?? data.title;
      const words = isRich(text) ? plainText(text) : typeof text === "string" ? text : "";
      return [...(words ? [{ type: "paragraph", data: { text: toRich(words) } }] : []), ...inner];
    }
    const entries = Object.entries(data).filter(([key, value]) => {
      const fits = Object.hasOwn(type.data.shape, key);
      if (!fits && !isBlank(value)) lose(`The other document has no ${key} for a ${node.type} block.`);
      return fits;
    });
    return [{ ...node, data: Object.fromEntries(entries), children: inner }];
  });
}
