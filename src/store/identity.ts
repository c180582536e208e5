import type { Catalog, Catalogs } from "../document/catalog.js";
import type { DocumentFile } from "../document/format.js";
import { wordsOf } from "../document/merge/moved-words.js";
import { type Reader, sameContent, walk } from "../document/model.js";
import { FORMATS, openFile } from "../formats/index.js";
import { idOf, isRetired, type Known } from "../state/identity.js";
import type { Head, State } from "../state/state.js";
import { digestOf, type Source, type Stored } from "./source.js";

interface Stores {
  source: Source;
  state: State;
  catalogs: Catalogs;
}

/** The clock that stamps files lags the system's by up to one tick. */
export const FILE_CLOCK_MS = 10;
/** A file server's clock may be a little ahead. */
const CLOCK_SKEW_MS = 2000;
const MAX_TWINS_TRIED = 50;

/** Whether the document ever existed. Reading a missing id also records a head, for an empty document. */
export function wasSaved({ counter, digest, dialect, origin }: Head): boolean {
  return counter > 1 || origin !== undefined || digest !== digestOf(FORMATS[dialect].empty);
}

/** A document as the state last saw it, if that can be rebuilt. */
export async function lastKnown({ state, catalogs }: Stores, { id, head }: Known): Promise<DocumentFile | undefined> {
  const bytes = await state.lastBytes(id);
  if (!bytes || digestOf(bytes) !== head.digest) return undefined;
  return openFile(bytes, catalogs[head.dialect], head.pins);
}

/**
 * Whether the file under an id is a different document from `old`, the one last seen there. If the file went missing in
 * between, it is the same document only if it shares most blocks. If it is a new file (another `origin`), one shared
 * block is enough, since editors save by replacing the file. A file overwritten in place always keeps its history, so
 * that the overwrite can be undone.
 */
export function isReplaced(head: Head, old: DocumentFile, stored: Stored, doc: DocumentFile): boolean {
  if (head.gone) return old.size + doc.size > 0 && !sharesBlocks("most", old, doc, doc.catalog);
  const anotherFile = head.origin !== undefined && head.origin !== stored.origin;
  return anotherFile && old.size > 0 && doc.size > 0 && !sharesBlocks("any", old, doc, doc.catalog);
}

/**
 * Whether two documents share any or most of their blocks. `most` means over half of the shorter one, since a few
 * blocks may come from a template. If too few ids match, as when an editor renumbers blocks, the words are compared.
 */
export function sharesBlocks(howMany: "any" | "most", old: DocumentFile, doc: Reader, catalog: Catalog): boolean {
  // Skip blocks with neither a stored id nor words: a divider gets the same derived id in any document.
  const telling = [...walk(old)].filter(
    ([block]) => block.source?.includes(block.id) || wordsOf(old.catalog, block).length > 0,
  );
  const kept = telling.filter(([block]) => {
    const now = doc.get(block.id);
    if (!now || howMany === "any") return now;
    // Ids such as `intro` recur in documents that have nothing else in common.
    const [before, after] = [wordsOf(old.catalog, block), new Set(wordsOf(catalog, now))];
    return before.length === 0 || before.some((word) => after.has(word));
  }).length;
  if (kept > (howMany === "any" ? 0 : Math.min(telling.length, doc.size) / 2)) return true;
  const words = (of: Reader, by: Catalog): Set<string> =>
    new Set([...walk(of)].flatMap(([block]) => wordsOf(by, block)));
  const [before, after] = [words(old, old.catalog), words(doc, catalog)];
  const shared = [...before].filter((word) => after.has(word)).length;
  return shared > 0 && 2 * shared >= Math.max(before.size, after.size);
}

/** Finds the known document that a newly seen file continues: one that was renamed, or removed and put back. */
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
    const isPutBack = sameId(known) && known.head.digest === digest;
    if (!sameFile(known) && !isPutBack && (await isCopy(stores, id, stored))) continue;
    // Equal bytes prove nothing for an empty document, unless the file or the id matches too.
    if (known.head.digest === digest && (doc.size > 0 || rank(known) < 2)) return known;
    if (rank(known) === 2 && cameLater(known, stored)) continue;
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

/** `predecessorOf`, but cheap enough to ask of every file: it looks only if this very file or its bytes have left an id. */
export async function renamedFrom(
  stores: Stores,
  id: string,
  stored: Stored,
  doc: DocumentFile,
): Promise<Known | undefined> {
  const digest = digestOf(stored.bytes);
  for (const known of await stores.state.identities.candidates(digest, stored.origin)) {
    const isAlike =
      known.head.digest === digest || (stored.origin !== undefined && known.head.origin === stored.origin);
    if (isAlike && known.id !== id && (await hasLeft(stores, known))) return predecessorOf(stores, id, stored, doc);
  }
  return undefined;
}

/**
 * Whether the file may have existed before the document's last change, which makes it a copy and not a rename. An
 * unknown age, as after the clock stepped back, counts as yes: unsaved edits can be recovered later, but edits merged
 * into the wrong document cannot.
 */
async function mayHaveStoodBeside(state: State, { id, head }: Known, { changedAt }: Stored): Promise<boolean> {
  if (changedAt === undefined || changedAt > Date.now() + CLOCK_SKEW_MS) return true;
  const [last] = await state.entriesFrom(id, head.counter);
  return last === undefined || changedAt + FILE_CLOCK_MS < last.time;
}

/** A checkout removes a file and writes its successor at once. A similar file that comes later is another document. */
function cameLater({ head, notedAt }: Known, { changedAt = 0 }: Stored): boolean {
  return head.gone === true && notedAt !== undefined && changedAt > notedAt + CLOCK_SKEW_MS;
}

/** Whether another id holds the very same bytes, as a template does when it has just been copied. */
export async function isCopy({ source }: Stores, id: string, { bytes }: Stored): Promise<boolean> {
  for (const other of (await source.findMoved?.(undefined, bytes.length))?.slice(0, MAX_TWINS_TRIED) ?? []) {
    const twin = other === id ? undefined : await source.load(other).catch(() => undefined);
    if (twin?.bytes.equals(bytes)) return true;
  }
  return false;
}

function isMostlyThere(old: Reader, doc: Reader): boolean {
  const kept = [...walk(old)].filter(([block]) => {
    const now = doc.get(block.id);
    return now && sameContent(block, now);
  });
  return 4 * kept.length >= 3 * Math.max(old.size, doc.size) && kept.length > 0;
}

/** Whether a known document is no longer under its id. One that fails to load or parse counts as still there. */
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
