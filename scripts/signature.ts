import type { JsonSchema } from "../src/toolkit/schema.js";

/** A schema in a TypeScript-like shorthand, at a fraction of its tokens. Titled schemas go by their title. */
export function signature(schema: JsonSchema, top = true): string {
  if (!top && typeof schema.title === "string") return schema.title;
  const options = schema.anyOf ?? schema.oneOf;
  if (options) return options.map((option) => signature(option, false)).join("|");
  const constants = schema.enum ?? (schema.const === undefined ? undefined : [schema.const]);
  if (constants) return constants.map((value) => JSON.stringify(value)).join("|");
  if (schema.properties) {
    const members = Object.entries(schema.properties).map(([key, member]) => {
      const type = signature(member, false);
      return `${key}${schema.required?.includes(key) ? "" : "?"}${/^(string|string\|null|any)$/.test(type) ? "" : `:${type}`}`;
    });
    return `{${members.join(", ")}}`;
  }
  if (schema.type === "array") return `[${signature(schema.items ?? {}, false)}]`;
  const names: Record<string, string> = { integer: "int", boolean: "bool", object: "{}" };
  return [schema.type ?? "any"]
    .flat()
    .map((type) => names[type] ?? type)
    .join("|");
}
