import type { BlockType } from "../block-type.js";
import type { DialectRules } from "../dialect.js";
import type { Field, Shaped } from "../field.js";
import { getAt, isObject, type Json, type JsonObject, type Path } from "../json.js";
import { isRich, type Rich, tidy } from "../rich/text.js";
import { isHtml, namesProse, type Role, roleInTunes, roleOf } from "./strings.js";

/** What is needed here of the `Catalog`, which itself depends on this file. */
interface Catalog {
  rules: DialectRules;
  of(block: Shaped): BlockType | undefined;
  richPaths(block: Shaped): Path[];
  fields(block: Shaped): Field[];
}

/** Whether a value is a block of an editor that a plugin keeps inside its data, as each column of `columns` is. */
export function isNestedBlock(value: Json | undefined): value is JsonObject & Shaped {
  return isObject(value) && typeof value.type === "string" && isObject(value.data);
}

/**
 * Guesses whether a value in a block of unknown type is rich text. A plugin's list of `{text}` items is ruled out if an
 * item has other keys, or if `tidy` would join two items, since an edit would then merge them.
 */
function looksLikeSegments(value: Json | undefined): value is Rich {
  const plain = (segment: object): boolean => Object.keys(segment).every((key) => /^(text|embed|marks)$/.test(key));
  return isRich(value) && value.length > 0 && value.every(plain) && tidy(value).length === value.length;
}

/** A field for every string under `path`, in data that no block type describes. Settings are among them. */
export function pluginFields(catalog: Catalog, type: string, value: Json | undefined, path: Path = []): Field[] {
  if (typeof value === "string") return [stringField(catalog, type, path, value, roleOf(type, path, value))];
  if (catalog.rules.text === "segments" && looksLikeSegments(value)) return [{ ...placed(path), kind: "rich" }];
  return entriesOf(value).flatMap(([key, item]) =>
    typeof key === "number" && isNestedBlock(item)
      ? nestedFields(catalog, item, [...path, key])
      : pluginFields(catalog, type, item, [...path, key]),
  );
}

/** The prose that plugins have added to the data of a known type, such as a picture's `alt` or a table's `caption`. */
export function addedFields(catalog: Catalog, { type, data }: Shaped, declared: Field[]): Field[] {
  const shape = catalog.of({ type, data })?.data.shape ?? {};
  const isAdded = (key: string): boolean =>
    (!Object.hasOwn(shape, key) || key === "alt") && namesProse([key]) && !declared.some(({ path }) => path[0] === key);
  return Object.keys(data)
    .filter(isAdded)
    .flatMap((key) => pluginFields(catalog, type, data[key], [key]))
    .filter(({ role }) => role !== "setting");
}

/** The prose in a block's tunes, such as its footnotes. */
export function tuneFields(catalog: Catalog, value: Json | undefined, path: Path = []): Field[] {
  if (typeof value !== "string")
    return entriesOf(value).flatMap(([key, item]) => tuneFields(catalog, item, [...path, key]));
  if (roleInTunes(path, value) === "setting") return [];
  const field = stringField(catalog, String(path[0]), path, value, "prose");
  return [{ ...field, name: `tunes.${field.name}`, inTunes: true }];
}

/** The fields of a nested block. Unlike those of a block of the document, its rich fields are still as stored. */
function nestedFields(catalog: Catalog, block: JsonObject & Shaped, at: Path): Field[] {
  const asStored = (path: Path): Field[] => {
    const value = getAt(block.data, path);
    if (typeof value === "string") return [{ ...placed(path), kind: "html" }];
    return isRich(value) ? [{ ...placed(path), kind: "rich" }] : [];
  };
  const own = catalog.of(block)
    ? [...catalog.richPaths(block).flatMap(asStored), ...catalog.fields(block).filter(({ kind }) => kind === "plain")]
    : pluginFields(catalog, block.type, block.data);
  const added = catalog.of(block) ? addedFields(catalog, block, own) : [];
  return [...own, ...added, ...tuneFields(catalog, block.tunes)].map(({ inTunes, ...field }) => ({
    ...field,
    ...placed([...at, inTunes ? "tunes" : "data", ...field.path]),
    ofPlugin: true,
  }));
}

function stringField(catalog: Catalog, owner: string, path: Path, value: string, role: Role): Field {
  if (role !== "prose") return { ...placed(path), kind: "plain", role };
  if (catalog.rules.text !== "html") return { ...placed(path), kind: "plain" };
  if (isHtml(owner, path, value)) return { ...placed(path), kind: "html" };
  // A browser never saves HTML with a bare `<`, `>` or `&`.
  return { ...placed(path), kind: "plain", ...(!/[<>&\n\r]/.test(value) && { mayBeHtml: true }) };
}

function placed(path: Path): Pick<Field, "name" | "path" | "ofPlugin"> {
  return { name: path.join("."), path, ofPlugin: true };
}

function entriesOf(value: Json | undefined): [string | number, Json | undefined][] {
  return Array.isArray(value) ? [...value.entries()] : isObject(value) ? Object.entries(value) : [];
}
