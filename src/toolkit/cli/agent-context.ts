import * as z from "zod";
import { variablesOf } from "../settings.js";
import { needsConfirm } from "../signature.js";
import { type Tool, toolkit } from "../tool.js";
import { builtinTools, type Cli } from "./builtin.js";
import { commandLine, flagsOf } from "./flags.js";
import { EXIT_CODES } from "./help.js";
import { SHARED_FLAGS, sharedFlagsOf } from "./options.js";

export function commands<Context>(cli: Cli<Context>): Tool<Context>[] {
  const { runtime, settings, builtins } = cli;
  const { name, version, description } = runtime.app;
  const agentContext = toolkit<Context>().defineTool({
    name: "agent_context",
    title: "Describe this program as JSON",
    description: "Give every command with its flags, risk and examples, and the exit codes and settings, as JSON.",
    input: z.object({ brief: z.boolean().default(false).describe("Only the commands' names") }),
    risk: "read",
    standalone: true,
    // Nothing needs masking: the result has definitions only, and no setting's value.
    verbatim: true,
    async handler({ brief }) {
      const tools = runtime.all("cli").filter((tool) => runtime.offers(tool));
      const head = { name, version, description, readOnly: runtime.readOnly };
      if (brief) {
        return { ...head, commands: tools.map(({ command }) => command), builtins: builtins.map((one) => one.name) };
      }
      const given = await Promise.all(builtins.map((builtin) => builtinTools(cli, builtin.name)));
      return {
        ...head,
        instructions: runtime.instructions,
        commands: tools.map((tool) => ({
          ...described(name, tool),
          tool: tool.only === "cli" ? undefined : tool.name,
        })),
        builtins: given.flat().map((tool) => described(name, tool)),
        sharedFlags: SHARED_FLAGS.map(({ appliesTo, ...flag }) => ({ ...flag, everyCommand: !appliesTo })),
        exitCodes: EXIT_CODES,
        settings: settings.map((setting) => ({ ...setting, env: variablesOf(setting) })),
      };
    },
  });
  return [agentContext];
}

function described<Context>(app: string, tool: Tool<Context>): object {
  const { command, aliases, title, description, risk, tags, positional, examples } = tool;
  const flags = flagsOf(tool);
  const further = sharedFlagsOf(tool, flags).flatMap(({ name, appliesTo }) => (appliesTo ? name : []));
  return {
    ...{ command, aliases, title, description, risk, needsConfirm: needsConfirm(tool), toolsets: tags },
    positional: positional?.map((key) => flags.find((flag) => flag.key === key)?.name),
    flags: flags.map(({ name, kind, required, schema, choices }) => ({
      ...{ name, kind, required, choices },
      description: schema.description,
      default: schema.default,
    })),
    ...(further.length > 0 && { sharedFlags: further }),
    examples: examples?.map((example) => ({
      description: example.description,
      run: `${app} ${commandLine(tool, example.args)}`,
    })),
  };
}
