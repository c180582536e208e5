import { keyOf, URL_KEY } from "../document/catalog.js";
import { CoscribeError } from "../document/errors.js";
import { equal, getAt, type Json, type JsonObject, type Path } from "../document/json.js";
import { isSafeMediaUrl, unsafeHtml } from "../document/rich/safety.js";
import { pointer } from "../toolkit/schema.js";

// Tunes and unknown types belong to plugins, which may use any string as an address or as HTML.

/**
 * Refuses an unsafe URL in a plugin's data. A string counts as a URL if its key says so, or the value it replaces is
 * one.
 */
export function checkAddress(text: string, at: Path, old: Json | undefined, path?: string): void {
  const isAddress = URL_KEY.test(keyOf(at)) || (typeof old === "string" && /^https?:\/\/\S+$/.test(old));
  if (!isAddress || isSafeMediaUrl(text)) return;
  throw new CoscribeError("DATA_REJECTED", `${at.join(".")} would be a URL with an unsafe scheme.`, { path });
}

/** Refuses tunes that hold an unsafe URL or unsafe HTML. Values that are the same in `old` are not checked. */
export function checkTunes(tunes: JsonObject, old: JsonObject, base: string): void {
  const visit = (value: Json | undefined, at: Path, had: Json | undefined): void => {
    if (typeof value === "object" && value !== null) {
      for (const [key, item] of Object.entries(value)) visit(item, [...at, key], getAt(had, [key]));
    }
    if (typeof value !== "string" || equal(value, had)) return;
    const path = base + pointer(at);
    checkAddress(value, at, had, path);
    const problem = /<[a-z/!?]/i.test(value) && unsafeHtml(value);
    if (problem) throw new CoscribeError("DATA_REJECTED", `The tune is unsafe as HTML: it has ${problem}.`, { path });
  };
  visit(tunes, [], old);
}
