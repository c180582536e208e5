export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)] + sorted[Math.ceil(middle)]) / 2;
}

/** The milliseconds that `work` takes. */
export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/**
 * Samples each side once a round, in rotating order, so that noise and the wake of another side hit all alike.
 * A side is called with the round's number and returns a number, or an object of numbers. The result has their medians.
 */
export async function interleave(sides, { rounds, warmUp = 0 }) {
  const runs = Object.entries(sides).map(([name, side]) => ({ name, side, samples: [] }));
  for (let round = 0; round < warmUp + rounds; round++) {
    const first = round % runs.length;
    for (const { side, samples } of [...runs.slice(first), ...runs.slice(0, first)]) samples.push(await side(round));
  }
  return Object.fromEntries(runs.map(({ name, samples }) => [name, medians(samples.slice(warmUp))]));
}

function medians(samples) {
  if (typeof samples[0] === "number") return median(samples);
  return Object.fromEntries(Object.keys(samples[0]).map((key) => [key, median(samples.map((sample) => sample[key]))]));
}
