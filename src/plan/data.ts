import * as z from "zod";
import { withArticle } from "../document/article.js";
import type { BlockType } from "../document/block-type.js";
import { textOf } from "../document/catalog.js";
import { CoscribeError } from "../document/errors.js";
import { type Field, storedAt } from "../document/field.js";
import { equal, extended, getAt, type JsonObject, keysOf, mapAt, own, setAt } from "../document/json.js";
import type { Block } from "../document/model.js";
import { acceptRich, checkScripts } from "../document/rich/accept.js";
import { keepForeignMarks } from "../document/rich/foreign-marks.js";
import { reword } from "../document/rich/replace.js";
import type { RichInput } from "../document/rich/schema.js";
import { isRich, type Rich } from "../document/rich/text.js";
import { check, pointer } from "../toolkit/schema.js";
import type { Draft } from "./draft.js";
import { checkPluginText, keepsMarkup } from "./plugin-data.js";

export interface DataOptions {
  /** JSON pointer to the data argument. */
  path: string;
  /** Lets a command write the keys that are guarded from agents. */
  trusted?: boolean;
  /** Text already in the document, whose marks and embeds are accepted without validation. */
  existing?: Rich;
}

/** An agent's data for a new block: validated, with defaults filled in and rich text as segments. */
export function newData(draft: Draft, type: BlockType, input: JsonObject, options: DataOptions): JsonObject {
  const given = withoutNulls(input);
  for (const key of keysOf(given)) if (key !== "isToggleable" && key !== "pageId") checkWritable(type, key, options);
  const data = extended(type.defaults, given);
  validate(type, type.data, data, options.path);
  checkOwnSchema(type, data, options.path);
  const accepted = withSegments(draft, type, data, keysOf(data), options);
  const settled = type.settle?.(accepted) ?? accepted;
  for (const key of Object.keys(input)) {
    // Do not warn when `false` or `1` is dropped: `checked: false` and `start: 1` are the defaults anyway.
    const dropped = given[key] && given[key] !== 1 && settled[key] === undefined;
    if (dropped || (input[key] === null && !Object.hasOwn(type.data.shape, key))) warnLeftOut(draft, type, key);
  }
  return settled;
}

/** A block's data with an agent's patch merged in; `null` removes a key. Only what the patch changes is validated. */
export function patchedData(
  draft: Draft,
  block: Block,
  type: BlockType,
  given: JsonObject,
  options: DataOptions,
): JsonObject {
  const patch = type.conform?.(given, block.data) ?? given;
  const stranger = (key: string): boolean => !Object.hasOwn(type.data.shape, key) && !Object.hasOwn(block.data, key);
  const keys = keysOf(patch).filter((key) => stranger(key) || !equal(patch[key] ?? null, own(block.data, key) ?? null));
  for (const key of keys) checkWritable(type, key, options);
  const changed = Object.fromEntries(keys.map((key) => [key, patch[key] ?? type.defaults?.[key]]));

  // Editor.js plugins add keys of their own, such as `size`. Skip the schema for an existing one that is removed or set
  // to a simple value of the same type.
  const pluginKey = (key: string): boolean =>
    !(key in type.data.shape) &&
    !stranger(key) &&
    (changed[key] === undefined || (draft.rules.hasPluginOptions && isPlainOption(own(block.data, key), changed[key])));
  const checked = keys.filter((key) => !pluginKey(key));
  const schema = type.data.safeExtend(
    Object.fromEntries(
      Object.keys(type.data.shape)
        .filter((key) => !checked.includes(key))
        .map((key) => [key, z.unknown().optional()]),
    ),
  );
  validate(type, schema, Object.fromEntries(checked.map((key) => [key, changed[key]])), options.path);

  const existing = draft.catalog.fields(block).flatMap((field) => textOf(block, field));
  const merged = withSegments(draft, type, { ...block.data, ...changed }, keys, { ...options, existing }, block);
  checkOwnSchema(type, merged, options.path, block.data);
  const settles = keys.some((key) => !draft.catalog.richPaths(block).some(([first]) => first === key));
  const settled = settles ? (type.settle?.(merged) ?? merged) : merged;
  const ignored = keys.find((key) => merged[key] !== undefined && settled[key] === undefined);
  if (ignored) warnLeftOut(draft, type, ignored, block.id);
  return settled;
}

