import type { Loose } from "../../support/folder.js";
import { Failure } from "../failure.js";
import { childrenOf, type Doc, emptyDoc, gridOf, kindOf, linesOf, nodesOf, ROOT, type Word } from "../model.js";
import type { Operation } from "../operations.js";
import {
  BADGE,
  blockCommands,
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

/** The file id of a cell that holds no paragraph. */
const NO_BLOCK = "";

function contentOf(doc: Doc, id: string, text: (words: Word[]) => unknown, depth = 0): { type: string; data: object } {
  if (kindOf(id) !== "item") return proseData(doc, id, text);
  const data = { text: text(doc.texts[id]), style: "checklist", checked: doc.values[id], ...(depth > 0 && { depth }) };
  return { type: "list", data };
}

function blocksOf(doc: Doc, id: string, text: (words: Word[]) => unknown, parent?: string, depth = 0): object[] {
  const own = fileIdOf(doc, id);
  if (kindOf(id) !== "table") {
    const inner = childrenOf(doc, id);
    const content = inner.length > 0 ? inner.map((child) => fileIdOf(doc, child)) : undefined;
    const nested = inner.flatMap((child) => blocksOf(doc, child, text, own, depth + 1));
    return [{ id: own, ...contentOf(doc, id, text, depth), parent, content }, ...nested];
  }
  const grid = gridOf(doc, id);
  const held = (cell: string): string[] =>
    doc.fileIds[cell] === NO_BLOCK && doc.texts[cell].length === 0 ? [] : [doc.fileIds[cell] || cell.replace(":", "")];
  const content = grid.map((cells) =>
    cells.map((cell) => {
      const [rowId, columnId] = linesOf(cell).map((line) => fileIdOf(doc, line));
      return { blocks: held(cell), id: columnId, rowId };
    }),
  );
  const paragraphs = grid
    .flat()
    .flatMap((cell) => held(cell).map((block) => ({ id: block, ...proseData(doc, cell, text), parent: own })));
  const data = { withHeadings: false, withHeadingColumn: false, content };
  return [{ id: own, type: "table", data, content: paragraphs.map((block) => block.id) }, ...paragraphs];
}

function readBlocks(all: Loose[], name: Namer, text: (value: Loose) => Word[]): Doc {
  const doc = emptyDoc();
  const unread = new Map(withoutBadge(all).map((block) => [block.id, block]));
  const take = (id: string, parent: string | undefined): Loose => {
    const block = unread.get(id);
    if (!block || (block.parent ?? undefined) !== parent)
      throw new Failure("malformed document", `block ${id} is missing from ${parent}, or listed twice`);
    unread.delete(id);
    return block;
  };
  const readCell = (table: Loose, cell: string, { blocks, id, rowId }: Loose): void => {
    const [row, column] = linesOf(cell);
    doc.fileIds[row] ??= rowId;
    doc.fileIds[column] ??= id;
    if (doc.fileIds[row] !== rowId || doc.fileIds[column] !== id || blocks.length > 1)
      throw new Failure("misplaced", `a cell is out of its row or column: ${JSON.stringify(table.data.content)}`);
    doc.fileIds[cell] = blocks[0] ?? NO_BLOCK;
    doc.texts[cell] = blocks.length > 0 ? text(take(blocks[0], table.id).data.text) : [];
  };
  const read = (block: Loose, depth = 0): string => {
    if (block.type === "table") return readGrid(doc, block, name, (cell, stored) => readCell(block, cell, stored));
    if (block.type !== "list") return readProse(doc, block, name, text);
    if ((block.data.depth ?? 0) !== depth)
      throw new Failure("malformed document", `item ${block.id} is ${depth} deep, and says ${block.data.depth}`);
    const id = name("b", block.id);
    [doc.texts[id], doc.values[id], doc.fileIds[id]] = [text(block.data.text), block.data.checked === true, block.id];
    doc.children[id] = (block.content ?? []).map((child: string) => read(take(child, block.id), depth + 1));
    return id;
  };
  doc.children[ROOT] = [...unread.values()].filter(({ parent }) => !parent).map(({ id }) => read(take(id, undefined)));
  if (unread.size > 0) throw new Failure("malformed document", `nothing shows ${JSON.stringify([...unread.values()])}`);
  return doc;
}

function commands(operation: Operation, before: Doc, after: Doc): Command[] | undefined {
  const { id } = operation;
  if (operation.op === "splice" || operation.op === "format") {
    if (kindOf(id) === "cell" && !before.fileIds[id]) return undefined;
    return textCommands(operation, { id: fileIdOf(before, id) }, [before.texts[id], after.texts[id]]);
  }
  if (isLine(id)) return lineCommands(operation, before, after);
  if (kindOf(id) === "item" && operation.op === "set")
    return [{ name: "block.update", args: { id: fileIdOf(before, id), data: { checked: operation.value } } }];
  // Deleting an item alone would leave the items under it.
  if (kindOf(id) === "item" && operation.op === "remove")
    return nodesOf(before, id)
      .reverse()
      .map((item) => ({ name: "block.delete", args: { id: fileIdOf(before, item) } }));
  return blockCommands(operation, before, after, (block) => ({ id: block, ...contentOf(after, block, toSegments) }));
}

function blok(name: string, toFile: (words: Word[]) => unknown, fromFile: (value: Loose) => Word[]): Dialect {
  const badge = { id: BADGE, type: "toggle", data: { text: toFile([{ text: "Contents", marks: {} }]) } };
  return {
    name,
    extension: "json",
    itemsAreBlocks: true,
    hasIds: true,
    blocksHaveIds: true,
    keepsEmptyParagraphs: true,
    ticks: true,
    nests: true,
    write(doc) {
      const blocks = childrenOf(doc, ROOT).flatMap((id) => blocksOf(doc, id, toFile));
      return `${JSON.stringify({ title: "Notes", blocks: [badge, ...blocks] }, null, 2)}\n`;
    },
    read: (file, namer) => readBlocks(JSON.parse(file).blocks, namer, fromFile),
    readBlocks: (blocks, namer) => readBlocks(blocks, namer, fromSegments),
    commands,
  };
}

export const blok2 = blok("blok2", toSegments, fromSegments);
export const blok1 = blok("blok1", (words) => toHtml(words, "strong"), fromHtml);
