import type { MarkdownIt, StateBlock, StateCore, StateInline, Token } from "markdown-it";
import { BLOCK_TAG, FENCE, tagId } from "./block-tags.js";

export interface TagOptions {
  /**
   * The id that a tag stands for, or undefined when it is only text. Without this, nothing is a tag. `endsLine` says
   * that only other tags follow it on its line.
   */
  readTag?(id: string, endsLine: boolean): string | undefined;
  /** A line break after a tag is one inside a paragraph. Without this, the tag ends its block. */
  joinsLines?: boolean;
  /** Reads `:::` lines as containers. */
  fences?: boolean;
}

type LineAt = (state: StateBlock, line: number) => string;

const MAX_OPEN_FENCES = 64;
const INLINE_TAG = new RegExp(BLOCK_TAG, "y");
const LAST_TAG = new RegExp(`${BLOCK_TAG} *$`);
const LINE_END = new RegExp(String.raw`(?: *${BLOCK_TAG}){0,8} *(?:\n|$)`, "y");
const OPENING = new RegExp(`^${FENCE}$`);

/** The ids that these tokens are tagged with, and the kind in the first of their tags that has one. */
export function tagsIn(tokens: Token[]): { tags: string[]; kind?: string } {
  const tagged = tokens.filter(({ meta }) => typeof meta?.blockId === "string");
  const kind = tagged.find(({ meta }) => meta?.kind)?.meta?.kind;
  return { tags: tagged.map(({ meta }) => String(meta?.blockId)), kind: kind ? tagId(String(kind)) : undefined };
}

/** Teaches a tokenizer block tags and containers. Each parse turns them on through its `env`. */
export function addTagRules(tokenizer: MarkdownIt, lineAt: LineAt): void {
  const ownLine = (state: StateBlock, line: number, _end: number, silent: boolean): boolean =>
    (state.sCount[line] ?? 0) - state.blkIndent < 4 && markLine(state, line, lineAt(state, line), silent);
  tokenizer.block.ruler.before("table", "mark_line", ownLine, { alt: ["paragraph", "blockquote", "list"] });
  const afterTag = (state: StateBlock, line: number, _end: number, silent: boolean): boolean =>
    silent && startsBlock(state, line, lineAt);
  tokenizer.block.ruler.before("paragraph", "after_tag", afterTag, { alt: ["paragraph", "blockquote"] });
  tokenizer.inline.ruler.after("escape", "block_tag", inlineTag);
  tokenizer.core.ruler.push("attach_tags", attachTags);
}

/** Splits the block tag off the end of a line. Returns the rest of the line, and the `meta` for its token. */
function cutTag(line: string, { readTag }: TagOptions): [string, Token["meta"]] {
  const match = readTag && LAST_TAG.exec(line);
  const blockId = match ? readTag(tagId(match[1] ?? ""), true) : undefined;
  return blockId === undefined ? [line, null] : [line.slice(0, match?.index).trimEnd(), { blockId, kind: match?.[2] }];
}

/** Whether tags show that a line starts a block, though no blank line comes before it. */
function startsBlock(state: StateBlock, line: number, lineAt: LineAt): boolean {
  const env = state.env as TagOptions;
  const endsInTag = (text: string): boolean => {
    const [rest, meta] = text.endsWith("}") ? cutTag(text, env) : [];
    return !!meta && !!rest && !rest.endsWith("\\");
  };
  if (env.joinsLines || !env.readTag) return false;
  const text = lineAt(state, line);
  if (state.parentType === "table") return !text.includes("|") && endsInTag(text);
  // An indented or quoted line with no tag of its own carries on the item or the quote.
  const atMargin = state.src[(state.bMarks[line] ?? 0) + (state.tShift[line] ?? 0) - 1] === "\n";
  return endsInTag(lineAt(state, line - 1)) && (atMargin || endsInTag(text));
}

/** The block rule for a tagged `---` line, and for a `:::` line that opens or closes a container. */
function markLine(state: StateBlock, line: number, source: string, silent: boolean): boolean {
  const env = state.env as TagOptions & { openFences?: number };
  if (!/^(:::|---)/.test(source)) return false;
  const [text, meta] = cutTag(source, env);
  const open = env.openFences ?? 0;
  const opening = env.fences && open < MAX_OPEN_FENCES ? OPENING.exec(text) : null;
  const closes = open > 0 && /^:{3,}$/.test(text);
  if (!opening && !closes && !(meta && /^-{3,}$/.test(text))) return false;
  if (silent) return true;
  const type = opening ? "container_open" : closes ? "container_close" : "hr";
  Object.assign(state.push(type, "", 0), { meta, info: opening?.[1] ?? "", content: opening?.[2] ?? "" });
  env.openFences = open + Number(opening !== null) - Number(closes);
  state.line = line + 1;
  return true;
}

function inlineTag(state: StateInline, silent: boolean): boolean {
  const { readTag } = state.env as TagOptions;
  if (state.src[state.pos] !== "{" || !readTag) return false;
  INLINE_TAG.lastIndex = state.pos;
  const [written, id = "", kind] = INLINE_TAG.exec(state.src) ?? [];
  if (!written || state.pos + written.length > state.posMax) return false;
  LINE_END.lastIndex = state.pos + written.length;
  const blockId = readTag(tagId(id), LINE_END.test(state.src));
  if (blockId === undefined) return false;
  const leads = state.pos === 0;
  state.pos += written.length;
  // Skip the white space between a leading tag and the text.
  while (leads && /[ \n]/.test(state.src[state.pos] ?? "")) state.pos++;
  if (silent) return true;
  const last = state.tokens.at(-1);
  if (state.pending === "" && last?.type === "softbreak") last.type = "block_tag";
  const text = state.pending.replace(/(?<! ) +$/, "");
  const markup = state.pending.slice(text.length) + written;
  state.pending = text;
  Object.assign(state.push("block_tag", "", 0), { markup, meta: { blockId, kind } });
  return true;
}

/** Gives a code fence the tag that ends its first line, and a table the one that stands above it. */
function attachTags(state: StateCore): void {
  const { tokens, env } = state;
  if (!(env as TagOptions).readTag) return;
  const spent = new Set<Token>();
  for (let index = 0; index < tokens.length; index++) {
    const token = tokens[index] as Token;
    if (token.type === "fence") [token.info, token.meta] = cutTag(token.info, env as TagOptions);
    if (token.type !== "table_open" || tokens[index - 1]?.type !== "paragraph_close") continue;
    const [only, more] = tokens[index - 2]?.children ?? [];
    if (only?.meta?.kind !== "table" || more) continue;
    token.meta = only.meta;
    for (const above of tokens.slice(index - 3, index)) spent.add(above);
  }
  if (spent.size > 0) state.tokens = tokens.filter((token) => !spent.has(token));
}
