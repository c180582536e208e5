import type { Catalog } from "../document/catalog.js";
import type { Reader } from "../document/model.js";
import type { Searchable } from "../state/search.js";
import type { Allowed } from "../store/listing.js";
import type { DocumentStat, Source } from "../store/source.js";
import { reasonOf, type Skipped } from "./indexer.js";
import { searchableOf } from "./passages.js";

/** What a room holds now. */
export interface RoomContent {
  /** Changes whenever the content does. */
  version: string;
  /** The document may be searched although its source does not list it, as before a new one's first write-back. */
  isNew: boolean;
  open(): { doc: Reader; catalog: Catalog };
}

/** By id, the rooms that may be ahead of their stored documents. One gives undefined if it turns out not to be. */
export type RoomsAhead = Map<string, () => Promise<RoomContent | undefined>>;

/** The content of a room, unless search passes over its document. */
export async function contentToSearch(
  source: Source,
  rooms: RoomsAhead,
  id: string,
  isListed: boolean,
): Promise<RoomContent | undefined> {
  // A host's list may leave a document out in order to hide it from this caller.
  if (!isListed && !source.stamps) return undefined;
  const content = await rooms.get(id)?.();
  return isListed || content?.isNew ? content : undefined;
}

/** The text of rooms. It is kept out of the index, which every keystroke would outdate and other processes share. */
export class RoomTexts {
  readonly #source: Source;
  readonly #kept = new Map<string, { version: string; text: Searchable }>();

  constructor(source: Source) {
    this.#source = source;
  }

  async of(
    rooms: RoomsAhead,
    listed: readonly DocumentStat[],
    allowed: Allowed | undefined,
  ): Promise<{ texts: Map<string, Searchable>; skipped: Skipped[] }> {
    for (const id of this.#kept.keys()) if (!rooms.has(id)) this.#kept.delete(id);
    const entries = new Map(rooms.size > 0 ? listed.filter(({ id }) => rooms.has(id)).map((one) => [one.id, one]) : []);
    const [texts, skipped] = [new Map<string, Searchable>(), [] as Skipped[]];
    for (const id of rooms.keys()) {
      const entry = entries.get(id);
      if (entry?.problem || (allowed && !(await allowed(id)))) continue;
      try {
        const content = await contentToSearch(this.#source, rooms, id, entry !== undefined);
        if (content) texts.set(id, this.#textOf(id, content, entry?.title));
      } catch (error) {
        skipped.push({ id, reason: reasonOf(error) });
      }
    }
    return { texts, skipped };
  }

  #textOf(id: string, content: RoomContent, title: string | null | undefined): Searchable {
    const [version, kept] = [`${content.version} ${title}`, this.#kept.get(id)];
    if (kept?.version === version) return kept.text;
    const { doc, catalog } = content.open();
    const text = searchableOf(doc, catalog, title);
    this.#kept.set(id, { version, text });
    return text;
  }
}
