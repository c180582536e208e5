import { equal } from "../../json.js";
import { type Hunk, offsetMap, sequenceHunks } from "../../rich/diff.js";
import type { Note, Outcome } from "../report.js";
import { changedTokens, sameTokens } from "./align-words.js";
import type { CurrentText, Phrase } from "./current-text.js";
import { disputedElsewhere, disputedInPlace } from "./disputed.js";
import type { Follower } from "./follow.js";
import { MarkMerge } from "./marks.js";
import { BREAK, breakAt } from "./sentences.js";
import { adjoin, keyAt, type Spot, Whereabouts } from "./whereabouts.js";
import { isContent, range, type Words } from "./words.js";

/**
 * Decides what happens when a change deletes a phrase that others have since typed inside. `undo` deletes around their
 * words; `apply` reports a conflict.
 */
export type MergeMode = "undo" | "apply";

const REWRITTEN = "was rewritten in the same place";

/** Three-way merge of one text: applies the change `base` → `to` phrase by phrase, wherever its words are now. */
export class TextMerge {
  readonly #base: Words;
  readonly #to: Words;
  readonly #where: Whereabouts;
  readonly #hunks: Hunk[];
  /** For each token of `base`, its index in `to`, or -1. */
  readonly #inTo: Int32Array;
  readonly #note: Note;
  readonly #marks: MarkMerge;
  #toInHome: Int32Array | undefined;
  #toKeys: Set<string> | undefined;

