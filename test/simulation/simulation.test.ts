import { expect, test } from "vitest";
import { seedsFrom, variantsFor } from "./dialects/index.js";
import { Dice } from "./dice.js";
import { firstDocument, randomChange, type Stage } from "./gestures.js";
import { type Doc, show, withBlockIdsOf } from "./model.js";
import { checkBounds } from "./oracle/bounds.js";
import { describe } from "./oracle/judge.js";
import { verdictOn } from "./oracle/verdict.js";
import { simulate } from "./run.js";
import { Supply } from "./vocabulary.js";

// `npm run soak` plays many more, and `COSCRIBE_SEED=7 npm run soak` replays one with its trace.
const PER_TEST = 20;
const SEEDS = seedsFrom(0, 30);

const dialectOf = (seed: number): string => variantsFor(seed)[0].name;
const shards = [...new Set(SEEDS.map(dialectOf))].flatMap((name) => {
  const seeds = SEEDS.filter((seed) => dialectOf(seed) === name);
  return seeds.flatMap((first, at) => (at % PER_TEST ? [] : [[name, first, seeds.slice(at, at + PER_TEST)] as const]));
});

test.each(shards)("every merge in a %s history keeps the laws (from seed %i)", async (_name, _first, seeds) => {
  const { tally, reports } = await simulate(seeds);
  if (reports.length > 0) expect.fail(`${reports.length} of ${seeds.length} failed. The first:\n\n${reports[0].text}`);
  const contested = Object.values(tally.merges).reduce((sum, row) => sum + (row.contested ?? 0), 0);
  expect(contested).toBeGreaterThan(seeds.length);
});

test.each([
  ["a merge of two spellings of a table leaves no hidden cell in a row", 1_005_356],
  ["a merge of two spellings of a table keeps the outer bars", 1_001_489],
  ["an undo that only refits a neighbour's gap answers that nothing changed", 1_005_875],
  ["an undo in a room leaves people's words in a neighbour out of what a redo repeats", 1_011_246],
  ["a block still moves after one neighbour was nested and the other moved past it", 1_004_640],
  ["a word that was typed back is not named as skipped after its neighbours moved to another block", 9887],
  ["a Tiptap cell that a stash empties and a pop fills again is the same cell", 2_000_260],
  ["a room's edits can be had back after an outside merge gave its table an empty cell", 13_654],
  ["words are followed into a block that one write-back both made and joined, after the room has closed", 14_028],
  ["words are followed into a block that a checkout brought back, after the room has closed", 3_000_082],
  ["an empty cell that a checkout brings does not take the id of an empty paragraph that it removes", 3_000_833],
  ["a Blok item that is accepted under one that has since been outdented has the depth of its place", 20_022],
  ["an undo leaves a table of repeated words alone when a checkout has already put it back", 29_483],
  ["a Blok item whose move clashes with an outside change keeps the depth of its place", 24_645],
  ["an undo does not split off words that a checkout has put back in the block before", 3_000_374],
  ["a sign that was moved alone out of a clash may count as newly typed", 3_008_232],
  ["an agent that reads again may edit a block that a join has filled", 3_005_732],
  ["a repeated word is not deleted from a block that merely shares scattered words with a lost one", 24_482],
  ["words that are to go do not stay by being joined to a block that the change joins on", 24_568],
  ["a replaced phrase of which only the sign stands is not named as skipped", 3_012_378],
  ["a block that was put back is not taken for the second half of one that moved before it", 2_010_494],
  ["a joined block comes apart again when one of its words goes back out of a clash", 23_953],
  ["a cell that is as wanted is not named as skipped after a checkout gave its row other ids", 3_009_489],
  ["an item that was moved and keeps no word may be named as removed", 33_719],
  ["a block that a room and its file both bring back with other words is a clash as a whole", 2_000_548],
  ["an item that is removed for a new one in its place may count as rewritten", 49_571],
  ["a row comes back with the room's edit of a cell whose words the file moved out of the table", 3_016_519],
  ["a table that a checkout has put back is left alone, though its cells have traded ids", 3_002_141],
  ["a restore that only gave a row other ids is undone after a column was added", 3_003_368],
  ["a word in a cell that was typed again, and so only stamped anew, has not come from a batch", 48_175],
  ["a column that the room moved and mostly rewrote clashes with the file's edit of any of its cells", 15_293],
  ["an item that the room ticked clashes with the file's replacement of all its words", 36_953],
  ["words are followed into a block that a room removed and the file brought back", 2_005_831],
  ["a cell that was empty in a room, and that a checkout filled again, has new words", 3_001_142],
  ["a word that now ends a mostly new sentence may be another copy", 2_009_959],
  ["a neighbour in a mostly new sentence does not show where words go back", 3_011_649],
])("%s", async (_, seed) => {
  expect((await simulate([seed])).reports.map(({ text }) => text)).toEqual([]);
});

/** A document, and what each of two sides made of it. */
function fork(seed: number) {
  const dice = new Dice(seed);
  let ids = 0;
  const stage: Stage = {
    dice,
    dialect: dice.pick(variantsFor(seed)),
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
  for (const seed of seedsFrom(0, 150)) {
    const { first, base, ours, theirs, hasIds } = fork(seed);
    expect(show(withBlockIdsOf(first, base))).toBe(show(first));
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
