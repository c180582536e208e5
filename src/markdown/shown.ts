import { fromEditorJs } from "../dialects/convert/from-editorjs.js";
import { childrenOf } from "../dialects/convert/to-blok.js";
import { editorJsTypes } from "../dialects/editorjs/types.js";
import { RULES } from "../dialects/index.js";
import { commonMarks } from "../dialects/prosemirror/common-text.js";
import type { Catalog } from "../document/catalog.js";
import { extended } from "../document/json.js";
import { type Block, type BlockNode, newId, type Reader } from "../document/model.js";
import { isRich, tidy } from "../document/rich/text.js";
import { noteNode, notesOf, pluginNodes } from "./plugin-blocks.js";

/** A block, or one part of it, converted to a built-in Blok type for rendering. */
export interface Shown extends BlockNode {
  /** The id of the block that the node comes from. */
  owner: string;
  /** The block's type, when Markdown has no form of its own for it. */
  kind?: string;
  children?: Shown[];
}

/** The types that have Blok's shapes. */
const blokTypes = new Set<unknown>([RULES.blok2, RULES.tiptap, RULES.blocknote].flatMap(({ types }) => types));
const IN_MARKDOWN = /^(paragraph|header|list|List|nestedList|checklist|quote|code|divider|delimiter|table|image)$/;

/** Whether Markdown can express this block. Only then does leaving it out of `markdown.replace` delete it. */
export function isExpressible(block: Block, catalog: Catalog): boolean {
  const type = catalog.of(block);
  const builtIn = type !== undefined && (blokTypes.has(type) || editorJsTypes.includes(type));
  return builtIn && IN_MARKDOWN.test(block.type) && block.data.isToggleable !== true;
}

/**
 * Converts a block of any dialect to built-in Blok nodes. A block of a custom or unknown type becomes paragraphs of its
 * text.
 */
export function shownAs(given: Block, doc: Reader, catalog: Catalog): Shown[] {
  const block = catalog.rules.inline.nodes ? withoutAttrs(given) : given;
  const { id, type, data } = block;
  if (type === "database-comment") return [];
  const kind = isExpressible(block, catalog) ? undefined : data.isToggleable === true ? "toggle" : type;
  const children = childrenOf(doc, id).flatMap((child) => shownAs(child, doc, catalog));
  const converted = fromEditorJs(block, catalog, { nextId: newId, drop: () => {} });
  if (!converted && blokTypes.has(catalog.of(block))) return [{ id, owner: id, kind, type, data, children }];

  const [first = { type: "paragraph" }, ...others] = converted ?? pluginNodes(block, catalog);
  const rest = [...others, ...notesOf(block, catalog).map((field) => noteNode(block, field))];
  // Each Editor.js list starts its own numbering, even right after another list.
  if (first.type === "list") first.data = { start: 1, ...first.data };
  const part = (node: BlockNode): Shown => extended(node, { owner: id, kind, children: node.children?.map(part) });
  return [...[first, ...rest].map((node) => Object.assign(part(node), { id })), ...children];
}

/** A Tiptap or BlockNote block without the marks and link attrs that a write-back keeps although it does not show them. */
function withoutAttrs(block: Block): Block {
  const { data, tunes } = block;
  const text = isRich(data.text)
    ? tidy(data.text.map((run) => extended(run, { marks: commonMarks(run.marks) })))
    : data.text;
  const start = tunes.startsList && data.style === "ordered" ? 1 : data.start;
  return { ...block, data: extended(data, { text, start }) };
}
