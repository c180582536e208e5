import { outOfOrder } from "../out-of-order.js";

const REPEATED = -1;

/**
 * The pairs `[index in a, index in b]` where a run of `length` items starts that is unique in each. Both indexes
 * ascend.
 */
export function anchors(a: Int32Array, b: Int32Array, length: number): [number, number][] {
  const inB = runStarts(b, length);
  const pairs: [number, number][] = [];
  for (const [hash, x] of runStarts(a, length)) {
    const y = inB.get(hash) ?? REPEATED;
    // Two different runs may share a hash.
    if (x !== REPEATED && y !== REPEATED && a[x] === b[y]) pairs.push([x, y]);
  }
  const crossing = outOfOrder(pairs.map(([, y]) => y));
  return pairs.filter((_, index) => !crossing.has(index));
}

function runStarts(items: Int32Array, length: number): Map<number, number> {
  const starts = new Map<number, number>();
  for (let start = 0; start + length <= items.length; start++) {
    let hash = 0;
    for (let at = start; at < start + length; at++)
      hash = Math.imul(hash ^ (hash >>> 15) ^ (items[at] ?? 0), 0x9e3779b1);
    starts.set(hash, starts.has(hash) ? REPEATED : start);
  }
  return starts;
}
