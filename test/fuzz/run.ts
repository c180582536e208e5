import { fuzzBlockFile } from "./block-files.js";
import { fuzzFrames } from "./frames.js";
import { fuzzFrontMatter } from "./front-matter.js";
import { fuzzInlineHtml } from "./inline-html.js";
import { fuzzMarkdownFile } from "./markdown-file.js";
import { fuzzMarkdownInput } from "./markdown-input.js";
import { fuzzNodeFile } from "./node-files.js";
import { Fault, Trial } from "./trial.js";

/** Each target, with how many of every hundred seeds it takes. */
const TARGETS: [name: string, share: number, run: (trial: Trial) => unknown][] = [
  ["Markdown files", 40, fuzzMarkdownFile],
  ["Tiptap files", 15, (trial) => fuzzNodeFile(trial, "tiptap")],
  ["BlockNote files", 12, (trial) => fuzzNodeFile(trial, "blocknote")],
  ["Blok 2 files", 5, (trial) => fuzzBlockFile(trial, "blok2")],
  ["Blok 1 files", 3, (trial) => fuzzBlockFile(trial, "blok1")],
  ["Editor.js files", 5, (trial) => fuzzBlockFile(trial, "editorjs")],
  ["Markdown input", 8, fuzzMarkdownInput],
  ["inline HTML", 5, fuzzInlineHtml],
  ["front matter", 5, fuzzFrontMatter],
  ["room frames", 2, fuzzFrames],
];
const SLOTS = TARGETS.flatMap((target) => Array<typeof target>(target[1]).fill(target));

export interface Report {
  seed: number;
  /** The property that failed. A traced seed that passed has none. */
  kind?: string;
  text: string;
}

/** Runs one case for each seed. A seed gives the same input again, as long as `COSCRIBE_CORPUS` is the same. */
export async function runFuzz(seeds: number[], { traced = false } = {}) {
  const counts: Record<string, number> = {};
  const reports: Report[] = [];
  for (const seed of seeds) {
    const [name, , run] = SLOTS[seed % SLOTS.length];
    const trial = new Trial(seed, counts);
    let kind: string | undefined;
    trial.count(`cases of ${name}`);
    try {
      await run(trial);
    } catch (error) {
      const isFault = error instanceof Fault;
      kind = `${name}: ${isFault ? error.kind : "an unexpected error"}`;
      trial.note(
        "fault",
        isFault
          ? error.evidence
          : String((error as Error).stack)
              .split("\n", 4)
              .join(""),
      );
    }
    if (!kind && !traced) continue;
    const text = trial.steps.map(([label, value]) => `${label}: ${JSON.stringify(value)}`).join("\n");
    reports.push({ seed, kind, text });
  }
  return { counts, reports };
}
