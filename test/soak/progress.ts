import { execFileSync } from "node:child_process";
import { appendFileSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { addTo } from "../simulation/tally.js";
import type { Outcome, Report } from "./parts.js";

interface Entry {
  commit: string;
  seeds: number[];
  tally: object;
  failed: Omit<Report, "text">[];
}

/** What a part of the soak has done so far, kept in `.soak/` with a line for each shard, so that a run can be resumed. */
export class Progress {
  readonly tally: object = {};
  /** How many seeds were first run on each commit. */
  readonly commits = new Map<string, number>();
  /** The kind of failure of each seed whose latest run failed. */
  readonly failing = new Map<number, string>();
  readonly everFailed = new Set<number>();
  readonly run = new Set<number>();
  readonly #commit = execFileSync("git", ["describe", "--always", "--dirty"], { encoding: "utf8" }).trim();
  readonly #folder: string;
  readonly #log: string;

  constructor(part: string, resume: boolean) {
    this.#folder = `.soak/${part}`;
    this.#log = `${this.#folder}/shards.jsonl`;
    if (!resume) rmSync(this.#folder, { recursive: true, force: true });
    mkdirSync(this.#folder, { recursive: true });
    if (!existsSync(this.#log)) return;
    for (const line of readFileSync(this.#log, "utf8").split("\n").slice(0, -1)) this.#count(JSON.parse(line));
  }

  traceOf(seed: number): string {
    return `${this.#folder}/${seed}.txt`;
  }

  add(seeds: number[], { tally, reports }: Outcome): void {
    // A failure that depends on timing may never replay, so its trace is kept.
    for (const { seed, text } of reports) writeFileSync(this.traceOf(seed), `${text}\n`);
    const entry = { commit: this.#commit, seeds, tally, failed: reports.map(({ seed, kind }) => ({ seed, kind })) };
    appendFileSync(this.#log, `${JSON.stringify(entry)}\n`);
    this.#count(entry);
  }

  #count({ commit, seeds, tally, failed }: Entry): void {
    // The second run of a seed that failed is not counted again.
    if (!this.run.has(seeds[0])) {
      addTo(this.tally, tally);
      this.commits.set(commit, (this.commits.get(commit) ?? 0) + seeds.length);
    }
    for (const seed of seeds) {
      this.run.add(seed);
      this.failing.delete(seed);
    }
    for (const { seed, kind } of failed) {
      this.failing.set(seed, kind as string);
      this.everFailed.add(seed);
    }
  }
}
