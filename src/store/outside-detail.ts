import type { Changes } from "../document/changes.js";

/** An entry is kept with its patch as one string, and Node has none of over 512 MiB. */
const MAX_DETAIL_BYTES = 320 * 1024 * 1024;

/**
 * What history keeps of an outside change or a write-back. Neither can be refused, so one that is too large to store
 * is recorded without its detail.
 */
export function outsideDetail({ blocks, page }: Changes): Changes | null {
  // A version is rebuilt from `before`, so the spelling of `after` is never needed.
  const kept = blocks.map((change) =>
    change.after
      ? { ...change, after: { ...change.after, block: { ...change.after.block, source: undefined } } }
      : change,
  );
  const bytes = kept.reduce((total, change) => total + Buffer.byteLength(JSON.stringify(change)), 0);
  return bytes <= MAX_DETAIL_BYTES ? { blocks: kept, page } : null;
}
