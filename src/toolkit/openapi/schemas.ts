import type { JsonSchema } from "../schema.js";
import { isNode, listOf, type Node, resolved, target, textOf, Unsupported } from "./document.js";

/** An object that lies behind more references than this is described, not spelled out. */
const MAX_DEPTH = 3;
/** The most parts that one schema may expand to. A few lines of references or YAML aliases can expand to millions. */
const MAX_PARTS = 50_000;

const TYPES = ["string", "number", "integer", "boolean", "array", "object", "null"];
const FORMAT = /^(date-time|date|time|duration|email|hostname|ipv4|ipv6|uri|uri-reference|uuid)$/;
const BOUND = /^(multipleOf|(min|max)imum|exclusiveM(in|ax)imum|(min|max)(Length|Items|Properties))$/;
const ANNOTATION = /^(description|default|examples|deprecated)$/;
const NESTING = ["properties", "additionalProperties", "items", "allOf", "anyOf", "oneOf"];

/** Turns a document's schemas into self-contained JSON Schema 2020-12, for requests or for responses. */
export class Schemas {
  readonly #document: Node;
  readonly #forRequests: boolean;
  readonly #open = new Set<Node>();
  readonly #done = new Map<string, { schema: JsonSchema; loose: boolean; parts: number }>();
  /** Counts the places where the result accepts more than the document does. */
  #loosened = 0;
  #cycles = 0;
  #parts = 0;

  constructor(document: Node, use: "request" | "response") {
    this.#document = document;
    this.#forRequests = use === "request";
  }

