// History holds each touched block whole, before and after. For a long list that is megabytes for one word. So a state
// stores such a block once, as a base, and the entries of later saves say only how they differ from it.
import { nanoid } from "nanoid";
import type { BlockChange, BlockState } from "../document/changes.js";
import type { JsonObject } from "../document/json.js";
import {
  applyDifference,
  applyTextDifference,
  type Difference,
  differenceOf,
  type TextDifference,
  textDifferenceOf,
} from "../document/sharing/difference.js";
import type { Entry } from "./records.js";

/** The shortest `source` of a block that gets a base. */
const LONG_BLOCK = 32 * 1024;
/** Differences add up over a run of edits. Past this length, or a quarter of the block's, a new base is cheaper. */
const MAX_DIFFERENCE = 64 * 1024;

export interface Base {
  key: string;
  data: JsonObject;
  source: string;
}

/** A change whose two blocks have empty `data` and no `source`. */
interface PackedChange extends BlockChange {
  packed?: { base: string; source: TextDifference; before: Difference; after: Difference };
}

/** An entry as it is stored. */
export interface PackedEntry extends Entry {
  /** The keys of its bases, and about the bytes that it would take whole, which is how it counts against the limits. */
  bases?: { keys: string[]; size: number };
}

/** The bases that this process has in memory for one database. Each goes with the last block that is built on it. */
export class Bases {
  static readonly #byDatabase = new WeakMap<object, Bases>();
  readonly #byData = new WeakMap<JsonObject, Base>();
  readonly #byKey = new Map<string, WeakRef<Base>>();
  readonly #packed = new WeakMap<Entry, PackedEntry>();

  static of(database: object): Bases {
    const bases = Bases.#byDatabase.get(database) ?? new Bases();
    Bases.#byDatabase.set(database, bases);
    return bases;
  }

  /** The entry to store, and the bases that must be stored with it unless they are already. */
  pack(entry: Entry): { entry: PackedEntry; bases: Base[] } {
    const bases: Base[] = [];
    const blocks = entry.changes?.blocks.map((change) => this.#packChange(change, bases));
    if (!entry.changes || !blocks || bases.length === 0) return { entry, bases };
    const size = bases.reduce((sum, { source }) => sum + 2 * source.length, 0);
    const packed = {
      ...entry,
      changes: { ...entry.changes, blocks },
      bases: { keys: bases.map(({ key }) => key), size },
    };
    this.#packed.set(entry, packed);
    return { entry: packed, bases };
  }

  /** What `pack` made of an entry. One that was read back from an intent is in that form already. */
  packed(entry: Entry): PackedEntry {
    return this.#packed.get(entry) ?? entry;
  }

  held(key: string): Base | undefined {
    return this.#byKey.get(key)?.deref();
  }

  hold(base: Base): Base {
    for (const key of this.#byKey.keys()) if (!this.held(key)) this.#byKey.delete(key);
    this.#byKey.set(base.key, new WeakRef(base));
    return base;
  }

  #packChange(change: BlockChange, used: Base[]): PackedChange {
    const { before, after } = change;
    const source = before?.block.source ?? "";
    if (!before || !after || after.block.source !== undefined || source.length < LONG_BLOCK) return change;
    const most = Math.min(MAX_DIFFERENCE, source.length / 4);
    const builtOn = (base: Base): PackedChange | undefined => {
      const text = textDifferenceOf(base.source, source, most);
      const [from, to] = text ? [before, after].map(({ block }) => differenceOf(base.data, block.data)) : [];
      if (!text || !from || !to || JSON.stringify(to).length > most) return undefined;
      used.push(this.hold(base));
      // Its own data may lead to the base before it, which would then never leave the memory.
      for (const data of [base.data, after.block.data]) this.#byData.set(data, base);
      const packed = { base: base.key, source: text, before: from, after: to };
      return { ...change, before: withContent(before, {}), after: withContent(after, {}), packed };
    };
    const earlier = this.#byData.get(before.block.data);
    return (earlier && builtOn(earlier)) ?? builtOn({ key: nanoid(), data: before.block.data, source }) ?? change;
  }
}

/** An entry with its blocks whole again. If a base has expired while it was being read, its changes are unknown. */
export function unpack({ bases: _, ...entry }: PackedEntry, bases: (Base | undefined)[]): Entry {
  if (!entry.changes || bases.length === 0) return entry;
  if (bases.includes(undefined)) return { ...entry, changes: null };
  const blocks = entry.changes.blocks.map(({ packed, ...change }: PackedChange): BlockChange => {
    const base = packed && bases.find((one) => one?.key === packed.base);
    if (!packed || !base || !change.before || !change.after) return change;
    const dataOf = (difference: Difference): JsonObject => applyDifference(base.data, difference) as JsonObject;
    return {
      ...change,
      before: withContent(change.before, dataOf(packed.before), applyTextDifference(base.source, packed.source)),
      after: withContent(change.after, dataOf(packed.after)),
    };
  });
  return { ...entry, changes: { ...entry.changes, blocks } };
}

function withContent(state: BlockState, data: JsonObject, source?: string): BlockState {
  return { ...state, block: { ...state.block, data, source } };
}
