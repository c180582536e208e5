import type { Runtime } from "../runtime.js";
import type { Setting } from "../settings.js";
import type { Tool } from "../tool.js";
import type { Io } from "./io.js";

/** One run of the command line, as a built-in command is given it. */
export interface Cli<Context = object> {
  runtime: Runtime<Context>;
  /** The app's settings and the toolkit's, as declared. Their values are in `runtime.settings`. */
  settings: Setting[];
  io: Io;
  /** The built-in commands that no tool of the app has displaced. */
  builtins: Builtin[];
}

/**
 * A command that every app has. Its file exports `commands`, whose tools get flags, help, output flags and masking as any
 * tool does. A tool whose `command` is `"data sync"` is a sub-command; a `standalone` one runs with nothing configured.
 */
export interface Builtin {
  name: string;
  /** Its line in the command list. */
  summary: string;
  /** Default: every app has it. */
  appliesTo?(tools: Pick<Tool, "cache" | "sync">[]): boolean;
  load(): Promise<{ commands<Context>(cli: Cli<Context>): Tool<Context>[] }>;
}

/** The tools of the built-in command of this name, if there is one. */
export async function builtinTools<Context>(cli: Cli<Context>, name: string | undefined): Promise<Tool<Context>[]> {
  return (await cli.builtins.find((builtin) => builtin.name === name)?.load())?.commands(cli) ?? [];
}
