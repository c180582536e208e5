// What stored Editor.js blocks mean to a reader. It shares no code with Coscribe, so that it can judge it.
import { DomUtils, Parser, parseDocument } from "htmlparser2";
import type { Loose } from "../support/folder.js";
import type { Opened } from "./editorjs.js";

/** Each aspect of a block that a save can lose, with what a warning of that loss must say. */
export const LOSSES = {
  stub: /shows a stub/,
  words: /\[object Object\]|drops an image|drops a linkTool/,
  breaks: /a line break/,
  s: /strikethrough/,
  sup: /superscript/,
  sub: /subscript/,
  img: /picture or other HTML/,
  list: /needs Editor\.js's list tool 2/,
  rows: /empty rows/,
  language: /language of code/,
  alignment: /alignment/,
  title: /attachment's title/,
  address: /image's url|drops an image/,
};

type Meaning = Record<string, string>;

const HTML_KEYS = ["text", "caption", "title", "message"];
const TAGS = { strong: "b", em: "i", del: "s" };

function itemsOf(items: Loose[], depth = 0): { html: string; depth: number; checked: boolean }[] {
  return items.flatMap((item) => [
    {
      html: typeof item === "string" ? item : (item.content ?? item.text),
      depth,
      checked: (item.checked ?? item.meta?.checked) === true,
    },
    ...itemsOf(item.items ?? [], depth + 1),
  ]);
}

const textOf = (html: string) => DomUtils.textContent(parseDocument(html));
const hasWords = (html: string) => textOf(html).trim() !== "";

function meaningOf({ type, data }: Loose): Meaning {
  const meaning: Meaning = {};
  const add = (aspect: string, value: unknown) => {
    if (value) meaning[aspect] = `${meaning[aspect] ?? ""}${value}`;
  };
  const items = itemsOf(data.items ?? []);
  const htmls: string[] = [
    ...(type === "attaches" ? [] : HTML_KEYS.map((key) => data[key] ?? "")),
    ...items.map(({ html }) => html),
    ...(data.content ?? []).flat(),
  ];
  for (const html of htmls) {
    const open: string[] = [];
    new Parser({
      onopentag(name, { href = "" }) {
        open.push(name === "a" ? `a ${href}` : (TAGS[name] ?? name));
        if (name === "img") add("img", "#");
        if (name === "br" && hasWords(html)) add("breaks", "#");
      },
      onclosetag: () => open.pop(),
      ontext(text) {
        for (const aspect of ["words", ...new Set(open)]) add(aspect, text.replace(/\s/g, ""));
      },
    }).end(html.replace(/<br>$/, ""));
    if (hasWords(html)) add("words", "|");
  }
  add("words", data.code ?? data.html ?? data.meta?.title);
  add("address", data.file?.url ?? data.link ?? data.embed);
  add("address", data.url);
  add("language", data.language);
  add("alignment", data.alignment !== "left" && data.alignment);
  add("rows", data.content && `${data.content.length} rows`);
  add("headings", data.withHeadings);
  if (meaning.words) add("level", data.level);
  for (const { depth, checked } of items.filter(({ html }) => hasWords(html)))
    add("list", JSON.stringify([data.style ?? "checklist", data.meta?.start ?? 1, depth, checked]));
  return meaning;
}

/** The aspects of `blocks` that the editor did not show, or that its save changed. */
export function lossesOf(blocks: Loose[], { stubs, saved, shown }: Opened): string[] {
  const losses = blocks.flatMap((block) => {
    if (stubs.includes(block.id)) return ["stub"];
    const kept = saved.find(({ id }) => id === block.id);
    const [before, after] = [meaningOf(block), kept ? meaningOf(kept) : {}];
    const changed = Object.keys({ ...before, ...after }).filter((aspect) => before[aspect] !== after[aspect]);
    if (block.type === "attaches" && !shown[block.id]?.includes(textOf(block.data.title))) changed.push("title");
    if (block.type === "linkTool" && kept && !shown[block.id]) changed.push("link");
    // The marks of words that are gone are no loss of their own.
    return changed.includes("words") ? ["words"] : changed;
  });
  return [...new Set(losses)].sort();
}
