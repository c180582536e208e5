import { DomHandler, DomUtils } from "htmlparser2";
import { pictureHtml } from "../../dialects/convert/html-embeds.js";
import { tableNode } from "../../dialects/convert/table.js";
import type { JsonObject } from "../../document/json.js";
import { type BlockNode, newId } from "../../document/model.js";
import { parserFor } from "../../document/rich/html-parser.js";
import { TAG_FLAGS } from "../../document/rich/marks.js";
import { isSafeMediaUrl, isSafeUrl } from "../../document/rich/safety.js";
import { isRich, type Marks, plainText, type Rich, slice, tidy, toRich } from "../../document/rich/text.js";

type HtmlNode = DomHandler["dom"][number];
type Tag = Extract<HtmlNode, { attribs: object }>;
/** `level` is how deep a word processor says that an item is, where its tags do not nest. */
type Read = BlockNode & { level?: number };

interface Context {
  /** What loose text becomes. */
  shape: BlockNode;
  marks: Marks;
  lose(message: string): void;
  colours: Set<string>;
}

const UNSEEN = /^(head|script|style|template|title|noscript)$/;
const NOT_READ = /^(svg|iframe|object|embed|video|audio|canvas|math|select|textarea)$/;
const BLOCKS =
  /^(p|div|h[1-6]|li|ul|ol|dd|dt|blockquote|pre|table|hr|section|article|aside|header|footer|figure|figcaption|details|summary|tr)$/;
const MAX_SPAN = 100;
/** Elements are read by recursion, and each tag that is never closed adds a level. */
const MAX_DEPTH = 200;

const isTag = (node: HtmlNode): node is Tag => "attribs" in node;
const isText = (node: HtmlNode): node is Extract<HtmlNode, { nodeType: 3 }> => node.nodeType === 3;
const tagsIn = (tag: Tag, names: RegExp): Tag[] => tag.children.filter(isTag).filter(({ name }) => names.test(name));

/** Builds a tree of limited depth. As in a browser, an element past the limit follows the deepest one, and is not put in it. */
class ShallowTree extends DomHandler {
  isCut = false;
  /** How many elements were ended early, and so have an end tag to come that must end no other. */
  #ended = 0;

  override onopentag(name: string, attribs: Record<string, string>): void {
    if (this.tagStack.length > MAX_DEPTH) {
      super.onclosetag();
      this.#ended++;
      this.isCut = true;
    }
    super.onopentag(name, attribs);
  }

