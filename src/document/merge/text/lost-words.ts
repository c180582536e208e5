import { keyAt, type Spot } from "./whereabouts.js";
import { isContent } from "./words.js";

/** A phrase with no word that was lost in fewer places than this is too common to tell where it came from. */
const MAX_PLACES = 50;

/**
 * The words that are missing from texts which a change does not edit. They may have moved too, so a phrase among them
 * that turns up elsewhere need not be the change's own.
 */
export class LostWords {
  readonly #places = new Map<string, { keys: string[]; at: number }[]>();

  /** Each stretch is a run of tokens that one text has lost. */
  constructor(stretches: string[][] = []) {
    for (const keys of stretches) {
      for (const [at, key] of keys.entries()) {
        if (!isContent(key)) continue;
        const places = this.#places.get(key) ?? [];
        places.push({ keys, at });
        this.#places.set(key, places);
      }
    }
  }

  /**
   * Looks among them for the arrived tokens of `run` from `first` to `last`. If words next to those came along, it gives
   * all that came together. If they are all that another text lost, they may be either text's, and it gives "either".
   */
  claimTo(run: Spot[], first: number, last: number): Spot[] | "either" | undefined {
    let isDisputed = false;
    for (const { start, end, isAll } of this.#occurrences(run, first, last)) {
      const neighbours = [...run.slice(start, first), ...run.slice(last + 1, end)];
      if (last > first && neighbours.some((spot) => isContent(keyAt(spot)))) return run.slice(start, end);
      isDisputed ||= isAll;
    }
    return isDisputed ? "either" : undefined;
  }

  /** If a text has lost the tokens of `run` from `first` to `last`: where in `run` all that it lost with them starts and ends. */
  extentOf(run: Spot[], first: number, last: number): [number, number] | undefined {
    const [found] = this.#occurrences(run, first, last);
    return found && [found.start, found.end];
  }

  /** Each place where the phrase was lost, with how far `run` agrees with it, and whether no other word was lost there. */
  *#occurrences(run: Spot[], first: number, last: number): Generator<{ start: number; end: number; isAll: boolean }> {
    const phrase = run.slice(first, last + 1).map(keyAt);
    const counts = phrase.map((key) => (isContent(key) ? (this.#places.get(key)?.length ?? 0) : Infinity));
    const rarest = first + counts.indexOf(counts.reduce((a, b) => Math.min(a, b)));
    const places = this.#places.get(keyAt(run[rarest] as Spot)) ?? [];
    for (const { keys, at } of places.length > MAX_PLACES ? [] : places) {
      const shift = at - rarest;
      const matches = (index: number): boolean => !!run[index] && keyAt(run[index]) === keys[index + shift];
      let [start, end] = [rarest, rarest + 1];
      while (matches(start - 1)) start--;
      while (matches(end)) end++;
      if (start > first || end <= last) continue;
      yield {
        start,
        end,
        isAll: !keys.some((key, index) => isContent(key) && (index < first + shift || index > last + shift)),
      };
    }
  }
}
