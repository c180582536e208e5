import { equal, isObject, type Json, type JsonObject, keysOf, own } from "../../document/json.js";
import { alignLists } from "../../document/merge/align.js";
import { type JsonText, membersOf, type Outline, parseText } from "./outline.js";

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

/** Each member's old index (-1 for a new one) and its text. A run of unchanged members may stand as its first. */
type Written = [number, string][];

/** The members of an object or list, and where the value of each starts. */
interface Members {
  members: Outline[];
  starts: number[];
}

/** Rewrites JSON text to hold `value`. What is unchanged keeps its key order, spacing and spelling. */
export function patchJson(given: string | JsonText, value: Json, style: Style, indent: string | undefined): string {
  const { text, root } = typeof given === "string" ? parseText(given) : given;
  const startOf = ({ members, starts }: Members, index: number): number =>
    (starts[index] ?? 0) - (members[index]?.label ?? 0);
  const endOf = ({ members, starts }: Members, index: number): number =>
    (starts[index] ?? 0) + (members[index]?.length ?? 0);

  const patch = (node: Outline, start: number, next: Json | undefined, at: string | undefined): string => {
    const old = node.value;
    if (equal(old, next)) return text.slice(start, start + node.length);
    const keepsKind = Array.isArray(next)
      ? Array.isArray(old) && next.length > 0
      : isObject(old) && isObject(next) && keysOf(next).length > 0;
    const members = keepsKind ? membersOf(text, node, start) : [];
    if (members.length === 0) return writeJson(next, style, at);
    const found = { members, starts: valueStarts(members, start) };

    const lead = text.slice(start + 1, startOf(found, 0));
    const inner = indentOf(lead);
    const gapBefore = (index: number): string | undefined =>
      index > 0 && index < members.length ? text.slice(endOf(found, index - 1), startOf(found, index)) : undefined;
    const usualGap = gapBefore(1) ?? (inner === undefined ? (style.spaced ? ", " : ",") : `,${lead}`);
    const written = Array.isArray(old)
      ? items(found, old, next as Json[], inner)
      : properties(found, old as JsonObject, next as JsonObject, inner);
    // Unlike `join`, adding strings does not copy them, so a long text is copied once and not at each level.
    const body = written.reduce(
      (sum, [index, source], rank) => sum + (rank === 0 ? "" : (gapBefore(index) ?? usualGap)) + source,
      "",
    );
    return text[start] + lead + body + text.slice(endOf(found, members.length - 1), start + node.length);
  };

  const items = (found: Members, old: Json[], next: Json[], at: string | undefined): Written => {
    const origins = alignLists(next, old);
    const written: Written = [];
    for (let index = 0, run = 0; index < next.length; index += Math.max(run, 1)) {
      const origin = origins[index] ?? -1;
      const member = found.members[origin];
      run = 0;
      while (member && origins[index + run] === origin + run && equal(old[origin + run], next[index + run])) run++;
      if (!member) written.push([origin, writeJson(next[index], style, at)]);
      else if (run === 0) written.push([origin, patch(member, startOf(found, origin), next[index], at)]);
      else written.push([origin, text.slice(startOf(found, origin), endOf(found, origin + run - 1))]);
    }
    return written;
  };

  const properties = (found: Members, old: JsonObject, next: JsonObject, at: string | undefined): Written => {
    const labelOf = (index: number): string => text.slice(startOf(found, index), found.starts[index]);
    const colon = labelOf(0).slice(labelOf(0).lastIndexOf('"') + 1);
    // A new key goes before the next old one in the order of `next`.
    const waiting = new Map<string, Written>();
    const fresh: Written = [];
    for (const key of keysOf(next)) {
      if (Object.hasOwn(old, key)) waiting.set(key, fresh.splice(0));
      else fresh.push([-1, JSON.stringify(key) + colon + writeJson(next[key], style, at)]);
    }
    const lastIndex = new Map(found.members.map(({ key }, index) => [key, index]));
    const kept = found.members.flatMap((member, index): Written => {
      const key = String(member.key);
      if (own(next, key) === undefined) return [];
      if (lastIndex.get(key) !== index) return [[index, text.slice(startOf(found, index), endOf(found, index))]];
      const source = labelOf(index) + patch(member, found.starts[index] ?? 0, next[key], at);
      return [...(waiting.get(key) ?? []), [index, source]];
    });
    return [...kept, ...fresh];
  };

  return text.slice(0, root.gap) + patch(root, root.gap, value, indent) + text.slice(root.gap + root.length);
}

function valueStarts(members: Outline[], start: number): number[] {
  let end = start + 1;
  return members.map(({ gap, label, length }) => {
    end += gap + label + length;
    return end - length;
  });
}
