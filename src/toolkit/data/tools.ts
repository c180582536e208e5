import * as z from "zod";
import type { CallRuntime } from "../call.js";
import { NotFoundError } from "../errors.js";
import { callOf } from "../handler-context.js";
import { didYouMean } from "../nearest.js";
import { type HandlerContext, type Tool, toolkit } from "../tool.js";
import type { LocalData } from "./local-data.js";
import type { Hit, List } from "./records.js";
import type { Synced } from "./sync.js";

/** A sync's pages each have their tool's own time-out. */
export const SYNC_TIMEOUT_MS = 24 * 60 * 60 * 1000;

export const searchLimit = (): z.ZodDefault<z.ZodNumber> =>
  z.number().int().min(1).max(200).default(20).describe("The most records to return");

/** Syncing and searching, as both surfaces do them. */
export class Lists<Context> {
  readonly #runtime: CallRuntime<Context>;
  readonly #data: () => Promise<LocalData<Context>>;
  readonly #tools: Tool<Context>[];

  constructor(runtime: CallRuntime<Context>, data: () => Promise<LocalData<Context>>, tools: Tool<Context>[]) {
    [this.#runtime, this.#data, this.#tools] = [runtime, data, tools.filter(({ sync }) => sync)];
  }

  /** The lists that are on. A list that a switch hides cannot be read through its copy either. */
  offered(surface: "mcp" | "cli"): Tool<Context>[] {
    return this.#tools.filter((tool) => (tool.only ?? surface) === surface && !this.#runtime.refusalOf(tool, false));
  }

  /** Finds a list by its tool's name or its command. */
  named(name: string, surface: "mcp" | "cli"): Tool<Context> {
    const lists = this.offered(surface);
    const found = lists.find((tool) => tool.name === name || tool.command === name);
    if (found) return found;
    const known = lists.map((tool) => (surface === "cli" ? tool.command : tool.name));
    throw new NotFoundError(`There is no list "${name}" that syncs.${didYouMean(name, known)}`, {
      hint: `The lists are: ${known.join(", ") || "none"}.`,
    });
  }

  async sync(tool: Tool<Context>, filters: Record<string, unknown>, ctx: HandlerContext): Promise<Synced> {
    const { syncList } = await import("./sync.js");
    return syncList(this.#runtime, await (await this.#data()).records(ctx.identity), tool, filters, callOf(ctx));
  }

  /**
   * Searches the local copies. The result's `searched` gives each copy's age, and lists those that were never synced.
   */
  async search(
    { query, tool, limit }: { query: string; tool?: string; limit: number },
    { surface, identity }: HandlerContext,
  ): Promise<{ results: Hit[]; searched: List[] }> {
    const names = (tool === undefined ? this.offered(surface) : [this.named(tool, surface)]).map(({ name }) => name);
    const records = await (await this.#data()).records(identity);
    const kept = records.lists();
    const searched = names.map(
      (name) => kept.find((list) => list.tool === name) ?? { tool: name, records: 0, synced_at: null },
    );
    return { results: records.search(query, names, limit), searched };
  }
}

/** `local_sync` and `local_search`, where a list that syncs is on. */
export function localTools<Context>(lists: Lists<Context>): Tool<Context>[] {
  const names = lists.offered("mcp").map(({ name }) => name);
  if (names.length === 0) return [];
  const { defineTool } = toolkit<Context>();
  const shared = { only: "mcp", risk: "read" } as const;
  const sync = defineTool({
    name: "local_sync",
    title: "Copy a list to this machine",
    description:
      "Copy every page of a list for local_search. With no arguments for the list, records that it no longer has are removed from the copy. Nothing changes at the service.",
    input: z.object({
      tool: z.enum(names).describe("The list's tool"),
      arguments: z.record(z.string(), z.unknown()).optional().describe("That tool's own arguments, as filters"),
    }),
    ...shared,
    tags: ["local"],
    job: { background: true },
    timeoutMs: SYNC_TIMEOUT_MS,
    handler: (args, ctx) => lists.sync(lists.named(args.tool, "mcp"), args.arguments ?? {}, ctx),
  });
  const search = defineTool({
    name: "local_search",
    title: "Search the local copies",
    description:
      "Search the records that local_sync copied, without calling the service. Case and accents are ignored. The result says when each list was synced.",
    input: z.object({
      query: z.string().max(500).describe("Words that a record must all have"),
      tool: z.enum(names).optional().describe("Search only this list"),
      limit: searchLimit(),
    }),
    ...shared,
    tags: ["local"],
    openWorld: false,
    handler: (args, ctx) => lists.search(args, ctx),
  });
  return [sync, search];
}
