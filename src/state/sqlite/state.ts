import { CoscribeError } from "../../document/errors.js";
import { applyPatch, type BytePatch } from "../../document/patch.js";
import type { CutPage } from "../../read/cut-pages.js";
import { Bases } from "../bases.js";
import { type ChangesetRecord, isPart } from "../changesets.js";
import type { FeedStore } from "../feed.js";
import { withFileLock } from "../file-lock.js";
import { retiredKey } from "../identity.js";
import type { LiveState } from "../live.js";
import { shortHash } from "../location.js";
import { acceptanceBy } from "../proposals.js";
import type { SearchIndex } from "../search.js";
import {
  type Entry,
  type HandleRecord,
  type Head,
  type Intent,
  type LoggedEntry,
  type Move,
  mostCounted,
  RETENTION,
  type Retry,
  type RetryKey,
  type SaveOutcome,
  type Scope,
  type State,
  type Summary,
} from "../state.js";
import { Database } from "./database.js";
import { DELETE_UNUSED_BASES, entriesWhere, putBases } from "./entries.js";
import { SqliteFeed } from "./feed.js";
import { SqliteHeads } from "./heads.js";
import { SqliteIdentities } from "./identity.js";
import { type SharedWrites, SqliteLive } from "./live.js";
import { SqliteProposals } from "./proposals.js";
import { SqliteRooms } from "./rooms.js";
import { SqliteSearch } from "./search.js";
import { SqliteThreads } from "./threads.js";
import { SqliteTrash } from "./trash.js";

const IN_SCOPE = `document = ?1 AND principal = ?2 AND client = ?3
  AND (?4 IS NULL OR handle = ?4) AND (?5 IS NULL OR session = ?5)`;
const NO_REVISION = { counter: null, tag: null };
const SWEEP_MS = 60 * 60 * 1000;
// Only an entry this large trims the history at once. Others wait for the next snapshot, to keep saves cheap.
const TRIM_AT_ONCE = 16 * 1024;

/** One source's state, in one SQLite file. */
export class SqliteState implements State {
  readonly epoch: string;
  readonly identities: SqliteIdentities;
  readonly live: LiveState;
  readonly rooms: SqliteRooms;
  readonly search: SearchIndex;
  readonly proposals: SqliteProposals;
  readonly feed: FeedStore;
  readonly trash: SqliteTrash;
  readonly threads: SqliteThreads;
  readonly #db: Database;
  readonly #heads: SqliteHeads;
  readonly #prefix: string;

