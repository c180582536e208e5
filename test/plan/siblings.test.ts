import fc from "fast-check";
import { expect, test } from "vitest";
import { Siblings } from "../../src/plan/siblings.js";

const idsUpTo = (count: number) => Array.from({ length: count }, (_, n) => `b${n}`);

test("any run of moves gives the order that an array does, and leaves the given ids alone", () => {
  const move = fc.tuple(fc.nat(19), fc.nat(19), fc.nat(200));
  fc.assert(
    fc.property(fc.array(move, { minLength: 300, maxLength: 600 }), (moves) => {
      const [siblings, model] = [new Siblings(Object.freeze(idsUpTo(20)), () => {}), idsUpTo(20)];
      for (const [from, to, listing] of moves) {
        const [id = ""] = model.splice(from, 1);
        model.splice(to, 0, id);
        siblings.remove(id);
        siblings.insert(id, model[to - 1] ?? null);
        expect([siblings.previous(id), siblings.next(id)]).toEqual([model[to - 1] ?? null, model[to + 1] ?? null]);
        if (listing === 200) expect(siblings.list()).toEqual(model);
      }
      expect(siblings.list()).toEqual(model);
    }),
    { numRuns: 20 },
  );
});

test("reversing 20,000 siblings passes each a bounded number of times", () => {
  const ids = idsUpTo(20_000);
  let passed = 0;
  const siblings = new Siblings(ids, (count) => {
    passed += count;
  });
  for (const id of ids) {
    siblings.remove(id);
    siblings.insert(id, null);
  }
  expect(siblings.list()).toEqual(ids.toReversed());
  expect(passed / ids.length).toBeLessThan(100);
});
