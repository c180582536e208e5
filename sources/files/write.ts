import {
  accessSync,
  type BigIntStats,
  close,
  closeSync,
  constants,
  fchmodSync,
  fchownSync,
  fstatSync,
  fsync,
  fsyncSync,
  openSync,
  renameSync,
  writeFileSync,
} from "node:fs";
import { promisify } from "node:util";
import { errorCode } from "../../src/state/file-lock.js";

const flush = promisify(fsync);

/**
 * Writes and flushes a new file with the permissions of the one that it will replace. `meanwhile` runs during the
 * flush, so that its own disk wait overlaps with this one.
 */
export async function writeTemp(
  temp: string,
  bytes: Buffer,
  old: { path: string; stats: BigIntStats } | undefined,
  meanwhile: () => Promise<void>,
): Promise<BigIntStats> {
  // A rename needs only the folder's permission, but a file marked read-only is meant to stay as it is.
  if (old) accessSync(old.path, constants.W_OK);
  const fd = openSync(temp, "wx", old ? 0o600 : 0o666);
  try {
    if (old) keepOwnerAndMode(fd, old.stats);
    writeFileSync(fd, bytes);
    const outcomes = await Promise.allSettled([flush(fd), meanwhile()]);
    for (const outcome of outcomes) if (outcome.status === "rejected") throw outcome.reason;
    return fstatSync(fd, { bigint: true });
  } finally {
    closeSync(fd);
  }
}

/**
 * Renames over a file. Freeing the old one can wait for the disk and happens on its last close, so with `holds` it is
 * kept open, and closed in the background once the save is done. Not on Windows, which cannot replace an open file.
 */
export function replaceFile(temp: string, path: string, holds: boolean): void {
  const old = holds && process.platform !== "win32" ? openIfAble(path) : undefined;
  if (old !== undefined) setImmediate(() => close(old, () => {}));
  renameSync(temp, path);
}

function openIfAble(path: string): number | undefined {
  try {
    return openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  } catch {
    // Holding the file only saves time, so the rename alone decides the outcome.
    return undefined;
  }
}

function keepOwnerAndMode(fd: number, { uid, gid, mode }: BigIntStats): void {
  try {
    fchownSync(fd, Number(uid), Number(gid));
  } catch (error) {
    // Only root may change a file's owner, so carry on without that.
    if (errorCode(error) !== "EPERM" && errorCode(error) !== "EINVAL") throw error;
  }
  fchmodSync(fd, Number(mode) & 0o7777);
}

/**
 * Makes a rename survive a power cut. A failure is returned, not thrown, since the rename has happened all the same.
 * Windows cannot open a folder, and needs no such step.
 */
export function flushFolder(folder: string): Error | undefined {
  if (process.platform === "win32") return undefined;
  try {
    const fd = openSync(folder, "r");
    try {
      fsyncSync(fd);
    } finally {
      closeSync(fd);
    }
  } catch (error) {
    // Some network file systems have nothing to flush for a folder.
    if (errorCode(error) !== "EINVAL" && errorCode(error) !== "ENOTSUP") return error as Error;
  }
  return undefined;
}
