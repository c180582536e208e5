import { type Stats, statSync } from "node:fs";
import { join } from "node:path";
import type { DocumentStat } from "../../src/store/source.js";
import { findFiles, type Walk } from "./find.js";
import { hasSettled } from "./read.js";

type Seen = Pick<Stats, "ino" | "size" | "mtimeMs" | "ctimeMs">;

/** A file or folder, and its last stats. `seen` is unset while the path is too new for `hasSettled`. */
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
    // Treat the path as changed. Loading the document then reports the error.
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

/** Surveys a folder before each search. If nothing has changed, that costs one `stat` for each file and folder. */
export class FolderStamps {
  readonly #root: string;
  readonly #markdown: Walk["markdown"];
  /** The folders and `.gitignore` files, which decide what is found. */
  #folders: Watched[] = [];
  #files: (Watched & Pick<DocumentStat, "id" | "problem">)[] = [];
  #stamps: DocumentStat[] | undefined;

  constructor(root: string, markdown: Walk["markdown"]) {
    this.#root = root;
    this.#markdown = markdown;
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
    const reading = (path: string): void => {
      const folder = { path };
      look(folder);
      folders.push(folder);
    };
    const found = findFiles(this.#root, { markdown: this.#markdown, reading });
    this.#files = found.map(({ id, name, problem }) => ({
      id,
      problem,
      path: join(this.#root, name),
      seen: undefined,
    }));
    this.#folders = folders;
    this.#stamps = undefined;
  }
}
