import * as z from "zod";
import { NotFoundError, UsageError } from "../errors.js";
import { rankTools } from "../mcp/catalog.js";
import { didYouMean } from "../nearest.js";
import { needsConfirm, outputSchemaOf, ownInput } from "../signature.js";
import { type Routed, type Tool, toolkit } from "../tool.js";
import { FITS } from "./filter.js";
import { addressOf, finderOf, type Operation } from "./operations.js";

/**
 * Three tools that replace the tools of all operations. A call through them still passes the guard of the operation's
 * own tool.
 */
export function dynamicTools<Context>(
  tools: Map<Operation, Tool<Context>>,
  api: string,
  prefix: string,
): Tool<Context>[] {
  const { defineTool } = toolkit<Context>();
  const [list, describe, invoke] = [
    `${prefix}list_operations`,
    `${prefix}describe_operation`,
    `${prefix}invoke_operation`,
  ];
  const entries = [...tools].map(([operation, tool]) => ({ ...tool, tool, operation }));
  const find = finderOf([...tools.keys()]);
  const lookUp = (key: string): Operation | undefined => {
    const [only, another] = find(key);
    return another ? undefined : only;
  };
  const unknown = (key: string): Error => {
    const fitting = find(key).map(({ name }) => name);
    if (fitting.length > 1) return new UsageError(`"${key}" may be any of ${fitting.join(", ")}.`);
    const names = entries.map(({ name }) => name);
    return new NotFoundError(`There is no operation "${key}".${didYouMean(key, names)}`, { hint: `Use ${list}.` });
  };
  const operation = z.string().max(1000).describe('Its name, or its method and path: "GET /pets/{id}"');
  const local = { risk: "read", openWorld: false, standalone: true, verbatim: true } as const;

  const lister = defineTool({
    name: list,
    title: "List the API's operations",
    description: `List or search the operations of ${api}. Then use ${describe} for one's arguments, and ${invoke} to run it.`,
    input: z.object({
      query: z.string().max(500).optional().describe("The task, in a few words"),
      method: z.string().optional().describe("Only this HTTP method"),
      resource: z.string().optional().describe("Only paths with this segment, or that start with this /path"),
      tag: z.string().optional().describe("Only operations with this tag"),
      limit: z.number().int().min(1).max(200).default(30).describe("The most operations to return"),
      offset: z.number().int().min(0).default(0).describe("How many to pass over"),
    }),
    ...local,
    handler({ query, method, resource, tag, limit, offset }, ctx) {
      const fitting = entries.filter(
        ({ tool, operation: own }) =>
          ctx.offers?.(tool) !== false &&
          (!method || FITS.methods(own, method)) &&
          (!resource || FITS.resources(own, resource)) &&
          (!tag || FITS.tags(own, tag)),
      );
      const found = query?.trim() ? rankTools(fitting, query) : fitting;
      const operations = found
        .slice(offset, offset + limit)
        .map(({ name, title, risk, operation: { method, path } }) => ({ name, method, path, title, risk }));
      return { operations, total: found.length, ...(offset + limit < found.length && { next_offset: offset + limit }) };
    },
  });
  const describer = defineTool({
    name: describe,
    title: "Describe an operation",
    description: `Give the description and risk of one operation of ${api}, and the JSON Schema of its arguments.`,
    input: z.object({ operation }),
    positional: ["operation"],
    ...local,
    handler(args, ctx) {
      const found = lookUp(args.operation);
      const tool = found && tools.get(found);
      if (!found || !tool) throw unknown(args.operation);
      if (ctx.offers?.(tool) === false) throw new NotFoundError(`${addressOf(found)} is not offered here.`);
      const { description, risk } = tool;
      const schemas = { inputSchema: ownInput(tool), outputSchema: outputSchemaOf(tool) };
      return { ...found, description, risk, needsConfirm: needsConfirm(tool), ...schemas };
    },
  });
  const input = z.strictObject({
    operation,
    arguments: z.record(z.string(), z.unknown()).optional().describe("The operation's arguments"),
    confirm: z.boolean().optional().describe("Confirms the call where no person can be asked"),
  });
  const risks = new Set(entries.map(({ risk }) => risk));
  const invoker = defineTool({
    name: invoke,
    title: "Invoke an operation",
    description: `Run one operation of ${api}, with the arguments that ${describe} gave for it.`,
    input,
    positional: ["operation"],
    risk: risks.has("destructive") ? "destructive" : risks.has("write") ? "write" : "read",
    requireConfirm: false,
    standalone: true,
    writes: () => false,
    handler(args): never {
      // Only an unknown operation gets here, since a known one is routed to its own tool.
      throw unknown(args.operation);
    },
  });
  const route = (given: unknown): Routed<Context> | undefined => {
    const call = input.safeParse(given).data;
    const found = call && lookUp(call.operation);
    return found && { tool: tools.get(found), input: call.arguments, confirm: call.confirm };
  };
  return [lister, describer, { ...invoker, routes: { tools: [...tools.values()], route } }];
}
