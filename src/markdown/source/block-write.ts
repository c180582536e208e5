import { pictureHtml, shownBy } from "../../dialects/convert/html-embeds.js";
import { equal, type JsonObject } from "../../document/json.js";
import { narrow, offsetMap, sequenceHunks } from "../../document/rich/diff.js";
import { reword } from "../../document/rich/replace.js";
import { isRich, type Rich, toRich } from "../../document/rich/text.js";
import { destination, entity, escapeInline } from "../escape.js";
import {
  ADMONITION,
  ALERT,
  type Content,
  contentOf,
  fenceOf,
  isUnderlined,
  LANGUAGE,
  NO_LANGUAGE,
  numberOf,
  type Parts,
  partsOf,
} from "./block-read.js";
import type { Habits } from "./habits.js";
import { readInline } from "./inline-read.js";
import { type Target, writeInline } from "./inline-write.js";
import { scan } from "./scan.js";
import { type Kind, ownText, type References, type Spelling, usualBreaks } from "./spelling.js";
import { writeTable } from "./table.js";

/** What writing a block needs to know of its file. */
export interface Surroundings extends Pick<Target, "exact" | "references"> {
  eol: string;
  mdx: boolean;
  habits(): Habits;
}

type Written = Pick<Spelling, "kind" | "marker" | "text">;

const PROSE: Record<string, Kind> = {
  paragraph: "paragraph",
  image: "paragraph",
  header: "heading",
  list: "item",
  quote: "quote",
};

/**
 * The spelling of a block's content, as close to `old` as it can be. Its place is still that of `old`. Undefined if
 * Markdown cannot hold the content.
 */
export function writeBlock(old: Spelling | undefined, content: Content, file: Surroundings): Spelling | undefined {
  const sameFlavour = !!old?.mdx === file.mdx;
  if (old && sameFlavour && isSameContent(contentOf(old), content)) return old;
  const written = write(old, content, file);
  if (!written) return undefined;
  const place = old ?? { gap: "", indent: "", within: "", eol: file.eol };
  const spelling: Spelling = { ...place, ...written, breaks: undefined, mdx: file.mdx || undefined };
  if (old?.breaks && old.marker === written.marker) spelling.breaks = keptBreaks(old, spelling);
  return spelling;
}

/** A list's `start` is left out, since it follows from the place of its first item. */
export function isSameContent(a: Content, b: Content): boolean {
  return a.type === b.type && equal({ ...a.data, start: undefined }, { ...b.data, start: undefined });
}

/** The unusual line ends and prefixes of the lines that are still there, edited or not. */
function keptBreaks(old: Spelling, now: Spelling): string[] {
  const [before, after] = [old.text.split("\n"), now.text.split("\n")];
  const hunks = sequenceHunks(before, after, () => 1);
  const map = offsetMap(before.length, hunks);
  for (const { aStart, aEnd, bStart, bEnd } of hunks)
    for (let step = 0; aStart + step < aEnd && bStart + step < bEnd; step++) map[aStart + step] = bStart + step;
  const breaks = usualBreaks(now);
  for (const [from, to] of map.entries())
    if (from > 0 && to > 0 && !before[from] === !after[to]) breaks[to - 1] = old.breaks?.[from - 1] ?? "";
  return breaks;
}

function write(old: Spelling | undefined, { type, data }: Content, file: Surroundings): Written | undefined {
  const prose = PROSE[type];
  if (prose)
    return writeProse(
      old,
      prose,
      type === "image" ? { text: [{ embed: { html: pictureHtml(pictureOf(data)) } }] } : data,
      file,
    );
  if (type === "code")
    return writeCode(old, String(data.code ?? "").replace(/\r\n?/g, "\n"), String(data.language ?? NO_LANGUAGE), file);
  if (type === "divider") return { kind: "rule", marker: "", text: file.habits().rule };
  if (type === "raw")
    return {
      kind: "raw",
      marker: "",
      text: String(data.text ?? "")
        .replace(/\r\n?/g, "\n")
        .replace(/^\s+|\n\s*$/g, ""),
    };
  if (type === "admonition") {
    const [, sign = "!!! ", , had, end = ""] = (old?.kind === "admonition" && ADMONITION.exec(old.text)) || [];
    const title = data.title || had !== undefined ? `"${data.title ?? ""}"` : "";
    return {
      kind: "admonition",
      marker: "",
      text: sign + [data.kind, title].filter(Boolean).join(" ").replaceAll("\n", " ") + end,
    };
  }
  if (type !== "table" || !Array.isArray(data.content)) return undefined;
  const text = writeTable(
    old?.kind === "table" ? old : undefined,
    data.content as Rich[][],
    targetIn(file, old?.links),
  );
  return text === undefined ? undefined : { kind: "table", marker: "", text };
}

