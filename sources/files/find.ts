import { readdirSync } from "node:fs";
import { join } from "node:path";
import { markdownExtension } from "../../src/formats/choose-format.js";
import { messageOf } from "../../src/toolkit/errors.js";
import { type Depends, Gitignore } from "./gitignore.js";
import { diskError, idProblem, linkProblem } from "./paths.js";
import { statIfAny } from "./read.js";

/** A file that may be a document, or a folder that is not entered. `name` is its path under the root. */
export interface Found {
  id: string;
  name: string;
  problem?: string;
}

export interface Walk {
  /** Which Markdown files to find: none, those that no `.gitignore` names, or all. */
  markdown: "none" | "listed" | "all";
  /** Called before each folder is read. */
  entering?(folder: string): void;
  depends?: Depends;
}

/** The folder's documents, in id order, without hidden files and `node_modules`. */
export function findFiles(root: string, { markdown, entering, depends }: Walk): Found[] {
  const walk = (prefix: string, rules: Gitignore | undefined): Found[] => {
    entering?.(join(root, prefix));
    const entries = readdirSync(join(root, prefix), { withFileTypes: true });
    let names: Set<string> | undefined;
    return entries.flatMap((entry): Found[] => {
      const name = prefix + entry.name;
      if (entry.name.startsWith(".") || entry.name === "node_modules") return [];
      const isMarkdown = markdown !== "none" && markdownExtension(name) !== undefined;
      try {
        if (entry.isDirectory()) return walk(`${name}/`, rules?.inside(entry.name));
        if (isMarkdown && rules?.ignores(entry.name)) return [];
        if (entry.isSymbolicLink() && statIfAny(join(root, name))?.isDirectory())
          return [{ id: `${name}/`, name, problem: "Linked folders are not entered." }];
        const problem = isMarkdown && entry.isSymbolicLink() && linkProblem(join(root, name));
        if (problem) return [{ id: name, name, problem: `It cannot be opened: ${problem}.` }];
      } catch (error) {
        return [{ id: name, name, problem: messageOf(diskError(error, "read")) }];
      }
      if (!isMarkdown) return /\.json$/i.test(name) ? [named(name.slice(0, -".json".length), name)] : [];
      names ??= new Set(entries.map((other) => other.name));
      if (!names.has(`${entry.name}.json`)) return [named(name, name)];
      return [
        { id: name, name, problem: `${entry.name}.json beside this Markdown file has its id. Rename one of them.` },
      ];
    });
  };
  const found = walk("", markdown === "listed" ? Gitignore.at(root, depends) : undefined);
  // Of two files with one id, the Markdown file comes first, so that a page never ends between them.
  return found.sort((a, b) => ((a.id === b.id ? a.name < b.name : a.id < b.id) ? -1 : 1));
}

function named(id: string, name: string): Found {
  const problem = name === id || name.endsWith(".json") ? idProblem(id) : "its extension is not .json in lower case";
  return { id, name, ...(problem && { problem: `The name cannot be an id: ${problem}.` }) };
}
