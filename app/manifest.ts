import { readFileSync } from "node:fs";
import { createRequire } from "node:module";
import * as z from "zod";
import { isEditorFeature } from "../src/dialects/index.js";
import type { BlockType } from "../src/document/block-type.js";
import type { JsonObject } from "../src/document/json.js";
import type { InlineTool } from "../src/document/rich/accept.js";
import { PLAIN_ATTRIBUTE, TEXT_TAGS } from "../src/document/rich/safety.js";
import { richInput } from "../src/document/rich/schema.js";
import { type Command, defineCommand } from "../src/plan/command.js";
import { messageOf, UsageError } from "../src/toolkit/errors.js";
import { check, type Problem } from "../src/toolkit/schema.js";

const names = z.array(z.string());
const flag = z.boolean().optional();

const block = z.looseObject({
  name: z.string().min(1),
  description: z.looseObject({
    summary: z.string(),
    data: z.looseObject({ properties: z.record(z.string(), z.unknown()).optional(), required: names.optional() }),
    guidance: z.string().optional(),
    defaultData: z.record(z.string(), z.json()).optional(),
    summaryFields: names.optional(),
    viewState: names.optional(),
    guardedFields: z.record(z.string(), z.string()).optional(),
    actions: z.array(z.looseObject({ name: z.string(), summary: z.string() })).optional(),
  }),
  statics: z
    .looseObject({
      toolbox: z.array(z.looseObject({ title: z.string().optional() })).optional(),
      richTextFields: names.optional(),
      conversion: z.looseObject({ import: z.string().optional(), export: z.string().optional() }).optional(),
      childTools: z.looseObject({ allow: names.optional(), deny: names.optional() }).optional(),
      acceptsChildren: flag,
      deletesChildren: flag,
      restrictedInTableCell: flag,
    })
    .default({}),
});

const tagRules = z.record(
  z.string(),
  z.union([z.literal(true), z.record(z.string(), z.union([z.boolean(), z.string()]))]),
);
const manifest = z.looseObject({
  formatVersion: z.literal(1),
  blocks: z.array(block).default([]),
  inlineTools: z
    .array(z.looseObject({ name: z.string().min(1), title: z.string().optional(), sanitize: tagRules }))
    .default([]),
  editorHas: z
    .array(z.string().refine(isEditorFeature, "expected a feature, such as list-2 or embed:loom"))
    .default([]),
});

export const overrides = z.record(
  z.string(),
  z.strictObject({ hidden: flag, hiddenActions: names.optional(), guidance: z.string().optional() }),
);
export const richTextFields = z.record(z.string(), names);

/** A setting that is an object, or the path of a JSON file that holds one. */
export function settingFrom<T>(flagName: string, schema: z.ZodType<T>, given: object | string): T {
  let value: unknown = given;
  try {
    if (typeof given === "string")
      value = JSON.parse(new TextDecoder("utf-8", { fatal: true }).decode(readFileSync(given)));
  } catch (error) {
    throw new UsageError(`${flagName} could not be read: ${messageOf(error)}`);
  }
  const checked = check(schema, value);
  if ("value" in checked) return checked.value;
  throw new UsageError(`${flagName}: ${checked.problems[0].message}`);
}

/** Blok's custom tools file. Its actions are listed but do not run, since their handlers live in the editor. */
export function readManifest(given: object | string | undefined): {
  types: BlockType[];
  inlineTools: InlineTool[];
  editorHas: string[];
  actions: Command[];
} {
  const { blocks, inlineTools, editorHas } = settingFrom("--manifest", manifest, given ?? { formatVersion: 1 });
  for (const { name, sanitize } of inlineTools) checkTags(name, sanitize);
  const unavailable = {
    reason: "runtime",
    message: "a custom tool's actions run only in the editor. Write its fields with block.update.",
  };
  const actions = blocks.flatMap(({ name: type, description }) =>
    (description.actions ?? []).map(({ name, summary }) =>
      defineCommand({
        name: name.startsWith(`${type}.`) ? name : `${type}.${name}`,
        summary,
        args: z.looseObject({}),
        unavailable,
        run: () => ({}),
      }),
    ),
  );
  return { types: blocks.map(typeOf), inlineTools, editorHas, actions };
}

function checkTags(tool: string, rules: InlineTool["sanitize"]): void {
  for (const [tag, attributes] of Object.entries(rules)) {
    const plain = (name: string): boolean =>
      PLAIN_ATTRIBUTE.test(name) || (tag === "a" && ["href", "target", "rel"].includes(name));
    const unsafe = Object.entries(attributes).find(([name, allowed]) => allowed !== false && !plain(name));
    const problem = TEXT_TAGS.has(tag) ? unsafe && `the attribute ${unsafe[0]}` : `the tag <${tag}>`;
    if (problem)
      throw new UsageError(`--manifest: the inline tool "${tool}" has ${problem}, which cannot be checked for safety.`);
  }
}

function typeOf({ name, description, statics }: z.output<typeof block>): BlockType {
  const { data: schema, viewState = [] } = description;
  const rich = statics.richTextFields ?? [];
  const keys = [...Object.keys(schema.properties ?? {}), ...rich];
  const shape = Object.fromEntries(keys.map((key) => [key, (rich.includes(key) ? richInput : z.unknown()).optional()]));
  // A manifest may describe rich text as a string or as segments; agents may send either.
  const lenient = {
    ...schema,
    properties: { ...schema.properties, ...Object.fromEntries(rich.map((key) => [key, true])) },
  };
  // Loaded only when there is a manifest.
  const { Validator } = createRequire(import.meta.url)(
    "@cfworker/json-schema",
  ) as typeof import("@cfworker/json-schema");
  const validator = new Validator(structuredClone(lenient) as object, "2020-12", false);
  const isString = (key: string): boolean =>
    (schema.properties?.[key] as { type?: unknown } | undefined)?.type === "string";
  return {
    name,
    title: statics.toolbox?.[0]?.title,
    summary: description.summary,
    guidance: description.guidance,
    data: schema.properties && schema.additionalProperties === false ? z.strictObject(shape) : z.looseObject(shape),
    jsonSchema: schema,
    problems(data: JsonObject): Problem[] {
      const { errors } = validator.validate(JSON.parse(JSON.stringify(data)));
      const causes = errors.filter(({ keyword }) => !["properties", "items", "$ref", "allOf"].includes(keyword));
      return causes.map(({ instanceLocation, error }) => ({
        path: decodeURI(instanceLocation.slice(1)),
        message: error,
      }));
    },
    defaults: description.defaultData as JsonObject | undefined,
    rich,
    plain: keys.filter((key) => !rich.includes(key) && isString(key)),
    attrs: description.summaryFields,
    children: statics.acceptsChildren === false ? false : statics.childTools,
    deletesChildren: statics.deletesChildren,
    restrictedInCell: statics.restrictedInTableCell,
    guarded: {
      ...description.guardedFields,
      ...Object.fromEntries(viewState.map((key) => [key, "the editor, as it is each reader's own view"])),
    },
    convert: rich.find((key) => key === statics.conversion?.import && key === statics.conversion.export),
  };
}
