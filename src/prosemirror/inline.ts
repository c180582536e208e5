import { canonical, equal, isObject, type Json, type JsonObject } from "../document/json.js";
import { FOREIGN } from "../document/rich/foreign-marks.js";
import { lengthOf, type Marks, type Rich, type Segment, slice, tidy, tidyMarks } from "../document/rich/text.js";
import { MARK_NAMES } from "./known.js";
import { attrsOf, type PmMark, type PmNode, setAttrs, unlessEmpty } from "./node.js";
import type { EditorSchema } from "./schema.js";

/** Marks a newline that stands in a text node outside code, so that it is not written back as a break. */
export const LITERAL = "pm:newline";

const PLAIN = new Map(Object.entries(MARK_NAMES).flatMap(([key, names]) => names.map((name) => [name, key] as const)));

/** The mark and the attr that hold each of Coscribe's colours. */
const COLORS = {
  tiptap: { color: ["textStyle", "color"], background: ["textStyle", "backgroundColor"] },
  blocknote: { color: ["textColor", "stringValue"], background: ["backgroundColor", "stringValue"] },
} as const;

export function readMarks(schema: EditorSchema, marks: readonly PmMark[] | undefined): Marks | undefined {
  if (!marks?.length) return undefined;
  const read: Marks = {};
  for (const mark of marks) {
    const attrs = setAttrs(attrsOf(mark));
    const plain = PLAIN.get(mark.type);
    if (plain === "link" && typeof attrs.href === "string") {
      read.link = attrs;
      continue;
    }
    let mapped = plain !== undefined && plain !== "link";
    if (plain && mapped) read[plain] = true;
    for (const [key, [type, attr]] of Object.entries(COLORS[schema.dialect])) {
      if (type !== mark.type || typeof attrs[attr] !== "string" || attrs[attr] === "") continue;
      read[key] = attrs[attr];
      delete attrs[attr];
      mapped = true;
    }
    if (mapped && !unlessEmpty(attrs)) continue;
    // In a file, marks of one type that overlap have no keys of their own.
    // The bare key of a link or a colour adds attrs to that mark, so it cannot stand for a second one.
    const isTwin =
      !mapped && hasOwnName(schema, mark) && marks.some((other) => other !== mark && other.type === mark.type);
    let key = FOREIGN + (mark.key ?? (isTwin ? `${mark.type}--2` : mark.type));
    for (let count = 2; Object.hasOwn(read, key); count++) key = `${FOREIGN}${mark.type}--${count}`;
    read[key] = mapped ? attrs : attrsOf(mark);
  }
  return tidyMarks(read);
}

function hasOwnName({ dialect }: EditorSchema, { type }: PmMark): boolean {
  return PLAIN.has(type) || Object.values(COLORS[dialect]).some(([name]) => name === type);
}

/** The editor's marks for Coscribe's. It does not ask whether the schema has them, except for a link's attrs. */
export function buildMarks(schema: EditorSchema, marks: Marks = {}): PmMark[] {
  const built = new Map<string, PmMark>();
  const put = (key: string, type: string, attrs: JsonObject = {}): void => {
    const all = unlessEmpty({ ...built.get(key)?.attrs, ...attrs });
    built.set(key, { type, ...(all && { attrs: all }), ...(key !== type && schema.inRoom && { key }) });
  };
  for (const [key, value] of Object.entries(tidyMarks(marks) ?? {})) {
    if (key === LITERAL) continue;
    if (key === "color" || key === "background") {
      const [type, attr] = COLORS[schema.dialect][key];
      put(type, type, { [attr]: value });
    } else if (key.startsWith(FOREIGN)) {
      const own = key.slice(FOREIGN.length);
      const type = own.replace(/--(\d+|[\w+/=]{8})$/, "");
      // Attrs that were left over from a plain mark go when that mark does.
      const plain = PLAIN.get(type);
      if (!plain || plain === "link" || built.has(type)) put(own, type, isObject(value) ? value : {});
    } else {
      const type = schema.markName(key);
      put(type, type, key === "link" ? linkAttrs(schema, value) : isObject(value) ? value : {});
    }
  }
  return [...built.values()];
}

