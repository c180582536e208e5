import { AsyncLocalStorage } from "node:async_hooks";
import type { ClientBase, Pool, PoolClient, PoolConfig, QueryConfig, QueryResult } from "pg";
import { CoscribeError } from "../../document/errors.js";
import { NotConfiguredError } from "../../toolkit/errors.js";
import { errorCode } from "../file-lock.js";
import { shortHash } from "../location.js";
import { lockLost, nowPooled, postgresError } from "./errors.js";
import { advisoryKey, fence, type Lease, newLease } from "./leases.js";
import { Listener } from "./listener.js";
import { LOCK_TIMING, type LockTiming, lockByLease, lockSession } from "./locks.js";
import { Poller } from "./poller.js";
import { MIGRATIONS } from "./schema.js";
import { type Settings, setUpSession } from "./session.js";

type Value = string | number | boolean | Uint8Array | null | undefined | string[];
type Driver = typeof import("pg").default;

/** The locks and the transaction that the running code holds. */
interface Held {
  /** The connection that its queries must use. */
  client?: PoolClient;
  inTransaction: boolean;
  leases: Lease[];
}

interface Scope extends Held {
  /** False once the scope's work has ended. Timers set inside it still inherit it, and must not use its connection. */
  open: boolean;
  /** Resolves when the queries and transactions queued on this scope have finished. */
  turn: Promise<unknown>;
}

const INT8 = 20;
const QUERY_MS = 60_000;
/** Postgres ends a session idle for this long, freeing a hung process's lock that no waiter has the right to break. */
const IDLE_SESSION_MS = 300_000;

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

/**
 * One schema of a database, migrated on opening. A query joins the lock or transaction that it is made in. Behind a
 * pooler, sessions are shared, so every query runs in a transaction and sets nothing that outlasts it.
 */
export class Postgres {
  readonly schema: string;
  readonly #timing: LockTiming;
  readonly #settings: Settings;
  readonly #pool: Pool;
  readonly #listener: Listener;
  readonly #poller = new Poller((sql, ids) => this.all(sql, ids));
  readonly #scopes = new AsyncLocalStorage<Scope>();
  readonly #names = new Map<string, string>();
  /** Whether a pooler such as PgBouncer is in front of the database. Set by the first connection. */
  #pooled: boolean | undefined;
  #closed: Promise<unknown> | undefined;

