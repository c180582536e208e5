import { equal } from "../document/json.js";
import { type Block, type Dialect, type Page, type Reader, walk } from "../document/model.js";
import type { FeedStore } from "../state/feed.js";

/** A snapshot's stored form. A null block or child list was removed since the parent snapshot. */
interface Body {
  version: 1;
  dialect: Dialect;
  page: Partial<Page>;
  blocks: [string, Block | null][];
  children: [string | null, readonly string[] | null][];
}

/** How many snapshots are stored as differences before the whole document is stored again. */
const MAX_CHAIN = 200;
const MAX_HELD = 32;

/** A document at one revision. Blocks are immutable, so it shares them with the document. */
export class FeedSnapshot implements Reader {
  blocks = new Map<string, Block>();
  lists = new Map<string | null, readonly string[]>();
  dialect: Dialect = "blok2";
  fields: Partial<Page> = {};
  /** How many earlier snapshots its stored form builds on. */
  chain = 0;
  /** Set when it differs from revision `since` only in the content of the blocks `ids`. */
  edits: { since: string; ids: string[] } | undefined;

  constructor(readonly revision: string) {}

  static of(doc: Reader, revision: string): FeedSnapshot {
    const snapshot = Object.assign(new FeedSnapshot(revision), { dialect: doc.dialect, fields: doc.page() });
    snapshot.lists.set(null, [...doc.children(null)]);
    for (const [block] of walk(doc)) {
      snapshot.blocks.set(block.id, block);
      if (doc.children(block.id).length > 0) snapshot.lists.set(block.id, [...doc.children(block.id)]);
    }
    return snapshot;
  }

  /** The next snapshot after edits inside the blocks `ids`, made without reading the other blocks. */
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

/** The snapshots that cursors refer to: each document's latest in memory, and all in the state, for other processes. */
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

  /** Undefined once the snapshot, or one that it builds on, has expired. */
  async find(documentId: string, revision: string): Promise<FeedSnapshot | undefined> {
    const held = this.held(documentId, revision);
    if (held) return held;
    const bodies: Body[] = [];
    for (let at: string | null = revision; at !== null; ) {
      const found: Awaited<ReturnType<FeedStore["snapshot"]>> =
        bodies.length > 2 * MAX_CHAIN ? undefined : await this.#store.snapshot(documentId, at);
      if (!found) return undefined;
      bodies.push(JSON.parse(found.body));
      at = found.parent;
    }
    const snapshot = Object.assign(new FeedSnapshot(revision), { chain: bodies.length - 1 });
    for (const { dialect, page, blocks, children } of bodies.reverse()) {
      Object.assign(snapshot, { dialect, fields: page });
      for (const [id, block] of blocks) block ? snapshot.blocks.set(id, block) : snapshot.blocks.delete(id);
      for (const [id, list] of children) list ? snapshot.lists.set(id, list) : snapshot.lists.delete(id);
    }
    return snapshot;
  }

  /** Stores `snapshot`, as a difference from `earlier` where possible. */
  async keep(documentId: string, snapshot: FeedSnapshot, earlier = this.#latest.get(documentId)): Promise<void> {
    const kept = earlier && (await this.#store.hasSnapshot(documentId, earlier.revision)) ? earlier : undefined;
    if (kept?.revision !== snapshot.revision) {
      const parent = kept && kept.chain < MAX_CHAIN ? kept : undefined;
      snapshot.chain = parent ? parent.chain + 1 : 0;
      await this.#store.putSnapshot(documentId, snapshot.revision, parent?.revision ?? null, bodyOf(snapshot, parent));
    }
    this.#latest.delete(documentId);
    this.#latest.set(documentId, snapshot);
    for (const id of [...this.#latest.keys()].slice(0, -MAX_HELD)) this.#latest.delete(id);
  }
}

function bodyOf(snapshot: FeedSnapshot, parent: FeedSnapshot | undefined): string {
  const { dialect, fields, blocks, lists } = snapshot;
  const bare = (block: Block | undefined): Block | null => (block ? { ...block, source: undefined } : null);
  const keys = <K>(now: Map<K, unknown>, old?: Map<K, unknown>): K[] => [
    ...new Set([...now.keys(), ...(old?.keys() ?? [])]),
  ];
  const edited = snapshot.editedSince(parent);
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
