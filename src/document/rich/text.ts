import { equal, isObject, type Json, type JsonObject, own } from "../json.js";

export type Marks = JsonObject;
/** `node` is an inline node of a Tiptap or BlockNote document, such as a mention, in the shape of its JSON. */
export type Embed = { equation?: { expression: string }; page?: { id: string }; html?: string; node?: JsonObject };

/** A run of text, or one embed. */
export type Segment = { text?: string; embed?: Embed; marks?: Marks };
export type Rich = Segment[];

/** The placeholder for an embed in plain text, so that offsets in plain and rich text agree. */
export const EMBED = "\uFFFC";

export const FLAGS = ["highlight", "bold", "italic", "underline", "strikethrough", "code", "sup", "sub"] as const;
const MARK_ORDER: string[] = ["link", "color", "background", ...FLAGS];

/** An edit of a text, as steps from its start. In `marks`, `null` removes a mark. Text after the last step is kept. */
export type Delta = ({ retain: number; marks?: Marks } | { delete: number } | { insert: Segment })[];

export function toRich(text: string, marks?: Marks): Rich {
  return tidy([{ text, marks }]);
}

export function plainText(rich: Rich): string {
  return rich.length === 1 ? (rich[0]?.text ?? EMBED) : rich.map((segment) => segment.text ?? EMBED).join("");
}

export function lengthOf(rich: Rich): number {
  return rich.reduce((sum, segment) => sum + (segment.text?.length ?? 1), 0);
}

export function isRich(value: unknown): value is Rich {
  return Array.isArray(value) && value.every(isSegment);
}

function isSegment(value: unknown): boolean {
  return isObject(value) && (typeof value.text === "string" || (value.text === undefined && isObject(value.embed)));
}

/** Marks in their canonical order, without those that are unset; `undefined` when none is left. */
export function tidyMarks(marks: Json | undefined): Marks | undefined {
  if (!isObject(marks)) return undefined;
  const rank = (key: string): number => (MARK_ORDER.includes(key) ? MARK_ORDER.indexOf(key) : MARK_ORDER.length);
  const entries = Object.entries(marks)
    .filter(([, value]) => value !== undefined && value !== null && value !== false)
    .sort(([a], [b]) => rank(a) - rank(b) || (a < b ? -1 : 1));
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** The canonical form: no empty runs or marks, and equal neighbours merged. */
export function tidy(segments: Rich): Rich {
  const rich: Rich = [];
  for (const { marks: given, ...content } of segments) {
    if (content.text === "") continue;
    const marks = tidyMarks(given);
    const last = rich.at(-1);
    if (last?.text !== undefined && content.text !== undefined && equal(last.marks, marks)) last.text += content.text;
    else rich.push(marks ? Object.assign(content, { marks }) : content);
  }
  return rich;
}

/** Hands out a text piece by piece, from left to right. */
export class Cursor {
  readonly #rich: Rich;
  #index = 0;
  #offset = 0;

  constructor(rich: Rich) {
    this.#rich = rich;
  }

  take(length: number): Rich {
    const taken: Rich = [];
    let wanted = length;
    for (let segment = this.#rich[this.#index]; segment && wanted > 0; segment = this.#rich[this.#index]) {
      const text = segment.text?.slice(this.#offset, this.#offset + wanted);
      taken.push(text === undefined ? segment : { ...segment, text });
      wanted -= text?.length ?? 1;
      this.#offset += text?.length ?? 1;
      if (this.#offset >= (segment.text?.length ?? 1)) [this.#index, this.#offset] = [this.#index + 1, 0];
    }
    return taken;
  }
}

export function slice(rich: Rich, start: number, end = Number.POSITIVE_INFINITY): Rich {
  const cursor = new Cursor(rich);
  cursor.take(start);
  return cursor.take(end - start);
}

export function applyDelta(rich: Rich, delta: Delta): Rich {
  const cursor = new Cursor(rich);
  const pieces = delta.flatMap((step): Rich => {
    if ("insert" in step) return [step.insert];
    const taken = cursor.take("delete" in step ? step.delete : step.retain);
    if ("delete" in step) return [];
    return step.marks ? taken.map((segment) => ({ ...segment, marks: { ...segment.marks, ...step.marks } })) : taken;
  });
  return tidy([...pieces, ...cursor.take(Number.POSITIVE_INFINITY)]);
}

/** The segment that each UTF-16 unit belongs to. */
export function segmentsByUnit(rich: Rich): Segment[] {
  const units = new Array<Segment>(lengthOf(rich));
  let at = 0;
  for (const segment of rich) {
    const end = at + (segment.text?.length ?? 1);
    units.fill(segment, at, end);
    at = end;
  }
  return units;
}

export function markOf(marks: Marks | undefined, key: string): Json | undefined {
  return marks && own(marks, key);
}

export function splitsPair(text: string, offset: number): boolean {
  return (text.codePointAt(offset - 1) ?? 0) > 0xffff;
}

/** At most `limit` units of `text` and an ellipsis, never half a surrogate pair. */
export function shorten(text: string, limit: number): string {
  return text.length <= limit ? text : `${text.slice(0, splitsPair(text, limit) ? limit - 1 : limit)}…`;
}

/** `text` from `start` to `end`, widened to whole characters. */
export function excerpt(text: string, start: number, end: number): string {
  const from = Math.max(0, splitsPair(text, start) ? start - 1 : start);
  return text.slice(from, splitsPair(text, end) ? end + 1 : end);
}
