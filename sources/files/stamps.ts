import { lstatSync, type Stats, statSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { markdownExtension } from "../../src/formats/choose-format.js";
import type { DocumentStat } from "../../src/store/source.js";
import { FolderEvents } from "./events.js";
import { findFiles, type Walk } from "./find.js";
import { hasSettled, originOf } from "./read.js";

type Seen = Pick<Stats, "ino" | "size" | "mtimeMs" | "ctimeMs">;

/** A file or folder, and its last stats. `seen` is unset while the path is too new for `hasSettled`. */
interface Checked {
  path: string;
  seen?: Seen;
  /** It is a symbolic link or has a hard one, so it can be written from a folder that is not watched. */
  isLinked?: boolean;
}

type File = Checked & Pick<DocumentStat, "id" | "problem">;

const IF_ANY = { throwIfNoEntry: false } as const;
/** How often a watched folder is checked in full, for writes that raise no event. */
const SWEEP_MS = 60_000;
/** Watching ends after this many sweeps with no search between them. */
const IDLE_SWEEPS = 30;

/** Looks at a path again, and says whether it may have changed. */
function look(checked: Checked): boolean {
  let now: Stats | undefined;
  try {
    const own = lstatSync(checked.path, IF_ANY);
    now = own?.isSymbolicLink() ? statSync(checked.path, IF_ANY) : own;
    checked.isLinked = now !== own || (own?.nlink ?? 0) > 1;
  } catch {
    // Treat the path as changed. Loading the document then reports the error.
  }
  const { seen } = checked;
  if (
    now &&
    now.ctimeMs === seen?.ctimeMs &&
    now.mtimeMs === seen.mtimeMs &&
    now.size === seen.size &&
    now.ino === seen.ino
  )
    return false;
  checked.seen =
    now && hasSettled(now) ? { ino: now.ino, size: now.size, mtimeMs: now.mtimeMs, ctimeMs: now.ctimeMs } : undefined;
  return true;
}

/** The stamps of a folder's files. The result is the same array for as long as none of them changes. */
export class FolderStamps {
  readonly #root: string;
  readonly #markdown: Walk["markdown"];
  /** By path. Empty when the folder must be walked. */
  #folders = new Map<string, Checked>();
  /** What decides which files are ignored: `.gitignore` files, and the repository's folders above the root. */
  #rules: Checked[] = [];
  #files = new Map<string, File>();
  /** The files that events do not cover: linked ones, and those that have no stamp yet. */
  readonly #unwatched = new Set<File>();
  #rootOrigin: string | undefined;
  #stamps: DocumentStat[] | undefined;
  #watch: { events: FolderEvents; timer: NodeJS.Timeout; idleSweeps: number } | undefined;
  #use: "unused" | "used" | "closed" = "unused";

  constructor(root: string, markdown: Walk["markdown"]) {
    this.#root = root;
    this.#markdown = markdown;
  }

  /** Checks everything. If nothing has changed, that costs one `stat` for each file and folder. */
  sweep(): readonly DocumentStat[] {
    if (this.#folders.size === 0 || [...this.#folders.values(), ...this.#rules].some(look)) this.#walk();
    return this.#check(this.#files.values());
  }

  /** Checks only what events name. Watching begins with the second call, so a command that searches once has no part in it. */
  async watched(): Promise<readonly DocumentStat[]> {
    if (this.#use === "unused") this.#use = "used";
    else if (this.#use === "used" && !this.#watch) this.#startWatching();
    await this.#watch?.events.drain();
    if (this.#watch) this.#watch.idleSweeps = 0;
    if (!this.#watch?.events.works) return this.sweep();
    const changed = this.#watch.events.take();
    if (!changed || this.#mustWalk(changed)) {
      this.#walk();
      return this.#check(this.#files.values());
    }
    return this.#check([...this.#unwatched, ...[...changed].flatMap((path) => this.#files.get(path) ?? [])]);
  }

  close(): void {
    this.#use = "closed";
    this.#stopWatching();
  }

  #startWatching(): void {
    const tick = (): void => {
      try {
        if (++watch.idleSweeps > IDLE_SWEEPS) this.#stopWatching();
        else if (watch.events.works) this.sweep();
      } catch {
        // The next search walks again, and reports the cause.
      }
    };
    const watch = { events: new FolderEvents(), timer: setInterval(tick, SWEEP_MS).unref(), idleSweeps: 0 };
    this.#watch = watch;
    // The watches are set by a walk.
    if (watch.events.works) this.#folders.clear();
  }

  #stopWatching(): void {
    clearInterval(this.#watch?.timer);
    this.#watch?.events.close();
    this.#watch = undefined;
  }

  /** Whether there may be other files than the last walk found. */
  #mustWalk(changed: Set<string>): boolean {
    // No event tells that a folder above the root was moved, and another put in its place.
    if (this.#folders.size === 0 || this.#originOfRoot() !== this.#rootOrigin || this.#rules.some(look)) return true;
    return [...changed].some((path) => {
      const name = basename(path);
      if (this.#folders.has(path) || name === ".gitignore" || name === ".git") return true;
      if (name.startsWith(".")) return false;
      const [known, kind] = [this.#files.get(path), kindOf(path)];
      if (known) return kind !== "file" || known.problem !== undefined;
      return kind === "file" ? /\.json$/i.test(name) || markdownExtension(name) !== undefined : kind !== "missing";
    });
  }

  #originOfRoot(): string | undefined {
    try {
      return originOf(statSync(this.#root, { bigint: true }));
    } catch {
      // A walk reports what is wrong with the root.
      return undefined;
    }
  }

  #check(files: Iterable<File>): readonly DocumentStat[] {
    for (const file of files) {
      const before = file.seen;
      if (file.problem) continue;
      if (look(file) && (before || file.seen)) this.#stamps = undefined;
      if (file.isLinked || !file.seen) this.#unwatched.add(file);
      else this.#unwatched.delete(file);
    }
    this.#stamps ??= Array.from(this.#files.values(), ({ id, problem, seen }) => ({
      id,
      problem,
      stamp: seen ? `${seen.ino}:${seen.size}:${seen.mtimeMs}:${seen.ctimeMs}` : "",
    }));
    return this.#stamps;
  }

  #walk(): void {
    const [folders, rules] = [new Map<string, Checked>(), [] as Checked[]];
    const checked = (path: string): Checked => {
      const one = { path };
      look(one);
      return one;
    };
    const find = (watch?: (folder: string) => void): ReturnType<typeof findFiles> =>
      findFiles(this.#root, {
        markdown: this.#markdown,
        depends: (path) => rules.push(checked(path)),
        entering: (folder) => {
          const path = resolve(folder);
          watch?.(path);
          folders.set(path, checked(path));
        },
      });
    this.#folders.clear();
    this.#rootOrigin = this.#originOfRoot();
    const found = this.#watch ? this.#watch.events.watching(find) : find();
    this.#files = new Map();
    for (const { id, name, problem } of found) {
      const path = join(this.#root, name);
      this.#files.set(path, { id, problem, path, seen: undefined, isLinked: false });
    }
    [this.#folders, this.#rules, this.#stamps] = [folders, rules, undefined];
    this.#unwatched.clear();
  }
}

function kindOf(path: string): "file" | "missing" | "other" {
  try {
    const stats = lstatSync(path, IF_ANY);
    return stats ? (stats.isFile() ? "file" : "other") : "missing";
  } catch {
    // A walk reports what is wrong with the path.
    return "other";
  }
}
