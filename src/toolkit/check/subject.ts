import { PassThrough } from "node:stream";
import { type App, settingsOf } from "../app.js";
import type { Builtin } from "../cli/builtin.js";
import { BUILTINS } from "../cli/builtins.js";
import { envPrefixOf } from "../definition.js";
import { Runtime } from "../runtime.js";
import { readSettings, type Setting } from "../settings.js";
import type { Env, Tool } from "../tool.js";

/**
 * An app with every tool turned on. It may have come with its own copy of the toolkit, so it is only ever read as data
 * or run through `app.run`.
 */
export interface Subject<Context> {
  app: App<Context>;
  env: Env;
  settings: Setting[];
  runtime: Runtime<Context>;
  /** The tools of both surfaces. */
  tools: Tool<Context>[];
  builtins: Builtin[];
}

/** Variables without the one that would make `mcp` listen on a port. */
export function overStdio(app: { definition: { name: string; envPrefix?: string } }, env: Env): Env {
  return { ...env, [`${envPrefixOf(app.definition)}_HTTP`]: undefined };
}

export function subjectOf<Context>(app: App<Context>, given: Env = {}): Subject<Context> {
  const { definition } = app;
  const open = Object.entries({ TOOLSETS: "all", SURFACE: "full", READ_ONLY: "0", ALLOW_DESTRUCTIVE: "1" });
  const env = overStdio(app, given);
  for (const [name, value] of open) env[`${envPrefixOf(definition)}_${name}`] = value;
  const settings = settingsOf(definition);
  const runtime = new Runtime(definition, readSettings(settings, [], env).settings, env, () => {});
  const tools = [...new Set([...runtime.all("cli"), ...runtime.all("mcp")])];
  const builtins = [...BUILTINS, ...(app.builtins ?? [])].filter((builtin) => builtin.appliesTo?.(tools) ?? true);
  return { app, env, settings, runtime, tools, builtins };
}

/** The commands that a built-in stands for. They are described, and never run. */
export async function commandsOf<Context>(builtin: Builtin, subject: Subject<Context>): Promise<Tool<Context>[]> {
  const io = { env: subject.env, stdin: new PassThrough(), stdout: new PassThrough(), stderr: new PassThrough() };
  return (await builtin.load()).commands({ ...subject, io });
}
