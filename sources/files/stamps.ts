import { type Stats, statSync } from "node:fs";
import { join } from "node:path";
import type { DocumentStat } from "../../src/store/source.js";
import { findFiles } from "./list.js";
import { hasSettled } from "./read.js";

type Seen = Pick<Stats, "ino" | "size" | "mtimeMs" | "ctimeMs">;

/** `seen` is set only when any later change is sure to show in it. */
interface Watched {
  path: string;
  seen?: Seen;
}

const IF_ANY = { throwIfNoEntry: false } as const;

/** Looks at a path again, and says whether it may have changed. */
function look(watched: Watched): boolean {
  let now: Stats | undefined;
  try {
    now = statSync(watched.path, IF_ANY);
  } catch {
    // Loading the document names the cause.
  }
  const { seen } = watched;
  if (
    now &&
    now.ctimeMs === seen?.ctimeMs &&
    now.mtimeMs === seen.mtimeMs &&
    now.size === seen.size &&
    now.ino === seen.ino
  )
    return false;
  watched.seen =
    now && hasSettled(now) ? { ino: now.ino, size: now.size, mtimeMs: now.mtimeMs, ctimeMs: now.ctimeMs } : undefined;
  return true;
}

/** Surveys a folder for every search, so a folder in which nothing changed costs one `stat` a file and no more. */
export class FolderStamps {
  readonly #root: string;
  #folders: Watched[] = [];
  #files: (Watched & Pick<DocumentStat, "id" | "problem">)[] = [];
  #stamps: DocumentStat[] | undefined;

  constructor(root: string) {
    this.#root = root;
  }

  take(): readonly DocumentStat[] {
    if (this.#folders.length === 0 || this.#folders.some(look)) this.#walk();
    for (const file of this.#files) if (!file.problem && look(file)) this.#stamps = undefined;
    this.#stamps ??= this.#files.map(({ id, problem, seen }) => ({
      id,
      problem,
      stamp: seen ? `${seen.ino}:${seen.size}:${seen.mtimeMs}:${seen.ctimeMs}` : "",
    }));
    return this.#stamps;
  }

  #walk(): void {
    const folders: Watched[] = [];
    this.#folders = [];
    const found = findFiles(this.#root, (path) => {
      const folder = { path };
      look(folder);
      folders.push(folder);
    });
    this.#files = found.map(({ id, problem }) => ({
      id,
      problem,
      path: join(this.#root, `${id}.json`),
      seen: undefined,
    }));
    this.#folders = folders;
    this.#stamps = undefined;
  }
}
