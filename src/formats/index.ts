import type { Catalog } from "../document/catalog.js";
import type { DocumentFile, Format, Pins } from "../document/format.js";
import type { Dialect } from "../document/model.js";
import { describeFile } from "./json/describe.js";
import { detectDialect } from "./json/dialect.js";
import { JsonFile } from "./json/file.js";
import { parseFile } from "./json/parse.js";
import { markdownFormat } from "./markdown/index.js";

export { memberBytes } from "./json/scan.js";

const jsonFormat: Format = {
  empty: Buffer.from('{\n  "blocks": []\n}\n'),
  parse(bytes): ReturnType<Format["parse"]> {
    const file = parseFile(bytes);
    return {
      signs: () => detectDialect(file.root, file.blocks),
      open: (catalog, pins, earlier) => new JsonFile(file, catalog, pins?.stated ?? earlier?.pins?.stated),
    };
  },
  describe: describeFile,
};

export const FORMATS: Record<Dialect, Format> = {
  blok2: jsonFormat,
  blok1: jsonFormat,
  editorjs: jsonFormat,
  markdown: markdownFormat,
};

/** Opens bytes whose dialect is known. Null stands for a document that has never been saved. */
export function openFile(bytes: Buffer | null, catalog: Catalog, pins?: Pins): DocumentFile {
  const format = FORMATS[catalog.dialect];
  return format.parse(bytes ?? format.empty).open(catalog, pins);
}
