import { badDocument } from "./errors.js";
export const MAX_DOCUMENT_BYTES = 64 * 1024 * 1024;
export const MAX_BLOCKS = 200_000;
export const MAX_BLOCK_DEPTH = 64;
export const MAX_JSON_DEPTH = 256;
export const MAX_COMMANDS = 1000;

/** What one batch may write: more than a whole document. */
export const MAX_WRITTEN_BYTES = 96 * 1024 * 1024;
/** What one command may answer. A whole document's Markdown fits, escapes and all. */
export const MAX_RESULT_BYTES = 128 * 1024 * 1024;
/** What a batch may answer besides its largest result. */
export const MAX_OTHER_RESULTS_BYTES = 32 * 1024 * 1024;
/** The steps that any batch may take. Reading a character is one. */
export const MAX_STEPS = 4_000_000_000;
/** The further steps that a batch gets for each step of reading a block for the first time. */
export const STEPS_PER_FIRST_READ = 64;

export function checkSize(bytes: number): void {
  if (bytes <= MAX_DOCUMENT_BYTES) return;
  throw badDocument(`has at least ${bytes} bytes, past the limit of 64 MiB`, {
    reason: "limit",
    limit: MAX_DOCUMENT_BYTES,
  });
}
