import { Command, CommanderError, Option } from "commander";
import { UsageError } from "../errors.js";
import { isRecord } from "../results/dotted.js";
import type { Tool } from "../tool.js";
import { commandLine, type Flag, flagsOf, readFlag } from "./flags.js";
import { type Io, readJson } from "./io.js";

/** The arguments that a command's words give, or its help if they ask for that. */
export async function readArguments<Context>(
  app: { name: string },
  tool: Tool<Context>,
  argv: string[],
  io: Io,
): Promise<{ input: Record<string, unknown> } | { help: string }> {
  let help = "";
  const command = new Command(`${app.name} ${tool.command}`)
    .exitOverride()
    .configureOutput({ writeOut: (text) => (help += text), writeErr: () => {} });
  const flags = flagsOf(tool);
  const typed = new Map<Flag, string[]>();
  const note = (flag: Flag, word: string): unknown => typed.set(flag, [...(typed.get(flag) ?? []), word]);
  const bare = (tool.positional ?? []).flatMap((key) => flags.filter((flag) => flag.key === key));
  for (const flag of bare) command.argument(`[${flag.key}${flag.kind === "list" ? "..." : ""}]`, helpOf(flag));
  for (const flag of flags) {
    const name = flag.name.slice(2);
    const value = flag.kind === "boolean" ? "" : ` <${flag.choices?.join("|") ?? flag.kind}>`;
    command.addOption(new Option(`${flag.name}${value}`, helpOf(flag)).hideHelp(bare.includes(flag)));
    command.on(`option:${name}`, (word?: string) => note(flag, word ?? "true"));
    if (flag.kind !== "boolean") continue;
    command.addOption(new Option(`--no-${name}`).hideHelp()).on(`option:no-${name}`, () => note(flag, "false"));
  }
  const ownsInput = flags.some((flag) => flag.name === "--input");
  if (!ownsInput) command.option("--input <json>", "Every argument as one JSON object, @file or -; flags override it");

  const examples = (tool.examples ?? []).map(
    ({ description, args }) => `  # ${description}\n  ${app.name} ${commandLine(tool, args)}`,
  );
  command
    .description(`${tool.description}\n\nRisk: ${tool.risk}`)
    .addHelpText("after", examples.length > 0 ? `\nExamples:\n${examples.join("\n")}` : "");
  try {
    command.parse(argv, { from: "user" });
  } catch (error) {
    if (!(error instanceof CommanderError)) throw error;
    if (error.exitCode === 0) return { help };
    throw new UsageError(error.message.replace(/^error: /, "").replace("\n", " "));
  }

  bare.forEach((flag, index) => {
    const words: string[] = [command.processedArgs[index] ?? []].flat();
    if (words.length > 0 && typed.has(flag) && flag.kind !== "list") {
      throw new UsageError(`${flag.key} is given twice, as a word and as ${flag.name}.`);
    }
    for (const word of words) note(flag, word);
  });
  const whole: string | undefined = ownsInput ? undefined : command.opts().input;
  const input = whole === undefined ? {} : await readJson("--input", whole, io);
  if (!isRecord(input)) {
    throw new UsageError("--input must be a JSON object of arguments.");
  }
  const given: [string, unknown][] = [];
  for (const [flag, words] of typed) given.push([flag.key, await readFlag(flag, words, io)]);
  return { input: { ...input, ...Object.fromEntries(given) } };
}

function helpOf({ schema, required, kind }: Flag): string {
  const notes = [
    kind === "json" && "JSON, @file or -",
    required && "required",
    schema.default !== undefined && `default ${JSON.stringify(schema.default)}`,
  ].filter(Boolean);
  return [schema.description, notes.length > 0 && `(${notes.join("; ")})`].filter(Boolean).join(" ");
}
