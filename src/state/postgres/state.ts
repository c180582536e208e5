import { applyPatch } from "../../document/patch.js";
import type { CutPage } from "../../read/cut-pages.js";
import { NotConfiguredError } from "../../toolkit/errors.js";
import type { ApprovalStore } from "../../toolkit/safety/approval.js";
import { Bases } from "../bases.js";
import type { ChangesetRecord } from "../changesets.js";
import { retiredKey } from "../identity.js";
import {
  type Entry,
  type HandleRecord,
  type Head,
  type Intent,
  type LoggedEntry,
  type Move,
  RETENTION,
  type Retry,
  type RetryKey,
  type SaveOutcome,
  type Scope,
  type State,
  type Summary,
} from "../state.js";
import type { Postgres } from "./connection.js";
import {
  append,
  DELETE_UNUSED_BASES,
  entriesWhere,
  markReverted,
  putBases,
  putRetry,
  retryOf,
  trimEntries,
} from "./entries.js";
import { PostgresFeed } from "./feed.js";
import { HEAD, type HeadRow, headOf, IDLE_AT, PostgresIdentities } from "./identity.js";
import { SharedJournal } from "./journal.js";
import { PostgresLive } from "./live.js";
import { PostgresProposals } from "./proposals.js";
import { PostgresRooms } from "./rooms.js";
import { PostgresSearch } from "./search.js";
import { PostgresThreads } from "./threads.js";
import { PostgresTrash } from "./trash.js";

const SWEEP_MS = 60 * 60 * 1000;

/** One source's state, in one schema of a database that any number of machines share. */
export class PostgresState implements State {
  readonly epoch: string;
  readonly identities: PostgresIdentities;
  readonly live: PostgresLive;
  readonly rooms: PostgresRooms;
  readonly journal: SharedJournal;
  readonly search: PostgresSearch;
  readonly proposals: PostgresProposals;
  readonly feed: PostgresFeed;
  readonly trash: PostgresTrash;
  readonly threads: PostgresThreads;
  readonly approvals: ApprovalStore;
  readonly #db: Postgres;
  #sweptAt = 0;

  private constructor(db: Postgres, settings: Map<string, string>) {
    this.#db = db;
    this.epoch = settings.get("id")?.slice(0, 6) ?? "";
    this.identities = new PostgresIdentities(db);
    this.live = new PostgresLive(db);
    this.rooms = new PostgresRooms(db);
    this.journal = new SharedJournal(db);
    this.search = new PostgresSearch(db);
    this.proposals = new PostgresProposals(db);
    this.feed = new PostgresFeed(db);
    this.trash = new PostgresTrash(db);
    this.threads = new PostgresThreads(db);
    this.approvals = {
      key: Buffer.from(settings.get("approvals") ?? ""),
      use: async (nonce): Promise<boolean> =>
        (await db.run("INSERT INTO nonces VALUES ($1, $2) ON CONFLICT DO NOTHING", nonce, Date.now())) > 0,
    };
  }

  /** Binds the schema to `sourceKey` on first use. Throws if it belongs to another source. */
  static async open(db: Postgres, sourceKey: string): Promise<PostgresState> {
    const read = async (): Promise<Map<string, string>> =>
      new Map(
        (await db.all<{ name: string; value: string }>("SELECT * FROM settings")).map(({ name, value }) => [
          name,
          value,
        ]),
      );
    let settings = await read();
    if (!settings.has("source")) {
      await db.run("INSERT INTO settings VALUES ('source', $1) ON CONFLICT DO NOTHING", sourceKey);
      settings = await read();
    }
    if (settings.get("source") === sourceKey) return new PostgresState(db, settings);
    throw new NotConfiguredError("That database holds the state of another Postgres source.", {
      hint: "Give --state a database of its own, or leave it out.",
    });
  }

  lock<T>(documentId: string, work: () => Promise<T>): Promise<T> {
    return this.#db.lock(documentId, work);
  }

  async document(id: string): Promise<{ head?: Head; intent?: Intent }> {
    const sql = `SELECT ${HEAD}, intent FROM heads WHERE id = $1`;
    const row = await this.#db.get<HeadRow & { intent: string | null }>(sql, id);
    if (!row) return {};
    const { intent, ...head } = row;
    return { head: headOf(head), intent: intent ? JSON.parse(intent) : undefined };
  }

  async lastBytes(id: string): Promise<Buffer | undefined> {
    // One statement, so that the snapshot and its patches are of one moment.
    const sql = `SELECT bytes, array(
        SELECT patch FROM entries WHERE document = $1 AND counter > snapshot_at AND patch IS NOT NULL ORDER BY seq
      ) AS patches FROM snapshots JOIN heads ON id = document WHERE document = $1`;
    const row = await this.#db.get<{ bytes: Buffer; patches: string[] }>(sql, id);
    return row?.patches.reduce((bytes, patch) => applyPatch(bytes, JSON.parse(patch)), row.bytes);
  }

