import { type BigIntStats, closeSync, constants, fstatSync, openSync, readFileSync, readSync, statSync } from "node:fs";
import { badDocument } from "../../src/document/errors.js";
import { checkSize } from "../../src/document/limits.js";
import { errorCode } from "../../src/state/file-lock.js";
import type { Stored } from "../../src/store/source.js";

/** `trusted` is set when any later change to the file is sure to change its stamp. */
export type StoredFile = Stored & { stats?: BigIntStats; trusted?: boolean };

/** Changes whenever a file is written or replaced, as far as its time stamps can show. */
export function stampOf({ ino, size, mtimeNs, ctimeNs }: BigIntStats): string {
  return `${ino}:${size}:${mtimeNs}:${ctimeNs}`;
}

/** Identifies a file across renames. It includes the birth time, since a new file may reuse a deleted one's inode. */
export function originOf({ ino, birthtimeNs }: BigIntStats): string {
  return `${ino}:${birthtimeNs}`;
}

export function statIfAny(path: string): BigIntStats | undefined {
  return statSync(path, { bigint: true, throwIfNoEntry: false });
}

/**
 * Whether a file is old enough for any further change to alter its stamp. File times can be as coarse as two seconds.
 */
export function hasSettled(stats: { ctimeMs: number | bigint }): boolean {
  return Date.now() - Number(stats.ctimeMs) > 2500;
}

const chunk = Buffer.allocUnsafe(256 * 1024);

/** Reads a regular file. Returns `known` itself when the file still holds those bytes, which needs no new memory. */
export function readDocument(path: string, known?: Buffer): { bytes: Buffer; stats: BigIntStats } | undefined {
  let fd: number;
  try {
    // Without O_NONBLOCK, opening a named pipe would wait for a writer.
    fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK);
  } catch (error) {
    if (errorCode(error) === "ENOENT") return undefined;
    throw error;
  }
  try {
    const stats = fstatSync(fd, { bigint: true });
    if (!stats.isFile()) throw badDocument("is not a regular file", { reason: "not-a-file" });
    const size = Number(stats.size);
    checkSize(size);
    if (known?.length === size && holds(fd, known)) return { bytes: known, stats };
    return { bytes: readFileSync(fd), stats };
  } finally {
    closeSync(fd);
  }
}

function holds(fd: number, bytes: Buffer): boolean {
  for (let at = 0; at < bytes.length; ) {
    const length = readSync(fd, chunk, 0, Math.min(chunk.length, bytes.length - at), at);
    if (length === 0 || chunk.compare(bytes, at, at + length, 0, length) !== 0) return false;
    at += length;
  }
  return true;
}

/** Whether the file still holds `base`. It was read under the lock, so an unchanged stamp is proof enough. */
export function isUnchanged(path: string, base: StoredFile | null): boolean {
  const stats = statIfAny(path);
  if (!stats || !base?.stats) return !stats && !base;
  return stampOf(stats) === stampOf(base.stats) || readDocument(path, base.bytes)?.bytes === base.bytes;
}
