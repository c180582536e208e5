import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import spec from "commonmark-spec";
import markdownIt from "markdown-it";
import { catalogs } from "../../../src/dialects/index.js";
import { openFile } from "../../../src/formats/index.js";
import { corpus } from "../../support/corpus-text.js";
import type { Loose } from "../../support/folder.js";
import { commands, inMemory, said } from "../../support/in-memory.js";

export const catalog = catalogs().markdown;
export { commands, said };

/** A Markdown file in memory. */
export const markdownFile = (text: string, name = "doc.md") =>
  inMemory(openFile(Buffer.from(text), catalog, { mdx: name.endsWith(".mdx") || undefined }));

export const corpusMarkdown = ["markdown", "markdown-files"].flatMap((folder) =>
  (corpus ? readdirSync(join(corpus, folder)) : [])
    .filter((name) => /\.(md|mdx|qmd)$/.test(name) && name !== "SOURCES.md")
    .map((name) => ({ name, text: readFileSync(join(corpus as string, folder, name), "utf8") })),
);

export const examples = spec.tests.map(({ markdown, number }: Loose) => ({
  name: `example ${number}`,
  text: markdown.replaceAll("→", "\t") as string,
}));

/** Stock markdown-it, with none of our rules. */
export const stock = markdownIt({ html: true });
