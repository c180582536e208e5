import { beyondMarkdown, CoscribeError } from "../../document/errors.js";
import { equal, isObject, type Json, type JsonObject } from "../../document/json.js";
import { toml, yaml } from "./libraries.js";
import { frontMatterOf } from "./scan.js";
import type { Spelling } from "./spelling.js";

/** Front matter without its two fence lines. `body` is empty or ends with a line feed. */
function split(text: string): { open: string; body: string; close: string } {
  const [first, last] = [text.indexOf("\n") + 1, text.lastIndexOf("\n") + 1];
  return { open: text.slice(0, first), body: text.slice(first, last), close: text.slice(last) };
}

export function isFrontMatter(spelling: Pick<Spelling, "kind" | "text"> | undefined): spelling is Spelling {
  return spelling?.kind === "raw" && frontMatterOf(spelling.text) === spelling.text;
}

/** Throws if the text is not valid YAML or TOML. */
function parse(text: string): JsonObject {
  const { open, body } = split(text);
  const value = open.startsWith("+") ? parseToml(body) : yaml().parse(body, { logLevel: "error" });
  if (value !== null && !isObject(value)) throw new Error("it is not a map of keys");
  return JSON.parse(JSON.stringify(value ?? {}));
}

/** Dates are read as they are written, as YAML's are, so that no time zone is added to them. */
function parseToml(body: string): unknown {
  const { getStaticTOMLValue, parseTOML, traverseNodes } = toml();
  const program = parseTOML(body);
  traverseNodes(program, {
    enterNode(node): void {
      if ("datetime" in node) Object.assign(node, { kind: "string", value: node.datetime });
    },
    leaveNode(): void {},
  });
  return getStaticTOMLValue(program);
}

/** The values in a file's first block. Undefined unless that is front matter that parses. */
export function propertiesOf(spelling: Spelling | undefined): JsonObject | undefined {
  try {
    return isFrontMatter(spelling) ? parse(spelling.text) : undefined;
  } catch {
    return undefined;
  }
}

/** Front matter with top-level keys set, or removed where the value is undefined. Every other line stays as it is. */
export function withProperties(text: string, changes: [string, Json | undefined][]): string {
  let wanted: JsonObject;
  try {
    wanted = parse(text);
  } catch (error) {
    throw new CoscribeError(
      "PRECONDITION_FAILED",
      `The front matter does not parse: ${(error as Error).message.split("\n")[0]}`,
      {
        hint: "Mend it with markdown.edit.",
      },
    );
  }
  const { open, close, ...parts } = split(text);
  let { body } = parts;
  for (const [key, value] of changes) {
    if (equal(Object.hasOwn(wanted, key) ? wanted[key] : undefined, value)) continue;
    body = open.startsWith("+") ? withTomlKey(body, key, value) : withYamlKey(body, key, value);
    wanted = { ...wanted, [key]: value };
  }
  const result = open + body + close;
  if (!equal(propertiesOf({ kind: "raw", text: result } as Spelling), wanted))
    throw beyondMarkdown("those properties in this front matter");
  return result;
}

function lineStart(text: string, offset: number): number {
  return text.slice(0, offset).lastIndexOf("\n") + 1;
}

function lineEnd(text: string, offset: number): number {
  return text.indexOf("\n", offset - 1) + 1;
}

