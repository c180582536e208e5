/**
 * A change to a document as a whole. `id` is the id that it has, or had when it was deleted. Histories and proposals
 * hold these, so the keys are a stored format.
 */
export type DocumentChange =
  | { action: "rename" | "duplicate"; id: string; to: string }
  | { action: "delete"; id: string; to?: undefined }
  | { action: "restore"; id: string; to: string; deletedAt?: number };

/** A document in the trash. */
export interface Trashed {
  id: string;
  deletedAt: number;
  /** Ten random characters. With the id, they make the key under which the document's state waits. */
  token: string;
  markdown: boolean;
}
