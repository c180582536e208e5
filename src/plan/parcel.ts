import type { Catalog } from "../document/catalog.js";
import type { Block, Dialect } from "../document/model.js";
import type { Spelling } from "../markdown/source/spelling.js";

/** Blocks on their way to another document. It is plain JSON, so that a move that was cut off can be finished. */
export interface Parcel {
  dialect: Dialect;
  /** In reading order. The outermost have no parent. */
  blocks: Block[];
  /** Equal for equal content, whatever the blocks' ids. */
  digest: string;
  /** Set for blocks from a Markdown file. */
  markdown?: MarkdownParcel;
}

export interface MarkdownParcel {
  /** The blocks' source. */
  text: string;
  spellings: Pick<Spelling, "kind" | "text">[];
  /** Those that the blocks use or hold. */
  definitions: Definition[];
  /** The anchors that the blocks' headings had in their file. */
  anchors: string[];
}

/** The source of a link's or a footnote's definition. `inside` is set if it is among the parcel's blocks. */
export interface Definition {
  label: string;
  text: string;
  inside?: boolean;
}

/** A parcel, as its receiver gets it. */
export interface Arrival {
  parcel: Parcel;
  /** Of the document that it comes from. */
  catalog: Catalog;
}