  async observe(id: string, expected: Head | undefined, head: Head, bytes: Buffer, entry?: Entry): Promise<boolean> {
    const db = this.#db;
    const values = [
      head.counter,
      head.tag,
      head.digest,
      head.dialect,
      head.snapshotAt,
      Date.now(),
      head.origin,
      head.basis,
      JSON.stringify(head.pins),
    ];
    const insert =
      "INSERT INTO heads VALUES ($1, $2, $3, $4, $5, $6, NULL, NULL, $7, $8, false, $9, $10) ON CONFLICT DO NOTHING";
    const update = `UPDATE heads SET (counter, tag, digest, dialect, snapshot_at, touched_at, origin, basis, pins, gone)
      = ($4, $5, $6, $7, $8, $9, $10, $11, $12, false) WHERE ${IDLE_AT}`;
    const observed = await db.transaction(async () => {
      const moved = await (expected
        ? db.run(update, id, expected.counter, expected.digest, ...values)
        : db.run(insert, id, ...values));
      if (moved === 0) return false;
      await db.run(
        "INSERT INTO snapshots VALUES ($1, $2) ON CONFLICT (document) DO UPDATE SET bytes = excluded.bytes",
        id,
        bytes,
      );
      if (entry) await append(db, id, entry, head);
      await trimEntries(db, id);
      return true;
    });
    await this.#sweep();
    return observed;
  }

  async beginSave(id: string, { counter, digest }: Head, intent: Intent): Promise<boolean> {
    const db = this.#db;
    const { entry, bases } = Bases.of(db).pack(intent.entry);
    // Inside a transaction the save closes before anyone can see its intent, so only the token is stored.
    const body = db.inTransaction ? null : JSON.stringify({ ...intent, entry });
    const sql = `UPDATE heads SET token = $4, intent = $5 WHERE ${IDLE_AT}`;
    if ((await db.run(sql, id, counter, digest, intent.token, body)) === 0) return false;
    // The token keeps them from being deleted until the entry is there.
    await putBases(db, id, bases);
    return true;
  }

  endSave(id: string, { token, head, entry, patch, retry, original }: Intent, outcome: SaveOutcome): Promise<void> {
    const db = this.#db;
    const close = "UPDATE heads SET token = NULL, intent = NULL, touched_at = $3";
    const [move, open] = [
      ", (counter, tag, digest, dialect, origin, basis, pins) = ($4, $5, $6, $7, $8, $9, $10)",
      " WHERE id = $1 AND token = $2",
    ];
    const moved =
      outcome === "applied"
        ? [head.counter, head.tag, head.digest, head.dialect, head.origin, head.basis, JSON.stringify(head.pins)]
        : [];
    return db.transaction(async () => {
      if ((await db.run(close + (moved.length > 0 ? move : "") + open, id, token, Date.now(), ...moved)) === 0) return;
      if (outcome === "aborted") return;
      if (outcome === "applied") await append(db, id, entry, head, patch);
      if (outcome === "applied" && original) await append(db, original.documentId, original.entry);
      if (entry.kind === "outside") await this.rooms.saved(id, head.digest);
      if (retry) await putRetry(db, outcome === "applied" ? retry : { ...retry, result: null });
    });
  }

