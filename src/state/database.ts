import { closeSync, existsSync, mkdirSync, openSync, utimesSync, watch } from "node:fs";
import { dirname } from "node:path";
import Sqlite from "libsql";
import { CoscribeError } from "../document/errors.js";
import { messageOf } from "../toolkit/errors.js";
import { MIGRATIONS } from "./sqlite-schema.js";

type Value = string | number | Buffer | null;

const BUSY_MS = 15_000;

/** The state's SQLite file: owner-only, migrated on opening, with its failures as errors that name the file. */
export class Database {
  readonly #path: string;
  readonly #db: Sqlite.Database;
  readonly #statements = new Map<string, Sqlite.Statement>();
  #announces = false;

  constructor(path: string) {
    this.#path = path;
    this.#db = this.#guard(() => {
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      // Closing any descriptor of an open database would drop this process's locks on it, so only a new file is opened.
      if (!existsSync(path)) closeSync(openSync(path, "a", 0o600));
      const db = new Sqlite(path);
      db.exec(`PRAGMA busy_timeout = ${BUSY_MS}; PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 8388608`);
      useWal(db);
      return db;
    });
    if (this.#version() !== MIGRATIONS.length) this.transaction(() => this.#migrate());
  }

  all<Row>(sql: string, ...values: Value[]): Row[] {
    return this.#guard(() => this.#prepare(sql).all(values) as Row[]);
  }

  get<Row>(sql: string, ...values: Value[]): Row | undefined {
    return this.#guard(() => this.#prepare(sql).get(values) as Row | undefined);
  }

  /** Returns the number of rows changed. */
  run(sql: string, ...values: Value[]): number {
    return this.#guard(() => this.#prepare(sql).run(values).changes);
  }

  /** Every commit survives a killed process. A `durable` one is flushed, and survives a power cut too. */
  transaction<T>(work: () => T, durable = false): T {
    return this.#guard(() => {
      this.#db.exec(`PRAGMA synchronous = ${durable ? "FULL" : "NORMAL"}; BEGIN IMMEDIATE`);
      try {
        const result = work();
        this.#db.exec("COMMIT");
        if (this.#announces) this.#touch();
        return result;
      } catch (error) {
        if (this.#db.inTransaction) this.#db.exec("ROLLBACK");
        throw error;
      }
    });
  }

  /** Wakes the watchers in every process, once this transaction has committed. */
  announce(): void {
    this.#announces = true;
  }

  /** The log is written before a commit can be seen, so watchers listen for the file's time being set instead. */
  watch(listener: () => void): () => void {
    const watcher = this.#guard(() => watch(this.#path, listener).on("error", listener));
    return (): void => watcher.close();
  }

  /** Keeps a document's newest rows of a table, up to a count and a total size. The newest always stays. */
  trim(table: "revisions" | "sightings", documentId: string, count: number, size: number): void {
    const sql = `DELETE FROM ${table} WHERE seq IN (
      SELECT seq FROM (
        SELECT seq, row_number() OVER newest AS rank, sum(size) OVER newest AS total
        FROM ${table} WHERE document = ? WINDOW newest AS (ORDER BY seq DESC)
      ) WHERE rank > 1 AND (rank > ? OR total > ?))`;
    this.run(sql, documentId, count, size);
  }

  close(): void {
    this.#statements.clear();
    this.#db.close();
  }

  #touch(): void {
    this.#announces = false;
    try {
      utimesSync(this.#path, new Date(), new Date());
    } catch {
      // The commit stands, and watchers also look by themselves now and then.
    }
  }

  #version(): number {
    return this.get<{ user_version: number }>("PRAGMA user_version")?.user_version ?? 0;
  }

  #migrate(): void {
    const version = this.#version();
    if (version > MIGRATIONS.length) {
      const message = `The state file ${this.#path} has version ${version}, and this release knows ${MIGRATIONS.length}.`;
      throw new CoscribeError("VERSION_SKEW", message, {
        hint: "Upgrade Coscribe, or set COSCRIBE_DATA_DIR to another folder.",
      });
    }
    for (const migration of MIGRATIONS.slice(version)) this.#db.exec(migration);
    this.#db.exec(`PRAGMA user_version = ${MIGRATIONS.length}`);
  }

  #prepare(sql: string): Sqlite.Statement {
    const statement = this.#statements.get(sql) ?? this.#db.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }

  #guard<T>(work: () => T): T {
    try {
      return work();
    } catch (cause) {
      if (cause instanceof CoscribeError) throw cause;
      throw new CoscribeError(
        "SOURCE_UNAVAILABLE",
        `The state file ${this.#path} cannot be used: ${messageOf(cause)}.`,
        {
          cause,
          hint: "COSCRIBE_DATA_DIR must be a writable folder with free space. Deleting a damaged state file loses only history.",
        },
      );
    }
  }
}

/** Switching a new file to WAL ignores the busy time-out, so processes that start together must retry. */
function useWal(db: Sqlite.Database): void {
  const deadline = Date.now() + BUSY_MS;
  for (;;) {
    try {
      db.exec("PRAGMA journal_mode = WAL");
      return;
    } catch (error) {
      if (!/locked|busy/i.test(messageOf(error)) || Date.now() > deadline) throw error;
    }
  }
}
