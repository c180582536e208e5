import manifest from "../package.json" with { type: "json" };
import { UsageError } from "../src/toolkit/errors.js";
import type { AppDefinition } from "../src/toolkit/runtime.js";
import type { Settings } from "../src/toolkit/settings.js";
import type { Engine, Surface } from "../src/tools/context.js";
import { tools } from "../src/tools/index.js";
import { instructions } from "../src/tools/instructions.js";
import { hostingOf } from "./hosting.js";
import type { ServerOptions } from "./options.js";
import { serveTools } from "./serve-tools.js";
import { settings } from "./settings.js";

function surfaceOf({ toolPrefix = "doc", schema = "mixed" }: ServerOptions): Surface {
  const prefix = toolPrefix.replace(/_$/, "");
  if (!/^[a-z][a-z0-9_]{0,39}$/.test(prefix)) {
    throw new UsageError("The tool prefix must be a short word in lower case, such as doc or blok.");
  }
  const commands: Surface["commands"] = async (which) =>
    which === "all"
      ? (await import("../commands/index.js")).commands
      : (await import("../commands/core.js")).coreCommands;
  return { prefix, schema, commands };
}

/** Coscribe as a toolkit app. The engine loads with the first call, so that a client gets its tool list at once. */
export function definition(optionsOf: (given: Settings) => ServerOptions): AppDefinition<Engine> {
  return {
    name: "coscribe",
    title: "Coscribe",
    version: manifest.version,
    description: manifest.description,
    settings,
    instructions: (given) => instructions(surfaceOf(optionsOf(given)).prefix),
    tools: (given) => [...tools(surfaceOf(optionsOf(given))), ...serveTools(optionsOf(given), given)],
    context: async (env, given) => (await import("./engine.js")).createEngine(optionsOf(given), env),
    http: (given) => hostingOf(optionsOf(given)),
    analytics: (given) => optionsOf(given).analytics,
    // A check that cannot be loaded must stop the server, not its first call.
    start: async (runtime, given) => void (typeof optionsOf(given).authorize === "string" && (await runtime.context())),
    close: (engine) => engine.close(),
  };
}
