import { embedOf } from "../../dialects/embeds.js";
import { withArticle } from "../../document/article.js";
import type { Catalog } from "../../document/catalog.js";
import type { Warn } from "../../document/errors.js";
import { getAt } from "../../document/json.js";
import type { BlockNode, Reader } from "../../document/model.js";
import { isRich, plainText, type Rich, toRich } from "../../document/rich/text.js";
import type { Parsed } from "../parse.js";

export interface Target {
  doc: Reader;
  catalog: Catalog;
  warn: Warn;
}

/** A paragraph that is one link, which is how a read shows media, cards and pages. `name` is absent for a bare address. */
interface Link {
  url: string;
  name?: string;
}

/** The data keys that a read shows as paragraphs after a block's link, by the block's type. */
const LINES = new Map([
  ["video", ["caption"]],
  ["audio", ["artist", "caption"]],
  ["embed", ["caption"]],
  ["file", ["caption"]],
  ["bookmark", ["description"]],
]);

/**
 * Turns the nodes that a read tagged with a kind, as in `{#id .toggle}`, back into blocks of that type, and the tags of
 * headings into anchors. It warns where the Markdown does not say enough. Nodes that are not `isNew` stand for existing
 * blocks, so they keep their type and their identity.
 */
export function restoreKinds(siblings: Parsed[], to: Target, isNew: (node: Parsed) => boolean = () => true): Parsed[] {
  const isUntagged = (node: Parsed | undefined): boolean => node?.type === "paragraph" && !node.tags && isNew(node);
  const isFootnote = (node: Parsed | undefined): boolean => /^Footnote \d+: /.test(textIn(node)[0]?.text ?? "");
  const isLoose = (node: Parsed | undefined): boolean => isUntagged(node) && !isFootnote(node);
  // Any paragraph may follow a quote. Take it for the caption only if the Markdown has no untagged paragraph elsewhere.
  const isRead = siblings.every((node, at) => {
    const previous = siblings[at - 1];
    return !isLoose(node) || isLoose(previous) || previous?.kind || previous?.type === "quote";
  });
  if (to.catalog.rules.lists === "items") separateLists(siblings, isNew);
  if (to.catalog.rules.inline.nodes) restartNumbers(siblings, isNew);
  const restored: Parsed[] = [];
  for (let at = 0; at < siblings.length; at++) {
    const node = siblings[at] as Parsed;
    if (node.children && node.type !== "table") node.children = restoreKinds(node.children, to, isNew);
    if (node.type === "header") setAnchor(node, to);
    if (!isNew(node)) {
      restored.push(node);
      continue;
    }
    if (isUntagged(node) && isFootnote(node) && siblings[at - 1]?.tags)
      to.warn("MARKDOWN_DEGRADED", "Footnotes became ordinary paragraphs.");
    const takeLines = (most: number): Rich[] => {
      const lines: Rich[] = [];
      while (lines.length < most && isLoose(siblings[at + 1])) lines.push(textIn(siblings[++at]));
      return lines;
    };
    if (node.type === "quote" && node.tags && !node.kind && isRead && hasKey(to, "quote", "caption"))
      node.data = { ...node.data, caption: takeLines(1)[0] ?? [] };
    for (const each of restore(node, takeLines, to)) restored.push(each);
  }
  return restored;
}

/**
 * Where one block holds a whole list, a read tags only its first item. Gives a `start` to each item that begins a list
 * right after another, which keeps the two apart.
 */
function separateLists(siblings: Parsed[], isNew: (node: Parsed) => boolean): void {
  let number = 0;
  for (const [at, node] of siblings.entries()) {
    const { type, data = {}, tags, opensList } = node;
    const previous = siblings[at - 1];
    number = Number(data.start ?? (opensList ? 1 : number + 1));
    if (type === "list" && previous?.type === "list" && isNew(node) && (opensList || (tags && !previous.tags)))
      node.data = { ...data, start: data.style === "ordered" ? number : 1 };
  }
}

/** Gives a `start` to each numbered list that directly follows another, since Tiptap can keep the two apart. */
function restartNumbers(siblings: Parsed[], isNew: (node: Parsed) => boolean): void {
  for (const [at, node] of siblings.entries()) {
    const isNumbered = [node, siblings[at - 1]].every((one) => one?.type === "list" && one.data?.style === "ordered");
    if (isNumbered && node.opensList && isNew(node)) node.data = { start: 1, ...node.data };
  }
}

function hasKey({ catalog }: Target, type: string, key: string): boolean {
  return catalog.types.get(type)?.data.shape[key] !== undefined;
}

function textIn(node: Parsed | undefined): Rich {
  return isRich(node?.data?.text) ? node.data.text : [];
}

