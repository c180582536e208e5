export const MAX_DOCUMENT_BYTES = 64 * 1024 * 1024;
export const MAX_BLOCKS = 200_000;
export const MAX_BLOCK_DEPTH = 64;
export const MAX_JSON_DEPTH = 256;
export const MAX_COMMANDS = 1000;
