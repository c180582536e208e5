import * as z from "zod";
import { NotFoundError } from "../errors.js";
import { rankTools } from "../mcp/catalog.js";
import { type Tool, toolkit } from "../tool.js";
import type { Cli } from "./builtin.js";
import { typedWords } from "./flags.js";
import { section, toolRow } from "./help.js";

export function commands<Context>({ runtime, builtins }: Cli<Context>): Tool<Context>[] {
  const { name: app } = runtime.app;
  const which = toolkit<Context>().defineTool({
    name: "which",
    title: "Find the command for a task",
    description: "Find the commands that fit a task, best first.",
    input: z.object({
      words: typedWords.min(1).describe("The task, in a few words"),
      limit: z.number().int().min(1).default(5).describe("The most commands to show"),
    }),
    positional: ["words"],
    risk: "read",
    standalone: true,
    handler({ words, limit }) {
      const known = [
        ...runtime.all("cli").filter((tool) => runtime.offers(tool)),
        ...builtins.map(({ name, summary }) => ({ command: name, title: summary, description: "", risk: undefined })),
      ];
      const described = known.map((tool) => ({
        ...tool,
        name: [tool.command, ...(("aliases" in tool && tool.aliases) || [])].join(" "),
      }));
      const found = rankTools(described, words.join(" ")).slice(0, limit);
      if (found.length === 0) {
        throw new NotFoundError(`No command fits ${JSON.stringify(words.join(" "))}.`, {
          hint: `Try other words, or run \`${app}\` for the list.`,
        });
      }
      return { commands: found.map(({ command, title, risk }) => ({ command, title, risk })) };
    },
    render: (found) => section("Best first", found.commands.map(toolRow)).trimStart(),
  });
  return [which];
}
