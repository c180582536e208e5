import { isUtf8 } from "node:buffer";
import { existsSync, mkdirSync, readdirSync, realpathSync, renameSync, rmdirSync, rmSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import { nanoid } from "nanoid";
import { CoscribeError } from "../../src/document/errors.js";
import { idOf, isRetired, tokenOf } from "../../src/state/identity.js";
import type { ThreadFiles } from "../../src/store/source.js";
import { diskError, idProblem } from "./paths.js";
import { readDocument, statIfAny } from "./read.js";
import { flushFolder, writeTemp } from "./write.js";

const FILE = /^([\w-]{1,64})\.json$/;

/** `.coscribe/comments/<document id>/<thread>.json`. The threads of a deleted document wait under `.deleted/<token>/`. */
export class FolderThreads implements ThreadFiles {
  readonly #root: string;

  constructor(root: string) {
    this.#root = join(root, ".coscribe", "comments");
  }

  documents(): string[] {
    const under = (id: string): string[] => {
      const entries = readdirSync(join(this.#root, id), { withFileTypes: true });
      const folders = entries.filter((entry) => entry.isDirectory() && !idProblem(entry.name));
      const inner = folders.flatMap(({ name }) => under(id ? `${id}/${name}` : name));
      return id && entries.some(({ name }) => FILE.test(name)) ? [id, ...inner] : inner;
    };
    return onDisk("listed", () => (existsSync(this.#root) && !isLinked(this.#root) ? under("") : []));
  }

  stamps(key: string): Map<string, string> {
    return onDisk("read", () => {
      const folder = this.#folder(key);
      const files =
        folder && existsSync(folder) && !isLinked(folder) ? readdirSync(folder, { withFileTypes: true }) : [];
      return new Map(
        files.flatMap((file): [string, string][] => {
          const id = file.isFile() && FILE.exec(file.name)?.[1];
          const stats = id && statIfAny(`${folder}${sep}${file.name}`);
          // The time of the last status change is left out, since moving the file changes it.
          return id && stats ? [[id, `${stats.ino}.${stats.size}.${stats.mtimeNs}`]] : [];
        }),
      );
    });
  }

  read(key: string, id: string): string {
    const bytes = onDisk("read", () => readDocument(join(this.#folder(key) ?? "", `${id}.json`))?.bytes);
    // The letters of another encoding would be written back as U+FFFD, so such a file counts as unreadable.
    return bytes && isUtf8(bytes) ? bytes.toString() : "";
  }

  async write(key: string, put: { id: string; body: string }[], remove: string[]): Promise<void> {
    const folder = onDisk("saved", () => this.#made(key));
    const temps = put.map(() => join(folder, `.${nanoid(8)}.tmp`));
    try {
      // All are written before any is put in place, so that a full disk changes nothing.
      for (const [at, { body }] of put.entries())
        await writeTemp(temps[at] as string, Buffer.from(body), undefined, async () => {});
      for (const [at, { id }] of put.entries()) renameSync(temps[at] as string, join(folder, `${id}.json`));
      for (const id of remove) rmSync(join(folder, `${id}.json`), { force: true });
      for (const changed of [folder, dirname(folder)]) flushFolder(changed);
    } catch (error) {
      for (const temp of temps) rmSync(temp, { force: true });
      throw diskError(error, "saved", "A comment");
    } finally {
      this.#prune(folder);
    }
  }

  move(from: string, to: string, id: string): void {
    onDisk("moved", () => {
      const folder = this.#folder(from);
      if (!folder || !existsSync(join(folder, `${id}.json`)) || isLinked(folder)) return;
      const target = join(this.#made(to), `${id}.json`);
      // A checkout that renamed the document may have put a later version of the thread there.
      if (existsSync(target)) rmSync(join(folder, `${id}.json`));
      else renameSync(join(folder, `${id}.json`), target);
      this.#prune(folder);
    });
  }

  /** Undefined for an id that no file can have. */
  #folder(key: string): string | undefined {
    if (idProblem(idOf(key))) return undefined;
    return isRetired(key) ? join(this.#root, ".deleted", tokenOf(key), idOf(key)) : join(this.#root, key);
  }

  #made(key: string): string {
    const folder = this.#folder(key);
    let nearest = folder ?? this.#root;
    while (!existsSync(nearest)) nearest = dirname(nearest);
    if (!folder || isLinked(nearest))
      throw new CoscribeError("SOURCE_UNAVAILABLE", "Comments are not saved through a link in .coscribe/comments.", {
        retryable: false,
      });
    mkdirSync(folder, { recursive: true });
    return folder;
  }

  /** Removes the folders that are left empty. */
  #prune(folder: string): void {
    try {
      for (let at = folder; relative(this.#root, at); at = dirname(at)) rmdirSync(at);
    } catch {
      // The first folder that still holds something ends it.
    }
  }
}

/** The folder may come from a clone, whose links can lead anywhere. */
function isLinked(path: string): boolean {
  return realpathSync.native(path).normalize().toLowerCase() !== path.normalize().toLowerCase();
}

function onDisk<T>(action: string, work: () => T): T {
  try {
    return work();
  } catch (error) {
    throw diskError(error, action, "A comment");
  }
}
