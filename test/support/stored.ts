import { detectDialect } from "../../src/document/file/dialect.js";
import { parseFile } from "../../src/document/file/parse.js";

/** The dialect that a file's own shapes give it. */
export function dialectIn(text: string) {
  const { root, blocks } = parseFile(Buffer.from(text));
  const evidence = detectDialect(root, blocks);
  return evidence === "html" ? "editorjs" : evidence;
}
