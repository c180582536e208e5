import type { LiveState, Outgoing, RevisionRecord, Sent, Settlement } from "../live.js";
import { isTrimDue } from "../live.js";
import { type DecisionColumns, isUndecided, withoutBatch } from "../proposals.js";
import { type Entry, RETENTION, type Retry, type RetryKey } from "../state.js";
import type { Postgres } from "./connection.js";
import { append, decisionsOn, entriesWhere, putRetry, retryOf, trimEntries } from "./entries.js";

type OutboxBody = Omit<Outgoing, "update"> & { retry?: RetryKey; reverts?: string };

export class PostgresLive implements LiveState {
  readonly #db: Postgres;

  constructor(db: Postgres) {
    this.#db = db;
  }

  claim({ update, ...outgoing }: Outgoing, entry: Entry, retry?: Retry): Promise<boolean> {
    const [db, { id, documentId, actor }, { reverts, proposal } = { reverts: undefined, proposal: undefined }] = [
      this.#db,
      outgoing,
      entry.batch,
    ];
    const key = retry && { principal: retry.principal, documentId, key: retry.key };
    return db.serially(documentId, async () => {
      if (key && (await retryOf(db, key))) return false;
      if (reverts && !(await db.get("SELECT 1 FROM entries WHERE batch = $1 AND NOT reverted", reverts))) return false;
      if (proposal && !isUndecided(await decisionsOn(db, proposal.id), proposal.selection)) return false;
      const body: OutboxBody = { ...outgoing, retry: key, reverts };
      const sql = "INSERT INTO outbox (id, document, actor, time, bytes, body) VALUES ($1, $2, $3, $4, $5, $6)";
      await db.run(sql, id, documentId, actor, Date.now(), update, JSON.stringify(body));
      await append(db, documentId, entry);
      if (retry) await putRetry(db, retry);
      if (isTrimDue(update.length)) await trimEntries(db, documentId);
      return true;
    });
  }

  async outbox(documentId: string, actor?: string): Promise<Outgoing[]> {
    const sql =
      "SELECT bytes, body FROM outbox WHERE document = $1 AND actor = coalesce($2, actor) AND time > $3 ORDER BY seq";
    const rows = await this.#db.all<{ bytes: Buffer; body: string }>(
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

  settle(operationId: string, settlement: Settlement): Promise<void> {
    const db = this.#db;
    return db.transaction(async () => {
      const sql = "DELETE FROM outbox WHERE id = $1 RETURNING document, body";
      const row = await db.get<{ document: string; body: string }>(sql, operationId);
      if (!row) return;
      // The column follows a rename, and the body does not.
      const documentId = row.document;
      const { batchId, reverts, retry: key }: OutboxBody = JSON.parse(row.body);
      if (typeof settlement === "string") {
        await db.run("DELETE FROM entries WHERE batch = $1", batchId);
        if (reverts) await db.run("UPDATE entries SET reverted = false WHERE batch = $1", reverts);
        const accepted = `SELECT id, decision, partial FROM proposals
          WHERE document = $1 AND (batch = $2 OR strpos(partial, to_json($2::text)::text) > 0)`;
        const reopen = "UPDATE proposals SET decision = NULL, batch = NULL, partial = $2 WHERE id = $1";
        for (const one of await db.all<DecisionColumns & { id: string }>(accepted, documentId, batchId))
          await db.run(reopen, one.id, withoutBatch(one, batchId));
        await db.announce(documentId);
      }
      const retry = key && (await retryOf(db, { ...key, documentId }));
      if (!retry) return;
      if (settlement === "rejected") {
        await db.run(
          "DELETE FROM retries WHERE principal = $1 AND document = $2 AND key = $3",
          key.principal,
          documentId,
          key.key,
        );
      } else if (settlement === "reset") await putRetry(db, { ...retry, result: null, reset: true });
      else await putRetry(db, { ...retry, result: { ...retry.result, ...settlement } });
    });
  }

  async entriesAfter(documentId: string, time: number): Promise<Entry[]> {
    const where = "document = $1 AND time > $2 ORDER BY seq";
    return (await entriesWhere(this.#db, where, documentId, time)).filter(
      ({ live, counter }) => live || counter !== null,
    );
  }

  async sentAfter(documentId: string, position: number, time: number): Promise<Sent[]> {
    const sql = `SELECT seq, body, (SELECT array_agg(id) FROM outbox WHERE document = $1) AS unconfirmed FROM entries
      WHERE document = $1 AND seq > $2 AND time > $3 AND counter IS NULL ORDER BY seq`;
    type Row = { seq: number; body: string; unconfirmed: string[] | null };
    return (await this.#db.all<Row>(sql, documentId, position, time)).map(({ seq, body, unconfirmed }) => {
      const { live }: Entry = JSON.parse(body);
      return { position: seq, live, pending: unconfirmed?.includes(live?.operation ?? "") ?? false };
    });
  }

  async hasRevision(documentId: string, revision: string): Promise<boolean> {
    return (
      (await this.#db.run("SELECT 1 FROM revisions WHERE document = $1 AND revision = $2", documentId, revision)) > 0
    );
  }

  revision(documentId: string, revision: string): Promise<RevisionRecord | undefined> {
    return this.#db.body("SELECT body FROM revisions WHERE document = $1 AND revision = $2", documentId, revision);
  }

  async putRevision(documentId: string, revision: string, record: RevisionRecord): Promise<void> {
    const body = JSON.stringify(record);
    const sql =
      "INSERT INTO revisions (document, revision, time, size, body) VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING";
    await this.#db.run(sql, documentId, revision, Date.now(), body.length, body);
    // Trim only when a whole revision starts a new chain, which is often enough.
    if (record.parent === null)
      await this.#db.trim("revisions", documentId, 2 * RETENTION.entriesPerDocument, RETENTION.bytesPerDocument / 2);
  }
}
