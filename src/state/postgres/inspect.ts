import type { Client } from "pg";
import { loadDriver } from "./connection.js";
import { OLDEST_POSTGRES, postgresError, tooOld } from "./errors.js";
import { setUpSession } from "./session.js";

/** What a database and one of its schemas are like, for the user in the URL. */
export interface Inspection {
  /** Such as 15. */
  major: number;
  encoding: string;
  /** Whether a pooler stands between. */
  pooled: boolean;
  /** A standby, or a database or user that is set to read only. */
  readOnly: boolean;
  /** Whether the user may make what a migration would: the schema, or tables in it. */
  mayCreate: boolean;
  /** Whether the user lacks a right to something that is there already. */
  denied: boolean;
  /** How many migrations the schema has had. */
  version: number;
  settings: { id?: string; source?: string };
}

const WAIT_MS = 8000;

const SERVER = `SELECT current_setting('server_version_num')::integer / 10000 AS major,
  current_setting('server_encoding') AS encoding, current_setting('transaction_read_only') = 'on' AS "readOnly"`;

const RIGHTS = `SELECT
  coalesce(has_schema_privilege(n.oid, 'CREATE'), has_database_privilege(current_database(), 'CREATE')) AS "mayCreate",
  NOT coalesce(has_schema_privilege(n.oid, 'USAGE'), true) OR EXISTS (
    SELECT FROM pg_class c, unnest('{SELECT,INSERT,UPDATE,DELETE}'::text[]) AS need
    WHERE relnamespace = n.oid AND CASE relkind
      WHEN 'r' THEN NOT has_table_privilege(c.oid, need)
      WHEN 'S' THEN NOT has_sequence_privilege(c.oid, 'USAGE, UPDATE') END
  ) AS denied,
  EXISTS (SELECT FROM pg_class WHERE relnamespace = n.oid AND relname = 'migrations') AS migrated
  FROM (SELECT (SELECT oid FROM pg_namespace WHERE nspname = $1)) AS n (oid)`;

/**
 * Inspects a database without creating or migrating anything. `schema` goes into SQL, so it must never be user input.
 */
export async function inspect(url: string, schema: string): Promise<Inspection> {
  const pg = await loadDriver();
  let client: Client | undefined;
  try {
    client = new pg.Client({
      connectionString: url,
      connectionTimeoutMillis: WAIT_MS,
      query_timeout: WAIT_MS,
    });
    // Ignore error events: a dropped connection also fails its query.
    await client.on("error", () => {}).connect();
    // A pooler in statement mode refuses this BEGIN, as it would in `Postgres.open`.
    await client.query("BEGIN; SET LOCAL application_name = 'coscribe doctor'");
    const found = await look(client, schema);
    await client.query("COMMIT");
    return found;
  } catch (error) {
    throw postgresError(error);
  } finally {
    await client?.end();
  }
}

async function look(client: Client, schema: string): Promise<Inspection> {
  const [server] = (await client.query(SERVER)).rows;
  if (server.major < OLDEST_POSTGRES) throw tooOld();
  const [{ migrated, ...rights }] = (await client.query(RIGHTS, [schema])).rows;
  const found: Inspection = {
    ...server,
    ...rights,
    pooled: !(await setUpSession(client, {})),
    version: 0,
    settings: {},
  };
  if (!migrated || found.denied) return found;
  const [family] = (await client.query(`SELECT version FROM ${schema}.migrations WHERE family = $1`, [schema])).rows;
  if (!family) return found;
  const { rows } = await client.query(`SELECT name, value FROM ${schema}.settings WHERE name IN ('id', 'source')`);
  return { ...found, version: family.version, settings: Object.fromEntries(rows.map((row) => [row.name, row.value])) };
}
