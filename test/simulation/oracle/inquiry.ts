import type { Doc } from "../model.js";

/** Asks what may come of making the change from `from` to `to` in the document `now`. */
export interface Question {
  from: Doc;
  to: Doc;
  now: Doc;
  /** An undo skips a part that others have overtaken. An acceptance is refused for it. */
  way: "undo" | "accept";
  /** Whether the file gives items, rows and columns ids. */
  hasIds: boolean;
  /** Whether a cell holds a block, whose id may outlast its words though its row and column have none. */
  cellsAreBlocks?: boolean;
  /** Whether two words may be spelt alike. */
  repeats: boolean;
}

/** A part that an undo must report as skipped. */
export interface Skip {
  id: string;
  words: string[];
}

/** Thrown where the laws and the visible evidence do not fix a set of results. */
export class Unclear {
  readonly reason: string;

  constructor(reason: string) {
    this.reason = reason;
  }
}

const MAX_RESULTS = 500;

/** What the oracle finds while it works a question out. */
export class Inquiry {
  readonly from: Doc;
  readonly to: Doc;
  readonly way: Question["way"];
  readonly repeats: boolean;
  now: Doc;
  /** Items, rows and columns whose identity the text does not show for certain. */
  readonly blurred = new Set<string>();
  /** Why the answer may be CONFLICT, and why it must be. */
  readonly allowed = new Set<string>();
  readonly required = new Set<string>();
  readonly skips = new Map<string, Skip>();
  /** Whether an undo may name parts beyond `skips`. */
  mayName = false;
  #choices: { taken: number; of: number }[] = [];
  #asked = 0;

  constructor({ from, to, now, way, repeats }: Question) {
    [this.from, this.to, this.now, this.way, this.repeats] = [from, to, now, way, repeats];
  }

  allow(reason: string): void {
    this.allowed.add(reason);
    this.mayName = true;
  }

  /** Others have replaced or removed all that a part is about. */
  overtaken(reason: string, skip: Skip): void {
    if (this.way === "accept") this.required.add(reason);
    else this.skips.set(JSON.stringify(skip), skip);
  }

  /** One of several right ways to go on. `everyResult` tries each. */
  either<T>(options: T[]): T {
    if (options.length === 1) return options[0];
    this.#choices[this.#asked] ??= { taken: 0, of: options.length };
    return options[this.#choices[this.#asked++].taken];
  }

  /** Runs `merge` once for each way through its calls of `either`. */
  everyResult(merge: () => Doc): Doc[] {
    const results: Doc[] = [];
    do {
      this.#asked = 0;
      if (results.push(merge()) > MAX_RESULTS) throw new Unclear("too many right results");
      this.#choices.length = this.#choices.findLastIndex(({ taken, of }) => taken + 1 < of) + 1;
      if (this.#choices.length > 0) this.#choices[this.#choices.length - 1].taken++;
    } while (this.#choices.length > 0);
    return results;
  }
}
