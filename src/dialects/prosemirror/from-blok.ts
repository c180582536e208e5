import { withArticle } from "../../document/article.js";
import type { BlockType } from "../../document/block-type.js";
import type { Warn } from "../../document/errors.js";
import type { Json, JsonObject } from "../../document/json.js";
import type { BlockNode } from "../../document/model.js";
import { defaultLink } from "../../document/rich/accept.js";
import { isSafeUrl } from "../../document/rich/safety.js";
import { Cursor, isRich, plainText, type Rich, toRich } from "../../document/rich/text.js";
import { CUSTOM } from "../../prosemirror/mapping.js";
import type { EditorSchema } from "../../prosemirror/schema.js";
import { withChildren } from "../convert/cells.js";
import { pictureHtml } from "../convert/html-embeds.js";

/** The keys of Blok's data that say nothing when they have these values. */
const IDLE: JsonObject = { lineNumbers: true, size: "default" };

/** What an upload tells of its file. These editors have no place for most of it. */
const OF_AN_UPLOAD = /^(fileName|size|mimeType)$/;

interface Target {
  types: BlockType[];
  schema: EditorSchema | undefined;
  /** Whether the document's editor has a type. */
  has(type: string): boolean;
}

/**
 * Blok's shapes as those of a Tiptap or BlockNote document. With `degrade`, what no such editor has is simplified. A block
 * that only this editor lacks, such as a table, is left for validation to refuse.
 */
export function fromBlok(nodes: BlockNode[], to: Target, degrade?: Warn): BlockNode[] {
  return nodes.flatMap((given): BlockNode[] => {
    const lose = (what: string): void => degrade?.("MARKDOWN_DEGRADED", `This document's editor has no ${what}.`);
    const simple = withInlinePicture(degrade ? simplified(given, to, lose) : given, to.schema);
    const { children = [], ...node } = withChildren(simple, (child) => fromBlok([child], to, degrade));
    // Any other number opens a list by itself.
    if (node.data?.style === "ordered" && node.data.start === 1 && to.schema?.dialect === "tiptap")
      node.tunes = { ...node.tunes, startsList: true };
    const type = to.types.find(({ name }) => name === node.type);
    if (!type) return degrade && !node.type.startsWith(CUSTOM) ? children : [{ ...node, children }];
    if (!degrade) {
      const isKept = ([key]: [string, unknown]): boolean => !OF_AN_UPLOAD.test(key) || key in type.data.shape;
      const data = type.data.shape.url && Object.fromEntries(Object.entries(node.data ?? {}).filter(isKept));
      return [{ ...node, ...(data && { data }), children }];
    }

    const entries = Object.entries(node.data ?? {}).filter(([key, value]) => {
      const fits = Object.hasOwn(type.data.shape, key);
      if (!fits && value && value !== IDLE[key] && key !== "depth") lose(`${key} for ${withArticle(type.name)} block`);
      return fits;
    });
    const data = Object.fromEntries(entries);
    if (type.children === false) return [{ ...node, data, children: [] }, ...children];
    if (node.type !== "quote" || to.schema?.dialect === "blocknote" || !isRich(data.text))
      return [{ ...node, data, children }];
    const [text = [], ...more] = paragraphsOf(data.text);
    const rest = more.map((paragraph) => ({ type: "paragraph", data: { text: paragraph } }));
    return [{ ...node, data: { text }, children: [...rest, ...children] }];
  });
}

function simplified(node: BlockNode, { types, has }: Target, lose: (what: string) => void): BlockNode {
  const { type, data = {}, children = [] } = node;
  const isCommon = !/^(toggle|column|column_list|video|audio|file)$/.test(type);
  if (type.startsWith(CUSTOM) || (isCommon ? types.some(({ name }) => name === type) : has(type))) return node;
  lose(`${type} block`);
  if (type === "toggle" && has("list")) return { type: "list", data: { text: data.text }, children };
  if (type === "callout" && has("quote")) {
    const [first, ...rest] = children;
    const leads = first?.type === "paragraph" && !first.children?.length;
    const text = [...toRich(data.emoji ? `${data.emoji} ` : ""), ...(leads ? richOf(first.data?.text) : [])];
    return { type: "quote", data: { text }, children: leads ? rest : children };
  }
  // A node of no type leaves only its children.
  return { type: "", children: asText(node) };
}

/** A block as paragraphs of what it says, followed by its children. One that shows an address becomes a link. */
export function asText({ id, data = {}, children = [] }: BlockNode): BlockNode[] {
  const texts = [data.text, data.code, data.title, data.caption, data.alt, data.fileName, data.description].map(richOf);
  const [first, ...rest] = texts.filter(({ length }) => length > 0);
  const address = data.source ?? data.url;
  const isLink = typeof address === "string" && address !== "" && isSafeUrl(address);
  const lead = isLink ? toRich(first ? plainText(first) : address, { link: defaultLink(address) }) : first;
  const lines = lead ? [lead, ...rest] : [];
  return [
    ...lines.map((text, at) => ({ ...(at === 0 && id && { id }), type: "paragraph", data: { text } })),
    ...children,
  ];
}

function richOf(value: Json | undefined): Rich {
  return isRich(value) ? value : toRich(typeof value === "string" ? value : "");
}

/** In the basic schema a picture stands in a paragraph. */
function withInlinePicture(node: BlockNode, schema: EditorSchema | undefined): BlockNode {
  const { url, alt = "", caption } = node.data ?? {};
  if (node.type !== "image" || typeof url !== "string" || !schema?.vocabulary.nodes.get("image")?.inline) return node;
  const html = pictureHtml({ url, alt: String(alt), title: caption ? String(caption) : undefined });
  return { ...node, type: "paragraph", data: { text: [{ embed: { html } }] } };
}

function paragraphsOf(text: Rich): Rich[] {
  const cursor = new Cursor(text);
  return plainText(text)
    .split("\n\n")
    .map(({ length }) => {
      const taken = cursor.take(length);
      cursor.take(2);
      return taken;
    });
}
