import type { Hit } from "../read/rows.js";
import type { IndexQuery, Searchable, SearchIndex } from "../state/search.js";
import { type Allowed, firstAllowed } from "../store/listing.js";
import { kindAt } from "../store/markdown.js";
import type { Source } from "../store/source.js";
import type { Store } from "../store/stored-file.js";
import { Indexer, type Skipped } from "./indexer.js";
import { hitOf, loosened, type Match, matchesIn, parseQuery, type Query, ranked } from "./rank.js";
import { type RoomsAhead, RoomTexts } from "./rooms.js";
import { termOf, wholeTerm } from "./words.js";

export interface SearchRequest {
  text: string;
  allowed: Allowed | undefined;
  signal: AbortSignal;
  /** Take these before the search begins. A room that is written back in between then shows in its document. */
  rooms: RoomsAhead;
}

export interface Found {
  hits: Hit[];
  /** The documents that could not be searched. */
  skipped: Skipped[];
}

/** The fewest documents whose passages are ranked, however small `limit` is. */
const MIN_DOCUMENTS = 8;
/** How many times more documents are read when too few passages contain all the words. */
const DEPTH = 8;

/** Search across a source. The index ranks documents; the passages of the best ones are then ranked here. */
export class Search {
  readonly #index: SearchIndex;
  readonly #indexer: Indexer;
  readonly #rooms: RoomTexts;
  readonly #source: Source;

  constructor(store: Store) {
    this.#index = store.state.search;
    this.#indexer = new Indexer(store);
    this.#rooms = new RoomTexts(store.source);
    this.#source = store.source;
  }

  async find({ text, allowed, signal, rooms }: SearchRequest, limit: number): Promise<Found> {
    const { skipped, listed } = await this.#indexer.refresh(signal);
    const source = this.#source;
    // The index is shared with processes that have Markdown on.
    const offered: Allowed = async (id) =>
      ((await kindAt(source, id)) ?? "blocks") === "blocks" && ((await allowed?.(id)) ?? true);
    const readable = source.markdown ? allowed : offered;
    // A host's list may depend on the caller, and another caller's search may be adding to the index just now.
    const ids = source.stamps ? undefined : new Set(listed.map(({ id }) => id));
    const visible: Allowed | undefined = ids
      ? async (id): Promise<boolean> => ids.has(id) && ((await readable?.(id)) ?? true)
      : readable;
    const check = visible && askingOnce(visible);
    const inRooms = await this.#rooms.of(rooms, listed, check);
    let query = parseQuery(text);
    let matches = query.words.length > 0 ? await this.#matches(query, limit, check, inRooms.texts) : [];
    const loose = loosened(query);
    if (loose.prefixes.length > 0 && !matches.some(({ complete }) => complete)) {
      query = loose;
      matches = await this.#matches(query, limit, check, inRooms.texts);
    }
    const wasTried = (id: string): boolean => inRooms.texts.has(id) || inRooms.skipped.some((room) => room.id === id);
    const broken = [...inRooms.skipped, ...skipped.filter(({ id }) => !wasTried(id))];
    const shown = await firstAllowed(broken, broken.length, check);
    const hits = ranked(matches)
      .slice(0, limit)
      .map((match) => hitOf(match, query));
    for (const { documentId } of hits) if (!rooms.has(documentId)) await this.#indexer.keepIdsOnce(documentId);
    return { hits, skipped: shown.flatMap((at) => broken[at] ?? []) };
  }

  async #matches(
    query: Query,
    limit: number,
    allowed: Allowed | undefined,
    inRooms: Map<string, Searchable>,
  ): Promise<Match[]> {
    const byDocument = new Map([...inRooms].map(([id, text]) => [id, matchesIn(id, text, query)]));
    // What the index has of a room's document may be gone from the room, and must not take up a place.
    const indexed: Allowed | undefined =
      inRooms.size > 0 ? async (id): Promise<boolean> => !inRooms.has(id) && ((await allowed?.(id)) ?? true) : allowed;
    const count = (test: (match: Match) => unknown): number => [...byDocument.values()].flat().filter(test).length;
    const wanted = Math.max(limit, MIN_DOCUMENTS);
    /** Adds the passages of the `most` best documents to `byDocument`. True if the index may have more. */
    const gather = async (asked: IndexQuery, most: number): Promise<boolean> => {
      const ids = await this.#best(asked, most, indexed);
      for (const id of ids) {
        const text = !byDocument.has(id) && (await this.#index.text(id));
        if (text) byDocument.set(id, matchesIn(id, text, query));
      }
      return ids.length === most;
    };
    const [terms, prefixes] = [query.words.map(termOf), query.prefixes.map(termOf)];
    const more = await gather({ terms, prefixes, need: "all" }, wanted);
    // The index ranks a long document low, so look separately for a heading or title that equals the query.
    if (more) await gather({ terms: [wholeTerm(query.phrase)], need: "all" }, wanted);
    if (more && count(({ complete }) => complete === "passage") < limit)
      await gather({ terms, prefixes, need: "all" }, wanted * DEPTH);
    if (terms.length > 1 && count(({ complete }) => complete) < limit)
      await gather({ terms, prefixes, need: "any" }, wanted * 2);
    return [...byDocument.values()].flat();
  }

  /** The best documents among those that the caller may read. */
  async #best(query: IndexQuery, wanted: number, allowed: Allowed | undefined): Promise<string[]> {
    for (let asked = wanted; ; asked *= 8) {
      const found = (await this.#index.find(query, asked)).map((id) => ({ id }));
      const visible = await firstAllowed(found, wanted, allowed);
      if (visible.length === wanted || found.length < asked) return visible.flatMap((at) => found[at]?.id ?? []);
    }
  }
}

/** Caches the answers of `allowed`, for one search. */
function askingOnce(allowed: Allowed): Allowed {
  const answers = new Map<string, Promise<boolean>>();
  return (id: string): Promise<boolean> => {
    const answer = answers.get(id) ?? allowed(id);
    answers.set(id, answer);
    return answer;
  };
}
