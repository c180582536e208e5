import * as z from "zod";
import type { JsonSchema } from "../schema.js";
import { inputSchemaOf } from "../signature.js";
import type { Tool } from "../tool.js";
import { type Io, readJson } from "./io.js";

/** One input of a tool, as a flag. */
export interface Flag {
  key: string;
  /** With its dashes: `--document-id`. */
  name: string;
  kind: "boolean" | "string" | "number" | "list" | "json";
  schema: JsonSchema;
  required: boolean;
  /** The values that it takes, where the schema lists them. */
  choices?: unknown[];
}

/** A list input that takes each word as typed, as a list of paths does: no commas, JSON or @file. */
export const typedWords: z.ZodArray<z.ZodString> = z.array(z.string().meta({ format: "path" }));

export function flagsOf<Context>(tool: Tool<Context>): Flag[] {
  const { properties = {}, required = [] } = inputSchemaOf(tool);
  return Object.entries(properties).map(([key, schema]) => ({
    key,
    name: `--${dashed(key)}`,
    kind: kindOf(schema),
    schema,
    required: required.includes(key),
    choices: [schema, schema.items, ...(schema.anyOf ?? [])].find((option) => option?.enum)?.enum,
  }));
}

export function dashed(key: string): string {
  return key
    .replace(/([a-z0-9])([A-Z])/g, "$1-$2")
    .replaceAll("_", "-")
    .toLowerCase();
}

function kindOf(schema: JsonSchema): Flag["kind"] {
  const types = (schema.anyOf ?? [schema]).flatMap((option) => option.type ?? "any").filter((type) => type !== "null");
  const [type] = types;
  if (types.length !== 1) return types.includes("string") && !types.includes("object") ? "string" : "json";
  if (type === "boolean" || type === "string") return type;
  if (type === "number" || type === "integer") return "number";
  const scalars = type === "array" && ["string", "number"].includes(kindOf(schema.items ?? {}));
  return scalars ? "list" : "json";
}

/** Rewrites `--dryRun`, `--dry_run` and `--dry-run=false` into the spellings that the parser knows. */
export function respell(argv: string[], flags: Flag[]): string[] {
  const end = argv.includes("--") ? argv.indexOf("--") : argv.length;
  return argv.map((word, index) => {
    const [, spelt = "", value] = /^--([\w-]+)(?:=(.*))?$/s.exec(word) ?? [];
    const flag = index < end ? flags.find(({ name }) => name === `--${dashed(spelt)}`) : undefined;
    if (!flag) return word;
    if (flag.kind === "boolean" && value === "false") return `--no-${flag.name.slice(2)}`;
    return value === undefined || (flag.kind === "boolean" && value === "true") ? flag.name : `${flag.name}=${value}`;
  });
}

/** What the typed words mean. A word that does not fit is passed on as it is, for validation to name. */
export async function readFlag(flag: Flag, words: string[], io: Io): Promise<unknown> {
  const last = words.at(-1) ?? "";
  if (flag.kind === "json") return readJson(flag.name, last, io);
  if (flag.kind === "number") return toNumber(last);
  if (flag.kind === "boolean") return last === "true" || (last === "false" ? false : last);
  if (flag.kind === "string") return last;
  // A file's name may hold a comma or start with a bracket.
  if (flag.schema.items?.format === "path") return words;
  if (words.length === 1 && /^(\[|@|-$)/.test(last)) return readJson(flag.name, last, io);
  const items = words.flatMap((word) => word.split(","));
  return kindOf(flag.schema.items ?? {}) === "number" ? items.map(toNumber) : items;
}

function toNumber(word: string): number | string {
  return word.trim() !== "" && Number.isFinite(Number(word)) ? Number(word) : word;
}

/** An example's arguments as words that a POSIX shell can run. */
export function commandLine<Context>(
  tool: Tool<Context> | Pick<Tool, "command" | "positional">,
  args: Record<string, unknown>,
): string {
  const { properties = {} } = "input" in tool ? inputSchemaOf(tool) : {};
  const positional: string[] = tool.positional ?? [];
  const bare = positional.filter((key) => key in args).flatMap((key) => [args[key]].flat().map(quote));
  const named = Object.entries(args)
    .filter(([key]) => !positional.includes(key))
    .map(([key, value]) => {
      if (typeof value === "boolean") return `--${value ? "" : "no-"}${dashed(key)}`;
      const words = properties[key]?.items?.format === "path" ? [value].flat() : [value];
      return words.map((word) => `--${dashed(key)} ${quote(word)}`).join(" ");
    });
  return [tool.command, ...bare, ...named].join(" ");
}

export function quote(value: unknown): string {
  const text = typeof value === "string" ? value : JSON.stringify(value);
  return /^[\w./:=-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`;
}
