import { jsonOf } from "./any-schema.js";
import type { JsonSchema } from "./schema.js";
import type { Tool } from "./tool.js";

export const DEFAULT_WAIT_SECONDS = 25;
export const MAX_WAIT_SECONDS = 55;

const CONFIRM = { type: "boolean", description: "Confirms the call where no person can be asked" };
const WAIT_SECONDS = {
  type: "number",
  minimum: 0,
  maximum: MAX_WAIT_SECONDS,
  description: `How long to wait for the job (default ${DEFAULT_WAIT_SECONDS})`,
};

const ownSchemas = new WeakMap<object, JsonSchema>();

/** The arguments that the tool itself declares. */
export function ownInput({ input }: Pick<Tool, "input">): JsonSchema {
  const schema = ownSchemas.get(input) ?? { type: "object", ...jsonOf(input, "input") };
  ownSchemas.set(input, schema);
  return schema;
}

export function needsConfirm({ risk, requireConfirm }: Pick<Tool, "risk" | "requireConfirm">): boolean {
  return requireConfirm ?? risk === "destructive";
}

/** The arguments that the toolkit takes for this tool. One that the tool declares too is also passed on to it. */
export function addedInput<Context>(tool: Tool<Context>): Record<string, JsonSchema> {
  if (!needsConfirm(tool) && !tool.job) return {};
  const added = Object.entries({
    ...(needsConfirm(tool) && { confirm: CONFIRM }),
    ...(tool.job && { wait_seconds: WAIT_SECONDS }),
  });
  return Object.fromEntries(added.filter(([name]) => !Object.hasOwn(ownInput(tool).properties ?? {}, name)));
}

/** Whether the tool declares a dry run of its own, and this call asks for it. An undeclared argument proves nothing. */
export function asksOwnDryRun(tool: Pick<Tool, "input">, input: unknown): boolean {
  const declared = ownInput(tool).properties ?? {};
  return ["dryRun", "dry_run"].some((name) => Object.hasOwn(declared, name) && Object(input)[name] === true);
}

/** All that a caller may send. Flags and the MCP schema both come from this. */
export function inputSchemaOf<Context>(tool: Tool<Context>): JsonSchema {
  const [own, added] = [ownInput(tool), addedInput(tool)];
  return Object.keys(added).length === 0 ? own : { ...own, properties: { ...own.properties, ...added } };
}

/** The schema of the structured result, which is always an object. A job answers in its own shape, and has none. */
export function outputSchemaOf<Context>({ output, job }: Tool<Context>): JsonSchema | undefined {
  if (!output || job) return undefined;
  const schema = jsonOf(output, "output");
  if (schema.type === "object") return schema;
  const { $defs, ...inner } = schema;
  const wrapped = { properties: { result: inner }, required: ["result"] };
  const scalar = [schema.type ?? "object"].flat().every((type) => type !== "object");
  return { type: "object", ...(scalar ? wrapped : { anyOf: [inner, wrapped] }), ...($defs !== undefined && { $defs }) };
}
