import { equal } from "../json.js";
import { type Hunk, offsetMap, sequenceHunks } from "../rich/diff.js";
import { type Marks, markOf, type Rich, tidy } from "../rich/text.js";
import { changedTokens } from "./align-words.js";
import { isSameMark } from "./alike.js";
import type { CurrentText, Phrase } from "./current-text.js";
import { changedMarks } from "./edits.js";
import type { Follower } from "./follow.js";
import type { Note, Outcome } from "./report.js";
import { adjoin, keyAt, type Spot, Whereabouts } from "./whereabouts.js";
import { isContent, type Words } from "./words.js";

/** An undo takes its words out from among those that others typed between them. To apply a change so is a conflict. */
export type MergeMode = "undo" | "apply";

const REWRITTEN = "was rewritten in the same place";

/** Repeats the change `base` → `to` of one text, phrase by phrase, wherever its words stand now. */
export class TextMerge {
  readonly #base: Words;
  readonly #to: Words;
  readonly #where: Whereabouts;
  readonly #hunks: Hunk[];
  /** For each token of `base`, its index in `to`, or -1. */
  readonly #inTo: Int32Array;
  readonly #note: Note;
  #toInHome: Int32Array | undefined;

  constructor(base: Words, to: Words, home: CurrentText | undefined, note: Note) {
    [this.#base, this.#to, this.#note] = [base, to, note];
    this.#where = new Whereabouts(base, home);
    this.#hunks = changedTokens(base, to);
    this.#inTo = offsetMap(base.length, this.#hunks);
    // Words that others have put where the change puts them must not pass for ones that were carried off elsewhere.
    for (const { aStart, bStart, bEnd } of this.#hunks) {
      const written = bStart < bEnd ? this.#where.writtenAt(aStart) : [];
      const at = indexOfRun(written.map(keyAt), to.keys.slice(bStart, bEnd));
      for (const { text, index } of at < 0 ? [] : written.slice(at, at + bEnd - bStart)) text.claimed.add(index);
    }
  }

  /** Looks for the missing words that the change touches or stands beside. `follower` is called only if there are any. */
  follow(follower: () => Follower, fromCell: boolean): void {
    const changed = Uint8Array.from(this.#inTo, (target) => Number(target < 0));
    const needed = changed.map((flag, index) => flag || Number(this.#isRestyled(index)));
    for (const { aStart, aEnd } of this.#hunks) needed.fill(1, Math.max(0, aStart - 1), aEnd + 1);
    for (const [gap] of this.#changedGaps()) needed.fill(1, Math.max(0, gap - 1), gap + 1);
    if (needed.some((flag, index) => flag && !this.#where.spots[index]))
      follower().follow(this.#where, needed, changed, fromCell);
  }

  /** `isKept` tells the words that the change still has somewhere, so that deleting them here is moving them. */
  run(mode: MergeMode, isKept: (word: string) => boolean = (): boolean => false): void {
    for (const hunk of this.#hunks) {
      const [old, wanted] = [this.#base.phrase(hunk.aStart, hunk.aEnd), this.#to.phrase(hunk.bStart, hunk.bEnd)];
      const outcome = this.#spoilsMove(hunk, isKept) ? "conflict" : this.#phrase(hunk, mode);
      const moved = outcome === "removed" && this.#base.keys.slice(hunk.aStart, hunk.aEnd).some(isKept);
      this.#note(moved ? "done" : outcome, old || wanted, REWRITTEN);
    }
    this.#restyle();
    for (const [gap, toGap] of this.#changedGaps()) {
      const outcome = this.#gap(gap, toGap);
      const around = this.#base.phrase(Math.max(0, gap - 1), Math.min(gap + 1, this.#base.length));
      if (outcome) this.#note(outcome, around, REWRITTEN);
    }
  }

  /** Moved words are typed again as the change has them, which would leave behind what others did among them. */
  #spoilsMove({ aStart, aEnd }: Hunk, isKept: (word: string) => boolean): boolean {
    const where = this.#where;
    const standing = range(aStart, aEnd).filter((index) => where.spots[index]);
    const edited =
      standing.some((index) => this.#theirMarks(index).some(Boolean)) ||
      (standing.length > 0 && range(aStart + 1, aEnd).some((gap) => where.writtenAt(gap).length > 0));
    return edited && standing.some((index) => isKept(this.#base.keys[index] as string));
  }

  /** For each character of a standing token, the marks that others have changed. */
  #theirMarks(index: number): (Marks | undefined)[] {
    const { text, index: at } = this.#where.spots[index] as Spot;
    const [from, now] = [this.#base.start(index), text.words.start(at)];
    return range(0, text.plain ? 0 : this.#base.end(index) - from).map((step) => {
      const old = this.#base.segmentAt(from + step)?.marks;
      const changed = Object.entries(changedMarks(old, text.words.segmentAt(now + step)?.marks) ?? {});
      const meant = changed.filter(([key, value]) => !isSameMark(key, markOf(old, key), value ?? undefined));
      return meant.length > 0 ? Object.fromEntries(meant) : undefined;
    });
  }

  #phrase(hunk: Hunk, mode: MergeMode): Outcome {
    const { aStart, aEnd, bStart, bEnd } = hunk;
    if (this.#isMade(hunk)) return bStart < bEnd ? "done" : "removed";
    if (bStart === bEnd) return this.#delete(hunk, mode);
    if (aStart === aEnd) return this.#insert(hunk);
    const wanted = this.#to.keys.slice(bStart, bEnd);
    const written = [aStart, aEnd].some((gap) => indexOfRun(this.#where.writtenAt(gap).map(keyAt), wanted) >= 0);
    const standing = this.#wordsOf(hunk).some((index) => this.#where.spots[index]);
    if (written && !standing) return "done";
    if (!this.#where.isIntact(aStart, aEnd))
      return standing || this.#isTouched(aStart, aEnd) ? "conflict" : "overtaken";
    return written ? this.#delete(hunk, mode) : this.#replace(hunk);
  }

  /** Whether the place reads as `to` has it, neighbours included. Repeated words can hide that from a diff with `base`. */
  #isMade({ aStart, aEnd, bStart, bEnd }: Hunk): boolean {
    const { home, spots, carried, doubtful } = this.#where;
    const mayStand = (index: number): boolean => carried.has(index) || (bStart === bEnd && doubtful.has(index));
    if (!home || range(aStart, aEnd).some(mayStand)) return false;
    const reads = (indexOf: (index: number) => number, start: number, end: number, length: number): boolean => {
      const at = (index: number): number => (index < 0 ? -1 : index >= length ? home.words.length : indexOf(index));
      return range(start, end + 1).every((index) => at(index) === at(index - 1) + 1);
    };
    const inHome = (index: number): number => (spots[index]?.text === home ? spots[index].index : Number.NaN);
    if (reads(inHome, aStart, aEnd, this.#base.length)) return false;
    this.#toInHome ??= offsetMap(this.#to.length, changedTokens(this.#to, home.words));
    const map = this.#toInHome;
    return reads((index) => (map[index] === -1 ? Number.NaN : (map[index] as number)), bStart, bEnd, map.length);
  }

  /** The tokens that tell whether a phrase stands. Punctuation that outlasts all of its words is someone else's. */
  #wordsOf({ aStart, aEnd }: Hunk): number[] {
    const words = range(aStart, aEnd).filter((index) => isContent(this.#base.keys[index]));
    return words.length > 0 ? words : range(aStart, aEnd);
  }

  #hasNewWords(start: number, end: number): boolean {
    return range(start, end + 1).some((gap) => this.#where.writtenAt(gap).length > 0);
  }

  /** Whether a missing word may still be there, respelt or elsewhere. */
  #isTouched(start: number, end: number): boolean {
    const where = this.#where;
    return range(start, end).some((at) => !where.spots[at] && (where.doubtful.has(at) || where.isRespelt(at)));
  }

  #replace({ aStart, aEnd, bStart, bEnd }: Hunk): Outcome {
    const { text, index } = this.#where.spots[aStart] as Spot;
    const rich = this.#withTheirMarks(aStart, aEnd, this.#to.richPhrase(bStart, bEnd));
    if (!rich || (text.plain && rich.some(({ embed }) => embed))) return "conflict";
    const end = index + aEnd - aStart;
    text.replace(index, end, { words: this.#to, start: bStart, end: bEnd }, rich);
    for (const [gap, toGap, at] of [
      [aStart, bStart, index],
      [aEnd, bEnd, end],
    ] as const) {
      if (!equal(this.#base.richGap(gap), this.#to.richGap(toGap)) && this.#isSameGap(gap, { text, index: at }))
        this.#writeGap(gap, toGap, { text, index: at });
    }
    return "applied";
  }

  /** New words take the formatting that others gave to all of the old ones. Undefined when that would lose some of it. */
  #withTheirMarks(start: number, end: number, rich: Rich): Rich | undefined {
    const changes = range(start, end).flatMap((index) => this.#theirMarks(index));
    const [theirs] = changes;
    if (changes.some((change) => !equal(change, theirs))) return undefined;
    if (!theirs) return rich;
    const old = this.#base.segmentAt(this.#base.start(start))?.marks;
    const clashes = ({ marks }: Rich[number]): boolean =>
      Object.entries(theirs).some(([key, value]) =>
        [markOf(old, key), value ?? undefined].every((other) => !isSameMark(key, markOf(marks, key), other)),
      );
    if (rich.some(clashes)) return undefined;
    return tidy(rich.map((segment) => ({ ...segment, marks: { ...segment.marks, ...theirs } })));
  }

  #delete(hunk: Hunk, mode: MergeMode): Outcome {
    const { aStart, aEnd, bStart, bEnd } = hunk;
    const where = this.#where;
    if (this.#isTouched(aStart, aEnd)) return "conflict";
    const words = this.#wordsOf(hunk);
    const missing = words.filter((index) => !where.spots[index]);
    const replaced = missing.filter((index) => where.writtenAt(index).some((spot) => isContent(keyAt(spot))));
    const signsStand = range(aStart, aEnd).some((index) => where.spots[index]) && !this.#hasNewWords(aStart, aEnd);
    if (missing.length === words.length && !signsStand) return replaced.length > 0 ? "overtaken" : "removed";
    const writtenInside = range(aStart + 1, aEnd).some((gap) => where.writtenAt(gap).length > 0);
    // Once most of the words are someone else's, those that are left are part of their sentence.
    if (mode === "apply" ? writtenInside || replaced.length > 0 : 2 * replaced.length > words.length) return "conflict";

    const deletion = {
      phrase: { words: this.#base, start: aStart, end: aEnd },
      leaves: bStart === bEnd ? this.#to.richGap(bStart) : undefined,
    };
    for (const spot of where.spots.slice(aStart, aEnd)) spot?.text.delete(spot.index, deletion);
    for (const [start, end] of runsOf(missing, (index) => !where.spots[index]))
      this.#note(replaced.includes(start) ? "overtaken" : "removed", this.#base.phrase(start, end), REWRITTEN);
    return "applied";
  }

  #insert({ aStart: gap, bStart, bEnd }: Hunk): Outcome {
    const [where, to] = [this.#where, this.#to];
    const [wanted, written] = [to.keys.slice(bStart, bEnd), where.writtenAt(gap)];
    if (indexOfRun(written.map(keyAt), wanted) >= 0) return "done";
    const place = this.#placeFor(gap, to.gap(bEnd) === "" && to.gap(bStart) !== "" && bEnd < to.length);
    if (!place) return where.home || where.doubtful.size + where.carried.size > 0 ? "conflict" : "overtaken";
    const { text, index, hugs } = place;
    const phrase: Phrase = { words: to, start: bStart, end: bEnd };
    if (text.plain && to.richPhrase(bStart, bEnd).some(({ embed }) => embed)) return "conflict";

    // Others may have typed some of the words themselves, and those must not come twice.
    const typed = written.map(keyAt);
    const hunks = sequenceHunks(wanted, typed, () => 1);
    const shared = wanted.filter(
      (key, at) => isContent(key) && !hunks.some((h) => h.aStart <= at && at < h.aEnd),
    ).length;
    const [first, last] = [written[0], written.at(-1)];
    if (shared > 0 && first && last && hunks.every((hunk) => hunk.bStart === hunk.bEnd)) {
      for (const hunk of hunks) {
        const rest = { words: to, start: bStart + hunk.aStart, end: bStart + hunk.aEnd };
        const [spot, after] = hunk.bStart > 0 ? [written[hunk.bStart - 1] as Spot, 1] : [first, 0];
        const replaces = spot.text.words.richGap(spot.index + after);
        spot.text.insert(spot.index + after, { phrase: rest, replaces, hugs: after ? "left" : "right" });
      }
      return "applied";
    }
    if (shared > 0 && hunks.every((hunk) => hunk.aStart === hunk.aEnd)) return "done";
    if (2 * shared > wanted.filter(isContent).length) return "conflict";
    text.insert(index, { phrase, replaces: this.#base.richGap(gap), hugs });
    return "applied";
  }

  /** The gap where words go that were written at a gap of `base`: beside a neighbour, at best one that has not moved. */
  #placeFor(gap: number, prefersRight: boolean): (Spot & { hugs: "left" | "right" }) | undefined {
    const { spots, carried, doubtful, home } = this.#where;
    const [left, right] = [spots[gap - 1], spots[gap]];
    const strayed = (index: number): boolean => carried.has(index) && spots[index]?.text === home;
    if (right && (!left || (prefersRight && !strayed(gap)) || (strayed(gap - 1) && !carried.has(gap))))
      return { ...right, hugs: "right" };
    if (left) return { text: left.text, index: left.index + 1, hugs: "left" };
    const [before, after] = this.#where.around(gap);
    const text = (spots[before] ?? spots[after])?.text ?? home;
    if (!text || doubtful.has(gap - 1) || doubtful.has(gap)) return undefined;
    if (gap === 0) return { text, index: 0, hugs: "left" };
    return gap === this.#base.length ? { text, index: text.words.length, hugs: "right" } : undefined;
  }

  #isRestyled(index: number): boolean {
    const target = this.#inTo[index] ?? -1;
    if (target < 0) return false;
    const [from, to] = [this.#base.start(index), this.#to.start(target)];
    for (let step = 0; step < this.#base.end(index) - from; step++)
      if (!equal(this.#base.segmentAt(from + step)?.marks, this.#to.segmentAt(to + step)?.marks)) return true;
    return false;
  }

  /** Changes the marks of the words that stay, and reports each run of words with one outcome as a part. */
  #restyle(): void {
    const outcomes = this.#base.keys.map((_, index): Outcome | undefined => {
      if (!this.#isRestyled(index)) return undefined;
      const spot = this.#where.spots[index];
      if (!spot) return this.#isTouched(index, index + 1) ? "conflict" : "overtaken";
      const [from, to] = [this.#base.start(index), this.#to.start(this.#inTo[index] as number)];
      return this.#format(from, to, this.#base.end(index) - from, spot.text, spot.text.words.start(spot.index));
    });
    for (let [start, end] = [0, 1]; start < outcomes.length; end++) {
      const outcome = outcomes[start];
      if (end < outcomes.length && outcomes[end] === outcome) continue;
      if (outcome) this.#note(outcome, this.#base.phrase(start, end), "was formatted or rewritten in the same place");
      start = end;
    }
  }

  /** Changes each mark only where it still holds its value from `base`. */
  #format(from: number, to: number, length: number, text: CurrentText, at: number): Outcome {
    let [applied, overtaken] = [false, false];
    for (let step = 0; step < length; step++) {
      const [old, now] = [this.#base.segmentAt(from + step)?.marks, text.words.segmentAt(at + step)?.marks];
      const marks: Marks = {};
      for (const [key, value] of Object.entries(changedMarks(old, this.#to.segmentAt(to + step)?.marks) ?? {})) {
        const [had, has] = [markOf(old, key), markOf(now, key)];
        if (equal(has, value ?? undefined)) continue;
        if (isSameMark(key, had, has) && !text.plain) marks[key] = value;
        else overtaken ||= !isSameMark(key, has, value ?? undefined);
      }
      if (Object.keys(marks).length === 0) continue;
      text.format(at + step, marks);
      applied = true;
    }
    return overtaken ? "overtaken" : applied ? "applied" : "done";
  }

  /** The gaps between tokens that stay, where the change altered the white space or its marks. Each has its index in `to`. */
  #changedGaps(): [number, number][] {
    const [base, to] = [this.#base, this.#to];
    const target = (index: number): number => {
      const at = index < 0 ? -1 : index >= base.length ? to.length : (this.#inTo[index] as number);
      return at < 0 && index >= 0 ? Number.NaN : at;
    };
    const hasMarks = [base, to].some(({ rich }) => rich.some(({ marks }) => marks));
    return range(0, base.length + 1).flatMap((gap): [number, number][] => {
      const at = target(gap);
      if (at !== target(gap - 1) + 1) return [];
      const same = base.gap(gap) === to.gap(at) && (!hasMarks || equal(base.richGap(gap), to.richGap(at)));
      return same ? [] : [[gap, at]];
    });
  }

  /** The marks of a space are no part of their own: they go with the words on either side. */
  #gap(gap: number, toGap: number): Outcome | undefined {
    const { spots, home } = this.#where;
    const [left, right] = [spots[gap - 1], spots[gap]];
    const edge = home && (gap === 0 ? 0 : gap === this.#base.length ? home.words.length : undefined);
    const candidates = [
      left && { text: left.text, index: left.index + 1 },
      right,
      home && edge !== undefined && !left && !right ? { text: home, index: edge } : undefined,
    ].filter((spot) => spot !== undefined);
    const same = candidates.filter((spot) => this.#isSameGap(gap, spot));
    const spot = same.find(({ text, index }) => equal(text.words.richGap(index), this.#base.richGap(gap))) ?? same[0];
    const wanted = this.#to.gap(toGap);
    const respaces = this.#base.gap(gap) !== wanted;
    // White space that others have typed beside now parts their words too.
    const shared = wanted === "" && !!left && !!right && !adjoin(left, right);
    if (spot && !shared) this.#writeGap(gap, toGap, spot);
    if (!respaces) return undefined;
    if (spot && !shared) return "applied";
    return candidates.some(({ text, index }) => text.words.gap(index) === wanted) ? "done" : "overtaken";
  }

  #isSameGap(gap: number, { text: { words }, index }: Spot): boolean {
    const atSameEdges = (gap === 0) === (index === 0) && (gap === this.#base.length) === (index === words.length);
    return atSameEdges && words.gap(index) === this.#base.gap(gap);
  }

  #writeGap(gap: number, toGap: number, { text, index }: Spot): void {
    const old = this.#base.gap(gap);
    if (old !== this.#to.gap(toGap)) text.setGap(index, this.#to.richGap(toGap));
    else this.#format(this.#base.end(gap - 1), this.#to.end(toGap - 1), old.length, text, text.words.end(index - 1));
  }
}

function range(start: number, end: number): number[] {
  return Array.from({ length: Math.max(0, end - start) }, (_, step) => start + step);
}

/** Where `keys` has all of `wanted` in a row, or -1. */
function indexOfRun(keys: string[], wanted: string[]): number {
  if (keys.length < wanted.length) return -1;
  const joined = `\n${keys.join("\n")}\n`;
  const at = joined.indexOf(`\n${wanted.join("\n")}\n`);
  return at < 0 ? -1 : joined.slice(0, at).split("\n").length - 1;
}

/** Ascending indexes as ranges. A range runs on over the indexes between them that `bridges` accepts. */
function runsOf(indexes: number[], bridges: (index: number) => boolean): [number, number][] {
  const runs: [number, number][] = [];
  for (const index of indexes) {
    const last = runs.at(-1);
    if (last && range(last[1], index).every(bridges)) last[1] = index + 1;
    else runs.push([index, index + 1]);
  }
  return runs;
}
