import * as Y from "yjs";
import { type CharRun, pushRun } from "../../document/chars.js";
import { isObject, type Json, type JsonObject } from "../../document/json.js";
import { type Delta, type Embed, FLAGS, type Marks, type Rich, tidy } from "../../document/rich/text.js";
import { roomSafe } from "./layout.js";

function embedOf(value: unknown): Embed | undefined {
  if (!isObject(value) || value instanceof Y.AbstractType) return undefined;
  const { equation, page, html } = value;
  if (isObject(equation) && typeof equation.expression === "string")
    return { equation: { expression: equation.expression } };
  if (isObject(page) && typeof page.id === "string") return { page: { id: page.id } };
  return typeof html === "string" ? { html } : undefined;
}

function markOf(key: string, value: Json | undefined): Json | undefined {
  if ((FLAGS as readonly string[]).includes(key)) return value === true || undefined;
  if (key === "color" || key === "background") return (typeof value === "string" && value) || undefined;
  if (key.startsWith("tag:")) return isObject(value) ? value : undefined;
  if (key !== "link") return value;
  if (!isObject(value) || typeof value.href !== "string") return undefined;
  const { href, target, rel } = value;
  return { href, ...(typeof target === "string" && { target }), ...(typeof rel === "string" && { rel }) };
}

/** Reads shared rich text. Invalid marks and embeds are dropped; unknown marks are kept. */
export function readRich(text: Y.Text): Rich {
  const delta: { insert: unknown; attributes?: JsonObject }[] = text.toDelta();
  return tidy(
    delta.flatMap(({ insert, attributes }): Rich => {
      const marks =
        attributes && Object.fromEntries(Object.entries(attributes).map(([key, value]) => [key, markOf(key, value)]));
      if (typeof insert === "string") return [{ text: insert, marks }];
      const embed = embedOf(insert);
      return embed ? [{ embed, marks }] : [];
    }),
  );
}

/** The items that take up offsets in a Y.Text, each with whether it is visible. Invalid embeds are not. */
function* unitsOf(text: Y.Text): Generator<[Y.Item, boolean]> {
  for (let item = text._start; item; item = item.right) {
    if (item.deleted || !item.countable) continue;
    yield [
      item,
      item.content instanceof Y.ContentString || (text instanceof Y.XmlText && !!embedOf(item.content.getContent()[0])),
    ];
  }
}

/** The Yjs ids of a text's visible characters. */
export function charRuns(text: Y.Text): CharRun[] {
  const runs: CharRun[] = [];
  for (const [{ id, length }, seen] of unitsOf(text)) if (seen) pushRun(runs, [id.client, id.clock, length]);
  return runs;
}

/**
 * Copies marks with their values' keys sorted: Yjs compares values by key order too, and mutates the object it gets.
 */
function attributesOf(marks: Marks = {}): Record<string, unknown> {
  const sorted = (value: unknown): unknown =>
    isObject(value) ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1))) : value;
  return Object.fromEntries(Object.entries(marks).map(([key, value]) => [key, sorted(value)]));
}

/** Applies a delta in place. The delta's offsets count only visible characters, so invalid embeds are stepped over. */
export function editText(text: Y.Text, delta: Delta): void {
  const hidden: number[] = [];
  let seenLength = 0;
  for (const [item, seen] of unitsOf(text)) {
    if (seen) seenLength += item.length;
    else hidden.push(seenLength);
  }
  const steps: object[] = [];
  let at = 0;
  for (const step of delta) {
    if ("insert" in step) {
      const { text: typed, embed, marks } = step.insert;
      steps.push({ insert: embed ?? roomSafe(typed ?? ""), attributes: attributesOf(marks) });
      continue;
    }
    const end = at + ("delete" in step ? step.delete : step.retain);
    while (at < end) {
      for (; hidden[0] === at; hidden.shift()) steps.push({ retain: 1 });
      const length = Math.min(end, hidden[0] ?? end) - at;
      steps.push("delete" in step ? { delete: length } : { retain: length, attributes: attributesOf(step.marks) });
      at += length;
    }
  }
  text.applyDelta(steps);
}

export function sharedRich(rich: Rich): Y.XmlText {
  const text = new Y.XmlText();
  editText(
    text,
    rich.map((insert) => ({ insert })),
  );
  return text;
}
