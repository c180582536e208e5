import { expect, test } from "vitest";
import { outsideDetail } from "../../src/store/outside-detail.js";

function rewrite(count: number, text: string) {
  const block = { id: "a", type: "code", parent: null, data: { code: text }, tunes: {}, meta: {}, source: "{}" };
  return { blocks: Array.from({ length: count }, () => ({ id: "a", before: { block }, after: { block } })), page: [] };
}

test("an outside change keeps only the spelling that it replaced", () => {
  const [change] = outsideDetail(rewrite(1, "x"))?.blocks ?? [];
  expect([change?.before?.block.source, change?.after?.block.source]).toEqual(["{}", undefined]);
});

test("one that no string could hold with its patch is recorded without detail", () => {
  expect(outsideDetail(rewrite(161, "x".repeat(2 ** 20))) === null).toBe(true);
});
