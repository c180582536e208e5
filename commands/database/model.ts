import { generateKeyBetween } from "fractional-indexing";
import * as z from "zod";
import { isObject, type Json, type JsonObject } from "../../src/document/json.js";
import type { Block } from "../../src/document/model.js";
import type { Draft } from "../../src/plan/draft.js";
import { isLocked, lockedError } from "../../src/plan/locks.js";
import { didYouMean } from "../../src/toolkit/nearest.js";
import { blockOf, invalid } from "../actions.js";

export type Positioned = JsonObject & { id: string; position: string };
export type Option = Positioned & { label: string };
export type Property = Positioned & { name: string; type: string; config?: JsonObject & { options?: Option[] } };
export type View = Positioned & { name: string; type: string };

export const beside = { before: z.string().optional(), after: z.string().optional() };
export type Beside = { before?: string; after?: string };

export function byPosition<T extends { position?: Json }>(items: T[]): T[] {
  return items.toSorted(({ position: a = "" }, { position: b = "" }) =>
    String(a) < String(b) ? -1 : Number(String(a) > String(b)),
  );
}

/** Finds an item by its id, or by its name where that is unambiguous. Case counts only to tell two apart. */
export function pick<T extends { id: string }>(
  items: T[],
  wanted: string,
  nameOf: (item: T) => string,
  what: string,
  path: string,
): T {
  const tests = [
    (item: T): boolean => item.id === wanted,
    (item: T): boolean => nameOf(item) === wanted,
    (item: T): boolean => nameOf(item).toLowerCase() === wanted.toLowerCase(),
  ];
  const found = tests.map((test) => items.filter(test)).find((matches) => matches.length > 0) ?? [];
  if (found[0] && found.length === 1) return found[0];
  if (found.length > 1)
    throw invalid(
      `More than one ${what} is named "${wanted}". Use an id: ${found.map(({ id }) => id).join(", ")}.`,
      path,
    );
  const names = items.map(nameOf);
  throw invalid(
    `There is no ${what} "${wanted}".${didYouMean(wanted, names)} There are: ${names.slice(0, 30).join(", ") || "none"}.`,
    path,
  );
}

function keyBetween(low: string | undefined, high: string | undefined): string {
  try {
    return generateKeyBetween(low ?? null, high ?? null);
  } catch {
    // Keys of another scheme, or two that are equal. Plain string order is all that readers need.
    const start = low ?? "";
    return (
      ["V", "0V", "00V", "000V"].map((tail) => start + tail).find((key) => high === undefined || key < high) ??
      `${start}0`
    );
  }
}

/** The position for an item that goes beside another of `items`; by default, last. `idOf` resolves that other's name. */
export function positionAmong(
  items: { id: string; position?: Json }[],
  { before, after }: Beside,
  idOf: (name: string, path: string) => string,
): string {
  if (before !== undefined && after !== undefined) throw invalid("Give either before or after.", "/after");
  const sorted = byPosition(items);
  const [name, path] = before === undefined ? [after, "/after"] : [before, "/before"];
  const id = name === undefined ? undefined : idOf(name, path);
  const found = sorted.findIndex((item) => item.id === id);
  if (id !== undefined && found < 0) throw invalid("An item cannot go beside itself.", path);
  const at = id === undefined ? sorted.length : found + Number(before === undefined);
  const [low, high] = [sorted[at - 1]?.position, sorted[at]?.position].map((key) =>
    typeof key === "string" ? key : undefined,
  );
  return keyBetween(low, high);
}

export const optionsOf = (property: Property): Option[] => property.config?.options ?? [];

export function optionOf(property: Property, wanted: string, path: string): Option {
  return pick(optionsOf(property), wanted, (option) => String(option.label), `option of ${property.name}`, path);
}

/** A database block in a draft. It always reads the draft's present state. */
export class Database {
  readonly draft: Draft;
  readonly id: string;

  constructor(draft: Draft, id: string, path = "/id") {
    this.draft = draft;
    this.id = blockOf(draft, id, "database", path).id;
  }

  /** For an action on the schema or the views, which a lock freezes. */
  static unlocked(draft: Draft, id: string): Database {
    const database = new Database(draft, id);
    if (isLocked(draft.get(id))) throw lockedError(id);
    return database;
  }

  get data(): JsonObject {
    return this.draft.block(this.id).data;
  }

  get schema(): Property[] {
    return Array.isArray(this.data.schema) ? (this.data.schema as Property[]) : [];
  }

  get views(): View[] {
    return Array.isArray(this.data.views) ? (this.data.views as View[]) : [];
  }

  get title(): Property {
    return pick(
      this.schema.filter(({ type }) => type === "title").slice(0, 1),
      "title",
      ({ type }) => type,
      "title property",
      "/id",
    );
  }

  /** Templates included. */
  rows(): Block[] {
    return this.draft
      .children(this.id)
      .map((id) => this.draft.block(id))
      .filter(({ type }) => type === "database-row");
  }

  row(id: string, path = "/rowId"): Block {
    const row = blockOf(this.draft, id, "database-row", path);
    if (row.parent !== this.id) throw invalid(`Row "${id}" is not in this database.`, path);
    return row;
  }

  property(wanted: string, path = "/propertyId"): Property {
    return pick(this.schema, wanted, ({ name }) => String(name), "property", path);
  }

  view(wanted: string, path = "/viewId"): View {
    return pick(this.views, wanted, ({ name }) => String(name), "view", path);
  }

  set(patch: JsonObject): void {
    this.draft.update(this.id, { data: { ...this.data, ...patch } });
  }

  setProperty({ id }: Property, patch: JsonObject): void {
    this.set({ schema: this.schema.map((property) => (property.id === id ? { ...property, ...patch } : property)) });
  }

  setView({ id }: View, patch: JsonObject): void {
    this.set({ views: this.views.map((view) => (view.id === id ? { ...view, ...patch } : view)) });
  }

  /** Merges values by property id; `undefined` removes one. The row's `title` follows its title value. */
  setValues({ id }: Block, values: JsonObject): void {
    const { data } = this.draft.block(id);
    const title = this.title.id in values ? { title: values[this.title.id] ?? "" } : {};
    this.draft.update(id, { data: { ...data, properties: { ...valuesOf({ data }), ...values }, ...title } });
  }
}

export function valuesOf({ data }: Pick<Block, "data">): JsonObject {
  return isObject(data.properties) ? data.properties : {};
}
