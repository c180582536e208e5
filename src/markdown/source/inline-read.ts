import type { Token } from "markdown-it";
import { pictureHtml } from "../../dialects/convert/html-embeds.js";
import { defaultLink } from "../../document/rich/accept.js";
import { EMBED, type Embed, type Marks, type Rich, tidy } from "../../document/rich/text.js";
import { parser } from "./parser.js";
import type { References } from "./spelling.js";

/** What decides how inline Markdown reads, beside its own characters. */
export interface Setting {
  links?: References;
  mdx?: boolean;
  /** In a table cell `\|` is a bar everywhere, even in code. */
  cell?: boolean;
}

/** One mark over a stretch of text, with the characters that begin and end it. */
export interface Span {
  mark: "bold" | "italic" | "strikethrough" | "code" | "link";
  open: string;
  close: string;
  href?: string;
  title?: string;
  /** The source between `open` and `close`. */
  inside?: string;
}

/** A stretch of text and its source. If the two are equally long, they correspond character by character. */
export interface Run {
  text: string;
  source: string;
  /** Outermost first. */
  spans: readonly Span[];
  /** Inline HTML, JSX or a formula, whose text is its source. */
  markup?: true;
  embed?: Embed;
}

const MARKS: Record<string, Span["mark"]> = { strong: "bold", em: "italic", s: "strikethrough" };
const SYNTAX = /[\n\\`*_~[<&${]/;
const BREAK = /[ \t]*\\?\n[ \t]*/y;

/** Inline Markdown with no white space at its ends, as runs. Their sources and spans join to make `source` again. */
export function readRuns(source: string, { links, mdx, cell }: Setting): Run[] {
  if (!SYNTAX.test(source)) return source ? [{ text: source, source, spans: [] }] : [];
  const [md, tokens] = [parser(), [] as Token[]];
  md.inline.parse(source, md, { references: Object.assign(Object.create(null), links), mdx }, tokens);

  const runs: Run[] = [];
  const opened: { at: number; runs: number }[] = [];
  let [spans, at]: [Span[], number] = [[], 0];
  const take = (end: number): string => {
    const taken = source.slice(at, end);
    at = end;
    return taken;
  };
  const verbatim = (text: string, more: Partial<Run> = {}): void => {
    for (const part of cell ? text.split(/(\\\|)/) : [text])
      if (part)
        runs.push({ text: cell && part === "\\|" ? "|" : part.replaceAll("\n", " "), source: part, spans, ...more });
  };
  const open = (span: Span): void => {
    spans = [...spans, span];
    opened.push({ at, runs: runs.length });
  };
  const close = (end: number): void => {
    const [span, from] = [spans.at(-1) as Span, opened.pop() ?? { at, runs: 0 }];
    span.inside = source.slice(from.at, at);
    span.close = take(end);
    spans = spans.slice(0, -1);
    // A link with no text would leave no trace in the model.
    if (runs.length === from.runs) verbatim(span.open + span.close, { markup: true });
  };

  for (const token of tokens) {
    const { type, content, markup } = token;
    const [end, mark] = [Number(token.meta?.end), MARKS[token.tag]];
    if (type === "text" || type === "foreign") verbatim(take(at + content.length));
    else if (type === "text_special") runs.push({ text: content, source: take(at + markup.length), spans });
    else if (type === "softbreak" || type === "hardbreak") {
      BREAK.lastIndex = at;
      runs.push({
        text: type === "softbreak" ? " " : "\n",
        source: take(at + (BREAK.exec(source)?.[0].length ?? 1)),
        spans,
      });
    } else if (type === "html_inline" && /^<br *\/?>$/i.test(content))
      runs.push({ text: "\n", source: take(at + content.length), spans });
    else if (type === "html_inline") verbatim(take(at + content.length), { markup: true });
    else if (type === "image")
      runs.push({ text: EMBED, source: take(end), spans, embed: { html: pictureHtml(pictureOf(token)) } });
    else if (type === "code_inline") {
      const edge = (end - at - content.length) / 2;
      open({ mark: "code", open: take(at + edge), close: "" });
      verbatim(take(end - edge));
      close(end);
    } else if (type === "link_open") {
      const [href, title] = [String(token.attrGet("href")), String(token.attrGet("title") ?? "")];
      open({ mark: "link", open: take(at + 1), close: "", href, title });
    } else if (type === "link_close") close(markup === "autolink" ? at + 1 : end);
    else if (mark && token.nesting > 0) open({ mark, open: take(at + markup.length), close: "" });
    else if (mark) close(at + markup.length);
  }
  return runs;
}

function pictureOf(token: Token): { url: string; alt: string; title: string } {
  const alt = ({ type, children, content }: Token): string =>
    children ? children.map(alt).join("") : type.endsWith("break") ? " " : content;
  return { url: String(token.attrGet("src")), alt: alt(token), title: String(token.attrGet("title") ?? "") };
}

export function richOf(runs: Run[]): Rich {
  return tidy(
    runs.map(({ text, spans, markup, embed }) => {
      const marks: Marks = { markup };
      for (const { mark, href } of spans) marks[mark] = href === undefined || defaultLink(href);
      return embed ? { embed, marks } : { text, marks };
    }),
  );
}

export function readInline(source: string, setting: Setting): Rich {
  return richOf(readRuns(source, setting));
}
