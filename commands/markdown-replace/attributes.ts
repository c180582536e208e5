import { canonical, equal, isObject, type JsonObject } from "../../src/document/json.js";
import { defaultLink } from "../../src/document/rich/accept.js";
import { isSafeUrl } from "../../src/document/rich/safety.js";
import { markOf, type Rich } from "../../src/document/rich/text.js";
import type { Draft } from "../../src/plan/draft.js";
import { beyondMarkdown } from "./parts.js";

/** An edited text, and those of its marks that are stored ones with one attribute changed, so need no validation. */
interface Revised {
  rich: Rich;
  allowed: Rich;
}

/**
 * Carries the edits of a link's address and of a tag's title, so that the other attributes stay as they are in `now`.
 * The Markdown changed from `from` to `to`. Refuses an edit of another attribute of a tag that the host has not declared.
 */
export function withRevisedMarks({ catalog }: Draft, id: string, now: Rich, from: Rich, to: Rich): Revised {
  const revisions = new Map<string, JsonObject>();
  const allowed: Rich = [];
  for (const key of new Set(from.flatMap(({ marks }) => Object.keys(marks ?? {})))) {
    const isDeclared = catalog.inlineTools.some(({ sanitize }) => Object.hasOwn(sanitize, key.slice(4)));
    if (key !== "link" && (!key.startsWith("tag:") || isDeclared)) continue;
    const [before, after, stored] = [valuesOf(from, key), valuesOf(to, key), valuesOf(now, key)];
    const gone = [...before].flatMap(([name, value]) => (after.has(name) ? [] : [value]));
    const added = [...after].flatMap(([name, value]) => (before.has(name) || stored.has(name) ? [] : [value]));
    const links = new Map([...stored.values()].map((link) => [link.href, link]));
    for (const [index, value] of gone.length === added.length ? added.entries() : []) {
      const old = gone[index] ?? {};
      const revised = key === "link" ? relinked(stored.get(canonical(old)) ?? links.get(old.href), old, value) : value;
      const isRetitled = typeof value.title !== "object" && equal({ ...old, title: "" }, { ...value, title: "" });
      if (key !== "link" && !isRetitled)
        throw beyondMarkdown(id, `the attributes of a <${key.slice(4)}> other than its title`, "text.format");
      if (!revised) continue;
      revisions.set(canonical([key, value]), revised);
      allowed.push({ text: " ", marks: { [key]: revised } });
    }
  }
  if (allowed.length === 0) return { rich: to, allowed };
  const rich = to.map(({ marks, ...segment }) => {
    const entries = Object.entries(marks ?? {}).map((entry) => [entry[0], revisions.get(canonical(entry)) ?? entry[1]]);
    return { ...segment, ...(marks && { marks: Object.fromEntries(entries) }) };
  });
  return { rich, allowed };
}

/** The different values that a mark has in a text, in order, by their canonical form. */
function valuesOf(rich: Rich, key: string): Map<string, JsonObject> {
  const values = rich.map(({ marks }) => markOf(marks, key)).filter(isObject);
  return new Map(values.map((value) => [canonical(value), value]));
}

/** The stored link with a new address, if the Markdown changed nothing else of it. */
function relinked(stored: JsonObject | undefined, old: JsonObject, link: JsonObject): JsonObject | undefined {
  const { href } = link;
  if (!stored || typeof href !== "string" || href === "" || !isSafeUrl(href)) return undefined;
  const isDefault = (value: JsonObject): boolean => equal(value, defaultLink(String(value.href)));
  if (isDefault(stored)) return undefined;
  return equal({ ...old, href }, link) || (isDefault(old) && isDefault(link)) ? { ...stored, href } : undefined;
}
