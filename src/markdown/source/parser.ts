import type { MarkdownIt, StateInline } from "markdown-it";
import { FOREIGN } from "../../dialects/markdown/syntax.js";
import { MAX_BLOCK_DEPTH } from "../../document/limits.js";
import { mathAt } from "../latex.js";
import { addBlockRules } from "./block-rules.js";
import { markdownIt } from "./libraries.js";

const BRACES = String.raw`\{(?:[^{}]|\{(?:[^{}]|\{[^{}]{0,500}\}){0,500}\}){0,500}\}`;
const FOREIGN_AT = new RegExp(FOREIGN, "y");
const JSX_AT = new RegExp(String.raw`${BRACES}|<\/?(?:[A-Za-z][\w.:-]*(?:\s(?:[^<>{}]|${BRACES}){0,500})?\/?)?>`, "y");

let made: MarkdownIt | undefined;

/** markdown-it as it reads files: with HTML, with addresses as typed, and with the end of each inline token in its `meta`. */
export function parser(): MarkdownIt {
  if (made) return made;
  // A list takes two levels, and the scan must get past the depth limit in order to report it.
  const md = markdownIt()({ html: true, maxNesting: 2 * MAX_BLOCK_DEPTH + 8 });
  md.validateLink = (): boolean => true;
  md.normalizeLink = (url: string): string => url;
  md.normalizeLinkText = (url: string): string => url;
  addBlockRules(md);
  md.inline.ruler.after("image", "foreign", foreign);
  md.inline.ruler.after("autolink", "markup", markup);
  for (const name of ["backticks", "link", "image"]) noteEnd(md, name);
  made = md;
  return md;
}

/** Makes a built-in rule record where its last token ends, which cannot be told from the token's content. */
function noteEnd({ inline: { ruler } }: MarkdownIt, name: string): void {
  const rule = ruler.__rules__.find((one) => one.name === name)?.fn;
  ruler.at(name, (state: StateInline, silent: boolean): boolean => {
    const count = state.tokens.length;
    const matched = rule?.(state, silent) ?? false;
    const last = state.tokens.at(-1);
    if (matched && last && state.tokens.length > count) last.meta = { end: state.pos };
    return matched;
  });
}

function take(state: StateInline, silent: boolean, type: string, content: string | undefined): boolean {
  if (!content || state.pos + content.length > state.posMax) return false;
  if (!silent) state.push(type, "", 0).content = content;
  state.pos += content.length;
  return true;
}

function matchAt(pattern: RegExp, { src, pos }: StateInline): string | undefined {
  pattern.lastIndex = pos;
  return pattern.exec(src)?.[0];
}

function foreign(state: StateInline, silent: boolean): boolean {
  const char = state.src[state.pos];
  // A link's label is scanned silently, and markdown-it would take a long token that starts with `[` for a nested link.
  if (char === "{" ? state.env.mdx : silent || (char !== "[" && char !== "!")) return false;
  return take(state, silent, "foreign", matchAt(FOREIGN_AT, state));
}

/** Formulas, and MDX's tags and expressions. Like inline HTML, they are not what the page shows. */
function markup(state: StateInline, silent: boolean): boolean {
  const char = state.src[state.pos];
  if (char === "$") return take(state, silent, "html_inline", mathAt(state.src, state.pos)?.written);
  return (
    !!state.env.mdx && (char === "<" || char === "{") && take(state, silent, "html_inline", matchAt(JSX_AT, state))
  );
}