  private constructor(pg: Driver, url: string, schema: string, timing: LockTiming) {
    // Read bigints as numbers, since our times and counters are far below 2^53.
    const types = new pg.TypeOverrides();
    types.setTypeParser(INT8, Number);
    const config: PoolConfig = {
      connectionString: url,
      connectionTimeoutMillis: LOCK_TIMING.waitMs,
      query_timeout: QUERY_MS,
      keepAlive: true,
      allowExitOnIdle: true,
      types,
    };
    this.schema = schema;
    this.#timing = timing;
    // Set `application_name` with the other settings: given at connect, it would stay on a pooler's shared session.
    const name: Settings = url.includes("application_name=") ? {} : { application_name: "coscribe" };
    this.#settings = {
      ...name,
      search_path: schema,
      lock_timeout: timing.waitMs,
      idle_in_transaction_session_timeout: LOCK_TIMING.silenceMs,
    };
    this.#listener = new Listener(() => new pg.Client(config), schema, name);
    this.#pool = new pg.Pool({ ...config, onConnect: (client): Promise<void> => this.#setUp(client) });
    // Ignore error events: a dropped connection also fails its next query, and is handled there.
    this.#pool.on("error", () => {}).on("connect", (client) => client.on("error", () => {}));
  }

  /** `schema` is a plain lower-case name of ours, never a user's text. */
  static async open(url: string, schema: string, timing: Partial<LockTiming> = {}): Promise<Postgres> {
    const db = new Postgres(await loadDriver(), url, schema, { ...LOCK_TIMING, ...timing });
    try {
      // The first connection tells whether there is a pooler, on which every query depends.
      await db.#borrow(async () => {});
      await db.migrate(schema, MIGRATIONS);
      return db;
    } catch (error) {
      await db.close();
      throw error;
    }
  }

  /** Reports writes to documents: by LISTEN, or by polling behind a pooler. */
  get listener(): Pick<Listener, "watch"> {
    return this.#pooled ? this.#poller : this.#listener;
  }

  /** Brings one family of tables up to date. Of several processes that start together, one does so and the rest wait. */
  async migrate(family: string, migrations: string[]): Promise<void> {
    const versionNow = async (): Promise<number> => {
      const sql = "SELECT 1 FROM pg_tables WHERE schemaname = $1 AND tablename = 'migrations'";
      if (!(await this.get(sql, this.schema))) return 0;
      // Name the schema: the search path skips one that the user may not use, which would hide the missing right.
      const versions = `SELECT version FROM ${this.schema}.migrations WHERE family = $1`;
      return (await this.get<{ version: number }>(versions, family))?.version ?? 0;
    };
    if ((await versionNow()) === migrations.length) return;
    await this.transaction(async () => {
      // Lock before touching any table, so that the next statements see what the previous holder migrated.
      await this.run(`SELECT pg_advisory_xact_lock(${advisoryKey(`${this.schema} \\migrations`)})`);
      const version = await versionNow();
      if (version > migrations.length) {
        const message = `The schema ${this.schema} has version ${version}, and this release knows ${migrations.length}.`;
        throw new CoscribeError("VERSION_SKEW", message, { hint: "Upgrade Coscribe." });
      }
      // Check first: even `CREATE SCHEMA IF NOT EXISTS` needs a privilege that the schema's owner may lack.
      if (!(await this.get("SELECT 1 FROM pg_namespace WHERE nspname = $1", this.schema)))
        await this.run(`CREATE SCHEMA ${this.schema}`);
      await this.run("CREATE TABLE IF NOT EXISTS migrations (family text PRIMARY KEY, version integer NOT NULL)");
      for (const migration of migrations.slice(version)) await this.run(migration);
      await this.run(
        "INSERT INTO migrations VALUES ($1, $2) ON CONFLICT (family) DO UPDATE SET version = $2",
        family,
        migrations.length,
      );
    });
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
    return this.inTransaction ? work() : this.#transact(work, true);
  }

  /** Runs `work` in a transaction that excludes other `serially` calls for the same document. */
  serially<T>(documentId: string, work: () => Promise<T>): Promise<T> {
    return this.transaction(async () => {
      await this.run("SELECT pg_advisory_xact_lock(hashtextextended($1, 1))", `${this.schema} ${documentId}`);
      return work();
    });
  }

  /**
   * Runs `work` under a named lock. A holder that loses the lock can write nothing more: its queries use the connection
   * that holds the lock or, behind a pooler, transactions that each check the lease first.
   */
  async lock<T>(name: string, work: () => Promise<T>): Promise<T> {
    const lock = `${this.schema} ${name}`;
    const run = (sql: string): Promise<number> => this.run(sql);
    const { client, inTransaction = false, leases = [] } = this.#scope() ?? {};
    if (this.#pooled) {
      const lease = newLease(lock);
      if (leases.some((held) => held.name === lease.name)) return work();
      const unlock = await lockByLease(run, lease, this.#timing);
      return this.#within({ client, inTransaction, leases: [...leases, lease] }, work).finally(unlock);
    }
    const locked = async (): Promise<T> => {
      const unlock = await lockSession(run, lock, this.#timing);
      try {
        return await work();
      } finally {
        await unlock();
      }
    };
    return client ? locked() : this.#borrow((own) => this.#within({ client: own, inTransaction, leases }, locked));
  }

  /** Wakes the document's watchers in every process, once this transaction has committed. */
  async announce(documentId: string): Promise<void> {
    await this.run("SELECT pg_notify($1, $2)", this.schema, documentId);
  }

  /**
   * Deletes a document's oldest rows beyond `count`, a total `size`, or older than `since`. The newest always stays,
   * and no row counts for more than `most` bytes.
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

  /** Safe to call twice, since a source and its state may share this object. */
  async close(): Promise<void> {
    this.#closed ??= Promise.all([this.#listener.close(), this.#poller.close(), this.#pool.end()]);
    await this.#closed;
  }

  async #setUp(client: ClientBase): Promise<void> {
    if (this.#pooled) return;
    const own = await setUpSession(client, {
      ...this.#settings,
      idle_session_timeout: IDLE_SESSION_MS,
      default_transaction_isolation: "read committed",
    });
    this.#pooled ??= !own;
    if (!own && !this.#pooled) throw nowPooled();
  }

  #scope(): Scope | undefined {
    const scope = this.#scopes.getStore();
    return scope?.open ? scope : undefined;
  }

  async #within<T>(held: Held, work: () => Promise<T>): Promise<T> {
    const scope = { ...held, open: true, turn: Promise.resolve() };
    try {
      return await this.#scopes.run(scope, work);
    } finally {
      scope.open = false;
      await scope.turn;
    }
  }

  async #borrow<T>(work: (client: PoolClient) => Promise<T>): Promise<T> {
    const client = await this.#pool.connect().catch((error: unknown) => Promise.reject(postgresError(error)));
    let broken = false;
    try {
      return await work(client);
    } catch (error) {
      // Discard the connection: after a time-out it may still get the lock, or be inside the transaction.
      broken = error instanceof CoscribeError && error.code === "SOURCE_UNAVAILABLE";
      throw error;
    } finally {
      client.release(broken);
    }
  }

  /** Runs `work` after the scope's earlier queries, on the scope's connection if it has one. */
  #connected<T>(work: (client: PoolClient) => Promise<T>): Promise<T> {
    const scope = this.#scope();
    const start = (): Promise<T> => (scope?.client ? work(scope.client) : this.#borrow(work));
    return scope ? inTurn(scope, start) : start();
  }

  /** With `saves`, a failed COMMIT is reported as an unknown outcome, since it may have gone through. */
  #transact<T>(work: () => Promise<T>, saves: boolean): Promise<T> {
    const leases = this.#scope()?.leases ?? [];
    return this.#connected((client) =>
      this.#within({ client, inTransaction: true, leases }, async () => {
        const result = await this.#begin(leases)
          .then(work)
          .catch(async (error: unknown) => {
            await this.run("ROLLBACK").catch(() => {});
            throw error;
          });
        const { command } = await client
          .query("COMMIT")
          .catch((error: unknown) => Promise.reject(postgresError(error, saves)));
        // After a failed statement, Postgres answers COMMIT by rolling back, without an error.
        if (command !== "COMMIT") throw postgresError(new Error("the transaction was rolled back"));
        return result;
      }),
    );
  }

  async #begin(leases: Lease[]): Promise<void> {
    if (!this.#pooled) return void (await this.run("BEGIN"));
    const settings = Object.entries(this.#settings).map(([name, value]) => `SET LOCAL ${name} = ${value};`);
    const check = leases.length > 0 ? fence(leases) : "";
    if ((await this.run(`BEGIN ISOLATION LEVEL READ COMMITTED; ${settings.join(" ")} ${check}`)) < leases.length)
      throw lockLost();
  }

  #query(text: string, values: Value[]): Promise<QueryResult> {
    if (this.#pooled && !this.inTransaction) return this.#transact(() => this.#query(text, values), false);
    // Name the statement, so that Postgres prepares it once per session.
    if (!this.#pooled && values.length > 0 && !this.#names.has(text)) this.#names.set(text, shortHash(text));
    return this.#connected((client) => lastResult(client, { text, values, name: this.#names.get(text) }));
  }
}

/** The driver gives a list of results for several statements. */
async function lastResult(client: PoolClient, query: QueryConfig): Promise<QueryResult> {
  try {
    const result = await client.query(query);
    return Array.isArray(result) ? result.at(-1) : result;
  } catch (error) {
    throw postgresError(error);
  }
}

function inTurn<T>(scope: Scope, work: () => Promise<T>): Promise<T> {
  const result = scope.turn.then(work);
  scope.turn = result.catch(() => {});
  return result;
}
