import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import type { Dialect } from "../../src/document/model.js";
import { cli } from "./cli.js";
import { command, type Folder, type Loose, p } from "./folder.js";

export const DIALECTS: Dialect[] = ["blok2", "blok1", "editorjs"];
export const GONE = "The document was deleted or moved away. Put it back to resume.";
export const hasPrlimit = existsSync("/usr/bin/prlimit");

/** A paragraph for each text, whose id is its first word. Editor.js blocks have no ids. */
export function documentOf(texts: string[], dialect: Dialect = "blok2") {
  const block = (text: string) => {
    const id = text.split(" ")[0] as string;
    if (dialect === "blok2") return p(id, text);
    return { type: "paragraph", data: { text }, ...(dialect === "blok1" && { id, parent: null }) };
  };
  return { blocks: texts.map(block) };
}

export function textsIn({ blocks }: Loose): string[] {
  return blocks.map(({ data: { text } }: Loose) =>
    typeof text === "string" ? text : text.map((run: Loose) => run.text).join(""),
  );
}

/** The text of each file under a folder by its path, in order, without hidden ones. */
export function filesIn(dir: string): Record<string, string> {
  const names = readdirSync(dir, { recursive: true, encoding: "utf8" }).filter((name) => !/(^|\/)\./.test(name));
  const files = names.sort().filter((name) => statSync(join(dir, name)).isFile());
  return Object.fromEntries(files.map((name) => [name, readFileSync(join(dir, name), "utf8")]));
}

export const add = (markdown: string) => [command("markdown.insert", { markdown })];
export const UNDO = [command("history.undo")];

export const notSaving = (cause: string) => [
  { code: "NOT_SAVING", message: `The edit is in the room, but is not being saved to the document. ${cause}` },
];

/** The ids of the batches in a document's log, newest first, and of its proposals. */
export async function keptOf(env: Record<string, string>, id: string) {
  const [log, listed] = await Promise.all([
    cli(["log", id, "--json"], env),
    cli(["proposals", "list", id, "--json"], env),
  ]);
  return {
    batches: log.json().entries.flatMap(({ batchId }: Loose) => batchId ?? []),
    proposals: listed.json().proposals.map(({ proposalId }: Loose) => proposalId),
  };
}

export async function strandedIn(env: Record<string, string>, ...flags: string[]): Promise<Loose[]> {
  return (await cli(["recover", "--json", ...flags], env)).json().stranded;
}

export async function roomEditsCheck(env: Record<string, string>): Promise<Loose> {
  return (await cli(["doctor", "--network", "--json"], env))
    .json()
    .checks.find(({ name }: Loose) => name === "room edits");
}

/** Makes the folder a repository with one commit on `main`, and returns the function that runs git there. */
export function repository({ dir, root }: Folder) {
  const env = { PATH: process.env.PATH, HOME: root, GIT_CONFIG_NOSYSTEM: "1" };
  const who = ["-c", "user.name=Ada", "-c", "user.email=ada@example.com"];
  const git = (...args: string[]) => void execFileSync("git", [...who, ...args], { cwd: dir, env, stdio: "pipe" });
  git("init", "-b", "main");
  git("add", ".");
  git("commit", "-m", "First");
  return git;
}

/** To a process, a limit on the size of its files is a disk that is full. */
export function limitFiles(pid: number | undefined, bytes: number | "unlimited") {
  execFileSync("prlimit", ["--pid", String(pid), `--fsize=${bytes}:`]);
}
