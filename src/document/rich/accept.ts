import { didYouMean } from "../../toolkit/nearest.js";
import type { DialectRules } from "../dialect.js";
import { beyondDialect, CoscribeError, type Warn } from "../errors.js";
import { canonical, equal, isObject, type Json, type JsonObject } from "../json.js";
import { PRESET_NAMES, storedColor } from "./colors.js";
import { FOREIGN } from "./foreign-marks.js";
import { fromHtml } from "./html-read.js";
import { isSafeUrl, SAFE_SCHEMES, unsafeHtml } from "./safety.js";
import type { RichInput } from "./schema.js";
import { type Embed, FLAGS, type Marks, type Rich, shorten, tidy } from "./text.js";

export const MARK_NAMES: string[] = [...FLAGS, "color", "background", "link", "annotation"];

/**
 * A custom mark of the host application. `sanitize` lists its tags and their allowed attributes: `true` allows any
 * value, and a string fixes the value.
 */
export interface InlineTool {
  name: string;
  title?: string;
  sanitize: Record<string, true | Record<string, boolean | string>>;
}

/** Where an agent's rich text is going. */
export interface Destination {
  rules: DialectRules;
  warn: Warn;
  /** JSON pointer to the argument, for errors. */
  path: string;
  /** The text being replaced. Marks and embeds that it already has are accepted without validation. */
  existing?: Rich;
  inlineTools?: InlineTool[];
}

const LOOKS_LIKE_MARKDOWN = /\*\*[^*\s][^*]{0,200}\*\*|^#{1,6} \S|\[[^\][]{1,200}\]\(https?:\S{1,500}\)|^```/m;

function warnOfMarkdown(text: string, warn: Warn): void {
  if (!LOOKS_LIKE_MARKDOWN.test(text)) return;
  warn("LOOKS_LIKE_MARKDOWN", "The string was kept as literal text. Use marks or markdown.insert to format it.");
}

export function unixLines(text: string): string {
  return text.replace(/\r\n?/g, "\n");
}

/** Validates an agent's rich text and converts it to the stored form. A string is literal text, not Markdown. */
export function acceptRich(input: RichInput, to: Destination): Rich {
  if (typeof input === "string") {
    warnOfMarkdown(input, to.warn);
    return tidy([{ text: unixLines(input) }]);
  }
  const held = heldValues(to.existing);
  return tidy(
    input.map((segment, index) => {
      const here = { ...to, path: `${to.path}/${index}` };
      const marks = acceptMarks((segment.marks ?? {}) as Marks, { ...here, path: `${here.path}/marks` }, held);
      if ("text" in segment) return { text: unixLines(segment.text), marks };
      if (!held.has(canonical(segment.embed))) checkEmbed(segment.embed, here);
      return { embed: segment.embed, marks: "page" in segment.embed ? { ...marks, link: null } : marks };
    }),
  );
}

/** Refuses new text inside a stored `<script>` or `<style>`, where it would be code. Removing one whole is fine. */
export function checkScripts(next: Rich, old: Rich = [], path?: string): void {
  const code = (rich: Rich): string[] =>
    rich.filter(({ marks }) => marks?.["tag:script"] || marks?.["tag:style"]).map(canonical);
  const held = new Set(code(old));
  if (code(next).every((segment) => held.has(segment))) return;
  throw new CoscribeError("DATA_REJECTED", "That text is a script or style sheet, which agents cannot edit.", { path });
}

/** The embeds and marks of a text, each in canonical form. */
export function heldValues(existing: Rich = []): Set<string> {
  const values = existing.flatMap(({ embed, marks }): unknown[] => [embed, ...Object.entries(marks ?? {})]);
  return new Set(values.map(canonical));
}

function checkEmbed(embed: Embed, { rules, path }: Destination): void {
  if (embed.node) {
    if (!rules.inline.nodes) throw beyondDialect(rules, "an inline node", path);
    return;
  }
  if (embed.html === undefined) {
    if (!rules.inline.equationsAndMentions) throw beyondDialect(rules, "an equation or a page mention", path);
    return;
  }
  const problem = unsafeHtml(embed.html);
  if (problem) throw new CoscribeError("DATA_REJECTED", `The html embed is unsafe: it has ${problem}.`, { path });
  if (rules.inline.nodes && !/^<img [^<>]*>$/.test(embed.html)) throw beyondDialect(rules, "HTML inside text", path);
  // Stored in an HTML string, the embed must parse back as itself. Otherwise it would become text or swallow what
  // follows.
  if (rules.text === "html" && !equal(fromHtml(`${embed.html}.`), [{ embed }, { text: "." }])) {
    throw new CoscribeError("DATA_REJECTED", "Here an html embed must be one whole element, such as <img>.", { path });
  }
}

