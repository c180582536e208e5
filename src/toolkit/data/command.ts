import { existsSync, statSync } from "node:fs";
import * as z from "zod";
import { jsonSchema } from "../any-schema.js";
import type { Cli } from "../cli/builtin.js";
import { UsageError } from "../errors.js";
import { ownInput } from "../signature.js";
import { type Tool, toolkit } from "../tool.js";
import { clearResults, countResults } from "./cache.js";
import type { LocalData } from "./local-data.js";
import type { List } from "./records.js";
import type { Synced } from "./sync.js";
import { Lists, SYNC_TIMEOUT_MS, searchLimit } from "./tools.js";

export function commands<Context>({ runtime }: Cli<Context>): Tool<Context>[] {
  const { defineTool } = toolkit<Context>();
  const data = (): Promise<LocalData<Context>> => runtime.localData();
  const lists = new Lists(runtime, data, runtime.all("cli"));
  const list = z.string().optional();

  const status = defineTool({
    name: "data",
    title: "Show what is kept on this machine",
    description: "Show what is kept on this machine for this account. See also: data sync, search, sql and clear.",
    risk: "read",
    async handler() {
      const local = await data();
      const { path, caches } = local;
      const about = { path, account: await local.account(), cache: caches };
      if (!existsSync(path)) return { ...about, bytes: 0, cached: 0, lists: [] };
      const cached = countResults(await local.file(), about.account);
      return { ...about, bytes: statSync(path).size, cached, lists: (await local.records(undefined)).lists() };
    },
    render: ({ path, bytes, account, cache, cached, lists: kept }) => [
      `File: ${path} (${bytes} bytes)`,
      `Account: ${account}`,
      `Cached results: ${cached}${cache ? "" : " (the cache is off)"}`,
      ...kept.map(listLine),
    ],
  });

  const syncing = { risk: "read", timeoutMs: SYNC_TIMEOUT_MS } as const;
  const syncAll = defineTool({
    name: "data_sync",
    command: "data sync",
    title: "Copy lists to this machine",
    description:
      "Copy every page of a list, or of all that need no arguments. After a list's name, its flags filter it.",
    input: z.object({ list: list.describe("The list's command") }),
    positional: ["list"],
    ...syncing,
    async handler(args, ctx) {
      const whole = lists.offered("cli").filter((tool) => !ownInput(tool).required?.length);
      const chosen = args.list === undefined ? whole : [lists.named(args.list, "cli")];
      if (chosen.length === 0) throw new UsageError("No list syncs without arguments.");
      const synced: Synced[] = [];
      for (const tool of chosen) synced.push(await lists.sync(tool, {}, ctx));
      return { synced };
    },
    render: ({ synced }) => synced.map(syncLine),
  });
  const syncOne = lists.offered("cli").map((tool) =>
    defineTool({
      name: "data_sync",
      command: `data sync ${tool.command}`,
      aliases: [`data sync ${tool.name}`],
      title: `Copy: ${tool.title}`,
      description: `Copy every page of ${tool.command}. With no filter, records that it no longer has are removed.`,
      // Validate as plain JSON Schema, which fills in no defaults. A default would be mistaken for a filter that the
      // user gave.
      input: jsonSchema<Record<string, unknown>>(ownInput(tool)),
      positional: tool.positional,
      ...syncing,
      handler: (filters, ctx) => lists.sync(tool, filters, ctx),
      render: syncLine,
    }),
  );

  const search = defineTool({
    name: "data_search",
    command: "data search",
    title: "Search the copies",
    description: "Search the synced records, without calling the service. Case and accents are ignored.",
    input: z.object({
      words: z.array(z.string()).min(1).describe("Words that a record must all have"),
      list: list.describe("Search only this list"),
      limit: searchLimit(),
    }),
    positional: ["words"],
    risk: "read",
    handler: (args, ctx) => lists.search({ query: args.words.join(" "), tool: args.list, limit: args.limit }, ctx),
    render: ({ results, searched }) =>
      results.length > 0
        ? results.map(({ tool, id, snippet }) => `${tool} ${id.replace(/\p{Cc}/gu, " ")}: ${snippet}`)
        : ["Nothing found.", ...searched.map(listLine)],
  });

  const sql = defineTool({
    name: "data_sql",
    command: "data sql",
    title: "Query the copies",
    description: "Run one read-only SQLite query. The table records has tool, id, data (JSON) and synced_at.",
    input: z.object({ query: z.string().describe("A SELECT") }),
    positional: ["query"],
    risk: "read",
    handler: async ({ query }) => ({ rows: (await (await data()).records(undefined)).query(query) }),
  });

  const clear = defineTool({
    name: "data_clear",
    command: "data clear",
    title: "Delete the copies",
    description:
      "Delete one list's copy, or all of this account's copies and cached results. The service keeps its own.",
    input: z.object({ list: list.describe("The list's command") }),
    positional: ["list"],
    risk: "write",
    honoursReadOnly: true,
    async handler(args) {
      const local = await data();
      const records = await local.records(undefined);
      // Look among the stored copies, since the app may no longer have the tool that made one.
      const kept = records.lists().find(({ tool }) => tool === args.list?.replaceAll("-", "_"));
      const removed = records.clear(
        args.list === undefined ? undefined : (kept?.tool ?? lists.named(args.list, "cli").name),
      );
      const file = await local.file();
      const cached = args.list === undefined ? clearResults(file, await local.account()) : 0;
      file.compact();
      return { records: removed, cached };
    },
    render: ({ records, cached }) => `Deleted ${count(records, "record")} and ${count(cached, "cached result")}.`,
  });
  return [status, syncAll, ...syncOne, search, sql, clear];
}

function count(n: number, noun: string): string {
  return `${n} ${noun}${n === 1 ? "" : "s"}`;
}

function listLine({ tool, records, synced_at }: List): string {
  return `${tool}: ${count(records, "record")}, ${synced_at ? `synced ${synced_at}` : "never synced to the end"}`;
}

function syncLine({ tool, records, pages, removed, mirrored }: Synced): string {
  return `${tool}: ${count(records, "record")} from ${count(pages, "page")}; ${mirrored ? `${removed} removed` : "filtered, so none removed"}`;
}
