import { type CallRuntime, runCall } from "../call.js";
import type { Caller } from "../caller.js";
import { ApiError } from "../errors.js";
import { valueAt } from "../results/dotted.js";
import type { Outcome } from "../results/outcome.js";
import { itemsPath, pages } from "../results/paginate.js";
import { MASK } from "../safety/secrets.js";
import type { HandlerContext, Tool } from "../tool.js";
import type { Records } from "./records.js";

export interface Synced {
  tool: string;
  pages: number;
  records: number;
  removed: number;
  /** The whole list was read, so records that it no longer has were removed. */
  mirrored: boolean;
}

/** Copies every page of a list. A sync that fails keeps the pages it has read, and removes nothing. */
export async function syncList<Context>(
  runtime: CallRuntime<Context>,
  records: Records,
  tool: Tool<Context>,
  filters: Record<string, unknown>,
  { surface, clientName, transport, identity, readOnly, signal, progress }: HandlerContext,
): Promise<Synced> {
  const { name, paginate, sync } = tool;
  const caller: Caller = { surface, clientName, transport, identity, signal, mayWrite: !readOnly };
  const call = (args: object): Promise<Outcome> => runCall(runtime, { ...tool, cache: undefined }, args, caller, {});
  const [run, seen] = [records.begin(name), new Set<string>()];
  let count = 0;
  for await (const { outcome } of pages(tool, filters, call, { signal })) {
    const path = sync?.items ?? itemsPath(tool, outcome.data) ?? [paginate?.items ?? "result"].flat()[0] ?? "";
    const items = valueAt(outcome.data, path);
    // Treating a missing list as empty would remove every stored record.
    if (!Array.isArray(items)) {
      throw new ApiError(`The result of ${name} has no list at "${path}".`, {
        hint: "The tool's sync.items says where its records are.",
      });
    }
    const page = items.map((data: unknown) => ({ id: idOf(tool, data), data }));
    records.put(name, run, page);
    for (const { id } of page) seen.add(id);
    progress(seen.size, undefined, `${seen.size} records from page ${++count}`);
  }
  const mirrored = Object.keys(filters).every((key) => key === paginate?.limit);
  return { tool: name, pages: count, records: seen.size, removed: records.finish(name, run, mirrored), mirrored };
}

function idOf<Context>({ name, sync }: Tool<Context>, record: unknown): string {
  const id = valueAt(record, sync?.id ?? "");
  if (typeof id === "number" || (typeof id === "string" && id !== "" && id !== MASK)) return String(id);
  throw new ApiError(`A record of ${name} has no id at "${sync?.id}".`);
}
