import { isRecord, valueAt } from "../../results/dotted.js";
import { itemsPath } from "../../results/paginate.js";
import type { Tool } from "../../tool.js";

type Data = Record<string, unknown>;

/**
 * The path of the result's list of records, if it has one. Unless the tool declares it, a result with an `id`, `name`
 * or `title` is a single record.
 */
export function listPath(tool: Pick<Tool, "paginate">, data: Data): string | undefined {
  const declared = itemsPath(tool, data);
  if (declared !== undefined) return Array.isArray(valueAt(data, declared)) ? declared : undefined;
  if (["id", "name", "title"].some((key) => key in data)) return undefined;
  const lists = Object.entries(data).filter((entry): entry is [string, unknown[]] => Array.isArray(entry[1]));
  return (lists.find(([, items]) => items.every(isRecord)) ?? lists[0])?.[0];
}

/**
 * Makes `--select`'s paths start at the top of the result. A field is taken to belong to the list's records, unless
 * only the result itself has it.
 */
export function fullPaths(data: Data, list: string | undefined, fields: string[]): string[] {
  if (list === undefined) return fields;
  const items = valueAt(data, list) as unknown[];
  return fields.map((field) => {
    const [key = ""] = field.split(".");
    const theirs = !Object.hasOwn(data, key) || items.some((item) => isRecord(item) && Object.hasOwn(item, key));
    return theirs && !`${field}.`.startsWith(`${list}.`) ? `${list}.${field}` : field;
  });
}

/** A copy with only these paths, which go on into each item of a list. */
export function pick(value: unknown, paths: string[][]): unknown {
  if (paths.some((path) => path.length === 0)) return value;
  if (Array.isArray(value)) return value.map((item) => pick(item, paths) ?? null);
  if (!isRecord(value)) return undefined;
  const keys = [...new Set(paths.map(([key = ""]) => key))].filter((key) => Object.hasOwn(value, key));
  const below = (key: string): string[][] => paths.filter(([first]) => first === key).map((path) => path.slice(1));
  return Object.fromEntries(keys.map((key) => [key, pick(value[key], below(key))]));
}

/** The value at a path, or a list of them where the path crosses a list. */
export function reach(value: unknown, [key, ...rest]: string[]): unknown {
  if (key === undefined) return value;
  if (Array.isArray(value)) return value.flatMap((item) => reach(item, [key, ...rest]) ?? []);
  return isRecord(value) && Object.hasOwn(value, key) ? reach(value[key], rest) : undefined;
}

/**
 * The records of a result, and `--select`'s paths within them. If no selected field is in the list, the whole result is
 * one record.
 */
export function recordsOf(
  data: Data,
  list: string | undefined,
  paths: string[],
): { rows: unknown[]; fields: string[] } {
  const inside = paths.filter((path) => `${path}.`.startsWith(`${list}.`));
  if (list === undefined || (paths.length > 0 && inside.length === 0)) return { rows: [data], fields: paths };
  const rows = valueAt(data, list) as unknown[];
  if (inside.includes(list)) return { rows, fields: [] };
  // Copy each selected field from outside the list into every record.
  const beside = pick(
    data,
    paths.filter((path) => !inside.includes(path)).map((path) => path.split(".")),
  ) as Data;
  return {
    rows: rows.map((row) => (isRecord(row) ? { ...row, ...beside } : row)),
    fields: paths.map((path) => (inside.includes(path) ? path.slice(list.length + 1) : path)),
  };
}