  override onclosetag(): void {
    if (this.#ended > 0 && this.tagStack.length <= MAX_DEPTH) this.#ended--;
    else super.onclosetag();
  }
}

/** HTML from a clipboard as Blok blocks. Structure, plain marks and harmless addresses come through; `lose` hears of the rest. */
export function blocksOfHtml(html: string, lose: (message: string) => void): BlockNode[] {
  const colours = new Set<string>();
  const tree = new ShallowTree();
  parserFor(html, tree).end(html);
  if (tree.isCut) lose("Formatting that is nested too deeply was left out.");
  const nodes = read(tree.dom, { shape: { type: "paragraph" }, marks: {}, lose, colours });
  // Browsers and word processors give all text a colour, so only a second one means something.
  if (colours.size > 1) lose("Colours were left out.");
  return nested(nodes);
}

/** The texts of blocks, a line each. */
export function joinedText(nodes: BlockNode[]): Rich {
  const texts = ({ data = {}, children = [] }: BlockNode): Rich[] => [
    ...[data.text ?? data.code, data.content].flatMap((value) =>
      isRich(value)
        ? [value]
        : typeof value === "string"
          ? [toRich(value)]
          : [value ?? []].flat().flatMap((row) => [row].flat().filter(isRich)),
    ),
    ...children.flatMap(texts),
  ];
  const found = nodes.flatMap(texts).filter((text) => text.length > 0);
  return tidy(found.flatMap((text, index) => (index > 0 ? [{ text: "\n" }, ...text] : text)));
}

function marksOf({ name, attribs: { href, style = "" } }: Tag, { marks, lose }: Context): Marks {
  const flag = TAG_FLAGS.get(name === "strike" ? "s" : name);
  // Word processors say it in styles, and wrap everything in a <b> that is not bold.
  const weight = /font-weight:\s*(\w+)/.exec(style)?.[1];
  const isLink = name === "a" && !!href;
  if (isLink && !isSafeUrl(href)) lose("A link with an unsafe address became plain text.");
  return {
    ...marks,
    ...(flag && { [flag]: true }),
    ...(weight && { bold: weight === "bold" || Number(weight) >= 600 }),
    ...(/font-style:\s*italic/.test(style) && { italic: true }),
    ...(/text-decoration[^;]*line-through/.test(style) && { strikethrough: true }),
    ...(/text-decoration[^;]*underline/.test(style) && !isLink && !marks.link && { underline: true }),
    ...(/vertical-align:\s*super/.test(style) ? { sup: true } : /vertical-align:\s*sub/.test(style) && { sub: true }),
    ...(isLink && isSafeUrl(href) && { link: { href } }),
  };
}

function read(nodes: HtmlNode[], context: Context): Read[] {
  const { shape, lose, colours } = context;
  const blocks: Read[] = [];
  let [line, pictures, checked] = [[] as Rich, [] as BlockNode[], undefined as boolean | undefined];
  const flush = (): void => {
    const plain = plainText(line);
    const text = tidy(slice(line, plain.length - plain.trimStart().length, plain.trimEnd().length));
    const { type, data } = checked === undefined ? shape : { type: "list", data: { style: "checklist", checked } };
    if (pictures.length > 0 && !/[^\s\ufffc]/.test(plain)) {
      for (const picture of pictures) blocks.push(picture);
    } else if (text.length > 0) blocks.push({ type, data: { ...data, text } });
    [line, pictures, checked] = [[], [], text.length > 0 ? undefined : checked];
  };
  const visit = (node: HtmlNode, marks: Marks): void => {
    if (isText(node))
      line.push({
        text: node.data.replace(/[ \t\r\n]+/g, " ").replace(/^ /, / $/.test(line.at(-1)?.text ?? "") ? "" : " "),
        marks,
      });
    if (!isTag(node) || UNSEEN.test(node.name) || /mso-list:\s*ignore/i.test(node.attribs.style ?? "")) return;
    const { name, attribs } = node;
    const inner = marksOf(node, { ...context, marks });
    const colour = /(?:^|;)\s*color:([^;]+)/.exec(attribs.style ?? "")?.[1];
    if (colour && !inner.link) colours.add(colour.trim());
    if (name === "br") line.push({ text: "\n" });
    else if (name === "input" && attribs.type === "checkbox") checked = "checked" in attribs;
    else if (NOT_READ.test(name)) lose(`Embedded content (${name}) was left out.`);
    else if (name === "img") {
      const { src: url = "", alt = "" } = attribs;
      if (attribs["aria-roledescription"] === "checkbox") return;
      if (/^\p{Extended_Pictographic}[^\w\s]*$/u.test(alt)) line.push({ text: alt, marks });
      else if (!url || !isSafeMediaUrl(url)) lose("A picture was left out, because its address cannot be kept.");
      else {
        line.push({ embed: { html: pictureHtml({ url, alt }) }, marks });
        pictures.push({ type: "image", data: { url, ...(alt && { alt }) } });
      }
    } else if (BLOCKS.test(name)) {
      flush();
      const inside = {
        ...context,
        marks: /^h\d$/.test(name) ? marks : inner,
        shape: checked === undefined ? shape : { type: "list", data: { style: "checklist", checked } },
      };
      for (const block of readBlock(node, inside, blocks)) blocks.push(block);
      checked = undefined;
    } else for (const child of node.children) visit(child, inner);
  };
  for (const node of nodes) visit(node, context.marks);
  flush();
  return blocks;
}

/** `before` are the blocks read so far beside it. */
function readBlock(tag: Tag, context: Context, before: Read[]): Read[] {
  const { name, attribs, children, parent } = tag;
  const inside = (type: string, data?: JsonObject): Read[] => read(children, { ...context, shape: { type, data } });
  if (name === "hr") return [{ type: "divider" }];
  if (name === "pre") return [codeOf(tag)];
  if (name === "table") return tableOf(tag, context);
  if (name === "blockquote") return inside("quote");
  if (/^h\d$/.test(name)) return inside("header", { level: Number(name[1]) });
  if (name === "ul" || name === "ol") {
    const [items, holder] = [read(children, context), before.at(-1)];
    const [first] = items;
    if (first?.data?.style === "ordered" && Number(attribs.start) > 1)
      first.data.start = Math.trunc(Number(attribs.start));
    // Google Docs puts a nested list after its item, and not in it.
    if (!parent || !isTag(parent) || !/^[ou]l$/.test(parent.name) || holder?.type !== "list") return items;
    holder.children = [...(holder.children ?? []), ...nested(items)];
    return [];
  }
  const wordLevel = /mso-list:[^;]*level(\d+)/.exec(attribs.style ?? "")?.[1];
  if (name !== "li" && !wordLevel) return read(children, context);
  const isOrdered = wordLevel
    ? /^\s*\w{1,4}[.)]/.test(DomUtils.textContent(tag))
    : !!parent && isTag(parent) && parent.name === "ol";
  const ticked = attribs["aria-checked"];
  const data = ticked
    ? { style: "checklist", checked: ticked === "true" }
    : { style: isOrdered ? "ordered" : "unordered" };
  const [first, ...rest] = inside("paragraph");
  const level = Number(wordLevel ?? attribs["aria-level"] ?? 1);
  const isOwnTask = first?.data?.style === "checklist" && first.level === undefined;
  if (first?.type !== "paragraph" && !isOwnTask) return first ? [first, ...rest] : [];
  return [{ type: "list", data: { ...data, ...first?.data }, children: nested(rest), level }];
}

