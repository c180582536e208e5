import { expect, test } from "vitest";
import { runFuzz } from "./run.js";

test("no input crashes a parser, and no edit changes what it was not asked to", async () => {
  const { counts, reports } = await runFuzz(Array.from({ length: 300 }, (_, seed) => seed));
  expect(reports).toEqual([]);
  expect(counts["batches judged"]).toBeGreaterThan(300);
  expect(counts["readings that the reference parser confirms"]).toBeGreaterThan(100);
});

test("a seed gives the same input again", async () => {
  const seeds = [3, 44, 60, 70, 85, 90, 95, 99];
  const inputs = async (order: number[]) =>
    (await runFuzz(order, { traced: true })).reports.map(({ text }) => text.split("\n")[0]);
  expect((await inputs(seeds.toReversed())).reverse()).toEqual(await inputs(seeds));
});
