import * as z from "zod";
import type { Hit } from "../read/rows.js";
import { type Budget, fitItems, maxTokens } from "../read/tokens.js";
import type { Found } from "../search/search.js";
import { commandLine } from "../toolkit/cli/flags.js";
import type { Tool } from "../toolkit/tool.js";
import { defineTool, type Engine, type Surface } from "./context.js";

interface Result extends Omit<Hit, "section" | "complete"> {
  partial?: true;
  read: { tool: string; arguments: { documentId: string; format: "markdown"; section?: string } };
}

interface Reply {
  results: Result[];
  /** How the best result matches. */
  matchMode: "complete" | "partial" | "none";
  skipped?: Found["skipped"];
  moreSkipped?: number;
}

const MAX_SKIPPED = 3;

export function searchTool({ prefix }: Surface): Tool<Engine> {
  const resultOf = ({ section, complete, ...hit }: Hit): Result => ({
    ...hit,
    ...(!complete && { partial: true }),
    read: {
      tool: `${prefix}_read`,
      arguments: { documentId: hit.documentId, format: "markdown", ...(section && { section }) },
    },
  });
  return defineTool({
    name: `${prefix}_search`,
    command: "search",
    title: "Search documents",
    description: "Find words in all documents, best sections first. Each result's read is the call that opens it.",
    input: z.object({
      query: z.string().min(1).max(1000).describe("The words to find"),
      limit: z.number().int().min(1).max(100).default(8).describe("The most results"),
      maxTokens: maxTokens.default(4096).describe("Limits the reply"),
    }),
    positional: ["query"],
    examples: [{ description: "Sections about sowing peas", args: { query: "sow peas" } }],
    risk: "read",
    openWorld: false,
    async handler(args, ctx): Promise<Reply & { budget: Budget }> {
      const { hits, skipped } = await (await ctx.handles()).search(ctx.caller(ctx), args.query, args.limit);
      const results = hits.map(resultOf);
      const matchMode = hits[0] ? (hits[0].complete ? "complete" : "partial") : "none";
      // If the token budget is tight, results are kept before the list of skipped documents.
      return fitItems(results.length + Math.min(skipped.length, MAX_SKIPPED), args.maxTokens, (kept): Reply => {
        const named = Math.max(0, kept - results.length);
        return {
          results: results.slice(0, kept),
          matchMode,
          ...(named > 0 && { skipped: skipped.slice(0, named) }),
          ...(skipped.length > named && { moreSkipped: skipped.length - named }),
        };
      });
    },
    render: (reply, surface) => (surface === "cli" ? forTerminal(reply) : undefined),
  });
}

function forTerminal({ results, matchMode, skipped = [], moreSkipped, budget }: Reply & { budget: Budget }): string {
  const entries = results.map(({ documentId, title, snippet, partial, read }) => {
    const next = commandLine({ command: "read", positional: ["documentId"] }, read.arguments);
    return [
      `${documentId}${title ? `: ${title}` : ""}${partial ? " (partial match)" : ""}`,
      `  ${snippet}`,
      `  coscribe ${next}`,
    ];
  });
  const notes = [
    ...(matchMode === "none" ? ["Nothing matches."] : []),
    ...skipped.map(({ id, reason }) => `Not searched: ${id}. ${reason}`),
    ...(moreSkipped ? [`Not searched: ${moreSkipped} more.`] : []),
    ...(budget.truncated ? ["There is more. Raise --max-tokens to see it."] : []),
  ];
  // A document's control characters must not reach the terminal.
  const printed = (lines: string[]): string => lines.map((line) => line.replace(/\p{Cc}/gu, " ")).join("\n");
  return [...entries, notes].map(printed).filter(Boolean).join("\n\n");
}
