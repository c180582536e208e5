import { existsSync, readFileSync, statSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";
import ignore, { type Ignore } from "ignore";

/** Git's own default follows the file system. */
const OPTIONS = { ignorecase: ["darwin", "win32"].includes(process.platform), allowRelativePaths: true };

/** One `.gitignore`, and the path from its folder to the one being walked. */
interface Level {
  rules: Ignore;
  prefix: string;
}

/** Called with each path whose change may change what is ignored. */
export type Depends = (path: string) => void;

/** The `.gitignore` rules that hold in one folder. */
export class Gitignore {
  readonly #folder: string;
  /** The nearest file first. Undefined when the whole folder is ignored. */
  readonly #levels: Level[] | undefined;
  readonly #depends: Depends | undefined;

  private constructor(folder: string, above: Level[] | undefined, depends: Depends | undefined) {
    const own = above && rulesIn(folder, depends);
    this.#folder = folder;
    this.#levels = own ? [{ rules: own, prefix: "" }, ...above] : above;
    this.#depends = depends;
  }

  /** The rules in `root`, with those of the repository that it lies in, unless they ignore `root` itself. */
  static at(root: string, depends?: Depends): Gitignore {
    let top = root;
    while (!existsSync(join(top, ".git")) && dirname(top) !== top) top = dirname(top);
    if (top === root || !existsSync(join(top, ".git"))) return new Gitignore(root, [], depends);
    let rules = new Gitignore(top, [], depends);
    for (const name of relative(top, root).split(sep)) {
      depends?.(rules.#folder);
      rules = rules.inside(name);
    }
    return rules.#levels ? rules : new Gitignore(root, [], depends);
  }

  /** A folder's `name` ends in a slash. */
  ignores(name: string): boolean {
    for (const { rules, prefix } of this.#levels ?? []) {
      const { ignored, unignored } = rules.test(prefix + name);
      if (ignored || unignored) return ignored;
    }
    return this.#levels === undefined;
  }

  inside(name: string): Gitignore {
    const levels = this.ignores(`${name}/`) ? undefined : this.#levels;
    const deeper = levels?.map(({ rules, prefix }) => {
      const path = `${prefix}${name}/`;
      // A nearer file has taken the folder back, so this one must not ignore its contents for lying in it.
      const kept = rules.ignores(path) ? ignore(OPTIONS).add([rules, `!/${path.replace(/[\\*?[]/g, "\\$&")}`]) : rules;
      return { rules: kept, prefix: path };
    });
    return new Gitignore(join(this.#folder, name), deeper, this.#depends);
  }
}

function rulesIn(folder: string, depends: Depends | undefined): Ignore | undefined {
  const path = join(folder, ".gitignore");
  try {
    if (!statSync(path, { throwIfNoEntry: false })?.isFile()) return undefined;
    depends?.(path);
    return ignore(OPTIONS).add(readFileSync(path, "utf8"));
  } catch {
    // Like git, go on without a file that cannot be read.
    return undefined;
  }
}
