import { readdirSync } from "node:fs";
import { join } from "node:path";
import type { DialectSigns } from "../../src/document/format.js";
import { jsonFormat } from "../../src/formats/index.js";
import type { State, Summary } from "../../src/state/state.js";
import { digestOf, type Listing, type ListRequest, SAMPLE } from "../../src/store/source.js";
import { messageOf } from "../../src/toolkit/errors.js";
import { diskError, idProblem } from "./paths.js";
import { hasSettled, readDocument, stampOf, statIfAny } from "./read.js";

/** A `.json` file under the folder, or a folder that is not entered. */
export interface Found {
  id: string;
  problem?: string;
}

/**
 * The folder's documents, in id order, without hidden files and `node_modules`. `entering` is called before each folder
 * is read.
 */
export function findFiles(root: string, entering?: (folder: string) => void, prefix = ""): Found[] {
  entering?.(join(root, prefix));
  const found = readdirSync(join(root, prefix), { withFileTypes: true }).flatMap((entry): Found[] => {
    const name = prefix + entry.name;
    if (entry.name.startsWith(".") || entry.name === "node_modules") return [];
    try {
      if (entry.isDirectory()) return findFiles(root, entering, `${name}/`);
      if (entry.isSymbolicLink() && statIfAny(join(root, name))?.isDirectory())
        return [{ id: `${name}/`, problem: "Linked folders are not entered." }];
    } catch (error) {
      return [{ id: name, problem: messageOf(diskError(error, "read")) }];
    }
    if (!/\.json$/i.test(name)) return [];
    const id = name.slice(0, -".json".length);
    const problem = name.endsWith(".json") ? idProblem(id) : "its extension is not .json in lower case";
    return [{ id, ...(problem && { problem: `The name cannot be an id: ${problem}.` }) }];
  });
  return prefix === "" ? found.sort((a, b) => (a.id < b.id ? -1 : 1)) : found;
}

/** Lists a folder. A file is parsed once, and again only when it has changed, whichever process asks. */
export class FolderListing {
  readonly #root: string;
  #summaries: Map<string, Summary> | undefined;

  constructor(root: string) {
    this.#root = root;
  }

  async page({ query = "", cursor, limit }: ListRequest, state: State): Promise<Listing> {
    const wanted = query.normalize("NFC").toLowerCase();
    const matches = (text: string | null): boolean => text?.normalize("NFC").toLowerCase().includes(wanted) ?? false;
    const after = cursor === undefined ? undefined : Buffer.from(cursor, "base64url").toString();
    const listing: Required<Listing> = { documents: [], skipped: [], nextCursor: null };
    await this.#each(state, after, (id, { title, problem }) => {
      if (!matches(id) && !matches(title)) return true;
      if (listing.documents.length >= limit && !problem) {
        const last = listing.documents.at(-1)?.id ?? "";
        listing.skipped = listing.skipped.filter((file) => file.id < last);
        listing.nextCursor = Buffer.from(last).toString("base64url");
        return false;
      }
      if (problem) listing.skipped.push({ id, reason: problem });
      else listing.documents.push({ id, title });
      return true;
    });
    return listing;
  }

  async sampleSigns(state: State): Promise<DialectSigns[]> {
    const all: DialectSigns[] = [];
    await this.#each(state, undefined, (_id, { evidence }) => !evidence || all.push(evidence) < SAMPLE);
    return all;
  }

  async #each(
    state: State,
    after: string | undefined,
    visit: (id: string, summary: Summary) => boolean,
  ): Promise<void> {
    this.#summaries ??= await state.summaries();
    const known = this.#summaries;
    const files = findFiles(this.#root);
    const present = new Set(files.map((file) => file.id));
    const updates = new Map<string, Summary | undefined>(
      [...known.keys()].filter((id) => !present.has(id)).map((id) => [id, undefined]),
    );
    for (const { id, problem } of files) {
      if (after !== undefined && id <= after) continue;
      const summary = problem ? { stamp: "", title: null, problem } : this.#summarise(id, known.get(id));
      if (!problem && summary !== known.get(id)) updates.set(id, summary);
      if (!visit(id, summary)) break;
    }
    for (const [id, summary] of updates) summary ? known.set(id, summary) : known.delete(id);
    if (updates.size > 0) await state.putSummaries(updates);
  }

  #summarise(id: string, known: Summary | undefined): Summary {
    const path = join(this.#root, `${id}.json`);
    let stamp = "";
    let content: string | undefined;
    try {
      const stats = statIfAny(path);
      if (stats && known?.stamp === stampOf(stats)) return known;
      const file = stats && readDocument(path);
      if (!file) return { stamp, title: null, problem: "It is a link to a missing file." };
      // A recently written file may change again and keep its stamp, so it is recognized by its digest instead.
      content = digestOf(file.bytes);
      stamp = hasSettled(file.stats) ? stampOf(file.stats) : "";
      if (known?.digest === content) return known.stamp === stamp ? known : { ...known, stamp };
      return { stamp, digest: content, ...jsonFormat.describe(file.bytes) };
    } catch (error) {
      return { stamp, digest: content, title: null, problem: messageOf(diskError(error, "read")) };
    }
  }
}
