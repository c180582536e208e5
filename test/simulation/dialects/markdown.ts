import type { Loose } from "../../support/folder.js";
import { Failure } from "../failure.js";
import { type Doc, emptyDoc, kindOf, ROOT, type Word, withoutEmptyParagraphs } from "../model.js";
import type { Operation } from "../operations.js";
import { BADGE, cellAddress, readGrid, readProse } from "./blocks.js";
import { blok2 } from "./blok.js";
import type { Command, Dialect, Namer } from "./dialect.js";
import { fromMarkdown, type Habits, toMarkdown } from "./markdown-text.js";
import { fromSegments, textCommands } from "./text.js";

/** Markdown cannot put emphasis on every space that a room can, so the marks of spaces are not looked at. */
const wordsOf = (segments: Loose): Word[] => fromSegments(segments).map(({ text, marks }) => ({ text, marks }));

function readTree(top: Loose[], childrenOf: (block: Loose) => Loose[], name: Namer): Doc {
  const doc = emptyDoc();
  const read = (block: Loose): string => {
    if (block.type !== "list" && childrenOf(block).length > 0)
      throw new Failure("malformed document", `${JSON.stringify(block)} has blocks in it`);
    if (block.type === "table")
      return readGrid(doc, block, name, (cell, stored) => {
        doc.texts[cell] = wordsOf(stored);
      });
    if (block.type !== "list") return readProse(doc, block, name, wordsOf);
    const id = name("b", block.id);
    [doc.texts[id], doc.values[id], doc.fileIds[id]] = [
      wordsOf(block.data.text),
      block.data.checked === true,
      block.id,
    ];
    doc.children[id] = childrenOf(block).map(read);
    return id;
  };
  doc.children[ROOT] = top.map(read);
  return withoutEmptyParagraphs(doc);
}

function readBlocks(blocks: Loose[], name: Namer): Doc {
  if (new Set(blocks.map(({ id }) => id)).size < blocks.length)
    throw new Failure("doubled word", "two blocks share an id");
  const under = (id?: string) => blocks.filter(({ parent }) => (parent ?? undefined) === id);
  return readTree(under(), ({ id }) => under(id), name);
}

/** Blocks and items are edited as in Blok, and cells as in Editor.js. */
function commands(operation: Operation, before: Doc, after: Doc): Command[] | undefined {
  const { id } = operation;
  if (kindOf(id) === "cell" && (operation.op === "splice" || operation.op === "format")) {
    const address = cellAddress(before, id);
    return address && textCommands(operation, address, [before.texts[id], after.texts[id]]);
  }
  // The file's name shows its dialect, so it needs no first block that does.
  return blok2.commands(operation, before, after)?.map(({ name, args }: Loose) => ({
    name,
    args: args.position?.after === BADGE ? { ...args, position: "start" } : args,
  }));
}

const markdown = (habits: Habits): Dialect => ({
  name: "markdown",
  extension: "md",
  itemsAreBlocks: true,
  hasIds: false,
  blocksHaveIds: false,
  keepsEmptyParagraphs: false,
  ticks: true,
  nests: true,
  write: (doc) => toMarkdown(doc, habits),
  read: (file, name) => readTree(fromMarkdown(file), ({ children = [] }) => children, name),
  readBlocks,
  commands,
});

export const markdownVariants = [
  { bullet: "-", bold: "**", italic: "_", eol: "\n", roomy: false },
  { bullet: "-", bold: "**", italic: "_", eol: "\n", roomy: true, wrap: 3 },
  { bullet: "*", bold: "__", italic: "*", eol: "\r\n", roomy: false, wrap: 4 },
].map(markdown);
