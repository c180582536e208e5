import { Catalog } from "../../document/catalog.js";
import { getAt, isObject, type Json, type JsonObject, keysOf, objectsIn } from "../../document/json.js";
import type { BlockNode } from "../../document/model.js";
import { fromHtml } from "../../document/rich/html-read.js";
import { isRich, type Rich, shorten } from "../../document/rich/text.js";
import { editorJsTypes } from "../editorjs/types.js";
import { RULES } from "../index.js";
import { type Item, listStyle, readItems } from "./editorjs-lists.js";
import { shownBy } from "./html-embeds.js";
import { tableNode } from "./table.js";

export interface Conversion {
  /** An id for a block or cell that Editor.js has no id for. */
  nextId(): string;
  /** Called for each thing that is dropped because Blok has no place for it. */
  drop(what: string): void;
}

type Shaped = { type: string; data: JsonObject };

const CALLOUT_COLORS = new Map(
  Object.entries({
    note: "blue",
    important: "purple",
    warning: "orange",
    additional: "yellow",
    recommendation: "green",
    caution: "red",
  }),
);

const editorJs = new Catalog(RULES.editorjs);

/** An Editor.js block as one or more Blok nodes, or undefined when it is no Editor.js block that we know. */
export function fromEditorJs(block: Shaped, catalog: Catalog, to: Conversion): BlockNode[] | undefined {
  const { type, data } = block;
  const known = catalog.of(block);
  const legacy =
    (known !== undefined && editorJsTypes.includes(known)) ||
    (type === "quote" && data.caption !== undefined) ||
    (type === "callout" && (isObject(data.body) || typeof data.text === "string")) ||
    (type === "toggleList" && !known && isObject(data.body)) ||
    (type === "video" && !known && isObject(data.file));
  if (!legacy) return undefined;

  // Track the keys that `convert` reads and report the rest as dropped, so that no plugin's data is lost silently.
  const unread = new Set(keysOf(data));
  const read = (key: string): Json | undefined => {
    unread.delete(key);
    return data[key];
  };
  const nodes = convert(block, read, to);
  for (const key of unread) dropValue(key, data[key], to);
  return nodes;
}

function dropValue(name: string, value: Json | undefined, to: Conversion): void {
  const json = JSON.stringify(value ?? null);
  if (!/^(null|false|""|"left"|\{\}|\[\])$/.test(json)) to.drop(`${name} ${shorten(json, 80)}`);
}

function convert({ type, data }: Shaped, read: (key: string) => Json | undefined, to: Conversion): BlockNode[] {
  const node = (name: string, fields: JsonObject, children?: BlockNode[]): BlockNode[] => {
    const set = Object.entries(fields).filter(([, value]) => value !== undefined);
    return [{ type: name, data: Object.fromEntries(set), children }];
  };
  const plain = (key: string): string | undefined => plainOf(rich(read(key)), key, to) || undefined;
  const inner = (key: string, ...kept: string[]): JsonObject => {
    const value = read(key);
    if (!isObject(value)) return {};
    for (const name of keysOf(value)) if (!kept.includes(name)) dropValue(`${key}.${name}`, value[name], to);
    return value;
  };
  const callout = (emoji: Json, color: string | undefined, children: BlockNode[]): BlockNode[] =>
    node("callout", { emoji, textColor: null, backgroundColor: color ?? null }, children);

  switch (type) {
    case "paragraph":
      return node(type, { text: rich(read("text")) });
    case "header":
      return node(type, { text: rich(read("text")), level: levelOf(read("level")) ?? 2 });
    case "quote":
      return [...node(type, { text: rich(read("text")), size: read("size") }), ...paragraphs(read("caption"))];
    case "delimiter":
      return node("divider", {});
    case "code":
      return node(type, { code: read("code") ?? "", language: read("language") || read("mode") || "plain text" });
    case "raw":
      return node("code", { code: read("html") ?? "", language: "html" });
    case "warning":
      return callout("⚠️", "orange", paragraphs(read("title"), read("message")));
    case "callout": {
      const color = CALLOUT_COLORS.get(String(data.variant));
      if (color) read("variant");
      const emoji = read("emoji") ?? "💡";
      const children = [...paragraphs(read("title"), read("text")), ...body(read("body"), to)];
      return callout(read("isEmojiVisible") === false ? "" : emoji, color, children);
    }
    case "toggleList": {
      const [text, level] = [rich(read("title")), levelOf(read("titleVariant"))];
      const children = body(read("body"), to);
      return level ? node("header", { text, level, isToggleable: true }, children) : node("toggle", { text }, children);
    }
    case "table": {
      const texts = (read("content") as Json[]).map((row) => [row].flat().map(rich));
      const rows = texts.map((row) => row.map((cell) => (cell.length > 0 ? cell : undefined)));
      const stretched = read("stretched") === true && { stretched: true };
      return [tableNode(rows, { withHeadings: read("withHeadings") === true, ...stretched }, to.nextId)];
    }
    case "image": {
      const url = inner("file", "url").url ?? read("url") ?? "";
      const [frame, size] = [read("withBorder") ? "border" : undefined, read("stretched") ? "full" : undefined];
      return node(type, { url, caption: plain("caption"), alt: plain("alt"), frame, size });
    }
    case "video":
      return node(type, { url: inner("file", "url").url ?? "", caption: plain("caption"), autoplay: read("autoplay") });
    case "embed": {
      const [service, source, embed] = ["service", "source", "embed"].map((key) => read(key) ?? "");
      const [width, height] = ["width", "height"].map((key) => Number(read(key)) || undefined);
      return node(type, { service, source, embed, width, height, caption: plain("caption") });
    }
    case "linkTool": {
      const meta = inner("meta", "title", "description", "image", "favicon", "domain");
      const [title, description, favicon, domain] = [meta.title, meta.description, meta.favicon, meta.domain].map(text);
      const image = text(getAt(meta, ["image", "url"]) ?? meta.image);
      return node("bookmark", { url: read("link") ?? "", title, description, image, favicon, domain });
    }
    case "attaches": {
      const title = plain("title");
      const file = inner("file", "url", !title || title === getAt(data, ["file", "name"]) ? "name" : "");
      return node("bookmark", { url: file.url ?? "", title: title ?? text(file.name) });
    }
    default: {
      const { style, start } = listStyle(type, data);
      for (const key of ["style", "type", "start"]) read(key);
      inner("meta", "start", getAt(data, ["meta", "counterType"]) === "numeric" ? "counterType" : "");
      const items = readItems(read("items"));
      // An empty list becomes one empty item, so that its id survives.
      return listItems(items.length > 0 ? items : [{ text: [], checked: false, items: [] }], style, start, 0);
    }
  }
}