  endMove({ token, move, entry, retry }: Intent & { move: Move }, applied: boolean): Promise<void> {
    const [db, { from, to, loggedIn }] = [this.#db, move];
    const moveIfAny = async (id: string, key: string): Promise<void> => {
      const { head } = await this.document(id);
      if (head) await this.identities.move(id, key, head);
    };
    return db.transaction(async () => {
      const close = "UPDATE heads SET token = NULL, intent = NULL WHERE id IN ($1, $2) AND token = $3";
      if ((await db.run(close, from, to, token)) === 0 || !applied) return;
      await moveIfAny(to, retiredKey(to));
      await moveIfAny(from, to);
      const proposal = entry.batch?.proposal?.id;
      if (proposal) await db.run("UPDATE proposals SET document = $1 WHERE id = $2", loggedIn, proposal);
      await append(db, loggedIn, entry);
      if (retry) for (const documentId of [retry.documentId, to]) await putRetry(db, { ...retry, documentId });
    });
  }

  entriesFrom(id: string, counter: number): Promise<LoggedEntry[]> {
    return entriesWhere(this.#db, "document = $1 AND counter >= $2::bigint ORDER BY seq", id, counter);
  }

  async latestOf(batchId: string): Promise<LoggedEntry | undefined> {
    const where =
      "(document, root) = (SELECT document, root FROM entries WHERE batch = $1 LIMIT 1) ORDER BY seq DESC LIMIT 1";
    return (await entriesWhere(this.#db, where, batchId))[0];
  }

  async nextToRevert(id: string, step: "undo" | "redo", scope: Scope): Promise<LoggedEntry | undefined> {
    // Redo looks at edits too, since an edit made after the last undo leaves nothing to redo.
    const kinds =
      step === "undo"
        ? "kind IN ('edit', 'redo') AND NOT reverted"
        : "(kind = 'edit' OR (kind = 'undo' AND NOT reverted))";
    const where = `document = $1 AND principal = $2 AND client = $3 AND ($4::text IS NULL OR handle = $4)
      AND ($5::text IS NULL OR session = $5) AND ${kinds} ORDER BY seq DESC LIMIT 1`;
    const [entry] = await entriesWhere(
      this.#db,
      where,
      id,
      scope.principal,
      scope.client,
      scope.handle ?? null,
      scope.session ?? null,
    );
    return step === "redo" && entry?.kind === "edit" ? undefined : entry;
  }

  markReverted(batchId: string): Promise<boolean> {
    return markReverted(this.#db, batchId);
  }

  changeset(id: string): Promise<ChangesetRecord | undefined> {
    return this.#db.body("SELECT body FROM changesets WHERE id = $1", id);
  }

  async putChangeset(record: ChangesetRecord): Promise<void> {
    const sql = "INSERT INTO changesets VALUES ($1, $2, $3) ON CONFLICT (id) DO UPDATE SET time = $2, body = $3";
    await this.#db.run(sql, record.id, Date.now(), JSON.stringify(record));
  }

  retry(key: RetryKey): Promise<Retry | undefined> {
    return retryOf(this.#db, key);
  }

  putRetry(retry: Retry): Promise<void> {
    return putRetry(this.#db, retry);
  }

  async cutPages(principal: string, documentId: string): Promise<CutPage[]> {
    const sql = "SELECT body FROM cut_pages WHERE principal = $1 AND document = $2 AND time > $3";
    const rows = await this.#db.all<{ body: string }>(sql, principal, documentId, Date.now() - RETENTION.retryMs);
    return rows.map(({ body }) => JSON.parse(body));
  }

  async putCutPage(principal: string, documentId: string, page: CutPage): Promise<void> {
    const sql = `INSERT INTO cut_pages VALUES ($1, $2, $3, $4)
      ON CONFLICT (principal, document, body) DO UPDATE SET time = $4`;
    await this.#db.run(sql, principal, documentId, JSON.stringify(page), Date.now());
    await this.#sweep();
  }

  handle(id: string): Promise<HandleRecord | undefined> {
    return this.#db.body("SELECT body FROM handles WHERE id = $1 AND time > $2", id, Date.now() - RETENTION.handleMs);
  }

  async putHandle(handle: HandleRecord): Promise<void> {
    const sql = "INSERT INTO handles VALUES ($1, $2, $3) ON CONFLICT (id) DO UPDATE SET time = $2, body = $3";
    await this.#db.run(sql, handle.id, Date.now(), JSON.stringify(handle));
    await this.#sweep();
  }

  async deleteHandle(id: string): Promise<void> {
    await this.#db.run("DELETE FROM handles WHERE id = $1", id);
  }

  async summaries(): Promise<Map<string, Summary>> {
    const rows = await this.#db.all<{ document: string; body: string }>("SELECT document, body FROM summaries");
    return new Map(rows.map(({ document, body }) => [document, JSON.parse(body)]));
  }

  putSummaries(summaries: Map<string, Summary | undefined>): Promise<void> {
    const put = "INSERT INTO summaries VALUES ($1, $2) ON CONFLICT (document) DO UPDATE SET body = $2";
    return this.#db.serially("\\summaries", async () => {
      for (const [id, summary] of summaries) {
        await (summary
          ? this.#db.run(put, id, JSON.stringify(summary))
          : this.#db.run("DELETE FROM summaries WHERE document = $1", id));
      }
    });
  }

  close(): Promise<void> {
    return this.#db.close();
  }

  /** Forgets what has expired, at most once an hour among all processes. */
  async #sweep(): Promise<void> {
    const [db, now] = [this.#db, Date.now()];
    if (Math.abs(now - this.#sweptAt) < SWEEP_MS) return;
    this.#sweptAt = now;
    const claim = "UPDATE settings SET value = $1 WHERE name = 'swept' AND abs($2 - value::bigint) >= $3";
    if ((await db.run(claim, String(now), now, SWEEP_MS)) === 0) return;
    const { retryMs, handleMs, historyMs } = RETENTION;
    const ages = {
      retries: retryMs,
      cut_pages: retryMs,
      outbox: retryMs,
      nonces: retryMs,
      revisions: handleMs,
      sightings: handleMs,
      handles: handleMs,
      proposals: historyMs,
      changesets: historyMs,
      thread_events: historyMs,
    };
    for (const [table, age] of Object.entries(ages)) await db.run(`DELETE FROM ${table} WHERE time < $1`, now - age);
    await this.rooms.sweep(now);
    // Keep an idle document's head, so that its counter never restarts. The negative `snapshot_at` makes the next save
    // take a new snapshot.
    const sql = `WITH idle AS (
        UPDATE heads SET snapshot_at = -1000000 WHERE touched_at < $1 AND token IS NULL AND snapshot_at >= 0 RETURNING id
      ), copies AS (DELETE FROM snapshots WHERE document IN (TABLE idle))
      DELETE FROM entries WHERE time < $1 AND (counter IS NULL OR document IN (TABLE idle))`;
    await db.run(sql, now - historyMs);
    await db.run(DELETE_UNUSED_BASES);
  }
}
