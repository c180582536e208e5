import * as z from "zod";
import type { Cli } from "../cli/builtin.js";
import { type Tool, toolkit } from "../tool.js";
import { CLIENTS } from "./clients.js";
import { describeInstall, install } from "./install.js";

export function commands<Context>({ runtime, settings }: Cli<Context>): Tool<Context>[] {
  const clients = Object.keys(CLIENTS) as (keyof typeof CLIENTS)[];
  const command = toolkit<Context>().defineTool({
    name: "install",
    title: "Add the MCP server to a client",
    description:
      "Add the MCP server to a client's own settings, or update it there. The entry gets the settings that this command is run with, and credentials by reference.",
    input: z.object({
      client: z.enum(clients).describe(clients.join(", ")),
      scope: z.enum(["user", "project"]).optional().describe("Default: user, or project for vscode"),
      local: z.boolean().optional().describe("Start this copy on disk, even if the app is published"),
      copyEnv: z.boolean().optional().describe("Write the credentials' values into the file, and make it private"),
      dryRun: z.boolean().optional().describe("Show the entry and its file, and write nothing"),
    }),
    positional: ["client"],
    examples: [{ description: "See what Cursor would get", args: { client: "cursor", dryRun: true } }],
    risk: "write",
    // `install --read-only` must still run: it puts that flag in the client's entry.
    honoursReadOnly: true,
    standalone: true,
    // Automatic masking would hide variable references, which are named like credentials. `install` masks the real
    // values itself.
    verbatim: true,
    handler: (options) => install(runtime, settings, options),
    render: describeInstall,
  });
  return [command];
}
