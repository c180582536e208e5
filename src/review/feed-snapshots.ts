import { equal } from "../document/json.js";
import { type Block, type Dialect, type Page, type Reader, walk } from "../document/model.js";
import type { FeedStore } from "../state/feed.js";

/** The stored form, version 1. A null block or child list is one that has gone since the parent sighting. */
interface Body {
  version: 1;
  dialect: Dialect;
  page: Partial<Page>;
  blocks: [string, Block | null][];
  children: [string | null, readonly string[] | null][];
}

/** How many sightings may build on one another before the document is written out whole again. */
const MAX_CHAIN = 200;
const MAX_HELD = 32;

/** A document at one revision. It shares its blocks with the document, since those never change. */
export class FeedSnapshot implements Reader {
  blocks = new Map<string, Block>();
  lists = new Map<string | null, readonly string[]>();
  dialect: Dialect = "blok2";
  fields: Partial<Page> = {};
  /** How many sightings its stored form builds on. */
  chain = 0;
  /** Set when it is known to differ from another revision in no more than the content of these blocks. */
  edits: { since: string; ids: string[] } | undefined;

  constructor(readonly revision: string) {}

  static of(doc: Reader, revision: string): FeedSnapshot {
    const sighting = Object.assign(new FeedSnapshot(revision), { dialect: doc.dialect, fields: doc.page() });
    sighting.lists.set(null, [...doc.children(null)]);
    for (const [block] of walk(doc)) {
      sighting.blocks.set(block.id, block);
      if (doc.children(block.id).length > 0) sighting.lists.set(block.id, [...doc.children(block.id)]);
    }
    return sighting;
  }

  /** The document after edits inside the blocks `ids`, without a look at the others. */
  edited(doc: Reader, revision: string, ids: string[]): FeedSnapshot {
    const { dialect, lists } = this;
    const blocks = new Map(this.blocks);
    for (const block of ids.flatMap((id) => doc.get(id) ?? [])) blocks.set(block.id, block);
    const edits = { since: this.revision, ids };
    return Object.assign(new FeedSnapshot(revision), { dialect, fields: doc.page(), lists, blocks, edits });
  }

  /** The blocks that may differ from those of `earlier`, where that is known. */
  editedSince(earlier: FeedSnapshot | undefined): string[] | undefined {
    return earlier && this.edits?.since === earlier.revision ? this.edits.ids : undefined;
  }

  get size(): number {
    return this.blocks.size;
  }

  get(id: string): Block | undefined {
    return this.blocks.get(id);
  }

  children(parent: string | null): readonly string[] {
    return this.lists.get(parent) ?? [];
  }

  page(): Partial<Page> {
    return this.fields;
  }
}

/** The revisions that cursors were given for: the latest in memory, and all in the state for other processes. */
export class FeedSnapshots {
  readonly #store: FeedStore;
  readonly #latest = new Map<string, FeedSnapshot>();

  constructor(store: FeedStore) {
    this.#store = store;
  }

  held(documentId: string, revision: string): FeedSnapshot | undefined {
    const latest = this.#latest.get(documentId);
    return latest?.revision === revision ? latest : undefined;
  }

  /** Undefined once it, or one that it builds on, has been dropped. */
  async find(documentId: string, revision: string): Promise<FeedSnapshot | undefined> {
    const held = this.held(documentId, revision);
    if (held) return held;
    const bodies: Body[] = [];
    for (let at: string | null = revision; at !== null; ) {
      const found: Awaited<ReturnType<FeedStore["sighting"]>> =
        bodies.length > 2 * MAX_CHAIN ? undefined : await this.#store.sighting(documentId, at);
      if (!found) return undefined;
      bodies.push(JSON.parse(found.body));
      at = found.parent;
    }
    const sighting = Object.assign(new FeedSnapshot(revision), { chain: bodies.length - 1 });
    for (const { dialect, page, blocks, children } of bodies.reverse()) {
      Object.assign(sighting, { dialect, fields: page });
      for (const [id, block] of blocks) block ? sighting.blocks.set(id, block) : sighting.blocks.delete(id);
      for (const [id, list] of children) list ? sighting.lists.set(id, list) : sighting.lists.delete(id);
    }
    return sighting;
  }

  /** Keeps `sighting`, as its difference from `earlier` where there is one. */
  async keep(documentId: string, sighting: FeedSnapshot, earlier = this.#latest.get(documentId)): Promise<void> {
    const kept = earlier && (await this.#store.hasSighting(documentId, earlier.revision)) ? earlier : undefined;
    if (kept?.revision !== sighting.revision) {
      const parent = kept && kept.chain < MAX_CHAIN ? kept : undefined;
      sighting.chain = parent ? parent.chain + 1 : 0;
      await this.#store.putSighting(documentId, sighting.revision, parent?.revision ?? null, bodyOf(sighting, parent));
    }
    this.#latest.delete(documentId);
    this.#latest.set(documentId, sighting);
    for (const id of [...this.#latest.keys()].slice(0, -MAX_HELD)) this.#latest.delete(id);
  }
}

function bodyOf(sighting: FeedSnapshot, parent: FeedSnapshot | undefined): string {
  const { dialect, fields, blocks, lists } = sighting;
  const bare = (block: Block | undefined): Block | null => (block ? { ...block, source: undefined } : null);
  const keys = <K>(now: Map<K, unknown>, old?: Map<K, unknown>): K[] => [
    ...new Set([...now.keys(), ...(old?.keys() ?? [])]),
  ];
  const edited = sighting.editedSince(parent);
  const differs = (id: string): boolean =>
    blocks.get(id) !== parent?.get(id) && !equal(bare(blocks.get(id)), bare(parent?.get(id)));
  const reordered = edited
    ? []
    : keys(lists, parent?.lists).filter((id) => !equal(lists.get(id), parent?.lists.get(id)));
  const body: Body = {
    version: 1,
    dialect,
    page: fields,
    blocks: (edited ?? keys(blocks, parent?.blocks).filter(differs)).map((id) => [id, bare(blocks.get(id))]),
    children: reordered.map((id) => [id, lists.get(id) ?? null]),
  };
  return JSON.stringify(body);
}
