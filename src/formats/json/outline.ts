import { type Json, type JsonObject, own } from "../../document/json.js";
import { commonEnds } from "../../document/sharing/common.js";

/**
 * A value in valid JSON text. It holds lengths and no offsets, so that it stays true when the text before it changes,
 * and the next version of the text can share it.
 */
export interface Outline {
  /** The white space and comma since the last member, or since the opening bracket. */
  readonly gap: number;
  readonly key: string | undefined;
  /** The length of the key with its colon. */
  readonly label: number;
  readonly length: number;
  readonly value: Json;
  /** Found when `membersOf` is first asked. */
  members: Outline[] | undefined;
}

type Opening = Pick<Outline, "gap" | "key" | "label">;

export interface JsonText {
  readonly text: string;
  readonly root: Outline;
}

export function parseText(text: string): JsonText {
  const opening = { gap: text.length - text.trimStart().length, key: undefined, label: 0 };
  return { text, root: outline(opening, text.trim().length, JSON.parse(text)) };
}

/** The members of the object or list that starts at `start`. Any other value has none. */
export function membersOf(text: string, node: Outline, start: number): Outline[] {
  const { value } = node;
  if (node.members || !isContainer(value)) return node.members ?? [];
  const members: Outline[] = [];
  const byKey = new Map<string | undefined, { index: number; from: number }>();
  let at = start + 1;
  for (let found = openingAt(text, at, value); found; found = openingAt(text, at, value)) {
    const from = at + found.gap + found.label;
    at = endOfValue(text, from);
    const inner = Array.isArray(value) ? value[members.length] : own(value, found.key ?? "");
    // Of a repeated key, `value` holds only the last.
    const { index = -1, from: earlier = 0 } = byKey.get(found.key) ?? {};
    const twin = members[index];
    if (twin) members[index] = outline(twin, twin.length, JSON.parse(text.slice(earlier, earlier + twin.length)));
    if (found.key !== undefined) byKey.set(found.key, { index: members.length, from });
    members.push(outline(found, at - from, inner as Json));
  }
  node.members = members;
  return members;
}

/** `parseText`, reading only where `text` differs from `old`. All the other values are shared with `old`. */
export function reparseText(old: JsonText, text: string): JsonText {
  if (text === old.text) return old;
  const { head, tail } = commonEnds(old.text, text);
  if (head <= old.root.gap || !isContainer(old.root.value)) return parseText(text);
  const shift = text.length - old.text.length;

  /** Reads a container that opens at `start` in both texts, before their first difference. */
  const reread = (node: Outline, start: number): Outline => {
    const was = membersOf(old.text, node, start);
    let [passed, oldEnd] = [0, start + 1];
    while (passed < was.length && oldEnd + spanOf(was[passed]) < head) oldEnd += spanOf(was[passed++]);
    const [first, changed, from] = [passed, was[passed], oldEnd];
    const members: Outline[] = [];
    let [end, between]: [number, Map<string, Outline>?] = [from];
    for (let found = openingAt(text, end, node.value); found; found = openingAt(text, end, node.value)) {
      const at = end + found.gap + found.label;
      if (at < head && changed && isContainer(changed.value)) members.push(reread(changed, at));
      else {
        const source = text.slice(at, endOfValue(text, at));
        between ??= bySource(old.text, was, first, from, old.text.length - tail);
        members.push(outline(found, source.length, between.get(source)?.value ?? JSON.parse(source)));
      }
      end += spanOf(members.at(-1));
      while (passed < was.length && oldEnd + shift < end) oldEnd += spanOf(was[passed++]);
      // A member ends here in both texts, and all that follows is the same.
      if (end >= text.length - tail && oldEnd + shift === end && passed > first)
        return withMembers(node, node.length + shift, first, passed, members);
    }
    return withMembers(node, skip(text, end, isSeparator) + 1 - start, first, was.length, members);
  };
  return { text, root: reread(old.root, old.root.gap) };
}

/** The members from index `first` that start before `until`, by their text. The first one's gap is at `from`. */
function bySource(text: string, members: Outline[], first: number, from: number, until: number): Map<string, Outline> {
  const found = new Map<string, Outline>();
  for (let index = first, end = from; index < members.length && end < until; index++) {
    const member = members[index] as Outline;
    end += spanOf(member);
    found.set(text.slice(end - member.length, end), member);
  }
  return found;
}

function outline({ gap, key, label }: Opening, length: number, value: Json, members?: Outline[]): Outline {
  return { gap, key, label, length, value, members };
}

/** A container with `fresh` in place of its members from index `from` up to `to`. */
function withMembers(old: Outline, length: number, from: number, to: number, fresh: Outline[]): Outline {
  // One member for another is the usual case, and then a long list is copied only once.
  const replace = <T>(list: T[], items: T[]): T[] =>
    items.length === 1 ? list.toSpliced(from, to - from, ...items) : list.slice(0, from).concat(items, list.slice(to));
  const members = replace(old.members ?? [], fresh);
  const values = fresh.map((member) => member.value);
  const value = Array.isArray(old.value)
    ? replace(old.value, values)
    : Object.fromEntries(members.map((member) => [member.key, member.value]));
  return outline(old, length, value, members);
}

function spanOf(member: Outline | undefined): number {
  return member ? member.gap + member.label + member.length : 0;
}

function isContainer(value: Json): value is Json[] | JsonObject {
  return typeof value === "object" && value !== null;
}

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const isOpener = (code: number): boolean => code === 0x7b || code === 0x5b;
const isCloser = (code: number): boolean => code === 0x7d || code === 0x5d;
/** White space, a comma or a colon. */
const isSeparator = (code: number): boolean => code <= 0x20 || code === 0x2c || code === 0x3a;

/** What leads up to the next value in `holder`. Undefined at its closing bracket. */
function openingAt(text: string, at: number, holder: Json): Opening | undefined {
  const start = skip(text, at, isSeparator);
  if (start >= text.length || isCloser(text.charCodeAt(start))) return undefined;
  if (Array.isArray(holder)) return { gap: start - at, key: undefined, label: 0 };
  const end = endOfValue(text, start);
  return { gap: start - at, key: JSON.parse(text.slice(start, end)), label: skip(text, end, isSeparator) - start };
}

function endOfValue(text: string, start: number): number {
  const first = text.charCodeAt(start);
  if (first !== QUOTE && !isOpener(first)) return skip(text, start, (code) => !isSeparator(code) && !isCloser(code));
  let [at, depth] = [start, 0];
  do {
    const code = text.charCodeAt(at++);
    if (code === QUOTE) {
      while (at < text.length && text.charCodeAt(at) !== QUOTE) at += text.charCodeAt(at) === BACKSLASH ? 2 : 1;
      at++;
    } else if (isOpener(code)) depth++;
    else if (isCloser(code)) depth--;
  } while (depth > 0 && at < text.length);
  return at;
}

function skip(text: string, start: number, test: (code: number) => boolean): number {
  let at = start;
  while (at < text.length && test(text.charCodeAt(at))) at++;
  return at;
}
