import { RULES } from "../dialects/index.js";
import { withArticle } from "../document/article.js";
import type { BlockType } from "../document/block-type.js";
import { builtInType } from "../document/dialect.js";
import { beyondDialect, CoscribeError } from "../document/errors.js";
import type { JsonObject } from "../document/json.js";
import { checkBlockCount } from "../document/limits.js";
import { ancestors, type BlockNode, newBlockId } from "../document/model.js";
import { didYouMean } from "../toolkit/nearest.js";
import { newData, withoutNulls } from "./data.js";
import type { Draft } from "./draft.js";
import { cellOfSpot, checkFits, joinCell, noNesting, type Spot } from "./place.js";
import { checkTunes } from "./plugin-data.js";

export interface InsertOptions {
  /** JSON pointer to the node among the command's arguments. */
  path?: string;
  /** Lets a command insert types and keys that are guarded from `block.insert`. */
  trusted?: boolean;
  /** In a table cell, turns a heading into a paragraph instead of refusing it. */
  demote?: boolean;
}

export function requireType(draft: Draft, name: string, path: string): BlockType {
  const { types } = draft.catalog;
  const refusal = draft.catalog.refusal(name);
  if (refusal) throw Object.assign(refusal, { path });
  const type = types.get(name);
  if (type) return type;
  if (builtInType(RULES.blok2, name)) throw beyondDialect(draft.rules, `${withArticle(name)} block`, path);
  const names = [...types.keys()].filter((other) => !draft.catalog.refusal(other));
  throw new CoscribeError("UNKNOWN_TOOL", `There is no block type ${JSON.stringify(name)}.${didYouMean(name, names)}`, {
    path,
    hint: `Types: ${names.join(", ")}.`,
  });
}

/** Inserts a run of blocks with their children, and returns the ids of the top ones. */
export function insertNodes(draft: Draft, nodes: BlockNode[], spot: Spot, options: InsertOptions = {}): string[] {
  // Count first: inserting blocks one by one until the limit is reached takes many seconds.
  checkBlockCount(draft.size + countOf(nodes));
  const { path, trusted, demote } = options;
  let { after } = spot;
  return nodes.map((node, index) => {
    after = insertNode(draft, node, { ...spot, after }, { path: path && `${path}/${index}`, trusted, demote });
    return after;
  });
}

function countOf(nodes: BlockNode[]): number {
  return nodes.reduce((sum, { children }) => sum + 1 + (children ? countOf(children) : 0), 0);
}

/** Validates a block and its children, inserts them, and returns its id. */
export function insertNode(draft: Draft, given: BlockNode, spot: Spot, options: InsertOptions = {}): string {
  const { path = "", trusted, demote } = options;
  const node = demote ? demoted(draft, given, spot) : given;
  const type = requireType(draft, node.type, `${path}/type`);
  if (draft.catalog.hides(type))
    throw new CoscribeError(
      "COMMAND_UNAVAILABLE",
      `${withArticle(type.name, "A")} block cannot be inserted on this server.`,
      {
        path: `${path}/type`,
        details: { reason: "not-insertable" },
      },
    );
  if (!trusted) checkInsertable(type, `${path}/type`);
  checkFits(draft, type.name, spot, path ? `${path}/type` : "/position");
  const id = node.id ?? newBlockId(draft);
  if (draft.get(id))
    throw new CoscribeError("INVALID_ARGS", `A block with the id "${id}" exists already.`, { path: `${path}/id` });

  const { data: input = {}, children: inner } = withCalloutText(node);
  const data = newData(draft, type, inHouseShape(draft, type, input), { path: `${path}/data`, trusted });
  const tunes = withoutNulls(node.tunes ?? {});
  checkTunes(tunes, {}, `${path}/tunes`);
  draft.add({ id, type: type.name, parent: spot.parent, data, tunes, meta: {} }, spot.after);
  joinCell(draft, id, spot);
  if (type.name === "list" && spot.parent !== null && data.depth === undefined) setListDepth(draft, id);

  const children = inner?.length ? inner : (type.seed?.() ?? []);
  if (children.length === 0) return id;
  if (!draft.rules.nests) throw noNesting(draft, `${path}/children`);
  insertNodes(draft, children, { parent: id, after: null }, { path: `${path}/children`, trusted, demote });
  return id;
}

/** For a type with several stored shapes, converts new data to the shape of the first top-level block of that type. */
function inHouseShape(draft: Draft, type: BlockType, data: JsonObject): JsonObject {
  const first = type.conform && draft.children(null).find((id) => draft.get(id)?.type === type.name);
  return first ? (type.conform?.({ ...type.defaults, ...data }, draft.block(first).data) ?? data) : data;
}

function checkInsertable(type: BlockType, path: string): void {
  if (type.name === "page") {
    throw new CoscribeError("COMMAND_UNAVAILABLE", "This server does not make sub-pages.", {
      path,
      hint: "Insert a page-link to refer to a document that exists.",
      details: { reason: "host" },
    });
  }
  if (!type.insertWith) return;
  throw new CoscribeError(
    "COMMAND_UNAVAILABLE",
    `${withArticle(type.name, "A")} block is made with ${type.insertWith}.`,
    {
      path,
      details: { reason: "not-insertable", use: type.insertWith },
    },
  );
}

function demoted(draft: Draft, node: BlockNode, spot: Spot): BlockNode {
  if (node.type !== "header" || !cellOfSpot(draft, spot)) return node;
  draft.warn("DEMOTED", "A table cell cannot hold a header, so it became a paragraph.");
  return { ...node, type: "paragraph", data: { text: node.data?.text } };
}

/** A callout has no text field, so turn an agent's `data.text` into a first child paragraph. */
function withCalloutText(node: BlockNode): BlockNode {
  if (node.type !== "callout" || node.data?.text === undefined) return node;
  const { text, ...data } = node.data;
  return { ...node, data, children: [{ type: "paragraph", data: { text } }, ...(node.children ?? [])] };
}

/** Makes the `depth` of a list item, and of the items in it, agree with how they nest. */
export function setListDepth(draft: Draft, id: string): void {
  const block = draft.block(id);
  if (block.type !== "list" || !builtInType(draft.rules, "list")?.data.shape.depth) return;
  const holders = ancestors(draft, id);
  const outside = holders.findIndex((holder) => holder.type !== "list");
  const depth = outside < 0 ? holders.length : outside;
  if ((block.data.depth ?? 0) !== depth)
    draft.edit(id, { op: "set", path: ["data", "depth"], value: depth > 0 ? depth : undefined });
  for (const child of draft.children(id)) setListDepth(draft, child);
}
