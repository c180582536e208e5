import { readdir, readFile, stat } from "node:fs/promises";
import { join } from "node:path";
import { dashed, flagsOf } from "../cli/flags.js";
import { SHARED_FLAGS, sharedFlagIn, sharedFlagsOf } from "../cli/options.js";
import { messageOf } from "../errors.js";
import { didYouMean } from "../nearest.js";
import { Runtime } from "../runtime.js";
import { flagOf, readSettings } from "../settings.js";
import type { Tool } from "../tool.js";
import type { Fault } from "./finding.js";
import { mentionsIn } from "./mentions.js";
import { commandsOf, type Subject } from "./subject.js";

/** `<command>`, `[flags]`, `…` or `$NAME`. */
const PLACEHOLDER = /^([<[{…$]|\.\.\.)/;
const EVERYWHERE = ["--help", "-h", "--version", "-V"];

/** Checks the command lines in Markdown files, and in those of folders. None is run. */
export async function docsFaults<Context>(subject: Subject<Context>, paths: string[]): Promise<Fault[]> {
  const { name } = subject.app.definition;
  const builtIn = await Promise.all(subject.builtins.map((builtin) => commandsOf(builtin, subject)));
  const faults: Fault[] = [];
  for (const path of paths) {
    try {
      for (const file of await markdownFiles(path)) {
        const text = new TextDecoder("utf-8", { fatal: true }).decode(await readFile(file));
        for (const { line, words } of mentionsIn(text, [name, `${name}-cli`, `${name}-mcp`])) {
          const commands = [...commandsUnder(subject, words), ...builtIn.flat()];
          for (const problem of problemsOf(subject, commands, words)) faults.push([`${file}:${line}`, problem]);
        }
      }
    } catch (error) {
      faults.push([path, `It could not be read: ${messageOf(error)}`]);
    }
  }
  return faults;
}

async function markdownFiles(path: string): Promise<string[]> {
  if (!(await stat(path)).isDirectory()) return [path];
  const names = (await readdir(path, { recursive: true })).filter(
    (name) => /\.(md|markdown|mdx)$/i.test(name) && !name.includes("node_modules"),
  );
  if (names.length === 0) throw new Error("the folder has no Markdown file.");
  return names.sort().map((name) => join(path, name));
}

/** The app's commands under a line's own settings, since a setting may add a command or a flag. */
function commandsUnder<Context>({ app, env, settings, runtime }: Subject<Context>, typed: string[]): Tool<Context>[] {
  const usual = runtime.all("cli");
  try {
    const given = readSettings(settings, typed, env, (word) => word === "mcp");
    if (given.rest.length === typed.length) return usual;
    return [...new Runtime(app.definition, given.settings, env, () => {}).all("cli"), ...usual];
  } catch {
    // Documents often give a setting a placeholder, or no value.
    return usual;
  }
}

function problemsOf<Context>(subject: Subject<Context>, commands: Tool<Context>[], typed: string[]): string[] {
  // Treat every setting's value as optional, since documents often name a flag without one.
  const settings = subject.settings.map(({ flag }) => ({ flag: flag?.replace(/<.*>/, "[value]"), description: "" }));
  const { rest } = readSettings(settings, typed, {}, (word) => word === "mcp");
  let start = 0;
  for (;;) {
    const { flag, inline } = sharedFlagIn(rest[start] ?? "", SHARED_FLAGS);
    if (!flag && rest[start] !== "help") break;
    start += flag?.value && inline === undefined ? 2 : 1;
  }
  const [first = "mcp", second = "--help", third = ""] = rest.slice(start);
  if (PLACEHOLDER.test(first)) return [];
  const named = (words: string): Tool<Context> | undefined =>
    commands.find(({ command, aliases }) => command === words || aliases?.includes(words));
  const isParent = (words: string): boolean => commands.some(({ command }) => command.startsWith(`${words} `));
  const family = isParent(first);
  if (isParent(`${first} ${second}`) && PLACEHOLDER.test(third)) return [];
  const tool = named(`${first} ${second} ${third}`) ?? named(`${first} ${second}`) ?? named(first);
  // A parent that takes no bare word, such as `data`, can only be followed by a sub-command.
  const lost = family && !named(`${first} ${second}`) && !tool?.positional?.length;
  if (lost && PLACEHOLDER.test(second)) return [];
  const unknown = family ? lost && !second.startsWith("-") : !tool && first !== "mcp" && !first.startsWith("-");
  if (unknown) {
    const [wanted, known] = [family ? `${first} ${second}` : first, commands.map(({ command }) => command)];
    return [`There is no command "${wanted}".${didYouMean(wanted, known)}`];
  }

  const own = tool ? flagsOf(tool) : [];
  const known = [
    ...EVERYWHERE,
    ...own.flatMap(({ name, kind }) => (kind === "boolean" ? [name, `--no-${name.slice(2)}`] : name)),
    ...(tool ? ["--input", ...sharedFlagsOf(tool, own).map(({ name }) => name)] : []),
  ];
  const words = rest.slice(tool ? 0 : start, rest.includes("--") ? rest.indexOf("--") : undefined);
  const guesses = [...known, ...settings.flatMap((setting) => flagOf(setting) ?? [])];
  return words
    .flatMap((word) => /^\[?(--?[a-z][\w-]*)/i.exec(word)?.[1] ?? [])
    .filter((flag) => !known.includes(flag) && !known.includes(dashed(flag)))
    .map((flag) => `${tool?.command ?? subject.app.definition.name} has no flag ${flag}.${didYouMean(flag, guesses)}`);
}
