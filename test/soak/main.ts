import { availableParallelism } from "node:os";
import { parseArgs } from "node:util";
import { PARTS } from "./parts.js";
import { Progress } from "./progress.js";
import { answerShards, work } from "./workers.js";

const setting = (name: string, usual: number): number => Number(process.env[`COSCRIBE_${name}`] ?? usual);

const inShards = (seeds: number[], size: number): number[][] =>
  Array.from({ length: Math.ceil(seeds.length / size) }, (_, at) => seeds.slice(at * size, (at + 1) * size));

async function replay(name: string): Promise<boolean> {
  const [{ text, kind }] = (await PARTS[name].run([setting("SEED", 0)], { traced: true })).reports;
  console.log(text);
  return !kind;
}

async function soak(name: string, resume: boolean): Promise<boolean> {
  const [part, progress] = [PARTS[name], new Progress(name, resume)];
  const seeds = part.seeds(setting("FIRST_SEED", 0), setting("SEEDS", part.total));
  const left = seeds.filter((seed) => !progress.run.has(seed));
  const shards = [...inShards([...progress.failing.keys()], part.shard), ...inShards(left, part.shard)];
  const status = () => `${name}: ${progress.failing.size} of ${progress.run.size} seeds fail`;
  const timer = setInterval(() => console.error(status()), 60_000);
  const worker = () =>
    work(name, shards, (shard, outcome) => {
      progress.add(shard, outcome);
      for (const { seed, kind } of outcome.reports) console.log(`${kind}: see ${progress.traceOf(seed)}`);
    });
  await Promise.all(Array.from({ length: setting("WORKERS", availableParallelism()) }, worker));
  clearInterval(timer);

  console.log(`\n${part.describe(progress.tally)}\n`);
  for (const [commit, count] of progress.commits) console.log(`${String(count).padStart(8)}  seeds on ${commit}`);
  const passNow = progress.everFailed.size - progress.failing.size;
  if (passNow > 0) console.log(`${passNow} seeds failed at first, and passed when they were run again.`);
  for (const [seed, kind] of progress.failing) console.log(`Seed ${seed} fails: ${kind}`);
  console.log(`${status()}.\n`);
  return progress.failing.size === 0;
}

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({ options: { resume: { type: "boolean" } }, allowPositionals: true });
  const unknown = positionals.find((name) => !Object.hasOwn(PARTS, name));
  if (unknown) throw new Error(`The soak has no part "${unknown}". It has ${Object.keys(PARTS).join(", ")}.`);
  const picksSeeds = ["SEED", "SEEDS", "FIRST_SEED"].some((name) => process.env[`COSCRIBE_${name}`]);
  const usual = picksSeeds ? ["histories"] : Object.keys(PARTS);
  for (const name of positionals.length > 0 ? positionals : usual) {
    const passed = process.env.COSCRIBE_SEED ? await replay(name) : await soak(name, values.resume ?? false);
    if (!passed) process.exitCode = 1;
  }
}

if (process.send) answerShards();
else await main();
