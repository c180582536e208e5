import type { BlockState } from "../changes.js";
import { canonical, equal, getAt, isObject, type Json, type JsonObject, keysOf, own, type Path } from "../json.js";
import { type Edit, partsOf } from "../ops.js";
import { type Rich, toRich } from "../rich/text.js";
import type { Catalog, Field } from "../types/catalog.js";
import { alignLists, keysOfList, outOfOrder } from "./align.js";
import { mergeText, type TextState } from "./text.js";

/** The same value in the three states. Its path differs between them when items were added before it. */
type Paths = { from: Path; to: Path; now: Path };
type Side = keyof Paths;

/**
 * The edits that repeat the change `from` → `to` on `now`, touching nothing that others have changed since.
 * With `now` equal to `from` it is a minimal diff; with `from` and `to` swapped it is an undo.
 * `clash` is set when the change cannot be repeated without losing what the others wrote.
 */
export function mergeBlock(catalog: Catalog, states: Record<Side, BlockState>): { edits: Edit[]; clash: boolean } {
  const merge = new Merge(catalog, states);
  const { from, to, now } = states;
  const converts = from.block.type !== to.block.type && now.block.type === from.block.type;
  if (converts) merge.edits.push({ op: "type", type: to.block.type });
  for (const part of ["data", "tunes"]) {
    const paths = { from: [part], to: [part], now: [part] };
    // After someone else's conversion, keys of the old type have no place.
    merge.object(paths, { keysMayChange: part === "tunes" || now.block.type === from.block.type, converts });
  }
  return { edits: merge.edits, clash: merge.clash };
}

class Merge {
  readonly edits: Edit[] = [];
  clash = false;
  readonly #states: Record<Side, BlockState>;
  readonly #fields: Record<Side, Map<string, Field>>;

  constructor(catalog: Catalog, states: Record<Side, BlockState>) {
    const fields = (side: Side): Map<string, Field> =>
      new Map(catalog.fields(states[side].block).map((field) => [`data.${field.name}`, field]));
    this.#states = states;
    this.#fields = { from: fields("from"), to: fields("to"), now: fields("now") };
  }

  #values(paths: Paths): [Json | undefined, Json | undefined, Json | undefined] {
    const at = (side: Side): Json | undefined => getAt(partsOf(this.#states[side].block), paths[side]);
    return [at("from"), at("to"), at("now")];
  }

  #field(paths: Paths, side: Side): Field | undefined {
    return this.#fields[side].get(paths[side].join("."));
  }

  object(paths: Paths, { keysMayChange = true, converts = false } = {}): void {
    const [from, to, now] = this.#values(paths) as [JsonObject, JsonObject, JsonObject];
    for (const key of new Set([...keysOf(to), ...keysOf(from)])) {
      const values = [from, to, now].map((object) => own(object, key));
      if (!keysMayChange && values.includes(undefined)) continue;
      const inner = { from: [...paths.from, key], to: [...paths.to, key], now: [...paths.now, key] };
      const dropsText = converts && values[1] === undefined && this.#field(inner, "now");
      if (dropsText && !this.#untouched(inner)) this.clash = true;
      else this.#value(inner);
    }
  }

