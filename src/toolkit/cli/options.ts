import { UsageError } from "../errors.js";
import type { Tool } from "../tool.js";
import { dashed, type Flag } from "./flags.js";

/** A flag that the toolkit gives commands. A tool's own input of the same name wins. */
export interface SharedFlag {
  name: string;
  /** As help shows it, if it takes one. */
  value?: string;
  description: string;
  /** Default: every command has it. */
  appliesTo?(tool: Pick<Tool, "paginate" | "cache"> & { job?: unknown }): boolean;
}

export const SHARED_FLAGS: SharedFlag[] = [
  { name: "--json", description: "The structured result, indented" },
  { name: "--compact", description: "The same on one line" },
  { name: "--jsonl", description: "One record of a list to a line, as JSON" },
  { name: "--csv", description: "The records as a table" },
  { name: "--tsv", description: "The same with tabs" },
  { name: "--quiet", description: "One id to a line, or the one selected field" },
  { name: "--select", value: "<a,b.c>", description: "Keep only these fields" },
  { name: "--out", value: "<file>", description: "Write to a new file that only you can read" },
  { name: "--all", description: "Follow every page", appliesTo: ({ paginate }) => paginate !== undefined },
  {
    name: "--max-items",
    value: "<n>",
    description: "Follow pages until this many items have come",
    appliesTo: ({ paginate }) => paginate !== undefined,
  },
  { name: "--agent", description: "As --compact, with no prompt, colour or progress; never confirms" },
  { name: "--yes", description: "Never prompt; never confirms" },
  { name: "--dry-run", description: "Check the arguments and show what would run" },
  { name: "--wait", description: "Wait for the job to end", appliesTo: ({ job }) => job !== undefined },
  {
    name: "--refresh",
    description: "Skip the local cache and fetch again",
    appliesTo: ({ cache }) => cache !== undefined,
  },
  { name: "--version", description: "Print the version; also -V" },
];

/** The shared flags that were typed, by name with dashes. A switch has the value "". */
export type Options = Map<string, string>;

/** The shared flags that apply to a tool's command. */
export function sharedFlagsOf<Context>(tool: Tool<Context>, own: Flag[]): SharedFlag[] {
  return SHARED_FLAGS.filter(
    ({ name, appliesTo }) => (appliesTo?.(tool) ?? true) && !own.some((flag) => flag.name === name),
  );
}

/** The shared flag that a word spells, and the value after its `=`. */
export function sharedFlagIn(word: string, among: SharedFlag[]): { flag?: SharedFlag; inline?: string } {
  const [, spelt = "", inline] = /^--([\w-]+)(?:=(.*))?$/s.exec(word === "-V" ? "--version" : word) ?? [];
  return { flag: among.find(({ name }) => name === `--${dashed(spelt)}`), inline };
}

/** Takes the shared flags out of a command's words. The word after one of the tool's own flags is that flag's value. */
export function takeOptions(argv: string[], shared: SharedFlag[], own: Flag[]): { options: Options; rest: string[] } {
  const [options, rest, words] = [new Map<string, string>(), [] as string[], [...argv]];
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    const { flag, inline } = sharedFlagIn(word, shared);
    if (word === "--") rest.push(word, ...words.splice(0));
    else if (!flag) {
      const takesValue = own.some(({ name, kind }) => name === word && kind !== "boolean");
      rest.push(word, ...words.splice(0, takesValue ? 1 : 0));
    } else if (flag.value) {
      const value = inline ?? (words[0]?.startsWith("--") ? undefined : words.shift());
      if (!value) throw new UsageError(`${flag.name} needs a value: ${flag.name} ${flag.value}`);
      const earlier = flag.name === "--select" ? options.get(flag.name) : undefined;
      options.set(flag.name, earlier ? `${earlier},${value}` : value);
    } else if (inline === undefined || inline === "true") options.set(flag.name, "");
    else if (inline === "false") options.delete(flag.name);
    else throw new UsageError(`${flag.name} takes no value.`);
  }
  return { options, rest };
}
