import type { BlockType } from "./block-type.js";
import type { DialectRules } from "./dialect.js";
import type { CoscribeError } from "./errors.js";
import { type Field, type Shaped, spanOf, storedAt } from "./field.js";
import { getAt, isObject, type Json, type JsonObject, mapAt, type Path } from "./json.js";
import type { Dialect } from "./model.js";
import { addedFields, pluginFields, tuneFields } from "./plugins/fields.js";
import type { InlineTool } from "./rich/accept.js";
import { fromHtml } from "./rich/html-read.js";
import { paragraphsIn } from "./rich/html-source.js";
import { isRich, type Rich, tidy, toRich } from "./rich/text.js";
import { changedSince, type Narrowing, withConverted } from "./sharing/narrow.js";

export type { Field };

export interface Customs {
  inlineTools?: InlineTool[];
  /** The features that the host says its editor has, beyond what its inline tools and block types tell. */
  editorHas?: string[];
  /** The host application's settings for a type, by type name. They take precedence over the type's own `hidden`. */
  overrides?: Map<string, Pick<BlockType, "hidden" | "guidance">>;
}

/** The block types of one dialect, the host's own included. */
export class Catalog {
  readonly rules: DialectRules;
  readonly dialect: Dialect;
  readonly #types: Map<string, BlockType>;
  /** The types of `rules.loads`. */
  readonly #legacy: Map<string, BlockType>;
  readonly #overrides: Customs["overrides"];

  readonly inlineTools: InlineTool[];
  /** The features that the host has declared of its editor. Each tag of an inline tool is one. */
  readonly editorHas: ReadonlySet<string>;

  constructor(
    rules: DialectRules,
    custom: BlockType[] = [],
    { inlineTools = [], editorHas = [], overrides }: Customs = {},
  ) {
    this.inlineTools = inlineTools;
    this.editorHas = new Set([...editorHas, ...inlineTools.flatMap(({ sanitize }) => Object.keys(sanitize))]);
    const byName = (types: BlockType[]): Map<string, BlockType> => new Map(types.map((type) => [type.name, type]));
    [this.rules, this.dialect] = [rules, rules.name];
    this.#overrides = overrides;
    this.#types = byName([...rules.types, ...custom]);
    this.#legacy = byName(rules.loads?.types ?? []);
  }

  get types(): Map<string, BlockType> {
    return this.#types;
  }

  /** Why this document may get no block of a type that others of its dialect can have. Undefined if it may. */
  refusal(_type: string): CoscribeError | undefined {
    return undefined;
  }

