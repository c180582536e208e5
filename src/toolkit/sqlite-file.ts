import { closeSync, existsSync, mkdirSync, openSync } from "node:fs";
import { dirname } from "node:path";
import type Sqlite from "libsql";
import { ToolError } from "./errors.js";
import { libsql } from "./libsql.js";

type Value = string | number | Buffer | null;

/** An owner-only SQLite file. Its version is the number of migrations that it has had. */
export abstract class SqliteFile {
  protected readonly db: Sqlite.Database;
  readonly #statements = new Map<string, Sqlite.Statement>();
  /** Kept here, since asking a closed database ends the process. */
  #inTransaction = false;

  constructor(protected readonly path: string) {
    this.db = this.guard(() => {
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      // Closing any descriptor of an open database would drop this process's locks on it, so only a new file is opened.
      if (!existsSync(path)) closeSync(openSync(path, "a", 0o600));
      return new (libsql())(path);
    });
  }

  abstract transaction<T>(work: () => T): T;
  /** The error for a failure of SQLite or the disk. */
  protected abstract unusable(cause: unknown): ToolError;
  /** The error for a file that a later release has migrated. */
  protected abstract tooNew(version: number): ToolError;

  all<Row>(sql: string, ...values: Value[]): Row[] {
    return this.guard(() => this.#prepare(sql).all(values) as Row[]);
  }

  get<Row>(sql: string, ...values: Value[]): Row | undefined {
    return this.guard(() => this.#prepare(sql).get(values) as Row | undefined);
  }

  /** Returns the number of rows changed. */
  run(sql: string, ...values: Value[]): number {
    // libsql leaves a statement that timed out on a lock unfinished, and then commits nothing more. So the lock is
    // always taken by a transaction.
    if (!this.#inTransaction) return this.transaction(() => this.run(sql, ...values));
    return this.guard(() => this.#prepare(sql).run(values).changes);
  }

  close(): void {
    this.#statements.clear();
    this.db.close();
  }

  protected exec(sql: string): void {
    this.guard(() => this.db.exec(sql));
  }

  /** Runs `work` in the transaction that the statement `begin` starts. */
  protected within<T>(begin: string, work: () => T): T {
    this.exec(begin);
    this.#inTransaction = true;
    try {
      const result = work();
      this.exec("COMMIT");
      return result;
    } catch (error) {
      if (this.db.inTransaction) this.exec("ROLLBACK");
      throw error;
    } finally {
      this.#inTransaction = false;
    }
  }

  protected migrate(migrations: string[]): void {
    if (this.#version() === migrations.length) return;
    this.transaction(() => {
      // Read the version again under the lock, since another process may have migrated the file meanwhile.
      const version = this.#version();
      if (version > migrations.length) throw this.tooNew(version);
      for (const migration of migrations.slice(version)) this.exec(migration);
      this.exec(`PRAGMA user_version = ${migrations.length}`);
    });
  }

  protected guard<T>(work: () => T): T {
    try {
      return work();
    } catch (cause) {
      throw cause instanceof ToolError ? cause : this.unusable(cause);
    }
  }

  #version(): number {
    return this.get<{ user_version: number }>("PRAGMA user_version")?.user_version ?? 0;
  }

  #prepare(sql: string): Sqlite.Statement {
    const statement = this.#statements.get(sql) ?? this.db.prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }
}
