import { runFuzz } from "../fuzz/run.js";
import { runKills } from "../kills/run.js";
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

type Counted = (seeds: number[], options?: { traced?: boolean }) => Promise<{ counts: object; reports: Report[] }>;

/** A part whose seeds follow each other, and whose tally is a flat list of counts. */
const counted = (run: Counted): Pick<Part, "seeds" | "run" | "describe"> => ({
  seeds: (first, count) => Array.from({ length: count }, (_, at) => first + at),
  run: (seeds, options) => run(seeds, options).then(({ counts, reports }) => ({ tally: counts, reports })),
  describe: (tally) =>
    Object.entries(tally)
      .sort(([a], [b]) => a.localeCompare(b))
      .map(([name, count]) => `${String(count).padStart(8)}  ${name}`)
      .join("\n"),
});

export const PARTS: Record<string, Part> = {
  histories: {
    total: 100_000,
    shard: 100,
    limitMs: 900_000,
    seeds: seedsFrom,
    run: simulate,
    describe: (tally) => report(tally as Tally),
  },
  // Each seed has ten kills.
  kills: { total: 200, shard: 8, limitMs: 900_000, ...counted(runKills) },
  fuzz: { total: 100_000, shard: 1000, limitMs: 300_000, ...counted(runFuzz) },
};
