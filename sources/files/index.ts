import {
  type BigIntStats,
  existsSync,
  mkdirSync,
  readdirSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  watch,
} from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";
import { nanoid } from "nanoid";
import { CoscribeError } from "../../src/document/errors.js";
import type { DialectSigns } from "../../src/document/format.js";
import { errorCode, withFileLock } from "../../src/state/file-lock.js";
import type { Intent, SaveOutcome, State } from "../../src/state/state.js";
import { markdownIsOff } from "../../src/store/markdown.js";
import {
  type DocumentStat,
  digestOf,
  type Listing,
  type ListRequest,
  type MoveOutcome,
  type Save,
  type Source,
  type Stored,
} from "../../src/store/source.js";
import { retryWhileBusy } from "../../src/toolkit/busy-file.js";
import { NotConfiguredError } from "../../src/toolkit/errors.js";
import { findFiles } from "./find.js";
import { FolderListing } from "./list.js";
import { moveFile } from "./move.js";
import { beside, diskError, locate, nameOf, storedId } from "./paths.js";
import { hasSettled, isUnchanged, originOf, readDocument, type StoredFile, stampOf, statIfAny } from "./read.js";
import { FolderStamps } from "./stamps.js";
import { FolderThreads } from "./threads.js";
import { FolderTrash } from "./trash.js";
import { flushFolder, replaceFile, writeTemp } from "./write.js";

const ABORTED = ".aborted";

/** A folder of JSON and Markdown files. A document's version is the SHA-256 of its bytes. */
export class FilesSource implements Source {
  readonly key: string;
  readonly root: string;
  readonly markdown: boolean;
  readonly trash: FolderTrash;
  readonly threads: FolderThreads;
  readonly #listing: FolderListing;
  readonly #stamps: FolderStamps;