  constructor(base: Words, to: Words, home: CurrentText | undefined, note: Note) {
    [this.#base, this.#to, this.#note] = [base, to, note];
    this.#where = new Whereabouts(base, home);
    this.#hunks = changedTokens(base, to);
    this.#inTo = offsetMap(base.length, this.#hunks);
    this.#marks = new MarkMerge(this.#where, to, this.#inTo, note);
    // Claim the words that others typed where the change inserts the same ones, so that `Follower` does not take them
    // for moved text.
    for (const hunk of this.#hunks) {
      const { bStart, bEnd } = hunk;
      const written = bStart < bEnd ? this.#writtenNear(hunk, hunk.aStart) : [];
      if (written.length === 0) continue;
      const wanted = to.keys.slice(bStart, bEnd);
      const at = indexOfRun(written.map(keyAt), wanted);
      const shared = at < 0 ? sameTokens(wanted, written.map(keyAt)).map(([, index]) => written[index] as Spot) : [];
      const inPart = hunk.aStart === hunk.aEnd && shared.length === Math.min(wanted.length, written.length);
      for (const { text, index } of at >= 0 ? written.slice(at, at + wanted.length) : inPart ? shared : [])
        text.claimed.add(index);
    }
  }

  /** The tokens that others wrote at `gap`. If the hunk lies within one sentence, only those in that sentence. */
  #writtenNear({ bStart, bEnd }: Hunk, gap: number): Spot[] {
    const written = this.#where.writtenAt(gap);
    const ends = (at: number): boolean => breakAt(this.#to, at) >= BREAK.sentence;
    const [opens, closes] = [ends(bStart), ends(bEnd) || /^[.!?。！？]/.test(this.#to.keys[bEnd] ?? "")];
    if (written.length === 0 || (opens && closes) || range(bStart + 1, bEnd).some(ends)) return written;
    const breaks = (after: number): boolean[] =>
      written.map(({ text, index }) => breakAt(text.words, index + after) >= BREAK.sentence);
    const [first, last] = [breaks(0).indexOf(true), breaks(1).lastIndexOf(true)];
    return written.filter((_, at) => (!opens && (first < 0 || at < first)) || (!ends(bEnd) && at > last));
  }

  /**
   * Searches for missing tokens that the change edits or is adjacent to. `follower` is called only if there are any, or if
   * others wrote a phrase beside tokens that the change needs.
   */
  follow(follower: () => Follower, fromCell: boolean): void {
    const changed = Uint8Array.from(this.#inTo, (target) => Number(target < 0));
    const needed = changed.map((flag, index) => flag || Number(this.#marks.isChanged(index)));
    for (const { aStart, aEnd } of this.#hunks) needed.fill(1, Math.max(0, aStart - 1), aEnd + 1);
    for (const [gap] of this.#changedGaps()) needed.fill(1, Math.max(0, gap - 1), gap + 1);
    const where = this.#where;
    for (const index of disputedInPlace(where, needed, () => follower().lost)) where.dispute(index);
    if (!needed.some((flag, index) => flag && !where.spots[index])) return;
    follower().follow(where, needed, changed, fromCell);
    for (const index of disputedElsewhere(where)) where.dispute(index);
  }

  /**
   * Decides and reports every part. `isKept` says whether the change keeps a word somewhere, in which case deleting it
   * here is half of a move.
   */
  run(mode: MergeMode, isKept: (word: string) => boolean = (): boolean => false): void {
    for (const hunk of this.#hunks) {
      const [old, wanted] = [this.#base.phrase(hunk.aStart, hunk.aEnd), this.#to.phrase(hunk.bStart, hunk.bEnd)];
      const outcome = this.#spoilsMove(hunk, isKept) ? "conflict" : this.#phrase(hunk, mode);
      const moved = outcome === "removed" && this.#base.keys.slice(hunk.aStart, hunk.aEnd).some(isKept);
      this.#note(moved ? "done" : outcome, old || wanted, REWRITTEN);
    }
    this.#marks.run();
    for (const [gap, toGap] of this.#changedGaps()) {
      const outcome = this.#gap(gap, toGap);
      const around = this.#base.phrase(Math.max(0, gap - 1), Math.min(gap + 1, this.#base.length));
      if (outcome) this.#note(outcome, around, REWRITTEN);
    }
  }

  /**
   * Whether the hunk moves words that others have since edited or formatted. A move inserts the words as the change has
   * them, so those edits would be lost or left behind.
   */
  #spoilsMove({ aStart, aEnd, bStart, bEnd }: Hunk, isKept: (word: string) => boolean): boolean {
    const where = this.#where;
    const standing = range(aStart, aEnd).filter((index) => where.spots[index]);
    const edited =
      standing.some((index) => this.#marks.theirs(index).some(Boolean)) ||
      (standing.length > 0 && range(aStart + 1, aEnd).some((gap) => where.writtenAt(gap).length > 0)) ||
      // If others appended to the text, splitting off its end would put their words before the part that they followed.
      (aEnd === this.#base.length && standing.length > 1 && bStart === bEnd && where.writtenAt(aEnd).length > 0);
    return edited && standing.some((index) => isKept(this.#base.keys[index] as string));
  }

  #phrase(hunk: Hunk, mode: MergeMode): Outcome {
    const { aStart, aEnd, bStart, bEnd } = hunk;
    if (this.#isMade(hunk)) return bStart < bEnd ? "done" : "removed";
    if (bStart === bEnd) return this.#delete(hunk, mode);
    if (aStart === aEnd) return this.#insert(hunk);
    const wanted = this.#to.keys.slice(bStart, bEnd);
    const [left = [], right = []] = [aStart, aEnd].map((gap) => this.#writtenNear(hunk, gap).map(keyAt));
    // Punctuation that the change takes away still stands, even if others have replaced every word around it.
    const standing =
      this.#wordsOf(hunk).some((index) => this.#where.spots[index]) ||
      range(aStart, aEnd).some(
        (index) => this.#where.spots[index] && !wanted.includes(this.#base.keys[index] as string),
      );
    if (!standing && [left, right].some((keys) => indexOfRun(keys, wanted) >= 0)) return "done";
    // Others count as having typed the replacement only if it is directly beside the old phrase.
    const written = [left.slice(-wanted.length), right.slice(0, wanted.length)].some((keys) => equal(keys, wanted));
    if (!this.#where.isIntact(aStart, aEnd)) {
      if (standing || this.#signsStand(hunk) || this.#where.mayStand(aStart, aEnd)) return "conflict";
      return this.#where.isWrittenApart(aStart, aEnd, wanted) ? "done" : "overtaken";
    }
    return written ? this.#delete(hunk, mode) : this.#replace(hunk);
  }

  /**
   * Whether the current text already reads as `to` at this hunk, neighbours included. It diffs against `to`, because
   * repeated words can hide that in the diff against `base`.
   */
  #isMade({ aStart, aEnd, bStart, bEnd }: Hunk): boolean {
    const { home, spots, carried, doubtful } = this.#where;
    const mayStand = (index: number): boolean => carried.has(index) || (bStart === bEnd && doubtful.has(index));
    if (!home || range(aStart, aEnd).some(mayStand)) return false;
    const standing = range(aStart, aEnd).filter(
      (index) => spots[index] && (bStart < bEnd || isContent(this.#base.keys[index])),
    );
    if (standing.length > 0) this.#toKeys ??= new Set(this.#to.keys);
    if (standing.some((index) => !this.#toKeys?.has(this.#base.keys[index] as string))) return false;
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

  /**
   * The hunk's content tokens in `base`, or all its tokens if it is only punctuation. Punctuation that remains after
   * the words are gone may belong to what others wrote instead.
   */
  #wordsOf({ aStart, aEnd }: Hunk): number[] {
    const words = range(aStart, aEnd).filter((index) => isContent(this.#base.keys[index]));
    return words.length > 0 ? words : range(aStart, aEnd);
  }

  /** Whether any of the hunk's tokens remains with nothing written around it, so that even punctuation is its own. */
  #signsStand({ aStart, aEnd }: Hunk): boolean {
    const where = this.#where;
    return (
      range(aStart, aEnd).some((index) => where.spots[index]) &&
      range(aStart, aEnd + 1).every((gap) => where.writtenAt(gap).length === 0)
    );
  }

  #replace({ aStart, aEnd, bStart, bEnd }: Hunk): Outcome {
    const { text, index } = this.#where.spots[aStart] as Spot;
    const rich = this.#marks.withTheirs(aStart, aEnd, this.#to.richPhrase(bStart, bEnd));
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

  #delete(hunk: Hunk, mode: MergeMode): Outcome {
    const { aStart, aEnd, bStart, bEnd } = hunk;
    const where = this.#where;
    if (this.#where.mayStand(aStart, aEnd)) return "conflict";
    const words = this.#wordsOf(hunk);
    const missing = words.filter((index) => !where.spots[index]);
    const replaced = missing.filter((index) => where.writtenAt(index).some((spot) => isContent(keyAt(spot))));
    if (missing.length === words.length && !this.#signsStand(hunk))
      return replaced.length > 0 ? "overtaken" : "removed";
    const writtenInside = range(aStart + 1, aEnd).some((gap) => where.writtenAt(gap).length > 0);
    // An undo conflicts only if others replaced most of the words, since the remaining ones then belong to their
    // sentence.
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

  #insert(hunk: Hunk): Outcome {
    const [{ aStart: gap, bStart, bEnd }, where, to] = [hunk, this.#where, this.#to];
    const [wanted, written] = [to.keys.slice(bStart, bEnd), this.#writtenNear(hunk, gap)];
    if (indexOfRun(written.map(keyAt), wanted) >= 0 || where.isWrittenApart(gap, gap, wanted)) return "done";
    const [opens, closes] = [breakAt(to, bStart), breakAt(to, bEnd)];
    const clings = to.gap(bEnd) === "" && to.gap(bStart) !== "" && bEnd < to.length;
    const place = this.#placeFor(gap, clings || (opens >= BREAK.sentence && closes < BREAK.sentence));
    if (!place) return where.home || where.doubtful.size + where.carried.size > 0 ? "conflict" : "overtaken";
    const { text, index, hugs } = place;
    const phrase: Phrase = { words: to, start: bStart, end: bEnd };
    if (text.plain && to.richPhrase(bStart, bEnd).some(({ embed }) => embed)) return "conflict";

    // Others may have typed some of the same words here. Insert only the rest, so that none appears twice.
    const typed = written.map(keyAt);
    const hunks = sequenceHunks(wanted, typed, () => 1);
    const shared = wanted.filter(
      (key, at) => isContent(key) && !hunks.some((h) => h.aStart <= at && at < h.aEnd),
    ).length;
    const [first, last] = [written[0], written.at(-1)];
    if (shared > 0 && first && last && hunks.every((hunk) => hunk.bStart === hunk.bEnd)) {
      // The rest may have been typed too, and gone elsewhere with a neighbour.
      if (where.doubtful.has(gap - 1) || where.doubtful.has(gap)) return "conflict";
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
    const at = pastTheirWords(text, index, hugs, hugs === "left" ? opens : closes);
    text.insert(at, { phrase, replaces: this.#base.richGap(gap), hugs, marks: this.#marks.theirsAround(gap) });
    return "applied";
  }

  /**
   * Finds the current position for an insertion at `gap` of `base`: beside one of its two neighbours, preferably one
   * that has not moved. Undefined if there is no safe place.
   */
  #placeFor(gap: number, prefersRight: boolean): (Spot & { hugs: "left" | "right" }) | undefined {
    const { spots, carried, doubtful, home } = this.#where;
    const [left, right] = [spots[gap - 1], spots[gap]];
    const strayed = (index: number): boolean => carried.has(index) && spots[index]?.text === home;
    if (right && (!left || (prefersRight && !strayed(gap)) || (strayed(gap - 1) && !carried.has(gap))))
      return { ...right, hugs: "right" };
    if (left) return { text: left.text, index: left.index + 1, hugs: "left" };
    const [before, after] = this.#where.around(gap);
    const text = (spots[before] ?? spots[after])?.text ?? home;
    if (!text || range(before + 1, after).some((index) => doubtful.has(index))) return undefined;
    if (gap > 0 && gap < this.#base.length) return undefined;
    // If the nearest words were moved into another text, their end is not that text's end.
    const [nearest, step, ahead] = gap === 0 ? [spots[after], -1, -1] : [spots[before], 1, 0];
    const edge = gap === 0 ? 0 : text.words.length;
    let index = nearest ? nearest.index + ahead + 1 : edge;
    while (text.arrived[index + ahead]) index += step;
    return { text, index, hugs: (gap === 0) === (index === edge) ? "left" : "right" };
  }

  /** The gaps between unchanged tokens whose white space or marks the change alters, as `[gap in base, gap in to]`. */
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

  /**
   * Merges a change to one gap. Returns undefined if only its marks changed, since those are reported with the words.
   */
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
    // Do not remove a gap if its two tokens are no longer adjacent: it now separates words that others typed.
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
    else
      this.#marks.format(this.#base.end(gap - 1), this.#to.end(toGap - 1), old.length, text, text.words.end(index - 1));
  }
}

/**
 * Moves the insertion point of a whole sentence or line past what others added to its neighbour, to avoid splitting
 * that.
 */
function pastTheirWords(text: CurrentText, gap: number, hugs: "left" | "right", strength: number): number {
  let at = gap;
  const [step, ahead] = hugs === "left" ? [1, 0] : [-1, -1];
  while (strength >= BREAK.sentence && text.arrived[at + ahead] && breakAt(text.words, at) < strength) at += step;
  return at;
}

/** Where `keys` has all of `wanted` in a row, or -1. */
function indexOfRun(keys: string[], wanted: string[]): number {
  if (keys.length < wanted.length) return -1;
  const joined = `\n${keys.join("\n")}\n`;
  const at = joined.indexOf(`\n${wanted.join("\n")}\n`);
  return at < 0 ? -1 : joined.slice(0, at).split("\n").length - 1;
}

/** Groups ascending indexes into ranges. Two are joined if `bridges` accepts every index between them. */
function runsOf(indexes: number[], bridges: (index: number) => boolean): [number, number][] {
  const runs: [number, number][] = [];
  for (const index of indexes) {
    const last = runs.at(-1);
    if (last && range(last[1], index).every(bridges)) last[1] = index + 1;
    else runs.push([index, index + 1]);
  }
  return runs;
}
