import type { Catalog, Catalogs } from "../document/catalog.js";
import type { DocumentFile } from "../document/format.js";
import { wordsOf } from "../document/merge/moved-words.js";
import { type Reader, sameContent, walk } from "../document/model.js";
import { jsonFormat, openFile } from "../formats/index.js";
import { idOf, isRetired, type Known } from "../state/identity.js";
import type { Head, State } from "../state/state.js";
import { digestOf, type Source, type Stored } from "./source.js";

interface Stores {
  source: Source;
  state: State;
  catalogs: Catalogs;
}

/** The clock that stamps files lags the system's by up to one tick. */
const FILE_CLOCK_MS = 10;
/** A file server's clock may be a little ahead. */
const CLOCK_SKEW_MS = 2000;

/** An id that was only ever read, and found missing, has a head too. */
export function wasSaved({ counter, digest, origin }: Head): boolean {
  return counter > 1 || origin !== undefined || digest !== digestOf(jsonFormat.empty);
}

/** A document as the state last saw it, if that can be rebuilt. */
export async function lastKnown({ state, catalogs }: Stores, { id, head }: Known): Promise<DocumentFile | undefined> {
  const bytes = await state.lastBytes(id);
  if (!bytes || digestOf(bytes) !== head.digest) return undefined;
  return openFile(bytes, catalogs[head.dialect]);
}

/**
 * Whether what is stored under a document's id is another document. After a time without a file, most blocks must be
 * the old ones. Another file may be no more than an editor's save, so there one is enough. A file that was overwritten in
 * place keeps its history, so that the overwriting can be restored.
 */
export function isReplaced(head: Head, old: DocumentFile, stored: Stored, doc: DocumentFile): boolean {
  if (head.gone) return old.size + doc.size > 0 && !sharesBlocks("most", old, doc, doc.catalog);
  const anotherFile = head.origin !== undefined && head.origin !== stored.origin;
  return anotherFile && old.size > 0 && doc.size > 0 && !sharesBlocks("any", old, doc, doc.catalog);
}

/**
 * `most` is of the shorter document, since one block may come from a template. Blocks without ids, and those that an
 * editor has given new ones, are known by their words.
 */
export function sharesBlocks(howMany: "any" | "most", old: DocumentFile, doc: Reader, catalog: Catalog): boolean {
  // Any two documents may have an empty paragraph or a divider, whose derived ids are alike.
  const telling = [...walk(old)].filter(
    ([block]) => block.source?.includes(block.id) || wordsOf(old.catalog, block).length > 0,
  );
  const kept = telling.filter(([block]) => doc.get(block.id)).length;
  if (kept > (howMany === "any" ? 0 : Math.min(telling.length, doc.size) / 2)) return true;
  const words = (of: Reader, by: Catalog): Set<string> =>
    new Set([...walk(of)].flatMap(([block]) => wordsOf(by, block)));
  const [before, after] = [words(old, old.catalog), words(doc, catalog)];
  const shared = [...before].filter((word) => after.has(word)).length;
  return shared > 0 && 2 * shared >= Math.max(before.size, after.size);
}

/** The document that a file continues, among those that have left their own id: renamed, or removed and put back. */
export async function predecessorOf(
  stores: Stores,
  id: string,
  stored: Stored,
  doc: DocumentFile,
): Promise<Known | undefined> {
  const digest = digestOf(stored.bytes);
  const candidates = await stores.state.identities.candidates(digest, stored.origin);
  const sameId = (known: Known): boolean => idOf(known.id) === id;
  const sameFile = ({ head }: Known): boolean => head.origin !== undefined && head.origin === stored.origin;
  const rank = (known: Known): number => (sameFile(known) ? 0 : sameId(known) ? 1 : 2);
  for (const known of [...new Map(candidates.map((one) => [one.id, one])).values()].sort((a, b) => rank(a) - rank(b))) {
    if (known.id === id || !wasSaved(known.head) || !(await hasLeft(stores, known))) continue;
    if (rank(known) === 2 && (await mayHaveStoodBeside(stores.state, known, stored))) continue;
    // Empty documents are all alike, and so are most blocks of those that were made from one template.
    if (known.head.digest === digest && (doc.size > 0 || rank(known) < 2)) return known;
    const old = await lastKnown(stores, known);
    if (
      old &&
      (rank(known) < 2
        ? sharesBlocks(sameFile(known) ? "any" : "most", old, doc, doc.catalog)
        : isMostlyThere(old, doc))
    )
      return known;
  }
  return undefined;
}

/**
 * A copy that was there before the document's last change is a document of its own, and no new name for this one. So is
 * one whose age is unknown, as after the clock stepped back: edits that wait can be recovered, and misplaced ones cannot.
 */
async function mayHaveStoodBeside(state: State, { id, head }: Known, { changedAt }: Stored): Promise<boolean> {
  if (changedAt === undefined || changedAt > Date.now() + CLOCK_SKEW_MS) return true;
  const [last] = await state.entriesFrom(id, head.counter);
  return last === undefined || changedAt + FILE_CLOCK_MS < last.time;
}

function isMostlyThere(old: Reader, doc: Reader): boolean {
  const kept = [...walk(old)].filter(([block]) => {
    const now = doc.get(block.id);
    return now && sameContent(block, now);
  });
  return 4 * kept.length >= 3 * Math.max(old.size, doc.size) && kept.length > 0;
}

/** One that cannot be loaded or parsed just now is still there. */
async function hasLeft(stores: Stores, known: Known): Promise<boolean> {
  if (isRetired(known.id)) return true;
  try {
    const stored = await stores.source.load(known.id);
    if (!stored) return true;
    if (digestOf(stored.bytes) === known.head.digest) return false;
    const old = await lastKnown(stores, known);
    return !!old && isReplaced(known.head, old, stored, openFile(stored.bytes, old.catalog));
  } catch {
    return false;
  }
}
