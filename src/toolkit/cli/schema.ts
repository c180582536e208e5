import * as z from "zod";
import { NotFoundError } from "../errors.js";
import { didYouMean } from "../nearest.js";
import { inputSchemaOf, outputSchemaOf } from "../signature.js";
import { type Tool, toolkit } from "../tool.js";
import { builtinTools, type Cli } from "./builtin.js";
import { typedWords } from "./flags.js";

export function commands<Context>(cli: Cli<Context>): Tool<Context>[] {
  const { runtime } = cli;
  const schema = toolkit<Context>().defineTool({
    name: "schema",
    title: "Print a command's JSON Schema",
    description: "Print the JSON Schema of a command's arguments, as an MCP client receives it.",
    input: z.object({
      command: typedWords.min(1).describe("A command, or a tool's MCP name"),
      output: z.boolean().default(false).describe("The schema of its result instead"),
    }),
    positional: ["command"],
    risk: "read",
    standalone: true,
    // A property named `password` is no credential here.
    verbatim: true,
    async handler({ command, output }) {
      const typed = command.join(" ");
      const tools = [...runtime.all("cli"), ...runtime.all("mcp"), ...(await builtinTools(cli, typed.split(" ")[0]))];
      const tool =
        tools.find((known) => known.command === typed || known.aliases?.includes(typed)) ??
        tools.find((known) => known.name === typed);
      if (!tool) {
        const guess = didYouMean(typed, new Set(tools.map((known) => known.command)));
        throw new NotFoundError(`There is no command "${typed}".${guess}`, {
          hint: `Run \`${runtime.app.name}\` for the list.`,
        });
      }
      if (!output) return (await tool.advertise?.(inputSchemaOf(tool))) ?? inputSchemaOf(tool);
      const result = outputSchemaOf(tool);
      if (result) return result;
      throw new NotFoundError(`${tool.command} declares no schema for its result.`, {
        hint: "Run it with --json to see one.",
      });
    },
  });
  return [schema];
}
