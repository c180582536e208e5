import type { MarkdownIt, StateBlock } from "markdown-it";

// Rules for what site generators and note apps add to Markdown. Each gives a `raw` token, whose lines are kept as they
// are. None looks past a blank line to decide whether it matches, so that a stretch of a file has the blocks that it has
// in the whole file.

type Rule = (state: StateBlock, start: number, end: number, silent: boolean) => boolean;

const INTERRUPTS = { alt: ["paragraph", "reference", "blockquote"] };

export function addBlockRules({ block: { ruler } }: MarkdownIt): void {
  ruler.before("table", "note_start", noteStart);
  ruler.before("table", "indented_blocks", indentedBlocks);
  ruler.before("table", "own_lines", unlessIndented(ownLines), INTERRUPTS);
  ruler.before("table", "footnote", unlessIndented(footnote), { alt: ["paragraph", "reference"] });
  ruler.before("table", "admonition", unlessIndented(admonition));
  ruler.before("table", "caption", unlessIndented(caption), { alt: ["blockquote"] });
  ruler.before("table", "grid_table", unlessIndented(gridTable));
  ruler.before("table", "closing_tag", closingTag, INTERRUPTS);
  ruler.before("table", "mdx", unlessIndented(mdx));
}

/** Matches nothing. It runs before every block, and records the offset that tokens lack. */
function noteStart(state: StateBlock, line: number): boolean {
  state.env.start = (state.bMarks[line] ?? 0) + (state.tShift[line] ?? 0);
  return false;
}

function unlessIndented(rule: Rule): Rule {
  return (state, start, end, silent): boolean => indentAt(state, start) < 4 && rule(state, start, end, silent);
}

function indentAt(state: StateBlock, line: number): number {
  return (state.sCount[line] ?? 0) - state.blkIndent;
}

function firstChar(state: StateBlock, line: number): string {
  return state.src[(state.bMarks[line] ?? 0) + (state.tShift[line] ?? 0)] ?? "";
}

function lineAt(state: StateBlock, line: number): string {
  return state.src.slice((state.bMarks[line] ?? 0) + (state.tShift[line] ?? 0), state.eMarks[line]).trimEnd();
}

function pushRaw(state: StateBlock, start: number, next: number): true {
  state.push("raw", "", 0).map = [start, next];
  state.line = next;
  return true;
}

/** The line after the run of filled lines that begins at `start`. */
function runEnd(state: StateBlock, start: number, end: number): number {
  let line = start + 1;
  while (line < end && !state.isEmpty(line) && indentAt(state, line) >= 0) line++;
  return line;
}

/** A formula or a tag that spans more lines than this is read as a paragraph, which keeps the search for its end short. */
const MAX_LINES = 200;

/** The line after the first that contains `closer`, if that line also ends with `ending`. */
function closedAt(state: StateBlock, start: number, end: number, closer: string, ending: RegExp): number | undefined {
  const last = runEnd(state, start, Math.min(end, start + MAX_LINES));
  for (let line = start; line < last; line++) {
    const text = lineAt(state, line);
    const at = text.indexOf(closer, line === start ? 2 : 0);
    if (at >= 0) return ending.test(text.slice(at + closer.length)) ? line + 1 : undefined;
  }
  return undefined;
}

