import { shownBy } from "../../dialects/convert/html-embeds.js";
import type { JsonObject } from "../../document/json.js";
import { readInline } from "./inline-read.js";
import { parser } from "./parser.js";
import { columnsOf } from "./scan.js";
import type { Spelling } from "./spelling.js";
import { cellsOf } from "./table.js";

export interface Content {
  type: string;
  data: JsonObject;
}

/** A block's text in three parts, of which only `inline` is what the block says. */
export interface Parts {
  head: string;
  inline: string;
  tail: string;
}

export const NO_LANGUAGE = "plain text";
export const ADMONITION = /^(\S+ +)([^"]*?)(?: *"(.*)")?([ \t]*)$/;

const HEADS: Record<string, RegExp> = {
  item: /^[ \t]*(?:\[[ xX]\](?:[ \t]*\n[ \t]*|[ \t]+|$))?/,
  quote: /^[ \t]*(?:\[![\w-]+\][+-]?(?:(?:[ \t].*)?\n[ \t]*|[ \t]+|$))?/,
  heading: /^(?:#{1,6}(?:[ \t]+|$))?/,
};
const ATTRIBUTES = /(?:^|[ \t])\{(?: ?[#.:][^{}\n]*|-)\}$/;
/** What a tool keeps at a block's end for itself: a picture's attributes, Obsidian's block id, and Logseq's own properties. */
const BLOCK_DATA =
  /(?<=^!\[.*\))\{[^{}\n]*\}$| \^[\w-]+$|(?:\n[ \t]*(?:id|collapsed|heading|background-color|logseq\.[\w.-]+):: .*)+$/;
/** An alert's marker, and the title that may follow it on a line of its own. */
export const ALERT = /\[!([\w-]+)\][+-]?(?:[ \t]+(\S.*?))?(?=[ \t]*\n|\s*$)/;

/** `text` without the spaces and tabs at its end. `trimEnd` would also take a no-break space, which Markdown keeps. */
export function trimmed(text: string): string {
  let end = text.length;
  while (text[end - 1] === " " || text[end - 1] === "\t") end--;
  return text.slice(0, end);
}

export function isUnderlined({ kind, text }: Pick<Spelling, "kind" | "text">): boolean {
  return kind === "heading" && text.includes("\n");
}

/** For a paragraph, heading, item or quote. */
export function partsOf(spelling: Pick<Spelling, "kind" | "text">): Parts {
  const { kind, text } = spelling;
  const underlined = isUnderlined(spelling);
  const head = underlined ? "" : (HEADS[kind]?.exec(text)?.[0] ?? "");
  let inline = trimmed(text.slice(head.length, underlined ? text.lastIndexOf("\n") : undefined));
  if (kind === "heading") {
    if (!underlined && inline.endsWith("#")) inline = trimmed(inline.replace(/(?:^|[ \t])#+$/, ""));
    if (inline.endsWith("}")) inline = trimmed(inline.replace(ATTRIBUTES, ""));
  } else if (/^!\[| \^|:: /.test(inline)) inline = trimmed(inline.replace(BLOCK_DATA, ""));
  return { head, inline, tail: text.slice(head.length + inline.length) };
}

export function numberOf({ marker }: Pick<Spelling, "marker">): number | undefined {
  return /^\d/.test(marker) ? Number.parseInt(marker, 10) : undefined;
}

/** A fenced block's lines. `close` is missing from one that runs to the end of its container. */
export function fenceOf(spelling: Spelling): { fence: string; info: string; lines: string[]; close?: string } {
  const [first = "", ...lines] = spelling.text.split("\n");
  const fence = /^(?:`+|~+)/.exec(first)?.[0] ?? "```";
  const closes = new RegExp(`^(?: {0,3}|\\t)${fence}+[ \\t]*$`).test(lines.at(-1) ?? "");
  return {
    fence,
    info: first.slice(fence.length),
    lines,
    close: closes && !endsTooDeep(spelling) ? lines.pop() : undefined,
  };
}

/** Whether a fence's last line is indented too far to close it, which its text does not show without the prefix. */
function endsTooDeep({ text, indent, within, breaks, mdx }: Spelling): boolean {
  // MDX has no such limit, and in a quote the columns before a line's `>` would count too.
  if (mdx || indent.includes(">")) return false;
  const line = (breaks?.at(-1)?.replace(/^[\r\n]+/, "") ?? indent) + text.slice(text.lastIndexOf("\n") + 1);
  const columns = columnsOf(/^[ \t]*/.exec(line)?.[0] ?? "");
  return columns > columnsOf(indent) && columns >= columnsOf(within) + 4;
}

/** Matches a fence's info up to the end of its language, which may stand in braces: `{r setup}`, `{.python}`. */
export const LANGUAGE = /^([ \t]*(?:\{\.?)?)([^\s{},]*)/;

/** What a block says. It depends on nothing but its spelling. */
export function contentOf(spelling: Spelling): Content {
  const { kind, text } = spelling;
  switch (kind) {
    case "raw":
      return { type: "raw", data: { text } };
    case "rule":
      return { type: "divider", data: {} };
    case "indented":
      return { type: "code", data: { code: text, language: NO_LANGUAGE } };
    case "fence": {
      const { info, lines } = fenceOf(spelling);
      const language = parser().utils.unescapeAll(LANGUAGE.exec(info)?.[2] ?? "");
      return { type: "code", data: { code: lines.join("\n"), language: language || NO_LANGUAGE } };
    }
    case "table":
      return { type: "table", data: { withHeadings: true, content: cellsOf(spelling) } };
    case "admonition": {
      const [, , name = "", title = ""] = ADMONITION.exec(text) ?? [];
      return { type: "admonition", data: { kind: name, title } };
    }
    default:
      return proseOf(spelling);
  }
}

function proseOf(spelling: Spelling): Content {
  const { head, inline, tail } = partsOf(spelling);
  const text = readInline(inline, spelling);
  if (spelling.kind === "heading") {
    const level = head ? head.trim().length : tail.trimEnd().endsWith("=") ? 1 : 2;
    const anchor = /\{(?:[^{}]*\s)?#([^\s{}]+)/.exec(tail)?.[1];
    return { type: "header", data: { text, level, ...(anchor && { anchor }) } };
  }
  if (spelling.kind === "quote") {
    const [, alert, title] = ALERT.exec(head) ?? [];
    return { type: "quote", data: { text, ...(alert && { alert }), ...(title && { title }) } };
  }
  if (spelling.kind === "item") {
    if (head.includes("[")) return { type: "list", data: { text, style: "checklist", checked: /x/i.test(head) } };
    const start = numberOf(spelling);
    const style = start === undefined ? "unordered" : "ordered";
    return {
      type: "list",
      data: { text, style, ...(spelling.opens && style === "ordered" && start !== 1 && { start }) },
    };
  }
  const [only, more] = text;
  const [picture] = only?.embed?.html && !only.marks && !more ? shownBy(only.embed.html) : [];
  if (typeof picture !== "object") return { type: "paragraph", data: { text } };
  const { url, alt, title } = picture;
  return { type: "image", data: { url, ...(alt && { alt }), ...(title && { caption: title }) } };
}
