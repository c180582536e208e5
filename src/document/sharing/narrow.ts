// An Editor.js list or a table is one block with any number of texts. These let an edit look at only a few of them.
import { getAt, isObject, type Json, type JsonObject, type Path } from "../json.js";
import { pairByIdentity } from "./common.js";

/**
 * Copies a block's data with holes in its lists where the items are of no interest. What is left has the paths that it
 * had. The copy serves only to list paths, and may have more in it than was asked for.
 */
export type Narrowing = (data: JsonObject) => JsonObject;

type Value = Json | undefined;

/** Keeps what is on the way to `path`. */
export function along(path: Path): Narrowing {
  const visit = (value: Value, [next, ...rest]: Path): Value => {
    if (isObject(value)) return mapValues(value, (inner, key) => visit(inner, key === next ? rest : []));
    if (!Array.isArray(value)) return value;
    const index = Number(next);
    return index in value ? new Array(index + 1).fill(visit(value[index], rest), index) : [];
  };
  return (data): JsonObject => visit(data, path) as JsonObject;
}

/** Keeps the first `count` items, at any depth. */
export function leading(count: number): Narrowing {
  return (data): JsonObject => {
    let left = count;
    const visit = (value: Value): Value => {
      if (isObject(value)) return mapValues(value, visit);
      if (!Array.isArray(value)) return value;
      const list: Json[] = [];
      while (list.length < value.length && left-- > 0) list.push(visit(value[list.length]) as Json);
      return list;
    };
    return visit(data) as JsonObject;
  };
}

/** Keeps the lists that pass `test`, and the way to them. */
export function holding(test: (list: Json[]) => boolean): Narrowing {
  const visit = (value: Value): Value => {
    if (typeof value !== "object" || value === null) return undefined;
    if (Array.isArray(value)) {
      if (test(value)) return value;
      let list: Json[] | undefined;
      for (let index = 0; index < value.length; index++) {
        const found = visit(value[index]);
        if (found === undefined) continue;
        list ??= new Array(value.length);
        list[index] = found;
      }
      return list;
    }
    let object: JsonObject | undefined;
    for (const key in value) {
      const found = visit(value[key]);
      if (found !== undefined) object = { ...(object ?? along([])(value)), [key]: found };
    }
    return object;
  };
  return (data): JsonObject => (visit(data) ?? {}) as JsonObject;
}

/** Keeps the items that are not shared with `old`, an earlier version of the data. */
export function changedSince(old: JsonObject): Narrowing {
  const visit = (value: Value, was: Value): Value => {
    if (isObject(value)) return mapValues(value, (inner, key) => visit(inner, getAt(was, [key])));
    if (!Array.isArray(value) || !Array.isArray(was)) return value;
    const list = new Array(value.length);
    for (const { index, oldIndex, shared } of pairByIdentity(value, was))
      if (shared === 0) list[index] = visit(value[index], was[oldIndex]);
    return list;
  };
  return (data): JsonObject => visit(data, old) as JsonObject;
}

/**
 * `value` with each item that `changedSince(old)` leaves out taken from `converted`, which is `old` in another form. So
 * only the changed items remain to be converted.
 */
export function withConverted(value: Value, old: Value, converted: Value): Value {
  if (isObject(value))
    return mapValues(value, (inner, key) => withConverted(inner, getAt(old, [key]), getAt(converted, [key])));
  if (!Array.isArray(value) || !Array.isArray(old) || !Array.isArray(converted)) return value;
  const list = [...value];
  for (const { index, oldIndex, shared } of pairByIdentity(value, old)) {
    if (shared === 0) list[index] = withConverted(value[index], old[oldIndex], converted[oldIndex]) as Json;
    for (let step = 0; step < shared; step++) list[index + step] = converted[oldIndex + step] as Json;
  }
  return list;
}

function mapValues(object: JsonObject, change: (value: Value, key: string) => Value): JsonObject {
  return Object.fromEntries(Object.entries(object).map(([key, value]) => [key, change(value, key)]));
}