function listItems(items: Item[], style: string, start: number, depth: number): BlockNode[] {
  return items.map((item, index) => ({
    type: "list",
    data: {
      text: rich(item.text),
      style,
      ...(style === "checklist" && { checked: item.checked }),
      ...(style === "ordered" && index === 0 && start !== 1 && { start }),
      ...(depth > 0 && { depth }),
    },
    children: listItems(item.items, style, 1, depth + 1),
  }));
}

/** The blocks that a plugin keeps inside its own data. */
function body(value: Json | undefined, to: Conversion): BlockNode[] {
  const blocks = getAt(value, ["blocks"]);
  return objectsIn(blocks).flatMap(({ id, type, data, tunes }) => {
    const block = { type: String(type), data: isObject(data) ? data : {} };
    const [first = block, ...rest] = fromEditorJs(block, editorJs, to) ?? [];
    return [{ ...first, id: text(id), tunes: isObject(tunes) ? tunes : undefined }, ...rest];
  });
}

function paragraphs(...values: (Json | undefined)[]): BlockNode[] {
  return values.map(rich).flatMap((text) => (text.length > 0 ? [{ type: "paragraph", data: { text } }] : []));
}

function rich(value: Json | undefined): Rich {
  if (isRich(value)) return value;
  return fromHtml(typeof value === "object" && value !== null ? JSON.stringify(value) : String(value ?? ""));
}

/** Blok's captions and titles are plain strings. A link's address stays, after its text. */
function plainOf(value: Rich, name: string, to: Conversion): string {
  if (value.some((segment) => segment.marks || segment.embed)) to.drop(`the formatting of the ${name}`);
  const href = (index: number): Json | undefined => getAt(value[index]?.marks, ["link", "href"]);
  const pieces = value.map(({ text, embed }, index) => {
    const parts = shownBy(embed?.html ?? "").map((part) => (typeof part === "string" ? part : part.alt));
    const shown = text ?? embed?.equation?.expression ?? embed?.page?.id ?? parts.join("");
    return href(index) && href(index) !== href(index + 1) && href(index) !== shown
      ? `${shown} (${href(index)})`
      : shown;
  });
  return pieces.join("");
}

function text(value: Json | undefined): string | undefined {
  return typeof value === "string" && value !== "" ? value : undefined;
}

function levelOf(value: Json | undefined): number | undefined {
  const digit = /^\D*([1-6])$/.exec(String(value))?.[1];
  return digit ? Number(digit) : undefined;
}
