import { ApiError } from "../errors.js";
import { MASK } from "../safety/secrets.js";
import { ownInput } from "../signature.js";
import type { Tool } from "../tool.js";
import { valueAt } from "./dotted.js";
import type { Outcome } from "./outcome.js";

type Args = Record<string, unknown>;

export interface Page {
  outcome: Outcome;
  items: unknown[];
  /** The cursor of the next page. Undefined on the last. */
  next: unknown;
}

/** Where this result has its items, if the tool pages. A handler's bare list is at `result`. */
export function itemsPath({ paginate }: Pick<Tool, "paginate">, data: unknown): string | undefined {
  return [paginate?.items ?? []].flat().find((path) => valueAt(data, path) !== undefined);
}

/**
 * Calls a tool page after page, until the last or until `maxItems` have come; the last page may bring more than that.
 * A tool without `paginate` has one page. A page that fails throws its error.
 */
export async function* pages<Context>(
  tool: Tool<Context>,
  args: Args,
  call: (args: Args) => Promise<Outcome>,
  { maxItems = Number.POSITIVE_INFINITY, signal }: { maxItems?: number; signal?: AbortSignal } = {},
): AsyncGenerator<Page> {
  const { paginate } = tool;
  const seen = new Set<string>();
  let left = maxItems;
  for (let asked = args; ; ) {
    signal?.throwIfAborted();
    const outcome = await call({ ...asked, ...sized(tool, args, left) });
    if (outcome.error) throw outcome.error;
    const { data, wrapped } = outcome;
    const found = valueAt(data, itemsPath(tool, data) ?? "result");
    const items = Array.isArray(found) ? found : [];
    const given =
      typeof paginate?.next === "function"
        ? paginate.next(wrapped ? data.result : data, asked)
        : paginate && valueAt(data, paginate.next);
    const next = given === null || given === "" || given === false ? undefined : given;
    yield { outcome, items, next };
    left -= items.length;
    if (!paginate || next === undefined || left <= 0) return;
    if (JSON.stringify(next).includes(MASK)) {
      throw new ApiError(`The next ${paginate.cursor} of ${tool.name} holds a credential, which was masked.`, {
        hint: "Its handler must return the cursor without the credential, at the path that paginate.next names.",
      });
    }
    if (seen.has(JSON.stringify(next))) {
      throw new ApiError(`${tool.name} gave the same ${paginate.cursor} twice, so its pages would never end.`);
    }
    seen.add(JSON.stringify(next));
    asked = { ...args, [paginate.cursor]: next };
  }
}

/**
 * Sets the page size to the number of items still wanted, so that the last cursor resumes right after the last item.
 */
function sized<Context>(tool: Tool<Context>, args: Args, left: number): Args {
  const limit = tool.paginate?.limit;
  if (limit === undefined) return {};
  const most = args[limit] ?? ownInput(tool).properties?.[limit]?.maximum ?? Number.POSITIVE_INFINITY;
  return typeof most === "number" && left <= most && Number.isFinite(left) ? { [limit]: left } : {};
}
