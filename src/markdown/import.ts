import { shownBy } from "../dialects/convert/html-embeds.js";
import type { Catalog } from "../document/catalog.js";
import { CoscribeError, type Warn } from "../document/errors.js";
import type { BlockNode, Reader } from "../document/model.js";
import { acceptMarks, acceptRich, type Destination, unixLines } from "../document/rich/accept.js";
import { richInput } from "../document/rich/schema.js";
import { isRich, plainText, type Rich, type Segment, tidy, toRich } from "../document/rich/text.js";
import { splitFrontMatter } from "./front-matter.js";
import { parseMarkdown } from "./parse.js";

const HTML = /<\/?[a-z][a-z\d-]*(\s[^<>]*)?\/?>|<!--/i;

/**
 * Converts a Markdown file to a title and blocks in the dialect of `doc`. What the dialect cannot hold gives a warning
 * rather than an error.
 */
export function importMarkdown(
  markdown: string,
  doc: Reader,
  catalog: Catalog,
  report: Warn,
): { title?: string; nodes: BlockNode[] } {
  const told = new Set<string>();
  const warn: Warn = (code, message) => {
    if (!told.has(message)) report(code, message);
    told.add(message);
  };
  const { title, rest, body } = splitFrontMatter(unixLines(markdown));
  if (rest) warn("MARKDOWN_DEGRADED", "Front matter other than a YAML title was kept as a code block at the top.");
  const to = { rules: catalog.rules, warn, path: "", inlineTools: catalog.inlineTools };
  const nodes = [...(rest ? [rest] : []), ...fitting(parseMarkdown(body, warn, { notation: true }), to)];
  if (catalog.rules.pageKeys.includes("title")) return { title, nodes: catalog.rules.fromBlok(nodes, doc, warn) };

  const [first] = nodes.slice(rest ? 1 : 0);
  const repeated = first?.type === "header" && plainText(first.data?.text as Rich) === title;
  if (title && !repeated) {
    warn("MARKDOWN_DEGRADED", "Editor.js cannot hold a page title; it became a heading.");
    nodes.unshift({ type: "header", data: { text: toRich(title), level: 1 } });
  }
  return { nodes: catalog.rules.fromBlok(nodes, doc, warn) };
}

function fitting(nodes: BlockNode[], to: Destination): BlockNode[] {
  return nodes.map(({ data, children, ...node }) => ({
    ...node,
    data: isRich(data?.text) ? { ...data, text: tidy(data.text.map((segment) => acceptable(segment, to))) } : data,
    ...(children && { children: fitting(children, to) }),
  }));
}

/** Drops the marks of a segment that validation would refuse, and turns an embed that it would refuse into text. */
function acceptable({ text, embed, marks: given = {} }: Segment, to: Destination): Segment {
  const passes = (check: () => unknown, outcome: string): boolean => {
    try {
      check();
      return true;
    } catch (error) {
      if (!(error instanceof CoscribeError)) throw error;
      to.warn("MARKDOWN_DEGRADED", `${error.message} ${outcome}`);
      return false;
    }
  };
  const kept = Object.entries(given).flatMap(([key, value]) => {
    let accepted = {};
    passes(() => (accepted = acceptMarks({ [key]: value }, to)), "The text was kept without that mark.");
    return Object.entries(accepted).filter(([, set]) => set !== null);
  });
  const marks = Object.fromEntries(kept) as Segment["marks"];
  if (!embed) {
    if (!given.code && HTML.test(text ?? "")) to.warn("MARKDOWN_DEGRADED", "HTML was kept as literal text.");
    return { text, marks };
  }
  if (!richInput.safeParse([{ embed }]).success) {
    to.warn("MARKDOWN_DEGRADED", "An embed of an unknown kind was kept as text.");
    return { text: JSON.stringify(embed), marks };
  }
  // Keep equations: `fromBlok` turns them into text where the dialect has none.
  if (embed.equation || passes(() => acceptRich([{ embed } as never], to), "It became text.")) return { embed, marks };
  const shown = shownBy(embed.html ?? "").map((part) => (typeof part === "string" ? part : part.alt));
  return { text: embed.page?.id ?? shown.join(" "), marks };
}