  constructor(folder: string, markdown = false) {
    // MCP clients start a server without a shell, so nothing has expanded a leading ~.
    const path = folder.replace(/^~(?=$|[/\\])/, homedir());
    if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) {
      throw new NotConfiguredError(`The source folder ${JSON.stringify(folder)} does not exist or is not a folder.`, {
        hint: "Create it, or correct --source files:<folder>. An MCP client needs an absolute path.",
      });
    }
    this.root = realpathSync.native(path);
    this.key = `files:${this.root}`;
    this.markdown = markdown;
    this.trash = new FolderTrash(this.root);
    this.threads = new FolderThreads(this.root);
    this.#listing = new FolderListing(this.root, markdown ? "listed" : "none");
    this.#stamps = new FolderStamps(this.root, markdown ? "listed" : "none");
  }

  async storedId(id: string): Promise<string> {
    return storedId(this.root, id);
  }

  async load(id: string, known?: StoredFile, certain?: boolean): Promise<StoredFile | null> {
    try {
      const { path, json } = this.#locate(id);
      const stats = known?.trusted && !certain ? statIfAny(path) : undefined;
      if (stats && known?.stats && stampOf(stats) === stampOf(known.stats)) return known;
      const file = readDocument(path, known?.bytes);
      if (!file) return null;
      const seen = {
        json,
        stats: file.stats,
        trusted: hasSettled(file.stats),
        origin: originOf(file.stats),
        changedAt: Number(file.stats.ctimeMs),
      };
      return file.bytes === known?.bytes
        ? Object.assign(known, seen)
        : { bytes: file.bytes, version: digestOf(file.bytes), ...seen };
    } catch (error) {
      throw diskError(error, "read");
    }
  }

  stamp(id: string): string | null {
    try {
      const stats = statIfAny(join(this.root, nameOf(this.root, id, this.markdown)));
      return stats ? stampOf(stats) : null;
    } catch (error) {
      // Do not throw: the changed stamp triggers a load, which reports the error.
      return errorCode(error) ?? "";
    }
  }

  async findMoved(origin: string | undefined, size: number): Promise<string[]> {
    const found = existsSync(this.root) ? findFiles(this.root, { markdown: this.markdown ? "all" : "none" }) : [];
    const files = found.flatMap(({ id, name, problem }) => {
      const stats = problem ? undefined : statIfAny(join(this.root, name));
      return stats && (originOf(stats) === origin || Number(stats.size) === size) ? [{ id, stats }] : [];
    });
    // The same inode ranks first. Then the newest ctime, since git recreates a file under its new name.
    const rank = ({ stats }: (typeof files)[number]): number =>
      originOf(stats) === origin ? Infinity : Number(stats.ctimeMs);
    return files.sort((a, b) => rank(b) - rank(a)).map(({ id }) => id);
  }

  /** Watches the folder, since a save replaces the file. */
  watch(id: string, listener: () => void): (() => void) | undefined {
    const { path } = this.#locate(id);
    try {
      const watcher = watch(dirname(path), (_, name) => (name ?? basename(path)) === basename(path) && listener());
      watcher.on("error", listener);
      return (): void => watcher.close();
    } catch {
      // The folder is not there yet, or the system has no watches left. Callers also poll.
      return undefined;
    }
  }

  async lock<T>(id: string, work: () => Promise<T>): Promise<T> {
    try {
      const { path } = this.#locate(id);
      return await withFileLock(this.#lockBeside(path), (takenOver) =>
        takenOver ? afterTakeover(path, work) : work(),
      );
    } catch (error) {
      throw diskError(error, "saved");
    }
  }

  lockOf(id: string): string {
    return this.#lockBeside(this.#locate(id).path);
  }

  async rename(id: string, to: string, base: Stored): Promise<MoveOutcome> {
    const from = join(this.root, nameOf(this.root, id, this.markdown));
    return moveFile(from, this.#locate(to, !base.json).path, () => isUnchanged(from, base));
  }

  async save(id: string, { bytes, base, markdown, intend, withdraw, early }: Save): Promise<Stored | "stale"> {
    const { path, json } = this.#locate(id, markdown === true);
    const stats = (base as StoredFile | null)?.stats;
    const temp = beside(path, `${nanoid(8)}.tmp`);
    if (!base) mkdirSync(dirname(path), { recursive: true });
    let announced = false;
    let written: BigIntStats;
    try {
      written = await writeTemp(temp, bytes, stats && { path, stats }, async () => {
        if (early) announced = await intend(temp);
        else digestOf(bytes, base?.bytes);
      });
      if (!early) announced = await intend(temp);
      let tries = 0;
      const replace = (): boolean => {
        // Other programs take no lock, so check for their changes once more, just before the rename.
        if (!isUnchanged(path, base)) return false;
        // A Windows share may have refused the first try only because we held the file open.
        replaceFile(temp, path, tries++ === 0);
        return true;
      };
      if (!announced || !(await retryWhileBusy(replace))) {
        if (announced) await withdraw?.();
        rmSync(temp, { force: true });
        return "stale";
      }
    } catch (error) {
      // A process that took over our lock has moved the temp file away, so nothing was saved.
      if (announced && errorCode(error) === "ENOENT") return "stale";
      if (!announced) rmSync(temp, { force: true });
      throw error;
    }
    const failure = flushFolder(dirname(path));
    if (failure) throw notFlushed(failure);
    return { bytes, json, version: digestOf(bytes), origin: originOf(written) };
  }

  async settle(
    id: string,
    intent: Intent,
    record: (outcome: SaveOutcome, version?: string | null) => Promise<void>,
  ): Promise<void> {
    const aborted = moveAside(intent.proof);
    if (existsSync(aborted)) {
      await record("aborted");
      rmSync(aborted, { force: true });
      return;
    }
    // The temp file is gone: renamed into place, or deleted by someone. Only matching content proves the save.
    const now = await this.load(id);
    if (now?.version !== intent.head.digest || flushFolder(dirname(intent.proof))) return record("unknown");
    return record("applied", now.version);
  }

  list(request: ListRequest, state: State): Promise<Listing> {
    return this.#listing.page(request, state).catch((error: unknown) => Promise.reject(diskError(error, "listed")));
  }

  isSame(a: string, b: string): boolean {
    return this.#locate(a).path === this.#locate(b).path;
  }

  async ids(): Promise<string[]> {
    return findFiles(this.root, { markdown: this.markdown ? "listed" : "none" }).flatMap(({ id, problem }) =>
      problem ? [] : [id],
    );
  }

  async stamps(): Promise<readonly DocumentStat[]> {
    try {
      return this.#stamps.sweep();
    } catch (error) {
      throw diskError(error, "listed");
    }
  }

  watchedStamps(): Promise<readonly DocumentStat[]> {
    return this.#stamps.watched().catch((error: unknown) => Promise.reject(diskError(error, "listed")));
  }

  async close(): Promise<void> {
    this.#stamps.close();
  }

  sampleSigns(state: State): Promise<DialectSigns[]> {
    return this.#listing.sampleSigns(state);
  }

  /** A new document's folder is made only by its first save. Until then, its lock is in the nearest one that exists. */
  #lockBeside(path: string): string {
    let lock = beside(path, "lock");
    while (!existsSync(dirname(lock)) && dirname(lock) !== this.root)
      lock = join(dirname(dirname(lock)), basename(lock));
    return lock;
  }

  /** `markdown` says which file a missing document would get. */
  #locate(id: string, markdown = this.markdown): { path: string; json: boolean } {
    const name = nameOf(this.root, id, markdown);
    if (name === id && !this.markdown) throw markdownIsOff(id);
    return { path: locate(this.root, id, name), json: name !== id };
  }
}

function notFlushed(cause: Error): CoscribeError {
  const why = errorCode(cause) ?? cause.message;
  const message = `The edit is in the file, but flushing its folder failed (${why}), so a power cut could take it back.`;
  return new CoscribeError("OUTCOME_UNKNOWN", message, {
    hint: "Do not send the batch again, except with the same idempotencyKey.",
    cause,
  });
}

/**
 * Renames a temp file so that a suspended writer's own rename fails. The file stays as proof that the save was aborted.
 */
function moveAside(temp: string): string {
  try {
    renameSync(temp, temp + ABORTED);
  } catch (error) {
    if (errorCode(error) !== "ENOENT") throw error;
  }
  return temp + ABORTED;
}

/**
 * Runs `work` after taking over a stale lock. First moves aside the old holder's temp files, which `settle` may not
 * know of: their save was not announced yet, or was announced under another id that links to this file.
 */
async function afterTakeover<T>(path: string, work: () => Promise<T>): Promise<T> {
  const start = basename(beside(path, ""));
  const leftOver = (existsSync(dirname(path)) ? readdirSync(dirname(path)) : [])
    .filter((name) => name.startsWith(start) && /^[\w-]{8}\.tmp(\.aborted)?$/.test(name.slice(start.length)))
    .map((name) => join(dirname(path), name))
    .map((temp) => (temp.endsWith(ABORTED) ? temp : moveAside(temp)));
  try {
    return await work();
  } finally {
    for (const temp of leftOver) rmSync(temp, { force: true });
  }
}
