import type { BlockType } from "./block-type.js";
import type { Warn } from "./errors.js";
import type { BlockNode, Dialect, PageKey, Reader } from "./model.js";

/** What the documents of one dialect can hold. Code outside `src/dialects` asks these rules, and never a dialect's name. */
export interface DialectRules {
  name: Dialect;
  /** Tells an agent how such a document is built. */
  guidance: string;
  types: BlockType[];
  /** Another dialect whose blocks its editor also loads, so that its documents may still hold some. */
  loads?: DialectRules;
  /** Whether a block may hold other blocks. */
  nests: boolean;
  /** Whether a block records who made and last edited it. */
  stamps: boolean;
  /** Whether a block has a colour, a width and the like, beside its content. */
  stylesBlocks: boolean;
  /** Whether plugins keep options of their own in the data of the types that we know. */
  hasPluginOptions: boolean;
  pageKeys: readonly PageKey[];
  /** How rich text is stored. */
  text: "segments" | "html";
  /** Whether each list item is a block, or one block holds all the items. */
  lists: "blocks" | "items";
  /** Whether a table cell holds blocks, or one text. */
  cells: "blocks" | "text";
  /** What text may have beyond the plain marks and links. Without `colours` there is one highlight. */
  inline: { colours: boolean; annotations: boolean; equationsAndMentions: boolean };
  /** The class that its editor expects on an HTML tag, by the tag's name. */
  tagClasses: Record<string, string>;
  /**
   * Puts blocks in Blok's shapes, as Markdown and agents give them, into the dialect's. What it cannot hold is left for
   * validation to refuse, unless `degrade` is there to be told of its loss.
   */
  fromBlok(nodes: BlockNode[], doc: Reader, degrade?: Warn): BlockNode[];
}

/** The type of this name that the dialect itself has, leaving aside a host's own. */
export function builtInType({ types }: DialectRules, name: string): BlockType | undefined {
  return types.find((type) => type.name === name);
}
