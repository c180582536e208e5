import { outOfOrder } from "../out-of-order.js";
import { offsetMap, sequenceHunks } from "../rich/diff.js";
import { countsOf } from "./counts.js";
import { isRespelling } from "./text/words.js";

/** The features by which `pairUp` recognises an item, row, column or block in another version. */
export interface Look {
  /** If every entry on both sides has an `id`, they are paired by `id` alone. */
  id?: string;
  /** Keys to pair by equality, tried in order: the most reliable first, and last one that only compares the text. */
  keys: (string | undefined)[];
  words: string[];
  /** A row's first cell, or a column's. Two entries that alone have a name are one, wherever it has moved. */
  name?: string;
}

export interface Pairing {
  /** For each entry of `a`, its index in `b`, or -1. */
  map: Int32Array;
  /** Indexes in `a` that are unpaired, but may survive in rewritten form as an entry of `b`. */
  doubtful: Set<number>;
}

/** A word that occurs in more entries than this is too common to find candidates by. */
const MAX_ENTRIES_PER_WORD = 50;

/**
 * Pairs each entry of `a` with its later version in `b`: first by equal keys, then by shared words and position.
 * Entries that share no word are paired only if one has taken the other's place and `succeeds` accepts them. With
 * `wary`, an entry that has lost all of its distinguishing words is marked doubtful instead of paired.
 */
export function pairUp(a: Look[], b: Look[], succeeds: (from: number, to: number) => boolean, wary = false): Pairing {
  const ids = new Map(b.map(({ id }, index) => [id, index]));
  if ([...a, ...b].every(({ id }) => id !== undefined) && ids.size === b.length)
    return { map: Int32Array.from(a, ({ id }) => ids.get(id) ?? -1), doubtful: new Set() };
  const pairs = new Pairs(a, b);
  for (let rank = 0; rank < (a[0]?.keys.length ?? 0); rank++) pairs.addEqual(rank);
  pairs.addSimilar(wary);
  for (const [left, right] of pairs.gaps().values())
    if (left.length === right.length)
      for (const [rank, from] of left.entries())
        if (!pairs.doubtful.has(from) && succeeds(from, right[rank] as number)) pairs.add(from, right[rank] as number);
  pairs.findDoubts();
  return pairs;
}

class Pairs implements Pairing {
  readonly map: Int32Array;
  readonly doubtful = new Set<number>();
  readonly #taken = new Set<number>();
  readonly #a: Look[];
  readonly #b: Look[];
  #holders: Map<string, number> | undefined;
  #earlier: Map<string, number> | undefined;
  #names: Map<string | undefined, number> | undefined;