const CODE_OPENER = /^(?:\{%-?\s*(highlight|comment)\b|\{\{[<%]\s*(highlight)\b)/;

/** Directive fences, kramdown's attributes, MkDocs's blocks and snippets, and Logseq's block markers. */
const ONE_LINE = /^(?::::|\{:[^{}]*\}$|\/\/\/(?: |$)|-+8<-+ |#\+(?:BEGIN|END)_)/;

/** Directive fences, display maths, LaTeX environments, and shortcodes and Liquid tags that fill their lines. */
function ownLines(state: StateBlock, start: number, end: number, silent: boolean): boolean {
  if (!":${\\/-#".includes(firstChar(state, start))) return false;
  const text = lineAt(state, start);
  const environment = /^\\begin(\{[\w*]+\})/.exec(text)?.[1];
  let next: number | undefined;
  if (ONE_LINE.test(text)) next = start + 1;
  else if (text.startsWith("$$")) next = closedAt(state, start, end, "$$", /^\s*(\{[^{}]*\})?$/);
  else if (environment) next = closedAt(state, start, end, `\\end${environment}`, /^$/);
  else if (text.startsWith("{%")) next = closedAt(state, start, end, "%}", /^$/);
  else if (/^\{\{[<%]/.test(text)) next = closedAt(state, start, end, "}}", /^$/);
  if (next === undefined || silent) return next !== undefined;

  const [, liquid, hugo] = CODE_OPENER.exec(text) ?? [];
  if (!liquid && !hugo) return pushRaw(state, start, next);
  const closer = new RegExp(liquid ? `\\{%-?\\s*end${liquid}\\b` : `\\{\\{[<%]\\s*/\\s*${hugo}\\b`);
  const inside = (line: number): boolean => line < end && (state.isEmpty(line) || indentAt(state, line) >= 0);
  while (inside(next) && !closer.test(lineAt(state, next - 1))) next++;
  while (state.isEmpty(next - 1)) next--;
  return pushRaw(state, start, next);
}

/** A footnote's definition, with the indented paragraphs that continue it. */
function footnote(state: StateBlock, start: number, end: number, silent: boolean): boolean {
  if (firstChar(state, start) !== "[" || !/^\[\^[^\s\]]+\]:/.test(lineAt(state, start))) return false;
  if (silent) return true;
  const rules = state.md.block.ruler.getRules("paragraph");
  let next = start + 1;
  for (let line = next; line < end; line++) {
    if (state.isEmpty(line)) continue;
    const lazy = line === next && indentAt(state, line) >= 0 && !rules.some((rule) => rule(state, line, end, true));
    if (!lazy && indentAt(state, line) < 4) break;
    next = line + 1;
  }
  return pushRaw(state, start, next);
}

/** MkDocs's `!!! note "Title"`, `??? note` and `=== "Tab"`, whose content is indented by four spaces. */
function admonition(state: StateBlock, start: number, end: number): boolean {
  if (!"!?=".includes(firstChar(state, start))) return false;
  if (!/^(?:(?:!!!|\?\?\?\+?) +\w|===[+!]* +")/.test(lineAt(state, start))) return false;
  state.push("admonition_open", "", 1).map = [start, start + 1];
  state.line = start + 1;
  indented(state, start + 1, end, state.blkIndent + 4);
  state.push("admonition_close", "", -1);
  return true;
}

function indented(state: StateBlock, start: number, end: number, indent: number): void {
  const { blkIndent } = state;
  state.blkIndent = indent;
  state.md.block.tokenize(state, start, end);
  state.blkIndent = blkIndent;
}

/** Pandoc's `: Caption` directly under a table, which would otherwise be one of its rows. */
function caption(state: StateBlock, start: number, end: number, silent: boolean): boolean {
  if (!/^: \S/.test(lineAt(state, start)) || state.tokens.at(-1)?.type !== "table_open") return false;
  return silent || pushRaw(state, start, runEnd(state, start, end));
}

/** Pandoc's grid table, whose bars must stay in line. */
function gridTable(state: StateBlock, start: number, end: number): boolean {
  if (firstChar(state, start) !== "+" || !/^(?:\+[-=:]+)+\+$/.test(lineAt(state, start))) return false;
  return pushRaw(state, start, runEnd(state, start, end));
}

/**
 * Reads what is indented as ordinary blocks, and not as code: in MDX, which has no indented code, and for the items that
 * Logseq indents by a tab under a heading.
 */
function indentedBlocks(state: StateBlock, start: number, end: number): boolean {
  if (indentAt(state, start) < 4) return false;
  const isOutline = state.level === 0 && state.src.startsWith("\t- ", state.bMarks[start]);
  if (!state.env.mdx && !isOutline) return false;
  indented(state, start, end, state.sCount[start] ?? 0);
  return true;
}

/** In MDX, a line of closing tags ends the paragraph or list above it. */
function closingTag(state: StateBlock, start: number, _end: number, silent: boolean): boolean {
  if (!state.env.mdx || firstChar(state, start) !== "<" || !/^(?:<\/[\w.-]*> *)+$/.test(lineAt(state, start)))
    return false;
  return silent || pushRaw(state, start, start + 1);
}

const CODE_GOES_ON = /^(?:[}\])]|\/>)/;

/** MDX's imports, exports and expressions, and a JSX tag that begins a block. What the element holds is blocks of its own. */
function mdx(state: StateBlock, start: number, end: number): boolean {
  if (!state.env.mdx || !"ie<{".includes(firstChar(state, start))) return false;
  const text = lineAt(state, start);
  const isModule = state.level === 0 && /^(import|export)[ {*]/.test(text);
  const isTag = /^<(?:[A-Z]|>|[a-z][\w.-]*(?:\s[^>]*)?>?$)/.test(text);
  if (!isModule && !isTag && !/^\{(?!#)(.*\}|[^}]*)$/.test(text)) return false;
  let [depth, inTemplate, next] = [0, false, start];
  for (let line = start; line < end; line++) {
    if (state.isEmpty(line)) continue;
    const code = lineAt(state, line);
    if (state.level > 0 && indentAt(state, line) < 0) break;
    // Only the line after a blank one tells whether open code goes on, so that no edit further down changes this block.
    const goesOn =
      (inTemplate && depth > 0) || indentAt(state, line) > indentAt(state, start) || CODE_GOES_ON.test(code);
    if (line > next && !goesOn) break;
    next = line + 1;
    for (const char of code) {
      depth += Number("{[(".includes(char)) - Number("}])".includes(char));
      if (char === "`") inTemplate = !inTemplate;
    }
    if (depth <= 0 && (isModule ? state.isEmpty(next) : !isTag || /(?<!=)>/.test(code))) break;
  }
  return pushRaw(state, start, next);
}
