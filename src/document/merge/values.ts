import type { Catalog, Field } from "../catalog.js";
import type { BlockState } from "../changes.js";
import { canonical, equal, getAt, isObject, type Json, type JsonObject, keysOf, type Path } from "../json.js";
import { partsOf } from "../ops.js";
import { plainText } from "../rich/text.js";
import { isAlike } from "./alike.js";
import { asRich, fieldFinder, isList } from "./edits.js";
import type { Side } from "./order.js";
import { type Note, noteInto } from "./report.js";
import type { TextState, Texts } from "./texts.js";

/** The path of one value on each of the three sides. `now` is absent when others have removed its container. */
export type Paths = { from: Path; to: Path; now?: Path };

/**
 * Builds a merged value from `current`, the block's parts after the text merge. It is deferred because texts are merged
 * across all blocks at once.
 */
export type Build = (current: JsonObject) => Json | undefined;

type ListMerge = (values: Values, paths: Paths) => Build;

export interface States {
  from: BlockState;
  /** Absent for a block that the change removes. */
  to?: BlockState;
  /** Absent for a block that others have removed. */
  now?: BlockState;
}

/** The three-way merge of the JSON values in one block. */
export class Values {
  readonly catalog: Catalog;
  readonly states: States;
  readonly #texts: Texts;
  readonly #mergeList: ListMerge;
  readonly #fields: Record<Side, ReturnType<typeof fieldFinder> | undefined>;

  constructor(texts: Texts, states: States, mergeList: ListMerge) {
    [this.catalog, this.states, this.#texts, this.#mergeList] = [texts.catalog, states, texts, mergeList];
    const fields = (state?: BlockState): ReturnType<typeof fieldFinder> | undefined =>
      state && fieldFinder(this.catalog, state.block);
    this.#fields = { from: fields(states.from), to: fields(states.to), now: fields(states.now) };
  }

  at(side: Side, path: Path | undefined): Json | undefined {
    const state = this.states[side];
    return state && path && getAt(partsOf(state.block), path);
  }

  field(side: Side, path: Path | undefined): Field | undefined {
    return path && this.#fields[side]?.(path);
  }

  /** The Yjs id of the first character of the text at `path`. Undefined outside a room. */
  origin(side: Side, path: Path): string | undefined {
    return this.states[side]?.chars?.[path.slice(1).join(".")]?.[0]?.slice(0, 2).join(":");
  }

  /** The `Note` for a value. If its container has been removed, it records `applied` as `overtaken`. */
  note({ from, now }: Paths): Note {
    const path = now ?? from;
    const field = path.slice(path[0] === "data" ? 1 : 0).join(".") || undefined;
    const note = noteInto(this.#texts.parts, (this.states.now ?? this.states.from).block.id, field);
    return (outcome, text, reason): void =>
      !now && outcome === "applied" ? note("overtaken", text, "was deleted") : note(outcome, text, reason);
  }

  merge(paths: Paths): Build {
    const [from, to, now] = [this.at("from", paths.from), this.at("to", paths.to), this.at("now", paths.now)];
    const keep: Build = (current) => paths.now && getAt(current, paths.now);
    // What an editor changes merely by saving is not missed where its container is gone.
    if (equal(from, to) || (!paths.now && isAlike(from, to))) return keep;
    const fields = [this.field("from", paths.from), this.field("to", paths.to), this.field("now", paths.now)];
    const kind = fields.find(Boolean)?.kind;
    const shown = (value: Json | undefined): string =>
      kind ? plainText(asRich(value)) : typeof value === "string" ? value : canonical(value);
    const note = this.note(paths);
    if (paths.now && equal(from, now)) {
      note("applied", "");
      return (): Json | undefined => to;
    }
    // A key that is absent reads as an empty text.
    // A plugin's string merges as a string, also where an edit has shown it to be HTML.
    const alike = (field: Field | undefined): boolean => !!field && (field.kind === "rich") === (kind === "rich");
    if (kind && [from, to, now].every((value, side) => value === undefined || alike(fields[side]))) {
      this.#text(paths, note);
      return keep;
    }
    // Descend even if others removed the value, since its words may have moved to a place where the edit still applies.
    const all = now === undefined ? [from, to] : [from, to, now];
    const inner = now === undefined ? { ...paths, now: undefined } : paths;
    if (!kind && (all.every(isObject) || all.every(isList))) {
      const build = isObject(from) ? this.object(inner) : this.#mergeList(this, inner);
      return now === undefined ? keep : build;
    }
    if (paths.now && equal(to, now)) note("done", shown(to));
    else {
      // Skipping a change to an object or list could leave the block half in each shape, so that is a conflict.
      const reshapes = now !== undefined && [from, to, now].some((value) => isObject(value) || isList(value));
      note(
        reshapes && to !== undefined && from !== undefined ? "conflict" : "overtaken",
        shown(from ?? to),
        "had the same value changed",
      );
    }
    return keep;
  }

  /** Merges an object key by key. `own` has builders for the keys that the caller has merged itself. */
  object(paths: Paths, own = new Map<string, Build>()): Build {
    const [from, to] = [this.at("from", paths.from), this.at("to", paths.to)] as [JsonObject, JsonObject];
    const builds = [...new Set([...keysOf(to), ...keysOf(from)])].map((key): [string, Build] => [
      key,
      own.get(key) ?? this.merge(inside(paths, key)),
    ]);
    return (current): Json => {
      const merged = builds.map(([key, build]) => [key, build(current)]);
      const entries = [...Object.entries(getAt(current, paths.now ?? []) ?? {}), ...merged];
      return Object.fromEntries([...new Map(entries as [string, Json][])].filter(([, value]) => value !== undefined));
    };
  }

  /**
   * Handles the removal of a value that others have already removed. Its texts are still merged, in case their words
   * were moved rather than deleted. `skip` is a key not to descend into.
   */
  removeLost(path: Path, name: string, skip?: string): void {
    const before = this.#texts.size;
    const visit = (at: Path): void => {
      const [value, field] = [this.at("from", at), this.field("from", at)];
      if (field && plainText(asRich(value)).trim() !== "")
        this.#text({ from: at, to: ["none"] }, this.note({ from: at, to: at }));
      else if (!field && typeof value === "object" && value !== null)
        for (const key of Object.keys(value)) if (key !== skip) visit([...at, key]);
    };
    visit(path);
    if (this.#texts.size === before) this.note({ from: path, to: path })("removed", name);
  }

  #text(paths: Paths, note: Note): void {
    const side = (name: "from" | "to"): TextState => ({
      rich: asRich(this.at(name, paths[name])),
      chars: this.states[name]?.chars?.[paths[name].slice(1).join(".")],
    });
    const [field, now] = [this.field("now", paths.now), this.states.now];
    // If the field is gone, bypass `note`, which would record `applied` as `overtaken`: the words may be merged
    // elsewhere.
    const told = field ? note : noteInto(this.#texts.parts, this.states.from.block.id, paths.from.slice(1).join("."));
    const origin = { block: this.states.from.block, field: this.field("from", paths.from) };
    this.#texts.add(side("from"), side("to"), origin, now && field && { state: now, field }, told);
  }
}

export function inside({ from, to, now }: Paths, key: string | number): Paths {
  return { from: [...from, key], to: [...to, key], now: now && [...now, key] };
}
