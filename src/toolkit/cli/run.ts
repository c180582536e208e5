import { UsageError } from "../errors.js";
import { didYouMean } from "../nearest.js";
import { failed } from "../results/outcome.js";
import type { Runtime } from "../runtime.js";
import type { Setting } from "../settings.js";
import type { Tool } from "../tool.js";
import { readArguments } from "./arguments.js";
import { type Builtin, builtinTools, type Cli } from "./builtin.js";
import { BUILTINS } from "./builtins.js";
import { execute } from "./execute.js";
import { flagsOf, respell } from "./flags.js";
import { commandList, MCP_SUMMARY, section, sharedHelp, toolRow } from "./help.js";
import { type Io, writeSafely } from "./io.js";
import { match } from "./match.js";
import { SHARED_FLAGS, sharedFlagIn, sharedFlagsOf, takeOptions } from "./options.js";
import { formatOf } from "./output/format.js";
import { outputOf, print } from "./output/output.js";

const HELP = ["--help", "-h"];

/** Runs one command line, its settings already taken out, and returns the exit code. */
export async function runCommand<Context>(
  runtime: Runtime<Context>,
  settings: Setting[],
  argv: string[],
  io: Io,
  ownBuiltins: Builtin[] = [],
): Promise<number> {
  const { name, version } = runtime.app;
  const own = runtime.all("cli");
  const builtins = [...BUILTINS, ...ownBuiltins].filter(
    (builtin) => !match(own, [builtin.name]) && (builtin.appliesTo?.(own) ?? true),
  );
  const cli = { runtime, settings, io, builtins };
  const say = (text: string): number => {
    writeSafely(io.stdout, text);
    return 0;
  };
  let { output, rest } = outputOf(argv);
  let tool: Tool<Context> | undefined;
  try {
    const leading = leadingFlags(rest);
    const typed = rest.slice(leading.length);
    const words = typed[0] === "help" && !match(own, typed) ? [...typed.slice(1), "--help"] : typed;
    const [first = "--help"] = words;
    if (leading.includes("--version") || leading.includes("-V")) return say(`${version}\n`);
    if (HELP.includes(first)) return say(commandList(cli));
    if (first === "mcp") {
      // Serving starts before this runs, so only a line with further flags gets here.
      if (!words.some((word) => HELP.includes(word))) throw new UsageError("mcp takes settings only.");
      return say(`Usage: ${name} mcp [settings]\n\n${MCP_SUMMARY}\n${sharedHelp([], settings)}`);
    }

    const tools = match(own, words) ? own : [...own, ...(await builtinTools(cli, first))];
    const found = match(tools, words);
    if (!found) return say(subCommands(cli, tools, words));
    tool = found.tool;
    const flags = flagsOf(tool);
    const shared = sharedFlagsOf(tool, flags);
    const taken = takeOptions(respell([...leading, ...found.rest], flags), shared, flags);
    if (taken.options.has("--version")) return say(`${version}\n`);
    const format = formatOf(taken.options, output);
    output = format.output;
    const read = await readArguments(runtime.app, tool, taken.rest, io);
    if ("help" in read) return say(read.help + sharedHelp(shared, settings));
    return await execute(cli, tool, read.input, taken.options, format);
  } catch (error) {
    return print(failed(error, tool, runtime.secrets), output, io, tool ? `${name} ${tool.command}` : name);
  }
}

/** The shared flags that stand before the command, with their values. */
function leadingFlags(argv: string[]): string[] {
  for (let at = 0; ; ) {
    const { flag, inline } = sharedFlagIn(argv[at] ?? "", SHARED_FLAGS);
    if (!flag) return argv.slice(0, at);
    at += flag.value && inline === undefined ? 2 : 1;
  }
}

/** The list of a first word's sub-commands. Words that ask for anything else name no command. */
function subCommands<Context>({ runtime, builtins }: Cli<Context>, tools: Tool<Context>[], words: string[]): string {
  const [first = "", second = "--help"] = words;
  const { name } = runtime.app;
  const family = tools.filter(({ command }) => command.startsWith(`${first} `));
  if (family.length > 0 && HELP.includes(second)) {
    return `Usage: ${name} ${first} <command> [flags]\n${section("Commands", family.map(toolRow))}`;
  }
  if (first.startsWith("-")) throw new UsageError(`unknown option '${first}'`);
  const typed = family.length > 0 ? `${first} ${second}` : first;
  const known = tools
    .filter((tool) => runtime.offers(tool))
    .flatMap(({ command, aliases = [] }) => [command, ...aliases]);
  const guess = didYouMean(typed, [...known, "mcp", ...builtins.map((builtin) => builtin.name)]);
  throw new UsageError(`unknown command '${typed}'.${guess}`);
}
