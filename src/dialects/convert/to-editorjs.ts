import { withArticle } from "../../document/article.js";
import type { Warn } from "../../document/errors.js";
import { isObject, type Json, type JsonObject } from "../../document/json.js";
import type { BlockNode, Reader } from "../../document/model.js";
import { isSafeUrl } from "../../document/rich/safety.js";
import { isRich, type Rich, type Segment, tidy, toRich } from "../../document/rich/text.js";
import { type Item, type ListShape, listShape, writeList } from "./editorjs-lists.js";
import { shownBy } from "./html-embeds.js";

/** Blok types that only hold other blocks, with the key of the text that they show above them. */
const CONTAINERS = new Map([
  ["toggle", "text"],
  ["callout", "text"],
  ["tab", "title"],
  ["tabs", ""],
  ["column_list", ""],
  ["column", ""],
]);

const BLOK_ONLY_KEYS = ["textColor", "backgroundColor", "isToggleable", "anchor", "size", "filename", "alt"];

/**
 * Converts Blok-shaped nodes to Editor.js shapes; other nodes pass through. The nodes are not validated yet, so invalid
 * data is kept for validation to refuse. What Editor.js cannot hold is kept likewise, unless `degrade` is given: then
 * it is simplified and reported.
 */
export function toEditorJs(nodes: BlockNode[], doc: Reader, degrade?: Warn): BlockNode[] {
  return new Converter(doc, degrade).nodes(nodes);
}

class Converter {
  readonly #doc: Reader;
  readonly #degrade: Warn | undefined;
  readonly #told = new Set<string>();
  #shape: ListShape | undefined;
  #bareImages: boolean | undefined;

  constructor(doc: Reader, degrade: Warn | undefined) {
    this.#doc = doc;
    this.#degrade = degrade;
  }

