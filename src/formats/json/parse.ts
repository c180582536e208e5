import { isUtf8 } from "node:buffer";
import { printParseErrorCode, visit } from "jsonc-parser";
import { badDocument } from "../../document/errors.js";
import { isObject, type JsonObject } from "../../document/json.js";
import { checkSize, MAX_BLOCKS, MAX_JSON_DEPTH } from "../../document/limits.js";
import { foreignDocument, formatOfRoot } from "./foreign.js";
import { type Spans, scan } from "./scan.js";

export interface ParsedFile {
  bytes: Buffer;
  root: JsonObject;
  blocks: JsonObject[];
  spans: Spans;
}

export function parseFile(bytes: Buffer): ParsedFile {
  checkSize(bytes.length);
  // UTF-16 without a byte order mark passes as UTF-8, but JSON never holds a zero byte.
  if (!isUtf8(bytes) || bytes.subarray(0, 4).includes(0)) {
    throw badDocument("is not UTF-8 text", { reason: "encoding" }, "Save the file again with the encoding UTF-8.");
  }
  const root = parseJson(bytes.toString().replace(/^\uFEFF/, ""));
  if (!isObject(root) || !Array.isArray(root.blocks)) {
    const format = formatOfRoot(root);
    if (format) throw foreignDocument(format);
    const hint = 'A Blok or Editor.js document is an object such as {"blocks": []}.';
    throw badDocument('has no "blocks" array', { reason: "no-blocks" }, hint);
  }
  if (root.blocks.length > MAX_BLOCKS) {
    throw badDocument(`has ${root.blocks.length} blocks, past the limit of 200,000`, {
      reason: "limit",
      limit: MAX_BLOCKS,
    });
  }
  const spans = scan(bytes);
  if (spans.depth > MAX_JSON_DEPTH) {
    throw badDocument("nests JSON past the limit of 256 levels", { reason: "limit", limit: MAX_JSON_DEPTH });
  }
  root.blocks.forEach((block, index) => {
    const problem = shapeProblem(block);
    if (!problem) return;
    const format = formatOfRoot(root.blocks);
    if (format) throw foreignDocument(format);
    throw badDocument(`has an entry ${problem} at blocks[${index}]`, { reason: "bad-block", index });
  });
  return { bytes, root, blocks: root.blocks as JsonObject[], spans };
}

function shapeProblem(block: unknown): string | undefined {
  if (!isObject(block)) return "that is not an object";
  if (typeof block.type !== "string") return 'without a "type"';
  const { data } = block;
  // PHP writes an empty object as [].
  const empty = data === undefined || data === null || (Array.isArray(data) && data.length === 0);
  return empty || isObject(data) ? undefined : 'whose "data" is not an object';
}

/** Names the common mistake at `offset` in invalid JSON, if it is one that we recognise. */
function knownSlip(text: string, offset: number): string | undefined {
  const ahead = text.slice(offset, offset + 7);
  if (ahead === "<<<<<<<") return "a merge conflict marker";
  if (ahead.startsWith("```")) return "a Markdown code fence";
  if (/^\/[/*]/.test(ahead)) return "a comment";
  return /^[\]}]/.test(ahead) && text.slice(0, offset).trimEnd().endsWith(",") ? "a trailing comma" : undefined;
}

function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    if (text.trim() === "") throw badDocument("is empty", { reason: "json" }, 'An empty document is {"blocks": []}.');
    let depth = 0;
    const enter = (): void => {
      if (++depth > MAX_JSON_DEPTH)
        throw badDocument("is not valid JSON, and nests past 256 levels", { reason: "json" });
    };
    const leave = (): void => void depth--;
    const onError = (code: number, offset: number, _length: number, row: number, character: number): void => {
      const [line, column] = [row + 1, character + 1];
      const words = printParseErrorCode(code)
        .replace(/(?<=[a-z])(?=[A-Z])/g, " ")
        .toLowerCase();
      const cause = knownSlip(text, offset) ?? words;
      throw badDocument(`is not valid JSON: ${cause} at line ${line}, column ${column}`, {
        reason: "json",
        line,
        column,
      });
    };
    const visitor = { onObjectBegin: enter, onArrayBegin: enter, onObjectEnd: leave, onArrayEnd: leave, onError };
    visit(text, visitor, { disallowComments: true });
    throw badDocument("is not valid JSON", { reason: "json" });
  }
}