  constructor(a: Look[], b: Look[]) {
    [this.#a, this.#b, this.map] = [a, b, new Int32Array(a.length).fill(-1)];
  }

  add(from: number, to: number): void {
    this.map[from] = to;
    this.#taken.add(to);
  }

  addEqual(rank: number): void {
    const [left, right] = this.#free();
    const aKeys = left.map((index) => this.#a[index]?.keys[rank] ?? "\0a");
    const bKeys = right.map((index) => this.#b[index]?.keys[rank] ?? "\0b");
    const spare = new Map<string, number[]>();
    for (const [at, key] of [...bKeys.entries()].reverse())
      (spare.get(key) ?? spare.set(key, []).get(key))?.push(right[at] as number);
    // Entries with equal keys are paired in order. If the counts are equal, prefer pairing by index to the diff, unless
    // the diff pairs more.
    const byDiff = [
      ...offsetMap(
        left.length,
        sequenceHunks(aKeys, bKeys, () => 1),
      ),
    ];
    const byIndex = aKeys.map((key, at) => (left.length === right.length && key === bKeys[at] ? at : -1));
    const count = (map: number[]): number => map.filter((at) => at >= 0).length;
    (count(byIndex) >= count(byDiff) ? byIndex : byDiff).forEach((at, index) => {
      if (at >= 0) this.add(left[index] as number, right[at] as number);
    });
    for (const [at, from] of left.entries()) {
      const twins = this.map[from] === -1 && this.#a[from]?.words.length ? spare.get(aKeys[at] as string) : undefined;
      while (twins && this.#taken.has(twins.at(-1) as number)) twins.pop();
      if (twins?.length) this.add(from, twins.pop() as number);
    }
  }

  addSimilar(wary: boolean): void {
    const places = new Map<number, { gap: number; rank?: number }>();
    const toPlaces = new Map<number, { gap: number; rank?: number }>();
    for (const [gap, [left, right]] of this.gaps()) {
      const even = left.length === right.length;
      for (const [rank, index] of left.entries()) places.set(index, { gap, rank: even ? rank : undefined });
      for (const [rank, index] of right.entries()) toPlaces.set(index, { gap, rank });
    }
    const byScore = new Map<number, [number, number][]>();
    for (const [from, to, shared] of this.#overlaps()) {
      const [old, now] = [this.#a[from], this.#b[to]].map((look) => [...new Set(look?.words)]) as [string[], string[]];
      const [dice, overlap] = [(2 * shared) / (old.length + now.length), shared / Math.min(old.length, now.length)];
      const [place, toPlace] = [places.get(from), toPlaces.get(to)];
      const stays = place?.gap === toPlace?.gap;
      if (!stays && dice <= 0.5 && overlap < 1 && this.#ownWords(from, to) < 2 && !this.#keepsName(from, to)) continue;
      // Favour the same first word: after a split or a join, the entry that has it counts as the original.
      const bonus =
        (old[0] === now[0] ? 0.3 : 0) + (stays ? 0.02 : 0) + (stays && place?.rank === toPlace?.rank ? 0.02 : 0);
      const score = overlap + 0.2 * dice + bonus;
      (byScore.get(score) ?? byScore.set(score, []).get(score))?.push([from, to]);
    }
    for (const [, all] of [...byScore].sort((x, y) => y[0] - x[0])) {
      const open = all.filter(
        ([from, to]) => this.map[from] === -1 && !this.#taken.has(to) && !this.doubtful.has(from),
      );
      const rivals = countsOf(open.flatMap(([from, to]) => [from, -1 - to]));
      for (const [from, to] of open) {
        const alone = rivals.get(from) === 1 && rivals.get(-1 - to) === 1;
        if (alone && !(wary && this.#lostItsName(from, to))) this.add(from, to);
        else this.doubtful.add(from);
      }
    }
  }

  /**
   * Whether `to` has none of the words that set `from` apart from the other entries of `a`. For example, the rows `Bob
   * | no | no` and `Cy | no | no` are similar, but probably not the same row.
   */
  #lostItsName(from: number, to: number): boolean {
    this.#earlier ??= countsOf(this.#a.flatMap(({ words }) => [...new Set(words)]));
    const [old, later] = [this.#a[from]?.words ?? [], this.#b[to]?.words ?? []];
    const own = old.filter((word) => this.#earlier?.get(word) === 1);
    const bare = (word: string): string => word.slice(word.indexOf(" ") + 1);
    const stands = (word: string): boolean => later.some((one) => one === word || isRespelling(bare(word), bare(one)));
    return own.includes(old[0] ?? "") && !own.some(stands) && later.some((word) => !old.includes(word));
  }

  /** How many words occur in both entries and in no other. */
  #ownWords(from: number, to: number): number {
    this.#holders ??= countsOf([...this.#a, ...this.#b].flatMap(({ words }) => [...new Set(words)]));
    const later = new Set(this.#b[to]?.words);
    return [...new Set(this.#a[from]?.words)].filter((word) => later.has(word) && this.#holders?.get(word) === 2)
      .length;
  }

  /** Whether both entries have the same name, and no other has it. */
  #keepsName(from: number, to: number): boolean {
    const name = this.#a[from]?.name;
    if (!name || name !== this.#b[to]?.name) return false;
    this.#names ??= countsOf([...this.#a, ...this.#b].map((look) => look.name));
    return this.#names.get(name) === 2;
  }

  findDoubts(): void {
    for (const [from] of this.#overlaps()) this.doubtful.add(from);
  }

  /** Groups the unpaired indexes of `a` and `b` by the in-order pair that they follow (its index in `b`, or -1). */
  gaps(): Map<number, [number[], number[]]> {
    const targets = [...this.map].filter((to) => to >= 0);
    const displaced = outOfOrder(targets);
    const anchors = new Set(targets.filter((_, rank) => !displaced.has(rank)));
    const gaps = new Map<number, [number[], number[]]>();
    const put = (gap: number, side: 0 | 1, index: number): void =>
      void (gaps.get(gap) ?? gaps.set(gap, [[], []]).get(gap))?.[side].push(index);
    let gap = -1;
    for (const [from, to] of this.map.entries()) {
      if (anchors.has(to)) gap = to;
      else if (to < 0) put(gap, 0, from);
    }
    gap = -1;
    for (const to of this.#b.keys()) {
      if (anchors.has(to)) gap = to;
      else if (!this.#taken.has(to)) put(gap, 1, to);
    }
    return gaps;
  }

  #free(): [number[], number[]] {
    return [
      [...this.#a.keys()].filter((index) => this.map[index] === -1),
      [...this.#b.keys()].filter((index) => !this.#taken.has(index)),
    ];
  }

  /** Yields `[index in a, index in b, number of shared words]` for unpaired entries that share a word. */
  *#overlaps(): Generator<[number, number, number]> {
    const [left, right] = this.#free();
    const entriesWith = new Map<string, number[]>();
    const wordsOf = new Map(right.map((to) => [to, new Set(this.#b[to]?.words)]));
    for (const [to, words] of wordsOf)
      for (const word of words) (entriesWith.get(word) ?? entriesWith.set(word, []).get(word))?.push(to);
    for (const from of left) {
      const words = [...new Set(this.#a[from]?.words)];
      const candidates = words
        .map((word) => entriesWith.get(word) ?? [])
        .filter(({ length }) => length <= MAX_ENTRIES_PER_WORD);
      for (const to of new Set(candidates.flat()))
        yield [from, to, words.filter((word) => wordsOf.get(to)?.has(word)).length];
    }
  }
}