function setAnchor(heading: Parsed, to: Target): void {
  const anchor = heading.tags?.find((id) => !to.doc.get(id));
  if (anchor !== undefined && hasKey(to, "header", "anchor")) heading.data = { ...heading.data, anchor };
}

function restore(node: Parsed, takeLines: (most: number) => Rich[], to: Target): Parsed[] {
  const { type, kind, data = {}, children = [] } = node;
  const lose = (message: string): void => to.warn("MARKDOWN_DEGRADED", message);
  if (type === "database") {
    lose("Markdown shows only the values of a database, so it became a table. database.create makes a database.");
    const title = toRich(String(data.title ?? ""), { bold: true });
    return [...(title.length > 0 ? [{ type: "paragraph", data: { text: title } }] : []), ...children];
  }
  // A read gives the emoji of every callout that has one, so this one must not get the default.
  if (type === "callout" && node.tags) node.data = { emoji: "", ...data };
  if (kind === undefined || (kind === "table" && type === "table")) return [node];

  const block = linkedBlock(node, takeLines, to) ?? otherBlock(node, to);
  if (!block) lose(`A block of the type ${JSON.stringify(kind)} cannot be made from Markdown here; its text was kept.`);
  else if (kind === "page") lose("A sub-page became a link to that page.");
  else if (block.type === "header") lose("Markdown does not show which blocks a heading folds; they follow it.");
  return [block ?? node];
}

/** The blocks that a link with this kind may stand for, the best first. */
function linkForms(kind: string | undefined, { url, name }: Link): BlockNode[] {
  switch (kind) {
    case "video":
      return [{ type: kind, data: { url, fileName: name } }];
    case "audio":
      return [{ type: kind, data: { url, title: name } }];
    case "embed": {
      const data = name === undefined && embedOf(url);
      return data ? [{ type: kind, data }] : [];
    }
    case "file":
    case "attaches":
      return [
        { type: "attaches", data: { file: { url }, title: toRich(name ?? "") } },
        { type: "file", data: { url, fileName: name } },
      ];
    case "bookmark":
    case "linkTool":
      return [{ type: "bookmark", data: { url, title: name } }];
    case "page":
    case "page-link":
      return [{ type: "page-link", data: { pageId: name ?? url } }];
    default:
      return [];
  }
}

function linkedBlock(node: Parsed, takeLines: (most: number) => Rich[], to: Target): BlockNode | undefined {
  const [only, more] = textIn(node);
  const url = getAt(only?.marks, ["link", "href"]);
  if (node.type !== "paragraph" || typeof url !== "string" || more) return undefined;
  const name = only?.text === url ? undefined : only?.text;
  const block = linkForms(node.kind, { url, name }).find((form) => holds(form, to));
  if (!block) return undefined;

  const keys = LINES.get(block.type) ?? [];
  const lines = takeLines(keys.length);
  if (lines.flat().some(({ marks, embed }) => marks || embed))
    to.warn("MARKDOWN_DEGRADED", `The text under ${withArticle(block.type)} block was kept without its formatting.`);
  const texts = lines.map((line, index) => [keys.at(index - lines.length), plainText(line)]);
  const given = Object.entries(block.data ?? {}).filter(([, value]) => value !== undefined);
  return { type: block.type, data: Object.fromEntries([...given, ...texts]) };
}

/** Whether an agent may insert the block, in the shape that the dialect gives it. */
function holds(block: BlockNode, { catalog, doc }: Target): boolean {
  const [shaped = block] = catalog.rules.fromBlok([block], doc);
  const type = catalog.types.get(shaped.type);
  return (
    type !== undefined && !catalog.hides(type) && type.data.safeParse({ ...type.defaults, ...shaped.data }).success
  );
}

function otherBlock(node: Parsed, to: Target): BlockNode | undefined {
  const { type, data = {}, children = [] } = node;
  const ifHeld = (block: BlockNode): BlockNode | undefined => (holds(block, to) ? block : undefined);
  const isEmpty = type === "paragraph" && textIn(node).length === 0;
  switch (node.kind) {
    case "toggle":
      if (type === "header") return ifHeld({ type, data: { ...data, isToggleable: true } });
      return type === "list" ? { type: "toggle", data: { text: data.text }, children } : undefined;
    case "warning": {
      if (type !== "callout") return undefined;
      const [message = [], title = []] = children.map(textIn).toReversed();
      const fits = children.length <= 2 && children.every((child) => child.type === "paragraph");
      return (fits && ifHeld({ type: "warning", data: { title, message } })) || node;
    }
    case "raw":
      return type === "code" ? ifHeld({ type: "raw", data: { html: data.code } }) : undefined;
    case "spacer":
      return isEmpty ? ifHeld({ type: "spacer", data: { height: 38 } }) : undefined;
    case "table_of_contents":
      return isEmpty ? ifHeld({ type: "table_of_contents", data: {} }) : undefined;
    default:
      return undefined;
  }
}
