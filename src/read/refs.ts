import * as z from "zod";
import { isObject } from "../document/json.js";

/** An argument that names a block: its id, or `$name` for one that an earlier command of the batch made. */
export const blockId = z.string().min(1);

/** `args` with each block id passed through `resolve`. The schema tells ids from text that starts with `$`. */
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
