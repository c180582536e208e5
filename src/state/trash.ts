import type { Trashed } from "../document/lifecycle.js";

/** Copies of deleted documents, for a source that cannot set a document aside itself. */
export interface TrashCopies {
  list(): Promise<Trashed[]>;
  get(token: string): Promise<Buffer | undefined>;
  /** Resolves once the copy is durable. */
  add(item: Trashed, bytes: Buffer): Promise<void>;
  drop(token: string): Promise<void>;
}