  /** The type of a stored block. Undefined if the name is unknown, or the data fails the type's `fits`. */
  of({ type, data }: Shaped): BlockType | undefined {
    const fitting = (found?: BlockType): BlockType | undefined => (found?.fits?.(data) === false ? undefined : found);
    return fitting(this.types.get(type)) ?? fitting(this.#legacy.get(type));
  }

  /** Whether a block's type is the dialect's own, and not a plugin's or the host's. */
  isBuiltIn(block: Shaped): boolean {
    const type = this.of(block);
    return type !== undefined && this.rules.types.includes(type);
  }

  /** Whether agents may neither make nor look up a type. Its stored blocks can still be edited. */
  hides({ name, hidden }: BlockType): boolean {
    return this.#overrides?.get(name)?.hidden ?? hidden ?? false;
  }

  guidanceFor({ name, guidance }: BlockType): string | undefined {
    return [guidance, this.#overrides?.get(name)?.guidance].filter(Boolean).join(" ") || undefined;
  }

  /** The rules for a stored block: `rules.loads` if its type comes from that dialect, otherwise `rules`. */
  rulesOf(block: Shaped): DialectRules {
    const type = this.of(block);
    return (type && this.#legacy.get(type.name) === type && this.rules.loads) || this.rules;
  }

  /** The paths that the type declares as rich text, whether or not the block has rich text there. */
  richPaths(block: Shaped, type = this.of(block)): Path[] {
    const rich = type?.rich ?? [];
    return typeof rich === "function" ? rich(block.data) : rich.map((name) => name.split("."));
  }

  /** Whether a block has a text for each item of its lists, wherever that stands. A host's type may have any rule. */
  narrows(block: Shaped): boolean {
    return typeof this.of(block)?.rich === "function" && this.isBuiltIn(block);
  }

  /** The `richPaths` that `narrow` keeps, and perhaps others. The lists of fields below take it in the same sense. */
  richPathsIn(block: Shaped, narrow?: Narrowing): Path[] {
    const data = narrow && this.narrows(block) ? narrow(block.data) : block.data;
    return this.richPaths({ type: block.type, data }, this.of(block));
  }

  /** The texts in a block's data: those that its type declares, rich fields first, or else its prose and code. */
  fields(block: Shaped, narrow?: Narrowing): Field[] {
    const type = this.of(block);
    if (!type) return pluginFields(this, block.type, block.data).filter(({ role }) => role !== "setting");
    const at = (path: Path): Json | undefined => getAt(block.data, path);
    const rich = this.richPathsIn(block, narrow).filter((path) => isRich(at(path)));
    const plain = (type.plain ?? []).map((name) => name.split(".")).filter((path) => typeof at(path) === "string");
    return [...rich.map((path) => field(path, "rich")), ...plain.map((path) => field(path, "plain"))];
  }

  /** `fields`, and then the prose that plugins have added to the block's data and tunes. */
  allFields(block: Shaped, narrow?: Narrowing): Field[] {
    const own = this.fields(block, narrow);
    return [...own, ...(this.of(block) ? addedFields(this, block, own) : []), ...tuneFields(this, block.tunes)];
  }

  /** All that there is to read in a block: `allFields`, with each paragraph of a plugin's HTML as a text of its own. */
  texts(block: Shaped, narrow?: Narrowing): Field[] {
    return this.allFields(block, narrow).flatMap((whole) =>
      whole.kind === "html" ? paragraphsOf(block, whole) : whole,
    );
  }

  /** The strings of a block of unknown type that are not text, such as its addresses and its alignment. */
  settings(block: Shaped): Field[] {
    return this.of(block) ? [] : pluginFields(this, block.type, block.data).filter(({ role }) => role === "setting");
  }
}

function field(path: Path, kind: Field["kind"]): Field {
  const name = path.join(".");
  return { name, path, kind, ...(kind === "plain" && name === "code" && { role: "code" }) };
}

function paragraphsOf(block: Shaped, whole: Field): Field[] {
  const html = String(storedAt(block, whole));
  const spans = paragraphsIn(html) ?? [];
  if (spans.length === 0) return [whole];
  return spans.map(({ start, end }, index) => ({
    ...whole,
    name: spans.length > 1 ? `${whole.name}.${index}` : whole.name,
    fromEnd: { start: html.length - start, end: html.length - end },
  }));
}

export function textOf(block: Shaped, field: Field): Rich {
  const value = storedAt(block, field);
  if (typeof value !== "string") return (value ?? []) as Rich;
  const { start, end } = spanOf(value, field);
  return field.kind === "html" ? fromHtml(value.slice(start, end)) : toRich(value);
}

export type Catalogs = Record<Dialect, Catalog>;

/** An earlier version of a block, and what a conversion of its texts made of its data. */
export interface Conversion {
  from: Shaped;
  to: JsonObject;
}

/** A block's data with the items that `earlier` has converted already, and the rich paths that are left to convert. */
export function stillToConvert(
  catalog: Catalog,
  block: Shaped,
  earlier?: Conversion,
): { data: JsonObject; paths: Path[] } {
  if (!earlier || !catalog.narrows(block) || catalog.of(earlier.from) !== catalog.of(block))
    return { data: block.data, paths: catalog.richPaths(block) };
  return {
    data: withConverted(block.data, earlier.from.data, earlier.to) as JsonObject,
    paths: catalog.richPathsIn(block, changedSince(earlier.from.data)),
  };
}

/** Stored data with its rich fields as segments. An absent rich field reads as empty. */
export function decodeData(type: string, given: Json | undefined, catalog: Catalog, earlier?: Conversion): JsonObject {
  const stored = isObject(given) ? given : {};
  const { data, paths } = stillToConvert(catalog, { type, data: stored }, earlier);
  const reachable = paths.filter((path) => {
    const holder = getAt(stored, path.slice(0, -1));
    return typeof holder === "object" && holder !== null;
  });
  return mapAt(data, reachable, (_, path) => {
    const value = getAt(stored, path);
    if (isRich(value)) return tidy(value);
    return typeof value === "object" && value !== null ? value : fromHtml(String(value ?? ""));
  });
}
