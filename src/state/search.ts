/** A block's id, its text, and that text folded with a space at each end. The title has no id. */
export type Line = [blockId: string | null, text: string, words: string];

/** What one hit stands for: the title, the text under no heading, or a heading with its text up to the next one. */
export interface Passage {
  kind: "title" | "lead" | "section";
  /** A section's first line is its heading. */
  lines: Line[];
}

/** A document as search keeps it. */
export interface Searchable {
  title: string | null;
  passages: Passage[];
}

export type Terms = Record<"title" | "headings" | "body", string[]>;

/** Which version of a document the index holds. */
export interface IndexEntry {
  /** The source's stamp for it; empty when there was none to trust. */
  stamp: string;
  /** Changes with the document's bytes or its listed title. */
  digest: string;
  /** Why it could not be indexed. */
  problem?: string;
}

/** `restamp` does nothing unless the index still holds that digest. */
export type IndexChange = { id: string } & (
  | { put: IndexEntry; content?: { text: Searchable; terms: Terms } }
  | { restamp: IndexEntry }
  | { remove: true }
);

/** Terms are folded already and match as they are. Of ASCII they hold only lower-case letters and digits. */
export interface IndexQuery {
  terms: string[];
  /** Terms that also match the start of a longer one. */
  prefixes?: string[];
  need: "all" | "any";
}

/** The full-text index of a source's documents. All of it can be rebuilt from them. */
export interface SearchIndex {
  /** Goes up by one with each `apply`, whichever process made it. */
  version(): Promise<number>;
  entries(): Promise<Map<string, IndexEntry>>;
  apply(changes: IndexChange[]): Promise<void>;
  /** The ids of the documents that match, best first. A term counts for more in a title or heading. */
  find(query: IndexQuery, limit: number): Promise<string[]>;
  text(id: string): Promise<Searchable | undefined>;
}
