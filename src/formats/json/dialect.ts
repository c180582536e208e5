import type { DialectSigns } from "../../document/format.js";
import { isObject, type Json, type JsonObject } from "../../document/json.js";
import type { Dialect } from "../../document/model.js";
import { isRich } from "../../document/rich/text.js";
import { refuseForeignBlocks } from "./foreign.js";

const PROSE = new Set(["paragraph", "header", "list", "toggle", "quote"]);
const BLOK_ONLY = new Set(["column_list", "database-row", "page-link", "table_of_contents"]);
const EDITORJS_ONLY = new Set(["delimiter", "checklist", "linkTool", "attaches", "raw", "warning"]);
// Blok has these, but so do some Editor.js plugins.
const BLOK_LIKE = new Set(["toggle", "divider", "spacer", "bookmark", "page", "column", "tab", "database"]);
// Match only inside a tag, since ordinary text may mention these strings.
const BLOK_MARKUP = /<[a-z][^<>]*(?:data-blok-|--blok-color-|data-latex=)/;

/**
 * What the blocks' shapes and the root's `version` say of the dialect. Another editor's blocks are refused here rather
 * than in `parseFile`, which must still read old versions in the history.
 */
export function detectDialect(root: JsonObject, blocks: JsonObject[]): DialectSigns {
  refuseForeignBlocks(blocks);
  let [html, blok, editorjs, blokLike] = [false, false, false, false];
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
    // The toggle plugin counts the blocks under it, where Blok's toggle is their parent.
    editorjs ||= type === "toggle" && typeof data.items === "number";
  }
  const major = majorVersion(root.version);
  const byVersion = major === undefined || major > 2 ? undefined : major === 2 ? "editorjs" : "blok1";
  if (blok && html) return "blok1";
  if (blok) return { fits: ["blok2", "blok1"], ...(byVersion === "blok1" && { likely: byVersion }) };
  if (editorjs) return "editorjs";
  if (html) {
    // Blok 2 saves no HTML strings, so a 2.x here is Editor.js.
    const fits: Dialect[] = ["editorjs", "blok1"];
    if (byVersion) return { fits, likely: byVersion, sure: true };
    // Hosts add a title to Editor.js's output too, but that has a `time`.
    const isPage = root.time === undefined && (typeof root.title === "string" || isObject(root.icon));
    return blokLike || isPage ? { fits, likely: "blok1" } : { fits };
  }
  // Blok 2 has a 2.x too, but Editor.js was at 2.12 by the time of its first package.
  const likely = /^v?2\.(\d|1[01])\./.test(String(root.version)) ? undefined : byVersion;
  if (likely) return { fits: ["blok2", "blok1", "editorjs"], likely };
  return blokLike ? { fits: ["blok2", "blok1", "editorjs"], likely: "blok2" } : undefined;
}

/** Only a full version, such as `2.31.7`, counts. A bare number is usually the host's own. */
function majorVersion(version: Json | undefined): number | undefined {
  const major = typeof version === "string" ? /^v?(\d+)\.\d+\.\d+/.exec(version)?.[1] : undefined;
  return major === undefined ? undefined : Number(major);
}

function firstCell(content: Json | undefined): Json | undefined {
  return Array.isArray(content) && Array.isArray(content[0]) ? content[0][0] : undefined;
}
