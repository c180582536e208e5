import type { BytePatch } from "../../document/patch.js";
import { type Base, Bases, type PackedEntry, unpack } from "../bases.js";
import { isPart } from "../changesets.js";
import { acceptanceBy, type Decision, type DecisionColumns, withDecision } from "../proposals.js";
import { type Entry, type LoggedEntry, mostCounted, RETENTION, type Retry, type RetryKey } from "../state.js";
import type { Postgres } from "./connection.js";

type EntryRow = { document: string; counter: number | null; tag: string | null; reverted: boolean; body: string };

// Only an entry this large trims the history at once. Others wait for the next snapshot, to keep saves cheap.
const TRIM_AT_ONCE = 16 * 1024;

/** The entries that `where` picks, which also orders them. */
export async function entriesWhere(
  db: Postgres,
  where: string,
  ...values: (string | number | null)[]
): Promise<LoggedEntry[]> {
  const rows = await db.all<EntryRow>(
    `SELECT document, counter, tag, reverted, body FROM entries WHERE ${where}`,
    ...values,
  );
  const entries: LoggedEntry[] = [];
  for (const { document, body, ...rest } of rows) {
    const entry: PackedEntry = JSON.parse(body);
    const bases: (Base | undefined)[] = [];
    for (const key of entry.bases?.keys ?? [])
      bases.push(Bases.of(db).held(key) ?? (await loadBase(db, document, key)));
    entries.push({ ...unpack(entry, bases), documentId: document, ...rest });
  }
  return entries;
}

async function loadBase(db: Postgres, id: string, key: string): Promise<Base | undefined> {
  const base = await db.body<Base>("SELECT body FROM entry_bases WHERE document = $1 AND key = $2", id, key);
  return base && Bases.of(db).hold(base);
}

export async function putBases(db: Postgres, id: string, bases: Base[]): Promise<void> {
  for (const base of bases) {
    if (!(await db.get("SELECT 1 FROM entry_bases WHERE document = $1 AND key = $2", id, base.key)))
      await db.run("INSERT INTO entry_bases VALUES ($1, $2, $3)", id, base.key, JSON.stringify(base));
  }
}

/** Deletes the bases that no entry needs, nor a save that is under way. */
export const DELETE_UNUSED_BASES = `DELETE FROM entry_bases AS base
  WHERE NOT EXISTS (SELECT FROM entries WHERE document = base.document AND strpos(bases, base.key) > 0)
  AND NOT EXISTS (SELECT FROM heads WHERE id = base.document AND token IS NOT NULL)`;

/** Call it inside a transaction. */
export async function append(
  db: Postgres,
  id: string,
  given: Entry,
  at?: { counter: number; tag: string },
  patch?: BytePatch,
): Promise<void> {
  const entry = Bases.of(db).packed(given);
  const { kind, time, batch, bases } = entry;
  const { principal, client, handle, session } = batch?.owner ?? {};
  const [body, patchText] = [JSON.stringify(entry), patch && JSON.stringify(patch)];
  const size = Buffer.byteLength(body) + Buffer.byteLength(patchText ?? "") + (bases?.size ?? 0);
  const sql = `INSERT INTO entries (document, counter, tag, kind, time, batch, root, principal, client, handle, session, size, patch, body, bases)
    VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15) RETURNING pg_notify($16, $1)`;
  const owner = [batch?.id, batch?.root, principal, client, handle, session];
  await db.run(
    sql,
    id,
    at?.counter,
    at?.tag,
    kind,
    time,
    ...owner,
    size,
    patchText,
    body,
    bases?.keys.join(),
    db.schema,
  );
  if (batch?.reverts) await markReverted(db, batch.reverts);
  if (batch?.proposal && !isPart(batch.id))
    await recordDecision(db, id, batch.proposal.id, acceptanceBy(batch.id, batch.proposal));
  if (size > TRIM_AT_ONCE) await trimEntries(db, id);
}

export async function trimEntries(db: Postgres, id: string): Promise<void> {
  await db.trim(
    "entries",
    id,
    RETENTION.entriesPerDocument,
    RETENTION.bytesPerDocument,
    Date.now() - RETENTION.historyMs,
    mostCounted(),
  );
  await db.run(`${DELETE_UNUSED_BASES} AND document = $1`, id);
}

export async function markReverted(db: Postgres, batchId: string): Promise<boolean> {
  return (await db.run("UPDATE entries SET reverted = true WHERE batch = $1 AND NOT reverted", batchId)) > 0;
}

export function decisionsOn(db: Postgres, proposalId: string): Promise<DecisionColumns | undefined> {
  return db.get("SELECT decision, partial FROM proposals WHERE id = $1", proposalId);
}

/** Call it inside a transaction. Decisions on one document take turns, so that their order is that of their commits. */
export function recordDecision(db: Postgres, documentId: string, id: string, decision: Decision): Promise<void> {
  return db.serially(documentId, async () => {
    const row = await decisionsOn(db, id);
    if (!row) return;
    const latest = "SELECT max(decided) AS last FROM proposals WHERE document = $1";
    const order = Math.max(Date.now(), ((await db.get<{ last: number | null }>(latest, documentId))?.last ?? 0) + 1);
    const next = withDecision(row, decision, order);
    const sql = "UPDATE proposals SET decision = $2, partial = $3, batch = $4, decided = $5 WHERE id = $1";
    await db.run(sql, id, next.decision, next.partial, decision.batchId, order);
    const trim = `DELETE FROM proposals WHERE seq IN (
      SELECT seq FROM (
        SELECT seq, row_number() OVER latest AS rank, sum(least(size, $4)) OVER latest AS total
        FROM proposals WHERE document = $1 AND decision IS NOT NULL WINDOW latest AS (ORDER BY decided DESC)
      ) ranked WHERE rank > $2 OR total > $3)`;
    await db.run(trim, documentId, RETENTION.proposalsPerDocument, RETENTION.bytesPerDocument, mostCounted());
    await db.announce(documentId);
  });
}

export async function retryOf(db: Postgres, { principal, documentId, key }: RetryKey): Promise<Retry | undefined> {
  const sql = "SELECT body FROM retries WHERE principal = $1 AND document = $2 AND key = $3 AND time > $4";
  const retry = await db.body<Retry>(sql, principal, documentId, key, Date.now() - RETENTION.retryMs);
  return retry && { ...retry, documentId };
}

export async function putRetry(db: Postgres, retry: Retry): Promise<void> {
  const sql =
    "INSERT INTO retries VALUES ($1, $2, $3, $4, $5) ON CONFLICT (principal, document, key) DO UPDATE SET time = $4, body = $5";
  await db.run(sql, retry.principal, retry.documentId, retry.key, Date.now(), JSON.stringify(retry));
}
