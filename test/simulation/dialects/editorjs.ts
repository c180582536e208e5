import type { Loose } from "../../support/folder.js";
import { Failure } from "../failure.js";
import { childrenOf, type Doc, emptyDoc, gridOf, kindOf, pathUp, ROOT, type Word } from "../model.js";
import type { Operation } from "../operations.js";
import {
  BADGE,
  blockCommands,
  cellAddress,
  fileIdOf,
  isLine,
  lineCommands,
  proseData,
  readGrid,
  readProse,
  withoutBadge,
} from "./blocks.js";
import type { Command, Dialect, Namer } from "./dialect.js";
import { fromHtml, fromSegments, textCommands, toHtml, toSegments } from "./text.js";

/** How one of Editor.js's list tools stores its items. */
interface ListShape {
  type: string;
  data: object;
  ticks: boolean;
  nests: boolean;
  /** The end of an item's field name. */
  field: string;
  pack(text: unknown, checked: unknown, items: unknown[]): unknown;
  unpack(item: Loose): { text: Loose; checked?: boolean; items?: Loose[] };
}

const NESTED: ListShape = {
  type: "list",
  data: { style: "checklist", meta: {} },
  ticks: true,
  nests: true,
  field: ".content",
  pack: (content, checked, items) => ({ content, meta: { checked }, items }),
  unpack: ({ content, meta, items }) => ({ text: content, checked: meta?.checked, items }),
};

const CHECKLIST: ListShape = {
  type: "checklist",
  data: {},
  ticks: true,
  nests: false,
  field: ".text",
  pack: (text, checked) => ({ text, checked }),
  unpack: (item) => item,
};

const FLAT: ListShape = {
  type: "list",
  data: { style: "unordered" },
  ticks: false,
  nests: false,
  field: "",
  pack: (text) => text,
  unpack: (text) => ({ text }),
};

function blockOf(shape: ListShape, doc: Doc, id: string, text: (words: Word[]) => unknown): object {
  const own = fileIdOf(doc, id);
  const itemsOf = (parent: string): unknown[] =>
    childrenOf(doc, parent).map((item) => shape.pack(text(doc.texts[item]), doc.values[item], itemsOf(item)));
  if (kindOf(id) === "list") return { id: own, type: shape.type, data: { ...shape.data, items: itemsOf(id) } };
  if (kindOf(id) !== "table") return { id: own, ...proseData(doc, id, text) };
  const content = gridOf(doc, id).map((cells) => cells.map((cell) => text(doc.texts[cell])));
  return { id: own, type: "table", data: { withHeadings: false, content } };
}

function readBlocks(shape: ListShape, blocks: Loose[], name: Namer, text: (value: Loose) => Word[]): Doc {
  const doc = emptyDoc();
  const readItem = (stored: Loose): string => {
    const [id, item] = [name("i"), shape.unpack(stored)];
    if (item.text === undefined) throw new Failure("malformed document", `${JSON.stringify(stored)} is no item`);
    [doc.texts[id], doc.values[id]] = [text(item.text), item.checked === true];
    doc.children[id] = (item.items ?? []).map(readItem);
    return id;
  };
  doc.children[ROOT] = withoutBadge(blocks).map((block) => {
    if (block.type === "table")
      return readGrid(doc, block, name, (cell, stored) => {
        doc.texts[cell] = text(stored);
      });
    if (block.type !== shape.type) return readProse(doc, block, name, text);
    const id = name("l", block.id);
    [doc.children[id], doc.fileIds[id]] = [block.data.items.map(readItem), block.id];
    return id;
  });
  return doc;
}

/** An item's list, and its index at each level. */
function itemAddress(doc: Doc, item: string): { id: string; at: number[] } {
  const path = pathUp(doc, item).reverse();
  const at = path.slice(1).map((id, level) => childrenOf(doc, path[level]).indexOf(id));
  return { id: fileIdOf(doc, path[0]), at };
}

function textAddress(shape: ListShape, doc: Doc, text: string): { id: string; field?: string } | undefined {
  if (kindOf(text) === "item") {
    const { id, at } = itemAddress(doc, text);
    return { id, field: `items.${at.join(".items.")}${shape.field}` };
  }
  return kindOf(text) === "cell" ? cellAddress(doc, text) : { id: fileIdOf(doc, text) };
}

function commands(shape: ListShape, operation: Operation, before: Doc, after: Doc): Command[] | undefined {
  const { id } = operation;
  if (operation.op === "splice" || operation.op === "format") {
    const address = textAddress(shape, before, id);
    return address && textCommands(operation, address, [before.texts[id], after.texts[id]]);
  }
  if (isLine(id)) return lineCommands(operation, before, after);
  if (kindOf(id) !== "item")
    return blockCommands(operation, before, after, (block) => blockOf(shape, after, block, toSegments));
  if (operation.op === "add") {
    const items = [{ text: toSegments(after.texts[id]), checked: after.values[id] }];
    return [{ name: "list.insertItems", args: { ...itemAddress(after, id), items } }];
  }
  const address = itemAddress(before, id);
  if (operation.op === "set") return [{ name: "list.setChecked", args: { ...address, checked: operation.value } }];
  if (operation.op === "remove") return [{ name: "list.deleteItems", args: address }];
  return [{ name: "list.moveItem", args: { id: address.id, from: address.at, to: itemAddress(after, id).at } }];
}

function editorJs(shape: ListShape): Dialect {
  const badge = { id: BADGE, type: "delimiter", data: {} };
  return {
    name: "editorjs",
    extension: "json",
    itemsAreBlocks: false,
    hasIds: false,
    blocksHaveIds: true,
    keepsEmptyParagraphs: true,
    ticks: shape.ticks,
    nests: shape.nests,
    write(doc) {
      const blocks = childrenOf(doc, ROOT).map((id) => blockOf(shape, doc, id, (words) => toHtml(words, "b")));
      return `${JSON.stringify({ time: 1, blocks: [badge, ...blocks], version: "2.31.0" }, null, 2)}\n`;
    },
    read: (file, name) => readBlocks(shape, JSON.parse(file).blocks, name, fromHtml),
    readBlocks: (blocks, name) => readBlocks(shape, blocks, name, fromSegments),
    commands: (operation, before, after) => commands(shape, operation, before, after),
  };
}

/** One for each list tool. Nested lists can do most, so they come up most. */
export const editorJsVariants = [NESTED, NESTED, CHECKLIST, FLAT].map(editorJs);
