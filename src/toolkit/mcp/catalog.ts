import * as z from "zod";
import { NotFoundError, UsageError } from "../errors.js";
import { didYouMean } from "../nearest.js";
import type { Setting } from "../settings.js";
import { inputSchemaOf, needsConfirm, outputSchemaOf } from "../signature.js";
import { type Tool, toolkit } from "../tool.js";

export function catalogSettings(prefix: string): Setting[] {
  return [
    { env: `${prefix}_TOOLSETS`, description: "The toolsets to turn on, separated by commas (default all)" },
    {
      env: `${prefix}_SURFACE`,
      choices: ["full", "search"],
      description: "With search, MCP lists three tools that find, describe and call the rest (default full)",
    },
  ];
}

type Described = Pick<Tool, "name" | "title" | "description" | "tags">;

// Synonyms of the verbs that tools are usually named with.
const SAME = [
  ["delete", "remove", "erase", "drop"],
  ["create", "add", "make", "new"],
  ["get", "read", "show", "fetch", "view"],
  ["update", "edit", "change", "modify"],
  ["search", "find", "look"],
];
const FILLER = /^(a|an|the|to|of|for|my|me|in|on|i|how|do)$/;

function stems(text: string): string[] {
  const words =
    text
      .replace(/(\p{Ll})(\p{Lu})/gu, "$1 $2")
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu) ?? [];
  return words.filter((word) => !FILLER.test(word)).map((word) => word.replace(/(?<=.{3})(ies|es|s|ing|ed|e|y)$/, ""));
}

/** The tools that fit a task, best first. A word counts most in the name, and more the fewer tools have it. */
export function rankTools<T extends Described>(tools: T[], task: string): T[] {
  const groups = SAME.map((group) => group.flatMap(stems));
  const fields = tools.map(({ name, title, tags = [], description }) =>
    [name, title, tags.join(" "), description].map((text) => new Set(stems(text))),
  );
  const scores = tools.map(() => 0);
  for (const word of new Set(stems(task))) {
    const alike = groups.find((group) => group.includes(word)) ?? [];
    const weigh = (set: Set<string>): number => (set.has(word) ? 1 : alike.some((other) => set.has(other)) ? 0.8 : 0);
    const hits = fields.map((sets) => Math.max(...sets.map((set, at) => weigh(set) * (4 - at))));
    const rarity = Math.log(1 + tools.length / Math.max(1, hits.filter(Boolean).length));
    for (const [index, hit] of hits.entries()) scores[index] = (scores[index] ?? 0) + hit * rarity;
  }
  return tools
    .map((tool, index) => ({ tool, score: scores[index] ?? 0 }))
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score || a.tool.name.length - b.tool.name.length)
    .map(({ tool }) => tool);
}

/** The three tools of the search surface, which find, describe and call the tools that `offered` returns. */
export function searchSurface<Context>(offered: (readOnly: boolean) => Tool<Context>[]): Tool<Context>[] {
  const { defineTool } = toolkit<Context>();
  const name = z.string().describe("A name that search_tools gave");
  const shared = { only: "mcp", standalone: true, verbatim: true } as const;
  const search = defineTool({
    name: "search_tools",
    title: "Find a tool",
    description:
      "Find this server's tools by what they do. Then use describe_tool for one's arguments, and call_tool to run it.",
    input: z.object({
      query: z.string().max(500).describe("The task, in a few words; empty lists the tools"),
      limit: z.number().int().min(1).max(100).default(10).describe("The most tools to return"),
    }),
    risk: "read",
    openWorld: false,
    ...shared,
    handler({ query, limit }, ctx) {
      const found = query.trim() ? rankTools(offered(ctx.readOnly), query) : offered(ctx.readOnly);
      const tools = found
        .slice(0, limit)
        .map(({ name, title, risk, description }) => ({ name, title, risk, description: description.slice(0, 300) }));
      return { tools, total: found.length };
    },
  });
  const describe = defineTool({
    name: "describe_tool",
    title: "Describe a tool",
    description: "Give one tool's description, risk, examples and the JSON Schema of its arguments.",
    input: z.object({ name }),
    risk: "read",
    openWorld: false,
    ...shared,
    async handler(args, ctx) {
      const tools = offered(ctx.readOnly);
      const tool = tools.find((candidate) => candidate.name === args.name);
      if (!tool)
        throw new NotFoundError(
          `There is no tool "${args.name}".${didYouMean(
            args.name,
            tools.map((known) => known.name),
          )}`,
        );
      const { title, description, risk, examples } = tool;
      const inputSchema = (await tool.advertise?.(inputSchemaOf(tool))) ?? inputSchemaOf(tool);
      return {
        ...args,
        title,
        description,
        risk,
        needsConfirm: needsConfirm(tool),
        inputSchema,
        outputSchema: outputSchemaOf(tool),
        examples,
      };
    },
  });
  const risks = new Set(offered(false).map(({ risk }) => risk));
  const call = defineTool({
    name: CALL_TOOL,
    title: "Call a tool",
    description: "Run a tool that search_tools found, with the arguments that describe_tool gave for it.",
    input: callInput,
    risk: risks.has("destructive") ? "destructive" : risks.has("write") ? "write" : "read",
    requireConfirm: false,
    honoursReadOnly: true,
    ...shared,
    handler(): never {
      // `unwrapped` turns every other call into a direct one before this handler is reached.
      throw new UsageError(`${CALL_TOOL} cannot call itself.`);
    },
  });
  return [search, describe, call];
}

const CALL_TOOL = "call_tool";
const callInput = z.strictObject({
  name: z.string().describe("A name that search_tools gave"),
  arguments: z.record(z.string(), z.unknown()).optional().describe("The tool's arguments"),
  confirm: z.boolean().optional().describe("Confirms the call where no person can be asked"),
});

/** Turns a `call_tool` call into the call that it wraps, so that it goes through the same checks as a direct one. */
export function unwrapped(name: string, input: unknown): { name: string; input: unknown; confirm?: boolean } {
  const inner = name === CALL_TOOL ? callInput.safeParse(input).data : undefined;
  return inner && inner.name !== CALL_TOOL
    ? { name: inner.name, input: inner.arguments, confirm: inner.confirm }
    : { name, input };
}
