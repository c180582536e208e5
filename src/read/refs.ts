import * as z from "zod";
import { isObject } from "../document/json.js";

/**
 * The Zod schema of a command argument that names a block. Agents may pass an id, or `$name` for a block that an
 * earlier command of the batch made with that `ref`; `run` always gets the id.
 *
 * @example
 * const args = z.object({ id: blockId });
 */
export const blockId = z.string().min(1);

/**
 * `args` with each block id passed through `resolve`. Ids are found by their `blockId` schema, so other strings that
 * start with `$` are left alone.
 */
export function mapBlockIds(
  schema: z.core.$ZodType,
  args: unknown,
  resolve: (id: string, path: PropertyKey[]) => string,
  path: PropertyKey[] = [],
): unknown {
  const { def } = (schema as z.core.$ZodTypes)._zod;
  if (def === blockId.def) return typeof args === "string" ? resolve(args, path) : args;
  if ("innerType" in def) return mapBlockIds(def.innerType, args, resolve, path);
  if (def.type === "union")
    return def.options.reduce((value, option) => mapBlockIds(option, value, resolve, path), args);
  if (def.type === "array" && Array.isArray(args)) {
    return args.map((item, index) => mapBlockIds(def.element, item, resolve, [...path, index]));
  }
  if (def.type !== "object" || !isObject(args)) return args;
  return Object.fromEntries(
    Object.entries(args).map(([key, value]) => {
      const inner = Object.hasOwn(def.shape, key) ? def.shape[key] : undefined;
      return [key, inner ? mapBlockIds(inner, value, resolve, [...path, key]) : value];
    }),
  );
}
