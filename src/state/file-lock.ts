import { existsSync, linkSync, lstatSync, readFileSync, rmSync, unlinkSync, utimesSync, writeFileSync } from "node:fs";
import { hostname } from "node:os";
import { setTimeout as sleep } from "node:timers/promises";
import { nanoid } from "nanoid";
import { CoscribeError } from "../document/errors.js";

/** Blok's rule: a lock this old was left by a crashed process. */
const STALE_MS = 30_000;
const WAIT_MS = STALE_MS + 5000;
const HOST = hostname();
/** Ends the name of the file that tells the next holder to clean up. Whoever removes a stale lock may never get it. */
const TAKEN_OVER = ".stale";

export function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException | undefined)?.code;
}

/**
 * Runs `work` while holding a lock file. The file follows Blok's convention, so the two programs exclude each other. It
 * names its owner, so a killed process's lock is taken at once, and `work` is then given `takenOver`. The old owner may
 * only be suspended: save intents, not this lock, keep it from overwriting edits.
 */
export async function withFileLock<T>(path: string, work: (takenOver: boolean) => Promise<T>): Promise<T> {
  const mine = JSON.stringify({ pid: process.pid, host: HOST, token: nanoid(10) });
  const deadline = performance.now() + WAIT_MS;
  const ageOf = lockAges();
  for (let tries = 0; (tries > 0 && existsSync(path)) || !tryLock(path, mine); tries++) {
    if (clearIfStale(path, ageOf)) continue;
    if (performance.now() < deadline) await sleep(1 + Math.random() * Math.min(2 ** tries, 20));
    else throw new CoscribeError("SOURCE_UNAVAILABLE", "Another process has kept the document locked for 35 seconds.");
  }
  const takenOver = existsSync(path + TAKEN_OVER);
  const refresh = setInterval(() => ignoringLoss(() => utimesSync(path, new Date(), new Date())), STALE_MS / 3).unref();
  try {
    return await work(takenOver);
  } finally {
    clearInterval(refresh);
    if (takenOver) ignoringLoss(() => unlinkSync(path + TAKEN_OVER));
    ignoringLoss(() => isSignedBy(path, mine) && unlinkSync(path));
  }
}

/**
 * Writes the owner to `<path>.new` and links that into place, so that a kill cannot leave a lock with no owner. All
 * processes share that name, so leftovers get cleaned up; but one may link another's file, so the content decides who
 * won.
 */
function tryLock(path: string, owner: string): boolean {
  const draft = `${path}.new`;
  const signed = tryCreate(draft, owner);
  try {
    if (signed) linkSync(draft, path);
  } catch (error) {
    // Some file systems, such as FAT, have no links.
    if (errorCode(error) !== "EEXIST" && errorCode(error) !== "ENOENT") tryCreate(path, owner);
  } finally {
    ignoringLoss(() => unlinkSync(draft));
  }
  return isSignedBy(path, owner);
}

function isSignedBy(path: string, owner: string): boolean {
  try {
    return readFileSync(path, "utf8") === owner;
  } catch {
    return false;
  }
}

function tryCreate(path: string, owner: string): boolean {
  try {
    writeFileSync(path, owner, { flag: "wx" });
    return true;
  } catch (error) {
    if (errorCode(error) === "EEXIST") return false;
    // A full disk leaves the file behind, empty.
    if (["ENOSPC", "EDQUOT", "EFBIG"].includes(errorCode(error) ?? "")) rmSync(path, { force: true });
    throw error;
  }
}

/**
 * Measures a lock's age by its mtime. One dated in the future, after the clock stepped back, ages from when first seen.
 */
function lockAges(): (mtimeMs: number) => number {
  let first = { mtimeMs: Number.NaN, at: 0 };
  return (mtimeMs) => {
    if (first.mtimeMs !== mtimeMs) first = { mtimeMs, at: performance.now() };
    return Math.max(Date.now() - mtimeMs, performance.now() - first.at);
  };
}

function clearIfStale(path: string, ageOf: (mtimeMs: number) => number): boolean {
  const seen = lstatSync(path, { throwIfNoEntry: false });
  if (!seen || (ageOf(seen.mtimeMs) < STALE_MS && !ownerIsDead(path))) return false;
  // Another waiter may have replaced it meanwhile.
  const now = lstatSync(path, { throwIfNoEntry: false });
  if (now?.ino !== seen.ino || now.mtimeMs !== seen.mtimeMs) return false;
  tryCreate(path + TAKEN_OVER, "");
  rmSync(path, { force: true, recursive: true });
  return true;
}

function ownerIsDead(path: string): boolean {
  try {
    const { pid, host } = JSON.parse(readFileSync(path, "utf8"));
    return host === HOST && !process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === "ESRCH";
  }
}

/** Ignores errors, since another process may have taken the lock over and removed the file. */
function ignoringLoss(action: () => unknown): void {
  try {
    action();
  } catch {}
}
