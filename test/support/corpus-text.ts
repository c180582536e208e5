import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { RULES } from "../../src/dialects/index.js";
import { Catalog, textOf } from "../../src/document/catalog.js";
import { getAt, mapAt } from "../../src/document/json.js";
import { type Dialect, type Reader, walk } from "../../src/document/model.js";
import { fromHtml } from "../../src/document/rich/html-read.js";
import { readerOf } from "./servers/nodes.js";

export const corpus = process.env.COSCRIBE_CORPUS;

/** The name and text of each corpus file in a folder; none without `COSCRIBE_CORPUS`. */
export function corpusFiles(folder: string): [string, string][] {
  if (!corpus) return [];
  const names = readdirSync(join(corpus, folder)).filter((name) => /^[a-z].*\.(json|md)$/.test(name));
  return names.map((name) => [name, readFileSync(join(corpus, folder, name), "utf8")]);
}

export function corpusReaders(): [string, Reader][] {
  const read = (text: string, dialect: Dialect): Reader => {
    const catalog = new Catalog(RULES[dialect]);
    const { blocks } = JSON.parse(text);
    const under = (parent) =>
      blocks
        .filter((block) => (block.parent ?? null) === parent)
        .map((block) => {
          const paths = catalog.richPaths(block).filter((path) => typeof getAt(block.data, path) === "string");
          const data = mapAt(block.data, paths, (html) => fromHtml(String(html)));
          return { ...block, data, children: block.id ? under(block.id) : [] };
        });
    return readerOf(under(null), dialect);
  };
  return ["blok", "editorjs"].flatMap((folder) =>
    corpusFiles(folder).map(([name, text]): [string, Reader] => {
      const dialect = folder === "editorjs" ? folder : name.startsWith("v1") ? "blok1" : "blok2";
      return [name, read(text, dialect)];
    }),
  );
}

/** All the text that a document's blocks hold. */
export function textIn(doc: Reader): string {
  const catalog = new Catalog(RULES[doc.dialect]);
  const texts = [...walk(doc)].flatMap(([block]) => catalog.fields(block).map((field) => textOf(block, field)));
  return texts.map((rich) => rich.map((segment) => segment.text ?? " ").join("")).join("\n");
}
