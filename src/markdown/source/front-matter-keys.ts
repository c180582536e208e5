import type { YAMLMap } from "yaml";
import { beyondMarkdown } from "../../document/errors.js";
import { equal, isObject, type Json, type JsonObject, keysOf, own } from "../../document/json.js";
import { toml, yaml } from "./libraries.js";

// Setting and removing one key of YAML or TOML by splicing its text. The libraries' own writers would reformat other lines.

const DATE = /^\d{4}-\d\d-\d\d([T ][\d:.]+( ?(Z|[+-][\d:]+))?)?$/;

function lineStart(text: string, offset: number): number {
  return text.slice(0, offset).lastIndexOf("\n") + 1;
}

function lineEnd(text: string, offset: number): number {
  return text.indexOf("\n", offset - 1) + 1;
}

/** Applies `edit` for each key in which two maps differ. */
function withChangedKeys(body: string, old: JsonObject, now: JsonObject, edit: typeof withTomlKey): string {
  const changed = keysOf({ ...old, ...now }).filter((key) => !equal(own(old, key), own(now, key)));
  return changed.reduce((text, key) => edit(text, key, own(now, key), own(old, key)), body);
}

/** A bracketed list with `values`, laid out as `items` are in `body`. An item that stays keeps its text. */
function withItems(
  body: string,
  items: { value: unknown; start: number; end: number }[],
  values: Json[],
  write: (value: Json) => string,
): string {
  const [first, second, last] = [items[0], items[1], items.at(-1)];
  if (!first || !last) return body;
  const indent = body.slice(lineStart(body, first.start), first.start);
  const between = second && body.slice(first.end, second.start);
  const separator = between && !between.includes("#") ? between : indent.trim() ? ", " : `,\n${indent}`;
  const texts = values.map((value) => {
    const kept = items.find((item) => equal(item.value, value));
    return kept ? body.slice(kept.start, kept.end) : write(value);
  });
  if (items.every((item, at) => equal(item.value, values[at])))
    return body.slice(0, last.end) + ["", ...texts.slice(items.length)].join(separator) + body.slice(last.end);
  return body.slice(0, first.start) + texts.join(separator) + body.slice(last.end);
}