function pictureOf({ url, alt, caption }: JsonObject): { url: string; alt: string; title: string } {
  return { url: String(url ?? ""), alt: String(alt ?? ""), title: String(caption ?? "") };
}

function targetIn({ exact, mdx, references, habits }: Surroundings, links: References | undefined): Target {
  return { exact, mdx, links, references, signs: habits };
}

function writeProse(old: Spelling | undefined, kind: Kind, data: JsonObject, file: Surroundings): Written | undefined {
  const had = old && Object.values(PROSE).includes(old.kind) ? partsOf(old) : undefined;
  const same = old?.kind === kind ? old : undefined;
  const rich = isRich(data.text) ? data.text : toRich(String(data.text ?? ""));
  const frame = (inline: string): Written => {
    if (kind === "heading") return heading(same, inline, data, file);
    const parts = same && partsOf(same);
    const head = kind === "item" ? boxOf(parts, data) : kind === "quote" ? alertOf(parts, data) : "";
    const tail = (parts ?? (old?.kind === "heading" ? undefined : had))?.tail ?? "";
    const text = inline ? head.replace(/\S$/, "$& ") + inline + tail : head.trimEnd() + tail.trimEnd();
    const marker = kind === "item" ? markerOf(same, data, file) : kind === "quote" ? (same?.marker ?? "> ") : "";
    const spaced =
      text === "" ? marker.trimEnd() : same?.text.trim() || /\s$/.test(marker) || !marker ? marker : `${marker} `;
    return { kind, marker: spaced, text: same?.text.trim() ? text : text.trimStart() };
  };
  // A block that needs its neighbours to read as it does, as with some lazy lines, is checked only together with them.
  const checks = !same || readsAlone(same, had?.inline ?? "", file.mdx);
  const fits = (inline: string): boolean => inline === "" || !checks || readsAlone(frame(inline), inline, file.mdx);
  const oneLine = kind === "heading" && !(same && isUnderlined(same) && Number(data.level) < 3);
  const source = withPicture(had?.inline ?? "", old, rich, file);
  const inline = writeInline(oneLine ? source.replace(/[ \t]*\n[ \t]*/g, " ") : source, rich, {
    ...targetIn(file, old?.links),
    oneLine,
    fits,
  });
  return inline === undefined ? undefined : frame(inline);
}

/** For a block that is one picture, its source with only the changed part rewritten. */
function withPicture(source: string, old: Spelling | undefined, rich: Rich, file: Surroundings): string {
  const had = old?.kind === "paragraph" && source.startsWith("![") ? contentOf(old) : undefined;
  const [now] = had?.type === "image" && rich.length === 1 ? shownBy(rich[0]?.embed?.html ?? "") : [];
  const [, label, end = ""] = /^!\[((?:[^[\]]|\[[^[\]]*\])*)\](.*)$/s.exec(source) ?? [];
  if (!had || typeof now !== "object" || label === undefined) return source;
  const before = pictureOf(had.data);
  const target = { ...targetIn(file, undefined), oneLine: !label.includes("\n") };
  const shown = readInline(label, target);
  // A picture inside a description shows as its own description, which is not in `shown`, so splice the source there.
  const { aStart, aEnd, bStart, bEnd } = narrow(before.alt, now.alt, {
    aStart: 0,
    aEnd: before.alt.length,
    bStart: 0,
    bEnd: now.alt.length,
  });
  const alt = shown.some(({ embed }) => embed)
    ? label.replace(before.alt.slice(aStart, aEnd), () => escapeInline(now.alt.slice(bStart, bEnd)))
    : writeInline(label, reword(shown, now.alt, { inherit: true }), target);
  // A picture whose description was its label must now name that label.
  const kept = alt !== label && (end === "" || end === "[]") ? `[${label}]` : end;
  const isSame = before.url === now.url && before.title === (now.title ?? "");
  return alt === undefined ? source : `![${alt}]${isSame ? kept : `(${destination(now.url, now.title)})`}`;
}

function readsAlone(written: Written, inline: string, mdx: boolean): boolean {
  if (/^\p{L}[^\n]*[\p{L}.]$/u.test(inline) && !mdx) return true;
  // The first line end keeps the text from being taken for front matter.
  const { blocks } = scan(
    `\n${ownText({ ...written, gap: "", indent: "", within: "", eol: "\n", breaks: undefined })}`,
    mdx,
  );
  const found = blocks[0]?.spelling;
  return blocks.length === 1 && found?.kind === written.kind && partsOf(found).inline === inline;
}