  /** Parts of the result are shared between schemas, so it must not be changed. */
  convert(node: unknown, depth = 0): JsonSchema {
    if (!isNode(node)) return node === false ? { not: {} } : {};
    if (this.#open.size === 0) this.#parts = 0;
    this.#count(1);
    if (this.#open.has(node)) {
      this.#cycles++;
      return this.#cut(node, "Nests the same shape again.");
    }
    this.#open.add(node);
    try {
      const schema = this.#whole(node, depth);
      return node.nullable === true ? orNull(schema) : schema;
    } finally {
      this.#open.delete(node);
    }
  }

  #count(parts: number): void {
    this.#parts += parts;
    if (this.#parts > MAX_PARTS) throw new Unsupported(`its schema has over ${MAX_PARTS} parts when spelled out`);
  }

  #whole(node: Node, depth: number): JsonSchema {
    const own = this.#keywords(node, depth);
    if (typeof node.$ref !== "string" && !Array.isArray(node.allOf)) return this.#without(own, node);
    // A reference in `allOf` is inheritance, not nesting, so it does not count towards the depth.
    const parts = listOf(node.allOf).map((part) => this.convert(part, isNode(part) && part.$ref ? depth - 1 : depth));
    if (typeof node.$ref === "string") parts.unshift(this.#referenced(node.$ref, depth + 1));
    const all = [...parts, own].reduce(this.#both);
    return node.allOf || own.required ? this.#without(all, node) : all;
  }

  #referenced(ref: string, depth: number): JsonSchema {
    const key = `${depth} ${ref}`;
    const known = this.#done.get(key);
    if (known) {
      this.#loosened += Number(known.loose);
      this.#count(known.parts);
      return known.schema;
    }
    const node = target(this.#document, ref);
    if (depth > MAX_DEPTH && isNode(node) && NESTING.some((keyword) => keyword in node)) {
      const fields = Object.keys(node.properties ?? {}).slice(0, 20);
      const name = ref.slice(ref.lastIndexOf("/") + 1);
      return this.#cut(node, fields.length > 0 ? `${name}, with fields such as ${fields.join(", ")}.` : `${name}.`);
    }
    const [loosened, cycles, parts] = [this.#loosened, this.#cycles, this.#parts];
    const schema = this.convert(node, depth);
    // Where a cycle is cut depends on where it was entered.
    if (cycles === this.#cycles)
      this.#done.set(key, { schema, loose: loosened !== this.#loosened, parts: this.#parts - parts });
    return schema;
  }

  #cut(node: Node, note: string): JsonSchema {
    this.#loosened++;
    const schema = { ...typeOf(node), description: `${textOf(node.description)} ${note}`.trim() };
    return node.nullable === true ? orNull(schema) : schema;
  }

  #keywords(node: Node, depth: number): JsonSchema {
    const schema = typeOf(node);
    const inner = (child: unknown): JsonSchema => this.convert(child, depth);
    const each = (children: Node, keep: (name: string) => boolean): Record<string, JsonSchema> =>
      Object.fromEntries(Object.keys(children).flatMap((name) => (keep(name) ? [[name, inner(children[name])]] : [])));
    /** Converts a child schema. Undefined if the result would accept more than the original. */
    const exact = (child: unknown): JsonSchema | undefined => {
      const before = this.#loosened;
      const converted = inner(child);
      return before === this.#loosened ? converted : undefined;
    };
    for (const key in node) {
      const value = node[key];
      switch (key) {
        case "description":
          if (textOf(value)) schema.description = textOf(value);
          break;
        case "default":
        case "const":
          schema[key] = value;
          break;
        case "deprecated":
        case "uniqueItems":
          if (value === true) schema[key] = true;
          break;
        case "example":
        case "examples":
          if (this.#forRequests && (key === "example" || Array.isArray(value)))
            schema.examples = key === "example" ? [value] : value;
          break;
        case "enum":
          if (listOf(value).length > 0) schema.enum = [...new Set(value)];
          break;
        case "required":
          if (listOf(value).length > 0) schema.required = [...new Set(listOf(value).map(String))];
          break;
        case "dependentRequired":
          if (isNode(value)) schema[key] = value;
          break;
        case "format":
          if (this.#forRequests && FORMAT.test(value)) schema.format = value;
          else if (!this.#forRequests && /^u?int64$/.test(value) && typesOf(schema).includes("integer")) {
            // Allow strings too, since results give integers beyond 2^53 as strings.
            schema.type = [...new Set([...typesOf(schema), "string"])];
            this.#loosened++;
          } else if (value === "byte") schema.contentEncoding = "base64";
          else if (value === "binary") schema.contentMediaType = "application/octet-stream";
          else this.#loosened += Number(FORMAT.test(value));
          break;
        case "contentMediaType":
        case "contentEncoding":
          if (typeof value === "string") schema[key] = value;
          break;
        case "pattern":
          if (this.#compiles(value)) schema.pattern = value;
          break;
        case "properties":
        case "dependentSchemas":
          if (isNode(value)) schema[key] = each(value, (name) => !this.#hidden(value[name]));
          break;
        case "patternProperties":
          if (isNode(value)) schema[key] = each(value, (pattern) => this.#compiles(pattern));
          break;
        case "additionalProperties":
          schema[key] = typeof value === "boolean" ? value : inner(value);
          break;
        case "items":
        case "prefixItems":
          if (listOf(value).length > 0) schema.prefixItems = listOf(value).map(inner);
          else if (key === "items") schema.items = inner(value);
          break;
        case "propertyNames":
        case "contains":
          schema[key] = inner(value);
          break;
        case "not": {
          // Keep `not` only if its schema converts exactly: negating a loosened one would refuse valid values.
          const not = exact(value);
          if (not) schema.not = not;
          break;
        }
        case "if": {
          const when = (node.then ?? node.else) === undefined ? undefined : exact(value);
          if (when)
            Object.assign(
              schema,
              { if: when },
              each(node, (name) => name === "then" || name === "else"),
            );
          break;
        }
        case "anyOf":
        case "oneOf": {
          const before = this.#loosened;
          const options = listOf(value).map(inner);
          // A valid value may fit several options that were loosened, or that only a discriminator tells apart.
          const keyword = before === this.#loosened && !node.discriminator ? key : "anyOf";
          if (keyword !== key) this.#loosened++;
          if (options.length > 0 && schema[keyword]) schema.allOf = [{ [keyword]: options }];
          else if (options.length > 0) schema[keyword] = options;
          break;
        }
        case "unevaluatedProperties":
        case "unevaluatedItems":
        case "minContains":
        case "maxContains":
        case "$dynamicRef":
          this.#loosened++;
          break;
        default:
          if (typeof value === "number" && BOUND.test(key) && (key !== "multipleOf" || value > 0)) schema[key] = value;
      }
    }
    for (const [flag, bound] of [
      ["exclusiveMinimum", "minimum"],
      ["exclusiveMaximum", "maximum"],
    ] as const) {
      if (node[flag] !== true || schema[bound] === undefined) continue;
      schema[flag] = schema[bound];
      delete schema[bound];
    }
    return schema;
  }

  /** Documents hold patterns in other languages' dialects. Those are left for the API to check. */
  #compiles(pattern: unknown): boolean {
    try {
      return typeof pattern === "string" && Boolean(new RegExp(pattern, "u"));
    } catch {
      this.#loosened++;
      return false;
    }
  }

  /** A request has no `readOnly` property, and a response no `writeOnly` one. */
  #hidden(property: unknown): boolean {
    if (!isNode(property)) return false;
    const flag = this.#forRequests ? "readOnly" : "writeOnly";
    const hidden = (property.$ref ? resolved(this.#document, property) : property)[flag] === true;
    this.#loosened += Number(hidden);
    return hidden;
  }

  /** The schema, not requiring the hidden properties of the node or of what it inherits. */
  #without(schema: JsonSchema, node: Node): JsonSchema {
    if (!schema.required?.some((name) => !schema.properties?.[name])) return schema;
    const family = new Set<unknown>([node]);
    const hidden = new Set<string>();
    for (const member of family) {
      if (!isNode(member)) continue;
      if (typeof member.$ref === "string") family.add(target(this.#document, member.$ref));
      for (const part of listOf(member.allOf)) family.add(part);
      for (const name of schema.required) if (this.#hidden(member.properties?.[name])) hidden.add(name);
    }
    return { ...schema, required: schema.required.filter((name) => !hidden.has(name)) };
  }

  /** One schema that asks what both do: merged where that is possible, so that inherited fields are plain fields. */
  readonly #both = (first: JsonSchema, second: JsonSchema): JsonSchema => {
    const merged = { ...first };
    for (const [key, value] of Object.entries(second)) {
      if (!(key in merged) || ANNOTATION.test(key) || merged[key] === value) merged[key] = value;
      else if (key === "required")
        merged.required = [...new Set([...(first.required ?? []), ...listOf<string>(value)])];
      else if (key === "properties") {
        const fields = Object.entries(value as Record<string, JsonSchema>).map(([name, field]) => {
          const earlier = first.properties && Object.hasOwn(first.properties, name) && first.properties[name];
          return [name, earlier ? this.#both(earlier, field) : field];
        });
        merged.properties = { ...first.properties, ...Object.fromEntries(fields) };
      } else if (key === "type" && typesOf(first).some((type) => typesOf(second).includes(type))) {
        const shared = typesOf(first).filter((type) => typesOf(second).includes(type));
        merged.type = shared.length === 1 ? shared[0] : shared;
      } else return { allOf: [first, second] };
    }
    // Strict JSON Schema would refuse the fields that `allOf` adds to a closed object. Authors mean to allow them, so
    // count this as loosened.
    if (first.properties && second.properties && "additionalProperties" in merged) this.#loosened++;
    return merged;
  };
}

export function typesOf({ type = [] }: JsonSchema): string[] {
  return [type].flat();
}

function typeOf({ type }: Node): JsonSchema {
  if (type === "file") return { type: "string", contentMediaType: "application/octet-stream" };
  if (!Array.isArray(type)) return TYPES.includes(type) ? { type } : {};
  const types = TYPES.filter((known) => type.some((given) => String(given) === known));
  return types.length > 0 ? { type: types } : {};
}

function orNull(schema: JsonSchema): JsonSchema {
  if (["allOf", "anyOf", "oneOf", "not", "const"].some((keyword) => keyword in schema)) {
    const { description, ...rest } = schema;
    return { ...(description && { description }), anyOf: [rest, { type: "null" }] };
  }
  return {
    ...schema,
    ...(schema.type && { type: [...new Set([...typesOf(schema), "null"])] }),
    ...(schema.enum && { enum: [...new Set([...schema.enum, null])] }),
  };
}
