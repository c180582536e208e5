import { runCall } from "../call.js";
import type { Caller } from "../caller.js";
import type { Answer, Tool } from "../tool.js";
import { askAtTerminal } from "./ask.js";
import type { Cli } from "./builtin.js";
import { wantsColour } from "./io.js";
import type { Options } from "./options.js";
import { type Output, print } from "./output.js";

/** Calls a command's tool, prints what comes of it and returns the exit code. */
export async function execute<Context>(
  { runtime, io }: Cli<Context>,
  tool: Tool<Context>,
  input: Record<string, unknown>,
  options: Options,
  output: Output,
): Promise<number> {
  const command = `${runtime.app.name} ${tool.command}`;
  const caller: Caller = {
    surface: "cli",
    clientName: "cli",
    signal: new AbortController().signal,
    colour: wantsColour(io),
    dryRun: options.has("--dry-run"),
    wait: options.has("--wait"),
    emit: (early): void => void print(early, output === "text" ? output : "compact", io, command),
    approve: (question): Promise<Answer> => askAtTerminal(question, io),
  };
  const outcome = runtime.all("cli").includes(tool)
    ? await runtime.call(tool.name, input, caller)
    : await runCall(runtime, tool, input, caller, {});
  return print(outcome, output, io, command);
}
