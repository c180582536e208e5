import { withArticle } from "../../document/article.js";
import { type Catalog, textOf } from "../../document/catalog.js";
import type { Warn } from "../../document/errors.js";
import { rowsOf } from "../../document/grid.js";
import { getAt, isObject, type Json, type JsonObject, keysOf } from "../../document/json.js";
import type { Block, Reader } from "../../document/model.js";
import { defaultLink } from "../../document/rich/accept.js";
import { isPreset } from "../../document/rich/colors.js";
import { FOREIGN } from "../../document/rich/foreign-marks.js";
import { isSafeUrl } from "../../document/rich/safety.js";
import { isRich, plainText, type Rich, tidy, toRich } from "../../document/rich/text.js";
import { objectOr } from "../../prosemirror/attrs.js";
import { LITERAL } from "../../prosemirror/inline.js";
import { CUSTOM } from "../../prosemirror/mapping.js";
import { commonMarks, withoutNode } from "./common-text.js";

type Lose = (what: string) => void;

/** A Tiptap or BlockNote document in Blok's shapes, flat and depth-first. What only its own editor has is reported. */
export function nodesToBlok(doc: Reader, catalog: Catalog, warn: Warn): Block[] {
  const blocks: Block[] = [];
  /** Adds a block with its subtree, and returns the ids of the siblings that it became. */
  const add = (id: string, parent: string | null): string[] => {
    const block = doc.get(id) as Block;
    const lose: Lose = (what) =>
      warn("CONVERT_DEGRADED", `Other editors have no place for ${what} in this ${block.type} block.`, { blockId: id });
    const place = (own: string, type: string, data: JsonObject): string => {
      blocks.push({ id: own, type, parent, data, tunes: {}, meta: {} });
      return own;
    };
    if (block.type.startsWith(CUSTOM)) {
      const message = `Other editors have no ${block.type} block, so only its text was kept.`;
      warn("CONVERT_DEGRADED", message, { blockId: id });
      const own = contentOf(block, catalog, lose).map(([type, data], at) => place(at ? `${id}-${at}` : id, type, data));
      return [...own, ...doc.children(id).flatMap((child) => add(child, parent))];
    }
    const at = blocks.length;
    place(id, block.type, dataOf(block, lose));
    const became = new Map(doc.children(id).map((child) => [child, add(child, id)]));
    if (block.type === "table") blocks[at] = { ...(blocks[at] as Block), data: tableOf(block, became, lose) };
    return [id];
  };
  for (const id of doc.children(null)) add(id, null);
  return blocks;
}

/** The texts of a custom node, and the address that it shows. */
function contentOf(block: Block, catalog: Catalog, lose: Lose): [string, JsonObject][] {
  const texts = catalog.texts(block).flatMap((field): [string, JsonObject][] => {
    const text = textOf(block, field);
    if (text.length === 0) return [];
    if (field.role === "code") return [["code", { code: plainText(text), language: "plain text" }]];
    return [["paragraph", { text: commonText(text, lose) }]];
  });
  const url = [block.data.url, block.data.src, block.data.href].find((one) => typeof one === "string" && one !== "");
  if (typeof url !== "string" || !isSafeUrl(url)) return texts;
  return [...texts, ["paragraph", { text: toRich(url, { link: defaultLink(url) }) }]];
}

function commonText(text: Rich, lose: Lose): Rich {
  return tidy(
    text.map((given) => {
      if (given.embed?.node) lose(`${withArticle(String(given.embed.node.type))} node`);
      for (const key of keysOf(given.marks ?? {})) {
        const attrs = keysOf(objectOr(given.marks?.[key]));
        const isLeftOver = /^pm:(highlight|textStyle)$/.test(key);
        if (key.startsWith(FOREIGN) && key !== LITERAL && (!isLeftOver || attrs.length > 0))
          lose(isLeftOver ? `the ${attrs.join(", ")} of ${withArticle(key.slice(FOREIGN.length))}` : `the mark ${key}`);
        for (const attr of key === "link" ? attrs : []) if (!/^(href|target|rel)$/.test(attr)) lose(`a link's ${attr}`);
      }
      return withoutNode({ ...given, marks: commonMarks(given.marks) });
    }),
  );
}

function dataOf({ type, data, tunes }: Block, lose: Lose): JsonObject {
  const kept: JsonObject = { ...data, ...(isRich(data.text) && { text: commonText(data.text, lose) }) };
  const attrs = { ...objectOr(tunes.attrs), ...objectOr(tunes.outerAttrs) };
  for (const [key, value] of Object.entries(attrs)) {
    const isColor = /^(text|background)Color$/.test(key) && /^(paragraph|header)$/.test(type) && isPreset(value);
    if (isColor) kept[key] = value;
    else if (type === "image" && key === "title" && !kept.caption) kept.caption = value;
    else if (value && value !== "left") lose(`the attr ${key}`);
  }
  if (tunes.marks || tunes.outerMarks) lose("the marks of the node");
  if (tunes.startsList && data.style === "ordered") lose("numbers that start again");
  return kept;
}

function tableOf({ data }: Block, became: Map<string, string[]>, lose: Lose): JsonObject {
  const rows = rowsOf(data.content);
  const content = rows.map((cells) =>
    cells.map(({ blocks, header, attrs, rowAttrs, ...cell }): JsonObject => {
      if (header) lose("a heading cell outside the first row and column");
      for (const key of keysOf({ ...objectOr(attrs), ...objectOr(rowAttrs) }))
        if (key !== "colwidth") lose(`a cell's or a row's ${key}`);
      return { blocks: (blocks as string[]).flatMap((id) => became.get(id) ?? []), ...cell };
    }),
  );
  const widths = (rows[0] ?? []).flatMap((cell): Json[] => {
    const width = getAt(cell, ["attrs", "colwidth"]);
    return cell.mergedInto ? [] : Array.isArray(width) ? width : [null];
  });
  const isSet = widths.length > 0 && widths.every((width) => typeof width === "number" && width > 0);
  if (!isSet && widths.some((width) => width && !isObject(width))) lose("the widths of only some columns");
  return { ...data, content, ...(isSet && { colWidths: widths }) };
}
