import { createHash } from "node:crypto";
import fc from "fast-check";
import { expect, test } from "vitest";
import { digestOf } from "../../src/store/source.js";

// Offsets lie at and around the borders of the parts that are hashed apart.
const offset = fc.tuple(fc.nat(8), fc.integer({ min: -1, max: 1 })).map(([at, by]) => Math.max(0, at * 65_536 + by));

test("a digest that builds on earlier versions is the SHA-256 of the whole", () => {
  const property = fc.property(fc.array(fc.tuple(offset, offset), { minLength: 4, maxLength: 8 }), (edits) => {
    let earlier = Buffer.alloc(0);
    for (const [length, changedAt] of edits) {
      const bytes = Buffer.concat([earlier], length);
      if (changedAt < length) bytes.writeUInt8(bytes.readUInt8(changedAt) + 1, changedAt);
      expect(digestOf(bytes, earlier)).toBe(createHash("sha256").update(bytes).digest("hex"));
      earlier = bytes;
    }
  });
  fc.assert(property, { seed: 1, numRuns: 60 });
});
