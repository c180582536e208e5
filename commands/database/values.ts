import * as z from "zod";
import { url } from "../../src/dialects/values.js";
import { withArticle } from "../../src/document/article.js";
import { CoscribeError } from "../../src/document/errors.js";
import { isObject, type Json, type JsonObject } from "../../src/document/json.js";
import { type Block, newId } from "../../src/document/model.js";
import { fromHtml } from "../../src/document/rich/html-read.js";
import { isRich, plainText } from "../../src/document/rich/text.js";
import { check, pointer } from "../../src/toolkit/schema.js";
import { type Database, optionOf, optionsOf, type Property, valuesOf } from "./model.js";

const moment = z.union([z.iso.date(), z.iso.datetime({ local: true, precision: -1 })]);
const date = z.string().refine((text) => {
  const [start = "", end = start, more] = text.split("/");
  return more === undefined && [start, end].every((part) => moment.safeParse(part).success) && start <= end;
}, "expected YYYY-MM-DD, YYYY-MM-DDTHH:mm, or a range start/end");
const reference = z.union([z.string().transform((id) => ({ id })), z.looseObject({ id: z.string() })]);

/** What a row may store for each type of property. A type that is not here is computed. */
const VALUES: Record<string, z.ZodType> = {
  title: z.string(),
  text: z.string(),
  richText: z.string(),
  url,
  email: z.string().regex(/^$|^[^\s@]+@[^\s@]+$/, "expected an email address"),
  phone: z.string(),
  number: z.number(),
  select: z.string(),
  status: z.string(),
  multiSelect: z.array(z.string()),
  person: z.array(reference),
  relation: z.array(reference),
  checkbox: z.boolean(),
  date,
  files: z.array(z.strictObject({ id: z.string().default(newId), name: z.string(), url })),
  place: z
    .strictObject({
      name: z.string(),
      address: z.string(),
      lat: z.number().min(-90).max(90),
      lon: z.number().min(-180).max(180),
    })
    .partial(),
  verification: z.strictObject({
    state: z.enum(["verified", "unverified"]),
    verifiedBy: z.string().optional(),
    expiresAt: z.union([z.string(), z.number()]).optional(),
  }),
};

const STAMPED: Record<string, string> = {
  createdTime: "createdAt",
  lastEditedTime: "lastEditedAt",
  createdBy: "createdBy",
  lastEditedBy: "lastEditedBy",
};
export const NOT_COMPUTED = ["formula", "rollup", "button", "uniqueId"];
export const PROPERTY_TYPES = [...Object.keys(VALUES), ...Object.keys(STAMPED), ...NOT_COMPUTED];
export const hasOptions = (type: string): boolean => ["select", "status", "multiSelect"].includes(type);
export const isStored = (type: string): boolean => Object.hasOwn(VALUES, type);

/** An agent's value as the row stores it. Options may come by label. */
export function storedValue(database: Database, property: Property, value: unknown, path: string): Json {
  const { name, type } = property;
  const schema = isStored(type) ? VALUES[type] : undefined;
  if (!schema)
    throw new CoscribeError("FIELD_NOT_WRITABLE", `${name} is ${withArticle(type)}, which is computed.`, {
      path,
      details: { reason: "guarded" },
    });
  if (value === null) return type === "title" ? "" : null;
  const checked = check(schema, value);
  if ("problems" in checked)
    throw new CoscribeError("DATA_REJECTED", `Invalid value for ${name} (${type}): ${checked.problems[0].message}`, {
      path,
    });
  if (type === "multiSelect")
    return [...new Set((checked.value as string[]).map((label) => optionOf(property, label, path).id))];
  if (type === "relation") checkRelation(database, property, checked.value as { id: string }[], path);
  return hasOptions(type) ? optionOf(property, String(checked.value), path).id : (checked.value as Json);
}

/** Only a target in the same document can be checked. */
function checkRelation({ draft }: Database, { relation, name }: Property, rows: { id: string }[], path: string): void {
  const target = isObject(relation) ? draft.get(String(relation.targetDatabaseId)) : undefined;
  const stranger = target && rows.find(({ id }) => draft.get(id)?.parent !== target.id);
  if (stranger)
    throw new CoscribeError("DATA_REJECTED", `"${stranger.id}" is not a row of the database that ${name} relates to.`, {
      path,
    });
}

/** Values by property id or name, as values by id. */
export function storedValues(database: Database, values: Record<string, unknown> = {}): JsonObject {
  return Object.fromEntries(
    Object.entries(values).map(([key, value]) => {
      const path = pointer(["values", key]);
      const property = database.property(key, path);
      return [property.id, storedValue(database, property, value, path)];
    }),
  );
}

/** A row's value as people see it: labels for options, plain text for rich text. Undefined when it is empty. */
export function shownValue(property: Property, row: Block): Json | undefined {
  const stamp = Object.hasOwn(STAMPED, property.type) ? row.meta[STAMPED[property.type] ?? ""] : undefined;
  if (stamp !== undefined) return typeof stamp === "number" ? new Date(stamp).toJSON() : stamp;
  const value = valuesOf(row)[property.id];
  const label = (id: Json): string[] =>
    optionsOf(property).flatMap((option) => (option.id === id ? [option.label] : []));
  let shown = value;
  if (property.type === "multiSelect") shown = Array.isArray(value) ? value.flatMap(label) : undefined;
  else if (hasOptions(property.type)) [shown] = label(value ?? null);
  else if (property.type === "checkbox") shown = value === true;
  else if (property.type === "richText" && isObject(value)) shown = nestedText(value);
  return shown === null || shown === "" || (Array.isArray(shown) && shown.length === 0) ? undefined : shown;
}

function nestedText({ blocks }: JsonObject): string {
  const texts = (Array.isArray(blocks) ? blocks : []).map((block) =>
    isObject(block) && isObject(block.data) ? block.data.text : undefined,
  );
  return texts.map((text) => plainText(isRich(text) ? text : fromHtml(String(text ?? "")))).join("\n");
}

/** A shown value as one line of text. */
export function asText(value: Json | undefined): string {
  if (Array.isArray(value)) return value.map(asText).join(", ");
  return isObject(value)
    ? [value.name ?? value.state ?? value.id, value.address].filter(Boolean).join(", ")
    : String(value ?? "");
}
