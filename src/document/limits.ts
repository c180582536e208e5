import { badDocument, CoscribeError } from "./errors.js";
export const MAX_DOCUMENT_BYTES = 64 * 1024 * 1024;
export const MAX_BLOCKS = 200_000;
export const MAX_BLOCK_DEPTH = 64;
export const MAX_JSON_DEPTH = 256;
/** In one changeset. */
export const MAX_DOCUMENTS = 1000;
export const MAX_COMMANDS = 1000;

/** The most that one batch may write. It exceeds `MAX_DOCUMENT_BYTES`, so a batch can write a whole document. */
export const MAX_WRITTEN_BYTES = 96 * 1024 * 1024;
/** The largest result of one command. A whole document's Markdown fits, including its escapes. */
export const MAX_RESULT_BYTES = 128 * 1024 * 1024;
/** The most that a batch's results may total, not counting the largest one. */
export const MAX_OTHER_RESULTS_BYTES = 32 * 1024 * 1024;
/** The base work budget of a batch, in steps. Reading one character costs one step. */
export const MAX_STEPS = 4_000_000_000;
/** Each step spent reading a block for the first time adds this many to the budget, so it grows with the document. */
export const STEPS_PER_FIRST_READ = 64;

export function checkSize(bytes: number): void {
  if (bytes <= MAX_DOCUMENT_BYTES) return;
  throw badDocument(`has at least ${bytes} bytes, past the limit of 64 MiB`, {
    reason: "limit",
    limit: MAX_DOCUMENT_BYTES,
  });
}

/** Refuses a batch that would leave a document with `count` blocks, if that is too many. */
export function checkBlockCount(count: number): void {
  if (count > MAX_BLOCKS) throw pastLimit("200,000 blocks");
}

export function pastLimit(limit: string): CoscribeError {
  return new CoscribeError("INVALID_ARGS", `The batch would take the document past the limit of ${limit}.`, {
    details: { reason: "limit" },
  });
}
