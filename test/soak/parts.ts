import { seedsFrom } from "../simulation/dialects/index.js";
import { simulate } from "../simulation/run.js";
import { report, type Tally } from "../simulation/tally.js";

export interface Report {
  seed: number;
  /** The kind of failure. A traced seed that passed has none. */
  kind?: string;
  text: string;
}

export interface Outcome {
  /** Counts, or groups of counts, which are added up over the whole run. */
  tally: object;
  reports: Report[];
}

/** One long test, made of seeds that each stand alone. */
export interface Part {
  /** How many seeds a whole run has. */
  total: number;
  /** How many seeds a worker is given at a time. */
  shard: number;
  /** A shard that takes longer than this is taken to hang. */
  limitMs: number;
  seeds(first: number, count: number): number[];
  run(seeds: number[], options?: { traced?: boolean }): Promise<Outcome>;
  describe(tally: object): string;
}

export const PARTS: Record<string, Part> = {
  histories: {
    total: 100_000,
    shard: 100,
    limitMs: 900_000,
    seeds: seedsFrom,
    run: simulate,
    describe: (tally) => report(tally as Tally),
  },
};
