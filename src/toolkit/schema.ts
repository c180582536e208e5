import * as z from "zod";
import { didYouMean } from "./nearest.js";

export interface JsonSchema {
  type?: string | string[];
  description?: string;
  properties?: Record<string, JsonSchema>;
  required?: string[];
  items?: JsonSchema;
  anyOf?: JsonSchema[];
  oneOf?: JsonSchema[];
  enum?: unknown[];
  default?: unknown;
  [keyword: string]: unknown;
}

/** JSON Schema 2020-12 for what a caller sends, without keywords that cost tokens and say nothing. */
export function toJsonSchema(schema: z.ZodType, io: "input" | "output" = "input"): JsonSchema {
  const { $schema: _stamp, ...json } = z.toJSONSchema(schema, {
    io,
    unrepresentable: "any",
    override: ({ jsonSchema }): void => {
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
      if (JSON.stringify(jsonSchema.propertyNames) === '{"type":"string"}') delete jsonSchema.propertyNames;
    },
  });
  return json as JsonSchema;
}

/** One thing wrong with an input. `path` is a JSON pointer. */
export interface Problem {
  path: string;
  message: string;
}

export function pointer(path: readonly PropertyKey[]): string {
  return path.map((key) => `/${String(key).replaceAll("~", "~0").replaceAll("/", "~1")}`).join("");
}

/** Parses `input`, or lists its problems in words that let the caller mend them in one try. */
export function check<T>(schema: z.ZodType<T>, input: unknown): { value: T } | { problems: [Problem, ...Problem[]] } {
  const first = schema.safeParse(input);
  if (first.success) return { value: first.data };
  const issues = (schema.safeParse(input, { error: reword }).error ?? first.error).issues;
  // A misspelt key also shows up as a missing one; the misspelling is the cause.
  const ordered = issues.toSorted((a, b) => Number(isUnknownKey(b)) - Number(isUnknownKey(a)));
  return { problems: ordered.flatMap((issue) => explain(issue, [])) as [Problem, ...Problem[]] };
}

function isUnknownKey(issue: z.core.$ZodIssue): boolean {
  return issue.code === "unrecognized_keys";
}

function isMisspelling(issue: z.core.$ZodIssue): boolean {
  return isUnknownKey(issue) && issue.message.includes("Did you mean");
}

function reword(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === "unrecognized_keys") {
    const known = Object.keys((issue.inst as z.ZodObject | undefined)?.shape ?? {});
    const key = issue.keys[0] ?? "";
    const names = issue.keys.map((name) => JSON.stringify(name)).join(", ");
    return `unknown key ${names}.${didYouMean(key, known)} Known keys: ${known.join(", ") || "none"}`;
  }
  if (issue.input === undefined && ["invalid_type", "invalid_union", "invalid_value"].includes(issue.code ?? "")) {
    return "required, but missing";
  }
  return undefined;
}

function explain(issue: z.core.$ZodIssue, base: PropertyKey[]): Problem[] {
  const path = [...base, ...issue.path];
  if (issue.code === "invalid_union") {
    // Report the problems of the union's branch that the caller most likely meant.
    const [aimed] = issue.errors
      .filter((branch) => !branch.some((inner) => inner.path.length === 0 && !isUnknownKey(inner)))
      .sort((a, b) => a.length - b.length || Number(b.some(isMisspelling)) - Number(a.some(isMisspelling)));
    if (aimed)
      return aimed
        .toSorted((a, b) => Number(isUnknownKey(b)) - Number(isUnknownKey(a)))
        .flatMap((inner) => explain(inner, path));
  }
  const where = path.length > 0 ? `${path.join(".")}: ` : "";
  const at = issue.code === "unrecognized_keys" ? [...path, issue.keys[0] ?? ""] : path;
  return [{ path: pointer(at), message: `${where}${issue.message}` }];
}
