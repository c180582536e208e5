import { type Node, parseTree } from "jsonc-parser";
import { equal, isObject, type Json, type JsonObject, keysOf, own } from "../../document/json.js";
import { alignLists } from "../../document/merge/align.js";

/** How a file lays out its JSON. */
export interface Style {
  eol: string;
  /** One level of indentation. */
  unit: string;
  /** Whether one-line JSON has spaces after commas and colons. */
  spaced: boolean;
}

/** `value` as JSON: over several lines starting from `indent`, or on one when there is none. */
export function writeJson(value: Json | undefined, style: Style, indent: string | undefined): string {
  if (indent === undefined && !style.spaced) return JSON.stringify(value);
  // `JSON.stringify` takes a unit of 1 to 10 characters.
  if (indent !== undefined && style.unit.length > 0 && style.unit.length <= 10)
    return JSON.stringify(value, null, style.unit).replaceAll("\n", style.eol + indent);
  const lines = JSON.stringify(value, null, "\t");
  if (indent === undefined) return lines.replace(/,\n\t*/g, ", ").replace(/\n\t*/g, "");
  return lines.replace(/\n(\t*)/g, (_, tabs: string) => style.eol + indent + style.unit.repeat(tabs.length));
}

/** The indentation that white space ends in, or undefined when it holds no line break. */
export function indentOf(space: string): string | undefined {
  return /[\r\n]([ \t]*)$/.exec(space)?.[1];
}

/** Each member's old index (-1 for a new one) and its text. */
type Written = [number, string][];

/** Rewrites JSON text to hold `value`. What is unchanged keeps its key order, spacing and spelling. */
export function patchJson(text: string, value: Json, style: Style, indent: string | undefined): string {
  const endOf = (node: Node): number => node.offset + node.length;

  const patch = (node: Node, old: Json | undefined, next: Json | undefined, at: string | undefined): string => {
    if (equal(old, next)) return text.slice(node.offset, endOf(node));
    const members = node.children ?? [];
    const [first, last] = [members[0], members.at(-1)];
    const sameKind = (isObject(old) && isObject(next)) || (Array.isArray(old) && Array.isArray(next));
    if (!first || !last || !sameKind || keysOf(next as JsonObject).length === 0) return writeJson(next, style, at);

    const lead = text.slice(node.offset + 1, first.offset);
    const inner = indentOf(lead);
    const gapBefore = (index: number): string | undefined => {
      const [previous, member] = [members[index - 1], members[index]];
      return previous && member && text.slice(endOf(previous), member.offset);
    };
    const usualGap = gapBefore(1) ?? (inner === undefined ? (style.spaced ? ", " : ",") : `,${lead}`);
    const written = Array.isArray(old)
      ? items(members, old, next as Json[], inner)
      : properties(members, old as JsonObject, next as JsonObject, inner);
    const body = written.map(([index, source], rank) => (rank === 0 ? "" : (gapBefore(index) ?? usualGap)) + source);
    return text.slice(node.offset, first.offset) + body.join("") + text.slice(endOf(last), endOf(node));
  };

  const items = (members: Node[], old: Json[], next: Json[], at: string | undefined): Written => {
    const origins = alignLists(next, old);
    return next.map((item, index) => {
      const origin = origins[index] ?? -1;
      const member = members[origin];
      return [origin, member ? patch(member, old[origin], item, at) : writeJson(item, style, at)];
    });
  };

  const properties = (members: Node[], old: JsonObject, next: JsonObject, at: string | undefined): Written => {
    const [name, held] = members[0]?.children ?? [];
    const colon = name && held ? text.slice(endOf(name), held.offset) : ":";
    // A new key goes before the next old one in the order of `next`.
    const waiting = new Map<string, Written>();
    const fresh: Written = [];
    for (const key of keysOf(next)) {
      if (Object.hasOwn(old, key)) waiting.set(key, fresh.splice(0));
      else fresh.push([-1, JSON.stringify(key) + colon + writeJson(next[key], style, at)]);
    }
    const lastIndex = new Map(members.map((member, index) => [member.children?.[0]?.value, index]));
    const kept = members.flatMap((member, index): Written => {
      const [keyNode, valueNode] = member.children ?? [];
      const key = String(keyNode?.value);
      if (!valueNode || own(next, key) === undefined) return [];
      if (lastIndex.get(key) !== index) return [[index, text.slice(member.offset, endOf(member))]];
      const source = text.slice(member.offset, valueNode.offset) + patch(valueNode, old[key], next[key], at);
      return [...(waiting.get(key) ?? []), [index, source]];
    });
    return [...kept, ...fresh];
  };

  const root = parseTree(text) as Node;
  return text.slice(0, root.offset) + patch(root, JSON.parse(text), value, indent) + text.slice(endOf(root));
}
