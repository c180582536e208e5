import type { DialectSigns } from "../../document/format.js";
import { isObject, type Json, type JsonObject } from "../../document/json.js";
import { isRich } from "../../document/rich/text.js";
import { refuseForeignBlocks } from "./foreign.js";

const PROSE = new Set(["paragraph", "header", "list", "toggle", "quote"]);
const BLOK_ONLY = new Set([
  "column_list",
  "column",
  "tab",
  "database",
  "database-row",
  "page-link",
  "table_of_contents",
]);
const EDITORJS_ONLY = new Set(["delimiter", "checklist", "linkTool", "attaches", "raw", "warning"]);
// Blok has these, but so do some Editor.js plugins.
const BLOK_LIKE = new Set(["toggle", "divider", "spacer", "bookmark", "page"]);
// Match only inside a tag, since ordinary text may mention these strings.
const BLOK_MARKUP = /<[a-z][^<>]*(?:data-blok-|--blok-color-|data-latex=)/;

/**
 * Guesses the dialect from the blocks' shapes. The root's `version` is no help: both editors have had a 2.x. Another
 * editor's blocks are refused here rather than in `parseFile`, which must still read old versions in the history.
 */
export function detectDialect(root: JsonObject, blocks: JsonObject[]): DialectSigns {
  refuseForeignBlocks(blocks);
  let [html, blok, editorjs] = [false, false, false];
  let blokLike = typeof root.title === "string" || isObject(root.icon);
  for (const block of blocks) {
    const type = String(block.type);
    const data = isObject(block.data) ? block.data : {};
    if (PROSE.has(type) && isRich(data.text)) return "blok2";
    if (PROSE.has(type) && typeof data.text === "string") {
      html = true;
      blok ||= type === "list" || BLOK_MARKUP.test(data.text);
    }
    const cell = type === "table" ? firstCell(data.content) : undefined;
    blok ||= BLOK_ONLY.has(type) || isObject(cell) || typeof block.parent === "string";
    blok ||= block.lastEditedAt !== undefined || block.createdBy !== undefined;
    blokLike ||= BLOK_LIKE.has(type) || (type === "callout" && data.text === undefined && "emoji" in data);
    editorjs ||= EDITORJS_ONLY.has(type) || typeof cell === "string" || isObject(data.file);
    editorjs ||= (Array.isArray(data.items) && /list$/i.test(type)) || (type === "quote" && "caption" in data);
  }
  if (blok || (blokLike && !editorjs)) return html ? "blok1" : "blok2";
  if (editorjs) return "editorjs";
  return html ? "html" : undefined;
}

function firstCell(content: Json | undefined): Json | undefined {
  return Array.isArray(content) && Array.isArray(content[0]) ? content[0][0] : undefined;
}
