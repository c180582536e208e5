import { withArticle } from "../../src/document/article.js";
import { equal, type JsonObject, keysOf } from "../../src/document/json.js";
import type { Block } from "../../src/document/model.js";
import { plainText } from "../../src/document/rich/text.js";
import type { Parsed } from "../../src/markdown/parse.js";
import { isShownByTexts } from "../../src/markdown/plugin-blocks.js";
import { liftChildren } from "../../src/plan/arrange.js";
import { patchedData } from "../../src/plan/data.js";
import type { Draft } from "../../src/plan/draft.js";
import { convertBlock } from "../block-convert.js";
import { editField, editShared, placesOf, textAt } from "./fields.js";
import { beyondMarkdown, keyOf, textIn } from "./parts.js";
import { editPictureTexts, editPluginTexts } from "./plugins.js";
import { editTable } from "./table.js";

/** The types whose first Markdown node shows exactly their first text field. */
const PROSE = /^(paragraph|header|list|toggle|quote|code|raw)$/;
const NESTS = /^(list|quote)$/;

/**
 * Applies the agent's edits to a block. `parts` pairs each base node that shows the block with its edited node, or with
 * undefined if the agent left it out.
 */
export function editContent(draft: Draft, id: string, parts: [Parsed, Parsed | undefined][]): void {
  if (parts.every(([old, now]) => old.type === now?.type && old.type !== "table" && equal(old.data, now.data))) return;
  if (isShownByTexts(draft.block(id), draft.catalog)) {
    editPluginTexts(draft, id, parts);
    return;
  }
  const [first, ...captions] = parts;
  if (first?.[0].type === "quote" && first[1] && first[1].type !== "quote" && captions.length > 0) {
    // The caption has become a block of its own, so the conversion must not carry it along.
    draft.update(id, { data: { ...draft.block(id).data, caption: [] } });
    editContent(draft, id, [first]);
    return;
  }
  // Each field is removed from this list once matched, so fields with equal text are matched in order.
  const unshown = placesOf(draft, id);
  for (const [index, [old, now]] of parts.entries()) {
    const block = draft.block(id);
    const from = textIn(old);
    const whole = index === 0 && parts.length + (old.tags?.length ?? 0) === 2;
    const direct = whole && PROSE.test(block.type) && draft.catalog.of(block);
    const exact = direct ? 0 : unshown.findIndex((place) => plainText(textAt(draft, place)) === plainText(from));
    const [own] = exact < 0 || (!direct && from.length === 0) ? [] : unshown.splice(exact, 1);
    if (now && keyOf(old) === keyOf(now)) continue;

    if (!now) {
      if (own && !from.some((segment) => own.field.kind === "plain" && segment.marks)) editField(draft, own, from, []);
      else if (old.type === "table" || from.length > 0)
        draft.warn("MARKDOWN_DEGRADED", `Part of ${withArticle(block.type)} block was left out, and stays.`, {
          blockId: id,
        });
    } else if (old.type === "table") {
      if (block.type !== "table")
        throw beyondMarkdown(id, `the table of ${withArticle(block.type)}`, commandsFor(block));
      editTable(draft, id, old, now);
    } else {
      const options = old.type === "image" && now.type === "image" ? editPictureTexts(draft, id, old, now) : now;
      if (keyOf(old) !== keyOf(options)) editOptions(draft, draft.block(id), old, options);
      if (equal(from, textIn(now))) continue;
      const [main] = direct ? placesOf(draft, id) : [];
      const places = own ? [own] : (old.tags ?? []).flatMap((shown) => placesOf(draft, shown));
      if (main) editField(draft, main, from, textIn(now));
      else if (!editShared(draft, places, from, textIn(now)))
        throw beyondMarkdown(id, `that part of ${withArticle(block.type)} block`, commandsFor(block));
    }
  }
}

function commandsFor({ type }: Block): string {
  return type.startsWith("database") ? "the database commands" : "block.update or text.replace";
}

/** A node's data besides its text, in the block's dialect. */
function optionsOf(draft: Draft, block: Block, { type, data = {} }: Parsed): JsonObject {
  const { text: _text, code: _code, ...options } = data;
  const reshapes = /^(code|image)$/.test(type);
  return reshapes
    ? (draft.catalog.rulesOf(block).fromBlok([{ type, data: options }], draft, draft.warn)[0]?.data ?? {})
    : options;
}

/**
 * Applies changes other than text: the type itself, a heading's level, an item's style and checkbox, an image's URL.
 */
function editOptions(draft: Draft, block: Block, old: Parsed, now: Parsed): void {
  const [from, to] = [optionsOf(draft, block, old), optionsOf(draft, block, now)];
  const keys = keysOf({ ...from, ...to }).filter((key) => !equal(from[key], to[key]));
  if (old.type !== now.type || (block.type === "toggle" && keys.length > 0)) {
    // In Markdown only list items and quotes have children, so lift them out when converting to another type.
    if (NESTS.test(old.type) && !NESTS.test(now.type)) liftChildren(draft, block);
    convertBlock(draft, block, now.type, to);
    return;
  }
  if (keys.length === 0) return;
  const type = draft.catalog.of(block);
  if (!type || block.type !== old.type)
    throw beyondMarkdown(block.id, `the form of ${withArticle(block.type)}`, "block.update");
  const patch = Object.fromEntries(keys.map((key) => [key, to[key] ?? null]));
  draft.update(block.id, { data: patchedData(draft, block, type, patch, { path: "" }) });
}
