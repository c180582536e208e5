import type { BlockState, Changes } from "../document/changes.js";
import { type Alias, type BlockChars, type CharRun, pushRun } from "../document/chars.js";
import { equal } from "../document/json.js";
import { sameContent } from "../document/model.js";
import { plainText } from "../document/rich/text.js";
import { type Catalog, textOf } from "../document/types/catalog.js";

/**
 * An undo types deleted characters again, under new identities. Mapping them back to their first ones lets older
 * history entries go on recognising them.
 */
export class Aliases {
  readonly #byClient = new Map<number, Alias[]>();

  constructor(aliases: Alias[]) {
    for (const alias of aliases.toSorted((a, b) => a[1] - b[1])) {
      const ofClient = this.#byClient.get(alias[0]);
      if (ofClient) ofClient.push(alias);
      else this.#byClient.set(alias[0], [alias]);
    }
  }

  /** An alias always points at an older identity, so following them ends. */
  resolve(chars: BlockChars): BlockChars {
    return Object.fromEntries(Object.entries(chars).map(([field, runs]) => [field, this.#runs(runs)]));
  }

  resolveChanges(changes: Changes): Changes {
    const state = (given: BlockState | null): BlockState | null =>
      given?.chars ? { ...given, chars: this.resolve(given.chars) } : given;
    return {
      ...changes,
      blocks: changes.blocks.map((change) => ({ ...change, before: state(change.before), after: state(change.after) })),
    };
  }

  #runs(runs: CharRun[]): CharRun[] {
    const resolved: CharRun[] = [];
    for (const [client, start, length] of runs) {
      const aliases = this.#byClient.get(client) ?? [];
      const end = start + length;
      for (let [clock, index] = [start, firstEndingAfter(aliases, start)]; clock < end; ) {
        const [, from = end, span = 0, oldClient = 0, oldClock = 0] = aliases[index] ?? [];
        const until = Math.min(end, clock < from ? from : from + span);
        if (clock < from) pushRun(resolved, [client, clock, until - clock]);
        else {
          for (const run of this.#runs([[oldClient, oldClock + clock - from, until - clock]])) pushRun(resolved, run);
          index++;
        }
        clock = until;
      }
    }
    return resolved;
  }
}

function firstEndingAfter(aliases: Alias[], clock: number): number {
  let [low, high] = [0, aliases.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    const [, from = 0, span = 0] = aliases[middle] ?? [];
    if (from + span <= clock) low = middle + 1;
    else high = middle;
  }
  return low;
}

type Char = { client: number; clock: number; unit: string };

function charsOf({ block, chars = {} }: BlockState, catalog: Catalog): Char[] {
  return catalog
    .fields(block)
    .filter((field) => Object.hasOwn(chars, field.name))
    .flatMap((field) => {
      const text = plainText(textOf(block, field));
      let offset = 0;
      return (chars[field.name] ?? []).flatMap(([client, clock, length]) =>
        Array.from({ length }, (_, step) => ({ client, clock: clock + step, unit: text[offset++] ?? "" })),
      );
    });
}

/**
 * Moving an item of a Y.Array types its text again. Its undo and redo may each move the neighbour instead, so the
 * characters that the move typed must stand for the ones that it replaced.
 */
export function movedAliases(catalog: Catalog, before: BlockState, after: BlockState): Alias[] {
  const texts = ({ block }: BlockState): string[] =>
    catalog
      .fields(block)
      .map((field) => plainText(textOf(block, field)))
      .sort();
  const [earlier, later] = [texts(before), texts(after)];
  if (earlier.length < 2 || !equal(earlier, later)) return [];
  const old = new Set(charsOf(before, catalog).map(({ client, clock }) => `${client}:${clock}`));
  const isNew = (client: number, clock: number): boolean => !old.has(`${client}:${clock}`);
  return newAliases(catalog, { wanted: before, undone: after, result: after }, isNew);
}

/**
 * The aliases for one block that an undo has just written. `wanted` is the state that it went back to and `undone` the
 * one that it left, both with first identities; `isNew` tells the characters that the undo typed.
 */
export function newAliases(
  catalog: Catalog,
  { wanted, undone, result }: { wanted: BlockState; undone: BlockState | null; result: BlockState },
  isNew: (client: number, clock: number) => boolean,
): Alias[] {
  const aliases: Alias[] = [];
  const link = (typed: Char, old: Char): void => {
    const last = aliases.at(-1);
    const continues =
      last && last[1] + last[2] === typed.clock && last[3] === old.client && last[4] + last[2] === old.clock;
    if (continues) last[2]++;
    else aliases.push([typed.client, typed.clock, 1, old.client, old.clock]);
  };
  const [old, now] = [charsOf(wanted, catalog), charsOf(result, catalog)];
  if (old.length === now.length && sameContent(wanted.block, result.block)) {
    now.forEach((char, index) => {
      if (isNew(char.client, char.clock)) link(char, old[index] as Char);
    });
    return aliases;
  }
  // An undo types only what its batch deleted, and in the same order.
  const kept = new Set((undone ? charsOf(undone, catalog) : []).map(({ client, clock }) => `${client}:${clock}`));
  const deleted = old.filter(({ client, clock }) => !kept.has(`${client}:${clock}`));
  let at = 0;
  for (const char of now.filter(({ client, clock }) => isNew(client, clock))) {
    while (at < deleted.length && deleted[at]?.unit !== char.unit) at++;
    const match = deleted[at++];
    if (match) link(char, match);
  }
  return aliases;
}
