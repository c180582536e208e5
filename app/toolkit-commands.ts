import { fileURLToPath } from "node:url";
import { checkCommands } from "../src/toolkit/check/commands.js";
import type { Cli } from "../src/toolkit/cli/builtin.js";
import { openapiCommand } from "../src/toolkit/openapi/command.js";
import type { Tool } from "../src/toolkit/tool.js";

// This file and the bundles both lie one folder below the package.
const BIN = fileURLToPath(new URL("../bin/coscribe.mjs", import.meta.url));

/** The sub-commands of `coscribe toolkit`. Each has a `command` of two words, such as "toolkit check". */
export function commands<Context>(cli: Cli<Context>): Tool<Context>[] {
  return [...checkCommands(cli, BIN), openapiCommand(cli)];
}