/** `value` as YAML, with the quotes and the flow style of `model`. */
function yamlOf(value: Json, model: unknown, body: string, key?: string): string {
  const { Document, isCollection, isScalar, isSeq, visit } = yaml();
  const made = new Document(key === undefined ? value : { [key]: value });
  const node = key === undefined ? made.contents : made.get(key, true);
  const sample = isSeq(model) ? model.items[0] : model;
  if (isCollection(model) && isCollection(node)) node.flow = model.flow;
  visit(made, {
    Scalar(place, scalar): void {
      if (place === "key" || typeof scalar.value !== "string") return;
      if (isScalar(sample) && sample.type !== "PLAIN") scalar.type = sample.type;
      // Jekyll and MkDocs read YAML 1.1, in which `no` and `12:30` are not text.
      else if (/^(yes|no|on|off|[-+]?\d[\d_]*((:[0-5]?\d)+(\.\d*)?|_[\d_.]*))$/i.test(scalar.value))
        scalar.type = "QUOTE_DOUBLE";
    },
  });
  const indent = /^( +)- /m.exec(body)?.[1]?.length ?? 2;
  return made.toString({
    lineWidth: 0,
    flowCollectionPadding: /[[{] \S/.test(body),
    indentSeq: !/^- /m.test(body),
    indent,
  });
}

export function withYamlKey(body: string, key: string, value: Json | undefined): string {
  const { isMap, isScalar, isSeq, parseDocument } = yaml();
  const { contents } = parseDocument(body);
  const pair = isMap(contents)
    ? contents.items.find((item) => isScalar(item.key) && String(item.key.value) === key)
    : undefined;
  const old = pair?.value;
  const written = yamlOf(value ?? null, old, body, key);
  if (!pair) return value === undefined ? body : body + written;

  const [start = 0, keyEnd = 0] = pair.key.range ?? [];
  const [from = keyEnd, to = keyEnd] = old?.range ?? [];
  const end = lineEnd(body, Math.max(to, keyEnd + 1));
  if (value === undefined) return body.slice(0, lineStart(body, start)) + body.slice(end);
  const lead = body.slice(lineStart(body, from), from);
  if (isMap(old) && !old.flow && isObject(value) && keysOf(value).length > 0) {
    const inner = body.slice(lineStart(body, from), end).replace(new RegExp(`^${lead}`, "gm"), "");
    const edited = withChangedKeys(inner, old.toJSON(), value, withYamlKey);
    return body.slice(0, lineStart(body, from)) + edited.replace(/^(?=.)/gm, lead) + body.slice(end);
  }
  if (isSeq(old) && old.items.length > 0 && Array.isArray(value) && value.length > 0) {
    const items = old.items.map((item) => ({ value: item.toJSON(), start: item.range[0], end: item.range[1] }));
    if (old.flow) return withItems(body, items, value, (item) => yamlOf([item], old, "").trim().slice(1, -1));
    // An item that stays keeps its lines, with its quotes and its comment.
    const starts = [lineStart(body, from), ...items.map((item) => lineEnd(body, item.end))];
    const lines = value.map((item) => {
      const at = items.findIndex((other) => equal(other.value, item));
      return at < 0 ? yamlOf([item], old, "").replace(/^(?=.)/gm, lead) : body.slice(starts[at], starts[at + 1]);
    });
    return body.slice(0, starts[0]) + lines.join("") + body.slice(starts.at(-1));
  }
  const afterKey = written.slice(parseDocument<YAMLMap.Parsed>(written).contents?.items[0]?.key.range[1]);
  const isOneLine = !afterKey.trimEnd().includes("\n") && !body.slice(keyEnd, to).includes("\n") && from < to;
  if (isOneLine) return body.slice(0, from) + afterKey.slice(1).trim() + body.slice(to);
  return body.slice(0, keyEnd) + afterKey + body.slice(end);
}

/** `old` is the value that the key has now. */
export function withTomlKey(body: string, key: string, value: Json | undefined, old?: Json): string {
  const { getStaticTOMLValue, parseTOML } = toml();
  const items = parseTOML(body).body[0].body;
  const pairs = items.flatMap((item) => (item.type === "TOMLKeyValue" ? [item] : []));
  const named = items.filter(
    ({ key: { keys } }) => keys[0] && ("name" in keys[0] ? keys[0].name : keys[0].value) === key,
  );
  const [found] = named;
  if (value !== undefined && found?.type === "TOMLKeyValue" && found.key.keys.length === 1) {
    const [from, to] = found.value.range;
    const model = body.slice(from, to);
    if (
      found.value.type !== "TOMLArray" ||
      found.value.elements.length === 0 ||
      !Array.isArray(value) ||
      value.length === 0
    )
      return body.slice(0, from) + tomlOf(value, model) + body.slice(to);
    const elements = found.value.elements.map((node) => ({
      value: getStaticTOMLValue(node),
      start: node.range[0],
      end: node.range[1],
    }));
    return withItems(body, elements, value, (item) => tomlOf(item, model.replace(/^\[\s*/, "")));
  }
  if (
    found?.type === "TOMLTable" &&
    found.kind === "standard" &&
    found.key.keys.length === 1 &&
    isObject(value) &&
    isObject(old)
  ) {
    const [start, end] = [lineEnd(body, found.key.range[1]), lineEnd(body, found.range[1])];
    return body.slice(0, start) + withChangedKeys(body.slice(start, end), old, value, withTomlKey) + body.slice(end);
  }
  if (found) {
    const cut = (text: string, { range }: (typeof items)[number]): string =>
      text.slice(0, lineStart(text, range[0])) + text.slice(lineEnd(text, range[1]));
    return withTomlKey(named.reduceRight(cut, body), key, value);
  }
  if (value === undefined) return body;
  // A top-level key must come before the first table.
  const last = pairs.at(-1);
  const at = last ? lineEnd(body, last.range[1]) : 0;
  const indent = last ? body.slice(lineStart(body, last.range[0]), last.range[0]) : "";
  const model = pairs.find(({ value: node }) => node.type === "TOMLValue" && node.kind === "string");
  const equals = last ? body.slice(last.key.range[1], last.value.range[0]) : " = ";
  return `${body.slice(0, at)}${indent}${tomlKey(key)}${equals}${tomlOf(value, model ? body.slice(...model.value.range) : "")}\n${body.slice(at)}`;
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
  if (typeof value !== "string") return JSON.stringify(value);
  if (DATE.test(model) && DATE.test(value)) return value;
  return model.startsWith("'") && !/['\p{Cc}]/u.test(value) ? `'${value}'` : JSON.stringify(value);
}