function boxOf(old: Parts | undefined, { style, checked }: JsonObject): string {
  const head = old?.head ?? "";
  if (style !== "checklist") return head.includes("[") ? "" : head;
  if (!head.includes("[")) return `[${checked ? "x" : " "}] `;
  return /x/i.test(head) === !!checked ? head : head.replace(/\[.\]/, checked ? "[x]" : "[ ]");
}

function alertOf(old: Parts | undefined, { alert, title }: JsonObject): string {
  const head = old?.head ?? "";
  const [, hadAlert, hadTitle = ""] = ALERT.exec(head) ?? [];
  if (!alert) return hadAlert ? "" : head;
  const wanted = String(title ?? "")
    .replace(/\s*\n\s*/g, " ")
    .trim();
  if (alert === hadAlert && wanted === hadTitle && !head.endsWith("]")) return head;
  // GitHub shows an alert only if its marker is alone on its line, and Obsidian takes the rest of that line for a title.
  return `[!${alert}]${/\]([+-])/.exec(head)?.[1] ?? ""}${wanted && ` ${wanted}`}\n`;
}

/** An item's own marker if it is of the right sort. Its number, and its likeness to its neighbours', are set later. */
function markerOf(old: Spelling | undefined, { style }: JsonObject, { habits }: Surroundings): string {
  if (old && (style === "checklist" || (numberOf(old) !== undefined) === (style === "ordered"))) return old.marker;
  return style === "ordered" ? `1${habits().delimiter}` : habits().bullet;
}

function heading(old: Spelling | undefined, inline: string, data: JsonObject, { habits }: Surroundings): Written {
  const level = Math.min(6, Math.max(1, Math.trunc(Number(data.level)) || 2));
  const had = old && partsOf(old);
  const attributes = withAnchor(/[ \t]*\{.*\}/.exec(had?.tail ?? "")?.[0] ?? "", data.anchor);
  const line = inline ? inline + attributes.replace(/^\{/, " {") : attributes.trimStart();
  const rest = had?.tail.replace(/[ \t]*\{.*\}/, "") ?? "";
  if (level < 3 && inline && (old ? isUnderlined(old) : habits().underlines)) {
    const sign = level === 1 ? "=" : "-";
    return {
      kind: "heading",
      marker: "",
      text: line + (old ? rest.replace(/[=-]/g, sign) : `\n${sign.repeat(Math.max(3, line.length))}`),
    };
  }
  const hashes = "#".repeat(level);
  const sameLevel = had?.head.trim() === hashes;
  const closes = had?.head ? rest.includes("#") : habits().closesHeadings;
  const end = sameLevel ? rest.replace(/^#/, " #") : closes ? ` ${hashes}` : "";
  return {
    kind: "heading",
    marker: "",
    text: line ? hashes + (/[ \t]+/.exec(had?.head ?? "")?.[0] ?? " ") + line + end : hashes,
  };
}

function withAnchor(attributes: string, anchor: unknown): string {
  if (!anchor) return attributes.replace(/#[^\s{}]+ ?/, "").replace(/[ \t]*\{\s*\}/, "");
  if (attributes.includes("#")) return attributes.replace(/#[^\s{}]+/, () => `#${anchor}`);
  return attributes ? attributes.replace(/\{ ?/, (open) => `${open}#${anchor} `) : ` {#${anchor}}`;
}

export function writeCode(
  old: Spelling | undefined,
  code: string,
  language: string,
  { habits }: Pick<Surroundings, "habits">,
): Written {
  const name = language === NO_LANGUAGE ? "" : language.replace(/[\s`\\&{},]/g, entity);
  if (old?.kind === "indented" && !name && !/^[ \t]*(\n|$)|\n[ \t]*$/.test(code))
    return { kind: "indented", marker: old.marker, text: code };
  const had = old?.kind === "fence" ? fenceOf(old) : undefined;
  const own = had?.fence ?? habits().fence;
  const runs = code.match(new RegExp(`(?<=^[ \\t]*)${own}+(?=[ \\t]*$)`, "gm")) ?? [];
  const fence = runs.reduce((longest, run) => (run.length < longest.length ? longest : run + own[0]), own);
  const keeps = had && old && contentOf(old).data.language === language;
  const info = keeps
    ? had.info
    : (had?.info ?? "").replace(LANGUAGE, (_, lead: string) => lead + name).replace(name ? /^$/ : /^.*$/, "");
  const close = had && fence === own && (had.close || /\S$/.test(code)) ? had.close : fence;
  return {
    kind: "fence",
    marker: "",
    text: [fence + info, ...(code ? [code] : []), ...(close ? [close] : [])].join("\n"),
  };
}
