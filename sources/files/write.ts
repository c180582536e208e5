import {
  accessSync,
  type BigIntStats,
  closeSync,
  constants,
  fchmodSync,
  fchownSync,
  fsync,
  fsyncSync,
  openSync,
  writeFile,
  writeFileSync,
} from "node:fs";
import { promisify } from "node:util";
import { errorCode } from "../../src/state/file-lock.js";

const [write, flush] = [promisify(writeFile), promisify(fsync)];

/** Below this size, two trips through the thread pool take longer than the work that they would overlap. */
const OVERLAP_BYTES = 512 * 1024;

/** Writes and flushes a new file with the permissions of the one that it will replace. `meanwhile` runs during the write. */
export async function writeTemp(
  temp: string,
  bytes: Buffer,
  old: { path: string; stats: BigIntStats } | undefined,
  meanwhile: () => void,
): Promise<void> {
  // A rename needs only the folder's permission, but a file marked read-only is meant to stay as it is.
  if (old) accessSync(old.path, constants.W_OK);
  const fd = openSync(temp, "wx", old ? 0o600 : 0o666);
  try {
    if (old) keepOwnerAndMode(fd, old.stats);
    if (bytes.length < OVERLAP_BYTES) {
      writeFileSync(fd, bytes);
      fsyncSync(fd);
      meanwhile();
    } else {
      const written = write(fd, bytes);
      meanwhile();
      await written;
      await flush(fd);
    }
  } finally {
    closeSync(fd);
  }
}

function keepOwnerAndMode(fd: number, { uid, gid, mode }: BigIntStats): void {
  try {
    fchownSync(fd, Number(uid), Number(gid));
  } catch (error) {
    // Only root may give a file away.
    if (errorCode(error) !== "EPERM" && errorCode(error) !== "EINVAL") throw error;
  }
  fchmodSync(fd, Number(mode) & 0o7777);
}

/** Makes a rename survive a power cut. Windows cannot open a folder, and needs no such step. */
export function flushFolder(folder: string): void {
  if (process.platform === "win32") return;
  const fd = openSync(folder, "r");
  try {
    fsyncSync(fd);
  } catch (error) {
    // Some network file systems have nothing to flush for a folder.
    if (errorCode(error) !== "EINVAL" && errorCode(error) !== "ENOTSUP") throw error;
  } finally {
    closeSync(fd);
  }
}
