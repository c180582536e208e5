import { basename } from "node:path";
import { analyticsSettings } from "./analytics.js";
import type { Builtin } from "./cli/builtin.js";
import { type Io, writeSafely } from "./cli/io.js";
import { outputOf, print } from "./cli/output/output.js";
import { dataSettings, keepsData } from "./data/settings.js";
import { type AppDefinition, envPrefixOf } from "./definition.js";
import { UsageError } from "./errors.js";
import { httpSettings } from "./http/options.js";
import { catalogSettings } from "./mcp/catalog.js";
import { serveUntilStopped } from "./mcp/serving.js";
import { failed } from "./results/outcome.js";
import { Runtime } from "./runtime.js";
import { safetySettings } from "./safety/guard.js";
import { flagOf, readSettings, type Setting } from "./settings.js";

/** Set on `globalThis`, which every copy of the toolkit shares, while a check imports an app. */
export const IMPORTING: unique symbol = Symbol.for("coscribe.toolkit.importing");

/** A program that is both an MCP server and a CLI. Make one with `createApp`. */
export interface App<Context = object> {
  readonly definition: AppDefinition<Context>;
  /** The built-in commands that only this program has. */
  readonly builtins?: Builtin[];
  /** Runs a command line against the given streams and returns the exit code. */
  run(argv: string[], io: Io): Promise<number>;
  /** Runs this process's command line and sets its exit code. */
  main(argv?: string[]): Promise<void>;
}

/** The app's own settings, then those that the toolkit gives every app. */
export function settingsOf<Context>(definition: AppDefinition<Context>): Setting[] {
  const prefix = envPrefixOf(definition);
  const own = definition.settings ?? [];
  const given = [
    { flag: "--read-only", env: `${prefix}_READ_ONLY`, description: "Hide and refuse every write" },
    ...safetySettings(prefix),
    ...catalogSettings(prefix),
    ...(Array.isArray(definition.tools) && definition.tools.some(keepsData) ? dataSettings(prefix) : []),
    ...httpSettings(prefix),
    ...analyticsSettings,
  ];
  // An app may declare one of the toolkit's settings itself, to give it further variables.
  const isOwn = ({ flag, env }: Setting): boolean =>
    own.some((setting) => (flag ? setting.flag === flag : setting.env === env));
  const yields = (setting: Setting): boolean =>
    setting.serving === true && own.some((other) => flagOf(other) === flagOf(setting));
  const added = given.map((setting) => (yields(setting) ? { ...setting, flag: undefined } : setting));
  return [...own, ...added.filter((setting) => !isOwn(setting))];
}

/**
 * Makes one program of a list of tools. `<name> mcp`, or settings with no command, serves MCP;
 * `<name> <command>` runs a tool; the bare name lists the commands.
 *
 * @example
 * await createApp({ name: "notes", version: "1.0.0", tools: [listNotes] }).main();
 */
export function createApp<Context = object>(definition: AppDefinition<Context>): App<Context> {
  return appWith(definition, []);
}

/** An app with built-in commands of its own. */
export function appWith<Context>(definition: AppDefinition<Context>, builtins: Builtin[]): App<Context> {
  const run = async (argv: string[], io: Io): Promise<number> => {
    try {
      return await dispatch(definition, builtins, argv, io);
    } catch (error) {
      return print(failed(error), outputOf(argv).output, io, definition.name);
    }
  };
  return {
    definition,
    builtins,
    run,
    async main(argv: string[] = process.argv.slice(2)): Promise<void> {
      if (IMPORTING in globalThis) throw new UsageError("it starts the app when it is imported.");
      // A reader that has seen enough, such as `head`, closes the pipe.
      process.stdout.on("error", () => {});
      // A binary installed as `<name>-mcp` serves MCP when it gets no arguments, which is how clients start it.
      const serves = argv.length === 0 && basename(process.argv[1] ?? "").endsWith("-mcp");
      process.exitCode = await run(serves ? ["mcp"] : argv, process);
    },
  };
}

async function dispatch<Context>(
  definition: AppDefinition<Context>,
  builtins: Builtin[],
  argv: string[],
  io: Io,
): Promise<number> {
  const declared = settingsOf(definition);
  const { settings, rest } = readSettings(declared, argv, io.env, (word) => word === "mcp");
  if (rest.length === 1 && (rest[0] === "--version" || rest[0] === "-V")) {
    io.stdout.write(`${definition.version}\n`);
    return 0;
  }
  const runtimeOf = (app: AppDefinition<Context>): Runtime<Context> =>
    new Runtime(app, settings, io.env, (text) => writeSafely(io.stderr, text));
  let runtime: Runtime<Context>;
  try {
    runtime = runtimeOf(definition);
  } catch (error) {
    // `doctor` must still run when the settings are wrong, so that it can report them.
    if (rest.find((word) => !word.startsWith("-")) !== "doctor") throw error;
    runtime = runtimeOf((await import("./cli/doctor.js")).brokenApp(definition, error));
  }
  const serves = rest[0] === "mcp" || (rest.length === 0 && argv.length > 0);
  if (serves && !rest.includes("--help") && !rest.includes("-h")) {
    if (rest.length > 1) {
      throw new UsageError(`unknown option '${rest[1]}'`, { hint: `Run \`${definition.name} mcp --help\`.` });
    }
    await serveUntilStopped(runtime, io.stdin, io.stdout);
    return 0;
  }
  try {
    const { runCommand } = await import("./cli/run.js");
    return await runCommand(runtime, declared, rest, io, builtins);
  } finally {
    await runtime.close();
  }
}
