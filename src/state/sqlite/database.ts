import { statSync, utimesSync, watch } from "node:fs";
import type Sqlite from "libsql";
import { CoscribeError } from "../../document/errors.js";
import { messageOf } from "../../toolkit/errors.js";
import { SqliteFile } from "../../toolkit/sqlite-file.js";
import { MIGRATIONS } from "./schema.js";

const BUSY_MS = 15_000;

/** The state's SQLite file: owner-only, migrated on opening, with its failures as errors that name the file. */
export class Database extends SqliteFile {
  readonly #inode: number | undefined;
  #announces = false;
  #flushes = false;

  constructor(path: string) {
    super(path);
    this.exec(`PRAGMA busy_timeout = ${BUSY_MS}; PRAGMA synchronous = NORMAL; PRAGMA journal_size_limit = 8388608`);
    this.guard(() => useWal(this.db));
    this.migrate(MIGRATIONS);
    this.#inode = this.#inodeNow();
  }

  /** Whether the file was deleted or replaced. We hold it open, so a new file at its path has another inode. */
  isLost(): boolean {
    return this.#inodeNow() !== this.#inode;
  }

  #inodeNow(): number | undefined {
    return this.guard(() => statSync(this.path, { throwIfNoEntry: false })?.ino);
  }

  /** Every commit survives a killed process. A `durable` one is flushed, and survives a power cut too. */
  transaction<T>(work: () => T, durable = false): T {
    if (durable !== this.#flushes) this.exec(`PRAGMA synchronous = ${durable ? "FULL" : "NORMAL"}`);
    this.#flushes = durable;
    const result = this.guard(() => this.within("BEGIN IMMEDIATE", work));
    if (this.#announces) this.#touch();
    return result;
  }

  copyTo(file: string): void {
    this.guard(() => this.db.prepare("VACUUM INTO ?").run(file));
  }

  /** Wakes the watchers in every process, once this transaction has committed. */
  announce(): void {
    this.#announces = true;
  }

  /** Watches the main file, which `#touch` updates after a commit. The WAL changes before a commit is visible. */
  watch(listener: () => void): () => void {
    const watcher = this.guard(() => watch(this.path, listener).on("error", listener));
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

  #touch(): void {
    this.#announces = false;
    try {
      utimesSync(this.path, new Date(), new Date());
    } catch {
      // The commit has succeeded, and watchers also poll.
    }
  }

  protected tooNew(version: number): CoscribeError {
    const message = `The state file ${this.path} has version ${version}, and this release knows ${MIGRATIONS.length}.`;
    return new CoscribeError("VERSION_SKEW", message, {
      hint: "Upgrade Coscribe, or set COSCRIBE_DATA_DIR to another folder.",
    });
  }

  unusable(cause: unknown): CoscribeError {
    return new CoscribeError("SOURCE_UNAVAILABLE", `The state file ${this.path} cannot be used: ${messageOf(cause)}.`, {
      cause,
      hint: "COSCRIBE_DATA_DIR must be a writable folder with free space. Deleting a damaged state file loses only history.",
    });
  }
}

/** Switching a new file to WAL ignores the busy time-out, so processes that start together must retry. */
function useWal(db: Sqlite.Database): void {
  const deadline = performance.now() + BUSY_MS;
  for (;;) {
    try {
      db.exec("PRAGMA journal_mode = WAL");
      return;
    } catch (error) {
      if (!/locked|busy/i.test(messageOf(error)) || performance.now() > deadline) throw error;
    }
  }
}