/** Validates an agent's marks and converts them to the stored form. In the result, `null` means "remove this mark". */
export function acceptMarks(input: Marks, to: Destination, held = heldValues(to.existing)): Marks {
  const marks: Marks = {};
  for (const [key, value] of Object.entries(input)) {
    if (value === false || value === null || value === undefined) marks[key] = null;
    else if (held.size > 0 && held.has(canonical([key, value]))) marks[key] = value;
    else Object.assign(marks, acceptMark(key, value, input, { ...to, path: `${to.path}/${key}` }));
  }
  if (marks.sup) marks.sub = null;
  else if (marks.sub) marks.sup = null;
  return marks;
}

function acceptMark(key: string, value: Json, all: Marks, to: Destination): Marks {
  const { path, warn } = to;
  const { colours, annotations, highlight, nodes } = to.rules.inline;
  const invalid = (expected: string): CoscribeError =>
    new CoscribeError("INVALID_ARGS", `The mark ${key} takes ${expected}.`, { path });
  if ((FLAGS as readonly string[]).includes(key)) {
    if (value !== true) throw invalid("true");
    if (key !== "highlight" || !colours || highlight) return { [key]: true };
    return all.background ? {} : { background: "yellow" };
  }
  if (key === "color" || key === "background") {
    if (typeof value !== "string") throw invalid('a colour, such as "red"');
    const color = storedColor(value, key);
    if (!colours) {
      if (key === "background" && color === "yellow") return { highlight: true };
      throw beyondDialect(to.rules, `coloured text${to.rules.isMarkdown ? "" : " (highlight works)"}`, path);
    }
    if (color !== undefined) return { [key]: color };
    warn("SANITIZED", `The ${key} ${JSON.stringify(shorten(value, 40))} was dropped. Use ${PRESET_NAMES.join(", ")}.`);
    return {};
  }
  if (key === "link") {
    const link = typeof value === "string" ? { href: value } : value;
    if (!hasStrings(link, "href", ["target", "rel"])) throw invalid("{href, target?, rel?}");
    const href = String(link.href);
    if (!isSafeUrl(href)) {
      const message = `The link ${JSON.stringify(shorten(href, 60))} has an unsafe scheme.`;
      throw new CoscribeError("DATA_REJECTED", message, { path, hint: `Use ${SAFE_SCHEMES.join(", ")} or a path.` });
    }
    const { target, rel } = defaultLink(href);
    return { link: { href, target: link.target || target, rel: link.rel || rel } };
  }
  if (key === "annotation") {
    if (!hasStrings(value, "text", ["subtitle"])) throw invalid("{text, subtitle?}");
    if (!annotations) throw beyondDialect(to.rules, "an annotation", path);
    return { annotation: { text: value.text, ...(value.subtitle && { subtitle: value.subtitle }) } };
  }
  if (nodes && key.startsWith(FOREIGN)) {
    if (value !== true && !isObject(value)) throw invalid("its attrs");
    return { [key]: value === true ? {} : value };
  }
  const rules = (to.inlineTools ?? []).flatMap(({ sanitize }) =>
    Object.entries(sanitize).filter(([tag]) => key === `tag:${tag}`),
  );
  if (rules.length > 0) {
    if (value !== true && !(isObject(value) && Object.values(value).every((text) => typeof text === "string")))
      throw invalid("its attributes, as strings");
    return {
      [key]: allowedAttributes(value === true ? {} : value, Object.assign({}, ...rules.map(([, rule]) => rule)), to),
    };
  }
  warn(
    "UNKNOWN_MARK_DROPPED",
    `The mark ${JSON.stringify(key)} is unknown and was dropped.${didYouMean(key, MARK_NAMES)}`,
  );
  return {};
}

/** The link that is stored for a bare address. */
export function defaultLink(href: string): { href: string; target: string; rel: string } {
  return { href, target: href.startsWith("#") ? "_self" : "_blank", rel: "nofollow" };
}

function hasStrings(value: Json, required: string, optional: string[]): value is JsonObject {
  return (
    isObject(value) &&
    Boolean(value[required]) &&
    Object.entries(value).every(([key, text]) => typeof text === "string" && [required, ...optional].includes(key))
  );
}

function allowedAttributes(
  given: JsonObject,
  rules: Record<string, boolean | string>,
  { warn, path }: Destination,
): JsonObject {
  if (given.href !== undefined && !isSafeUrl(String(given.href)))
    throw new CoscribeError("DATA_REJECTED", "The href has an unsafe scheme.", { path });
  const kept = Object.entries(given).filter(([name, value]) => rules[name] === true || rules[name] === value);
  const dropped = Object.keys(given).filter((name) => !kept.some(([other]) => other === name));
  if (dropped.length > 0)
    warn("SANITIZED", `The mark does not allow ${dropped.join(", ")} like that, which was dropped.`);
  const fixed = Object.entries(rules).filter(([, value]) => typeof value === "string");
  return Object.fromEntries([...kept, ...fixed].sort(([a], [b]) => (a < b ? -1 : 1)));
}
