import { pathToFileURL } from "node:url";
import { ApiError, messageOf, UsageError } from "../errors.js";
import { libsql } from "../libsql.js";
import { SqliteFile } from "../sqlite-file.js";

const BUSY_MS = 5000;
const MAX_BYTES = 1024 ** 3;
const PAGE_BYTES = 4096;
const MAX_ROWS = 10_000;

/** Append only: a file's version is the number of these that it has had. */
const MIGRATIONS = [
  `CREATE TABLE writes (account TEXT PRIMARY KEY, count INTEGER NOT NULL);
  CREATE TABLE cache (
    key TEXT PRIMARY KEY, account TEXT NOT NULL, stored_at INTEGER NOT NULL, expires_at INTEGER NOT NULL,
    size INTEGER NOT NULL, outcome TEXT NOT NULL);
  CREATE INDEX cache_by_age ON cache (stored_at, size);
  CREATE INDEX cache_by_expiry ON cache (expires_at);
  CREATE INDEX cache_by_account ON cache (account);
  CREATE TABLE lists (
    owner TEXT NOT NULL, tool TEXT NOT NULL, runs INTEGER NOT NULL, synced_at TEXT, PRIMARY KEY (owner, tool));
  CREATE TABLE copies (
    seq INTEGER PRIMARY KEY, owner TEXT NOT NULL, tool TEXT NOT NULL, id TEXT NOT NULL, run INTEGER NOT NULL,
    synced_at TEXT NOT NULL, data TEXT NOT NULL, UNIQUE (owner, tool, id));
  CREATE VIRTUAL TABLE words USING fts5 (text, tokenize = 'unicode61 remove_diacritics 2');
  CREATE TRIGGER copy_deleted AFTER DELETE ON copies BEGIN DELETE FROM words WHERE rowid = old.seq; END;`,
];

/** An app's SQLite file: owner-only, bounded and migrated on opening, with its failures as errors that name it. */
export class DataFile extends SqliteFile {
  constructor(path: string) {
    super(path);
    try {
      // A write-ahead log would keep cleared records readable in a second file.
      this.exec(`PRAGMA busy_timeout = ${BUSY_MS}; PRAGMA page_size = ${PAGE_BYTES}; PRAGMA secure_delete = ON;
        PRAGMA synchronous = NORMAL; PRAGMA max_page_count = ${MAX_BYTES / PAGE_BYTES}`);
      this.migrate(MIGRATIONS);
    } catch (error) {
      this.close();
      throw error;
    }
  }

  transaction<T>(work: () => T): T {
    return this.within("BEGIN IMMEDIATE", work);
  }

  /** Gives the space of deleted rows back, and with it the search index's traces of them. */
  compact(): void {
    this.exec("INSERT INTO words (words) VALUES ('optimize'); VACUUM");
  }

  /** Runs a person's own query on a connection that cannot write, where `records` holds one owner's copies. */
  query(owner: string, sql: string): object[] {
    const db = this.guard(() => new (libsql())(`${pathToFileURL(this.path).href}?mode=ro`));
    try {
      db.exec(`PRAGMA busy_timeout = ${BUSY_MS};
        CREATE TEMP VIEW records AS SELECT tool, id, data, synced_at FROM copies WHERE owner = '${owner}';
        PRAGMA query_only = ON`);
      const statement = db.prepare(sql).safeIntegers(true);
      const names = statement.columns().map(({ name }) => name);
      // ATTACH would still make a file.
      if (names.length === 0) throw new Error("it is not a query");
      const repeated = names.find((name, at) => names.indexOf(name) < at);
      if (repeated !== undefined) throw new Error(`two columns are named "${repeated}", so rename one with AS`);
      const rows: object[] = [];
      for (const row of statement.iterate([])) {
        if (rows.push(asJson(row as object)) > MAX_ROWS) throw new Error("it has over 10,000 rows, so add a LIMIT");
      }
      return rows;
    } catch (error) {
      throw new UsageError(`The SQL failed: ${messageOf(error).replace("not an error", "it is empty")}.`, {
        hint: "Give one SELECT over records (tool, id, data, synced_at).",
      });
    } finally {
      db.close();
    }
  }

  protected tooNew(version: number): ApiError {
    return new ApiError(`${this.path} has version ${version}, and this release knows ${MIGRATIONS.length}.`, {
      code: "VERSION_SKEW",
      hint: "Upgrade the app, or choose another data folder.",
    });
  }

  protected unusable(cause: unknown): ApiError {
    return new ApiError(`The data file ${this.path} cannot be used: ${messageOf(cause)}.`, {
      code: "DATA_UNAVAILABLE",
      cause,
      hint: "It needs a writable folder and may hold 1 GiB. Deleting it loses only copies.",
    });
  }
}

function asJson(row: object): object {
  const plain = (value: unknown): unknown => {
    if (typeof value === "bigint") return Number.isSafeInteger(Number(value)) ? Number(value) : String(value);
    return value instanceof ArrayBuffer ? Buffer.from(value).toString("hex") : value;
  };
  return Object.fromEntries(Object.entries(row).map(([name, value]) => [name, plain(value)]));
}
