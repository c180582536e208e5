import { AsyncLocalStorage } from "node:async_hooks";
import type { Pool, PoolClient, PoolConfig } from "pg";
import { CoscribeError } from "../../document/errors.js";
import { NotConfiguredError } from "../../toolkit/errors.js";
import { errorCode } from "../file-lock.js";
import { shortHash } from "../location.js";
import { postgresError } from "./errors.js";
import { Listener } from "./listener.js";
import { MIGRATIONS } from "./schema.js";

type Value = string | number | boolean | Uint8Array | null | undefined | string[];
type Driver = typeof import("pg").default;

/** The connection that the running code must use, because it holds a lock or a transaction. */
interface Scope {
  client: PoolClient;
  inTransaction: boolean;
  /** A timer that was set inside a scope runs in it for ever, so a scope says when it is over. */
  open: boolean;
  /** Ends when the connection is free of the transactions that were started in this scope. */
  turn: Promise<unknown>;
}

const INT8 = 20;
const LOCK_WAIT_MS = 15_000;
/** A process that is silent for this long while it holds a lock loses its connection, and with it the lock. */
const SILENCE_MS = 30_000;

export async function loadDriver(): Promise<Driver> {
  try {
    return (await import("pg")).default;
  } catch (cause) {
    if (errorCode(cause) !== "ERR_MODULE_NOT_FOUND") throw cause;
    throw new NotConfiguredError("Postgres needs the package pg, which is not installed.", {
      hint: "Run `npm install pg` where Coscribe is installed.",
    });
  }
}

/** One schema of a database, migrated on opening. Queries join the lock or transaction that they are made in. */
export class Postgres {
  readonly schema: string;
  readonly listener: Listener;
  readonly #pool: Pool;
  readonly #scopes = new AsyncLocalStorage<Scope>();
  readonly #names = new Map<string, string>();
  #closed: Promise<unknown> | undefined;

  private constructor(pg: Driver, url: string, schema: string) {
    // Times and counters are far below 2^53.
    const types = new pg.TypeOverrides();
    types.setTypeParser(INT8, Number);
    const config: PoolConfig = {
      connectionString: url,
      application_name: "coscribe",
      connectionTimeoutMillis: LOCK_WAIT_MS,
      query_timeout: 2 * SILENCE_MS,
      keepAlive: true,
      allowExitOnIdle: true,
      types,
    };
    this.schema = schema;
    this.listener = new Listener(() => new pg.Client(config), schema);
    const setUp = `SET search_path = ${schema}; SET lock_timeout = ${LOCK_WAIT_MS};
      SET idle_session_timeout = ${SILENCE_MS}; SET idle_in_transaction_session_timeout = ${SILENCE_MS}`;
    this.#pool = new pg.Pool({ ...config, onConnect: (client): Promise<unknown> => client.query(setUp) });
    // A connection that drops fails its next query, which is where that is answered.
    this.#pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
  }

  /** `schema` is a plain lower-case name of ours, never a user's text. */
  static async open(url: string, schema: string): Promise<Postgres> {
    const db = new Postgres(await loadDriver(), url, schema);
    try {
      await db.migrate(schema, MIGRATIONS);
      return db;
    } catch (error) {
      await db.close();
      throw error;
    }
  }

  /** Brings one family of tables up to date. Of several processes that start together, one does so and the rest wait. */
  async migrate(family: string, migrations: string[]): Promise<void> {
    const versionNow = async (): Promise<number> => {
      const sql = "SELECT 1 FROM pg_tables WHERE schemaname = $1 AND tablename = 'migrations'";
      if (!(await this.get(sql, this.schema))) return 0;
      return (
        (await this.get<{ version: number }>("SELECT version FROM migrations WHERE family = $1", family))?.version ?? 0
      );
    };
    if ((await versionNow()) === migrations.length) return;
    // The lock is taken outside the transaction, which must begin after the last holder's has ended.
    await this.lock("\\migrations", () =>
      this.transaction(async () => {
        const version = await versionNow();
        if (version > migrations.length) {
          const message = `The schema ${this.schema} has version ${version}, and this release knows ${migrations.length}.`;
          throw new CoscribeError("VERSION_SKEW", message, { hint: "Upgrade Coscribe." });
        }
        // Even with IF NOT EXISTS, this needs a right that the owner of a ready-made schema may lack.
        if (!(await this.get("SELECT 1 FROM pg_namespace WHERE nspname = $1", this.schema)))
          await this.run(`CREATE SCHEMA ${this.schema}`);
        await this.run("CREATE TABLE IF NOT EXISTS migrations (family text PRIMARY KEY, version integer NOT NULL)");
        for (const migration of migrations.slice(version)) await this.run(migration);
        await this.run(
          "INSERT INTO migrations VALUES ($1, $2) ON CONFLICT (family) DO UPDATE SET version = $2",
          family,
          migrations.length,
        );
      }),
    );
  }

  get inTransaction(): boolean {
    return this.#scope()?.inTransaction ?? false;
  }

