import type { LoggedEntry } from "../records.js";

export type EntryRow = { document: string; counter: number | null; tag: string | null; reverted: number; body: string };

export const ENTRY = "SELECT document, counter, tag, reverted, body FROM entries";

export function logged({ document, counter, tag, reverted, body }: EntryRow): LoggedEntry {
  return { ...JSON.parse(body), documentId: document, counter, tag, reverted: reverted === 1 };
}