function warnLeftOut(draft: Draft, type: BlockType, key: string, blockId?: string): void {
  const way = type.name === "list" && key === "checked" ? ' It needs style "checklist".' : "";
  draft.warn("CORRECTED", `${key} has no effect on this block, and was left out.${way}`, { blockId });
}

/** Validates the result of a text edit as a data update would, so that text commands cannot bypass a key's rules. */
export function checkEditedText(draft: Draft, block: Block, field: Field, text: string): void {
  const type = draft.catalog.of(block);
  const key = String(field.path[0]);
  if (field.ofPlugin) checkPluginText(draft, field, String(storedAt(block, field)), text);
  if (!type || field.inTunes) return;
  checkWritable(type, key, { path: "" }, "/field");
  // Raw HTML may hold markup that an agent could not write. The words between it can still be edited.
  if (field.name === "html" && keepsMarkup(String(block.data.html), text)) return;
  const schema = field.path.length === 1 && type.data.shape[key];
  if (schema) validate(type, schema, text, "");
  if (field.kind === "plain") checkOwnSchema(type, setAt(block.data, field.path, text) as JsonObject, "", block.data);
}

function isPlainOption(old: unknown, value: unknown): boolean {
  return typeof old === typeof value && typeof value !== "object" && /^[\w .%#-]*$/.test(String(value));
}

/** A copy without the keys whose value is `null` or `undefined`. */
export function withoutNulls(object: JsonObject): JsonObject {
  return Object.fromEntries(Object.entries(object).filter(([, value]) => value !== null && value !== undefined));
}

function checkWritable(type: BlockType, key: string, { path, trusted }: DataOptions, at = path + pointer([key])): void {
  const command = trusted ? undefined : type.guarded && own(type.guarded, key);
  if (!command && key !== "isOpen") return;
  const message = command
    ? `${key} of ${withArticle(type.name)} cannot be written directly; use ${command}.`
    : "isOpen is each reader's own view, and is not stored.";
  const details = command ? { reason: "guarded", use: command } : { reason: "view-state" };
  throw new CoscribeError("FIELD_NOT_WRITABLE", message, { path: at, details });
}

function validate(type: BlockType, schema: z.ZodType, data: unknown, path: string): void {
  const checked = check(schema, data);
  if (!("problems" in checked)) return;
  const messages = checked.problems.slice(0, 3).map((problem) => problem.message);
  throw new CoscribeError("DATA_REJECTED", `Invalid ${type.name} data: ${messages.join("; ")}`, {
    path: path + checked.problems[0].path,
  });
}

/** Checks data against the JSON Schema of a manifest's type. Problems that `stored` already had are ignored. */
function checkOwnSchema(type: BlockType, data: JsonObject, path: string, stored?: JsonObject): void {
  const old = stored && type.problems?.(stored);
  const problem = type.problems?.(data).find((found) => !old?.some((other) => equal(other, found)));
  if (!problem) return;
  const where = problem.path && `${problem.path.slice(1)}: `;
  throw new CoscribeError("DATA_REJECTED", `Invalid ${type.name} data: ${where}${problem.message}`, {
    path: path + problem.path,
  });
}

function withSegments(
  draft: Draft,
  type: BlockType,
  data: JsonObject,
  keys: string[],
  { path, existing }: DataOptions,
  old?: Block,
): JsonObject {
  const shaped = { type: type.name, data };
  const rules = draft.catalog.rulesOf(shaped);
  const paths = draft.catalog
    .richPaths(shaped, type)
    .filter((at) => keys.includes(String(at[0])) && getAt(data, at) !== undefined);
  return mapAt(data, paths, (value, at) => {
    const rich = acceptRich(value as RichInput, {
      rules,
      warn: draft.warn,
      path: path + pointer(at),
      existing,
      inlineTools: draft.catalog.inlineTools,
    });
    const had = old && at.length === 1 ? getAt(old.data, at) : undefined;
    // A plain string cannot express marks, so keep those of the words that it leaves unchanged.
    const next = typeof value === "string" && isRich(had) ? reword(had, rich[0]?.text ?? "", { inherit: false }) : rich;
    checkScripts(next, existing, path + pointer(at));
    return isRich(had) ? keepForeignMarks(had, next, rich) : next;
  });
}