  /** Whether a value is as it was in `from`, down to the identities of its characters. */
  #untouched(paths: Paths): boolean {
    const [from, , now] = this.#values(paths);
    const chars = (side: Side): unknown[] => {
      const prefix = `${paths[side].slice(1).join(".")}.`;
      const inside = Object.entries(this.#states[side].chars ?? {}).filter(([name]) => `${name}.`.startsWith(prefix));
      return inside.map(([, runs]) => runs).filter((runs) => runs.length > 0);
    };
    return equal(from, now) && (!this.#states.from.chars || equal(chars("from"), chars("now")));
  }

  #value(paths: Paths): void {
    const [from, to, now] = this.#values(paths);
    if (equal(from, to)) return;
    const kind = this.#field(paths, "now")?.kind;
    const sameKind = (side: Side, value: Json | undefined): boolean =>
      value === undefined || this.#field(paths, side)?.kind === kind;
    const isText = (kind === "rich" || kind === "plain") && sameKind("from", from) && sameKind("to", to);
    const holdsText = (["from", "to", "now"] as const).some((side) => this.#field(paths, side));
    if (isText && !(to === undefined && this.#untouched(paths))) this.#text(paths);
    else if (!holdsText && isObject(from) && isObject(to) && isObject(now)) this.object(paths);
    else if (!holdsText && isList(from) && isList(to) && isList(now)) this.#list(paths, from, to, now);
    else if (this.#untouched(paths)) this.edits.push({ op: "set", path: paths.now, value: to });
    else if (kind === "html" && typeof from === "string" && typeof to === "string") this.#text(paths);
  }

  #text(paths: Paths): void {
    const [from, to, now] = this.#values(paths);
    const state = (side: Side, value: Json | undefined): TextState => {
      const { chars } = this.#states[side];
      const rich = typeof value === "string" ? toRich(value) : ((value ?? []) as Rich);
      return { rich, chars: chars && (rich.length === 0 ? [] : chars[paths[side].slice(1).join(".")]) };
    };
    const delta = mergeText(state("from", from), state("to", to), state("now", now));
    if (!delta) this.clash = true;
    else if (delta.length > 0) this.edits.push({ op: "text", path: paths.now, delta });
  }

  #list(paths: Paths, from: Json[], to: Json[], now: Json[]): void {
    const [inTo, inNow] = [alignLists(from, to), alignLists(from, now)];
    const path = paths.now;
    const inner = (index: number): Paths => ({
      from: [...paths.from, index],
      to: [...paths.to, inTo[index] ?? -1],
      now: [...path, inNow[index] ?? -1],
    });
    // Edits inside items come first, while their indexes still hold.
    const removed = new Set<number>();
    const nowIndexOf = new Map<number, number>();
    from.forEach((_, index) => {
      const [target = -1, at = -1] = [inTo[index], inNow[index]];
      if (target >= 0) nowIndexOf.set(target, at);
      if (at < 0) return;
      if (target >= 0) this.#value(inner(index));
      else if (this.#untouched(inner(index))) removed.add(at);
      else this.clash = true;
    });
    for (const at of [...removed].sort((a, b) => b - a)) this.#splice(path, at, 1, []);

    // The items as they stand, each named by its index in `now`; a new item takes a number past those.
    const order = [...now.keys()].filter((at) => !removed.has(at));
    const kept = [...from.keys()].filter((index) => (inTo[index] ?? -1) >= 0);
    const displaced = outOfOrder(kept.map((index) => inTo[index] ?? 0));
    const moved = new Set(kept.filter((_, rank) => displaced.has(rank)).map((index) => inTo[index]));
    const [toKeys, nowKeys] = [keysOfList(to), new Set(keysOfList(now))];
    const matched = new Set(inNow);
    const theirs = new Set(now.filter((_, at) => !matched.has(at)).map(canonical));
    let previous = -1;
    to.forEach((item, target) => {
      const at = nowIndexOf.get(target);
      if (at === -1 || (at === undefined && nowKeys.has(toKeys?.[target] ?? ""))) return;
      if (at === undefined) {
        // Put back by hand already.
        if (theirs.size > 0 && theirs.delete(canonical(item))) return;
        const index = order.lastIndexOf(previous) + 1;
        order.splice(index, 0, now.length + target);
        this.#splice(path, index, 0, [item]);
      } else if (moved.has(target)) {
        const old = order.indexOf(at);
        order.splice(old, 1);
        const index = order.indexOf(previous) + 1;
        order.splice(index, 0, at);
        if (old !== index) this.edits.push({ op: "reorder", path, from: old, to: index });
      }
      previous = at ?? now.length + target;
    });
  }

  /** Joins neighbouring splices, so that a thousand new rows are one edit. */
  #splice(path: Path, at: number, remove: number, insert: Json[]): void {
    const last = this.edits.at(-1);
    if (last?.op === "splice" && last.path === path) {
      if (remove === 0 && at === last.at + last.insert.length) return void last.insert.push(...insert);
      if (remove === 1 && at === last.at - 1) return void Object.assign(last, { at, remove: last.remove + 1 });
    }
    this.edits.push({ op: "splice", path, at, remove, insert });
  }
}

/** A list of numbers, such as column widths, is one value. */
function isList(value: Json | undefined): value is Json[] {
  return Array.isArray(value) && !value.some((item) => typeof item === "number");
}
