import type * as z from "zod";
import type { JsonObject, Path } from "./json.js";
import type { BlockNode } from "./model.js";

/** Describes one kind of block: its data, its text fields, and where it may go. Make one with `defineBlockType`. */
export interface BlockType {
  name: string;
  title?: string;
  summary: string;
  guidance?: string;
  /** The schema of the data that an agent may write. Stored data is never checked against it. */
  data: z.ZodObject;
  /** Set on a type from a manifest: the manifest's JSON Schema, which `problems` checks a block's data against. */
  jsonSchema?: Record<string, unknown>;
  problems?(data: JsonObject): { path: string; message: string }[];
  /** Agents can neither list nor insert a hidden type. Its existing blocks can still be edited. */
  hidden?: boolean;
  /** Fills the keys that an insert leaves out. */
  defaults?: JsonObject;
  /** Fields that hold rich text, as dotted names or as a function of the data. */
  rich?: string[] | ((data: JsonObject) => Path[]);
  /** Fields that hold plain text. */
  plain?: string[];
  /** The data keys to show in the block's row of an outline. */
  attrs?: string[];
  /** Which types may be children, or `false` for none. By default any block may be a child. */
  children?: false | { allow?: string[]; deny?: string[] };
  /** The only types that may hold this one. */
  parents?: string[];
  /** Deleting the block deletes its children. By default they take its place. */
  deletesChildren?: boolean;
  restrictedInCell?: boolean;
  /** Keys that `block.update` may not write, each with the command that does. */
  guarded?: Record<string, string>;
  /** The command that makes this block, when `block.insert` cannot. */
  insertWith?: string;
  /** The children of a block that is inserted without any. */
  seed?(): BlockNode[];
  /** The field whose text `block.convert` carries to or from another type. */
  convert?: string;
  /** Runs after an agent's write, and returns the data with keys that depend on each other made consistent. */
  settle?(data: JsonObject): JsonObject;
  /** For a type with several stored shapes: converts an update's `patch` to the shape that `stored` has. */
  conform?(patch: JsonObject, stored: JsonObject): JsonObject;
  /** For a type whose editor shows stored HTML as it is spelt: another spelling of the same rich text. */
  respell?(html: string): string;
  /** Whether stored data has this type's shape. Plugins reuse names such as `table` for other shapes. */
  fits?(data: JsonObject): boolean;
}

/**
 * Describes a block type, so that agents can insert and edit it.
 *
 * @example
 * const rating = defineBlockType({
 *   name: "rating", summary: "Stars out of five.",
 *   data: z.object({ stars: z.number().int().min(0).max(5) }), defaults: { stars: 0 },
 * });
 */
export function defineBlockType(type: BlockType): BlockType {
  return { ...type, data: type.data.def.catchall ? type.data : type.data.strict() };
}
