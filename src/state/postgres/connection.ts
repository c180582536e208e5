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
  /** The connection that it must use. */
  client?: PoolClient;
  inTransaction: boolean;
  leases: Lease[];
}

interface Scope extends Held {
  /** A timer that was set inside a scope runs in it for ever, so a scope says when it is over. */
  open: boolean;
  /** Ends when the connection is free of the transactions that were started in this scope. */
  turn: Promise<unknown>;
}

const INT8 = 20;
const QUERY_MS = 60_000;
/** Frees a hung process's lock where no waiter may. No batch is planned for this long. */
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
 * One schema of a database, migrated on opening. Queries join the lock or transaction that they are made in. Behind a
 * pooler, whose sessions others use next, every query runs in a transaction and nothing outlasts that.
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
  /** Known from the first connection on. */
  #pooled: boolean | undefined;
  #closed: Promise<unknown> | undefined;

  private constructor(pg: Driver, url: string, schema: string, timing: LockTiming) {
    // Times and counters are far below 2^53.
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
    // Given when connecting, the name would stay on a pooler's session and label the host's own queries.
    const name: Settings = url.includes("application_name=") ? {} : { application_name: "coscribe" };
    this.#settings = {
      ...name,
      search_path: schema,
      lock_timeout: timing.waitMs,
      idle_in_transaction_session_timeout: LOCK_TIMING.silenceMs,
    };
    this.#listener = new Listener(() => new pg.Client(config), schema, name);
    this.#pool = new pg.Pool({ ...config, onConnect: (client): Promise<void> => this.#setUp(client) });
    // A connection that drops fails its next query, which is where that is answered.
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

  /** Tells which documents were written. */
  get listener(): Pick<Listener, "watch"> {
    return this.#pooled ? this.#poller : this.#listener;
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
    await this.transaction(async () => {
      // This comes before any table is touched, so that the rest sees what the last holder made.
      await this.run(`SELECT pg_advisory_xact_lock(${advisoryKey(`${this.schema} \\migrations`)})`);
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

  /** A transaction that no other on the same document runs beside. */
  serially<T>(documentId: string, work: () => Promise<T>): Promise<T> {
    return this.transaction(async () => {
      await this.run("SELECT pg_advisory_xact_lock(hashtextextended($1, 1))", `${this.schema} ${documentId}`);
      return work();
    });
  }

  /**
   * A holder that has lost its lock can write nothing more: `work` runs on the connection that holds the lock, or behind
   * a pooler in transactions that each check the lease first.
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
      // After a time-out, the connection may yet take the lock or be in the transaction.
      broken = error instanceof CoscribeError && error.code === "SOURCE_UNAVAILABLE";
      throw error;
    } finally {
      client.release(broken);
    }
  }

  /** Runs `work` once all that its scope started earlier is done, on the scope's connection if it has one. */
  #connected<T>(work: (client: PoolClient) => Promise<T>): Promise<T> {
    const scope = this.#scope();
    const start = (): Promise<T> => (scope?.client ? work(scope.client) : this.#borrow(work));
    return scope ? inTurn(scope, start) : start();
  }

  /** `saves` says that the caller must be told when the commit's outcome is unknown. */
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
    // A name makes Postgres plan a statement once for each session.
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
