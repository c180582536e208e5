// A double rounds whole numbers beyond 2^53, and a rounded id is another record's. So between a caller and its tool
// they are strings of digits, and between the tool and the API they are numbers.
import type { JsonSchema } from "../schema.js";
import { isNode } from "./document.js";
import { typesOf } from "./schemas.js";

function isLong(value: unknown): value is string {
  return typeof value === "string" && /^-?[1-9]\d{15,19}$/.test(value) && !Number.isSafeInteger(Number(value));
}

/** Whether a value holds a number that has been rounded already. Those from 2^64 on are no ids. */
export function holdsRounded(value: unknown): boolean {
  if (typeof value === "object" && value !== null) return Object.values(value).some(holdsRounded);
  return typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER && Math.abs(value) <= 2 ** 64;
}

/** A copy in which `make` has replaced each long string of digits that stands where only a number may. */
export function withNumbers<T>(value: T, schemas: JsonSchema[], make: (digits: string) => unknown): T {
  if (!isLong(value) && (typeof value !== "object" || value === null)) return value;
  const options: JsonSchema[] = schemas.flatMap(optionsOf);
  if (Array.isArray(value)) {
    const items = options.flatMap(({ items: item }): JsonSchema[] => (item ? [item] : []));
    return value.map((item) => withNumbers(item, items, make)) as T;
  }
  if (isNode(value)) {
    const fields = (key: string): JsonSchema[] =>
      options.flatMap(({ properties = {}, additionalProperties: rest }) =>
        Object.hasOwn(properties, key) ? (properties[key] ?? []) : isNode(rest) ? rest : [],
      );
    return Object.fromEntries(
      Object.entries(value).map(([key, item]) => [key, withNumbers(item, fields(key), make)]),
    ) as T;
  }
  const types = options.flatMap(typesOf);
  const numeric = !types.includes("string") && (types.includes("integer") || types.includes("number"));
  return numeric ? (make(value as string) as T) : value;
}

function optionsOf(schema: JsonSchema): JsonSchema[] {
  const inner = [schema.allOf, schema.anyOf, schema.oneOf].flatMap((list) => (list ?? []) as JsonSchema[]);
  return [schema, ...inner.flatMap(optionsOf)];
}

/** As `JSON.stringify`, with a bigint as a number. */
export function toJson(value: unknown): string {
  if (typeof value === "bigint") return String(value);
  if (Array.isArray(value)) return `[${value.map(toJson).join(",")}]`;
  if (!isNode(value)) return JSON.stringify(value ?? null);
  const fields = Object.entries(value).filter(([, item]) => item !== undefined);
  return `{${fields.map(([key, item]) => `${JSON.stringify(key)}:${toJson(item)}`).join(",")}}`;
}

/** As `JSON.parse`, with the long whole numbers as strings. */
export function fromJson(text: string): unknown {
  const quoted = (token: string): string => (isLong(token) ? `"${token}"` : token);
  return JSON.parse(/\d{16}/.test(text) ? text.replace(/"[^"\\]*(?:\\.[^"\\]*)*"|[-+.\deE]+/g, quoted) : text);
}
