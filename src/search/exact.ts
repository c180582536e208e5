import { setImmediate as giveWay } from "node:timers/promises";
import { type Catalog, textOf } from "../document/catalog.js";
import { storedAt } from "../document/field.js";
import { getAt, isObject, type Json } from "../document/json.js";
import { type Block, type Reader, walk } from "../document/model.js";
import { finder } from "../document/rich/find.js";
import { excerpt, plainText } from "../document/rich/text.js";
import { ownText } from "../markdown/source/spelling.js";
import { writtenBlocks } from "../markdown/source/view.js";
import { optionLabels } from "../read/database-options.js";
import { firstAllowed, survey } from "../store/listing.js";
import type { DocumentStat } from "../store/source.js";
import type { Store } from "../store/stored-file.js";
import { cannotList, checkCancelled, keepIds, openStored, reasonOf, type Skipped } from "./indexer.js";
import { contentToSearch } from "./rooms.js";
import type { SearchRequest } from "./search.js";

/** The matches in one document. `blockId` is null in its title. */
export interface ExactHit {
  documentId: string;
  count: number;
  matches: { blockId: string | null; snippet: string }[];
}

export interface ExactFound {
  hits: ExactHit[];
  /** How many documents were read. */
  checked: number;
  /** The further matches that `doc.find` would give, which ignores case, accents and repeated spaces. */
  otherSpellings: number;
  skipped: Skipped[];
}

const SHOWN = 3;
const CONTEXT = 30;

/**
 * Counts a text in every document that the caller may read. It uses no index, so it cannot be out of date. The caller
 * shows the first `limit` hits.
 */
export async function findExact(
  store: Store,
  { text, allowed, signal, rooms }: SearchRequest,
  limit: number,
): Promise<ExactFound> {
  const { source } = store;
  const all = await survey(store, () => checkCancelled(signal));
  if (!all) throw cannotList();
  const listed = new Set(all.map(({ id }) => id));
  const unlisted = [...rooms.keys()].flatMap((id): DocumentStat[] => (listed.has(id) ? [] : [{ id, stamp: "" }]));
  const documents = [...all, ...unlisted].sort((a, b) => (a.id < b.id ? -1 : 1));
  const open = async (one: DocumentStat): Promise<{ doc: Reader; catalog: Catalog } | undefined> => {
    const { id, problem } = one;
    if (problem) throw new Error(problem);
    const room = await contentToSearch(source, rooms, id, listed.has(id));
    if (room || !listed.has(id)) return room?.open();
    const stored = await source.load(id);
    const file = stored && (await openStored(store, id, stored));
    return file ? { doc: file, catalog: file.catalog } : undefined;
  };
  const found: ExactFound = { hits: [], checked: 0, otherSpellings: 0, skipped: [] };
  for (const at of await firstAllowed(documents, documents.length, allowed)) {
    const one = documents[at] as DocumentStat;
    await giveWay();
    checkCancelled(signal);
    try {
      const opened = await open(one);
      if (!opened) continue;
      const { others, ...hit } = countIn(opened.doc, opened.catalog, text);
      found.checked++;
      found.otherSpellings += others;
      if (hit.count > 0) found.hits.push({ documentId: one.id, ...hit });
    } catch (error) {
      found.skipped.push({ id: one.id, reason: reasonOf(error) });
    }
  }
  for (const { documentId } of found.hits.slice(0, limit)) if (!rooms.has(documentId)) await keepIds(store, documentId);
  return found;
}

function countIn(doc: Reader, catalog: Catalog, wanted: string): Omit<ExactHit, "documentId"> & { others: number } {
  const [exact, loose] = [finder(wanted, { matchCase: true }), finder(wanted)];
  const result = { count: 0, matches: [] as ExactHit["matches"], others: 0 };
  const tally = (texts: string[]): { count: number; all: number; snippets: string[] } => {
    const sum = { count: 0, all: 0, snippets: [] as string[] };
    for (const text of texts) {
      loose(text, () => sum.all++);
      exact(text, ({ start, end }) => {
        if (sum.count++ < SHOWN) sum.snippets.push(excerpt(text, start - CONTEXT, end + CONTEXT).toWellFormed());
      });
    }
    return sum;
  };
  /** Each of `forms` is the same content, so the one with the most matches counts. */
  const add = (blockId: string | null, ...forms: string[][]): void => {
    const sums = forms.map(tally);
    const best = sums.reduce((most, sum) => (sum.count > most.count ? sum : most));
    result.count += best.count;
    result.others += Math.max(best.count, ...sums.map(({ all }) => all)) - best.count;
    for (const snippet of best.snippets.slice(0, SHOWN - result.matches.length))
      result.matches.push({ blockId, snippet });
  };
  if (catalog.rules.isMarkdown) {
    // The source has addresses and markup. The shown text has the words that a mark, an escape or a line end parts.
    for (const { id, spelling } of writtenBlocks(doc, doc.children(null)))
      add(id, [ownText(spelling)], textsOf(doc.get(id) as Block, catalog));
  } else {
    add(null, stringsIn(doc.page().title));
    for (const [block] of walk(doc))
      if (block.type !== "database-comment") add(block.id, [...textsOf(block, catalog), ...besideText(block, catalog)]);
  }
  return result;
}

function textsOf(block: Block, catalog: Catalog): string[] {
  return catalog.texts(block).map((field) => plainText(textOf(block, field)));
}

/** What a block says outside its text: addresses, embeds, a plugin's settings and a database's names and values. */
function besideText(block: Block, catalog: Catalog): string[] {
  const { type, data } = block;
  const inline = catalog.texts(block).flatMap((field) => {
    const rich = textOf(block, field);
    const hrefs = rich.map(({ marks }) => getAt(marks, ["link", "href"]));
    return [...hrefs.filter((href, at) => href !== hrefs[at - 1]), ...rich.map(({ embed }) => embed as Json)];
  });
  const schema = type === "database" && Array.isArray(data.schema) ? data.schema : [];
  return [
    ...inline,
    ...(catalog.of(block)
      ? [data.url, data.source, data.link, data.pageId, getAt(data, ["file", "url"])]
      : catalog.settings(block).map((field) => storedAt(block, field))),
    ...schema.map((property) => getAt(property, ["name"])),
    optionLabels(block, Number.POSITIVE_INFINITY),
    ...(type === "database-row" ? stringsIn(data.properties).filter((value) => value !== data.title) : []),
  ].flatMap(stringsIn);
}

function stringsIn(value: Json | undefined): string[] {
  if (typeof value === "string") return [value];
  return Array.isArray(value) || isObject(value) ? Object.values(value).flatMap(stringsIn) : [];
}