  nodes(nodes: BlockNode[]): BlockNode[] {
    const runs: BlockNode[][] = [];
    for (const node of nodes) {
      const run = runs.at(-1);
      if (run?.[0] && continues(run[0], node)) run.push(node);
      else runs.push([node]);
    }
    return runs.flatMap((run) => (isItem(run[0]) ? this.#lists(run) : run.flatMap((node) => this.#block(node))));
  }

  #lose(what: string, instead: string): void {
    if (!this.#told.has(what)) this.#degrade?.("MARKDOWN_DEGRADED", `Editor.js cannot hold ${what}; ${instead}.`);
    this.#told.add(what);
  }

  #block(node: BlockNode): BlockNode[] {
    if (!isObject(node) || (node.data !== undefined && !isObject(node.data))) return [node];
    const shaped = this.#reshape(node, node.data ?? {});
    if (!this.#degrade) return [shaped];

    const { children = [], ...block } = shaped;
    const label = CONTAINERS.get(node.type);
    if (label !== undefined) {
      this.#lose(`${withArticle(node.type)} block`, "its content was kept as ordinary blocks");
      const text = node.data?.[label];
      const heading = text ? [{ ...block, type: "paragraph", data: { text: this.#rich(text) } }] : [];
      return [...heading, ...this.nodes(children)];
    }
    if (children.length > 0) this.#lose(`blocks inside ${withArticle(node.type)}`, "they follow it instead");
    const data = { ...block.data };
    for (const key of BLOK_ONLY_KEYS) {
      if (data[key]) this.#lose(`the ${key} of ${withArticle(node.type)} block`, "it was dropped");
      delete data[key];
    }
    if (data.text !== undefined) data.text = this.#rich(data.text);
    return [{ ...block, data }, ...this.nodes(children)];
  }

  #reshape(node: BlockNode, data: JsonObject): BlockNode {
    switch (node.type) {
      case "divider":
        return { ...node, type: "delimiter" };
      case "quote": {
        const { size, ...rest } = data;
        return size === "default" ? { ...node, data: rest } : node;
      }
      case "code": {
        const { lineNumbers: _, language, ...rest } = data;
        return { ...node, data: { ...rest, ...(language !== undefined && language !== "plain text" && { language }) } };
      }
      case "image":
        return data.file === undefined && data.url !== undefined ? { ...node, data: this.#image(data) } : node;
      case "bookmark": {
        const { url, image, favicon: _favicon, domain: _domain, ...meta } = data;
        const preview = image === undefined ? {} : { image: { url: image } };
        return { ...node, type: "linkTool", data: { link: url, meta: { ...meta, ...preview } } };
      }
      case "file": {
        const { url, fileName, size, mimeType: _, caption, ...rest } = data;
        const file = defined({ url, name: fileName, size });
        return { ...node, type: "attaches", data: { file, title: caption || fileName || [], ...rest } };
      }
      case "table":
        return this.#table(node, data);
      default:
        return node;
    }
  }

  #image({ url, fileName, ...data }: JsonObject): JsonObject {
    const { frame, size, alt, caption } = data;
    // Editor.js shows the caption as the picture's alternative text too.
    if (alt !== undefined && (!alt || !caption || alt === caption)) {
      data.caption = caption || alt;
      delete data.alt;
    } else if (this.#degrade && typeof alt === "string" && typeof caption === "string") {
      this.#lose("both the alternative text and the caption of an image", "they were joined");
      data.caption = `${alt}: ${caption}`;
      delete data.alt;
    }
    if (frame === "border" || frame === "none")
      Object.assign(data, { frame: undefined, withBorder: frame === "border" });
    if (size === "full") Object.assign(data, { size: undefined, stretched: true });
    this.#bareImages ??= usesBareImages(this.#doc);
    return defined({ ...(this.#bareImages ? { url } : { file: defined({ url, name: fileName }) }), ...data });
  }

  #table(node: BlockNode, { withHeadingColumn, ...data }: JsonObject): BlockNode {
    if (withHeadingColumn && this.#degrade) this.#lose("a heading column", "it became an ordinary one");
    else if (withHeadingColumn) data.withHeadingColumn = withHeadingColumn;
    const { children, ...table } = node;
    if (!Array.isArray(data.content) || (children !== undefined && !Array.isArray(children))) return node;

    const left = new Map((children ?? []).map((child, index): [Json, BlockNode] => [child?.id ?? index, child]));
    const cell = (value: Json): Json => {
      if (!isObject(value) || !Array.isArray(value.blocks)) return value;
      if (value.placement) this.#lose("the alignment of a table column", "it was dropped");
      const lines: Json[] = [];
      for (const id of value.blocks) {
        const child = left.get(id);
        if (child?.type !== "paragraph" || child.children?.length) continue;
        lines.push(this.#rich(child.data?.text ?? []));
        left.delete(id);
      }
      return joinLines(lines);
    };
    data.content = data.content.map((row) => (Array.isArray(row) ? row.map(cell) : row));
    return { ...table, data, ...(left.size > 0 && { children: [...left.values()] }) };
  }

  /**
   * Converts consecutive items to one list. If other blocks must be lifted out of it, it is split there and the
   * numbering continues.
   */
  #lists(run: BlockNode[]): BlockNode[] {
    const { style = "unordered", start = 1 } = run[0]?.data ?? {};
    const blocks: BlockNode[] = [];
    let items: Item[] = [];
    let extra: JsonObject = {};
    for (const [index, node] of run.entries()) {
      const lifted: BlockNode[] = [];
      items.push(this.#item(node, style, lifted, extra));
      const splits = this.#degrade !== undefined && lifted.length > 0;
      const from = index + 1 - items.length;
      if (lifted.length === 0 && index < run.length - 1) continue;

      this.#shape ??= listShape(this.#doc);
      const { type, data } = writeList(items, style, typeof start === "number" ? start + from : start, this.#shape);
      const { children: _, ...first } = run[from] ?? node;
      const children = lifted.length > 0 && !splits && { children: lifted };
      blocks.push({ ...first, type, data: { ...data, ...extra }, ...children });
      if (splits) this.#lose("other blocks inside a list", "they follow their item instead");
      if (splits) for (const block of this.nodes(lifted)) blocks.push(block);
      [items, extra] = [[], {}];
    }
    return blocks;
  }

  /** `lifted` gathers the descendants that a list cannot hold, and `extra` the keys that an item cannot. */
  #item(node: BlockNode, style: Json, lifted: BlockNode[], extra: JsonObject): Item {
    const { text = [], checked, style: _style, start: _start, depth: _depth, ...rest } = node.data ?? {};
    Object.assign(extra, rest, checked !== undefined && typeof checked !== "boolean" && { checked });
    const lines = [this.#rich(text)];
    if (styleOf(node) === "checklist" && style !== "checklist") {
      lines[0] = [{ text: checked ? "[x] " : "[ ] " }, ...asRich(lines[0])];
    }
    const items: Item[] = [];
    for (const child of Array.isArray(node.children) ? node.children : []) {
      if (lifted.length > 0) lifted.push(child);
      else if (isItem(child) && (this.#degrade || styleOf(child) === style)) {
        if (styleOf(child) !== style) this.#lose("lists of two styles in one", "the outer style was used");
        else if (style === "ordered" && (child.data?.start ?? 1) !== 1) {
          if (this.#degrade) this.#lose("the first number of a nested list", "it starts at 1");
          else extra.start = child.data?.start;
        }
        items.push(this.#item(child, style, lifted, extra));
      } else if (this.#degrade && child.type === "paragraph" && items.length === 0 && !child.children?.length) {
        this.#lose("paragraphs inside a list item", "they became lines of the item");
        lines.push(this.#rich(child.data?.text ?? []));
      } else lifted.push(child);
    }
    return { text: joinLines(lines), checked: checked === true, items };
  }

  #rich(value: Json): Json {
    if (!this.#degrade || !isRich(value)) return value;
    return tidy(
      value.flatMap((segment): Segment | Rich => {
        const { color, background, annotation, ...marks } = segment.marks ?? {};
        if (color || (background && background !== "yellow")) this.#lose("coloured text", "the colour was dropped");
        if (annotation) this.#lose("an annotation", "it was dropped");
        if (background) marks.highlight = true;
        const { equation, page, html } = segment.embed ?? {};
        if (html !== undefined) {
          // Editor.js's sanitiser would remove an HTML embed the next time that a person saves, so make it text or a
          // link.
          this.#lose("a picture inside text", "it became a link");
          return shownBy(html).map((part) =>
            typeof part === "string"
              ? { text: part, marks }
              : {
                  text: [...new Set([part.alt, part.title])].filter(Boolean).join(": ") || part.url,
                  marks: { ...(isSafeUrl(part.url) && { link: { href: part.url } }), ...marks },
                },
          );
        }
        if (!equation && !page) return { ...segment, marks };
        this.#lose(equation ? "an equation" : "a page mention", "it was kept as text");
        return { text: equation ? `$${equation.expression}$` : page?.id, marks };
      }),
    );
  }
}

function isItem(node: BlockNode | undefined): boolean {
  const data = node?.data;
  return node?.type === "list" && isObject(data) && data.items === undefined && data.text !== undefined;
}

function styleOf(item: BlockNode): Json {
  return item.data?.style ?? "unordered";
}

function continues(first: BlockNode, node: BlockNode): boolean {
  return isItem(first) && isItem(node) && styleOf(first) === styleOf(node) && node.data?.start === undefined;
}

function usesBareImages(doc: Reader): boolean {
  for (const id of doc.children(null)) {
    const block = doc.get(id);
    if (block?.type === "image") return block.data.file === undefined && typeof block.data.url === "string";
  }
  return false;
}

function asRich(value: Json | undefined): Rich {
  return typeof value === "string" ? toRich(value) : ([value].flat() as Rich);
}

function joinLines(lines: Json[]): Json {
  if (lines.length === 1) return lines[0] ?? [];
  return lines.flatMap((line, index) => (index > 0 ? [{ text: "\n" }, ...asRich(line)] : asRich(line)));
}

function defined(data: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(data).filter(([, value]) => value !== undefined));
}
