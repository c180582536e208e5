import { expect, test } from "vitest";
import { DIALECTS } from "./dialects/index.js";
import { Dice } from "./dice.js";
import { firstDocument, randomChange, type Stage } from "./gestures.js";
import { type Doc, show } from "./model.js";
import { checkBounds } from "./oracle/bounds.js";
import { describe } from "./oracle/judge.js";
import { verdictOn } from "./oracle/verdict.js";
import { simulate } from "./run.js";
import { Supply } from "./vocabulary.js";

// `npm run soak` plays 20,000 histories, and `COSCRIBE_SEED=7 npm run soak` replays one with its trace.
const PER_TEST = 20;
const TESTS_PER_DIALECT = 3;

const shards = DIALECTS.flatMap(([{ name }], turn) =>
  Array.from({ length: TESTS_PER_DIALECT }, (_, shard) => [name, turn + shard * PER_TEST * DIALECTS.length] as const),
);

test.each(shards)("every merge in a %s history keeps the laws (from seed %i)", async (_name, first) => {
  const { tally, reports } = await simulate(Array.from({ length: PER_TEST }, (_, at) => first + at * DIALECTS.length));
  if (reports.length > 0) expect.fail(`${reports.length} of ${PER_TEST} failed. The first:\n\n${reports[0].text}`);
  const contested = Object.values(tally.merges).reduce((sum, row) => sum + (row.contested ?? 0), 0);
  expect(contested).toBeGreaterThan(PER_TEST);
});

/** A document, and what each of two sides made of it. */
function fork(seed: number) {
  const dice = new Dice(seed);
  let ids = 0;
  const stage: Stage = {
    dice,
    dialect: dice.pick(DIALECTS[seed % DIALECTS.length]),
    supply: new Supply(dice, { repeats: false, unspaced: false }),
    newId: (letter) => `${letter}${++ids}`,
    past: [],
    spots: [],
  };
  const first = firstDocument(stage);
  const base = stage.dialect.read(stage.dialect.write(first), (letter, fileId) => fileId ?? stage.newId(letter));
  const side = (by: "agent" | "person") => randomChange(stage, base, by, dice.between(1, 3))?.after ?? base;
  return { first, base, ours: side("agent"), theirs: side("person"), hasIds: stage.dialect.hasIds };
}

// The judge has no judge but itself: its rules were written apart, and must not contradict each other.
test("the oracle's exact results keep its weaker rules, and a clean merge is one from either side", () => {
  for (let seed = 0; seed < 500; seed++) {
    const { first, base, ours, theirs, hasIds } = fork(seed);
    expect(show(base)).toBe(show(first));
    const ask = (way: "undo" | "accept", to: Doc, now: Doc) =>
      verdictOn({ way, from: base, to, now, hasIds, repeats: false });
    const verdicts = [ask("accept", ours, theirs), ask("accept", theirs, ours), ask("undo", ours, theirs)];
    const told = () => `Seed ${seed}\n${describe(verdicts).join("\n")}`;
    for (const { question, results } of verdicts) {
      try {
        for (const result of results) checkBounds(question, result);
      } catch (cause) {
        throw new Error(told(), { cause });
      }
    }
    const [one, other] = verdicts.map(({ results }) => results.map((doc) => show(doc)));
    const clean = verdicts.slice(0, 2).every(({ allowed, required }) => allowed.length + required.length === 0);
    if (clean && !one.some((result) => other.includes(result))) expect.fail(told());
  }
});
