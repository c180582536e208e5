import * as z from "zod";
import type { Links } from "../publish/addresses.js";
import type { Publication } from "../publish/publications.js";
import type { Hit } from "../read/rows.js";
import { type Budget, fitItems, maxTokens } from "../read/tokens.js";
import type { ExactFound, ExactHit } from "../search/exact.js";
import type { Found } from "../search/search.js";
import { commandLine } from "../toolkit/cli/flags.js";
import type { Tool } from "../toolkit/tool.js";
import { defineTool, type Engine, type Surface } from "./context.js";
import { inPublication, linker, selectorArgs } from "./publishing.js";

interface Result extends Omit<Hit, "section" | "complete">, Partial<Links> {
  partial?: true;
  read: { tool: string; arguments: { documentId: string; format: "markdown"; section?: string } };
}

interface Reply {
  publication?: Publication;
  results: Result[];
  /** How the best result matches. */
  matchMode: "complete" | "partial" | "none";
  skipped?: Found["skipped"];
  moreSkipped?: number;
}

interface ExactReply extends Pick<Reply, "publication" | "skipped" | "moreSkipped"> {
  /** All the matches, in this many `documents` of those `checked`. */
  count: number;
  documents: number;
  checked: number;
  otherSpellings?: number;
  results: (ExactHit & Partial<Links>)[];
}

const MAX_SKIPPED = 3;

/** The first `named` of the documents that were not searched, and a count of the others. */
function skippedOf(skipped: Found["skipped"], named: number): Pick<Reply, "skipped" | "moreSkipped"> {
  return {
    ...(named > 0 && { skipped: skipped.slice(0, named) }),
    ...(skipped.length > named && { moreSkipped: skipped.length - named }),
  };
}

function exactReply(
  { hits, checked, otherSpellings, skipped }: ExactFound,
  listed: Pick<ExactReply, "publication" | "results">,
  most: number,
): Promise<ExactReply & { budget: Budget }> {
  const { results, ...chosen } = listed;
  const count = hits.reduce((sum, hit) => sum + hit.count, 0);
  return fitItems(results.length + Math.min(skipped.length, MAX_SKIPPED), most, (kept) => ({
    ...chosen,
    count,
    documents: hits.length,
    checked,
    ...(otherSpellings > 0 && { otherSpellings }),
    results: results.slice(0, kept),
    ...skippedOf(skipped, Math.max(0, kept - results.length)),
  }));
}

export function searchTool(surface: Surface): Tool<Engine> {
  const { prefix, publications } = surface;
  const resultOf = ({ section, complete, ...hit }: Hit, links: Partial<Links>): Result => ({
    ...hit,
    ...links,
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
      exact: z.boolean().optional().describe("Count every literal match; case counts"),
      limit: z.number().int().min(1).max(100).default(8).describe("The most results"),
      maxTokens: maxTokens.default(4096).describe("Limits the reply"),
      ...selectorArgs(publications),
    }),
    positional: ["query"],
    examples: [{ description: "Sections about sowing peas", args: { query: "sow peas" } }],
    risk: "read",
    openWorld: false,
    async handler(args, ctx): Promise<(Reply | ExactReply) & { budget: Budget }> {
      const { caller, ...chosen } = inPublication(surface, ctx, args);
      const [handles, linksOf] = [await ctx.handles(), linker(surface, ctx)];
      if (args.exact) {
        const found = await handles.searchExact(caller, args.query, args.limit);
        const linked = found.hits
          .slice(0, args.limit)
          .map(async (hit) => ({ ...hit, ...(await linksOf(hit.documentId)) }));
        return exactReply(found, { ...chosen, results: await Promise.all(linked) }, args.maxTokens);
      }
      const { hits, skipped } = await handles.search(caller, args.query, args.limit);
      const results = await Promise.all(
        hits.map(async (hit) => resultOf(hit, await linksOf(hit.documentId, hit.section))),
      );
      const matchMode = hits[0] ? (hits[0].complete ? "complete" : "partial") : "none";
      // If the token budget is tight, results are kept before the list of skipped documents.
      return fitItems(
        results.length + Math.min(skipped.length, MAX_SKIPPED),
        args.maxTokens,
        (kept): Reply => ({
          ...chosen,
          results: results.slice(0, kept),
          matchMode,
          ...skippedOf(skipped, Math.max(0, kept - results.length)),
        }),
      );
    },
    render: (reply, surface) => (surface === "cli" ? forTerminal(reply) : undefined),
  });
}

function exactEntries({ count, documents, checked, otherSpellings, results }: ExactReply): string[][] {
  const others = otherSpellings ? ` Spelt otherwise: ${otherSpellings}.` : "";
  return [
    ...results.map((hit) => [`${hit.documentId}: ${hit.count}`, ...hit.matches.map(({ snippet }) => `  ${snippet}`)]),
    [`Matches: ${count}, in ${documents} of ${checked} documents.${others}`],
  ];
}

function rankedEntries({ results, matchMode }: Reply): string[][] {
  if (matchMode === "none") return [["Nothing matches."]];
  return results.map(({ documentId, title, snippet, partial, read }) => {
    const next = commandLine({ command: "read", positional: ["documentId"] }, read.arguments);
    return [
      `${documentId}${title ? `: ${title}` : ""}${partial ? " (partial match)" : ""}`,
      `  ${snippet}`,
      `  coscribe ${next}`,
    ];
  });
}

function forTerminal(reply: (Reply | ExactReply) & { budget: Budget }): string {
  const { skipped = [], moreSkipped, budget } = reply;
  const entries = "count" in reply ? exactEntries(reply) : rankedEntries(reply);
  const notes = [
    ...skipped.map(({ id, reason }) => `Not searched: ${id}. ${reason}`),
    ...(moreSkipped ? [`Not searched: ${moreSkipped} more.`] : []),
    ...(budget.truncated ? ["There is more. Raise --max-tokens to see it."] : []),
  ];
  // A document's control characters must not reach the terminal.
  const printed = (lines: string[]): string => lines.map((line) => line.replace(/\p{Cc}/gu, " ")).join("\n");
  return [...entries, notes].map(printed).filter(Boolean).join("\n\n");
}
