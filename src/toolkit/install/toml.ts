import { type AST, getStaticTOMLValue, ParseError, parseTOML } from "toml-eslint-parser";
import { isRecord } from "../results/dotted.js";
import { type Format, lineEndOf, type Path, without } from "./format.js";

/** A value as it stands in the text. `holder` is the path of the table or array that it is written in. */
interface Written {
  path: Path;
  holder: Path;
  node: AST.TOMLContentNode;
}

export const toml: Format = {
  parse(text: string): unknown {
    try {
      return getStaticTOMLValue(treeOf(text));
    } catch (error) {
      throw error instanceof ParseError ? new Error(`${error.message} in line ${error.lineNumber}`) : error;
    }
  },
  set,
  pop,
};

function treeOf(text: string): AST.TOMLProgram {
  return parseTOML(text, { tomlVersion: "1.1" });
}

function set(text: string, path: Path, value: unknown): string {
  if (isRecord(value)) {
    return Object.entries(value).reduce((done, [key, inner]) => set(done, [...path, key], inner), text);
  }
  const { body } = treeOf(text).body[0];
  const written = writtenIn(body);
  const splice = (added: string, from: number, to = from): string => text.slice(0, from) + added + text.slice(to);
  const pair = (holder: Path): string => `${keyOf(path.slice(holder.length))} = ${literal(value)}`;
  const within = written.findLast((other) => startsWith(path, other.path));
  if (within?.path.length === path.length) return splice(literal(value), ...within.node.range);
  if (within) {
    const { node } = within;
    const last = node.type === "TOMLValue" ? undefined : (node.type === "TOMLArray" ? node.elements : node.body).at(-1);
    const item = node.type === "TOMLArray" ? literal(value) : pair(within.path);
    return last ? splice(`, ${item}`, last.range[1]) : splice(item, node.range[0] + 1);
  }

  const [parent, eol] = [path.slice(0, -1), lineEndOf(text)];
  const lineAfter = ({ range: [, end] }: AST.TOMLNode, line: string): string =>
    splice(eol + line, end + text.slice(end).search(/\r?\n|$/));
  // The table may exist through dotted keys alone, and then cannot be given a header.
  const sibling = written.findLast((other) => startsWith(other.path, parent) && startsWith(parent, other.holder));
  if (sibling) return lineAfter(sibling.node, pair(sibling.holder));
  const header = body.find((item) => item.type === "TOMLTable" && keyOf(item.resolvedKey) === keyOf(parent));
  if (header) return lineAfter(header.key, pair(parent));
  const gap = text === "" ? "" : eol.repeat(text.endsWith("\n") ? 1 : 2);
  return `${text}${gap}[${keyOf(parent)}]${eol}${pair(parent)}${eol}`;
}

function pop(text: string, path: Path): string {
  const { body, tokens } = treeOf(text);
  const list = writtenIn(body[0].body).find((other) => keyOf(other.path) === keyOf(path))?.node;
  const last = list?.type === "TOMLArray" ? list.elements.at(-1) : undefined;
  if (!last) return text;
  const at = tokens.findIndex(({ range }) => range[0] === last.range[0]);
  const next = tokens.find(({ range }) => range[0] >= last.range[1]);
  const comma = [next, tokens[at - 1]].find((token) => token?.value === ",");
  return without(text, last.range, comma?.range[0] ?? -1);
}

function writtenIn(body: AST.TOMLTopLevelTable["body"]): Written[] {
  return body.flatMap((item) =>
    item.type === "TOMLTable" ? pairsIn(item.body, item.resolvedKey) : pairsIn([item], []),
  );
}

function pairsIn(pairs: AST.TOMLKeyValue[], holder: Path): Written[] {
  return pairs.flatMap(({ key, value }) => valuesIn(value, [...holder, ...getStaticTOMLValue(key)], holder));
}

function valuesIn(node: AST.TOMLContentNode, path: Path, holder: Path): Written[] {
  const own = { path, holder, node };
  if (node.type === "TOMLValue") return [own];
  if (node.type === "TOMLInlineTable") return [own, ...pairsIn(node.body, path)];
  return [own, ...node.elements.flatMap((element, index) => valuesIn(element, [...path, index], path))];
}

function startsWith(path: Path, start: Path): boolean {
  return start.every((key, index) => path[index] === key);
}

function keyOf(path: Path): string {
  return path.map((key) => (/^[\w-]+$/.test(String(key)) ? key : literal(key))).join(".");
}

/** JSON's strings and numbers are TOML's too, but for one control character. */
function literal(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(literal).join(", ")}]`;
  return JSON.stringify(value).replaceAll("\x7f", "\\u007f");
}
