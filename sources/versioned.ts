import { canonical } from "../src/document/json.js";
import { shortHash } from "../src/state/location.js";
import type { SaveOutcome } from "../src/state/state.js";
import type { Stored } from "../src/store/source.js";

/** How often a room looks at a host's document for outside changes. */
export const POLL_MS = 5000;

export const UNCERTAIN = {
  hint: "It may have been saved all the same. A retry with the same idempotencyKey does not apply it twice.",
  details: { outcome: "unknown" },
};

// A host may store keys in another order, so the proof is about content.
function contentHash(bytes: Buffer | undefined): string {
  try {
    return shortHash(canonical(bytes && JSON.parse(bytes.toString().replace(/^\uFEFF/, ""))));
  } catch {
    return "unreadable";
  }
}

/** What tells later whether a save to a host's store happened. */
export function proofOf(base: Stored | null, bytes: Buffer): string {
  return JSON.stringify({
    version: base?.version ?? null,
    before: contentHash(base?.bytes),
    after: contentHash(bytes),
  });
}

/** `fenced` says that we moved the version on ourselves, without changing the content. */
export function outcomeOf(proof: string, now: Stored | null, { fenced = false } = {}): SaveOutcome {
  const { version, before, after } = JSON.parse(proof);
  const content = contentHash(now?.bytes);
  const moved = (now?.version ?? null) !== version;
  if (content === before && (fenced || !moved)) return "aborted";
  // Content alone proves nothing: the host must also have counted a save.
  return content === after && moved ? "applied" : "unknown";
}
