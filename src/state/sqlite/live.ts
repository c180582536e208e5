import { isTrimDue, type LiveState, type Outgoing, type RevisionRecord, type Settlement } from "../live.js";
import { type DecisionColumns, isUndecided, withoutBatch } from "../proposals.js";
import { type Entry, RETENTION, type Retry, type RetryKey } from "../state.js";
import type { Database } from "./database.js";
import { entriesWhere } from "./entries.js";

/** The operations of `SqliteState` that live batches and proposals use inside their own transactions. */
export interface SharedWrites {
  append(documentId: string, entry: Entry): void;
  trim(documentId: string): void;
  retry(key: RetryKey): Retry | undefined;
  putRetry(retry: Retry): void;
}

type OutboxBody = Omit<Outgoing, "update"> & { retry?: RetryKey; reverts?: string };

export function decisionsOn(db: Database, proposalId: string): DecisionColumns | undefined {
  return db.get("SELECT decision, partial FROM proposals WHERE id = ?", proposalId);
}

export class SqliteLive implements LiveState {
  readonly #db: Database;
  readonly #shared: SharedWrites;

  constructor(db: Database, shared: SharedWrites) {
    this.#db = db;
    this.#shared = shared;
  }

  async claim({ update, ...outgoing }: Outgoing, entry: Entry, retry?: Retry): Promise<boolean> {
    const { id, documentId, actor } = outgoing;
    const reverts = entry.batch?.reverts;
    const key = retry && { principal: retry.principal, documentId, key: retry.key };
    const record = (): boolean => {
      if (key && this.#shared.retry(key)) return false;
      if (reverts && !this.#db.get("SELECT 1 FROM entries WHERE batch = ? AND NOT reverted", reverts)) return false;
      const proposal = entry.batch?.proposal;
      if (proposal && !isUndecided(decisionsOn(this.#db, proposal.id), proposal.selection)) return false;
      const body: OutboxBody = { ...outgoing, retry: key, reverts };
      const sql = "INSERT INTO outbox (id, document, actor, time, bytes, body) VALUES (?, ?, ?, ?, ?, ?)";
      this.#db.run(sql, id, documentId, actor, Date.now(), Buffer.from(update), JSON.stringify(body));
      this.#shared.append(documentId, entry);
      if (retry) this.#shared.putRetry(retry);
      if (isTrimDue(update.length)) this.#shared.trim(documentId);
      return true;
    };
    // Flush only for an idempotency key, whose record must survive a power cut.
    return this.#db.transaction(record, retry !== undefined);
  }

  async outbox(documentId: string, actor?: string): Promise<Outgoing[]> {
    const sql =
      "SELECT bytes, body FROM outbox WHERE document = ? AND actor = coalesce(?, actor) AND time > ? ORDER BY seq";
    const rows = this.#db.all<{ bytes: ArrayBuffer; body: string }>(
      sql,
      documentId,
      actor ?? null,
      Date.now() - RETENTION.retryMs,
    );
    return rows.map(({ bytes, body }) => {
      const { retry: _retry, reverts: _reverts, ...outgoing }: OutboxBody = JSON.parse(body);
      return { ...outgoing, update: new Uint8Array(bytes) };
    });
  }

  async settle(operationId: string, settlement: Settlement): Promise<void> {
    this.#db.transaction(() => {
      const row = this.#db.get<{ document: string; body: string }>(
        "SELECT document, body FROM outbox WHERE id = ?",
        operationId,
      );
      if (!row) return;
      this.#db.run("DELETE FROM outbox WHERE id = ?", operationId);
      const { batchId, reverts, retry: key }: OutboxBody = JSON.parse(row.body);
      if (typeof settlement === "string") {
        this.#db.run("DELETE FROM entries WHERE batch = ?", batchId);
        if (reverts) this.#db.run("UPDATE entries SET reverted = 0 WHERE batch = ?", reverts);
        const accepted = `SELECT id, decision, partial FROM proposals
          WHERE document = ?1 AND (decision ->> 'batchId' = ?2 OR instr(partial, json_quote(?2)))`;
        for (const one of this.#db.all<DecisionColumns & { id: string }>(accepted, row.document, batchId))
          this.#db.run(
            "UPDATE proposals SET decision = NULL, partial = ? WHERE id = ?",
            withoutBatch(one, batchId),
            one.id,
          );
        this.#db.announce();
      }
      const retry = key && this.#shared.retry({ ...key, documentId: row.document });
      if (!retry) return;
      if (settlement === "rejected") {
        this.#db.run(
          "DELETE FROM retries WHERE principal = ? AND document = ? AND key = ?",
          retry.principal,
          retry.documentId,
          retry.key,
        );
      } else if (settlement === "reset") this.#shared.putRetry({ ...retry, result: null, reset: true });
      else this.#shared.putRetry({ ...retry, result: { ...retry.result, ...settlement } });
    });
  }

  async entriesAfter(documentId: string, time: number): Promise<Entry[]> {
    const where = "document = ? AND time > ? ORDER BY seq";
    return entriesWhere(this.#db, where, documentId, time).filter(({ live, counter }) => live || counter !== null);
  }

  async hasRevision(documentId: string, revision: string): Promise<boolean> {
    return (
      this.#db.get("SELECT 1 FROM revisions WHERE document = ? AND revision = ?", documentId, revision) !== undefined
    );
  }

  async revision(documentId: string, revision: string): Promise<RevisionRecord | undefined> {
    const row = this.#db.get<{ body: string }>(
      "SELECT body FROM revisions WHERE document = ? AND revision = ?",
      documentId,
      revision,
    );
    return row && JSON.parse(row.body);
  }

  async putRevision(documentId: string, revision: string, record: RevisionRecord): Promise<void> {
    const body = JSON.stringify(record);
    this.#db.transaction(() => {
      const sql = "INSERT OR IGNORE INTO revisions (document, revision, time, size, body) VALUES (?, ?, ?, ?, ?)";
      this.#db.run(sql, documentId, revision, Date.now(), body.length, body);
      // Trim only when a whole revision starts a new chain, which is often enough.
      if (record.parent === null)
        this.#db.trim("revisions", documentId, 2 * RETENTION.entriesPerDocument, RETENTION.bytesPerDocument / 2);
    });
  }
}
