import { detectDialect } from "../../src/formats/json/dialect.js";
import { parseFile } from "../../src/formats/json/parse.js";

/** The dialect that a file's own shapes give it. */
export function dialectIn(text: string) {
  const { root, blocks } = parseFile(Buffer.from(text));
  const signs = detectDialect(root, blocks);
  return typeof signs === "object" ? (signs.likely ?? signs.fits[0]) : signs;
}
