import type { Loose } from "../../support/folder.js";
import type { Doc, Letter } from "../model.js";
import type { Operation } from "../operations.js";

export interface Command {
  name: string;
  args: object;
}

/** The model's id for something that was read: the one that it had when last seen, or a new one. */
export type Namer = (letter: Letter, fileId?: string) => string;

/** All that the simulation knows of a format. Its parsers are its own, so that a fault in the engine's cannot hide. */
export interface Dialect {
  name: string;
  extension: string;
  /** Whether each list item is a block, with no list around it. */
  itemsAreBlocks: boolean;
  /** Whether the file gives items, rows and columns ids. */
  hasIds: boolean;
  /** Whether a cell holds a block, whose id may outlast its words though its row and column have none. */
  cellsAreBlocks?: boolean;
  /** Whether the file gives blocks ids. If not, the engine says which block is which after an outside change. */
  blocksHaveIds: boolean;
  keepsEmptyParagraphs: boolean;
  ticks: boolean;
  nests: boolean;
  write(doc: Doc): string;
  /** Throws a `Failure` for what no document should hold. */
  read(file: string, name: Namer): Doc;
  /** The same for blocks as a room or an agent's read has them: `{id, type, data, parent?, content?}`. */
  readBlocks(blocks: Loose[], name: Namer): Doc;
  /** Undefined when the operation needs an id that the engine has yet to choose. */
  commands(operation: Operation, before: Doc, after: Doc): Command[] | undefined;
}
