import { isMap, isScalar, parseDocument, stringify } from "yaml";
import type { BlockNode } from "../document/model.js";

/** A Markdown file in its parts. `rest` is the front matter other than the title, as a code block. */
export interface Note {
  title?: string;
  rest?: BlockNode;
  body: string;
}

const FRONT_MATTER = /^(---|\+\+\+)[ \t]*\n(?![ \t]*\n)(.*?)\n(?:\1|\.\.\.)[ \t]*(?:\n|$)/s;
/** Empty front matter, which Jekyll uses. If nothing follows it, the two lines are read as horizontal rules instead. */
const EMPTY_FRONT_MATTER = /^---[ \t]*\n---[ \t]*\n(?=\s*\S)/;

/**
 * Splits off the front matter. `markdown` must have Unix line ends. Text between `---` lines that is not a YAML map and
 * does not start with `key:` is ordinary Markdown.
 */
export function splitFrontMatter(markdown: string): Note {
  if (EMPTY_FRONT_MATTER.test(markdown)) return { body: markdown.replace(EMPTY_FRONT_MATTER, "") };
  const [whole, fence, source = ""] = FRONT_MATTER.exec(markdown) ?? [];
  if (!whole) return { body: markdown };
  const body = markdown.slice(whole.length);
  const block = (code: string, language: string): BlockNode => ({ type: "code", data: { code, language } });
  if (fence === "+++") return { rest: block(source, "toml"), body };

  // The failsafe schema reads every scalar as a string, so a title such as 1.10 stays as it was typed.
  const yaml = parseDocument(source, { schema: "failsafe" });
  if (yaml.errors.length > 0 || !isMap(yaml.contents)) {
    return /^[\w-]+:\s/.test(source) ? { rest: block(source, "yaml"), body } : { body: markdown };
  }
  const pair = yaml.contents.items.find(({ key }) => isScalar(key) && String(key.value).toLowerCase() === "title");
  if (yaml.contents.flow || !isScalar(pair?.key) || !isScalar(pair.value)) return { rest: block(source, "yaml"), body };
  const others = (
    source.slice(0, pair.key.range?.[0]) + source.slice(pair.value.range?.[1]).replace(/^[ \t]*\n/, "")
  ).trim();
  return { title: String(pair.value.value ?? "").trim(), body, ...(others && { rest: block(others, "yaml") }) };
}

export function frontMatter(title: string): string {
  return `---\n${stringify({ title }, { lineWidth: 0, blockQuote: false })}---\n`;
}
