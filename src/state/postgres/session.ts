import type { ClientBase } from "pg";

export type Settings = Record<string, string | number>;

/**
 * Gives a connection these settings for good, but only if its session is its own. A pooler makes up the process id
 * that it greets a client with, so there this sets nothing and returns false.
 */
export async function setUpSession(client: ClientBase, settings: Settings): Promise<boolean> {
  const sql = `SELECT pg_backend_pid() = $1::bigint AS own, (
    SELECT count(set_config(key, value, false)) FROM json_each_text($2) WHERE pg_backend_pid() = $1::bigint)`;
  const { processID } = client as ClientBase & { processID: number | null };
  return (await client.query(sql, [processID, JSON.stringify(settings)])).rows[0].own === true;
}