/** Coscribe gives every new link a `target` and a `rel`, which not every editor has. */
function linkAttrs(schema: EditorSchema, link: Json | undefined): JsonObject {
  const known = schema.vocabulary.marks.get("link")?.attrs;
  const entries = Object.entries(isObject(link) ? link : {});
  return Object.fromEntries(entries.filter(([key]) => (key !== "target" && key !== "rel") || known?.has(key)));
}

/** The inline children of a node as rich text. A break is a newline, and any other inline node an embed. */
export function readInline(schema: EditorSchema, nodes: readonly PmNode[], code: boolean): Rich {
  return tidy(nodes.flatMap((node) => segmentsOf(schema, node, code)));
}

function segmentsOf(schema: EditorSchema, node: PmNode, code: boolean): Rich {
  const marks = readMarks(schema, node.marks);
  if (node.type !== "text") {
    if (schema.roleOf(node) === "hardBreak") return [{ text: "\n", marks }];
    const { marks: _marks, ...bare } = node;
    return [{ embed: { node: bare as unknown as JsonObject }, marks }];
  }
  const text = node.text ?? "";
  if (code || !text.includes("\n")) return [{ text, marks }];
  return text.split(/(\n)/).map((part) => ({ text: part, marks: part === "\n" ? { ...marks, [LITERAL]: {} } : marks }));
}

/**
 * Rich text as inline nodes. `old` is what the node held before: the nodes at its start and end that still say the same
 * are reused, and the rest lend the spelling of their marks.
 */
export function buildInline(schema: EditorSchema, rich: Rich, code: boolean, old: readonly PmNode[] = []): PmNode[] {
  const read = old.map((node) => tidy(segmentsOf(schema, node, code)));
  let [head, tail, start, end] = [0, old.length, 0, lengthOf(rich)];
  const standsAt = (index: number, from: number): boolean => {
    const to = from + lengthOf(read[index] ?? []);
    return from >= start && to <= end && to > from && equal(read[index], slice(rich, from, to));
  };
  while (head < tail && standsAt(head, start)) start += lengthOf(read[head++] ?? []);
  while (head < tail && standsAt(tail - 1, end - lengthOf(read[tail - 1] ?? []))) end -= lengthOf(read[--tail] ?? []);

  const spellings = new Map(old.map((node) => [canonical(readMarks(schema, node.marks)), node.marks]));
  const fresh = slice(rich, start, end).flatMap((segment) => nodesOf(schema, segment, code, spellings));
  const unmoved = new Map(old.slice(head, tail).map((node) => [canonical(node), node]));
  const middle = joined([...old.slice(Math.max(0, head - 1), head), ...fresh, ...old.slice(tail, tail + 1)], old);
  return [
    ...old.slice(0, Math.max(0, head - 1)),
    ...middle.map((node) => unmoved.get(canonical(node)) ?? node),
    ...old.slice(tail + 1),
  ];
}

function nodesOf(
  schema: EditorSchema,
  { text, embed, marks: given }: Segment,
  code: boolean,
  spellings: Map<string, readonly PmMark[] | undefined>,
): PmNode[] {
  const { [LITERAL]: literal, ...rest } = given ?? {};
  const marks = spellings.get(canonical(unlessEmpty(rest))) ?? buildMarks(schema, rest);
  const marked = marks.length > 0 && { marks };
  const onNode = !schema.inRoom && marked;
  if (text === undefined) {
    const node = (embed?.node ?? { type: Object.keys(embed ?? {})[0] }) as unknown as PmNode;
    // BlockNote saves no styles for an inline node.
    return [{ ...node, ...(schema.dialect === "tiptap" && onNode) }];
  }
  const parts = code || literal ? [text] : text.split(/(\n)/).filter(Boolean);
  return parts.map((part) =>
    part === "\n" && !code && !literal
      ? { type: schema.nodeName("hardBreak"), ...onNode }
      : { type: "text", ...marked, text: part },
  );
}

/** Joins texts with equal marks, as the editors do, unless both are nodes of `old`. */
function joined(nodes: PmNode[], old: readonly PmNode[]): PmNode[] {
  const kept = new Set(old);
  const result: PmNode[] = [];
  for (const node of nodes) {
    const last = result.at(-1);
    const joins = last?.type === "text" && node.type === "text" && equal(last.marks ?? [], node.marks ?? []);
    if (joins && !(kept.has(last) && kept.has(node)))
      result[result.length - 1] = { ...node, ...last, text: `${last.text}${node.text}` };
    else result.push(node);
  }
  return result;
}
