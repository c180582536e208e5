import { type FSWatcher, statfsSync, watch } from "node:fs";
import { basename, join } from "node:path";
import { setImmediate } from "node:timers/promises";
import { errorCode } from "../../src/state/file-lock.js";

/**
 * The file systems that only this kernel writes, by their `statfs` type. A network's or a virtual machine's shared folder
 * accepts a watch too, but says nothing of what is written from the other side.
 */
const LOCAL = new Set(
  Object.values({
    ext: 0xef53,
    btrfs: 0x9123683e,
    xfs: 0x58465342,
    zfs: 0x2fc12fc1,
    f2fs: 0xf2f52010,
    tmpfs: 0x01021994,
    overlay: 0x794c7630,
  }),
);
/** A user's programs share a limited number of watches. */
const MAX_FOLDERS = 5000;
/** The kernel drops events once 16,384 are waiting, and Node does not say so. Well before that, none are trusted. */
const MAX_EVENTS = 4000;

/** Counts for the whole process, since all its watches share one queue. */
let received = 0;

/**
 * Collects the paths that change in a set of folders. Each folder has a watch of its own: on Linux, Node's recursive watch
 * takes one for each file, also in `node_modules`.
 */
export class FolderEvents {
  /** Only Linux queues an event before the write returns. Elsewhere it may come after a search that should have seen it. */
  #works = process.platform === "linux";
  #watchers: FSWatcher[] = [];
  #changed = new Set<string>();
  #takenAt = received;

  /** Runs `walk`, which names each folder before it reads it. Those folders then replace the ones being watched. */
  watching<T>(walk: (add: (folder: string) => void) => T): T {
    const old = this.#watchers;
    this.#watchers = [];
    this.take();
    try {
      return walk((folder) => this.#add(folder));
    } finally {
      // Closing these last lets the kernel keep the watches of the folders that stay.
      for (const watcher of old) watcher.close();
    }
  }

  /** Resolves once the events of every write that has finished are collected. */
  async drain(): Promise<void> {
    // The event loop reads its events between any two of these, but not always before the first.
    await setImmediate();
    await setImmediate();
  }

  /** The paths that have changed since the last call. Undefined if others may have changed too. */
  take(): Set<string> | undefined {
    const changed = this.works && received - this.#takenAt < MAX_EVENTS ? this.#changed : undefined;
    [this.#changed, this.#takenAt] = [new Set(), received];
    return changed;
  }

  /** False once a folder could not be watched. */
  get works(): boolean {
    return this.#works;
  }

  close(): void {
    this.#works = false;
    for (const watcher of this.#watchers.splice(0)) watcher.close();
  }

  #add(folder: string): void {
    if (!this.#works) return;
    const note = (_event: string, name: string | null): void => {
      if (++received - this.#takenAt >= MAX_EVENTS) return;
      if (name) this.#changed.add(join(folder, name));
      // An event of the folder itself comes under the folder's own name.
      if (!name || name === basename(folder)) this.#changed.add(folder);
    };
    try {
      if (this.#watchers.length < MAX_FOLDERS && LOCAL.has(statfsSync(folder).type))
        this.#watchers.push(watch(folder, { persistent: false }, note).on("error", () => this.close()));
      else this.close();
    } catch (error) {
      // Such a folder cannot be read either, and its parent reports when that changes.
      if (errorCode(error) !== "ENOENT" && errorCode(error) !== "EACCES") this.close();
    }
  }
}
