import type * as z from "zod";
import type { JsonObject, Path } from "./json.js";
import type { BlockNode } from "./model.js";

/** All that the interpreter knows about one kind of block. */
export interface BlockType {
  name: string;
  title?: string;
  summary: string;
  guidance?: string;
  /** What an agent may write. Stored data is never checked against it. */
  data: z.ZodObject;
  /** For a type from a manifest: its own JSON Schema, and what that finds wrong with a block's data. */
  jsonSchema?: Record<string, unknown>;
  problems?(data: JsonObject): { path: string; message: string }[];
  /** Neither listed nor insertable. Blocks that are there can still be edited. */
  hidden?: boolean;
  /** Fills the keys that an insert leaves out. */
  defaults?: JsonObject;
  /** Fields that hold rich text, as dotted names or as a function of the data. */
  rich?: string[] | ((data: JsonObject) => Path[]);
  /** Fields that hold plain text. */
  plain?: string[];
  /** Keys shown in an outline row. */
  attrs?: string[];
  /** `false` for none. By default any block may be a child. */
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
  /** The field whose text `block.convert` carries over. */
  convert?: string;
  /** Settles keys that depend on each other, after an agent's write. */
  settle?(data: JsonObject): JsonObject;
  /** Puts an update into the shape that the block is stored in, where a type has several. */
  conform?(patch: JsonObject, stored: JsonObject): JsonObject;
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
