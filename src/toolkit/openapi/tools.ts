import * as z from "zod";
import { UsageError } from "../errors.js";
import { check } from "../schema.js";
import type { Risk, Tool } from "../tool.js";
import { checked, hashOf, titleOf, Unsupported } from "./document.js";
import { dynamicTools } from "./dynamic.js";
import type { Executor } from "./executor.js";
import { applyFilter, lookupOf, type OperationFilter } from "./filter.js";
import { credentialsOf, inputsOf } from "./inputs.js";
import { checkName, nameAll } from "./names.js";
import { operationTool, outputOf } from "./operation-tool.js";
import { addressOf, type Operation, operationsOf, type Skipped } from "./operations.js";
import { Schemas } from "./schemas.js";

const RISKS = ["read", "write", "destructive"] as const;

/** Which operations `fromOpenAPI` makes tools of, and how those are named and run. */
export interface OpenAPIOptions<Context = object> {
  /** Usually `httpExecutor({baseUrl})`. */
  execute: Executor<Context>;
  /** Refuses any other document. `coscribe toolkit openapi <file>` prints the hash. */
  pin?: { sha256: string };
  /** `all` gives a tool for each operation, `explicit` only those in `filter.tools`, `dynamic` three for them all. */
  mode?: "all" | "dynamic" | "explicit";
  filter?: OperationFilter;
  /** Keeps only the operations that it is true of, and those in `filter.tools`. */
  include?(operation: Operation): boolean;
  /** Tool names, by `operationId` or `GET /pets/{id}`. */
  names?: Record<string, string>;
  /** Goes before every name that is not in `names`: `shop` gives `shop_list_pets`. */
  prefix?: string;
  /** False refuses a name of over 64 characters. */
  abbreviate?: boolean;
  /** Replaces the risk that the method implies: by name, `operationId` or `GET /pets/{id}`, or by a function. */
  risk?: Record<string, Risk> | ((operation: Operation) => Risk | undefined);
  /** Declares the documented responses as output schemas, which results must then fit. */
  typedOutput?: boolean;
  /** Told of each operation that cannot become a tool. */
  onSkip?(skipped: Skipped): void;
}

/**
 * Makes tools of the operations of an OpenAPI 3.0 or 3.1 document.
 *
 * @example
 * const tools = fromOpenAPI(await readOpenAPI("shop.yaml"), {
 *   execute: httpExecutor({ baseUrl: "https://shop.example/v1", headers: { authorization: `Bearer ${token}` } }),
 * });
 */
export function fromOpenAPI<Context = object>(document: object, options: OpenAPIOptions<Context>): Tool<Context>[] {
  const tools = toolsByOperation(document, options);
  return options.mode === "dynamic" ? standIns(tools, document, options) : [...tools.values()];
}

/** The three tools of the dynamic mode. */
export function standIns<Context>(
  tools: Map<Operation, Tool<Context>>,
  document: object,
  options: { prefix?: string },
): Tool<Context>[] {
  return dynamicTools(tools, titleOf(document), prefixOf(options));
}

export function toolsByOperation<Context>(
  given: object,
  options: OpenAPIOptions<Context>,
): Map<Operation, Tool<Context>> {
  checkOptions(options);
  const { execute, pin, mode, filter = {}, include, names = {}, abbreviate = true, risk = {}, onSkip } = options;
  const document = checked(given);
  if (pin && pin.sha256.toLowerCase() !== hashOf(document)) {
    const message = `The OpenAPI document has changed since it was pinned: its hash is now ${hashOf(document)}.`;
    throw new UsageError(message, { code: "PIN_MISMATCH", hint: "Review the change, then pin the new hash." });
  }
  const { found, skipped } = operationsOf(document);
  for (const skip of skipped) onSkip?.(skip);
  const operations = found.map(({ operation }) => operation);
  nameAll(operations, { chosen: byOperation(operations, "names", names), prefix: prefixOf(options), abbreviate });
  const risks = byOperation(operations, "risk", typeof risk === "function" ? {} : risk);
  const { named, fits } = applyFilter(operations, filter);
  if (mode === "explicit" && named.size === 0) throw new UsageError("The explicit mode needs the tools to be named.");

  const [requests, responses] = [new Schemas(document, "request"), new Schemas(document, "response")];
  const credentials = credentialsOf(document);
  const tools = new Map<Operation, Tool<Context>>();
  for (const entry of found) {
    const { operation } = entry;
    if (!named.has(operation) && (mode === "explicit" || !fits(operation) || (include && !include(operation))))
      continue;
    try {
      const inputs = inputsOf(document, entry, requests, credentials);
      checkName(operation);
      const own = (typeof risk === "function" ? risk(operation) : risks.get(operation)) ?? riskOf(operation);
      if (!RISKS.includes(own)) throw new UsageError(`risk: "${own}" is none of ${RISKS.join(", ")}.`);
      const output = options.typedOutput ? outputOf(document, entry, responses) : undefined;
      tools.set(operation, operationTool(entry, inputs, { risk: own, output, execute }));
    } catch (error) {
      if (!(error instanceof Unsupported)) throw error;
      if (named.has(operation)) throw new UsageError(`${addressOf(operation)} cannot be a tool: ${error.message}.`);
      onSkip?.({ operation: addressOf(operation), reason: error.message });
    }
  }
  return tools;
}

function riskOf({ method }: Operation): Risk {
  return method === "DELETE" ? "destructive" : ["GET", "HEAD", "OPTIONS"].includes(method) ? "read" : "write";
}

function prefixOf({ prefix }: { prefix?: string }): string {
  return prefix ? prefix.replace(/_?$/, "_") : "";
}

function byOperation<T>(operations: Operation[], option: string, values: Record<string, T>): Map<Operation, T> {
  if (Object.keys(values).length === 0) return new Map();
  const lookup = lookupOf(operations);
  return new Map(
    Object.entries(values).flatMap(([key, value]) =>
      lookup(option, key).map((found): [Operation, T] => [found, value]),
    ),
  );
}

/** A misspelt `filter` or `pin` must not quietly offer more than was meant. */
function checkOptions(options: unknown): void {
  const callback = z.custom((value) => typeof value === "function", "must be a function");
  const list = z.array(z.string()).optional();
  const optional = z.strictObject({
    pin: z.strictObject({ sha256: z.string() }),
    mode: z.enum(["all", "dynamic", "explicit"]),
    filter: z.strictObject({ tools: list, methods: list, resources: list, tags: list }),
    include: callback,
    names: z.record(
      z.string(),
      z.string().regex(/^[a-z][a-z0-9_]{0,63}$/, "must be snake_case, at most 64 characters"),
    ),
    prefix: z.string().regex(/^[a-z][a-z0-9_]{0,23}$/, "must be a short word in lower case"),
    abbreviate: z.boolean(),
    risk: z.union([callback, z.record(z.string(), z.enum(RISKS))], `must be a function, or give ${RISKS.join(", ")}`),
    typedOutput: z.boolean(),
    onSkip: callback,
  } satisfies Record<Exclude<keyof OpenAPIOptions, "execute">, z.ZodType>);
  const result = check(optional.partial().extend({ execute: callback }), options);
  if ("problems" in result)
    throw new UsageError(`OpenAPI options: ${result.problems.map(({ message }) => message).join("; ")}`);
}
