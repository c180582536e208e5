import type { Loose } from "./folder.js";

/** The codes that say a command does not fit the document, as a random one may not. */
const REFUSALS = new Set([
  "INVALID_ARGS",
  "UNKNOWN_TOOL",
  "ANNOTATION_BLOCK",
  "FIELD_NOT_RICH_TEXT",
  "FIELD_NOT_WRITABLE",
  "RANGE_OUT_OF_BOUNDS",
  "RANGE_NOT_FOUND",
  "BLOCK_NOT_FOUND",
  "PLACEMENT_REFUSED",
  "CONVERSION_UNSUPPORTED",
  "DATA_REJECTED",
  "PRECONDITION_FAILED",
  "COMMAND_UNAVAILABLE",
]);

/** Any other error, also one with no code, is a fault that a test must not pass over. */
export const isRefusal = (error: unknown): boolean => REFUSALS.has((error as Loose)?.code);
