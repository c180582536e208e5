import { UsageError } from "../errors.js";
import { didYouMean } from "../nearest.js";
import { snakeCase } from "./names.js";
import { finderOf, METHODS, type Operation } from "./operations.js";

/**
 * Chooses operations, ignoring case. An operation is kept if `tools` names it, or if it fits every other list that is
 * given.
 */
export interface OperationFilter {
  /** Tool names, `operationId`s, or `GET /pets/{id}`. */
  tools?: string[];
  methods?: string[];
  /** A segment of the path, such as `pets`, or its start, such as `/store/orders`. */
  resources?: string[];
  tags?: string[];
}

export const FITS = {
  methods: ({ method }: Operation, wanted: string): boolean => method === wanted.toUpperCase(),
  resources: ({ path }: Operation, wanted: string): boolean => {
    const [within, part] = [`${path}/`.toLowerCase(), wanted.toLowerCase().replace(/\/$/, "")];
    return wanted.startsWith("/") ? within.startsWith(`${part}/`) : within.includes(`/${part}/`);
  },
  tags: ({ tags }: Operation, wanted: string): boolean => tags.some((tag) => toolsetOf(tag) === toolsetOf(wanted)),
};

/** A tag as a word that can stand in `<PREFIX>_TOOLSETS`. */
export function toolsetOf(tag: string): string {
  return tag
    .trim()
    .toLowerCase()
    .replace(/[\s,]+/g, "-");
}

/** Looks up what an option names. A misspelt key must not leave an operation in, out or at the wrong risk unnoticed. */
export function lookupOf(operations: Operation[]): (option: string, key: string) => Operation[] {
  const find = finderOf(operations);
  return (option, key): Operation[] => {
    const found = find(key);
    if (found.length > 0) return found;
    const names = operations.map(({ name, operationId }) => name || operationId || "");
    throw new UsageError(`${option}: there is no operation "${key}".${didYouMean(snakeCase(key), names)}`);
  };
}

/** The operations that the filter names, and a test of whether the rest of it lets one in. */
export function applyFilter(
  operations: Operation[],
  { tools = [], ...lists }: OperationFilter,
): { named: Set<Operation>; fits(operation: Operation): boolean } {
  const lookup = tools.length > 0 ? lookupOf(operations) : undefined;
  const named = new Set(tools.flatMap((key) => lookup?.("tools", key) ?? []));
  const tests = Object.entries(lists).flatMap(([kind, values = []]) => {
    const fits = FITS[kind as keyof typeof FITS];
    for (const value of values) {
      const known = kind === "methods" && METHODS.includes(value.toUpperCase());
      if (known || operations.some((operation) => fits(operation, value))) continue;
      const near = operations.flatMap(({ tags, path }) => (kind === "tags" ? tags : path.split("/")));
      const guess = didYouMean(value, kind === "methods" ? METHODS : new Set(near));
      throw new UsageError(`${kind}: no operation has "${value}".${guess}`);
    }
    return values.length > 0 ? [(operation: Operation): boolean => values.some((value) => fits(operation, value))] : [];
  });
  const onlyNamed = named.size > 0 && tests.length === 0;
  return { named, fits: (operation): boolean => !onlyNamed && tests.every((test) => test(operation)) };
}
