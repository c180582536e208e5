import { listShape, listStyle, readItems, writeList } from "../src/dialects/convert/editorjs-lists.js";
import { withArticle } from "../src/document/article.js";
import { textOf } from "../src/document/catalog.js";
import { CoscribeError } from "../src/document/errors.js";
import type { JsonObject } from "../src/document/json.js";
import { type Block, type BlockNode, newId } from "../src/document/model.js";
import { plainText, type Rich, toRich } from "../src/document/rich/text.js";
import { deleteBlock, liftChildren } from "../src/plan/arrange.js";
import { newData } from "../src/plan/data.js";
import type { Draft } from "../src/plan/draft.js";
import { requireType, setListDepth } from "../src/plan/insert.js";
import { checkFits } from "../src/plan/place.js";
import { cellOf } from "../src/read/cells.js";

const CONVERTIBLE = "paragraph, header, list, toggle, callout, quote and code";

/** Changes a block's type in place. Its text, and the keys that the new type shares, carry over. */
export function convertBlock(draft: Draft, block: Block, name: string, given: JsonObject): void {
  const wanted = requireType(draft, name, "/type");
  const isList = draft.rules.lists === "items" && /list$/i.test(name);
  if (draft.catalog.hides(wanted)) throw unsupported(`This server makes no ${name} blocks.`, "/type");
  if (!wanted.convert && name !== "callout" && !isList)
    throw unsupported(`Nothing converts to ${withArticle(name)}.`, "/type");
  if (name !== block.type)
    checkFits(draft, name, { parent: block.parent, after: null, cell: cellOf(draft, block) }, "/type");

  const lead = block.type === "callout" && name !== "callout" ? leadingParagraph(draft, block) : undefined;
  const text = lead ? (lead.data.text as Rich) : carriedText(draft, block);
  const node = converted(draft, block, name, text, given);
  const type = requireType(draft, node.type, "/type");
  const existing = draft.catalog.fields(block).flatMap((field) => textOf(block, field));
  const data = newData(draft, type, node.data ?? {}, { path: "/data", existing: [...existing, ...text] });
  // Keys of plugins stay when only the variant changes, such as a heading's level.
  const foreign = Object.entries(block.data).filter(
    ([key]) => type === draft.catalog.of(block) && !(key in type.data.shape),
  );
  draft.update(block.id, { type: type.name, data: { ...Object.fromEntries(foreign), ...data } });

  if (lead) deleteBlock(draft, lead);
  if (name === "callout" && block.type !== "callout") {
    draft.add({ id: newId(), type: "paragraph", parent: block.id, data: { text }, tunes: {}, meta: {} }, null);
  }
  const folded = block.type === "header" && block.data.isToggleable === true;
  if (name === "header" && data.isToggleable === true && !folded) adoptSection(draft, draft.block(block.id));
  else if (name === "header" && folded && data.isToggleable !== true) liftChildren(draft, draft.block(block.id));
  if ((name === "list") !== (block.type === "list")) {
    for (const id of [block.id, ...draft.children(block.id)]) setListDepth(draft, id);
  }
}

function unsupported(problem: string, path: string): CoscribeError {
  return new CoscribeError("CONVERSION_UNSUPPORTED", problem, { path, hint: `block.convert covers ${CONVERTIBLE}.` });
}

function leadingParagraph(draft: Draft, callout: Block): Block | undefined {
  const first = draft.get(draft.children(callout.id)[0] ?? "");
  return first?.type === "paragraph" ? first : undefined;
}

function carriedText(draft: Draft, block: Block): Rich {
  const type = draft.catalog.of(block);
  if (type?.name === "callout") return [];
  if (!type?.convert && !(type && Array.isArray(block.data.items))) {
    throw unsupported(`A block of type ${block.type} cannot be converted.`, "/id");
  }
  // An Editor.js list's items, or a quote and its caption, become lines. An alert's title is shown above its text.
  return draft.catalog
    .fields(block)
    .toSorted((a, b) => Number(b.name === "title") - Number(a.name === "title"))
    .map((field) => textOf(block, field))
    .filter((line) => line.length > 0)
    .flatMap((line, index) => (index > 0 ? [...toRich("\n"), ...line] : line));
}

function converted(draft: Draft, block: Block, name: string, text: Rich, given: JsonObject): BlockNode {
  const type = requireType(draft, name, "/type");
  const fits = ([key, value]: [string, unknown]): boolean =>
    Object.hasOwn(type.data.shape, key) && type.data.shape[key].safeParse(value).success;
  const shared = Object.fromEntries(Object.entries(block.data).filter(fits));
  if (!type.convert && name !== "callout") return editorJsList(draft, block, name, text, given);
  if (type === draft.catalog.of(block)) return { type: name, data: { ...shared, ...given } };
  if (name === "code") {
    if (text.some((segment) => segment.embed))
      throw unsupported("Code cannot hold this block's equation, mention or HTML.", "/id");
    if (text.some((segment) => segment.marks))
      draft.warn("SANITIZED", "Code holds no marks; they were dropped.", { blockId: block.id });
    return { type: name, data: { code: plainText(text), ...given } };
  }
  return { type: name, data: { ...shared, ...(type.convert && { [type.convert]: text }), ...given } };
}

/** A list in the document's own shape. Items that exist keep their nesting and their ticks. */
function editorJsList(draft: Draft, block: Block, name: string, text: Rich, given: JsonObject): BlockNode {
  const had = name === block.type ? listStyle(block.type, block.data) : { style: "unordered", start: 1 };
  const { style = name === "checklist" ? name : had.style, start = had.start, ...rest } = given;
  if (name === block.type && style === had.style && start === had.start) {
    const { shape } = requireType(draft, name, "/type").data;
    const own = Object.entries(block.data).filter(([key]) => Object.hasOwn(shape, key));
    return { type: name, data: { ...Object.fromEntries(own), ...rest } };
  }
  const items = readItems(Array.isArray(block.data.items) ? block.data.items : [text]);
  const shape = listShape(draft);
  const { type, data } = writeList(items, style, start, name === "checklist" ? { ...shape, items: "flat" } : shape);
  return { type, data: { ...data, ...rest } };
}

/** Moves what follows a heading, up to the next heading of its rank, into it. */
function adoptSection(draft: Draft, heading: Block): void {
  const siblings = draft.children(heading.parent);
  for (const id of siblings.slice(siblings.indexOf(heading.id) + 1)) {
    const { type, data } = draft.block(id);
    if (type === "header" && Number(data.level ?? 2) <= Number(heading.data.level)) return;
    draft.move(id, heading.id, draft.children(heading.id).at(-1) ?? null);
  }
}
