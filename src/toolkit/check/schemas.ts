import type { Tool as McpTool } from "@modelcontextprotocol/client";
import { messageOf } from "../errors.js";
import type { Fault } from "./finding.js";

/** What the Claude API accepts as the name of an argument. */
const ARGUMENT_NAME = /^[a-zA-Z0-9_.-]{1,64}$/;
export const DEFAULT_SCHEMA_CHARS = 16_000;
/** A shorter part costs about as much as a reference to it. */
const REPEAT_CHARS = 400;

export type Advertised = Pick<McpTool, "name" | "inputSchema" | "outputSchema">;

export async function* schemaFaults(tools: Advertised[]): AsyncIterable<Fault> {
  const { Ajv2020 } = await import("ajv/dist/2020.js");
  const ajv = new Ajv2020({ strict: false, validateFormats: false, addUsedSchema: false, logger: false });
  for (const { name, inputSchema, outputSchema } of tools) {
    for (const [side, schema] of Object.entries({ input: inputSchema, output: outputSchema })) {
      try {
        if (schema) ajv.compile(schema as object);
      } catch (error) {
        yield [name, `Its ${side} is not valid JSON Schema 2020-12: ${messageOf(error)}`];
      }
    }
    const union = ["anyOf", "oneOf", "allOf"].find((keyword) => keyword in inputSchema);
    if (union) yield [name, `Its input has ${union} at the root, which clients refuse. Put it inside a property.`];
    if (inputSchema.type !== "object") yield [name, "Its input is not an object."];
    for (const key of Object.keys(inputSchema.properties ?? {})) {
      if (!ARGUMENT_NAME.test(key))
        yield [name, `Clients refuse the argument name "${key}". Use up to 64 letters, digits, _, . or -.`];
    }
  }
}

export function* sizeFaults(tools: Advertised[], budget = DEFAULT_SCHEMA_CHARS): Iterable<Fault> {
  for (const { name, inputSchema } of tools) {
    const { length } = JSON.stringify(inputSchema);
    if (length > budget)
      yield [name, `Its input schema has ${length} characters, and the budget is ${budget}. Advertise a shorter one.`];
    const repeat = largestRepeat(inputSchema);
    if (repeat) yield [name, `Its input schema spells out the same part at ${repeat.join(" and ")}. Use $defs.`];
  }
}

/** The two places of the largest part that occurs twice. */
function largestRepeat(schema: object): [string, string] | undefined {
  const seen = new Map<string, string>();
  let [places, longest]: [[string, string] | undefined, number] = [undefined, 0];
  const visit = (node: unknown, path: string): void => {
    if (typeof node !== "object" || node === null) return;
    const text = JSON.stringify(node);
    if (text.length < REPEAT_CHARS) return;
    const first = seen.get(text);
    if (first === undefined) {
      seen.set(text, path);
      for (const [key, child] of Object.entries(node)) visit(child, `${path}/${key}`);
    } else if (text.length > longest) [places, longest] = [[first, path], text.length];
  };
  visit(schema, "");
  return places;
}
