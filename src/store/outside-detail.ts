import type { Changes } from "../document/changes.js";

/** An entry is serialized into one string, and Node's strings are limited to 512 MiB. */
const MAX_DETAIL_BYTES = 320 * 1024 * 1024;

/**
 * The changes to record for an outside change or a write-back. Neither can be refused, so one that is too large to
 * store gives null, and is recorded without detail.
 */
export function outsideDetail({ blocks, page, spellings }: Changes): Changes | null {
  // Versions are rebuilt from `before`, so the source text of `after` is never needed.
  const kept = blocks.map((change) =>
    change.after
      ? { ...change, after: { ...change.after, block: { ...change.after.block, source: undefined } } }
      : change,
  );
  const bytes = kept.reduce((total, change) => total + Buffer.byteLength(JSON.stringify(change)), 0);
  return bytes <= MAX_DETAIL_BYTES ? { blocks: kept, page, spellings } : null;
}
