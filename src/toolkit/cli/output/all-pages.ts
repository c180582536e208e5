import { UsageError } from "../../errors.js";
import { valueAt, withValue } from "../../results/dotted.js";
import type { Outcome } from "../../results/outcome.js";
import { itemsPath, type Page, pages } from "../../results/paginate.js";
import type { Tool } from "../../tool.js";
import type { Options } from "../options.js";

type Data = Record<string, unknown>;

/** How many items `--all` or `--max-items` asks for, if either was typed. */
export function wantedItems(options: Options): number | undefined {
  const most = options.get("--max-items");
  if (most === undefined) return options.has("--all") ? Number.POSITIVE_INFINITY : undefined;
  if (/^\d+$/.test(most) && Number(most) > 0) return Number(most);
  throw new UsageError(`--max-items needs a whole number of at least 1, not ${JSON.stringify(most)}.`);
}

/** Fetches a tool's pages and joins them into one result of the same shape. */
export async function allPages<Context>(
  tool: Tool<Context>,
  args: Data,
  call: (args: Data) => Promise<Outcome>,
  limits: { maxItems: number; signal: AbortSignal },
): Promise<unknown> {
  const { maxItems } = limits;
  const got: Page[] = [];
  let path: string | undefined;
  for await (const page of pages(tool, args, call, limits)) {
    got.push(page);
    path ??= itemsPath(tool, page.outcome.data);
    if (path !== undefined && Number.isFinite(maxItems) && typeof valueAt(page.outcome.data, path) === "string")
      throw new UsageError("--max-items counts the items of a list, and this result is text.", { hint: "Use --all." });
  }
  const results = got.map(({ outcome }) => outcome.data);
  let whole: Data = Object.assign({}, ...results);
  const items = got.flatMap((page) => page.items);
  const cut = items.length > maxItems;
  if (path !== undefined) {
    const parts = results.map((data) => valueAt(data, path) ?? "");
    whole = withValue(
      whole,
      path,
      parts.every((part) => typeof part === "string") ? parts.join("") : items.slice(0, maxItems),
    );
  }
  const { next, joined } = tool.paginate ?? {};
  // If `maxItems` cut the last page short, drop its cursor, which would skip the rest of that page.
  if (typeof next === "string") whole = withValue(whole, next, cut ? undefined : valueAt(results.at(-1), next));
  const result = got[0]?.outcome.wrapped ? whole.result : { ...whole, ...(cut && { truncated: true }) };
  return joined
    ? joined(
        result,
        got.map(({ outcome: { data, wrapped } }) => (wrapped ? data.result : data)),
      )
    : result;
}
