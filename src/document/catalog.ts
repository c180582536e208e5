import type { BlockType } from "./block-type.js";
import type { DialectRules } from "./dialect.js";
import { getAt, isObject, type Json, type JsonObject, mapAt, type Path } from "./json.js";
import type { Dialect } from "./model.js";
import type { InlineTool } from "./rich/accept.js";
import { fromHtml } from "./rich/html-read.js";
import { isRich, type Rich, tidy, toRich } from "./rich/text.js";

/**
 * A place in a block's data that holds text. Kind `html` is an HTML string in a block of unknown type, which is kept as
 * stored until it is edited.
 */
export interface Field {
  name: string;
  path: Path;
  kind: "rich" | "plain" | "html";
}

export interface Customs {
  inlineTools?: InlineTool[];
  /** The host application's settings for a type, by type name. They take precedence over the type's own `hidden`. */
  overrides?: Map<string, Pick<BlockType, "hidden" | "guidance">>;
}

type Shaped = { type: string; data: JsonObject };

// In a block of unknown type, strings under these keys are URLs or code. HTML escaping would break them, so they are
// treated as plain text.
export const URL_KEY = /(url|href|link|src|source|embed|photo)s?$/i;
const CODE_KEY = /^(code|id)$|[a-z]Id$/;

/** The block types of one dialect, the host's own included. */
export class Catalog {
  readonly rules: DialectRules;
  readonly dialect: Dialect;
  readonly types: Map<string, BlockType>;
  /** The types of `rules.loads`. */
  readonly #legacy: Map<string, BlockType>;
  readonly #overrides: Customs["overrides"];

  readonly inlineTools: InlineTool[];

  constructor(rules: DialectRules, custom: BlockType[] = [], { inlineTools = [], overrides }: Customs = {}) {
    this.inlineTools = inlineTools;
    const byName = (types: BlockType[]): Map<string, BlockType> => new Map(types.map((type) => [type.name, type]));
    [this.rules, this.dialect] = [rules, rules.name];
    this.#overrides = overrides;
    this.types = byName([...rules.types, ...custom]);
    this.#legacy = byName(rules.loads?.types ?? []);
  }

  /** The type of a stored block. Undefined if the name is unknown, or the data fails the type's `fits`. */
  of({ type, data }: Shaped): BlockType | undefined {
    const fitting = (found?: BlockType): BlockType | undefined => (found?.fits?.(data) === false ? undefined : found);
    return fitting(this.types.get(type)) ?? fitting(this.#legacy.get(type));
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

  /** The text that a block holds, rich fields first. */
  fields(block: Shaped): Field[] {
    const type = this.of(block);
    if (!type) return this.#strings(block.data, []);
    const at = (path: Path): Json | undefined => getAt(block.data, path);
    const rich = this.richPaths(block, type).filter((path) => isRich(at(path)));
    const plain = (type.plain ?? []).map((name) => name.split(".")).filter((path) => typeof at(path) === "string");
    return [...rich.map((path) => field(path, "rich")), ...plain.map((path) => field(path, "plain"))];
  }

  #strings(value: Json | undefined, path: Path): Field[] {
    if (typeof value === "string") {
      const html = this.rules.text === "html" && ![URL_KEY, CODE_KEY].some((key) => key.test(keyOf(path)));
      return [field(path, html ? "html" : "plain")];
    }
    if (this.rules.text === "segments" && looksLikeSegments(value)) return [field(path, "rich")];
    if (Array.isArray(value)) return value.flatMap((item, index) => this.#strings(item, [...path, index]));
    return isObject(value) ? Object.entries(value).flatMap(([key, item]) => this.#strings(item, [...path, key])) : [];
  }
}

/** The last key of `path` that is not an array index. */
export function keyOf(path: Path): string {
  return String(path.findLast((key) => !/^\d+$/.test(String(key))) ?? "");
}

function field(path: Path, kind: Field["kind"]): Field {
  return { name: path.join("."), path, kind };
}

/**
 * Guesses whether a value in a block of unknown type is rich text. A plugin's list of `{text}` items is ruled out if an
 * item has other keys, or if `tidy` would join two items, since an edit would then merge them.
 */
export function looksLikeSegments(value: Json | undefined): value is Rich {
  const plain = (segment: object): boolean => Object.keys(segment).every((key) => /^(text|embed|marks)$/.test(key));
  return isRich(value) && value.length > 0 && value.every(plain) && tidy(value).length === value.length;
}

export function textOf(block: Shaped, { path, kind }: Field): Rich {
  const value = getAt(block.data, path);
  if (typeof value !== "string") return (value ?? []) as Rich;
  return kind === "html" ? fromHtml(value) : toRich(value);
}

export type Catalogs = Record<Dialect, Catalog>;

/** Stored data with its rich fields as segments. An absent rich field reads as empty. */
export function decodeData(type: string, stored: Json | undefined, catalog: Catalog): JsonObject {
  const data = isObject(stored) ? stored : {};
  const reachable = catalog.richPaths({ type, data }).filter((path) => {
    const holder = getAt(data, path.slice(0, -1));
    return typeof holder === "object" && holder !== null;
  });
  return mapAt(data, reachable, (value) => {
    if (isRich(value)) return tidy(value);
    return typeof value === "object" && value !== null ? value : fromHtml(String(value ?? ""));
  });
}