/** Puts each item under the nearest one before it that has a lower level. */
function nested(nodes: Read[]): BlockNode[] {
  const top: BlockNode[] = [];
  const open: [BlockNode, number][] = [];
  for (const { level = 0, ...node } of nodes) {
    while ((open.at(-1)?.[1] ?? -1) >= level) open.pop();
    const [holder] = open.at(-1) ?? [];
    if (holder) holder.children = [...(holder.children ?? []), node];
    else top.push(node);
    if (level > 0) open.push([node, level]);
  }
  return top;
}

function codeOf(tag: Tag): BlockNode {
  const textOf = (node: HtmlNode): string => {
    if (!isTag(node)) return isText(node) ? node.data : "";
    const text = node.name === "br" ? "\n" : node.children.map(textOf).join("");
    return /^(div|p)$/.test(node.name) && !text.endsWith("\n") ? `${text}\n` : text;
  };
  const language = /\blang(?:uage)?-([\w+#-]+)/.exec(
    [tag, ...tagsIn(tag, /^code$/)].map(({ attribs }) => attribs.class).join(" "),
  )?.[1];
  return { type: "code", data: { code: textOf(tag).replace(/^\n|\n$/g, ""), ...(language && { language }) } };
}

/** A merged cell's text goes to its first cell, and the others stay empty, so that each value keeps its heading. */
function tableOf(tag: Tag, context: Context): BlockNode[] {
  const rows = tagsIn(tag, /^(tr|thead|tbody|tfoot)$/).flatMap((part) =>
    part.name === "tr" ? [part] : tagsIn(part, /^tr$/),
  );
  const grid: Rich[][] = rows.map(() => []);
  const span = (value: string | undefined): number => Math.min(MAX_SPAN, Math.max(1, Math.trunc(Number(value)) || 1));
  rows.forEach((row, at) => {
    let col = 0;
    for (const { attribs, children } of tagsIn(row, /^t[dh]$/)) {
      while (grid[at]?.[col]) col++;
      const [height, width, blocks] = [
        span(attribs.rowspan),
        span(attribs.colspan),
        read(children, { ...context, shape: { type: "paragraph" } }),
      ];
      if (height * width > 1) context.lose("Merged cells were split.");
      if (blocks.some(({ type }) => type !== "paragraph")) context.lose("A table's cells keep only their text.");
      for (const line of grid.slice(at, at + height)) for (let step = 0; step < width; step++) line[col + step] ??= [];
      (grid[at] as Rich[])[col] = joinedText(blocks);
    }
  });
  const heads = rows[0] ? tagsIn(rows[0], /^t[dh]$/) : [];
  const caption = tagsIn(tag, /^caption$/).flatMap(({ children }) => read(children, context));
  const withHeadings = heads.length > 0 && heads.at(-1)?.name === "th";
  return [...caption, ...(grid.some((row) => row.length > 0) ? [tableNode(grid, { withHeadings }, newId)] : [])];
}