  async all<Row>(sql: string, ...values: Value[]): Promise<Row[]> {
    return (await this.#query(sql, values)).rows as Row[];
  }

  async get<Row>(sql: string, ...values: Value[]): Promise<Row | undefined> {
    return (await this.all<Row>(sql, ...values))[0];
  }

  /** The JSON in the column `body` of the first row. */
  async body<T>(sql: string, ...values: Value[]): Promise<T | undefined> {
    const row = await this.get<{ body: string | null }>(sql, ...values);
    return row?.body ? JSON.parse(row.body) : undefined;
  }

  /** Returns the number of rows changed. */
  async run(sql: string, ...values: Value[]): Promise<number> {
    return (await this.#query(sql, values)).rowCount ?? 0;
  }

  /** Inside another transaction, `work` is simply part of that one. */
  transaction<T>(work: () => Promise<T>): Promise<T> {
    if (this.inTransaction) return work();
    return this.#connected((scope) =>
      inTurn(scope, () =>
        this.#within({ client: scope.client, inTransaction: true }, async () => {
          await this.run("BEGIN");
          const result = await work().catch(async (error: unknown) => {
            await this.run("ROLLBACK").catch(() => {});
            throw error;
          });
          const { command } = await scope.client
            .query("COMMIT")
            .catch((error: unknown) => Promise.reject(postgresError(error, true)));
          // After a failed statement, Postgres answers COMMIT by rolling back, without an error.
          if (command !== "COMMIT") throw postgresError(new Error("the transaction was rolled back"));
          return result;
        }),
      ),
    );
  }

  /** A transaction that no other on the same document runs beside. */
  serially<T>(documentId: string, work: () => Promise<T>): Promise<T> {
    return this.transaction(async () => {
      await this.run("SELECT pg_advisory_xact_lock(hashtextextended($1, 1))", `${this.schema} ${documentId}`);
      return work();
    });
  }

  /** `work` runs on the connection that holds the lock, so a holder that has lost it can write nothing more. */
  lock<T>(name: string, work: () => Promise<T>): Promise<T> {
    const key = `${this.schema} ${name}`;
    return this.#connected(async () => {
      await this.run("SELECT pg_advisory_lock(hashtextextended($1, 0))", key);
      try {
        return await work();
      } finally {
        // If this fails, the connection has gone, and the lock with it.
        await this.run("SELECT pg_advisory_unlock(hashtextextended($1, 0))", key).catch(() => {});
      }
    });
  }

  /** Wakes the document's watchers in every process, once this transaction has committed. */
  async announce(documentId: string): Promise<void> {
    await this.run("SELECT pg_notify($1, $2)", this.schema, documentId);
  }

  /**
   * Keeps a document's newest rows of a table, up to a count, a total size and an age. The newest always stays, and
   * none counts for more than `most`.
   */
  async trim(
    table: "entries" | "revisions" | "sightings",
    documentId: string,
    count: number,
    size: number,
    since = 0,
    most = size,
  ): Promise<void> {
    const sql = `DELETE FROM ${table} WHERE seq IN (
      SELECT seq FROM (
        SELECT seq, time, row_number() OVER newest AS rank, sum(least(size, $5)) OVER newest AS total
        FROM ${table} WHERE document = $1 WINDOW newest AS (ORDER BY seq DESC)
      ) ranked WHERE rank > 1 AND (rank > $2 OR total > $3 OR time < $4))`;
    await this.run(sql, documentId, count, size, since, most);
  }

  /** A source and its state share one, and each closes it. */
  async close(): Promise<void> {
    this.#closed ??= Promise.all([this.listener.close(), this.#pool.end()]);
    await this.#closed;
  }

  #scope(): Scope | undefined {
    const scope = this.#scopes.getStore();
    return scope?.open ? scope : undefined;
  }

  async #within<T>(given: Pick<Scope, "client" | "inTransaction">, work: (scope: Scope) => Promise<T>): Promise<T> {
    const scope = { ...given, open: true, turn: Promise.resolve() };
    try {
      return await this.#scopes.run(scope, work, scope);
    } finally {
      scope.open = false;
      await scope.turn;
    }
  }

  async #connected<T>(work: (scope: Scope) => Promise<T>): Promise<T> {
    const held = this.#scope();
    if (held) return work(held);
    const client = await this.#pool.connect().catch((error: unknown) => Promise.reject(postgresError(error)));
    let broken = false;
    try {
      return await this.#within({ client, inTransaction: false }, work);
    } catch (error) {
      // After a time-out, the connection may yet take the lock or be in the transaction.
      broken = error instanceof CoscribeError && error.code === "SOURCE_UNAVAILABLE";
      throw error;
    } finally {
      client.release(broken);
    }
  }

  async #query(text: string, values: Value[]): Promise<{ rows: unknown[]; rowCount: number | null }> {
    // A name makes Postgres plan a statement once for each connection.
    if (values.length > 0 && !this.#names.has(text)) this.#names.set(text, shortHash(text));
    const query = { text, values, name: this.#names.get(text) };
    const scope = this.#scope();
    try {
      return await (scope ? inTurn(scope, () => scope.client.query(query)) : this.#pool.query(query));
    } catch (error) {
      throw postgresError(error);
    }
  }
}

function inTurn<T>(scope: Scope, work: () => Promise<T>): Promise<T> {
  const result = scope.turn.then(work);
  scope.turn = result.catch(() => {});
  return result;
}
