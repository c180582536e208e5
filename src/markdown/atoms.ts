import { type Picture, pictureHtml, shownBy } from "../dialects/convert/html-embeds.js";
import { withoutNode } from "../dialects/prosemirror/common-text.js";
import { equal, getAt, type Json } from "../document/json.js";
import { defaultLink } from "../document/rich/accept.js";
import { isSafeMediaUrl, isSafeUrl, runsCode } from "../document/rich/safety.js";
import { type Embed, type Marks, type Rich, type Segment, tidy } from "../document/rich/text.js";
import { destination, entity, escapeInline } from "./escape.js";
import { embedTag, markTags } from "./notation.js";

// "Atoms" are rich text prepared for `renderInline`: the `link` mark is just a URL, a mark whose key is a tag such as
// `<u>` is written as that tag, and an `html` embed holds finished Markdown.

export const EMPHASES = ["bold", "italic", "strikethrough"] as const;

export function renderPicture({ url, alt, title }: Picture): string {
  const label = escapeInline(alt)
    .replaceAll("$", "\\$")
    .replace(/[\r\n]/g, entity);
  return `![${label}](${destination(runsCode(url) && !isSafeMediaUrl(url) ? "" : url, title)})`;
}

/** Atoms for plain Markdown: only the marks that it has, with emphasis taken off white space at the ends of a run. */
export function plainAtoms(rich: Rich): Rich {
  const cut: Rich = [];
  for (const segment of tidy(rich.map(withoutNode).flatMap(simplify))) {
    const { text, marks } = segment;
    if (text === undefined || !marks) cut.push(segment);
    else if (marks.code) {
      for (const line of text.split(/([\r\n])/).filter(Boolean))
        cut.push({ text: line, marks: { ...marks, code: !/[\r\n]/.test(line) } });
    } else {
      const start = text.length - text.trimStart().length;
      const core = text.trim();
      for (const part of [text.slice(0, start), core, text.slice(start + core.length)])
        if (part) cut.push({ text: part, marks: { ...marks } });
    }
  }
  // Emphasis cannot begin or end with white space, where it does not show anyway.
  for (const order of [cut, cut.toReversed()]) {
    let before: Marks | undefined;
    for (const { text, marks } of order) {
      if (marks && !marks.code && text?.trim() === "") for (const name of EMPHASES) marks[name] &&= before?.[name];
      before = marks;
    }
  }
  return tidy(cut);
}

function simplify({ text, embed, marks: given }: Segment): Rich {
  if (text !== undefined && !given) return [{ text }];
  const href = getAt(given, ["link", "href"]);
  const link = typeof href === "string" && href !== "" && !runsCode(href) ? href : undefined;
  const marks: Marks = { link, code: text !== undefined && Boolean(given?.code) };
  for (const name of EMPHASES) marks[name] = Boolean(given?.[name]);
  if (text !== undefined) return [{ text, marks }];
  if (embed?.equation) return embed.equation.expression?.trim() ? [{ embed, marks }] : [];
  if (embed?.page) return [{ text: embed.page.id, marks: { ...marks, link: pageAddress(embed.page.id) } }];
  return shownBy(embed?.html ?? "").map((part) =>
    typeof part === "string" ? { text: part, marks } : { embed: { html: renderPicture(part) }, marks },
  );
}

export function pageAddress(id: string): string {
  return encodeURIComponent(String(id).toWellFormed());
}

/**
 * Atoms for the notation, which keeps every mark and embed. `guardPictures` wraps a picture that is alone on its line
 * in `<span>`, so that it is not parsed back as an image block.
 */
export function exactAtoms(rich: Rich, guardPictures: boolean): Rich {
  return tidy(rich).map(({ text, embed, marks: given = {} }, index, all) => {
    const marks: Marks = {};
    const others: [string, Json | undefined][] = [];
    for (const [name, value] of Object.entries(given)) {
      if (isWrittenAsMarkdown(name, value, text)) marks[name] = name === "link" ? getAt(value, ["href"]) : true;
      else others.push([name, value]);
    }
    if (others.length > 0) for (const tag of markTags(Object.fromEntries(others))) marks[tag] = true;
    if (!embed) return { text, marks };
    if (fitsDollars(embed) && !all[index - 1]?.embed?.equation) return { embed, marks };
    const picture = pictureIn(embed);
    const [before, after] = [all[index - 1], all[index + 1]];
    const alone = (!before || before.text?.endsWith("\n")) && (!after || after.text?.startsWith("\n"));
    if (picture && guardPictures && alone && !marks.link) marks["<span>"] = true;
    return { embed: { html: picture ? renderPicture(picture) : embedTag(embed) }, marks };
  });
}

/** Whether Markdown's own form of a mark reads back as the same mark. */
function isWrittenAsMarkdown(name: string, value: Json | undefined, text: string | undefined): boolean {
  if (name === "code") return value === true && text !== undefined && !/[\r\n]|\{#/.test(text);
  if (name !== "link") return value === true && (EMPHASES as readonly string[]).includes(name);
  const href = getAt(value, ["href"]);
  return typeof href === "string" && href !== "" && isSafeUrl(href) && equal(value, defaultLink(href));
}

/** Whether the embed is an equation that survives being written as `$…$` and parsed back. */
function fitsDollars(embed: Embed): boolean {
  const expression = String(embed.equation?.expression);
  return (
    equal(embed, { equation: { expression } }) &&
    expression.length <= 10_000 &&
    /^(?:[^$`\\]|\\.)+$/.test(expression) &&
    !/^\s|\s$|[\r\n]|\{#|\]\(|^[\d.,]+\s+\p{L}{2}/u.test(expression)
  );
}

/** The picture in an embed, if writing it as `![…](…)` and parsing that back gives the same embed. */
function pictureIn(embed: Embed): Picture | undefined {
  const [picture] = typeof embed.html === "string" && embed.html.startsWith("<img ") ? shownBy(embed.html) : [];
  if (typeof picture !== "object") return undefined;
  return isSafeMediaUrl(picture.url) && equal(embed, { html: pictureHtml(picture) }) ? picture : undefined;
}
