import markdownIt, { type StateBlock, type StateCore, type StateInline, type Token } from "markdown-it";
import { checkBlockCount } from "../document/limits.js";
import { findVisibleMarkup } from "./input/visible-markup.js";
import { latexAt, mathAt } from "./latex.js";
import { attributesIn, TAG } from "./notation.js";
import { addTagRules } from "./tag-rules.js";

// markdown-it drops whatever is nested past its own limit, and documents have a depth limit too.
const MAX_LEVEL = 60;

/** Tokenises GFM with maths. URLs come through as typed, even unsafe ones: `parse-inline.ts` checks them. */
export const tokenizer = markdownIt({ html: false, linkify: true });
tokenizer.validateLink = (): boolean => true;
tokenizer.normalizeLink = (url: string): string => url;
tokenizer.normalizeLinkText = (url: string): string => url;
// The inline rule still links `https://…`. The core rule also guesses, and would take `README.md` for a URL.
tokenizer.core.ruler.disable("linkify");
tokenizer.core.ruler.disable("strip_references");
tokenizer.core.ruler.after("block", "tasks", tasks);
tokenizer.core.ruler.before("text_join", "visible_markup", findVisibleMarkup);
tokenizer.block.ruler.before("table", "too_deep", tooDeep);
tokenizer.block.ruler.before("fence", "math_block", mathBlock, { alt: ["paragraph"] });
tokenizer.block.ruler.before("reference", "footnote", footnote, { alt: ["paragraph", "reference"] });
tokenizer.inline.ruler.before("escape", "latex", latex);
tokenizer.inline.ruler.after("escape", "math", math);
tokenizer.inline.ruler.before("autolink", "tag", tag);
addTagRules(tokenizer, lineAt);
tokenizer.block.ruler.before("too_deep", "too_many", tooMany);

function lineAt(state: StateBlock, line: number): string {
  return state.src.slice((state.bMarks[line] ?? 0) + (state.tShift[line] ?? 0), state.eMarks[line]).trimEnd();
}

/** Reads nothing. It stops the parse once there are more paragraphs and headings than a document can hold. */
function tooMany({ level, tokens, env }: StateBlock): boolean {
  if (level > 0 || !/^(paragraph|heading)_close$/.test(tokens.at(-1)?.type ?? "")) return false;
  env.textBlocks = Number(env.textBlocks ?? 0) + 1;
  checkBlockCount(Number(env.textBlocks));
  return false;
}

function tooDeep(state: StateBlock, line: number): boolean {
  if (state.level < MAX_LEVEL) return false;
  state.push("too_deep", "", 0).content = lineAt(state, line);
  state.line = line + 1;
  return true;
}

/**
 * Reads the lines between two `$$` lines as a LaTeX code block, even if they look like lists or headings. With
 * `notation`, so are those between `\[` and `\]` if none is blank.
 */
function mathBlock(state: StateBlock, start: number, end: number, silent: boolean): boolean {
  const opening = lineAt(state, start);
  const brackets = state.env.notation && opening === "\\[";
  if (!brackets && opening !== "$$") return false;
  const closing = brackets ? "\\]" : "$$";
  for (let line = start + 1; line < end; line++) {
    if (state.isEmpty(line) ? brackets : (state.sCount[line] ?? 0) < state.blkIndent) return false;
    if (brackets && lineAt(state, line) === "\\[") return false;
    if (!lineAt(state, line).includes(closing)) continue;
    if (lineAt(state, line) !== closing) return false;
    if (silent) return true;
    const content = state.getLines(start + 1, line, state.blkIndent, true);
    Object.assign(state.push("fence", "code", 0), { info: "latex", content });
    state.line = line + 1;
    return true;
  }
  return false;
}

/** Reads a footnote as a paragraph. Otherwise `[^1]: Ibid.` would be a link definition with the URL `Ibid.`. */
function footnote(state: StateBlock, start: number, end: number, silent: boolean): boolean {
  if (!/^\[\^[^\s\]]+\]:/.test(lineAt(state, start))) return false;
  if (silent) return true;
  const ends = (line: number): boolean =>
    state.isEmpty(line) || state.md.block.ruler.getRules("paragraph").some((rule) => rule(state, line, end, true));
  let line = start + 1;
  while (line < end && !ends(line)) line++;
  const [content, map] = [state.getLines(start, line, state.blkIndent, false).trim(), [start, line]];
  Object.assign(state.push("paragraph_open", "p", 1), { info: "footnote", map });
  Object.assign(state.push("inline", "", 0), { content, map, children: [] });
  state.push("paragraph_close", "p", -1);
  state.line = line;
  return true;
}

function math(state: StateInline, silent: boolean): boolean {
  if (state.src[state.pos] !== "$") return false;
  const { written, expression } = mathAt(state.src, state.pos) ?? {};
  if (!written || state.pos + written.length > state.posMax) return false;
  if (!silent)
    Object.assign(state.push("math", "", 0), { content: expression, markup: written.startsWith("$$") ? "$$" : "$" });
  state.pos += written.length;
  return true;
}

/** A formula in backslashed brackets, when the `env` of the parse has `notation`. */
function latex(state: StateInline, silent: boolean): boolean {
  const formula = state.src[state.pos] === "\\" && state.env.notation ? latexAt(state.src, state.pos) : undefined;
  if (!formula || formula.end > state.posMax) return false;
  const { expression: content, display } = formula;
  if (!silent) Object.assign(state.push("math", "", 0), { content, markup: display ? "$$" : "$" });
  state.pos = formula.end;
  return true;
}

const NOTATION_TAG = new RegExp(TAG, "y");

/** A tag of the inline notation, when the `env` of the parse has `notation`. */
function tag(state: StateInline, silent: boolean): boolean {
  if (state.src[state.pos] !== "<" || !state.env.notation) return false;
  NOTATION_TAG.lastIndex = state.pos;
  const [content, slash, name, attributes = ""] = NOTATION_TAG.exec(state.src) ?? [];
  if (!content || state.pos + content.length > state.posMax) return false;
  if (!silent) {
    const attrs = attributesIn(attributes).map(([key, value]) => [key, tokenizer.utils.unescapeAll(value)]);
    Object.assign(state.push(slash ? "tag_close" : "tag_open", "", 0), {
      content: tokenizer.utils.unescapeAll(content),
      info: name,
      attrs,
    });
  }
  state.pos += content.length;
  return true;
}

/** Moves a task's box from its text to the item's `meta`, before a link definition can claim `[x]`. */
function tasks({ tokens }: StateCore): void {
  for (let index = 0; index < tokens.length; index++) {
    const item = tokens[index] as Token;
    const inline = tokens[index + 2];
    if (item.type !== "list_item_open" || tokens[index + 1]?.type !== "paragraph_open" || !inline) continue;
    const box = /^\[([ xX])\](?:[ \t\n]+|$)/.exec(inline.content);
    if (!box) continue;
    item.meta = { checked: box[1] !== " " };
    inline.content = inline.content.slice(box[0].length);
  }
}
