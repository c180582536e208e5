import type { StateCore, Token } from "markdown-it";
import { excerpt } from "../../document/rich/text.js";
import { BLOCK_TAG } from "../block-tags.js";
import { TRUNCATION } from "../write-back/omissions.js";

export interface MarkupOption {
  /** Is told of each text that is evidently meant as markup, but is not read as any. */
  onVisibleMarkup?(kind: string, example: string): void;
}

/** Stands for an escaped character or a code span. The writer meant those to be visible. */
const LITERAL = "\uFFFC";

const LONE_ELEMENTS = "br|hr|img|p|div|span|li|ul|ol|table|tr|td|details|summary|strong|em|center|input|script|style";

const KINDS = Object.entries({
  HTML: String.raw`<!--|</[a-zA-Z][\w:-]*>|<[a-zA-Z][\w:-]*(?:\s+[\w:-]+=["'{\w]|\s*/>)|<(?:${LONE_ELEMENTS})>`,
  "An escape of JSON": String.raw`\\n\\n|\\r\\n|\\n(?=[-#*>|\p{Lu}\d]|$)|(?<=[.!?,;\s])\\[nt](?![a-z])|\\u[\da-fA-F]{4}`,
  "An equation that is not closed": String.raw`\$\$.{0,200}\\[a-z]{2}|\\begin\{`,
  "Emphasis that Markdown does not read": String.raw`\*\*(?!\s)[^*]{1,200}\*\*|\*\*[^*]{1,200}(?<!\s)\*\*|^\*\*\p{L}|~~[^~]{1,200}~~|(?<![\w=])==[^\s=](?:[^=]{0,200}[^\s=])?==(?![\w=])`,
  "A link that Markdown does not read": String.raw`\[[^\][]{1,200}\](?:\([^)]{0,200}[/.][^)]{0,200}\)|\[[^\][\d]{2,50}\](?<=(?:^|\s)\[[^\][]+\]\[[^\][]+\]))|\[\[\p{L}[^\][]{0,200}\]\]`,
  "A heading without a space": String.raw`^#{2,6}[\p{L}\p{N}]`,
  "A table row outside a table": String.raw`^\|.*\|.*\|$`,
  "A ::: line that is no container here": "^:::",
  "A block tag that does not end its line": BLOCK_TAG,
  "The marker of a cut result": TRUNCATION,
  "A template tag": String.raw`\{%.{1,200}%\}|\{\{[<%]`,
}).map(([kind, pattern]) => [kind, new RegExp(pattern, "mu")] as const);

const DOUBLED = /\\\(.{1,200}?\\\)|\\\[.{1,200}?\\\]/;

/** The core rule that finds visible markup. It must run before markdown-it joins escapes to the text around them. */
export function findVisibleMarkup({ tokens, env }: StateCore): void {
  const { onVisibleMarkup } = env as MarkupOption;
  if (!onVisibleMarkup) return;
  for (const { children, content } of tokens) {
    if (!children) continue;
    const text = children.map(unescapedText).join("");
    const shown = content.includes("\\\\") ? children.map(shownText).join("") : "";
    const doubled = DOUBLED.exec(shown)?.[0];
    if (doubled) onVisibleMarkup("LaTeX with doubled backslashes", excerpt(doubled, 0, 40));
    if (!/[<\\$*~=[#|:{]/.test(text)) continue;
    for (const [kind, pattern] of KINDS) {
      const at = pattern.exec(text)?.index;
      if (at !== undefined) onVisibleMarkup(kind, excerpt(text, at, at + 40).replaceAll(LITERAL, "…"));
    }
  }
}

function shownText({ type, content }: Token): string {
  return type.startsWith("text") ? content : " ";
}

function unescapedText({ type, content }: Token): string {
  if (type.endsWith("break")) return "\n";
  // A backslash before a letter escapes nothing, and comes with that letter.
  return type === "text" || (type === "text_special" && /^\\./.test(content)) ? content : LITERAL;
}
