import { join } from "node:path";
import type { DialectSigns } from "../../src/document/format.js";
import { formatOf, markdownExtension } from "../../src/formats/choose-format.js";
import type { State, Summary } from "../../src/state/state.js";
import { digestOf, type Listing, type ListRequest, SAMPLE } from "../../src/store/source.js";
import { messageOf } from "../../src/toolkit/errors.js";
import { type Found, findFiles, type Walk } from "./find.js";
import { diskError } from "./paths.js";
import { hasSettled, readDocument, stampOf, statIfAny } from "./read.js";

/** Lists a folder. A file is parsed once, and again only when it has changed, whichever process asks. */
export class FolderListing {
  readonly #root: string;
  readonly #markdown: Walk["markdown"];
  #summaries: Map<string, Summary> | undefined;

  constructor(root: string, markdown: Walk["markdown"]) {
    this.#root = root;
    this.#markdown = markdown;
  }

  async page({ query = "", cursor, limit }: ListRequest, state: State): Promise<Listing> {
    const wanted = query.normalize("NFC").toLowerCase();
    const matches = (text: string | null): boolean => text?.normalize("NFC").toLowerCase().includes(wanted) ?? false;
    const after = cursor === undefined ? undefined : Buffer.from(cursor, "base64url").toString();
    const listing: Required<Listing> = { documents: [], skipped: [], nextCursor: null };
    await this.#each(state, this.#markdown, after, (id, { title, problem }) => {
      if (!matches(id) && !matches(title)) return true;
      if (listing.documents.length >= limit && !problem) {
        const last = listing.documents.at(-1)?.id ?? "";
        listing.skipped = listing.skipped.filter((file) => file.id <= last);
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
    await this.#each(state, "none", undefined, (_id, { evidence }) => !evidence || all.push(evidence) < SAMPLE);
    return all;
  }

  async #each(
    state: State,
    markdown: Walk["markdown"],
    after: string | undefined,
    visit: (id: string, summary: Summary) => boolean,
  ): Promise<void> {
    this.#summaries ??= await state.summaries();
    const known = this.#summaries;
    const files = findFiles(this.#root, { markdown });
    const present = new Set(files.map((file) => file.id));
    // A walk that leaves Markdown out keeps its summaries, for those that do not.
    const isGone = (id: string): boolean => !present.has(id) && (markdown !== "none" || !markdownExtension(id));
    const updates = new Map<string, Summary | undefined>([...known.keys()].filter(isGone).map((id) => [id, undefined]));
    for (const file of files) {
      const { id, problem } = file;
      if (after !== undefined && id <= after) continue;
      const summary = problem ? { stamp: "", title: null, problem } : this.#summarise(file, known.get(id));
      if (!problem && summary !== known.get(id)) updates.set(id, summary);
      if (!visit(id, summary)) break;
    }
    for (const [id, summary] of updates) summary ? known.set(id, summary) : known.delete(id);
    if (updates.size > 0) await state.putSummaries(updates);
  }

  #summarise({ id, name }: Found, known: Summary | undefined): Summary {
    const path = join(this.#root, name);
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
      return { stamp, digest: content, ...formatOf(id, { bytes: file.bytes, json: name !== id }).describe(file.bytes) };
    } catch (error) {
      return { stamp, digest: content, title: null, problem: messageOf(diskError(error, "read")) };
    }
  }
}
