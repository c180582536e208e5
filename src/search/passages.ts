import { type Catalog, textOf } from "../document/catalog.js";
import type { Reader } from "../document/model.js";
import { embeddedTexts } from "../document/rich/html-source.js";
import { EMBED, plainText, shorten } from "../document/rich/text.js";
import { headingLevel } from "../document/sections.js";
import type { Line, Passage, Searchable, Terms } from "../state/search.js";
import { fold, termsOf, wholeTerm } from "./words.js";

const MAX_TITLE = 80;

function lineOf(blockId: string | null, given: string): Line {
  const text = given.replaceAll(EMBED, " ").trim().toWellFormed();
  return [blockId, text, ` ${fold(text)} `];
}

/** `listedTitle` is what the source calls a document that has no title of its own. */
export function searchableOf(doc: Reader, catalog: Catalog, listedTitle?: string | null): Searchable {
  const own = doc.page().title;
  const title = lineOf(null, (typeof own === "string" && own) || listedTitle || "");
  const lead: Passage = { kind: "lead", lines: [] };
  const sections: Passage[] = [];
  // The section of a heading inside a container ends with that container.
  const collect = (parent: string | null, outer: Passage): void => {
    let passage = outer;
    for (const id of doc.children(parent)) {
      const block = doc.get(id);
      if (!block || block.type === "database-comment") continue;
      const texts = catalog.texts(block).flatMap((field) => {
        const rich = textOf(block, field);
        return [plainText(rich), ...embeddedTexts(rich).map(({ text }) => text)];
      });
      const line = lineOf(id, texts.join("\n"));
      if (headingLevel(block) !== undefined) {
        passage = { kind: "section", lines: [line] };
        sections.push(passage);
      } else if (line[1]) passage.lines.push(line);
      collect(id, passage);
    }
  };
  collect(null, lead);
  const shown = title[1] || sections[0]?.lines[0]?.[1];
  const passages: Passage[] = [{ kind: "title", lines: title[1] ? [title] : [] }, lead, ...sections];
  return {
    title: shown ? shorten(shown, MAX_TITLE) : null,
    passages: passages.filter(({ lines }) => lines.length > 0),
  };
}

export function indexTerms({ passages }: Searchable): Terms {
  const texts: Terms = { title: [], headings: [], body: [] };
  for (const { kind, lines } of passages) {
    for (const [at, [, , words]] of lines.entries())
      texts[kind === "title" ? kind : kind === "section" && at === 0 ? "headings" : "body"].push(words.trim());
  }
  const named = (names: string[]): string[] => [...termsOf(names), ...names.map(wholeTerm)];
  return { title: named(texts.title), headings: named(texts.headings), body: termsOf(texts.body) };
}
