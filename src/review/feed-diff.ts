import type { Catalogs } from "../document/catalog.js";
import type { Changes } from "../document/changes.js";
import type { Block } from "../document/model.js";
import { type DiffPage, diffPage } from "../read/diff-page.js";
import type { ChangeSummary } from "../read/summary.js";
import type { Caller } from "../request/access.js";
import type { Writer } from "../request/open-document.js";
import type { LoggedEntry, Owner } from "../state/state.js";
import type { FeedSnapshot } from "./feed-snapshots.js";
import { byOthers, same } from "./others.js";

export interface FeedPage extends DiffPage {
  changes: (ChangeSummary & { author?: Writer })[];
}

/** What each block, and each page field under `\0key`, was last left as, and by which batch's author. */
export type Writes = Map<string, { block?: Block; author?: Writer }>;
type WriterOf = ((id: string) => Writer | undefined) | undefined;

const BUDGET = { rows: 50, characters: 10_000, length: 160 };

/** What others changed between two sightings, and who. */
export class FeedDiff {
  readonly written: Writes;
  readonly #then: FeedSnapshot;
  readonly #now: FeedSnapshot;
  readonly #changes: Changes;

  /** `entries` are the history in between. `earlier` is what entries before them wrote, which a room may show only now. */
  constructor(
    [then, now]: [FeedSnapshot, FeedSnapshot],
    entries: LoggedEntry[],
    caller: Caller,
    writerOf: WriterOf,
    earlier: Writes = new Map(),
  ) {
    const isOwn = ({ batch }: LoggedEntry): boolean =>
      batch !== undefined &&
      isClient(batch.owner, caller) &&
      (!caller.session || !batch.owner.session || caller.session === batch.owner.session);
    const written = lastWrites(entries.filter((entry) => !isOwn(entry)));
    this.written = new Map([...earlier, ...written]);
    this.#then = then;
    this.#now = now;
    this.#changes = byOthers(then, now, entries.filter(isOwn), (id) => written.has(id) || !!writerOf?.(id));
  }

  /** Whether a block stands as this diff leaves it. */
  leftAs(id: string, block: Block | undefined): boolean {
    return same(this.#now.get(id), block);
  }

  page(catalogs: Catalogs, writerOf: WriterOf, cursor?: string): FeedPage {
    const authorOf = (id: string): Writer | undefined => {
      const [last, now] = [this.written.get(id), this.#now.get(id)];
      if (last?.author && same(last.block, now)) return last.author;
      return writerOf?.(id) ?? stampedBy(this.#then.get(id), now);
    };
    const page = diffPage(this.#changes, catalogs[this.#now.dialect], BUDGET, cursor);
    return {
      ...page,
      changes: page.changes.map((row) => ({ ...row, author: authorOf(row.blockId ?? `\0${row.type}`) })),
    };
  }
}

export function isClient(owner: Owner, caller: Caller): boolean {
  return owner.principal === caller.principal && owner.client === caller.clientName;
}

function lastWrites(entries: LoggedEntry[]): Writes {
  const written: Writes = new Map();
  for (const { changes, batch } of entries) {
    const author = batch && (batch.author ?? { id: batch.owner.principal, name: batch.owner.client });
    for (const { key } of changes?.page ?? []) written.set(`\0${key}`, { author });
    for (const { id, after } of changes?.blocks ?? []) {
      // A room's write-back repeats the batches that were written in it.
      if (batch || !written.has(id) || !same(written.get(id)?.block, after?.block))
        written.set(id, { block: after?.block, author });
    }
  }
  return written;
}

/** Blok's editors stamp the blocks that they change. An undo brings back an earlier stamp, which is not its author's. */
function stampedBy(before: Block | undefined, now: Block | undefined): Writer | undefined {
  const { lastEditedAt, lastEditedWith, lastEditedBy } = now?.meta ?? {};
  const id = lastEditedWith ?? lastEditedBy;
  const earlier = before?.meta.lastEditedAt;
  const restored = typeof lastEditedAt === "number" && typeof earlier === "number" && lastEditedAt < earlier;
  return typeof id === "string" && lastEditedAt !== earlier && !restored ? { id } : undefined;
}
