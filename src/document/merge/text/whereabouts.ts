import { type Hunk, offsetMap } from "../../rich/diff.js";
import { countsOf } from "../counts.js";
import { alignWords } from "./align-words.js";
import type { CurrentText } from "./current-text.js";
import { isContent, isRespelling, range, type Words } from "./words.js";

/** A token of a text as it is now. */
export interface Spot {
  text: CurrentText;
  index: number;
}

/** `isRespelt` checks this many tokens at each end of what others wrote in a missing word's place. */
const NEARBY = 3;

/**
 * Tracks where each token of an earlier text, `base`, is now. `home` is the current state of that text, or undefined if
 * it was removed. `spots` has no entry for a token that was not found.
 */
export class Whereabouts {
  readonly base: Words;
  readonly home: CurrentText | undefined;
  readonly spots: (Spot | undefined)[];
  /** The tokens that were found elsewhere, after a split, a join or a move. */
  readonly carried = new Set<number>();
  /** The tokens that may have moved elsewhere, on evidence too weak to act on. */
  readonly doubtful = new Set<number>();
  #holes = new Map<number, Spot[]>();
  #nearest: [Int32Array, Int32Array] | undefined;

  constructor(base: Words, home: CurrentText | undefined) {
    [this.base, this.home] = [base, home];
    const { hunks, moved } = home ? alignWords(base, home.words) : { hunks: [], moved: [] };
    const map = home ? offsetMap(base.length, hunks) : new Int32Array();
    for (const index of home ? coincidences(base, home.words, hunks) : []) {
      map[index] = -1;
      this.doubtful.add(index);
    }
    home?.arrived.fill(1);
    this.spots = base.keys.map((_, index) => {
      const at = map[index] ?? -1;
      if (!home || at < 0) return undefined;
      home.arrived[at] = 0;
      return { text: home, index: at };
    });
    for (const [index, at] of moved) this.carry(index, { text: home as CurrentText, index: at });
  }

  carry(index: number, spot: Spot): void {
    this.forget(index);
    spot.text.arrived[spot.index] = 0;
    this.spots[index] = spot;
    this.carried.add(index);
    this.doubtful.delete(index);
  }

