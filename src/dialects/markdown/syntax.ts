import type { Span } from "../../document/rich/find.js";

/**
 * Inline syntax of other tools that plain Markdown shows as text: wiki links, footnote references, template tags and
 * attributes. It is text in the model too, but nothing inside it is read as Markdown, or escaped.
 */
export const FOREIGN = String.raw`!?\[\[[^[\]<\n]{1,500}\]\]|\[\^[^\s[\]]{1,200}\]|\{\{[^\n]{0,500}?\}\}|\{%[^\n]{0,500}?%\}|\{[#.:][^{}\\\n]{0,500}\}`;

const IN_PROSE = [
  // What follows a wiki link's bar is the text that it shows.
  String.raw`\[\[[^[\]|\n]{1,500}\|`,
  FOREIGN,
  // Obsidian's tags and block ids, Pandoc's citations, Logseq's properties and block references, and emoji names.
  String.raw`(?<![^\s([;-])(?:#[\p{L}_][\p{L}\p{N}_/-]*|\^[\w-]+$|@[\w][\w:./-]*|[\w-]+::(?=\s)|:[a-z][\w+-]*:)`,
  String.raw`\(\([\da-f-]{36}\)\)|\\[a-zA-Z]+(?:\{[^{}\n]{0,200}\})?`,
  // A link that is text because its address is a template or its label is not defined.
  String.raw`\]\([^()\n]{0,500}\)|\]\[[^[\]\n]{1,200}\]`,
].join("|");

const BRACES = String.raw`\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}`;
const TAGS = String.raw`<(script|style)\b[\s\S]*?(?:<\/\1>|$)|<!--[\s\S]*?(?:-->|$)|<\/?[A-Za-z](?:"[^"]*"|'[^']*'|${BRACES}|[^<>"'{])*>|&#?\w+;`;
const ADDRESS_VALUE = String.raw`(?<=[\s"'[])[^\s"']*(?:\w\/|\/\w|\w\.[a-z]{2,4}\b)[^\s"']*`;
/** Front matter in which a tool looks a name up, so that another word there would break the page or its address. */
const SETTING = String.raw`^(?:id|slug|permalink|url|layout|template|type|aliases|alias|tags?|categories|redirect_from|cssclass(?:es)?)[ \t]*[:=].*(?:\n[ \t-].*)*`;
const FRONT_MATTER = String.raw`${SETTING}|^[ \t]*(?:- +)?["']?[^\s:="'#][^:=\n]{0,200}[:=](?=\s|["'[\d])|^\[.*\]$|${ADDRESS_VALUE}|${FOREIGN}`;

const inProse = new RegExp(IN_PROSE, "gu");
const inHtml = new RegExp(`${TAGS}|${BRACES}|${IN_PROSE}`, "gu");
const inFrontMatter = new RegExp(FRONT_MATTER, "gm");
const inRawProse = new RegExp(`${TAGS}|${IN_PROSE}`, "gu");
const inDirective = /^(?::::+|\/\/\/)\s*[\w.-]*|\{[^{}]*\}/g;

function patternFor(raw: string): RegExp {
  if (/^(---|\+\+\+)[ \t]*\n/.test(raw)) return inFrontMatter;
  if (raw.startsWith("<")) return inHtml;
  if (/^(\[\^|: |\+[-=:])/.test(raw)) return inRawProse;
  // Imports, shortcodes, link definitions and formulas hold no prose.
  return /^(:::|\/\/\/)/.test(raw) ? inDirective : /[\s\S]+/g;
}

/** The stretches of a block's text that are keys, tags, addresses and the like. */
export function syntaxIn(text: string, type: string): Span[] {
  if (type === "code") return [];
  const found = text.matchAll(type === "raw" ? patternFor(text) : inProse);
  return Array.from(found, ({ 0: { length }, index }) => ({ start: index, end: index + length }));
}
