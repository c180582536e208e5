import type { Outcome } from "../results/outcome.js";
import type { DataFile } from "./file.js";

const MAX_RESULT_BYTES = 1024 ** 2;
const MAX_BYTES = 64 * 1024 ** 2;
const MAX_RESULTS = 2000;

/** How often the account has been written to, by any process. */
export function writesTo(file: DataFile, account: string): number {
  return file.all<{ count: number }>("SELECT count FROM writes WHERE account = ?", account)[0]?.count ?? 0;
}

export function cachedResult(
  file: DataFile,
  key: string,
  ttlMs: number,
): { outcome: Outcome; ageMs: number } | undefined {
  const sql = "SELECT outcome, stored_at FROM cache WHERE key = ?";
  const [row] = file.all<{ outcome: string; stored_at: number }>(sql, key);
  const ageMs = Date.now() - (row?.stored_at ?? 0);
  return row && ageMs >= 0 && ageMs < ttlMs ? { outcome: JSON.parse(row.outcome), ageMs } : undefined;
}

/** `writes` is the count from before the read. If it has moved since, the result may be stale already. */
export function keepResult(
  file: DataFile,
  { key, account, writes, ttlMs }: { key: string; account: string; writes: number; ttlMs: number },
  outcome: Outcome,
): void {
  const [json, now] = [JSON.stringify(outcome), Date.now()];
  const size = Buffer.byteLength(json);
  file.transaction(() => {
    if (writesTo(file, account) !== writes) return;
    file.run("DELETE FROM cache WHERE key = ? OR expires_at <= ?", key, now);
    if (size > MAX_RESULT_BYTES) return;
    file.run("INSERT INTO cache VALUES (?, ?, ?, ?, ?, ?)", key, account, now, now + ttlMs, size, json);
    file.run(`DELETE FROM cache WHERE rowid IN (
      SELECT seq FROM (
        SELECT rowid AS seq, row_number() OVER newest AS rank, sum(size) OVER newest AS total
        FROM cache WINDOW newest AS (ORDER BY stored_at DESC, size DESC ROWS UNBOUNDED PRECEDING)
      ) WHERE rank > ${MAX_RESULTS} OR total > ${MAX_BYTES})`);
  });
}

export function countResults(file: DataFile, account: string): number {
  const sql = "SELECT count(*) AS count FROM cache WHERE account = ? AND expires_at > ?";
  return file.all<{ count: number }>(sql, account, Date.now())[0]?.count ?? 0;
}

/** Drops the account's results, every principal's, and returns how many there were. */
export function clearResults(file: DataFile, account: string): number {
  return file.transaction(() => {
    file.run("INSERT INTO writes VALUES (?, 1) ON CONFLICT DO UPDATE SET count = count + 1", account);
    return file.run("DELETE FROM cache WHERE account = ?", account);
  });
}
