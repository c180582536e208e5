import * as z from "zod";
import { check, type JsonSchema, type Problem, pointer, toJsonSchema } from "./schema.js";

type Issue = { message: string; path?: readonly (PropertyKey | { key: PropertyKey })[] | undefined };
type Validated = { value: unknown; issues?: undefined } | { issues: readonly Issue[] };
type Convert = (options: { target: "draft-2020-12" }) => Record<string, unknown>;

/** A Standard Schema (standardschema.dev). To be a tool's schema it must also convert itself to JSON Schema. */
export interface StandardSchema<In = unknown, Out = In> {
  readonly "~standard": {
    readonly version: 1;
    readonly vendor: string;
    readonly types?: { readonly input: In; readonly output: Out } | undefined;
    readonly validate: (value: unknown) => Validated | Promise<Validated>;
    readonly jsonSchema?: { readonly input: Convert; readonly output: Convert };
  };
}

/** Zod, any other Standard Schema, or JSON Schema 2020-12 as it is. */
export type AnySchema = StandardSchema | JsonSchema;

// A lookup, since TypeScript leaves a condition undecided in a function that is generic over Zod schemas.
export type InputOf<S> = { zod: z.input<S>; other: StandardInput<S> }[KindOf<S>];
export type OutputOf<S> = { zod: z.output<S>; other: StandardOutput<S> }[KindOf<S>];
type KindOf<S> = S extends { _zod: object } ? "zod" : "other";
type StandardInput<S> = S extends StandardSchema<infer In, unknown> ? In : Record<string, unknown>;
type StandardOutput<S> = S extends StandardSchema<unknown, infer Out> ? Out : Record<string, unknown>;

/**
 * JSON Schema 2020-12 as a tool's input or output, with the type that it stands for.
 *
 * @example
 * const input = jsonSchema<{ id?: string }>({ type: "object", properties: { id: { type: "string" } } });
 */
export function jsonSchema<T = Record<string, unknown>>(schema: JsonSchema): StandardSchema<T> {
  let validator: Promise<import("@cfworker/json-schema").Validator> | undefined;
  const validate = async (value: unknown): Promise<Validated> => {
    // The validator writes into the schema that it is given.
    validator ??= import("@cfworker/json-schema").then(
      ({ Validator }) => new Validator(JSON.parse(JSON.stringify(schema)), "2020-12", false),
    );
    const { valid, errors } = (await validator).validate(JSON.parse(JSON.stringify(value ?? null)));
    if (valid) return { value };
    // Leave out the errors of container keywords, which only repeat that a nested value failed.
    const causes = errors.filter(
      ({ keyword }) => !/^(properties|items|prefixItems|allOf|\$ref|additionalProperties)$/.test(keyword),
    );
    const explained = new Set(
      causes.filter(({ keyword }) => keyword !== "false").map((cause) => cause.instanceLocation),
    );
    const issues = causes.flatMap(({ keyword, instanceLocation: at, error }): Issue[] => {
      if (keyword === "false" && [...explained].some((other) => `${other}/`.startsWith(`${at}/`))) return [];
      const path = at
        .split("/")
        .slice(1)
        .map((key) => decodeURI(key).replaceAll("~1", "/").replaceAll("~0", "~"));
      return [{ path, message: keyword === "false" ? "unknown key" : error }];
    });
    return { issues: issues.length > 0 ? issues : errors.map(({ error }) => ({ message: error })) };
  };
  return {
    "~standard": {
      version: 1,
      vendor: "coscribe",
      validate,
      jsonSchema: { input: () => schema, output: () => schema },
    },
  };
}

/** A schema as a tool keeps it. A Zod object refuses unknown keys, unless it has said what to do with them. */
export function normalized(schema: AnySchema, what: string, strict: boolean): StandardSchema {
  if (!("~standard" in schema)) return jsonSchema(schema);
  if (schema instanceof z.ZodObject) return strict && !schema.def.catchall ? schema.strict() : schema;
  const standard = schema as StandardSchema;
  if (schema instanceof z.ZodType || standard["~standard"].jsonSchema) return standard;
  throw new TypeError(
    `${what} cannot be converted to JSON Schema. Use Zod 4, or your library's Standard JSON Schema adapter.`,
  );
}

export function jsonOf(schema: StandardSchema, io: "input" | "output"): JsonSchema {
  if (schema instanceof z.ZodType) return toJsonSchema(schema, io);
  const { $schema: _stamp, ...json } = schema["~standard"].jsonSchema?.[io]({ target: "draft-2020-12" }) ?? {};
  return json;
}

export async function validate(
  schema: StandardSchema,
  input: unknown,
): Promise<{ value: unknown } | { problems: Problem[] }> {
  if (schema instanceof z.ZodType) return check(schema, input);
  const result = await schema["~standard"].validate(input);
  if (!result.issues) return { value: result.value };
  const problems = result.issues.map(({ message, path: steps }) => {
    const path = Array.from(steps ?? [], (step) => (typeof step === "object" ? step.key : step));
    return { path: pointer(path), message: path.length > 0 ? `${path.map(String).join(".")}: ${message}` : message };
  });
  return { problems };
}