function withYamlKey(body: string, key: string, value: Json | undefined): string {
  const { Document, isCollection, isMap, isScalar, isSeq, parseDocument } = yaml();
  const { contents } = parseDocument(body);
  const pair = isMap(contents)
    ? contents.items.find((item) => isScalar(item.key) && String(item.key.value) === key)
    : undefined;
  const old = pair?.value;
  const made = new Document({ [key]: value ?? null });
  const node = made.get(key, true);
  const quoting = (from: unknown, to: unknown): void => {
    if (isScalar(from) && isScalar(to) && typeof to.value === "string" && from.type !== "PLAIN") to.type = from.type;
  };
  quoting(old, node);
  if (isCollection(old) && isCollection(node)) node.flow = old.flow;
  if (isSeq(old) && isSeq(node)) for (const item of node.items) quoting(old.items[0], item);
  const style = { lineWidth: 0, flowCollectionPadding: /[[{] \S/.test(body), indentSeq: !/^- /m.test(body) };
  const written = made.toString({ ...style, indent: /^( +)- /m.exec(body)?.[1]?.length ?? 2 });
  if (!pair) return value === undefined ? body : body + written;

  const [start = 0, keyEnd = 0] = pair.key.range ?? [];
  const [from = keyEnd, to = keyEnd] = old?.range ?? [];
  const end = lineEnd(body, Math.max(to, keyEnd + 1));
  if (value === undefined) return body.slice(0, lineStart(body, start)) + body.slice(end);
  if (isSeq(old) && !old.flow && Array.isArray(value) && value.length > 0) {
    // An item that stays keeps its line, with its quotes and its comment.
    const lead = body.slice(lineStart(body, from), from);
    const lines = old.items.map((item, at) => {
      const first = at === 0 ? lineStart(body, from) : lineEnd(body, old.items[at - 1]?.range?.[1] ?? 0);
      return { value: item?.toJSON(), text: body.slice(first, lineEnd(body, item?.range?.[1] ?? 0)) };
    });
    const fresh = (at: number): string =>
      new Document([isSeq(node) && node.items[at]]).toString(style).replace(/^(?=.)/gm, lead);
    const items = value.map((item, at) => lines.find((line) => equal(line.value, item))?.text ?? fresh(at));
    return (
      body.slice(0, lineStart(body, from)) +
      items.join("") +
      body.slice(lineEnd(body, old.items.at(-1)?.range?.[1] ?? to))
    );
  }
  const afterKey = written.slice(
    parseDocument<import("yaml").YAMLMap.Parsed>(written).contents?.items[0]?.key.range[1],
  );
  const isOneLine = !afterKey.trimEnd().includes("\n") && !body.slice(keyEnd, to).includes("\n") && from < to;
  if (isOneLine) return body.slice(0, from) + afterKey.slice(1).trim() + body.slice(to);
  return body.slice(0, keyEnd) + afterKey + body.slice(end);
}

function withTomlKey(body: string, key: string, value: Json | undefined): string {
  const items = toml().parseTOML(body).body[0].body;
  const pairs = items.flatMap((item) => (item.type === "TOMLKeyValue" ? [item] : []));
  const nameOf = ({ key: { keys } }: (typeof items)[number]): unknown => toml().getStaticTOMLValue(keys[0] as never);
  const [pair, ...others] = items.filter((item) => nameOf(item) === key);
  if (value !== undefined && pair?.type === "TOMLKeyValue" && pair.key.keys.length === 1) {
    const [from, to] = pair.value.range;
    return body.slice(0, from) + tomlOf(value, body.slice(from, to)) + body.slice(to);
  }
  if (pair) {
    const cut = (text: string, { range }: (typeof items)[number]): string =>
      text.slice(0, lineStart(text, range[0])) + text.slice(lineEnd(text, range[1]));
    return withTomlKey([pair, ...others].reduceRight(cut, body), key, value);
  }
  if (value === undefined) return body;
  // A top-level key must come before the first table.
  const last = pairs.at(-1);
  const at = last ? lineEnd(body, last.range[1]) : 0;
  const model = pairs.find(({ value: { kind } }: { value: { kind?: string; type: string } }) => kind === "string");
  const equals = last ? body.slice(last.key.range[1], last.value.range[0]) : " = ";
  return `${body.slice(0, at)}${tomlKey(key)}${equals}${tomlOf(value, model ? body.slice(...model.value.range) : "")}\n${body.slice(at)}`;
}

function tomlKey(key: string): string {
  return /^[\w-]+$/.test(key) ? key : JSON.stringify(key);
}

/** A value in TOML, with the quotes of `model`. */
function tomlOf(value: Json | undefined, model: string): string {
  if (Array.isArray(value)) return `[${value.map((item) => tomlOf(item, model.replace(/^\[\s*/, ""))).join(", ")}]`;
  if (isObject(value))
    return `{ ${Object.entries(value)
      .map(([key, item]) => `${tomlKey(key)} = ${tomlOf(item, "")}`)
      .join(", ")} }`;
  if (value === null) throw beyondMarkdown("null in TOML front matter");
  if (
    typeof value === "string" &&
    /^\d{4}-\d\d-\d\d/.test(model) &&
    /^\d{4}-\d\d-\d\d([T ][\d:.]+(Z|[+-][\d:]+)?)?$/.test(value)
  )
    return value;
  return typeof value === "string" && model.startsWith("'") && !/['\p{Cc}]/u.test(value)
    ? `'${value}'`
    : JSON.stringify(value);
}
