import type { BlockType } from "./block-type.js";
import type { Warn } from "./errors.js";
import type { BlockNode, Dialect, PageKey, Reader } from "./model.js";
import type { Span } from "./rich/find.js";

/** What the documents of one dialect can hold. Code outside `src/dialects` asks these rules, and never a dialect's name. */
export interface DialectRules {
  name: Dialect;
  /** What a message calls one of its documents, such as "A Tiptap document". */
  title: string;
  /** Tells an agent how such a document is built. */
  guidance: string;
  types: BlockType[];
  /** Another dialect whose blocks this dialect's editor also loads, so documents may contain blocks of both. */
  loads?: DialectRules;
  /** Whether the document is Markdown text itself, so that the Markdown view shows and edits its source. */
  isMarkdown?: boolean;
  /** The stretches of a text, in order, that are syntax and not prose, although they are characters of it. */
  syntaxIn?(text: string, type: string): Span[];
  /** Whether a block may hold other blocks. */
  nests: boolean;
  /** Whether a block records who made and last edited it. */
  stamps: boolean;
  /** Whether a block has a colour, a width and the like, beside its content. */
  stylesBlocks: boolean;
  /** Whether editor plugins may add keys of their own to the data of built-in types. */
  hasPluginOptions: boolean;
  pageKeys: readonly PageKey[];
  /** How rich text is stored. */
  text: "segments" | "html";
  /** Whether each list item is a block, or one block holds all the items. */
  lists: "blocks" | "items";
  /** Whether a table cell holds blocks, or one text. */
  cells: "blocks" | "text";
  /** Whether a file may give the blocks of a cell no ids, so that a row which goes and comes back has other ones. */
  cellsLackIds?: boolean;
  /**
   * Which inline features exist beyond basic marks and links. With `colours`, a highlight is a yellow background, unless
   * `highlight` is a mark of its own too. With `nodes`, text holds the app's own nodes and marks, and no HTML.
   */
  inline: {
    colours: boolean;
    annotations: boolean;
    equationsAndMentions: boolean;
    highlight?: boolean;
    nodes?: boolean;
  };
  /** The class that its editor expects on an HTML tag, by the tag's name. */
  tagClasses: Record<string, string>;
  /**
   * Converts blocks from Blok's shapes, which Markdown import and agents produce, to this dialect's. With `degrade`,
   * content that the dialect cannot hold is simplified and reported. Without it, that content is left for validation to
   * refuse.
   */
  fromBlok(nodes: BlockNode[], doc: Reader, degrade?: Warn): BlockNode[];
}

/** The dialect's built-in type of this name. Custom types are not searched. */
export function builtInType({ types }: DialectRules, name: string): BlockType | undefined {
  return types.find((type) => type.name === name);
}
