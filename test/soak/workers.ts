import { type ChildProcess, fork } from "node:child_process";
import { type Outcome, PARTS } from "./parts.js";

/** Gives a shard to a worker. Answers with the kind of failure if the worker dies or hangs. */
function ask(worker: ChildProcess, name: string, seeds: number[]): Promise<Outcome | string> {
  return new Promise((resolve) => {
    const end = (result: Outcome | string) => {
      clearTimeout(timer);
      worker.off("message", end).off("exit", died);
      resolve(result);
    };
    const died = () => end("the process died");
    const timer = setTimeout(() => end("hang"), PARTS[name].limitMs);
    worker.on("message", end).on("exit", died).send({ name, seeds });
  });
}

/** Works through `shards` in a process of its own. Several of these can share one list. */
export async function work(
  name: string,
  shards: number[][],
  done: (seeds: number[], outcome: Outcome) => void,
): Promise<void> {
  let worker: ChildProcess | undefined;
  for (let seeds = shards.shift(); seeds; seeds = shards.shift()) {
    worker ??= fork(process.argv[1]);
    const result = await ask(worker, name, seeds);
    if (typeof result !== "string") {
      done(seeds, result);
      continue;
    }
    worker.kill("SIGKILL");
    worker = undefined;
    console.log(`Among the ${seeds.length} seeds from ${seeds[0]}: ${result}`);
    // Halving the shard finds the seed.
    const half = Math.floor(seeds.length / 2);
    if (half > 0) shards.unshift(seeds.slice(0, half), seeds.slice(half));
    else done(seeds, { tally: {}, reports: [{ seed: seeds[0], kind: result, text: result }] });
  }
  worker?.disconnect();
}

/** The worker's side. */
export function answerShards(): void {
  process.on("message", async ({ name, seeds }: { name: string; seeds: number[] }) => {
    process.send?.(await PARTS[name].run(seeds));
  });
}
