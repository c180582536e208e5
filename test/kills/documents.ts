import type { Dialect } from "../../src/document/model.js";
import { block, doc, para, styled, text } from "../support/nodes.js";

interface Paragraph {
  id: string;
  words: string;
  href?: string;
}

const html = ({ words, href }: Paragraph) => (href ? `<a href="${href}">${words}</a>` : words);
const json = (document: object) => `${JSON.stringify(document, null, 2)}\n`;

const BODIES: Record<Dialect, (paragraphs: Paragraph[]) => string> = {
  blok2: (all) =>
    json({
      blocks: all.map(({ id, words, href }) => ({
        id,
        type: "paragraph",
        data: { text: [{ text: words, ...(href && { marks: { link: { href } } }) }] },
      })),
    }),
  blok1: (all) =>
    json({
      version: "1.0.0",
      blocks: all.map((one) => ({ id: one.id, type: "paragraph", data: { text: html(one) }, parent: null })),
    }),
  editorjs: (all) =>
    json({ version: "2.31.0", blocks: all.map((one) => ({ type: "paragraph", data: { text: html(one) } })) }),
  tiptap: (all) =>
    json(doc(...all.map(({ words, href }) => para(href ? text(words, { type: "link", attrs: { href } }) : words)))),
  blocknote: (all) =>
    json(
      all.map(({ id, words, href }) =>
        block(id, "paragraph", href ? [{ type: "link", href, content: [styled(words)] }] : words),
      ),
    ),
  markdown: (all) => `${all.map(({ words, href }) => (href ? `[${words}](${href})` : words)).join("\n\n")}\n`,
};

/** A document as its editor would store it, from lines as the judge reads them. */
export function bodyOf(dialect: Dialect, lines: string[]): string {
  return BODIES[dialect](
    lines.map((line) => {
      const [words, href] = line.split(" -> ");
      return { id: `id-${words}`, words, href };
    }),
  );
}
