import { jsonSchema, type StandardSchema } from "../any-schema.js";
import { Secrets } from "../safety/secrets.js";
import type { JsonSchema } from "../schema.js";
import { defineTool, type Risk, type Tool } from "../tool.js";
import { isJson, type Node, resolved, textOf, Unsupported } from "./document.js";
import type { Executor } from "./executor.js";
import { toolsetOf } from "./filter.js";
import type { Inputs } from "./inputs.js";
import { fromJson, withNumbers } from "./integers.js";
import { addressOf, type Found } from "./operations.js";
import { type ApiRequest, requestOf, targetOf } from "./request.js";
import type { Schemas } from "./schemas.js";

const MAX_TITLE = 80;
const MAX_DESCRIPTION = 1500;

type Args = Record<string, unknown>;

export function operationTool<Context>(
  { operation, node, pathItem }: Found,
  inputs: Inputs,
  { risk, output, execute }: { risk: Risk; output?: JsonSchema; execute: Executor<Context> },
): Tool<Context> {
  const address = addressOf(operation);
  const summary = textOf(node.summary) || textOf(pathItem.summary);
  const about = new Set([summary, textOf(node.description) || textOf(pathItem.description)].filter(Boolean));
  const title = clipped(summary.replace(/\s+/g, " ") || address, MAX_TITLE);
  const request = (args: Args): ApiRequest => requestOf(operation, inputs, args);
  // A field named like a credential cannot be told from the rest once it is part of a URL or a body.
  const shown = (args: Args): ApiRequest => request(new Secrets().mask(args));
  const standard = jsonSchema<Args>(inputs.schema)["~standard"];
  const input: StandardSchema<Args> = {
    "~standard": {
      ...standard,
      async validate(value): Promise<Awaited<ReturnType<typeof standard.validate>>> {
        const result = await standard.validate(withNumbers(value, [inputs.schema], Number));
        if (result.issues) return result;
        // What cannot be sent is refused before anyone is asked to approve it.
        request(value as Args);
        return { value };
      },
    },
  };
  return defineTool<typeof input, unknown, Context>({
    name: operation.name,
    title,
    description: [node.deprecated === true && "Deprecated.", clipped([...about].join("\n\n"), MAX_DESCRIPTION), address]
      .filter(Boolean)
      .join("\n\n"),
    input,
    output,
    risk,
    idempotent: !["POST", "PATCH"].includes(operation.method) || risk === "read",
    tags: operation.tags.map(toolsetOf),
    positional: inputs.parameters
      .filter((parameter) => parameter.in === "path")
      .map(({ key }) => key)
      // Only the last bare word can be a list.
      .filter((_, __, keys) => keys.every((key) => ![inputs.schema.properties?.[key]?.type].flat().includes("array"))),
    summary: (args) => (summary ? `${title} (${targetOf(shown(args))})` : targetOf(shown(args))),
    preview(args) {
      const { headers, cookies, body, ...rest } = shown(args);
      const sent = typeof body !== "string" ? body && [...body] : inputs.body?.kind === "json" ? fromJson(body) : body;
      return { request: targetOf({ headers, cookies, ...rest }), headers, cookies, body: sent };
    },
    handler: (args, ctx) => execute(request(args), ctx),
  });
}

function clipped(text: string, most: number): string {
  return text.length <= most ? text : `${text.slice(0, most - 1).toWellFormed()}…`;
}

/** What a success gives, if every success that the operation documents is JSON with a schema. */
export function outputOf(document: Node, { node }: Found, schemas: Schemas): JsonSchema | undefined {
  const options = new Set<JsonSchema>();
  try {
    for (const [status, response] of Object.entries(node.responses ?? {})) {
      if (!/^(2..|30[23])$/.test(status)) continue;
      const content: Node = resolved(document, response).content ?? {};
      const schema = content[Object.keys(content).find(isJson) ?? ""]?.schema;
      if (!schema) return undefined;
      options.add(schemas.convert(schema));
    }
  } catch (error) {
    if (error instanceof Unsupported) return undefined;
    throw error;
  }
  return options.size > 1 ? { anyOf: [...options] } : [...options][0];
}