  /** Makes a token count as missing, and the one that it was matched with as written. */
  forget(index: number): void {
    const old = this.spots[index];
    if (old) old.text.arrived[old.index] = 1;
    this.spots[index] = undefined;
    this.carried.delete(index);
    [this.#holes, this.#nearest] = [new Map(), undefined];
  }

  /** Makes a token count as doubtful. The one that it was matched with is not searched, since it may be anyone's. */
  dispute(index: number): void {
    this.spots[index] = undefined;
    this.carried.delete(index);
    this.doubtful.add(index);
    [this.#holes, this.#nearest] = [new Map(), undefined];
  }

  /** The nearest `base` tokens before and after `gap` that have a spot: -1 and `base.length` where there is none. */
  around(gap: number): [number, number] {
    if (!this.#nearest) {
      const { length } = this.base;
      const [left, right] = [new Int32Array(length + 1).fill(-1), new Int32Array(length + 1).fill(length)];
      for (let at = 1; at <= length; at++) left[at] = this.spots[at - 1] ? at - 1 : (left[at - 1] as number);
      for (let at = length - 1; at >= 0; at--) right[at] = this.spots[at] ? at : (right[at + 1] as number);
      this.#nearest = [left, right];
    }
    return [this.#nearest[0][gap] as number, this.#nearest[1][gap] as number];
  }

  /** What others wrote at a gap, or in place of the missing tokens around it. */
  writtenAt(gap: number): Spot[] {
    const [left, right] = this.around(gap);
    const known = this.#holes.get(left);
    if (known) return known;
    const [before, after] = [this.spots[left], this.spots[right]];
    const holder = (before ?? after)?.text ?? this.home;
    const rightward = before ? arrivals(before, 1) : after || !holder ? [] : arrivals({ text: holder, index: -1 }, 1);
    const leftward = after ? arrivals(after, -1) : [];
    const meet = after && before?.text === after.text && before.index + rightward.length + 1 === after.index;
    const spots = meet ? rightward : [...rightward, ...leftward.reverse()];
    this.#holes.set(left, spots);
    return spots;
  }

  /**
   * Whether others have written `keys` in place of the tokens from `start` up to `end`, but then moved text so that
   * `writtenAt` misses them: they are still at that end of the text, or beside a neighbour that counts as missing.
   */
  isWrittenApart(start: number, end: number, keys: string[]): boolean {
    const { home, base, spots } = this;
    if (!home) return false;
    const holders = [this.around(start)[0], this.around(end)[1]].map((index) => spots[index]?.text ?? home);
    const arrivedAt = (text: CurrentText, first: number, run: (string | undefined)[]): boolean =>
      run.every((key, at) => text.arrived[first + at] && text.words.keys[first + at] === key);
    const arrived = (run: (string | undefined)[]): boolean =>
      [...new Set([home, ...holders])].some((text) => text.words.keys.some((_, at) => arrivedAt(text, at, run)));
    const [left, right] = holders.map((text) => text !== home);
    return !!(
      (start === 0
        ? right && arrivedAt(home, 0, keys)
        : !spots[start - 1] && arrived([base.keys[start - 1], ...keys])) ||
      (end === base.length
        ? left && arrivedAt(home, home.words.length - keys.length, keys)
        : !spots[end] && arrived([...keys, base.keys[end]]))
    );
  }

  /** Whether a missing word has had its letters changed, rather than being removed or replaced whole. */
  isRespelt(index: number): boolean {
    const [left, right] = this.around(index);
    if (index - left > NEARBY && right - index > NEARBY) return false;
    const all = this.writtenAt(index);
    // The words of a block that was joined to the end of this text were not written in place of any of its own.
    const join = right === this.base.length ? all.findIndex((spot) => spot.text.joins.has(spot.index)) : -1;
    const written = join < 0 ? all : all.slice(0, join);
    const near = [
      ...(index - left <= NEARBY ? written.slice(0, NEARBY) : []),
      ...(right - index <= NEARBY ? written.slice(-NEARBY) : []),
    ];
    return near.some((spot) => isRespelling(this.base.keys[index] as string, keyAt(spot)));
  }

  /** Whether any missing token from `start` up to `end` may still exist, respelt or moved. */
  mayStand(start: number, end: number): boolean {
    return range(start, end).some((at) => !this.spots[at] && (this.doubtful.has(at) || this.isRespelt(at)));
  }

  /** Whether the tokens from `start` up to `end` all still exist, with nothing inserted between them. */
  isIntact(start: number, end: number): boolean {
    for (let index = start; index < end; index++)
      if (!this.spots[index] || (index > start && !adjoin(this.spots[index - 1], this.spots[index]))) return false;
    return true;
  }
}

/** The tokens that the diff probably matched by chance: a repeated word, alone between two rewritten phrases. */
function coincidences(base: Words, now: Words, hunks: Hunk[]): number[] {
  const rewrites = ({ aStart, aEnd, bStart, bEnd }: Hunk): boolean => Math.min(aEnd - aStart, bEnd - bStart) > 1;
  const lone = hunks.flatMap((hunk, rank) => {
    const next = hunks[rank + 1];
    return next?.aStart === hunk.aEnd + 1 && rewrites(hunk) && rewrites(next) ? [hunk.aEnd] : [];
  });
  const counts = countsOf<string | undefined>(lone.length > 0 ? [...base.keys, ...now.keys] : []);
  return lone.filter((index) => isContent(base.keys[index]) && (counts.get(base.keys[index]) ?? 0) > 2);
}

export function keyAt({ text, index }: Spot): string {
  return text.words.keys[index] as string;
}

export function adjoin(left: Spot | undefined, right: Spot | undefined): boolean {
  return !!left && !!right && left.text === right.text && left.index + 1 === right.index;
}

function arrivals({ text, index }: Spot, step: 1 | -1): Spot[] {
  const spots: Spot[] = [];
  for (let at = index + step; text.arrived[at]; at += step) spots.push({ text, index: at });
  return spots;
}
