// Plays seeded histories through the real engine, and judges the whole document after every step.
//
//   model, operations, gestures   a document in which everything has an identity, and random changes to it
//   dialects/                     the model as a file and as commands, and a file as the model
//   steps/                        what can happen next; a new one is an object and a line in steps/index.ts
//   oracle/                       every right answer to a merge, worked out from the three documents alone
//   threads                       comment threads on the text, and where they may be after each step
//   world, driver                 the engine, the server and the people's replica: all that imports from src/
//
// In most histories each word is written once, so its spelling is its identity and the oracle lists the right results.
// Where words repeat, or the text does not show what happened, only the weaker rules of oracle/bounds.ts are checked.

import { DeadEnd, Failure } from "./failure.js";
import { firstDocument } from "./gestures.js";
import { History } from "./history.js";
import { childrenOf, type Doc, gridOf, hasLooseSign, kindOf, ROOT } from "./model.js";
import { STEPS } from "./steps/index.js";
import { startServer, stopServer } from "./steps/server.js";
import { addTo, count, emptyTally, type Tally } from "./tally.js";
import { ThreadJudge } from "./threads.js";
import { World } from "./world.js";

export interface Outcome {
  tally: Tally;
  /** For each history that failed, or for every one if they are traced. */
  reports: { seed: number; kind?: string; text: string }[];
}

/** Right, but of a kind that the model cannot go on from. */
const isDeadEnd = (doc: Doc): boolean =>
  Object.values(doc.texts).some(hasLooseSign) ||
  childrenOf(doc, ROOT).some((id) => kindOf(id) === "table" && gridOf(doc, id).flat().length === 0);

async function play(history: History, seed: number): Promise<void> {
  const { dice, driver } = history;
  const first = firstDocument(history);
  history.say("the file is written");
  driver.writeFile(history.dialect.write(first));
  await history.expectWritten(first);
  if (dice.chance(0.4)) await startServer.run(history);
  const threads = new ThreadJudge(history, seed);
  for (let left = dice.between(15, 25); left > 0; left--) {
    await dice.weighted(STEPS.map((step) => [step.weight(history), step] as const)).run(history);
    if (isDeadEnd(history.doc)) return count(history.tally.histories, "cut short");
    await threads.afterStep();
  }
  if (driver.live) await stopServer.run(history);
}

/** Plays one history for each seed. */
export async function simulate(seeds: number[], { traced = false } = {}): Promise<Outcome> {
  const outcome: Outcome = { tally: emptyTally(), reports: [] };
  let world = new World();
  try {
    for (const seed of seeds) {
      const history = new History(world, seed);
      const { tally, trace, dialect } = history;
      const played = await play(history, seed).catch((thrown: Error) =>
        thrown instanceof DeadEnd ? count(tally.histories, "cut short") : thrown,
      );
      const closed = await history.driver.close().catch((thrown: Error) => thrown);
      const error = played ?? closed;
      // A failed history may leave its server running, which would fail the next one too.
      if (error) {
        await world.close();
        world = new World();
      }

      const kind = error && (error instanceof Failure ? error.kind : "crash");
      const conflicts = Object.values(tally.merges).some((row) => row["must conflict"] || row["may conflict"]);
      for (const key of ["run", dialect.name, ...(conflicts ? ["with a CONFLICT"] : [])]) count(tally.histories, key);
      addTo(outcome.tally, tally);
      if (!error && !traced) continue;
      const title = `Seed ${seed}, ${dialect.name}. Replay it with: COSCRIBE_SEED=${seed} npm run soak`;
      const ending = error
        ? ["", `${kind}: ${kind === "crash" ? error.stack : error.message}`, ...history.evidence]
        : [];
      outcome.reports.push({ seed, kind: kind || undefined, text: [title, ...trace, ...ending].join("\n") });
    }
  } finally {
    await world.close();
  }
  return outcome;
}
