import type { ClientBase } from "pg";

export type Settings = Record<string, string | number>;

/**
 * Applies `settings` to the session and returns true, unless it is behind a pooler. A pooler is detected by the made-up
 * process id that it gives the client, which differs from `pg_backend_pid()`.
 */
export async function setUpSession(client: ClientBase, settings: Settings): Promise<boolean> {
  const sql = `SELECT pg_backend_pid() = $1::bigint AS own, (
    SELECT count(set_config(key, value, false)) FROM json_each_text($2) WHERE pg_backend_pid() = $1::bigint)`;
  const { processID } = client as ClientBase & { processID: number | null };
  return (await client.query(sql, [processID, JSON.stringify(settings)])).rows[0].own === true;
}
