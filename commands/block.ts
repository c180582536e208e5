import * as z from "zod";
import { CoscribeError } from "../src/document/errors.js";
import { type JsonObject, keysOf } from "../src/document/json.js";
import type { Block, BlockNode } from "../src/document/model.js";
import { deleteKeepingNumbers } from "../src/plan/arrange.js";
import { type Command, defineCommand } from "../src/plan/command.js";
import { patchedData, withoutNulls } from "../src/plan/data.js";
import type { Draft } from "../src/plan/draft.js";
import { copyBlock } from "../src/plan/duplicate.js";
import { countOn } from "../src/plan/fit-lists.js";
import { insertNodes } from "../src/plan/insert.js";
import { checkDeletable } from "../src/plan/locks.js";
import { findSpot, placement, position, refusal } from "../src/plan/place.js";
import { checkTunes } from "../src/plan/plugin-data.js";
import { capped } from "../src/plan/report.js";
import { moveWithHeld } from "../src/plan/toggles.js";
import { requireKnown } from "../src/read/lookup.js";
import { blockId } from "../src/read/refs.js";
import { convertBlock } from "./block-convert.js";
import { Database } from "./database/model.js";
import { forget } from "./database/rows.js";

const object = z.record(z.string(), z.unknown());
const newBlockId = z
  .string()
  .max(128)
  .regex(/^[^$]/, "an id is not empty and does not start with $, which marks a ref");

const content = { type: z.string(), data: object.optional(), tunes: object.optional(), id: newBlockId.optional() };

// Children are checked level by level here, so that the advertised schema needs no $ref.
const children: z.ZodType = z
  .array(object.pipe(z.lazy(() => z.strictObject({ ...content, children: children.optional() }))))
  .describe("Nested {type, data?, tunes?, id?, children?}")
  .meta({ title: "[{type, data?, children?}]" });

/** The block that a structural command names. */
function target(draft: Draft, id: string): Block {
  const block = draft.block(id);
  if (block.type !== "database-comment") return block;
  throw new CoscribeError("ANNOTATION_BLOCK", "Comments are changed with the database comment commands.", {
    path: "/id",
  });
}

function calloutText(draft: Draft, id: string): CoscribeError {
  const [first] = draft.children(id);
  return new CoscribeError("DATA_REJECTED", "A callout has no text of its own; its text is in its children.", {
    path: "/data/text",
    hint: first ? `Update its first child, "${first}".` : `Insert a paragraph with parentId "${id}".`,
  });
}

/** A ticked list item with no style is a checklist item. */
function withImpliedStyle(node: BlockNode): BlockNode {
  const ticked = node.type === "list" && node.data?.checked === true && !node.data.style;
  return {
    ...node,
    ...(ticked && { data: { ...node.data, style: "checklist" } }),
    ...(node.children && { children: node.children.map(withImpliedStyle) }),
  };
}

const insert = defineCommand({
  name: "block.insert",
  summary: "Insert a block, with children if given.",
  guidance: "With demote, a heading that lands in a table cell becomes a paragraph.",
  args: z.object({ ...content, children: children.optional(), demote: z.boolean().optional(), ...placement }),
  result: "{id, childIds}",
  example: { type: "header", data: { text: "Autumn", level: 2 }, position: { after: "intro" } },
  everyday: true,
  creates: true,
  run(draft, { parentId, position, demote, ...node }) {
    const given = [withImpliedStyle(node as BlockNode)];
    const nodes = draft.rules.fromBlok(given, draft);
    const [id = ""] = insertNodes(draft, nodes, findSpot(draft, { parentId, position }), { demote });
    return { id, childIds: [...draft.children(id)] };
  },
});

const update = defineCommand({
  name: "block.update",
  summary: "Merge keys into a block's data or tunes; null removes a key.",
  guidance: "Words that a new string leaves the same keep their marks. Segments set the marks exactly.",
  args: z.object({ id: blockId, data: object.optional(), tunes: object.optional() }),
  result: "{id}",
  example: { id: "sow", data: { checked: true } },
  everyday: true,
  run(draft, { id, data, tunes }) {
    const block = target(draft, id);
    const type = requireKnown(draft.catalog, block);
    if (!data && !tunes) throw new CoscribeError("INVALID_ARGS", "Give data, tunes or both.");
    if (block.type === "callout" && data?.text !== undefined) throw calloutText(draft, id);
    checkTunes((tunes ?? {}) as JsonObject, block.tunes, "/tunes");
    const cleared = Object.fromEntries(keysOf((tunes ?? {}) as JsonObject).map((key) => [key, undefined]));
    draft.update(id, {
      data: data ? patchedData(draft, block, type, data as JsonObject, { path: "/data" }) : block.data,
      tunes: { ...block.tunes, ...cleared, ...withoutNulls((tunes ?? {}) as JsonObject) },
    });
    return { id };
  },
});

const remove = defineCommand({
  name: "block.delete",
  summary: "Delete a block. Its children take its place, except in tables, columns, tabs and databases.",
  guidance: "Where an item's children cut a numbered list in two, the rest gets a start, so that it counts on.",
  args: z.object({ id: blockId }),
  result: "{removedIds, liftedIds}",
  example: { id: "intro" },
  everyday: true,
  run(draft, { id }) {
    const block = target(draft, id);
    checkDeletable(draft, block);
    const holder = block.parent === null ? undefined : draft.get(block.parent);
    if (holder?.type === "database") forget(new Database(draft, holder.id), id);
    return capped(deleteKeepingNumbers(draft, block));
  },
});

const move = defineCommand({
  name: "block.move",
  summary: "Move a block with its children.",
  guidance: "Moving out a column's last block removes the column, and a lone remaining column is unwrapped.",
  args: z.object({ id: blockId, position, parentId: placement.parentId }),
  result: "{id}",
  example: { id: "intro", position: "end" },
  everyday: true,
  run(draft, { id, ...where }) {
    moveWithHeld(draft, target(draft, id), findSpot(draft, where));
    return { id };
  },
});

const convert = defineCommand({
  name: "block.convert",
  summary: "Change a block's type, keeping its id and text.",
  guidance: "Covers paragraph, header, list, toggle, callout, quote and code. A new toggle header adopts its section.",
  args: z.object({ id: blockId, type: z.string(), data: object.optional() }),
  result: "{id}",
  example: { id: "intro", type: "quote" },
  everyday: true,
  run(draft, { id, type, data = {} }) {
    convertBlock(draft, target(draft, id), type, data as JsonObject);
    return { id };
  },
});

const duplicate = defineCommand({
  name: "block.duplicate",
  summary: "Copy a block with its children, by default to just after it.",
  args: z.object({ id: blockId, position: position.optional() }),
  result: "{id, childIds}",
  example: { id: "spring" },
  creates: true,
  run(draft, { id, position = { after: id } }) {
    const block = target(draft, id);
    requireKnown(draft.catalog, block);
    if (block.type === "database-row") {
      throw refusal("SELF_PLACED_PARENT", "A row is copied with database.duplicateRow.", "/id");
    }
    const copy = copyBlock(draft, block, findSpot(draft, { position }));
    countOn(draft, copy);
    return { id: copy, childIds: [...draft.children(copy)] };
  },
});

export const blockCommands: Command[] = [insert, update, remove, move, convert, duplicate];
