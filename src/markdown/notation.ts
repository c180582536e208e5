import { equal, isObject, type Json, type JsonObject } from "../document/json.js";
import { FLAG_TAGS } from "../document/rich/marks.js";
import { type Embed, FLAGS, type Marks } from "../document/rich/text.js";
import { entity } from "./escape.js";

/** With `notation`, what Markdown has no form for is written as small tags, and such tags are read. */
export interface NotationOption {
  notation?: boolean;
}

type Attributes = Record<string, string>;

/** The tags of the marks whose values are objects. A custom mark such as `tag:kbd` uses its key as the tag name. */
const OBJECT_TAGS: Record<string, string> = { a: "link", note: "annotation" };
/** The attributes of each tag in `OBJECT_TAGS`. The first is required. */
const ATTRIBUTES: Record<string, string[]> = { a: ["href", "target", "rel"], note: ["text", "subtitle"] };

const NAME = String.raw`${Object.values(FLAG_TAGS).join("|")}|a|note|span|tag:[a-z][a-z\d-]*|br|page|math|html|embed`;
const ATTRIBUTE = String.raw`([a-z][\w:.-]*)=(?:"((?:[^"\\\n]|\\.)*)"|'((?:[^'\\\n]|\\.)*)')`;

/** Groups: the slash of a closing tag, the name, the attributes. */
export const TAG = `<(/?)(${NAME})((?: +${ATTRIBUTE})*) */?>`;

/** Whether the Markdown has a tag of the notation outside its code. */
export function usesNotation(markdown: string): boolean {
  const skipped = String.raw`\\.|(?<run>\x60+(?!\x60)|~{3,}(?!~))[^]*?(?<![\x60~])\k<run>(?![\x60~])`;
  for (const [found] of markdown.matchAll(new RegExp(`${skipped}|${TAG}`, "g"))) if (found[0] === "<") return true;
  return false;
}

/** The attributes in a tag's text, still escaped. */
export function attributesIn(text: string): [string, string][] {
  return [...text.matchAll(new RegExp(ATTRIBUTE, "g"))].map(([, name = "", double, single = ""]) => [
    name,
    double ?? single,
  ]);
}

/** The opening tags that give `marks`. */
export function markTags({ color, background, ...others }: Marks): string[] {
  const groups = Object.entries(others).map(([key, value]): Marks => ({ [key]: value }));
  const colors = Object.entries({ color, background }).filter(([, value]) => value !== undefined);
  return [...(colors.length > 0 ? [Object.fromEntries(colors)] : []), ...groups].map((marks) => {
    const [key = "", value] = Object.entries(marks)[0] ?? [];
    const flag = Object.entries(FLAG_TAGS).find(([mark]) => mark === key)?.[1];
    const named = Object.keys(OBJECT_TAGS).find((name) => OBJECT_TAGS[name] === key);
    const name = flag ?? named ?? (/^tag:[a-z][a-z\d-]*$/.test(key) ? key : "span");
    const attributes = strings(name === "span" ? marks : value);
    return equal(marksOf(name, attributes), marks)
      ? `<${name}${written(attributes)}>`
      : `<span${written({ marks: JSON.stringify(marks) })}>`;
  });
}

export function closingTag(opening: string): string {
  return `</${/[^<> ]+/.exec(opening)?.[0]}>`;
}

/** The marks that an opening tag stands for, or undefined if it is not a valid mark tag of the notation. */
export function marksOf(name: string, attributes: Attributes): Marks | undefined {
  const keys = Object.keys(attributes);
  const flag = FLAGS.find((key) => FLAG_TAGS[key] === name);
  if (flag) return keys.length === 0 ? { [flag]: true } : undefined;
  if (name.startsWith("tag:")) return { [name]: attributes };
  const key = OBJECT_TAGS[name];
  const [required = "", ...optional] = ATTRIBUTES[name] ?? [];
  const fits = attributes[required] && keys.every((given) => given === required || optional.includes(given));
  if (key) return fits ? { [key]: attributes } : undefined;
  if (name !== "span") return undefined;
  if (attributes.marks !== undefined) return objectFrom(attributes.marks);
  return keys.every((given) => given === "color" || given === "background") ? attributes : undefined;
}

export function embedTag(embed: Embed): string {
  const forms = { page: { id: embed.page?.id }, math: { tex: embed.equation?.expression }, html: { code: embed.html } };
  for (const [name, given] of Object.entries(forms)) {
    if (equal(embedOf(name, strings(given)), embed)) return `<${name}${written(strings(given))}/>`;
  }
  return `<embed${written({ json: JSON.stringify(embed) })}/>`;
}

/** The embed that a tag stands for, or undefined if it is not a valid embed tag of the notation. */
export function embedOf(name: string, { id, tex, code, json }: Attributes): Embed | undefined {
  if (name === "page" && id) return { page: { id } };
  if (name === "math" && tex !== undefined) return { equation: { expression: tex } };
  if (name === "html" && code) return { html: code };
  return name === "embed" && json ? objectFrom(json) : undefined;
}

function objectFrom(json: string): JsonObject | undefined {
  try {
    const value: Json = JSON.parse(json);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** The entries of `value` that can be attributes. */
function strings(value: Json | undefined): Attributes {
  const entries = isObject(value) ? Object.entries(value) : [];
  const fit = entries.filter(([name, text]) => typeof text === "string" && /^[a-z][\w:.-]*$/.test(name));
  return Object.fromEntries(fit) as Attributes;
}

function written(attributes: Attributes): string {
  const attribute = ([name, value]: [string, string]): string => {
    const quote = value.includes('"') ? "'" : '"';
    const text = value.replace(/\\|&(?=#?\w+;)/g, "\\$&").replaceAll(quote, entity);
    return ` ${name}=${quote}${text.replace(/[\r\n\u2028\u2029]/g, entity)}${quote}`;
  };
  return Object.entries(attributes).map(attribute).join("");
}
