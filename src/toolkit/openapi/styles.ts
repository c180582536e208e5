import { isNode } from "./document.js";
import { toJson } from "./integers.js";

/** How a parameter, or a field of a form, is written. */
export interface Style {
  name: string;
  style: string;
  explode: boolean;
  allowReserved?: boolean;
  /** The value goes as JSON text. */
  json?: boolean;
}

type Encode = (text: string) => string;

/** Leaves only RFC 3986's unreserved characters. */
export function encode(text: string): string {
  const escaped = (mark: string): string => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`;
  return encodeURIComponent(text.toWellFormed()).replace(/[!'()*]/g, escaped);
}

/** `&`, `;`, `#` and `+` stay escaped: they would end the value or change it. */
function encodeLoosely(text: string): string {
  return encode(text).replace(/%(2F|3A|3F|40|21|24|28|29|2A|2C|3D|5B|5D)/g, decodeURIComponent);
}

export function plain(value: unknown): string {
  return value === null ? "" : typeof value === "object" ? toJson(value) : String(value);
}

/** A value's items, or its keys and values: in turn, or exploded into `key=value`. */
function pieces(value: unknown, explode: boolean, write: Encode): string[] {
  if (!isNode(value)) return [value].flat().map((item) => write(plain(item)));
  const pairs = Object.entries(value).map(([key, item]) => [write(key), write(plain(item))]);
  return explode ? pairs.map((pair) => pair.join("=")) : pairs.flat();
}

/** A value in a path or, with nothing escaped, in a header. */
export function inline({ name, style, explode, json }: Style, given: unknown, write: Encode = encode): string {
  const value = json ? toJson(given) : given;
  const parts = pieces(value, explode, write);
  if (style === "label") return `.${parts.join(explode ? "." : ",")}`;
  if (style !== "matrix") return parts.join(",");
  if (explode && isNode(value)) return `;${parts.join(";")}`;
  return (explode ? parts : [parts.join(",")]).map((part) => `;${write(name)}${part && `=${part}`}`).join("");
}

/** A value as escaped `name=value` pairs, for a query, a cookie or a form. */
export function pairs({ name, style, explode, allowReserved, json }: Style, given: unknown): string[] {
  const value = json ? toJson(given) : given;
  const write = allowReserved ? encodeLoosely : encode;
  if (style === "deepObject") return nested(name, value, write);
  const parts = pieces(value, explode, isNode(value) && explode ? encode : write);
  if (explode) return isNode(value) ? parts : parts.map((part) => `${encode(name)}=${part}`);
  const between = style === "spaceDelimited" ? "%20" : style === "pipeDelimited" ? "%7C" : ",";
  return parts.length > 0 ? [`${encode(name)}=${parts.join(between)}`] : [];
}

function nested(name: string, value: unknown, write: Encode): string[] {
  if (typeof value !== "object" || value === null) return [`${encode(name)}=${write(plain(value))}`];
  return Object.entries(value).flatMap(([key, item]) => nested(`${name}[${key}]`, item, write));
}
