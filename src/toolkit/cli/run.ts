import { Command, CommanderError, Option } from "commander";
import { UsageError } from "../errors.js";
import { failed, type Outcome } from "../outcome.js";
import type { Runtime } from "../runtime.js";
import { type Setting, variablesOf } from "../settings.js";
import type { Answer, Tool } from "../tool.js";
import { askAtTerminal } from "./ask.js";
import { commandLine, type Flag, flagsOf, readFlag, respell } from "./flags.js";
import { type Io, readJson, wantsColour } from "./io.js";
import { outputOf, print } from "./output.js";

/** Runs one command line, its settings already taken out, and returns the exit code. */
export async function runCommand<Context>(
  runtime: Runtime<Context>,
  settings: Setting[],
  argv: string[],
  io: Io,
): Promise<number> {
  const { name, version, description, title } = runtime.app;
  const { output, rest } = outputOf(argv);
  const tools = runtime.all("cli");
  const chosen = tools.find((tool) => [tool.command, ...(tool.aliases ?? [])].includes(rest[0] ?? ""));
  const program = new Command(name)
    .description(description ?? title ?? "")
    .version(version)
    .exitOverride()
    .configureOutput({ writeOut: (text) => io.stdout.write(text), writeErr: () => {} })
    .addHelpText("afterAll", () => sharedHelp(settings));
  program
    .command("mcp")
    .description("Serve MCP, over stdio unless a setting says otherwise")
    .action(() => {
      // Serving starts before this parser runs, so only a line with output flags gets here.
      throw new UsageError("mcp takes settings only.");
    });

  let outcome: Outcome | undefined;
  for (const tool of tools) {
    const command = program
      .command(tool.command, { hidden: !runtime.offers(tool) })
      .aliases(tool.aliases ?? [])
      .summary(tool.risk === "read" ? tool.title : `${tool.title} [${tool.risk}]`);
    addInputs(command, tool, io, async (input) => {
      const caller = { surface: "cli", clientName: "cli", signal: new AbortController().signal } as const;
      outcome = await runtime.call(tool.name, input, {
        ...caller,
        colour: wantsColour(io),
        emit: (early): void => void print(early, output === "text" ? output : "compact", io, name),
        approve: (question): Promise<Answer> => askAtTerminal(question, io),
      });
    });
  }

  try {
    if (rest.length === 0) program.outputHelp();
    else await program.parseAsync(chosen ? respell(rest, flagsOf(chosen)) : rest, { from: "user" });
  } catch (error) {
    if (error instanceof CommanderError && error.exitCode === 0) return 0;
    const usage = error instanceof CommanderError && error.message.replace(/^error: /, "").replace("\n", " ");
    outcome = failed(usage ? new UsageError(usage) : error, chosen);
  }
  return outcome ? print(outcome, output, io, chosen ? `${name} ${chosen.command}` : name) : 0;
}

function addInputs<Context>(
  command: Command,
  tool: Tool<Context>,
  io: Io,
  run: (input: Record<string, unknown>) => Promise<void>,
): void {
  const flags = flagsOf(tool);
  const typed = new Map<Flag, string[]>();
  const note = (flag: Flag, word: string): unknown => typed.set(flag, [...(typed.get(flag) ?? []), word]);
  const bare = (tool.positional ?? []).flatMap((key) => flags.filter((flag) => flag.key === key));
  for (const flag of bare) command.argument(`[${flag.key}${flag.kind === "list" ? "..." : ""}]`, helpOf(flag));
  for (const flag of flags) {
    const name = flag.name.slice(2);
    const value = flag.kind === "boolean" ? "" : ` <${flag.schema.enum?.join("|") ?? flag.kind}>`;
    command.addOption(new Option(`${flag.name}${value}`, helpOf(flag)).hideHelp(bare.includes(flag)));
    command.on(`option:${name}`, (word?: string) => note(flag, word ?? "true"));
    if (flag.kind !== "boolean") continue;
    command.addOption(new Option(`--no-${name}`).hideHelp()).on(`option:no-${name}`, () => note(flag, "false"));
  }
  const ownsInput = flags.some((flag) => flag.name === "--input");
  if (!ownsInput) command.option("--input <json>", "Every argument as one JSON object, @file or -; flags override it");

  const examples = (tool.examples ?? []).map(
    ({ description, args }) => `  # ${description}\n  ${command.parent?.name()} ${commandLine(tool, args)}`,
  );
  command
    .description(`${tool.description}\n\nRisk: ${tool.risk}`)
    .addHelpText("after", examples.length > 0 ? `\nExamples:\n${examples.join("\n")}` : "")
    .action(async () => {
      bare.forEach((flag, index) => {
        const words: string[] = [command.processedArgs[index] ?? []].flat();
        if (words.length > 0 && typed.has(flag) && flag.kind !== "list") {
          throw new UsageError(`${flag.key} is given twice, as a word and as ${flag.name}.`);
        }
        for (const word of words) note(flag, word);
      });
      const whole: string | undefined = ownsInput ? undefined : command.opts().input;
      const input = whole === undefined ? {} : await readJson("--input", whole, io);
      if (typeof input !== "object" || input === null || Array.isArray(input)) {
        throw new UsageError("--input must be a JSON object of arguments.");
      }
      const given: [string, unknown][] = [];
      for (const [flag, words] of typed) given.push([flag.key, await readFlag(flag, words, io)]);
      await run({ ...input, ...Object.fromEntries(given) });
    });
}

function helpOf({ schema, required, kind }: Flag): string {
  const notes = [
    kind === "json" && "JSON, @file or -",
    required && "required",
    schema.default !== undefined && `default ${JSON.stringify(schema.default)}`,
  ].filter(Boolean);
  return [schema.description, notes.length > 0 && `(${notes.join("; ")})`].filter(Boolean).join(" ");
}

function sharedHelp(settings: Setting[]): string {
  const rows = settings.map((setting) => {
    const [variable] = variablesOf(setting);
    const also = setting.flag && variable ? ` [${variable}]` : "";
    return `  ${(setting.flag ?? variable ?? "").padEnd(28)} ${setting.description}${also}`;
  });
  const output = [
    `  ${"--json".padEnd(28)} The structured result, indented`,
    `  ${"--compact".padEnd(28)} The same on one line`,
  ];
  return `\nOutput:\n${output.join("\n")}\n\nSettings:\n${rows.join("\n")}`;
}
