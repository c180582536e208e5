import { type Field, textOf } from "../document/catalog.js";
import type { Changes } from "../document/changes.js";
import { CoscribeError } from "../document/errors.js";
import { equal, getAt, type Json, type JsonObject, type Path } from "../document/json.js";
import type { Block } from "../document/model.js";
import { keyOf, URL_KEY } from "../document/plugins/strings.js";
import { parseHtml } from "../document/rich/html-read.js";
import { isEvidentlyHtml, markupOf } from "../document/rich/html-source.js";
import { toHtml } from "../document/rich/html-write.js";
import { markerTexts } from "../document/rich/markers.js";
import { isSafeMediaUrl, unsafeHtml } from "../document/rich/safety.js";
import { pointer } from "../toolkit/schema.js";
import type { Draft } from "./draft.js";

// Tunes and unknown types belong to plugins, which may use any string as an address or as HTML.

/**
 * Refuses an unsafe URL in a plugin's data. A string counts as a URL if its key says so, or the value it replaces is
 * one.
 */
function checkAddress(text: string, at: Path, old: Json | undefined, path?: string): void {
  const isAddress = URL_KEY.test(keyOf(at)) || (typeof old === "string" && /^https?:\/\/\S+$/.test(old));
  if (!isAddress || isSafeMediaUrl(text)) return;
  throw new CoscribeError("DATA_REJECTED", `${at.join(".")} would be a URL with an unsafe scheme.`, { path });
}

/** The start of a tag that runs or loads something, or of an attribute that does. */
const ACTIVE_TAG =
  /<(script|style|link|meta|base|iframe|frame|object|embed|img|image|svg|math|form|video|audio)(?![\w-])/gi;
const ACTIVE_ATTRIBUTE = /[\s/"'](on[a-z]+|style|href|src|srcdoc|action|formaction)\s*=/gi;

function activeParts(text: string): number {
  const firstTag = text.search(/<[a-z]/i);
  if (firstTag < 0) return 0;
  return (text.match(ACTIVE_TAG)?.length ?? 0) + (text.slice(firstTag).match(ACTIVE_ATTRIBUTE)?.length ?? 0);
}

/** Whether an edit of some HTML has changed only the text that it shows. */
export function keepsMarkup(old: string, next: string): boolean {
  return next.split("<").length <= old.split("<").length && markupOf(old) === markupOf(next);
}

/** Refuses new text for a plugin's field that would be unsafe there, or that would not read back as it was given. */
export function checkPluginText(draft: Draft, field: Field, old: string, text: string): void {
  if (field.role !== "code") checkAddress(text, field.path, old);
  if (field.kind !== "plain" || draft.rules.text !== "html" || keyOf(field.path) === "code") return;
  // These strings are stored unescaped, but a plugin may put them in its HTML.
  if (field.role === "setting") {
    if (!/[<>]/.test(text) && text.split('"').length <= old.split('"').length) return;
    throw new CoscribeError("DATA_REJECTED", `${field.name} is an address or a setting, which takes no <, > or ".`);
  }
  const becomesHtml = field.role !== "code" && isEvidentlyHtml(text) && !isEvidentlyHtml(old);
  // Where the old text has such parts, an edit could change what they run.
  const isActive = activeParts(text) > 0 && !keepsMarkup(old, text) && unsafeHtml(text) !== undefined;
  if (!becomesHtml && !isActive && activeParts(text) <= activeParts(old)) return;
  throw new CoscribeError(
    "DATA_REJECTED",
    `${field.name} is stored as plain text, and its plugin could take this for HTML.`,
    {
      hint: "Leave out the tags and entities.",
    },
  );
}

/** The footnotes tune pairs its notes with the raised markers in the text by their order alone. */
export function warnOfLostMarkers(draft: Draft, { blocks }: Changes): void {
  for (const { id, before, after } of blocks) {
    const notes = after?.block.tunes.footnotes;
    if (!before || !after || !Array.isArray(notes)) continue;
    const [old = [], now = []] = [before, after].map(({ block }) => markersOf(draft, block, before.block));
    const shared = (own: string[], other: string[]): string[] => own.filter((text) => other.includes(text));
    if (now.length < Math.min(notes.length, old.length)) {
      const message =
        "A footnote's marker is gone. Take its note out of tunes.footnotes too, or it goes to the next marker.";
      draft.warn("FOOTNOTE_UNMARKED", message, { blockId: id });
    } else if (equal(notes, before.block.tunes.footnotes) && !equal(shared(old, now), shared(now, old))) {
      const message = "Footnotes' markers have changed places, and notes go by order. Reorder tunes.footnotes too.";
      draft.warn("FOOTNOTE_UNMARKED", message, { blockId: id });
    }
  }
}

/** The texts of a block's markers, once it is saved over `stored`. Without stored markers, any superscript is one. */
function markersOf(draft: Draft, block: Block, stored: Block): string[] {
  const { data }: JsonObject = JSON.parse(stored.source ?? "{}");
  return draft.catalog.fields(block).flatMap((field) => {
    const [rich, html] = [textOf(block, field), getAt(data, field.path)];
    if (typeof html === "string" && markerTexts(parseHtml(html).pieces).length > 0)
      return markerTexts(parseHtml(toHtml(rich, draft.rules, html)).pieces);
    return rich.flatMap(({ text = "", marks }) => (marks?.sup ? [text] : []));
  });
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
