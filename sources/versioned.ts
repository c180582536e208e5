import { badDocument } from "../src/document/errors.js";
import { canonical } from "../src/document/json.js";
import type { Held } from "../src/formats/choose-format.js";
import { shortHash } from "../src/state/location.js";
import type { SaveOutcome } from "../src/state/state.js";
import { digestOf, type Stored } from "../src/store/source.js";

/** How often a room looks at a host's document for outside changes. */
export const POLL_MS = 5000;

export const UNCERTAIN = {
  hint: "It may have been saved all the same. A retry with the same idempotencyKey does not apply it twice.",
  details: { outcome: "unknown" },
};

/** The bytes of what a host gave as a document: its text, or parsed JSON. */
export function heldAs(data: unknown): Held {
  if (typeof data !== "string") return { bytes: Buffer.from(JSON.stringify(data)), json: true };
  // UTF-8 cannot hold it, so a save would put U+FFFD in its place.
  if (!data.isWellFormed()) throw badDocument("holds half of a surrogate pair", { reason: "encoding" });
  return { bytes: Buffer.from(data) };
}

// Hash canonical JSON, not bytes, since a host may store keys in another order. Markdown is hashed as it is.
export function contentHash(bytes: Buffer | undefined): string {
  try {
    return shortHash(canonical(bytes && JSON.parse(bytes.toString().replace(/^\uFEFF/, ""))));
  } catch {
    return bytes ? digestOf(bytes) : "unreadable";
  }
}

/** For a document that we saved, the digest of the bytes in which the host gives the same content back. */
const respelled = new WeakMap<Stored, string>();

/**
 * Whether `found` is `known` still. A version alone cannot tell: a row that is made again starts at the same number,
 * and two saves in one second share a time stamp.
 */
export function isUnchanged(known: Stored, found: Stored): boolean {
  if (known.version !== found.version) return false;
  if (known.bytes.equals(found.bytes)) return true;
  if (known.version === null) return false;
  const digest = digestOf(found.bytes);
  if (respelled.get(known) !== digest && contentHash(known.bytes) !== contentHash(found.bytes)) return false;
  respelled.set(known, digest);
  return true;
}

/** The `proof` for a save to a host's store, from which `outcomeOf` can later tell whether the save happened. */
export function proofOf(base: Stored | null, bytes: Buffer): string {
  return JSON.stringify({
    version: base?.version ?? null,
    before: contentHash(base?.bytes),
    after: contentHash(bytes),
  });
}

/**
 * Whether an interrupted save happened. `fenced` means that we advanced the version ourselves, with the same content.
 */
export function outcomeOf(proof: string, now: Stored | null, { fenced = false } = {}): SaveOutcome {
  const { version, before, after } = JSON.parse(proof);
  const content = contentHash(now?.bytes);
  const moved = (now?.version ?? null) !== version;
  if (content === before && (fenced || !moved)) return "aborted";
  // Matching content is not enough: the version must have changed too.
  return content === after && moved ? "applied" : "unknown";
}