  /** The file is named by a hash of `sourceKey`, which it records so that it can be found after its folder has moved. */
  constructor(prefix: string, sourceKey?: string) {
    this.#prefix = prefix;
    this.#db = new Database(`${prefix}.sqlite`);
    this.#heads = new SqliteHeads(this.#db);
    const shared: SharedWrites = {
      append: (id, entry): void => this.#append(id, entry, NO_REVISION),
      trim: (id): void => this.#trim(id),
      retry: (key): Retry | undefined => this.#retry(key),
      putRetry: (retry): void => this.#putRetry(retry),
    };
    this.identities = new SqliteIdentities(this.#db);
    this.live = new SqliteLive(this.#db, shared);
    this.proposals = new SqliteProposals(this.#db, shared);
    this.feed = new SqliteFeed(this.#db);
    this.rooms = new SqliteRooms(this.#db);
    this.search = new SqliteSearch(this.#db);
    this.trash = new SqliteTrash(this.#db);
    this.threads = new SqliteThreads(this.#db, shared);
    this.epoch = this.#setting("epoch") ?? "";
    if (sourceKey && !this.#setting("source"))
      this.#db.run("INSERT OR IGNORE INTO settings VALUES ('source', ?)", sourceKey);
    this.#sweep();
  }

  async lock<T>(documentId: string, work: () => Promise<T>): Promise<T> {
    const path = `${this.#prefix}.${shortHash(documentId)}.lock`;
    let held = false;
    return withFileLock(path, () => {
      held = true;
      return work();
    }).catch((error: unknown) =>
      Promise.reject(held || error instanceof CoscribeError ? error : this.#db.unusable(error)),
    );
  }

  isLost(): boolean {
    return this.#db.isLost();
  }

  async document(id: string): Promise<{ head?: Head; intent?: Intent }> {
    return this.#heads.get(id);
  }

  async lastBytes(id: string): Promise<Buffer | undefined> {
    const snapshot = this.#db.get<{ bytes: Buffer }>("SELECT bytes FROM snapshots WHERE document = ?", id);
    const since = this.#heads.get(id).head?.snapshotAt ?? 0;
    const sql = "SELECT patch FROM entries WHERE document = ? AND counter > ? AND patch IS NOT NULL ORDER BY seq";
    const patches = this.#db.all<{ patch: string }>(sql, id, since);
    return snapshot && patches.reduce((bytes, { patch }) => applyPatch(bytes, JSON.parse(patch)), snapshot.bytes);
  }

  async observe(id: string, expected: Head | undefined, head: Head, bytes: Buffer, entry?: Entry): Promise<boolean> {
    const observed = this.#db.transaction(() => {
      if (!this.#heads.isIdleAt(id, expected)) return false;
      this.#db.run("INSERT OR REPLACE INTO snapshots VALUES (?, ?)", id, bytes);
      this.#heads.put(id, head);
      if (entry) this.#append(id, entry, head);
      this.#trim(id);
      return true;
    });
    this.#sweep();
    return observed;
  }

  async beginSave(id: string, expected: Head, intent: Intent): Promise<boolean> {
    const { entry, bases } = Bases.of(this.#db).pack(intent.entry);
    const announce = (): boolean => {
      if (!this.#heads.isIdleAt(id, expected)) return false;
      putBases(this.#db, id, bases);
      return this.#db.run("UPDATE documents SET intent = ? WHERE id = ?", JSON.stringify({ ...intent, entry }), id) > 0;
    };
    return this.#db.transaction(announce, true);
  }

  async endSave(id: string, intent: Intent, outcome: SaveOutcome): Promise<void> {
    this.#db.transaction(() => {
      const head = this.#heads.withIntent(id, intent.token);
      if (!head) return;
      this.#heads.put(id, outcome === "applied" ? { ...head, ...intent.head } : head);
      if (outcome === "applied") this.#append(id, intent.entry, intent.head, intent.patch);
      if (outcome === "applied" && intent.original)
        this.#append(intent.original.documentId, intent.original.entry, NO_REVISION);
      // An `unknown` write-back counts as done: its temp file is gone, so it was renamed, though perhaps edited since.
      if (outcome !== "aborted" && intent.entry.kind === "outside") this.rooms.saved(id, intent.head.digest);
      if (intent.retry && outcome !== "aborted") {
        this.#putRetry(outcome === "applied" ? intent.retry : { ...intent.retry, result: null });
      }
    });
  }

  async endMove({ token, move, entry, retry }: Intent & { move: Move }, applied: boolean): Promise<void> {
    const { from, to, loggedIn } = move;
    const moveIfAny = (id: string, key: string): void => {
      const { head } = this.#heads.get(id);
      if (head) this.identities.moveNow(id, key, head);
    };
    this.#db.transaction(() => {
      const close = "UPDATE documents SET intent = NULL WHERE id IN (?, ?) AND intent ->> 'token' = ?";
      if (this.#db.run(close, from, to, token) === 0 || !applied) return;
      moveIfAny(to, retiredKey(to));
      moveIfAny(from, to);
      const proposal = entry.batch?.proposal?.id;
      if (proposal) this.#db.run("UPDATE proposals SET document = ? WHERE id = ?", loggedIn, proposal);
      this.#append(loggedIn, entry, NO_REVISION);
      if (retry) for (const documentId of [retry.documentId, to]) this.#putRetry({ ...retry, documentId });
    });
  }

  async entriesFrom(id: string, counter: number): Promise<LoggedEntry[]> {
    return entriesWhere(this.#db, "document = ? AND counter >= ? ORDER BY seq", id, counter);
  }

  async latestOf(batchId: string): Promise<LoggedEntry | undefined> {
    const where = "(document, root) = (SELECT document, root FROM entries WHERE batch = ?) ORDER BY seq DESC LIMIT 1";
    return entriesWhere(this.#db, where, batchId)[0];
  }

  async nextToRevert(id: string, step: "undo" | "redo", scope: Scope): Promise<LoggedEntry | undefined> {
    // Redo looks at edits too, since an edit made after the last undo leaves nothing to redo.
    const kinds =
      step === "undo"
        ? "kind IN ('edit', 'redo') AND NOT reverted"
        : "(kind = 'edit' OR (kind = 'undo' AND NOT reverted))";
    const { principal, client, handle = null, session = null } = scope;
    const where = `${IN_SCOPE} AND ${kinds} ORDER BY seq DESC LIMIT 1`;
    const [entry] = entriesWhere(this.#db, where, id, principal, client, handle, session);
    return step === "redo" && entry?.kind === "edit" ? undefined : entry;
  }

  async markReverted(batchId: string): Promise<boolean> {
    return this.#markReverted(batchId);
  }

  async changeset(id: string): Promise<ChangesetRecord | undefined> {
    return this.#body("SELECT body FROM changesets WHERE id = ?", id);
  }

  async putChangeset(record: ChangesetRecord): Promise<void> {
    const sql = "INSERT OR REPLACE INTO changesets VALUES (?, ?, ?)";
    this.#db.transaction(() => this.#db.run(sql, record.id, Date.now(), JSON.stringify(record)), true);
  }

  async retry(key: RetryKey): Promise<Retry | undefined> {
    return this.#retry(key);
  }

  #retry({ principal, documentId, key }: RetryKey): Retry | undefined {
    const sql = "SELECT body FROM retries WHERE principal = ? AND document = ? AND key = ? AND time > ?";
    const retry = this.#body<Retry>(sql, principal, documentId, key, Date.now() - RETENTION.retryMs);
    return retry && { ...retry, documentId };
  }

  async putRetry(retry: Retry): Promise<void> {
    this.#putRetry(retry);
    this.#sweep();
  }

  async cutPages(principal: string, documentId: string): Promise<CutPage[]> {
    const sql = "SELECT body FROM cut_pages WHERE principal = ? AND document = ? AND time > ?";
    const rows = this.#db.all<{ body: string }>(sql, principal, documentId, Date.now() - RETENTION.retryMs);
    return rows.map(({ body }) => JSON.parse(body));
  }

  async putCutPage(principal: string, documentId: string, page: CutPage): Promise<void> {
    const sql = "INSERT OR REPLACE INTO cut_pages VALUES (?, ?, ?, ?)";
    this.#db.run(sql, principal, documentId, JSON.stringify(page), Date.now());
    this.#sweep();
  }

  async handle(id: string): Promise<HandleRecord | undefined> {
    return this.#body("SELECT body FROM handles WHERE id = ? AND used_at > ?", id, Date.now() - RETENTION.handleMs);
  }

  async putHandle(handle: HandleRecord): Promise<void> {
    this.#db.run("INSERT OR REPLACE INTO handles VALUES (?, ?, ?)", handle.id, Date.now(), JSON.stringify(handle));
    this.#sweep();
  }

  async deleteHandle(id: string): Promise<void> {
    this.#db.run("DELETE FROM handles WHERE id = ?", id);
  }

  async summaries(): Promise<Map<string, Summary>> {
    const rows = this.#db.all<{ document: string; body: string }>("SELECT document, body FROM summaries");
    return new Map(rows.map(({ document, body }) => [document, JSON.parse(body)]));
  }

  async putSummaries(summaries: Map<string, Summary | undefined>): Promise<void> {
    this.#db.transaction(() => {
      for (const [id, summary] of summaries) {
        if (summary) this.#db.run("INSERT OR REPLACE INTO summaries VALUES (?, ?)", id, JSON.stringify(summary));
        else this.#db.run("DELETE FROM summaries WHERE document = ?", id);
      }
    });
  }

  async close(): Promise<void> {
    this.#db.close();
  }

  #body<T>(sql: string, ...values: (string | number)[]): T | undefined {
    const row = this.#db.get<{ body: string }>(sql, ...values);
    return row && JSON.parse(row.body);
  }

  #setting(name: string): string | undefined {
    return this.#db.get<{ value: string }>("SELECT value FROM settings WHERE name = ?", name)?.value;
  }

  #append(id: string, given: Entry, at: Pick<LoggedEntry, "counter" | "tag">, patch?: BytePatch): void {
    const entry = Bases.of(this.#db).packed(given);
    const { kind, time, batch, bases } = entry;
    const [body, patchText] = [JSON.stringify(entry), patch ? JSON.stringify(patch) : null];
    const owner = [
      batch?.id,
      batch?.root,
      batch?.owner.principal,
      batch?.owner.client,
      batch?.owner.handle,
      batch?.owner.session,
    ];
    const sql = `INSERT INTO entries
      (document, counter, tag, kind, time, batch, root, principal, client, handle, session, size, patch, body, bases)
      VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`;
    const size = Buffer.byteLength(body) + Buffer.byteLength(patchText ?? "") + (bases?.size ?? 0);
    this.#db.run(
      sql,
      id,
      at.counter,
      at.tag,
      kind,
      time,
      ...owner.map((value) => value ?? null),
      size,
      patchText,
      body,
      bases?.keys.join() ?? null,
    );
    if (batch?.reverts) this.#markReverted(batch.reverts);
    if (batch?.proposal && !isPart(batch.id))
      this.proposals.record(batch.proposal.id, acceptanceBy(batch.id, batch.proposal));
    this.#db.announce();
    if (size > TRIM_AT_ONCE) this.#trim(id);
  }

  #markReverted(batchId: string): boolean {
    return this.#db.run("UPDATE entries SET reverted = 1 WHERE batch = ? AND NOT reverted", batchId) > 0;
  }

  #putRetry(retry: Retry): void {
    const { principal, documentId, key } = retry;
    this.#db.run(
      "INSERT OR REPLACE INTO retries VALUES (?, ?, ?, ?, ?)",
      principal,
      documentId,
      key,
      Date.now(),
      JSON.stringify(retry),
    );
  }

  /** Drops a document's oldest entries past the limits. The newest always stays. */
  #trim(id: string): void {
    const sql = `DELETE FROM entries WHERE seq IN (
      SELECT seq FROM (
        SELECT seq, time, row_number() OVER newest AS rank, sum(min(size, ?)) OVER newest AS total
        FROM entries WHERE document = ? WINDOW newest AS (ORDER BY seq DESC)
      ) WHERE rank > 1 AND (rank > ? OR total > ? OR time < ?))`;
    const { entriesPerDocument, bytesPerDocument, historyMs } = RETENTION;
    this.#db.run(sql, mostCounted(), id, entriesPerDocument, bytesPerDocument, Date.now() - historyMs);
    this.#db.run(`${DELETE_UNUSED_BASES} AND document = ?`, id);
  }

  /** Forgets what has expired, at most once an hour among all processes. */
  #sweep(): void {
    const now = Date.now();
    if (Math.abs(now - Number(this.#setting("swept") ?? 0)) < SWEEP_MS) return;
    this.#db.transaction(() => {
      this.#db.run("INSERT OR REPLACE INTO settings VALUES ('swept', ?)", String(now));
      this.#db.run("DELETE FROM retries WHERE time < ?", now - RETENTION.retryMs);
      this.#db.run("DELETE FROM cut_pages WHERE time < ?", now - RETENTION.retryMs);
      this.#db.run("DELETE FROM outbox WHERE time < ?", now - RETENTION.retryMs);
      this.#db.run("DELETE FROM revisions WHERE time < ?", now - RETENTION.handleMs);
      this.#db.run("DELETE FROM handles WHERE used_at < ?", now - RETENTION.handleMs);
      this.#db.run("DELETE FROM sightings WHERE time < ?", now - RETENTION.handleMs);
      this.#db.run("DELETE FROM proposals WHERE time < ?", now - RETENTION.historyMs);
      this.#db.run("DELETE FROM changesets WHERE time < ?", now - RETENTION.historyMs);
      this.#db.run("DELETE FROM thread_events WHERE time < ?", now - RETENTION.historyMs);
      this.rooms.sweep(now);
      const old = now - RETENTION.historyMs;
      // Keep an idle document's head, so that its counter never restarts.
      const idle = "SELECT id FROM documents WHERE touched_at < ?1 AND intent IS NULL";
      // The negative `snapshotAt` makes the next save take a new snapshot.
      this.#db.run(`UPDATE documents SET head = json_set(head, '$.snapshotAt', -1000000) WHERE id IN (${idle})`, old);
      this.#db.run(`DELETE FROM snapshots WHERE document IN (${idle})`, old);
      this.#db.run(`DELETE FROM entries WHERE time < ?1 AND (counter IS NULL OR document IN (${idle}))`, old);
      this.#db.run(DELETE_UNUSED_BASES);
    });
  }
}
